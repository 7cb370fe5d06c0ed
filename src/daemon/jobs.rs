//! What the loops share, and the slow work that they hand to threads of its own.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex};

use super::threads::locked;
use crate::clock::{Cancel, Deadline};
use crate::control::{Live, Local};
use crate::model::{Caller, RequestId, Result, SessionId};
use crate::state::Pulse;

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Job {
    Queue(SessionId),
    Approve(RequestId),
    Resume,
    Anchor,
    Classify,
}

pub struct Daemon {
    pub live: Arc<Live>,
    pub pulse: Arc<Pulse>,
    pub(super) stopping: Cancel,
    /// Those under way, and whether each is wanted again.
    jobs: Mutex<HashMap<Job, bool>>,
}

impl Daemon {
    pub(super) fn new(local: Local, pulse: Pulse) -> Self {
        Self {
            live: Arc::new(Live::new(local)),
            pulse: Arc::new(pulse),
            stopping: Cancel::default(),
            jobs: Mutex::default(),
        }
    }

    pub(super) fn local(&self) -> Local {
        self.live.local(Caller::Automatic)
    }

    pub(super) fn report(&self, result: Result<()>) {
        if let Err(error) = result {
            self.pulse.complain(error);
        }
    }

    /// Does nothing if the same job is under way, except that a queue is then looked at once more.
    pub(super) fn start_job(
        self: &Arc<Self>,
        job: Job,
        work: impl Fn(&Local) -> Result<()> + Send + 'static,
    ) {
        if self.stopping.is_set() {
            return;
        }
        match locked(&self.jobs).entry(job.clone()) {
            Entry::Occupied(mut under_way) => {
                under_way.insert(matches!(job, Job::Queue(_)));
                return;
            }
            Entry::Vacant(free) => free.insert(false),
        };
        let daemon = self.clone();
        std::thread::spawn(move || {
            loop {
                let _ = catch_unwind(AssertUnwindSafe(|| daemon.report(work(&daemon.local()))));
                let mut jobs = locked(&daemon.jobs);
                if jobs.insert(job.clone(), false) != Some(true) {
                    jobs.remove(&job);
                    return;
                }
            }
        });
    }

    /// Starts nothing more. What is queued stays so, for the next run.
    pub fn begin_stopping(&self) {
        self.stopping.set();
        self.local().store.stop_listening();
    }

    /// Lets a text that is half typed be finished.
    pub fn await_typing(&self, deadline: &Deadline) {
        let types = |job: &Job| matches!(job, Job::Queue(_) | Job::Approve(_) | Job::Resume);
        deadline.until_true(|| !locked(&self.jobs).keys().any(types));
    }
}
