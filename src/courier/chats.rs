//! What the threads that serve each chat share. An event is acknowledged once every chat has had it.

use std::collections::{HashMap, HashSet};
use std::sync::Mutex;
use std::time::Duration;

use crate::control::{EventKey, Machine};
use crate::daemon::locked;
use crate::model::ChatId;

#[derive(Default)]
pub struct Chats {
    /// Whether each chat that has taken an event is done with it.
    taken: Mutex<HashMap<EventKey, HashMap<ChatId, bool>>>,
    /// A long silence of which these chats are yet to hear.
    silences: Mutex<HashMap<ChatId, Duration>>,
}

impl Chats {
    pub fn is_taken(&self, key: &EventKey, chat: ChatId) -> bool {
        locked(&self.taken)
            .get(key)
            .is_some_and(|chats| chats.contains_key(&chat))
    }

    pub fn take(&self, key: &EventKey, chat: ChatId) {
        locked(&self.taken)
            .entry(key.clone())
            .or_default()
            .insert(chat, false);
    }

    /// Only now can it go: a crash before this repeats an event, and never loses one.
    pub fn finish(&self, machine: &dyn Machine, key: &EventKey, chat: ChatId) {
        let mut taken = locked(&self.taken);
        taken.entry(key.clone()).or_default().insert(chat, true);
        if taken
            .get(key)
            .is_some_and(|chats| is_done(machine, key, chats))
            && machine.acknowledge(key)
        {
            taken.remove(key);
        }
    }

    /// For events that a read-only disk has kept, or whose last chat has left the settings.
    pub fn sweep(&self, machine: &dyn Machine, present: &HashSet<EventKey>) {
        locked(&self.taken).retain(|key, chats| {
            let is_uploading = chats.values().any(|is_done| !is_done);
            is_uploading
                || (present.contains(key)
                    && !(is_done(machine, key, chats) && machine.acknowledge(key)))
        });
    }

    pub fn note_silence(&self, chats: &[ChatId], silence: Duration) {
        locked(&self.silences).extend(chats.iter().map(|chat| (*chat, silence)));
    }

    pub fn take_silence(&self, chat: ChatId) -> Option<Duration> {
        locked(&self.silences).remove(&chat)
    }
}

/// News is for every chat, and a receipt for one.
fn is_done(machine: &dyn Machine, key: &EventKey, chats: &HashMap<ChatId, bool>) -> bool {
    match key {
        EventKey::News(_) => machine
            .settings()
            .telegram
            .allowed_chat_ids
            .iter()
            .all(|chat| chats.get(chat) == Some(&true)),
        EventKey::Receipt(_) => chats.values().all(|is_done| *is_done),
    }
}
