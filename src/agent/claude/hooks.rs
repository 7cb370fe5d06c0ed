//! Claude Code's hook payloads, and the decisions that it takes back.

use std::path::Path;

use serde_json::{Map, Value, json};

use super::edits::edit;
use super::form;
use crate::agent::limit;
use crate::agent::payload::{self, field, items, permission_decision};
use crate::model::{
    Answer, Ask, Digest, Event, Finish, Prompt, Result, Resume, Subject, Task, Time, Wait, text,
};

pub fn event(payload: &Value) -> Result<Event> {
    let subagent = payload["agent_id"].as_str().map(str::to_owned);
    let said = || field(payload, "last_assistant_message").to_owned();
    Ok(match field(payload, "hook_event_name") {
        // Compaction happens in the middle of a turn.
        "SessionStart" if payload["source"] == "compact" => Event::Ignored,
        "SessionStart" => Event::Started,
        "UserPromptSubmit" => Event::Prompted {
            text: field(payload, "prompt").into(),
            by_machine: field(payload, "prompt").starts_with("<task-notification>"),
        },
        "PermissionRequest" => {
            // A subagent nearly always runs in the background, where its dialog waits for the hook to end.
            let wait = if subagent.is_some() {
                Wait::Hides
            } else {
                Wait::Races
            };
            Event::Asks(
                Prompt {
                    call: Some(call(payload)?),
                    subagent,
                    ..prompt(payload)?
                },
                wait,
            )
        }
        "PostToolUse" | "PostToolUseFailure" => Event::Settled {
            call: call(payload)?,
            ran: true,
            subagent,
        },
        "PostToolBatch" => Event::BatchEnded { subagent },
        "Elicitation" => match form::prompt(payload) {
            Some(prompt) => Event::Asks(prompt, Wait::Hides),
            None => Event::NeedsDesk(form::heading(payload)),
        },
        "Notification" => match field(payload, "notification_type") {
            "quota_auto_resume_disabled" => Event::GaveUp,
            "agent_needs_input" => Event::NeedsDesk(field(payload, "message").into()),
            _ => Event::Ignored,
        },
        "Stop" => Event::Finished(Finish {
            tasks: running_tasks(payload),
            ..payload::finish(payload, "last_assistant_message")
        }),
        "StopFailure" if limit::is_limit(&said()) => Event::Limited {
            resets_at: limit::reset_time(&said(), &Time::now().local()),
            resume: Resume::ByItself,
        },
        "StopFailure" if said().is_empty() => Event::Failed(field(payload, "error").into()),
        "StopFailure" => Event::Failed(said()),
        "SessionEnd" if matches!(field(payload, "reason"), "clear" | "resume") => Event::Stopped,
        "SessionEnd" => Event::Ended,
        "PreToolUse" | "PermissionDenied" | "MessageDisplay" | "SubagentStart" | "SubagentStop"
        | "PreCompact" | "PostCompact" | "ElicitationResult" | "ConfigChange" => Event::Ignored,
        other => return payload::unknown(other),
    })
}

fn running_tasks(payload: &Value) -> Vec<Task> {
    let tasks = items(payload, "background_tasks").iter();
    let running = tasks.filter(|task| matches!(field(task, "status"), "running" | "pending" | ""));
    running
        .take(200)
        .map(|task| Task {
            id: text::clip(field(task, "id"), 80),
            is_subagent: !matches!(field(task, "type"), "shell" | "monitor"),
        })
        .collect()
}

/// Whether a settings file gives this event a handler that is not ours.
pub fn has_other_handler(file: &Path, event: &str) -> bool {
    let settings: Value =
        serde_json::from_slice(&std::fs::read(file).unwrap_or_default()).unwrap_or_default();
    let mut handlers = items(&settings["hooks"], event)
        .iter()
        .flat_map(|group| items(group, "hooks"));
    handlers
        .any(|handler| !field(handler, "command").contains("ac-hook") && handler["async"] != true)
}

/// A request has no call id, so a call is known by the part of its input that is the same after it has run.
fn call(payload: &Value) -> Result<Digest> {
    let (tool, input) = (payload::tool(payload)?, &payload["tool_input"]);
    let lasting = match tool {
        "AskUserQuestion" => &input["questions"],
        "ExitPlanMode" => &Value::Null,
        _ => input,
    };
    Ok(Digest::of(&[
        tool,
        field(payload, "agent_id"),
        &serde_json::to_string(lasting).unwrap_or_default(),
    ]))
}

fn prompt(payload: &Value) -> Result<Prompt> {
    let (tool, input) = (payload::tool(payload)?, &payload["tool_input"]);
    let has = |name: &str| input[name].is_string();
    let file = || field(input, "file_path").into();
    let mut notes = vec![field(input, "description")];
    let (subject, shown) = match tool {
        "AskUserQuestion" => {
            return Ok(Prompt::new(
                Ask::Questions(payload::questions(input, "multiSelect")),
                "",
            ));
        }
        "ExitPlanMode" => return Ok(Prompt::new(Ask::Plan, field(input, "plan"))),
        "Bash" | "Monitor" if has("command") => {
            (Subject::Command, field(input, "command").to_owned())
        }
        "Glob" if stays_below(field(input, "pattern")) => (
            Subject::Read(field(input, "path").into()),
            payload::pretty(input),
        ),
        "Grep" => (
            Subject::Search(field(input, "path").into()),
            payload::pretty(input),
        ),
        _ if edit(payload).is_some() => (Subject::Edit(Vec::new()), String::new()),
        "Read" if has("file_path") => (Subject::Read(file()), field(input, "file_path").to_owned()),
        _ => (Subject::Other, payload::pretty(input)),
    };
    if input["replace_all"] == true {
        notes.insert(0, "Every occurrence is replaced.");
    }
    if input["dangerouslyDisableSandbox"] == true {
        notes.insert(0, "It runs outside the sandbox.");
    }
    let covered: Vec<String> = grants(payload)
        .into_iter()
        .map(|(_, words)| words)
        .collect();
    let grant = (!covered.is_empty()).then(|| covered.join("; "));
    Ok(Prompt::permission(tool, subject, shown).explained(Some(notes.join(" ").trim()), grant))
}

fn stays_below(pattern: &str) -> bool {
    !pattern.contains("..") && !pattern.starts_with(['/', '~', '{'])
}

/// The suggestions that can be put into words, each bound to this session: as offered, some would be written to disk.
fn grants(payload: &Value) -> Vec<(Value, String)> {
    let rule = |rule: &Value| match field(rule, "ruleContent") {
        "" => format!("every use of {}", field(rule, "toolName")),
        content => format!("{}({content})", field(rule, "toolName")),
    };
    let grant = |suggestion: &Value| {
        let words: Vec<String> = match field(suggestion, "type") {
            "addRules" if suggestion["behavior"] == "allow" => {
                items(suggestion, "rules").iter().map(rule).collect()
            }
            "addDirectories" => items(suggestion, "directories")
                .iter()
                .map(|d| format!("access to {}", d.as_str().unwrap_or("?")))
                .collect(),
            "setMode" if suggestion["mode"] == "acceptEdits" => {
                vec!["all file edits and file commands (accept-edits mode)".into()]
            }
            _ => Vec::new(),
        };
        let mut update = suggestion
            .as_object()
            .filter(|_| !words.is_empty())?
            .clone();
        update.insert("destination".into(), "session".into());
        Some((update.into(), words.join(", ")))
    };
    items(payload, "permission_suggestions")
        .iter()
        .filter_map(grant)
        .collect()
}

/// Never `interrupt`: from a hook that lost the race, it would kill whatever runs by then.
pub fn reply(payload: &Value, answer: &Answer) -> Value {
    let input = &payload["tool_input"];
    match (field(payload, "hook_event_name"), answer) {
        ("Elicitation", _) => form::reply(payload, answer),
        ("Stop", Answer::Picks(picks)) => {
            let words = picks
                .iter()
                .flat_map(|pick| pick.all())
                .collect::<Vec<_>>()
                .join("\n");
            json!({"decision": "block", "reason": format!("The user replied: {words}")})
        }
        ("Stop", _) => Value::Null,
        (_, Answer::Deny(words)) => payload::denial(words.as_deref()),
        // A bare allow is ignored for a plan.
        (_, Answer::Allow) if payload["tool_name"] == "ExitPlanMode" => {
            permission_decision(json!({"behavior": "allow", "updatedInput": input}))
        }
        (_, Answer::Allow) => permission_decision(json!({"behavior": "allow"})),
        (_, Answer::AllowSession) => {
            let updates: Vec<Value> = grants(payload)
                .into_iter()
                .map(|(update, _)| update)
                .collect();
            permission_decision(json!({"behavior": "allow", "updatedPermissions": updates}))
        }
        (_, Answer::Picks(picks)) => {
            let asked = items(input, "questions")
                .iter()
                .map(|question| field(question, "question").to_owned());
            let answers: Map<String, Value> = asked
                .zip(picks.iter().map(|pick| pick.all().join(", ").into()))
                .collect();
            let updated = json!({"questions": input["questions"], "answers": answers});
            permission_decision(json!({"behavior": "allow", "updatedInput": updated}))
        }
    }
}
