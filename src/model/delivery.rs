//! What became of an action. Each claim here needs positive proof.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::caller::CommandMark;
use super::error::{Error, Failure};
use super::ids::SessionId;
use super::intent::Expect;
use super::text;
use super::verdict::{Grade, Verdict};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Delivery {
    Submitted,
    /// It waits in our queue or in the agent's.
    Queued,
    /// It is there, and Enter was not asked for.
    Typed,
    Refused(Refusal),
    /// It may or may not have arrived, so it must not be sent again unseen.
    Unknown(String),
}

impl Delivery {
    /// The word that scripts read.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Submitted => "submitted",
            Self::Queued => "queued",
            Self::Typed => "typed",
            Self::Refused(_) => "refused",
            Self::Unknown(_) => "unknown",
        }
    }
}

/// An action that did not go through.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Miss {
    Refused(Refusal),
    Unknown(String),
}

impl From<Miss> for Delivery {
    fn from(miss: Miss) -> Self {
        match miss {
            Miss::Refused(refusal) => Self::Refused(refusal),
            Miss::Unknown(cause) => Self::Unknown(cause),
        }
    }
}

impl From<Miss> for Error {
    fn from(miss: Miss) -> Self {
        match miss {
            Miss::Refused(refusal) => refusal.into(),
            Miss::Unknown(cause) => {
                Failure::Failed.because(format!("it is unknown whether that arrived: {cause}"))
            }
        }
    }
}

/// Nothing was submitted.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Refusal {
    pub why: Why,
    pub left: Left,
    /// What was found there, for an action that the owner confirms to aim at.
    pub now: Option<Expect>,
}

impl Refusal {
    pub fn new(why: Why) -> Self {
        Self {
            why,
            left: Left::Nothing,
            now: None,
        }
    }
}

/// What a refused action has left behind.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Left {
    Nothing,
    /// The text was pasted, and Enter was not pressed.
    InTheBox,
    /// The first keys went through.
    Keys(usize),
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Why {
    /// What the action was made for is no longer there.
    Changed(Change),
    /// With the end of the screen.
    Dialog(String),
    Draft(String),
    ShellMode,
    /// The agent works, and takes no text until it is idle.
    Busy,
    NoInputBox,
    /// A program has the keyboard, and the caller may confirm that the text is meant for it.
    Program(String),
    Password,
    Held {
        reason: String,
        command: CommandMark,
    },
    /// It waited too long to be typed unasked.
    Stale,
    /// Any other failure that came before the action.
    Error(Error),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Change {
    Conversation,
    Screen,
    Dialog,
    Job,
    Prompt,
    Place,
    Question,
    Turn,
}

impl Why {
    pub fn unbound(action: &str) -> Self {
        Self::other(format!(
            "the agent's keymap has no key that a terminal can send to {action}"
        ))
    }

    pub fn other(reason: impl Into<String>) -> Self {
        Self::Error(Failure::Refused.because(reason))
    }

    pub fn kind(&self) -> Failure {
        match self {
            Self::Program(_) => Failure::Unconfirmed,
            Self::Password => Failure::Forbidden,
            Self::Held { .. } => Failure::Held,
            Self::Error(error) => error.kind,
            Self::Changed(_) | Self::Dialog(_) | Self::Draft(_) | Self::ShellMode => {
                Failure::Refused
            }
            Self::Busy | Self::NoInputBox | Self::Stale => Failure::Refused,
        }
    }
}

impl fmt::Display for Why {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Changed(Change::Conversation) => "it has moved on to another conversation",
            Self::Changed(Change::Screen) => "its screen has changed",
            Self::Changed(Change::Dialog) => "that dialog has gone",
            Self::Changed(Change::Job) => "the command or the question that this was meant for is over",
Self::Changed(Change::Place) => "it is now in another shell or directory",
Self::Changed(Change::Question) => "a command there is waiting for input, which this would answer",
Self::Changed(Change::Prompt) => "it is no longer at its prompt",
            Self::Changed(Change::Turn) => "it has moved on since",
            Self::Dialog(_) => "it is showing a dialog; answer that first",
            Self::Draft(draft) => {
                let draft = text::brief(draft, 80);
                return write!(f, "it has a draft that cannot be put aside: “{draft}”; send or clear that first");
            }
            Self::ShellMode => "it is in shell mode, where this would run as a command; leave that mode first",
            Self::Busy => "it is working, and takes no text until it is idle",
            Self::NoInputBox => "it shows no input box",
            Self::Password => "the pane is asking for a password, and this chat is not end-to-end encrypted; type it at the desk",
            Self::Stale => "it could not be typed in time",
            Self::Program(reason) | Self::Held { reason, .. } => reason,
            Self::Error(error) => &error.message,
        })
    }
}

impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Self {
        let left = match (refusal.left, &refusal.why) {
            (Left::InTheBox, _) => ". The text was pasted but not submitted.".to_owned(),
            (Left::Keys(count), Why::Held { .. }) => {
                format!("\n({count} keys were pressed before that.)")
            }
            (Left::Keys(count), _) => format!(". {count} keys were pressed before that."),
            (Left::Nothing, Why::Changed(_) | Why::Dialog(_)) => ". Nothing was typed.".to_owned(),
            (Left::Nothing, _) => String::new(),
        };
        let screen = match &refusal.why {
            Why::Dialog(screen) if !screen.is_empty() => format!("\n\n{screen}"),
            _ => String::new(),
        };
        refusal
            .why
            .kind()
            .because(format!("{}{left}{screen}", refusal.why))
    }
}

/// A delivery, with what else its sender should know.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sent {
    pub delivery: Delivery,
    pub note: Option<String>,
    /// The guard's word, if the text was a shell command.
    pub guard: Option<Verdict>,
}

impl Sent {
    pub fn new(delivery: impl Into<Delivery>) -> Self {
        Self {
            delivery: delivery.into(),
            note: None,
            guard: None,
        }
    }

    pub fn refused(why: Why) -> Self {
        Self::new(Delivery::Refused(Refusal::new(why)))
    }

    pub fn noted(delivery: Delivery, note: impl Into<String>) -> Self {
        Self {
            note: Some(note.into()),
            ..Self::new(delivery)
        }
    }

    pub fn reason(&self) -> Option<&str> {
        match &self.delivery {
            Delivery::Unknown(cause) => Some(cause),
            _ => self.note.as_deref(),
        }
    }

    /// The reason, and the guard's warning.
    pub fn notes(&self) -> Vec<&str> {
        let warning = self
            .guard
            .as_ref()
            .filter(|verdict| verdict.grade >= Grade::Dangerous);
        self.reason()
            .into_iter()
            .chain(warning.map(|verdict| verdict.reason.as_str()))
            .collect()
    }

    /// As scripts read it.
    pub fn report(&self) -> serde_json::Value {
        let reason = match &self.delivery {
            Delivery::Refused(refusal) => Some(Error::from(refusal.clone()).message),
            _ => self.reason().map(str::to_owned),
        };
        serde_json::json!({"outcome": self.delivery.name(), "reason": reason, "guard": self.guard})
    }

    /// For front ends that report a refusal as a failure.
    pub fn unless_refused(self) -> Result<Self, Error> {
        match self.delivery {
            Delivery::Refused(refusal) => Err(refusal.into()),
            _ => Ok(self),
        }
    }
}

/// What came of pressing a session's keys for "stop".
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stopped {
    Interrupted {
        /// What the agent has put back in its input box, if that is still there.
        draft: Option<String>,
        /// A prompt was waiting in the agent's own queue, which it may have started or dropped.
        had_follower: bool,
    },
    /// A pager, an editor or a REPL has had Ctrl-C, and still has the keyboard.
    StillOpen(String),
    /// It ended by itself at that moment.
    HadFinished,
    StillWorking,
    /// A shell was at its prompt.
    NothingRan,
    Missed(Miss),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    Finished,
    AwaitingInput,
    /// The time ran out, and the command goes on.
    Running,
}

/// A command's result.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Output {
    pub text: String,
    /// Earlier lines that are not in `text`.
    pub omitted: usize,
    pub ending: Ending,
    pub status: Option<i32>,
    /// What a reply to it is meant for.
    pub reply: Expect,
    pub wants_password: bool,
    /// The agent that the command has started, which now has the pane.
    pub agent: Option<SessionId>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ran {
    pub sent: Sent,
    /// `None` unless it was submitted.
    pub output: Option<Output>,
}

/// A step in the life of a queued text.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Progress {
    Sent(Sent),
    /// The command outlasts a moment. With what its Ctrl-C is to expect.
    Running(Expect),
    Ran(Ran),
    /// `ac-poll` stopped while the command ran, so its result cannot come.
    Unfollowed,
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self::new(Why::Error(error))
    }
}
