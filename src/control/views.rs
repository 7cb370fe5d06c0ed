//! The arguments and results of `Machine`'s verbs. Each serialises, and stands alone.

use std::collections::HashSet;
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::model::RequestId;
use crate::model::TurnId;
use crate::model::{
    Digest, Error, Expect, Health, Keys, Notice, Receipt, Request, Screen, Sent, Session,
    SessionId, Text, Time,
};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Survey {
    pub sessions: Vec<Session>,
    /// Those in the current pane of a current window.
    pub current: Vec<SessionId>,
    /// Those that their panes show. A viewer's pane can show another, or none.
    pub shown: HashSet<SessionId>,
    /// Servers that did not answer. Their sessions are listed as they were.
    pub problems: Vec<Error>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Standing {
    pub away: bool,
    /// If it is running.
    pub poller: Option<Health>,
    /// A card sent now would reach the phone.
    pub is_in_touch: bool,
    /// Why nothing can be recorded, if that is so.
    pub disk_problem: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct View {
    pub session: Session,
    pub screen: Screen,
    /// What keys that are meant for this screen expect.
    pub keys: Expect,
    /// What text that is meant for it expects.
    pub reply: Expect,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub enum Extent {
    /// The screen, for a view that shows it whether or not anyone is looking.
    Peek,
    /// The screen. Reading an answer makes it seen.
    Screen,
    /// The last lines, history included.
    Lines(usize),
}

/// A session as a client needs to know it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Inspection {
    pub session: Session,
    pub screen: Option<Screen>,
    pub draft: String,
    pub suggestion: Option<String>,
    pub options: Vec<String>,
}

/// Text, then keys.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Sending {
    pub text: Option<Text>,
    pub keys: Option<Keys>,
    /// How long to wait for a session that is not ready.
    pub patience: Duration,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Run {
    pub text: Text,
    pub patience: Duration,
    pub wants_status: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Until {
    TurnEnds,
    /// A regular expression matches what has come since the last send's echo.
    Shows(String),
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Waited {
    pub session: Session,
    pub matched: Option<String>,
}

/// A question for the owner: yes or no, unless there are options or words are wanted.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Query {
    pub question: String,
    pub options: Vec<String>,
    pub takes_words: bool,
    pub patience: Option<Duration>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Due {
    Now {
        sound: bool,
    },
    /// Ask again after this long.
    Later(Duration),
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct NewTab {
    /// A directory, or the name of a project.
    pub place: Option<String>,
    pub template: Option<String>,
    pub prompt: Option<String>,
    pub name: Option<String>,
    pub beside: Option<SessionId>,
    pub vertical: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Opened {
    pub session: Session,
    /// What became of the prompt. The pane is open either way.
    pub prompted: Option<Sent>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Workspace {
    pub name: String,
    pub path: PathBuf,
    pub template: Option<String>,
}

/// A change to what is kept about a session.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Preference {
    /// An empty one gives the default back.
    Name(String),
    /// A note that clients can read and cannot change.
    Memo(String),
    Muted(bool),
    /// The user shuts clients out. A client merely lets go.
    Release,
    AllowClients,
    /// Whether to type the continuation after a usage limit.
    Resume(bool),
    /// The continuation that follows this turn may be repeated a few times.
    KeepGoing(TurnId),
    /// Files from the chat, which it may read without a card.
    Handed(Vec<PathBuf>),
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Attachment {
    pub name: String,
    pub bytes: Vec<u8>,
}

/// An agent with its settings directory, and its sessions that are at a usage limit.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Account {
    pub key: Digest,
    pub title: String,
    pub stalled: Vec<Session>,
    /// The settings let us resume them.
    pub resumes: bool,
}

impl Account {
    pub fn resets_at(&self) -> Option<Time> {
        self.stalled
            .iter()
            .filter_map(|session| session.turn.stall()?.resets_at)
            .max()
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Plan {
    Ping,
    /// Until just after the open window closes.
    Wait(Time),
    /// A window is open until then.
    Skip(Time),
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct UsageWindow {
    pub open_until: Option<Time>,
    pub next_anchor: Option<Time>,
    /// What an anchor would do now.
    pub plan: Plan,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Waiting {
    pub request: Request,
    pub session: Option<Session>,
}

/// It stays until its key is acknowledged.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Event<T> {
    pub key: EventKey,
    /// What it is about, even if that has ended.
    pub session: Option<Session>,
    pub what: T,
}

pub type NewsEvent = Event<Notice>;
pub type ReceiptEvent = Event<Receipt>;

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum EventKey {
    News(String),
    Receipt(String),
}

/// Whose secrets a text can hold.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Source {
    Session(SessionId),
    /// The script that waits for this request.
    Request(RequestId),
    /// The process that is running this verb.
    Caller,
    Nobody,
}
