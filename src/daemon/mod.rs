//! A machine's own loops: watching screens, typing what is queued, and keeping the timers. Each can
//! be killed at any instant and started again. None knows of Telegram.

mod awake;
mod classifier;
mod jobs;
mod start;
mod threads;
mod timers;
mod watch;

pub use start::{claim, start};
pub use threads::{locked, spawn_loop};
