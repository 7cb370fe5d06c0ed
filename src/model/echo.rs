//! Finds where our last text was echoed on a screen, without keeping the text.

use serde::{Deserialize, Serialize};

/// Enough of the text's end to tell it from output, and little enough to fit a row.
const LONGEST: usize = 24;

/// A run of characters, with white space left out, since a screen can wrap it anywhere.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
struct Run {
    length: usize,
    hash: u32,
}

impl Run {
    fn of(characters: &[char]) -> Self {
        let mix = |hash: u32, c: &char| (hash ^ u32::from(*c)).wrapping_mul(0x0100_0193);
        Self {
            length: characters.len(),
            hash: characters.iter().fold(0x811c_9dc5, mix),
        }
    }

    fn ending(text: &str) -> Self {
        let mut end: Vec<char> = text
            .chars()
            .rev()
            .filter(|c| !c.is_whitespace())
            .take(LONGEST)
            .collect();
        end.reverse();
        Self::of(&end)
    }

    /// How many of `characters` come up to the end of its last occurrence.
    fn last_in(self, characters: &[char]) -> Option<usize> {
        if self.length == 0 {
            return None;
        }
        let start = characters
            .windows(self.length)
            .rposition(|window| Self::of(window) == self)?;
        Some(start + self.length)
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Echo {
    with_prompt: Run,
    /// For a prompt that is redrawn once its line is entered.
    alone: Run,
    /// The rows that an agent showed before, for an echo that it folds or cuts.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    earlier: Vec<u16>,
    /// It was typed while a command ran, and is echoed again when the shell comes to it.
    #[serde(default)]
    pub is_ahead: bool,
}

impl Echo {
    pub fn new(prompt: &str, typed: &str) -> Self {
        let last_line = typed
            .lines()
            .rfind(|line| !line.trim().is_empty())
            .unwrap_or_default();
        Self {
            with_prompt: Run::ending(&format!("{prompt}{typed}")),
            alone: Run::ending(last_line),
            earlier: Vec::new(),
            is_ahead: false,
        }
    }

    pub fn below(self, screen: &str) -> Self {
        Self {
            earlier: screen.lines().filter_map(mark).collect(),
            ..self
        }
    }

    pub fn is_of(&self, typed: &str) -> bool {
        Self::new("", typed).alone == self.alone
    }

    /// What follows the echo's line or, if there is none, what was not there before.
    pub fn after(&self, screen: &str) -> String {
        let (offsets, characters): (Vec<usize>, Vec<char>) = screen
            .char_indices()
            .filter(|(_, c)| !c.is_whitespace())
            .unzip();
        let end = self
            .with_prompt
            .last_in(&characters)
            .or_else(|| self.alone.last_in(&characters));
        match end {
            Some(end) => screen[offsets[end - 1]..]
                .split_once('\n')
                .map_or("", |(_, rest)| rest)
                .to_owned(),
            None => self.newer(screen),
        }
    }

    fn newer(&self, screen: &str) -> String {
        let rows: Vec<&str> = screen.lines().collect();
        // What is above the earlier screen's first row is older still.
        let top = rows
            .iter()
            .position(|row| mark(row).is_some() && mark(row) == self.earlier.first().copied());
        let mut earlier = self.earlier.clone();
        let mut newer = Vec::new();
        for row in &rows[top.unwrap_or(0)..] {
            match earlier.iter().position(|old| Some(*old) == mark(row)) {
                Some(at) => drop(earlier.remove(at)),
                None => newer.push(*row),
            }
        }
        newer.join("\n")
    }
}

/// Stands for a row that has words in it. A scroll bar beside it makes no difference.
fn mark(row: &str) -> Option<u16> {
    let words: Vec<char> = row.chars().filter(|c| c.is_alphanumeric()).collect();
    (!words.is_empty()).then(|| (Run::of(&words).hash >> 8) as u16)
}

#[cfg(test)]
mod tests {
    use super::Echo;

    #[test]
    fn behind_a_folded_echo_only_new_rows_are_left() {
        let echo = Echo::new(">", "a long\nprompt").below("> first\nDONE\nfooter");
        assert_eq!(
            echo.after("DONE long ago\n> first\nDONE\n> [2 lines]\nfooter"),
            "> [2 lines]"
        );
        assert_eq!(
            echo.after("> first\nDONE\n> [2 lines]\nDONE\nfooter"),
            "> [2 lines]\nDONE"
        );
    }

    #[test]
    fn only_what_follows_the_last_echo_is_left() {
        let long = "sleep 3; false && echo OK # and a remark that wraps";
        let wrapped = "$ sleep 3; false && echo OK # and a rem\nark that wraps\nlate";
        for (prompt, typed, screen, after) in [
            ("$", "echo OK", "$ echo OK\nOK\n$ echo OK", ""),
            (
                "$",
                "echo OK",
                "$ echo OK\nold\n$ echo OK\nnew\n$",
                "new\n$",
            ),
            ("p$", "ls", "p$ ls\nutils\ntools\np$", "utils\ntools\np$"),
            ("$", long, wrapped, "late"),
            ("[12:00] $", "make all", "OK\n> make all\nnew", "new"),
            ("$", "a\necho OK", "$ a\n> echo OK\nnew", "new"),
            ("$", "seq 9000", "8999\n9000\n$", "8999\n9000\n$"),
            ("❯", "pong", "❯ pong\n● pong\n❯", "● pong\n❯"),
            ("Name:", "", "OK\nName:\nnew", "new"),
        ] {
            assert_eq!(Echo::new(prompt, typed).after(screen), after, "{typed}");
        }
    }
}
