//! The courier's chores: a pair of threads for each chat, sweeping, and noticing a sleep or a full disk.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use super::outbox::{Offer, Outbox};
use super::parts::only_part;
use super::scheduler::Priority;
use super::{news, receipts};
use crate::chat::{About, Post};
use crate::control::{Machine, Topic};
use crate::daemon::spawn_loop;
use crate::model::{ChatId, RequestId, Time};

const TICK: Duration = Duration::from_secs(2);
const BETWEEN_SWEEPS: Duration = Duration::from_secs(60);
const BETWEEN_WARNINGS: Duration = Duration::from_secs(600);

pub fn keep(outbox: &Arc<Outbox>) {
    let mut carriers: HashMap<(ChatId, usize), JoinHandle<()>> = HashMap::new();
    let mut swept: Option<Instant> = None;
    let mut warned: HashMap<ChatId, Instant> = HashMap::new();
    loop {
        let machine = outbox.base.machine();
        let chats = machine.settings().telegram.allowed_chat_ids;
        carriers.retain(|_, thread| !thread.is_finished());
        for chat in chats.iter().copied() {
            for (index, work) in [news::deliver, receipts::deliver].into_iter().enumerate() {
                let outbox = outbox.clone();
                carriers
                    .entry((chat, index))
                    .or_insert_with(|| spawn_loop(move || work(&outbox, chat)));
            }
        }
        if swept.is_none_or(|at| at.elapsed() >= BETWEEN_SWEEPS) {
            sweep(outbox, &*machine);
            swept = Some(Instant::now());
        }
        warned.retain(|_, at| at.elapsed() < BETWEEN_WARNINGS);
        if let Some(problem) = outbox
            .base
            .take_write_problem()
            .or_else(|| machine.standing().disk_problem)
        {
            for chat in chats {
                if !warned.contains_key(&chat) && warn_of_disk(outbox, &*machine, chat, &problem) {
                    warned.insert(chat, Instant::now());
                }
            }
        }
        let before = Time::now();
        std::thread::sleep(TICK);
        // A connection does not survive the machine's sleep, and its deadline does not run meanwhile.
        if !before.is_within(TICK * 5) {
            outbox.bot.reconnect();
        }
    }
}

fn sweep(outbox: &Outbox, machine: &dyn Machine) {
    let files = &outbox.base.files;
    let open: HashSet<RequestId> = machine
        .waiting()
        .into_iter()
        .map(|waiting| waiting.request.group)
        .collect();
    let is_open =
        |request: Option<&RequestId>| request.is_some_and(|request| open.contains(request));
    files.sweep(
        machine.settings().telegram.inbox_keep_days,
        |offer: &Offer| is_open(offer.request()),
        |about: &About| is_open(about.request.as_ref()),
    );
    let events = [Topic::News, Topic::Receipts]
        .iter()
        .flat_map(|topic| machine.events(topic));
    outbox.base.chats.sweep(machine, &events.collect());
}

/// It has no buttons and is about no session, so sending it writes nothing.
fn warn_of_disk(outbox: &Outbox, machine: &dyn Machine, chat: ChatId, problem: &str) -> bool {
    let words = format!(
        "🛑 ac-tools cannot write to its disk: {problem}. Until there is room, no card or news comes, and your messages wait."
    );
    let post = Post {
        sound: true,
        ..Post::new(words)
    };
    outbox
        .send(
            &mut outbox.address(chat, &post),
            &only_part(machine, &post),
            Priority::Error,
        )
        .is_ok()
}
