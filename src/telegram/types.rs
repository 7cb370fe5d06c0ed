//! The parts of Telegram's objects that we use. Unknown fields are ignored.

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use crate::model::{ChatId, Format, MessageId, Rich, TopicId, UserId};

#[derive(Debug, Clone, Default, Deserialize)]
pub struct Update {
    pub update_id: i64,
    pub message: Option<Message>,
    pub callback_query: Option<Tap>,
}

impl Update {
    pub(super) fn read(update: Value) -> Option<Self> {
        let update_id = update["update_id"].as_i64()?;
        Some(serde_json::from_value(update).unwrap_or(Self {
            update_id,
            ..Self::default()
        }))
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
struct Entity {
    #[serde(rename = "type")]
    kind: String,
    offset: usize,
    length: usize,
    url: Option<String>,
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

    /// The text, and after it the addresses that its words link to.
    pub fn with_links(&self) -> String {
        let urls = self
            .entities
            .iter()
            .filter_map(|entity| entity.url.as_ref());
        urls.fold(self.text.clone(), |text, url| format!("{text} ({url})"))
    }

    /// The text with what phones do to dashes and quotes undone, except where the sender marked it as code.
    pub fn as_typed(&self) -> String {
        let (mut typed, mut unit) = (String::new(), 0);
        for c in self.text.chars() {
            let covers = |entity: &Entity| {
                (entity.offset..entity.offset.saturating_add(entity.length)).contains(&unit)
            };
            match c {
                _ if c.is_ascii()
                    || self.entities.iter().any(|entity| {
                        matches!(&*entity.kind, "code" | "pre") && covers(entity)
                    }) =>
                {
                    typed.push(c)
                }
                '—' => typed.push_str("--"),
                '–' => typed.push('-'),
                '“' | '”' | '„' => typed.push('"'),
                '‘' | '’' | '‚' => typed.push('\''),
                '«' => typed.push_str("<<"),
                '»' => typed.push_str(">>"),
                '…' => typed.push_str("..."),
                '\u{a0}' => typed.push(' '),
                _ => typed.push(c),
            }
            unit += c.len_utf16();
        }
        typed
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
