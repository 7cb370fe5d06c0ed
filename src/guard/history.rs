//! Finds history expansion, which a shell fills in before anything else, so that no judgement of the
//! line holds.

use super::tokens::{MAX_DEPTH, pieces};

/// `!!`, `!word` or `^old^new`, outside single quotes, escapes and comments.
pub fn recalls_history(text: &str) -> bool {
    text.lines().any(|line| line.starts_with('^'))
        || (text.contains('!') && has_designator(text, false, 0))
}

fn has_designator(text: &str, is_quoted: bool, depth: usize) -> bool {
    if depth > MAX_DEPTH {
        return text.contains('!');
    }
    let mut pieces = pieces(text, is_quoted).peekable();
    let mut before = " ";
    while let Some(piece) = pieces.next() {
        let next = pieces.peek().copied().unwrap_or_default();
        let starts_word = before
            .chars()
            .all(|c| c.is_whitespace() || ";|&(".contains(c));
        let recalls = match piece {
            // `$!` is a variable, and `[!a]` a pattern.
            "!" => !matches!(before, "$" | "[") && designates(next, starts_word),
            "#" if starts_word && !is_quoted => {
                // zsh has no comments at its prompt, and there an apostrophe is no quote to bash.
                let comment: String = pieces.by_ref().take_while(|piece| *piece != "\n").collect();
                comment.contains("!!")
            }
            _ => inside(piece).is_some_and(|(inner, quoted)| {
                has_designator(inner, quoted || is_quoted, depth + 1)
            }),
        };
        if recalls {
            return true;
        }
        before = piece;
    }
    false
}

fn designates(after: &str, starts_word: bool) -> bool {
    let is_event = |c: char| {
        c.is_alphanumeric() || "!-?$*^:".contains(c) || (starts_word && "/.#".contains(c))
    };
    after.starts_with(is_event)
}

/// What a piece encloses, where the shell still looks for `!`, and whether that is in double quotes.
fn inside(piece: &str) -> Option<(&str, bool)> {
    let enclosed = |opener: &str, closer: &str| piece.strip_prefix(opener)?.strip_suffix(closer);
    if let Some(inner) = enclosed("\"", "\"").or(enclosed("$\"", "\"")) {
        return Some((inner, true));
    }
    let script = ["$(", "<(", ">("]
        .iter()
        .find_map(|opener| enclosed(opener, ")"))
        .or(enclosed("`", "`"));
    let expansion = enclosed("${", "}").map(|inner| inner.trim_start_matches('!'));
    script.or(expansion).map(|inner| (inner, false))
}

#[cfg(test)]
mod tests {
    use super::recalls_history;

    #[test]
    fn a_recall_is_found_behind_any_quoting() {
        for line in [
            "sudo !!",
            "echo \"it's\"; echo !!",
            "echo it\\'s; echo !$",
            "echo \"'!!'\"",
            "echo $(!ls)",
            "true;!rm",
            "echo a # it's\necho !! # it's",
            "true\n^a^b",
            "!/bin/x",
        ] {
            assert!(recalls_history(line), "{line}");
        }
    }

    #[test]
    fn other_exclamation_marks_are_left_alone() {
        for line in [
            "echo '!!'",
            "echo \\!\\!",
            "echo \"hello!\"",
            "echo hello! there",
            "[ a != b ]",
            "! true",
            "kill $!; wait $!",
            "echo ${!name} [!a]*",
            "echo \"a\" 'it \"is\" !!'",
        ] {
            assert!(!recalls_history(line), "{line}");
        }
    }
}
