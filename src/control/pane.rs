//! A real session under its lock, for an action to be performed on.

use std::time::Duration;

use super::act::{Scene, Seat};
use super::focus::Focus;
use super::local::Local;
use super::{desk, look, requests, waiter};
use crate::clock::Deadline;
use crate::model::{
    Answer, Ask, Delivery, Failure, Key, Outcome, Pane, Pick, Result, Session, Stage, Time,
};
use crate::state::{Lock, LockName, Topic};
use crate::terminal::{Brackets, Depth, Recording};

/// Longer than any one action holds a pane.
const LOCK_PATIENCE: Duration = Duration::from_secs(45);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Priority {
    /// An answer, keys or Stop.
    Urgent,
    Text,
}

/// Where a command's output will be read from.
pub enum Watching {
    Stream(Box<dyn Recording>),
    /// With the screen and its history as they were before Enter.
    Screen(String),
}

pub struct LockedPane<'a> {
    local: &'a Local,
    /// As the last look found it.
    session: Session,
    /// The queued text that is being typed.
    pub queued: Option<&'a str>,
    /// How many lines of a command's output are wanted.
    pub output: Option<usize>,
    watching: Watching,
    _lock: Lock,
}

impl<'a> LockedPane<'a> {
    pub fn lock(
        local: &'a Local,
        session: &Session,
        priority: Priority,
        deadline: &Deadline,
    ) -> Result<Self> {
        let patience = deadline.left().clamp(Duration::from_secs(1), LOCK_PATIENCE);
        let turnstile = local
            .store
            .lock(LockName::Turnstile(session.number), patience)?;
        // Text only passes through. An urgent action keeps the next text out while it waits.
        let _turnstile = (priority == Priority::Urgent).then_some(turnstile);
        let lock = local.store.lock(LockName::Pane(session.number), patience)?;
        Ok(Self {
            local,
            session: session.clone(),
            queued: None,
            output: None,
            watching: Watching::Screen(String::new()),
            _lock: lock,
        })
    }

    /// Lets go of the lock.
    pub fn into_watch(self) -> Watching {
        self.watching
    }

    fn pane(&self) -> Result<&Pane> {
        self.session.pane.as_ref().ok_or_else(|| {
            Failure::Refused.because(format!("{} has no terminal", self.session.label()))
        })
    }
}

impl Seat for LockedPane<'_> {
    fn now(&self) -> Time {
        Time::now()
    }

    fn pause(&mut self, length: Duration) {
        std::thread::sleep(length);
    }

    fn look(&mut self) -> Result<Scene> {
        let mut scene = look::scene(self.local, &self.session.id)?;
        self.session.clone_from(&scene.session);
        // Only here are keys pressed, so only here is the keymap read.
        let Session { links, cwd, .. } = &self.session;
        if let (Some(agent), Some(view), Some(home)) = (
            self.local.agents.of(&self.session),
            &mut scene.agent,
            &links.home,
        ) {
            agent.rebind(&mut view.typing, home, cwd);
        }
        Ok(scene)
    }

    fn focus(&mut self) -> Focus {
        Focus::now(&self.session)
    }

    fn is_unattended(&mut self) -> bool {
        let session = self.local.store.session(&self.session.id);
        desk::may_go_on(self.local, session.as_ref().unwrap_or(&self.session))
    }

    fn clients_may_approve(&self) -> bool {
        self.local.config.api.may_approve
    }

    fn record(&mut self, change: &dyn Fn(&mut Session)) -> Result<()> {
        self.local.store.update_session(&self.session.id, change)?;
        if self.session.is_agent() {
            self.local.store.nudge(&[Topic::Sessions]);
        }
        Ok(())
    }

    fn begin(&mut self) -> Result<()> {
        let Some(key) = self.queued else {
            return Ok(());
        };
        let is_there = self
            .local
            .store
            .update_queue(&self.session.id, |queue| queue.move_to(key, Stage::Started))?;
        if is_there {
            Ok(())
        } else {
            Failure::Refused.err("it has been taken out of the queue")
        }
    }

    fn watch_output(&mut self) {
        let (Some(lines), Ok(pane)) = (self.output, self.pane()) else {
            return;
        };
        let recording = self
            .local
            .store
            .pipe_folder()
            .ok()
            .and_then(|folder| self.local.backend(pane).record(pane, &folder));
        self.watching = recording.map_or_else(
            || {
                let before = look::capture(self.local, &self.session.id, Depth::Lines(lines));
                Watching::Screen(
                    before
                        .map(|capture| capture.screen.text())
                        .unwrap_or_default(),
                )
            },
            Watching::Stream,
        );
    }

    fn press(&mut self, keys: &[Key]) -> Result<()> {
        let pane = self.pane()?;
        self.local.backend(pane).press(pane, keys)
    }

    fn paste(&mut self, text: &str, brackets: Brackets) -> Result<()> {
        let pane = self.pane()?;
        self.local.backend(pane).paste(pane, text, brackets)
    }

    /// Through the hook that holds its finished turn, or else by the agent's own route.
    fn hand_over(&mut self, text: &str) -> Result<Delivery> {
        let open = requests::open(self.local);
        if let Some(held) =
            requests::of(&open, &self.session).find(|request| request.prompt.ask == Ask::Reply)
        {
            return match waiter::offer(self.local, held, &Answer::Picks(vec![Pick::words(text)])) {
                Ok(Outcome::Taken(_)) => Ok(Delivery::Submitted),
                Ok(_) => Failure::Failed.err("the hook that holds its turn did not answer"),
                Err(error) => Failure::Refused.err(error.message),
            };
        }
        let agent = self.local.agents.of(&self.session);
        let agent =
            agent.ok_or_else(|| Failure::Refused.because("its agent is no longer declared"))?;
        agent
            .deliver(&self.session, text)
            .map(|()| Delivery::Queued)
    }

    fn close(&mut self) -> Result<()> {
        let pane = self.pane()?;
        self.local.backend(pane).close(pane)
    }
}
