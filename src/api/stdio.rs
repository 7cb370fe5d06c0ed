//! MCP on standard input and output. Each tool call has a thread, so waits run side by side and can be cancelled.

use std::collections::HashMap;
use std::io::{BufRead, Read, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use serde_json::Value;

use super::wire::LARGEST_BODY;
use super::{MOST_AT_ONCE, as_client, mcp};
use crate::control::Control;
use crate::model::{ClientId, Context, Result, random_hex};

/// What a script that pipes in its requests gets, after its input ends, for them to finish.
const GRACE: Duration = Duration::from_secs(1);

fn write(reply: &Value) {
    let _ = std::io::stdout()
        .lock()
        .write_all(format!("{reply}\n").as_bytes());
}

pub fn serve(control: &Control) -> Result<()> {
    let (id, own, mut name) = (ClientId(random_hex(8)?), OnceLock::new(), "mcp".to_owned());
    let calls: Mutex<HashMap<String, Arc<AtomicBool>>> = Mutex::default();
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
                    .inspect(|cancelled| cancelled.store(true, Ordering::Relaxed));
            }
            let (key, cancelled, is_call) = (
                message["id"].to_string(),
                Arc::<AtomicBool>::default(),
                message["method"] == "tools/call",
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
                        control
                            .enclosing_agent(std::process::id().cast_signed())
                            .map(|session| own.get_or_init(|| session.id).clone())
                    })
                };
                let reply = mcp::reply(&message, false, |tool| {
                    as_client(
                        control,
                        id,
                        &name,
                        if tool.reads_only { None } else { own() },
                        cancelled.clone(),
                    )
                });
                is_call.then(|| calls().remove(&key));
                reply
                    .filter(|_| !cancelled.load(Ordering::Relaxed))
                    .inspect(write);
            };
            if is_call {
                drop(scope.spawn(work))
            } else {
                work()
            }
        };
        let closing = Instant::now();
        while !calls().is_empty() && closing.elapsed() < GRACE {
            std::thread::sleep(Duration::from_millis(2));
        }
        calls()
            .values()
            .for_each(|cancelled| cancelled.store(true, Ordering::Relaxed));
        ended.map(drop).context("cannot read the input")
    })
}
