//! Posts as Bot API calls.

use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::base::Base;
use super::parts::{Part, only_part, parts};
use super::scheduler::{Priority, Scheduler};
use crate::chat::{About, Action, Button, Post, Tone, Upload};
use crate::clock::Deadline;
use crate::control::Attachment;
use crate::daemon::{locked, spawn_loop};
use crate::model::{ChatId, MessageId, RequestId, TopicId, random_hex, text};
use crate::telegram::{self, ApiError, Bot, Me, Method, Trouble};

const CAPTION_UNITS: usize = 1024;
const MOST_UPLOADS: u32 = 12;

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
    /// The update that has used them up.
    pub used_by: Option<i64>,
}

impl Offer {
    pub fn request(&self) -> Option<&RequestId> {
        self.actions.iter().find_map(Action::request)
    }
}

pub enum Failed {
    /// Try again after this long.
    Later(Duration),
    Refused(ApiError),
}

impl std::fmt::Display for Failed {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Later(_) => f.write_str("Telegram could not be reached"),
            Self::Refused(error) => error.fmt(f),
        }
    }
}

pub struct Raised {
    pub group: RequestId,
    pub chat: ChatId,
    pub message: MessageId,
    pub is_partial: bool,
}

type Job = Box<dyn FnOnce(&Outbox) + Send>;

pub struct Outbox {
    pub base: Arc<Base>,
    pub bot: Bot,
    pub me: Me,
    pub scheduler: Scheduler,
    /// What is to be uploaded to each chat, one after another.
    upload_lanes: Mutex<HashMap<ChatId, Sender<Job>>>,
    this: Weak<Self>,
    /// Whether each chat takes topics, and when that was learnt. Held while one is made, so that it is made once.
    pub has_topics: Mutex<HashMap<ChatId, (bool, Instant)>>,
    /// Messages on their way, whose routes are not stored yet.
    sending: AtomicUsize,
    /// Cards that `/next` has sent again, and that take over from the earlier copies.
    pub raised: Mutex<Vec<Raised>>,
}

impl Outbox {
    pub fn new(base: Arc<Base>, bot: Bot, me: Me) -> Arc<Self> {
        Arc::new_cyclic(|this| Self {
            base,
            bot,
            me,
            scheduler: Scheduler::default(),
            upload_lanes: Mutex::default(),
            this: this.clone(),
            has_topics: Mutex::default(),
            sending: AtomicUsize::new(0),
            raised: Mutex::default(),
        })
    }

    /// Does slow work for a chat once its earlier uploads are done, so that no message waits for it.
    pub fn in_upload_lane(&self, chat: ChatId, job: impl FnOnce(&Self) + Send + 'static) {
        let start = || {
            let (lane, jobs) = mpsc::channel::<Job>();
            let outbox = self.this.upgrade();
            spawn_loop(move || {
                for (job, outbox) in jobs.iter().zip(outbox.iter().cycle()) {
                    job(outbox);
                }
            });
            lane
        };
        let _ = locked(&self.upload_lanes)
            .entry(chat)
            .or_insert_with(start)
            .send(Box::new(job));
    }

    /// What a message of ours is about. On a slow link a reply to it can come before Telegram has told us its id.
    pub fn route(&self, chat: ChatId, message: MessageId) -> Option<About> {
        let stored = || self.base.files.routes().get(format!("{chat}_{message}"));
        Deadline::after(Duration::from_secs(2))
            .until_true(|| self.sending.load(Ordering::SeqCst) == 0 || stored().is_some());
        stored()
    }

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

    /// Sends all of a post, and returns the part with the buttons.
    pub fn deliver(
        &self,
        mut address: Address,
        post: &Post,
        priority: Priority,
    ) -> Result<Option<MessageId>, Failed> {
        self.deliver_parts(&mut address, &parts(&*self.base.machine(), post), priority)
    }

    /// Each part waits its turn, and is tried until it arrives. If one is refused, the chat is told so.
    pub fn deliver_parts(
        &self,
        address: &mut Address,
        parts: &[Part],
        priority: Priority,
    ) -> Result<Option<MessageId>, Failed> {
        let mut with_buttons = None;
        for part in parts {
            let sent = self.persist(|| self.send(address, part, priority));
            let sent = sent.inspect_err(|failed| self.report_loss(*address, part, failed))?;
            if !part.buttons.is_empty() {
                with_buttons = Some(sent);
            }
        }
        Ok(with_buttons)
    }

    pub fn report_loss(&self, mut address: Address, part: &Post, failed: &Failed) {
        self.base.pulse.complain(format_args!(
            "chat {} refused a message: {failed}",
            address.chat
        ));
        let what = match &part.upload {
            Some(upload) => format!("The file {}", upload.name()),
            None => format!(
                "The message that starts “{}”",
                text::brief(part.body.text(), 40)
            ),
        };
        let about = About {
            request: None,
            ..part.about.clone()
        };
        // The words that name it may be what was refused.
        for what in [&what, "A message"] {
            let line = Post {
                about: about.clone(),
                ..Post::new(format!("⚠️ {what} could not be sent: {failed}"))
            };
            let line = only_part(&*self.base.machine(), &line);
            if self
                .persist(|| self.send(&mut address, &line, Priority::Error))
                .is_ok()
            {
                return;
            }
        }
    }

    pub fn persist<T>(&self, mut attempt: impl FnMut() -> Result<T, Failed>) -> Result<T, Failed> {
        loop {
            match attempt() {
                Err(Failed::Later(wait)) => self.scheduler.pause(wait),
                result => return result,
            }
        }
    }

    /// One try at one part. A lost topic or a moved chat changes the address for the next.
    pub fn send(
        &self,
        address: &mut Address,
        part: &Part,
        priority: Priority,
    ) -> Result<MessageId, Failed> {
        // A reply waits a moment for the id of a message on its way, and not for a file.
        let is_quick = usize::from(!part.is_file());
        self.sending.fetch_add(is_quick, Ordering::SeqCst);
        let sent = self.paced(address.chat, priority, || {
            let id = MessageId(
                self.post(*address, part)
                    .inspect_err(|error| part.note_failure(error))?["message_id"]
                    .as_i64()
                    .unwrap_or_default(),
            );
            self.remember(address.chat, id, part);
            Ok(id)
        });
        self.sending.fetch_sub(is_quick, Ordering::SeqCst);
        match sent {
            Err(Failed::Refused(error)) if self.redirect(address, part, &error) => {
                Err(Failed::Later(Duration::ZERO))
            }
            // A file that keeps failing on a working link would stop all that is behind it.
            Err(Failed::Later(_))
                if part.is_file()
                    && part.tries() >= MOST_UPLOADS
                    && self.base.machine().standing().is_in_touch =>
            {
                Err(Failed::Refused(ApiError::passing(
                    "its upload kept breaking off".into(),
                )))
            }
            sent => sent,
        }
    }

    fn post(&self, address: Address, part: &Part) -> telegram::Result<Value> {
        let mut fields = self.fields(address.chat, part)?;
        fields["message_thread_id"] = json!(address.topic);
        fields["disable_notification"] = json!(!part.sound);
        let upload = |method, name: &str, file: &Attachment| {
            self.bot
                .upload(method, &fields, name, &part.file_name, &file.bytes)
        };
        match &part.upload {
            None => self.call_with_text(Method::SendMessage, fields),
            Some(Upload::Text { text, .. }) => self.bot.upload(
                Method::SendDocument,
                &fields,
                "document",
                &part.file_name,
                text.as_bytes(),
            ),
            Some(Upload::Document(file)) => upload(Method::SendDocument, "document", file),
            Some(Upload::Picture(file)) => match upload(Method::SendPhoto, "photo", file) {
                // What Telegram will not take as a photo, it takes as a file.
                Err(error) if error.kind == Trouble::BadRequest => {
                    upload(Method::SendDocument, "document", file)
                }
                sent => sent,
            },
        }
    }

    pub fn edit(
        &self,
        chat: ChatId,
        message: MessageId,
        part: &Part,
        priority: Priority,
    ) -> Result<(), Failed> {
        let edited = self.paced(chat, priority, || {
            let mut fields = self.fields(chat, part)?;
            fields["message_id"] = json!(message);
            let Some(Upload::Picture(file)) = &part.upload else {
                return self.call_with_text(Method::EditMessageText, fields);
            };
            let (caption, entities) = (fields["caption"].take(), fields["caption_entities"].take());
            fields["media"] =
                json!({"type": "photo", "media": "attach://picture", "caption": caption, "caption_entities": entities});
            self.bot.upload(Method::EditMessageMedia, &fields, "picture", &file.name, &file.bytes)
        });
        match edited {
            Err(Failed::Refused(error)) if error.kind == Trouble::NotModified => Ok(()),
            other => other.map(drop),
        }
    }

    pub fn remove_buttons(&self, chat: ChatId, message: MessageId) {
        let call = || {
            self.bot.call::<Value>(
                Method::EditMessageReplyMarkup,
                json!({"chat_id": chat, "message_id": message}),
            )
        };
        let _ = self.paced(chat, Priority::Reply, call);
    }

    pub fn delete(&self, chat: ChatId, message: MessageId) -> bool {
        let delete = || {
            self.bot.call::<Value>(
                Method::DeleteMessage,
                json!({"chat_id": chat, "message_id": message}),
            )
        };
        delete().or_else(|_| delete()).is_ok()
    }

    /// Takes a card away, or else its buttons.
    pub fn withdraw(&self, chat: ChatId, message: MessageId) {
        if !self.delete(chat, message) {
            self.remove_buttons(chat, message);
        }
    }

    pub fn remember(&self, chat: ChatId, message: MessageId, part: &Part) {
        let (routes, key) = (
            self.base.files.routes::<About>(),
            format!("{chat}_{message}"),
        );
        if routes.get(&key).unwrap_or_default() != part.about {
            self.base.report(routes.put(key, &part.about));
        }
    }

    fn paced<T>(
        &self,
        chat: ChatId,
        priority: Priority,
        call: impl FnOnce() -> telegram::Result<T>,
    ) -> Result<T, Failed> {
        self.scheduler
            .enter(chat, priority)
            .map_err(Failed::Later)?;
        let started = Instant::now();
        match call() {
            Err(error) if error.is_passing() || self.is_shut_out(chat, &error) => {
                self.base.pulse.complain(&error);
                self.scheduler.failed(chat, priority, error.retry_after);
                Err(Failed::Later(Duration::from_millis(50)))
            }
            result => {
                self.scheduler.succeeded(chat, started.elapsed());
                result.map_err(Failed::Refused)
            }
        }
    }

    /// What the only chat cannot be sent has reached nobody, so it waits until that chat is back.
    fn is_shut_out(&self, chat: ChatId, error: &ApiError) -> bool {
        error.kind == Trouble::Blocked && self.base.settings().telegram.allowed_chat_ids == [chat]
    }

    fn call_with_text(&self, method: Method, mut fields: Value) -> telegram::Result<Value> {
        loop {
            match self.bot.call(method, fields.clone()) {
                Err(error)
                    if error.kind == Trouble::Formatting
                        && telegram::simplify(&mut fields, &error) => {}
                sent => return sent,
            }
        }
    }

    fn fields(&self, chat: ChatId, part: &Part) -> telegram::Result<Value> {
        let mut fields = if part.upload.is_some() {
            let caption = part.body.start(CAPTION_UNITS);
            json!({"caption": caption.text(), "caption_entities": telegram::entities(&caption)})
        } else {
            json!({"text": part.body.text(), "entities": telegram::entities(&part.body), "link_preview_options": {"is_disabled": true}})
        };
        fields["chat_id"] = json!(chat);
        if !part.buttons.is_empty() {
            let keyboard = self.keyboard(&part.buttons);
            fields["reply_markup"] = keyboard.map_err(|error| ApiError::passing(error.message))?;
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
                button.label.clone()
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
        self.base.files.offers().put(
            key,
            &Offer {
                actions,
                used_by: None,
            },
        )?;
        Ok(json!({"inline_keyboard": rows}))
    }
}
