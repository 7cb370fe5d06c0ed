//! Paces what goes to each chat, and keeps room for requests.

use std::collections::{HashMap, VecDeque};
use std::time::{Duration, Instant};

use crate::model::ChatId;

const MINUTE: Duration = Duration::from_secs(60);
const LONGEST_BACKOFF: Duration = Duration::from_secs(30);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Priority {
    /// A request that the owner has not seen yet.
    Card,
    /// What the owner has just asked for, and a card's outcome.
    Reply,
    News,
    /// The board, which only ever needs its latest state.
    Status,
}

#[derive(Default)]
struct Lane {
    sent: VecDeque<Instant>,
    closed_until: Option<Instant>,
    failures: u32,
    card_waits: bool,
}

#[derive(Default)]
pub struct Gate {
    lanes: HashMap<ChatId, Lane>,
}

impl Gate {
    /// Takes a turn, or says how long to wait for one.
    pub fn enter(
        &mut self,
        chat: ChatId,
        priority: Priority,
        now: Instant,
    ) -> Result<(), Duration> {
        let lane = self.lanes.entry(chat).or_default();
        lane.sent.retain(|at| now - *at < MINUTE);
        // A group takes 20 messages a minute, and a private chat about one a second.
        let (most, period) = match (chat.0 < 0, priority) {
            (true, Priority::Card) => (20, MINUTE),
            (true, Priority::Reply) => (18, MINUTE),
            (true, Priority::News) => (15, MINUTE),
            (true, Priority::Status) => (8, MINUTE),
            (false, Priority::Card | Priority::Reply) => (usize::MAX, MINUTE),
            (false, Priority::News | Priority::Status) => (20, MINUTE / 3),
        };
        let full_until = lane.sent.iter().rev().nth(most - 1).map(|at| *at + period);
        let wait = full_until
            .max(lane.closed_until)
            .map_or(Duration::ZERO, |until| until.saturating_duration_since(now));
        if priority == Priority::Card {
            lane.card_waits = !wait.is_zero();
        }
        if !wait.is_zero() || (lane.card_waits && priority != Priority::Card) {
            return Err(wait.max(Duration::from_millis(50)));
        }
        lane.sent.push_back(now);
        Ok(())
    }

    pub fn no_card_waits(&mut self) {
        self.lanes
            .values_mut()
            .for_each(|lane| lane.card_waits = false);
    }

    pub fn succeeded(&mut self, chat: ChatId) {
        self.lanes.entry(chat).or_default().failures = 0;
    }

    /// Closes the chat for as long as Telegram said, or else for longer after each failure.
    pub fn failed(
        &mut self,
        chat: ChatId,
        priority: Priority,
        told: Option<Duration>,
        now: Instant,
    ) {
        let lane = self.lanes.entry(chat).or_default();
        lane.closed_until = lane
            .closed_until
            .max(Some(now + told.unwrap_or(backoff(lane.failures))));
        lane.failures += 1;
        lane.card_waits |= priority == Priority::Card;
        // It did not arrive, so it does not count.
        lane.sent.pop_back();
    }
}

pub fn backoff(failures: u32) -> Duration {
    (Duration::from_millis(200) * (1 << failures.min(10))).min(LONGEST_BACKOFF)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn news_leaves_room_for_a_card_and_waits_behind_one() {
        let (mut gate, group, now) = (Gate::default(), ChatId(-1), Instant::now());
        assert_eq!(
            (0..20)
                .filter(|_| gate.enter(group, Priority::News, now).is_ok())
                .count(),
            15
        );
        assert_eq!(gate.enter(group, Priority::Card, now), Ok(()));

        gate.failed(group, Priority::Card, Some(MINUTE * 2), now);
        assert_eq!(gate.enter(group, Priority::Card, now), Err(MINUTE * 2));
        let later = now + MINUTE * 2;
        assert!(gate.enter(group, Priority::News, later).is_err());
        assert_eq!(gate.enter(group, Priority::Card, later), Ok(()));
        assert_eq!(gate.enter(group, Priority::News, later), Ok(()));
    }
}
