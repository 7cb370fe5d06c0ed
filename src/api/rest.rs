//! REST: each route names a tool.

use serde_json::{Map, Value};

use super::schema::Tool;
use super::tools;
use super::wire::{Request, Response, failure};
use crate::control::Machine;
use crate::model::Failure;

const ROUTES: [(&str, &str, &str); 14] = [
    ("GET", "templates", "list_templates"),
    ("GET", "workspaces", "list_workspaces"),
    ("GET", "sessions", "list_sessions"),
    ("POST", "sessions", "open_session"),
    ("GET", "sessions/ID", "read_output"),
    ("DELETE", "sessions/ID", "close_session"),
    ("GET", "sessions/ID/output", "read_output"),
    ("POST", "sessions/ID/input", "send_input"),
    ("POST", "sessions/ID/run", "run_command"),
    ("POST", "sessions/ID/wait", "wait_for_idle"),
    ("POST", "sessions/ID/focus", "focus_session"),
    ("POST", "sessions/ID/release", "release_session"),
    ("POST", "ask", "ask_owner"),
    ("POST", "notify", "notify_owner"),
];

pub fn code(failure: Failure) -> (u16, &'static str) {
    match failure {
        Failure::Failed => (500, "failed"),
        Failure::Usage => (400, "bad_request"),
        Failure::Refused => (409, "refused"),
        Failure::Unconfirmed => (409, "needs_force"),
        Failure::Forbidden => (403, "forbidden"),
        Failure::NotFound => (404, "not_found"),
        Failure::NoPoller => (503, "no_poller"),
        Failure::Held => (403, "held"),
        Failure::TimedOut => (504, "timed_out"),
    }
}

pub fn handle(
    request: &Request,
    body: &[u8],
    client: impl FnOnce(&Tool) -> Box<dyn Machine>,
) -> Result<Response, Response> {
    let (path, query) = request
        .target
        .split_once('?')
        .unwrap_or((&request.target, ""));
    let mut parts: Vec<&str> = path
        .strip_prefix("/v1/")
        .unwrap_or_default()
        .trim_end_matches('/')
        .split('/')
        .collect();
    let session = parts
        .get_mut(1)
        .map(|id| decoded(std::mem::replace(id, "ID")));
    let mut routes = ROUTES
        .iter()
        .filter(|(_, pattern, _)| *pattern == parts.join("/"))
        .peekable();
    routes
        .peek()
        .ok_or_else(|| failure(404, "not_found", "no such route"))?;
    let (.., name) = routes
        .find(|(method, ..)| *method == request.method)
        .ok_or_else(|| failure(405, "method_not_allowed", "that route takes another method"))?;

    let mut arguments: Map<String, Value> = match body.trim_ascii() {
        [] => Map::new(),
        json => serde_json::from_slice(json).map_err(|error| {
            failure(
                400,
                "bad_request",
                &format!("the body is not a JSON object: {error}"),
            )
        })?,
    };
    for (key, value) in query.split('&').filter_map(|pair| pair.split_once('=')) {
        let number = value
            .parse::<u64>()
            .ok()
            .filter(|_| matches!(key, "lines" | "timeoutMs") || key.ends_with("_seconds"));
        arguments.insert(
            decoded(key),
            number.map_or_else(|| decoded(value).into(), Value::from),
        );
    }
    arguments.extend(session.map(|id| ("session".into(), id.into())));
    if let Some(millis) = arguments.remove("timeoutMs") {
        let key = if *name == "send_input" {
            "wait_seconds"
        } else {
            "timeout_seconds"
        };
        arguments.insert(
            key.into(),
            millis
                .as_f64()
                .map_or(millis, |millis| (millis / 1000.0).into()),
        );
    }

    let name = if *name == "wait_for_idle"
        && arguments
            .get("pattern")
            .is_some_and(|given| !given.is_null())
    {
        "watch_output"
    } else {
        name
    };
    let tool = tools::named(name).ok_or_else(|| failure(404, "not_found", "no such route"))?;
    match tool.call(&*client(tool), arguments) {
        Ok(result) => Ok(Response(
            if name == "open_session" { 201 } else { 200 },
            result,
        )),
        Err(error) => Err(failure(
            code(error.kind).0,
            code(error.kind).1,
            &error.message,
        )),
    }
}

fn decoded(text: &str) -> String {
    percent_encoding::percent_decode_str(text)
        .decode_utf8_lossy()
        .into()
}
