//! The keys that a user has bound in an agent's own settings.

use std::path::Path;

use serde_json::Value;

use crate::model::{Key, Modifiers};

/// One key or a chord. Empty if the user has left the action with no key that a terminal can send.
pub type Stroke = Vec<Key>;

/// Settings in JSON, with or without comments. A file that cannot be read binds nothing.
pub fn read_json(path: &Path) -> Value {
    let text = std::fs::read_to_string(path).unwrap_or_default();
    let text = text.trim_start_matches('\u{feff}');
    jsonc_parser::parse_to_serde_value(text, &Default::default()).unwrap_or_default()
}

/// A string, or the strings of a list.
pub fn names(value: &Value) -> Vec<&str> {
    match value {
        Value::Array(all) => all.iter().filter_map(Value::as_str).collect(),
        one => one.as_str().into_iter().collect(),
    }
}

/// The plainest of these, since more terminals pass it on.
pub fn best<'a>(names: impl IntoIterator<Item = &'a str>) -> Stroke {
    let is_modified = |keys: &Stroke| keys.iter().any(|key| matches!(key, Key::Modified(..)));
    let strokes = names.into_iter().filter_map(stroke);
    strokes
        .min_by_key(|keys| (is_modified(keys), keys.len()))
        .unwrap_or_default()
}

/// `ctrl+j`, `alt-enter` or `ctrl+x ctrl+s`.
pub fn stroke(name: &str) -> Option<Stroke> {
    let keys: Option<Stroke> = name.split_whitespace().map(key).collect();
    keys.filter(|keys| !keys.is_empty())
}

fn key(name: &str) -> Option<Key> {
    let lower = name.to_lowercase();
    let mut parts = lower.rsplit(['+', '-']);
    let base: Key = match parts.next()? {
        "return" => Key::Enter,
        base => base.parse().ok()?,
    };
    let mut held = Modifiers::default();
    for modifier in parts {
        match modifier {
            "ctrl" | "control" => held.ctrl = true,
            "alt" | "meta" | "opt" | "option" => held.alt = true,
            "shift" => held.shift = true,
            _ => return None,
        }
    }
    let code = match (base, held.ctrl, held.alt, held.shift) {
        (_, false, false, false) => return Some(base),
        (Key::Tab, false, false, true) => return Some(Key::ShiftTab),
        (Key::Char(letter @ 'a'..='z'), true, false, false) => return Some(Key::Ctrl(letter)),
        (Key::Char(c), ..) => c,
        (Key::Enter, ..) => '\r',
        (Key::Tab, ..) => '\t',
        (Key::Escape, ..) => '\x1b',
        _ => return None,
    };
    Some(Key::Modified(held, code))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_plainest_key_that_can_be_sent_is_taken() {
        assert_eq!(best(["cmd+k", "alt+enter", "Ctrl-J"]), [Key::Ctrl('j')]);
        assert_eq!(best(["ctrl+x return"]), [Key::Ctrl('x'), Key::Enter]);
        assert_eq!(best(["ctrl+enter"])[0].to_string(), "ctrl-enter");
        assert_eq!(best(["none", "f24", ""]), []);
    }
}
