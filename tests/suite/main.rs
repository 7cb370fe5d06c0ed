//! The real binaries, from the outside. Tests that need more than tmux are ignored; `tests/run` runs those too.

#[path = "../rig/mod.rs"]
mod rig;

mod agents;
mod aims;
mod api;
mod architecture;
mod automatic;
mod cards;
mod chat;
mod claude;
mod faults;
mod files;
mod input;
mod keymaps;
mod leaks;
mod network;
mod order;
mod panes;
mod proofs;
mod screens;
mod setup;
mod shells;
mod true_cards;
mod turns;
mod typing;
mod upgrade;
