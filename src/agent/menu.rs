//! Finds the options of a dialog, in the ways that terminal programs draw them.

use std::ops::Range;

use crate::model::{Choice, Dialog, InputBox, Key, Meaning, Row, text};

const CURSORS: [char; 7] = ['→', '❯', '›', '●', '>', '▶', '➜'];
const MOST_UNNUMBERED: usize = 12;

/// How an option is picked.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Picking {
    Digit,
    /// Arrows and Enter, where a digit sometimes picks and sometimes only moves.
    Cursor,
}

#[derive(Default)]
pub struct Menu {
    pub rows: Range<usize>,
    pub choices: Vec<Choice>,
    pub cursor: Option<usize>,
}

struct Item<'a> {
    row: usize,
    /// Where its text starts.
    column: usize,
    number: Option<u32>,
    pointed: bool,
    text: &'a str,
}

pub fn indent(line: &str) -> usize {
    line.chars().take_while(|c| *c == ' ').count()
}

pub fn width(lines: &[&str]) -> usize {
    lines
        .iter()
        .map(|line| line.chars().count())
        .max()
        .unwrap_or(0)
}

/// A horizontal line across the screen. What an agent says is indented, so it cannot draw one.
pub fn is_rule(line: &str) -> bool {
    line.starts_with("──") && line.ends_with('─')
}

pub fn mentions(text: &str, any: &[&str]) -> bool {
    let lower = text.to_lowercase();
    any.iter().any(|words| lower.contains(words))
}

/// The rows as one line.
pub fn flowed(lines: &[&str]) -> String {
    text::flow(&lines.join(" "))
}

/// The last rows that are not blank, as one line.
pub fn last_paragraph(lines: &[&str]) -> String {
    let end = lines
        .iter()
        .rposition(|line| !line.trim().is_empty())
        .map_or(0, |last| last + 1);
    let start = lines[..end]
        .iter()
        .rposition(|line| line.trim().is_empty())
        .map_or(0, |blank| blank + 1);
    flowed(&lines[start..end])
}

/// The last entry of a transcript: a row that starts in the first column, and those under it.
pub fn last_entry<'a>(lines: &'a [&'a str]) -> &'a [&'a str] {
    &lines[lines
        .iter()
        .rposition(|line| !line.is_empty() && indent(line) == 0)
        .unwrap_or(lines.len())..]
}

/// The rules above and below an input box that starts with one of `prompts`, if no rule follows them.
pub fn ruled_box(lines: &[&str], prompts: &[char]) -> Option<(usize, usize)> {
    let bottom = lines.iter().rposition(|line| is_rule(line))?;
    let top = lines[..bottom].iter().rposition(|line| is_rule(line))?;
    // Anything in the first column below it was printed later: the box is a leftover.
    let is_live = last_entry(&lines[bottom + 1..]).is_empty();
    (lines[top + 1].starts_with(prompts) && is_live).then_some((top, bottom))
}

/// A box whose rows start with a prompt and a space, and which draws what is not typed dim.
pub fn dim_input(rows: &[Row]) -> InputBox {
    let cells = || {
        rows.iter()
            .flat_map(|row| row.cells().skip(2))
            .filter(|(c, _)| !c.is_whitespace())
    };
    let lines: Vec<String> = rows
        .iter()
        .map(|row| row.text.trim_end().chars().skip(2).collect())
        .collect();
    let content = lines.join("\n").trim_end().to_owned();
    // The cursor covers the first character of a suggestion.
    let suggested = cells().any(|(_, style)| style.dim)
        && cells()
            .enumerate()
            .all(|(at, (_, s))| s.dim || (at == 0 && s.inverse));
    let shell_mode = rows.first().is_some_and(|row| row.text.starts_with('!'));
    let (draft, suggestion) = if suggested {
        (String::new(), Some(content))
    } else {
        (content, None)
    };
    InputBox {
        draft,
        suggestion,
        shell_mode,
        ..InputBox::default()
    }
}

/// The name, with any alias, on the first row that starts with `marker`.
pub fn completion(lines: &[&str], marker: &str) -> Option<String> {
    lines
        .iter()
        .find_map(|line| line.trim_start().strip_prefix(marker)?.split("  ").next())
        .map(str::to_owned)
}

/// Arrows from one position to another, then the key that picks.
pub fn travel(from: usize, to: usize, [back, forward]: [Key; 2], pick: Key) -> Vec<Key> {
    let mut keys = vec![if to < from { back } else { forward }; from.abs_diff(to)];
    keys.push(pick);
    keys
}

pub fn meaning(label: &str) -> Meaning {
    let label = label.to_lowercase();
    let starts = |any: &[&str]| any.iter().any(|start| label.starts_with(start));
    let agrees = starts(&["yes", "allow"]);
    match label.as_str() {
        "yes" | "allow" | "allow once" | "yes, proceed (y)" | "yes, manually approve edits" => {
            Meaning::Allow
        }
        _ if agrees && mentions(&label, &["this session", "these files"]) => Meaning::AllowSession,
        "no" | "reject" | "deny" | "decline" => Meaning::Deny,
        _ if starts(&["no, ", "no (", "don't trust"]) => Meaning::Deny,
        _ if starts(&[
            "type something",
            "type your own",
            "enter a custom",
            "tell claude what",
        ]) =>
        {
            Meaning::FreeText
        }
        _ if label == "stop" || starts(&["stop and wait"]) => Meaning::Wait,
        _ => Meaning::Other,
    }
}

fn item<'a>(row: usize, line: &'a str) -> Item<'a> {
    let body = line.trim_start();
    let after_cursor = body
        .strip_prefix(CURSORS)
        .filter(|rest| rest.starts_with(' '));
    let rest = after_cursor
        .unwrap_or(body)
        .trim_start()
        .trim_start_matches(['↑', '↓', '✔'])
        .trim_start();
    let split = rest.split_once(". ").or_else(|| rest.split_once(") "));
    let numbered =
        split.and_then(|(digits, text)| Some((digits.parse().ok().filter(|n| *n < 1000)?, text)));
    let text = numbered.map_or(rest, |(_, text)| text);
    let column = line[..line.len() - text.len()].chars().count();
    Item {
        row,
        column,
        number: numbered.map(|(number, _)| number),
        pointed: after_cursor.is_some(),
        text: text.trim(),
    }
}

impl Menu {
    /// The last list in `lines`, on a screen `width` columns wide.
    pub fn find(lines: &[&str], width: usize, picking: Picking) -> Self {
        let items: Vec<Item> = lines
            .iter()
            .enumerate()
            .map(|(row, line)| item(row, line))
            .collect();
        let (numbered, pointed) = (
            numbered(&items),
            items.iter().rposition(|item| item.pointed),
        );
        let is_above_cursor =
            pointed.is_some_and(|row| numbered.last().is_some_and(|last| last.row + 3 < row));
        let plain = unnumbered(&items, pointed);
        // A note under a list can start like a cursor.
        let is_note = plain.len() < 2 && numbered.iter().any(|item| item.pointed);
        let list = if numbered.len() > 1 && (!is_above_cursor || is_note) {
            numbered
        } else {
            plain
        };
        let (Some(first), cursor) = (list.first(), list.iter().position(|item| item.pointed))
        else {
            return Self {
                rows: lines.len()..lines.len(),
                ..Self::default()
            };
        };

        let mut end = first.row;
        let mut choices = Vec::new();
        for (index, item) in list.iter().enumerate() {
            let limit = list.get(index + 1).map_or(lines.len(), |next| next.row);
            let below = lines[item.row + 1..limit]
                .iter()
                .take_while(|line| !line.is_empty() && indent(line) >= item.column);
            end = item.row + 1 + below.count();
            let mut choice = describe(item, &lines[item.row..end], width);
            let digit = item
                .number
                .and_then(|number| char::from_digit(number, 10))
                .map(|digit| vec![Key::Char(digit)]);
            let pick = if choice.ticked.is_some() {
                Key::Char(' ')
            } else {
                Key::Enter
            };
            let arrows = cursor.map(|cursor| travel(cursor, index, [Key::Up, Key::Down], pick));
            choice.keys = if picking == Picking::Digit {
                digit.or(arrows)
            } else {
                arrows.or(digit)
            }
            .unwrap_or_default();
            choices.push(choice);
        }
        // A text field that has the cursor takes digits as text.
        if let Some(field) = cursor
            .filter(|at| picking == Picking::Digit && choices[*at].meaning == Meaning::FreeText)
        {
            for (index, choice) in choices.iter_mut().enumerate() {
                choice.keys = if index == field {
                    Vec::new()
                } else {
                    travel(field, index, [Key::Up, Key::Down], Key::Enter)
                };
            }
        }

        Self {
            rows: first.row..end,
            choices,
            cursor,
        }
    }

    /// Adds the way on from a list of check boxes.
    pub fn submitted_by(mut self, keys: &[Key]) -> Self {
        if self.choices.iter().any(|choice| choice.ticked.is_some()) {
            self.choices
                .push(Choice::new("Done", Meaning::Submit, keys));
        }
        self
    }

    /// The dialog whose text is all that stands above the list.
    pub fn dialog(self, lines: &[&str]) -> Dialog {
        Dialog {
            text: unindented(&lines[..self.rows.start]),
            choices: self.choices,
            cursor: self.cursor,
            ..Dialog::default()
        }
    }
}

pub fn unindented(lines: &[&str]) -> String {
    let margin = lines
        .iter()
        .filter(|line| !line.is_empty())
        .map(|line| indent(line))
        .min()
        .unwrap_or(0);
    let lines: Vec<&str> = lines
        .iter()
        .map(|line| line.get(margin..).unwrap_or_default())
        .collect();
    lines.join("\n").trim_matches('\n').to_owned()
}

/// From the last numbered row up, for as long as the numbers count down in the same column.
fn numbered<'a>(items: &'a [Item<'a>]) -> Vec<&'a Item<'a>> {
    let mut list: Vec<&Item> = Vec::new();
    for item in items.iter().rev().filter(|item| item.number.is_some()) {
        match list.last() {
            Some(below) if item.column > below.column + 1 => {}
            Some(below) if item.number.map(|number| number + 1) != below.number => break,
            _ => list.push(item),
        }
    }
    list.reverse();
    list
}

/// The rows in line with the cursor's, if they are few and only a hint follows them.
fn unnumbered<'a>(items: &'a [Item<'a>], pointed: Option<usize>) -> Vec<&'a Item<'a>> {
    let Some(pointed) = pointed else {
        return Vec::new();
    };
    let column = items[pointed].column;
    let is_scroll_mark = |item: &Item| {
        item.text
            .strip_suffix(" more")
            .is_some_and(|count| count.parse::<u32>().is_ok())
    };
    let belongs = |item: &Item| !item.text.is_empty() && item.column >= column;
    let start = items[..pointed]
        .iter()
        .rposition(|item| !belongs(item))
        .map_or(0, |row| row + 1);
    let end = items[pointed..]
        .iter()
        .position(|item| !belongs(item))
        .map_or(items.len(), |row| pointed + row);
    let list: Vec<&Item> = items[start..end]
        .iter()
        .filter(|item| item.column == column && !is_scroll_mark(item))
        .collect();
    let more_below = items[end..]
        .iter()
        .any(|item| !item.text.is_empty() && item.column == column);
    // With two lists, nothing shows which would get the keys. A prompt is never indented.
    let has_rival = column > 2
        && items[..pointed]
            .iter()
            .any(|item| item.pointed && item.column == column);
    if list.len() > MOST_UNNUMBERED || more_below || has_rival {
        Vec::new()
    } else {
        list
    }
}

/// Tells a label that wrapped from the description under it or beside it.
fn describe(item: &Item, rows: &[&str], width: usize) -> Choice {
    let boxed = item
        .text
        .strip_prefix('[')
        .and_then(|rest| rest.split_once("] "))
        .filter(|(mark, _)| mark.chars().count() == 1);
    let text = boxed.map_or(item.text, |(_, text)| text);
    let (label, detail) = text.split_once("  ").unwrap_or((text, ""));
    let (mut label, mut detail) = (label.to_owned(), detail.to_owned());
    for pair in rows.windows(2) {
        let next_word = pair[1]
            .split_whitespace()
            .next()
            .unwrap_or_default()
            .chars()
            .count();
        let wrapped = detail.is_empty() && pair[0].chars().count() + next_word + 5 > width;
        let part = if wrapped { &mut label } else { &mut detail };
        *part = format!("{part} {}", pair[1]);
    }
    let label = text::flow(&label);
    let ticked = boxed.map(|(mark, _)| mark != " ");
    Choice {
        meaning: meaning(&label),
        label,
        detail: text::flow(&detail),
        ticked,
        keys: Vec::new(),
    }
}
