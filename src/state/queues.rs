//! Each session's queue is one file, which exists while anything is in it.

use std::collections::VecDeque;

use super::bell::Topic;
use super::store::Store;
use super::table::{Slot, Table};
use crate::model::{Queue, Queued, Result, SessionId};

/// More than a chat can have unconfirmed at once.
const KEYS_REMEMBERED: usize = 200;

impl Store {
    pub(super) fn queues(&self) -> Table<Queue> {
        self.table("queues")
    }

    /// The keys of texts that have left their queue, so that none is queued again after a crash.
    fn finished_keys(&self) -> Slot<VecDeque<String>> {
        self.slot("typed")
    }

    pub fn queue(&self, session: &SessionId) -> Queue {
        self.queues().get(session).unwrap_or_default()
    }

    pub fn sessions_with_queues(&self) -> Vec<SessionId> {
        self.queues().keys().into_iter().map(SessionId).collect()
    }

    pub fn enqueue(&self, queued: Queued) -> Result<()> {
        let session = queued.intent.aim.session.clone();
        self.update_queue(&session, |queue| {
            if self.finished_keys().read()?.contains(&queued.key) {
                Ok(())
            } else {
                queue.push(queued)
            }
        })??;
        self.nudge(&[Topic::Queues]);
        Ok(())
    }

    pub fn dequeue(&self, session: &SessionId, key: &str) -> Result<()> {
        self.update_queue(session, |queue| {
            let mut keys = self.finished_keys().read()?;
            keys.push_front(key.to_owned());
            keys.truncate(KEYS_REMEMBERED);
            self.finished_keys().swap(&keys)?;
            queue.remove(key);
            Ok(())
        })?
    }

    pub fn update_queue<R>(
        &self,
        session: &SessionId,
        change: impl FnOnce(&mut Queue) -> R,
    ) -> Result<R> {
        let _lock = self.lock_state()?;
        let table = self.queues();
        let mut queue = table.read(session)?.unwrap_or_default();
        let result = change(&mut queue);
        if queue.is_empty() {
            table.remove(session);
        } else {
            table.swap(session, &queue)?;
        }
        Ok(result)
    }
}
