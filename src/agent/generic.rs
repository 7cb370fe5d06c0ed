//! Rules that fit most terminal programs: a question, a list with a cursor, a spinner, an input box.

use std::ops::Range;

use super::limit;
use super::menu::{self, Menu, Picking, flowed, is_rule, mentions};
use crate::model::{Dialog, InputBox, Meaning, Reading, Screen, State, Style};

const YES_OR_NO: [&str; 6] = ["y/n", "yes/no", "(y)es", "[y]es", "[y,n", "y or n"];
const BUSY: [&str; 9] = [
    "to interrupt",
    "esc interrupt",
    "esc to cancel",
    "ctrl+c to cancel",
    "to stop",
    "thinking...",
    "thinking…",
    "working...",
    "working…",
];
const PROMPTS: [char; 4] = ['>', '❯', '›', '$'];
/// How many rows at the end can hold a dialog, and how many a footer under it or under a box.
const TAIL: usize = 60;
const FOOTER: usize = 6;

pub fn read(screen: &Screen) -> Reading {
    let lines = screen.lines();
    question(&lines)
        .or_else(|| list(&lines))
        .or_else(|| boxed(screen))
        .unwrap_or_else(|| plain(&lines))
}

fn question(lines: &[&str]) -> Option<Reading> {
    let last = lines.last()?;
    // An answered question has its answer after it.
    let is_open = mentions(last, &YES_OR_NO) && last.ends_with([':', '?', ']', ')', '>']);
    let dialog = Dialog {
        text: menu::unindented(&lines[lines.len().saturating_sub(12)..]),
        ..Dialog::default()
    };
    is_open.then(|| Reading::dialog(State::Permission, "generic.yes-or-no", dialog))
}

/// A list with a cursor, under which stand only hints and a footer.
pub fn list(lines: &[&str]) -> Option<Reading> {
    let width = menu::width(lines).max(80);
    let framed = last_frame(lines).filter(|rows| rows.end + FOOTER >= lines.len());
    let inside: Vec<&str> = lines[framed.unwrap_or_default()]
        .iter()
        .map(|line| unframed(line))
        .collect();
    // A prompt of several rows in an input box looks like a list, but has no question above it.
    let is_draft = inside
        .first()
        .is_some_and(|row| row.trim_start().starts_with(PROMPTS));
    let tail = &lines[lines.len().saturating_sub(20)..];
    let below = lines
        .iter()
        .rev()
        .take_while(|line| !line.ends_with(['─', '╯', '┘']))
        .count();
    if is_draft {
        return list_in(&lines[lines.len() - below..], width);
    }
    let is_plain = inside.is_empty() || list_in(&lines[lines.len() - below..], width).is_some();
    if is_plain {
        list_in(tail, width)
    } else {
        list_in(&inside, width - 4)
    }
}

fn list_in(rows: &[&str], width: usize) -> Option<Reading> {
    let list = Menu::find(rows, width, Picking::Cursor);
    let mut after = rows[list.rows.end..].iter().filter(|row| !row.is_empty());
    let is_last =
        after.clone().count() <= 3 && !after.any(|row| row.trim_start().starts_with(PROMPTS));
    if list.cursor.is_none() || list.choices.len() < 2 || !is_last {
        return None;
    }
    let permits = list
        .choices
        .iter()
        .any(|choice| choice.meaning == Meaning::Allow);
    let state = if permits {
        State::Permission
    } else {
        State::Menu
    };
    Some(Reading::dialog(state, "generic.menu", list.dialog(rows)))
}

/// The rows inside the last frame, whether it has corners or is only two rules.
pub fn last_frame(lines: &[&str]) -> Option<Range<usize>> {
    let is_edge =
        |line: &str, corners: [char; 2]| is_rule(line) || line.trim_start().starts_with(corners);
    let bottom = lines
        .iter()
        .rposition(|line| is_edge(line, ['╰', '└']) && line.contains("──"))?;
    let start = bottom.saturating_sub(TAIL);
    let top = lines[start..bottom]
        .iter()
        .rposition(|line| is_edge(line, ['╭', '┌']));
    // A frame that is taller than the screen has lost its top.
    let is_cut = !is_rule(lines[bottom]) && lines[start].trim_start().starts_with('│');
    Some(top.map(|top| start + top + 1).or(is_cut.then_some(start))?..bottom)
}

fn unframed(line: &str) -> &str {
    let inside = line.trim_start().strip_prefix('│');
    inside.map_or(line, |inside| {
        inside.strip_suffix('│').unwrap_or(inside).trim_end()
    })
}

/// An input box at the end of the screen, and what stands around it.
fn boxed(screen: &Screen) -> Option<Reading> {
    let lines = screen.lines();
    let rows =
        last_frame(&lines).filter(|rows| !rows.is_empty() && rows.end + FOOTER >= lines.len())?;
    let first = unframed(lines[rows.start]).trim_start();
    let is_input = first.starts_with(PROMPTS) || is_rule(lines[rows.end]);
    if !is_input
        || lines[rows.end + 1..]
            .iter()
            .any(|line| line.trim_start().starts_with(PROMPTS))
    {
        return None;
    }
    let mut above = lines[..rows.start]
        .iter()
        .rev()
        .filter(|line| !line.is_empty());
    let near: Vec<&str> = above
        .by_ref()
        .take(2)
        .chain(&lines[rows.end..])
        .copied()
        .collect();
    let reading = if is_busy(&flowed(&near)) {
        Reading::new(State::Working, "generic.spinner")
    } else {
        Reading::new(State::Idle, "generic.input-box")
    };
    Some(reading.with_input(input(screen, rows)))
}

/// What is typed has the terminal's own style, and a hint has another.
fn input(screen: &Screen, rows: Range<usize>) -> InputBox {
    let rows = &screen.rows[rows];
    let lines: Vec<&str> = rows.iter().map(|row| unframed(&row.text).trim()).collect();
    let content = lines.join("\n");
    let content = content
        .strip_prefix(['>', '❯', '›'])
        .unwrap_or(&content)
        .trim()
        .to_owned();
    let letters: Vec<(char, Style)> = rows
        .iter()
        .flat_map(|row| row.cells())
        .filter(|(c, _)| c.is_alphanumeric())
        .collect();
    let is_faint = |style: Style| style.dim || style.inverse || style.foreground.is_grey();
    if letters.len() > 1 && letters.iter().all(|(_, style)| is_faint(*style)) {
        InputBox {
            suggestion: Some(content),
            ..InputBox::default()
        }
    } else {
        InputBox {
            draft: content,
            ..InputBox::default()
        }
    }
}

pub fn has_spinner(text: &str) -> bool {
    text.contains(|c| ('\u{2801}'..='\u{28ff}').contains(&c))
}

fn is_busy(text: &str) -> bool {
    mentions(text, &BUSY) || has_spinner(text)
}

/// A program that prints rows one after another, and a prompt at the end.
fn plain(lines: &[&str]) -> Reading {
    let written: Vec<&str> = lines
        .iter()
        .copied()
        .filter(|line| !line.is_empty())
        .collect();
    let recent = flowed(&written[written.len().saturating_sub(2)..]);
    let last = written.last().map_or("", |line| line.trim());
    // Above a prompt, the same words are history.
    let at_prompt = last.ends_with(PROMPTS);
    let reading = if !at_prompt && is_busy(&recent) {
        Reading::new(State::Working, "generic.spinner")
    } else if limit::is_limit(&recent) {
        Reading::trouble(State::Limited, "generic.limit", &recent)
    } else if at_prompt {
        Reading::new(State::Idle, "generic.prompt")
    } else {
        Reading::new(State::Unknown, "generic.unsure")
    };
    let typed = last
        .strip_prefix(['>', '❯', '›'])
        .filter(|rest| rest.starts_with(' ') && reading.state == State::Unknown);
    reading.with_input(InputBox {
        draft: typed.unwrap_or_default().trim().into(),
        ..InputBox::default()
    })
}
