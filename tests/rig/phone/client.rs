//! What a phone does to the text that its owner types.

use serde_json::{Value, json};

const MARKS: [(&str, &str); 6] = [
    ("```", "pre"),
    ("`", "code"),
    ("**", "bold"),
    ("__", "italic"),
    ("~~", "strikethrough"),
    ("||", "spoiler"),
];

/// Pairs of marks become entities, and are gone from the text.
pub fn with_entities(typed: &str) -> (String, Vec<Value>) {
    let (mut text, mut entities, mut rest) = (String::new(), Vec::new(), typed);
    while let Some(next) = rest.chars().next() {
        let marked = MARKS.iter().find_map(|(mark, kind)| {
            let (inside, after) = rest.strip_prefix(mark)?.split_once(mark)?;
            (!inside.trim().is_empty()).then_some((*kind, inside, after))
        });
        let Some((kind, mut inside, after)) = marked else {
            text.push(next);
            rest = &rest[next.len_utf8()..];
            continue;
        };
        let mut entity = json!({"type": kind, "offset": text.encode_utf16().count()});
        if kind == "pre"
            && let Some((language, code)) = inside.split_once('\n')
        {
            entity["language"] = language.into();
            inside = code.trim_end_matches('\n');
        }
        entity["length"] = inside.encode_utf16().count().into();
        entities.push(entity);
        text.push_str(inside);
        rest = after;
    }
    (text, entities)
}

/// As iOS has it by default.
pub fn with_smart_punctuation(typed: &str) -> String {
    let mut text = String::new();
    for c in typed.replace("--", "—").replace("...", "…").chars() {
        let opens = text.is_empty() || text.ends_with([' ', '(', '=']);
        text.push(match (c, opens) {
            ('"', true) => '“',
            ('"', false) => '”',
            ('\'', true) => '‘',
            ('\'', false) => '’',
            _ => c,
        });
    }
    text
}
