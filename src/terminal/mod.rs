//! Terminals and the processes in them. Nothing here knows about agents.

pub mod child;
mod iterm;
mod process;
mod program;
mod tmux;
mod transcript;
mod tty;

use std::path::{Path, PathBuf};

pub use process::{Process, Processes};
pub use program::Program;
pub use tmux::Recording;
pub use transcript::Transcript;
pub use tty::{Modes, Tty};

use crate::config;
use crate::model::{Key, Pane, Result, Screen, Server, Time};

/// A pane as its server describes it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Listed {
    pub pane: Pane,
    /// The process that the pane started, where the backend knows it.
    pub pid: Option<i32>,
    pub cwd: PathBuf,
    pub title: String,
    /// The window's name, if a person chose it.
    pub window: Option<String>,
    /// The current pane of a current window.
    pub current: bool,
    pub alternate_screen: bool,
}

#[derive(Debug, Clone)]
pub struct View {
    pub listed: Listed,
    /// With SGR sequences, where the backend has them.
    pub capture: String,
}

impl View {
    pub fn screen(&self) -> Screen {
        Screen::parse(&self.capture)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    /// The rows as they are drawn.
    Screen,
    /// The screen and this much history, with wrapped lines joined.
    Lines(usize),
}

/// A terminal window that a person has open on a pane.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Viewer {
    pub pane: String,
    pub tty: PathBuf,
    /// Unknown where the backend does not keep it.
    pub typed: Option<Time>,
}

#[derive(Debug, Clone, Copy)]
pub enum Placement<'a> {
    Tab,
    Split { beside: &'a Pane, vertical: bool },
}

#[derive(Debug, Clone, Copy)]
pub struct Opening<'a> {
    pub placement: Placement<'a>,
    pub directory: &'a Path,
    /// Variables that a server started for this must not hand on to its panes.
    pub unset: &'a [&'a str],
}

/// Whether text is marked as a paste.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Brackets {
    /// The program is known to want it.
    Always,
    /// If it has asked, and the backend can tell.
    IfAsked,
    /// The text stands for keys, as `:wq` does.
    Never,
}

/// One terminal server. Every call has a deadline, and acts on no pane but the one named.
pub trait Backend {
    /// Empty if the server is not running. Dead panes are left out.
    fn list(&self) -> Result<Vec<Listed>>;
    /// One answer for each pane, `None` if it has gone.
    fn capture(&self, panes: &[&Pane], depth: Depth) -> Result<Vec<Option<View>>>;
    fn viewers(&self) -> Result<Vec<Viewer>>;
    fn paste(&self, pane: &Pane, text: &str, brackets: Brackets) -> Result<()>;
    fn press(&self, pane: &Pane, keys: &[Key]) -> Result<()>;
    /// Opens the user's shell, without taking the focus.
    fn open(&self, opening: Opening) -> Result<Pane>;
    fn focus(&self, pane: &Pane) -> Result<()>;
    fn close(&self, pane: &Pane) -> Result<()>;
    /// Copies the pane's output from now on, through a FIFO in `scratch`, if that is possible.
    fn record(&self, _pane: &Pane, _scratch: &Path) -> Option<Recording> {
        None
    }
}

pub fn backend(server: &Server, settings: &config::Terminal) -> Box<dyn Backend> {
    match server {
        Server::Tmux(socket) => Box::new(tmux::Tmux::new(socket)),
        Server::Iterm2 => Box::new(iterm::Iterm::new(&settings.osascript)),
    }
}

/// Every server that may be running, tmux's first. `known` adds those that were seen before.
pub fn servers(
    settings: &config::Terminal,
    known: impl IntoIterator<Item = PathBuf>,
) -> Vec<Server> {
    let named = settings
        .tmux_sockets
        .iter()
        .map(|socket| config::expand_home(socket));
    let sockets = tmux::sockets().into_iter().chain(named).chain(known);
    let mut servers: Vec<Server> = sockets
        .filter_map(|socket| socket.canonicalize().ok())
        .map(Server::Tmux)
        .collect();
    servers.sort();
    servers.dedup();
    servers.extend((!settings.osascript.is_empty()).then_some(Server::Iterm2));
    servers
}

/// The tmux server that this process runs in.
pub fn enclosing_socket() -> Option<PathBuf> {
    std::env::var("TMUX")
        .ok()?
        .rsplitn(3, ',')
        .nth(2)
        .map(PathBuf::from)
}

pub fn default_server() -> Server {
    Server::Tmux(tmux::socket_folder().join("default"))
}

/// Changes whenever a terminal is opened or closed, on systems that show it.
pub fn terminals_changed() -> Option<std::time::SystemTime> {
    std::fs::metadata("/dev/pts")
        .and_then(|folder| folder.modified())
        .ok()
}
