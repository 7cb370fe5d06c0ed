use crate::clock::Cancel;
use crate::control::{Connect, Machine};
use crate::model::{Caller, Client, ClientId, SessionId, text};

/// Calls under way at once, on each transport.
pub const MOST_AT_ONCE: usize = 64;

/// For one call: the settings as they are now, and a cancellation of its own.
pub fn as_client(
    connect: &dyn Connect,
    id: ClientId,
    name: &str,
    own: Option<SessionId>,
    cancel: &Cancel,
) -> Box<dyn Machine> {
    connect.connect(
        Caller::Client {
            client: Client {
                id,
                name: text::brief(name, 40),
            },
            own,
        },
        cancel,
    )
}

/// The agent beneath which a process runs.
pub fn agent_above(connect: &dyn Connect, pid: i32) -> Option<SessionId> {
    connect
        .connect(Caller::Automatic, &Cancel::default())
        .enclosing_agent(&pid)
}
