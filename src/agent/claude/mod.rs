//! Claude Code.

mod form;
mod hooks;
mod screen;

use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use serde_json::{Value, json};

use super::payload::{self, field};
use super::{Agent, Installation, Ping, Report, Status, Typing};
use crate::config;
use crate::model::{
    Answer, Context, Failure, Host, Key, Reading, Result, Screen, Session, State, Time,
};
use crate::state::socket;
use crate::terminal::Program;

pub const NAME: &str = "claude";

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
            stash: Some(Key::Ctrl('s')),
            ..Typing::default()
        }
    }

    fn understand(&self, payload: &Value) -> Result<Report> {
        let variable = |name: &str| std::env::var(name).unwrap_or_default();
        let mut report = payload::report(payload, hooks::event(payload)?);
        report.links.inbox = config::variable("CLAUDE_CODE_MESSAGING_SOCKET");
        report.pid = variable("CLAUDE_PID").parse().ok();
        report.headless = variable("CLAUDE_CODE_SESSION_ATTENDED") == "0"
            && variable("CLAUDE_CODE_ENTRYPOINT") == "sdk-cli";
        Ok(report)
    }

    fn reply(&self, payload: &Value, answer: &Answer) -> Value {
        hooks::reply(payload, answer)
    }

    fn holds_finished_turn(&self) -> bool {
        true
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
        let status = status_file(session)?;
        let state = match (field(&status, "status"), field(&status, "waitingFor")) {
            ("idle", _) => State::Idle,
            ("busy", _) => State::Working,
            ("waiting", "input needed") => State::Question,
            ("waiting", "dialog open") => State::Menu,
            ("waiting", _) => State::Permission,
            _ => return None,
        };
        Some(Status {
            state,
            since: Time(status["statusUpdatedAt"].as_i64()?),
        })
    }

    fn deliver(&self, session: &Session, text: &str) -> Result<()> {
        let listed = || {
            status_file(session)?["messagingSocketPath"]
                .as_str()
                .map(PathBuf::from)
        };
        let inbox = session.links.inbox.clone().or_else(listed);
        let inbox = inbox.ok_or_else(|| {
            Failure::Refused.because("this session has neither a terminal nor an inbox")
        })?;
        let message = json!({"type": "user", "message": {"role": "user", "content": text}});
        let sent = UnixStream::connect(inbox)
            .and_then(|stream| socket::send(&stream, &message, Duration::from_secs(5)));
        sent.context("cannot reach the session's inbox")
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

/// It covers what fires no hook, such as Esc and an answer at the desk.
fn status_file(session: &Session) -> Option<Value> {
    let path = session
        .links
        .home
        .as_ref()?
        .join(format!("sessions/{}.json", session.process.pid));
    serde_json::from_slice(&std::fs::read(path).ok()?).ok()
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
