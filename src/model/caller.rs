//! Who is asking, and what they have confirmed.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::ids::{ClientId, Digest, SessionId, UserId};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Caller {
    Desk,
    Chat(UserId),
    /// MCP, REST, or a command run beneath an agent, whose session is `own`.
    Client {
        client: Client,
        own: Option<SessionId>,
    },
    Automatic,
}

impl Caller {
    pub fn is_owner(&self) -> bool {
        matches!(self, Self::Desk | Self::Chat(_))
    }

    pub fn client(&self) -> Option<&Client> {
        match self {
            Self::Client { client, .. } => Some(client),
            _ => None,
        }
    }
}

impl fmt::Display for Caller {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Desk => f.write_str("desk"),
            Self::Chat(user) => write!(f, "Telegram user {user}"),
            Self::Client { client, .. } => write!(f, "client {}", client.name),
            Self::Automatic => f.write_str("automatic"),
        }
    }
}

/// Who closed a request. It is stored as the journal shows it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub enum Answerer {
    Desk,
    Chat(UserId),
    Other(String),
}

impl From<String> for Answerer {
    fn from(name: String) -> Self {
        match name
            .strip_prefix("Telegram user ")
            .and_then(|id| id.parse().ok())
        {
            Some(user) => Self::Chat(UserId(user)),
            None if name == Caller::Desk.to_string() => Self::Desk,
            None => Self::Other(name),
        }
    }
}

impl From<Answerer> for String {
    fn from(answerer: Answerer) -> Self {
        match answerer {
            Answerer::Desk => Caller::Desk.to_string(),
            Answerer::Chat(user) => Caller::Chat(user).to_string(),
            Answerer::Other(name) => name,
        }
    }
}

/// A script or an agent that drives sessions. The name is only a label.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Client {
    pub id: ClientId,
    pub name: String,
}

/// What the caller has confirmed.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Consent {
    /// A command that the guard holds.
    pub held: bool,
    /// Text for a pager, an editor or a running command.
    pub program: bool,
    /// If set, `held` covers only this command.
    pub subject: Option<CommandMark>,
}

impl Consent {
    pub fn forced(force: bool) -> Self {
        Self {
            held: force,
            program: force,
            subject: None,
        }
    }

    pub fn releases(&self, command: &str) -> bool {
        self.held
            && self
                .subject
                .is_none_or(|subject| subject == CommandMark::of(command))
    }
}

/// Stands for a command, so that a confirmation covers no other.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct CommandMark(u64);

impl CommandMark {
    pub fn of(command: &str) -> Self {
        let Digest(hex) = Digest::of(&[command]);
        Self(u64::from_str_radix(&hex[..16], 16).unwrap_or_default())
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Right {
    Read,
    Type,
    TypePassword,
    /// Answer a permission, a plan, or a menu: any of them can grant trust or spend money.
    Approve,
    AnswerQuestion,
    Close,
    Configure,
}
