//! The exact values of a session's secrets. They cannot be serialised or printed.

use std::collections::BTreeSet;
use std::ops::Range;

use super::looks::{has_digit, has_letter, is_generated, is_listed, is_wordy};
use super::masking::Masking;
use super::names::{self, Kind};
use super::rules::by_rules;
use super::values::stands_in;

const MOST: usize = 1000;
/// A screen can cut a value short. This much of its start is enough to know it by.
const START: usize = 10;
/// As passwords these are common, and everywhere else they are words.
const WORDS: &str = "postgres postgresql changeme password localhost development production username database \
    administrator minioadmin wordpress rabbitmq keycloak";
/// In a secret file, the values of all other names are secret.
const SETTINGS: &str = "host hostname port env environment url uri endpoint domain origin origins region zone user \
    username email from db database schema bucket level mode type driver provider model locale timezone tz title \
    prefix project app options opts hosts format scheme connection queue channel stage description";

#[derive(Clone, Default)]
pub struct Known(BTreeSet<String>);

impl Known {
    pub fn add_variable(&mut self, name: &str, value: &str) {
        let is_named = match names::kind_of(name) {
            Some(Kind::Maybe) => is_generated(value),
            kind => kind.is_some(),
        };
        if is_named && !stands_in(value) {
            self.add(value);
        }
        self.add_found(&format!("{name}={value}"));
    }

    /// Takes the text of a file that holds secrets.
    pub fn add_file(&mut self, text: &str) {
        let text = text.trim_start_matches('\u{feff}');
        self.add_found(text);
        if !text.trim().contains([' ', '\n', '=']) {
            self.add(text.trim());
        }
        for (name, value) in settings(text) {
            let is_plain = names::is_public(name) || is_listed(SETTINGS, &names::last_word(name));
            let is_named = names::kind_of(name).is_some();
            if !stands_in(value)
                && (is_named || (!is_plain && value.len() >= 8 && has_letter(value)))
            {
                self.add(value);
            }
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn add_all(&mut self, other: &Self) {
        self.0.extend(
            other
                .0
                .iter()
                .take(MOST.saturating_sub(self.0.len()))
                .cloned(),
        );
    }

    fn add_found(&mut self, text: &str) {
        for secret in by_rules(text, Masking::Text) {
            self.add(&text[secret]);
        }
    }

    /// Each of its lines counts, and a screen that wraps it at a space drops that space.
    fn add(&mut self, value: &str) {
        for line in value
            .split('\n')
            .flat_map(|line| line.split("\\n"))
            .map(str::trim)
        {
            let is_distinct =
                line.len() >= 8 || (line.len() >= 6 && has_digit(line) && has_letter(line));
            if !is_distinct
                || line.starts_with("-----")
                || is_listed(WORDS, line)
                || self.0.len() >= MOST
            {
                continue;
            }
            let wrapped = line
                .match_indices(' ')
                .take(24)
                .map(|(at, _)| [&line[..at], &line[at + 1..]].concat());
            self.0.extend(wrapped.chain([line.to_owned()]));
        }
    }

    pub(super) fn places(&self, text: &str, masking: Masking) -> Vec<Range<usize>> {
        let counts = |value: &&String| match masking {
            Masking::Text | Masking::Known => true,
            // A value that reads as a name can be that of a database or a folder too.
            Masking::Approval => {
                is_generated(value) || has_digit(value) || value.contains(['!', '@', '#', '%'])
            }
            Masking::Revealed => false,
        };
        self.0
            .iter()
            .filter(counts)
            .flat_map(|value| places(text, value))
            .collect()
    }
}

pub fn places<'a>(text: &'a str, value: &'a str) -> impl Iterator<Item = Range<usize>> {
    let is_word = is_wordy(value) && value.len() < 16;
    let start = &value[..value.ceil_char_boundary(START)];
    text.match_indices(start).filter_map(move |(at, _)| {
        let same = text[at..]
            .chars()
            .zip(value.chars())
            .take_while(|(shown, real)| shown == real);
        let end = at + same.map(|(c, _)| c.len_utf8()).sum::<usize>();
        let is_whole = end - at == value.len();
        let is_cut = !text[end..].starts_with(|c: char| c.is_alphanumeric())
            && (text[end..].starts_with('…') || is_generated(&text[at..end]));
        let is_inside_word = text[..at].ends_with(char::is_alphanumeric)
            && text[end..].starts_with(char::is_alphanumeric);
        ((is_whole && !(is_word && is_inside_word)) || (!is_whole && is_cut)).then_some(at..end)
    })
}

/// The names and the values in dotenv, YAML, TOML or JSON. A value in quotes can take several lines.
fn settings(text: &str) -> Vec<(&str, &str)> {
    let mut settings = Vec::new();
    let mut rest = text;
    while !rest.is_empty() {
        let (line, mut next) = rest.split_once('\n').unwrap_or((rest, ""));
        if let Some(at) = line
            .find(['=', ':'])
            .filter(|_| !line.trim_start().starts_with('#'))
        {
            let name = line[..at]
                .trim()
                .trim_start_matches("export ")
                .trim_matches('"');
            let value = rest[at + 1..].trim_start_matches([' ', '\t']);
            let quoted = value
                .strip_prefix(['"', '\''])
                .and_then(|inside| inside.split_once(&value[..1]));
            if let Some((_, after)) = quoted {
                next = after.split_once('\n').map_or("", |(_, next)| next);
            }
            let bare = || line[at + 1..].split(" #").next().unwrap_or_default().trim();
            settings.push((name, quoted.map_or_else(bare, |(value, _)| value)));
        }
        rest = next;
    }
    settings
}
