//! MCP's JSON-RPC, in the era that opens with `initialize` and in the one that has no handshake.

use std::sync::mpsc;
use std::time::Duration;

use serde_json::{Value, json};

use super::report::merged;
use super::schema::Tool;
use super::tools::{self, TOOLS};
use crate::control::Machine;

const LEGACY: [&str; 4] = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];
pub const MODERN: &str = "2026-07-28";
const META: &str = "io.modelcontextprotocol/";
const INSTRUCTIONS: &str = "Drives the user's terminals and the coding agents in them, while the user watches. \
    Open a session, send input, wait, and read. Permission prompts are the user's to answer: wait for them.";

const LARGEST_BATCH: usize = 100;
const PROGRESS_EVERY: Duration = Duration::from_secs(5);

type Client<'a> = &'a dyn Fn(&Tool) -> Box<dyn Machine>;
type Notify<'a> = &'a (dyn Fn(&Value) + Sync);

pub const BAD_JSON: i64 = -32700;
pub const BAD_REQUEST: i64 = -32600;
pub const NO_METHOD: i64 = -32601;
pub const BAD_PARAMETERS: i64 = -32602;
pub const BAD_HEADER: i64 = -32020;
pub const BAD_VERSION: i64 = -32022;

pub fn error(id: &Value, code: i64, message: &str) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": message}})
}

pub fn unsupported(id: &Value, requested: &str) -> Value {
    let mut reply = error(id, BAD_VERSION, "that protocol version is not supported");
    reply["error"]["data"] = json!({"supported": versions(), "requested": requested});
    reply
}

fn versions() -> Vec<&'static str> {
    [&[MODERN][..], &LEGACY].concat()
}

pub fn is_legacy(version: &str) -> bool {
    LEGACY.contains(&version)
}

pub fn meta<'a>(message: &'a Value, name: &str) -> &'a Value {
    &message["params"]["_meta"][format!("{META}{name}")]
}

pub fn client_name(message: &Value) -> Option<&str> {
    meta(message, "clientInfo")["name"]
        .as_str()
        .or(message["params"]["clientInfo"]["name"].as_str())
}

/// `None` for a notification or a response. `modern` says that the transport has already chosen that era.
pub fn reply(message: &Value, modern: bool, client: Client, notify: Notify) -> Option<Value> {
    // Only 2025-03-26 has batches.
    let Some(batch) = message
        .as_array()
        .filter(|batch| !modern && (1..=LARGEST_BATCH).contains(&batch.len()))
    else {
        return reply_to_one(message, modern, client, notify);
    };
    let replies: Vec<Value> = batch
        .iter()
        .filter_map(|one| reply_to_one(one, false, client, notify))
        .collect();
    (!replies.is_empty()).then(|| replies.into())
}

/// Tells a client that has asked for it that a call is still under way, so that it does not give up.
fn with_progress<T>(token: &Value, notify: Notify, call: impl FnOnce() -> T) -> T {
    if token.is_null() {
        return call();
    }
    std::thread::scope(|scope| {
        let (_under_way, ended) = mpsc::channel::<()>();
        scope.spawn(move || {
            for count in (1..).take_while(|_| ended.recv_timeout(PROGRESS_EVERY) == Err(mpsc::RecvTimeoutError::Timeout)) {
                let progress = json!({"progressToken": token, "progress": count * PROGRESS_EVERY.as_secs(), "message": "still waiting"});
                notify(&json!({"jsonrpc": "2.0", "method": "notifications/progress", "params": progress}));
            }
        });
        call()
    })
}

fn reply_to_one(message: &Value, modern: bool, client: Client, notify: Notify) -> Option<Value> {
    let (id, parameters) = (&message["id"], &message["params"]);
    let method = match (message["method"].as_str(), message.get("id")) {
        (None, Some(_)) if message.get("result").or(message.get("error")).is_some() => return None,
        (Some(_), None) => return None,
        (Some(method), Some(Value::String(_) | Value::Number(_)))
            if message["jsonrpc"] == "2.0" =>
        {
            method
        }
        _ => {
            return Some(error(
                if id.is_string() || id.is_number() {
                    id
                } else {
                    &Value::Null
                },
                BAD_REQUEST,
                "not a JSON-RPC 2.0 request",
            ));
        }
    };
    let version = meta(message, "protocolVersion").as_str();
    let modern = modern || version.is_some() || method == "server/discover";
    match version {
        Some(version) if version != MODERN => return Some(unsupported(id, version)),
        _ if modern && (version.is_none() || !meta(message, "clientCapabilities").is_object()) => {
            return Some(error(
                id,
                BAD_PARAMETERS,
                "params._meta needs the protocol version and the client's capabilities",
            ));
        }
        _ => {}
    }

    let server = json!({"name": "ac-tools", "version": env!("CARGO_PKG_VERSION")});
    let offer = json!({"capabilities": {"tools": {}}, "instructions": INSTRUCTIONS});
    let cached = if modern {
        json!({"ttlMs": 3_600_000, "cacheScope": "public"})
    } else {
        json!({})
    };
    let result = match (method, modern) {
        ("initialize", false) => {
            let version = parameters["protocolVersion"]
                .as_str()
                .filter(|version| is_legacy(version))
                .unwrap_or(LEGACY[0]);
            merged(
                offer,
                json!({"protocolVersion": version, "serverInfo": server}),
            )
        }
        ("ping", false) => json!({}),
        ("server/discover", true) => merged(
            merged(offer, cached),
            json!({"supportedVersions": versions()}),
        ),
        ("tools/list", _) => merged(
            json!({"tools": TOOLS.iter().map(Tool::describe).collect::<Vec<_>>()}),
            cached,
        ),
        ("tools/call", _) => {
            let Some(tool) = parameters["name"].as_str().and_then(tools::named) else {
                return Some(error(id, BAD_PARAMETERS, "no such tool"));
            };
            let Ok(arguments) =
                serde_json::from_value::<Option<_>>(parameters["arguments"].clone())
            else {
                return Some(error(id, BAD_PARAMETERS, "arguments must be an object"));
            };
            let call = || tool.call(&*client(tool), arguments.unwrap_or_default());
            match with_progress(&parameters["_meta"]["progressToken"], notify, call) {
                Ok(result) => {
                    json!({"content": [{"type": "text", "text": result.to_string()}], "structuredContent": result})
                }
                Err(error) => {
                    json!({"content": [{"type": "text", "text": format!("{}: {error}", super::rest::code(error.kind).1)}], "isError": true})
                }
            }
        }
        _ => return Some(error(id, NO_METHOD, "no such method")),
    };
    let result = if modern {
        merged(
            result,
            json!({"resultType": "complete", "_meta": {format!("{META}serverInfo"): server}}),
        )
    } else {
        result
    };
    Some(json!({"jsonrpc": "2.0", "id": id, "result": result}))
}
