//! Finds the directory in which a call would act.

use std::path::{Path, PathBuf};

use crate::agent::Directory;
use crate::config::expand_home;
use crate::control::local::Local;
use crate::control::real_path::real_path;
use crate::model::{Digest, Result, Session, remember};

pub fn note(local: &Local, session: &Session, call: Digest, cwd: PathBuf) -> Result<()> {
    let noted = local.store.update_session(&session.id, |session| {
        remember(&mut session.inputs.prepared, [(call, cwd)])
    });
    noted.map(drop)
}

/// Calls that were never asked about must not be taken for a later turn's.
pub fn forget(session: &mut Session) {
    session.inputs.prepared.clear();
}

/// `None` if it is unknown.
pub fn of(local: &Local, session: &Session, directory: &Directory) -> Option<PathBuf> {
    let named = |path: &Path| {
        let path = session.cwd.join(expand_home(path));
        path.is_absolute().then(|| real_path(&path).unwrap_or(path))
    };
    match directory {
        Directory::Own => Some(session.cwd.clone()).filter(|cwd| cwd.is_absolute()),
        Directory::Named(path) => named(path),
        Directory::Prepared(call) => {
            let (_, path) = local
                .store
                .update_session(&session.id, |session| take(session, call))
                .ok()?;
            named(&path?)
        }
        Directory::Unknown => None,
    }
}

/// Of identical calls for different directories, it cannot be told which one is asking.
fn take(session: &mut Session, call: &Digest) -> Option<PathBuf> {
    let prepared = &mut session.inputs.prepared;
    let first = prepared.iter().position(|(own, _)| own == call)?;
    let all_agree = prepared
        .iter()
        .all(|(own, cwd)| own != call || *cwd == prepared[first].1);
    all_agree.then(|| prepared.remove(first).1)
}
