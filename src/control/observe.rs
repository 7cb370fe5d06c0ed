//! Brings sessions' states, and the requests for their dialogs, up to date.

use std::collections::{BTreeMap, HashSet};

pub use super::act::Scene;
use super::local::Local;
pub use super::look::tell;
use super::look::{self, Sample, Sighting};
use super::views::Survey;
use super::{dialogs, requests, survey, turns};
use crate::model::{Host, Input, Pane, Result, Server, Session, SessionId, Time};
use crate::terminal::{self, Depth, Processes, View};

/// Every session in its present state, those that need a person first.
pub fn list(local: &Local) -> Result<Survey> {
    let mut survey = survey::survey(local)?;
    let (agents, others) = survey
        .sessions
        .into_iter()
        .partition(|session| session.is_agent() && !session.is_out_of_reach);
    survey.sessions = others;
    survey.sessions.extend(
        read(local, agents, &survey.shown)
            .into_iter()
            .map(|scene| scene.session),
    );
    survey
        .sessions
        .sort_by_key(|session| (session.state().rank(), session.number));
    Ok(survey)
}

/// Reads agents' screens in one batch for each server.
pub fn all(local: &Local, agents: Vec<Session>) -> Vec<Scene> {
    read(local, agents, &HashSet::new())
}

/// Those in `shown` were found in their panes a moment ago, and are not verified again.
fn read(local: &Local, agents: Vec<Session>, shown: &HashSet<SessionId>) -> Vec<Scene> {
    let taken = Time::now();
    let views = capture(local, &agents);
    let open = requests::open(local);
    let processes = Processes::default();
    let observe = |(session, view): (Session, Option<View>)| {
        let sample = match (&session.pane, view) {
            (None, _) => Sample::without_pane(session, taken),
            (Some(_), Some(view))
                if shown.contains(&session.id) && session.host != Host::Background =>
            {
                Sample {
                    taken,
                    session,
                    screen: view.screen(),
                    title: view.listed.title,
                    sighting: Sighting::Shown,
                }
            }
            (Some(_), view) => {
                match look::verify(local, session.clone(), view, taken, &processes) {
                    Ok(capture) => capture.into(),
                    Err(_) => Sample {
                        sighting: Sighting::Failed,
                        ..Sample::without_pane(session, taken)
                    },
                }
            }
        };
        tracked(local, look::assess(local, sample, &open), taken)
    };
    agents.into_iter().zip(views).map(observe).collect()
}

pub fn one(local: &Local, id: &SessionId) -> Result<Scene> {
    let taken = Time::now();
    Ok(tracked(local, look::scene(local, id)?, taken))
}

fn tracked(local: &Local, scene: Scene, taken: Time) -> Scene {
    if let Err(error) = dialogs::track(local, &scene, taken) {
        local.store.log_problem(error);
    }
    scene
}

/// One view for each session, if its pane could be read.
fn capture(local: &Local, sessions: &[Session]) -> Vec<Option<View>> {
    let mut batches: BTreeMap<&Server, Vec<(usize, &Pane)>> = BTreeMap::new();
    for (index, session) in sessions.iter().enumerate() {
        if let Some(pane) = &session.pane {
            batches.entry(&pane.server).or_default().push((index, pane));
        }
    }
    let batches: Vec<_> = batches.into_iter().collect();
    let captured = survey::on_each(&batches, |(server, batch)| {
        let panes: Vec<&Pane> = batch.iter().map(|(_, pane)| *pane).collect();
        terminal::backend(server, &local.config.terminal)
            .capture(&panes, Depth::Screen)
            .unwrap_or_default()
    });
    let mut views = vec![None; sessions.len()];
    for ((_, batch), found) in captured {
        for ((index, _), view) in batch.iter().zip(found) {
            views[*index] = view;
        }
    }
    views
}

pub(super) fn mark_seen(local: &Local, session: Session) {
    let _ = turns::step(local, session, &Input::Seen);
}

/// An answer has been seen once someone has pressed a key in its pane.
pub fn notice_desk_readers(local: &Local, sessions: &[Session]) {
    let unseen = || {
        sessions.iter().filter_map(|session| {
            Some((
                session,
                session.pane.as_ref()?,
                session.turn.unseen_since()?,
            ))
        })
    };
    let servers: BTreeMap<&Server, &Pane> =
        unseen().map(|(_, pane, _)| (&pane.server, pane)).collect();
    for (server, any) in servers {
        for viewer in local.backend(any).viewers().unwrap_or_default() {
            for (session, pane, since) in unseen() {
                if pane.server == *server && pane.id == viewer.pane && viewer.typed > Some(since) {
                    mark_seen(local, session.clone());
                }
            }
        }
    }
}
