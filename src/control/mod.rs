//! The verbs, each written once with all its safety checks. Every front end goes through them.

mod anchor;
mod answer;
mod ask;
mod attention;
mod authority;
mod automatic;
mod dialogs;
mod files;
mod hands;
mod hook;
mod keyboard;
mod keys;
mod limits;
mod prompts;
mod run;
mod send;
mod survey;
mod tab;
mod target;
mod wait;
mod waiter;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

pub use anchor::Plan;
pub use attention::Observed;
pub use authority::{Caller, Consent, Right};
pub use files::Attachment;
pub use keyboard::DESK_INPUT;
pub use limits::Account;
pub use run::{Ending, Run};
pub use send::{Delivery, Sent, Text};
pub use survey::Survey;
pub use tab::NewTab;
pub use wait::Until;

use crate::agent::Agents;
use crate::config::{Config, Paths};
use crate::model::{Failure, Logged, Pane, Result, Session};
use crate::state::Store;
use crate::terminal::{self, Backend};

/// Cheap to clone.
#[derive(Clone)]
pub struct Control {
    pub paths: Arc<Paths>,
    pub config: Arc<Config>,
    pub agents: Arc<Agents>,
    pub store: Store,
    pub caller: Caller,
    /// Once set, every wait ends.
    pub cancelled: Arc<AtomicBool>,
}

impl Control {
    pub fn new(paths: Paths, config: Config) -> Result<Self> {
        let (store, agents) = (Store::open(&paths.state)?, Arc::new(Agents::new(&config)));
        let (paths, config) = (Arc::new(paths), Arc::new(config));
        Ok(Self {
            paths,
            config,
            agents,
            store,
            caller: Caller::Desk,
            cancelled: Arc::default(),
        })
    }

    pub fn acting_as(&self, caller: Caller) -> Self {
        Self {
            caller,
            ..self.clone()
        }
    }

    /// The same, with the settings as they are on disk now.
    pub fn reloaded(&self) -> Result<Self> {
        let config = Config::load(&self.paths.config)?;
        Ok(Self {
            agents: Arc::new(Agents::new(&config)),
            config: Arc::new(config),
            ..self.clone()
        })
    }

    /// For when the settings cannot be read: nothing automatic happens.
    pub fn without_settings(&self) -> Self {
        let mut config = Config::default();
        config.answers.auto_continue = false;
        Self {
            config: Arc::new(config),
            ..self.clone()
        }
    }

    pub fn set_away(&self, away: bool) -> Result<()> {
        self.may(Right::Configure, None)?;
        self.store.set_away(away)?;
        self.log(
            None,
            if away {
                "turned away on"
            } else {
                "turned away off"
            },
        );
        Ok(())
    }

    pub fn set_setting(&self, key: &str, value: toml_edit::Value) -> Result<()> {
        self.may(Right::Configure, None)?;
        let _lock = self.store.lock_named("settings", Duration::from_secs(5))?;
        crate::config::set(&self.paths.config, key, value)?;
        self.log(None, format!("set {key}"));
        self.store.nudge();
        Ok(())
    }

    pub fn is_cancelled(&self) -> bool {
        self.cancelled.load(Ordering::Relaxed)
    }

    fn backend(&self, pane: &Pane) -> Box<dyn Backend> {
        terminal::backend(&pane.server, &self.config.terminal)
    }

    fn log(&self, session: Option<&Session>, action: impl Into<String>) {
        self.store.log(
            session,
            Logged::Acted {
                action: action.into(),
                by: self.caller.to_string(),
            },
        );
    }

    /// Tries until `attempt` has something, often at first and then less so. `None` when `patience` runs out.
    fn retry<T>(
        &self,
        patience: Duration,
        mut attempt: impl FnMut() -> Result<Option<T>>,
    ) -> Result<Option<T>> {
        let started = Instant::now();
        loop {
            if let Some(found) = attempt()? {
                return Ok(Some(found));
            }
            if self.is_cancelled() {
                return Failure::Failed.err("interrupted");
            }
            let left = patience.saturating_sub(started.elapsed());
            if left.is_zero() {
                return Ok(None);
            }
            std::thread::sleep(
                (started.elapsed() / 10)
                    .clamp(Duration::from_millis(2), Duration::from_millis(200))
                    .min(left),
            );
        }
    }
}
