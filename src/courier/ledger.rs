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
use crate::state::Slot;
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

struct Book {
    record: Record,
    /// Taken, and to be taken again if we die now.
    unsettled: BTreeSet<i64>,
    /// Past the last update that arrived.
    next: Option<i64>,
}

pub struct Ledger {
    /// Only we write it.
    slot: Slot<Record>,
    book: Mutex<Book>,
    settled: Condvar,
}

impl Ledger {
    pub fn open(slot: Slot<Record>) -> Self {
        let book = Book {
            record: slot.get(),
            unsettled: BTreeSet::new(),
            next: None,
        };
        Self {
            slot,
            book: Mutex::new(book),
            settled: Condvar::new(),
        }
    }

    /// What the last run began and did not finish. It is forgotten once `tell` has succeeded.
    pub fn confess(&self, tell: impl FnOnce(&[&Started]) -> Result<()>) -> Result<()> {
        let record = &mut locked(&self.book).record;
        if record.started.is_empty() {
            return Ok(());
        }
        tell(&record.started.values().collect::<Vec<_>>())?;
        record.started.clear();
        self.slot.swap(record)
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
        let mut book = locked(&self.book);
        // While the disk takes no record, updates wait with Telegram.
        self.slot.swap(&book.record)?;
        let is_known = |id: &i64| book.record.seen.contains(id) || book.unsettled.contains(id);
        updates.retain(|update| !is_known(&update.update_id) && is_wanted(update));
        book.unsettled
            .extend(updates.iter().map(|update| update.update_id));
        book.next = Some(last.saturating_add(1));
        Ok(updates)
    }

    /// Where the next poll starts. It waits a while for what is in hand to be settled.
    pub fn offset(&self, patience: Duration) -> Option<i64> {
        let waited = self
            .settled
            .wait_timeout_while(locked(&self.book), patience, |book| {
                !book.unsettled.is_empty()
            });
        let (book, _) = waited.unwrap_or_else(PoisonError::into_inner);
        book.unsettled.first().copied().or(book.next)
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
        let mut book = locked(&self.book);
        book.unsettled.retain(|id| !ids.contains(id));
        let record = &mut book.record;
        change(record);
        record.seen.retain(|id| !ids.contains(id));
        record.seen.extend(ids);
        record
            .seen
            .drain(..record.seen.len().saturating_sub(REMEMBERED));
        self.settled.notify_all();
        self.slot.swap(record)
    }
}
