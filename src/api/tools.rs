//! The tools. The comments on a tool and its fields are what clients are shown.

use std::num::NonZeroUsize;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::report::{Excerpt, merged, report, summary, wait_and_report};
use super::schema::{Call, Seconds, Target, Tool};
use crate::control::{Machine, NewTab, Preference, Query, Run, Sending, Until};
use crate::model::{
    Aim, Answer, Consent, Delivery, Ending, Failure, Key, Keys, Miss, Pick, Ran, Result, Sent,
    SessionId, Summary, Text,
};

pub static TOOLS: [Tool; 14] = [
    Tool::of::<ListWorkspaces>(),
    Tool::of::<ListTemplates>(),
    Tool::of::<ListSessions>(),
    Tool::of::<OpenSession>(),
    Tool::of::<SendInput>(),
    Tool::of::<RunCommand>(),
    Tool::of::<WaitForIdle>(),
    Tool::of::<WatchOutput>(),
    Tool::of::<ReadOutput>(),
    Tool::of::<FocusSession>(),
    Tool::of::<ReleaseSession>(),
    Tool::of::<CloseSession>(),
    Tool::of::<AskOwner>(),
    Tool::of::<NotifyOwner>(),
];

pub fn named(name: &str) -> Option<&'static Tool> {
    TOOLS.iter().find(|tool| tool.name == name)
}

fn apply(
    machine: &dyn Machine,
    target: &Target,
    verb: impl FnOnce(&SessionId) -> Result<()>,
) -> Result<Value> {
    let session = target.find(machine)?;
    verb(&session.id)?;
    Ok(json!({"session": Summary::of(&machine.session(&session.id).unwrap_or(session))}))
}

/// List the user's projects, and the directories in which sessions are open.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ListWorkspaces {}

impl Call for ListWorkspaces {
    const NAME: &str = "list_workspaces";
    const READS_ONLY: bool = true;

    fn run(self, machine: &dyn Machine) -> Result<Value> {
        Ok(json!({"workspaces": machine.workspaces()}))
    }
}

/// List what open_session can start.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ListTemplates {}

impl Call for ListTemplates {
    const NAME: &str = "list_templates";
    const READS_ONLY: bool = true;

    fn run(self, machine: &dyn Machine) -> Result<Value> {
        let entry = |(name, command)| json!({"name": name, "command": command});
        Ok(json!({"templates": machine.templates().into_iter().map(entry).collect::<Vec<_>>()}))
    }
}

/// List every terminal and coding agent with its state, those that need a person first.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ListSessions {}

impl Call for ListSessions {
    const NAME: &str = "list_sessions";
    const READS_ONLY: bool = true;

    fn run(self, machine: &dyn Machine) -> Result<Value> {
        let sessions = machine.list()?.sessions;
        Ok(
            json!({"sessions": sessions.iter().map(|session| summary(machine, session)).collect::<Vec<_>>()}),
        )
    }
}

/// Open a terminal that the user can see, without taking their focus. It can start an agent and give
/// it a prompt.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct OpenSession {
    /// A directory, or a project's name
    path: Option<String>,
    /// From list_templates; a shell by default
    template: Option<String>,
    /// Sent once it is ready
    prompt: Option<String>,
    /// A name for the session
    name: Option<String>,
    /// Split this session's pane, and open no tab
    split: Option<Target>,
    /// Split below it, and not beside it
    #[serde(default)]
    vertical: bool,
}

impl Call for OpenSession {
    const NAME: &str = "open_session";

    fn run(self, machine: &dyn Machine) -> Result<Value> {
        let Self {
            path,
            template,
            prompt,
            name,
            split,
            vertical,
        } = self;
        let beside = split
            .map(|target| target.find(machine))
            .transpose()?
            .map(|session| session.id);
        let opened = machine.open(&NewTab {
            place: path,
            template,
            prompt,
            name,
            beside,
            vertical,
        })?;
        Ok(merged(
            report(machine, &opened.session, None)?,
            json!({"prompt": opened.prompted.as_ref().map(Sent::report)}),
        ))
    }
}

/// Type text, then keys. Text is refused while a dialog shows. If the outcome is `unknown`, read the
/// output before sending again.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct SendInput {
    session: Target,
    /// A prompt or a line
    text: Option<String>,
    /// One character each, ctrl-LETTER, or enter escape tab shift-tab backspace space up down left right
    #[serde(default)]
    keys: Vec<String>,
    /// Submit the text; true unless keys are given
    enter: Option<bool>,
    /// The text is meant for the pager, editor or REPL that is open
    #[serde(default)]
    force: bool,
    /// Wait this long for the turn to end, and return the output
    wait_seconds: Option<Seconds>,
}

impl Call for SendInput {
    const NAME: &str = "send_input";

    fn run(self, machine: &dyn Machine) -> Result<Value> {
        let session = self.session.find(machine)?;
        let consent = Consent {
            program: self.force,
            ..Consent::default()
        };
        let mut keys = self
            .keys
            .iter()
            .map(|name| name.parse())
            .collect::<Result<Vec<Key>>>()?;
        let enter = self.enter.unwrap_or(keys.is_empty());
        if self.text.is_none() && self.enter == Some(true) {
            keys.push(Key::Enter);
        }
        let runs_line =
            self.text.is_some() && keys.first() == Some(&Key::Enter) && !session.is_agent();
        let sending = Sending {
            text: self.text.map(|text| Text {
                text,
                enter,
                consent,
            }),
            keys: (!keys.is_empty()).then(|| Keys::new(keys, consent)),
            patience: Duration::MAX,
        };
        let mut sent = machine
            .send(&Aim::at(&session.id), &sending)?
            .unless_refused()?;
        if runs_line && sent.delivery == Delivery::Typed {
            sent.delivery = Delivery::Submitted;
        }
        let after = match self.wait_seconds {
            Some(Seconds(patience)) => {
                wait_and_report(machine, &session, &Until::TurnEnds, patience)
            }
            None => report(machine, &session, None),
        };
        // The text went, so what follows must not read as its failure.
        Ok(merged(
            after.unwrap_or_else(|error| json!({"note": error.message})),
            sent.report(),
        ))
    }
}

/// Run a command in a shell session. Returns its output, its exit status and the guard's grade, when
/// it ends or waits for input.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct RunCommand {
    session: Target,
    /// Typed unchanged
    command: String,
    #[serde(default)]
    timeout_seconds: Seconds,
}

impl Call for RunCommand {
    const NAME: &str = "run_command";

    fn run(self, machine: &dyn Machine) -> Result<Value> {
        let session = self.session.find(machine)?;
        let run = Run {
            text: Text::prose(&self.command),
            patience: self.timeout_seconds.0,
            wants_status: true,
        };
        let Ran { sent, output } = machine.run(&Aim::at(&session.id), &run)?;
        let sent = sent.unless_refused()?;
        let Some(output) = output else {
            return Err(Miss::Unknown(sent.notes().join("; ")).into());
        };
        let result = json!({
        "output": output.text, "omittedLines": output.omitted, "exitStatus": output.status,
        "timedOut": output.ending == Ending::Running, "ending": output.ending,
        "grade": sent.guard.as_ref().map(|verdict| verdict.grade), "notes": sent.notes(),
        });
        match report(machine, &session, None) {
            Err(error) if error.kind == Failure::NotFound => Ok(result),
            report => Ok(merged(report?, result)),
        }
    }
}

/// Wait until the turn or command that was last sent has ended or needs input, and return the output.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct WaitForIdle {
    session: Target,
    #[serde(default)]
    timeout_seconds: Seconds,
}

impl Call for WaitForIdle {
    const NAME: &str = "wait_for_idle";
    const READS_ONLY: bool = true;

    fn run(self, machine: &dyn Machine) -> Result<Value> {
        wait_and_report(
            machine,
            &self.session.find(machine)?,
            &Until::TurnEnds,
            self.timeout_seconds.0,
        )
    }
}

/// Wait until a regular expression matches what the session has shown since it was last sent text.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct WatchOutput {
    session: Target,
    /// ^ and $ match at each line. The echo of what was sent does not count
    pattern: String,
    #[serde(default)]
    timeout_seconds: Seconds,
}

impl Call for WatchOutput {
    const NAME: &str = "watch_output";
    const READS_ONLY: bool = true;

    fn run(self, machine: &dyn Machine) -> Result<Value> {
        wait_and_report(
            machine,
            &self.session.find(machine)?,
            &Until::Shows(self.pattern),
            self.timeout_seconds.0,
        )
    }
}

/// Read a session's screen as plain text. A `suggestion` is shown by the agent and was not typed.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ReadOutput {
    session: Target,
    /// The last N lines, scrollback included
    lines: Option<NonZeroUsize>,
    /// From an earlier read: return only what has come since
    cursor: Option<String>,
}

impl Call for ReadOutput {
    const NAME: &str = "read_output";
    const READS_ONLY: bool = true;

    fn run(self, machine: &dyn Machine) -> Result<Value> {
        let wanted = Excerpt {
            lines: self.lines.map(NonZeroUsize::get),
            cursor: self.cursor.as_deref(),
        };
        report(machine, &self.session.find(machine)?, Some(wanted))
    }
}

/// Bring a session to the front. Use it only when the user asks to see it.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct FocusSession {
    session: Target,
}

impl Call for FocusSession {
    const NAME: &str = "focus_session";

    fn run(self, machine: &dyn Machine) -> Result<Value> {
        apply(machine, &self.session, |id| machine.focus(id))
    }
}

/// Say that you are done with a session, and leave it open.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ReleaseSession {
    session: Target,
}

impl Call for ReleaseSession {
    const NAME: &str = "release_session";

    fn run(self, machine: &dyn Machine) -> Result<Value> {
        apply(machine, &self.session, |id| {
            machine.prefer(id, &Preference::Release)
        })
    }
}

/// Close a session that you opened, and end what runs in it.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct CloseSession {
    session: Target,
}

impl Call for CloseSession {
    const NAME: &str = "close_session";

    fn run(self, machine: &dyn Machine) -> Result<Value> {
        apply(machine, &self.session, |id| machine.close(&Aim::at(id)))
    }
}

/// Ask the user on their phone, and wait for the answer. It is yes or no unless there are options or
/// free_text is set.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct AskOwner {
    /// What to ask
    question: String,
    /// Choices to offer
    #[serde(default)]
    options: Vec<String>,
    /// Take an answer in words
    #[serde(default)]
    free_text: bool,
    /// How long to wait; 15 minutes by default
    timeout_seconds: Option<Seconds>,
}

impl Call for AskOwner {
    const NAME: &str = "ask_owner";

    fn run(self, machine: &dyn Machine) -> Result<Value> {
        let patience = self.timeout_seconds.map(|seconds| seconds.0);
        let query = Query {
            question: self.question,
            options: self.options,
            takes_words: self.free_text,
            patience,
        };
        Ok(match machine.ask(&query)? {
            Answer::Picks(picks) => {
                json!({"answer": picks.iter().flat_map(Pick::all).collect::<Vec<_>>().join(", ")})
            }
            Answer::Deny(words) => json!({"answer": "no", "comment": words}),
            Answer::Allow | Answer::AllowSession => json!({"answer": "yes"}),
        })
    }
}

/// Send the user a message on their phone.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct NotifyOwner {
    /// The message
    text: String,
}

impl Call for NotifyOwner {
    const NAME: &str = "notify_owner";

    fn run(self, machine: &dyn Machine) -> Result<Value> {
        machine
            .notify(&self.text, &None)
            .map(|()| json!({"sent": true}))
    }
}
