//! Everything that differs between coding agents, behind one trait. No other layer names an agent.

mod claude;
mod codex;
mod contract;
mod copilot;
mod declared;
mod gemini;
mod generic;
mod keymap;
mod limit;
mod menu;
mod opencode;
mod payload;
mod phrases;
mod pi;
mod progress;
#[cfg(test)]
mod recordings;
mod typing;

pub use contract::{Agent, Directory, Installation, Likeness, Ping, Report};
pub use limit::reset_time;
pub use progress::substance;
pub use typing::Typing;

use std::collections::BTreeMap;

use crate::config::{Config, DeclaredAgent};
use crate::model::{AgentName, Failure, Host, Reading, Result, Screen, Session, State};
use crate::terminal::Program;

const BUILT_IN: [&dyn Agent; 6] = [
    &claude::Claude,
    &codex::Codex,
    &opencode::OpenCode,
    &gemini::Gemini,
    &copilot::Copilot,
    &pi::Pi,
];

/// Whose hook it is when the command line does not say.
pub const DEFAULT: &str = claude::NAME;

/// Set for agents that we start for ourselves, whose hooks then do nothing.
pub const INTERNAL: &str = "AC_INTERNAL";

/// The built-in agents and those declared in the settings.
#[derive(Default)]
pub struct Agents {
    declared: Vec<declared::Declared>,
    settings: BTreeMap<String, DeclaredAgent>,
}

impl Agents {
    pub fn new(config: &Config) -> Self {
        Self {
            settings: config.agents.clone(),
            declared: config
                .agents
                .iter()
                .filter(|(name, _)| BUILT_IN.iter().all(|agent| agent.name() != *name))
                .map(|(name, settings)| declared::Declared::new(name, settings))
                .collect(),
        }
    }

    pub fn all(&self) -> impl Iterator<Item = &dyn Agent> {
        BUILT_IN
            .into_iter()
            .chain(self.declared.iter().map(|agent| agent as &dyn Agent))
    }

    /// By the agent's rules, and then by the phrases that the user has added.
    pub fn read(&self, agent: &dyn Agent, screen: &Screen) -> Reading {
        match self.settings.get(agent.name()) {
            Some(own) => phrases::mend(agent.read(screen), screen, own),
            None => agent.read(screen),
        }
    }

    /// As `read`, for text that may be only a limit's message and not a whole screen.
    pub fn read_excerpt(&self, agent: &dyn Agent, screen: &Screen) -> Reading {
        let reading = self.read(agent, screen);
        if reading.state == State::Unknown
            && screen.rows.len() <= 6
            && limit::is_limit(&screen.text())
        {
            Reading::trouble(State::Limited, "limit-message", &screen.text())
        } else {
            reading
        }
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
