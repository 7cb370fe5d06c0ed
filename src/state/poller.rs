//! What other commands can learn of `ac-poll`, and how they wake it.

use std::os::unix::net::UnixDatagram;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Slot, Store, socket};
use crate::model::{Context, Result, Time};

pub(super) const BELL: &str = "poll";

/// A long poll lasts under a minute, so a healthy poller is never silent for this long.
const IN_TOUCH: Duration = Duration::from_secs(90);

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Health {
    pub pid: u32,
    pub link: Link,
    pub bot: Option<String>,
    pub last_good_poll: Option<Time>,
    /// When another program was last found polling the same bot.
    pub last_conflict: Option<Time>,
    /// The environment that the running process really has.
    pub path: String,
    pub token_source: Option<String>,
    pub terminal_problems: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Link {
    /// No token: it only watches.
    #[default]
    Local,
    Connecting,
    Online,
    Failing(String),
}

impl Store {
    pub fn health(&self) -> Slot<Health> {
        self.slot("health")
    }

    /// Only the holder of the poller's lock may call this.
    pub fn listen_for_nudges(&self) -> Result<UnixDatagram> {
        socket::bind(self, BELL, |path| UnixDatagram::bind(path))
    }

    pub fn stop_listening(&self) {
        socket::remove(self, BELL);
    }

    /// Never blocks, even if the poller is stopped in its tracks.
    pub fn nudge(&self) {
        if let Ok(bell) = self.bell() {
            let _ = bell.set_nonblocking(true).and_then(|()| bell.send(b"!"));
        }
    }

    fn bell(&self) -> Result<UnixDatagram> {
        let bell = UnixDatagram::unbound().context("cannot make a socket")?;
        socket::reach(self, BELL, |path| bell.connect(path)).context("ac-poll is not running")?;
        Ok(bell)
    }

    /// The poller's report, if it is running.
    pub fn poller(&self) -> Option<Health> {
        self.bell().ok().map(|_| self.health().get())
    }

    /// Whether a card sent now would reach the phone.
    pub fn is_in_touch(&self) -> bool {
        self.poller().is_some_and(|health| {
            health.link == Link::Online
                && health
                    .last_good_poll
                    .is_some_and(|at| at.is_within(IN_TOUCH))
        })
    }
}
