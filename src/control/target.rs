//! The one grammar by which every front end names a session.

use std::path::Path;
use std::time::Duration;

use super::local::Local;
use super::views::Survey;
use super::{desk, survey};
use crate::model::{Caller, Failure, Host, Number, Result, Server, Session, SessionId, Time, text};
use crate::terminal::{self, Processes};

pub fn find(local: &Local, target: &str) -> Result<Session> {
    let target = target.trim().trim_start_matches('#');
    let is_number = !target.is_empty() && target.bytes().all(|byte| byte.is_ascii_digit());
    let number = target.parse().ok().filter(|_| is_number).map(Number);
    let id = match target {
        "last" => local.store.last_used().get(caller_key(&local.caller)),
        _ if is_number => number.and_then(|number| local.store.session_numbered(number)),
        _ => Some(SessionId(target.into())),
    };
    let known = id.as_ref().and_then(|id| local.store.session_or_heir(id));
    match (&known, &id) {
        // A session whose pane is known needs no survey: whatever is done to it starts with a look.
        (Some(session), _) if session.pane.is_some() && session.host != Host::Background => {
            return Ok(session.clone());
        }
        (None, Some(id)) if local.store.session_or_ended(id).is_some() => return local.living(id),
        _ => {}
    }
    let survey = survey::survey(local)?;
    let found = match (target, known) {
        (_, Some(known)) => matching(&survey, |session| session.id == known.id),
        ("" | "last", _) => Vec::new(),
        ("active", _) => in_front(local, &survey),
        _ if is_number => matching(&survey, |session| Some(session.number) == number),
        _ => named(&survey, target),
    };
    let target = text::brief(target, 60);
    match found[..] {
        [session] => Ok(session.clone()),
        [] if survey.sessions.is_empty() && survey.problems.is_empty() => Failure::NotFound.err(
            format!("no session matches `{target}`: none is open in tmux or iTerm2"),
        ),
        [] => {
            let problems: String = survey
                .problems
                .iter()
                .map(|problem| format!(" ({problem})"))
                .collect();
            Failure::NotFound.err(format!("no session matches `{target}`{problems}"))
        }
        _ => {
            let labels: Vec<String> = found
                .iter()
                .take(12)
                .map(|session| session.label())
                .collect();
            Failure::NotFound.err(format!(
                "`{target}` matches several sessions; use a number: {}",
                labels.join(", ")
            ))
        }
    }
}

fn matching(survey: &Survey, test: impl Fn(&Session) -> bool) -> Vec<&Session> {
    survey
        .sessions
        .iter()
        .filter(|session| test(session))
        .collect()
}

/// By its whole name, pane or tty; failing that, by a part of its name or the start of its id.
fn named<'a>(survey: &'a Survey, target: &str) -> Vec<&'a Session> {
    let lower = target.to_lowercase();
    let tty = Path::new("/dev").join(target);
    let exact = matching(survey, |session| {
        session.name().to_lowercase() == lower
            || session
                .pane
                .as_ref()
                .is_some_and(|pane| pane.id == target || pane.tty == tty)
    });
    if !exact.is_empty() {
        return exact;
    }
    matching(survey, |session| {
        session.id.0.starts_with(target) || session.name().to_lowercase().contains(&lower)
    })
}

/// The pane in which someone typed last, or with nobody attached the current ones.
fn in_front<'a>(local: &Local, survey: &'a Survey) -> Vec<&'a Session> {
    let current = matching(survey, |session| survey.current.contains(&session.id));
    let typed = |session: &Session| match &session.pane {
        Some(pane) if pane.server == Server::Iterm2 => Some(Time::now()),
        _ => desk::typed_at(local, session),
    };
    let latest = current
        .iter()
        .filter_map(|session| Some((typed(session)?, *session)))
        .max_by_key(|(at, _)| *at);
    latest.map_or(current, |(_, session)| vec![session])
}

/// At the desk, each terminal has its own `last`.
fn caller_key(caller: &Caller) -> String {
    match caller {
        Caller::Desk => format!(
            "desk-{}",
            Processes::default()
                .this()
                .map_or(0, |process| process.terminal)
        ),
        Caller::Chat(user) => format!("chat-{user}"),
        Caller::Client { client, .. } => format!("client-{}", client.id),
        Caller::Automatic => "automatic".into(),
    }
}

/// Remembers `last`, and which client drives the session.
pub fn note_use(local: &Local, session: &Session) -> Result<()> {
    if let Some(client) = local
        .caller
        .client()
        .filter(|client| session.driven_by.as_ref() != Some(client))
    {
        local.store.update_session(&session.id, |session| {
            session.driven_by = Some(client.clone())
        })?;
    }
    let table = local.store.last_used();
    let key = caller_key(&local.caller);
    match table.get(&key) {
        Some(last) if last == session.id => return Ok(()),
        Some(_) => {}
        None => table.sweep(Duration::MAX, 200),
    }
    table.put(key, &session.id)
}

/// Where a new tab goes: where the caller is, else where the user is, else tmux's default server.
pub fn home_server(local: &Local) -> Result<Server> {
    if let Some(socket) = terminal::enclosing_socket().and_then(|socket| socket.canonicalize().ok())
    {
        return Ok(Server::Tmux(socket));
    }
    let survey = survey::survey(local)?;
    let pane = in_front(local, &survey)
        .into_iter()
        .find_map(|session| session.pane.as_ref());
    Ok(pane.map_or_else(terminal::default_server, |pane| pane.server.clone()))
}
