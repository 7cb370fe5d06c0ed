//! Pi. It asks no permission of its own, and the dialogs of its extensions are answered by keys.

mod screen;

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::contract::{Agent, Habits, Installation, Report};
use super::keymap;
use super::limit::{is_limit, reset_time};
use super::payload::{self, field};
use super::typing::Typing;
use crate::model::{Event, Host, Key, Reading, Result, Resume, Screen, Time};
use crate::terminal::Program;

const IN_LISTS: [(Key, &str); 4] = [
    (Key::Enter, "tui.select.confirm"),
    (Key::Up, "tui.select.up"),
    (Key::Down, "tui.select.down"),
    (Key::Escape, "tui.select.cancel"),
];

pub struct Pi;

impl Agent for Pi {
    fn name(&self) -> &str {
        "pi"
    }

    fn title(&self) -> &str {
        "Pi"
    }

    fn recognise(&self, program: &Program) -> Option<Host> {
        let host = if program.has(&["-p", "--print", "--mode"]) {
            Host::Headless
        } else {
            Host::Interactive
        };
        (program.name() == self.name() || program.path().contains("/pi-coding-agent/"))
            .then_some(host)
    }

    fn read(&self, screen: &Screen) -> Reading {
        screen::read(screen)
    }

    fn typing(&self) -> Typing {
        Typing {
            interrupt_marks: &["Operation aborted"],
            prompt_mark: "",
            mode: Vec::new(),
            takes_text_while_working: false,
            ..Typing::default()
        }
    }

    fn rebind(&self, typing: &mut Typing, home: &Path, _: &Path) {
        let file = keymap::read_json(&home.join("keybindings.json"));
        let bound = |action: &str| {
            file.get(action)
                .map(|keys| keymap::best(keymap::names(keys)))
        };
        if let Some(keys) = bound("tui.input.submit") {
            typing.submit = keys;
        }
        if let Some(keys) = bound("app.interrupt") {
            typing.interrupt = keys;
        }
        typing.in_dialogs = IN_LISTS
            .iter()
            .filter_map(|(usual, action)| Some((*usual, bound(action)?)))
            .collect();
    }

    fn understand(&self, payload: &Value) -> Result<Report> {
        let error = field(payload, "error");
        let event = match (field(payload, "type"), field(payload, "stopReason")) {
            ("session_start", _) => Event::Started,
            ("before_agent_start", _) => Event::prompted(field(payload, "text")),
            ("agent_settled", "aborted") => Event::Stopped,
            ("agent_settled", "error") if is_limit(error) => Event::Limited {
                resets_at: reset_time(error, &Time::now().local()),
                resume: Resume::Ours,
            },
            ("agent_settled", "error") => Event::Failed(error.to_owned()),
            ("agent_settled", _) => Event::Finished(payload::finish(payload, "text")),
            ("session_shutdown", _) if payload["reason"] == "quit" => Event::Ended,
            ("session_shutdown", _) => Event::Ignored,
            (other, _) => return payload::unknown(other),
        };
        let mut report = payload::report(payload, event);
        // It renames its process, which hides its arguments.
        report.host = payload["mode"]
            .as_str()
            .filter(|mode| *mode != "tui")
            .map(|_| Host::Headless);
        Ok(report)
    }

    fn habits(&self) -> Habits {
        Habits {
            is_finish_final: true,
            ..Habits::default()
        }
    }

    fn home(&self, variable: &dyn Fn(&str) -> Option<PathBuf>) -> Option<PathBuf> {
        variable("PI_CODING_AGENT_DIR").or_else(|| Some(variable("HOME")?.join(".pi/agent")))
    }

    fn home_variables(&self) -> &'static [&'static str] {
        &["PI_CODING_AGENT_DIR"]
    }

    fn installation(&self, hook: &[String]) -> Option<Installation> {
        Some(Installation::File {
            file: "extensions/ac-tools.js",
            text: include_str!("../../../hooks/pi.js")
                .replace(r#"["ac-hook", "pi"]"#, &json!(hook).to_string()),
        })
    }

    fn advice(&self) -> Option<&'static str> {
        Some("Restart Pi, or type /reload in it.")
    }

    fn settings_names(&self) -> &'static [&'static str] {
        &[".pi"]
    }
}
