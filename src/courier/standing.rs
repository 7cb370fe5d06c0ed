//! Messages that mirror something and are edited as it changes: cards, limits and the board. Each
//! pass compares what should be shown with what is, so a restart needs no recovery and edits
//! merge by themselves.

use std::collections::{BTreeMap, HashMap};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::outbox::{Address, Failed, Outbox};
use super::parts::only_part;
use super::scheduler::Priority;
use crate::chat::Post;
use crate::control::{Machine, Topic};
use crate::model::{ChatId, Digest, MessageId, Request, RequestId, Time};
use crate::state::Table;
use crate::telegram::Trouble;

const AFTER_REFUSAL: Duration = Duration::from_secs(60);

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Standing {
    pub copies: BTreeMap<ChatId, Placed>,
    /// Kept so that the card can be redrawn once the request has gone.
    pub request: Option<Request>,
    pub closed: Option<Time>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Placed {
    pub message: MessageId,
    pub shown: Digest,
    /// The file with the whole of a long request has arrived.
    pub has_file: bool,
    /// Why it never will.
    #[serde(default)]
    pub file_problem: Option<String>,
}

pub struct Keeper<'a> {
    pub outbox: &'a Outbox,
    table: Table<Standing>,
    /// The table, which only this thread writes.
    pub all: BTreeMap<String, Standing>,
    refused: HashMap<(String, ChatId), Instant>,
    next_pass: Duration,
}

impl<'a> Keeper<'a> {
    pub fn new(outbox: &'a Outbox, table: Table<Standing>) -> Self {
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

    pub fn run(
        mut self,
        topic: Topic,
        pause: Duration,
        mut pass: impl FnMut(&mut Self, &dyn Machine),
    ) {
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

    pub fn again_in(&mut self, wait: Duration) {
        self.next_pass = self.next_pass.min(wait);
    }

    pub fn save(&mut self, key: &str, change: impl FnOnce(&mut Standing)) {
        let standing = self.all.entry(key.to_owned()).or_default();
        change(standing);
        self.outbox.base.report(self.table.put(key, standing));
    }

    pub fn forget(&mut self, key: &str) {
        self.all.remove(key);
        self.table.remove(key);
    }

    pub fn copy(&self, key: &str, chat: ChatId) -> Option<Placed> {
        self.all.get(key)?.copies.get(&chat).cloned()
    }

    /// Whether a request has no card in this chat, and one is worth trying.
    pub fn lacks(&self, id: &RequestId, chat: ChatId) -> bool {
        let has_copy = self
            .all
            .get(&id.0)
            .is_some_and(|standing| standing.copies.contains_key(&chat));
        !has_copy && !self.refused.contains_key(&(id.0.clone(), chat))
    }

    pub fn place(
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
        let part = only_part(&*self.outbox.base.machine(), post);
        let nowhere = Post::default();
        // Only a request's own card belongs in its project's topic.
        let mut address = self
            .outbox
            .address(chat, if request.is_some() { post } else { &nowhere });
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
                                has_file: !post.about.is_partial,
                                file_problem: None,
                            },
                        );
                    });
                    return Some((chat, message));
                }
                Err(Failed::Later(Duration::ZERO)) => continue,
                Err(Failed::Later(wait)) => self.again_in(wait),
                Err(refused) => {
                    let lost = Post::clone(&part);
                    self.outbox.in_upload_lane(chat, move |outbox| {
                        outbox.report_loss(address, &lost, &refused)
                    });
                    self.refused.insert((key.to_owned(), chat), Instant::now());
                }
            }
            return None;
        }
    }

    pub fn redraw(&mut self, key: &str, post: &Post, priority: Priority) -> Drawn {
        self.redraw_each(key, |_| post.clone(), priority)
    }

    pub fn redraw_each(
        &mut self,
        key: &str,
        post_for: impl Fn(&Placed) -> Post,
        priority: Priority,
    ) -> Drawn {
        let mut drawn = Drawn::Same;
        let copies = self
            .all
            .get(key)
            .map(|standing| standing.copies.clone())
            .unwrap_or_default();
        for (chat, copy) in copies {
            let post = post_for(&copy);
            let shown = digest(&post);
            if copy.shown == shown {
                continue;
            }
            let wait = self.outbox.scheduler.wait(chat, priority);
            if !wait.is_zero() {
                self.again_in(wait);
                drawn = Drawn::Pending;
                continue;
            }
            let part = only_part(&*self.outbox.base.machine(), &post);
            match self.outbox.edit(chat, copy.message, &part, priority) {
                Err(Failed::Later(wait)) => {
                    self.again_in(wait);
                    drawn = Drawn::Pending;
                }
                // The owner has deleted it. If it is still wanted, the next pass sends it anew.
                Err(Failed::Refused(error)) if error.kind == Trouble::MessageLost => {
                    self.save(key, |standing| _ = standing.copies.remove(&chat))
                }
                _ => {
                    self.outbox.remember(chat, copy.message, &part);
                    self.save(key, |standing| {
                        _ = standing.copies.insert(chat, Placed { shown, ..copy })
                    });
                    drawn = drawn.max(Drawn::Changed);
                }
            }
        }
        drawn
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Drawn {
    Same,
    Changed,
    Pending,
}

impl Drawn {
    pub fn is_changed(self) -> bool {
        self == Self::Changed
    }
}

fn digest(post: &Post) -> Digest {
    Digest::of(&[post.body.text(), &format!("{:?}", post.buttons)])
}
