//! A topic for each project, where the chat has topics; and chats that have moved.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::outbox::{Address, Outbox};
use crate::chat::Post;
use crate::config::Config;
use crate::daemon::locked;
use crate::model::{Caller, ChatId, SessionId, TopicId, mask, text};
use crate::state::Slot;
use crate::telegram::{self, ApiError, Method, Trouble};

/// A chat's kind, and our rights in it, can change.
const RECHECK: Duration = Duration::from_secs(600);

impl Outbox {
    fn topics_of(&self, chat: ChatId) -> Slot<BTreeMap<PathBuf, TopicId>> {
        self.base.files.topics(chat)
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
        let machine = self.base.machine();
        let settings = machine.settings();
        if !settings.telegram.topics || (chat.0 > 0 && !self.me.has_topics_enabled) {
            return None;
        }
        let project = machine.project_root(&machine.session(session)?);
        let mut has_topics = locked(&self.has_topics);
        if has_topics
            .get(&chat)
            .is_none_or(|(_, learnt)| learnt.elapsed() > RECHECK)
        {
            let is_forum = chat.0 > 0
                || self
                    .bot
                    .call::<telegram::Chat>(Method::GetChat, json!({"chat_id": chat}))
                    .ok()?
                    .is_forum;
            has_topics.insert(chat, (is_forum, Instant::now()));
        }
        has_topics.get(&chat).filter(|(has, _)| *has)?;
        let topics = self.topics_of(chat);
        if let Some(known) = topics.get().get(&project) {
            return Some(*known);
        }
        match self.bot.call::<Value>(
            Method::CreateForumTopic,
            json!({"chat_id": chat, "name": topic_name(&settings, &project)}),
        ) {
            Ok(made) => {
                let topic = TopicId(made["message_thread_id"].as_i64()?);
                topics
                    .update(|topics| topics.insert(project, topic))
                    .ok()
                    .map(|_| topic)
            }
            Err(error) => {
                self.base
                    .pulse
                    .complain(format_args!("cannot make a topic in chat {chat}: {error}"));
                has_topics.insert(chat, (error.is_passing(), Instant::now()));
                None
            }
        }
    }

    /// Whether the refusal was about the address, which has now been put right.
    pub fn redirect(&self, address: &mut Address, part: &Post, error: &ApiError) -> bool {
        match (error.kind, address.topic) {
            (Trouble::Moved(moved), _) if moved != address.chat => {
                self.follow_move(address.chat, moved);
                *address = self.address(moved, part);
            }
            (Trouble::TopicLost, Some(lost)) => {
                let _ = self
                    .topics_of(address.chat)
                    .update(|topics| topics.retain(|_, topic| *topic != lost));
                // A topic is made anew once. If that one fails too, the chat itself is used for a while.
                if std::mem::replace(&mut address.redirected, true) {
                    locked(&self.has_topics).insert(address.chat, (false, Instant::now()));
                }
                address.topic = self
                    .address(address.chat, part)
                    .topic
                    .filter(|topic| *topic != lost);
            }
            _ => return false,
        }
        true
    }

    /// A group that becomes a supergroup gets a new id.
    pub fn follow_move(&self, old: ChatId, new: ChatId) {
        let machine = self.base.machine_for(Caller::Desk);
        let chats = machine.settings().telegram.allowed_chat_ids;
        let ids: toml_edit::Value = chats
            .iter()
            .map(|chat| if *chat == old { new.0 } else { chat.0 })
            .collect();
        if let Err(error) = machine.set_setting("telegram.allowed_chat_ids", &ids.to_string()) {
            self.base
                .pulse
                .complain(format_args!("chat {old} has become {new}: {error}"));
        }
    }
}

fn topic_name(settings: &Config, project: &Path) -> String {
    let folder = project
        .file_name()
        .map_or("/".into(), |name| name.to_string_lossy());
    text::brief(
        &mask(
            settings
                .project_of(project)
                .map_or(&folder, |(name, _)| name),
        ),
        100,
    )
}
