//! What the settings let be answered with nobody asking.

mod approval;
mod closing;
mod permit;

pub use closing::only_asks_to_continue;
pub use permit::{approves, report};
