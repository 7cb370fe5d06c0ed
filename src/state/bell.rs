//! How one process or thread tells `ac-poll` that something has changed.

use std::sync::{Condvar, Mutex, PoisonError};
use std::time::Duration;

use serde::{Deserialize, Serialize};

/// What has changed. Each of `ac-poll`'s loops waits for one of these.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Topic {
    /// A session's record.
    Sessions,
    /// What the watcher knows of all sessions, or the mode.
    Overview,
    Requests,
    Queues,
    News,
    Receipts,
}

const TOPICS: usize = Topic::Receipts as usize + 1;

#[derive(Default)]
struct Bell {
    rings: Mutex<u64>,
    heard: Condvar,
}

#[derive(Default)]
pub struct Bells([Bell; TOPICS]);

impl Bells {
    pub fn ring(&self, topic: Topic) {
        self.ring_numbered(topic as u8);
    }

    /// A nudge carries its topic as one byte.
    pub(super) fn ring_numbered(&self, topic: u8) {
        if let Some(bell) = self.0.get(usize::from(topic)) {
            *bell.rings.lock().unwrap_or_else(PoisonError::into_inner) += 1;
            bell.heard.notify_all();
        }
    }

    /// Returns the count of rings, as soon as that is not `seen`.
    pub fn wait(&self, topic: Topic, seen: u64, patience: Duration) -> u64 {
        let bell = &self.0[topic as usize];
        let rings = bell.rings.lock().unwrap_or_else(PoisonError::into_inner);
        let waited = bell
            .heard
            .wait_timeout_while(rings, patience, |rings| *rings == seen);
        *waited.unwrap_or_else(PoisonError::into_inner).0
    }
}
