//! The one grammar by which every front end names a session.

use std::path::Path;
use std::time::Duration;

use super::{Caller, Control, Survey};
use crate::model::{Failure, Number, Result, Server, Session, SessionId, text};
use crate::state::Table;
use crate::terminal::{self, Processes};

impl Control {
    pub fn find(&self, target: &str) -> Result<Session> {
        let target = target.trim().trim_start_matches('#');
        let digits = !target.is_empty() && target.bytes().all(|byte| byte.is_ascii_digit());
        let number = target.parse().ok().filter(|_| digits).map(Number);
        let id = match target {
            "last" => self.last_used().get(self.caller_key()),
            _ if digits => number.and_then(|number| self.store.session_numbered(number)),
            _ => Some(SessionId(target.into())),
        };
        // A session whose pane is known needs no survey: whatever is done to it starts with a look.
        if let Some(session) = id
            .as_ref()
            .and_then(|id| self.store.session(id))
            .filter(|session| session.pane.is_some())
        {
            return Ok(session);
        }
        if let Some(ended) = id
            .as_ref()
            .filter(|id| self.store.session(id).is_none())
            .and_then(|id| self.store.session_or_ended(id))
        {
            return Failure::NotFound.err(format!("{} has ended", ended.label()));
        }

        let survey = self.survey()?;
        let lower = target.to_lowercase();
        let matching = |test: &dyn Fn(&Session) -> bool| {
            survey
                .sessions
                .iter()
                .filter(|session| test(session))
                .collect::<Vec<_>>()
        };
        let found = match target {
            "" => Vec::new(),
            "last" => matching(&|session| Some(&session.id) == id.as_ref()),
            "active" => self.in_front(&survey),
            _ if digits => matching(&|session| Some(session.number) == number),
            _ => {
                let tty = Path::new("/dev").join(target);
                let exact = matching(&|session| {
                    session.name().to_lowercase() == lower
                        || session
                            .pane
                            .as_ref()
                            .is_some_and(|pane| pane.id == target || pane.tty == tty)
                });
                let partly = |session: &Session| {
                    session.id.0.starts_with(target)
                        || session.name().to_lowercase().contains(&lower)
                };
                if exact.is_empty() {
                    matching(&partly)
                } else {
                    exact
                }
            }
        };
        let target = text::brief(target, 60);
        match found[..] {
            [session] => Ok(session.clone()),
            [] if survey.sessions.is_empty() && survey.problems.is_empty() => Failure::NotFound
                .err(format!(
                    "no session matches `{target}`: none is open in tmux or iTerm2"
                )),
            [] => Failure::NotFound.err(format!(
                "no session matches `{target}`{}",
                survey
                    .problems
                    .iter()
                    .map(|p| format!(" ({p})"))
                    .collect::<String>()
            )),
            _ => {
                let labels: Vec<String> = found
                    .iter()
                    .take(12)
                    .map(|session| session.label())
                    .collect();
                Failure::NotFound.err(format!(
                    "`{target}` matches several sessions; use a number: {}",
                    labels.join(", ")
                ))
            }
        }
    }

    /// The pane in which someone typed last, or with nobody attached the current ones.
    fn in_front<'a>(&self, survey: &'a Survey) -> Vec<&'a Session> {
        let current: Vec<&Session> = survey
            .sessions
            .iter()
            .filter(|session| survey.current.contains(&session.id))
            .collect();
        let watched = |session: &&Session| match &session.pane {
            Some(pane) if pane.server == Server::Iterm2 => Some(crate::model::Time::now()),
            _ => self.typed_at(session),
        };
        let latest = current
            .iter()
            .filter_map(|session| Some((watched(session)?, *session)))
            .max_by_key(|(at, _)| *at);
        latest.map_or(current, |(_, session)| vec![session])
    }

    fn last_used(&self) -> Table<SessionId> {
        self.store.table("last")
    }

    /// At the desk, each terminal has its own `last`.
    fn caller_key(&self) -> String {
        match &self.caller {
            Caller::Desk => format!(
                "desk-{}",
                Processes::default()
                    .this()
                    .map_or(0, |process| process.terminal)
            ),
            Caller::Chat(user) => format!("chat-{user}"),
            Caller::Client { client, .. } => format!("client-{}", client.id),
            Caller::Automatic => "automatic".into(),
        }
    }

    pub(super) fn remember_last(&self, session: &Session) -> Result<()> {
        let (table, key) = (self.last_used(), self.caller_key());
        match table.get(&key) {
            Some(last) if last == session.id => return Ok(()),
            Some(_) => {}
            None => table.sweep(Duration::MAX, 200),
        }
        table.put(key, &session.id)
    }

    /// Where a new tab goes: where the caller is, else where the user is, else tmux's default server.
    pub(super) fn home_server(&self) -> Result<Server> {
        if let Some(socket) =
            terminal::enclosing_socket().and_then(|socket| socket.canonicalize().ok())
        {
            return Ok(Server::Tmux(socket));
        }
        let survey = self.survey()?;
        let pane = self
            .in_front(&survey)
            .into_iter()
            .find_map(|session| session.pane.as_ref());
        Ok(pane.map_or_else(terminal::default_server, |pane| pane.server.clone()))
    }
}
