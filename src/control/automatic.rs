//! Answers given with nobody asking: only while away, never after desk input, and always reported.

mod approval;
mod closing;

use std::path::{Path, PathBuf};

use super::{Caller, Consent, Control, Text};
use crate::config::AutoApprove;
use crate::model::{
    Answer, Ask, Logged, News, Permission, Prompt, Request, Result, Session, Subject, Time, mask,
    text,
};

const MOST_CONTINUES: u32 = 3;

impl Control {
    /// Whether the settings allow this request with no card. If so, that is logged and announced.
    pub(super) fn approves_itself(&self, session: &Session, prompt: &Prompt) -> bool {
        let Ask::Permission(permission) = &prompt.ask else {
            return false;
        };
        if self.was_handed(session, permission) {
            return true;
        }
        let start = session.started_in.as_ref().unwrap_or(&session.cwd);
        let project_at = |folder: &Path| self.config.project_of(folder).map(|(_, project)| project);
        let level_at = |folder: &Path| {
            project_at(folder)
                .and_then(|project| project.auto_approve)
                .unwrap_or(self.config.answers.auto_approve)
        };
        // An agent gains nothing by moving to a project with a higher level.
        let level = level_at(start).min(level_at(&session.cwd));
        if level == AutoApprove::Off || !self.store.is_away() {
            return false;
        }
        let homes = self
            .agents
            .all()
            .filter_map(|agent| agent.home(&crate::config::variable))
            .chain(session.links.home.clone());
        let scope = approval::Scope {
            level,
            cwd: &session.cwd,
            project: &project_at(start).map_or_else(|| start.clone(), |project| project.root()),
            protected: &homes
                .flat_map(with_links)
                .chain([self.paths.config.clone(), self.paths.state.clone()])
                .collect::<Vec<_>>(),
            programs: &self
                .agents
                .all()
                .map(|agent| agent.name())
                .collect::<Vec<_>>(),
            settings_names: &self
                .agents
                .all()
                .flat_map(|agent| agent.settings_names())
                .copied()
                .collect::<Vec<_>>(),
            never: &self.config.answers.never_auto_approve,
        };
        let allowed = scope.allows(permission, &prompt.text) && !self.has_desk_input(session);
        if allowed {
            self.report(
                session,
                format!(
                    "allowed once: {}",
                    text::brief(&mask(&prompt.described()), 200)
                ),
            );
        }
        allowed
    }

    /// The owner sent this very file to this session, which is leave enough to read it.
    fn was_handed(&self, session: &Session, permission: &Permission) -> bool {
        let Subject::Read(path) = &permission.subject else {
            return false;
        };
        let handed = path
            .canonicalize()
            .is_ok_and(|path| session.handed.contains(&path));
        if handed {
            self.store.log(
                Some(session),
                Logged::Acted {
                    action: "allowed reading a file from the chat".into(),
                    by: Caller::Automatic.to_string(),
                },
            );
        }
        handed
    }

    /// Presses the keys for a request that was allowed before its dialog showed. If that fails, it becomes a card.
    pub fn press_approval(&self, request: &Request) -> Result<()> {
        let answered = self.answer(request, &Answer::Allow, Consent::default());
        self.store
            .update_request(&request.id, |request| request.preapproved = false)?;
        answered.map(drop)
    }

    /// Queues the continuation if the turn ended by merely asking whether to go on.
    pub(super) fn continues_itself(&self, session: &Session, message: &str) -> Result<bool> {
        let wanted = self.config.answers.auto_continue
            && session.continues < MOST_CONTINUES
            && session.pane.is_some();
        if !wanted
            || self.store.poller().is_none()
            || !closing::only_asks_to_continue(message)
            || self.has_desk_input(session)
        {
            return Ok(false);
        }
        self.store
            .update_session(&session.id, |session| session.continues += 1)?;
        self.acting_as(Caller::Automatic)
            .enqueue(session, &Text::prose(&self.config.answers.continuation))?;
        Ok(true)
    }

    pub(super) fn nudge_on(&self, session: &Session, words: &str, why: &str) {
        let automatic = self.acting_as(Caller::Automatic);
        let marked = self
            .store
            .update_session(&session.id, |session| session.nudged = Some(Time::now()));
        match marked.and_then(|_| automatic.send(session, &Text::prose(words))) {
            Ok(sent) => self.report(session, format!("sent “{words}” ({}): {why}", sent.outcome)),
            Err(error) => self.announce(
                session,
                News::Error(format!("“{words}” could not be sent after {why}: {error}")),
            ),
        }
    }

    fn report(&self, session: &Session, action: String) {
        self.store.log(
            Some(session),
            Logged::Acted {
                action: action.clone(),
                by: Caller::Automatic.to_string(),
            },
        );
        self.announce(session, News::Automatic(action));
    }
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
