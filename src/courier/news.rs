//! Delivers the news to one chat. What goes next is chosen anew for each turn that the chat gives.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use super::backlog::{self, Batch};
use super::outbox::{Failed, Outbox};
use super::parts::{Part, parts};
use super::scheduler::Priority;
use crate::chat::{Post, cards, catch_up, news};
use crate::control::{EventKey, Machine, NewsEvent, Topic};
use crate::model::{ChatId, Fault, Gist, Headline, Tally};

/// News that has waited this long, or among this many, is merged where it can be.
const LATE: Duration = Duration::from_secs(5);
const CROWD: usize = 20;
/// News that is this old when it is first seen has waited for `ac-poll` to start.
const FROM_BEFORE: Duration = Duration::from_secs(60);
const IDLE: Duration = Duration::from_secs(30);
/// While news waits for a turn, the network can come back.
const BETWEEN_TRIES: Duration = Duration::from_millis(200);

struct Carrier<'a> {
    outbox: &'a Outbox,
    chat: ChatId,
    headlines: HashMap<EventKey, Headline>,
    owes_catch_up: bool,
    silence: Option<Duration>,
    /// The catch-up has rung for these.
    announced: HashSet<EventKey>,
}

/// Returns once the chat has left the settings.
pub fn deliver(outbox: &Outbox, chat: ChatId) {
    let mut carrier = Carrier {
        outbox,
        chat,
        headlines: HashMap::new(),
        owes_catch_up: false,
        silence: None,
        announced: HashSet::new(),
    };
    let mut rings = 0;
    loop {
        let machine = outbox.base.machine();
        if !machine.settings().telegram.allowed_chat_ids.contains(&chat) {
            return;
        }
        let patience = match carrier.step(&*machine) {
            Some(wait) => wait.min(BETWEEN_TRIES),
            None => IDLE,
        };
        rings = machine.await_change(&Topic::News, &rings, &patience);
    }
}

impl Carrier<'_> {
    /// Sends at most one thing. Says when to go on, unless nothing waits.
    fn step(&mut self, machine: &dyn Machine) -> Option<Duration> {
        let keys = self.read_backlog(machine);
        self.silence = self
            .outbox
            .base
            .chats
            .take_silence(self.chat)
            .or(self.silence);
        self.owes_catch_up |= self.silence.is_some()
            || self.outbox.scheduler.is_down(self.chat)
            || self.outbox.base.pulse.health().fault == Some(Fault::Network);
        if self.owes_catch_up && self.is_worth_catching_up(machine, &keys) {
            return Some(self.catch_up(machine, &keys).err().unwrap_or_default());
        }
        let backlog: Vec<&Headline> = keys.iter().map(|key| &self.headlines[key]).collect();
        let is_late = backlog
            .first()
            .is_some_and(|oldest| oldest.at.elapsed() > LATE);
        let is_behind = is_late || backlog.len() > CROWD || !self.announced.is_empty();
        let Some((batch, priority)) = backlog::next(&backlog, is_behind) else {
            (self.owes_catch_up, self.silence) = (false, None);
            return None;
        };
        let wait = self.outbox.scheduler.wait(self.chat, priority);
        if !wait.is_zero() {
            return Some(wait);
        }
        let sent = match batch {
            Batch::One {
                index,
                outdated,
                tally,
            } => self
                .send_one(machine, &keys[index], tally, priority)
                .map(|()| outdated),
            Batch::Messages(indices) => {
                let events: Vec<NewsEvent> = indices
                    .iter()
                    .filter_map(|index| machine.news(&keys[*index]))
                    .collect();
                self.send_text(machine, &news::joined(&events), priority)
                    .map(|_| indices)
            }
        };
        match sent {
            Ok(done) => {
                (self.owes_catch_up, self.silence) = (false, None);
                for index in done {
                    self.outbox
                        .base
                        .chats
                        .finish(machine, &keys[index], self.chat);
                }
                Some(Duration::ZERO)
            }
            Err(wait) => Some(wait),
        }
    }

    /// What this chat has not taken, oldest first.
    fn read_backlog(&mut self, machine: &dyn Machine) -> Vec<EventKey> {
        let mut keys = machine.events(&Topic::News);
        keys.retain(|key| !self.outbox.base.chats.is_taken(key, self.chat));
        let mut known = std::mem::take(&mut self.headlines);
        // When the store merges news, those that it keeps stand for more.
        if known.len() > keys.len() + CROWD {
            known.clear();
        }
        let is_first_look = known.is_empty() && self.announced.is_empty();
        for key in &keys {
            let read = || machine.news(key).map(|event| Headline::of(&event.what));
            if let Some(headline) = known.remove(key).or_else(read) {
                self.owes_catch_up |= is_first_look && headline.at.elapsed() > FROM_BEFORE;
                self.headlines.insert(key.clone(), headline);
            }
        }
        keys.retain(|key| self.headlines.contains_key(key));
        self.announced
            .retain(|key| self.headlines.contains_key(key));
        keys
    }

    /// One or two pieces of news say as much by themselves.
    fn is_worth_catching_up(&self, machine: &dyn Machine, keys: &[EventKey]) -> bool {
        let is_new = |key: &&EventKey| {
            is_summarised(&self.headlines[*key]) && !self.announced.contains(*key)
        };
        keys.iter().filter(is_new).count() > 2
            || (self.silence.is_some() && !cards::answerable(machine).is_empty())
    }

    fn catch_up(&mut self, machine: &dyn Machine, keys: &[EventKey]) -> Result<(), Duration> {
        let wait = self.outbox.scheduler.wait(self.chat, Priority::Error);
        if !wait.is_zero() {
            return Err(wait);
        }
        let backlog: Vec<(&EventKey, &Headline)> =
            keys.iter().map(|key| (key, &self.headlines[key])).collect();
        self.send_text(
            machine,
            &catch_up::post(machine, &backlog, self.silence),
            Priority::Error,
        )?;
        let summarised = backlog
            .into_iter()
            .filter(|(_, headline)| is_summarised(headline));
        self.announced = summarised.map(|(key, _)| key.clone()).collect();
        (self.owes_catch_up, self.silence) = (false, None);
        Ok(())
    }

    fn send_one(
        &self,
        machine: &dyn Machine,
        key: &EventKey,
        tally: Tally,
        priority: Priority,
    ) -> Result<(), Duration> {
        let (chat, chats) = (self.chat, &self.outbox.base.chats);
        let Some(mut event) = machine.news(key) else {
            return Err(BETWEEN_TRIES);
        };
        event.what.stands_for = event.what.stands_for + tally;
        let mut post = news::post(machine, &event);
        post.sound &= !self.announced.contains(key);
        let has_file = self.send_text(machine, &post, priority)?;
        if !has_file && machine.enclosures(&event.what).is_empty() {
            chats.finish(machine, key, chat);
            return Ok(());
        }
        chats.take(key, chat);
        let key = key.clone();
        self.outbox
            .in_upload_lane(chat, move |outbox| send_files(outbox, chat, &key));
        Ok(())
    }

    /// Says whether the post has a file too. An error means that none of it has gone.
    fn send_text(
        &self,
        machine: &dyn Machine,
        post: &Post,
        priority: Priority,
    ) -> Result<bool, Duration> {
        let texts = parts(
            machine,
            &Post {
                upload: None,
                ..post.clone()
            },
        );
        let mut address = self.outbox.address(self.chat, post);
        if let Some((first, rest)) = texts.split_first() {
            match self.outbox.send(&mut address, first, priority) {
                Ok(_) => drop(self.outbox.deliver_parts(&mut address, rest, priority)),
                Err(Failed::Later(wait)) => return Err(wait),
                Err(refused) => self.outbox.report_loss(address, first, &refused),
            }
        }
        Ok(post.upload.is_some())
    }
}

fn is_summarised(headline: &Headline) -> bool {
    matches!(headline.gist, Gist::Error | Gist::Waits | Gist::Finished)
}

/// Each is read only when its turn has come, so those that wait take no memory.
fn send_files(outbox: &Outbox, chat: ChatId, key: &EventKey) {
    let machine = outbox.base.machine();
    if let Some(event) = machine.news(key) {
        let post = news::post(&*machine, &event);
        let mut address = outbox.address(chat, &post);
        let file = Post {
            upload: post.upload,
            about: post.about,
            ..Post::default()
        };
        let own: Vec<Part> = parts(&*machine, &file);
        let _ = outbox.deliver_parts(&mut address, &own, Priority::News);
        for path in machine.enclosures(&event.what) {
            let _ = outbox.deliver(
                address,
                &news::enclosure(&*machine, &event, &path),
                Priority::News,
            );
        }
    }
    outbox.base.chats.finish(&*machine, key, chat);
}
