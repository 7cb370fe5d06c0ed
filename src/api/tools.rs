//! The tools. One entry gives a tool its schema, its checks and its behaviour on every transport.

use std::time::Duration;

use regex::RegexBuilder;
use serde_json::{Map, Value, json};

use crate::control::{Consent, Control, Delivery, Ending, NewTab, Run, Sent, Text, Until};
use crate::model::{Answer, Failure, Key, Result, Screen, Session, Summary};

const LONGEST_WAIT: f64 = 86_400.0;

#[derive(Clone, Copy)]
enum Kind {
    Text,
    Flag,
    Seconds,
    Count,
    Texts,
}

/// Its name, kind, whether it is required, and what it means.
struct Parameter(&'static str, Kind, bool, &'static str);

pub struct Tool {
    pub name: &'static str,
    about: &'static str,
    pub reads_only: bool,
    parameters: &'static [Parameter],
    run: fn(&Call) -> Result<Value>,
}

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
            Ok(
                json!({"templates": call.control.templates().iter().map(|(name, command)| json!({"name": name, "command": command})).collect::<Vec<_>>()}),
            )
        },
    },
    Tool {
        name: "list_sessions",
        about: "List every terminal and coding agent with its state, those that need a person first.",
        reads_only: true,
        parameters: &[],
        run: |call| {
            Ok(
                json!({"sessions": call.control.list()?.sessions.iter().map(|session| call.summary(session)).collect::<Vec<_>>()}),
            )
        },
    },
    Tool {
        name: "open_session",
        about: "Open a terminal that the user can see, without taking their focus. It can start an agent and give it a prompt.",
        reads_only: false,
        parameters: &[
            Parameter("path", Kind::Text, false, "A directory, or a project's name"),
            Parameter("template", Kind::Text, false, "From list_templates; a shell by default"),
            Parameter("prompt", Kind::Text, false, "Sent once it is ready"),
            Parameter("name", Kind::Text, false, "A name for the session"),
            Parameter("split", Kind::Text, false, "Split this session's pane, and open no tab"),
            Parameter("vertical", Kind::Flag, false, "Split below it, and not beside it"),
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
            Parameter("enter", Kind::Flag, false, "Submit the text; true unless keys are given"),
            Parameter("force", Kind::Flag, false, "The text is meant for the pager, editor or REPL that is open"),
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
        parameters: &[SESSION, Parameter("command", Kind::Text, true, "Typed unchanged"), TIMEOUT],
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
        parameters: &[SESSION, Parameter("pattern", Kind::Text, true, "^ and $ match at each line"), TIMEOUT],
        run: |call| {
            let pattern = RegexBuilder::new(call.text("pattern").unwrap_or_default()).multi_line(true).build();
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
            Parameter("lines", Kind::Count, false, "The last N lines, scrollback included"),
            Parameter("cursor", Kind::Text, false, "From an earlier read: return only what has come since"),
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
            Parameter("timeout_seconds", Kind::Seconds, false, "How long to wait; 15 minutes by default"),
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
            call.control.notify_owner(call.text("text").unwrap_or_default(), None).map(|()| json!({"sent": true}))
        },
    },
];

pub fn named(name: &str) -> Option<&'static Tool> {
    TOOLS.iter().find(|tool| tool.name == name)
}

impl Kind {
    fn schema(self) -> Value {
        match self {
            Self::Text => json!({"type": "string"}),
            Self::Flag => json!({"type": "boolean"}),
            Self::Seconds => json!({"type": "number", "minimum": 0, "maximum": LONGEST_WAIT}),
            Self::Count => json!({"type": "integer", "minimum": 1}),
            Self::Texts => json!({"type": "array", "items": {"type": "string"}}),
        }
    }

    fn fits(self, value: &Value) -> bool {
        match self {
            Self::Text => value.is_string(),
            Self::Flag => value.is_boolean(),
            Self::Seconds => value.as_f64().is_some_and(|seconds| (0.0..=LONGEST_WAIT).contains(&seconds)),
            Self::Count => value.as_u64().is_some_and(|count| count > 0),
            Self::Texts => value.as_array().is_some_and(|items| items.iter().all(Value::is_string)),
        }
    }
}

impl Tool {
    pub fn describe(&self) -> Value {
        let property = |Parameter(name, kind, _, about): &Parameter| {
            ((*name).to_owned(), merged(kind.schema(), json!({"description": about})))
        };
        let properties: Map<String, Value> = self.parameters.iter().map(property).collect();
        let required: Vec<&str> =
            self.parameters.iter().filter(|parameter| parameter.2).map(|parameter| parameter.0).collect();
        let schema =
            json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false});
        json!({"name": self.name, "description": self.about, "inputSchema": schema, "annotations": {"readOnlyHint": self.reads_only}})
    }

    pub fn call(&self, control: &Control, mut arguments: Map<String, Value>) -> Result<Value> {
        arguments.retain(|_, value| !value.is_null());
        // A session's number is as likely to be given as a number.
        arguments.entry("session").and_modify(|session| {
            *session = session.as_u64().map_or(session.clone(), |number| number.to_string().into())
        });
        let names: Vec<&str> = self.parameters.iter().map(|parameter| parameter.0).collect();
        if let Some(unknown) = arguments.keys().find(|name| !names.contains(&name.as_str())) {
            return Failure::Usage.err(format!(
                "{} has no argument `{unknown}`; it has: {}",
                self.name,
                names.join(", ")
            ));
        }
        match self.parameters.iter().find(|Parameter(name, kind, required, _)| {
            arguments.get(*name).map_or(*required, |value| !kind.fits(value))
        }) {
            Some(Parameter(name, kind, ..)) => {
                Failure::Usage.err(format!("{} needs `{name}` as {}", self.name, kind.schema()))
            }
            None => (self.run)(&Call { control, arguments }),
        }
    }
}

pub fn merged(mut object: Value, more: Value) -> Value {
    if let (Some(fields), Value::Object(more)) = (object.as_object_mut(), more) {
        fields.extend(more);
    }
    object
}

/// Arguments that have been checked against their tool's parameters.
struct Call<'a> {
    control: &'a Control,
    arguments: Map<String, Value>,
}

impl Call<'_> {
    fn text(&self, name: &str) -> Option<&str> {
        self.arguments.get(name)?.as_str()
    }

    fn texts(&self, name: &str) -> Vec<String> {
        self.arguments.get(name).and_then(|items| serde_json::from_value(items.clone()).ok()).unwrap_or_default()
    }

    fn flag(&self, name: &str) -> Option<bool> {
        self.arguments.get(name)?.as_bool()
    }

    fn seconds(&self, name: &str) -> Option<Duration> {
        self.arguments.get(name)?.as_f64().map(Duration::from_secs_f64)
    }

    fn patience(&self, name: &str) -> Duration {
        self.seconds(name).unwrap_or(Duration::from_secs(120))
    }

    fn session(&self) -> Result<Session> {
        self.control.find(self.text("session").unwrap_or_default())
    }

    fn summary(&self, session: &Session) -> Value {
        merged(json!(Summary::of(session)), json!({"awaitingInput": self.control.awaits_input(session)}))
    }

    fn apply(&self, verb: impl FnOnce(&Control, &Session) -> Result<()>) -> Result<Value> {
        let session = self.session()?;
        verb(self.control, &session)?;
        Ok(json!({"session": Summary::of(&self.control.store.session(&session.id).unwrap_or(session))}))
    }

    /// `result`, with how the session now stands.
    fn report(&self, session: &Session, with_output: bool, result: Value) -> Result<Value> {
        let observed = self.control.observe_one(session)?;
        let (session, summary) = (&observed.session, self.summary(&observed.session));
        let input = observed.reading.as_ref().and_then(|reading| reading.input.clone()).unwrap_or_default();
        let choices = observed.reading.iter().flat_map(|reading| &reading.dialog).flat_map(|dialog| &dialog.choices);
        let options: Vec<&str> = choices.map(|choice| choice.label.as_str()).collect();
        let mut report = json!({"session": summary, "state": session.state, "awaitingInput": summary["awaitingInput"],
            "memo": session.memo, "draft": input.draft, "suggestion": input.suggestion, "options": options});
        if with_output {
            let (lines, cursor) = (self.arguments.get("lines").and_then(Value::as_u64), self.text("cursor"));
            let history = lines.map(|lines| lines as usize).or(cursor.map(|_| 2000));
            let screen = if history.is_some() { Some(self.control.screen(session, history)?) } else { observed.screen };
            let screen = screen.ok_or_else(|| Failure::Refused.because("this session has no terminal to read"))?;
            report = merged(report, excerpt(&screen, input.suggestion.as_deref(), cursor));
        }
        Ok(merged(report, result))
    }

    fn wait(&self, session: &Session, until: Until, timeout: &str) -> Result<Value> {
        let result = match self.control.wait(session, until, self.patience(timeout)) {
            Err(error) if error.kind == Failure::TimedOut => json!({"timedOut": true}),
            waited => json!({"timedOut": false, "match": waited?.1}),
        };
        self.report(session, session.pane.is_some(), result)
    }
}

/// The text, and a cursor: the mark of the lines above the last, after which the next read starts.
fn excerpt(screen: &Screen, suggestion: Option<&str>, cursor: Option<&str>) -> Value {
    let mut lines: Vec<String> = screen.lines().into_iter().map(str::to_owned).collect();
    for part in
        suggestion.iter().flat_map(|suggestion| suggestion.lines()).map(str::trim).filter(|part| !part.is_empty())
    {
        lines
            .iter_mut()
            .rfind(|line| line.contains(part))
            .into_iter()
            .for_each(|line| *line = line.replacen(part, "", 1).trim_end().into());
    }
    let mark = |end: usize| {
        let above: Vec<String> =
            lines[..end].iter().rev().take(4).map(|line| crate::model::text::squeeze(line)).collect();
        crate::model::Digest::of(&[&above.join("\n")]).0
    };
    let start = cursor.and_then(|cursor| (0..lines.len()).find(|end| mark(*end) == cursor)).unwrap_or(0);
    json!({"output": lines[start..].join("\n"), "cursor": mark(lines.len().saturating_sub(1))})
}

fn open(call: &Call) -> Result<Value> {
    let beside = call.text("split").map(|target| call.control.find(target)).transpose()?;
    let (place, template, prompt, name) =
        (call.text("path"), call.text("template"), call.text("prompt"), call.text("name"));
    let opened = call.control.open(&NewTab {
        place,
        template,
        prompt,
        name,
        beside: beside.as_ref(),
        vertical: call.flag("vertical") == Some(true),
    })?;
    let prompted = opened.prompted.map(|sent| {
        sent.map_or_else(|error| json!({"outcome": "refused", "reason": error.message}), |sent| json!(sent))
    });
    call.report(&opened.session, false, json!({"prompt": prompted}))
}

fn send(call: &Call) -> Result<Value> {
    let (session, consent) =
        (call.session()?, Consent { program: call.flag("force") == Some(true), ..Consent::default() });
    let keys = call.texts("keys").iter().map(|name| name.parse()).collect::<Result<Vec<Key>>>()?;
    let enter = call.flag("enter").unwrap_or(keys.is_empty());
    let mut sent = match call.text("text") {
        Some(text) => call.control.send(&session, &Text { text: text.into(), enter, consent })?,
        None if keys.is_empty() => return Failure::Usage.err("give text or keys"),
        None => Sent::new(Delivery::Typed),
    };
    if !keys.is_empty() && matches!(sent.outcome, Delivery::Typed | Delivery::Submitted) {
        sent = Sent { outcome: sent.outcome, ..call.control.press(&session, &keys, consent)? };
    }
    let after = if call.seconds("wait_seconds").is_some() {
        call.wait(&session, Until::TurnEnds, "wait_seconds")
    } else {
        call.report(&session, false, json!({}))
    };
    // The text went, so what follows must not read as its failure.
    Ok(merged(after.unwrap_or_else(|error| json!({"note": error.message})), json!(sent)))
}

fn run_command(call: &Call) -> Result<Value> {
    let (session, text) = (call.session()?, Text::prose(call.text("command").unwrap_or_default()));
    let ran = call.control.run(
        &session,
        &Run {
            text: &text,
            patience: call.patience("timeout_seconds"),
            lines: None,
            status: true,
            still_running: &|| {},
        },
    )?;
    let result = json!({"output": ran.output, "omittedLines": ran.omitted, "exitStatus": ran.status, "timedOut": ran.ending == Ending::Running,
        "grade": ran.sent.guard.as_ref().map(|verdict| verdict.grade), "notes": ran.sent.notes(), "ending": ran.ending});
    match call.report(&session, false, result.clone()) {
        Err(error) if error.kind == Failure::NotFound => Ok(result),
        report => report,
    }
}
