use std::fmt;

use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};

use super::error::{Context, Result};
use super::place::ProcessId;
use super::text;

macro_rules! id {
    ($(#[$attribute:meta])* $name:ident($inner:ty)) => {
        $(#[$attribute])*
        #[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub struct $name(pub $inner);

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }
    };
}

id!(SessionId(String));
id!(RequestId(String));
id!(AgentName(String));
id!(
    /// The agent's own name for a conversation.
    ConversationId(String)
);
id!(
    /// Counts a session's turns.
    #[derive(Copy, Default)]
    TurnId(u64)
);
id!(
    /// Names a finished turn's message while it waits to be announced.
    AnswerId(String)
);
id!(
    /// What a client's rights follow: its process, or the HTTP token.
    ClientId(String)
);
id!(
    /// Tells whether two things are the same without keeping either.
    Digest(String)
);
id!(
    /// A session's short name. It is not reused for a day.
    #[derive(Copy)]
    Number(u32)
);
id!(
    #[derive(Copy)]
    ChatId(i64)
);
id!(
    #[derive(Copy)]
    UserId(i64)
);
id!(
    #[derive(Copy)]
    MessageId(i64)
);
id!(
    #[derive(Copy)]
    TopicId(i64)
);

impl TurnId {
    pub fn next(self) -> Self {
        Self(self.0.wrapping_add(1))
    }
}

impl Digest {
    /// The same however a screen has wrapped the text.
    pub fn of_words(words: &str) -> Self {
        Self::of(&[&text::squeeze(words)])
    }

    /// The same for a text and for a title that has been cut from it.
    pub fn of_opening(words: &str) -> Self {
        let letters = words.chars().filter(|c| c.is_alphanumeric());
        Self::of(&[&letters.take(12).collect::<String>()])
    }

    pub fn of(parts: &[&str]) -> Self {
        let mut hash = Sha256::new();
        for part in parts {
            hash.update(part.len().to_le_bytes());
            hash.update(part);
        }
        Self(hex::encode(&hash.finalize()[..16]))
    }
}

impl SessionId {
    /// The same in every process that works it out, so hooks and pane listings meet without a lookup.
    /// A letter and then a digit keep its prefixes apart from numbers and from words.
    pub fn of(process: &ProcessId, agent: Option<&AgentName>, conversation: Option<&str>) -> Self {
        let agent = agent.map_or("", |name| &name.0);
        let Digest(hash) = Digest::of(&[
            &process.to_string(),
            agent,
            conversation.unwrap_or_default(),
        ]);
        Self(format!("s{}{}", hash.as_bytes()[0] % 10, &hash[1..11]))
    }
}

impl RequestId {
    pub fn random() -> Result<Self> {
        Ok(Self(format!("r{}", random_hex(5)?)))
    }
}

pub fn random_hex(bytes: usize) -> Result<String> {
    let mut buffer = vec![0; bytes];
    getrandom::fill(&mut buffer).context("cannot get random bytes")?;
    Ok(hex::encode(buffer))
}
