//! Everything that differs between coding agents, behind one trait. No other layer names an agent.

mod claude;
mod codex;
mod contract;
mod declared;
mod gemini;
mod keymap;
mod limit;
mod menu;
mod opencode;
mod payload;
mod progress;
#[cfg(test)]
mod recordings;
mod typing;

pub use contract::{Agent, Directory, Installation, Likeness, Ping, Report};
pub use limit::reset_time;
pub use progress::substance;
pub use typing::Typing;

use crate::config::Config;
use crate::model::{AgentName, Failure, Host, Reading, Result, Screen, Session, State};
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
