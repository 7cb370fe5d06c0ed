//! Pieces that several agents' hooks have in common.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::contract::{Directory, Installation, Report};
use crate::model::{Digest, Event, Failure, Finish, Links, Offered, Question, Result, text};

pub const DENIED: &str = "The user denied this request.";

/// A field's text, empty if it is missing.
pub fn field<'a>(value: &'a Value, name: &str) -> &'a str {
    value[name].as_str().unwrap_or_default()
}

pub fn items<'a>(value: &'a Value, name: &str) -> &'a [Value] {
    value[name].as_array().map_or(&[], Vec::as_slice)
}

pub fn pretty(value: &Value) -> String {
    serde_json::to_string_pretty(value).unwrap_or_default()
}

pub fn unknown<T>(event: &str) -> Result<T> {
    Failure::Usage.err(format!("unknown hook event `{}`", text::brief(event, 60)))
}

/// A tool's name, which every event about a call must have.
pub fn tool(payload: &Value) -> Result<&str> {
    let name = payload["tool_name"]
        .as_str()
        .filter(|_| payload["tool_input"].is_object());
    name.ok_or_else(|| Failure::Usage.because("the event has no tool_name and tool_input"))
}

pub fn report(payload: &Value, event: Event) -> Report {
    let conversation = payload["session_id"].as_str().map(|id| text::clip(id, 200));
    let links = Links {
        conversation,
        ..Links::default()
    };
    Report {
        event,
        cwd: payload["cwd"].as_str().map(PathBuf::from),
        directory: Directory::Own,
        edits: Vec::new(),
        links,
        turn: payload["prompt_id"]
            .as_str()
            .or(payload["turn_id"].as_str())
            .map(|id| Digest::of(&[id])),
        pid: None,
        host: None,
    }
}

pub fn call(parts: &[&str]) -> Option<Digest> {
    Some(Digest::of(parts))
}

/// Questions as `{question, options: [{label, description}]}`, with a flag named `several` for check boxes.
pub fn questions(input: &Value, several: &str) -> Vec<Question> {
    let option = |option: &Value| Offered {
        label: field(option, "label").into(),
        detail: field(option, "description").into(),
    };
    let question = |question: &Value| Question {
        text: field(question, "question").into(),
        options: items(question, "options").iter().map(option).collect(),
        several: question[several] == true,
        takes_words: true,
    };
    items(input, "questions").iter().map(question).collect()
}

pub fn permission_decision(decision: Value) -> Value {
    json!({"hookSpecificOutput": {"hookEventName": "PermissionRequest", "decision": decision}})
}

pub fn denial(words: Option<&str>) -> Value {
    permission_decision(json!({"behavior": "deny", "message": words.unwrap_or(DENIED)}))
}

/// Handlers from a file under `hooks/`, which gives each event's own fields, and the fields that all share.
pub fn handlers(file: &'static str, definitions: &str, shared: &Value) -> Option<Installation> {
    let definitions: serde_json::Map<String, Value> = serde_json::from_str(definitions).ok()?;
    let merged = |own: Value| {
        [shared, &own]
            .iter()
            .filter_map(|part| part.as_object())
            .flatten()
            .map(|(k, v)| (k.clone(), v.clone()))
            .collect()
    };
    let handlers = definitions
        .into_iter()
        .map(|(event, own)| (event, Value::Object(merged(own))))
        .collect();
    Some(Installation::Handlers { file, handlers })
}

/// A shell line that cannot fail, even if the binary is gone: some agents take a failure as a veto.
pub fn harmless_line(hook: &[String]) -> String {
    format!(
        "{} 2>/dev/null || true",
        hook.iter()
            .map(|word| text::quoted(word))
            .collect::<Vec<_>>()
            .join(" ")
    )
}

/// The end of a turn, with its message in the field of that name.
pub fn finish(payload: &Value, message: &str) -> Finish {
    Finish {
        message: field(payload, message).into(),
        tasks: Vec::new(),
        is_repeat: payload["stop_hook_active"] == true,
    }
}
