//! Finds the session that a hook belongs to: by its process, never by a directory or an inherited variable.

use std::time::Duration;

use crate::agent::{Agent, Likeness, Report};
use crate::config;
use crate::control::Control;
use crate::model::{AgentName, Event, Failure, Host, Result, Session, SessionId};
use crate::terminal::{self, Depth, Process, Processes};

pub struct Found {
    pub id: SessionId,
    host: Host,
    /// False if the hook runs in a server, and the session is the pane that shows its conversation.
    pub is_own: bool,
}

impl Found {
    pub fn describe(&self, session: &mut Session, agent: &dyn Agent, report: &Report) {
        if self.is_own {
            session.host = self.host;
        }
        if let Some(cwd) = report
            .cwd
            .as_ref()
            .filter(|cwd| cwd.is_absolute() && cwd.as_os_str().len() <= 4096)
        {
            session.cwd.clone_from(cwd);
            session.started_in.get_or_insert_with(|| cwd.clone());
        }
        let (links, new) = (&mut session.links, report.links.clone());
        links.conversation = new.conversation.or(links.conversation.take());
        links.inbox = new.inbox.or(links.inbox.take());
        links.home = agent.home(&config::variable);
    }
}

impl Control {
    pub(super) fn identify(&self, agent: &dyn Agent, report: &Report) -> Result<Found> {
        let (process, host) = process_of(agent, report)
            .ok_or_else(|| Failure::Failed.because("the agent has gone"))?;
        let name = AgentName(agent.name().into());
        let conversation = report
            .links
            .conversation
            .as_deref()
            .filter(|_| host == Host::Shared);
        let id = SessionId::of(&process.id, Some(&name), conversation);

        let is_server = || agent.recognise(&process.program()) == Some(Host::Shared);
        if let Some(pane) = conversation
            .filter(|_| is_server())
            .and_then(|thread| self.pane_of(agent, thread, &report.event))
        {
            self.store
                .end_sessions(&self.store.session(&id).iter().collect::<Vec<_>>())?;
            return Ok(Found {
                id: pane,
                host,
                is_own: false,
            });
        }
        if self
            .store
            .session(&id)
            .is_none_or(|session| session.heard.is_none())
        {
            self.store
                .add_sessions(&[(id.clone(), process.id, Some(name))])?;
            self.remember_socket(terminal::enclosing_socket())?;
        }
        Ok(Found {
            id,
            host: if report.headless {
                Host::Headless
            } else {
                host
            },
            is_own: true,
        })
    }

    /// The pane that shows a shared server's conversation. It is proved at each prompt, by being the only one
    /// whose title names the conversation or whose screen is working on those words.
    fn pane_of(&self, agent: &dyn Agent, conversation: &str, event: &Event) -> Option<SessionId> {
        let of_agent = |session: &Session| {
            session.pane.is_some()
                && session
                    .agent
                    .as_ref()
                    .is_some_and(|name| name.0 == agent.name())
        };
        let is_bound =
            |session: &Session| session.links.conversation.as_deref() == Some(conversation);
        let alive = |session: &Session| !Processes::default().has_ended(&session.process);
        let bound = self
            .store
            .sessions()
            .into_iter()
            .find(|session| of_agent(session) && is_bound(session) && alive(session));
        let (None, Event::Prompted(prompt)) = (&bound, event) else {
            return bound.map(|session| session.id);
        };

        self.remember_socket(terminal::enclosing_socket()).ok()?;
        let candidates: Vec<Session> = self
            .survey()
            .ok()?
            .sessions
            .into_iter()
            .filter(of_agent)
            .collect();
        let likeness = |session: &Session| {
            let look = self.look(session, Depth::Screen);
            look.map_or(Likeness::None, |look| {
                agent.shows(conversation, prompt, &look.view.listed.title, &look.screen)
            })
        };
        let best = || {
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
                    .map(|(_, session)| session.id.clone())
                    .collect::<Vec<_>>(),
            )
        };
        let patience = Duration::from_millis(if candidates.is_empty() { 0 } else { 400 });
        self.retry(patience, || Ok(best())).ok()??;
        // Look again, in case a second pane with the same words is a frame behind.
        std::thread::sleep(Duration::from_millis(if candidates.len() > 1 {
            80
        } else {
            0
        }));
        best().filter(|ids| ids.len() == 1)?.pop()
    }

    /// The session with its pane, if it has one that no survey has found yet.
    pub fn placed(&self, session: Session) -> Session {
        let has_terminal = || {
            Processes::default()
                .find(&session.process)
                .is_some_and(|process| process.has_keyboard())
        };
        if session.pane.is_some() || session.host != Host::Interactive || !has_terminal() {
            return session;
        }
        self.survey()
            .ok()
            .and_then(|_| self.store.session(&session.id))
            .unwrap_or(session)
    }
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
