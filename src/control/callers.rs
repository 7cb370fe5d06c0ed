//! Tells the desk from a command that runs beneath an agent.

use super::local::Local;
use super::{occupant, survey};
use crate::model::{Caller, Client, ClientId, Host, SessionId};
use crate::terminal::Processes;

pub fn caller_of_command(local: &Local) -> Caller {
    match enclosing_agent(local, nix::unistd::getppid().as_raw()) {
        Some((id, name)) => Caller::Client {
            client: Client {
                id: ClientId(id.to_string()),
                name,
            },
            own: Some(id),
        },
        None if Processes::default().this().is_some() => Caller::Desk,
        // In a sandbox that hides the process table, nothing shows that this is the desk.
        None => Caller::Client {
            client: Client {
                id: ClientId("unknown".into()),
                name: "an unknown caller".into(),
            },
            own: None,
        },
    }
}

/// The nearest listed agent among a process and its ancestors, and a name for it.
pub fn enclosing_agent(local: &Local, pid: i32) -> Option<(SessionId, String)> {
    let processes = Processes::default();
    let mut has_surveyed = false;
    for process in processes.lineage(pid) {
        let Some((agent, host)) = local.agents.recognise(&process.program()) else {
            continue;
        };
        let id = occupant::id_of(agent, &process);
        if !has_surveyed && local.store.session(&id).is_none() {
            has_surveyed = survey::survey(local).is_ok();
        }
        if let Some(session) = local.store.session_or_heir(&id) {
            return Some((session.id, format!("{} #{}", agent.name(), session.number)));
        }
        // Which of a server's conversations is calling cannot be told, so it stands for none of them.
        if host == Host::Shared {
            return Some((id, agent.name().to_owned()));
        }
    }
    None
}
