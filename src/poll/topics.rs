//! A topic for each project, where the chat has topics; and chats that have moved.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::locked;
use super::outbox::{Address, Outbox};
use crate::chat::Post;
use crate::control::Caller;
use crate::model::{ChatId, SessionId, TopicId, text};
use crate::state::Slot;
use crate::telegram::{self, ApiError};

/// A chat's kind, and our rights in it, can change.
const RECHECK: Duration = Duration::from_secs(600);

#[derive(Default)]
pub struct Topics {
    /// Whether each chat takes topics, and when that was learnt. Held while one is made, so that it is made once.
    usable: Mutex<HashMap<ChatId, (bool, Instant)>>,
}

impl Outbox {
    fn topics_of(&self, chat: ChatId) -> Slot<BTreeMap<PathBuf, TopicId>> {
        self.shared.control().store.slot(&format!("topics{chat}"))
    }

    pub fn project_of(&self, chat: ChatId, topic: TopicId) -> Option<PathBuf> {
        self.topics_of(chat)
            .get()
            .into_iter()
            .find(|(_, known)| *known == topic)
            .map(|(project, _)| project)
    }

    /// Made on demand. With none, the post goes to the chat itself.
    pub fn topic_of(&self, chat: ChatId, session: &SessionId) -> Option<TopicId> {
        let control = self.shared.control();
        if !control.config.telegram.topics || (chat.0 > 0 && !self.me.has_topics_enabled) {
            return None;
        }
        let project = control.project_root(&control.store.session_or_ended(session)?);
        let mut usable = locked(&self.topics.usable);
        if usable
            .get(&chat)
            .is_none_or(|(_, learnt)| learnt.elapsed() > RECHECK)
        {
            let is_forum = || {
                self.bot
                    .call::<telegram::Chat>("getChat", json!({"chat_id": chat}))
                    .ok()
                    .map(|chat| chat.is_forum)
            };
            usable.insert(chat, (chat.0 > 0 || is_forum()?, Instant::now()));
        }
        let slot = self.topics_of(chat);
        if let known @ Some(_) = slot
            .get()
            .get(&project)
            .copied()
            .filter(|_| usable[&chat].0)
        {
            return known;
        }
        usable[&chat].0.then_some(())?;

        let configured = control
            .config
            .project_of(&project)
            .map(|(name, _)| name.clone());
        let name = configured.unwrap_or_else(|| {
            project
                .file_name()
                .map_or("/".into(), |name| name.to_string_lossy().into())
        });
        match self.bot.call::<Value>(
            "createForumTopic",
            json!({"chat_id": chat, "name": text::brief(&name, 100)}),
        ) {
            Ok(made) => {
                let topic = TopicId(made["message_thread_id"].as_i64()?);
                slot.update(|topics| topics.insert(project, topic))
                    .ok()
                    .map(|_| topic)
            }
            Err(error) => {
                self.shared
                    .complain(format_args!("cannot make a topic in chat {chat}: {error}"));
                usable.insert(chat, (error.is_passing(), Instant::now()));
                None
            }
        }
    }

    /// Whether the refusal was about the address, which has now been put right.
    pub fn redirect(&self, address: &mut Address, part: &Post, error: &ApiError) -> bool {
        if let Some(moved) = error.moved_to.filter(|moved| *moved != address.chat) {
            self.follow_move(address.chat, moved);
            *address = self.address(moved, part);
            return true;
        }
        let is_lost = [
            "thread not found",
            "topic_closed",
            "topic_deleted",
            "not a forum",
        ]
        .iter()
        .any(|words| error.says(words));
        let Some(lost) = address.topic.filter(|_| is_lost) else {
            return false;
        };
        let _ = self
            .topics_of(address.chat)
            .update(|topics| topics.retain(|_, topic| *topic != lost));
        // A topic is made anew once. If that one fails too, the chat itself is used for a while.
        if std::mem::replace(&mut address.redirected, true) {
            locked(&self.topics.usable).insert(address.chat, (false, Instant::now()));
        }
        address.topic = self
            .address(address.chat, part)
            .topic
            .filter(|topic| *topic != lost);
        true
    }

    /// A group that becomes a supergroup gets a new id.
    pub fn follow_move(&self, old: ChatId, new: ChatId) {
        let control = self.shared.control().acting_as(Caller::Desk);
        let ids = control
            .config
            .telegram
            .allowed_chat_ids
            .iter()
            .map(|chat| if *chat == old { new.0 } else { chat.0 });
        match control
            .set_setting("telegram.allowed_chat_ids", ids.collect())
            .and_then(|()| self.shared.control().reloaded())
        {
            Ok(reloaded) => *locked(&self.shared.control) = reloaded,
            Err(error) => self
                .shared
                .complain(format_args!("chat {old} has become {new}: {error}")),
        }
    }
}
