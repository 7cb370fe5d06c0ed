//! The real binaries, from the outside. Tests that need more than tmux are ignored; `tests/run` runs those too.

#[path = "../rig/mod.rs"]
mod rig;

mod agents;
mod api;
mod automatic;
mod cards;
mod chat;
mod claude;
mod faults;
mod files;
mod panes;
mod screens;
mod setup;
mod typing;
