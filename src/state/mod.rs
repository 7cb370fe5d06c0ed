//! The state directory: small files, each replaced in one step, and short locks. Any process may
//! die at any instant. Every table's name is in this folder.
//!
//! `Store` is for `control` and the daemon. Front ends get only the files that are their own.

mod bell;
mod files;
mod format;
mod front;
mod journal;
mod machine;
mod notices;
mod poller;
mod queues;
mod requests;
mod sessions;
pub mod socket;
mod store;
mod table;

pub use bell::{Bells, Topic};
pub use files::{Lock, write as write_private};
pub use format::open;
pub use front::{ApiFiles, ChatFiles, InstallFiles};
pub use poller::Pulse;
pub use sessions::NewSession;
pub use store::{LockName, Store};
pub use table::{Slot, Table};
