//! OpenCode's screen. The input box and dialogs hang on a bar at the bottom; menus float over everything.

use std::time::Duration;

use crate::agent::limit::{delay, is_limit};
use crate::agent::menu::{self, Menu, Picking, flowed, mentions, travel};
use crate::model::{
    Choice, Dialog, InputBox, Key, Meaning, Reading, Resume, Row, Screen, State, Style,
};

const BAR: char = '┃';

pub fn read(screen: &Screen) -> Reading {
    let lines = without_sidebar(screen.lines());
    if let Some(dialog) = floating_menu(screen) {
        return Reading::dialog(State::Menu, "opencode.menu", dialog);
    }
    match lines
        .iter()
        .rposition(|line| line.trim_start().starts_with('╹'))
    {
        Some(edge) if !lines[edge..].iter().any(|line| is_barred(line)) => {
            conversation(screen, &lines, edge)
        }
        _ => {
            dialog(screen, &lines).unwrap_or(Reading::new(State::Unknown, "opencode.no-input-box"))
        }
    }
}

/// On a wide screen a sidebar shares the rows. It ends with the version.
fn without_sidebar(lines: Vec<&str>) -> Vec<&str> {
    let start = lines
        .iter()
        .rev()
        .take(3)
        .find_map(|line| Some(line[..line.rfind("• OpenCode ")?].chars().count()));
    let Some(column) = start.filter(|column| *column > 40) else {
        return lines;
    };
    lines
        .into_iter()
        .map(|line| {
            line.char_indices()
                .nth(column)
                .map_or(line, |(at, _)| line[..at].trim_end())
        })
        .collect()
}

fn is_barred(line: &str) -> bool {
    line.trim_start().starts_with(BAR)
}

fn after_bar(line: &str) -> &str {
    line.split_once(BAR).map_or(line, |(_, rest)| rest)
}

/// Where the run of barred rows that ends `lines` starts.
fn bar_start(lines: &[&str]) -> usize {
    lines
        .iter()
        .rposition(|line| !is_barred(line))
        .map_or(0, |above| above + 1)
}

fn style_of(row: &Row, part: &str) -> Style {
    row.text
        .find(part)
        .map(|at| row.style_at(at))
        .unwrap_or_default()
}

fn conversation(screen: &Screen, lines: &[&str], edge: usize) -> Reading {
    let top = bar_start(&lines[..edge]);
    // Completions are barred on both sides, and the last row names the agent and model.
    let rows = lines[top..edge]
        .iter()
        .map(|line| after_bar(line))
        .filter(|row| !row.ends_with(BAR));
    let mut rows: Vec<&str> = rows
        .map(|row| row.strip_prefix("  ").unwrap_or(row))
        .collect();
    let shell_mode = rows.pop().is_some_and(|mode| mode.starts_with("Shell"));
    let text = rows.join("\n").trim().to_owned();
    let (draft, suggestion) = if text.starts_with("Ask anything") {
        (String::new(), Some(text))
    } else {
        (text, None)
    };

    let completion = menu::completion(&lines[top..edge], "┃ /");
    let footer = flowed(&lines[edge + 1..]).replace(['■', '⬝'], " ");
    let spinning = lines
        .get(edge + 1)
        .is_some_and(|line| line.trim_start().starts_with(['■', '⬝']));
    // A narrow screen cuts `[retrying in 2h attempt #1]` anywhere.
    let retrying = mentions(&footer, &["[retrying", "attempt #"]);
    let long_wait = retrying
        && delay(&footer).map_or(is_limit(&footer), |wait| wait >= Duration::from_secs(60));
    let reading = if long_wait {
        Reading {
            resume: Resume::ByItself,
            ..Reading::trouble(State::Limited, "opencode.long-retry", &footer)
        }
    } else if spinning || retrying || mentions(&footer, &["esc interrupt", "again to interrupt"]) {
        Reading::new(State::Working, "opencode.footer")
    } else if let Some(error) = error(screen, &lines[..top], style_of(&screen.rows[edge], "╹"))
        .filter(|_| completion.is_none())
    {
        Reading::trouble(State::Error, "opencode.error-block", &error)
    } else {
        Reading::new(State::Idle, "opencode.input-box")
    };

    reading.with_input(InputBox {
        draft,
        suggestion,
        completion,
        shell_mode,
        can_stash: false,
    })
}

/// An error is a barred block like a prompt, in another colour, that ends a turn with no duration.
fn error(screen: &Screen, above: &[&str], prompt: Style) -> Option<String> {
    let end = above.iter().rposition(|line| is_barred(line))? + 1;
    let (start, after) = (bar_start(&above[..end]), flowed(&above[end..]));
    let unfinished = after.is_empty() || (after.starts_with('▣') && after.matches('·').count() < 2);
    let bar = style_of(&screen.rows[end - 1], "┃");
    let text = flowed(
        &above[start..end]
            .iter()
            .map(|line| after_bar(line))
            .collect::<Vec<_>>(),
    );
    let follows_prompt = start >= 2 && is_barred(above[start - 2]);
    let is_error = if screen.has_styles() {
        bar.foreground != prompt.foreground
    } else {
        follows_prompt
    };
    (unfinished && is_error && !text.is_empty() && !text.starts_with(['$', '#', '←']))
        .then_some(text)
}

fn dialog(screen: &Screen, lines: &[&str]) -> Option<Reading> {
    let end = lines.iter().rposition(|line| is_barred(line))? + 1;
    let top = bar_start(&lines[..end]);
    let rows: Vec<&str> = lines[top..end].iter().map(|line| after_bar(line)).collect();
    let hint = menu::last_paragraph(&rows);
    let hinted = |row: &&str| mentions(row, &["⇆", "↑↓", "esc dismiss", "enter confirm"]);

    let buttons = rows.iter().rposition(|row| {
        row.contains("Allow once") || row.trim_start().starts_with("Confirm   Cancel")
    });
    if buttons.is_some() || flowed(&rows).starts_with('△') {
        let body = &rows[..buttons.unwrap_or(rows.len())];
        let choices = buttons
            .map(|row| row_of_buttons(&screen.rows[top + row], rows[row]))
            .unwrap_or_default();
        let text = menu::unindented(body);
        let command = text
            .split_once("\n$ ")
            .map(|(_, command)| command.to_owned());
        return Some(Reading::dialog(
            State::Permission,
            "opencode.permission",
            Dialog {
                text,
                command,
                choices,
                ..Dialog::default()
            },
        ));
    }
    if !hint.contains("dismiss") {
        return None;
    }
    let body = &rows[..rows.iter().position(hinted).unwrap_or(rows.len())];
    let mut dialog = Menu::find(body, menu::width(lines).max(60), Picking::Digit)
        .submitted_by(&[Key::Tab])
        .dialog(body);
    if dialog.choices.is_empty() && hint.contains("enter submit") {
        dialog
            .choices
            .push(Choice::new("Submit", Meaning::Submit, &[Key::Enter]));
    }
    Some(Reading::dialog(
        State::Question,
        "opencode.question",
        dialog,
    ))
}

/// Only its background shows which button is selected, so without colours none can be picked.
fn row_of_buttons(row: &Row, text: &str) -> Vec<Choice> {
    let labels: Vec<&str> = text
        .split("  ")
        .map(str::trim)
        .filter(|label| label.starts_with(char::is_uppercase))
        .collect();
    let plain = row
        .text
        .find(BAR)
        .map(|bar| row.style_at(bar + BAR.len_utf8()).background);
    let Some(cursor) = labels
        .iter()
        .position(|label| Some(style_of(row, label).background) != plain)
    else {
        return Vec::new();
    };
    let choice = |(to, label): (usize, &&str)| {
        Choice::new(
            label,
            menu::meaning(label),
            &travel(cursor, to, [Key::Left, Key::Right], Key::Enter),
        )
    };
    labels.iter().enumerate().map(choice).collect()
}

/// A panel headed by a bold title and, at its far end, `esc`.
fn floating_menu(screen: &Screen) -> Option<Dialog> {
    let (top, left, right) = screen.rows.iter().enumerate().find_map(|(top, row)| {
        let (before, _) = row.text.split_once("    esc").filter(|(_, after)| {
            after.is_empty() || after.starts_with("  ") || after.trim().is_empty()
        })?;
        let title = before
            .trim_end()
            .rsplit("  ")
            .next()
            .filter(|title| title.starts_with(char::is_alphabetic))?;
        let start = before.trim_end().len() - title.len();
        (row.style_at(start).bold || !screen.has_styles()).then(|| {
            (
                top,
                before[..start].chars().count(),
                before.chars().count() + 7,
            )
        })
    })?;
    let cell = |row: &Row, column: usize| {
        row.cells()
            .nth(column)
            .map(|(_, style)| style)
            .unwrap_or_default()
    };
    let text = |row: &Row| {
        row.text
            .chars()
            .skip(left)
            .take(right - left)
            .collect::<String>()
            .trim_end()
            .to_owned()
    };
    let panel = cell(&screen.rows[top], left).background;

    let inside = screen.rows[top + 1..]
        .iter()
        .take_while(|row| cell(row, left.saturating_sub(4)).background == panel);
    // The first row is the search field, and headings are bold.
    let items = inside
        .filter(|row| !text(row).is_empty())
        .skip(1)
        .take_while(|row| !text(row).contains("ctrl+"));
    let items: Vec<&Row> = items
        .filter(|row| !cell(row, left).bold || cell(row, left).background != panel)
        .collect();
    let cursor = items
        .iter()
        .position(|row| cell(row, left).background != panel);
    let choice = |(to, row): (usize, &&Row)| {
        let keys = travel(cursor?, to, [Key::Up, Key::Down], Key::Enter);
        Some(Choice::new(
            text(row).trim().split("  ").next()?,
            Meaning::Other,
            &keys,
        ))
    };
    let title = text(&screen.rows[top])
        .trim_end_matches("esc")
        .trim_end()
        .to_owned();
    Some(Dialog {
        text: title,
        choices: items.iter().enumerate().filter_map(choice).collect(),
        ..Dialog::default()
    })
}
