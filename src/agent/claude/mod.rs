//! Claude Code.

mod edits;
mod form;
mod hooks;
mod keys;
mod processes;
mod reader;
mod screen;

use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use serde_json::{Value, json};

use super::contract::{Agent, Habits, Installation, Ping, Report, Viewer};
use super::payload::{self, field};
use super::typing::Typing;
use crate::config;
use crate::model::{
    Answer, Context, Event, Failure, Host, Key, Reading, Result, Screen, Session, Status, Time,
};
use crate::state::socket;
use crate::terminal::{Process, Program};

pub const NAME: &str = "claude";

/// The time that someone else's hook gets to answer a request before the owner is asked.
const OTHER_HOOK: Duration = Duration::from_millis(700);

pub struct Claude;

impl Agent for Claude {
    fn name(&self) -> &str {
        NAME
    }

    fn title(&self) -> &str {
        "Claude Code"
    }

    fn recognise(&self, program: &Program) -> Option<Host> {
        let installed = ["/claude/versions/", "/claude-code/cli."]
            .iter()
            .any(|part| program.path().contains(part));
        let headless = program.has(&["-p", "--print"])
            && !program.has(&["--input-format", "--permission-prompt-tool"]);
        (program.name() == NAME || installed).then_some(if headless {
            Host::Headless
        } else {
            Host::Interactive
        })
    }

    fn read(&self, screen: &Screen) -> Reading {
        screen::read(screen)
    }

    fn typing(&self) -> Typing {
        Typing {
            stash: vec![Key::Ctrl('s')],
            clear: vec![Key::Ctrl('c')],
            prompt_mark: "❯",
            interrupt_marks: &["Interrupted · "],
            ..Typing::default()
        }
    }

    fn rebind(&self, typing: &mut Typing, home: &Path, _: &Path) {
        keys::rebind(typing, home);
    }

    fn understand(&self, payload: &Value) -> Result<Report> {
        let variable = |name: &str| std::env::var(name).unwrap_or_default();
        let mut report = payload::report(payload, hooks::event(payload)?);
        report.edits.extend(edits::edit(payload));
        report.links.inbox = config::variable("CLAUDE_CODE_MESSAGING_SOCKET");
        report.pid = variable("CLAUDE_PID").parse().ok();
        if variable("CLAUDE_CODE_SESSION_ATTENDED") == "0" {
            report.host = match variable("CLAUDE_CODE_ENTRYPOINT").as_str() {
                "sdk-cli" => Some(Host::Headless),
                "cli" => Some(Host::Background),
                _ => None,
            };
        }
        // A spare process is kept ready in the background. It is a session once it is prompted.
        if report.host == Some(Host::Background) && payload["source"] == "startup" {
            report.event = Event::Ignored;
        }
        Ok(report)
    }

    fn reply(&self, payload: &Value, answer: &Answer) -> Value {
        hooks::reply(payload, answer)
    }

    fn habits(&self) -> Habits {
        Habits {
            holds_finished_turn: true,
            ..Habits::default()
        }
    }

    fn head_start(&self, payload: &Value) -> Duration {
        let project =
            config::variable("CLAUDE_PROJECT_DIR").unwrap_or_else(|| field(payload, "cwd").into());
        let files = [
            self.home(&config::variable)
                .unwrap_or_default()
                .join("settings.json"),
            project.join(".claude/settings.json"),
            project.join(".claude/settings.local.json"),
        ];
        let event = field(payload, "hook_event_name");
        let has_rival = files
            .iter()
            .any(|file| hooks::has_other_handler(file, event));
        if has_rival {
            OTHER_HOOK
        } else {
            Duration::ZERO
        }
    }

    fn viewer(&self, process: &Process, home: &Path) -> Option<Box<dyn Viewer>> {
        Some(Box::new(processes::JobViewer::of(process, home)?))
    }

    fn predecessor(&self, pid: i32, home: &Path) -> Option<i32> {
        processes::parked_by(pid, home)
    }

    fn home(&self, variable: &dyn Fn(&str) -> Option<PathBuf>) -> Option<PathBuf> {
        variable("CLAUDE_CONFIG_DIR").or_else(|| Some(variable("HOME")?.join(".claude")))
    }

    fn home_variables(&self) -> &'static [&'static str] {
        &["CLAUDE_CONFIG_DIR"]
    }

    fn installation(&self, hook: &[String]) -> Option<Installation> {
        // With `args` there is no shell in between, which would cost more than the hook.
        let (command, args) = hook.split_first()?;
        let shared = json!({"type": "command", "command": command, "args": args});
        payload::handlers(
            "settings.json",
            include_str!("../../../hooks/claude.json"),
            &shared,
        )
    }

    fn status(&self, session: &Session) -> Option<Status> {
        processes::Record::of(session.process.pid, session.links.home.as_ref()?)?.status()
    }

    fn deliver(&self, session: &Session, text: &str) -> Result<()> {
        let listed = || {
            processes::Record::of(session.process.pid, session.links.home.as_ref()?)?
                .messaging_socket_path
        };
        let inbox = session.links.inbox.clone().or_else(listed);
        let inbox = inbox.ok_or_else(|| {
            Failure::Refused.because("this session has neither a terminal nor an inbox")
        })?;
        let message = json!({"type": "user", "message": {"role": "user", "content": text}});
        let stream = UnixStream::connect(inbox).map_err(|error| {
            Failure::Refused.because(format!("cannot reach the session's inbox: {error}"))
        })?;
        socket::send(&stream, &message, Duration::from_secs(5))
            .context("the session's inbox did not take all of it")
    }

    fn ping(&self, model: &str) -> Option<Ping> {
        let mut command = Command::new(NAME);
        command.args([
            "-p",
            "--safe-mode",
            "--model",
            model,
            "--tools",
            "",
            "--no-session-persistence",
        ]);
        command.args([
            "--system-prompt",
            "Reply OK",
            "--output-format",
            "stream-json",
            "--verbose",
        ]);
        Some(Ping {
            command,
            input: "hi\n",
            read: read_ping,
        })
    }

    fn settings_names(&self) -> &'static [&'static str] {
        &[".claude", ".claude.json", ".mcp.json"]
    }

    fn markers(&self) -> &'static [&'static str] {
        &[
            "CLAUDECODE",
            "CLAUDE_PID",
            "CLAUDE_CODE_SESSION_ID",
            "CLAUDE_CODE_ENTRYPOINT",
            "CLAUDE_CODE_MESSAGING_SOCKET",
            "CLAUDE_CODE_MESSAGING_TOKEN",
            "CLAUDE_CODE_SESSION_ATTENDED",
            "CLAUDE_PROJECT_DIR",
        ]
    }
}

fn read_ping(printed: &str) -> (Option<Time>, Option<String>) {
    let events = printed
        .lines()
        .filter_map(|line| serde_json::from_str::<Value>(line).ok());
    let failure = events
        .clone()
        .find(|event| event["is_error"] == true)
        .map(|event| field(&event, "result").to_owned());
    let ends = events.filter_map(|event| {
        let info = &event["rate_limit_info"];
        let headline = || {
            info["resetsAt"]
                .as_i64()
                .filter(|_| info["rateLimitType"] == "five_hour")
        };
        info["unifiedWindows"]["five_hour"]["resetsAt"]
            .as_i64()
            .or_else(headline)
    });
    (ends.max().map(Time::from_seconds), failure)
}
