//! `ac-top`. Whatever it does, it does through the chat's own commands and cards.

mod app;
mod keys;
mod run;
mod view;

pub use app::Desk;
pub use run::run;
