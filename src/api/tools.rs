//! The tools. One entry gives a tool its schema, its checks and its behaviour on every transport.

use regex::RegexBuilder;
use serde_json::json;

use super::call::{open, run_command, send};
use super::schema::{Kind, Parameter, Tool};
use crate::control::{Control, Until};
use crate::model::{Answer, Failure};

const SESSION: Parameter = Parameter(
    "session",
    Kind::Text,
    true,
    "A session's id, number or unique name, a tmux pane id, a tty, `active` or `last`",
);
const TIMEOUT: Parameter = Parameter(
    "timeout_seconds",
    Kind::Seconds,
    false,
    "How long to wait; 120 by default. Running out is reported as timedOut, not as an error",
);

pub static TOOLS: [Tool; 14] = [
    Tool {
        name: "list_workspaces",
        about: "List the user's projects, and the directories in which sessions are open.",
        reads_only: true,
        parameters: &[],
        run: |call| Ok(json!({"workspaces": call.control.workspaces()})),
    },
    Tool {
        name: "list_templates",
        about: "List what open_session can start.",
        reads_only: true,
        parameters: &[],
        run: |call| {
            let entry = |(name, command)| json!({"name": name, "command": command});
            Ok(
                json!({"templates": call.control.templates().into_iter().map(entry).collect::<Vec<_>>()}),
            )
        },
    },
    Tool {
        name: "list_sessions",
        about: "List every terminal and coding agent with its state, those that need a person first.",
        reads_only: true,
        parameters: &[],
        run: |call| {
            let sessions = call.control.list()?.sessions;
            Ok(
                json!({"sessions": sessions.iter().map(|session| call.summary(session)).collect::<Vec<_>>()}),
            )
        },
    },
    Tool {
        name: "open_session",
        about: "Open a terminal that the user can see, without taking their focus. It can start an agent and give it a prompt.",
        reads_only: false,
        parameters: &[
            Parameter(
                "path",
                Kind::Text,
                false,
                "A directory, or a project's name",
            ),
            Parameter(
                "template",
                Kind::Text,
                false,
                "From list_templates; a shell by default",
            ),
            Parameter("prompt", Kind::Text, false, "Sent once it is ready"),
            Parameter("name", Kind::Text, false, "A name for the session"),
            Parameter(
                "split",
                Kind::Text,
                false,
                "Split this session's pane, and open no tab",
            ),
            Parameter(
                "vertical",
                Kind::Flag,
                false,
                "Split below it, and not beside it",
            ),
        ],
        run: open,
    },
    Tool {
        name: "send_input",
        about: "Type text, then keys. Text is refused while a dialog shows. If the outcome is `unknown`, read the output before sending again.",
        reads_only: false,
        parameters: &[
            SESSION,
            Parameter("text", Kind::Text, false, "A prompt or a line"),
            Parameter(
                "keys",
                Kind::Texts,
                false,
                "One character each, ctrl-LETTER, or enter escape tab shift-tab backspace space up down left right",
            ),
            Parameter(
                "enter",
                Kind::Flag,
                false,
                "Submit the text; true unless keys are given",
            ),
            Parameter(
                "force",
                Kind::Flag,
                false,
                "The text is meant for the pager, editor or REPL that is open",
            ),
            Parameter(
                "wait_seconds",
                Kind::Seconds,
                false,
                "Wait this long for the turn to end, and return the output",
            ),
        ],
        run: send,
    },
    Tool {
        name: "run_command",
        about: "Run a command in a shell session. Returns its output, its exit status and the guard's grade, when it ends or waits for input.",
        reads_only: false,
        parameters: &[
            SESSION,
            Parameter("command", Kind::Text, true, "Typed unchanged"),
            TIMEOUT,
        ],
        run: run_command,
    },
    Tool {
        name: "wait_for_idle",
        about: "Wait until the turn or command that was last sent has ended or needs input, and return the output.",
        reads_only: true,
        parameters: &[SESSION, TIMEOUT],
        run: |call| call.wait(&call.session()?, Until::TurnEnds, "timeout_seconds"),
    },
    Tool {
        name: "watch_output",
        about: "Wait until a regular expression matches the session's recent output.",
        reads_only: true,
        parameters: &[
            SESSION,
            Parameter(
                "pattern",
                Kind::Text,
                true,
                "^ and $ match at each line. The echo of a typed command can match too",
            ),
            TIMEOUT,
        ],
        run: |call| {
            let pattern = RegexBuilder::new(call.text("pattern").unwrap_or_default())
                .multi_line(true)
                .build();
            call.wait(
                &call.session()?,
                Until::Shows(&pattern.map_err(|error| Failure::Usage.because(error.to_string()))?),
                "timeout_seconds",
            )
        },
    },
    Tool {
        name: "read_output",
        about: "Read a session's screen as plain text. A `suggestion` is shown by the agent and was not typed.",
        reads_only: true,
        parameters: &[
            SESSION,
            Parameter(
                "lines",
                Kind::Count,
                false,
                "The last N lines, scrollback included",
            ),
            Parameter(
                "cursor",
                Kind::Text,
                false,
                "From an earlier read: return only what has come since",
            ),
        ],
        run: |call| call.report(&call.session()?, true, json!({})),
    },
    Tool {
        name: "focus_session",
        about: "Bring a session to the front. Use it only when the user asks to see it.",
        reads_only: false,
        parameters: &[SESSION],
        run: |call| call.apply(Control::focus),
    },
    Tool {
        name: "release_session",
        about: "Say that you are done with a session, and leave it open.",
        reads_only: false,
        parameters: &[SESSION],
        run: |call| call.apply(|control, session| control.release_session(session, false)),
    },
    Tool {
        name: "close_session",
        about: "Close a session that you opened, and end what runs in it.",
        reads_only: false,
        parameters: &[SESSION],
        run: |call| call.apply(Control::close),
    },
    Tool {
        name: "ask_owner",
        about: "Ask the user on their phone, and wait for the answer. It is yes or no unless there are options or free_text is set.",
        reads_only: false,
        parameters: &[
            Parameter("question", Kind::Text, true, "What to ask"),
            Parameter("options", Kind::Texts, false, "Choices to offer"),
            Parameter("free_text", Kind::Flag, false, "Take an answer in words"),
            Parameter(
                "timeout_seconds",
                Kind::Seconds,
                false,
                "How long to wait; 15 minutes by default",
            ),
        ],
        run: |call| {
            let asked = call.control.ask(
                call.text("question").unwrap_or_default(),
                &call.texts("options"),
                call.flag("free_text") == Some(true),
                call.seconds("timeout_seconds"),
            );
            Ok(match asked? {
                Answer::Picks(picks) => {
                    json!({"answer": picks.iter().flat_map(|pick| pick.all()).collect::<Vec<_>>().join(", ")})
                }
                Answer::Deny(words) => json!({"answer": "no", "comment": words}),
                Answer::Allow | Answer::AllowSession => json!({"answer": "yes"}),
            })
        },
    },
    Tool {
        name: "notify_owner",
        about: "Send the user a message on their phone.",
        reads_only: false,
        parameters: &[Parameter("text", Kind::Text, true, "The message")],
        run: |call| {
            call.control
                .notify_owner(call.text("text").unwrap_or_default(), None)
                .map(|()| json!({"sent": true}))
        },
    },
];

pub fn named(name: &str) -> Option<&'static Tool> {
    TOOLS.iter().find(|tool| tool.name == name)
}
