//! One call of a tool: its arguments, the verb, and the report on the session.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::time::Duration;

use serde_json::{Map, Value, json};

use crate::control::{Consent, Control, Delivery, Ending, NewTab, Run, Sent, Text, Until};
use crate::model::{Failure, Key, Result, Screen, Session, Summary, text};

const CURSOR_LINES: usize = 200;
/// The rows of an agent's spinner, input box and footer.
const AGENT_REDRAWS: usize = 12;

pub fn merged(mut object: Value, more: Value) -> Value {
    if let (Some(fields), Value::Object(more)) = (object.as_object_mut(), more) {
        fields.extend(more);
    }
    object
}

/// Arguments that have been checked against their tool's parameters.
pub struct Call<'a> {
    pub control: &'a Control,
    pub arguments: Map<String, Value>,
}

impl Call<'_> {
    pub fn text(&self, name: &str) -> Option<&str> {
        self.arguments.get(name)?.as_str()
    }

    pub fn texts(&self, name: &str) -> Vec<String> {
        self.arguments
            .get(name)
            .and_then(|items| serde_json::from_value(items.clone()).ok())
            .unwrap_or_default()
    }

    pub fn flag(&self, name: &str) -> Option<bool> {
        self.arguments.get(name)?.as_bool()
    }

    pub fn seconds(&self, name: &str) -> Option<Duration> {
        self.arguments
            .get(name)?
            .as_f64()
            .map(Duration::from_secs_f64)
    }

    pub fn patience(&self, name: &str) -> Duration {
        self.seconds(name).unwrap_or(Duration::from_secs(120))
    }

    pub fn session(&self) -> Result<Session> {
        self.control.find(self.text("session").unwrap_or_default())
    }

    pub fn summary(&self, session: &Session) -> Value {
        merged(
            json!(Summary::of(session)),
            json!({"awaitingInput": self.control.awaits_input(session)}),
        )
    }

    pub fn apply(&self, verb: impl FnOnce(&Control, &Session) -> Result<()>) -> Result<Value> {
        let session = self.session()?;
        verb(self.control, &session)?;
        Ok(
            json!({"session": Summary::of(&self.control.store.session(&session.id).unwrap_or(session))}),
        )
    }

    /// `result`, with how the session now stands.
    pub fn report(&self, session: &Session, with_output: bool, result: Value) -> Result<Value> {
        let observed = self.control.observe_one(session)?;
        let (session, summary) = (&observed.session, self.summary(&observed.session));
        let input = observed
            .reading
            .as_ref()
            .and_then(|reading| reading.input.clone())
            .unwrap_or_default();
        let choices = observed
            .reading
            .iter()
            .flat_map(|reading| &reading.dialog)
            .flat_map(|dialog| &dialog.choices);
        let options: Vec<&str> = choices.map(|choice| choice.label.as_str()).collect();
        let mut report = json!({"session": summary, "state": session.state, "awaitingInput": summary["awaitingInput"],
            "memo": session.memo, "draft": input.draft, "suggestion": input.suggestion, "options": options});
        if with_output {
            let (lines, cursor) = (
                self.arguments.get("lines").and_then(Value::as_u64),
                self.text("cursor"),
            );
            let history = lines.map(|lines| lines as usize).or(cursor.map(|_| 2000));
            let screen = if history.is_some() {
                Some(self.control.screen(session, history)?)
            } else {
                observed.screen
            };
            let screen = screen
                .ok_or_else(|| Failure::Refused.because("this session has no terminal to read"))?;
            let redrawn = if session.agent.is_some() {
                AGENT_REDRAWS
            } else {
                1
            };
            report = merged(
                report,
                excerpt(&screen, input.suggestion.as_deref(), cursor, redrawn),
            );
        }
        Ok(merged(report, result))
    }

    pub fn wait(&self, session: &Session, until: Until, timeout: &str) -> Result<Value> {
        let result = match self.control.wait(session, until, self.patience(timeout)) {
            Err(error) if error.kind == Failure::TimedOut => json!({"timedOut": true}),
            waited => json!({"timedOut": false, "match": waited?.1}),
        };
        self.report(session, session.pane.is_some(), result)
    }
}

/// The text, and a cursor: the mark of the lines above the last `redrawn`, after which the next read starts.
fn excerpt(
    screen: &Screen,
    suggestion: Option<&str>,
    cursor: Option<&str>,
    redrawn: usize,
) -> Value {
    let mut lines: Vec<String> = screen.lines().into_iter().map(str::to_owned).collect();
    for part in suggestion
        .iter()
        .flat_map(|suggestion| suggestion.lines())
        .map(str::trim)
        .filter(|part| !part.is_empty())
    {
        lines
            .iter_mut()
            .rfind(|line| line.contains(part))
            .into_iter()
            .for_each(|line| *line = line.replacen(part, "", 1).trim_end().into());
    }
    let digests: Vec<u64> = lines
        .iter()
        .map(|line| digest(text::squeeze(line)))
        .collect();
    let mark = |end: usize, count: usize| Some(digest(digests.get(end.checked_sub(count)?..end)?));
    let start = cursor.and_then(|cursor| {
        let (count, wanted) = cursor.split_once('-')?;
        let (count, wanted) = (count.parse().ok()?, u64::from_str_radix(wanted, 16).ok());
        (0..=lines.len()).find(|end| mark(*end, count).is_some_and(|mark| Some(mark) == wanted))
    });
    let end = lines.len().saturating_sub(redrawn);
    let count = end.min(CURSOR_LINES);
    json!({"output": lines[start.unwrap_or(0)..].join("\n"), "gap": cursor.is_some() && start.is_none(),
        "cursor": format!("{count}-{:x}", mark(end, count).unwrap_or(0))})
}

fn digest(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(value)
}

pub fn open(call: &Call) -> Result<Value> {
    let beside = call
        .text("split")
        .map(|target| call.control.find(target))
        .transpose()?;
    let (place, template, prompt, name) = (
        call.text("path"),
        call.text("template"),
        call.text("prompt"),
        call.text("name"),
    );
    let opened = call.control.open(&NewTab {
        place,
        template,
        prompt,
        name,
        beside: beside.as_ref(),
        vertical: call.flag("vertical") == Some(true),
    })?;
    let prompted = opened.prompted.map(|sent| {
        sent.map_or_else(
            |error| json!({"outcome": "refused", "reason": error.message}),
            |sent| json!(sent),
        )
    });
    call.report(&opened.session, false, json!({"prompt": prompted}))
}

pub fn send(call: &Call) -> Result<Value> {
    let (session, consent) = (
        call.session()?,
        Consent {
            program: call.flag("force") == Some(true),
            ..Consent::default()
        },
    );
    let mut keys = call
        .texts("keys")
        .iter()
        .map(|name| name.parse())
        .collect::<Result<Vec<Key>>>()?;
    let enter = call.flag("enter").unwrap_or(keys.is_empty());
    if enter && call.text("text").is_none() && call.flag("enter").is_some() {
        keys.push(Key::Enter);
    }
    let mut sent = match call.text("text") {
        Some(text) => call.control.send(
            &session,
            &Text {
                text: text.into(),
                enter,
                consent,
            },
        )?,
        None if keys.is_empty() => return Failure::Usage.err("give text or keys"),
        None => Sent::new(Delivery::Typed),
    };
    if !keys.is_empty() && matches!(sent.outcome, Delivery::Typed | Delivery::Submitted) {
        let is_entered = call.text("text").is_some()
            && keys.first() == Some(&Key::Enter)
            && session.agent.is_none();
        sent = Sent {
            outcome: if is_entered {
                Delivery::Submitted
            } else {
                sent.outcome
            },
            ..call.control.press(&session, &keys, consent)?
        };
    }
    let after = if call.seconds("wait_seconds").is_some() {
        call.wait(&session, Until::TurnEnds, "wait_seconds")
    } else {
        call.report(&session, false, json!({}))
    };
    // The text went, so what follows must not read as its failure.
    Ok(merged(
        after.unwrap_or_else(|error| json!({"note": error.message})),
        json!(sent),
    ))
}

pub fn run_command(call: &Call) -> Result<Value> {
    let (session, text) = (
        call.session()?,
        Text::prose(call.text("command").unwrap_or_default()),
    );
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
