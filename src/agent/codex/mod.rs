//! Codex CLI.

mod keys;
mod patch;
mod screen;

use std::io::BufRead;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use serde_json::{Value, json};

use super::contract::{Agent, Directory, Habits, Installation, Likeness, Report};
use super::payload::{self, field};
use super::typing::Typing;
use crate::model::{
    Answer, Digest, Event, Failure, Host, Prompt, Reading, Result, Screen, Session, Subject, Wait,
    text,
};
use crate::terminal::{Program, child};

const NAME: &str = "codex";

pub struct Codex;

impl Agent for Codex {
    fn name(&self) -> &str {
        NAME
    }

    fn title(&self) -> &str {
        "Codex"
    }

    fn recognise(&self, program: &Program) -> Option<Host> {
        let host = match program.arguments().first().map(String::as_str) {
            _ if program.has(&["app-server", "mcp-server"]) => Host::Shared,
            Some("exec" | "e" | "review" | "queue" | "login") => Host::Headless,
            _ => Host::Interactive,
        };
        (program.name() == NAME).then_some(host)
    }

    fn read(&self, screen: &Screen) -> Reading {
        screen::read(screen)
    }

    fn typing(&self) -> Typing {
        Typing {
            prompt_mark: "›",
            interrupt_marks: &["Conversation interrupted", "Model interrupted"],
            ..Typing::default()
        }
    }

    fn rebind(&self, typing: &mut Typing, home: &Path, _: &Path) {
        keys::rebind(typing, home);
    }

    fn understand(&self, payload: &Value) -> Result<Report> {
        let input = &payload["tool_input"];
        // The same command can be asked about for two directories at once.
        let place = if payload["tool_name"] == "Bash" {
            field(payload, "cwd")
        } else {
            ""
        };
        let call = || payload::call(&[field(payload, "tool_name"), field(input, "command"), place]);
        let is_patch = payload["tool_name"] == "apply_patch";
        let patch_call = || Digest::of(&[field(input, "command")]);
        let event = match field(payload, "hook_event_name") {
            // Compaction happens in the middle of a turn.
            "SessionStart" if payload["source"] == "compact" => Event::Ignored,
            "SessionStart" => Event::Started,
            "UserPromptSubmit" => Event::prompted(field(payload, "prompt")),
            "PermissionRequest" => Event::Asks(
                Prompt {
                    call: call(),
                    ..prompt(payload::tool(payload)?, input)
                },
                if has_reviewer(field(payload, "transcript_path")) {
                    Wait::Reviewed
                } else {
                    Wait::Hides
                },
            ),
            "PostToolUse" => call().map_or(Event::Ignored, |call| Event::Settled {
                call,
                ran: true,
                subagent: None,
            }),
            "Stop" => Event::Finished(payload::finish(payload, "last_assistant_message")),
            "Interrupt" => Event::Stopped,
            "SessionEnd" => Event::Ended,
            // A patch that is applied through the shell has a directory, which only this event gives.
            "PreToolUse" if is_patch => Event::Prepares {
                call: patch_call(),
                cwd: field(payload, "cwd").into(),
            },
            "PreToolUse" | "PreCompact" | "PostCompact" | "SubagentStart" | "SubagentStop" => {
                Event::Ignored
            }
            other => return payload::unknown(other),
        };
        let mut report = payload::report(payload, event);
        if let Event::Asks(..) = report.event {
            report.directory = report
                .cwd
                .clone()
                .map_or(Directory::Unknown, Directory::Named);
            if is_patch {
                report.edits = patch::edits(field(input, "command"));
            }
            if report
                .edits
                .iter()
                .flat_map(|edit| [Some(&edit.path), edit.moved_to.as_ref()])
                .flatten()
                .any(|path| path.is_relative())
            {
                report.directory = Directory::Prepared(patch_call());
            }
        }
        Ok(report)
    }

    fn habits(&self) -> Habits {
        Habits {
            places_calls: true,
            ..Habits::default()
        }
    }

    fn reply(&self, _payload: &Value, answer: &Answer) -> Value {
        match answer {
            Answer::Allow => payload::permission_decision(json!({"behavior": "allow"})),
            Answer::Deny(words) => payload::denial(words.as_deref()),
            Answer::AllowSession | Answer::Picks(_) => Value::Null,
        }
    }

    fn home(&self, variable: &dyn Fn(&str) -> Option<PathBuf>) -> Option<PathBuf> {
        variable("CODEX_HOME").or_else(|| Some(variable("HOME")?.join(".codex")))
    }

    fn home_variables(&self) -> &'static [&'static str] {
        &["CODEX_HOME"]
    }

    fn installation(&self, hook: &[String]) -> Option<Installation> {
        let shared = json!({"type": "command", "command": payload::harmless_line(hook)});
        payload::handlers(
            "hooks.json",
            include_str!("../../../hooks/codex.json"),
            &shared,
        )
    }

    fn advice(&self) -> Option<&'static str> {
        Some(
            "At its next start Codex says “Hooks need review”. Choose “Trust all and continue”, or it skips them.",
        )
    }

    fn deliver(&self, session: &Session, text: &str) -> Result<()> {
        let thread = session
            .links
            .conversation
            .as_ref()
            .filter(|_| session.host == Host::Shared);
        let thread = thread.ok_or_else(|| {
            Failure::Refused.because("this Codex session has no terminal and no server")
        })?;
        let mut queue = Command::new(NAME);
        queue.args([
            "queue",
            &format!("--thread={thread}"),
            &format!("--message={text}"),
        ]);
        queue.envs(session.links.home.iter().map(|home| ("CODEX_HOME", home)));
        child::run(&mut queue, b"", Duration::from_secs(15))?
            .checked("codex queue")
            .map(drop)
    }

    fn shows(&self, conversation: &str, prompt: &str, title: &str, screen: &Screen) -> Likeness {
        // The title has room for the first 29 characters of the id.
        if conversation
            .get(..29)
            .is_some_and(|start| title.contains(start))
        {
            return Likeness::Certain;
        }
        // A pane that is a frame behind still has the words in its box.
        let mut shown = screen::open_prompt(screen)
            .into_iter()
            .chain(self.read(screen).input.map(|input| input.draft));
        let same =
            shown.any(|shown| !shown.is_empty() && text::squeeze(&shown) == text::squeeze(prompt));
        if same {
            Likeness::Prompt
        } else {
            Likeness::None
        }
    }

    /// `⠸ THREAD | PROJECT`, or only the project in a new conversation.
    fn conversation_in<'a>(&self, title: &'a str) -> Option<&'a str> {
        let (name, _project) = title.rsplit_once(" | ")?;
        let name = name
            .split_once("Action Required")
            .map_or(name, |(_, rest)| rest);
        Some(name.trim_start_matches(|c: char| !c.is_alphanumeric()))
            .filter(|name| !name.is_empty())
    }

    fn settings_names(&self) -> &'static [&'static str] {
        &[".codex"]
    }

    fn markers(&self) -> &'static [&'static str] {
        &[
            "CODEX_THREAD_ID",
            "CODEX_SANDBOX",
            "CODEX_SANDBOX_NETWORK_DISABLED",
        ]
    }
}

fn prompt(tool: &str, input: &Value) -> Prompt {
    let prompt = match (tool, input["command"].as_str()) {
        ("Bash", Some(command)) => Prompt::permission(tool, Subject::Command, command),
        ("apply_patch", Some(patch)) => {
            Prompt::permission("Edit", Subject::Edit(Vec::new()), patch)
        }
        _ => Prompt::permission(tool, Subject::Other, payload::pretty(input)),
    };
    prompt.explained(input["description"].as_str(), None)
}

/// Whether "Approve for me" is on. No payload says so, but the conversation's file records each switch.
fn has_reviewer(transcript: &str) -> bool {
    const FIELD: &str = r#""approvals_reviewer":""#;
    let Ok(file) = std::fs::File::open(transcript) else {
        return false;
    };
    let lines = std::io::BufReader::new(file)
        .lines()
        .map_while(std::io::Result::ok);
    let reviewers = lines.filter_map(|line| Some(!line.split_once(FIELD)?.1.starts_with("user\"")));
    reviewers.last().unwrap_or(false)
}
