//! What every terminal server must offer.

use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::model::{Key, Pane, Result, Screen, Time};

/// A pane as its server describes it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Listed {
    pub pane: Pane,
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
/// An action that fails with `Failure::Refused` has sent nothing. After any other failure it may have.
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
    fn record(&self, _pane: &Pane, _scratch: &Path) -> Option<Box<dyn Recording>> {
        None
    }
}

/// A copy of all that a pane prints, until it is dropped. Unlike a capture, it survives `clear` and a
/// full history.
pub trait Recording: Send {
    /// What has been printed since the last call, waiting up to `patience` for some.
    fn read(&mut self, patience: Duration) -> Vec<u8>;
}
