//! Merges panes, processes and hooks into one list of sessions.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::time::Duration;

use super::local::Local;
use super::occupant::{self, Occupant};
use super::turns;
use super::views::Survey;
use crate::model::{Host, Input, Result, Server, Session, SessionId};
use crate::terminal::{self, Depth, Listed, Processes};

/// A server's conversation is listed for this long after its last turn, and comes back with its
/// next event.
const SERVED_FOR: Duration = Duration::from_secs(3600);
const MOST_SERVED_AT_REST: usize = 20;

pub fn remember_socket(local: &Local, socket: Option<PathBuf>) -> Result<()> {
    let known = local.store.known_sockets();
    let Some(socket) = socket.filter(|socket| !known.get().contains(socket)) else {
        return Ok(());
    };
    known.update(|known| {
        known.retain(|socket| socket.exists());
        known.insert(socket);
    })
}

/// Every session by number, with the state of plain terminals brought up to date. No screen is read.
pub fn survey(local: &Local) -> Result<Survey> {
    let mut survey = Survey::default();
    let mut records: HashMap<SessionId, Session> = local
        .store
        .sessions()
        .into_iter()
        .map(|session| (session.id.clone(), session))
        .collect();
    let mut panes = Vec::new();
    let mut silent = Vec::new();
    let servers = servers(local, records.values());
    for (server, listing) in on_each(&servers, |server| {
        terminal::backend(server, &local.config.terminal).list()
    }) {
        match listing {
            Ok(listed) => panes.extend(listed),
            Err(error) => {
                survey.problems.push(error);
                silent.push(server);
            }
        }
    }

    let processes = Processes::default();
    let occupied = occupants(local, &panes, &processes, &records);
    register(
        local,
        occupied
            .iter()
            .map(|(_, occupant)| occupant)
            .filter(|occupant| !records.contains_key(&occupant.id)),
    )?;
    for (listed, occupant) in &occupied {
        let Some(record) = records
            .remove(&occupant.id)
            .or_else(|| local.store.session(&occupant.id))
        else {
            continue;
        };
        if occupant.is_shown {
            survey.shown.insert(record.id.clone());
        }
        if listed.current {
            survey.current.push(record.id.clone());
        }
        survey
            .sessions
            .push(local.store.revise_session(record, |session| {
                occupant.place(session, listed, &processes)
            }));
    }

    // What is left with a pane is a shell behind its agent, or an agent that has been suspended.
    for mut session in end_the_rest(local, records.into_values().collect(), &processes)? {
        match &session.pane {
            Some(pane) if silent.contains(&&pane.server) => session.is_out_of_reach = true,
            Some(_) if session.host == Host::Background => {
                session = local
                    .store
                    .revise_session(session, |session| session.pane = None);
            }
            None if session.is_agent() => {}
            _ => continue,
        }
        survey.sessions.push(session);
    }
    survey.sessions.sort_by_key(|session| session.number);
    Ok(survey)
}

/// The session with its pane, if it has one that no survey has found yet.
pub(super) fn placed(local: &Local, session: Session) -> Session {
    let may_have_pane = matches!(session.host, Host::Interactive | Host::Background);
    let has_terminal = || {
        Processes::default()
            .find(&session.process)
            .is_some_and(|process| process.has_keyboard())
    };
    if session.pane.is_some() || !may_have_pane || !has_terminal() {
        return session;
    }
    survey(local)
        .ok()
        .and_then(|_| local.store.session(&session.id))
        .unwrap_or(session)
}

fn servers<'a>(local: &Local, sessions: impl Iterator<Item = &'a Session>) -> Vec<Server> {
    let mut servers = terminal::servers(&local.config.terminal, local.store.known_sockets().get());
    servers.extend(
        sessions
            .filter_map(|session| session.pane.as_ref())
            .map(|pane| pane.server.clone()),
    );
    servers.sort();
    servers.dedup();
    servers
}

fn occupants<'a>(
    local: &'a Local,
    panes: &'a [Listed],
    processes: &Processes,
    records: &HashMap<SessionId, Session>,
) -> Vec<(&'a Listed, Occupant<'a>)> {
    let home_of = |id: &SessionId| records.get(id)?.links.home.clone();
    let occupant = |listed: &'a Listed| {
        let screen = || {
            Some(
                local
                    .backend(&listed.pane)
                    .capture(&[&listed.pane], Depth::Screen)
                    .ok()?
                    .pop()??
                    .screen(),
            )
        };
        Some((
            listed,
            occupant::of(local, listed, processes, home_of, screen)?,
        ))
    };
    let mut occupied: Vec<_> = panes.iter().filter_map(occupant).collect();
    // Several viewers can stand for one job. It gets the first that shows it.
    occupied.sort_by_key(|(_, occupant)| !occupant.is_shown);
    let mut viewed = HashSet::new();
    occupied.retain(|(_, occupant)| !occupant.is_viewed || viewed.insert(occupant.id.clone()));
    occupied
}

fn register<'a>(local: &Local, occupants: impl Iterator<Item = &'a Occupant<'a>>) -> Result<()> {
    let mut new = Vec::new();
    for occupant in occupants {
        if let Some(agent) = occupant.agent.filter(|_| occupant.is_viewed) {
            occupant::inherit(local, agent, occupant.home.as_ref(), &occupant.as_new())?;
        }
        new.push(occupant.as_new());
    }
    if new.is_empty() {
        Ok(())
    } else {
        local.store.add_sessions(&new)
    }
}

/// Of the sessions that no pane stands for, ends those that are over, and returns the others.
fn end_the_rest(
    local: &Local,
    mut rest: Vec<Session>,
    processes: &Processes,
) -> Result<Vec<Session>> {
    rest.sort_by_key(|session| std::cmp::Reverse(session.turn.last_event()));
    let mut served = 0;
    let mut has_expired = |session: &Session| {
        let is_kept =
            session.title.is_some() || session.memo.is_some() || session.turn.stall().is_some();
        let is_resting = session.turn.is_at_rest() && !session.state().is_dialog();
        if session.host != Host::Shared || !is_resting || is_kept {
            return false;
        }
        served += 1;
        served > MOST_SERVED_AT_REST || session.turn.last_event().elapsed() > SERVED_FOR
    };
    let (ended, living): (Vec<Session>, Vec<Session>) = rest
        .into_iter()
        .partition(|session| processes.has_ended(&session.process) || has_expired(session));
    for session in ended
        .iter()
        .filter(|session| session.turn.is_ending() || session.turn.has_follower())
    {
        let _ = turns::step(local, session.clone(), &Input::Gone);
    }
    local
        .store
        .end_sessions(&ended.iter().collect::<Vec<_>>())?;
    Ok(living)
}

/// Asks several servers at once, so that one that hangs costs its deadline only once.
pub(super) fn on_each<S: Sync, T: Send>(
    servers: &[S],
    ask: impl Fn(&S) -> T + Sync,
) -> Vec<(&S, T)> {
    let Some((first, others)) = servers.split_first() else {
        return Vec::new();
    };
    std::thread::scope(|scope| {
        let threads: Vec<_> = others
            .iter()
            .map(|server| (server, scope.spawn(|| ask(server))))
            .collect();
        let answered = threads
            .into_iter()
            .filter_map(|(server, thread)| Some((server, thread.join().ok()?)));
        [(first, ask(first))].into_iter().chain(answered).collect()
    })
}
