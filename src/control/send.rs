//! Text, keys and Stop, for a caller who waits to hear what became of them.

use std::time::Duration;

use super::act::{self, Act, Stop};
use super::local::Local;
use super::pane::{LockedPane, Priority};
use super::views::{Run, Sending};
use super::{ask, queue, run, target};
use crate::agent::Typing;
use crate::clock::Deadline;
use crate::model::{
    Aim, Caller, Consent, Delivery, Expect, Failure, Intent, Keys, Left, Miss, Queue, Ran, Refusal,
    Result, Sent, Session, Stage, Stopped, Text, Why,
};

const MOST_KEYS: usize = 200;
/// For an agent to show its first input box.
const TO_START: Duration = Duration::from_secs(30);
/// Keys and Stop let a text that was sent just before them go first, for this long.
const FOR_EARLIER_TEXT: Duration = Duration::from_millis(500);
/// A text waits this long for those that are being typed, before it joins the queue.
const FOR_QUEUE: Duration = Duration::from_secs(2);

pub fn send(local: &Local, aim: &Aim, sending: &Sending) -> Result<Sent> {
    let deadline = local.deadline(sending.patience);
    let typed = sending
        .text
        .as_ref()
        .map(|text| send_text(local, aim, text, &deadline))
        .transpose()?;
    let (keys, typed) = match (&sending.keys, typed) {
        (None, None) => return Failure::Usage.err("give text or keys"),
        (Some(keys), None) => return press(local, aim, keys, &deadline),
        (Some(keys), Some(typed))
            if matches!(typed.delivery, Delivery::Typed | Delivery::Submitted) =>
        {
            (keys, typed)
        }
        (_, Some(sent)) => return Ok(sent),
    };
    // The text has gone, so a failure of the keys is no longer a plain refusal.
    let pressed = press(local, &Aim::at(&aim.session), keys, &deadline)
        .unwrap_or_else(|error| Sent::refused(Why::Error(error)));
    Ok(match (pressed.delivery, &typed.delivery) {
        (Delivery::Typed, _) => typed,
        (Delivery::Refused(refusal), Delivery::Typed) => Sent::new(Delivery::Refused(Refusal {
            left: Left::InTheBox,
            ..refusal
        })),
        (Delivery::Refused(refusal), _) => Sent {
            note: Some(format!("the keys were not pressed: {}", refusal.why)),
            ..typed
        },
        (doubt, _) => Sent::new(doubt),
    })
}

pub fn send_text(local: &Local, aim: &Aim, text: &Text, deadline: &Deadline) -> Result<Sent> {
    let session = local.living(&aim.session)?;
    let mut intent = queue::intent(local, &session, &aim.expects, text)?;
    let may_defer =
        session.is_agent() && local.caller != Caller::Automatic && local.store.has_poller();
    if !await_queue(local, &session, may_defer, deadline)? {
        if let Some(line) = Typing::shell_line(&intent.act.text)
            && let Err(held) = act::judge(line, &session.cwd, intent.act.consent)
            && !release_for_client(local, &session, &mut intent.act, &held)?
        {
            return Ok(Sent::refused(held));
        }
        return queue::defer(
            local,
            &session,
            intent,
            "it will be typed after the text that is already waiting",
        );
    }
    let starting = deadline.at_most(TO_START);
    let sent = deadline.until(|| {
        let session = local.living(&aim.session)?;
        let sent = queue::attempt(local, &session, &intent, None);
        let Delivery::Refused(Refusal {
            why,
            left: Left::Nothing,
            ..
        }) = &sent.delivery
        else {
            return Ok(Some(sent));
        };
        match why {
            Why::Busy if may_defer => queue::defer(
                local,
                &session,
                intent.clone(),
                "it will be typed when the agent is idle",
            )
            .map(Some),
            Why::Busy => Ok(None),
            Why::NoInputBox if !starting.is_over() || deadline.is_over() => Ok(None),
            Why::Held { .. } if release_for_client(local, &session, &mut intent.act, why)? => {
                Ok(Some(queue::attempt(local, &session, &intent, None)))
            }
            _ => Ok(Some(sent)),
        }
    })?;
    let sent = sent.ok_or_else(|| {
        Failure::TimedOut.because(format!(
            "{} was not ready in time; nothing was typed",
            session.label()
        ))
    })?;
    if !matches!(sent.delivery, Delivery::Refused(_)) {
        let _ = target::note_use(local, &session);
    }
    Ok(sent)
}

pub fn run_command(local: &Local, aim: &Aim, run: &Run) -> Result<Ran> {
    let session = local.living(&aim.session)?;
    let mut run = Run {
        text: queue::intent(local, &session, &aim.expects, &run.text)?.act,
        ..*run
    };
    await_queue(local, &session, false, &local.deadline(run.patience))?;
    let mut ran = run::run(local, aim, &run, None, &|_| {})?;
    if let Delivery::Refused(refusal) = &ran.sent.delivery
        && release_for_client(local, &session, &mut run.text, &refusal.why)?
    {
        ran = run::run(local, aim, &run, None, &|_| {})?;
    }
    if ran.output.is_some() {
        let _ = target::note_use(local, &session);
    }
    Ok(ran)
}

/// Puts a client's held command to the owner, and adds their consent if they give it.
fn release_for_client(
    local: &Local,
    session: &Session,
    text: &mut Text,
    why: &Why,
) -> Result<bool> {
    let Why::Held { reason, command } = why else {
        return Ok(false);
    };
    let is_released =
        !text.consent.held && ask::owner_releases(local, Some(session), &text.text, reason)?;
    if is_released {
        text.consent = Consent {
            held: true,
            subject: Some(*command),
            ..text.consent
        };
    }
    Ok(is_released)
}

/// Waits for the texts that were sent earlier. False if the caller is to join the queue instead.
fn await_queue(
    local: &Local,
    session: &Session,
    may_defer: bool,
    deadline: &Deadline,
) -> Result<bool> {
    let has_poller = local.store.has_poller();
    // Only ac-poll can return the output of the chat's commands, so without it they hold nothing up.
    if !has_poller && !session.is_agent() {
        return Ok(true);
    }
    let patience = if may_defer {
        deadline.at_most(FOR_QUEUE)
    } else {
        deadline.clone()
    };
    let is_clear = patience.until(|| {
        if !has_poller && local.store.queue(&session.id).head().is_some() {
            queue::drain(local, &session.id)?;
        }
        Ok(match local.store.queue(&session.id).head() {
            None => Some(true),
            Some(head) => (may_defer && head.stage == Stage::Deferred).then_some(false),
        })
    })?;
    match is_clear {
        Some(is_clear) => Ok(is_clear),
        None if may_defer => Ok(false),
        None => Failure::TimedOut.err(format!(
            "earlier text is still waiting for {}; nothing was typed",
            session.label()
        )),
    }
}

fn press(local: &Local, aim: &Aim, keys: &Keys, deadline: &Deadline) -> Result<Sent> {
    if keys.keys.is_empty() || keys.keys.len() > MOST_KEYS {
        return Failure::Usage.err(format!("name between 1 and {MOST_KEYS} keys"));
    }
    // A client's key is not put to the owner: the screen could be another by the time that they agree.
    let consent = Consent {
        held: keys.consent.held && local.caller.is_owner(),
        ..keys.consent
    };
    let session = local.living(&aim.session)?;
    let pressed = urgently(
        local,
        &session,
        &aim.expects,
        Keys {
            consent,
            ..keys.clone()
        },
        deadline,
    )?;
    match &pressed {
        Ok(()) => {
            local.log(Some(&session), format!("pressed {} keys", keys.keys.len()));
            let _ = target::note_use(local, &session);
        }
        Err(Miss::Refused(Refusal {
            why: Why::Held { .. },
            ..
        })) => ask::log_hold(local, Some(&session), false),
        Err(_) => {}
    }
    Ok(pressed.map_or_else(Sent::new, |()| Sent::new(Delivery::Typed)))
}

pub fn stop(local: &Local, aim: &Aim) -> Result<Stopped> {
    let session = local.living(&aim.session)?;
    // Whoever stops a build does not want the deploy behind it to start unasked.
    if !session.is_agent()
        && local.caller.is_owner()
        && local.store.queue(&session.id).head().is_some()
    {
        local.store.update_queue(&session.id, Queue::hold_back)?;
    }
    let stopped = urgently(
        local,
        &session,
        &aim.expects,
        Stop,
        &local.deadline(Duration::MAX),
    )?;
    if stopped.is_ok() {
        local.log(Some(&session), "pressed the keys to stop it");
    }
    Ok(stopped.unwrap_or_else(Stopped::Missed))
}

/// Performs an action ahead of the queue.
pub fn urgently<A: Act>(
    local: &Local,
    session: &Session,
    expects: &Expect,
    act: A,
    deadline: &Deadline,
) -> Result<std::result::Result<A::Done, Miss>> {
    let is_only_text_ahead = || {
        let queue = local.store.queue(&session.id);
        queue.at(Stage::Fresh).count() == 1
            && queue.head().is_some_and(|head| head.stage == Stage::Fresh)
    };
    deadline
        .at_most(FOR_EARLIER_TEXT)
        .until_true(|| !is_only_text_ahead());
    let mut pane = LockedPane::lock(local, session, Priority::Urgent, deadline)?;
    let intent = Intent {
        by: local.caller.clone(),
        aim: Aim::new(&session.id, expects.clone()),
        act,
    };
    Ok(act::perform(&mut pane, &intent))
}
