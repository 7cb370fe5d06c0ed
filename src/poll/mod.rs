//! `ac-poll`: a few threads around the state directory. Each can be killed at any instant and started again.

mod awake;
mod classifier;
mod files;
mod gate;
mod inbound;
mod notices;
mod outbox;
pub mod secrets;
pub mod setup;
mod standing;
mod timers;
mod topics;
mod updates;
mod watch;

use std::collections::HashSet;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

use crate::control::{Caller, Control};
use crate::model::{Context, Failure, Result, Session, mask};
use crate::state::{Health, Link, Lock};
use crate::telegram::Token;

/// How long work under way gets to finish after a signal.
const GRACE: Duration = Duration::from_millis(500);

/// What the threads share.
struct Shared {
    control: Mutex<Control>,
    /// As the watcher last saw them, once it has.
    sessions: Mutex<Option<Vec<Session>>>,
    health: Mutex<Health>,
    /// Rung whenever the state directory may have changed.
    bell: Bell,
    jobs: Mutex<HashSet<String>>,
    /// Updates that are being acted on.
    busy: AtomicUsize,
    last_problem: Mutex<String>,
}

#[derive(Default)]
struct Bell {
    rings: Mutex<u64>,
    heard: Condvar,
}

/// A thread that panicked must not take the others with it.
fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Bell {
    fn ring(&self) {
        *locked(&self.rings) += 1;
        self.heard.notify_all();
    }

    /// Returns at once if it has rung since the count was `seen`.
    fn wait(&self, seen: &mut u64, patience: Duration) -> bool {
        let waited = self
            .heard
            .wait_timeout_while(locked(&self.rings), patience, |rings| rings == seen);
        let rings = *waited.unwrap_or_else(PoisonError::into_inner).0;
        std::mem::replace(seen, rings) != rings
    }
}

impl Shared {
    fn control(&self) -> Control {
        locked(&self.control).clone()
    }

    /// Logs a problem, but not the same one twice running.
    fn complain(&self, problem: impl std::fmt::Display) {
        let problem = mask(&problem.to_string());
        if std::mem::replace(&mut *locked(&self.last_problem), problem.clone()) != problem {
            say(&problem);
            self.control().store.log_problem(problem);
        }
    }

    fn report(&self, change: impl FnOnce(&mut Health)) {
        let mut health = locked(&self.health);
        let before = health.clone();
        change(&mut health);
        if *health != before
            && let Err(error) = self.control().store.health().put(&health)
        {
            self.complain(error);
        }
    }

    /// Runs slow work on a thread of its own, unless the same job is still under way.
    fn job(
        self: &Arc<Self>,
        name: String,
        work: impl FnOnce(&Control) -> Result<()> + Send + 'static,
    ) {
        if locked(&self.jobs).insert(name.clone()) {
            let shared = self.clone();
            std::thread::spawn(move || {
                work(&shared.control()).unwrap_or_else(|error| shared.complain(error));
                locked(&shared.jobs).remove(&name);
            });
        }
    }

    /// A panic in one of the loops is a bug. Ending the process lets the service manager start it afresh.
    fn spawn(self: &Arc<Self>, work: impl FnOnce(&Arc<Self>) + Send + 'static) {
        let shared = self.clone();
        std::thread::spawn(move || {
            if std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| work(&shared))).is_err() {
                std::process::exit(1);
            }
        });
    }
}

/// Unlike `eprintln!`, it does not panic once the terminal has gone.
fn say(line: &str) {
    use std::io::Write;
    let _ = writeln!(std::io::stderr(), "ac-poll: {line}");
}

/// The right to be the one poller of this state directory.
pub fn claim(control: &Control) -> Result<Lock> {
    control
        .store
        .lock_named("poll", Duration::from_millis(300))
        .map_err(|error| match error.kind {
            Failure::TimedOut => {
                let pid = control.store.health().get().pid;
                Failure::Failed.because(format!(
                    "ac-poll is already running for {} (pid {pid}); stop it first",
                    control.store.root().display()
                ))
            }
            _ => error,
        })
}

/// Runs until a signal. `token` is one that is already in hand.
pub fn run(control: &Control, _claim: Lock, token: Option<(Token, &'static str)>) -> Result<()> {
    let mut signals =
        Signals::new([SIGTERM, SIGINT, SIGHUP]).context("cannot watch for signals")?;
    let last_good_poll = control.store.health().get().last_good_poll;
    let link = if token.is_some() || !control.config.telegram.allowed_chat_ids.is_empty() {
        Link::Connecting
    } else {
        Link::Local
    };
    let health = Health {
        pid: std::process::id(),
        link,
        last_good_poll,
        path: std::env::var("PATH").unwrap_or_default(),
        ..Health::default()
    };
    control.store.health().put(&health)?;
    let nudges = control.store.listen_for_nudges()?;
    let shared = Arc::new(Shared {
        control: Mutex::new(control.acting_as(Caller::Automatic)),
        sessions: Mutex::default(),
        health: Mutex::new(health),
        bell: Bell::default(),
        jobs: Mutex::default(),
        busy: AtomicUsize::new(0),
        last_problem: Mutex::default(),
    });

    shared.spawn(move |shared| {
        loop {
            if nudges.recv(&mut [0; 8]).is_ok() {
                shared.bell.ring();
            }
        }
    });
    shared.spawn(watch::run);
    shared.spawn(timers::run);
    shared.spawn(move |shared| updates::run(shared, token));

    signals.forever().next();
    control.store.stop_listening();
    let stopping = Instant::now();
    while shared.busy.load(Ordering::Relaxed) > 0 && stopping.elapsed() < GRACE {
        std::thread::sleep(Duration::from_millis(10));
    }
    Ok(())
}
