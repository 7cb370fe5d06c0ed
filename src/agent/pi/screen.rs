//! Pi's screen. Its editor stands between two rules, and so does a dialog, which takes its place.

use crate::agent::generic;
use crate::agent::limit::is_limit;
use crate::agent::menu::{self, is_rule, last_paragraph, mentions};
use crate::model::{Dialog, InputBox, Reading, Screen, State};

/// What a dialog says of its keys, on its last row.
const HINTS: [&str; 4] = ["enter select", "enter submit", " cancel", " navigate"];

pub fn read(screen: &Screen) -> Reading {
    let lines = screen.lines();
    let Some(rows) = generic::last_frame(&lines)
        .filter(|rows| rows.start > 0 && !rows.is_empty() && is_rule(lines[rows.end]))
    else {
        return Reading::new(State::Unknown, "pi.no-editor");
    };
    let inside = &lines[rows.clone()];
    // A dialog starts with an empty row, and its rows are indented.
    if inside.len() > 2 && inside[0].is_empty() && mentions(&last_paragraph(inside), &HINTS) {
        let unread = Dialog {
            text: menu::unindented(inside),
            ..Dialog::default()
        };
        let reading = generic::list(&lines).unwrap_or(Reading::dialog(State::Menu, "", unread));
        return Reading {
            rule: "pi.dialog",
            ..reading
        };
    }
    let said = last_paragraph(&lines[..rows.start - 1]);
    let reading = if generic::has_spinner(lines[rows.start - 1]) || generic::has_spinner(&said) {
        Reading::new(State::Working, "pi.spinner")
    } else if said.starts_with("Error: ") && is_limit(&said) {
        Reading::trouble(State::Limited, "pi.limit", &said)
    } else if said.starts_with("Error: ") {
        Reading::trouble(State::Error, "pi.error", &said)
    } else {
        Reading {
            was_cut_short: said == "Operation aborted",
            ..Reading::new(State::Idle, "pi.editor")
        }
    };
    let input = InputBox {
        draft: inside.join("\n").trim().to_owned(),
        completion: menu::completion(&lines[rows.end..], "→ "),
        ..Default::default()
    };
    reading.with_input(input)
}
