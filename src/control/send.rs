//! Types text into a session: look, then type, then say what happened.

mod agent;
pub(super) mod shell;

use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Caller, Consent, Control, Right};
use crate::guard::{Grade, Verdict};
use crate::model::{
    Answer, Ask, Failure, News, Pick, Result, Session, SessionId, State, Time, random_hex, text,
};
use crate::state::Table;

const LONGEST: usize = 1 << 20;
const MOST_QUEUED: usize = 200;
const QUEUED_FOR: Duration = Duration::from_secs(12 * 3600);

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Text {
    pub text: String,
    pub enter: bool,
    pub consent: Consent,
}

impl Text {
    pub fn prose(text: &str) -> Self {
        Self {
            text: text.to_owned(),
            enter: true,
            consent: Consent::default(),
        }
    }

    /// Without control characters, and without the line end that files and pipes add.
    pub(super) fn cleaned(&self) -> Result<String> {
        if self.text.len() > LONGEST {
            return Failure::Usage
                .err("the text is over 1 MiB; put it in a file and send the path");
        }
        Ok(text::typable(self.text.trim_start_matches('\u{feff}'))
            .trim_end_matches('\n')
            .to_owned())
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Delivery {
    Submitted,
    Queued,
    /// It is there, and Enter was not asked for.
    Typed,
    /// It may or may not have arrived, so it must not be sent again unseen.
    Unknown,
}

impl fmt::Display for Delivery {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Sent {
    pub outcome: Delivery,
    pub reason: Option<String>,
    /// The guard's word, if the text was a shell command.
    pub guard: Option<Verdict>,
}

impl Sent {
    pub fn new(outcome: Delivery) -> Self {
        Self {
            outcome,
            reason: None,
            guard: None,
        }
    }

    pub(super) fn because(outcome: Delivery, reason: impl Into<String>) -> Self {
        Self {
            reason: Some(reason.into()),
            ..Self::new(outcome)
        }
    }

    /// What the sender should know beyond the outcome.
    pub fn notes(&self) -> Vec<&str> {
        let danger = self
            .guard
            .iter()
            .filter(|verdict| verdict.grade >= Grade::Dangerous)
            .map(|verdict| &verdict.reason);
        self.reason
            .iter()
            .chain(danger)
            .map(String::as_str)
            .collect()
    }
}

/// Text that `ac-poll` types once its session is idle. The checks on its sender were made when it was queued.
#[derive(Serialize, Deserialize)]
pub(super) struct Queued {
    session: SessionId,
    text: Text,
    at: Time,
    automatic: bool,
}

impl Control {
    pub fn send(&self, session: &Session, text: &Text) -> Result<Sent> {
        self.may(Right::Type, Some(session))?;
        let words = text.cleaned()?;
        let sent = match self.agents.of(session) {
            None => self.send_to_shell(session, &words, text)?,
            Some(_) if words.trim().is_empty() => {
                return Failure::Usage
                    .err("there is no text to send; for a bare Enter, send the key");
            }
            Some(agent) => {
                let guard = words
                    .trim_start()
                    .strip_prefix('!')
                    .map(|line| self.clear(session, line, text.consent))
                    .transpose()?;
                let text = Text {
                    text: words.clone(),
                    consent: Consent::forced(guard.is_some()),
                    ..*text
                };
                let sent = if session.pane.is_some() {
                    self.send_to_agent(agent, session, &text)
                } else {
                    self.send_without_pane(session, &text)
                };
                Sent { guard, ..sent? }
            }
        };
        self.log(
            Some(session),
            format!(
                "sent {} characters: {}",
                words.chars().count(),
                sent.outcome
            ),
        );
        let _ = self.note_use(session);
        self.store.nudge();
        Ok(sent)
    }

    /// Through the hook that holds its finished turn, or else by the agent's own route.
    fn send_without_pane(&self, session: &Session, text: &Text) -> Result<Sent> {
        let observed = self.observe_one(session)?.session;
        if observed.state.is_dialog() {
            return Failure::Refused.err(format!(
                "{} is waiting for an answer; give that first",
                session.label()
            ));
        }
        let agent = self.agents.of(session).filter(|_| text.enter);
        let agent = agent.ok_or_else(|| {
            Failure::Refused.because("a session with no terminal takes only whole prompts")
        })?;
        self.store
            .update_session(&session.id, |session| session.sent = Some(Time::now()))?;
        let requests = self.open_requests();
        let held = requests.iter().find(|request| {
            request.session.as_ref() == Some(&session.id) && request.prompt.ask == Ask::Reply
        });
        match held.map(|request| {
            (
                request,
                self.offer(request, &Answer::Picks(vec![Pick::words(&text.text)])),
            )
        }) {
            Some((_, Ok(_))) => Ok(Sent::new(Delivery::Submitted)),
            Some((_, Err(error))) => Ok(Sent::because(Delivery::Unknown, error.message)),
            None => {
                agent.deliver(&observed, &text.text)?;
                Ok(Sent::new(if observed.state.is_busy() {
                    Delivery::Queued
                } else {
                    Delivery::Submitted
                }))
            }
        }
    }

    fn queue(&self) -> Table<Queued> {
        self.store.table("queued")
    }

    pub(super) fn enqueue(&self, session: &Session, text: &Text) -> Result<()> {
        if self.queue().keys().len() >= MOST_QUEUED {
            return Failure::Refused.err(format!(
                "{MOST_QUEUED} texts are already waiting to be typed"
            ));
        }
        let (at, automatic) = (Time::now(), self.caller == Caller::Automatic);
        let queued = Queued {
            session: session.id.clone(),
            text: text.clone(),
            at,
            automatic,
        };
        self.queue().put(
            format!("{}-{}-{}", session.id, at.0, random_hex(2)?),
            &queued,
        )?;
        self.store.nudge();
        Ok(())
    }

    pub(super) fn has_queued(&self, session: &Session) -> bool {
        self.queue()
            .keys()
            .iter()
            .any(|key| key.starts_with(&session.id.0))
    }

    /// The sessions for which text is waiting.
    pub fn queued_sessions(&self) -> Vec<SessionId> {
        let mut ids: Vec<SessionId> = self
            .queue()
            .keys()
            .iter()
            .filter_map(|key| key.split('-').next())
            .map(|id| SessionId(id.into()))
            .collect();
        ids.dedup();
        ids
    }

    /// Types a session's oldest queued text if it is ready. Text that cannot be typed goes back to the owner.
    pub fn send_queued(&self, id: &SessionId) {
        let Some(key) = self
            .queue()
            .keys()
            .into_iter()
            .find(|key| key.starts_with(&id.0))
        else {
            return;
        };
        let (queued, session) = (self.queue().get(&key), self.store.session(id));
        let is_ready = |session: &Session| match session.state {
            // A screen that the rules cannot read is left to `send` to judge, never to the classifier.
            state if state == State::Unknown || session.guess.is_some() => {
                session.since.elapsed() > Duration::from_secs(3)
            }
            state => matches!(state, State::Idle | State::Done | State::Error),
        };
        let expired = queued
            .as_ref()
            .is_none_or(|queued| queued.at.elapsed() > QUEUED_FOR);
        // It is taken off the queue first: after a crash it may be lost, but is never typed twice.
        if (!expired && session.as_ref().is_some_and(|session| !is_ready(session)))
            || !self.queue().remove(&key)
        {
            return;
        }
        let Some(queued) = queued else { return };
        let sent = match &session {
            Some(session) if queued.automatic => {
                return self.nudge_on(session, &queued.text.text, "it asked whether to go on");
            }
            Some(session) if !expired => self.send(session, &queued.text),
            _ => Failure::NotFound.err("the session ended, or was never free"),
        };
        if let (Err(error), Some(session)) = (sent, self.store.session_or_ended(id)) {
            self.announce(
                &session,
                News::Error(format!(
                    "Your text was not sent: {error}\n\n{}",
                    queued.text.text
                )),
            );
        }
    }
}
