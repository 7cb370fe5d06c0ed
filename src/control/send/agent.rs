//! A prompt for an agent in a pane. Enter is pressed only when the screen shows the text in its input box.

use std::time::{Duration, Instant};

use super::{Delivery, Sent, Text};
use crate::agent::Agent;
use crate::control::attention::HOOK_LEAD;
use crate::control::keyboard::{Look, tail};
use crate::control::{Caller, Control};
use crate::model::{
    Activity, Ask, Failure, InputBox, Key, Reading, Result, Route, Session, State, Time, text,
};
use crate::terminal::Brackets;

const TO_START: Duration = Duration::from_secs(30);
const TO_SHOW: Duration = Duration::from_secs(5);
const TO_SUBMIT: Duration = Duration::from_millis(900);
const TO_FINISH: Duration = Duration::from_secs(3600);
const ENTERS: usize = 3;

struct Typist<'a> {
    control: &'a Control,
    agent: &'a dyn Agent,
    session: &'a Session,
}

impl Control {
    pub(super) fn send_to_agent(
        &self,
        agent: &dyn Agent,
        session: &Session,
        text: &Text,
    ) -> Result<Sent> {
        let typist = Typist {
            control: self,
            agent,
            session,
        };
        loop {
            let lock = self.lock_pane(session)?;
            let (look, reading, input) = typist.input_box()?;
            let busy = reading.state.is_busy()
                || agent
                    .status(&look.session)
                    .is_some_and(|status| status.state.is_busy())
                || look.session.heard.is_some_and(|heard| {
                    heard.activity == Activity::Working && heard.at.is_within(HOOK_LEAD)
                });
            if !busy || agent.typing().takes_text_while_working {
                return typist.type_in(&look, &input, text, busy);
            }
            drop(lock);
            if self.store.poller().is_some() && self.caller != Caller::Automatic {
                self.enqueue(session, text)?;
                return Ok(Sent::because(
                    Delivery::Queued,
                    format!("it will be typed when {} is idle", agent.title()),
                ));
            }
            let idle = || Ok((!self.glance(session)?.read(agent).state.is_busy()).then_some(()));
            self.retry(TO_FINISH, idle)?.ok_or_else(|| {
                Failure::TimedOut.because("the agent never became idle; nothing was typed")
            })?;
        }
    }
}

impl Typist<'_> {
    /// The screen, unless a dialog has the keyboard or is about to take it.
    fn look(&self, kept: &str) -> Result<(Look, Reading)> {
        let look = self.control.glance(self.session)?;
        let reading = look.read(self.agent);
        let waits = |request: &crate::model::Request| {
            let races = matches!(request.route, Route::Waiter(_))
                && request.prompt.subagent.is_none()
                && request.prompt.ask != Ask::Reply;
            races && request.session.as_ref() == Some(&self.session.id)
        };
        let announced = self
            .agent
            .status(&look.session)
            .is_some_and(|status| status.state.is_dialog());
        if reading.dialog.is_some() || announced || self.control.open_requests().iter().any(waits) {
            let label = self.session.label();
            return Failure::Refused.err(format!(
                "{label} is showing a dialog; answer it first. {kept}\n\n{}",
                tail(&look.screen, 16)
            ));
        }
        Ok((look, reading))
    }

    /// Waits for an agent that is still starting.
    fn input_box(&self) -> Result<(Look, Reading, InputBox)> {
        let ready = || {
            let (look, reading) = self.look("Nothing was typed.")?;
            Ok(reading.input.clone().map(|input| (look, reading, input)))
        };
        let missing = || {
            Failure::Refused.because(format!(
                "{} shows no input box; nothing was typed",
                self.session.label()
            ))
        };
        let first = self.control.retry(TO_START, ready)?.ok_or_else(missing)?;
        let (session, delay) = (&first.0.session, self.agent.typing().start_delay);
        if delay.is_zero() || session.sent.is_some() || session.heard.is_some() {
            return Ok(first);
        }
        std::thread::sleep(delay);
        self.control.retry(TO_START, ready)?.ok_or_else(missing)
    }

    /// The input box, once `is_ready` holds for it.
    fn await_box(
        &self,
        kept: &str,
        is_ready: impl Fn(&InputBox) -> bool,
    ) -> Result<Option<InputBox>> {
        self.control
            .retry(TO_SHOW, || Ok(self.look(kept)?.1.input.filter(&is_ready)))
    }

    fn type_in(&self, look: &Look, input: &InputBox, text: &Text, busy: bool) -> Result<Sent> {
        let (pane, typing, label) = (look.pane(), self.agent.typing(), self.session.label());
        let backend = self.control.backend(pane);
        if input.shell_mode {
            return Failure::Refused.err(format!(
                "{label} is in shell mode, where this would run as a command; leave that mode first"
            ));
        }
        if !input.draft.is_empty() {
            let draft = text::brief(&input.draft, 80);
            let refusal = || {
                Failure::Refused
                    .because(format!("{label} has a draft that cannot be put aside: “{draft}”. Send or clear it first"))
            };
            backend.press(
                pane,
                &[typing
                    .stash
                    .filter(|_| input.can_stash)
                    .ok_or_else(refusal)?],
            )?;
            self.await_box("Nothing was typed.", |input| input.draft.is_empty())?
                .ok_or_else(refusal)?;
        }

        // A final backslash would turn Enter into a new line, and a final `@name` would make it pick a file.
        let last_word = text
            .text
            .rsplit(char::is_whitespace)
            .next()
            .unwrap_or_default();
        let padding = if last_word.ends_with('\\') || last_word.starts_with(['@', '$']) {
            " "
        } else {
            ""
        };
        backend.paste(pane, &format!("{}{padding}", text.text), Brackets::Always)?;
        let pasted = Instant::now();
        std::thread::sleep(typing.submit_delay);
        let kept = "The text was pasted but not submitted.";
        let Some(mut ours) =
            self.await_box(kept, |input| !typing.shows_draft || !input.draft.is_empty())?
        else {
            return Ok(Sent::because(
                Delivery::Unknown,
                "the text did not show in the input box, so Enter was not pressed",
            ));
        };
        if !text.enter {
            return Ok(Sent::new(Delivery::Typed));
        }
        if ours.shell_mode && !text.text.starts_with('!') {
            return Failure::Refused.err(format!("{label} went into shell mode. {kept}"));
        }
        if let Some(command) = text
            .text
            .trim()
            .strip_prefix('/')
            .filter(|command| !command.contains(char::is_whitespace))
        {
            std::thread::sleep(Duration::from_millis(250).saturating_sub(pasted.elapsed()));
            ours = self.look(kept)?.1.input.unwrap_or(ours);
            let names = |row: &String| {
                row.split([' ', '(', ')', ','])
                    .any(|name| name.trim_start_matches('/') == command)
            };
            if let Some(other) = ours.completion.as_ref().filter(|row| !names(row)) {
                backend.press(
                    pane,
                    &vec![Key::Backspace; text.text.chars().count().min(200)],
                )?;
                return Failure::Refused.err(format!(
                    "Enter would have run /{other} and not /{command}; nothing was sent"
                ));
            }
        }
        let sent = self.submit(look, &ours.draft, busy)?;
        if sent.outcome == Delivery::Submitted {
            // With no hooks, a short turn could pass between two looks and never be announced.
            let _ = self
                .control
                .store
                .update_session(&self.session.id, |session| {
                    if session.heard.is_none() {
                        session.enter(State::Working, Time::now());
                        (session.reported, session.unseen) = (false, None);
                    }
                });
        }
        Ok(sent)
    }

    fn submit(&self, before: &Look, draft: &str, busy: bool) -> Result<Sent> {
        let (pane, pressed) = (before.pane(), Time::now());
        let taken = Sent::new(if busy {
            Delivery::Queued
        } else {
            Delivery::Submitted
        });
        self.control
            .store
            .update_session(&self.session.id, |session| {
                (session.sent, session.stall) = (Some(pressed), None)
            })?;
        for _ in 0..ENTERS {
            self.control.backend(pane).press(pane, &[Key::Enter])?;
            let verdict = || {
                // `/exit` ends the session, which is as good a proof as any.
                let look = match self.control.glance(self.session) {
                    Err(error) if matches!(error.kind, Failure::NotFound | Failure::Refused) => {
                        return Ok(Some(taken.clone()));
                    }
                    Err(error) => return Ok(Some(Sent::because(Delivery::Unknown, error.message))),
                    Ok(look) => look,
                };
                let reading = look.read(self.agent);
                let still_there = reading
                    .input
                    .as_ref()
                    .is_some_and(|input| self.agent.typing().shows_draft && input.draft == draft);
                let heard = look.session.prompted.is_some_and(|at| at >= pressed);
                Ok(match (reading.dialog.is_some(), still_there) {
                    _ if heard => Some(taken.clone()),
                    (true, true) => Some(Sent::because(
                        Delivery::Unknown,
                        "a dialog opened just as Enter was pressed",
                    )),
                    (false, true) => None,
                    _ => Some(taken.clone()),
                })
            };
            if let Some(sent) = self.control.retry(TO_SUBMIT, verdict)? {
                return Ok(sent);
            }
            self.look("The text is in the input box, not submitted.")?;
        }
        Ok(Sent::because(
            Delivery::Unknown,
            "the text is still in the input box after Enter was pressed three times",
        ))
    }
}
