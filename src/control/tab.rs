//! Opens, names, focuses and closes panes.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Serialize;

use super::{Caller, Consent, Control, Delivery, Right, Sent, Text};
use crate::config::expand_home;
use crate::model::{Failure, Pane, Result, Session, State, text};
use crate::terminal::{self, Opening, Placement, Program};

const TO_START: Duration = Duration::from_secs(30);
const LONGEST_NOTE: usize = 2000;

#[derive(Default)]
pub struct NewTab<'a> {
    /// A directory, or the name of a project.
    pub place: Option<&'a str>,
    pub template: Option<&'a str>,
    pub prompt: Option<&'a str>,
    pub name: Option<&'a str>,
    pub beside: Option<&'a Session>,
    pub vertical: bool,
}

pub struct Opened {
    pub session: Session,
    /// What became of the prompt. The pane is open either way.
    pub prompted: Option<Result<Sent>>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Workspace {
    pub name: String,
    pub path: PathBuf,
    pub template: Option<String>,
}

impl Control {
    /// Each name with its command line, which is empty for a plain shell.
    pub fn templates(&self) -> BTreeMap<String, String> {
        let agents = self
            .agents
            .all()
            .map(|agent| (agent.name().to_owned(), agent.launch().to_owned()));
        agents
            .chain([("shell".into(), String::new())])
            .chain(self.config.templates.clone())
            .collect()
    }

    /// The projects of the settings, then the other directories in which a session is open.
    pub fn workspaces(&self) -> Vec<Workspace> {
        let projects = self.config.projects.iter();
        let mut all: Vec<_> = projects
            .map(|(name, p)| Workspace {
                name: name.clone(),
                path: p.root(),
                template: p.template.clone(),
            })
            .collect();
        for session in self.survey().unwrap_or_default().sessions {
            if let Some(name) = session
                .cwd
                .file_name()
                .filter(|_| all.iter().all(|known| known.path != session.cwd))
            {
                all.push(Workspace {
                    name: name.to_string_lossy().into(),
                    path: session.cwd,
                    template: None,
                });
            }
        }
        all
    }

    /// The project that a session works in: one from the settings, or its repository, or its directory.
    pub fn project_root(&self, session: &Session) -> PathBuf {
        let configured = self
            .config
            .project_of(&session.cwd)
            .map(|(_, project)| project.root());
        let home = crate::config::home();
        let repository = || {
            session
                .cwd
                .ancestors()
                .take_while(|folder| *folder != home)
                .find(|folder| folder.join(".git").exists())
        };
        configured.unwrap_or_else(|| repository().unwrap_or(&session.cwd).to_owned())
    }

    pub fn open(&self, tab: &NewTab) -> Result<Opened> {
        tab.beside
            .map_or(Ok(()), |beside| self.may(Right::Read, Some(beside)))?;
        let beside = tab.beside.map(|session| self.glance(session)).transpose()?;
        let project = tab.place.and_then(|name| self.config.projects.get(name));
        let path = match (project, tab.place, &beside) {
            (Some(project), ..) => project.root(),
            (None, Some(place), _) => expand_home(Path::new(place)),
            (None, None, Some(beside)) => beside.session.cwd.clone(),
            (None, None, None) => ".".into(),
        };
        // tmux would silently start somewhere else.
        let directory = path
            .canonicalize()
            .and_then(|path| path.read_dir().map(|_| path));
        let directory = directory.map_err(|error| {
            Failure::Usage.because(format!("cannot open {}: {error}", path.display()))
        })?;
        let templates = self.templates();
        let template = tab
            .template
            .or(project.and_then(|project| project.template.as_deref()))
            .unwrap_or("shell");
        let launch = templates.get(template).ok_or_else(|| {
            let known: Vec<&str> = templates.keys().map(String::as_str).collect();
            Failure::Usage.because(format!(
                "no template is called `{template}`; there are: {}",
                known.join(", ")
            ))
        })?;

        let (server, placement) = match &beside {
            Some(look) => (
                look.pane().server.clone(),
                Placement::Split {
                    beside: look.pane(),
                    vertical: tab.vertical,
                },
            ),
            None => (self.home_server()?, Placement::Tab),
        };
        let markers = self.agents.all().flat_map(|agent| agent.markers()).copied();
        let unset: Vec<&str> = markers
            .chain([self.config.telegram.token_env.as_str(), "INVOCATION_ID"])
            .collect();
        let pane = terminal::backend(&server, &self.config.terminal).open(Opening {
            placement,
            directory: &directory,
            unset: &unset,
        })?;
        if let crate::model::Server::Tmux(socket) = &pane.server {
            self.remember_socket(Some(socket.clone()))?;
        }

        let session = self.adopt(self.start(&pane, launch, tab)?, tab)?;
        self.log(Some(&session), "opened it");
        self.note_use(&session)?;
        let prompted = tab.prompt.map(|prompt| self.first_prompt(&session, prompt));
        Ok(Opened { session, prompted })
    }

    /// The template is typed into the user's shell, so it gets their environment and the pane outlives it.
    fn start(&self, pane: &Pane, launch: &str, tab: &NewTab) -> Result<Session> {
        let occupant = |is_ready: &dyn Fn(&Session) -> bool| {
            let found = || {
                Ok(self
                    .survey()?
                    .sessions
                    .into_iter()
                    .find(|session| session.pane.as_ref() == Some(pane) && is_ready(session)))
            };
            self.retry(TO_START, found)
        };
        let at_prompt = |session: &Session| {
            session.state == State::Prompt
                && self
                    .glance(session)
                    .is_ok_and(|look| !look.screen.rows.is_empty())
        };
        let shell = occupant(&at_prompt)?.ok_or_else(|| {
            Failure::Failed.because("the new pane's shell never reached its prompt")
        })?;
        if launch.is_empty() {
            return Ok(shell);
        }
        let shell = self.adopt(shell, tab)?;
        self.send(&shell, &Text::prose(launch))?;
        let names_agent = |word: &str| self.agents.recognise(&Program::new([word])).is_some();
        let is_agent = launch.split_whitespace().any(names_agent)
            || self.agents.all().any(|agent| agent.launch() == launch);
        let sent = std::time::Instant::now();
        // A template can be an alias or a script, so any of them gets a moment to turn out to be an agent.
        let gave_up = |session: &Session| {
            sent.elapsed() > Duration::from_millis(1500)
                && (!is_agent || session.state == State::Prompt)
        };
        match occupant(&|session| session.agent.is_some() || gave_up(session))? {
            Some(session) if session.agent.is_some() || !is_agent => Ok(session),
            _ => {
                let shown = super::keyboard::tail(&self.glance(&shell)?.screen, 6);
                Failure::Failed.err(format!(
                    "`{launch}` did not start in {}:\n{shown}",
                    shell.label()
                ))
            }
        }
    }

    fn adopt(&self, session: Session, tab: &NewTab) -> Result<Session> {
        let adopted = self.store.update_session(&session.id, |session| {
            session.title = tab.name.map(|name| text::brief(name, 60));
            if let Caller::Client { client, .. } = &self.caller {
                session.opened_by = Some(client.id.clone());
            }
        });
        Ok(adopted?.0)
    }

    /// A new folder's trust dialog comes first, and the prompt waits behind it.
    fn first_prompt(&self, session: &Session, prompt: &str) -> Result<Sent> {
        let text = Text::prose(prompt);
        match self.send(session, &text) {
            Err(error)
                if error.kind == Failure::Refused
                    && session.agent.is_some()
                    && self.store.poller().is_some() =>
            {
                self.observe_one(session)?;
                self.enqueue(
                    session,
                    &Text {
                        consent: Consent::default(),
                        ..text
                    },
                )?;
                Ok(Sent::because(
                    Delivery::Queued,
                    "it will be typed once the agent's dialog has been answered",
                ))
            }
            sent => sent,
        }
    }

    pub fn focus(&self, session: &Session) -> Result<()> {
        let look = self.glance(session)?;
        self.mark_seen(&look.session);
        self.backend(look.pane()).focus(look.pane())
    }

    pub fn close(&self, session: &Session) -> Result<()> {
        self.may(Right::Close, Some(session))?;
        let look = self.glance(session)?;
        self.backend(look.pane()).close(look.pane())?;
        self.log(Some(session), "closed it");
        self.store.end_sessions(&[session])
    }

    /// An empty name gives the default back.
    pub fn rename(&self, session: &Session, name: &str) -> Result<()> {
        self.may(Right::Type, Some(session))?;
        let title = Some(text::brief(name, 60)).filter(|name| !name.is_empty());
        self.store
            .update_session(&session.id, |session| session.title = title)
            .map(drop)
    }

    /// A note that clients can read and cannot change.
    pub fn set_memo(&self, session: &Session, memo: &str) -> Result<()> {
        self.may(Right::Configure, Some(session))?;
        if memo.chars().count() > LONGEST_NOTE {
            return Failure::Usage.err(format!("a memo holds at most {LONGEST_NOTE} characters"));
        }
        self.store
            .update_session(&session.id, |session| {
                session.memo = (!memo.is_empty()).then(|| memo.into())
            })
            .map(drop)
    }

    pub fn set_muted(&self, session: &Session, muted: bool) -> Result<()> {
        self.may(Right::Configure, Some(session))?;
        self.store
            .update_session(&session.id, |session| session.muted = muted)
            .map(drop)
    }
}
