//! Posts as Bot API calls. Everything that goes to Telegram passes here, and is masked here.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::gate::{Gate, Priority};
use super::topics::Topics;
use super::{Shared, locked};
use crate::chat::{About, Action, Button, Post, Tone, Upload};
use crate::model::{
    ChatId, MessageId, RequestId, Rich, TopicId, holds_own_secret, mask, random_hex,
};
use crate::state::{Store, Table};
use crate::telegram::{self, ApiError, Bot, Me};

const TEXT_UNITS: usize = 4096;
const CAPTION_UNITS: usize = 1024;
const SPANS: usize = 90;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Address {
    pub chat: ChatId,
    pub topic: Option<TopicId>,
    /// Its topic has been made anew once already.
    pub redirected: bool,
}

/// What the buttons of one message do. A button carries only the key and an index.
#[derive(Serialize, Deserialize)]
pub struct Offer {
    pub actions: Vec<Action>,
}

pub fn offers(store: &Store) -> Table<Offer> {
    store.table("offers")
}

/// What each message that we sent is about, keyed by chat and message.
pub fn routes(store: &Store) -> Table<About> {
    store.table("routes")
}

pub enum Failed {
    /// Try again after this long.
    Later(Duration),
    Refused(ApiError),
}

pub struct Outbox {
    pub shared: Arc<Shared>,
    pub bot: Bot,
    pub me: Me,
    pub gate: Mutex<Gate>,
    pub topics: Topics,
    /// Cards that `/next` has sent again, and that take over from the earlier copies.
    pub raised: Mutex<Vec<(RequestId, ChatId, MessageId)>>,
}

/// The messages that a post takes: its text in pieces, and its file. The buttons go on the last of the text.
pub fn parts(post: &Post) -> Vec<Post> {
    if let Some(Upload::Document(file) | Upload::Picture(file)) = &post.upload
        && holds_own_secret(&file.bytes)
    {
        let body = post
            .body
            .clone()
            .line("That file holds the bot token, and is never sent.");
        return parts(&Post {
            body,
            upload: None,
            ..post.clone()
        });
    }
    let body = post.body.masked();
    let is_caption = post.upload.is_some() && body.units() <= 200;
    if is_caption {
        return vec![Post {
            body,
            ..post.clone()
        }];
    }
    let part = |body: Rich| Post {
        body,
        about: post.about.clone(),
        ..Post::default()
    };
    let mut parts: Vec<Post> = body
        .split(TEXT_UNITS, SPANS)
        .into_iter()
        .filter(|piece| !piece.text().trim().is_empty())
        .map(part)
        .collect();
    if let Some(last) = parts.last_mut() {
        (last.buttons, last.sound) = (post.buttons.clone(), post.sound);
    }
    parts.extend(post.upload.clone().map(|upload| Post {
        upload: Some(upload),
        ..part(Rich::default())
    }));
    parts
}

impl Outbox {
    /// Where a post goes in a chat: its project's topic, if the chat has topics.
    pub fn address(&self, chat: ChatId, post: &Post) -> Address {
        Address {
            chat,
            topic: post
                .about
                .session
                .as_ref()
                .and_then(|session| self.topic_of(chat, session)),
            redirected: false,
        }
    }

    /// Sends all of a post, waiting its turn and trying again for up to `patience`. Returns the part with the buttons.
    pub fn deliver(
        &self,
        mut address: Address,
        post: &Post,
        priority: Priority,
        patience: Duration,
    ) -> Result<Option<MessageId>, Failed> {
        parts(post).iter().try_fold(None, |with_buttons, part| {
            let sent = self.persist(patience, || self.send(&mut address, part, priority))?;
            Ok(if part.buttons.is_empty() {
                with_buttons
            } else {
                Some(sent)
            })
        })
    }

    pub fn persist<T>(
        &self,
        patience: Duration,
        mut attempt: impl FnMut() -> Result<T, Failed>,
    ) -> Result<T, Failed> {
        let started = Instant::now();
        loop {
            match attempt() {
                Err(Failed::Later(wait)) if started.elapsed() < patience => {
                    std::thread::sleep(wait)
                }
                result => return result,
            }
        }
    }

    /// One try at one part. A lost topic or a moved chat changes the address for the next.
    pub fn send(
        &self,
        address: &mut Address,
        part: &Post,
        priority: Priority,
    ) -> Result<MessageId, Failed> {
        let sent = self.paced(address.chat, priority, || {
            let mut fields = self.fields(address.chat, part)?;
            (fields["message_thread_id"], fields["disable_notification"]) =
                (json!(address.topic), (!part.sound).into());
            let upload = |method: &str, name: &str, file: &crate::control::Attachment| {
                self.bot
                    .upload(method, &fields, name, &file.name, &file.bytes)
            };
            match &part.upload {
                None => self
                    .bot
                    .call::<Value>("sendMessage", fields.clone())
                    .or_else(|error| self.without_formats("sendMessage", fields, error)),
                Some(Upload::Document(file)) => upload("sendDocument", "document", file),
                // What Telegram will not take as a photo, it takes as a file.
                Some(Upload::Picture(file)) => {
                    upload("sendPhoto", "photo", file).or_else(|error| {
                        if error.code == Some(400) {
                            upload("sendDocument", "document", file)
                        } else {
                            Err(error)
                        }
                    })
                }
            }
        });
        match sent {
            Ok(message) => {
                let id = MessageId(message["message_id"].as_i64().unwrap_or_default());
                self.remember(address.chat, id, part);
                Ok(id)
            }
            Err(Failed::Refused(error)) if self.redirect(address, part, &error) => {
                Err(Failed::Later(Duration::ZERO))
            }
            Err(failed) => Err(failed),
        }
    }

    pub fn edit(
        &self,
        chat: ChatId,
        message: MessageId,
        part: &Post,
        priority: Priority,
    ) -> Result<(), Failed> {
        let edited = self.paced(chat, priority, || {
            let mut fields = self.fields(chat, part)?;
            fields["message_id"] = json!(message);
            let Some(Upload::Picture(file)) = &part.upload else {
                return self
                    .bot
                    .call::<Value>("editMessageText", fields.clone())
                    .or_else(|error| self.without_formats("editMessageText", fields, error));
            };
            let (caption, entities) = (fields["caption"].take(), fields["caption_entities"].take());
            fields["media"] =
                json!({"type": "photo", "media": "attach://picture", "caption": caption, "caption_entities": entities});
            self.bot.upload("editMessageMedia", &fields, "picture", &file.name, &file.bytes)
        });
        match edited {
            Err(Failed::Refused(error)) if error.says("not modified") => Ok(()),
            other => other.map(drop),
        }
    }

    pub fn remove_buttons(&self, chat: ChatId, message: MessageId) {
        let call = || {
            self.bot.call::<Value>(
                "editMessageReplyMarkup",
                json!({"chat_id": chat, "message_id": message}),
            )
        };
        let _ = self.paced(chat, Priority::Reply, call);
    }

    pub fn delete(&self, chat: ChatId, message: MessageId) -> bool {
        let delete = || {
            self.bot.call::<Value>(
                "deleteMessage",
                json!({"chat_id": chat, "message_id": message}),
            )
        };
        delete().or_else(|_| delete()).is_ok()
    }

    fn remember(&self, chat: ChatId, message: MessageId, part: &Post) {
        if part.about != About::default() {
            let routed =
                routes(&self.shared.control().store).put(format!("{chat}_{message}"), &part.about);
            routed.unwrap_or_else(|error| self.shared.complain(error));
        }
    }

    fn paced<T>(
        &self,
        chat: ChatId,
        priority: Priority,
        call: impl FnOnce() -> telegram::Result<T>,
    ) -> Result<T, Failed> {
        locked(&self.gate)
            .enter(chat, priority, Instant::now())
            .map_err(Failed::Later)?;
        match call() {
            Err(error) if error.is_passing() => {
                self.shared.complain(&error);
                locked(&self.gate).failed(chat, priority, error.retry_after, Instant::now());
                Err(Failed::Later(Duration::from_millis(50)))
            }
            result => {
                locked(&self.gate).succeeded(chat);
                result.map_err(Failed::Refused)
            }
        }
    }

    /// The words matter more than their looks.
    fn without_formats(
        &self,
        method: &str,
        mut fields: Value,
        error: ApiError,
    ) -> telegram::Result<Value> {
        if error.code != Some(400) || !(error.says("entit") || error.says("url")) {
            return Err(error);
        }
        fields["entities"].take();
        self.bot.call(method, fields)
    }

    fn fields(&self, chat: ChatId, part: &Post) -> telegram::Result<Value> {
        let mut fields = if part.upload.is_some() {
            let caption = part.body.start(CAPTION_UNITS);
            json!({"caption": caption.text(), "caption_entities": telegram::entities(&caption)})
        } else {
            json!({"text": part.body.text(), "entities": telegram::entities(&part.body), "link_preview_options": {"is_disabled": true}})
        };
        fields["chat_id"] = json!(chat);
        if !part.buttons.is_empty() {
            let keyboard = self.keyboard(&part.buttons);
            fields["reply_markup"] = keyboard.map_err(|error| ApiError {
                description: error.message,
                ..ApiError::default()
            })?;
        }
        Ok(fields)
    }

    /// The offer is stored before the message goes, so a button works even if we die as it is sent.
    fn keyboard(&self, buttons: &[Vec<Button>]) -> crate::model::Result<Value> {
        let (key, mut actions) = (random_hex(8)?, Vec::new());
        let mut encode = |button: &Button| {
            let label = if button.label.is_empty() {
                "…".into()
            } else {
                mask(&button.label)
            };
            let mut encoded =
                json!({"text": label, "callback_data": format!("{key}:{}", actions.len())});
            actions.push(button.action.clone());
            match button.tone {
                Tone::Plain => {}
                Tone::Go => encoded["style"] = "success".into(),
                Tone::Stop => encoded["style"] = "danger".into(),
            }
            encoded
        };
        let rows: Vec<Vec<Value>> = buttons
            .iter()
            .map(|row| row.iter().map(&mut encode).collect())
            .collect();
        offers(&self.shared.control().store).put(key, &Offer { actions })?;
        Ok(json!({"inline_keyboard": rows}))
    }
}
