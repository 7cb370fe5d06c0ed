//! Gets each request to a chat in time: on a card of its own, or else first on a shared one.

use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

use super::scheduler::Priority;
use super::standing::Keeper;
use crate::chat::cards::{self, Whole};
use crate::chat::shared_card::{self, Turned};
use crate::control::{Machine, Waiting};
use crate::model::{ChatId, RequestId, Time};

const KEY: &str = "shared";
/// The owner hears of a request within about this time, and the shared card rings no more often.
const SOON: Duration = Duration::from_secs(3);
/// New cards would push the shared one out from under the owner's finger.
const IN_USE: Duration = Duration::from_secs(20);

pub struct DueCard<'a> {
    pub waiting: &'a Waiting,
    pub sound: bool,
}

/// What one chat has been told.
#[derive(Default)]
pub struct Sharing {
    due_since: HashMap<RequestId, Instant>,
    told: HashSet<RequestId>,
    shown: Option<Shown>,
}

struct Shown {
    sent: Time,
    page: RequestId,
}

pub fn is_shared_card(key: &str) -> bool {
    key.starts_with(KEY)
}

impl Sharing {
    /// Makes at most one call, and says whether it did.
    pub fn announce(
        &mut self,
        keeper: &mut Keeper,
        machine: &dyn Machine,
        chat: ChatId,
        due: &[DueCard],
    ) -> bool {
        let is_due = |id: &RequestId| due.iter().any(|card| card.group() == id);
        self.due_since.retain(|id, _| is_due(id));
        self.told.retain(is_due);
        let untold: Vec<&DueCard> = due
            .iter()
            .filter(|card| keeper.lacks(card.group(), chat) && !self.told.contains(card.group()))
            .collect();
        for card in &untold {
            self.due_since
                .entry(card.group().clone())
                .or_insert_with(Instant::now);
        }
        let Some(first) = untold.first() else {
            return false;
        };
        let scheduler = &keeper.outbox.scheduler;
        let wait = scheduler.wait(chat, Priority::Card);
        if !wait.is_zero() {
            keeper.again_in(wait);
            return false;
        }
        let left = SOON.saturating_sub(self.due_since[first.group()].elapsed());
        if untold.len() <= scheduler.room_for_cards(chat, left) {
            return own_card(
                keeper,
                machine,
                chat,
                first.waiting,
                first.sound,
                Priority::Card,
            );
        }
        if let Some(pause) = self
            .shown
            .as_ref()
            .and_then(|shown| SOON.checked_sub(shown.sent.elapsed()))
        {
            keeper.again_in(pause);
            return false;
        }
        self.share(keeper, machine, chat, due, &untold)
    }

    /// An edit makes no sound, so new requests bring a new shared card.
    fn share(
        &mut self,
        keeper: &mut Keeper,
        machine: &dyn Machine,
        chat: ChatId,
        due: &[DueCard],
        untold: &[&DueCard],
    ) -> bool {
        let key = key_of(chat);
        let earlier = keeper.copy(&key, chat);
        let page = untold[0].group().clone();
        let mut post = shared_card::post(machine, &keeper.outbox.base.files, &all(due), &page);
        post.sound = untold.iter().any(|card| card.sound);
        if keeper
            .place(&key, chat, &post, Priority::Card, None)
            .is_none()
        {
            return false;
        }
        self.told
            .extend(untold.iter().map(|card| card.group().clone()));
        self.shown = Some(Shown {
            sent: Time::now(),
            page,
        });
        if let Some(earlier) = earlier {
            keeper.outbox.withdraw(chat, earlier.message);
        }
        true
    }

    /// Keeps the shared card true, and gives its requests their own cards as the chat has room. Makes
    /// at most one call, and says whether it did.
    pub fn follow_up(
        &mut self,
        keeper: &mut Keeper,
        machine: &dyn Machine,
        chat: ChatId,
        due: &[DueCard],
    ) -> bool {
        let key = key_of(chat);
        let Some(copy) = keeper.copy(&key, chat) else {
            // The owner has deleted it.
            self.told.clear();
            self.shown = None;
            return false;
        };
        let lacking: Vec<&DueCard> = due
            .iter()
            .filter(|card| keeper.lacks(card.group(), chat))
            .collect();
        let files = &keeper.outbox.base.files;
        let turned: Option<Turned> = files.shared_page().get();
        let turned = turned.filter(|turned| {
            self.shown
                .as_ref()
                .is_some_and(|shown| turned.at >= shown.sent)
        });
        let is_in_use = turned
            .as_ref()
            .is_some_and(|turned| turned.at.is_within(IN_USE));
        let shown = self
            .shown
            .as_ref()
            .filter(|_| !due.is_empty() && (is_in_use || !lacking.is_empty()));
        let Some(shown) = shown else {
            keeper.outbox.withdraw(chat, copy.message);
            keeper.forget(&key);
            return true;
        };
        if lacking.iter().any(|card| !self.told.contains(card.group())) {
            return false;
        }
        let page = turned.map_or(shown.page.clone(), |turned| turned.to);
        let post = shared_card::post(machine, files, &all(due), &page);
        if keeper.redraw(&key, &post, Priority::Reply).is_changed() {
            return true;
        }
        if post.about.is_partial
            && let Some(card) = lacking.iter().find(|card| *card.group() == page)
        {
            return own_card(keeper, machine, chat, card.waiting, false, Priority::Reply);
        }
        let next = lacking.first().filter(|_| !is_in_use);
        next.is_some_and(|card| {
            own_card(
                keeper,
                machine,
                chat,
                card.waiting,
                false,
                Priority::LateCard,
            )
        })
    }
}

impl DueCard<'_> {
    fn group(&self) -> &RequestId {
        &self.waiting.request.group
    }
}

fn key_of(chat: ChatId) -> String {
    format!("{KEY}{chat}")
}

fn all<'a>(due: &[DueCard<'a>]) -> Vec<&'a Waiting> {
    due.iter().map(|card| card.waiting).collect()
}

fn own_card(
    keeper: &mut Keeper,
    machine: &dyn Machine,
    chat: ChatId,
    waiting: &Waiting,
    sound: bool,
    priority: Priority,
) -> bool {
    let wait = keeper.outbox.scheduler.wait(chat, priority);
    if !wait.is_zero() {
        keeper.again_in(wait);
        return false;
    }
    let mut post = cards::open(
        machine,
        &keeper.outbox.base.files,
        waiting,
        &Whole::OnItsWay,
    );
    post.sound = sound;
    // The card is drawn again once its request has gone, when its secrets may no longer be known.
    let mut kept = waiting.request.clone();
    kept.prompt = kept.prompt.masked(|text| post.mask(machine, text));
    keeper
        .place(&waiting.request.group.0, chat, &post, priority, Some(&kept))
        .is_some()
}
