//! One-line programs in other languages. They are not parsed: the calls that remove files or start
//! a shell are found by name, and their arguments are read as far as they are plain.

use super::args::{Args, listed};
use super::catastrophic::FORK_BOMB;
use super::harm::Harm;
use super::markers::{FILE_HOLDING, UNSEEN, unknown, unquote_stars};
use super::walker::Walker;

const INTERPRETERS: &str =
    "python pypy perl ruby node nodejs deno bun tsx php osascript lua rscript julia awk gawk";
const TREE_REMOVERS: &str = "rmtree rm_rf rm_r remove_dir remove_entry remove_entry_secure remove_tree rmSync rmdirSync \
    removeSync emptyDirSync emptyDir rimraf rimrafSync send2trash rm remove";
const FILE_REMOVERS: &str = "unlink unlinkSync delete";
const MOVERS: &str = "move rename renameSync mv";
const SHELL_CALLS: &str = "system popen Popen execSync exec spawnSync spawn execFileSync shell_exec run call check_call \
    check_output execute script";
const HOME_CALLS: &str = "home homedir Home HOME";
const LISTINGS: &str = "iterdir listdir scandir readdirSync children entries";
const WALKS: &str = "walk rglob";
/// An expression is read this far, and a name is followed through this many others.
const LONGEST: usize = 300;
const DEEPEST: usize = 3;

pub fn is_interpreter(program: &str) -> bool {
    listed(
        INTERPRETERS,
        program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.'),
    )
}

impl Walker<'_> {
    pub fn interpreter(&mut self, program: &str, args: &[String], input: &str) -> Option<String> {
        let takes_code = match program {
            "php" => "r",
            "node" | "bun" => "e p eval print",
            _ => "c e E m",
        };
        let (options, operands) = Args::leading(args, &format!("{takes_code} r M I"));
        let code = match (options.value(takes_code), operands) {
            (Some(code), _) => code,
            (None, [code, ..]) if program.ends_with("awk") => code,
            (None, [verb, code, ..]) if verb == "eval" => code,
            (None, [file, ..]) => file.strip_prefix(FILE_HOLDING)?,
            (None, []) => input,
        };
        if code.starts_with(UNSEEN) {
            return Some(self.script(code));
        }
        if code.contains("fork while fork") {
            self.hold(Harm::other(FORK_BOMB));
        }
        let code = unquote_stars(code);
        for (at, token) in tokens(&code) {
            if let Token::Name(name) = token {
                self.judge_call(&code, at, name);
            }
        }
        None
    }

    fn judge_call(&mut self, code: &str, at: usize, name: &str) {
        let is_known = [TREE_REMOVERS, FILE_REMOVERS, MOVERS, SHELL_CALLS, "open"]
            .iter()
            .any(|list| listed(list, name));
        if !is_known || !self.spend(code.len() * 8 + LONGEST * 64) {
            return;
        }
        let reader = Reader {
            code,
            home: &self.place.home.to_string_lossy(),
        };
        let arguments = arguments(&code[at + name.len()..]);
        let path = |argument: &str| reader.path(argument, 0);
        let subject = arguments
            .first()
            .copied()
            .filter(|first| !first.trim().is_empty())
            .unwrap_or_else(|| receiver(&code[..at]));
        let argv = match name {
            "open"
                if arguments
                    .get(1)
                    .is_some_and(|mode| mode.contains(['w', '+'])) =>
            {
                vec!["tee".into(), path(subject)]
            }
            "open" => return,
            _ if listed(TREE_REMOVERS, name) => vec!["rm".into(), "-r".into(), path(subject)],
            _ if listed(FILE_REMOVERS, name) => vec!["rm".into(), path(subject)],
            _ if listed(MOVERS, name) => vec!["mv".into(), path(subject), unknown()],
            _ => {
                let words = arguments
                    .iter()
                    .filter(|word| !word.contains("shell"))
                    .flat_map(|word| self::arguments(word));
                let line = words
                    .map(|word| reader.text(word, 0, ""))
                    .collect::<Vec<_>>()
                    .join(" ");
                self.in_subshell(|walker| walker.script(&line));
                return;
            }
        };
        self.in_subshell(|walker| walker.run(&argv, ""));
    }
}

#[derive(Clone, Copy)]
enum Token<'a> {
    Name(&'a str),
    Text(&'a str),
    Mark(char),
}

fn tokens(code: &str) -> impl Iterator<Item = (usize, Token<'_>)> {
    let mut at = 0;
    std::iter::from_fn(move || {
        let (start, rest) = (at, &code[at..]);
        let first = rest.chars().next()?;
        let name = rest
            .find(|c: char| !c.is_alphanumeric() && c != '_')
            .unwrap_or(rest.len());
        let closer = "'\"`"
            .contains(first)
            .then(|| rest[1..rest.floor_char_boundary(LONGEST)].find(first))
            .flatten();
        let (length, token) = match closer {
            Some(end) => (end + 2, Token::Text(&rest[1..=end])),
            None if name > 0 => (name, Token::Name(&rest[..name])),
            None => (first.len_utf8(), Token::Mark(first)),
        };
        at += length;
        Some((start, token))
    })
}

/// The expressions in the brackets that `code` starts with, or else up to the end of its statement.
fn arguments(code: &str) -> Vec<&str> {
    let code = code.trim_start_matches(' ');
    let code = code.strip_prefix(['(', '[']).unwrap_or(code);
    let code = &code[..code.floor_char_boundary(LONGEST)];
    let mut found = Vec::new();
    let (mut start, mut depth) = (0, 0);
    for (at, token) in tokens(code) {
        match token {
            Token::Mark('(' | '[' | '{') => depth += 1,
            Token::Mark(')' | ']' | '}') if depth > 0 => depth -= 1,
            Token::Mark(',') if depth == 0 => {
                found.push(&code[std::mem::replace(&mut start, at + 1)..at])
            }
            Token::Mark(')' | ']' | '}' | ';' | '\n' | ':') | Token::Name("for" | "if")
                if depth == 0 && !code[at..].starts_with("::") =>
            {
                found.push(&code[start..at]);
                return found;
            }
            _ => {}
        }
    }
    found.push(&code[start..]);
    found
}

/// The `path` of `path.unlink()`.
fn receiver(before: &str) -> &str {
    before
        .trim_end_matches('.')
        .rsplit([';', '\n', ' ', '['])
        .next()
        .unwrap_or_default()
}

struct Reader<'a> {
    code: &'a str,
    home: &'a str,
}

impl Reader<'_> {
    fn path(&self, expression: &str, depth: usize) -> String {
        self.text(expression, depth, "/")
    }

    /// Its strings, its names' values and the home directory, in their order.
    fn text(&self, expression: &str, depth: usize, between: &str) -> String {
        let mut parts = Vec::new();
        let mut below = None;
        for (at, token) in tokens(expression) {
            match token {
                Token::Text("HOME") => parts.push(self.home.to_owned()),
                Token::Text(text) => parts.push(match text.strip_prefix('~') {
                    Some(rest) => format!("{}{rest}", self.home),
                    None => text
                        .replace("$ENV{HOME}", self.home)
                        .replace("#{Dir.home}", self.home),
                }),
                Token::Name(name) if listed(LISTINGS, name) => below = Some("*"),
                Token::Name(name) if listed(WALKS, name) => below = Some("**"),
                Token::Name(name) => {
                    let is_member = expression[..at].ends_with(['.', '{', ':']);
                    let is_called = expression[at + name.len()..].starts_with('(');
                    let value = (!is_member && !is_called)
                        .then(|| self.value_of(name, depth))
                        .flatten();
                    parts.extend(
                        value.or_else(|| listed(HOME_CALLS, name).then(|| self.home.to_owned())),
                    );
                }
                Token::Mark(_) => {}
            }
        }
        // A module's name, as in `require("os")`, is no part of a path.
        parts.retain(|part| !listed("os fs path node:os node:fs node:path", part));
        if parts.is_empty() {
            return unknown();
        }
        parts.extend(below.map(str::to_owned));
        parts.join(between)
    }

    fn value_of(&self, name: &str, depth: usize) -> Option<String> {
        let named = tokens(self.code).filter(|(_, token)| {
            depth < DEEPEST && matches!(token, Token::Name(own) if *own == name)
        });
        let values = named.filter_map(|(at, _)| {
            let rest = self.code[at + name.len()..].trim_start();
            ["=", "in ", "of "]
                .iter()
                .find_map(|mark| rest.strip_prefix(mark))
        });
        let value = *arguments(values.last()?).first()?;
        let is_module = value.trim().starts_with("require") && !value.contains("home");
        (!is_module).then(|| self.path(value, depth + 1))
    }
}
