//! What a piece of text looks like, with no context.

use std::ops::Range;

/// For each letter, those that often follow it in English and in code.
const FOLLOWERS: [&str; 26] = [
    "bcdfgiklmnprstuvwxy",
    "aeijlorsuy",
    "acehiklortuy",
    "abdegilorsuy",
    "abcdefgilmnpqrstvwxy",
    "aefilortuy",
    "aeghilnorsu",
    "aeiortu",
    "abcdefglmnoprstvxz",
    "aeosu",
    "aeisu",
    "adefilostuy",
    "abeilmopsuy",
    "acdefgiknopstuvy",
    "abcdfgijklmnoprstuvw",
    "aehiloprstuy",
    "lu",
    "acdegiklmnorstuvy",
    "acehiklopqstuwy",
    "acehiloprstuy",
    "abcdefgilmnprst",
    "aeio",
    "aehinors",
    "ceipt",
    "celmnoprst",
    "aeio",
];

/// Words and names score about 80 in 100, and random text about 20.
const WORDY_FROM: usize = 46;

/// Whether it reads as words or as a name in code, and not as something generated.
pub fn is_wordy(text: &str) -> bool {
    let is_mixed = text.contains(|c: char| c.is_ascii_lowercase());
    let is_natural = |first: u8, second: u8| {
        if first.is_ascii_digit() || second.is_ascii_digit() {
            return first.is_ascii_digit() && second.is_ascii_digit();
        }
        let followers = FOLLOWERS[usize::from(first.to_ascii_lowercase() - b'a')];
        let is_odd_case = is_mixed && second.is_ascii_uppercase();
        !is_odd_case && followers.as_bytes().contains(&second.to_ascii_lowercase())
    };
    let mut pairs = 0;
    let mut natural = 0;
    for pair in text.as_bytes().windows(2) {
        if pair.iter().all(u8::is_ascii_alphanumeric) {
            pairs += 1;
            natural += usize::from(is_natural(pair[0], pair[1]));
        }
    }
    natural * 100 >= pairs * WORDY_FROM
}

/// A hash, a UUID or a number.
pub fn is_hex(text: &str) -> bool {
    text.bytes()
        .all(|byte| byte.is_ascii_hexdigit() || byte == b'-')
}

pub fn is_generated(text: &str) -> bool {
    let is_long_hex =
        |part: &str| part.len() >= 16 && is_hex(part) && has_letter(part) && has_digit(part);
    !is_wordy(text) || text.split(['_', '.', ':', '|']).any(is_long_hex)
}

pub fn has_digit(text: &str) -> bool {
    text.contains(|c: char| c.is_ascii_digit())
}

pub fn has_letter(text: &str) -> bool {
    text.contains(char::is_alphabetic)
}

pub fn is_lowercase_word(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_lowercase())
}

/// Base64 has slashes too, but no plain words between them.
pub fn is_path(text: &str) -> bool {
    let is_folder = |part: &str| {
        let is_plain = part
            .bytes()
            .skip(1)
            .all(|byte| byte.is_ascii_lowercase() || b"._-".contains(&byte));
        part.len() >= 3 && is_plain && has_letter(part) && is_wordy(part)
    };
    let starts_as_one = ["./", "../", "~/"]
        .iter()
        .any(|start| text.starts_with(start));
    starts_as_one || (text.contains('/') && text.split('/').any(is_folder))
}

pub fn is_listed(list: &str, word: &str) -> bool {
    list.split(' ').any(|item| item.eq_ignore_ascii_case(word))
}

/// Each longest stretch of bytes that pass the test. It must treat all bytes past ASCII alike.
pub fn runs(text: &str, test: impl Fn(u8) -> bool) -> impl Iterator<Item = Range<usize>> {
    let bytes = text.as_bytes();
    let mut at = 0;
    std::iter::from_fn(move || {
        let start = at + bytes[at..].iter().position(|byte| test(*byte))?;
        at = start
            + bytes[start..]
                .iter()
                .take_while(|byte| test(**byte))
                .count();
        Some(start..at)
    })
}

/// A rule looks no further than this from where it starts, so that a huge line costs no more.
const REACH: usize = 600;

pub fn ahead(text: &str, at: usize) -> &str {
    &text[at..text.floor_char_boundary(at + REACH)]
}

pub fn rest_of_line(text: &str, at: usize) -> &str {
    ahead(text, at).lines().next().unwrap_or_default()
}

pub fn start_of_line(text: &str, at: usize) -> &str {
    let near = &text[text.ceil_char_boundary(at.saturating_sub(REACH))..at];
    near.rsplit('\n').next().unwrap_or_default()
}
