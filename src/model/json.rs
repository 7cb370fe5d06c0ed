//! Reads JSON that is valid by its grammar, and that serde refuses: JavaScript writes half of a cut
//! emoji as `\ud83d`, and a tool's input can nest without end.

use serde_json::Value;

const DEEPEST: usize = 100;
const TOO_DEEP: &str = "\"(nested too deeply to show)\"";

pub fn parse(text: &str) -> serde_json::Result<Value> {
    serde_json::from_str(text)
        .or_else(|error| serde_json::from_str(&mended(text)).map_err(|_| error))
}

fn mended(text: &str) -> String {
    let mut mended = String::with_capacity(text.len());
    let mut rest = text;
    let mut depth = 0;
    let mut is_in_string = false;
    while let Some(first) = rest.chars().next() {
        let mut length = first.len_utf8();
        let mut is_kept = depth <= DEEPEST;
        match (first, is_in_string) {
            ('\\', true) => {
                length = match (unit_at(rest), rest.get(6..).and_then(unit_at)) {
                    (Some(0xD800..0xDC00), Some(0xDC00..0xE000)) => 12,
                    (Some(0xD800..0xE000), _) => {
                        mended.extend(
                            std::mem::take(&mut is_kept).then_some(char::REPLACEMENT_CHARACTER),
                        );
                        6
                    }
                    _ => rest.ceil_char_boundary(2),
                }
            }
            ('-' | '0'..='9', false) => {
                length = rest
                    .find(|c: char| !c.is_ascii_digit() && !"+-.eE".contains(c))
                    .unwrap_or(rest.len());
                if rest[..length].parse().is_ok_and(f64::is_infinite) {
                    mended.extend(std::mem::take(&mut is_kept).then_some("null"));
                }
            }
            ('"', _) => is_in_string = !is_in_string,
            ('[' | '{', false) => {
                depth += 1;
                is_kept = depth <= DEEPEST;
                mended.extend((depth == DEEPEST + 1).then_some(TOO_DEEP));
            }
            (']' | '}', false) => depth = depth.saturating_sub(1),
            _ => {}
        }
        mended.extend(is_kept.then(|| &rest[..length]));
        rest = &rest[length..];
    }
    mended
}

fn unit_at(text: &str) -> Option<u16> {
    u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok()
}

#[cfg(test)]
mod tests {
    #[test]
    fn half_an_emoji_becomes_one_odd_character() {
        let parsed = super::parse(r#"["a\ud83d", "\ud83d\ude00\ude00", "\\ud83d"]"#).unwrap();
        assert_eq!(
            parsed,
            serde_json::json!(["a\u{fffd}", "😀\u{fffd}", "\\ud83d"])
        );
    }

    #[test]
    fn a_number_beyond_any_range_is_null() {
        assert_eq!(
            super::parse("[1e999, -2.5]").unwrap(),
            serde_json::json!([null, -2.5])
        );
    }

    #[test]
    fn what_is_beside_a_deep_value_is_kept() {
        let text = format!(
            r#"{{"deep": {}"]"{}, "after": 1}}"#,
            "[".repeat(5000),
            "]".repeat(5000)
        );
        assert_eq!(super::parse(&text).unwrap()["after"], 1);
    }
}
