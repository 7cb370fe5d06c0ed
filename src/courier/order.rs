//! Keeps the owner's messages and taps in order, and lets none wait for one that it does not concern.

use std::collections::BTreeMap;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use crate::chat::Lane;
use crate::clock::Deadline;
use crate::daemon::locked;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place(u64);

#[derive(Default)]
struct Line {
    last: Place,
    lanes: BTreeMap<Place, Lane>,
    /// Those that are waiting for their turn.
    waiting: usize,
    is_closed: bool,
}

#[derive(Default)]
pub struct Order {
    line: Mutex<Line>,
    moved: Condvar,
}

impl Order {
    pub fn join(&self, lane: Lane) -> Place {
        let mut line = locked(&self.line);
        let place = Place(line.last.0 + 1);
        line.last = place;
        line.lanes.insert(place, lane);
        place
    }

    /// Returns once nothing earlier is in the way. After `close` it never does.
    pub fn take_turn(&self, place: Place, lane: &Lane) {
        let mut line = self.move_to(place, lane.clone());
        line.waiting += 1;
        let is_blocked = |line: &mut Line| {
            line.is_closed
                || line
                    .lanes
                    .range(..place)
                    .any(|(_, earlier)| lane.waits_for(earlier))
        };
        self.moved
            .wait_while(line, is_blocked)
            .unwrap_or_else(PoisonError::into_inner)
            .waiting -= 1;
    }

    /// For one that has only its reply left to send.
    pub fn make_way(&self, place: Place) {
        drop(self.move_to(place, Lane::Free));
    }

    pub fn leave(&self, place: Place) {
        locked(&self.line).lanes.remove(&place);
        self.moved.notify_all();
    }

    /// Gives no more turns, and waits for those who have had theirs.
    pub fn close(&self, deadline: &Deadline) {
        locked(&self.line).is_closed = true;
        deadline.until_true(|| {
            let line = locked(&self.line);
            line.lanes.len() == line.waiting
        });
    }

    fn move_to(&self, place: Place, lane: Lane) -> MutexGuard<'_, Line> {
        let mut line = locked(&self.line);
        line.lanes.insert(place, lane);
        self.moved.notify_all();
        line
    }
}
