//! Claude Code's screen. Its own furniture starts in the first column and what the model says never does, so
//! quoted prompts cannot pass for real ones.

use super::{form, reader};
use crate::agent::limit::is_limit;
use crate::agent::menu::{
    self, Menu, Picking, flowed, is_rule, last_entry, last_paragraph, mentions,
};
use crate::model::{InputBox, Key, Meaning, Reading, Resume, Screen, State};

const SPINNERS: [char; 7] = ['·', '✢', '✳', '✶', '✻', '✽', '*'];
const BEHIND_DRAFT: &str = "send or clear your message";
const HINTS: [&str; 6] = [
    "esc to",
    "enter to",
    "to toggle",
    "tab to amend",
    "to navigate",
    BEHIND_DRAFT,
];

const JOB_LIST_KEYS: [&str; 4] = [
    "enter to open",
    "enter to return",
    "enter to create",
    "ctrl+x to remove",
];

pub fn read(screen: &Screen) -> Reading {
    let mut lines = screen.lines();
    let width = menu::width(&lines);
    // A named conversation draws its name under a dialog too.
    lines.pop_if(|line| name_in_rule(line).is_some());
    let Some((top, bottom)) = menu::ruled_box(&lines, &['❯', '!']) else {
        return reader::read(&lines)
            .or_else(|| dialog(&lines, width, false))
            .unwrap_or(Reading::new(State::Unknown, "claude.no-input-box"));
    };
    let footer = flowed(&lines[bottom + 1..]);
    // Text here would start a new conversation.
    if mentions(&footer, &JOB_LIST_KEYS) {
        return Reading::new(State::Unknown, "claude.job-list");
    }
    let mut input = menu::dim_input(&screen.rows[top + 1..bottom]);
    // The note about a stash ends a row, and a narrow screen can cut it short.
    input.can_stash = screen.has_styles()
        && !mentions(
            &footer,
            &[
                "draft s",
                "draft …",
                "draft…",
                "draf…",
                " dra…",
                " dr…",
                "· d…",
                "· …",
            ],
        );
    input.completion = menu::completion(&lines[bottom + 1..], "❯ /");
    dialog(&lines[..top], width, true)
        .unwrap_or_else(|| conversation(&lines[..top], &footer, &input))
        .with_input(input)
}

fn conversation(above: &[&str], footer: &str, input: &InputBox) -> Reading {
    let entry = flowed(last_entry(above));
    let spinning = entry.starts_with(SPINNERS) && {
        let words = last_entry(above)[0];
        words.contains('…') || mentions(words, &["retrying in", "waiting for"])
    };
    let remark = entry
        .rsplit_once('⎿')
        .map(|(_, remark)| remark.trim())
        .or(entry.strip_prefix("∷ "))
        .unwrap_or_default();

    if mentions(footer, &["esc to interrupt", "esc to int…"]) {
        Reading::new(State::Working, "claude.footer-interrupt")
    } else if spinning {
        Reading::new(State::Working, "claude.spinner")
    } else if let Some(reading) = limit(above, footer) {
        reading
    } else if mentions(
        remark,
        &["api error", "please run /login", "credit balance"],
    ) && !entry.starts_with(SPINNERS)
    {
        Reading::trouble(State::Error, "claude.error-line", remark)
    } else if input.suggestion.as_deref() == Some("Send a message to try again") {
        Reading::trouble(State::Error, "claude.try-again", &entry)
    } else {
        Reading {
            was_cut_short: remark.starts_with("Interrupted"),
            ..Reading::new(State::Idle, "claude.input-box")
        }
    }
}

/// A limit stands while only Claude Code's own notes, marked `∷`, follow the line that reported it.
fn limit(above: &[&str], footer: &str) -> Option<Reading> {
    let is_entry = |line: &&str| !line.is_empty() && !line.starts_with([' ', '∷']);
    let recent = flowed(&above[above.iter().rposition(is_entry).unwrap_or(0)..]);
    let remarks = recent.split(['⎿', '∷']).skip(1).map(str::trim);
    let last = remarks.clone().last().unwrap_or_default();
    // The first names the time zone, which later notes and the footer leave out.
    let said = recent
        .rsplit_once('⎿')
        .and_then(|(_, rest)| rest.split('∷').next())
        .map(str::trim)
        .filter(|said| is_limit(said));
    let said = said
        .or_else(|| remarks.clone().find(|remark| is_limit(remark)))
        .filter(|_| !recent.starts_with(SPINNERS));
    let (rule, words, resume) = if footer.contains("⚠ Usage limit reached") {
        (
            "claude.limit-footer",
            said.unwrap_or(footer),
            if footer.contains("automatically") {
                Resume::ByItself
            } else {
                Resume::Ours
            },
        )
    } else if last.starts_with("Automatic continue cancelled") {
        (
            "claude.limit-cancelled",
            said.unwrap_or(last),
            Resume::Cancelled,
        )
    } else {
        (
            "claude.limit-line",
            said.filter(|_| !mentions(last, &["limit reset ·", "api error", "interrupted"]))?,
            Resume::Ours,
        )
    };
    Some(Reading {
        resume,
        ..Reading::trouble(State::Limited, rule, words)
    })
}

/// The dialog that ends `lines`. One that is taller than the screen has lost its top rule.
fn dialog(lines: &[&str], width: usize, above_box: bool) -> Option<Reading> {
    let rule_before = |end: usize| lines[..end].iter().rposition(|line| is_rule(line));
    let mut start = rule_before(lines.len()).map_or(0, |rule| rule + 1);
    let is_furniture = |line: &&str| line.is_empty() || line.starts_with([' ', '╌']);
    let hint = last_paragraph(&lines[start..]).to_lowercase();
    let list = Menu::find(&lines[start..], width, Picking::Digit);
    let is_dialog = if above_box {
        lines[start..].iter().all(is_furniture)
            && (hint.contains(BEHIND_DRAFT) || (start > 0 && mentions(&hint, &HINTS)))
    } else {
        mentions(&hint, &HINTS)
            || (list.cursor.is_some()
                && list.rows.end + 2 > lines.len() - start
                && list.choices.len() > 1)
    };
    if !is_dialog {
        return None;
    }

    let heading = flowed(&lines[start..lines.len().min(start + 2)]);
    if heading.starts_with("MCP server") && heading.contains("requests") {
        return Some(Reading::dialog(
            State::Question,
            "claude.form",
            form::read(&lines[start..]),
        ));
    }
    let mut dialog = list
        .submitted_by(&[Key::Tab, Key::Enter])
        .dialog(&lines[start..]);
    if heading.starts_with("Would you like to proceed") && start > 0 {
        let question = start - 1;
        start = rule_before(question).map_or(0, |rule| rule + 1);
        dialog.text = format!(
            "{}\n{}",
            menu::unindented(&lines[start..question]),
            dialog.text
        );
    }
    dialog.text = dialog
        .text
        .lines()
        .map(|line| {
            if line.starts_with('╌') {
                "╌╌╌"
            } else {
                line
            }
        })
        .collect::<Vec<_>>()
        .join("\n");
    dialog.behind_draft = hint.contains(BEHIND_DRAFT);

    let offers = |start: &str| {
        dialog
            .choices
            .iter()
            .any(|choice| choice.label.starts_with(start))
    };
    let asks = mentions(
        &flowed(&[&dialog.text]),
        &["do you want to", "would you like to proceed", "╌╌╌"],
    );
    Some(
        if heading.starts_with("Ask ") || offers("Type something") || offers("Submit answers") {
            Reading::dialog(State::Question, "claude.question", dialog)
        } else if dialog.meaning(Meaning::Wait).is_some() {
            let said = lines[..start]
                .iter()
                .rposition(|line| is_limit(line))
                .map(|row| flowed(&lines[row..start - 1]));
            Reading {
                dialog: Some(dialog),
                ..Reading::trouble(
                    State::Limited,
                    "claude.limit-menu",
                    &said.unwrap_or_default(),
                )
            }
        } else if (offers("Yes") && (asks || start == 0)) || hint.contains("tab to amend") {
            dialog.command =
                (heading.starts_with("Bash command") || start == 0).then(|| command(&dialog.text));
            dialog.file = file(&dialog.text);
            dialog.shows_change = dialog.file.is_some() && dialog.text.contains("╌╌╌");
            Reading::dialog(State::Permission, "claude.permission", dialog)
        } else {
            Reading::dialog(State::Menu, "claude.menu", dialog)
        },
    )
}

/// What stands between the dotted rules. A row that continues a wrapped line starts with a space.
fn command(text: &str) -> String {
    let framed = text.rsplit("╌╌╌").nth(1).unwrap_or_default();
    let rows = framed.lines().map(|row| {
        row.trim_start()
            .strip_prefix("│ ")
            .unwrap_or(row.trim_start())
    });
    rows.collect::<Vec<_>>()
        .join("\n")
        .replace("\n ", " ")
        .trim()
        .to_owned()
}

/// The path between a heading such as `Edit file` and the change, which can wrap.
fn file(text: &str) -> Option<String> {
    let mut lines = text.lines().map(str::trim);
    let (_, after) = lines.next()?.split_once(" file")?;
    let path: String = lines
        .skip_while(|line| line.is_empty() || *line == "╌╌╌")
        .take_while(|line| !line.is_empty() && *line != "╌╌╌")
        .collect();
    let path = path
        .strip_prefix("Read(")
        .and_then(|call| call.strip_suffix(')'))
        .unwrap_or(&path);
    (!path.is_empty() && !after.starts_with('s')).then(|| path.to_owned())
}

fn name_in_rule(line: &str) -> Option<&str> {
    let name = line.trim_matches('─').trim();
    (is_rule(line) && !name.is_empty()).then_some(name)
}

pub fn conversation_name(screen: &Screen) -> Option<String> {
    screen
        .lines()
        .into_iter()
        .rev()
        .find_map(name_in_rule)
        .map(str::to_owned)
}

/// The list of background jobs has an input box too, and text in it starts another.
pub fn is_job_list(screen: &Screen) -> bool {
    let lines = screen.lines();
    let Some((top, bottom)) = menu::ruled_box(&lines, &['❯']) else {
        return false;
    };
    mentions(lines[top + 1], &["describe a task"])
        || mentions(&flowed(&lines[bottom + 1..]), &JOB_LIST_KEYS)
        || lines
            .iter()
            .take(6)
            .any(|line| line.contains("New sessions:"))
}
