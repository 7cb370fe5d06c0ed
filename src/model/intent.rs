//! An action, with who wants it and the situation that it was made for.

use serde::{Deserialize, Serialize};

use super::caller::{Caller, Consent};
use super::error::{Failure, Result};
use super::ids::{ConversationId, Digest, RequestId, SessionId, TurnId};
use super::key::Key;
use super::text;

const LONGEST_TEXT: usize = 1 << 20;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Intent<Act> {
    pub by: Caller,
    pub aim: Aim,
    pub act: Act,
}

/// Where an action is to land.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Aim {
    pub session: SessionId,
    pub expects: Expect,
}

impl Aim {
    pub fn new(session: &SessionId, expects: Expect) -> Self {
        Self {
            session: session.clone(),
            expects,
        }
    }

    /// For an action that is asked for now, by naming its session.
    pub fn at(session: &SessionId) -> Self {
        Self::new(session, Expect::Anything)
    }
}

/// What must still be true when the action is performed.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Expect {
    #[default]
    Anything,
    /// A screen that was never shown. It never holds.
    Unseen,
    Conversation(ConversationId),
    /// The screen that a key pad showed.
    Sight(Sight),
    /// This request still waits.
    Request(RequestId),
    /// The dialog with this fingerprint is on screen.
    Dialog(Digest),
    /// A plain terminal is at its shell's prompt.
    Prompt,
    /// It is at the prompt of this very shell, in this directory.
    Place(Digest),
    /// Nothing in it is reading a line, which a command would be taken to answer.
    NoQuestion,
    /// It is asking for a password.
    Password,
    /// This program has the keyboard, and is still asking the same thing.
    Job(Digest),
    /// This is still a shell's latest line: nothing has been typed there, or has ended, since.
    Line(LineId),
    /// This turn was the last, and it is over.
    TurnEnded(TurnId),
    /// The same, and the owner has left it to go on by itself.
    Unattended(TurnId),
    /// It is still at the usage limit whose resume has just been claimed.
    Stalled,
}

impl Expect {
    pub fn unseen() -> Self {
        Self::Unseen
    }

    pub fn conversation(conversation: Option<&ConversationId>) -> Self {
        conversation
            .cloned()
            .map_or(Self::Anything, Self::Conversation)
    }
}

/// Counts the lines that we have typed into a shell, and their ends.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct LineId(pub u64);

/// Stands for a screen, as far as keys are concerned.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sight {
    /// What has the keyboard: this dialog, this turn, this job or this prompt.
    pub holder: Digest,
    /// What a key would pick or submit there: the cursor's row, the draft or the line.
    pub detail: Digest,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Text {
    pub text: String,
    pub enter: bool,
    pub consent: Consent,
}

impl Text {
    pub fn prose(text: &str) -> Self {
        Self {
            text: text.to_owned(),
            enter: true,
            consent: Consent::default(),
        }
    }

    /// Without control characters, and without the line end that files and pipes add.
    pub fn cleaned(&self) -> Result<Self> {
        if self.text.len() > LONGEST_TEXT {
            return Failure::Usage
                .err("the text is over 1 MiB; put it in a file and send the path");
        }
        let typable = text::typable(self.text.trim_start_matches('\u{feff}'));
        Ok(Self {
            text: typable.trim_end_matches('\n').to_owned(),
            ..*self
        })
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Keys {
    pub keys: Vec<Key>,
    pub consent: Consent,
    /// Return only once the screen shows what they have done.
    pub settles: bool,
}

impl Keys {
    pub fn new(keys: Vec<Key>, consent: Consent) -> Self {
        Self {
            keys,
            consent,
            settles: false,
        }
    }
}
