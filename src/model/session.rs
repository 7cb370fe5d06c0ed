use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::caller::Client;
use super::echo::Echo;
use super::ids::{AgentName, ClientId, Digest, Number, RequestId, SessionId, TurnId};
use super::intent::{Expect, LineId, Sight};
use super::place::{Host, Pane, ProcessId};
use super::request::Decision;
use super::state::State;
use super::text;
use super::time::Time;
use super::turn::Turn;

/// A process in a pane, or an agent with no pane. All but its identity has a default, so that a
/// record that lacks a field keeps the rest.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Session {
    pub id: SessionId,
    pub number: Number,
    pub process: ProcessId,
    pub agent: Option<AgentName>,

    #[serde(default)]
    pub host: Host,
    pub pane: Option<Pane>,
    #[serde(default)]
    pub cwd: PathBuf,
    /// Where its first hook ran. Later ones run wherever the model has gone.
    pub started_in: Option<PathBuf>,
    /// A name that the user gave to its window.
    pub window: Option<String>,
    #[serde(default)]
    pub links: Links,
    /// Set once it has ended, if its conversation goes on in another process.
    pub heir: Option<SessionId>,
    /// Its terminal server did not answer. This is never stored.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_out_of_reach: bool,

    /// A name that the user gave to it.
    pub title: Option<String>,
    pub memo: Option<String>,
    #[serde(default)]
    pub muted: bool,

    pub opened_by: Option<ClientId>,
    pub driven_by: Option<Client>,
    /// The user has shut clients out.
    #[serde(default)]
    pub disconnected: bool,

    /// An agent's state.
    #[serde(default, skip_serializing_if = "is_default")]
    pub turn: Turn,
    /// A plain terminal's state.
    #[serde(default, skip_serializing_if = "is_default")]
    pub shell: Shell,
    #[serde(default, skip_serializing_if = "is_default")]
    pub inputs: Inputs,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// Ways to an agent other than its pane, as its hooks revealed them.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Links {
    /// Its name for the conversation that it was last heard from.
    pub conversation: Option<String>,
    /// Its settings directory, which stands for its account.
    pub home: Option<PathBuf>,
    pub inbox: Option<PathBuf>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Shell {
    pub state: State,
    pub since: Time,
    pub line: LineId,
    /// When we last typed into it.
    pub sent: Option<Time>,
    /// Its line when that was last known to hold nothing but the prompt.
    pub bare_prompt: Option<String>,
    /// The line at which a command of ours stopped to ask, though the tty says "prompt".
    pub question: Option<String>,
    /// Whether it prints something of its own before each prompt, once that has been tried.
    pub has_preamble: Option<bool>,
}

impl Shell {
    pub fn enter(&mut self, state: State, now: Time) {
        if self.state != state {
            self.state = state;
            self.since = now;
        }
    }

    pub fn next_line(&mut self) {
        self.line = LineId(self.line.0.wrapping_add(1));
    }
}

/// What has lately been given to a session through us.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Inputs {
    pub echo: Option<Echo>,
    /// When single keys were last pressed, and by whom.
    pub keyed: Option<(Time, String)>,
    /// Where our own keys have left a dialog's cursor.
    pub steered: Option<Sight>,
    /// The last turn that someone asked to stop, which nothing automatic may then continue.
    pub stopped: Option<TurnId>,
    /// When a dialog was last answered, which stays on screen a moment longer.
    pub answered: Option<Time>,
    pub unproved: Vec<Unproved>,
    /// Calls that were settled before their request was recorded.
    pub settled: Vec<Digest>,
    /// Files sent from the chat, which it may read without asking.
    pub handed: Vec<PathBuf>,
    /// Files as automatic approvals have left them, each from a state that git holds.
    pub made: Vec<Digest>,
    /// Where calls that are about to be made will run.
    pub prepared: Vec<(Digest, PathBuf)>,
}

/// An answer that raced the desk, until a later event shows who won.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Unproved {
    pub request: RequestId,
    pub call: Digest,
    pub subagent: Option<String>,
    pub decision: Decision,
    pub by: String,
    #[serde(default)]
    pub at: Time,
}

/// Adds to one of a session's short lists, whose oldest entries give way.
pub fn remember<T>(list: &mut Vec<T>, new: impl IntoIterator<Item = T>) {
    list.extend(new);
    list.drain(..list.len().saturating_sub(50));
}

impl Session {
    pub fn new(
        id: SessionId,
        number: Number,
        process: ProcessId,
        agent: Option<AgentName>,
        now: Time,
    ) -> Self {
        let mut session = Self {
            id,
            number,
            process,
            agent,
            host: Host::default(),
            pane: None,
            cwd: PathBuf::new(),
            started_in: None,
            window: None,
            links: Links::default(),
            heir: None,
            is_out_of_reach: false,
            title: None,
            memo: None,
            muted: false,
            opened_by: None,
            driven_by: None,
            disconnected: false,
            turn: Turn::default(),
            shell: Shell::default(),
            inputs: Inputs::default(),
        };
        if session.is_agent() {
            session.turn = Turn::new(now);
        } else {
            session.shell.since = now;
        }
        session
    }

    pub fn is_agent(&self) -> bool {
        self.agent.is_some()
    }

    pub fn state(&self) -> State {
        if self.is_out_of_reach {
            return State::Unknown;
        }
        if self.is_agent() {
            self.turn.state()
        } else {
            self.shell.state
        }
    }

    pub fn since(&self) -> Time {
        if self.is_agent() {
            self.turn.since()
        } else {
            self.shell.since
        }
    }

    /// What text that is written for it now expects.
    pub fn conversation(&self) -> Expect {
        Expect::conversation(self.turn.conversation())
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

    /// The agent's name, or `shell`.
    pub fn kind(&self) -> &str {
        self.agent.as_ref().map_or("shell", |name| &name.0)
    }
}
