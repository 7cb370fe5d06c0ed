//! Claude Code's screen in screen-reader mode, which has no rules, boxes or cursors.

use crate::agent::limit::is_limit;
use crate::agent::menu::{self, flowed, mentions};
use crate::model::{Choice, Dialog, InputBox, Key, Meaning, Reading, State};

const SELECT: &str = "Select with numbers [";
/// One of these stands in the rows just above the input line.
const FOOTERS: [&str; 5] = [
    "mode on",
    "/effort",
    "for shortcuts",
    "esc to interrupt",
    "shift+tab to cycle",
];

pub fn read(lines: &[&str]) -> Option<Reading> {
    input_line(lines).or_else(|| dialog(lines))
}

fn input_line(lines: &[&str]) -> Option<Reading> {
    let start = lines
        .iter()
        .rposition(|line| *line == "$" || line.starts_with("$\u{a0}"))?;
    let footer = flowed(&lines[start.saturating_sub(3)..start]);
    if !mentions(&footer, &FOOTERS) || lines[start..].iter().any(|line| line.starts_with(SELECT)) {
        return None;
    }
    let said = lines[..start]
        .iter()
        .rfind(|line| !line.is_empty() && !mentions(line, &FOOTERS));
    let said = said.copied().unwrap_or_default();
    let reading = if mentions(&footer, &["esc to interrupt"]) {
        Reading::new(State::Working, "claude.reader-working")
    } else if is_limit(said) && !said.starts_with("you: ") {
        Reading::trouble(State::Limited, "claude.reader-limit", said)
    } else {
        Reading {
            was_cut_short: said.starts_with("Interrupted"),
            ..Reading::new(State::Idle, "claude.reader-input")
        }
    };
    Some(reading.with_input(InputBox {
        draft: lines[start..].join("\n")[1..].trim().to_owned(),
        ..InputBox::default()
    }))
}

fn dialog(lines: &[&str]) -> Option<Reading> {
    let end = lines
        .iter()
        .rposition(|line| line.starts_with(SELECT))
        .filter(|end| end + 3 >= lines.len())?;
    let first = lines[..end]
        .iter()
        .rposition(|line| line.starts_with("1. "))?;
    let is_heading =
        |line: &&str| line.starts_with("Permission Required: ") || line.starts_with("Question: ");
    let heading = lines[..first].iter().rposition(is_heading);
    let start = heading.unwrap_or(first.saturating_sub(3));
    let mut options: Vec<String> = Vec::new();
    for line in &lines[first..end] {
        match (
            line.strip_prefix(&format!("{}. ", options.len() + 1)),
            options.last_mut(),
        ) {
            (Some(option), _) => options.push(option.to_owned()),
            (None, Some(wrapped)) => *wrapped = format!("{wrapped} {line}"),
            (None, None) => {}
        }
    }
    let choice = |(index, option): (usize, &String)| {
        let (label, detail) = option.split_once(" — ").unwrap_or((option, ""));
        let keys: Vec<Key> = (index + 1)
            .to_string()
            .chars()
            .map(Key::Char)
            .chain([Key::Enter])
            .collect();
        let meaning = if label == "Other" {
            Meaning::FreeText
        } else {
            menu::meaning(label)
        };
        Choice {
            detail: detail.to_owned(),
            ..Choice::new(label, meaning, &keys)
        }
    };
    let mut dialog = Dialog {
        text: lines[start..first].join("\n"),
        choices: options.iter().enumerate().map(choice).collect(),
        ..Dialog::default()
    };
    if lines[start].ends_with("Bash command") {
        // The first quoted row describes the command, unless it is the only one.
        let quoted: Vec<&str> = lines[start + 1..first - 1]
            .iter()
            .map(|line| line.trim_start_matches("> "))
            .collect();
        dialog.command = Some(quoted[usize::from(quoted.len() > 1)..].join("\n"));
    }
    let state = match heading {
        Some(row) if lines[row].starts_with("Question") => State::Question,
        _ if heading.is_some() || dialog.meaning(Meaning::Allow).is_some() => State::Permission,
        _ => State::Menu,
    };
    Some(Reading::dialog(state, "claude.reader-dialog", dialog))
}
