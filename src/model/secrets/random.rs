//! Long random text, unless its place shows it to be a hash, an id, a path or a public key.

use std::ops::Range;

use super::looks::{self, is_generated, is_hex, is_listed, is_path, is_wordy};
use super::masking::Masking;
use super::names::{self, is_name_byte};

const SHORTEST: usize = 20;
/// What stands before the first `_` or `-` of an id or a checksum.
const ID_PREFIXES: &str = "sha1 sha256 sha384 sha512 md5 pk cus ch pi pm in sub si price prod evt acct txn seti cs req \
    msg toolu call chatcmpl resp run thread asst file org user usr ses sess proj prj dpl team job task ord id tmp";
/// Public keys, certificates, pictures, content ids, ULIDs and wallets' addresses.
const PUBLIC_STARTS: [&str; 13] = [
    "AAAAB3Nza",
    "AAAAC3Nza",
    "AAAAE2Vj",
    "age1",
    "iVBORw0KG",
    "/9j/",
    "R0lGOD",
    "Qm",
    "bafy",
    "01",
    "0x",
    "bc1",
    "MIIBIjAN",
];
const PUBLIC_MARKS: [&str; 6] = [
    "base64,", "SHA256:", "sha256:", "h1:", "sha256=", "sha256//",
];

fn is_base64(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"+/_-".contains(&byte)
}

pub fn find(text: &str, masking: Masking) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    let mut is_in_public_block = false;
    for mut run in looks::runs(text, is_base64) {
        let word = &text[run.clone()];
        if word.contains("-----BEGIN") || word.contains("-----END") {
            let label = looks::rest_of_line(text, run.end)
                .split("--")
                .next()
                .unwrap_or_default();
            is_in_public_block = word.ends_with("BEGIN")
                && ["CERTIFICATE", "PUBLIC", "SIGNATURE"]
                    .iter()
                    .any(|kind| label.contains(kind));
        }
        if word.len() < SHORTEST || is_in_public_block {
            continue;
        }
        let before = looks::start_of_line(text, run.start);
        // The `n` of a `\n`, and the sign of a diff's line, are no part of it.
        if before.ends_with('\\')
            || (before.is_empty() && word.starts_with(['+', '-']) && masking == Masking::Approval)
        {
            run.start += 1;
        }
        let after = looks::rest_of_line(text, run.end);
        // Nor is the end of a script for sed.
        if before.contains("s/") && after.starts_with(['\'', '"']) {
            run.end -= ["/g", "/"]
                .iter()
                .find(|end| text[..run.end].ends_with(**end))
                .map_or(0, |end| end.len());
        }
        let word = &text[run.clone()];
        let is_operand = masking == Masking::Approval && may_be_operand(before, after);
        if is_random(word, before) && !is_public(word) && !is_placed(before, after) && !is_operand {
            found.push(run);
        }
    }
    found
}

fn is_random(word: &str, before: &str) -> bool {
    let longest = word.split(['-', '_']).map(str::len).max().unwrap_or(0);
    if is_hex(word) {
        // Hex is mostly hashes, but not as a constant's whole value.
        let name = before
            .trim_end_matches(['"', '\''])
            .strip_suffix('=')
            .map(name_at_end);
        return longest >= 32
            && name.is_some_and(|name| name.len() > 2 && !name.contains(char::is_lowercase));
    }
    let has_hash = word
        .split(['-', '_', '/'])
        .any(|part| part.len() >= 7 && is_hex(part));
    let is_name_with_suffix = word
        .split(['-', '_'])
        .filter(|part| part.len() >= 3 && looks::is_lowercase_word(part) && is_wordy(part))
        .count()
        >= 2;
    longest >= 12 && is_generated(word) && !has_hash && !is_name_with_suffix && !is_path(word)
}

fn is_public(word: &str) -> bool {
    let prefix = word.split_once(['_', '-']).map_or("", |(prefix, _)| prefix);
    let starts_so = |start: &&str| {
        word.starts_with(*start) && (start.len() > 2 || matches!(word.len(), 26 | 42 | 46 | 66))
    };
    is_listed(ID_PREFIXES, prefix) || PUBLIC_STARTS.iter().any(starts_so)
}

/// Whether the text around it says that it is no secret.
fn is_placed(before: &str, after: &str) -> bool {
    let word_so_far = before
        .rsplit([' ', '"', '\'', '('])
        .next()
        .unwrap_or_default();
    let in_url_path =
        word_so_far.contains(':') && word_so_far.ends_with('.') && word_so_far.contains("://");
    let is_file = after.strip_prefix('.').is_some_and(|rest| {
        let ending = rest
            .split(|c: char| !c.is_ascii_alphanumeric())
            .next()
            .unwrap_or_default();
        (1..=5).contains(&ending.len()) && !ending.contains(char::is_uppercase)
    });
    let name = name_at_end(before.trim_end_matches([' ', '"', '\'', '`', '\\', ':', '=', '[']));
    in_url_path
        || is_file
        || word_so_far.ends_with(['~', '@'])
        || PUBLIC_MARKS.iter().any(|mark| before.ends_with(mark))
        || names::is_public(name)
        || ["public key", "fingerprint"]
            .iter()
            .any(|words| before.to_lowercase().contains(words))
}

fn name_at_end(text: &str) -> &str {
    let rest = text.trim_end_matches(|c: char| u8::try_from(c).is_ok_and(is_name_byte));
    &text[rest.len()..]
}

/// A word of a command that says nothing of secrets can be the name of what it acts on.
fn may_be_operand(before: &str, after: &str) -> bool {
    let start = before.trim_end_matches(['"', '\'']);
    let is_argument =
        start.ends_with(' ') && start.trim_end().ends_with(|c: char| !"=:,([+".contains(c));
    let takes_data = ["echo", "printf", "login", " set ", " put "]
        .iter()
        .any(|word| before.contains(word));
    is_argument && !takes_data && !names::is_mentioned(before) && !after.contains("login")
}
