//! Grades a line of shell by what it would do, without running it or looking at the filesystem.
//!
//! `grammar` and `scan` turn text into steps, `walk` follows them while `expand` and `launch` see through quoting and
//! wrappers, and `catastrophic`, `dangerous` and `safe` hold the rules for the commands that remain. It guards against
//! accidents and is no sandbox: a script on disk or a program's own code can do anything unseen.

mod args;
mod catastrophic;
mod dangerous;
mod expand;
mod find;
mod grammar;
mod launch;
mod output;
mod paths;
mod safe;
mod scan;
mod scope;
mod secrets;
#[cfg(test)]
mod tests;
mod tokens;
mod walk;

use std::path::{Path, PathBuf};
use std::{env, fmt};

use serde::{Deserialize, Serialize};

pub use secrets::is_secret;

const MAX_LINE_BYTES: usize = 256 * 1024;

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
}

/// Where a line would run, and as whom.
#[derive(Debug, Clone)]
pub struct Place {
    pub cwd: PathBuf,
    pub home: PathBuf,
    pub user: String,
}

impl Place {
    /// The current user, in `cwd`.
    pub fn at(cwd: &Path) -> Place {
        let variable = |name| env::var(name).ok().filter(|value| !value.is_empty());
        // Without HOME, `~` must still stand for a directory that is protected.
        let home = PathBuf::from(variable("HOME").unwrap_or_else(|| "/root".into()));
        let user = variable("USER").unwrap_or_else(|| {
            home.file_name()
                .unwrap_or_default()
                .to_string_lossy()
                .into()
        });
        Place {
            cwd: cwd.to_path_buf(),
            home,
            user,
        }
    }
}

/// Grades `line`, which may be several lines, or not shell at all.
pub fn judge(line: &str, place: &Place) -> Verdict {
    let mut walker = walk::Walker::new(place);
    if line.len() > MAX_LINE_BYTES {
        walker.raise(
            Grade::Catastrophic,
            "This is too long to check, so it could do anything.",
        );
    } else {
        walker.script(line);
    }
    if line
        .chars()
        .any(|c| c.is_control() && !matches!(c, '\n' | '\t') || expand::is_marker(c))
    {
        walker.raise(
            Grade::Caution,
            "This contains control characters, which a terminal may act on.",
        );
    }
    walker.finish()
}
