//! Passwords that are known by what stands beside them: a user's name, or the heading of their column.

use std::ops::Range;

use super::looks::{self};
use super::masking::Masking;
use super::names::{self, Kind};
use super::values::{self, is_evident, stands_in};

/// A call with one of these in its name takes a user and then a password.
const CALLS: [&str; 7] = [
    "login",
    "auth",
    "connect",
    "client",
    "credential",
    "signin",
    "sign_in",
];
const CELL_MARKS: [char; 4] = ['|', '│', '\t', ','];

pub fn find(text: &str, masking: Masking) -> Vec<Range<usize>> {
    let mut found = in_columns(text);
    for mark in ["\", ", "', ", "\",\"", "','"] {
        found.extend(text.match_indices(mark).filter_map(|(at, _)| {
            argument(
                text,
                at + mark.trim_end_matches(['"', '\'']).len().max(2),
                masking,
            )
        }));
    }
    for (at, _) in text.match_indices('@') {
        found.extend(after_address(text, at, masking).or_else(|| before_host(text, at)));
    }
    found
}

/// The last of `login("alice", "…")`.
fn argument(text: &str, at: usize, masking: Masking) -> Option<Range<usize>> {
    let value = Some(values::read(text, at, &[], masking)).filter(|value| value.is_quoted)?;
    let (call, _) = looks::start_of_line(text, at).rsplit_once('(')?;
    let call = call.rsplit(' ').next()?.to_ascii_lowercase();
    let is_sure =
        call.ends_with("login") && !stands_in(value.text) && !names::is_mentioned(value.text);
    let is_password = is_sure || is_evident(value.text, Kind::Password);
    (is_password && CALLS.iter().any(|name| call.contains(name))).then_some(value.range)
}

/// `alice@example.com:…` and `alice@example.com / …`.
fn after_address(text: &str, at: usize, masking: Masking) -> Option<Range<usize>> {
    let line = looks::rest_of_line(text, at + 1);
    let rest = line.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '.' || c == '-');
    if !line[..line.len() - rest.len()].contains('.') {
        return None;
    }
    let rest = rest.trim_start_matches(['`', '*']);
    let password = rest.strip_prefix(" / ").or(rest.strip_prefix(':'))?;
    let value = values::read(text, at + 1 + line.len() - password.len(), &[], masking);
    // After a colon, a host can have a port or a path.
    let is_place = rest.starts_with(':')
        && (value.text.contains(['/', '.'])
            || value
                .text
                .trim_end_matches(|c: char| c.is_ascii_digit())
                .len()
                < 12
                && looks::is_wordy(value.text)
                && !value.text.contains(char::is_uppercase)
            || masking == Masking::Approval);
    let is_app_password = value.text.len() == 16 && looks::is_lowercase_word(value.text);
    (!is_place && (is_app_password || is_evident(value.text, Kind::Password)))
        .then_some(value.range)
}

/// Oracle's `scott/…@host`.
fn before_host(text: &str, at: usize) -> Option<Range<usize>> {
    let line = looks::start_of_line(text, at);
    let (_, password) = line.rsplit([' ', ':']).next()?.split_once('/')?;
    let is_oracle = ["oracle", "sqlplus", "impdp", "expdp"]
        .iter()
        .any(|word| line.contains(word));
    (is_oracle && !stands_in(password)).then_some(at - password.len()..at)
}

/// The cells under a secret's name, in a table or in CSV.
fn in_columns(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    let mut columns: Vec<Option<Kind>> = Vec::new();
    let mut start = 0;
    for line in text.split_inclusive('\n') {
        let mark = CELL_MARKS
            .into_iter()
            .find(|mark| line.len() < 1000 && line.contains(*mark));
        let cells: Vec<&str> = mark.map_or(Vec::new(), |mark| line.split(mark).collect());
        if cells.len() == columns.len() && columns.iter().any(Option::is_some) {
            let mut at = start;
            for (cell, kind) in cells.iter().zip(&columns) {
                let value = cell.trim_matches(is_padding);
                let first = at + cell.len() - cell.trim_start_matches(is_padding).len();
                if kind.is_some_and(|kind| is_evident(value, kind)) {
                    found.push(first..first + value.len());
                }
                at += cell.len() + mark.map_or(0, char::len_utf8);
            }
        } else if line.contains(char::is_alphanumeric) {
            columns = cells
                .iter()
                .map(|cell| heading(cell.trim_matches(is_padding)))
                .collect();
        }
        start += line.len();
    }
    found
}

fn is_padding(c: char) -> bool {
    c.is_whitespace() || "\"`*".contains(c)
}

fn heading(cell: &str) -> Option<Kind> {
    let is_name = cell.len() < 30
        && cell
            .chars()
            .all(|c| c.is_ascii_alphabetic() || c == ' ' || c == '_');
    names::kind_of(&Some(cell).filter(|_| is_name)?.replace(' ', "_"))
}
