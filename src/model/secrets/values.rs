//! Where a value ends, and whether it is a secret or only stands for one.

use std::ops::Range;

use super::looks::{
    self, has_digit, has_letter, is_generated, is_listed, is_lowercase_word, is_path, is_wordy,
};
use super::masking::Masking;
use super::names::{self, Kind};

const NOTHING: &str = "true false null none nil undefined yes no on off required optional string str text bytes bool \
    boolean int any empty unset hidden masked enabled disabled default auto password secret token unchanged changed updated rotated incorrect invalid missing expired accepted";
const STAND_INS: [&str; 11] = [
    "your",
    "example",
    "placeholder",
    "redacted",
    "xxxx",
    "****",
    "...",
    "…",
    "•",
    "replace",
    "_here",
];
const ALGORITHMS: &str =
    "sha md argon pbkdf base utf oauth aes hs rs es ed rsa x ipv tls http ec s pkcs python scram";

pub struct Value<'a> {
    pub text: &'a str,
    pub range: Range<usize>,
    pub is_quoted: bool,
}

/// The value that starts at `at`. Without quotes, it ends at a space or at one of `stops`.
pub fn read<'a>(text: &'a str, at: usize, stops: &[char], masking: Masking) -> Value<'a> {
    let line = looks::rest_of_line(text, at);
    let value = |start: usize, found: &'a str, is_quoted: bool| Value {
        text: found,
        range: at + start..at + start + found.len(),
        is_quoted,
    };
    for opener in ["\\\"", "\"", "'", "`", "b'", "b\"", "“", "**"] {
        if let Some(inside) = line.strip_prefix(opener) {
            let closer = if opener == "“" {
                "”"
            } else {
                opener.trim_start_matches('b')
            };
            // With no closing quote, the line has been cut or wrapped.
            let quoted = inside
                .split_once(closer)
                .map_or_else(|| first_word(inside), |(quoted, _)| quoted);
            return value(
                opener.len(),
                quoted.split("$(").next().unwrap_or_default(),
                true,
            );
        }
    }
    let word = first_word(line).split(stops).next().unwrap_or_default();
    let word = word.split("\\n").next().unwrap_or_default();
    let word = word.split(['"', '`']).next().unwrap_or_default();
    let word = before_command(word, masking);
    value(
        0,
        word.trim_end_matches([',', ';', '\'', '\\', ')', ']', '}', '.']),
        false,
    )
}

fn first_word(text: &str) -> &str {
    text.split(|c: char| c.is_whitespace() || c == '│')
        .next()
        .unwrap_or_default()
}

/// `abc;reboot` is a value and a command, and `abc;X7q` is one value.
fn before_command(word: &str, masking: Masking) -> &str {
    let is_operator = |at: usize, c: char| match c {
        ';' | '|' | '<' | '>' => true,
        '&' => masking == Masking::Approval || word[at..].starts_with("&&"),
        _ => word[at..].starts_with("$("),
    };
    let starts_command = |at: usize| {
        let rest = word[at..].trim_start_matches([';', '|', '<', '>', '&', '$', '(']);
        let name = rest
            .split([';', '|', '<', '>', '&', ')', '-', '='])
            .next()
            .unwrap_or_default();
        let name = name.trim_end_matches(|c: char| c.is_ascii_digit());
        is_lowercase_word(name)
            || name.starts_with(['/', '~', '.'])
            || (name.len() > 3 && is_wordy(name))
    };
    let end = word
        .char_indices()
        .find(|(at, c)| is_operator(*at, *c) && starts_command(*at));
    end.map_or(word, |(at, _)| &word[..at])
}

/// A variable, a template, a path or a word such as "none": anything but the secret itself.
pub fn stands_in(value: &str) -> bool {
    let is_variable = value.strip_prefix('$').is_some_and(|rest| {
        let name = rest
            .split(|c: char| !c.is_ascii_alphanumeric() && c != '_')
            .next()
            .unwrap_or_default();
        let is_named = !name.starts_with(|c: char| c.is_ascii_digit()) && is_wordy(name);
        rest.len() < 3 || is_named || !rest.contains(|c: char| c.is_ascii_lowercase())
    });
    let is_template = ["{{", "${", "#{", "%(", "<%"]
        .iter()
        .any(|mark| value.contains(mark))
        || [('<', '>'), ('{', '}'), ('[', ']'), ('%', '%')]
            .iter()
            .any(|(open, close)| {
                value.starts_with(*open) && (value.ends_with(*close) || is_wordy(value))
            });
    let lower = value.to_lowercase();
    let is_described = STAND_INS.iter().any(|word| lower.contains(word)) && !is_generated(value);
    let is_pattern = [".*", ".+", "[^", "\\("]
        .iter()
        .any(|start| value.starts_with(start));
    // As in `--secret id=npmrc` and `DB_PASSWORD=db-password:latest`, which name a secret.
    let is_reference = value.split_once(['=', ':']).is_some_and(|(name, rest)| {
        !rest.is_empty() && !has_digit(value) && is_wordy(name) && is_wordy(rest) && name.len() > 1
    });
    // As in `secrets.DB_PASSWORD`.
    let constant = value.rsplit('.').next().unwrap_or_default();
    let is_secret_name = constant.contains('_')
        && constant
            .chars()
            .all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_')
        && constant.chars().filter(char::is_ascii_digit).count() < 2
        && names::is_mentioned(constant);
    let is_flag = value.starts_with('-') && is_lowercase_word(&value.replace('-', ""));
    let is_elsewhere = value.contains("://")
        || ["arn:", "sha256:"]
            .iter()
            .any(|mark| lower.starts_with(mark))
        || is_path(value);
    value.len() < 4
        || is_variable
        || is_template
        || is_described
        || is_secret_name
        || is_flag
        || is_pattern
        || is_reference
        || is_elsewhere
        || is_listed(NOTHING, value)
}

/// A call, a field, a type or an index.
pub fn is_code(value: &str) -> bool {
    let value = value.trim_start_matches(['&', '*', '!', '@', '(', ':']);
    let end = value
        .find(|c: char| !c.is_ascii_alphanumeric() && c != '_')
        .unwrap_or(value.len());
    let (name, rest) = value.split_at(end);
    let is_reached_into = rest.starts_with(['(', '[', '<', '.'])
        || ["::", "?.", "->", "!("]
            .iter()
            .any(|mark| rest.starts_with(mark));
    let is_name = name.starts_with(|c: char| !c.is_ascii_digit())
        && (is_wordy(name) || is_lowercase_word(name));
    is_reached_into && is_name && (!rest.starts_with('.') || !is_generated(value))
}

/// Whether a value is a secret by its own looks, with only a name nearby to suggest so.
pub fn is_evident(value: &str, kind: Kind) -> bool {
    if value.contains(' ') || !value.is_ascii() || stands_in(value) || is_code(value) {
        return false;
    }
    // No name is this long with nothing to part its words.
    let is_unbroken = value.len() >= 24
        && value
            .chars()
            .all(|c| c.is_ascii_lowercase() || c.is_ascii_digit());
    if is_unbroken && has_digit(value) && has_letter(value) {
        return true;
    }
    match kind {
        Kind::Password => is_chosen_password(value) || (value.len() >= 10 && is_generated(value)),
        Kind::Token => value.len() >= 10 && is_generated(value) && has_letter(value),
        Kind::Maybe => value.len() >= 16 && is_generated(value) && has_letter(value),
    }
}

/// Such as `hunter2` or `Summer!24`, and not `sha256`, `30days`, `user_id2` or an address.
fn is_chosen_password(value: &str) -> bool {
    let has_symbol = value
        .trim_start_matches(['&', '*'])
        .trim_end_matches(['!', '?'])
        .contains(['!', '@', '#', '$', '%', '^', '&', '*']);
    let stem = value
        .split(|c: char| !c.is_ascii_alphabetic())
        .next()
        .unwrap_or_default();
    let is_name =
        value.contains(['_', '.', ':', '=']) && is_wordy(value) && !value.contains(['!', '#', '$']);
    let is_measure = stem.is_empty()
        && is_lowercase_word(value.trim_start_matches(|c: char| !c.is_ascii_alphabetic()));
    value.len() >= 6
        && has_letter(value)
        && (has_digit(value) || has_symbol)
        && !is_name
        && !is_measure
        && !(is_listed(ALGORITHMS, stem)
            && value.len() < 14
            && !value.contains(['!', '@', '#', '$'])
            && value.len() - stem.len() < 6)
}
