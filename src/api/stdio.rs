//! MCP on standard input and output. Each tool call has a thread, so waits run side by side and can be cancelled.

use std::collections::HashMap;
use std::io::{BufRead, Read, Write};

use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::Duration;

use serde_json::Value;

use super::client::{MOST_AT_ONCE, agent_above, as_client};
use super::mcp;
use super::wire::LARGEST_BODY;
use crate::clock::{Cancel, Deadline};
use crate::control::Connect;
use crate::model::{ClientId, Context, Result, random_hex};

/// What a script that pipes in its requests gets, after its input ends, for them to finish.
const GRACE: Duration = Duration::from_secs(1);

fn write(reply: &Value) {
    let _ = std::io::stdout()
        .lock()
        .write_all(format!("{reply}\n").as_bytes());
}

pub fn serve(connect: &dyn Connect) -> Result<()> {
    let (id, own, mut name) = (ClientId(random_hex(8)?), OnceLock::new(), "mcp".to_owned());
    let calls: Mutex<HashMap<String, Cancel>> = Mutex::default();
    let calls = || calls.lock().unwrap_or_else(PoisonError::into_inner);
    let mut input = std::io::stdin().lock();
    std::thread::scope(|scope| {
        let mut line = Vec::new();
        let ended = loop {
            line.clear();
            match input
                .by_ref()
                .take(LARGEST_BODY as u64)
                .read_until(b'\n', &mut line)
            {
                Ok(LARGEST_BODY) if !line.ends_with(b"\n") => {
                    let _ = input.skip_until(b'\n');
                    write(&mcp::error(
                        &Value::Null,
                        mcp::BAD_REQUEST,
                        "the message is over 4 MiB",
                    ));
                    continue;
                }
                Ok(1..) if line.trim_ascii().is_empty() => continue,
                Ok(1..) => {}
                ended => break ended,
            }
            let Ok(message) = serde_json::from_slice::<Value>(&line) else {
                write(&mcp::error(&Value::Null, mcp::BAD_JSON, "not JSON"));
                continue;
            };
            name = mcp::client_name(&message).map_or(name, str::to_owned);
            if message["method"] == "notifications/cancelled" {
                calls()
                    .get(&message["params"]["requestId"].to_string())
                    .inspect(|cancel| cancel.set());
            }
            let (key, cancelled, is_call) = (
                message.get(0).unwrap_or(&message)["id"].to_string(),
                Cancel::default(),
                message["method"] == "tools/call" || message.is_array(),
            );
            if is_call && (calls().len() >= MOST_AT_ONCE || calls().contains_key(&key)) {
                write(&mcp::error(
                    &message["id"],
                    mcp::BAD_REQUEST,
                    "too many calls are under way, or one with that id is",
                ));
                continue;
            }
            calls().extend(is_call.then(|| (key.clone(), cancelled.clone())));
            let (id, name, own) = (id.clone(), name.clone(), &own);
            let work = move || {
                // The agent that started us may not have been listed at that moment.
                let own = || {
                    own.get().cloned().or_else(|| {
                        agent_above(connect, std::process::id().cast_signed())
                            .map(|id| own.get_or_init(|| id).clone())
                    })
                };
                let reply = mcp::reply(
                    &message,
                    false,
                    &|tool| {
                        as_client(
                            connect,
                            id.clone(),
                            &name,
                            if tool.reads_only { None } else { own() },
                            &cancelled,
                        )
                    },
                    &write,
                );
                is_call.then(|| calls().remove(&key));
                reply.filter(|_| !cancelled.is_set()).inspect(write);
            };
            if is_call {
                drop(scope.spawn(work))
            } else {
                work()
            }
        };
        Deadline::after(GRACE).until_true(|| calls().is_empty());
        calls().values().for_each(Cancel::set);
        ended.map(drop).context("cannot read the input")
    })
}
