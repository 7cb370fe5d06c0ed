use std::fmt;
use std::time::Duration;

use crate::model::ChatId;

pub type Result<T> = std::result::Result<T, ApiError>;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ApiError {
    pub kind: Trouble,
    pub description: String,
    pub retry_after: Option<Duration>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Trouble {
    /// The network, an outage, or too many calls.
    Passing,
    Token,
    Webhook,
    /// Another program is polling the same bot.
    Rival,
    Moved(ChatId),
    TopicLost,
    MessageLost,
    NotModified,
    Formatting,
    /// The owner has blocked the bot, or removed it from a group.
    Blocked,
    BadRequest,
    Refused,
}

impl Trouble {
    /// The Bot API tells refusals with the same code apart by their words alone, so those are read
    /// here, once.
    pub(super) fn of(code: u64, description: &str) -> Self {
        let description = description.to_lowercase();
        let says = |phrases: &[&str]| phrases.iter().any(|phrase| description.contains(phrase));
        match code {
            401 | 404 => Self::Token,
            409 if says(&["webhook"]) => Self::Webhook,
            409 => Self::Rival,
            403 => Self::Blocked,
            429 | 500.. => Self::Passing,
            _ if says(&[
                "thread not found",
                "topic_closed",
                "topic_deleted",
                "not a forum",
            ]) =>
            {
                Self::TopicLost
            }
            _ if says(&["not modified"]) => Self::NotModified,
            _ if says(&["not found"]) => Self::MessageLost,
            400 if says(&["entit", "url"]) => Self::Formatting,
            400 => Self::BadRequest,
            _ => Self::Refused,
        }
    }
}

impl ApiError {
    pub fn passing(description: String) -> Self {
        Self {
            kind: Trouble::Passing,
            description,
            retry_after: None,
        }
    }

    /// The same call may work later.
    pub fn is_passing(&self) -> bool {
        matches!(
            self.kind,
            Trouble::Passing | Trouble::Token | Trouble::Webhook | Trouble::Rival
        )
    }
}

impl fmt::Display for ApiError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.kind {
            Trouble::Token => "Telegram does not accept the bot token; run `ac-poll setup`",
            Trouble::Webhook => {
                "the bot has a webhook, which blocks polling; `ac-poll setup` can delete it"
            }
            Trouble::Rival => {
                "another program is polling this bot; stop it, or give each its own bot"
            }
            _ => &self.description,
        })
    }
}
