//! Waits for a turn to end, or for something to show.

use std::time::Duration;

use regex::Regex;

use super::Control;
use crate::model::{Activity, Failure, Result, Session, State, Time};

/// With no hook to say that a turn is over, a session must stay at rest this long.
const AT_REST: Duration = Duration::from_millis(1500);
const SHELL_AT_REST: Duration = Duration::from_millis(150);

#[derive(Clone, Copy)]
pub enum Until<'a> {
    TurnEnds,
    Shows(&'a Regex),
}

impl Control {
    /// The session as it then is, and the text that matched.
    pub fn wait(
        &self,
        session: &Session,
        until: Until,
        patience: Duration,
    ) -> Result<(Session, Option<String>)> {
        let mut busy_at = None;
        let reached = self.retry(patience, || match until {
            Until::Shows(pattern) => {
                let look = self.look(
                    session,
                    crate::terminal::Depth::Lines(self.config.terminal.run_result_lines),
                )?;
                let found = pattern
                    .find(&look.screen.text())
                    .map(|found| found.as_str().to_owned());
                Ok(found.map(|found| (look.session, Some(found))))
            }
            Until::TurnEnds => {
                let session = self.observe_one(session)?.session;
                self.may(super::Right::Read, Some(&session))?;
                let busy = session.state.is_busy() || session.state == State::Unknown;
                if (busy && !self.awaits_input(&session))
                    || (!session.state.is_dialog() && self.has_queued(&session))
                {
                    busy_at = Some(Time::now());
                    return Ok(None);
                }
                Ok(is_over(&session, busy_at).then_some((session, None)))
            }
        })?;
        reached.ok_or_else(|| {
            Failure::TimedOut.because(format!("timed out waiting for {}", session.label()))
        })
    }

    /// Whether nothing will happen in the session until it is given something.
    pub fn awaits_input(&self, session: &Session) -> bool {
        use super::keyboard::Keyboard;
        let Some(pane) = session.pane.as_ref().filter(|_| session.agent.is_none()) else {
            return !session.state.is_busy() && session.state != State::Unknown;
        };
        match Keyboard::now(session, pane) {
            Keyboard::Command(_) => crate::terminal::Tty(&pane.tty).has_reader() == Some(true),
            Keyboard::Prompt { .. } | Keyboard::Password => true,
            Keyboard::Program(_) | Keyboard::Tunnel(_) => {
                crate::terminal::Tty(&pane.tty).is_quiet_since(Time::now() - AT_REST)
            }
            Keyboard::Unknown => false,
        }
    }
}

/// A session looks at rest just after a send too, before it has started.
fn is_over(session: &Session, busy_at: Option<Time>) -> bool {
    let rest = if session.agent.is_some() {
        AT_REST
    } else {
        SHELL_AT_REST
    };
    let reported = session.heard.is_some_and(|heard| {
        // A prompt that was queued starts its own turn just after this one.
        heard.activity != Activity::Working
            && session.sent.is_none_or(|sent| heard.at > sent)
            && !heard.at.is_within(SHELL_AT_REST * 2)
    });
    let rested = busy_at
        .max(session.sent)
        .is_none_or(|at| !at.is_within(rest));
    session.state.is_dialog() || reported || rested
}
