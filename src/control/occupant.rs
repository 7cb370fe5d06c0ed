//! The session that a pane stands for: the outermost agent that has its keyboard, or else its first
//! process.

use std::path::PathBuf;

use super::focus::Focus;
use super::local::Local;
use crate::agent::Agent;
use crate::config;
use crate::model::{AgentName, Host, Input, Result, Screen, Server, Session, SessionId, Time};
use crate::state::NewSession;
use crate::terminal::{Listed, Process, Processes};

pub struct Occupant<'a> {
    pub id: SessionId,
    pub process: Process,
    pub agent: Option<&'a dyn Agent>,
    /// The agent's settings directory.
    pub home: Option<PathBuf>,
    /// The pane holds a viewer, and this is a background job.
    pub is_viewed: bool,
    /// False if the viewer shows something else, such as its list of jobs.
    pub is_shown: bool,
    relayed_cwd: Option<PathBuf>,
}

/// `home_of` spares a read of the environment. `screen` is asked only of a viewer.
pub fn of<'a>(
    local: &'a Local,
    listed: &Listed,
    processes: &Processes,
    home_of: impl Fn(&SessionId) -> Option<PathBuf>,
    screen: impl FnOnce() -> Option<Screen>,
) -> Option<Occupant<'a>> {
    let tty = &listed.pane.tty;
    let root = listed
        .pane
        .root
        .map_or_else(|| processes.first_on(tty), |pid| processes.get(pid))?;
    let front = processes.in_front_of(&root).unwrap_or_else(|| root.clone());
    let program = front.program();
    let tty = &front.tty_within(tty);
    // The terminal reports the directory of the relay.
    let relayed_cwd = (*tty != listed.pane.tty).then(|| front.cwd()).flatten();
    if listed.pane.server == Server::Iterm2 && program.name().starts_with("tmux") {
        return None;
    }
    let as_agent = |process: Process| {
        let (agent, host) = local.agents.recognise(&process.program())?;
        (host == Host::Interactive && process.draws_on(tty)).then_some((agent, process))
    };
    let wrapped = || processes.group(front.group).into_iter().find_map(as_agent);
    let found = if program.is_interactive_shell() {
        None
    } else {
        as_agent(front.clone()).or_else(wrapped)
    };
    let Some((agent, process)) = found else {
        let id = SessionId::of(&root.id, None, None);
        return Some(Occupant {
            id,
            process: root,
            agent: None,
            home: None,
            is_viewed: false,
            is_shown: true,
            relayed_cwd,
        });
    };

    let id = id_of(agent, &process);
    let own_variable = |name: &str| process.variable(name).map(PathBuf::from);
    let home = home_of(&id)
        .or_else(|| agent.home(&own_variable))
        .or_else(|| agent.home(&config::variable));
    let viewer = home.as_ref().and_then(|home| agent.viewer(&process, home));
    let own = Occupant {
        id,
        process,
        agent: Some(agent),
        home,
        is_viewed: false,
        is_shown: viewer.is_none(),
        relayed_cwd,
    };
    let Some(viewer) = viewer else {
        return Some(own);
    };
    let shown = screen().and_then(|screen| viewer.shows(&screen));
    let Some(job) = shown
        .or_else(|| viewer.opened_for())
        .and_then(|pid| processes.get(pid))
    else {
        return Some(own);
    };
    Some(Occupant {
        id: id_of(agent, &job),
        process: job,
        is_viewed: true,
        is_shown: shown.is_some(),
        ..own
    })
}

pub fn id_of(agent: &dyn Agent, process: &Process) -> SessionId {
    SessionId::of(&process.id, Some(&AgentName(agent.name().into())), None)
}

impl Occupant<'_> {
    pub fn as_new(&self) -> NewSession {
        let agent = self.agent.map(|agent| AgentName(agent.name().into()));
        NewSession {
            id: self.id.clone(),
            process: self.process.id.clone(),
            agent,
        }
    }

    /// Brings a record into line with the pane.
    pub fn place(&self, session: &mut Session, listed: &Listed, processes: &Processes) {
        session.pane = Some(listed.pane.clone());
        session.window.clone_from(&listed.window);
        // An agent's hooks know its directory better.
        let cwd = self.relayed_cwd.as_ref().unwrap_or(&listed.cwd);
        if !session.turn.has_hooks() && cwd.is_absolute() {
            session.cwd.clone_from(cwd);
        }
        if self.is_viewed {
            session.host = Host::Background;
        }
        if self.agent.is_none() {
            session.shell.enter(
                Focus::of(&listed.pane, &self.process, processes).state(),
                Time::now(),
            );
        } else if session.links.home.is_none() {
            session.links.home.clone_from(&self.home);
        }
    }
}

/// If a new background job has taken over a session's conversation, it is that session from now on.
pub fn inherit(
    local: &Local,
    agent: &dyn Agent,
    home: Option<&PathBuf>,
    job: &NewSession,
) -> Result<()> {
    let pid = home.and_then(|home| agent.predecessor(job.process.pid, home));
    let Some(predecessor) = pid.and_then(|pid| Processes::default().get(pid)) else {
        return Ok(());
    };
    local
        .store
        .pass_on(&id_of(agent, &predecessor), job, |heir| {
            heir.host = Host::Background;
            heir.links.inbox = None;
            heir.turn.step(&Input::Moved, Time::now());
        })
}
