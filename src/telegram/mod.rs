//! The Bot API client. It knows nothing of sessions.

mod bot;
mod error;
mod method;
mod rich;
mod simpler;
mod typed;
mod types;
mod upload;

pub use bot::{Bot, LARGEST_DOWNLOAD, LONG_POLL, Token};
pub use error::{ApiError, Result, Trouble};
pub use method::Method;
pub use simpler::simplify;
pub use typed::Reader;
pub use types::{Chat, File, Me, Message, Tap, Update, entities};
