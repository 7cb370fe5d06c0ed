//! Sessions stalled at a usage limit, and typing the continuation once it has reset.

use std::collections::BTreeMap;
use std::time::Duration;

use super::hands::Hands;
use super::{Control, Right};
use crate::agent;
use crate::model::{Digest, Meaning, Reading, Result, Resume, Session, Stall, State, Time, text};

const AFTER_RESET: Duration = Duration::from_secs(60);
/// An agent that says it will resume has been seen to take 80 s. It gets far longer.
const ITS_CHANCE: Duration = Duration::from_secs(300);
const CARD_OUTLASTS: Duration = Duration::from_secs(10 * 60);
const MOST_RESUMES: u32 = 3;

/// An agent with its settings directory, and its sessions that are stalled.
pub struct Account {
    pub key: Digest,
    pub title: String,
    pub stalled: Vec<Session>,
}

impl Account {
    pub fn resets_at(&self) -> Option<Time> {
        self.stalled
            .iter()
            .filter_map(|session| session.stall.as_ref()?.resets_at)
            .max()
    }
}

pub(super) fn stall(session: &mut Session, resets_at: Option<Time>, resume: Resume, now: Time) {
    let stall = session.stall.get_or_insert(Stall {
        noticed: now,
        resets_at,
        resume,
    });
    // A hook's time is exact, where the screen's may be rounded.
    stall.resets_at = resets_at.or(stall.resets_at);
}

/// Keeps the stall in step with the screen.
pub(super) fn follow(session: &mut Session, reading: Option<&Reading>, now: Time) {
    let moved_on = match session.state {
        State::Working => {
            session.heard.is_none() || now.since(session.since) > Duration::from_secs(5)
        }
        State::Idle | State::Done | State::Error => {
            now.since(session.since) > Duration::from_secs(5)
        }
        _ => false,
    };
    if moved_on {
        session.stall = None;
    }
    let Some(reading) = reading
        .filter(|reading| reading.state == State::Limited && session.state == State::Limited)
    else {
        return;
    };
    if session
        .stall
        .as_ref()
        .is_none_or(|stall| stall.resets_at.is_none())
    {
        stall(
            session,
            reading
                .trouble
                .as_ref()
                .and_then(|words| agent::reset_time(words, &now.local())),
            reading.resume,
            now,
        );
    }
    if let Some(stall) = session
        .stall
        .as_mut()
        .filter(|stall| matches!(stall.resume, Resume::Ours | Resume::Its))
    {
        // Around the reset the agent's promise leaves the screen a moment before it acts on it.
        let is_about_to = stall.resume == Resume::Its
            && stall.resets_at.is_some_and(|reset| now >= reset)
            && reading.dialog.is_none();
        if !is_about_to || reading.resume == Resume::Cancelled {
            stall.resume = reading.resume;
        }
    }
}

impl Control {
    pub fn accounts(&self, sessions: &[Session]) -> Vec<Account> {
        let mut accounts: BTreeMap<Digest, Account> = BTreeMap::new();
        // A session that stays stalled long after its reset must not keep the next limit from making a new card.
        let is_current = |stall: &Stall| {
            stall
                .resets_at
                .is_none_or(|at| Time::now() < at + CARD_OUTLASTS)
        };
        for session in sessions
            .iter()
            .filter(|session| session.stall.as_ref().is_some_and(is_current))
        {
            let Some(agent) = self.agents.of(session) else {
                continue;
            };
            let home = session
                .links
                .home
                .as_deref()
                .map(text::tilde)
                .unwrap_or_default();
            let key = Digest::of(&[agent.name(), &home]);
            let title = format!("{} {home}", agent.title()).trim_end().to_owned();
            accounts
                .entry(key.clone())
                .or_insert(Account {
                    key,
                    title,
                    stalled: Vec::new(),
                })
                .stalled
                .push(session.clone());
        }
        accounts.into_values().collect()
    }

    /// When we will type the continuation, if we will.
    pub fn resumes_at(&self, session: &Session) -> Option<Time> {
        let stall = session.stall.as_ref().filter(|_| {
            self.config.answers.auto_resume_after_limit && session.resumes < MOST_RESUMES
        })?;
        let wait = match stall.resume {
            Resume::Ours => AFTER_RESET,
            Resume::Its => ITS_CHANCE,
            Resume::Cancelled | Resume::Tried => return None,
        };
        // A limit that names a time gone by, again and again, must not use up the tries at once.
        Some((stall.resets_at? + wait).max(stall.noticed + AFTER_RESET * session.resumes))
    }

    pub fn set_resume(&self, session: &Session, wanted: bool) -> Result<()> {
        self.may(Right::Configure, Some(session))?;
        let resume = if wanted {
            Resume::Ours
        } else {
            Resume::Cancelled
        };
        self.store.update_session(&session.id, |session| {
            session
                .stall
                .iter_mut()
                .for_each(|stall| stall.resume = resume)
        })?;
        self.log(
            Some(session),
            if wanted {
                "turned its resume on"
            } else {
                "cancelled its resume"
            },
        );
        self.store.nudge();
        Ok(())
    }

    /// Types the continuation if it is due and the session is still stalled, at most once for each stall.
    pub fn resume(&self, session: &Session) -> Result<()> {
        let observed = self.observe_one(session)?;
        let (_, claimed) = self.store.update_session(&session.id, |session| {
            let due = session.state == State::Limited
                && self.resumes_at(session).is_some_and(|at| at <= Time::now());
            if let Some(stall) = session.stall.as_mut().filter(|_| due) {
                stall.resume = Resume::Tried;
                session.resumes += 1;
            }
            due
        })?;
        if !claimed {
            return Ok(());
        }
        if let Some(dialog) = observed.reading.and_then(|reading| reading.dialog) {
            let _lock = self.lock_pane(session)?;
            let hands = Hands {
                control: self,
                session,
                fingerprint: &dialog.fingerprint(),
            };
            hands.pick(
                "a plain way to stop",
                |choice| choice.meaning == Meaning::Wait,
                false,
            )?;
            std::thread::sleep(Duration::from_secs(1));
        }
        self.nudge_on(
            session,
            &self.config.answers.continuation,
            "its usage limit has reset",
        );
        Ok(())
    }
}
