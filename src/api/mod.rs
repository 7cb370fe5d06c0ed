//! MCP and REST, over one table of tools.

mod call;
pub mod http;
mod mcp;
mod rest;
mod schema;
pub mod stdio;
mod tools;
mod wire;

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use crate::control::{Caller, Control};
use crate::model::{Client, ClientId, Result, SessionId, text};

/// Calls under way at once, on each transport.
const MOST_AT_ONCE: usize = 64;

/// For one call: the settings as they are now, and a cancellation of its own.
fn as_client(
    control: &Control,
    id: ClientId,
    name: &str,
    own: Option<SessionId>,
    cancelled: Arc<AtomicBool>,
) -> Result<Control> {
    let client = Client {
        id,
        name: text::brief(name, 40),
    };
    Ok(Control {
        cancelled,
        ..control
            .reloaded()?
            .acting_as(Caller::Client { client, own })
    })
}
