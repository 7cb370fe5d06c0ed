use std::path::{Path, PathBuf};
use std::time::Duration;

use super::files::{self, Lock};
use super::journal;
use super::table::{Slot, Table};
use crate::model::{Context, Entry, Logged, Number, Result, Session};

#[derive(Debug, Clone)]
pub struct Store {
    root: PathBuf,
}

/// A session's locks go by its number, which is reused, so that their files do not pile up.
#[derive(Clone, Copy)]
pub enum LockName {
    /// Its holder is the only one of us typing into the session.
    Pane(Number),
    /// Held while waiting for the pane, so that the queue lets answers, keys and Stop go first.
    Turnstile(Number),
    /// Its holder is the one that types the session's queued texts.
    Queue(Number),
    /// Held from a command to the query for its status.
    Status(Number),
    Poller,
    Anchor,
    Settings,
}

impl Store {
    /// Returns once a change to several records that is under way has been made.
    pub fn await_writers(&self) {
        drop(self.lock_state());
    }

    pub(super) fn at(root: &Path) -> Self {
        Self {
            root: root.to_owned(),
        }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// A folder of the state directory, made if need be.
    pub(super) fn folder(&self, name: &str) -> Result<PathBuf> {
        let path = self.root.join(name);
        files::make_folder(&path).context(format_args!("cannot create {}", path.display()))?;
        Ok(path)
    }

    pub(super) fn table<T>(&self, name: &str) -> Table<T> {
        Table::new(&self.root, name)
    }

    pub(super) fn slot<T>(&self, name: &str) -> Slot<T> {
        Slot::new(&self.root, name)
    }

    pub(super) fn lock_state(&self) -> Result<Lock> {
        files::lock_state(&self.root)
    }

    pub fn lock(&self, name: LockName, patience: Duration) -> Result<Lock> {
        let name = match name {
            LockName::Pane(number) => format!("pane-{number}"),
            LockName::Turnstile(number) => format!("turnstile-{number}"),
            LockName::Queue(number) => format!("queue-{number}"),
            LockName::Status(number) => format!("status-{number}"),
            LockName::Poller => "poll".into(),
            LockName::Anchor => "anchor".into(),
            LockName::Settings => "settings".into(),
        };
        files::lock(&self.root, &name, patience)
    }

    pub fn log(&self, session: Option<&Session>, what: Logged) {
        journal::log(&self.root, session.map(Session::label), what);
    }

    pub fn log_problem(&self, message: impl std::fmt::Display) {
        journal::log_problem(&self.root, message);
    }

    pub fn journal(&self, count: usize) -> Vec<Entry> {
        journal::read(&self.root, count)
    }
}
