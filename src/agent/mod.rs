//! Everything that differs between coding agents, behind one trait. No other layer names an agent.

mod claude;
mod codex;
mod declared;
mod gemini;
mod limit;
mod menu;
mod opencode;
mod payload;

use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

pub use limit::reset_time;
use serde_json::Value;

use crate::config::Config;
use crate::model::{
    AgentName, Answer, Event, Failure, Host, Key, Links, Reading, Result, Screen, Session, State,
    Time,
};
use crate::terminal::Program;

const BUILT_IN: [&dyn Agent; 4] = [
    &claude::Claude,
    &codex::Codex,
    &opencode::OpenCode,
    &gemini::Gemini,
];

/// Whose hook it is when the command line does not say.
pub const DEFAULT: &str = claude::NAME;

/// Set for agents that we start for ourselves, whose hooks then do nothing.
pub const INTERNAL: &str = "AC_INTERNAL";

pub trait Agent: Sync {
    /// The name in commands, settings and JSON.
    fn name(&self) -> &str;

    fn title(&self) -> &str {
        self.name()
    }

    /// The shell line that starts it.
    fn launch(&self) -> &str {
        self.name()
    }

    /// In what role this program is the agent, if it is.
    fn recognise(&self, program: &Program) -> Option<Host>;

    fn read(&self, screen: &Screen) -> Reading;

    fn typing(&self) -> Typing;

    fn understand(&self, _payload: &Value) -> Result<Report> {
        Failure::Usage.err(format!("{} has no hooks", self.name()))
    }

    /// What the hook prints to give `answer` to the request in `payload`.
    fn reply(&self, _payload: &Value, _answer: &Answer) -> Value {
        Value::Null
    }

    /// Whether the hook at the end of a turn can wait, and hand it the next prompt.
    fn holds_finished_turn(&self) -> bool {
        false
    }

    /// Its settings directory, given a way to read the environment.
    fn home(&self, _variable: &dyn Fn(&str) -> Option<PathBuf>) -> Option<PathBuf> {
        None
    }

    /// The variables that move its settings directory.
    fn home_variables(&self) -> &'static [&'static str] {
        &[]
    }

    /// What to put in its settings directory so that it runs `hook`, a program and its arguments.
    fn installation(&self, _hook: &[String]) -> Option<Installation> {
        None
    }

    /// What the user has to do before the hooks work.
    fn advice(&self) -> Option<&'static str> {
        None
    }

    /// What the agent itself says that it is doing.
    fn status(&self, _session: &Session) -> Option<Status> {
        None
    }

    /// Gives it a prompt with no terminal.
    fn deliver(&self, _session: &Session, _text: &str) -> Result<()> {
        Failure::Refused.err(format!(
            "this {} session has no terminal that is known to be its own",
            self.title()
        ))
    }

    /// Whether a pane shows this conversation, for agents whose hooks run in a shared server.
    fn shows(
        &self,
        _conversation: &str,
        _prompt: &str,
        _title: &str,
        _screen: &Screen,
    ) -> Likeness {
        Likeness::None
    }

    /// The cheapest request that opens a usage window, if the agent has such windows.
    fn ping(&self, _model: &str) -> Option<Ping> {
        None
    }

    /// The files and folders in which a project, or the home directory, holds its settings.
    fn settings_names(&self) -> &'static [&'static str] {
        &[]
    }

    /// Variables that tell a program that it runs beneath this agent.
    fn markers(&self) -> &'static [&'static str] {
        &[]
    }
}

pub struct Typing {
    /// The least time between a paste and Enter.
    pub submit_delay: Duration,
    pub interrupt: Vec<Key>,
    /// Puts a draft aside until the next prompt has been sent.
    pub stash: Option<Key>,
    /// False if a paste could answer a dialog that opens at that moment.
    pub takes_text_while_working: bool,
    /// False if its screen does not tell what is in its input box.
    pub shows_draft: bool,
    /// How long its first input box must last to be believed, if a dialog can follow it.
    pub start_delay: Duration,
}

impl Default for Typing {
    fn default() -> Self {
        let (submit_delay, interrupt) = (Duration::ZERO, vec![Key::Escape]);
        Self {
            submit_delay,
            interrupt,
            stash: None,
            takes_text_while_working: true,
            shows_draft: true,
            start_delay: Duration::ZERO,
        }
    }
}

/// One hook payload.
pub struct Report {
    pub event: Event,
    pub cwd: Option<PathBuf>,
    pub links: Links,
    /// The agent's process, if it says.
    pub pid: Option<i32>,
    pub headless: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Status {
    pub state: State,
    pub since: Time,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Likeness {
    None,
    /// It is working on the same words.
    Prompt,
    Certain,
}

pub enum Installation {
    /// One handler for each event, under `hooks` in a JSON file that others share.
    Handlers {
        file: &'static str,
        handlers: Vec<(String, Value)>,
    },
    /// A file that is all ours.
    File { file: &'static str, text: String },
}

pub struct Ping {
    pub command: Command,
    pub input: &'static str,
    /// From what the command printed: when the window ends, and why it failed.
    pub read: fn(&str) -> (Option<Time>, Option<String>),
}

/// As `Agent::read`, for text that may be only a limit's message and not a whole screen.
pub fn read_excerpt(agent: &dyn Agent, screen: &Screen) -> Reading {
    match agent.read(screen) {
        reading
            if reading.state != State::Unknown
                || screen.rows.len() > 6
                || !limit::is_limit(&screen.text()) =>
        {
            reading
        }
        _ => Reading::trouble(State::Limited, "limit-message", &screen.text()),
    }
}

/// The built-in agents and those declared in the settings.
#[derive(Default)]
pub struct Agents {
    declared: Vec<declared::Declared>,
}

impl Agents {
    pub fn new(config: &Config) -> Self {
        Self {
            declared: config
                .agents
                .iter()
                .map(|(name, settings)| declared::Declared::new(name, settings))
                .collect(),
        }
    }

    pub fn all(&self) -> impl Iterator<Item = &dyn Agent> {
        BUILT_IN
            .into_iter()
            .chain(self.declared.iter().map(|agent| agent as &dyn Agent))
    }

    pub fn named(&self, name: &str) -> Result<&dyn Agent> {
        self.all()
            .find(|agent| agent.name() == name)
            .ok_or_else(|| {
                let known: Vec<&str> = self.all().map(Agent::name).collect();
                Failure::Usage.because(format!(
                    "no agent is called `{name}`; there are: {}",
                    known.join(", ")
                ))
            })
    }

    pub fn of(&self, session: &Session) -> Option<&dyn Agent> {
        session
            .agent
            .as_ref()
            .and_then(|AgentName(name)| self.named(name).ok())
    }

    pub fn recognise(&self, program: &Program) -> Option<(&dyn Agent, Host)> {
        self.all()
            .find_map(|agent| Some((agent, agent.recognise(program)?)))
    }
}
