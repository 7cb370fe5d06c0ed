//! Messages that mirror something and are edited as it changes: cards, limits and the board. Each pass compares
//! what should be shown with what is, so a restart needs no recovery and edits merge by themselves.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::gate::Priority;
use super::outbox::{Address, Failed, Outbox, parts};
use crate::chat::{Post, cards, lists, news};
use crate::control::{Due, Machine, Topic, Waiting};
use crate::daemon::locked;
use crate::model::{
    Ask, ChatId, Closing, Digest, MessageId, Outcome, Request, RequestId, Session, Time,
};
use crate::state::Table;
use crate::telegram::{Method, Trouble};

/// How long an answer that was only "sent" is watched for proof.
const PROOF_WITHIN: Duration = Duration::from_secs(600);
const AFTER_REFUSAL: Duration = Duration::from_secs(60);
/// So that a burst of changes makes one edit.
const BETWEEN_OVERVIEWS: Duration = Duration::from_millis(500);
const BOARD_EVERY: Duration = Duration::from_secs(3);

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Standing {
    copies: BTreeMap<ChatId, Placed>,
    /// Kept so that the card can be redrawn once the request has gone.
    request: Option<Request>,
    closed: Option<Time>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Placed {
    message: MessageId,
    shown: Digest,
    has_file: bool,
}

struct Keeper<'a> {
    outbox: &'a Outbox,
    table: Table<Standing>,
    /// The table, which only this thread writes.
    all: BTreeMap<String, Standing>,
    refused: HashMap<(String, ChatId), Instant>,
    next_pass: Duration,
}

pub fn keep_cards(outbox: &Outbox) {
    Keeper::new(outbox, outbox.base.files.cards(outbox.bot.id())).run(
        Topic::Requests,
        Duration::ZERO,
        Keeper::cards,
    );
}

pub fn keep_overviews(outbox: &Outbox) {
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

impl<'a> Keeper<'a> {
    fn new(outbox: &'a Outbox, table: Table<Standing>) -> Self {
        let all = table
            .keys()
            .into_iter()
            .filter_map(|key| table.get(&key).map(|standing| (key, standing)))
            .collect();
        Self {
            outbox,
            table,
            all,
            refused: HashMap::new(),
            next_pass: Duration::ZERO,
        }
    }

    fn run(mut self, topic: Topic, pause: Duration, mut pass: impl FnMut(&mut Self, &dyn Machine)) {
        let mut rings = 0;
        loop {
            self.next_pass = Duration::from_secs(15);
            self.refused.retain(|_, at| at.elapsed() < AFTER_REFUSAL);
            let machine = self.outbox.base.machine();
            pass(&mut self, &*machine);
            rings = machine.await_change(&topic, &rings, &self.next_pass);
            std::thread::sleep(pause);
        }
    }

    fn again_in(&mut self, wait: Duration) {
        self.next_pass = self.next_pass.min(wait);
    }

    fn save(&mut self, key: &str, change: impl FnOnce(&mut Standing)) {
        let standing = self.all.entry(key.to_owned()).or_default();
        change(standing);
        self.outbox.base.report(self.table.put(key, standing));
    }

    fn forget(&mut self, key: &str) {
        self.all.remove(key);
        self.table.remove(key);
    }

    fn copy(&self, key: &str, chat: ChatId) -> Option<Placed> {
        self.all.get(key)?.copies.get(&chat).cloned()
    }

    fn cards(&mut self, machine: &dyn Machine) {
        let mut open = machine.waiting();
        open.retain(|waiting| waiting.request.prompt.ask != Ask::Reply);
        // A waiter that is killed rings no bell.
        if !open.is_empty() {
            self.again_in(Duration::from_secs(1));
        }

        self.adopt_raised(&open);
        locked(&self.outbox.gate).no_card_waits();
        let chats = machine.settings().telegram.allowed_chat_ids;
        for waiting in &open {
            self.raise(machine, waiting, &chats);
        }

        // One slow call a pass, so that a new request never queues behind a row of edits.
        let groups: HashSet<&String> = open
            .iter()
            .map(|waiting| &waiting.request.group.0)
            .collect();
        let over: Vec<String> = self
            .all
            .keys()
            .filter(|key| !groups.contains(key))
            .cloned()
            .collect();
        if open.iter().any(|waiting| self.refresh(machine, waiting))
            || over.iter().any(|key| self.retire(machine, key))
        {
            self.again_in(Duration::ZERO);
        }
    }

    /// Sends a card to the chats that lack it, once it is due.
    fn raise(&mut self, machine: &dyn Machine, waiting: &Waiting, chats: &[ChatId]) {
        let key = &waiting.request.group.0;
        let missing: Vec<&ChatId> = chats
            .iter()
            .filter(|chat| self.copy(key, **chat).is_none())
            .collect();
        if missing.is_empty() {
            return;
        }
        let sound = match machine.card_due(&waiting.request) {
            Due::Now { sound } => sound,
            Due::Later(wait) => return self.again_in(wait),
        };
        let post = Post {
            sound,
            ..cards::open(machine, &self.outbox.base.files, waiting, false)
        };
        for chat in missing {
            self.place(key, *chat, &post, Priority::Card, Some(&waiting.request));
        }
    }

    /// A chat has one live copy of a card, so the earlier one goes.
    fn adopt_raised(&mut self, open: &[Waiting]) {
        let raised = std::mem::take(&mut *locked(&self.outbox.raised));
        for (group, chat, message) in raised {
            let earlier = self.copy(&group.0, chat);
            let request = open
                .iter()
                .map(|waiting| &waiting.request)
                .find(|request| request.group == group);
            self.save(&group.0, |standing| {
                standing.request = request.cloned().or(standing.request.take());
                standing.copies.insert(
                    chat,
                    Placed {
                        message,
                        shown: Digest::of(&[]),
                        has_file: true,
                    },
                );
            });
            if let Some(earlier) =
                earlier.filter(|earlier| !self.outbox.delete(chat, earlier.message))
            {
                self.outbox.remove_buttons(chat, earlier.message);
            }
        }
    }

    /// Whether it made a call.
    fn refresh(&mut self, machine: &dyn Machine, waiting: &Waiting) -> bool {
        let outbox = self.outbox;
        let card = |with_file| cards::open(machine, &outbox.base.files, waiting, with_file);
        let key = &waiting.request.group.0;
        let Some(copies) = self.all.get(key).map(|standing| standing.copies.clone()) else {
            return false;
        };
        for (chat, _) in copies.iter().filter(|(_, copy)| !copy.has_file) {
            let post = card(true);
            let address = outbox.address(*chat, &post);
            let file = post.upload.is_some().then(|| Post {
                upload: post.upload,
                about: post.about,
                ..Post::default()
            });
            let sent =
                file.map(|file| outbox.deliver(address, &file, Priority::Reply, Duration::ZERO));
            if let Some(Err(Failed::Later(wait))) = sent {
                self.again_in(wait);
            } else {
                self.save(key, |standing| {
                    standing
                        .copies
                        .values_mut()
                        .filter(|copy| **copy == copies[chat])
                        .for_each(|copy| copy.has_file = true)
                });
            }
        }
        self.redraw(key, &card(false), Priority::Reply) == Drawn::Changed
    }

    fn retire(&mut self, machine: &dyn Machine, key: &str) -> bool {
        let Some(Standing {
            request: Some(request),
            closed,
            ..
        }) = self.all.get(key).cloned()
        else {
            self.forget(key);
            return false;
        };
        let closing = machine
            .closing(&RequestId(key.to_owned()))
            .unwrap_or(Closing {
                at: Time::now(),
                outcome: Outcome::Withdrawn,
                by: None,
            });
        let was = Waiting {
            session: request.session.as_ref().and_then(|id| machine.session(id)),
            request,
        };
        let drawn = self.redraw(
            key,
            &cards::closed(machine, &was, &closing),
            Priority::Reply,
        );
        let may_be_proved = matches!(closing.outcome, Outcome::Sent(_))
            && closed.is_none_or(|at| at.is_within(PROOF_WITHIN));
        if drawn != Drawn::Pending && !may_be_proved {
            self.forget(key);
            self.outbox.base.files.progress::<()>().remove(key);
        } else if closed.is_none() {
            self.save(key, |standing| standing.closed = Some(Time::now()));
        }
        drawn == Drawn::Changed
    }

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

    /// Whether it changed.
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

    fn place(
        &mut self,
        key: &str,
        chat: ChatId,
        post: &Post,
        priority: Priority,
        request: Option<&Request>,
    ) -> Option<(ChatId, MessageId)> {
        if self.refused.contains_key(&(key.to_owned(), chat)) {
            return None;
        }
        let (part, mut address) = (one_part(post), self.outbox.address(chat, post));
        loop {
            match self.outbox.send(&mut address, &part, priority) {
                Ok(message) => {
                    let Address { chat, .. } = address;
                    self.save(key, |standing| {
                        standing.request = request.cloned();
                        standing.copies.insert(
                            chat,
                            Placed {
                                message,
                                shown: digest(post),
                                has_file: !post.is_cut,
                            },
                        );
                    });
                    return Some((chat, message));
                }
                Err(Failed::Later(Duration::ZERO)) => continue,
                Err(Failed::Later(wait)) => self.again_in(wait),
                Err(Failed::Refused(error)) => {
                    self.outbox
                        .base
                        .pulse
                        .complain(format_args!("chat {chat} refused a message: {error}"));
                    self.refused.insert((key.to_owned(), chat), Instant::now());
                }
            }
            return None;
        }
    }

    fn redraw(&mut self, key: &str, post: &Post, priority: Priority) -> Drawn {
        let (shown, mut drawn) = (digest(post), Drawn::Same);
        let copies = self
            .all
            .get(key)
            .map(|standing| standing.copies.clone())
            .unwrap_or_default();
        for (chat, copy) in copies.into_iter().filter(|(_, copy)| copy.shown != shown) {
            match self
                .outbox
                .edit(chat, copy.message, &one_part(post), priority)
            {
                Err(Failed::Later(wait)) => {
                    self.again_in(wait);
                    drawn = Drawn::Pending;
                }
                // The owner has deleted it. If it is still wanted, the next pass sends it anew.
                Err(Failed::Refused(error)) if error.kind == Trouble::MessageLost => {
                    self.save(key, |standing| _ = standing.copies.remove(&chat))
                }
                _ => {
                    self.save(key, |standing| {
                        _ = standing.copies.insert(
                            chat,
                            Placed {
                                shown: shown.clone(),
                                ..copy
                            },
                        )
                    });
                    drawn = drawn.max(Drawn::Changed);
                }
            }
        }
        drawn
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Drawn {
    Same,
    Changed,
    Pending,
}

fn digest(post: &Post) -> Digest {
    Digest::of(&[post.body.text(), &format!("{:?}", post.buttons)])
}

/// These posts are made to fit one message. Formats are given up before words are.
fn one_part(post: &Post) -> Post {
    let body = if post.body.spans().len() > 90 {
        post.body.text().into()
    } else {
        post.body.clone()
    };
    parts(&Post {
        body: body.start(4096),
        ..post.clone()
    })
    .pop()
    .unwrap_or_default()
}
