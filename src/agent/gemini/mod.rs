//! Gemini CLI. Its hooks cannot approve, so they only say what a dialog is about, and keys answer it.

mod keys;
mod screen;

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::{Value, json};

use super::contract::{Agent, Directory, Installation, Report};
use super::payload::{self, field};
use super::typing::Typing;
use crate::model::{
    Digest, Edit, Event, Host, Key, Prompt, Reading, Replacement, Result, Rewrite, Screen, Subject,
    Wait,
};
use crate::terminal::Program;

pub struct Gemini;

impl Agent for Gemini {
    fn name(&self) -> &str {
        "gemini"
    }

    fn title(&self) -> &str {
        "Gemini CLI"
    }

    fn recognise(&self, program: &Program) -> Option<Host> {
        let host = if program.has(&["-p", "--prompt"]) {
            Host::Headless
        } else {
            Host::Interactive
        };
        (program.name() == self.name() || program.path().contains("/gemini-cli/")).then_some(host)
    }

    fn read(&self, screen: &Screen) -> Reading {
        screen::read(screen)
    }

    fn typing(&self) -> Typing {
        Typing {
            submit_delay: Duration::from_millis(120),
            start_delay: Duration::from_millis(1500),
            clear: vec![Key::Ctrl('c')],
            mode: vec![Key::ShiftTab, Key::Ctrl('y')],
            takes_text_while_working: false,
            runs_pasted_lines: false,
            ..Typing::default()
        }
    }

    fn rebind(&self, typing: &mut Typing, home: &Path, _: &Path) {
        keys::rebind(typing, home);
    }

    fn understand(&self, payload: &Value) -> Result<Report> {
        let (input, details) = (&payload["tool_input"], &payload["details"]);
        let event = match field(payload, "hook_event_name") {
            "SessionStart" if payload["source"] == "compress" => Event::Ignored,
            "SessionStart" => Event::Started,
            "BeforeAgent" => Event::prompted(field(payload, "prompt")),
            "Notification" => {
                prompt(details).map_or(Event::Ignored, |prompt| Event::Asks(prompt, Wait::Cannot))
            }
            "AfterAgent" => match field(payload, "prompt_response") {
                "[no response text]" => Event::Stopped,
                _ => Event::Finished(payload::finish(payload, "prompt_response")),
            },
            "SessionEnd" if payload["reason"] == "clear" => Event::Stopped,
            "SessionEnd" => Event::Ended,
            "BeforeTool" if input["command"].is_string() => Event::Prepares {
                call: Digest::of_words(field(input, "command")),
                cwd: PathBuf::from(field(payload, "cwd")).join(field(input, "dir_path")),
            },
            "BeforeTool"
            | "AfterTool"
            | "BeforeModel"
            | "AfterModel"
            | "BeforeToolSelection"
            | "PreCompress" => Event::Ignored,
            other => return payload::unknown(other),
        };
        let mut report = payload::report(payload, event);
        if let Some(command) = details["command"].as_str() {
            report.directory = Directory::Prepared(Digest::of_words(command));
        }
        report.edits.extend(edit(details));
        Ok(report)
    }

    fn home(&self, variable: &dyn Fn(&str) -> Option<PathBuf>) -> Option<PathBuf> {
        Some(
            variable("GEMINI_CLI_HOME")
                .or_else(|| variable("HOME"))?
                .join(".gemini"),
        )
    }

    fn home_variables(&self) -> &'static [&'static str] {
        &["GEMINI_CLI_HOME"]
    }

    fn installation(&self, hook: &[String]) -> Option<Installation> {
        let shared =
            json!({"type": "command", "name": "ac-tools", "command": payload::harmless_line(hook)});
        payload::handlers(
            "settings.json",
            include_str!("../../../hooks/gemini.json"),
            &shared,
        )
    }

    fn advice(&self) -> Option<&'static str> {
        Some(
            "Gemini CLI runs hooks only in folders that you trust. Elsewhere only its screen is watched.",
        )
    }

    fn settings_names(&self) -> &'static [&'static str] {
        &[".gemini"]
    }

    fn markers(&self) -> &'static [&'static str] {
        &[
            "GEMINI_CLI",
            "GEMINI_SESSION_ID",
            "GEMINI_PROJECT_DIR",
            "GEMINI_CLI_NO_RELAUNCH",
        ]
    }
}

fn prompt(details: &Value) -> Option<Prompt> {
    let (prompt, grant) = match field(details, "type") {
        "exec" => {
            let grant = format!("every `{}` command", field(details, "rootCommand"));
            (
                Prompt::permission("Shell", Subject::Command, details["command"].as_str()?),
                grant,
            )
        }
        "edit" => {
            let subject = Subject::Edit(vec![field(details, "filePath").into()]);
            (
                Prompt::permission("Edit", subject, details["fileDiff"].as_str()?),
                "all file edits".into(),
            )
        }
        _ => return None,
    };
    Some(prompt.explained(None, Some(grant)))
}

fn edit(details: &Value) -> Option<Edit> {
    let new = details["newContent"].as_str()?.to_owned();
    let old = field(details, "originalContent").replace("\r\n", "\n");
    let rewrite = if field(details, "title").starts_with("Confirm Write") {
        Rewrite::Whole(new)
    } else {
        Rewrite::Replace(vec![Replacement {
            old,
            new,
            everywhere: false,
        }])
    };
    Some(Edit::new(details["filePath"].as_str()?, rewrite))
}
