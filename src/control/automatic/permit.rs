//! Permissions that are allowed with no card: only while away, never after desk input, and always
//! reported.

use std::path::{Path, PathBuf};

use super::approval::Scope;
use crate::config::{self, AutoApprove};
use crate::control::desk;
use crate::control::local::Local;
use crate::model::{Ask, Caller, News, Permission, Prompt, Session, Subject, mask, remember, text};

/// Whether the settings allow this request. If so, that is logged and announced.
pub fn approves(local: &Local, session: &Session, prompt: &Prompt, cwd: Option<&Path>) -> bool {
    let Ask::Permission(permission) = &prompt.ask else {
        return false;
    };
    if take_handed(local, session, permission) {
        local
            .acting_as(Caller::Automatic)
            .log(Some(session), "allowed reading a file from the chat");
        return true;
    }
    let Some(cwd) = cwd else {
        return false;
    };
    let config = &local.config;
    let start = session.started_in.as_ref().unwrap_or(&session.cwd);
    let project_at = |folder: &Path| config.project_of(folder).map(|(_, project)| project);
    let level_at = |folder: &Path| {
        project_at(folder)
            .and_then(|project| project.auto_approve)
            .unwrap_or(config.answers.auto_approve)
    };
    // An agent gains nothing by moving to a project with a higher level.
    let level = level_at(start)
        .min(level_at(&session.cwd))
        .min(level_at(cwd));
    if level == AutoApprove::Off || !local.store.is_away() {
        return false;
    }
    let homes = local
        .agents
        .all()
        .filter_map(|agent| agent.home(&config::variable))
        .chain(session.links.home.clone());
    let ours = [local.paths.config.clone(), local.paths.state.clone()];
    let scope = Scope {
        level,
        cwd,
        made: &session.inputs.made,
        project: &project_at(start).map_or_else(|| start.clone(), |project| project.root()),
        protected: &homes.flat_map(with_links).chain(ours).collect::<Vec<_>>(),
        programs: &local
            .agents
            .all()
            .map(|agent| agent.name())
            .collect::<Vec<_>>(),
        settings_names: &local
            .agents
            .all()
            .flat_map(|agent| agent.settings_names())
            .copied()
            .collect::<Vec<_>>(),
        never: &config.answers.never_auto_approve,
    };
    let allowed = scope.allows(permission, &prompt.text) && desk::is_unattended(local, session);
    if allowed {
        let made = permission
            .changes
            .iter()
            .filter_map(|change| change.after.clone());
        // Failing to record it only makes the next edit ask.
        let _ = local.store.update_session(&session.id, |session| {
            if level == AutoApprove::Safe {
                remember(&mut session.inputs.made, made);
            }
        });
        report(
            local,
            session,
            format!("allowed once: {}", text::clip(&prompt.described(), 4000)),
        );
    }
    allowed
}

/// The owner sent this very file to this session, which is leave enough to read it once.
fn take_handed(local: &Local, session: &Session, permission: &Permission) -> bool {
    let Subject::Read(path) = &permission.subject else {
        return false;
    };
    let Some(path) = path
        .canonicalize()
        .ok()
        .filter(|path| session.inputs.handed.contains(path))
    else {
        return false;
    };
    let taken = local.store.update_session(&session.id, |session| {
        session.inputs.handed.retain(|handed| *handed != path)
    });
    taken.is_ok()
}

pub fn report(local: &Local, session: &Session, action: String) {
    local
        .acting_as(Caller::Automatic)
        .log(Some(session), text::brief(&mask(&action), 250));
    local.tell(session, News::Automatic(action));
}

/// A folder and the symlinks in it, which lead to a repository of dotfiles.
fn with_links(folder: PathBuf) -> Vec<PathBuf> {
    let entries = folder
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path());
    entries
        .filter(|path| path.is_symlink())
        .chain([folder])
        .collect()
}
