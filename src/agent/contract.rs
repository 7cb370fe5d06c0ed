//! What every agent must say about itself.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use serde_json::Value;

use super::typing::Typing;
use crate::model::{
    Answer, Digest, Edit, Event, Failure, Host, Links, Reading, Result, Screen, Session, Status,
    Time,
};
use crate::terminal::{Process, Program};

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

    /// With its usual keys.
    fn typing(&self) -> Typing;

    /// Puts the keys of the user's own keymap in their place.
    fn rebind(&self, _typing: &mut Typing, _home: &Path, _project: &Path) {}

    fn understand(&self, _payload: &Value) -> Result<Report> {
        Failure::Usage.err(format!("{} has no hooks", self.name()))
    }

    /// What the hook prints to give `answer` to the request in `payload`.
    fn reply(&self, _payload: &Value, _answer: &Answer) -> Value {
        Value::Null
    }

    fn habits(&self) -> Habits {
        Habits::default()
    }

    /// How long something else may take to answer the request in `payload` with nobody asked.
    fn head_start(&self, _payload: &Value) -> Duration {
        Duration::ZERO
    }

    /// The conversation's name in a pane's title, for agents that switch conversations with no hook.
    fn conversation_in<'a>(&self, _title: &'a str) -> Option<&'a str> {
        None
    }

    /// `Some` if this process has no conversation of its own, and shows those of other processes.
    fn viewer(&self, _process: &Process, _home: &Path) -> Option<Box<dyn Viewer>> {
        None
    }

    /// The process whose conversation this one has taken over.
    fn predecessor(&self, _pid: i32, _home: &Path) -> Option<i32> {
        None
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

/// How an agent's hooks behave.
#[derive(Clone, Copy, Default)]
pub struct Habits {
    /// The hook at the end of a turn can wait, and hand it the next prompt.
    pub holds_finished_turn: bool,
    /// Nothing can send it back to work once it has reported a finish.
    pub is_finish_final: bool,
    /// One process runs several conversations at once.
    pub carries_several: bool,
    /// No two calls have the same name, and a call's end can be reported before its request.
    pub names_calls: bool,
    /// An event about a call gives the call's directory, and not the session's.
    pub places_calls: bool,
}

pub trait Viewer {
    /// The process whose conversation is on this screen, if that is certain.
    fn shows(&self, screen: &Screen) -> Option<i32>;

    /// The process that the viewer was opened for.
    fn opened_for(&self) -> Option<i32>;
}

/// One hook payload.
pub struct Report {
    pub event: Event,
    pub cwd: Option<PathBuf>,
    /// Where the call that it asks about would act.
    pub directory: Directory,
    /// What that call would do to files.
    pub edits: Vec<Edit>,
    pub links: Links,
    /// The agent's own name for the turn.
    pub turn: Option<Digest>,
    /// The agent's process, if it says.
    pub pid: Option<i32>,
    /// How that process carries the conversation, where its arguments do not tell.
    pub host: Option<Host>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Directory {
    /// The session's.
    Own,
    /// It can be relative to the session's.
    Named(PathBuf),
    /// As an earlier event has said of this call, if one has.
    Prepared(Digest),
    Unknown,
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
