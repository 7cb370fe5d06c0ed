//! The chat in which a message or a tap arrived, as a surface to answer on.

use std::cell::Cell;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::ledger::Ledger;
use super::order::Place;
use super::outbox::{Address, Outbox, Raised};
use super::parts::{Part, parts};
use super::scheduler::Priority;
use crate::chat::{Chat, Lane, Post, Sender, Surface};
use crate::daemon::locked;
use crate::model::{Caller, ChatId, MessageId, Result, TopicId, UserId, mask, text};
use crate::telegram::{Message, Method};

const NOTICEABLE_SECONDS: u64 = 3;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Origin {
    user: UserId,
    pub chat: ChatId,
    topic: Option<TopicId>,
    message: MessageId,
}

impl Origin {
    pub fn of(message: &Message, user: UserId) -> Self {
        Self {
            user,
            chat: message.chat.id,
            topic: message.topic(),
            message: message.message_id,
        }
    }
}

/// The updates that are being dealt with: one, or the pieces of a long message.
pub struct Taken<'a> {
    pub ledger: &'a Ledger,
    pub ids: &'a [i64],
    pub place: Place,
}

pub struct Phone<'a> {
    outbox: &'a Outbox,
    origin: Origin,
    taken: Option<&'a Taken<'a>>,
    /// A tap that has not been answered yet, for which the phone shows a spinner.
    tap: Cell<Option<&'a str>>,
    has_deferred_files: Cell<bool>,
}

impl<'a> Phone<'a> {
    pub fn new(
        outbox: &'a Outbox,
        origin: Origin,
        taken: &'a Taken<'a>,
        tap: Option<&'a str>,
    ) -> Self {
        Self {
            outbox,
            origin,
            taken: Some(taken),
            tap: Cell::new(tap),
            has_deferred_files: Cell::default(),
        }
    }

    /// For what is said of a message after it has been dealt with.
    pub fn later(outbox: &'a Outbox, origin: Origin) -> Self {
        Self {
            outbox,
            origin,
            taken: None,
            tap: Cell::default(),
            has_deferred_files: Cell::default(),
        }
    }

    pub fn has_deferred_files(&self) -> bool {
        self.has_deferred_files.get()
    }

    pub fn converse(&self, act: impl FnOnce(&Chat)) {
        let base = &self.outbox.base;
        // The owner has been heard, so a chat that was failing is worth another try.
        if self.taken.is_some() {
            self.outbox.scheduler.reopen();
        }
        let caller = Caller::Chat(self.origin.user);
        let machine = base.machine_for(caller.clone());
        act(&Chat {
            machine: &*machine,
            caller,
            files: &base.files,
            surface: self,
            vault: Some(&base.secrets),
        });
        self.acknowledge("");
    }

    /// Whatever speaks has done its work, so nothing need wait for it any more.
    fn acknowledge(&self, remark: &str) -> bool {
        if let Some(taken) = self.taken {
            self.outbox.base.order.make_way(taken.place);
        }
        let Some(tap) = self.tap.take() else {
            return false;
        };
        let mut remark = text::clip(&mask(remark), 95);
        let wait = self
            .outbox
            .scheduler
            .wait(self.origin.chat, Priority::Reply)
            .as_secs();
        if wait > NOTICEABLE_SECONDS {
            remark += &format!(" Telegram limits this chat, so nothing here changes for {wait} s.");
        }
        let remark = Some(remark.trim()).filter(|remark| !remark.is_empty());
        let _ = self.outbox.bot.call::<Value>(
            Method::AnswerCallbackQuery,
            json!({"callback_query_id": tap, "text": remark}),
        );
        true
    }

    fn deliver(&self, chat: ChatId, topic: Option<TopicId>, post: &Post) -> bool {
        self.acknowledge("");
        let mut address = Address {
            chat,
            topic,
            redirected: false,
        };
        let mut parts = parts(&*self.outbox.base.machine(), post);
        // A message has a thread to itself, and a receipt has others behind it.
        let files: Vec<Part> = parts
            .extract_if(.., |part| part.is_file() && self.taken.is_none())
            .collect();
        let delivered = self
            .outbox
            .deliver_parts(&mut address, &parts, Priority::Reply);
        if delivered.is_ok() && !files.is_empty() {
            self.has_deferred_files.set(true);
            self.outbox.in_upload_lane(chat, move |outbox| {
                drop(outbox.deliver_parts(&mut address, &files, Priority::Reply))
            });
        }
        if let (Ok(Some(card)), Some(request)) = (&delivered, &post.about.request) {
            locked(&self.outbox.raised).push(Raised {
                group: request.clone(),
                chat,
                message: *card,
                is_partial: post.about.is_partial,
            });
            self.outbox.base.files.note_progress();
        }
        delivered.is_ok()
    }
}

impl Surface for Phone<'_> {
    fn post(&self, post: Post) {
        self.deliver(self.origin.chat, self.origin.topic, &post);
    }

    fn replace(&self, post: Post) {
        self.acknowledge("");
        let Origin { chat, message, .. } = self.origin;
        let edit = |part: &Part| {
            self.outbox
                .persist(|| self.outbox.edit(chat, message, part, Priority::Reply))
        };
        match &parts(&*self.outbox.base.machine(), &post)[..] {
            [part] if edit(part).is_ok() => self.outbox.remember(chat, message, part),
            _ => self.post(post),
        }
    }

    fn toast(&self, remark: &str) {
        if !self.acknowledge(remark) {
            self.post(Post::new(remark));
        }
    }

    fn post_privately(&self, post: Post) {
        if self.is_private() {
            return self.post(post);
        }
        self.post(Post::new(if self.deliver(ChatId(self.origin.user.0), None, &post) {
            "🔑 Go on in your private chat with the bot."
        } else {
            "🔑 A passphrase is only taken in private. Open a chat with the bot, press Start, and try again."
        }));
    }

    fn keeps_cards(&self) -> bool {
        true
    }

    fn is_private(&self) -> bool {
        self.origin.chat.0 == self.origin.user.0
    }

    fn erase_input(&self) -> bool {
        self.outbox.delete(self.origin.chat, self.origin.message)
    }

    fn take_turn(&self, lane: Lane) {
        if let Some(taken) = self.taken {
            self.outbox.base.order.take_turn(taken.place, &lane);
        }
    }

    fn commit(&self, quote: &str) -> Result<()> {
        self.taken
            .map_or(Ok(()), |taken| taken.ledger.commit(taken.ids, quote))
    }

    fn sender(&self) -> Option<Sender> {
        let Origin { chat, message, .. } = self.origin;
        let key = format!("{chat}_{message}_{}", self.taken?.ids.first()?);
        Some(Sender {
            key,
            origin: json!(self.origin),
        })
    }
}
