//! A remote for terminals and the coding agents in them. The commands are the public interface; this library is not.
//! `docs/architecture.md` describes the layers.

mod agent;
mod api;
mod chat;
pub mod cli;
mod config;
mod control;
mod guard;
mod install;
mod model;
mod picture;
mod poll;
mod state;
mod telegram;
mod terminal;
mod top;
