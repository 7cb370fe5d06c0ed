//! Puts a script's or a client's question to the owner.

use std::time::Duration;

use super::local::Local;
use super::requests;
use super::views::Query;
use super::waiter::{self, Waited, Watch};
use crate::clock::Cancel;
use crate::config::tilde;
use crate::model::{
    Answer, Ask, Consent, Danger, Error, Failure, Offered, Outcome, Prompt, Question, Request,
    Result, Session, Time,
};

/// By the wall clock, which also runs while the machine sleeps.
struct Timer<'a> {
    cancel: &'a Cancel,
    started: Time,
    patience: Duration,
}

impl Watch for Timer<'_> {
    fn is_over(&mut self) -> Option<Outcome> {
        if self.cancel.is_set() {
            return Some(Outcome::Withdrawn);
        }
        (!self.started.is_within(self.patience)).then_some(Outcome::TimedOut)
    }
}

pub fn ask(local: &Local, query: &Query) -> Result<Answer> {
    let Query {
        question,
        options,
        takes_words,
        patience,
    } = query;
    if question.trim().is_empty()
        || options.len() > 90
        || options.iter().any(|option| option.trim().is_empty())
    {
        return Failure::Usage.err("give a question, and at most 90 options, none of them empty");
    }
    let ask = if options.is_empty() && !takes_words {
        Ask::Confirm
    } else {
        let mut seen = std::collections::HashSet::new();
        let options = options
            .iter()
            .filter(|option| seen.insert(*option))
            .map(Offered::new)
            .collect();
        Ask::Questions(vec![Question {
            text: String::new(),
            options,
            several: false,
            takes_words: *takes_words,
        }])
    };
    put_to_owner(local, Prompt::new(ask, question), None, *patience)
}

/// Whether the owner lets a client go ahead with what the guard holds. With the phone out of reach,
/// they do not.
pub fn owner_releases(
    local: &Local,
    session: Option<&Session>,
    line: &str,
    reason: &str,
) -> Result<bool> {
    let Some(client) = local.caller.client().filter(|_| local.store.is_in_touch()) else {
        return Ok(false);
    };
    let place = session.map_or(String::new(), |session| {
        format!(" in {} ({})", session.label(), tilde(&session.cwd))
    });
    let prompt = Prompt::new(
        Ask::Confirm,
        format!("{} wants to run this{place}:\n{line}", client.name),
    );
    match put_to_owner(
        local,
        prompt,
        Some(Danger {
            reason: reason.into(),
            held: true,
        }),
        None,
    ) {
        Err(error) if error.kind == Failure::TimedOut => Ok(false),
        answer => Ok(answer? == Answer::Allow),
    }
}

/// Lets a held command through if the owner has confirmed it, or does so now for a client.
pub fn release(
    local: &Local,
    session: Option<&Session>,
    line: &str,
    reason: &str,
    consent: Consent,
) -> Result<()> {
    let agreed = (local.caller.is_owner() && consent.releases(line))
        || owner_releases(local, session, line, reason)?;
    log_hold(local, session, agreed);
    if agreed {
        Ok(())
    } else {
        Failure::Held.err(reason)
    }
}

pub fn log_hold(local: &Local, session: Option<&Session>, was_released: bool) {
    local.log(
        session,
        if was_released {
            "released a held command"
        } else {
            "was refused a held command"
        },
    );
}

fn put_to_owner(
    local: &Local,
    prompt: Prompt,
    danger: Option<Danger>,
    patience: Option<Duration>,
) -> Result<Answer> {
    if !local.store.has_poller() {
        return Err(no_poller());
    }
    let request = Request {
        danger,
        ..requests::draft(None, prompt, waiter::own_route()?)?
    };
    let patience = patience.unwrap_or(local.config.answers.reply_timeout.0);
    let mut timer = Timer {
        cancel: &local.cancel,
        started: Time::now(),
        patience,
    };
    let (request, waited) = waiter::wait_on(local, request, &mut timer)?;
    match waited {
        Waited::Answered { answer, .. } => Ok(answer),
        Waited::Over(outcome) => {
            local.store.close_request(&request, outcome.clone(), None);
            if outcome == Outcome::TimedOut {
                Failure::TimedOut.err("no answer came in time")
            } else {
                Failure::Failed.err("interrupted")
            }
        }
        Waited::Closed => Failure::Failed.err("the request was withdrawn"),
    }
}

pub fn no_poller() -> Error {
    Failure::NoPoller.because("ac-poll is not running; start it, or run `ac-ctl service install`")
}
