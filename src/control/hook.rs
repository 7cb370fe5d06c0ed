//! One hook event: whose it is, and what it changes.

mod asking;
mod identity;

use std::time::Duration;

use serde_json::Value;

use super::{Control, limits};
use crate::agent::{self, Agent};
use crate::model::{
    Activity, Answer, Ask, Decision, Digest, Event, Heard, Host, Logged, News, Outcome, Request,
    Result, Resume, Route, Session, State, Time,
};

/// A prompt this soon after one of our automatic ones is that one.
const OWN_PROMPT: Duration = Duration::from_secs(20);

impl Control {
    /// Returns what the hook is to print, after waiting for it where there can be an answer.
    pub fn hook(&self, agent: &dyn Agent, payload: &Value) -> Result<Value> {
        let report = agent.understand(payload)?;
        if report.event == Event::Ignored {
            return Ok(Value::Null);
        }
        let found = self.identify(agent, &report)?;
        let event = report.event.clone();
        let (session, (proved, changed)) = self.store.update_session(&found.id, |session| {
            let before = session.clone();
            found.describe(session, agent, &report);
            hear(session, &event, Time::now());
            (prove(session, &event), *session != before)
        })?;
        proved
            .into_iter()
            .for_each(|closed| self.store.log(Some(&session), closed));
        self.retire(&session, &event);
        if changed {
            self.store.nudge();
        }

        let answer = match event {
            Event::Asks(prompt, wait) => self.asks(agent, session, prompt, wait)?,
            Event::Finished {
                message,
                background,
            } => self.finished(session, message, background)?,
            Event::Prompted(_) => self.note_usage(agent, &session, None).map(|()| None)?,
            Event::Limited { .. } => self
                .note_usage(
                    agent,
                    &session,
                    session.stall.as_ref().and_then(|stall| stall.resets_at),
                )
                .map(|()| None)?,
            Event::Ended if found.is_own => self.store.end_sessions(&[&session]).map(|()| None)?,
            Event::Failed(message) => self.tell(&session, News::Error(message)),
            Event::NeedsDesk(message) => self.needs_desk(session, message),
            _ => None,
        };
        Ok(answer.map_or(Value::Null, |answer| agent.reply(payload, &answer)))
    }

    fn tell(&self, session: &Session, news: News) -> Option<Answer> {
        self.announce(session, news);
        None
    }

    /// In a pane that is watched, the dialog itself becomes a card.
    fn needs_desk(&self, session: Session, message: String) -> Option<Answer> {
        let session = self.placed(session);
        if session.pane.is_some() && self.config.terminal.watch_menus {
            None
        } else {
            self.tell(&session, News::NeedsDesk(message))
        }
    }

    /// Closes the requests that this event shows to have been answered some other way.
    fn retire(&self, session: &Session, event: &Event) {
        let of_session = |request: &Request| request.session.as_ref() == Some(&session.id);
        let is_stale: &dyn Fn(&Request) -> bool = match event {
            Event::Settled { call, .. } => &|request| request.prompt.call.as_ref() == Some(call),
            Event::BatchEnded { subagent } => {
                &|request| request.prompt.call.is_some() && request.prompt.subagent == *subagent
            }
            Event::Finished { .. } | Event::Stopped | Event::Failed(_) => &|request| {
                request.prompt.subagent.is_none()
                    && (request.prompt.call.is_some() || request.route == Route::Expected)
            },
            // The user has spoken in the agent's own window, where the prompt waits for the held turn to end.
            Event::Prompted(_) => &|request| request.prompt.ask == Ask::Reply,
            Event::Ended => &|_| true,
            _ => return,
        };
        let stale: Vec<Request> = self
            .store
            .requests()
            .into_iter()
            .filter(|request| of_session(request) && is_stale(request))
            .collect();
        // Of identical calls one has run, but not which: all stay until their batch ends.
        if matches!(event, Event::Settled { .. }) && stale.len() > 1 {
            return;
        }
        let outcome = if *event == Event::Ended {
            Outcome::Withdrawn
        } else {
            Outcome::AtDesk
        };
        stale
            .iter()
            .for_each(|request| self.close_stale(session, request, outcome.clone()));
    }
}

fn hear(session: &mut Session, event: &Event, now: Time) {
    let activity = match event {
        Event::Prompted(_) => {
            if !session
                .nudged
                .take()
                .is_some_and(|at| at.is_within(OWN_PROMPT))
            {
                (session.continues, session.resumes) = (0, 0);
            }
            (session.prompted, session.unseen, session.stall) = (Some(now), None, None);
            (session.reported, session.replies) = (false, 0);
            Activity::Working
        }
        // Claude Code can start a conversation after the first prompt has been typed.
        Event::Started
            if session
                .prompted
                .is_some_and(|at| at.is_within(Duration::from_secs(1))) =>
        {
            return;
        }
        Event::Started | Event::Stopped | Event::Ended => Activity::Idle,
        Event::Finished { background, .. } => {
            (session.stall, session.resumes) = (None, 0);
            session.unseen = (!background && session.host != Host::Headless).then_some(now);
            if *background {
                Activity::Working
            } else {
                Activity::Idle
            }
        }
        Event::Failed(_) => {
            session.reported = true;
            Activity::Error
        }
        Event::Limited {
            message,
            resets_at,
            resumes_itself,
        } => {
            let resets_at = resets_at.or_else(|| agent::reset_time(message, &now.local()));
            limits::stall(
                session,
                resets_at,
                if *resumes_itself {
                    Resume::Its
                } else {
                    Resume::Ours
                },
                now,
            );
            Activity::Limited
        }
        Event::GaveUp => {
            session
                .stall
                .iter_mut()
                .filter(|stall| stall.resume == Resume::Its)
                .for_each(|stall| stall.resume = Resume::Ours);
            return;
        }
        Event::Asks(..) | Event::NeedsDesk(_) => Activity::Working,
        // These come thick and fast, and usually change nothing, which saves a write.
        Event::Settled { .. } | Event::BatchEnded { .. } | Event::Ignored => {
            if session.heard.is_some() {
                return;
            }
            Activity::Working
        }
    };
    session.heard = Some(Heard { activity, at: now });
    let state = match (activity, event) {
        (_, Event::Asks(prompt, _)) => prompt.ask.state(),
        (Activity::Working, _) => State::Working,
        (Activity::Idle, _) if session.unseen.is_some() => State::Done,
        (Activity::Idle, _) => State::Idle,
        (Activity::Error, _) => State::Error,
        (Activity::Limited, _) => State::Limited,
    };
    session.enter(state, now);
}

/// Settles the answers that raced the desk, where this event shows what became of the call.
fn prove(session: &mut Session, event: &Event) -> Vec<Logged> {
    let ran = |call: &Digest, subagent: &Option<String>| match event {
        Event::Settled { call: settled, ran } => (settled == call).then_some(*ran),
        // A call that has not run by the end of its batch was refused.
        Event::BatchEnded { subagent: ended } => (ended == subagent).then_some(false),
        _ => None,
    };
    let mut closed = Vec::new();
    session.unproved.retain(|answer| {
        let Some(ran) = ran(&answer.call, &answer.subagent) else {
            return !matches!(event, Event::Finished { .. });
        };
        let ours = ran != (answer.decision == Decision::Deny);
        let outcome = if ours {
            Outcome::Taken(answer.decision.clone())
        } else {
            Outcome::AtDesk
        };
        closed.push(Logged::Closed {
            request: answer.request.clone(),
            outcome,
            by: ours.then(|| answer.by.clone()),
        });
        false
    });
    closed
}
