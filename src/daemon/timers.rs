//! What happens by the clock, or as soon as it is asked for. Anything slow becomes a job.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::awake::Awake;
use super::jobs::{Daemon, Job};
use super::threads::locked;
use crate::control::{Local, Machine, Topic, anchor, limits, press_approval, queue};
use crate::install::{Installer, hooks};
use crate::model::{Result, Route, SessionId};

const TICK: Duration = Duration::from_secs(1);
/// Sessions of one account are not all sent back to work in the same instant.
const BETWEEN_RESUMES: Duration = Duration::from_secs(3);

/// Due at first, and then once in each period.
struct Every {
    period: Duration,
    last: Option<Instant>,
}

impl Every {
    fn seconds(seconds: u64) -> Self {
        Self {
            period: Duration::from_secs(seconds),
            last: None,
        }
    }

    fn is_due(&mut self) -> bool {
        let is_due = self.last.is_none_or(|last| last.elapsed() >= self.period);
        if is_due {
            self.last = Some(Instant::now());
        }
        is_due
    }
}

/// Types queued text, and the keys of automatic approvals.
pub fn type_what_waits(daemon: &Arc<Daemon>) {
    let mut rings = 0;
    loop {
        let local = daemon.local();
        for id in local.store.sessions_with_queues() {
            if queue::is_due(&local, &id) {
                let cancel = daemon.stopping.clone();
                daemon.start_job(Job::Queue(id.clone()), move |local| {
                    queue::drain(
                        &Local {
                            cancel: cancel.clone(),
                            ..local.clone()
                        },
                        &id,
                    )
                });
            }
        }
        press_approvals(daemon, &local);
        rings = local.await_change(&Topic::Queues, &rings, &TICK);
    }
}

fn press_approvals(daemon: &Arc<Daemon>, local: &Local) {
    for request in local.store.requests() {
        if request.preapproved && matches!(request.route, Route::Keys(_)) {
            daemon.start_job(Job::Approve(request.id.clone()), move |local| {
                press_approval(local, &request)
            });
        }
    }
}

pub fn run(daemon: &Arc<Daemon>) {
    let mut awake = Awake::default();
    let mut chores = Every::seconds(5);
    let mut sweep = Every::seconds(60);
    let mut resumes = Every {
        period: BETWEEN_RESUMES,
        last: None,
    };
    let mut rings = 0;
    loop {
        let local = daemon.local();
        if let Some(id) = next_to_resume(&local).filter(|_| resumes.is_due()) {
            daemon.start_job(Job::Resume, move |local| limits::resume(local, &id));
        }
        let has_agents = locked(&local.watch.sessions)
            .iter()
            .flatten()
            .any(|session| session.is_agent());
        daemon.report(
            awake.set(local.config.answers.stay_awake && has_agents && local.store.is_away()),
        );
        if chores.is_due() {
            daemon.report(start_anchor(daemon, &local));
            daemon.report(
                Installer::new(&local, &local.paths)
                    .and_then(|installer| hooks::repair(&installer)),
            );
        }
        if sweep.is_due() {
            local.store.sweep();
        }
        rings = local.await_change(&Topic::Overview, &rings, &TICK);
    }
}

fn next_to_resume(local: &Local) -> Option<SessionId> {
    let sessions = locked(&local.watch.sessions);
    let due = sessions
        .iter()
        .flatten()
        .filter(|session| limits::is_due(local, session));
    // One that cannot be resumed must not keep the others waiting.
    let due: Vec<_> = due.collect();
    let turn = std::time::UNIX_EPOCH
        .elapsed()
        .unwrap_or_default()
        .as_secs()
        / BETWEEN_RESUMES.as_secs();
    due.get(usize::try_from(turn).ok()?.checked_rem(due.len())?)
        .map(|session| session.id.clone())
}

fn start_anchor(daemon: &Arc<Daemon>, local: &Local) -> Result<()> {
    if anchor::claim_anchor(local)? {
        daemon.start_job(Job::Anchor, |local| anchor::anchor(local).map(drop));
    }
    Ok(())
}
