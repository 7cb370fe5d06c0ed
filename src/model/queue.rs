//! A session's texts that are yet to be typed, in the order in which they were sent.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::error::{Failure, Result};
use super::ids::{SessionId, random_hex};
use super::intent::{Expect, Intent, Text};
use super::time::Time;

const MOST_TEXTS: usize = 200;
const MOST_BYTES: usize = 16 << 20;
/// A text that nobody was told would wait is confirmed again after this long.
const FRESH_FOR: Duration = Duration::from_secs(120);
const DEFERRED_FOR: Duration = Duration::from_secs(12 * 3600);

/// Comes back with each receipt. Only the front end that made it reads `context`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ticket {
    /// The same text under the same key is queued once.
    pub key: String,
    pub context: serde_json::Value,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Queued {
    pub key: String,
    pub intent: Intent<Text>,
    pub at: Time,
    pub stage: Stage,
    /// For a shell: return the command's output.
    pub wants_output: bool,
    /// With none, only a failure is reported, as news.
    pub context: Option<serde_json::Value>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    /// Its sender is waiting to hear what became of it.
    Fresh,
    /// Its sender has been told that it waits for the agent.
    Deferred,
    /// Recorded before its first byte. Whoever finds it so after a crash must not type it again.
    Started,
    /// It is running in a shell, and holds nothing up.
    Running,
}

impl Queued {
    /// For a sender who does not wait to hear what becomes of it.
    pub fn deferred(intent: Intent<Text>, at: Time) -> Result<Self> {
        Ok(Self {
            key: random_hex(8)?,
            intent,
            at,
            stage: Stage::Deferred,
            wants_output: false,
            context: None,
        })
    }

    pub fn is_stale(&self, now: Time) -> bool {
        let lasts = if self.stage == Stage::Deferred {
            DEFERRED_FOR
        } else {
            FRESH_FOR
        };
        now.since(self.at) > lasts
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Queue(Vec<Queued>);

impl Queue {
    pub fn push(&mut self, new: Queued) -> Result<()> {
        if self.0.iter().any(|queued| queued.key == new.key) {
            return Ok(());
        }
        let bytes: usize = self
            .0
            .iter()
            .chain([&new])
            .map(|queued| queued.intent.act.text.len())
            .sum();
        if self.0.len() >= MOST_TEXTS || bytes > MOST_BYTES {
            return Failure::Refused.err(format!(
                "too much is already waiting to be typed there: the limit is {MOST_TEXTS} texts or 16 MiB"
            ));
        }
        self.0.push(new);
        Ok(())
    }

    /// The one whose turn it is.
    pub fn head(&self) -> Option<&Queued> {
        self.0.iter().find(|queued| queued.stage != Stage::Running)
    }

    pub fn at(&self, stage: Stage) -> impl Iterator<Item = &Queued> {
        self.0.iter().filter(move |queued| queued.stage == stage)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Says whether it is still there.
    pub fn move_to(&mut self, key: &str, stage: Stage) -> bool {
        let Some(queued) = self.0.iter_mut().find(|queued| queued.key == key) else {
            return false;
        };
        queued.stage = stage;
        true
    }

    pub fn remove(&mut self, key: &str) {
        self.0.retain(|queued| queued.key != key);
    }

    /// Makes each text that has not been started need confirming.
    pub fn hold_back(&mut self) {
        for queued in self
            .0
            .iter_mut()
            .filter(|queued| queued.stage == Stage::Fresh)
        {
            queued.intent.aim.expects = Expect::Unseen;
        }
    }

    /// Drops what clients have queued.
    pub fn keep_owners(&mut self) {
        self.0
            .retain(|queued| queued.intent.by.client().is_none() || queued.stage == Stage::Started);
    }

    /// What was sent after a command such as `/clear` is meant for the conversation that it leaves.
    pub fn follow_command(&mut self, command: &Intent<Text>) {
        for queued in self
            .0
            .iter_mut()
            .filter(|queued| queued.intent.by == command.by)
        {
            if queued.intent.aim.expects == command.aim.expects {
                queued.intent.aim.expects = Expect::Anything;
            }
        }
    }

    /// For a conversation that goes on under another session's id.
    pub fn hand_to(&mut self, session: &SessionId) {
        for queued in &mut self.0 {
            queued.intent.aim.session = session.clone();
        }
    }
}
