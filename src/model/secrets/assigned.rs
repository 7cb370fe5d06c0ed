//! The value that goes with a secret's name: in settings, code, flags, tables and prose.

use std::ops::Range;

use super::looks::{
    self, has_digit, has_letter, is_generated, is_listed, is_lowercase_word, is_wordy,
};
use super::masking::Masking;
use super::names::{self, Kind};
use super::values::{self, Value, is_code, is_evident, stands_in};

const CLOSERS: [char; 6] = ['"', '\'', '`', '\\', ']', '*'];
const SCHEMES: &str =
    "basic bearer token digest bot apikey api-key key oauth ssws splunk negotiate";
/// In prose, one of these leads from the name to its value.
const LINKS: &str = "is was to be as now by are use with = == === -> → => | │ / || ?? or - —";
const OTHER_THINGS: &str = "user username account host line code port for";

/// How sure the syntax is that what follows is data, and not code.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Syntax {
    /// `NAME=value`, a flag, a query or an element.
    Data,
    /// `name: value` or `name = value`, which code has too.
    Either,
    /// Only a value in quotes counts.
    Quoted,
}

pub fn find(text: &str, masking: Masking) -> Vec<Range<usize>> {
    let mut found: Vec<Range<usize>> = Vec::new();
    for name in looks::runs(text, names::is_name_byte) {
        if found.last().is_some_and(|last| last.contains(&name.start)) {
            continue;
        }
        let Some(kind) = kind_at(text, &name) else {
            continue;
        };
        let mention = Mention {
            text,
            name,
            kind,
            masking,
        };
        match mention.assigned().or_else(|| mention.nearby()) {
            Some(value) => found.push(value),
            None => found.extend(mention.on_next_lines()),
        }
    }
    found
}

/// A name can be two words, as in "API key" and "recovery codes".
fn kind_at(text: &str, name: &Range<usize>) -> Option<Kind> {
    let word = &text[name.clone()];
    if !is_listed("key code codes phrase pass pwd", word) {
        return names::kind_of(word);
    }
    let before = looks::start_of_line(text, name.start);
    let earlier = before
        .strip_suffix(' ')
        .and_then(|before| before.rsplit(' ').next())
        .unwrap_or_default();
    let after = &text[name.end..];
    match word.to_ascii_lowercase().as_str() {
        "key" => names::kind_of(&format!("{earlier}_key")),
        // Alone they are a verb, a test's result and a command.
        "pass" | "pwd" => (after.starts_with('=')
            || (word != "PASS" && after.trim_start_matches(CLOSERS).starts_with(':')))
        .then_some(Kind::Password),
        _ => is_listed("recovery backup seed pass secret", earlier).then_some(Kind::Password),
    }
}

struct Mention<'a> {
    text: &'a str,
    name: Range<usize>,
    kind: Kind,
    masking: Masking,
}

impl Mention<'_> {
    fn name(&self) -> &str {
        &self.text[self.name.clone()]
    }

    fn is_constant(&self) -> bool {
        !self.name().contains(|c: char| c.is_ascii_lowercase())
    }

    fn assigned(&self) -> Option<Range<usize>> {
        let near = looks::ahead(self.text, self.name.end);
        let (syntax, rest) = self.link(near)?;
        let rest = rest.trim_start_matches([' ', '\t']);
        let rest = match rest.split_once(' ') {
            Some((scheme, rest)) if is_listed(SCHEMES, scheme.trim_start_matches(CLOSERS)) => rest,
            _ => rest,
        };
        let at = self.name.end + near.len() - rest.len();
        if let Some(phrase) = self.seed_phrase(at) {
            return Some(phrase);
        }
        let stops: &[char] = match self.text[..self.name.start].chars().next_back() {
            Some('?' | '&') => &['&', '#'],
            Some(';') => &[';'],
            Some('<') => &['<'],
            Some('{') => &['}'],
            // The replacement in a script for sed.
            Some('/') if looks::start_of_line(self.text, at).contains("s/") => &['/'],
            Some('|') => &['|'],
            Some('#') if looks::start_of_line(self.text, at).contains("s#") => &['#'],
            _ => &[],
        };
        let value = values::read(self.text, at, stops, self.masking);
        self.is_secret(&value, syntax).then_some(value.range)
    }

    /// What joins the name to a value, and the text from there on.
    fn link<'t>(&self, after: &'t str) -> Option<(Syntax, &'t str)> {
        let rest = without_pairing(after).trim_start_matches(CLOSERS);
        let rest = without_default(rest);
        let bare = rest.trim_start_matches([' ', '\t']);
        let before = &self.text[..self.name.start];
        if bare.starts_with("==") || bare.starts_with("::") {
            return None;
        }
        if let Some(rest) = rest.strip_prefix(":-").filter(|_| before.ends_with("${")) {
            return Some((Syntax::Data, rest));
        }
        if let Some(rest) = ["=>", ":=", "?="]
            .iter()
            .find_map(|mark| bare.strip_prefix(mark))
        {
            return Some((Syntax::Either, rest));
        }
        if let Some(rest) = rest.strip_prefix('=') {
            let is_data = self.is_constant()
                || self.name().contains(['-', '.'])
                || before.ends_with(['?', '&', ';']);
            // A space makes the value empty, and what follows a command.
            return (!rest.starts_with(' ') || !is_data).then_some((
                if is_data {
                    Syntax::Data
                } else {
                    Syntax::Either
                },
                rest,
            ));
        }
        if let Some(rest) = bare.strip_prefix(['=', ':']) {
            return Some((Syntax::Either, without_type(rest.trim_start_matches("** "))));
        }
        if let Some(rest) = rest.strip_prefix('>').filter(|_| before.ends_with('<')) {
            return Some((Syntax::Data, rest));
        }
        if self.name().starts_with('-') && after.starts_with(' ') {
            return Some((Syntax::Data, bare));
        }
        let told = ["is ", "to ", "BY ", "by "]
            .iter()
            .find_map(|word| bare.strip_prefix(word));
        let listed = self.is_constant().then(|| bare.trim_start_matches(','));
        told.or(listed).map(|rest| (Syntax::Quoted, rest))
    }

    fn is_secret(&self, value: &Value, syntax: Syntax) -> bool {
        let text = value.text;
        if is_evident(text, self.kind) && (value.is_quoted || syntax != Syntax::Quoted) {
            return true;
        }
        if stands_in(text) || self.kind == Kind::Maybe {
            return false;
        }
        let is_label = names::is_mentioned(text) && !has_digit(text);
        let is_constant_name = !text.contains(|c: char| c.is_lowercase() || c.is_ascii_digit());
        if self.kind == Kind::Token {
            let is_data = syntax == Syntax::Data
                || (syntax == Syntax::Either
                    && (value.is_quoted
                        || (has_digit(text) && !text.contains('_') && !names::is_mentioned(text))));
            let is_odd = has_digit(text) || (self.is_constant() && !is_label && !is_constant_name);
            return is_data && text.len() >= 8 && is_odd && !text.contains(' ') && !is_code(text);
        }
        match (syntax, value.is_quoted) {
            (_, true) if text.contains(' ') => {
                !is_label && is_phrase(text) && syntax != Syntax::Quoted
            }
            (Syntax::Quoted, true) => !is_label && !is_constant_name,
            (_, true) => !is_label || self.is_constant() || text.contains('-'),
            (Syntax::Data, false) => {
                !(is_code(text) || (is_label && is_constant_name && has_letter(text)))
            }
            (Syntax::Either, false) => self.is_bare_password(value) && !is_label,
            (Syntax::Quoted, false) => false,
        }
    }

    /// `password: swordfish`, which ends its line as no field or variable would.
    fn is_bare_password(&self, value: &Value) -> bool {
        let text = value.text;
        let ends_line = looks::rest_of_line(self.text, value.range.end)
            .trim_matches([' ', '│'])
            .is_empty();
        let is_variable = text.contains(['_', '.', '(', '[', '<'])
            || (!is_lowercase_word(text) && !text.contains('-') && has_letter(text));
        let is_code_style = looks::ahead(self.text, self.name.end).starts_with(" =");
        ends_line
            && !is_variable
            && (text.len() >= 8 || !has_letter(text) || self.is_constant())
            && !(is_code_style && self.masking == Masking::Approval)
    }

    /// The twelve or more words that stand for a wallet's key.
    fn seed_phrase(&self, at: usize) -> Option<Range<usize>> {
        if !is_listed("mnemonic phrase seed", &names::last_word(self.name())) {
            return None;
        }
        let line = looks::rest_of_line(self.text, at);
        let phrase = line.trim_start_matches(CLOSERS);
        let start = at + line.len() - phrase.len();
        let phrase = phrase
            .split(|c: char| !c.is_ascii_lowercase() && c != ' ')
            .next()?;
        (phrase.split_whitespace().count() >= 12).then_some(start..start + phrase.len())
    }

    /// A value within the next few words of the line.
    fn nearby(&self) -> Option<Range<usize>> {
        let line = looks::rest_of_line(self.text, self.name.end);
        // A name in a path, or in a test's name, is followed by no value.
        if line.starts_with(['/', '.'])
            || line.starts_with("::")
            || self.name().contains('.') && !line.starts_with([' ', '"', '\'', '('])
        {
            return None;
        }
        let mut earlier = "";
        for word in looks::runs(line, |byte| !b" \t(,".contains(&byte)).take(9) {
            let is_linked = earlier.is_empty()
                || is_listed(LINKS, earlier)
                || is_listed(SCHEMES, earlier)
                || earlier.ends_with(':');
            let is_of_another =
                names::is_public(earlier) || is_listed(OTHER_THINGS, earlier.trim_end_matches(':'));
            let value = values::read(self.text, self.name.end + word.start, &[], self.masking);
            let kind = if earlier == "/" {
                Kind::Password
            } else {
                self.kind
            };
            let is_striking = value.text.len() >= 10
                && !is_wordy(value.text)
                && !looks::is_hex(value.text)
                && kind == Kind::Password;
            let is_operand =
                self.masking == Masking::Approval && !value.is_quoted && !is_generated(value.text);
            let is_own_pair = value.text.trim_end_matches('=').contains('=');
            if (is_linked || is_striking)
                && !is_of_another
                && !is_operand
                && !is_own_pair
                && is_evident(value.text, kind)
            {
                return Some(value.range);
            }
            earlier = line[word].trim_matches(|c| CLOSERS.contains(&c) || c == ')');
            if earlier.ends_with([';', '.']) || earlier == "&&" {
                break;
            }
        }
        None
    }

    /// Values that stand alone on the lines below, as a command's output or a list does.
    fn on_next_lines(&self) -> Vec<Range<usize>> {
        let mut found = Vec::new();
        let mut lines = looks::ahead(self.text, self.name.end).split_inclusive('\n');
        let mut at = self.name.end + lines.next().map_or(0, str::len);
        for line in lines {
            let bare = line.trim_start_matches(|c: char| c.is_whitespace() || "│⎿•".contains(c));
            let bare = match bare.split_once(' ') {
                Some((mark, rest))
                    if matches!(mark, "-" | "*") || (mark.len() <= 3 && mark.ends_with('.')) =>
                {
                    rest
                }
                _ => bare,
            };
            let value = values::read(self.text, at + line.len() - bare.len(), &[], self.masking);
            at += line.len();
            if bare.is_empty() || bare.starts_with("```") {
                continue;
            }
            let is_alone =
                bare.trim_end_matches([' ', '│', '\r', '\n']).len() <= value.text.len() + 3;
            let is_setting =
                value.text.trim_end_matches('=').contains('=') || value.text.ends_with([':', '$']);
            let may_be_command = self.masking == Masking::Approval && !is_generated(value.text);
            // What `echo $TOKEN` prints is that token, however it looks.
            let kind = if self.is_constant() && self.kind == Kind::Token {
                Kind::Password
            } else {
                self.kind
            };
            if !is_alone || is_setting || may_be_command || !is_evident(value.text, kind) {
                break;
            }
            found.push(value.range);
        }
        found
    }
}

/// Past the `value` of `name: X`, `value: …` and of `key="X" value="…"`.
fn without_pairing(after: &str) -> &str {
    let next = after.trim_start_matches(|c: char| c.is_whitespace() || "\"',+".contains(c));
    let rest = next.strip_prefix("value").or(next.strip_prefix("Value"));
    rest.filter(|rest| rest.starts_with([':', '=', '"']))
        .unwrap_or(after)
}

/// Past the `[None]` of a prompt.
fn without_default(after: &str) -> &str {
    let rest = after
        .strip_prefix(" [")
        .and_then(|rest| rest.split_once(']'));
    rest.map(|(_, rest)| rest)
        .filter(|rest| rest.starts_with(':'))
        .unwrap_or(after)
}

/// Past the type of `name: str = "…"`.
fn without_type(after: &str) -> &str {
    match after.split_once(" = ") {
        Some((kind, rest)) if kind.len() < 24 && !kind.contains(['\n', ',', '"']) => rest,
        _ => after,
    }
}

/// Several plain words, which cannot be a command with anything to act on.
fn is_phrase(text: &str) -> bool {
    let is_plain =
        |word: &str| word.len() > 2 && word.chars().all(|c| c.is_alphanumeric() || c == '!');
    text.split(' ').all(is_plain) && text.split(' ').count() >= 3
}
