//! A remote for terminals and the coding agents in them. The commands are the public interface; this library is not.
//! `docs/architecture.md` describes the layers.

mod agent;
mod api;
mod chat;
pub mod cli;
mod clock;
mod config;
mod control;
mod courier;
mod daemon;
mod guard;
mod install;
mod model;
mod picture;
mod state;
mod telegram;
mod terminal;
mod top;
