//! Copilot CLI's screen: an input box between rules with its state below, or a dialog in a frame.

use crate::agent::generic;
use crate::agent::limit::is_limit;
use crate::agent::menu::{self, flowed, last_paragraph, mentions};
use crate::model::{Key, Reading, Screen, State};

const SPINNERS: [char; 4] = ['○', '◎', '◉', '●'];

pub fn read(screen: &Screen) -> Reading {
    // A scroll bar stands at the end of the conversation's rows.
    let lines: Vec<&str> = screen
        .lines()
        .into_iter()
        .map(|line| line.trim_end_matches('┃').trim_end())
        .collect();
    let Some((top, bottom)) = menu::ruled_box(&lines, &['❯', '!']) else {
        return dialog(&lines).unwrap_or(Reading::new(State::Unknown, "copilot.no-input-box"));
    };
    let footer = flowed(&lines[bottom + 1..]);
    // The row above the box names the directory.
    let above = &lines[..top.saturating_sub(1)];
    let said = last_paragraph(above);
    let was_cut_short = mentions(
        &said,
        &["operation cancelled by user", "operation aborted by user"],
    );
    let has_failed = said.starts_with('✗') && !was_cut_short;
    let mut reading = if footer.starts_with(SPINNERS) && footer.contains("esc") {
        Reading::new(State::Working, "copilot.footer")
    } else if has_failed && is_limit(&said) {
        Reading::trouble(State::Limited, "copilot.limit", &said)
    } else if has_failed {
        Reading::trouble(State::Error, "copilot.error", &said)
    } else {
        Reading::new(State::Idle, "copilot.input-box")
    };
    reading.was_cut_short = was_cut_short;
    let mut input = menu::dim_input(&screen.rows[top + 1..bottom]);
    input.completion = menu::completion(&lines[..top], "┃ ❯ /");
    reading.with_input(input)
}

fn dialog(lines: &[&str]) -> Option<Reading> {
    let mut reading = generic::list(lines)
        .filter(|_| lines.last().is_some_and(|line| line.ends_with(['╯', '─'])))?;
    reading.rule = "copilot.dialog";
    let dialog = reading.dialog.as_mut()?;
    // Enter on this one waits for words to pass on.
    for choice in dialog
        .choices
        .iter_mut()
        .filter(|choice| choice.label.ends_with("(Esc to stop)"))
    {
        choice.keys = vec![Key::Escape];
    }
    let text = flowed(&[&dialog.text]);
    if text.ends_with("Do you want to run this command?") {
        let framed = dialog
            .text
            .lines()
            .filter_map(|row| row.strip_prefix("│ ")?.strip_suffix('│'));
        dialog.command = Some(framed.map(str::trim_end).collect::<Vec<_>>().join("\n"));
    } else if let Some((_, asked)) = text.rsplit_once("Do you want to ") {
        let path = ["edit ", "create "]
            .iter()
            .find_map(|verb| asked.strip_prefix(verb)?.strip_suffix('?'));
        dialog.file = path.map(str::to_owned);
    } else if text.starts_with("Copilot needs information") {
        reading.state = State::Question;
    }
    Some(reading)
}
