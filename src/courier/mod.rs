//! What reaches the phone, in what order, and what comes back. It knows a machine only by its verbs.

mod base;
mod files;
mod gate;
mod inbound;
mod ledger;
mod link;
mod notices;
mod order;
mod outbox;
mod overviews;
mod parts;
mod phone;
mod pieces;
mod requests;
mod secrets;
pub mod setup;
mod standing;
mod topics;

pub use base::Base;
pub use link::start;
pub use secrets::Secrets;
