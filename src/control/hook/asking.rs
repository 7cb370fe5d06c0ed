//! The hooks that wait: for how long, in which mode, and what ends the wait.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::agent::Agent;
use crate::clock::Deadline;
use crate::control::local::Local;
use crate::control::waiter::{self, Waited, Watch};
use crate::control::{automatic, desk, requests, survey, turns};
use crate::model::{
    Answer, Ask, Digest, Host, Input, News, Outcome, Prompt, Request, Result, Route, Session,
    State, Time, Unproved, Wait, remember,
};
use crate::terminal::Processes;

/// Claude Code drops a ninth reply in a row that comes through its Stop hook.
const MOST_REPLIES: u32 = 7;
/// An agent's status trails the key or the hang-up that changed it by up to this.
const STATUS_TRAILS: Duration = Duration::from_millis(150);
/// A request that comes while `ac-poll` is restarting or retrying gives it this long. The service
/// waits 5 s before a restart.
const TO_COME_BACK: Duration = Duration::from_secs(30);

pub struct Asked {
    pub prompt: Prompt,
    pub wait: Wait,
    /// Where it would act, if that is known.
    pub cwd: Option<PathBuf>,
}

pub fn ask(
    local: &Local,
    agent: &dyn Agent,
    payload: &Value,
    session: Session,
    Asked { prompt, wait, cwd }: Asked,
) -> Result<Option<Answer>> {
    let wait = if session.host == Host::Headless && wait == Wait::Races {
        Wait::Hides
    } else {
        wait
    };
    let session = if wait == Wait::Races && !local.store.is_away() {
        session
    } else {
        survey::placed(local, session)
    };
    let is_allowed = automatic::approves(local, &session, &prompt, cwd.as_deref());
    if is_allowed && wait != Wait::Cannot {
        note_answer(local, &session, None)?;
        return Ok(Some(Answer::Allow));
    }
    let draft = |prompt: Prompt, route: Route| -> Result<Request> {
        let request = requests::draft(Some(&session), prompt, route)?;
        let request = requests::placed(request, cwd.clone());
        Ok(Request {
            quiet_until: request.created + agent.head_start(payload),
            preapproved: is_allowed,
            ..request
        })
    };
    match wait {
        Wait::Races => return race(local, agent, &session, draft(prompt, waiter::own_route()?)?),
        Wait::Hides if may_hold(local, &session) => {
            return hold(local, &session, draft(prompt, waiter::own_route()?)?);
        }
        _ if session.pane.is_some() => drop(
            local
                .store
                .open_request(draft(prompt, Route::Expected)?, |_, _| true)?,
        ),
        Wait::Hides | Wait::Cannot
            if matches!(session.host, Host::Interactive | Host::Background) =>
        {
            local.tell(&session, News::NeedsDesk(prompt.described()));
        }
        _ => {}
    }
    Ok(None)
}

/// A wait that hides the dialog is worth it only if the owner is away and can be reached. With no
/// pane there is no dialog to fall back on, so a moment out of touch does not count.
fn may_hold(local: &Local, session: &Session) -> bool {
    let store = &local.store;
    let is_reachable =
        || store.is_in_touch() || (session.pane.is_none() && store.was_lately_in_touch());
    store.is_away() && is_reachable() && !desk::has_input(local, session)
}

/// Whether a finished turn is to be kept open for the owner's next prompt.
pub fn may_hold_finish(local: &Local, agent: &dyn Agent, session: &Session) -> bool {
    let has_no_screen = session.pane.is_none() && session.host != Host::Background;
    agent.habits().holds_finished_turn
        && has_no_screen
        && session.turn.replies() < MOST_REPLIES
        && may_hold(local, session)
}

pub fn hold_finish(local: &Local, session: &Session) -> Result<Option<Answer>> {
    let prompt = Prompt::new(Ask::Reply, "The turn has finished.");
    let answer = hold(
        local,
        session,
        requests::draft(Some(session), prompt, waiter::own_route()?)?,
    )?;
    if matches!(answer, Some(Answer::Picks(_))) {
        let _ = turns::step(local, session.clone(), &Input::Replied);
    }
    Ok(answer)
}

fn race(
    local: &Local,
    agent: &dyn Agent,
    session: &Session,
    request: Request,
) -> Result<Option<Answer>> {
    let call = request
        .prompt
        .call
        .clone()
        .filter(|_| agent.habits().names_calls);
    let mut race = Race {
        local,
        agent,
        session,
        call,
        started: request.created,
        shown: None,
    };
    let (request, waited) = waiter::wait_on(local, request, &mut race)?;
    Ok(match waited {
        Waited::Answered { answer, by } => {
            // The answer has been taken, so nothing may stop it from being printed.
            let _ = note_answer(
                local,
                session,
                requests::unproved(&request, answer.decision(), by),
            );
            Some(answer)
        }
        Waited::Over(outcome) => {
            requests::close(local, &request, outcome);
            None
        }
        Waited::Closed => None,
    })
}

fn hold(local: &Local, session: &Session, request: Request) -> Result<Option<Answer>> {
    let mut hold = Hold {
        local,
        session,
        started: request.created,
        checked: Instant::now(),
        was_in_touch: local.store.is_in_touch(),
    };
    let (request, waited) = waiter::wait_on(local, request, &mut hold)?;
    match waited {
        Waited::Answered { answer, .. } => {
            let _ = note_answer(local, session, None);
            return Ok(Some(answer));
        }
        // The dialog is about to show, and the same card can answer it by keys.
        Waited::Over(Outcome::Released | Outcome::TimedOut) if session.pane.is_some() => {
            local.store.update_request(&request.id, |request| {
                request.route = Route::Expected;
                request.routed = Time::now();
            })?;
        }
        Waited::Over(outcome) => requests::close(local, &request, outcome),
        Waited::Closed => {}
    }
    Ok(None)
}

fn note_answer(local: &Local, session: &Session, unproved: Option<Unproved>) -> Result<()> {
    let noted = local.store.update_session(&session.id, |session| {
        session.inputs.answered = Some(Time::now());
        remember(&mut session.inputs.unproved, unproved);
    });
    noted.map(drop)
}

/// With its pane, which may have been found since the hook started.
fn has_ended(local: &Local, session: &Session) -> bool {
    let current = local
        .store
        .session_or_ended(&session.id)
        .filter(|current| current.id == session.id);
    requests::has_ended(current.as_ref().unwrap_or(session), &Processes::default())
}

/// A hook outlives a Yes at the desk, so it watches the agent's own status for its dialog to close.
struct Race<'a> {
    local: &'a Local,
    agent: &'a dyn Agent,
    session: &'a Session,
    /// Set if the call's end can have been reported already.
    call: Option<Digest>,
    started: Time,
    /// The status's stamp while the dialog is up.
    shown: Option<Time>,
}

impl Race<'_> {
    fn has_dialog_closed(&mut self) -> bool {
        let Some(status) = self.agent.status(self.session) else {
            return false;
        };
        let has_closed = match self.shown {
            Some(stamp) => status.since != stamp,
            // It came and went between two looks.
            None => !status.state.is_dialog() && status.since > self.started + STATUS_TRAILS,
        };
        if matches!(status.state, State::Permission | State::Question) {
            self.shown = Some(status.since);
        }
        has_closed
    }

    fn was_settled(&self) -> bool {
        let is_listed = |call| {
            self.local
                .store
                .session(&self.session.id)
                .is_some_and(|now| now.inputs.settled.contains(call))
        };
        self.call.as_ref().is_some_and(is_listed)
    }
}

impl Watch for Race<'_> {
    fn is_over(&mut self) -> Option<Outcome> {
        let is_over = self.local.cancel.is_set() || self.was_settled() || self.has_dialog_closed();
        if !is_over {
            return Processes::default()
                .has_ended(&self.session.process)
                .then_some(Outcome::SessionEnded);
        }
        // The agent ends a hook whose dialog was refused at the desk, and also when it is leaving.
        let patience = if self.local.cancel.is_set() {
            STATUS_TRAILS
        } else {
            Duration::ZERO
        };
        let is_leaving =
            Deadline::after(patience).until_true(|| has_ended(self.local, self.session));
        Some(if is_leaving {
            Outcome::SessionEnded
        } else {
            Outcome::AtDesk
        })
    }

    /// The status trails a key, so an answer is only sent until the call is seen to run or not.
    fn outcome(&self, answer: &Answer) -> Outcome {
        Outcome::Sent(answer.decision())
    }
}

struct Hold<'a> {
    local: &'a Local,
    session: &'a Session,
    started: Time,
    /// When tmux was last asked about desk input.
    checked: Instant,
    was_in_touch: bool,
}

impl Watch for Hold<'_> {
    fn is_over(&mut self) -> Option<Outcome> {
        let local = self.local;
        if has_ended(local, self.session) {
            return Some(Outcome::SessionEnded);
        }
        if local.cancel.is_set() {
            return Some(Outcome::Withdrawn);
        }
        if !self.started.is_within(local.config.answers.reply_timeout.0) {
            return Some(Outcome::TimedOut);
        }
        self.was_in_touch = self.was_in_touch || local.store.is_in_touch();
        if !local.store.is_away() || (!self.was_in_touch && !self.started.is_within(TO_COME_BACK)) {
            return Some(Outcome::Released);
        }
        if self.checked.elapsed() < Duration::from_secs(1) {
            return None;
        }
        self.checked = Instant::now();
        desk::has_input(local, self.session).then_some(Outcome::Released)
    }
}
