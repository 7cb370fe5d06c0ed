//! Waits for a turn to end, or for something to show.

use std::time::Duration;

use regex::RegexBuilder;

use super::focus::Focus;
use super::local::Local;
use super::views::{Until, Waited};
use super::{look, observe, queue};
use crate::model::{Failure, Result, Session, SessionId, State, Time};
use crate::terminal::{Depth, Tty};

/// A shell looks at rest just after a send too, before the command has started.
const SHELL_AT_REST: Duration = Duration::from_millis(150);
/// A program that takes single keys is waiting for one once it has been quiet for this long.
const PROGRAM_AT_REST: Duration = Duration::from_millis(1500);

pub fn wait(local: &Local, id: &SessionId, until: &Until, patience: Duration) -> Result<Waited> {
    let deadline = local.deadline(patience);
    let reached = match until {
        Until::Shows(pattern) => {
            let pattern = RegexBuilder::new(pattern).multi_line(true).build();
            let pattern = pattern.map_err(|error| Failure::Usage.because(error.to_string()))?;
            deadline.until(|| {
                let is_behind = local.store.queue(id).head().is_some()
                    || local
                        .store
                        .session(id)
                        .is_some_and(|session| is_unread(&session));
                let capture = look::capture(
                    local,
                    id,
                    Depth::Lines(local.config.terminal.run_result_lines),
                )?;
                let text = capture.screen.text();
                let since_echo = capture
                    .session
                    .inputs
                    .echo
                    .as_ref()
                    .map(|echo| echo.after(&text))
                    .unwrap_or(text);
                let matched = pattern
                    .find(&since_echo)
                    .filter(|_| !is_behind)
                    .map(|found| found.as_str().to_owned());
                Ok(matched.is_some().then_some(Waited {
                    session: capture.session,
                    matched,
                }))
            })?
        }
        Until::TurnEnds => {
            let mut busy_at = None;
            deadline.until(|| {
                let session = end_of_turn(local, id, &mut busy_at)?;
                Ok(session.map(|session| Waited {
                    session,
                    matched: None,
                }))
            })?
        }
    };
    reached.ok_or_else(|| {
        let label = local
            .store
            .session_or_ended(id)
            .map(|session| session.label())
            .unwrap_or_default();
        Failure::TimedOut.because(format!("timed out waiting for {label}"))
    })
}

/// Whether the last line still waits behind the command that it was typed ahead of.
fn is_unread(session: &Session) -> bool {
    let is_ahead = session
        .inputs
        .echo
        .as_ref()
        .is_some_and(|echo| echo.is_ahead);
    is_ahead
        && session
            .pane
            .as_ref()
            .is_some_and(|pane| Tty(&pane.tty).has_unread_input())
}

/// `busy_at` is when a shell was last seen running something.
fn end_of_turn(
    local: &Local,
    id: &SessionId,
    busy_at: &mut Option<Time>,
) -> Result<Option<Session>> {
    // Asked first: a text that leaves the queue after this has started its turn by the look.
    let has_queued = local.store.queue(id).head().is_some();
    let session = observe::one(local, id)?.session;
    if session.is_agent() {
        if has_queued && !local.store.has_poller() {
            queue::drain(local, &session.id)?;
        }
        let is_over =
            session.state().is_dialog() || (!has_queued && session.turn.is_over(Time::now()));
        return Ok(is_over.then_some(session));
    }
    if !awaits_input(&session) || (has_queued && local.store.has_poller()) {
        *busy_at = Some(Time::now());
    }
    let has_rested = (*busy_at)
        .max(session.shell.sent)
        .is_none_or(|at| !at.is_within(SHELL_AT_REST));
    Ok(has_rested.then_some(session))
}

pub fn awaits_input(session: &Session) -> bool {
    let Some(pane) = session.pane.as_ref().filter(|_| !session.is_agent()) else {
        return !session.state().is_busy() && session.state() != State::Unknown;
    };
    match Focus::now(session) {
        Focus::Command { is_reading, .. } => is_reading == Some(true),
        Focus::Prompt { .. } | Focus::Password => true,
        Focus::Program(_) | Focus::Tunnel(_) => {
            Tty(&pane.tty).is_quiet_since(Time::now() - PROGRAM_AT_REST)
        }
        Focus::Unknown => false,
    }
}
