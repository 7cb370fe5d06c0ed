//! Commands that would take away the hold itself. Typed into a shell from the chat, they have the desk's rights.

use super::harm::Harm;
use super::paths::{Site, components, glob_matches};

const WEAKENS: &str =
    "This changes or gets round the protections of ac-tools, such as its passphrase.";
const GUARDING_SETTINGS: [&str; 4] = [
    "telegram",
    "answers.auto_approve",
    "api.may_approve",
    "projects",
];

pub fn weakens(program: &str, words: &[String]) -> Option<Harm> {
    let has = |word: &str| words.iter().any(|own| own == word);
    let weakens = match program {
        "ac-poll" => has("setup") || (has("passphrase") && (has("clear") || has("set"))),
        "ac-send" | "ac-answer" => has("--force"),
        "ac-ctl" => {
            has("set")
                && words
                    .iter()
                    .any(|word| GUARDING_SETTINGS.iter().any(|key| word.starts_with(key)))
        }
        "secret-tool" | "security" | "keyring" => {
            let changes = |word: &String| {
                ["clear", "store", "del", "set", "add-"]
                    .iter()
                    .any(|verb| word.starts_with(verb))
            };
            has("ac-tools") && words.iter().any(changes)
        }
        _ => false,
    };
    weakens.then(|| Harm::other(WEAKENS))
}

/// With no keyring, the passphrase is a file in the state directory.
pub fn touches(target: &str, site: Site) -> Option<Harm> {
    let path = components(&site.resolve(target));
    let touches = match &path.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        [.., "state", "ac-tools"] => true,
        [.., "state", "ac-tools", name] => glob_matches(name, "passphrase.json"),
        [.., "state", "passphrase.json"] => true,
        _ => false,
    };
    touches.then(|| Harm::other(WEAKENS))
}
