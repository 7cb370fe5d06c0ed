//! The conversation with the owner, as text and buttons. Telegram and `ac-top`'s console both carry
//! it.

mod action;
mod actions;
mod answering;
mod card_body;
pub mod cards;
pub mod catch_up;
mod commands;
mod dispatch;
mod input;
mod lane;
pub mod lists;
mod markdown;
pub mod news;
mod passphrase;
mod post;
mod screens;
mod settings;
pub mod shared_card;
mod surface;
mod typing;
mod vault;

pub use action::Action;
pub use commands::{COMMANDS, is_command};
pub use input::{About, Input};
pub use lane::Lane;
pub use passphrase::offer as passphrase_offer;
pub use post::{Button, Post, Tone, Upload};
pub use surface::{Chat, Sender, Surface};
pub use typing::Errand;
pub use vault::{Hash, Vault};
