//! What the owner is told without being asked anything.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::delivery::Progress;
use super::ids::{SessionId, TurnId};
use super::intent::Expect;
use super::queue::Ticket;
use super::time::Time;

/// It stays in the state directory until it has been delivered.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Notice {
    pub at: Time,
    pub session: Option<SessionId>,
    pub news: News,
    /// What a reply to it is meant for.
    #[serde(default)]
    pub reply: Expect,
    /// What the screen that it shows was showing.
    #[serde(default = "Expect::unseen")]
    pub keys: Expect,
    /// Earlier news that it has taken the place of.
    #[serde(default)]
    pub stands_for: Tally,
}

impl Notice {
    pub fn new(news: News, at: Time) -> Self {
        Self {
            at,
            session: None,
            news,
            reply: Expect::Anything,
            keys: Expect::Unseen,
            stands_for: Tally::default(),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum News {
    /// With the agent's last message, in Markdown. It `goes_on` in the background, or at our nudge.
    Finished {
        message: String,
        goes_on: bool,
        started: Option<Time>,
        /// Set if it is the turn that the session showed.
        #[serde(default)]
        turn: Option<TurnId>,
    },
    /// A turn ended that no hook reported; with the end of the screen.
    Quiet(String),
    Error(String),
    Stuck(String),
    NeedsDesk(String),
    /// Something was done with nobody asking.
    Automatic(String),
    /// From a script or a client, or about the product itself.
    Message {
        text: String,
        file: Option<PathBuf>,
    },
}

/// What has become of a queued text, for the front end that queued it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Receipt {
    pub ticket: Ticket,
    pub session: SessionId,
    pub progress: Progress,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tally {
    pub turns: u32,
    pub others: u32,
}

impl std::ops::Add for Tally {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            turns: self.turns.saturating_add(other.turns),
            others: self.others.saturating_add(other.others),
        }
    }
}
