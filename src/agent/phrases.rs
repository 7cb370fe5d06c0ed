//! The words that a user has added for an agent, which outrank its rules.

use super::generic;
use super::menu::{self, Menu, Picking, flowed};
use crate::config::DeclaredAgent;
use crate::model::{Meaning, Reading, Screen, State};

/// How many rows at the end of a screen are searched. Higher up, the same words are history.
const ROWS: usize = 8;

pub fn mend(mut reading: Reading, screen: &Screen, own: &DeclaredAgent) -> Reading {
    let lines = screen.lines();
    let written: Vec<&str> = lines
        .iter()
        .copied()
        .filter(|line| !line.trim().is_empty())
        .collect();
    let end = flowed(&written[written.len().saturating_sub(ROWS)..]);
    let has = |text: &str, phrases: &[String]| {
        let text = text.to_lowercase();
        phrases
            .iter()
            .any(|words| !words.trim().is_empty() && text.contains(&words.to_lowercase()))
    };
    if reading.dialog.is_none() {
        let input = reading.input.clone();
        if has(&end, &own.dialog_phrases) {
            reading = generic::list(&lines).unwrap_or_else(|| {
                let tail = &lines[lines.len().saturating_sub(20)..];
                let list = Menu::find(tail, menu::width(&lines), Picking::Cursor);
                Reading::dialog(State::Permission, "settings.dialog", list.dialog(tail))
            });
        } else if has(&end, &own.working_phrases) {
            reading = Reading {
                input,
                ..Reading::new(State::Working, "settings.working")
            };
        } else if has(&end, &own.limit_phrases) {
            reading = Reading {
                input,
                ..Reading::trouble(State::Limited, "settings.limit", &end)
            };
        } else if has(&end, &own.idle_phrases) {
            reading = Reading {
                input,
                ..Reading::new(State::Idle, "settings.idle")
            };
        }
    }
    if let Some(input) = reading
        .input
        .as_mut()
        .filter(|input| own.hints.contains(&input.draft))
    {
        input.suggestion = Some(std::mem::take(&mut input.draft));
    }
    let Some(dialog) = &mut reading.dialog else {
        return reading;
    };
    for (labels, meaning) in [
        (&own.approve_labels, Meaning::Allow),
        (&own.deny_labels, Meaning::Deny),
    ] {
        let is_named = |label: &str| labels.iter().any(|own| own.eq_ignore_ascii_case(label));
        // An answer to a question can have the same words.
        if reading.state == State::Question
            || !dialog.choices.iter().any(|choice| is_named(&choice.label))
        {
            continue;
        }
        for choice in &mut dialog.choices {
            if is_named(&choice.label) {
                choice.meaning = meaning;
            } else if choice.meaning == meaning {
                choice.meaning = Meaning::Other;
            }
        }
        if meaning == Meaning::Allow {
            reading.state = State::Permission;
        }
    }
    reading
}
