//! What the owner has said, and what it is about.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::model::{Expect, RequestId, SessionId, Time, text};

/// What a message concerns, which is where a reply to it goes.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct About {
    pub session: Option<SessionId>,
    pub request: Option<RequestId>,
    /// A reply to it is the passphrase that was asked for at this time.
    pub secret: Option<Time>,
    /// What text that is sent in reply expects.
    pub reply: Expect,
    /// What keys expect, if it shows a screen or a dialog.
    pub keys: Option<Expect>,
    /// It is a card that shows only the start of its request, and the rest has not arrived.
    pub is_partial: bool,
}

/// A message from the owner.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Input {
    pub text: String,
    /// The same for a shell, with a phone's dashes and quotes put right.
    pub as_typed: String,
    /// The other reading of that, if the phone has marked a part as code.
    #[serde(default)]
    pub with_backticks: Option<String>,
    /// The words that it replies to, if the owner picked some.
    #[serde(default)]
    pub quote: Option<String>,
    /// What the message that it replies to was about.
    pub about: About,
    /// The project whose topic it was written in.
    pub project: Option<PathBuf>,
    pub files: Vec<PathBuf>,
    /// It is someone else's words, so it is never a command.
    pub is_content: bool,
}

impl Input {
    pub fn new(text: &str) -> Self {
        Self {
            text: text.into(),
            as_typed: text.into(),
            ..Self::default()
        }
    }

    /// As an agent is to read it. Someone else's words are never left looking like its commands.
    pub fn prose(&self) -> String {
        let words = self.with_files(&self.text);
        let is_like_command = text::typable(&words)
            .trim_start_matches('\u{feff}')
            .trim_start()
            .starts_with(['!', '/']);
        match &self.quote {
            _ if self.is_content && is_like_command => format!("Forwarded: {words}"),
            Some(quote) if !is_like_command => {
                format!("> {}\n\n{words}", quote.replace('\n', "\n> "))
            }
            _ => words,
        }
    }

    /// The line with backticks, if it could have been typed that way. Code that is the whole line is literal.
    pub fn other_reading(&self) -> Option<&str> {
        let bare = |line: &'_ str| line.trim().trim_start_matches('!').trim().to_owned();
        let line = self
            .with_backticks
            .as_deref()
            .filter(|_| !self.is_content)?;
        let is_whole = [bare(line), bare(line).replacen("`!", "`", 1)]
            .contains(&format!("`{}`", bare(&self.as_typed)));
        (!is_whole && line != self.as_typed).then_some(line)
    }

    /// As a shell is to read it.
    pub fn line(&self) -> String {
        let line = self.with_files(&self.as_typed);
        if self.is_content {
            text::flow(&line)
        } else {
            line
        }
    }

    /// The first word, and the rest of the message.
    pub fn split(&self) -> (&str, Self) {
        let rest = |text: &str| {
            text.trim_start()
                .split_once(char::is_whitespace)
                .map_or("", |(_, rest)| rest.trim_start())
                .to_owned()
        };
        let word = self.text.split_whitespace().next().unwrap_or_default();
        (
            word,
            Self {
                text: rest(&self.text),
                as_typed: rest(&self.as_typed),
                with_backticks: self.with_backticks.as_deref().map(rest),
                ..self.clone()
            },
        )
    }

    /// Paths are always in quotes, since a bare one starts like a slash command.
    fn with_files(&self, words: &str) -> String {
        let paths = self
            .files
            .iter()
            .map(|path| text::in_quotes(&path.to_string_lossy()));
        let words = Some(words.to_owned()).filter(|words| !words.is_empty());
        words.into_iter().chain(paths).collect::<Vec<_>>().join(" ")
    }
}
