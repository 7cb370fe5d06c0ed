//! The parts of Telegram's objects that we use. Unknown fields are ignored.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::rich::Flat;
use super::typed::{Entity, Reader, restore};
use crate::model::{ChatId, Format, MessageId, Rich, TopicId, UserId};

#[derive(Debug, Clone, Default, Deserialize)]
pub struct Update {
    pub update_id: i64,
    pub message: Option<Message>,
    pub edited_message: Option<Message>,
    pub callback_query: Option<Tap>,
}

impl Update {
    /// A message that cannot be understood keeps its sender, who can then be told so.
    pub(super) fn read(update: Value) -> Option<Self> {
        let update_id = update["update_id"].as_i64()?;
        let envelope = || {
            let mut fields = update["message"].as_object()?.clone();
            fields.retain(|name, _| {
                ["message_id", "chat", "from", "sender_chat", "date"].contains(&name.as_str())
            });
            serde_json::from_value(fields.into()).ok()
        };
        let mut read = Self::deserialize(&update).unwrap_or_else(|_| Self {
            update_id,
            message: envelope(),
            ..Self::default()
        });
        if let Some(message) = read
            .message
            .as_mut()
            .filter(|message| message.text.is_empty())
        {
            let flat = Flat::of(&update["message"]["rich_message"]);
            message.text = flat.text;
            message.entities = flat.entities;
            message.has_inline_media = flat.has_media;
        }
        Some(read)
    }
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub struct Me {
    pub id: i64,
    pub username: String,
    pub has_topics_enabled: bool,
}

#[derive(Debug, Clone, Deserialize)]
pub struct User {
    pub id: UserId,
    #[serde(default)]
    pub first_name: String,
}

#[derive(Debug, Clone, Deserialize)]
pub struct Chat {
    pub id: ChatId,
    #[serde(default)]
    pub is_forum: bool,
}

#[derive(Debug, Clone, Deserialize)]
pub struct Tap {
    pub id: String,
    pub from: User,
    pub message: Option<Message>,
    #[serde(default)]
    pub data: String,
}

#[derive(Debug, Clone, Deserialize)]
pub struct File {
    pub file_id: String,
    pub file_name: Option<String>,
    pub file_size: Option<u64>,
}

#[derive(Debug, Clone, Deserialize)]
struct Quote {
    text: String,
}

#[derive(Debug, Clone, Deserialize)]
pub struct Message {
    pub message_id: MessageId,
    pub chat: Chat,
    #[serde(default)]
    pub date: i64,
    pub from: Option<User>,
    #[serde(default, alias = "caption")]
    pub text: String,
    #[serde(default, alias = "caption_entities")]
    entities: Vec<Entity>,
    pub media_group_id: Option<String>,
    pub migrate_to_chat_id: Option<ChatId>,

    sender_chat: Option<IgnoredAny>,
    forward_origin: Option<IgnoredAny>,
    via_bot: Option<IgnoredAny>,
    message_thread_id: Option<TopicId>,
    #[serde(default)]
    is_topic_message: bool,
    reply_to_message: Option<Box<Message>>,
    forum_topic_created: Option<IgnoredAny>,

    #[serde(default)]
    photo: Vec<File>,
    document: Option<File>,
    video: Option<File>,
    video_note: Option<File>,
    audio: Option<File>,
    pub voice: Option<File>,
    quote: Option<Quote>,
    pub edit_date: Option<i64>,
    #[serde(skip)]
    pub has_inline_media: bool,
    #[serde(flatten)]
    others: BTreeMap<String, IgnoredAny>,
}

impl Message {
    /// `None` for an anonymous admin or a channel.
    pub fn sender(&self) -> Option<UserId> {
        self.from
            .as_ref()
            .filter(|_| self.sender_chat.is_none())
            .map(|user| user.id)
    }

    /// Someone else wrote it.
    pub fn is_relayed(&self) -> bool {
        self.forward_origin.is_some() || self.via_bot.is_some()
    }

    /// Ordinary reply threads have a thread id too.
    pub fn topic(&self) -> Option<TopicId> {
        self.message_thread_id.filter(|_| self.is_topic_message)
    }

    /// In a topic, every message is marked as a reply to the topic's creation.
    pub fn replies_to(&self) -> Option<MessageId> {
        self.reply_to_message
            .as_ref()
            .filter(|target| target.forum_topic_created.is_none())
            .map(|target| target.message_id)
    }

    /// With a name for it, if it has none of its own.
    pub fn file(&self) -> Option<(&File, &'static str)> {
        let kinds = [
            (self.photo.last(), "photo.jpg"),
            (self.document.as_ref(), "file"),
            (
                self.video.as_ref().or(self.video_note.as_ref()),
                "video.mp4",
            ),
            (self.audio.as_ref(), "audio.mp3"),
            (self.voice.as_ref(), "voice.ogg"),
        ];
        kinds
            .into_iter()
            .find_map(|(file, name)| Some((file?, name)))
    }

    /// The part of another message that the sender picked to reply to.
    pub fn quote(&self) -> Option<&str> {
        self.quote.as_ref().map(|quote| quote.text.as_str())
    }

    /// Telegram wrote it, about something that the sender did.
    pub fn is_service(&self) -> bool {
        const STARTS: [&str; 14] = [
            "forum_topic_",
            "general_forum_",
            "new_chat_",
            "left_chat_",
            "delete_chat_",
            "pinned_",
            "migrate_",
            "video_chat_",
            "message_auto_",
            "write_access_",
            "boost_",
            "chat_",
            "group_chat_",
            "supergroup_",
        ];
        self.forum_topic_created.is_some()
            || self
                .others
                .keys()
                .any(|name| STARTS.iter().any(|start| name.starts_with(start)))
    }

    /// What it holds, for one with no text and no file.
    pub fn kind(&self) -> &'static str {
        let kinds = [
            "sticker",
            "venue",
            "location",
            "contact",
            "poll",
            "dice",
            "story",
            "checklist",
        ];
        kinds
            .into_iter()
            .find(|kind| self.others.contains_key(*kind))
            .unwrap_or("message of that kind")
    }

    pub fn typed(&self, reader: Reader) -> String {
        restore(&self.text, &self.entities, reader)
    }
}

pub fn entities(rich: &Rich) -> Vec<Value> {
    let mut spans: Vec<_> = rich.spans().iter().collect();
    spans.sort_by_key(|span| (span.range.start, std::cmp::Reverse(span.range.end)));
    let entity = |span: &crate::model::Span| {
        let mut entity = match &span.format {
            Format::Bold => json!({"type": "bold"}),
            Format::Italic => json!({"type": "italic"}),
            Format::Struck => json!({"type": "strikethrough"}),
            Format::Code => json!({"type": "code"}),
            Format::Block(language) if language.is_empty() => json!({"type": "pre"}),
            Format::Block(language) => json!({"type": "pre", "language": language}),
            Format::Link(url) => json!({"type": "text_link", "url": url}),
            Format::Quote => json!({"type": "blockquote"}),
        };
        (entity["offset"], entity["length"]) = (span.range.start.into(), span.range.len().into());
        entity
    };
    spans.into_iter().map(entity).collect()
}
