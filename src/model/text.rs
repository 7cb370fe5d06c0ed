//! Small operations on plain text.

/// The first `limit` characters, with an ellipsis if there were more.
pub fn clip(text: &str, limit: usize) -> String {
    match text.char_indices().nth(limit) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// One short line that is safe to print in a terminal or a button.
pub fn brief(text: &str, limit: usize) -> String {
    visible(&clip(&flow(&clip(text, limit.saturating_mul(8))), limit))
}

/// Undoes line wrapping: every run of white space becomes one space.
pub fn flow(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Without any white space, to compare text that a screen may have wrapped anywhere.
pub fn squeeze(text: &str) -> String {
    text.split_whitespace().collect()
}

/// Spells out the characters that could hide or reorder what a reader approves.
pub fn visible(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        let unseen = matches!(
            c,
            '\u{ad}' | '\u{61c}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{feff}'
        ) || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{e0000}'..='\u{e007f}');
        if unseen || (c.is_control() && c != '\n' && c != '\t') {
            shown.push_str(&format!("‹U+{:04X}›", u32::from(c)));
        } else {
            shown.push(c);
        }
    }
    shown
}

/// What may be pasted into a terminal: line ends become LF, and other control characters go.
pub fn typable(text: &str) -> String {
    let lines = text.replace("\r\n", "\n").replace('\r', "\n");
    lines
        .chars()
        .filter(|c| !c.is_control() || matches!(c, '\n' | '\t'))
        .collect()
}

pub fn last_lines(text: &str, count: usize) -> &str {
    match count.checked_sub(1) {
        Some(skip) => text
            .rmatch_indices('\n')
            .nth(skip)
            .map_or(text, |(at, _)| &text[at + 1..]),
        None => "",
    }
}

/// As `quoted`, and in quotes even where it would need none.
pub fn in_quotes(word: &str) -> String {
    let quoted = quoted(word);
    if quoted == word {
        format!("'{word}'")
    } else {
        quoted
    }
}

/// One word for a POSIX shell or fish, whatever it holds.
pub fn quoted(word: &str) -> String {
    shlex::try_quote(&word.replace('\0', ""))
        .unwrap_or_default()
        .into_owned()
}

/// Every line of `old` taken out and every line of `new` put in.
pub fn replacement(old: &str, new: &str) -> String {
    let marked = |sign: char, text: &str| {
        text.split_terminator('\n')
            .map(|line| format!("{sign}{line}\n"))
            .collect()
    };
    let (removed, added): (String, String) = (marked('-', old), marked('+', new));
    removed + &added
}

/// For a syntax error's message: what copying from a page may have left on that line, which counts from 1.
pub fn copying_hint(text: &str, line: usize) -> &'static str {
    match text.lines().nth(line.saturating_sub(1)).unwrap_or_default() {
        line if line.contains(['\u{a0}', '\u{200b}', '\u{202f}']) => {
            "; the line has a no-break or zero-width space"
        }
        line if line.contains(['“', '”', '‘', '’']) => "; the line has curly quotes",
        line if line.starts_with("```") => "; the line is a Markdown fence",
        _ => "",
    }
}

/// Compiles a pattern of our own. One with a typo must fail its tests, and not silently match nothing.
pub fn pattern(source: &str) -> regex_lite::Regex {
    regex_lite::Regex::new(source).expect("a constant pattern is valid")
}

/// Whether the words say yes, and nothing more.
pub fn is_agreement(words: &str) -> bool {
    const YES: &str = "yes y yeah yea yep yup ya ok okay k kk sure fine good great alright allow allowed approve approved \
        accept agreed confirm confirmed proceed continue go do lgtm absolutely definitely certainly course +1 ship \
        sí si sim ja oui да ок 是 好 好的 はい 네 👍 👌 ✅ ✔ 🆗 💯";
    const BESIDES: &str = "please pls plz thanks thank you thx ahead on for it it's that that's this is sounds looks to me \
        of all right let's just and 🙏";
    let is_decoration = |c: char| matches!(c, '\u{fe0f}' | '\u{1f3fb}'..='\u{1f3ff}' | '*');
    let words = words
        .to_lowercase()
        .replace('’', "'")
        .replace(is_decoration, "")
        .replace('👍', " 👍 ");
    let words: Vec<&str> = words
        .split(|c: char| c.is_whitespace() || ".,!".contains(c))
        .filter(|word| !word.is_empty())
        .collect();
    let is_in = |list: &str, word: &str| list.split(' ').any(|item| item == word);
    words.iter().any(|word| is_in(YES, word))
        && words
            .iter()
            .all(|word| is_in(YES, word) || is_in(BESIDES, word))
}

/// Whether a message ends by asking whether to go on. That earns it a button, and no more.
pub fn asks_to_go_on(message: &str) -> bool {
    let end = last_lines(message.trim_end(), 1).to_lowercase();
    let hinted = end
        .split_once("let me know")
        .map(|(_, hint)| hint.trim_end_matches('.'));
    let Some(asked) = end.rsplit_once('?').map(|(asked, _)| asked).or(hinted) else {
        return false;
    };
    let question = asked.rsplit(". ").next().unwrap_or_default();
    [
        "continue",
        "proceed",
        "go on",
        "go ahead",
        "keep going",
        "carry on",
        "keep working",
        "move on",
    ]
    .iter()
    .any(|words| question.contains(words))
}
