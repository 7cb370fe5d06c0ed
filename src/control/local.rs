//! This machine, as one caller has it.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::rights;
use super::secret_values::Memory;
use crate::agent::Agents;
use crate::clock::{Cancel, Deadline};
use crate::config::{Config, Paths};
use crate::model::{
    Caller, Failure, Logged, News, Notice, Pane, Refusal, Result, Right, Session, SessionId, Time,
};
use crate::state::{self, Bells, Store};
use crate::terminal::{self, Backend};

/// Cheap to clone.
#[derive(Clone)]
pub struct Local {
    pub paths: Arc<Paths>,
    pub config: Arc<Config>,
    pub agents: Arc<Agents>,
    pub store: Store,
    pub caller: Caller,
    pub cancel: Cancel,
    pub watch: Arc<Watch>,
}

/// What the threads of `ac-poll` share. In any other process it stays silent and empty.
#[derive(Default)]
pub struct Watch {
    pub bells: Bells,
    pub sessions: Mutex<Option<Vec<Session>>>,
    pub(super) secrets: Mutex<Memory>,
}

impl Local {
    pub fn open(paths: Paths, config: Config, caller: Caller) -> Result<Self> {
        Ok(Self {
            store: state::open(&paths.state)?,
            agents: Arc::new(Agents::new(&config)),
            paths: Arc::new(paths),
            config: Arc::new(config),
            caller,
            cancel: Cancel::default(),
            watch: Arc::default(),
        })
    }

    pub fn acting_as(&self, caller: Caller) -> Self {
        Self {
            caller,
            ..self.clone()
        }
    }

    pub fn with_settings(&self, config: Config) -> Self {
        Self {
            agents: Arc::new(Agents::new(&config)),
            config: Arc::new(config),
            ..self.clone()
        }
    }

    pub fn deadline(&self, patience: Duration) -> Deadline {
        Deadline::new(patience, &self.cancel)
    }

    pub(super) fn require(&self, right: Right, session: Option<&Session>) -> Result<()> {
        rights::check(&self.caller, right, session, self.config.api.may_approve)
            .map_err(|why| Refusal::new(why).into())
    }

    /// The record of a session that has not been found to have ended.
    pub(super) fn living(&self, id: &SessionId) -> Result<Session> {
        self.store.session_or_heir(id).ok_or_else(|| {
            let label = self
                .store
                .session_or_ended(id)
                .map_or("that session".into(), |ended| ended.label());
            Failure::NotFound.because(format!("{label} has ended"))
        })
    }

    pub(super) fn backend(&self, pane: &Pane) -> Box<dyn Backend> {
        terminal::backend(&pane.server, &self.config.terminal)
    }

    pub(super) fn log(&self, session: Option<&Session>, action: impl Into<String>) {
        self.store.log(
            session,
            Logged::Acted {
                action: action.into(),
                by: self.caller.to_string(),
            },
        );
    }

    /// `ac-poll` may be running on good settings while ours cannot be read.
    pub(super) fn has_chat(&self) -> bool {
        !self.config.telegram.allowed_chat_ids.is_empty() || self.store.was_lately_in_touch()
    }

    pub(super) fn tell(&self, session: &Session, news: News) {
        self.post(&notice_about(session, news));
    }

    /// News is kept only if there is a chat for it to go to.
    pub(super) fn post(&self, notice: &Notice) {
        if self.has_chat()
            && let Err(error) = self.store.notify(notice)
        {
            self.store.log_problem(error);
        }
    }
}

pub fn notice_about(session: &Session, news: News) -> Notice {
    Notice {
        session: Some(session.id.clone()),
        reply: session.conversation(),
        ..Notice::new(news, Time::now())
    }
}
