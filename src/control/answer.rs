//! Answers a request, through its waiter or by keys.

use std::time::Duration;

use super::act::{self, Choose, Chosen};
use super::local::Local;
use super::pane::{LockedPane, Priority};
use super::views::Source;
use super::{ask, observe, requests, secrets, send, waiter};
use crate::clock::Deadline;
use crate::model::{
    Aim, Answer, Change, Consent, Delivery, Digest, Expect, Failure, Intent, Left, Masking, Miss,
    Outcome, Refusal, Request, Result, Right, Route, Session, State, Text, Why, remember,
};

/// An agent ignores a key that arrives as its dialog appears, and shows no sign of being ready.
const TO_LISTEN: Duration = Duration::from_millis(300);
/// For a waiter that has turned an answer away to say why.
const TO_CLOSE: Duration = Duration::from_millis(400);
const FOR_FEEDBACK: Duration = Duration::from_secs(30);

pub fn answer(
    local: &Local,
    request: &Request,
    answer: &Answer,
    consent: Consent,
) -> Result<Outcome> {
    let session = request
        .session
        .as_ref()
        .and_then(|id| local.store.session(id));
    let ask = &request.prompt.ask;
    local.require(
        if ask.state() == State::Question {
            Right::AnswerQuestion
        } else {
            Right::Approve
        },
        session.as_ref(),
    )?;
    ask.check(answer)?;
    let source = request
        .session
        .clone()
        .map_or(Source::Request(request.id.clone()), Source::Session);
    let answer = &answer.shown_by(|text| secrets::mask(local, &source, text, Masking::Text));
    if let Some(danger) = request
        .danger
        .as_ref()
        .filter(|danger| danger.held && !ask.is_refused_by(answer))
    {
        ask::release(
            local,
            session.as_ref(),
            &request.prompt.text,
            &danger.reason,
            consent,
        )?;
    }
    match (&request.route, session) {
        (Route::Waiter(_), _) => through_waiters(local, request, answer),
        (Route::Keys(dialog), Some(session)) => by_keys(local, &session, request, dialog, answer),
        (Route::Expected, Some(_)) => {
            Failure::Refused.err("its dialog is not on screen yet; try again in a moment")
        }
        (_, None) => Err(requests::too_late(local, &request.group)),
    }
}

/// Presses the keys for a request that was allowed before its dialog showed. If that fails, it
/// becomes a card.
pub fn press_approval(local: &Local, request: &Request) -> Result<()> {
    let answered = answer(local, request, &Answer::Allow, Consent::default());
    local
        .store
        .update_request(&request.id, |request| request.preapproved = false)?;
    answered.map(drop)
}

fn through_waiters(local: &Local, request: &Request, answer: &Answer) -> Result<Outcome> {
    let twins: Vec<Request> = local
        .store
        .requests()
        .into_iter()
        .filter(|twin| twin.group == request.group)
        .collect();
    // The oldest decides between rival answers, so that twins never get different ones.
    let Some((first, others)) = twins.split_first() else {
        return Err(requests::too_late(local, &request.group));
    };
    let outcome = waiter::offer(local, first, answer).map_err(|error| {
        let has_closed = Deadline::after(TO_CLOSE).until_true(|| !local.store.is_open(&first.id));
        if has_closed {
            requests::too_late(local, &request.group)
        } else {
            error
        }
    })?;
    for twin in others {
        let _ = waiter::offer(local, twin, answer);
    }
    Ok(outcome)
}

fn by_keys(
    local: &Local,
    session: &Session,
    request: &Request,
    dialog: &Digest,
    answer: &Answer,
) -> Result<Outcome> {
    std::thread::sleep(TO_LISTEN.saturating_sub(request.routed.elapsed()));
    let chosen = choose(local, session, request, dialog, answer);
    // This closes the request if its dialog has gone, and finds the next one.
    let _ = observe::one(local, &session.id);
    let chosen = match chosen? {
        Ok(chosen) => chosen,
        Err(Miss::Refused(Refusal {
            left: Left::Nothing,
            ..
        })) if requests::find(local, &request.group.0).is_err() => {
            return Err(requests::too_late(local, &request.group));
        }
        Err(miss) => return Err(miss.into()),
    };
    let outcome = local
        .store
        .closing(&request.group)
        .map_or(chosen.outcome, |closing| closing.outcome);
    if let Some(words) = chosen.feedback.filter(|_| outcome != Outcome::AtDesk) {
        let aim = Aim::new(&session.id, session.conversation());
        let sent = send::send_text(
            local,
            &aim,
            &Text::prose(&words),
            &local.deadline(FOR_FEEDBACK),
        );
        let sent = sent.and_then(|sent| sent.unless_refused());
        let sent = sent.map_err(|error| {
            error
                .kind
                .because(format!("denied, but your words were not sent: {error}"))
        })?;
        if let Some(doubt) = sent
            .reason()
            .filter(|_| matches!(sent.delivery, Delivery::Unknown(_)))
        {
            return Failure::Failed.err(format!(
                "denied, but it is unknown whether your words arrived: {doubt}"
            ));
        }
    }
    Ok(outcome)
}

/// Presses the keys and closes the request, under the pane's lock.
fn choose(
    local: &Local,
    session: &Session,
    request: &Request,
    dialog: &Digest,
    answer: &Answer,
) -> Result<std::result::Result<Chosen, Miss>> {
    let mut pane = LockedPane::lock(
        local,
        session,
        Priority::Urgent,
        &local.deadline(Duration::MAX),
    )?;
    if !local.store.is_open(&request.id) {
        return Ok(Err(Miss::Refused(Refusal::new(Why::Changed(
            Change::Dialog,
        )))));
    }
    let by = local.caller.to_string();
    // The proof can come as soon as the key is pressed, so it is awaited from before.
    let unproved = requests::unproved(request, answer.decision(), by.clone());
    local.store.update_session(&session.id, |session| {
        remember(&mut session.inputs.unproved, unproved.clone())
    })?;
    let intent = Intent {
        by: local.caller.clone(),
        aim: Aim::new(&session.id, Expect::Dialog(dialog.clone())),
        act: Choose {
            ask: &request.prompt.ask,
            answer,
            is_reported: unproved.is_some(),
        },
    };
    let chosen = act::perform(&mut pane, &intent);
    if !matches!(
        chosen,
        Ok(Chosen {
            outcome: Outcome::Sent(_),
            ..
        }) | Err(Miss::Unknown(_))
    ) {
        let _ = local.store.update_session(&session.id, |session| {
            session
                .inputs
                .unproved
                .retain(|answer| answer.request != request.group);
        });
    }
    if let Some(chosen) = chosen.as_ref().ok().filter(|chosen| !chosen.is_still_open) {
        local.store.close_request(
            request,
            chosen.outcome.clone(),
            (chosen.outcome != Outcome::AtDesk).then_some(&by),
        );
    }
    Ok(chosen)
}
