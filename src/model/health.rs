//! What a running `ac-poll` reports of itself.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::time::Time;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Health {
    pub pid: u32,
    pub link: Link,
    /// What is wrong, while the link is failing.
    pub fault: Option<Fault>,
    pub bot: Option<String>,
    pub last_good_poll: Option<Time>,
    /// When another program was last found polling the same bot.
    pub last_conflict: Option<Time>,
    /// The environment that the running process really has.
    pub path: String,
    pub token_source: Option<TokenSource>,
    pub terminal_problems: Vec<String>,
    /// One of those problems is that the system does not let it control the terminal.
    pub is_terminal_forbidden: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Link {
    /// No token: it only watches.
    #[default]
    Local,
    Connecting,
    Online,
    Failing(String),
}

/// The kinds of failing link, each of which has a fix of its own.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fault {
    Keyring,
    TokenCommand,
    Token,
    Webhook,
    Rival,
    Network,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum TokenSource {
    #[serde(rename = "the environment")]
    Environment,
    #[serde(rename = "telegram.token_command")]
    Command,
    #[serde(rename = "the keyring")]
    Keyring,
    /// Setup could store it nowhere.
    #[serde(rename = "memory")]
    Memory,
}

impl fmt::Display for TokenSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
