//! What the courier's threads share.

use std::sync::{Arc, Mutex};

use super::chats::Chats;
use super::order::Order;
use super::secrets::Secrets;
use crate::clock::{Cancel, Deadline};
use crate::config::{Config, Paths};
use crate::control::{Connect, Machine};
use crate::daemon::locked;
use crate::model::{Caller, News, Notice, Result, Time};
use crate::state::{ChatFiles, Pulse};

pub struct Base {
    connect: Arc<dyn Connect>,
    pub(super) pulse: Arc<Pulse>,
    pub(super) files: ChatFiles,
    pub(super) secrets: Secrets,
    pub(super) order: Order,
    pub(super) chats: Chats,
    /// Why updates could not be recorded, until the owner is told.
    write_problem: Mutex<Option<String>>,
}

impl Base {
    pub fn new(connect: Arc<dyn Connect>, pulse: Arc<Pulse>, paths: &Paths) -> Result<Self> {
        Ok(Self {
            connect,
            pulse,
            files: ChatFiles::open(&paths.state)?,
            secrets: Secrets::new(paths)?,
            order: Order::default(),
            chats: Chats::default(),
            write_problem: Mutex::default(),
        })
    }

    pub(super) fn machine(&self) -> Box<dyn Machine> {
        self.machine_for(Caller::Automatic)
    }

    pub(super) fn machine_for(&self, caller: Caller) -> Box<dyn Machine> {
        self.connect.connect(caller, &Cancel::default())
    }

    pub(super) fn settings(&self) -> Config {
        self.machine().settings()
    }

    pub(super) fn report<T>(&self, result: Result<T>) {
        if let Err(error) = result {
            self.pulse.complain(error);
        }
    }

    pub(super) fn note_write_problem(&self, problem: &str) {
        *locked(&self.write_problem) = Some(problem.to_owned());
    }

    pub(super) fn take_write_problem(&self) -> Option<String> {
        locked(&self.write_problem).take()
    }

    pub(super) fn announce(&self, news: News) -> Result<()> {
        self.machine().announce(&Notice::new(news, Time::now()))
    }

    /// Lets what is under way finish. The rest stays with Telegram, for the next run.
    pub fn stop(&self, deadline: &Deadline) {
        self.order.close(deadline);
    }
}
