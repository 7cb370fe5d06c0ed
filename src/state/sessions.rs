use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Slot, Store, Table};
use crate::model::{AgentName, Failure, Number, ProcessId, Result, Session, SessionId, Time};

const NUMBER_RESTS: Duration = Duration::from_secs(24 * 3600);

#[derive(Serialize, Deserialize)]
struct Holder {
    session: SessionId,
    ended: Option<Time>,
}

type Numbers = BTreeMap<Number, Holder>;

impl Store {
    fn session_table(&self) -> Table<Session> {
        self.table("sessions")
    }

    fn numbers(&self) -> Slot<Numbers> {
        self.slot("numbers")
    }

    pub fn session(&self, id: &SessionId) -> Option<Session> {
        self.session_table().get(id)
    }

    /// A session that is running or has ended lately, for news that arrives after it has gone.
    pub fn session_or_ended(&self, id: &SessionId) -> Option<Session> {
        self.session(id).or_else(|| self.table("ended").get(id))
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
        let _lock = self.lock()?;
        let before = self
            .session(id)
            .ok_or_else(|| Failure::NotFound.because("that session has ended"))?;
        let mut session = before.clone();
        let result = change(&mut session);
        if session != before {
            self.session_table().swap(id, &session)?;
        }
        Ok((session, result))
    }

    /// Records the sessions that are new, each under the lowest number that has rested for a day.
    pub fn add_sessions(&self, new: &[(SessionId, ProcessId, Option<AgentName>)]) -> Result<()> {
        let _lock = self.lock()?;
        let mut numbers = self.numbers().get();
        if numbers.is_empty() {
            // The list may have been lost; the sessions know their own numbers.
            let held = |session: Session| {
                (
                    session.number,
                    Holder {
                        session: session.id,
                        ended: None,
                    },
                )
            };
            numbers.extend(self.sessions().into_iter().map(held));
        }
        numbers.retain(|_, holder| holder.ended.is_none_or(|at| at.elapsed() < NUMBER_RESTS));
        let (mut added, mut free) = (Vec::new(), Number(1));
        for (id, process, agent) in new.iter().filter(|(id, ..)| self.session(id).is_none()) {
            while numbers.contains_key(&free) {
                free.0 += 1;
            }
            let number = numbers
                .iter()
                .find(|(_, holder)| holder.session == *id)
                .map_or(free, |(number, _)| *number);
            numbers.insert(
                number,
                Holder {
                    session: id.clone(),
                    ended: None,
                },
            );
            added.push(Session::new(
                id.clone(),
                number,
                process.clone(),
                agent.clone(),
            ));
        }
        self.numbers().put(&numbers)?;
        added
            .iter()
            .try_for_each(|session| self.session_table().put(&session.id, session))
    }

    pub fn end_sessions(&self, ended: &[&Session]) -> Result<()> {
        if ended.is_empty() {
            return Ok(());
        }
        let remembered = self.table("ended");
        self.numbers().update(|numbers| {
            for session in ended {
                let _ = remembered.put(&session.id, *session);
                self.session_table().remove(&session.id);
                numbers
                    .entry(session.number)
                    .and_modify(|holder| holder.ended = Some(Time::now()));
            }
        })?;
        remembered.sweep(NUMBER_RESTS, 200);
        Ok(())
    }
}
