//! The secret scanner. Only a secret's own characters are replaced, one for one, so the syntax
//! around it stays readable and the offsets of formats stay right.

mod assigned;
mod commands;
mod known;
mod logins;
mod looks;
mod masking;
mod names;
mod random;
mod rows;
mod rules;
mod shapes;
#[cfg(test)]
mod tests;
mod values;

use std::ops::Range;
use std::sync::OnceLock;

pub use known::Known;
pub use masking::Masking;
use rows::{Breaks, Joined};
use rules::by_rules;

const DOT: char = '•';

static OWN_SECRET: OnceLock<String> = OnceLock::new();

/// Hides this exact text too, whatever its shape and whoever asks.
pub fn mask_also(secret: &str) {
    if !secret.is_empty() {
        OWN_SECRET.get_or_init(|| secret.to_owned());
    }
}

pub fn holds_own_secret(bytes: &[u8]) -> bool {
    OWN_SECRET
        .get()
        .is_some_and(|own| bytes.utf8_chunks().any(|chunk| chunk.valid().contains(own)))
}

/// For text that belongs to no session.
pub fn mask(text: &str) -> String {
    mask_with(text, Masking::Text, &Known::default())
}

pub fn mask_with(text: &str, masking: Masking, known: &Known) -> String {
    let mut secrets = find(text, masking, known);
    secrets.sort_unstable_by_key(|secret| secret.start);
    let mut masked = String::with_capacity(text.len());
    let mut done = 0;
    for secret in secrets {
        if secret.end <= done {
            continue;
        }
        let start = secret.start.max(done);
        masked.push_str(&text[done..start]);
        masked.extend(text[start..secret.end].chars().map(hidden));
        done = secret.end;
    }
    masked + &text[done..]
}

pub fn holds_secret(text: &str, known: &Known) -> bool {
    !find(text, Masking::Text, known).is_empty()
}

fn hidden(c: char) -> char {
    if c.is_whitespace() || c.len_utf16() > 1 {
        c
    } else {
        DOT
    }
}

fn find(text: &str, masking: Masking, known: &Known) -> Vec<Range<usize>> {
    let exact = |text: &str| {
        let own = OWN_SECRET
            .get()
            .into_iter()
            .flat_map(|own| known::places(text, own));
        own.chain(known.places(text, masking)).collect::<Vec<_>>()
    };
    let mut found = exact(text);
    let has_values = OWN_SECRET.get().is_some() || !known.is_empty();
    if has_values && let Some(joined) = Joined::new(text, Breaks::All) {
        found.extend(joined.originals(exact(&joined.text)));
    }
    if matches!(masking, Masking::Known | Masking::Revealed) {
        return found;
    }
    found.extend(by_rules(text, masking));
    if let Some(joined) = Joined::new(text, Breaks::Wrapped) {
        found.extend(joined.originals(by_rules(&joined.text, masking)));
    }
    found
}
