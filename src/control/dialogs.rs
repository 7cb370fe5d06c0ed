//! Dialogs on screen as requests: one dialog is one request, however many ways it was seen.

use std::time::Duration;

use super::{Control, waiter};
use crate::model::{
    Ask, Dialog, Meaning, Outcome, Permission, Prompt, Reading, Request, Result, Route, Session,
    State, Subject, Time, text,
};
use crate::terminal::Processes;

/// How long a dialog may take to show after its hook, and to go after its answer.
const TO_SHOW: Duration = Duration::from_secs(5);
const TO_GO: Duration = Duration::from_millis(400);
/// A dialog and its hook start together. This is the hook's time to be heard.
const FOR_HOOK: Duration = Duration::from_millis(70);

impl Control {
    /// Every request, after closing those whose process or session has gone.
    pub fn open_requests(&self) -> Vec<Request> {
        let processes = Processes::default();
        let session_lives = |request: &Request| {
            let session = request
                .session
                .as_ref()
                .and_then(|id| self.store.session(id));
            session.is_some_and(|session| !processes.has_ended(&session.process))
        };
        let mut requests = self.store.requests();
        requests.retain(|request| {
            let lives = if let Route::Waiter(waiter) = &request.route {
                !processes.has_ended(waiter)
            } else {
                session_lives(request)
            };
            if !lives {
                self.store.close_request(request, Outcome::Withdrawn, None);
            }
            lives
        });
        requests
    }

    /// Whoever holds the pane's lock may be answering its dialog by keys, and will say how that ended.
    pub(super) fn close_stale(&self, session: &Session, request: &Request, outcome: Outcome) {
        let lock = matches!(request.route, Route::Keys(_))
            .then(|| self.lock_pane_within(session, Duration::ZERO));
        if lock.as_ref().is_none_or(Result::is_ok) {
            self.store.close_request(request, outcome, None);
        }
    }

    /// Brings a session's requests into line with a screen that was captured at `taken`.
    pub(super) fn track_dialog(
        &self,
        session: &Session,
        reading: &Reading,
        taken: Time,
        own: &[&Request],
    ) {
        let dialog = reading
            .dialog
            .as_ref()
            .filter(|_| reading.state.is_dialog());
        let route = dialog.map(|dialog| Route::Keys(dialog.fingerprint()));
        for request in own
            .iter()
            .filter(|request| !(taken..=Time::now()).contains(&request.created))
        {
            let outcome = match &request.route {
                Route::Keys(_)
                    if Some(&request.route) != route.as_ref()
                        && reading.state != State::Unknown =>
                {
                    Outcome::AtDesk
                }
                Route::Expected if dialog.is_none() && !request.created.is_within(TO_SHOW) => {
                    Outcome::Withdrawn
                }
                _ => continue,
            };
            self.close_stale(session, request, outcome);
        }
        let (Some(dialog), Some(route)) = (dialog, route) else {
            return;
        };
        let ask = Ask::Dialog {
            state: reading.state,
            choices: dialog
                .choices
                .iter()
                .map(|choice| crate::model::Choice {
                    keys: Vec::new(),
                    ..choice.clone()
                })
                .collect(),
        };
        let recorded = match own.iter().find(|request| request.route == route) {
            Some(known)
                if matches!(known.prompt.ask, Ask::Dialog { .. }) && known.prompt.ask != ask =>
            {
                self.store
                    .update_request(&known.id, |request| request.prompt.ask = ask)
            }
            Some(_) => Ok(()),
            None => match self.expected(dialog, own) {
                Some(expected) => self
                    .store
                    .update_request(&expected.id, |request| bind(request, dialog, route)),
                None if own.iter().any(|request| covers(request, reading.state)) => Ok(()),
                None => self.record_dialog(session, dialog, ask, route),
            },
        };
        recorded.unwrap_or_else(|error| self.store.log_problem(error));
    }

    /// The announced request that this dialog shows. A command must match exactly, unless it is too long to show.
    fn expected<'a>(&self, dialog: &Dialog, own: &[&'a Request]) -> Option<&'a Request> {
        let expected: Vec<&Request> = own
            .iter()
            .copied()
            .filter(|request| request.route == Route::Expected)
            .collect();
        let shown = text::squeeze(&dialog.text);
        let is_shown = |request: &&Request| {
            let said = text::squeeze(&request.prompt.text);
            let names = |path: &std::path::PathBuf| {
                path.file_name()
                    .is_some_and(|name| shown.contains(&text::squeeze(&name.to_string_lossy())))
            };
            match (&request.prompt.ask, &dialog.command) {
                (
                    Ask::Permission(Permission {
                        subject: Subject::Command,
                        ..
                    }),
                    Some(command),
                ) => {
                    let longest = command
                        .lines()
                        .map(text::squeeze)
                        .max_by_key(String::len)
                        .unwrap_or_default();
                    let is_cut = expected.len() == 1
                        && (said.len() > 300 || request.prompt.text.lines().count() > 4);
                    text::squeeze(command) == said
                        || (is_cut && !longest.is_empty() && said.contains(&longest))
                }
                (
                    Ask::Permission(Permission {
                        subject: Subject::Edit(paths),
                        ..
                    }),
                    None,
                ) => paths.first().is_some_and(names),
                (
                    Ask::Permission(Permission {
                        subject: Subject::Read(path),
                        ..
                    }),
                    None,
                ) => names(path),
                (Ask::Questions(questions), _)
                    if questions.iter().any(|question| question.several) =>
                {
                    false
                }
                (Ask::Questions(_) | Ask::Confirm, _) => dialog
                    .text
                    .lines()
                    .last()
                    .is_some_and(|line| said.ends_with(&text::squeeze(line))),
                _ => false,
            }
        };
        expected.iter().copied().find(is_shown)
    }

    fn record_dialog(
        &self,
        session: &Session,
        dialog: &Dialog,
        ask: Ask,
        route: Route,
    ) -> Result<()> {
        if !self.config.terminal.watch_menus {
            return Ok(());
        }
        // A second look, since the first may have caught it half drawn, or just answered.
        std::thread::sleep(if session.heard.is_some() {
            FOR_HOOK
        } else {
            Duration::ZERO
        });
        let Ok(look) = self.glance(session) else {
            return Ok(());
        };
        let again = self
            .agents
            .of(session)
            .and_then(|agent| look.read(agent).dialog);
        if again.is_none_or(|again| again.text != dialog.text)
            || look.session.answered.is_some_and(|at| at.is_within(TO_GO))
        {
            return Ok(());
        }
        let state = ask.state();
        let mut request = self.draft(Some(session), Prompt::new(ask, &dialog.text), route)?;
        request.danger = dialog_danger(dialog, session);
        let admitted = self.store.open_request(request, |request, others| {
            let mut own = others
                .iter()
                .filter(|other| other.session == request.session);
            let announced =
                |other: &Request| other.route == Route::Expected && other.created.is_within(TO_GO);
            !own.any(|other| {
                other.route == request.route || covers(other, state) || announced(other)
            })
        });
        admitted.map(drop)
    }
}

/// The screen cannot tell a wrapped line from a new one, so the command is judged both ways.
pub(super) fn dialog_danger(dialog: &Dialog, session: &Session) -> Option<crate::model::Danger> {
    let command = dialog.command.as_ref()?;
    let readings = [command.clone(), text::flow(command)];
    readings
        .iter()
        .filter_map(|line| waiter::danger(line, &session.cwd))
        .max_by_key(|danger| danger.held)
}

/// Whether a waiting hook stands for a dialog in this state.
fn covers(request: &Request, state: State) -> bool {
    matches!(request.route, Route::Waiter(_))
        && state != State::Menu
        && request.prompt.ask != Ask::Reply
}

/// By keys, only what the dialog itself offers can be granted.
fn bind(request: &mut Request, dialog: &Dialog, route: Route) {
    // An agent ignores keys for a moment, which counts from when its dialog shows.
    (request.route, request.created) = (route, Time::now());
    if let Ask::Permission(permission) = &mut request.prompt.ask {
        let offered = dialog.meaning(Meaning::AllowSession);
        permission.grant = offered.map(|choice| {
            permission
                .grant
                .clone()
                .unwrap_or_else(|| choice.label.clone())
        });
    }
}
