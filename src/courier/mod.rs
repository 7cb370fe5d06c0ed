//! What reaches the phone, in what order, and what comes back. It knows a machine only by its verbs.

mod backlog;
mod base;
mod chats;
mod files;
mod house;
mod inbound;
mod ledger;
mod link;
mod news;
mod order;
mod outbox;
mod overviews;
mod parts;
mod phone;
mod pieces;
mod receipts;
mod requests;
mod scheduler;
mod secrets;
pub mod setup;
mod sharing;
mod standing;
mod topics;

pub use base::Base;
pub use link::start;
pub use secrets::Secrets;
