use std::fmt;

use serde::{Deserialize, Serialize};

pub type Result<T> = std::result::Result<T, Error>;

/// The kinds of failure that callers tell apart.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Failure {
    Failed,
    Usage,
    /// A dialog or another program has the keyboard.
    Refused,
    /// A program has the keyboard, and the caller may confirm that the text is meant for it.
    Unconfirmed,
    /// This caller may not do that.
    Forbidden,
    NotFound,
    NoPoller,
    Held,
    TimedOut,
}

impl Failure {
    pub fn exit_code(self) -> u8 {
        match self {
            Self::Failed => 1,
            Self::Usage => 2,
            Self::Refused | Self::Unconfirmed | Self::Forbidden => 3,
            Self::NotFound => 4,
            Self::NoPoller => 5,
            Self::Held => 6,
            Self::TimedOut => 7,
        }
    }

    pub fn because(self, message: impl Into<String>) -> Error {
        Error {
            kind: self,
            message: message.into(),
        }
    }

    pub fn err<T>(self, message: impl Into<String>) -> Result<T> {
        Err(self.because(message))
    }
}

/// A failure, with a sentence that names the cause and the next step. Code looks only at its kind.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Error {
    pub kind: Failure,
    pub message: String,
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

/// Puts what was being tried in front of a library's error.
pub trait Context<T> {
    fn context(self, attempt: impl fmt::Display) -> Result<T>;
}

impl<T, E: fmt::Display> Context<T> for std::result::Result<T, E> {
    fn context(self, attempt: impl fmt::Display) -> Result<T> {
        self.map_err(|cause| Failure::Failed.because(format!("{attempt}: {cause}")))
    }
}
