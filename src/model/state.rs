use std::fmt;

use serde::{Deserialize, Serialize};

/// A session's state, as lists show it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    Permission,
    Question,
    Menu,
    Error,
    Stuck,
    Limited,
    Done,
    Working,
    Idle,
    #[default]
    Unknown,
    Running,
    Prompt,
}

impl State {
    pub fn is_dialog(self) -> bool {
        matches!(self, Self::Permission | Self::Question | Self::Menu)
    }

    pub fn is_busy(self) -> bool {
        matches!(self, Self::Working | Self::Stuck | Self::Running)
    }

    pub fn needs_person(self) -> bool {
        self.is_dialog() || matches!(self, Self::Error | Self::Stuck)
    }

    /// Its place in a list: those that need a person first, and plain terminals last.
    pub fn rank(self) -> u8 {
        match self {
            Self::Permission => 0,
            Self::Question => 1,
            Self::Menu => 2,
            Self::Error => 3,
            Self::Stuck => 4,
            Self::Limited => 5,
            Self::Done => 6,
            Self::Working => 7,
            Self::Idle => 8,
            Self::Unknown => 9,
            Self::Running | Self::Prompt => 10,
        }
    }
}

impl fmt::Display for State {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

/// Who carries on after a usage limit.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Resume {
    /// We type the continuation.
    Ours,
    /// The agent has said that it will go on by itself.
    #[serde(rename = "its")]
    ByItself,
    Cancelled,
    /// Recorded before typing, so that a crash cannot make it happen twice.
    Tried,
}
