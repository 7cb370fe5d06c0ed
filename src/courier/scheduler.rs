//! Says when each chat may be sent something, and lets the most urgent go first.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};

use crate::daemon::locked;
use crate::model::ChatId;

const MINUTE: Duration = Duration::from_secs(60);
const LONGEST_BACKOFF: Duration = Duration::from_secs(15);
/// Between two messages to a private chat, once Telegram has said that there are too many.
const PACE: Duration = Duration::from_millis(1050);
/// One refusal can be chance, so the pace is kept only this long after it. After a second, a minute.
const BRIEFLY: Duration = Duration::from_secs(4);
/// Whoever was told to wait keeps their place for this long past that time.
const TO_RETURN: Duration = Duration::from_millis(400);
const GROUP_ALLOWANCE: usize = 20;
/// Cards of their own leave this much of a group's allowance for replies and outcomes.
const GROUP_RESERVE: usize = 10;

/// The most urgent first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Priority {
    /// A request that the owner has not heard of.
    Card,
    /// What the owner has just asked for, and a card's outcome.
    Reply,
    Error,
    News,
    /// A card of its own for a request that a shared card has announced.
    LateCard,
    /// The board, which only ever needs its latest state.
    Status,
}

#[derive(Default)]
struct Lane {
    is_group: bool,
    sent: VecDeque<(Instant, Priority)>,
    last_card: Option<Instant>,
    /// As Telegram has said.
    limited_until: Option<Instant>,
    paced_until: Option<Instant>,
    /// After a call that got no answer.
    retry_at: Option<Instant>,
    failures: u32,
    /// Until when each priority is waiting for a turn.
    waiting: BTreeMap<Priority, Instant>,
    /// How long the last few calls took.
    times: VecDeque<Duration>,
}

impl Lane {
    /// So many messages in so long. The less urgent leave room for the rest.
    fn allowance(&self, priority: Priority) -> (usize, Duration) {
        match (self.is_group, priority) {
            (true, Priority::Card) => (GROUP_ALLOWANCE, MINUTE),
            (true, Priority::Reply) => (19, MINUTE),
            (true, Priority::Error) => (18, MINUTE),
            (true, Priority::News) => (15, MINUTE),
            (true, Priority::LateCard) => (GROUP_ALLOWANCE - GROUP_RESERVE, MINUTE),
            (true, Priority::Status) => (8, MINUTE),
            (false, Priority::News | Priority::Status) => (20, MINUTE / 3),
            (false, _) => (usize::MAX, MINUTE),
        }
    }

    fn is_paced(&self, now: Instant) -> bool {
        self.paced_until.is_some_and(|until| now < until)
    }

    fn wait(&mut self, priority: Priority, now: Instant) -> Duration {
        self.sent.retain(|(at, _)| now - *at < MINUTE);
        let (most, period) = self.allowance(priority);
        // In a private chat only news counts against news, or a busy owner would get none.
        let mut counted =
            self.sent.iter().rev().filter(|(_, own)| {
                self.is_group || matches!(own, Priority::News | Priority::Status)
            });
        let full = counted.nth(most - 1).map(|(at, _)| *at + period);
        let paced = self
            .sent
            .back()
            .filter(|_| self.is_paced(now))
            .map(|(at, _)| *at + PACE);
        let free = full.max(paced).max(self.limited_until).max(self.retry_at);
        let own = free.map_or(Duration::ZERO, |free| free.saturating_duration_since(now));
        // One that is held back by an allowance of its own holds back nobody else.
        let is_behind = self
            .waiting
            .range(..priority)
            .any(|(_, until)| now < *until && *until < now + PACE + TO_RETURN);
        let wait = if is_behind {
            own.max(Duration::from_millis(50))
        } else {
            own
        };
        if !wait.is_zero() {
            self.waiting.insert(priority, now + wait + TO_RETURN);
        }
        wait
    }

    fn enter(&mut self, priority: Priority, now: Instant) -> Result<(), Duration> {
        let wait = self.wait(priority, now);
        if !wait.is_zero() {
            return Err(wait);
        }
        self.waiting.remove(&priority);
        self.sent.push_back((now, priority));
        if priority == Priority::Card {
            self.last_card = Some(now);
        }
        Ok(())
    }

    fn fail(&mut self, priority: Priority, told: Option<Duration>, now: Instant) {
        // It did not arrive, so it does not count.
        self.sent.pop_back();
        if let Some(told) = told {
            let is_again = self.paced_until.is_some_and(|until| now < until + BRIEFLY);
            self.limited_until = Some(now + told);
            self.paced_until = Some(now + told + if is_again { MINUTE } else { BRIEFLY });
        } else {
            self.retry_at = Some(now + backoff(self.failures));
            self.failures += 1;
        }
        self.wait(priority, now);
    }

    fn room_for_cards(&mut self, within: Duration, now: Instant) -> usize {
        self.sent.retain(|(at, _)| now - *at < MINUTE);
        let quickest = self.times.iter().min().copied().unwrap_or_default();
        let each = if self.is_paced(now) {
            quickest.max(PACE)
        } else {
            quickest
        };
        let in_time = usize::try_from(within.as_millis() / each.as_millis().max(1))
            .unwrap_or(usize::MAX)
            .max(1);
        if !self.is_group {
            return in_time;
        }
        let spare = (GROUP_ALLOWANCE - GROUP_RESERVE).saturating_sub(self.sent.len());
        let is_alone = self.last_card.is_none_or(|at| now - at > PACE * 3);
        in_time.min(spare.max(usize::from(is_alone)))
    }
}

#[derive(Default)]
pub struct Scheduler {
    lanes: Mutex<HashMap<ChatId, Lane>>,
    reopened: Condvar,
}

impl Scheduler {
    fn with<T>(&self, chat: ChatId, act: impl FnOnce(&mut Lane, Instant) -> T) -> T {
        let mut lanes = locked(&self.lanes);
        let lane = lanes.entry(chat).or_insert_with(|| Lane {
            is_group: chat.0 < 0,
            ..Lane::default()
        });
        act(lane, Instant::now())
    }

    /// How long until a turn is free. Asking keeps the less urgent from taking it.
    pub fn wait(&self, chat: ChatId, priority: Priority) -> Duration {
        self.with(chat, |lane, now| lane.wait(priority, now))
    }

    /// Takes a turn, or says how long to wait for one.
    pub fn enter(&self, chat: ChatId, priority: Priority) -> Result<(), Duration> {
        self.with(chat, |lane, now| lane.enter(priority, now))
    }

    pub fn succeeded(&self, chat: ChatId, took: Duration) {
        self.with(chat, |lane, _| {
            lane.failures = 0;
            lane.times.push_front(took);
            lane.times.truncate(4);
        });
    }

    /// Closes the chat for as long as Telegram said, or else for longer after each failure.
    pub fn failed(&self, chat: ChatId, priority: Priority, told: Option<Duration>) {
        self.with(chat, |lane, now| lane.fail(priority, told, now));
    }

    /// More than one call in a row has got no answer.
    pub fn is_down(&self, chat: ChatId) -> bool {
        self.with(chat, |lane, _| lane.failures > 1)
    }

    /// How many requests can each have a card within this time, and leave the chat usable.
    pub fn room_for_cards(&self, chat: ChatId, within: Duration) -> usize {
        self.with(chat, |lane, now| lane.room_for_cards(within, now))
    }

    /// The network is back, so nothing need sit out its backoff.
    pub fn reopen(&self) {
        let now = Instant::now();
        for lane in locked(&self.lanes)
            .values_mut()
            .filter(|lane| lane.retry_at > Some(now))
        {
            lane.retry_at = None;
            for until in lane.waiting.values_mut() {
                *until = (*until).min(now + TO_RETURN);
            }
        }
        self.reopened.notify_all();
    }

    /// Sleeps, unless the network comes back first.
    pub fn pause(&self, wait: Duration) {
        drop(
            self.reopened
                .wait_timeout(locked(&self.lanes), wait)
                .unwrap_or_else(PoisonError::into_inner),
        );
    }
}

pub fn backoff(failures: u32) -> Duration {
    (Duration::from_millis(200) * (1 << failures.min(10))).min(LONGEST_BACKOFF)
}

#[cfg(test)]
mod tests {
    use super::*;

    const SECOND: Duration = Duration::from_secs(1);

    fn group() -> Lane {
        Lane {
            is_group: true,
            ..Lane::default()
        }
    }

    #[test]
    fn news_leaves_a_group_room_for_what_is_more_urgent() {
        let (mut lane, now) = (group(), Instant::now());
        let mut sent = |priority| {
            (0..30)
                .filter(|_| lane.enter(priority, now).is_ok())
                .count()
        };
        assert_eq!(
            [
                Priority::News,
                Priority::Error,
                Priority::Reply,
                Priority::Card
            ]
            .map(&mut sent),
            [15, 3, 1, 1]
        );
    }

    #[test]
    fn after_a_wait_the_most_urgent_goes_first() {
        let (mut lane, now) = (group(), Instant::now());
        lane.enter(Priority::News, now).unwrap();
        lane.fail(Priority::News, Some(MINUTE), now);
        assert_eq!(lane.enter(Priority::Error, now), Err(MINUTE));
        let later = now + MINUTE;
        assert!(lane.enter(Priority::News, later).is_err());
        assert_eq!(lane.enter(Priority::Error, later), Ok(()));
        assert_eq!(lane.enter(Priority::News, later + PACE), Ok(()));
    }

    #[test]
    fn a_private_chat_is_paced_only_once_telegram_objects() {
        let (mut lane, now) = (Lane::default(), Instant::now());
        assert!((0..50).all(|_| lane.enter(Priority::Reply, now).is_ok()));
        lane.fail(Priority::Reply, Some(SECOND), now);
        assert_eq!(lane.enter(Priority::Reply, now + SECOND * 2), Ok(()));
        assert_eq!(lane.enter(Priority::Reply, now + SECOND * 2), Err(PACE));
        assert_eq!(lane.room_for_cards(SECOND * 3, now + SECOND * 2), 2);
    }
}
