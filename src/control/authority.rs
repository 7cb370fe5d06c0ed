//! Who is asking, and what each may do.

use std::fmt;

use super::Control;
use crate::guard::{self, Grade, Place, Verdict};
use crate::model::{
    AgentName, Ask, Client, ClientId, Danger, Failure, Host, Prompt, Result, Session, SessionId,
    UserId, text,
};
use crate::terminal::Processes;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Caller {
    Desk,
    Chat(UserId),
    /// MCP, REST, or a command run beneath an agent, whose session is `own`.
    Client {
        client: Client,
        own: Option<SessionId>,
    },
    Automatic,
}

/// What the caller has confirmed.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Consent {
    /// A command that the guard holds.
    pub held: bool,
    /// Text for a pager, an editor or a running command.
    pub program: bool,
    /// If set, `held` covers only the command that this error was about.
    pub subject: Option<u64>,
}

impl Consent {
    pub fn forced(force: bool) -> Self {
        Self {
            held: force,
            program: force,
            subject: None,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Right {
    Read,
    Type,
    TypePassword,
    /// Answer a permission, a plan, or a menu: any of them can grant trust or spend money.
    Approve,
    AnswerQuestion,
    Close,
    Configure,
}

impl fmt::Display for Caller {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Desk => f.write_str("desk"),
            Self::Chat(user) => write!(f, "Telegram user {user}"),
            Self::Client { client, .. } => write!(f, "client {}", client.name),
            Self::Automatic => f.write_str("automatic"),
        }
    }
}

impl Control {
    /// The table of rights.
    pub fn may(&self, right: Right, session: Option<&Session>) -> Result<()> {
        let refusal = match (&self.caller, right) {
            (Caller::Chat(_) | Caller::Automatic, Right::TypePassword) => {
                "the pane is asking for a password, and this chat is not end-to-end encrypted; type it at the desk"
            }
            (Caller::Automatic, Right::Close | Right::Configure | Right::AnswerQuestion) => {
                "that is never done automatically"
            }
            (Caller::Client { client, own }, _) => {
                let opened =
                    session.is_some_and(|session| session.opened_by.as_ref() == Some(&client.id));
                match right {
                    Right::Configure => "an agent or a client changes no setting; ask the user to",
                    _ if session.is_some_and(|session| session.disconnected) => {
                        "the user has disconnected clients from this session; only they can allow them again"
                    }
                    Right::Read => return Ok(()),
                    _ if own.is_some() && own.as_ref() == session.map(|session| &session.id) => {
                        "an agent may not drive its own session"
                    }
                    Right::Approve if !(opened && self.config.api.may_approve) => {
                        "only the owner answers a permission, plan or menu; it is waiting for them"
                    }
                    Right::AnswerQuestion if !opened => {
                        "a client answers questions only in sessions that it opened"
                    }
                    Right::Close if !opened => "a client closes only sessions that it opened",
                    _ => return Ok(()),
                }
            }
            _ => return Ok(()),
        };
        Failure::Forbidden.err(refusal)
    }

    /// The nearest listed agent among a process and its ancestors.
    pub fn enclosing_agent(&self, pid: i32) -> Option<Session> {
        let processes = Processes::default();
        let mut surveyed = false;
        processes.lineage(pid).find_map(|process| {
            let (agent, host) = self.agents.recognise(&process.program())?;
            let id = SessionId::of(&process.id, Some(&AgentName(agent.name().into())), None);
            if !surveyed && self.store.session(&id).is_none() {
                surveyed = self.survey().is_ok();
            }
            let hosted = || {
                let of_agent = |session: &Session| {
                    self.agents
                        .of(session)
                        .is_some_and(|other| other.name() == agent.name())
                };
                // Which of a server's conversations is calling cannot be told, so it stands for none of them.
                let any = self
                    .store
                    .sessions()
                    .into_iter()
                    .find(|session| host == Host::Shared && of_agent(session));
                any.map(|session| Session {
                    id: id.clone(),
                    title: Some(agent.name().into()),
                    ..session
                })
            };
            self.store.session(&id).or_else(hosted)
        })
    }

    /// The desk, unless this command runs beneath an agent.
    pub fn as_command(&self) -> Self {
        self.acting_as(
            self.enclosing_agent(nix::unistd::getppid().as_raw())
                .map_or(Caller::Desk, |session| {
                    let name = format!(
                        "{} #{}",
                        session.agent.as_ref().map_or("", |name| &name.0),
                        session.number
                    );
                    Caller::Client {
                        client: Client {
                            id: ClientId(session.id.to_string()),
                            name,
                        },
                        own: Some(session.id),
                    }
                }),
        )
    }

    /// Grades a shell line for a session, and holds a catastrophic one until the right person has agreed.
    pub(super) fn clear(&self, session: &Session, line: &str, consent: Consent) -> Result<Verdict> {
        let verdict = guard::judge(line, &Place::at(&session.cwd));
        if verdict.grade == Grade::Catastrophic {
            self.release(Some(session), line, &verdict.reason, consent)?;
        }
        Ok(verdict)
    }

    pub(super) fn release(
        &self,
        session: Option<&Session>,
        line: &str,
        reason: &str,
        consent: Consent,
    ) -> Result<()> {
        let subject = u64::from_str_radix(&crate::model::Digest::of(&[line]).0[..16], 16).ok();
        let agreed = match &self.caller {
            Caller::Desk | Caller::Chat(_) => {
                consent.held
                    && consent
                        .subject
                        .is_none_or(|confirmed| Some(confirmed) == subject)
            }
            Caller::Client { client, .. } if self.store.is_in_touch() => {
                let place = session.map_or(String::new(), |session| {
                    format!(" in {} ({})", session.label(), text::tilde(&session.cwd))
                });
                let prompt = Prompt::new(
                    Ask::Confirm,
                    format!("{} wants to run this{place}:\n{line}", client.name),
                );
                self.owner_agrees(
                    prompt,
                    Danger {
                        reason: reason.into(),
                        held: true,
                    },
                )?
            }
            Caller::Client { .. } | Caller::Automatic => false,
        };
        self.log(
            session,
            format!(
                "{} a held command",
                if agreed { "released" } else { "was refused" }
            ),
        );
        if agreed {
            Ok(())
        } else {
            Err(crate::model::Error {
                subject,
                ..Failure::Held.because(reason)
            })
        }
    }

    /// Remembers `last`, and which client drives the session.
    pub(super) fn note_use(&self, session: &Session) -> Result<()> {
        if let Caller::Client { client, .. } = &self.caller {
            self.store.update_session(&session.id, |session| {
                session.driven_by = Some(client.clone())
            })?;
        }
        self.remember_last(session)
    }

    /// A client lets go of a session. The user shuts clients out of it, or with `allow` lets them back.
    pub fn release_session(&self, session: &Session, allow: bool) -> Result<()> {
        let by_client = matches!(self.caller, Caller::Client { .. });
        self.may(
            if allow { Right::Configure } else { Right::Read },
            Some(session),
        )?;
        self.store.update_session(&session.id, |session| {
            session.driven_by = None;
            session.disconnected = !by_client && !allow;
        })?;
        self.log(
            Some(session),
            if allow {
                "allowed clients"
            } else {
                "released it"
            },
        );
        Ok(())
    }
}
