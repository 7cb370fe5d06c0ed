//! `Machine`, the verbs that front ends use, and `Local`, which does each of them once with all its
//! checks.

mod act;
pub mod anchor;
mod answer;
mod ask;
mod automatic;
mod callers;
mod desk;
mod dialogs;
mod files;
mod focus;
mod git;
pub mod hook;
pub mod limits;
mod live;
mod local;
mod look;
mod machine;
pub mod observe;
mod occupant;
mod pane;
mod prompts;
pub mod queue;
mod real_path;
mod requests;
mod rights;
mod run;
mod secret_values;
pub mod secrets;
mod send;
pub mod survey;
mod tab;
mod target;
pub mod turns;
mod verbs;
mod views;
mod wait;
mod waiter;

pub use answer::press_approval;
pub use callers::caller_of_command;
pub use live::Live;
pub use local::Local;
pub use machine::{Connect, Machine};
pub use views::*;

pub use crate::state::Topic;
