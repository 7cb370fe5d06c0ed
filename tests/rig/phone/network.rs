//! What lies between the bot and Telegram: latency, a slow uplink, and each chat's flood limit.

use std::collections::HashMap;
use std::time::{Duration, Instant};

#[derive(Default)]
pub struct Network {
    pub round_trip: Duration,
    /// Bytes a second, shared by all connections.
    pub uplink: Option<u64>,
    /// One message or edit a second in a private chat, and 20 a minute in a group.
    pub has_limits: bool,
    pub is_down: bool,
    /// When the first poll after an outage was answered.
    pub back_at: Option<Instant>,
    busy_until: Option<Instant>,
    taken: HashMap<i64, Vec<Instant>>,
}

impl Network {
    pub fn real() -> Self {
        Self {
            round_trip: Duration::from_millis(250),
            uplink: Some(125_000),
            has_limits: true,
            ..Self::default()
        }
    }

    /// How long until these bytes have passed.
    pub fn carry(&mut self, bytes: usize) -> Duration {
        let Some(speed) = self.uplink else {
            return Duration::ZERO;
        };
        let now = Instant::now();
        let until = self.busy_until.unwrap_or(now).max(now)
            + Duration::from_secs_f64(bytes as f64 / speed as f64);
        self.busy_until = Some(until);
        until - now
    }

    /// Counts a call, or says after how many seconds to try it again.
    pub fn flood_wait(&mut self, method: &str, chat: i64) -> Option<u64> {
        if !self.has_limits || !(method.starts_with("send") || method.starts_with("edit")) {
            return None;
        }
        let (most, period) = if chat < 0 {
            (20, Duration::from_secs(60))
        } else {
            (1, Duration::from_secs(1))
        };
        let taken = self.taken.entry(chat).or_default();
        taken.retain(|at| at.elapsed() < period);
        if taken.len() >= most {
            return Some(period.saturating_sub(taken[0].elapsed()).as_secs() + 1);
        }
        taken.push(Instant::now());
        None
    }
}
