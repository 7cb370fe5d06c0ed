//! What the last line of a plain terminal seems to be.

use crate::guard;

pub fn asks_for_password(line: &str) -> bool {
    let line = line.trim_end().to_lowercase();
    let secret = [
        "password",
        "passphrase",
        "passcode",
        "passwort",
        "mot de passe",
        "contraseña",
        "verification code",
        " pin",
    ];
    line.ends_with([':', '：']) && secret.iter().any(|word| line.contains(word))
}

const PROMPT_SIGNS: [char; 6] = ['$', '#', '%', '❯', '»', 'λ'];

/// Whether a prompt seems to end somewhere inside the line.
pub fn has_prompt_sign(line: &str) -> bool {
    let mut words = line.split(' ').rev().skip(1);
    words.any(|word| {
        word.ends_with(PROMPT_SIGNS)
            || word == "➜"
            || (word.ends_with('>') && word.len() > 1 && line.contains('@'))
    })
}

/// A shell's prompt, and not a REPL's `>>>` or `db=#`.
pub fn looks_like_prompt(line: &str) -> bool {
    let line = line.trim_end();
    let fish = line.ends_with('>') && line.contains('@');
    (line.ends_with(PROMPT_SIGNS) && !line.ends_with("=#")) || fish || line.starts_with('➜')
}

/// The prompt with which a shell asks for the rest of a command: `>`, `dquote>`.
pub fn continues_command(line: &str) -> bool {
    let words = line
        .split_once('>')
        .filter(|(_, after)| after.is_empty() || after.starts_with(' '))
        .map(|(words, _)| words);
    let contexts = "quote dquote bquote heredoc heredocd pipe errpipe cmdand cmdor cmdsubst subsh cursh function case \
        for foreach while until repeat select if then elif elif-then else array cond math braceparam read";
    words.is_some_and(|words| {
        words
            .split_whitespace()
            .all(|word| contexts.split(' ').any(|known| known == word))
    })
}

/// Whether the last row continues a command whatever it looks like: it is no prompt, and it follows a
/// prompt with an unfinished command.
pub fn ends_inside_command(rows: &[&str], known_prompt: Option<&str>) -> bool {
    let known = known_prompt.filter(|prompt| !prompt.is_empty());
    let command_in = |row: &str| {
        let after_sign = || {
            let (_, command) = row.split_once(PROMPT_SIGNS)?;
            has_prompt_sign(&format!("{row} ")).then_some(command)
        };
        known
            .and_then(|prompt| row.strip_prefix(prompt))
            .or_else(after_sign)
            .map(str::to_owned)
    };
    let Some(last) = rows
        .last()
        .filter(|last| command_in(last).is_none() && !looks_like_prompt(last))
    else {
        return false;
    };
    let second_prompt = last.split_whitespace().next();
    let first = rows
        .iter()
        .rfind(|row| row.split_whitespace().next() != second_prompt);
    first
        .and_then(|row| command_in(row))
        .is_some_and(|command| guard::is_unfinished(&command))
}

/// A question of the shell's own, as `read -p` or zsh's `rm *` asks.
pub fn asks_question(line: &str) -> bool {
    let line = line.trim_end().to_lowercase();
    (line.ends_with('?') || line.ends_with("y/n]") || line.ends_with("y/n)"))
        && !has_prompt_sign(&line)
}

/// It ends in the one prompt sign that it has. What stands far to the right is a second prompt.
pub fn is_only_prompt(line: &str) -> bool {
    let left = line.split("   ").next().unwrap_or_default();
    let is_fish = left.contains('@') && left.ends_with('>') && !left.ends_with(" >");
    (left.ends_with(PROMPT_SIGNS) || is_fish || left == ">")
        && !has_prompt_sign(left.trim_end_matches(PROMPT_SIGNS))
}

#[cfg(test)]
mod tests {
    use super::ends_inside_command;

    #[test]
    fn only_rows_that_follow_an_unfinished_command_continue_it() {
        assert!(ends_inside_command(&["p$ echo 'a", "∙ b", "∙"], None));
        assert!(ends_inside_command(&["p$ for x in 1; do", "..."], None));
        assert!(!ends_inside_command(&["p$ echo 'a'", "odd:"], None));
        assert!(!ends_inside_command(&["# it's a note", "➜  project"], None));
        assert!(!ends_inside_command(
            &["# it's a note", "more", "odd:"],
            None
        ));
    }
}
