use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{AgentName, ClientId, Decision, Digest, Number, RequestId, SessionId, Time, text};

/// A pid with its start time, which no later process can share.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ProcessId {
    pub pid: i32,
    pub started: String,
}

impl fmt::Display for ProcessId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}@{}", self.pid, self.started)
    }
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Server {
    /// With the path of its socket.
    Tmux(PathBuf),
    Iterm2,
}

impl Server {
    pub fn backend(&self) -> &'static str {
        match self {
            Self::Tmux(_) => "tmux",
            Self::Iterm2 => "iterm2",
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pane {
    pub server: Server,
    /// Tells this run of the server from the next, which reuses pane ids.
    pub epoch: String,
    pub id: String,
    pub tty: PathBuf,
}

impl Pane {
    /// `pts/3`
    pub fn tty_name(&self) -> String {
        self.tty
            .to_string_lossy()
            .trim_start_matches("/dev/")
            .to_owned()
    }
}

/// In the order in which sessions are listed: those that need a person first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    Permission,
    Question,
    Menu,
    Error,
    Stuck,
    Limited,
    Done,
    Working,
    Idle,
    Unknown,
    Running,
    Prompt,
}

impl State {
    pub fn is_dialog(self) -> bool {
        self <= Self::Menu
    }

    pub fn is_busy(self) -> bool {
        matches!(self, Self::Working | Self::Stuck | Self::Running)
    }
}

impl fmt::Display for State {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

/// How a session's process carries it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Host {
    #[default]
    Interactive,
    /// One prompt and out, with nobody at a keyboard: `claude -p`.
    Headless,
    /// A server that carries many conversations.
    Shared,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Activity {
    Working,
    Idle,
    Error,
    Limited,
}

/// The last thing that a hook said.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Heard {
    pub activity: Activity,
    pub at: Time,
}

/// Ways to an agent other than its pane, as its hooks revealed them.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Links {
    pub conversation: Option<String>,
    /// Its settings directory, which stands for its account.
    pub home: Option<PathBuf>,
    pub inbox: Option<PathBuf>,
}

/// A script or an agent that drives sessions. The name is only a label.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Client {
    pub id: ClientId,
    pub name: String,
}

/// An answer that raced the desk, until a later event shows who won.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Unproved {
    pub request: RequestId,
    pub call: Digest,
    pub subagent: Option<String>,
    pub decision: Decision,
    pub by: String,
}

/// A stop at a usage limit.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stall {
    pub noticed: Time,
    pub resets_at: Option<Time>,
    pub resume: Resume,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Resume {
    /// We type the continuation.
    Ours,
    /// The agent has said that it will go on by itself.
    Its,
    Cancelled,
    /// Recorded before typing, so that a crash cannot make it happen twice.
    Tried,
}

/// A process in a pane, or an agent with no pane.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Session {
    pub id: SessionId,
    pub number: Number,
    pub process: ProcessId,
    pub agent: Option<AgentName>,
    pub host: Host,
    pub pane: Option<Pane>,
    pub cwd: PathBuf,
    /// Where its first hook ran. Later ones run wherever the model has gone.
    pub started_in: Option<PathBuf>,
    pub state: State,
    pub since: Time,

    /// A name that the user gave to it.
    pub title: Option<String>,
    /// A name that the user gave to its window.
    pub window: Option<String>,
    pub memo: Option<String>,
    pub muted: bool,
    pub opened_by: Option<ClientId>,
    pub driven_by: Option<Client>,
    /// The user has shut clients out.
    pub disconnected: bool,

    pub links: Links,
    pub heard: Option<Heard>,
    pub prompted: Option<Time>,
    pub unproved: Vec<Unproved>,
    /// When a hook last answered a dialog, which stays on screen a moment longer.
    pub answered: Option<Time>,
    pub sent: Option<Time>,
    /// When keys were last pressed through us, and by whom.
    pub keyed: Option<(Time, String)>,
    /// When a turn ended whose answer nobody has looked at.
    pub unseen: Option<Time>,
    /// This turn's error has been announced.
    pub reported: bool,
    /// With no hooks: the last state that could be read belongs to a turn.
    pub in_turn: bool,
    /// What the optional classifier made of a screen that the rules could not read.
    pub guess: Option<State>,
    pub stall: Option<Stall>,
    /// Automatic resumes and continuations since a person last spoke.
    pub resumes: u32,
    pub continues: u32,
    /// Replies in a row that went in through a held end of turn.
    pub replies: u32,
    /// When we last prompted it with nobody asking us to.
    pub nudged: Option<Time>,
    /// Files sent from the chat, which it may read once without asking.
    pub handed: Vec<PathBuf>,
    /// The shell's line when it was last known to hold nothing but the prompt.
    pub bare_prompt: Option<String>,
    /// The line at which a command of ours stopped to ask, though the tty says "prompt".
    pub question: Option<String>,
}

impl Session {
    pub fn new(
        id: SessionId,
        number: Number,
        process: ProcessId,
        agent: Option<AgentName>,
    ) -> Self {
        Self {
            id,
            number,
            process,
            agent,
            host: Host::default(),
            pane: None,
            cwd: PathBuf::new(),
            state: State::Unknown,
            since: Time::now(),
            title: None,
            window: None,
            memo: None,
            muted: false,
            opened_by: None,
            driven_by: None,
            disconnected: false,
            links: Links::default(),
            heard: None,
            prompted: None,
            unproved: Vec::new(),
            answered: None,
            sent: None,
            keyed: None,
            started_in: None,
            unseen: None,
            reported: false,
            in_turn: false,
            guess: None,
            stall: None,
            resumes: 0,
            continues: 0,
            replies: 0,
            nudged: None,
            handed: Vec::new(),
            bare_prompt: None,
            question: None,
        }
    }

    pub fn name(&self) -> String {
        let folder = self
            .cwd
            .file_name()
            .map_or("/".into(), |name| name.to_string_lossy());
        text::brief(
            self.title
                .as_deref()
                .or(self.window.as_deref())
                .unwrap_or(&folder),
            60,
        )
    }

    /// `#3 api`
    pub fn label(&self) -> String {
        format!("#{} {}", self.number, self.name())
    }

    pub fn enter(&mut self, state: State, now: Time) {
        if self.state != state {
            (self.state, self.since) = (state, now);
        }
    }
}
