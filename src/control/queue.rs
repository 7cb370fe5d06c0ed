//! Each session's durable queue: putting text in, and typing it out.

use std::sync::mpsc;
use std::time::Duration;

use super::act::{self, Backlog, Purpose, Step, Submit};
use super::focus::Focus;
use super::local::Local;
use super::pane::{LockedPane, Priority};
use super::run::{self, Milestone};
use super::views::Run;
use super::{automatic, look, target};
use crate::model::{
    Aim, Caller, Delivery, Error, Expect, Failure, Intent, News, Progress, Queue, Queued, Ran,
    Receipt, Result, Right, Sent, Session, SessionId, Stage, State, Text, Ticket, Time, Why,
};
use crate::state::LockName;

/// How long a queued command's output is waited for.
const LONGEST_RUN: Duration = Duration::from_secs(24 * 3600);

/// Only the owner's own word releases a held command.
pub(super) fn intent(
    local: &Local,
    session: &Session,
    expects: &Expect,
    text: &Text,
) -> Result<Intent<Text>> {
    local.require(Right::Type, Some(session))?;
    let mut text = text.cleaned()?;
    text.consent.held &= local.caller.is_owner();
    if session.is_agent() && text.text.trim().is_empty() {
        return Failure::Usage.err("there is no text to send; for a bare Enter, send the key");
    }
    Ok(Intent {
        by: local.caller.clone(),
        aim: Aim::new(&session.id, expects.clone()),
        act: text,
    })
}

/// Text that waits is meant for the conversation that is there as it is sent. In a shell, only a reply answers a question.
fn aimed(mut intent: Intent<Text>, session: &Session) -> Intent<Text> {
    if intent.aim.expects == Expect::Anything {
        intent.aim.expects = if session.is_agent() {
            session.conversation()
        } else {
            Expect::NoQuestion
        };
    }
    intent
}

pub(super) fn enqueue(
    local: &Local,
    aim: &Aim,
    text: &Text,
    ticket: &Ticket,
) -> Result<Option<Sent>> {
    let session = local.living(&aim.session)?;
    let intent = aimed(intent(local, &session, &aim.expects, text)?, &session);
    // A password must not reach the disk, even for a moment.
    if local.require(Right::TypePassword, Some(&session)).is_err()
        && wants_password(local, &session)
    {
        return Ok(Some(Sent::refused(Why::Password)));
    }
    local.store.enqueue(Queued {
        key: ticket.key.clone(),
        wants_output: !session.is_agent() && intent.act.enter,
        intent,
        at: Time::now(),
        stage: Stage::Fresh,
        context: Some(ticket.context.clone()),
    })?;
    let _ = target::note_use(local, &session);
    Ok(None)
}

fn wants_password(local: &Local, session: &Session) -> bool {
    if session.is_agent() {
        return false;
    }
    let needs_look = match Focus::now(session) {
        Focus::Password => return true,
        Focus::Tunnel(_) | Focus::Program(_) => true,
        _ => session.shell.question.is_some(),
    };
    needs_look && look::scene(local, &session.id).is_ok_and(|scene| scene.focus == Focus::Password)
}

/// For a sender who does not wait. Only a failure is heard of again, by the owner.
pub(super) fn defer(
    local: &Local,
    session: &Session,
    intent: Intent<Text>,
    why: &str,
) -> Result<Sent> {
    let intent = aimed(intent, session);
    local
        .store
        .enqueue(Queued::deferred(intent, Time::now())?)?;
    Ok(Sent::noted(Delivery::Queued, why))
}

/// One try at typing a text, with no wait for a session that is not ready.
pub(super) fn attempt(
    local: &Local,
    session: &Session,
    intent: &Intent<Text>,
    queued: Option<&str>,
) -> Sent {
    let submit = Intent {
        by: intent.by.clone(),
        aim: intent.aim.clone(),
        act: Submit {
            text: &intent.act,
            purpose: Purpose::Input,
        },
    };
    let mut pane = match LockedPane::lock(
        local,
        session,
        Priority::Text,
        &local.deadline(Duration::MAX),
    ) {
        Ok(pane) => pane,
        Err(error) => return Sent::refused(Why::Error(error)),
    };
    pane.queued = queued;
    let sent = act::perform(&mut pane, &submit).map_or_else(Sent::new, |submitted| submitted.sent);
    run::log_sent(local, session, &intent.act, &sent);
    sent
}

/// Whether anything that is worth a try now waits. A text for a busy agent is not.
pub fn is_due(local: &Local, id: &SessionId) -> bool {
    let queue = local.store.queue(id);
    let Some(head) = queue.head() else {
        return false;
    };
    let is_occupied = |session: Session| {
        let state = session.state();
        session.turn.is_known_to_work() || state.is_dialog() || state == State::Limited
    };
    head.stage != Stage::Deferred
        || head.is_stale(Time::now())
        || queue.at(Stage::Fresh).next().is_some()
        || !local.store.session(id).is_some_and(is_occupied)
}

/// Types what is ready, until `local` is cancelled. It does nothing if someone else is at it.
pub fn drain(local: &Local, id: &SessionId) -> Result<()> {
    let session = local.store.session_or_ended(id);
    let lock = session.as_ref().map(|session| {
        local
            .store
            .lock(LockName::Queue(session.number), Duration::ZERO)
    });
    if lock.as_ref().is_some_and(Result::is_err) {
        return Ok(());
    }
    let backlog = Stored {
        local: local.clone(),
        session: id.clone(),
    };
    let type_in = |queued: &Queued| {
        let sender = sender_of(local, queued);
        match local.living(id) {
            Ok(session) if queued.stage == Stage::Deferred && session.state() == State::Limited => {
                Sent::refused(Why::Busy)
            }
            Ok(session) => attempt(&sender, &session, &queued.intent, Some(&queued.key)),
            Err(ended) => Sent::refused(Why::Error(ended)),
        }
    };
    while !local.cancel.is_set() {
        match act::advance(&backlog, Time::now(), type_in)? {
            Step::Empty | Step::Waiting => break,
            Step::Moved => {}
            Step::Run(queued) => run_command(&backlog, *queued)?,
        }
    }
    Ok(())
}

/// A stop of `ac-poll` must not pass for a refusal, or for a command's end.
fn sender_of(local: &Local, queued: &Queued) -> Local {
    Local {
        cancel: Default::default(),
        ..local.acting_as(queued.intent.by.clone())
    }
}

/// Returns once the command has ended, or has outlasted a moment and is followed in the background.
fn run_command(backlog: &Stored, queued: Queued) -> Result<()> {
    let backlog = backlog.clone();
    let (free, freed) = mpsc::channel();
    std::thread::spawn(move || {
        let sender = sender_of(&backlog.local, &queued);
        let reached = |milestone: Milestone| match milestone {
            Milestone::Submitted => {
                let _ = backlog.update(&mut |queue| {
                    queue.move_to(&queued.key, Stage::Running);
                });
            }
            Milestone::Outlasts(expects) => {
                let _ = free.send(backlog.report(&queued, Progress::Running(expects)));
            }
        };
        let run = Run {
            text: queued.intent.act.clone(),
            patience: LONGEST_RUN,
            wants_status: false,
        };
        let ran = run::run(
            &sender,
            &queued.intent.aim,
            &run,
            Some(&queued.key),
            &reached,
        );
        let ran = ran.unwrap_or_else(|error| Ran {
            sent: Sent::refused(Why::Error(error)),
            output: None,
        });
        let _ = free.send(backlog.finish(&queued, Progress::Ran(ran)));
    });
    freed
        .recv()
        .unwrap_or_else(|_| Failure::Failed.err("a queued command was not followed to its end"))
}

/// Names the commands that an earlier `ac-poll` was following. Call it before any queue is drained.
pub fn recover(local: &Local) -> Result<()> {
    for id in local.store.sessions_with_queues() {
        let backlog = Stored {
            local: local.clone(),
            session: id.clone(),
        };
        for queued in backlog.read().at(Stage::Running) {
            let _ = local
                .store
                .update_session(&id, |session| session.shell.next_line());
            backlog.finish(queued, Progress::Unfollowed)?;
        }
    }
    Ok(())
}

#[derive(Clone)]
struct Stored {
    local: Local,
    session: SessionId,
}

impl Backlog for Stored {
    fn read(&self) -> Queue {
        self.local.store.queue(&self.session)
    }

    fn update(&self, change: &mut dyn FnMut(&mut Queue)) -> Result<()> {
        self.local.store.update_queue(&self.session, change)
    }

    fn remove(&self, queued: &Queued) -> Result<()> {
        self.local.store.dequeue(&self.session, &queued.key)
    }

    fn report(&self, queued: &Queued, progress: Progress) -> Result<()> {
        let went_in = matches!(&progress, Progress::Sent(sent) if !matches!(sent.delivery, Delivery::Refused(_) | Delivery::Unknown(_)));
        match (&queued.context, progress) {
            // Its sender has heard that it would be typed, and the agent's answer comes next.
            (Some(_), _) if went_in && queued.stage == Stage::Deferred => Ok(()),
            (Some(context), progress) => {
                let ticket = Ticket {
                    key: queued.key.clone(),
                    context: context.clone(),
                };
                self.local.store.add_receipt(&Receipt {
                    ticket,
                    session: self.session.clone(),
                    progress,
                })
            }
            (None, Progress::Sent(sent)) => {
                self.tell_owner(queued, sent.delivery);
                Ok(())
            }
            (None, _) => Ok(()),
        }
    }
}

impl Stored {
    fn tell_owner(&self, queued: &Queued, delivery: Delivery) {
        let Some(session) = self.local.store.session_or_ended(&self.session) else {
            return;
        };
        let words = &queued.intent.act.text;
        let is_automatic = queued.intent.by == Caller::Automatic;
        let problem = match delivery {
            Delivery::Refused(refusal)
                if is_automatic && matches!(refusal.why, Why::Changed(_)) =>
            {
                return;
            }
            Delivery::Refused(refusal) => {
                format!("This text was not sent: {}", Error::from(refusal))
            }
            Delivery::Unknown(cause) => format!(
                "It is unknown whether this text arrived: {cause}. It will not be repeated."
            ),
            went_in if is_automatic => {
                let action = format!(
                    "sent “{words}” ({}): it asked whether to go on",
                    went_in.name()
                );
                return automatic::report(&self.local, &session, action);
            }
            _ => return,
        };
        self.local
            .tell(&session, News::Error(format!("{problem}\n\n{words}")));
    }
}
