//! Where a session lives: its process, its terminal server and its pane.

use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

/// A pid with its start time, which no later process can share.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ProcessId {
    pub pid: i32,
    pub started: String,
}

impl fmt::Display for ProcessId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}@{}", self.pid, self.started)
    }
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Server {
    /// With the path of its socket.
    Tmux(PathBuf),
    Iterm2,
}

impl Server {
    pub fn backend(&self) -> &'static str {
        match self {
            Self::Tmux(_) => "tmux",
            Self::Iterm2 => "iterm2",
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pane {
    pub server: Server,
    /// Tells this run of the server from the next, which reuses pane ids.
    pub epoch: String,
    pub id: String,
    pub tty: PathBuf,
    /// The process that the pane started, where the backend knows it. A respawned pane keeps its
    /// id, and has another.
    pub root: Option<i32>,
}

impl Pane {
    /// `pts/3`
    pub fn tty_name(&self) -> String {
        self.tty
            .to_string_lossy()
            .trim_start_matches("/dev/")
            .to_owned()
    }
}

/// How a session's process carries it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Host {
    #[default]
    Interactive,
    /// One prompt and out, with nobody at a keyboard: `claude -p`.
    Headless,
    /// A server that carries many conversations.
    Shared,
    /// It runs in the background, and has a pane only while a viewer there shows it.
    Background,
}
