//! Gemini CLI's screen. A dialog is a box at the bottom, drawn in place of the input line.

use crate::agent::limit::is_limit;
use crate::agent::menu::{self, Menu, Picking, flowed, is_rule, mentions};
use crate::model::{Choice, InputBox, Key, Meaning, Reading, Screen, State};

pub fn read(screen: &Screen) -> Reading {
    let lines = screen.lines();
    let frame = lines
        .iter()
        .rposition(|line| line.trim_start().starts_with('╰'));
    let rule = lines
        .iter()
        .rposition(|line| is_rule(line))
        .filter(|rule| frame.is_none_or(|frame| frame < *rule));
    let composed = rule
        .and_then(|rule| Some(conversation(&lines[..rule]).with_input(input(&lines[rule + 1..])?)));
    let framed = || dialog(&lines[..frame.filter(|frame| frame + 5 >= lines.len())?]);
    composed
        .or_else(framed)
        .unwrap_or(Reading::new(State::Unknown, "gemini.no-input-line"))
}

fn input(below: &[&str]) -> Option<InputBox> {
    let is_prompt = |line: &&str| {
        [" >", " !", " *"]
            .iter()
            .any(|mark| line == mark || line.starts_with(&format!("{mark} ")))
    };
    let start = below.iter().take(5).position(is_prompt)?;
    let rows = below[start..]
        .iter()
        .take_while(|line| !line.is_empty() && !line.starts_with(['▀', '─']));
    let text = rows
        .map(|line| line.get(3..).unwrap_or_default())
        .collect::<Vec<_>>()
        .join("\n");
    let shell_mode = below[start].starts_with(" !");
    Some(
        // Whatever its words, a hint stands two columns past the cursor.
        if text.starts_with("  ") && !text.starts_with("   ") {
            InputBox {
                suggestion: Some(text.trim().into()),
                shell_mode,
                ..InputBox::default()
            }
        } else {
            // With no list, what follows the input is the footer's two rows.
            let listed = below.get(start + 1..below.len() - 2).unwrap_or_default();
            let first = listed
                .iter()
                .find(|line| line.trim().contains("  "))
                .filter(|_| !text.contains([' ', '\n']));
            let completion = first.and_then(|line| menu::completion(&[line], ""));
            InputBox {
                draft: text,
                shell_mode,
                completion,
                ..InputBox::default()
            }
        },
    )
}

fn conversation(above: &[&str]) -> Reading {
    let status = above
        .iter()
        .rposition(|line| line.is_empty())
        .map_or(0, |blank| blank + 1);
    let is_spinner = |c: char| ('\u{2800}'..='\u{28ff}').contains(&c);
    let status_line = flowed(&above[status..]);
    if status_line.contains("(esc to cancel")
        || (status_line.starts_with(is_spinner) && !status_line.contains("Executing Hook"))
    {
        return Reading::new(State::Working, "gemini.status-line");
    }
    let last = above
        .iter()
        .rposition(|line| line.starts_with(['✦', '✕', '╭']) || line.starts_with(" > "));
    let entry = above[last.unwrap_or(above.len())..]
        .split(|line| line.is_empty())
        .next()
        .map(flowed)
        .unwrap_or_default();
    match entry.strip_prefix("✕ ") {
        Some(error) if is_limit(error) => {
            Reading::trouble(State::Limited, "gemini.limit-line", error)
        }
        Some(error) => Reading::trouble(State::Error, "gemini.error-line", error),
        None => {
            let was_cut_short = above[last.unwrap_or(0)..]
                .iter()
                .any(|line| line.starts_with("ℹ Request cancelled"));
            Reading {
                was_cut_short,
                ..Reading::new(State::Idle, "gemini.input-line")
            }
        }
    }
}

/// `lines` ends just above the box's bottom edge.
fn dialog(lines: &[&str]) -> Option<Reading> {
    let top = lines
        .iter()
        .rposition(|line| !line.trim_start().starts_with('│'))
        .map_or(0, |edge| edge + 1);
    let inside = |line: &'_ str| {
        line.trim()
            .trim_start_matches('│')
            .trim_end_matches('│')
            .trim_end()
            .to_owned()
    };
    let rows: Vec<String> = lines[top..]
        .iter()
        .map(|line| inside(line))
        .filter(|row| !matches!(row.trim(), "▲" | "▼"))
        .collect();
    let rows: Vec<&str> = rows.iter().map(String::as_str).collect();
    let (list, all) = (
        Menu::find(&rows, menu::width(lines).saturating_sub(2), Picking::Digit),
        flowed(&rows),
    );
    if list.cursor.is_none() && !mentions(&all, &["esc to", "enter to"]) {
        return None;
    }

    // The command or diff has a frame of its own.
    let framed: Vec<String> = rows
        .iter()
        .filter(|row| row.trim_start().starts_with('│'))
        .map(|row| inside(row))
        .collect();
    let scrolls =
        list.choices.len() > 1 && lines[top..].iter().any(|line| inside(line).trim() == "▼");
    let more = scrolls.then(|| {
        Choice::new(
            "More options…",
            Meaning::Expand,
            &vec![Key::Down; list.cursor.map_or(1, |cursor| list.choices.len() - cursor)],
        )
    });
    let mut dialog = list.submitted_by(&[Key::Tab]).dialog(&rows);
    dialog.choices.extend(more);
    let unframed = dialog
        .text
        .lines()
        .filter(|row| !row.starts_with(['╭', '╰']))
        .map(inside);
    // Ticks in the row of tabs come and go while the question stays the same.
    dialog.text = unframed
        .filter(|row| !row.starts_with('←'))
        .collect::<Vec<_>>()
        .join("\n");

    Some(
        if all.starts_with("Answer Questions")
            || mentions(&all, &["to switch questions", "to edit answers"])
        {
            // A question with no options has only a field, which already has the keys.
            if dialog.choices.len() == 1 && all.contains("Enter to submit") {
                dialog.choices = vec![Choice::new("Type your answer", Meaning::FreeText, &[])];
            }
            if dialog.choices.is_empty() && all.contains("Review your answers") {
                dialog
                    .choices
                    .push(Choice::new("Submit", Meaning::Submit, &[Key::Enter]));
            }
            Reading::dialog(State::Question, "gemini.question", dialog)
        } else if dialog.meaning(Meaning::Allow).is_some() {
            dialog.command = all.contains("Allow execution of").then(|| {
                framed
                    .iter()
                    .map(|row| row.trim())
                    .collect::<Vec<_>>()
                    .join("\n")
            });
            dialog.file = file(&dialog.text).filter(|_| dialog.command.is_none());
            dialog.shows_change = dialog.file.is_some();
            Reading::dialog(State::Permission, "gemini.permission", dialog)
        } else if is_limit(&dialog.text) {
            Reading {
                dialog: Some(dialog),
                ..Reading::trouble(State::Limited, "gemini.limit-dialog", &all)
            }
        } else {
            Reading::dialog(State::Menu, "gemini.menu", dialog)
        },
    )
}

/// From `? WriteFile  Writing to PATH` or `? Edit  PATH: old => new`.
fn file(text: &str) -> Option<String> {
    let heading = text
        .lines()
        .find_map(|line| line.trim().strip_prefix("? "))?;
    let about = heading.split_once("  ")?.1.trim();
    let written = about
        .strip_prefix("Writing to ")
        .or(about.strip_prefix("Create "));
    written
        .or_else(|| Some(about.split_once(": ")?.0))
        .map(str::to_owned)
}
