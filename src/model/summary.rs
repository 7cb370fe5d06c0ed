use std::borrow::Cow;

use serde::Serialize;

use super::ids::{AgentName, Number, SessionId};
use super::session::Session;
use super::state::State;

/// A session as scripts and clients see it. These fields are a public contract.
#[derive(PartialEq, Eq, Serialize)]
pub struct Summary<'a> {
    id: &'a SessionId,
    number: Number,
    name: String,
    agent: Option<&'a AgentName>,
    state: State,
    since: String,
    cwd: Cow<'a, str>,
    tty: Option<Cow<'a, str>>,
    backend: Option<&'static str>,
    pane: Option<&'a str>,
    memo: Option<&'a str>,
    client: Option<&'a str>,
    disconnected: bool,
}

impl<'a> Summary<'a> {
    pub fn of(session: &'a Session) -> Self {
        let pane = session.pane.as_ref();
        Self {
            id: &session.id,
            number: session.number,
            name: session.name(),
            agent: session.agent.as_ref(),
            state: session.state(),
            since: session.since().rfc3339(),
            cwd: session.cwd.to_string_lossy(),
            tty: pane.map(|pane| pane.tty.to_string_lossy()),
            backend: pane.map(|pane| pane.server.backend()),
            pane: pane.map(|pane| pane.id.as_str()),
            memo: session.memo.as_deref(),
            client: session
                .driven_by
                .as_ref()
                .map(|client| client.name.as_str()),
            disconnected: session.disconnected,
        }
    }
}
