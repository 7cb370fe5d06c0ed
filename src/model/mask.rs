//! Hides credentials. Only a secret's own characters are replaced, one for one: shell syntax around it stays
//! readable for whoever approves it, and formatting offsets stay right.

use std::sync::{LazyLock, OnceLock};

use regex::Regex;

const DOT: char = '•';

/// In each pattern the group is the secret. None can span a quote, a `$`, a `;` or a space.
const PATTERNS: [&str; 10] = [
    r"\b(?:sk-|[sr]k_(?:live|test)_|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|npm_|hf_|pypi-|AIza|ya29\.)([\w-]{16,})",
    r"\b(?:AKIA|ASIA)([A-Z0-9]{16})\b",
    r"[0-9]{6,12}:([\w-]{30,})",
    r"\beyJ([\w-]{8,}\.[\w-]{8,}\.[\w-]{8,})",
    r"(?i:\bbearer |authorization: (?:basic|token) )([\w+][\w.+/=-]{11,})",
    r"://[\w.%+-]*:([\w.%+=~^!#-]+)@",
    r#" (?:-u|--user) ["']?[\w.@-]+:([\w+]*[A-Za-z][\w.+/=@%^~!#-]{5,})"#,
    r#"(?i:secret|token|passw(?:or)?d|passphrase|(?:api|access|private|secret)[_-]?key)(?:_[A-Z_]+)?["']?(?:=|: ?| = )["']?([\w+][\w.+/=@%^~!#-]{5,})"#,
    r#"--(?:password|token|secret|api-key) ["']?([\w+][\w.+/=@%^~!#-]{5,})"#,
    r"PRIVATE KEY(?: BLOCK)?-----((?:(?:\s|\\n)+[+-]?[A-Za-z0-9+/=]{16,})+(?:\s+[A-Za-z0-9+/]*=+)?)",
];

static SHAPES: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    PATTERNS
        .iter()
        .map(|pattern| super::text::pattern(&format!("(?-u){pattern}")))
        .collect()
});

static OWN_SECRET: OnceLock<String> = OnceLock::new();

/// Hides this exact text too, whatever its shape.
pub fn mask_also(secret: &str) {
    if !secret.is_empty() {
        OWN_SECRET.get_or_init(|| secret.to_owned());
    }
}

pub fn holds_own_secret(bytes: &[u8]) -> bool {
    OWN_SECRET
        .get()
        .is_some_and(|own| String::from_utf8_lossy(bytes).contains(own))
}

pub fn mask(text: &str) -> String {
    let found = SHAPES
        .iter()
        .flat_map(|shape| shape.captures_iter(text))
        .filter_map(|found| found.get(1));
    // `token = read_token(path)` is code that a reviewer needs to see.
    let shaped = found
        .map(|secret| secret.range())
        .filter(|secret| !text[secret.end..].starts_with('('));
    let own = OWN_SECRET
        .get()
        .into_iter()
        .flat_map(|own| text.match_indices(own).map(|(at, own)| at..at + own.len()));
    let mut secrets: Vec<_> = shaped
        .chain(own)
        .flat_map(|secret| std::iter::successors(Some(secret), |row| wrapped_rest(text, row.end)))
        .collect();
    secrets.sort_by_key(|secret| secret.start);

    let (mut masked, mut done) = (String::with_capacity(text.len()), 0);
    for secret in secrets {
        if secret.end > done {
            let start = secret.start.max(done);
            masked.push_str(&text[done..start]);
            masked.extend(
                text[start..secret.end]
                    .chars()
                    .map(|c| if c.is_ascii_graphic() { DOT } else { c }),
            );
            done = secret.end;
        }
    }
    masked + &text[done..]
}

/// The next row of a secret that ends a row, as when a screen wraps it. It must look random, unlike a command.
fn wrapped_rest(text: &str, end: usize) -> Option<std::ops::Range<usize>> {
    let row = text[end..]
        .strip_prefix('\n')?
        .trim_start_matches([' ', '│', '┃']);
    let word = row
        .split(|c: char| !c.is_ascii_alphanumeric() && c != '-' && c != '_')
        .next()?;
    let looks_random = word.len() >= 8
        && [char::is_numeric, char::is_uppercase, char::is_lowercase]
            .iter()
            .all(|kind| word.contains(kind));
    looks_random.then(|| text.len() - row.len()..text.len() - row.len() + word.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_pattern_compiles() {
        assert_eq!(SHAPES.len(), PATTERNS.len());
    }

    #[test]
    fn hides_the_secret_and_nothing_around_it() {
        for (before, secret, after) in [
            ("export KEY=sk-", "ant-api03-abcdefghijklmnop", "; ls"),
            (
                "curl -H 'Authorization: Bearer ",
                "abc.def-0123456789",
                "' x",
            ),
            ("export DB_PASSWORD='", "Xy7!kLm9#qRs2", "'; ls"),
            ("curl -u admin:", "S3cretPassw0rd", " x"),
            ("redis://:", "s3cr3t!x", "@host"),
            ("TOKEN=", "abcdef123", "$(touch x)"),
            ("psql postgres://app:", "hunter2", "@db/app"),
            (
                "https://api.telegram.org/bot1234567:",
                "AAAAAAAAAAbbbbbbbbbbCCCCCCCCCCddddd",
                "/getMe",
            ),
            ("{\"api_key\": \"", "0123456789", "\"}"),
            (
                "AWS_SECRET_ACCESS_KEY=",
                "wJalr/K7MDENG+bPxRfi",
                " aws s3 ls",
            ),
        ] {
            let dots = DOT.to_string().repeat(secret.len());
            assert_eq!(
                mask(&format!("{before}{secret}{after}")),
                format!("{before}{dots}{after}")
            );
        }
    }

    #[test]
    fn follows_a_secret_over_wrapped_rows() {
        assert!(!mask("sk-abcdefghijklmnop\n  Qr5tuvWx9\n  Zz7yyyyyy\nls").contains(['Q', 'Z']));
        assert!(mask("sk-abcdefghijklmnop\nshutdown").ends_with("shutdown"));
    }

    #[test]
    fn leaves_commands_and_code_readable() {
        for text in [
            "TOKEN= shutdown now",
            "password=$(cat file)",
            "let token = read_token(path);",
            "task-list-of-all-things",
        ] {
            assert_eq!(mask(text), text);
        }
    }
}
