use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::store::Store;
use super::table::{Slot, Table};
use crate::model::{
    AgentName, Failure, Host, Number, ProcessId, Result, Session, SessionId, State, Time,
};

const NUMBER_RESTS: Duration = Duration::from_secs(24 * 3600);

#[derive(Serialize, Deserialize)]
struct Holder {
    session: SessionId,
    ended: Option<Time>,
}

type Numbers = BTreeMap<Number, Holder>;

pub struct NewSession {
    pub id: SessionId,
    pub process: ProcessId,
    pub agent: Option<AgentName>,
}

impl Store {
    fn session_table(&self) -> Table<Session> {
        self.table("sessions")
    }

    fn ended_table(&self) -> Table<Session> {
        self.table("ended")
    }

    fn numbers(&self) -> Slot<Numbers> {
        self.slot("numbers")
    }

    pub fn session(&self, id: &SessionId) -> Option<Session> {
        self.session_table().get(id)
    }

    /// The session, or the one in which its conversation goes on.
    pub fn session_or_heir(&self, id: &SessionId) -> Option<Session> {
        self.session(id)
            .or_else(|| self.session(&self.ended_table().get(id)?.heir?))
    }

    /// A session that is running or has ended lately, for news that arrives after it has gone.
    pub fn session_or_ended(&self, id: &SessionId) -> Option<Session> {
        self.session_or_heir(id)
            .or_else(|| self.ended_table().get(id))
    }

    pub fn sessions(&self) -> Vec<Session> {
        self.session_table().all()
    }

    pub fn session_ids(&self) -> Vec<SessionId> {
        self.session_table()
            .keys()
            .into_iter()
            .map(SessionId)
            .collect()
    }

    pub fn session_numbered(&self, number: Number) -> Option<SessionId> {
        self.numbers()
            .get()
            .remove(&number)
            .map(|holder| holder.session)
    }

    /// Changes a session under the lock, and writes it only if it differs.
    pub fn update_session<R>(
        &self,
        id: &SessionId,
        change: impl FnOnce(&mut Session) -> R,
    ) -> Result<(Session, R)> {
        let _lock = self.lock_state()?;
        let before = self.session_table().read(id)?;
        let before = before.ok_or_else(|| Failure::NotFound.because("that session has ended"))?;
        let mut session = before.clone();
        let result = change(&mut session);
        if session != before {
            self.session_table().swap(id, &session)?;
        }
        Ok((session, result))
    }

    /// Applies a change to a session in hand, and takes the lock only if it makes a difference.
    pub fn revise_session(&self, session: Session, change: impl Fn(&mut Session)) -> Session {
        let mut changed = session.clone();
        change(&mut changed);
        if changed == session {
            return session;
        }
        self.update_session(&session.id, change)
            .map_or(changed, |(session, ())| session)
    }

    /// Records the sessions that are new, each under the lowest number that has rested for a day.
    pub fn add_sessions(&self, new: &[NewSession]) -> Result<()> {
        let _lock = self.lock_state()?;
        let mut numbers = self.numbers().read()?;
        if numbers.is_empty() {
            // The list may have been lost; the sessions know their own numbers.
            for session in self.sessions() {
                numbers.insert(
                    session.number,
                    Holder {
                        session: session.id,
                        ended: None,
                    },
                );
            }
        }
        numbers.retain(|_, holder| holder.ended.is_none_or(|at| at.elapsed() < NUMBER_RESTS));
        let mut added = Vec::new();
        let mut free = Number(1);
        for NewSession { id, process, agent } in new {
            // A record that cannot be read for now is left alone.
            if self.session_table().read(id) != Ok(None) {
                continue;
            }
            while numbers.contains_key(&free) {
                free.0 += 1;
            }
            let own = numbers.iter().find(|(_, holder)| holder.session == *id);
            let number = own.map_or(free, |(number, _)| *number);
            numbers.insert(
                number,
                Holder {
                    session: id.clone(),
                    ended: None,
                },
            );
            let fresh = Session::new(
                id.clone(),
                number,
                process.clone(),
                agent.clone(),
                Time::now(),
            );
            added.push(salvaged(fresh, &self.session_table().bytes(id)?));
        }
        self.numbers().put(&numbers)?;
        added
            .iter()
            .try_for_each(|session| self.session_table().put(&session.id, session))
    }

    /// Makes `new` the session in which `old` goes on, with its number, settings and queue.
    pub fn pass_on(
        &self,
        old: &SessionId,
        new: &NewSession,
        change: impl FnOnce(&mut Session),
    ) -> Result<()> {
        self.numbers().update(|numbers| {
            let Some(mut ended) = self
                .session(old)
                .filter(|_| !self.session_table().has(&new.id))
            else {
                return Ok(());
            };
            let mut heir = Session {
                id: new.id.clone(),
                process: new.process.clone(),
                ..ended.clone()
            };
            change(&mut heir);
            ended.heir = Some(new.id.clone());
            self.ended_table().put(old, &ended)?;
            self.session_table().put(&new.id, &heir)?;
            if let Some(mut queue) = self.queues().read(old)? {
                queue.hand_to(&new.id);
                self.queues().put(&new.id, &queue)?;
                self.queues().remove(old);
            }
            self.session_table().remove(old);
            numbers.insert(
                heir.number,
                Holder {
                    session: heir.id,
                    ended: None,
                },
            );
            Ok(())
        })?
    }

    pub fn end_sessions(&self, ended: &[&Session]) -> Result<()> {
        if ended.is_empty() {
            return Ok(());
        }
        self.numbers().update(|numbers| {
            for session in ended
                .iter()
                .filter(|session| self.session_table().has(&session.id))
            {
                let _ = self.ended_table().put(&session.id, session);
                self.session_table().remove(&session.id);
                // Scripts run agents by the thousand, and one that never asked anything was never shown.
                if session.host == Host::Headless
                    && session.turn.dialog_count() == 0
                    && session.turn.state() != State::Error
                {
                    numbers.remove(&session.number);
                }
                numbers
                    .entry(session.number)
                    .and_modify(|holder| holder.ended = Some(Time::now()));
            }
        })?;
        self.ended_table().sweep(NUMBER_RESTS, 200);
        Ok(())
    }
}

/// A fresh record, with each field of the damaged one that can still be read.
fn salvaged(fresh: Session, damaged: &[u8]) -> Session {
    if damaged.is_empty() {
        return fresh;
    }
    // If it cannot be told whether clients were shut out, they are.
    let mut session = Session {
        disconnected: true,
        ..fresh
    };
    for (name, value) in serde_json::from_slice::<Map<String, Value>>(damaged).unwrap_or_default() {
        if ["id", "number", "process", "agent"].contains(&name.as_str()) {
            continue;
        }
        let mut tried = json!(session);
        tried[name] = value;
        session = serde_json::from_value(tried).unwrap_or(session);
    }
    session
}
