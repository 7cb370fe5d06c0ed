//! The clock, and deadlines.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant, SystemTime};

use crate::model::{Failure, Result, Time};

impl Time {
    pub fn now() -> Self {
        SystemTime::now().into()
    }

    pub fn elapsed(self) -> Duration {
        Self::now().since(self)
    }

    pub fn is_within(self, period: Duration) -> bool {
        Self::now().is_near(self, period)
    }

    pub fn local(self) -> jiff::ZonedDateTime {
        self.timestamp()
            .to_zoned_datetime(jiff::tz::TimeZone::system())
    }

    /// Local time, with the date unless it is today.
    pub fn clock(self) -> String {
        let local = self.local();
        let is_today = local.date() == Self::now().local().date();
        local
            .strftime(if is_today { "%H:%M" } else { "%a %-d %b %H:%M" })
            .to_string()
    }
}

/// Once set, by a signal or a client's hanging up, every wait that has it ends.
#[derive(Debug, Clone, Default)]
pub struct Cancel(pub Arc<AtomicBool>);

impl Cancel {
    pub fn set(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    pub fn is_set(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

/// How long a caller will wait. It is made once, and passed down.
#[derive(Debug, Clone)]
pub struct Deadline {
    /// `None` if it is too far off to name.
    at: Option<Instant>,
    cancel: Cancel,
}

impl Deadline {
    pub fn new(patience: Duration, cancel: &Cancel) -> Self {
        Self {
            at: Instant::now().checked_add(patience),
            cancel: cancel.clone(),
        }
    }

    /// For a short wait that must run its course.
    pub fn after(patience: Duration) -> Self {
        Self::new(patience, &Cancel::default())
    }

    /// For one step of the work, which has a limit of its own.
    pub fn at_most(&self, patience: Duration) -> Self {
        Self::new(patience.min(self.left()), &self.cancel)
    }

    pub fn left(&self) -> Duration {
        self.at.map_or(Duration::MAX, |at| {
            at.saturating_duration_since(Instant::now())
        })
    }

    pub fn is_over(&self) -> bool {
        self.cancel.is_set() || self.left().is_zero()
    }

    /// Tries until `attempt` has something, and at least once. `None` if the time runs out.
    pub fn until<T>(&self, mut attempt: impl FnMut() -> Result<Option<T>>) -> Result<Option<T>> {
        let started = Instant::now();
        loop {
            if let Some(found) = attempt()? {
                return Ok(Some(found));
            }
            if self.cancel.is_set() {
                return Failure::Failed.err("interrupted");
            }
            if self.left().is_zero() {
                return Ok(None);
            }
            std::thread::sleep(pause_after(started.elapsed()).min(self.left()));
        }
    }

    /// Says whether the condition came to hold in time.
    pub fn until_true(&self, mut condition: impl FnMut() -> bool) -> bool {
        self.until(|| Ok(condition().then_some(()))) == Ok(Some(()))
    }
}

/// The pause between two tries: short at first, and longer as the wait goes on.
pub fn pause_after(waited: Duration) -> Duration {
    (waited / 10).clamp(Duration::from_millis(2), Duration::from_millis(200))
}
