//! What cannot be written as plain text travels inside strings as a marker character, so that it
//! survives being joined, piped and parsed again.

/// Text that cannot be known without running something.
pub const UNKNOWN: char = char::REPLACEMENT_CHARACTER;
/// Text that was downloaded or decoded.
pub const UNSEEN: char = '\u{FDD0}';
/// Starts the name of the file that `<(…)` makes. Its contents follow.
pub const FILE_HOLDING: char = '\u{FDD1}';
/// A `*` that was quoted, and so is no glob.
const QUOTED_STAR: &str = "\u{FDD2}";
/// Where an unquoted expansion falls apart into several words.
pub const WORD_BREAK: &str = "\u{FDD3}";

/// As a path's last part: many of the files below, picked by age, size or type.
pub const MANY: &str = "\u{FDD4}";

/// Whether `c`, found in a line, could be mistaken for one of the markers.
pub fn is_marker(c: char) -> bool {
    matches!(c, UNKNOWN | '\u{FDD0}'..='\u{FDD4}')
}

pub fn unknown() -> String {
    UNKNOWN.into()
}

/// The text with its quoted stars as ordinary ones again.
pub fn unquote_stars(text: &str) -> String {
    text.replace(QUOTED_STAR, "*")
}

pub fn quote_stars(text: &str) -> String {
    text.replace('*', QUOTED_STAR)
}

/// Decodes the backslash escapes of `$'…'`, `printf` and `echo -e`.
pub fn unescape(text: &str) -> String {
    let mut decoded = String::new();
    let mut chars = text.chars().peekable();
    while let Some(c) = chars.next() {
        let Some(&kind) = chars.peek().filter(|_| c == '\\') else {
            decoded.push(c);
            continue;
        };
        let (radix, most_digits) = match kind {
            '0'..='7' => (8, 3),
            'x' => (16, 2),
            'u' => (16, 4),
            'U' => (16, 8),
            _ => (16, 0),
        };
        chars.next_if(|_| radix != 8);
        let digits: String = (0..most_digits)
            .map_while(|_| chars.next_if(|c| c.is_digit(radix)))
            .collect();
        decoded.push(match kind {
            'n' => '\n',
            't' => '\t',
            _ => u32::from_str_radix(&digits, radix)
                .ok()
                .and_then(char::from_u32)
                .unwrap_or(kind),
        });
    }
    decoded
}
