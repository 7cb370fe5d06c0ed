use std::sync::Arc;
use std::time::Duration;

use super::jobs::Daemon;
use super::threads::spawn_loop;
use super::{timers, watch};
use crate::control::{Local, queue};
use crate::model::{Failure, Link, Result};
use crate::state::{Lock, LockName, Pulse};

/// The right to be the one poller of this state directory.
pub fn claim(local: &Local) -> Result<Lock> {
    let store = &local.store;
    store
        .lock(LockName::Poller, Duration::from_millis(300))
        .map_err(|error| {
            if error.kind != Failure::TimedOut {
                return error;
            }
            Failure::Failed.because(format!(
                "ac-poll is already running for {} (pid {}); stop it first",
                store.root().display(),
                store.health().get().pid
            ))
        })
}

pub fn start(local: Local, _claim: &Lock, link: Link) -> Result<Arc<Daemon>> {
    let pulse = Pulse::start(&local.store, link)?;
    if let Err(error) = queue::recover(&local) {
        pulse.complain(error);
    }
    let listen = local.store.listen_for_nudges()?;
    let shared = local.watch.clone();
    spawn_loop(move || listen(&shared.bells));

    let daemon = Arc::new(Daemon::new(local, pulse));
    for work in [watch::run, timers::run, timers::type_what_waits] {
        let daemon = daemon.clone();
        spawn_loop(move || work(&daemon));
    }
    Ok(daemon)
}
