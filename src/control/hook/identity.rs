//! Finds the session that a hook belongs to: by its process, never by a directory or an inherited
//! variable.

use std::time::Duration;

use crate::agent::{Agent, Likeness, Report};
use crate::clock::Deadline;
use crate::config;
use crate::control::local::Local;
use crate::control::{look, occupant, survey};
use crate::model::{AgentName, Event, Failure, Host, Result, Session, SessionId};
use crate::state::NewSession;
use crate::terminal::{self, Depth, Process, Processes};

/// For a pane to show the prompt that its server has reported.
const TO_SHOW_PROMPT: Duration = Duration::from_millis(400);
/// A second pane with the same words can be this far behind the first.
const A_FRAME: Duration = Duration::from_millis(80);

pub struct Found {
    pub session: Session,
    host: Host,
    /// False if the hook runs in a server, and the session is the pane that shows its conversation.
    pub is_own: bool,
}

impl Found {
    pub fn describe(&self, session: &mut Session, agent: &dyn Agent, report: &Report) {
        if self.is_own {
            session.host = self.host;
        }
        let is_of_call = matches!(
            report.event,
            Event::Prepares { .. } | Event::Asks(..) | Event::Settled { .. }
        );
        let is_elsewhere =
            is_of_call && agent.habits().places_calls && session.started_in.is_some();
        if let Some(cwd) = report
            .cwd
            .as_ref()
            .filter(|cwd| cwd.is_absolute() && cwd.as_os_str().len() <= 4096)
            && !is_elsewhere
        {
            session.cwd.clone_from(cwd);
            session.started_in.get_or_insert_with(|| cwd.clone());
        }
        let links = &mut session.links;
        links.conversation = report
            .links
            .conversation
            .clone()
            .or(links.conversation.take());
        links.inbox = report.links.inbox.clone().or(links.inbox.take());
        links.home = agent.home(&config::variable);
    }
}

/// `None` for the end of a session that was never listed.
pub fn identify(local: &Local, agent: &dyn Agent, report: &Report) -> Result<Option<Found>> {
    let (process, host) =
        process_of(agent, report).ok_or_else(|| Failure::Failed.because("the agent has gone"))?;
    let name = AgentName(agent.name().into());
    let conversation = report
        .links
        .conversation
        .as_deref()
        .filter(|_| host == Host::Shared);
    let id = SessionId::of(&process.id, Some(&name), conversation);
    let is_server = || agent.recognise(&process.program()) == Some(Host::Shared);
    if let Some(session) = conversation
        .filter(|_| is_server())
        .and_then(|thread| pane_of(local, agent, thread, &report.event))
    {
        local
            .store
            .end_sessions(&local.store.session(&id).iter().collect::<Vec<_>>())?;
        return Ok(Some(Found {
            session,
            host,
            is_own: false,
        }));
    }

    let host = if host == Host::Headless {
        host
    } else {
        report.host.unwrap_or(host)
    };
    let session = match local.store.session(&id) {
        Some(session) if session.turn.has_hooks() => session,
        None if report.event == Event::Ended => return Ok(None),
        known => {
            let new = NewSession {
                id,
                process: process.id,
                agent: Some(name),
            };
            if host == Host::Background && known.is_none() {
                occupant::inherit(local, agent, agent.home(&config::variable).as_ref(), &new)?;
            }
            local.store.add_sessions(std::slice::from_ref(&new))?;
            survey::remember_socket(local, terminal::enclosing_socket())?;
            local.living(&new.id)?
        }
    };
    Ok(Some(Found {
        session,
        host,
        is_own: true,
    }))
}

/// The pane that shows a shared server's conversation. It is proved at each prompt, by being the
/// only one whose title names the conversation or whose screen is working on those words.
fn pane_of(local: &Local, agent: &dyn Agent, conversation: &str, event: &Event) -> Option<Session> {
    let of_agent = |session: &Session| {
        session.pane.is_some() && session.is_agent() && session.kind() == agent.name()
    };
    let is_bound = |session: &Session| session.links.conversation.as_deref() == Some(conversation);
    let is_alive = |session: &Session| !Processes::default().has_ended(&session.process);
    let bound = local
        .store
        .sessions()
        .into_iter()
        .find(|session| of_agent(session) && is_bound(session) && is_alive(session));
    let (None, Event::Prompted { text, .. }) = (&bound, event) else {
        return bound;
    };

    survey::remember_socket(local, terminal::enclosing_socket()).ok()?;
    let candidates: Vec<Session> = survey::survey(local)
        .ok()?
        .sessions
        .into_iter()
        .filter(of_agent)
        .collect();
    let likeness = |session: &Session| {
        let capture = look::capture(local, &session.id, Depth::Screen);
        capture.map_or(Likeness::None, |capture| {
            agent.shows(
                conversation,
                text,
                &capture.view.listed.title,
                &capture.screen,
            )
        })
    };
    let likeliest = || {
        let scored: Vec<(Likeness, &Session)> = candidates
            .iter()
            .map(|session| (likeness(session), session))
            .collect();
        let top = scored
            .iter()
            .map(|(likeness, _)| *likeness)
            .max()
            .filter(|top| *top != Likeness::None)?;
        Some(
            scored
                .into_iter()
                .filter(|(likeness, _)| *likeness == top)
                .map(|(_, session)| session)
                .collect::<Vec<_>>(),
        )
    };
    let patience = if candidates.is_empty() {
        Duration::ZERO
    } else {
        TO_SHOW_PROMPT
    };
    let found = Deadline::after(patience).until(|| Ok(likeliest())).ok()??;
    let has_rival =
        || likeliest().is_some_and(|again| again.len() > 1 || again[0].id != found[0].id);
    if found.len() > 1 || (candidates.len() > 1 && Deadline::after(A_FRAME).until_true(has_rival)) {
        return None;
    }
    local.store.session(&found[0].id)
}

/// A parent that is not recognisably the agent is taken for a host of any number of conversations.
fn process_of(agent: &dyn Agent, report: &Report) -> Option<(Process, Host)> {
    let processes = Processes::default();
    if let Some(process) = report.pid.and_then(|pid| processes.get(pid)) {
        let host = agent.recognise(&process.program()).unwrap_or_default();
        return Some((process, host));
    }
    let lineage = processes
        .lineage(nix::unistd::getppid().as_raw())
        .map(|process| (process.program(), process));
    let is_go_between = |program: &crate::terminal::Program| {
        program.is_shell() && !program.is_interactive_shell() && agent.recognise(program).is_none()
    };
    let mut lineage = lineage.skip_while(|(program, _)| is_go_between(program));
    let (program, process) = lineage.next()?;
    let host = agent.recognise(&program).unwrap_or(Host::Shared);
    // An npm launcher stays on as the parent of the real program, and is what a survey finds.
    let launchers = lineage.take_while(|(program, above)| {
        host != Host::Shared
            && above.group == process.group
            && program.is_script()
            && agent.recognise(program) == Some(host)
    });
    Some((
        launchers
            .last()
            .map_or_else(|| process.clone(), |(_, launcher)| launcher),
        host,
    ))
}
