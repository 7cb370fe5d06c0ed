//! Grades a line of shell by what it would do, without running it or looking at the filesystem.
//!
//! `grammar` and `scan` turn text into steps, `walk` follows them while `expand` and `launch` see through quoting and
//! wrappers, and `catastrophic`, `dangerous` and `safe` hold the rules for the commands that remain. It guards against
//! accidents and is no sandbox: a script on disk or a program's own code can do anything unseen.

mod args;
mod builtins;
mod catastrophic;
mod code;
mod containers;
mod dangerous;
mod databases;
mod expand;
mod find;
mod grammar;
mod harm;
mod history;
mod launch;
mod markers;
mod output;
mod own;
mod paths;
mod place;
mod precious;
mod safe;
mod scan;
mod scope;
mod searches;
mod secrets;
#[cfg(test)]
mod tests;
mod tokens;
mod walk;
mod walker;

pub use history::recalls_history;
pub use paths::glob_matches;
pub use place::Place;
pub use secrets::is_secret;

use crate::model::{Grade, Verdict};

const MAX_LINE_BYTES: usize = 256 * 1024;

/// Grades `line`, which may be several lines, or not shell at all.
pub fn judge(line: &str, place: &Place) -> Verdict {
    let mut walker = walker::Walker::new(place);
    if line.len() > MAX_LINE_BYTES {
        walker.raise(
            Grade::Catastrophic,
            "This is too long to check, so it could do anything.",
        );
    } else {
        walker.script(line);
        judge_with_empty_variables(&mut walker, line);
    }
    if line
        .chars()
        .any(|c| c.is_control() && !matches!(c, '\n' | '\t') || markers::is_marker(c))
    {
        walker.raise(
            Grade::Caution,
            "This contains control characters, which a terminal may act on.",
        );
    }
    walker.finish()
}

/// A variable that the line does not set can be empty, and `rm -rf "$DIR"/*` is then `rm -rf /*`.
fn judge_with_empty_variables(walker: &mut walker::Walker, line: &str) {
    if !walker.has_met_unset || walker.grade() == Grade::Catastrophic {
        return;
    }
    let mut emptied = walker::Walker::new(walker.place);
    emptied.assumes_empty = true;
    emptied.script(line);
    if let Some(harm) = emptied.harm {
        walker.hold(harm.if_a_variable_is_empty());
    }
}

/// Whether a shell would ask for the rest of this line: a quote, a pipe or a block is still open.
pub fn is_unfinished(line: &str) -> bool {
    let Some(words) = shlex::split(line) else {
        return true;
    };
    let count = |any: &str| {
        let bare = words.iter().map(|word| word.trim_end_matches(';'));
        bare.filter(|word| args::listed(any, word)).count()
    };
    let has_open_document = words.iter().any(|word| {
        let end = word
            .strip_prefix("<<")
            .map(|end| end.trim_start_matches('-'));
        end.is_some_and(|end| {
            !end.starts_with('<')
                && !line
                    .lines()
                    .skip(1)
                    .any(|row| end.is_empty() || row.trim() == end)
        })
    });
    let is_joined = ["|", "&&"].iter().any(|end| line.trim_end().ends_with(end));
    let has_open_block = count("for while until if case {") > count("done fi esac } end");
    is_joined || has_open_document || (has_open_block && grammar::parse(line).is_none())
}

/// The pieces of a line between its quotes. A script in an argument can name a file this way.
pub fn quoted_parts(line: &str) -> impl Iterator<Item = &str> {
    line.split(['\'', '"'])
}

/// The words of every command in a line, and of the scripts in its arguments, without their quotes.
pub fn words(line: &str) -> Vec<String> {
    let unquoted =
        |word: &str| shlex::split(word).map_or_else(|| word.to_owned(), |parts| parts.concat());
    let words = tokens::words(line).into_iter().map(unquoted);
    words
        .flat_map(|word| {
            word.split_whitespace()
                .map(str::to_owned)
                .collect::<Vec<_>>()
        })
        .collect()
}
