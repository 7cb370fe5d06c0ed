//! Dialogs on screen as requests: one dialog is one request, however many ways it was seen.

use std::path::{Component, Path, PathBuf};
use std::time::Duration;

use super::act::{self, Scene};
use super::local::Local;
use super::{look, requests};
use crate::clock::Deadline;
use crate::config::expand_home;
use crate::model::{
    Ask, ChangeKind, Choice, Dialog, Meaning, Outcome, Permission, Prompt, Request, Result, Route,
    Session, State, Subject, Time, text,
};

/// How long a dialog may take to show after its hook.
const TO_APPEAR: Duration = Duration::from_secs(5);
/// How long one may stay on screen after its answer.
const TO_GO: Duration = Duration::from_millis(400);
/// A dialog and its hook start together. This is the hook's time to be heard.
const FOR_HOOK: Duration = Duration::from_millis(70);

/// Brings a session's requests into line with a scene that was captured at `taken`.
pub fn track(local: &Local, scene: &Scene, taken: Time) -> Result<()> {
    let Some(reading) = scene.reading() else {
        return Ok(());
    };
    let session = &scene.session;
    let own = scene.requests();
    let dialog = reading
        .dialog
        .as_ref()
        .filter(|_| reading.state.is_dialog());
    let route = dialog.map(|dialog| Route::Keys(dialog.fingerprint()));
    let is_newer = |request: &&Request| (taken..=Time::now()).contains(&request.routed);
    for request in own.iter().filter(|request| !is_newer(request)) {
        let outcome = match &request.route {
            Route::Keys(_)
                if Some(&request.route) != route.as_ref() && reading.state != State::Unknown =>
            {
                Outcome::AtDesk
            }
            Route::Expected if dialog.is_none() && !request.routed.is_within(TO_APPEAR) => {
                Outcome::Withdrawn
            }
            _ => continue,
        };
        requests::close_stale(local, session, request, outcome);
    }

    let (Some(dialog), Some(route)) = (dialog, route) else {
        return Ok(());
    };
    let without_keys = |choice: &Choice| Choice {
        keys: Vec::new(),
        ..choice.clone()
    };
    let ask = Ask::Dialog {
        state: reading.state,
        choices: dialog.choices.iter().map(without_keys).collect(),
    };
    if let Some(known) = own.iter().find(|request| request.route == route) {
        let is_outdated = matches!(known.prompt.ask, Ask::Dialog { .. }) && known.prompt.ask != ask;
        return if is_outdated {
            local
                .store
                .update_request(&known.id, |request| request.prompt.ask = ask)
        } else {
            Ok(())
        };
    }
    if let Some(expected) = announced(dialog, own, session) {
        return local
            .store
            .update_request(&expected.id, |request| bind(request, dialog, route));
    }
    if !local.config.terminal.watch_menus
        || own.iter().any(|request| covers(request, reading.state))
    {
        return Ok(());
    }
    record(local, session, dialog, ask, route)
}

/// The announced request that this dialog shows, if exactly one fits.
fn announced<'a>(dialog: &Dialog, own: &'a [Request], session: &Session) -> Option<&'a Request> {
    let expected: Vec<&Request> = own
        .iter()
        .filter(|request| request.route == Route::Expected)
        .collect();
    let folders: Vec<&Path> = [Some(&session.cwd), session.started_in.as_ref()]
        .into_iter()
        .flatten()
        .map(PathBuf::as_path)
        .collect();
    let mut fitting = expected
        .iter()
        .copied()
        .filter(|request| shows(dialog, &request.prompt, &folders, expected.len() == 1));
    let first = fitting.next()?;
    fitting
        .all(|other| other.prompt.text == first.prompt.text)
        .then_some(first)
}

/// A command must match exactly, unless it is too long to show and no other is expected.
fn shows(dialog: &Dialog, prompt: &Prompt, folders: &[&Path], is_alone: bool) -> bool {
    let said = text::squeeze(&prompt.text);
    match (&prompt.ask, &dialog.command) {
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
            let is_cut = is_alone && (said.len() > 300 || prompt.text.lines().count() > 4);
            text::squeeze(command) == said
                || (is_cut && !longest.is_empty() && said.contains(&longest))
        }
        (
            Ask::Permission(Permission {
                subject: Subject::Edit(paths),
                changes,
                ..
            }),
            None,
        ) => {
            // A dialog can show a file that is replaced as if all of it were new.
            let is_whole = changes
                .iter()
                .any(|change| matches!(change.kind, ChangeKind::Replaces { .. }));
            paths.iter().any(|path| names(dialog, path, folders))
                && has_change(dialog, &prompt.text, is_whole)
        }
        (
            Ask::Permission(Permission {
                subject: Subject::Read(path),
                ..
            }),
            None,
        ) => names(dialog, path, folders),
        (Ask::Questions(questions), _) if questions.iter().any(|question| question.several) => {
            false
        }
        (Ask::Questions(_) | Ask::Confirm, _) => dialog
            .text
            .lines()
            .last()
            .is_some_and(|line| said.ends_with(&text::squeeze(line))),
        _ => false,
    }
}

/// Whether the dialog is about this very file. A dialog names it from one of `folders`.
fn names(dialog: &Dialog, path: &Path, folders: &[&Path]) -> bool {
    let Some(shown) = &dialog.file else {
        return false;
    };
    let whole = |folder: &Path, path: &Path| {
        text::squeeze(&normal(&folder.join(expand_home(path))).to_string_lossy())
    };
    // Where the two folders differ, a relative name could mean either file.
    folders
        .iter()
        .all(|folder| whole(folder, shown.as_ref()) == whole(folder, path))
}

fn normal(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for part in path.components() {
        if part == Component::ParentDir {
            normal.pop();
        } else {
            normal.push(part);
        }
    }
    normal
}

/// Whether a dialog that shows a change shows a line of this one.
fn has_change(dialog: &Dialog, diff: &str, is_whole: bool) -> bool {
    let shown = text::squeeze(&dialog.text);
    let lines = diff
        .lines()
        .filter(|line| !line.starts_with("+++") && !line.starts_with("---"));
    let changed = lines
        .filter_map(|line| {
            line.strip_prefix(['+', '-'])
                .or(line.strip_prefix(' ').filter(|_| is_whole))
        })
        .map(text::squeeze);
    // A long line wraps, or is cut.
    let starts: Vec<String> = changed
        .map(|line| line.chars().take(20).collect())
        .filter(|start: &String| !start.is_empty())
        .collect();
    !dialog.shows_change || starts.is_empty() || starts.iter().any(|start| shown.contains(start))
}

fn record(local: &Local, session: &Session, dialog: &Dialog, ask: Ask, route: Route) -> Result<()> {
    let state = ask.state();
    let is_spoken_for = |others: &[Request]| {
        let is_announced =
            |other: &Request| other.route == Route::Expected && other.routed.is_within(TO_GO);
        requests::of(others, session)
            .any(|other| other.route == route || covers(other, state) || is_announced(other))
    };
    if session.turn.has_hooks()
        && Deadline::after(FOR_HOOK).until_true(|| is_spoken_for(&local.store.requests()))
    {
        return Ok(());
    }
    // A second look, since the first may have caught it half drawn, or just answered.
    let Ok(again) = look::scene(local, &session.id) else {
        return Ok(());
    };
    let was_answered = again
        .session
        .inputs
        .answered
        .is_some_and(|at| at.is_within(TO_GO));
    if was_answered || again.dialog().is_none_or(|again| again.text != dialog.text) {
        return Ok(());
    }
    let mut request =
        requests::draft(Some(session), Prompt::new(ask, &dialog.text), route.clone())?;
    // No agent's dialog says where a command would run.
    request.is_cwd_unknown = dialog.command.is_some();
    request.danger = act::dialog_danger(dialog, &session.cwd, true);
    local
        .store
        .open_request(request, |_, others| !is_spoken_for(others))
        .map(drop)
}

/// Whether a waiting hook stands for a dialog in this state.
fn covers(request: &Request, state: State) -> bool {
    matches!(request.route, Route::Waiter(_))
        && state != State::Menu
        && request.prompt.ask != Ask::Reply
}

/// By keys, only what the dialog itself offers can be granted.
fn bind(request: &mut Request, dialog: &Dialog, route: Route) {
    request.route = route;
    request.routed = Time::now();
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
