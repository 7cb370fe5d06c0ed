//! What waits for the owner: listing it, closing it, and proving who answered it.

use std::collections::HashSet;
use std::path::PathBuf;
use std::time::Duration;

use super::local::Local;
use super::views::Due;
use super::{act, desk, survey};
use crate::model::{
    Ask, Closing, Decision, Error, Event, Failure, Host, Outcome, Prompt, Request, RequestId,
    Result, Route, Session, State, Status, Time, Unproved, text,
};
use crate::state::{LockName, Topic};
use crate::terminal::Processes;

/// Someone at the desk gets this long to answer before the phone is troubled.
const DESK_FIRST: Duration = Duration::from_secs(15);
/// To the agent, keys that we pressed this lately are like any at the desk.
const KEYS_ACT_WITHIN: Duration = Duration::from_secs(3);
/// A refusal at the desk ends the turn or the batch well within this time.
const STILL_RUNNING: Duration = Duration::from_secs(1);

/// A request that is yet to be recorded.
pub fn draft(session: Option<&Session>, prompt: Prompt, route: Route) -> Result<Request> {
    let id = RequestId::random()?;
    let cwd = session.map_or_else(
        || {
            std::env::current_dir()
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned()
                .into()
        },
        |session| session.cwd.clone(),
    );
    let now = Time::now();
    Ok(Request {
        group: id.clone(),
        id,
        session: session.map(|session| session.id.clone()),
        danger: None,
        cwd,
        is_cwd_unknown: false,
        created: now,
        route,
        routed: now,
        quiet_until: now,
        prompt,
        long: false,
        preapproved: false,
    })
}

/// With the directory in which it would act, and the guard's word on its command there.
pub fn placed(mut request: Request, cwd: Option<PathBuf>) -> Request {
    request.is_cwd_unknown = cwd.is_none();
    request.cwd = cwd.unwrap_or(request.cwd);
    request.danger = request
        .prompt
        .command()
        .and_then(|command| act::danger(command, &request.cwd, request.is_cwd_unknown));
    request
}

/// Every request, after closing those whose process or session has gone.
pub fn open(local: &Local) -> Vec<Request> {
    let processes = Processes::default();
    let has_lost_session = |request: &Request| {
        let session = request.session.as_ref().map(|id| local.store.session(id));
        session.is_some_and(|session| session.is_none_or(|session| has_ended(&session, &processes)))
    };
    let mut requests = local.store.requests();
    requests.retain(|request| {
        let outcome = match &request.route {
            Route::Waiter(waiter) if !processes.has_ended(waiter) => return true,
            _ if has_lost_session(request) => Outcome::SessionEnded,
            Route::Waiter(_) => Outcome::Withdrawn,
            Route::Expected | Route::Keys(_) => return true,
        };
        local.store.close_request(request, outcome, None);
        false
    });
    requests
}

/// An agent whose terminal has hung up is on its way out.
pub fn has_ended(session: &Session, processes: &Processes) -> bool {
    let has_hung_up = || {
        let is_own_pane = session.pane.is_some() && session.host == Host::Interactive;
        is_own_pane
            && processes
                .find(&session.process)
                .is_some_and(|process| process.terminal == 0)
    };
    processes.has_ended(&session.process) || has_hung_up()
}

pub fn of<'a>(requests: &'a [Request], session: &'a Session) -> impl Iterator<Item = &'a Request> {
    requests
        .iter()
        .filter(|request| request.session.as_ref() == Some(&session.id))
}

/// Oldest first, identical ones once.
pub fn waiting(local: &Local) -> Vec<Request> {
    let mut seen = HashSet::new();
    let mut requests = open(local);
    requests.retain(|request| seen.insert(request.group.clone()));
    requests
}

pub fn find(local: &Local, id: &str) -> Result<Request> {
    let mut requests = waiting(local);
    requests.retain(|request| !id.is_empty() && request.group.0.starts_with(id));
    match &requests[..] {
        [] => Err(too_late(local, &RequestId(id.into()))),
        [only] => Ok(only.clone()),
        _ => Failure::NotFound.err(format!(
            "`{id}` matches several requests; give more of the id"
        )),
    }
}

pub fn too_late(local: &Local, id: &RequestId) -> Error {
    Failure::NotFound.because(match local.store.closing(id) {
        Some(Closing {
            outcome,
            by: Some(by),
            ..
        }) => format!("too late: {outcome} ({})", String::from(by)),
        Some(Closing { outcome, .. }) => format!("too late: {outcome}"),
        None => format!("no request `{}` is waiting", text::brief(&id.0, 40)),
    })
}

/// Whether it is time for a request's card.
pub fn card_due(local: &Local, request: &Request) -> Due {
    let again = Due::Later(Duration::from_secs(1));
    let head_start = request.quiet_until.since(Time::now());
    if !head_start.is_zero() && request.created.is_within(DESK_FIRST) {
        return Due::Later(head_start);
    }
    let since = request.routed.max(request.created);
    if request.route == Route::Expected || (request.preapproved && since.is_within(DESK_FIRST)) {
        return again;
    }
    let Some(session) = request
        .session
        .as_ref()
        .and_then(|id| local.store.session(id))
    else {
        return Due::Now { sound: true };
    };
    let is_menu = request.prompt.ask.state() == State::Menu;
    let sound = !session.muted;
    if !is_menu && (local.store.is_away() || !since.is_within(DESK_FIRST)) {
        return Due::Now { sound };
    }
    let typed = desk::typed_at(local, &survey::placed(local, session));
    match typed.filter(|at| *at + desk::DESK_INPUT > since) {
        None => Due::Now { sound },
        // Whoever opened a menu knows that it is there.
        Some(at) if is_menu && !at.is_within(DESK_FIRST) => Due::Now { sound: false },
        Some(_) => again,
    }
}

/// Closes a request that was seen to end without its answer.
pub fn close(local: &Local, request: &Request, outcome: Outcome) {
    let session = request
        .session
        .as_ref()
        .and_then(|id| local.store.session(id));
    let keyed = session
        .as_ref()
        .and_then(|session| session.inputs.keyed.clone());
    let by_keys = keyed.filter(|(at, _)| {
        outcome == Outcome::AtDesk && *at >= request.created && at.is_within(KEYS_ACT_WITHIN)
    });
    match by_keys {
        Some((_, by)) => local
            .store
            .close_request(request, Outcome::ByKeys, Some(&by)),
        None => local.store.close_request(request, outcome, None),
    };
}

/// As `close`, unless someone holds the pane: they may be answering it by keys, and will say how
/// that ended.
pub fn close_stale(local: &Local, session: &Session, request: &Request, outcome: Outcome) {
    let by_keys = matches!(request.route, Route::Keys(_));
    let lock = by_keys.then(|| {
        local
            .store
            .lock(LockName::Pane(session.number), Duration::ZERO)
    });
    if lock.as_ref().is_none_or(Result::is_ok) {
        close(local, request, outcome);
    }
}

/// Closes the requests that this event shows to be over.
pub fn retire(local: &Local, session: &Session, event: &Event) {
    let is_stale = |request: &&Request| match event {
        Event::Settled { call, .. } => request.prompt.call.as_ref() == Some(call),
        Event::BatchEnded { subagent } => {
            request.prompt.call.is_some() && request.prompt.subagent == *subagent
        }
        Event::Finished(_) | Event::Stopped | Event::Failed(_) => {
            request.prompt.subagent.is_none()
                && (request.prompt.call.is_some() || request.route == Route::Expected)
        }
        // The user has spoken in the agent's own window, where the prompt waits for the held turn to end.
        Event::Prompted { .. } => request.prompt.ask == Ask::Reply,
        Event::Ended => true,
        _ => false,
    };
    let all = local.store.requests();
    let stale: Vec<&Request> = of(&all, session).filter(is_stale).collect();
    // Of identical calls one has run, but not which: all stay until their batch ends.
    if matches!(event, Event::Settled { .. }) && stale.len() > 1 {
        return;
    }
    let outcome = match event {
        Event::Ended => Outcome::SessionEnded,
        Event::Failed(_) => Outcome::Withdrawn,
        _ => Outcome::AtDesk,
    };
    for request in &stale {
        close_stale(local, session, request, outcome.clone());
    }
}

/// What an event shows of an answer that raced the desk.
enum Proof {
    Ran,
    Refused,
    /// Nothing, and nothing later can.
    Never,
}

fn proof(answer: &Unproved, event: &Event) -> Option<Proof> {
    let is_main = answer.subagent.is_none();
    match event {
        Event::Settled { call, ran, .. } if *call == answer.call => {
            Some(if *ran { Proof::Ran } else { Proof::Refused })
        }
        // A call that has not run by the end of its batch was refused.
        Event::BatchEnded { subagent } if *subagent == answer.subagent => Some(Proof::Refused),
        Event::Stopped | Event::Finished(_) if is_main && answer.decision == Decision::Deny => {
            Some(Proof::Refused)
        }
        Event::Stopped | Event::Finished(_) | Event::Prompted { .. } if is_main => {
            Some(Proof::Never)
        }
        _ => None,
    }
}

/// Settles the answers whose fate this event shows.
pub fn prove(local: &Local, session: &Session, event: &Event) -> Result<()> {
    settle(local, session, |answer| proof(answer, event))
}

/// A tool reports only once it has ended. An agent that is still busy well after our answer is
/// running it.
pub fn prove_by_status(local: &Local, session: &Session, status: Status) -> Result<()> {
    let is_running = |answer: &Unproved| {
        let has_lasted = status.since >= answer.at && status.since.elapsed() >= STILL_RUNNING;
        let is_only_work = answer.subagent.is_none() && !session.turn.has_follower();
        status.state == State::Working
            && has_lasted
            && is_only_work
            && answer.decision != Decision::Deny
    };
    settle(local, session, |answer| match status.state {
        State::Idle if status.since >= answer.at && answer.subagent.is_none() => Some(Proof::Never),
        _ => is_running(answer).then_some(Proof::Ran),
    })
}

fn settle(
    local: &Local,
    session: &Session,
    proof: impl Fn(&Unproved) -> Option<Proof>,
) -> Result<()> {
    if session
        .inputs
        .unproved
        .iter()
        .all(|answer| proof(answer).is_none())
    {
        return Ok(());
    }
    let (session, closings) = local.store.update_session(&session.id, |session| {
        let mut closings = Vec::new();
        session.inputs.unproved.retain(|answer| {
            let is_ours = match proof(answer) {
                None => return true,
                Some(Proof::Never) => return false,
                Some(Proof::Ran) => answer.decision != Decision::Deny,
                Some(Proof::Refused) => answer.decision == Decision::Deny,
            };
            closings.push(if is_ours {
                local.store.record_closing(
                    &answer.request,
                    Outcome::Taken(answer.decision.clone()),
                    Some(&answer.by),
                )
            } else {
                local
                    .store
                    .record_closing(&answer.request, Outcome::AtDesk, None)
            });
            false
        });
        closings
    })?;
    for closed in closings {
        local.store.log(Some(&session), closed);
    }
    local.store.nudge(&[Topic::Requests]);
    Ok(())
}

/// The note by which a later event can prove an answer, if the request names its call.
pub fn unproved(request: &Request, decision: Decision, by: String) -> Option<Unproved> {
    let call = request.prompt.call.clone()?;
    Some(Unproved {
        request: request.group.clone(),
        call,
        subagent: request.prompt.subagent.clone(),
        decision,
        by,
        at: Time::now(),
    })
}
