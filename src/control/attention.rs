//! Gives each agent session one state, from the best evidence there is.

use std::collections::BTreeMap;
use std::time::Duration;

use super::keyboard::tail;
use super::{Control, Survey, limits};
use crate::agent::Status;
use crate::model::{
    Activity, Ask, Heard, News, Pane, Reading, Request, Result, Route, Screen, Server, Session,
    State, Time,
};
use crate::terminal::{self, Depth};

/// A screen trails the hooks, so for this long they win over it.
pub(super) const HOOK_LEAD: Duration = Duration::from_millis(1200);
/// Between two steps of a turn, a screen can look idle for a moment.
const SETTLED: Duration = Duration::from_millis(1200);

pub struct Observed {
    pub session: Session,
    pub screen: Option<Screen>,
    pub reading: Option<Reading>,
}

struct Evidence<'a> {
    /// What a hook of this session waits on.
    waiting: Option<&'a Ask>,
    status: Option<Status>,
    reading: Option<&'a Reading>,
    now: Time,
}

impl Control {
    /// Every session in its present state, those that need a person first.
    pub fn list(&self) -> Result<Survey> {
        let mut survey = self.survey()?;
        let observed = self.observe(std::mem::take(&mut survey.sessions));
        survey.sessions = observed
            .into_iter()
            .map(|observed| observed.session)
            .collect();
        survey
            .sessions
            .sort_by_key(|session| (session.state.min(State::Running), session.number));
        Ok(survey)
    }

    /// Reads the agents' screens in one batch for each server, and records what has changed.
    pub fn observe(&self, sessions: Vec<Session>) -> Vec<Observed> {
        let mut batches: BTreeMap<&Server, Vec<(usize, &Pane)>> = BTreeMap::new();
        for (index, session) in sessions
            .iter()
            .enumerate()
            .filter(|(_, session)| session.agent.is_some())
        {
            if let Some(pane) = &session.pane {
                batches.entry(&pane.server).or_default().push((index, pane));
            }
        }
        let batches: Vec<_> = batches.into_iter().collect();
        let mut screens: Vec<Option<Screen>> = vec![None; sessions.len()];
        let taken = Time::now();
        let captured = self.on_each(&batches, |(server, batch)| {
            let panes: Vec<&Pane> = batch.iter().map(|(_, pane)| *pane).collect();
            terminal::backend(server, &self.config.terminal)
                .capture(&panes, Depth::Screen)
                .unwrap_or_default()
        });
        for ((_, batch), views) in captured {
            batch
                .iter()
                .zip(views)
                .for_each(|((index, _), view)| screens[*index] = view.map(|view| view.screen()));
        }
        let requests = self.open_requests();
        sessions
            .into_iter()
            .zip(screens)
            .map(|(session, screen)| self.assess(session, screen, taken, &requests))
            .collect()
    }

    pub fn observe_one(&self, session: &Session) -> Result<Observed> {
        let look = session
            .pane
            .as_ref()
            .map(|_| (Time::now(), self.glance(session)));
        match look {
            Some((taken, look)) => look.map(|look| {
                self.assess(
                    look.session,
                    Some(look.screen),
                    taken,
                    &self.open_requests(),
                )
            }),
            None => {
                let session = self.living(session)?;
                Ok(self.assess(session, None, Time::now(), &self.open_requests()))
            }
        }
    }

    pub(super) fn living(&self, session: &Session) -> Result<Session> {
        let current = self
            .store
            .session(&session.id)
            .filter(|_| !terminal::Processes::default().has_ended(&session.process));
        current.ok_or_else(|| {
            crate::model::Failure::NotFound.because(format!("{} has ended", session.label()))
        })
    }

    fn assess(
        &self,
        session: Session,
        screen: Option<Screen>,
        taken: Time,
        requests: &[Request],
    ) -> Observed {
        let Some(agent) = self.agents.of(&session) else {
            return Observed {
                session,
                screen,
                reading: None,
            };
        };
        let reading = screen.as_ref().map(|screen| agent.read(screen));
        let own: Vec<&Request> = requests
            .iter()
            .filter(|request| request.session.as_ref() == Some(&session.id))
            .collect();
        let waiting = own
            .iter()
            .filter(|request| matches!(request.route, Route::Waiter(_)))
            .map(|request| &request.prompt.ask);
        let waiting = waiting.min_by_key(|ask| ask.state());
        let evidence = Evidence {
            waiting,
            status: agent.status(&session),
            reading: reading.as_ref(),
            now: Time::now(),
        };

        let (session, announce) = self.revise(session, |session| advance(session, &evidence));
        if let (Some(reading), Some(screen)) = (&reading, &screen) {
            self.track_dialog(&session, reading, taken, &own);
            if announce {
                self.announce(
                    &session,
                    reading
                        .trouble
                        .clone()
                        .map_or_else(|| News::Quiet(tail(screen, 30)), News::Error),
                );
            }
        }
        Observed {
            session,
            screen,
            reading,
        }
    }

    /// `ac-poll` may be running on good settings while ours cannot be read.
    pub(super) fn has_chat(&self) -> bool {
        !self.config.telegram.allowed_chat_ids.is_empty() || self.store.is_in_touch()
    }

    /// News is kept only if there is a chat for it to go to.
    pub fn announce(&self, session: &Session, news: News) {
        if self.has_chat()
            && let Err(error) = self.store.notify(Some(&session.id), news)
        {
            self.store.log_problem(error);
        }
    }
}

/// Moves a session to the state that the evidence shows, and says whether that is news that no hook has told.
fn advance(session: &mut Session, evidence: &Evidence) -> bool {
    let (before, unhooked) = (session.state, session.heard.is_none());
    // A turn can end between two looks, straight after an answer or a frame that could not be read.
    session.in_turn = unhooked
        && (before.is_busy()
            || matches!(before, State::Permission | State::Question)
            || (before == State::Unknown && session.in_turn));
    let state = match judge(session.heard, evidence) {
        State::Working if before == State::Stuck => State::Stuck,
        State::Idle if session.in_turn && session.guess.is_none() => {
            session.unseen = Some(evidence.now);
            State::Done
        }
        State::Idle if session.unseen.is_some() => State::Done,
        State::Unknown => session.guess.unwrap_or(State::Unknown),
        state => {
            session.guess = None;
            state
        }
    };
    session.enter(state, evidence.now);
    limits::follow(session, evidence.reading, evidence.now);
    if unhooked && state.is_busy() {
        (session.reported, session.unseen) = (false, None);
    }
    let finished = unhooked && state == State::Done && evidence.now.since(session.since) >= SETTLED;
    let failed = state == State::Error
        && evidence
            .reading
            .is_some_and(|reading| reading.trouble.is_some());
    (finished || failed) && !std::mem::replace(&mut session.reported, true)
}

fn judge(heard: Option<Heard>, evidence: &Evidence) -> State {
    let hooked = heard.map(|heard| match heard.activity {
        Activity::Working => State::Working,
        Activity::Idle => State::Idle,
        Activity::Error => State::Error,
        Activity::Limited => State::Limited,
    });
    let fresh =
        hooked.filter(|_| heard.is_some_and(|heard| evidence.now.since(heard.at) < HOOK_LEAD));
    let seen = evidence
        .reading
        .map(|reading| reading.state)
        .filter(|state| *state != State::Unknown);
    let has_dialog = evidence
        .reading
        .is_some_and(|reading| reading.dialog.is_some());
    let own = evidence.status.map(|status| status.state);

    let trouble = |state: &State| matches!(state, State::Error | State::Limited);
    let blocked = evidence
        .waiting
        .map(Ask::state)
        .or(seen.filter(|_| has_dialog))
        .or(own.filter(|state| state.is_dialog()));
    let state = match own {
        // An agent calls itself idle after an error too.
        Some(State::Idle) => seen.or(hooked).filter(trouble).or(own),
        Some(_) => own,
        None => seen.or(hooked.filter(|_| evidence.reading.is_none())),
    };
    blocked.or(fresh).or(state).unwrap_or(State::Unknown)
}
