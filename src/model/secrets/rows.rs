//! Text with its rows put together again, for a secret that a screen has wrapped.

use std::ops::Range;

use super::looks::{is_lowercase_word, is_path, is_wordy};

/// Agents wrap their text this many columns short of the screen's edge, at most.
const MARGIN: usize = 14;
const NARROWEST: usize = 24;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Breaks {
    All,
    /// Those that seem to fall inside a word.
    Wrapped,
}

pub struct Joined {
    pub text: String,
    /// Where each piece starts, here and in the original.
    pieces: Vec<(usize, usize)>,
}

impl Joined {
    /// `None` if there is nothing to join.
    pub fn new(original: &str, breaks: Breaks) -> Option<Self> {
        let widest = original
            .lines()
            .map(|row| row.trim_end().chars().count())
            .filter(|width| *width < 600)
            .max()?;
        let mut joined = Self {
            text: String::new(),
            pieces: vec![(0, 0)],
        };
        let mut copied = 0;
        let mut row_start = 0;
        for (at, _) in original.match_indices('\n') {
            let row = original[row_start..at].trim_end_matches(is_frame);
            let next = without_gutter(&original[at + 1..]);
            let end = row_start + row.len();
            row_start = at + 1;
            let is_full = || row.chars().count() >= widest.saturating_sub(MARGIN).max(NARROWEST);
            let is_diff = original[at + 1..].starts_with(['+', '-'])
                && (row.starts_with(['+', '-', ' ']) || next.starts_with("- "));
            if end <= copied
                || is_diff
                || (breaks == Breaks::Wrapped && !(is_full() && continues(next)))
            {
                continue;
            }
            joined.text.push_str(&original[copied..end]);
            copied = original.len() - next.len();
            joined.pieces.push((joined.text.len(), copied));
        }
        if copied == 0 {
            return None;
        }
        joined.text.push_str(&original[copied..]);
        Some(joined)
    }

    /// Where these parts of the joined text are in the original, row by row.
    pub fn originals(&self, ranges: Vec<Range<usize>>) -> Vec<Range<usize>> {
        let mut originals = Vec::new();
        for range in ranges {
            let first = self
                .pieces
                .partition_point(|(start, _)| *start <= range.start)
                - 1;
            for (index, (start, original)) in self.pieces.iter().enumerate().skip(first) {
                if *start >= range.end {
                    break;
                }
                let end = self
                    .pieces
                    .get(index + 1)
                    .map_or(self.text.len(), |(next, _)| *next);
                originals.push(
                    original + range.start.max(*start) - start
                        ..original + range.end.min(end) - start,
                );
            }
        }
        originals
    }
}

fn is_frame(c: char) -> bool {
    matches!(c, ' ' | '\r' | '│' | '┃' | '║' | '⎿')
}

/// A diff's sign stands far in from the edge, after the place for a line's number.
fn without_gutter(row: &str) -> &str {
    let bare = row.trim_start_matches(is_frame);
    if row.len() - bare.len() < 6 {
        return bare;
    }
    bare.strip_prefix(['+', '-']).unwrap_or(bare)
}

/// Whether a row starts in the middle of something, and not with a word, a path or a setting.
fn continues(row: &str) -> bool {
    let end = row
        .find(|c: char| !c.is_ascii_alphanumeric() && !"_/+.~".contains(c))
        .unwrap_or(row.len());
    let (word, rest) = row.split_at(end);
    let word = word.trim_start_matches('+');
    let is_word = is_wordy(word)
        && (word.len() > 3 && !super::looks::is_hex(word) && !super::looks::has_digit(word));
    let is_command = (2..=8).contains(&word.len())
        && is_lowercase_word(&word.replacen(char::is_numeric, "", 1))
        && rest.starts_with(' ');
    let is_setting = word.len() > 1
        && is_wordy(word)
        && rest.starts_with(['=', ':'])
        && !rest.trim_start_matches('=').starts_with(['\n', ' ', '"']);
    !row.starts_with(['\n', '$', '#', '>'])
        && !row.starts_with("--")
        && !is_word
        && !is_command
        && !is_setting
        && !is_path(word)
}
