//! Messages that mirror something and are edited as it changes: cards, limits and the board. Each pass compares
//! what should be shown with what is, so a restart needs no recovery and edits merge by themselves.

use std::collections::{BTreeMap, HashMap};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::gate::Priority;
use super::locked;
use super::outbox::{Address, Failed, Outbox, parts};
use crate::chat::{Post, cards, lists, news};
use crate::control::Control;
use crate::model::{Ask, ChatId, Digest, MessageId, Outcome, Request, Route, Session, State, Time};
use crate::state::Table;

/// Someone at the desk gets this long to answer before the phone is troubled.
const DESK_FIRST: Duration = Duration::from_secs(15);
/// How long an answer that was only "sent" is watched for proof.
const PROOF_WITHIN: Duration = Duration::from_secs(600);
const AFTER_REFUSAL: Duration = Duration::from_secs(60);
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
    Keeper::new(outbox, "cards").run(Duration::ZERO, Keeper::cards);
}

pub fn keep_overviews(outbox: &Outbox) {
    let mut board_at: Option<Instant> = None;
    Keeper::new(outbox, "overviews").run(Duration::from_millis(500), |keeper, control| {
        let Some(sessions) = locked(&outbox.shared.sessions).clone() else {
            return keeper.again_in(Duration::ZERO);
        };
        keeper.limits(control, &sessions);
        match board_at
            .map(|at| BOARD_EVERY.saturating_sub(at.elapsed()))
            .filter(|wait| !wait.is_zero())
        {
            Some(wait) => keeper.again_in(wait),
            None if keeper.board(control, &sessions) => board_at = Some(Instant::now()),
            None => {}
        }
    });
}

impl<'a> Keeper<'a> {
    fn new(outbox: &'a Outbox, name: &str) -> Self {
        let table: Table<Standing> = outbox
            .shared
            .control()
            .store
            .table(&format!("{name}-{}", outbox.bot.id()));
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

    fn run(mut self, pause: Duration, mut pass: impl FnMut(&mut Self, &Control)) {
        let mut rings = 0;
        loop {
            self.next_pass = Duration::from_secs(15);
            self.refused.retain(|_, at| at.elapsed() < AFTER_REFUSAL);
            let control = self.outbox.shared.control();
            pass(&mut self, &control);
            self.outbox.shared.bell.wait(&mut rings, self.next_pass);
            std::thread::sleep(pause);
        }
    }

    fn again_in(&mut self, wait: Duration) {
        self.next_pass = self.next_pass.min(wait);
    }

    fn save(&mut self, key: &str, change: impl FnOnce(&mut Standing)) {
        let standing = self.all.entry(key.to_owned()).or_default();
        change(standing);
        self.table
            .put(key, standing)
            .unwrap_or_else(|error| self.outbox.shared.complain(error));
    }

    fn forget(&mut self, key: &str) {
        self.all.remove(key);
        self.table.remove(key);
    }

    fn copy(&self, key: &str, chat: ChatId) -> Option<Placed> {
        self.all.get(key)?.copies.get(&chat).cloned()
    }

    fn cards(&mut self, control: &Control) {
        let mut open = control.open_requests();
        open.retain(|request| request.prompt.ask != Ask::Reply);
        let mut groups = std::collections::HashSet::new();
        open.retain(|request| groups.insert(request.group.0.clone()));
        // A waiter that is killed rings no bell.
        if !open.is_empty() {
            self.again_in(Duration::from_secs(1));
        }

        self.adopt_raised(&open);
        locked(&self.outbox.gate).no_card_waits();
        let chats = &control.config.telegram.allowed_chat_ids;
        for request in &open {
            let missing: Vec<ChatId> = chats
                .iter()
                .copied()
                .filter(|chat| self.copy(&request.group.0, *chat).is_none())
                .collect();
            let Some(sound) = (!missing.is_empty())
                .then(|| is_due(control, request))
                .flatten()
            else {
                continue;
            };
            let post = Post {
                sound,
                ..cards::open(control, request, false)
            };
            missing.into_iter().for_each(|chat| {
                _ = self.place(&request.group.0, chat, &post, Priority::Card, Some(request))
            });
        }

        // One slow call a pass, so that a new request never queues behind a row of edits.
        let over: Vec<String> = self
            .all
            .keys()
            .filter(|key| !groups.contains(*key))
            .cloned()
            .collect();
        if open.iter().any(|request| self.refresh(control, request))
            || over.iter().any(|key| self.retire(control, key))
        {
            self.again_in(Duration::ZERO);
        }
    }

    /// A chat has one live copy of a card, so the earlier one goes.
    fn adopt_raised(&mut self, open: &[Request]) {
        let raised = std::mem::take(&mut *locked(&self.outbox.raised));
        for (group, chat, message) in raised {
            let (earlier, request) = (
                self.copy(&group.0, chat),
                open.iter().find(|request| request.group == group),
            );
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
    fn refresh(&mut self, control: &Control, request: &Request) -> bool {
        let key = &request.group.0;
        let Some(copies) = self.all.get(key).map(|standing| standing.copies.clone()) else {
            return false;
        };
        for (chat, _) in copies.iter().filter(|(_, copy)| !copy.has_file) {
            let post = cards::open(control, request, true);
            let (outbox, address) = (self.outbox, self.outbox.address(*chat, &post));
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
        self.redraw(key, &cards::open(control, request, false), Priority::Reply) == Drawn::Changed
    }

    fn retire(&mut self, control: &Control, key: &str) -> bool {
        let Some(Standing {
            request: Some(request),
            closed,
            ..
        }) = self.all.get(key).cloned()
        else {
            self.forget(key);
            return false;
        };
        let (outcome, by) = control
            .store
            .settled_outcome(&request.group)
            .unwrap_or((Outcome::Withdrawn, None));
        let drawn = self.redraw(
            key,
            &cards::closed(control, &request, &outcome, by.as_deref()),
            Priority::Reply,
        );
        let may_be_proved = matches!(outcome, Outcome::Sent(_))
            && closed.is_none_or(|at| at.is_within(PROOF_WITHIN));
        if drawn != Drawn::Pending && !may_be_proved {
            self.forget(key);
            cards::progress(&control.store).remove(key);
        } else if closed.is_none() {
            self.save(key, |standing| standing.closed = Some(Time::now()));
        }
        drawn == Drawn::Changed
    }

    fn limits(&mut self, control: &Control, sessions: &[Session]) {
        let stalled = sessions.iter().filter(|session| session.stall.is_some());
        let fresh: Vec<_> = stalled
            .filter_map(|session| control.store.session(&session.id))
            .collect();
        let accounts = control.accounts(&fresh);
        for account in &accounts {
            self.show(
                control,
                &account.key.0,
                &news::limit_card(control, account),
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
    fn board(&mut self, control: &Control, sessions: &[Session]) -> bool {
        if !control.config.telegram.board {
            return false;
        }
        let contact = locked(&self.outbox.shared.health).last_good_poll;
        let post = lists::board(sessions, control.store.is_away(), contact);
        let before = self.all.get("board").cloned();
        for (chat, message) in self.show(control, "board", &post, Priority::Status) {
            let pinned = self.outbox.bot.call::<Value>(
                "pinChatMessage",
                json!({"chat_id": chat, "message_id": message, "disable_notification": true}),
            );
            pinned.map(drop).unwrap_or_else(|error| {
                self.outbox
                    .shared
                    .complain(format_args!("cannot pin the board: {error}"))
            });
        }
        self.all.get("board") != before.as_ref()
    }

    /// Makes every chat show the post, and returns the messages that are new.
    fn show(
        &mut self,
        control: &Control,
        key: &str,
        post: &Post,
        priority: Priority,
    ) -> Vec<(ChatId, MessageId)> {
        self.redraw(key, post, priority);
        let chats = control.config.telegram.allowed_chat_ids.iter();
        let missing: Vec<ChatId> = chats
            .copied()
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
                        .shared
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
                Err(Failed::Refused(error)) if error.says("not found") => {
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

/// Whether it is time for a request's card and, if so, whether with a sound.
fn is_due(control: &Control, request: &Request) -> Option<bool> {
    if request.route == Route::Expected
        || (request.preapproved && request.created.is_within(DESK_FIRST))
    {
        return None;
    }
    let Some(session) = request
        .session
        .as_ref()
        .and_then(|id| control.store.session(id))
    else {
        return Some(true);
    };
    let is_menu = request.prompt.ask.state() == State::Menu;
    let desk_first = is_menu || (!control.store.is_away() && request.created.is_within(DESK_FIRST));
    let typed = desk_first
        .then(|| control.typed_at(&control.placed(session.clone())))
        .flatten();
    let at_desk = typed.is_some_and(|at| at + crate::control::DESK_INPUT > request.created);
    match (at_desk, is_menu) {
        // Whoever opened a menu knows that it is there.
        (true, true) => (!typed.is_some_and(|at| at.is_within(DESK_FIRST))).then_some(false),
        (true, false) => None,
        (false, _) => Some(!session.muted),
    }
}
