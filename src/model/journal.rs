//! The lines of `ac-ctl log`.

use serde::{Deserialize, Serialize};

use super::ids::RequestId;
use super::request::Outcome;
use super::time::Time;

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
