//! The hooks that wait: for how long, in which mode, and what ends the wait.

use std::time::{Duration, Instant};

use crate::agent::Agent;
use crate::control::Control;
use crate::control::waiter::{Waited, Watch};
use crate::model::{
    Answer, Ask, Host, News, Outcome, Prompt, Result, Route, Session, State, Time, Unproved, Wait,
};
use crate::terminal::Processes;

/// Claude Code drops a ninth reply in a row that comes through its Stop hook.
const MOST_REPLIES: u32 = 7;

impl Control {
    pub(super) fn asks(
        &self,
        agent: &dyn Agent,
        session: Session,
        prompt: Prompt,
        wait: Wait,
    ) -> Result<Option<Answer>> {
        let wait = if session.host == Host::Headless && wait == Wait::Races {
            Wait::Hides
        } else {
            wait
        };
        let session = if wait == Wait::Races && !self.store.is_away() {
            session
        } else {
            self.placed(session)
        };
        let allowed = self.approves_itself(&session, &prompt);
        if allowed && wait != Wait::Cannot {
            self.note_answer(&session, None)?;
            return Ok(Some(Answer::Allow));
        }
        if wait == Wait::Races {
            return self.race(agent, &session, prompt);
        }
        if wait == Wait::Hides && self.may_hold(&session) {
            return self.hold(&session, prompt);
        }
        if session.pane.is_some() {
            let request = self.draft(Some(&session), prompt, Route::Expected)?;
            self.store.open_request(
                crate::model::Request {
                    preapproved: allowed,
                    ..request
                },
                |_, _| true,
            )?;
        } else if session.host == Host::Interactive {
            self.announce(&session, News::NeedsDesk(prompt.described()));
        }
        Ok(None)
    }

    pub(super) fn finished(
        &self,
        session: Session,
        message: String,
        background: bool,
    ) -> Result<Option<Answer>> {
        if session.host == Host::Headless {
            return Ok(None);
        }
        let away = self.store.is_away();
        let session = if away { self.placed(session) } else { session };
        let goes_on = background || (away && self.continues_itself(&session, &message)?);
        self.announce(
            &session,
            News::Finished {
                message,
                goes_on,
                started: session.prompted,
            },
        );
        let takes_reply = self
            .agents
            .of(&session)
            .is_some_and(|agent| agent.holds_finished_turn());
        if !away
            || goes_on
            || session.pane.is_some()
            || !takes_reply
            || session.replies >= MOST_REPLIES
            || !self.may_hold(&session)
        {
            return Ok(None);
        }
        let answer = self.hold(&session, Prompt::new(Ask::Reply, "The turn has finished."))?;
        if matches!(answer, Some(Answer::Picks(_))) {
            self.store.update_session(&session.id, |session| {
                let replies = session.replies + 1;
                super::hear(
                    session,
                    &crate::model::Event::Prompted(String::new()),
                    Time::now(),
                );
                session.replies = replies;
            })?;
        }
        Ok(answer)
    }

    /// A wait that hides the dialog is worth it only if the owner is away and can be reached.
    fn may_hold(&self, session: &Session) -> bool {
        self.store.is_away() && self.store.is_in_touch() && !self.has_desk_input(session)
    }

    fn race(&self, agent: &dyn Agent, session: &Session, prompt: Prompt) -> Result<Option<Answer>> {
        let request = self.draft(Some(session), prompt, self.own_route()?)?;
        let mut race = Race {
            control: self,
            agent,
            session,
            started: request.created,
            shown: None,
        };
        let (request, waited) = self.wait_on(request, &mut race)?;
        Ok(match waited {
            Waited::Answered {
                answer,
                outcome,
                by,
            } => {
                let call = request
                    .prompt
                    .call
                    .filter(|_| matches!(outcome, Outcome::Sent(_)));
                let (decision, subagent) = (answer.decision(), request.prompt.subagent);
                // The answer has been taken, so nothing may stop it from being printed.
                let _ = self.note_answer(
                    session,
                    call.map(|call| Unproved {
                        request: request.group,
                        call,
                        subagent,
                        decision,
                        by,
                    }),
                );
                Some(answer)
            }
            Waited::Over(outcome) => {
                self.store.close_request(&request, outcome, None);
                None
            }
            Waited::Closed => None,
        })
    }

    fn hold(&self, session: &Session, prompt: Prompt) -> Result<Option<Answer>> {
        let request = self.draft(Some(session), prompt, self.own_route()?)?;
        let mut hold = Hold {
            control: self,
            session,
            started: request.created,
            checked: Instant::now(),
            in_touch: Time::now(),
        };
        let (request, waited) = self.wait_on(request, &mut hold)?;
        match waited {
            Waited::Answered { answer, .. } => {
                let _ = self.note_answer(session, None);
                return Ok(Some(answer));
            }
            // The dialog is about to show, and the same card can answer it by keys.
            Waited::Over(Outcome::Released | Outcome::TimedOut) if session.pane.is_some() => {
                self.store.update_request(&request.id, |request| {
                    (request.route, request.created) = (Route::Expected, Time::now())
                })?;
            }
            Waited::Over(outcome) => _ = self.store.close_request(&request, outcome, None),
            Waited::Closed => {}
        }
        Ok(None)
    }

    fn note_answer(&self, session: &Session, unproved: Option<Unproved>) -> Result<()> {
        let noted = self.store.update_session(&session.id, |session| {
            session.answered = Some(Time::now());
            session.unproved.extend(unproved);
            session
                .unproved
                .drain(..session.unproved.len().saturating_sub(50));
        });
        noted.map(drop)
    }
}

/// A hook outlives a Yes at the desk, so it watches the agent's own status for its dialog to close.
struct Race<'a> {
    control: &'a Control,
    agent: &'a dyn Agent,
    session: &'a Session,
    started: Time,
    /// The status's stamp while the dialog is up.
    shown: Option<Time>,
}

impl Watch for Race<'_> {
    fn is_over(&mut self) -> Option<Outcome> {
        if Processes::default().has_ended(&self.session.process) {
            return Some(Outcome::Withdrawn);
        }
        // The agent ends a hook whose dialog was refused at the desk.
        if self.control.is_cancelled() {
            return Some(Outcome::AtDesk);
        }
        let status = self.agent.status(self.session)?;
        let asking = matches!(status.state, State::Permission | State::Question);
        let closed = match self.shown {
            Some(stamp) => status.since != stamp,
            // It came and went between two looks.
            None => {
                !status.state.is_dialog()
                    && status.since > self.started + Duration::from_millis(150)
            }
        };
        self.shown = asking.then_some(status.since).or(self.shown);
        closed.then_some(Outcome::AtDesk)
    }

    /// The status trails a key by a moment, so a denial counts as sent until the call is seen not to have run.
    fn outcome(&mut self, answer: &Answer) -> Outcome {
        let proved = self.shown.is_some() && !matches!(answer, Answer::Deny(_));
        if proved {
            Outcome::Taken(answer.decision())
        } else {
            Outcome::Sent(answer.decision())
        }
    }
}

struct Hold<'a> {
    control: &'a Control,
    session: &'a Session,
    started: Time,
    checked: Instant,
    in_touch: Time,
}

impl Watch for Hold<'_> {
    fn is_over(&mut self) -> Option<Outcome> {
        let control = self.control;
        if control.is_cancelled() || Processes::default().has_ended(&self.session.process) {
            return Some(Outcome::Withdrawn);
        }
        if !self
            .started
            .is_within(control.config.answers.reply_timeout.0)
        {
            return Some(Outcome::TimedOut);
        }
        if control.store.is_in_touch() {
            self.in_touch = Time::now();
        }
        let due = self.checked.elapsed() >= Duration::from_secs(1);
        if due {
            self.checked = Instant::now();
        }
        // The grace lets `ac-poll` restart without losing the request.
        let unreachable = !self.in_touch.is_within(Duration::from_secs(3));
        (!control.store.is_away() || unreachable || (due && control.has_desk_input(self.session)))
            .then_some(Outcome::Released)
    }
}
