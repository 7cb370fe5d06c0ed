//! OpenCode. A plugin hands its events to `ac-hook`, and posts the answers back.

mod keys;
mod screen;

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::{Value, json};

use super::contract::{Agent, Directory, Habits, Installation, Report};
use super::payload::{self, field, items};
use super::typing::Typing;
use crate::model::{
    Answer, Ask, Digest, Edit, Event, Host, Key, Prompt, Reading, Result, Resume, Rewrite, Screen,
    Subject, Time, Wait,
};
use crate::terminal::Program;

/// By default this is all that it asks, even before a command.
const OUTSIDE: &str = "external_directory";

pub struct OpenCode;

impl Agent for OpenCode {
    fn name(&self) -> &str {
        "opencode"
    }

    fn title(&self) -> &str {
        "OpenCode"
    }

    fn recognise(&self, program: &Program) -> Option<Host> {
        let host = match program.arguments().first().map(String::as_str) {
            Some("run") => Host::Headless,
            Some("serve" | "web" | "acp") => Host::Shared,
            _ => Host::Interactive,
        };
        (program.name() == self.name()).then_some(host)
    }

    fn read(&self, screen: &Screen) -> Reading {
        screen::read(screen)
    }

    fn typing(&self) -> Typing {
        Typing {
            interrupt: vec![Key::Escape, Key::Escape],
            prompt_mark: "┃",
            runs_pasted_lines: false,
            aliases: &[
                ("clear", "new"),
                ("quit", "exit"),
                ("resume", "sessions"),
                ("summarize", "compact"),
            ],
            ..Typing::default()
        }
    }

    fn rebind(&self, typing: &mut Typing, home: &Path, project: &Path) {
        keys::rebind(typing, home, project);
    }

    fn understand(&self, payload: &Value) -> Result<Report> {
        let about = &payload["properties"];
        let asks = |prompt: Prompt| {
            Event::Asks(
                Prompt {
                    call: payload::call(&[field(about, "id")]),
                    ..prompt
                },
                Wait::Races,
            )
        };
        let settled = |ran: bool| Event::Settled {
            call: Digest::of(&[field(about, "requestID")]),
            ran,
            subagent: None,
        };
        let event = match field(payload, "type") {
            "plugin.loaded" | "session.created" => Event::Started,
            "chat.message" => Event::prompted(field(payload, "text")),
            "permission.asked" => asks(permission(about)),
            "question.asked" => asks(Prompt::new(
                Ask::Questions(payload::questions(about, "multiple")),
                "",
            )),
            "permission.replied" => settled(about["reply"] != "reject"),
            "question.replied" => settled(true),
            "question.rejected" => settled(false),
            "session.idle" if field(payload, "text").is_empty() => Event::Stopped,
            "session.idle" => Event::Finished(payload::finish(payload, "text")),
            "session.error" if about["error"]["name"] == "MessageAbortedError" => Event::Stopped,
            "session.error" => Event::Failed(
                about["error"]["data"]["message"]
                    .as_str()
                    .unwrap_or(field(&about["error"], "name"))
                    .into(),
            ),
            "session.status" => retry(&about["status"]),
            other => return payload::unknown(other),
        };
        let mut report = payload::report(payload, event);
        // The plugin adds what it saw of the call.
        let call = &payload["call"];
        if about["metadata"]["command"].is_string() {
            report.directory = if call.is_object() {
                Directory::Named(field(call, "workdir").into())
            } else {
                Directory::Unknown
            };
        }
        if about["permission"] == "edit" {
            report.edits = edits(&about["metadata"], call["tool"] == "write");
        }
        Ok(report)
    }

    fn reply(&self, payload: &Value, answer: &Answer) -> Value {
        let id = field(&payload["properties"], "id");
        let (url, body) = match (field(payload, "type"), answer) {
            (_, Answer::Picks(picks)) => (
                format!("/question/{id}/reply"),
                json!({"answers": picks.iter().map(|pick| pick.all()).collect::<Vec<_>>()}),
            ),
            ("question.asked", _) => (format!("/question/{id}/reject"), json!({})),
            (_, Answer::Allow) => (format!("/permission/{id}/reply"), json!({"reply": "once"})),
            (_, Answer::AllowSession) => (
                format!("/permission/{id}/reply"),
                json!({"reply": "always"}),
            ),
            // With a message the turn goes on, as it does for the other agents.
            (_, Answer::Deny(words)) => {
                let message = words.as_deref().unwrap_or(payload::DENIED);
                (
                    format!("/permission/{id}/reply"),
                    json!({"reply": "reject", "message": message}),
                )
            }
        };
        json!({"url": url, "body": body})
    }

    fn habits(&self) -> Habits {
        Habits {
            is_finish_final: true,
            carries_several: true,
            names_calls: true,
            ..Habits::default()
        }
    }

    /// With auto-approve on, it asks all the same, and answers itself some 20 ms later. Nothing
    /// tells a plugin that the mode is on.
    fn head_start(&self, payload: &Value) -> Duration {
        Duration::from_millis(if payload["type"] == "permission.asked" {
            200
        } else {
            0
        })
    }

    fn conversation_in<'a>(&self, title: &'a str) -> Option<&'a str> {
        title.strip_prefix("OC | ")
    }

    fn home(&self, variable: &dyn Fn(&str) -> Option<PathBuf>) -> Option<PathBuf> {
        Some(
            variable("XDG_CONFIG_HOME")
                .or_else(|| Some(variable("HOME")?.join(".config")))?
                .join("opencode"),
        )
    }

    fn home_variables(&self) -> &'static [&'static str] {
        &["XDG_CONFIG_HOME"]
    }

    fn installation(&self, hook: &[String]) -> Option<Installation> {
        let text = include_str!("../../../hooks/opencode.js")
            .replace(r#"["ac-hook", "opencode"]"#, &json!(hook).to_string());
        Some(Installation::File {
            file: "plugins/ac-tools.js",
            text,
        })
    }

    fn advice(&self) -> Option<&'static str> {
        Some("OpenCode loads the plugin at its next start.")
    }

    fn settings_names(&self) -> &'static [&'static str] {
        &[".opencode", "opencode.json", "opencode.jsonc"]
    }

    fn markers(&self) -> &'static [&'static str] {
        &["OPENCODE", "OPENCODE_PID"]
    }
}

fn permission(about: &Value) -> Prompt {
    let list = |name: &str| {
        items(about, name)
            .iter()
            .filter_map(Value::as_str)
            .collect::<Vec<_>>()
    };
    let (tool, metadata) = (field(about, "permission"), &about["metadata"]);
    let (subject, shown) = match (
        tool,
        metadata["command"].as_str(),
        metadata["diff"].as_str(),
    ) {
        ("bash" | OUTSIDE, Some(command), _) => (Subject::Command, command.to_owned()),
        ("edit", _, Some(diff)) => {
            // A patch names all its files in the one field.
            (
                Subject::Edit(
                    field(metadata, "filepath")
                        .split(", ")
                        .map(PathBuf::from)
                        .collect(),
                ),
                diff.to_owned(),
            )
        }
        _ => (
            Subject::Other,
            format!(
                "{}\n{}",
                list("patterns").join("\n"),
                payload::pretty(metadata)
            ),
        ),
    };
    let always = list("always");
    let grant = (!always.is_empty())
        .then(|| format!("{tool} {}, until OpenCode is restarted", always.join(", ")));
    let outside = (tool == OUTSIDE).then(|| {
        format!(
            "It reaches outside the project: {}",
            list("patterns").join(", ")
        )
    });
    let reason = outside.as_deref().or(metadata["description"].as_str());
    Prompt::permission(tool, subject, shown)
        .explained(reason, grant)
        .reaching_outside(outside.is_some())
}

/// One diff can be of several files, each under its `Index:` line.
fn edits(metadata: &Value, is_whole: bool) -> Vec<Edit> {
    let edit = |part: &str| {
        let (path, rest) = part.split_once('\n')?;
        let file = items(metadata, "files")
            .iter()
            .find(|file| file["filePath"] == path);
        let text = rest
            .find("\n@@")
            .map_or("", |hunks| &rest[hunks + 1..])
            .trim_end_matches('\n');
        let rewrite = match file.map(|file| field(file, "type")) {
            Some("delete") => Rewrite::Delete,
            kind => Rewrite::Diff {
                text: format!("{text}\n"),
                is_whole: is_whole || kind == Some("add"),
            },
        };
        let moved_to = file
            .and_then(|file| file["movePath"].as_str())
            .map(PathBuf::from);
        Some(Edit {
            moved_to,
            ..Edit::new(path, rewrite)
        })
    };
    format!("\n{}", field(metadata, "diff"))
        .split("\nIndex: ")
        .skip(1)
        .filter_map(edit)
        .collect()
}

/// OpenCode waits out any refusal by itself. Only a long wait is worth calling a limit.
fn retry(status: &Value) -> Event {
    match status["next"]
        .as_i64()
        .map(Time)
        .filter(|next| next.since(Time::now()) > Duration::from_secs(60))
    {
        Some(next) => Event::Limited {
            resets_at: Some(next),
            resume: Resume::ByItself,
        },
        None => Event::Ignored,
    }
}
