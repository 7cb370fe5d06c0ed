//! GitHub Copilot CLI. Its permission hook runs before its own rules, so it only says what a dialog
//! would be about, and keys answer that.

mod record;
mod screen;

use std::path::PathBuf;

use serde_json::{Map, Value, json};

use super::contract::{Agent, Directory, Installation, Report};
use super::payload::{self, field};
use super::typing::Typing;
use crate::model::{
    Digest, Event, Finish, Host, Key, Prompt, Reading, Result, Screen, Subject, Wait, text,
};
use crate::terminal::Program;

const EVENTS: [&str; 7] = [
    "sessionStart",
    "userPromptSubmitted",
    "permissionRequest",
    "postToolUse",
    "postToolUseFailure",
    "agentStop",
    "sessionEnd",
];

pub struct Copilot;

impl Agent for Copilot {
    fn name(&self) -> &str {
        "copilot"
    }

    fn title(&self) -> &str {
        "Copilot CLI"
    }

    fn recognise(&self, program: &Program) -> Option<Host> {
        let host = if program.has(&["-p", "--prompt", "--acp", "--server"]) {
            Host::Headless
        } else {
            Host::Interactive
        };
        (program.name() == self.name() || program.path().contains("/@github/copilot/"))
            .then_some(host)
    }

    fn read(&self, screen: &Screen) -> Reading {
        screen::read(screen)
    }

    fn typing(&self) -> Typing {
        Typing {
            interrupt: vec![Key::Escape, Key::Escape],
            interrupt_marks: &["Operation cancelled by user"],
            clear: vec![Key::Ctrl('u')],
            prompt_mark: "❯",
            takes_text_while_working: false,
            runs_pasted_lines: false,
            ..Typing::default()
        }
    }

    /// Most of its events have no name, and are known by their fields.
    fn understand(&self, payload: &Value) -> Result<Report> {
        let has = |name: &str| !payload[name].is_null();
        let event = if payload["hookName"] == "permissionRequest" {
            Event::Asks(prompt(payload), Wait::Reviewed)
        } else if has("toolArgs") {
            Event::Settled {
                call: call(&payload["toolArgs"]),
                ran: has("toolResult"),
                subagent: None,
            }
        } else if has("stopReason") {
            Event::Finished(Finish {
                message: record::last_answer(payload).unwrap_or_default(),
                ..payload::finish(payload, "")
            })
        } else if has("prompt") {
            Event::prompted(field(payload, "prompt"))
        } else if has("source") {
            Event::Started
        } else if has("reason") {
            // The process goes on after `/clear`, and is seen to end otherwise.
            Event::Stopped
        } else {
            return payload::unknown(field(payload, "hookName"));
        };
        let mut report = payload::report(payload, event);
        report.links.conversation = payload["sessionId"].as_str().map(|id| text::clip(id, 200));
        if payload["toolInput"]["command"].is_string() {
            // Its shells outlive a command, and no event says where one stands.
            report.directory = Directory::Unknown;
        }
        Ok(report)
    }

    fn home(&self, variable: &dyn Fn(&str) -> Option<PathBuf>) -> Option<PathBuf> {
        variable("COPILOT_HOME").or_else(|| Some(variable("HOME")?.join(".copilot")))
    }

    fn home_variables(&self) -> &'static [&'static str] {
        &["COPILOT_HOME"]
    }

    fn installation(&self, hook: &[String]) -> Option<Installation> {
        let handler =
            json!([{"type": "command", "bash": payload::harmless_line(hook), "timeoutSec": 10}]);
        let hooks: Map<String, Value> = EVENTS
            .iter()
            .map(|event| ((*event).to_owned(), handler.clone()))
            .collect();
        Some(Installation::File {
            file: "hooks/ac-tools.json",
            text: payload::pretty(&json!({"version": 1, "hooks": hooks})) + "\n",
        })
    }

    fn advice(&self) -> Option<&'static str> {
        Some("Restart Copilot CLI, which reads its hooks when it starts.")
    }

    fn settings_names(&self) -> &'static [&'static str] {
        &[".copilot"]
    }

    fn markers(&self) -> &'static [&'static str] {
        &["COPILOT_CLI"]
    }
}

/// A request and its result name the same file under different keys.
fn call(input: &Value) -> Digest {
    let subject = ["command", "file_path", "path", "url"]
        .iter()
        .find_map(|name| input[name].as_str());
    Digest::of(&[subject.unwrap_or_default()])
}

fn prompt(payload: &Value) -> Prompt {
    let (tool, input) = (field(payload, "toolName"), &payload["toolInput"]);
    let prompt = match (input["command"].as_str(), input["diff"].as_str()) {
        (Some(command), _) if tool == "bash" => {
            Prompt::permission("Shell", Subject::Command, command)
        }
        (_, Some(diff)) => Prompt::permission(
            "Edit",
            Subject::Edit(vec![field(input, "file_path").into()]),
            diff.trim_start(),
        ),
        _ => Prompt::permission(tool, Subject::Other, payload::pretty(input)),
    };
    Prompt {
        call: Some(call(input)),
        ..prompt
    }
}
