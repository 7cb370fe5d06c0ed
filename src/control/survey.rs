//! Merges panes, processes and hooks into one list of sessions.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;

use super::Control;
use super::keyboard::Keyboard;
use crate::agent::Agent;
use crate::config;
use crate::model::{AgentName, Host, Result, Server, Session, SessionId, State, Time};
use crate::state::Slot;
use crate::terminal::{self, Listed, Process, Processes};

#[derive(Default)]
pub struct Survey {
    pub sessions: Vec<Session>,
    /// Those in the current pane of a current window.
    pub current: Vec<SessionId>,
    /// Servers that did not answer. Their sessions are listed as they were.
    pub problems: Vec<String>,
}

/// The process that a pane stands for.
pub(super) struct Occupant<'a> {
    pub id: SessionId,
    pub process: Process,
    pub agent: Option<&'a dyn Agent>,
}

impl Control {
    /// Sockets that hooks have run under: one made with `tmux -S` can be anywhere.
    fn known_sockets(&self) -> Slot<BTreeSet<PathBuf>> {
        self.store.slot("servers")
    }

    pub(super) fn remember_socket(&self, socket: Option<PathBuf>) -> Result<()> {
        let Some(socket) = socket.filter(|socket| !self.known_sockets().get().contains(socket))
        else {
            return Ok(());
        };
        self.known_sockets().update(|known| {
            known.retain(|socket| socket.exists());
            known.insert(socket);
        })
    }

    pub fn servers(&self) -> Vec<Server> {
        terminal::servers(&self.config.terminal, self.known_sockets().get())
    }

    /// Every session, with the state of plain terminals brought up to date. No screen is read.
    pub fn survey(&self) -> Result<Survey> {
        let mut survey = Survey::default();
        let mut records: HashMap<SessionId, Session> = self
            .store
            .sessions()
            .into_iter()
            .map(|s| (s.id.clone(), s))
            .collect();
        let mut servers = self.servers();
        servers.extend(
            records
                .values()
                .filter_map(|session| session.pane.as_ref())
                .map(|pane| pane.server.clone()),
        );
        servers.sort();
        servers.dedup();

        let (mut panes, mut silent) = (Vec::new(), Vec::new());
        for (server, listing) in self.on_each(&servers, |server| {
            terminal::backend(server, &self.config.terminal).list()
        }) {
            match listing {
                Ok(listed) => panes.extend(listed),
                Err(error) => {
                    survey.problems.push(error.message);
                    silent.push(server);
                }
            }
        }

        let processes = Processes::default();
        let occupied: Vec<_> = panes
            .iter()
            .filter_map(|listed| Some((listed, self.occupant(listed, &processes)?)))
            .collect();
        let new = occupied
            .iter()
            .map(|(_, occupant)| occupant)
            .filter(|occupant| !records.contains_key(&occupant.id));
        let new: Vec<_> = new
            .map(|o| {
                (
                    o.id.clone(),
                    o.process.id.clone(),
                    o.agent.map(|agent| AgentName(agent.name().into())),
                )
            })
            .collect();
        if !new.is_empty() {
            self.store.add_sessions(&new)?;
        }
        for (listed, occupant) in &occupied {
            let Some(record) = records
                .remove(&occupant.id)
                .or_else(|| self.store.session(&occupant.id))
            else {
                continue;
            };
            survey
                .current
                .extend(listed.current.then(|| record.id.clone()));
            survey.sessions.push(
                self.revise(record, |session| {
                    place(session, listed, occupant, &processes)
                })
                .0,
            );
        }

        let (ended, living): (Vec<Session>, _) = records
            .into_values()
            .partition(|session| processes.has_ended(&session.process));
        self.store.end_sessions(&ended.iter().collect::<Vec<_>>())?;
        // What is left with a pane is a shell behind its agent, or an agent that has been suspended.
        for mut session in living {
            match &session.pane {
                Some(pane) if silent.contains(&&pane.server) => session.state = State::Unknown,
                None if session.agent.is_some() => {}
                _ => continue,
            }
            survey.sessions.push(session);
        }
        survey.sessions.sort_by_key(|session| session.number);
        Ok(survey)
    }

    /// Asks several servers at once, so that one that hangs costs its deadline only once.
    pub(super) fn on_each<'a, S: Sync, T: Send>(
        &self,
        servers: &'a [S],
        ask: impl Fn(&S) -> T + Sync,
    ) -> Vec<(&'a S, T)> {
        let Some((first, others)) = servers.split_first() else {
            return Vec::new();
        };
        std::thread::scope(|scope| {
            let threads: Vec<_> = others
                .iter()
                .map(|server| (server, scope.spawn(|| ask(server))))
                .collect();
            let answered = threads
                .into_iter()
                .filter_map(|(server, thread)| Some((server, thread.join().ok()?)));
            [(first, ask(first))].into_iter().chain(answered).collect()
        })
    }

    /// Applies a change to a session in hand, and takes the lock only if it makes a difference.
    pub(super) fn revise<R>(
        &self,
        session: Session,
        change: impl Fn(&mut Session) -> R,
    ) -> (Session, R) {
        let mut changed = session.clone();
        let result = change(&mut changed);
        if changed == session {
            (changed, result)
        } else {
            self.store
                .update_session(&session.id, change)
                .unwrap_or((changed, result))
        }
    }

    /// The outermost agent that has the pane's keyboard, or else the pane's first process.
    pub(super) fn occupant(&self, listed: &Listed, processes: &Processes) -> Option<Occupant<'_>> {
        let tty = &listed.pane.tty;
        let root = listed
            .pid
            .map_or_else(|| processes.first_on(tty), |pid| processes.get(pid))?;
        let front = processes.in_front_of(&root).unwrap_or_else(|| root.clone());
        let program = front.program();
        if listed.pane.server == Server::Iterm2 && program.name().starts_with("tmux") {
            return None;
        }
        let as_agent = |process: Process| {
            let (agent, host) = self.agents.recognise(&process.program())?;
            let id = SessionId::of(&process.id, Some(&AgentName(agent.name().into())), None);
            (host == Host::Interactive && process.draws_on(tty)).then_some(Occupant {
                id,
                process,
                agent: Some(agent),
            })
        };
        let wrapped = || processes.group(front.group).into_iter().find_map(as_agent);
        let agent = if program.is_interactive_shell() {
            None
        } else {
            as_agent(front.clone()).or_else(wrapped)
        };
        agent.or_else(|| {
            Some(Occupant {
                id: SessionId::of(&root.id, None, None),
                process: root,
                agent: None,
            })
        })
    }
}

pub(super) fn place(
    session: &mut Session,
    listed: &Listed,
    occupant: &Occupant,
    processes: &Processes,
) {
    session.pane = Some(listed.pane.clone());
    session.window.clone_from(&listed.window);
    // An agent's hooks know its directory better.
    if session.heard.is_none() && listed.cwd.is_absolute() {
        session.cwd.clone_from(&listed.cwd);
    }
    match occupant.agent {
        None => session.enter(
            Keyboard::of(&listed.pane, &occupant.process, processes).state(),
            Time::now(),
        ),
        Some(agent) if session.links.home.is_none() => {
            let own = |name: &str| occupant.process.variable(name).map(PathBuf::from);
            session.links.home = agent.home(&own).or_else(|| agent.home(&config::variable));
        }
        Some(_) => {}
    }
}
