//! Makes sure that no update acts twice, and that none is lost in silence.
//!
//! An update's words are not stored, since they may be a passphrase. Telegram keeps it instead: it
//! is not confirmed until it is done, or has begun something that must not be repeated.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::daemon::locked;
use crate::model::{Result, Time, mask, text};
use crate::state::{ChatFiles, Slot};
use crate::telegram::Update;

const REMEMBERED: usize = 300;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Record {
    /// Ids can start again from a lower number, so those seen are remembered and not compared.
    seen: VecDeque<i64>,
    started: BTreeMap<i64, Started>,
}

#[derive(Serialize, Deserialize)]
pub struct Started {
    pub at: Time,
    pub quote: String,
}

#[derive(Default)]
struct InHand {
    /// Taken, and to be taken again if we die now.
    unsettled: BTreeSet<i64>,
    /// Settled while the record could not be written.
    unrecorded: Vec<i64>,
    /// Past the last update that arrived.
    next: Option<i64>,
}

pub struct Ledger {
    record: Slot<Record>,
    last_taken: Slot<i64>,
    in_hand: Mutex<InHand>,
    settled: Condvar,
}

impl Ledger {
    pub fn new(files: &ChatFiles, bot: &str) -> Self {
        Self {
            record: files.ledger(bot),
            last_taken: files.last_update(),
            in_hand: Mutex::default(),
            settled: Condvar::new(),
        }
    }

    /// What the last run began and did not finish. It is forgotten once `tell` has succeeded.
    pub fn confess(&self, tell: impl FnOnce(Vec<Started>) -> Result<()>) -> Result<()> {
        let started = self.record.read()?.started;
        if started.is_empty() {
            return Ok(());
        }
        tell(started.into_values().collect())?;
        self.record.update(|record| record.started.clear())
    }

    /// Those that are new to us.
    pub fn admit(
        &self,
        mut updates: Vec<Update>,
        is_wanted: impl Fn(&Update) -> bool,
    ) -> Result<Vec<Update>> {
        let Some(last) = updates.last().map(|update| update.update_id) else {
            return Ok(updates);
        };
        // While the disk takes no record, updates wait with Telegram.
        self.last_taken.swap(&last)?;
        let mut in_hand = locked(&self.in_hand);
        let mut seen = self.record.read()?.seen;
        seen.extend(&in_hand.unrecorded);
        in_hand.next = Some(last.saturating_add(1));
        updates.retain(|update| {
            !seen.contains(&update.update_id)
                && is_wanted(update)
                && in_hand.unsettled.insert(update.update_id)
        });
        Ok(updates)
    }

    /// Where the next poll starts. It waits a while for what is in hand to be settled.
    pub fn offset(&self, patience: Duration) -> Option<i64> {
        let waited = self
            .settled
            .wait_timeout_while(locked(&self.in_hand), patience, |in_hand| {
                !in_hand.unsettled.is_empty()
            });
        let (in_hand, _) = waited.unwrap_or_else(PoisonError::into_inner);
        in_hand.unsettled.first().copied().or(in_hand.next)
    }

    pub fn commit(&self, ids: &[i64], quote: &str) -> Result<()> {
        let started = Started {
            at: Time::now(),
            quote: text::brief(&mask(quote), 300),
        };
        self.settle(ids, |record| {
            record.started.extend(ids.first().map(|id| (*id, started)))
        })
    }

    pub fn finish(&self, ids: &[i64]) -> Result<()> {
        self.settle(ids, |record| {
            record.started.retain(|id, _| !ids.contains(id))
        })
    }

    fn settle(&self, ids: &[i64], change: impl FnOnce(&mut Record)) -> Result<()> {
        let written = self.record.update(|record| {
            change(record);
            record.seen.retain(|id| !ids.contains(id));
            record.seen.extend(ids);
            record
                .seen
                .drain(..record.seen.len().saturating_sub(REMEMBERED));
        });
        let mut in_hand = locked(&self.in_hand);
        in_hand.unsettled.retain(|id| !ids.contains(id));
        if written.is_err() {
            in_hand.unrecorded.extend(ids);
        }
        self.settled.notify_all();
        written
    }
}
