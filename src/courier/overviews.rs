//! The pinned board, and a card for each account that is at its usage limit.

use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::outbox::Outbox;
use super::scheduler::Priority;
use super::standing::{Drawn, Keeper};
use crate::chat::{Post, lists, news};
use crate::control::{Machine, Topic};
use crate::model::{ChatId, MessageId, Session};
use crate::telegram::Method;

/// So that a burst of changes makes one edit.
const BETWEEN_OVERVIEWS: Duration = Duration::from_millis(500);
const BOARD_EVERY: Duration = Duration::from_secs(3);

pub fn keep(outbox: &Outbox) {
    let mut next_board = Instant::now();
    Keeper::new(outbox, outbox.base.files.overviews(outbox.bot.id())).run(
        Topic::Overview,
        BETWEEN_OVERVIEWS,
        |keeper, machine| {
            let Some(sessions) = machine.watched() else {
                return;
            };
            keeper.limits(machine);
            if Instant::now() < next_board {
                keeper.again_in(next_board.saturating_duration_since(Instant::now()));
            } else if keeper.board(machine, &sessions) {
                next_board = Instant::now() + BOARD_EVERY;
            }
        },
    );
}

impl Keeper<'_> {
    fn limits(&mut self, machine: &dyn Machine) {
        let accounts = machine.accounts();
        for account in &accounts {
            self.show(
                machine,
                &account.key.0,
                &news::limit_card(account),
                Priority::Reply,
            );
        }
        let is_over = |key: &&String| {
            *key != "board" && accounts.iter().all(|account| account.key.0 != **key)
        };
        let over: Vec<String> = self.all.keys().filter(is_over).cloned().collect();
        for key in over {
            if self.redraw(
                &key,
                &Post::new("▫️ That usage limit is over."),
                Priority::News,
            ) != Drawn::Pending
            {
                self.forget(&key);
            }
        }
    }

    /// Says whether the board has changed.
    fn board(&mut self, machine: &dyn Machine, sessions: &[Session]) -> bool {
        if !machine.settings().telegram.board {
            return false;
        }
        let contact = self.outbox.base.pulse.health().last_good_poll;
        let post = lists::board(sessions, machine.standing().away, contact);
        let before = self.all.get("board").cloned();
        for (chat, message) in self.show(machine, "board", &post, Priority::Status) {
            let pinned = self.outbox.bot.call::<Value>(
                Method::PinChatMessage,
                json!({"chat_id": chat, "message_id": message, "disable_notification": true}),
            );
            pinned.map(drop).unwrap_or_else(|error| {
                self.outbox
                    .base
                    .pulse
                    .complain(format_args!("cannot pin the board: {error}"))
            });
        }
        self.all.get("board") != before.as_ref()
    }

    /// Makes every chat show the post, and returns the messages that are new.
    fn show(
        &mut self,
        machine: &dyn Machine,
        key: &str,
        post: &Post,
        priority: Priority,
    ) -> Vec<(ChatId, MessageId)> {
        self.redraw(key, post, priority);
        let chats = machine.settings().telegram.allowed_chat_ids.into_iter();
        let missing: Vec<ChatId> = chats
            .filter(|chat| self.copy(key, *chat).is_none())
            .collect();
        missing
            .into_iter()
            .filter_map(|chat| self.place(key, chat, post, priority, None))
            .collect()
    }
}
