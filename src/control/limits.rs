//! Sessions stalled at a usage limit, and typing the continuation once it has reset.

use std::collections::BTreeMap;
use std::time::Duration;

use super::act::LeaveLimit;
use super::local::Local;
use super::views::Account;
use super::{automatic, observe, send};
use crate::config::tilde;
use crate::model::{
    Aim, Delivery, Digest, Error, Expect, Input, News, Result, Resume, Session, SessionId, Stall,
    State, Text, Time,
};

/// A session that stays stalled long after its reset must not keep the next limit from making a
/// new card.
const CARD_OUTLASTS: Duration = Duration::from_secs(10 * 60);
/// For an agent to come to rest once its limit's menu has been left.
const TO_REST: Duration = Duration::from_secs(4);

pub(super) fn accounts(local: &Local, sessions: impl Iterator<Item = Session>) -> Vec<Account> {
    let mut accounts: BTreeMap<Digest, Account> = BTreeMap::new();
    let is_current = |stall: &Stall| {
        stall
            .resets_at
            .is_none_or(|at| Time::now() < at + CARD_OUTLASTS)
    };
    for session in sessions.filter(|session| session.turn.stall().is_some_and(is_current)) {
        let Some(agent) = local.agents.of(&session) else {
            continue;
        };
        let home = session.links.home.as_deref().map(tilde).unwrap_or_default();
        let key = Digest::of(&[agent.name(), &home]);
        let title = format!("{} {home}", agent.title()).trim_end().to_owned();
        let resumes = local.config.answers.auto_resume_after_limit;
        accounts
            .entry(key.clone())
            .or_insert(Account {
                key,
                title,
                stalled: Vec::new(),
                resumes,
            })
            .stalled
            .push(session);
    }
    accounts.into_values().collect()
}

pub fn is_due(local: &Local, session: &Session) -> bool {
    local.config.answers.auto_resume_after_limit
        && session
            .turn
            .resumes_at()
            .is_some_and(|at| at <= Time::now())
}

/// Types the continuation if it is due and the session is still stalled, at most once for each stall.
pub fn resume(local: &Local, id: &SessionId) -> Result<()> {
    let scene = observe::one(local, id)?;
    let (session, is_claimed) = local.store.update_session(id, |session| {
        let is_claimed = session.state() == State::Limited && is_due(local, session);
        if is_claimed {
            session
                .turn
                .step(&Input::Resume(Resume::Tried), Time::now());
        }
        is_claimed
    })?;
    if !is_claimed {
        return Ok(());
    }
    let words = &local.config.answers.continuation;
    let why = "its usage limit has reset";
    match type_continuation(
        local,
        &session,
        scene.dialog().map(|dialog| dialog.fingerprint()),
    ) {
        Ok(delivery) => automatic::report(
            local,
            &session,
            format!("sent “{words}” ({}): {why}", delivery.name()),
        ),
        Err(error) => local.tell(
            &session,
            News::Error(format!("“{words}” could not be sent after {why}: {error}")),
        ),
    }
    Ok(())
}

fn type_continuation(local: &Local, session: &Session, menu: Option<Digest>) -> Result<Delivery> {
    let deadline = local.deadline(TO_REST * 2);
    if let Some(menu) = menu {
        send::urgently(local, session, &Expect::Dialog(menu), LeaveLimit, &deadline)?
            .map_err(Error::from)?;
        let is_at_rest = || {
            observe::one(local, &session.id)
                .is_ok_and(|scene| scene.input().is_some() && scene.session.turn.is_at_rest())
        };
        deadline.at_most(TO_REST).until_true(is_at_rest);
    }
    let text = Text::prose(&local.config.answers.continuation);
    Ok(send::send_text(
        local,
        &Aim::new(&session.id, Expect::Stalled),
        &text,
        &deadline,
    )?
    .unless_refused()?
    .delivery)
}
