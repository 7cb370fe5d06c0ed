//! The guard's word on a line of shell.

use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

/// How much harm a line can do, least first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Grade {
    /// Known to only read.
    Safe,
    /// May change something, or is not known.
    Caution,
    /// Can lose work or disturb other people.
    Dangerous,
    /// Wrecks the machine or a home directory, or could not be judged.
    Catastrophic,
}

impl fmt::Display for Grade {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Safe => "safe",
            Self::Caution => "caution",
            Self::Dangerous => "dangerous",
            Self::Catastrophic => "catastrophic",
        })
    }
}

/// The worst thing that a line does.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Verdict {
    pub grade: Grade,
    /// One plain sentence for someone glancing at a phone.
    pub reason: String,
    /// Every word that could name a file, made absolute and sorted. Globs stay as written, and a part that depends on
    /// an unknown variable is U+FFFD.
    #[serde(skip)]
    pub paths: Vec<PathBuf>,
    #[serde(skip)]
    pub searches: Vec<Search>,
}

/// A command that reads files which it does not name.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Search {
    Tree {
        root: PathBuf,
        skips_hidden: bool,
    },
    /// With the arguments that make git list those files.
    Git {
        cwd: PathBuf,
        listing: Vec<String>,
    },
}
