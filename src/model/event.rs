//! What hooks report, in terms that fit every agent.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::ids::Digest;
use super::request::Prompt;
use super::state::Resume;
use super::time::Time;

/// What waiting in a hook does to the agent's own dialog.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Wait {
    /// The dialog shows meanwhile, and the first answer wins.
    Races,
    /// The dialog shows only once the hook has gone.
    Hides,
    /// The hook cannot answer at all.
    Cannot,
    /// The agent's own reviewer decides next, and the owner is asked only if a dialog follows.
    Reviewed,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Event {
    Started,
    Prompted {
        text: String,
        /// The agent prompted itself, as when background work has ended.
        by_machine: bool,
    },
    /// A call is about to be made in this directory, which its request will not repeat.
    Prepares {
        call: Digest,
        cwd: PathBuf,
    },
    Asks(Prompt, Wait),
    /// It needs something that only its own window can give.
    NeedsDesk(String),
    /// One tool call ran, or was refused.
    Settled {
        call: Digest,
        ran: bool,
        subagent: Option<String>,
    },
    /// All the calls of this subagent, or of the main agent, are over.
    BatchEnded {
        subagent: Option<String>,
    },
    Finished(Finish),
    /// The turn ended with nothing to say.
    Stopped,
    Failed(String),
    Limited {
        resets_at: Option<Time>,
        resume: Resume,
    },
    /// The agent has stopped trying to resume after a limit.
    GaveUp,
    /// The conversation is over; the process may go on.
    Ended,
    Ignored,
}

impl Event {
    pub fn prompted(text: &str) -> Self {
        Self::Prompted {
            text: text.to_owned(),
            by_machine: false,
        }
    }

    pub fn is_of_subagent(&self) -> bool {
        match self {
            Self::Asks(prompt, _) => prompt.subagent.is_some(),
            Self::Settled { subagent, .. } | Self::BatchEnded { subagent } => subagent.is_some(),
            _ => false,
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Finish {
    /// The agent's last message, in Markdown.
    pub message: String,
    /// What still runs in the background.
    pub tasks: Vec<Task>,
    /// A hook sent the agent back to work after an earlier finish of the same turn.
    pub is_repeat: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Task {
    pub id: String,
    pub is_subagent: bool,
}
