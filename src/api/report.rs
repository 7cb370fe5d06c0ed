//! What a client is told of a session.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::time::Duration;

use serde_json::{Value, json};

use crate::control::{Extent, Machine, Until};
use crate::model::{Failure, Result, Screen, Session, Summary, text};

const CURSOR_LINES: usize = 200;
const BEHIND_CURSOR: usize = 2000;
/// The rows of an agent's spinner, input box and footer.
const AGENT_REDRAWS: usize = 12;

/// Which of a session's output is wanted. The default is its screen.
#[derive(Default)]
pub struct Excerpt<'a> {
    pub lines: Option<usize>,
    pub cursor: Option<&'a str>,
}

pub fn merged(mut object: Value, more: Value) -> Value {
    if let (Some(fields), Value::Object(more)) = (object.as_object_mut(), more) {
        fields.extend(more);
    }
    object
}

pub fn summary(machine: &dyn Machine, session: &Session) -> Value {
    merged(
        json!(Summary::of(session)),
        json!({"awaitingInput": machine.awaits_input(session)}),
    )
}

/// How the session now stands.
pub fn report(machine: &dyn Machine, session: &Session, wanted: Option<Excerpt>) -> Result<Value> {
    let seen = machine.inspect(&session.id)?;
    let session = &seen.session;
    let summary = summary(machine, session);
    let report = json!({
        "session": summary, "state": session.state(), "awaitingInput": summary["awaitingInput"],
        "memo": session.memo, "draft": seen.draft, "suggestion": seen.suggestion, "options": seen.options,
    });
    let Some(Excerpt { lines, cursor }) = wanted else {
        return Ok(report);
    };
    let screen = match lines.or(cursor.map(|_| BEHIND_CURSOR)) {
        Some(lines) => machine.screen(&session.id, &Extent::Lines(lines))?.screen,
        None => seen
            .screen
            .ok_or_else(|| Failure::Refused.because("this session has no terminal to read"))?,
    };
    let redrawn = if session.is_agent() { AGENT_REDRAWS } else { 1 };
    Ok(merged(
        report,
        excerpt(&screen, seen.suggestion.as_deref(), cursor, redrawn),
    ))
}

pub fn wait_and_report(
    machine: &dyn Machine,
    session: &Session,
    until: &Until,
    patience: Duration,
) -> Result<Value> {
    let result = match machine.wait(&session.id, until, &patience) {
        Err(error) if error.kind == Failure::TimedOut => json!({"timedOut": true}),
        waited => json!({"timedOut": false, "match": waited?.matched}),
    };
    Ok(merged(
        report(
            machine,
            session,
            session.pane.is_some().then(Excerpt::default),
        )?,
        result,
    ))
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
