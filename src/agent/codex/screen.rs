//! Codex's screen. A dialog always takes the place of the input box, so whatever stands above a box is history.

use crate::agent::limit::is_limit;
use crate::agent::menu::{self, Menu, Picking, flowed, last_paragraph, mentions};
use crate::model::{InputBox, Key, Meaning, Reading, Screen, State};

const MARKS: [char; 8] = ['›', '•', '◦', '■', '✔', '✗', '▸', '⚠'];

pub fn read(screen: &Screen) -> Reading {
    let lines = screen.lines();
    match menu::ruled_box(&lines, &['›', '!']).filter(|(_, bottom)| lines.len() - bottom <= 6) {
        Some((_, bottom)) if mentions(&flowed(&lines[bottom + 1..]), &["waiting for startup"]) => {
            Reading::new(State::Working, "codex.prompt-awaits-startup")
        }
        // The box under the logo cannot submit yet, and a dialog may take its place.
        Some((top, bottom)) if lines.len() <= bottom + 2 && is_loading(&lines[..top]) => {
            Reading::new(State::Unknown, "codex.starting")
        }
        Some((top, bottom)) => {
            let listed = &lines[lines[..top]
                .iter()
                .rposition(|line| line.is_empty())
                .unwrap_or(0)..top];
            let input = InputBox {
                completion: menu::completion(listed, "› /"),
                ..menu::dim_input(&screen.rows[top + 1..bottom])
            };
            conversation(&lines[..top]).with_input(input)
        }
        None => dialog(&lines).unwrap_or(Reading::new(State::Unknown, "codex.no-input-box")),
    }
}

fn is_loading(above: &[&str]) -> bool {
    above
        .iter()
        .any(|line| line.trim() == "loading" || line.contains("⣿⣿⣿⣿"))
        && !above.iter().any(|line| line.starts_with(MARKS))
}

/// The newest prompt, if nothing has answered it yet.
pub fn open_prompt(screen: &Screen) -> Option<String> {
    let lines = screen.lines();
    let above = &lines[..menu::ruled_box(&lines, &['›'])?.0];
    let start = above.iter().rposition(|line| line.starts_with("› "))?;
    let length = above[start + 1..]
        .iter()
        .position(|line| line.starts_with(MARKS))
        .map_or(above.len() - start, |at| at + 1);
    let answered = above[start + length..]
        .iter()
        .any(|line| line.starts_with(MARKS) && !is_status(line));
    (!answered).then(|| flowed(&above[start..start + length])["›".len()..].to_owned())
}

/// `• Working (3s • esc to interrupt)`, where the words change and a narrow screen cuts the end.
fn is_status(line: &str) -> bool {
    let timed = line
        .split('(')
        .skip(1)
        .any(|rest| rest.starts_with(|c: char| c.is_ascii_digit()) && rest.contains("s • "));
    line.starts_with(['•', '◦']) && (timed || line.contains(" Working ("))
}

fn conversation(above: &[&str]) -> Reading {
    let ends_turn =
        |line: &&str| line.starts_with(['›', '■']) || line.trim_start().starts_with("Worked for ");
    let turn = &above[above.iter().rposition(ends_turn).unwrap_or(0)..];
    // An error's rows wrap into the first column, so only a mark starts an entry.
    let entry = flowed(
        &above[above
            .iter()
            .rposition(|line| line.starts_with(MARKS) && !line.starts_with('⚠'))
            .unwrap_or(above.len())..],
    );
    match entry.strip_prefix("■ ") {
        _ if turn.iter().any(|line| is_status(line)) => {
            Reading::new(State::Working, "codex.status-line")
        }
        Some(error) if is_limit(error) => {
            Reading::trouble(State::Limited, "codex.limit-line", error)
        }
        Some(error) if !error.starts_with("Conversation interrupted") => {
            Reading::trouble(State::Error, "codex.error-line", error)
        }
        _ if entry.starts_with(['•', '◦']) && entry.contains(" Reconnecting to server…") => {
            Reading::trouble(
                State::Error,
                "codex.reconnecting",
                "Codex has lost its server and is reconnecting.",
            )
        }
        cut => Reading {
            was_cut_short: cut.is_some(),
            ..Reading::new(State::Idle, "codex.input-box")
        },
    }
}

fn dialog(lines: &[&str]) -> Option<Reading> {
    let (hint, width) = (last_paragraph(lines), menu::width(lines));
    let list = Menu::find(lines, width, Picking::Cursor);
    let is_last = list.cursor.is_some() && list.rows.end + 5 >= lines.len();
    let hinted = hint
        .split([' ', '/'])
        .any(|word| word.eq_ignore_ascii_case("enter") || word == "esc")
        && !hint.contains("Working (");
    if !(hinted || (is_last && list.choices.len() > 1)) {
        return None;
    }

    let above = &lines[..if is_last {
        list.rows.start
    } else {
        lines.len()
    }];
    let titled = |starts: &[&str]| {
        above.iter().rposition(|line| {
            starts
                .iter()
                .any(|start| line.trim_start().starts_with(start))
        })
    };
    let entry = above
        .iter()
        .rposition(|line| line.starts_with(MARKS) && (is_last || !line.starts_with('›')))
        .unwrap_or(0);
    let after_entry = above[entry..]
        .iter()
        .position(|line| line.is_empty())
        .filter(|_| entry > 0)
        .map_or(entry, |blank| entry + blank);
    let offers_yes = is_last
        && list
            .choices
            .iter()
            .any(|choice| choice.label.starts_with("Yes"));
    let (state, rule, start) = match titled(&["Would you like to", "Do you want to"])
        .filter(|row| *row >= entry)
    {
        _ if mentions(&hint, &["submit"]) => (
            State::Question,
            "codex.question",
            titled(&["Question "]).filter(|row| *row >= entry),
        ),
        title
            if offers_yes && (title.is_some() || hint.contains("to confirm or esc to cancel")) =>
        {
            (State::Permission, "codex.permission", title)
        }
        _ => (State::Menu, "codex.menu", None),
    };

    let shown = &above[start.unwrap_or(after_entry)..];
    let mut dialog = Menu {
        rows: shown.len()..shown.len(),
        ..if is_last { list } else { Menu::default() }
    }
    .dialog(shown);
    dialog.command = dialog
        .text
        .split_once("\n$ ")
        .map(|(_, command)| command.to_owned());
    let destination = dialog
        .text
        .split_once("Destination:")
        .and_then(|(_, rest)| rest.split("\n\n").next());
    dialog.file = destination.map(|rows| rows.lines().map(str::trim).collect());
    for choice in dialog
        .choices
        .iter_mut()
        .filter(|choice| choice.label == "None of the above")
    {
        choice.meaning = Meaning::FreeText;
        choice.keys.pop();
        choice.keys.push(Key::Tab);
    }
    Some(Reading::dialog(state, rule, dialog))
}
