//! What other commands can learn of `ac-poll`, and how they wake it.

use std::io::Write;
use std::os::unix::net::UnixDatagram;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use super::bell::{Bells, Topic};
use super::socket;
use super::store::Store;
use super::table::Slot;
use crate::model::{Context, Health, Link, Result, mask};

pub(super) const BELL: &str = "poll";
/// A long poll lasts under a minute, so a healthy poller is never silent for this long.
const IN_TOUCH: Duration = Duration::from_secs(90);

impl Store {
    /// As last reported, by a poller that may have stopped.
    pub fn health(&self) -> Slot<Health> {
        self.slot("health")
    }

    /// Returns the loop that turns nudges into rings. Only the holder of the poller's lock may call
    /// this.
    pub fn listen_for_nudges(&self) -> Result<impl FnOnce(&Bells) + use<>> {
        let socket = socket::bind(self, BELL, |path| UnixDatagram::bind(path))?;
        Ok(move |bells: &Bells| {
            let mut topics = [0; 8];
            loop {
                let count = socket.recv(&mut topics).unwrap_or(0);
                for topic in &topics[..count] {
                    bells.ring_numbered(*topic);
                }
            }
        })
    }

    pub fn stop_listening(&self) {
        socket::remove(self, BELL);
    }

    /// Never blocks, even if the poller is stopped in its tracks.
    pub fn nudge(&self, topics: &[Topic]) {
        let bytes: Vec<u8> = topics.iter().map(|topic| *topic as u8).collect();
        if let Ok(bell) = self.bell() {
            let _ = bell.set_nonblocking(true).and_then(|()| bell.send(&bytes));
        }
    }

    fn bell(&self) -> Result<UnixDatagram> {
        let bell = UnixDatagram::unbound().context("cannot make a socket")?;
        socket::reach(self, BELL, |path| bell.connect(path)).context("ac-poll is not running")?;
        Ok(bell)
    }

    pub fn has_poller(&self) -> bool {
        self.bell().is_ok()
    }

    /// The poller's report, if it is running.
    pub fn poller(&self) -> Option<Health> {
        self.has_poller().then(|| self.health().get())
    }

    /// Whether a card sent now would reach the phone.
    pub fn is_in_touch(&self) -> bool {
        self.poller()
            .is_some_and(|health| health.link == Link::Online && is_recent(&health))
    }

    /// Whether it has been in touch so lately that it is probably only restarting or retrying.
    pub fn was_lately_in_touch(&self) -> bool {
        is_recent(&self.health().get())
    }
}

fn is_recent(health: &Health) -> bool {
    health
        .last_good_poll
        .is_some_and(|at| at.is_within(IN_TOUCH))
}

/// How the running `ac-poll` reports its health and its problems.
pub struct Pulse {
    store: Store,
    health: Mutex<Health>,
    last_problem: Mutex<String>,
}

impl Pulse {
    pub fn start(store: &Store, link: Link) -> Result<Self> {
        let health = Health {
            pid: std::process::id(),
            link,
            last_good_poll: store.health().get().last_good_poll,
            path: std::env::var("PATH").unwrap_or_default(),
            ..Health::default()
        };
        store.health().put(&health)?;
        Ok(Self {
            store: store.clone(),
            health: Mutex::new(health),
            last_problem: Mutex::default(),
        })
    }

    pub fn health(&self) -> Health {
        self.health
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .clone()
    }

    pub fn report(&self, change: impl FnOnce(&mut Health)) {
        let mut health = self.health.lock().unwrap_or_else(PoisonError::into_inner);
        let before = health.clone();
        change(&mut health);
        if *health != before
            && let Err(error) = self.store.health().put(&health)
        {
            self.complain(error);
        }
    }

    /// Logs a problem, but not the same one twice running.
    pub fn complain(&self, problem: impl std::fmt::Display) {
        let problem = mask(&problem.to_string());
        let mut last = self
            .last_problem
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        if *last != problem {
            self.say(&problem);
            self.store.log_problem(&problem);
            *last = problem;
        }
    }

    /// Unlike `eprintln!`, it does not panic once the terminal has gone.
    pub fn say(&self, line: &str) {
        let _ = writeln!(std::io::stderr(), "ac-poll: {line}");
    }
}
