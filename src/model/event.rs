//! What happens: as hooks report it, as the journal keeps it, and as the owner hears of it.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{Digest, Outcome, Prompt, RequestId, SessionId, Time};

/// What waiting in a hook does to the agent's own dialog.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Wait {
    /// The dialog shows meanwhile, and the first answer wins.
    Races,
    /// The dialog shows only once the hook has gone.
    Hides,
    /// The hook cannot answer at all.
    Cannot,
}

/// A hook's payload, in terms that fit every agent.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Event {
    Started,
    Prompted(String),
    Asks(Prompt, Wait),
    /// It needs something that only its own window can give.
    NeedsDesk(String),
    /// One tool call ran, or was refused.
    Settled {
        call: Digest,
        ran: bool,
    },
    /// All the calls of this subagent, or of the main agent, are over.
    BatchEnded {
        subagent: Option<String>,
    },
    Finished {
        message: String,
        background: bool,
    },
    /// The turn ended with nothing to say.
    Stopped,
    Failed(String),
    Limited {
        message: String,
        resets_at: Option<Time>,
        resumes_itself: bool,
    },
    /// The agent has stopped trying to resume after a limit.
    GaveUp,
    /// The conversation is over; the process may go on.
    Ended,
    Ignored,
}

/// A line of the journal.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entry {
    pub at: Time,
    /// The session's number and name at the time.
    pub session: Option<String>,
    #[serde(flatten)]
    pub what: Logged,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum Logged {
    Asked {
        request: RequestId,
        kind: String,
        summary: String,
    },
    /// A later entry for the same request corrects an earlier one.
    Closed {
        request: RequestId,
        outcome: Outcome,
        by: Option<String>,
    },
    /// Typed text is never kept: it may be a password.
    Acted {
        action: String,
        by: String,
    },
    Problem {
        message: String,
    },
}

/// Something to tell the owner. It stays in the state directory until it has been delivered.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Notice {
    pub at: Time,
    pub session: Option<SessionId>,
    pub news: News,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum News {
    /// With the agent's last message, in Markdown. It `goes_on` in the background, or at our nudge.
    Finished {
        message: String,
        goes_on: bool,
        started: Option<Time>,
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
