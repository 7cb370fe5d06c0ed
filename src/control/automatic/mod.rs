//! What the settings let be answered with nobody asking.

mod approval;
mod closing;
mod permit;
mod searches;
mod undoing;

pub use closing::{asks_nothing_new, only_asks_to_continue};
pub use permit::{approves, report};
