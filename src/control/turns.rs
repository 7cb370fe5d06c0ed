//! Steps a session's turn, and carries out the effects.

use super::local::{Local, notice_about};
use super::{automatic, desk};
use crate::model::{
    Aim, AnswerId, Caller, Effect, Expect, Input, Intent, News, Notice, Queued, Result, Screen,
    Session, Text, Time,
};
use crate::state::Topic;

const MOST_CONTINUES: u32 = 3;

/// What news can be made of, beside the effect itself.
#[derive(Default)]
pub struct Material<'a> {
    /// The message of the finish that is being heard, which has not been stored.
    pub message: Option<(&'a AnswerId, &'a str)>,
    pub screen: Option<&'a Screen>,
    /// What keys that are meant for that screen expect, once the step has been made.
    pub keys: Option<&'a dyn Fn(&Session) -> Expect>,
}

pub fn step(local: &Local, session: Session, input: &Input) -> Result<Session> {
    step_with(local, session, input, &Material::default(), |_| {})
}

/// `also` changes the rest of the record in the same write. Nothing is locked if nothing changes.
pub fn step_with(
    local: &Local,
    session: Session,
    input: &Input,
    material: &Material,
    also: impl Fn(&mut Session),
) -> Result<Session> {
    let mut tried = session.clone();
    also(&mut tried);
    let effects = tried.turn.step(input, Time::now());
    if tried == session && effects.is_empty() {
        return Ok(session);
    }
    // This asks tmux, which must not happen under the lock.
    let to_continue = effects
        .iter()
        .find_map(|effect| answer_to_continue(local, &tried, effect, material));

    let (session, continues) = local.store.update_session(&session.id, |session| {
        also(session);
        let effects = session.turn.step(input, Time::now());
        keep_message(local, &effects, material);
        // News is written before the record, so a crash can repeat it and never lose it.
        let mut continues = false;
        for effect in &effects {
            let is_continued = matches!(effect, Effect::Finished { answer, .. } if Some(answer) == to_continue.as_ref());
            if let Some(notice) = notice_of(local, session, effect, material, is_continued) {
                local.post(&notice);
            }
            if let Effect::Finished { answer, .. } | Effect::Discard(answer) = effect {
                local.store.answers().remove(answer);
            }
            continues |= is_continued;
        }
        if continues {
            session.turn.step(&Input::Continuing, Time::now());
        }
        continues
    })?;
    if continues {
        queue_continuation(local, &session)?;
    }
    local.store.nudge(&[Topic::Sessions]);
    Ok(session)
}

/// A finish that is not announced at once waits in the store.
fn keep_message(local: &Local, effects: &[Effect], material: &Material) {
    let Some((id, message)) = material.message else {
        return;
    };
    let is_announced = effects
        .iter()
        .any(|effect| matches!(effect, Effect::Finished { answer, .. } if answer == id));
    if !is_announced && let Err(error) = local.store.answers().put(id, &message.to_owned()) {
        local.store.log_problem(error);
    }
}

fn message_of(local: &Local, answer: &AnswerId, material: &Material) -> Option<String> {
    match material.message {
        Some((id, message)) if id == answer => Some(message.to_owned()),
        _ => local.store.answers().get(answer),
    }
}

/// The finish, if it only asks whether to go on and the settings let us say so.
fn answer_to_continue(
    local: &Local,
    session: &Session,
    effect: &Effect,
    material: &Material,
) -> Option<AnswerId> {
    let Effect::Finished {
        answer,
        conversation,
        goes_on: false,
        ..
    } = effect
    else {
        return None;
    };
    let turn = &session.turn;
    let is_set = local.config.answers.auto_continue && turn.continues() < MOST_CONTINUES;
    let may = (is_set || turn.may_keep_going())
        && turn.is_at_rest()
        && session.inputs.stopped != Some(turn.id())
        && turn.conversation() == conversation.as_ref()
        && session.pane.is_some()
        && local.store.has_poller();
    if !may {
        return None;
    }
    let message = message_of(local, answer, material)?;
    let asks = if turn.may_keep_going() {
        automatic::asks_nothing_new(&message)
    } else {
        automatic::only_asks_to_continue(&message)
    };
    (asks && desk::may_go_on(local, session)).then(|| answer.clone())
}

fn queue_continuation(local: &Local, session: &Session) -> Result<()> {
    let intent = Intent {
        by: Caller::Automatic,
        aim: Aim::new(&session.id, Expect::Unattended(session.turn.id())),
        act: Text::prose(&local.config.answers.continuation),
    };

    local.store.enqueue(Queued::deferred(intent, Time::now())?)
}

fn notice_of(
    local: &Local,
    session: &Session,
    effect: &Effect,
    material: &Material,
    is_continued: bool,
) -> Option<Notice> {
    let showing = |news: fn(String) -> News, lines: usize| Notice {
        keys: material.keys.map_or(Expect::Unseen, |keys| keys(session)),
        ..notice_about(
            session,
            news(
                material
                    .screen
                    .map(|screen| screen.tail(lines))
                    .unwrap_or_default(),
            ),
        )
    };
    Some(match effect {
        Effect::Finished {
            answer,
            conversation,
            started,
            goes_on,
        } => {
            // With no message, a process that was killed has announced it already.
            let news = News::Finished {
                message: message_of(local, answer, material)?,
                goes_on: *goes_on || is_continued,
                started: *started,
                turn: (session.turn.conversation() == conversation.as_ref())
                    .then(|| session.turn.id()),
            };
            Notice {
                reply: Expect::conversation(conversation.as_ref()),
                ..notice_about(session, news)
            }
        }
        Effect::Discard(_) => return None,
        Effect::Failed {
            words,
            conversation,
        } => Notice {
            reply: Expect::conversation(conversation.as_ref()),
            ..notice_about(session, News::Error(words.clone()))
        },
        Effect::Abandoned => notice_about(
            session,
            News::Error(
                "It ended in mid-turn. A prompt that was queued in it may never have run.".into(),
            ),
        ),
        Effect::Quiet => showing(News::Quiet, 30),
        Effect::Stuck => showing(News::Stuck, 20),
        Effect::NeedsDesk => showing(News::NeedsDesk, 30),
    })
}
