//! Masks text with the exact secrets of whoever it comes from. Text comes here, so those never leave
//! this machine.

use std::sync::{MutexGuard, PoisonError};

use super::local::Local;
use super::secret_values::Memory;
use super::views::Source;
use crate::model::{Known, Masking, Route, Session, mask_with};
use crate::terminal::Processes;

pub fn mask(local: &Local, source: &Source, text: &str, masking: Masking) -> String {
    mask_with(text, masking, &known(local, source))
}

pub fn known(local: &Local, source: &Source) -> Known {
    let processes = Processes::default();
    let (process, cwd) = match source {
        Source::Session(id) => match local.store.session_or_ended(id) {
            Some(session) => (session.process, session.cwd),
            None => return Known::default(),
        },
        Source::Request(id) => match local
            .store
            .request(id)
            .map(|request| (request.route, request.cwd))
        {
            Some((Route::Waiter(process), cwd)) => (process, cwd),
            _ => return Known::default(),
        },
        Source::Caller => match processes.this() {
            Some(this) => (this.id, std::env::current_dir().unwrap_or_default()),
            None => return Known::default(),
        },
        Source::Nobody => return Known::default(),
    };
    let mut memory = memory(local);
    let mut known = memory.environment(&process, &processes);
    // What a shell has exported since it started shows only in its children.
    let front = processes
        .find(&process)
        .and_then(|process| processes.get(process.foreground));
    if let Some(front) = front {
        known.add_all(&memory.environment(&front.id, &processes));
    }
    for file in memory.secret_files(&cwd, &local.config.project_root(&cwd)) {
        known.add_all(&memory.values_in(&file));
    }
    known
}

/// Reads agents' environments while they still run.
pub fn remember(local: &Local, sessions: &[Session]) {
    let processes = Processes::default();
    let mut memory = memory(local);
    for session in sessions.iter().filter(|session| session.is_agent()) {
        memory.environment(&session.process, &processes);
    }
}

fn memory(local: &Local) -> MutexGuard<'_, Memory> {
    let mut memory = local
        .watch
        .secrets
        .lock()
        .unwrap_or_else(PoisonError::into_inner);
    memory.trim();
    memory
}
