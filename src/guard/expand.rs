//! Expands words as the shell would, as far as that can be known: braces, tildes, quotes, variables, substitutions.

use super::markers::{FILE_HOLDING, WORD_BREAK, quote_stars, unescape, unknown, unquote_stars};
use super::tokens::{name_length, pieces};
use super::walker::Walker;
use crate::model::Grade;

#[derive(Clone, Copy, PartialEq)]
pub enum Context {
    Argument,
    /// The value of an assignment or here-string: quotes count, but nothing is split or globbed.
    Value,
    /// Inside double quotes or a here-document.
    Quoted,
}

impl Walker<'_> {
    /// The arguments that `words` become.
    pub fn expand_words(&mut self, words: &[&str]) -> Vec<String> {
        let mut arguments = Vec::new();
        let mut pending: Vec<String> = words.iter().rev().map(|word| word.to_string()).collect();
        while let Some(word) = pending.pop() {
            if let Some((before, choices, after)) = split_braces(&word) {
                if self.spend(
                    choices
                        .len()
                        .saturating_mul(before.len() + after.len() + 32)
                        * 8
                        + word.len() * 8,
                ) {
                    pending.extend(
                        choices
                            .iter()
                            .rev()
                            .map(|choice| [before, choice, after].concat()),
                    );
                }
                continue;
            }
            for text in self.expand(&word, Context::Argument) {
                if text.is_empty() && word.contains(['"', '\'']) {
                    arguments.push(text);
                } else {
                    arguments.extend(
                        text.split(WORD_BREAK)
                            .filter(|part| !part.is_empty())
                            .map(String::from),
                    );
                }
            }
        }
        arguments
    }

    /// Every text that `word` can stand for. There are several when it names an array or the variable of a loop.
    pub fn expand(&mut self, word: &str, context: Context) -> Vec<String> {
        let mut texts = vec![String::new()];
        let mut pieces = pieces(word, context == Context::Quoted).peekable();
        let mut tilde_expands = context != Context::Quoted;
        let mut in_braces = false;
        while let Some(piece) = pieces.next() {
            // History, `$[…]`, zsh's `$~x`, ranges in braces, and escapes that each shell decodes in its own way.
            let next = pieces.peek().copied().unwrap_or_default();
            let is_range = in_braces && piece == "." && next == ".";
            if piece == "!"
                || piece == "$" && next.starts_with(['[', '=', '~', '^', '+'])
                || is_range
                || piece.starts_with("$'")
            {
                self.raise(
                    Grade::Caution,
                    "This uses shell syntax whose result can't be checked from here.",
                );
            }
            in_braces |= piece == "{";
            let values = if piece == "~" && tilde_expands {
                let in_name =
                    |piece: &&str| name_length(piece) > 0 || matches!(*piece, "+" | "-" | ".");
                self.tilde(&std::iter::from_fn(|| pieces.next_if(in_name)).collect::<String>())
            } else {
                self.expand_piece(piece, context)
            };
            tilde_expands = context != Context::Quoted && matches!(piece, "=" | "@" | ":");
            let size =
                |strings: &[String]| strings.iter().map(|string| string.len() + 1).sum::<usize>();
            let copied = if values.len() == 1 {
                0
            } else {
                values.len().saturating_mul(size(&texts) + 32)
            };
            if !self.spend(
                texts
                    .len()
                    .saturating_mul(size(&values))
                    .saturating_add(copied)
                    .saturating_mul(4),
            ) {
                break;
            }
            match values.as_slice() {
                [] => {}
                [value] => texts.iter_mut().for_each(|text| text.push_str(value)),
                _ => {
                    texts = texts
                        .iter()
                        .flat_map(|text| values.iter().map(move |v| text.clone() + v))
                        .collect()
                }
            }
        }
        texts
    }

    fn expand_piece(&mut self, piece: &str, context: Context) -> Vec<String> {
        let inside = |opener, closer| {
            piece
                .strip_prefix(opener)
                .map(|rest| rest.strip_suffix(closer).unwrap_or(rest))
        };
        let literal = if piece.chars().nth(1).is_none() {
            if context == Context::Argument {
                return vec![piece.into()];
            }
            piece.into()
        } else if let Some(escaped) = piece.strip_prefix('\\') {
            let stays =
                context == Context::Quoted && !escaped.starts_with(['$', '`', '"', '\\', '\n']);
            if stays {
                piece.into()
            } else {
                escaped.replace('\n', "")
            }
        } else if let Some(text) = inside("'", "'") {
            text.into()
        } else if let Some(text) = inside("$'", "'") {
            unescape(text)
        } else if let Some(text) = inside("\"", "\"").or(inside("$\"", "\"")) {
            return self.expand(text, Context::Quoted);
        } else if let Some(script) = inside("<(", ")").or(inside(">(", ")")) {
            return vec![format!("{FILE_HOLDING}{}", self.substitute(script))];
        } else {
            let values = if let Some(script) = inside("$(", ")") {
                vec![self.substitute(script)]
            } else if let Some(script) = inside("`", "`") {
                vec![self.substitute(&script.replace("\\`", "`"))]
            } else {
                self.parameter(
                    inside("${", "}")
                        .or(piece.strip_prefix('$'))
                        .unwrap_or(piece),
                    context,
                )
            };
            let split =
                |value: &String| unquote_stars(value).replace([' ', '\t', '\n'], WORD_BREAK);
            return if context == Context::Argument {
                values.iter().map(split).collect()
            } else {
                values
            };
        };
        vec![quote_stars(&literal)]
    }

    fn substitute(&mut self, script: &str) -> String {
        self.raise(Grade::Caution, "This runs one command inside another.");
        self.in_subshell(|walker| walker.script(script))
            .trim_end_matches('\n')
            .into()
    }

    fn tilde(&mut self, name: &str) -> Vec<String> {
        match name {
            "" => self.parameter("HOME", Context::Value),
            "+" => self.parameter("PWD", Context::Value),
            "-" => self.parameter("OLDPWD", Context::Value),
            _ if name == self.place.user => vec![self.place.home.to_string_lossy().into()],
            "root" => vec!["/root".into()],
            _ => vec![format!("/home/{name}")],
        }
    }

    /// `expression` is what stands between the braces of `${…}`.
    fn parameter(&mut self, expression: &str, context: Context) -> Vec<String> {
        let length = if expression.starts_with(['@', '*']) {
            1
        } else {
            name_length(expression)
        };
        let (name, modifier) = expression.split_at(length);
        let value = self.scope.variable(name);
        if value.is_none() || !modifier.is_empty() {
            self.raise(
                Grade::Caution,
                "This depends on a variable that can't be checked from here.",
            );
        }
        let modifier = modifier
            .strip_prefix("[@]")
            .or(modifier.strip_prefix("[*]"))
            .unwrap_or(modifier);
        let (operator, operand) = modifier.split_at(
            modifier
                .find(|c| !":-=?+%".contains(c))
                .unwrap_or(modifier.len()),
        );
        let operands = self.deeper(|walker| walker.expand(operand, context));
        let is_set = value
            .as_ref()
            .is_some_and(|values| values.iter().any(|value| !value.is_empty()));
        let may_be_empty = value.is_none() && !name.is_empty() && !self.scope.is_strict;
        self.has_met_unset |= may_be_empty;
        let unset = if may_be_empty && self.assumes_empty {
            String::new()
        } else {
            unknown()
        };
        let values = value.unwrap_or_else(|| vec![unset]);
        match (operator.trim_start_matches(':'), operand) {
            ("-" | "=", _) if !is_set && !operand.is_empty() => operands,
            ("+", _) if is_set => operands,
            ("?", _) if !is_set => {
                self.scope.set(name, vec![unknown()]);
                vec![unknown()]
            }
            ("", "") | ("-" | "=" | "?", _) => values,
            ("%" | "%%", "/") => values
                .iter()
                .map(|value| value.trim_end_matches('/').into())
                .collect(),
            ("%", "/*") => values
                .iter()
                .map(|v| v.rsplit_once('/').map_or(v.as_str(), |cut| cut.0).into())
                .collect(),
            _ => vec![unknown()],
        }
    }
}

/// The first `{a,b}` to close in `word`, as what precedes it, its choices and what follows.
fn split_braces(word: &str) -> Option<(&str, Vec<&str>, &str)> {
    // For each open brace, where it and its commas are.
    let mut open: Vec<Vec<usize>> = Vec::new();
    let mut at = 0;
    for piece in pieces(word, false) {
        match (piece, open.last_mut()) {
            ("{", _) => open.push(vec![at]),
            (",", Some(marks)) => marks.push(at),
            ("}", Some(marks)) if marks.len() > 1 => {
                marks.push(at);
                let choices = marks
                    .windows(2)
                    .map(|pair| &word[pair[0] + 1..pair[1]])
                    .collect();
                return Some((&word[..marks[0]], choices, &word[at + 1..]));
            }
            ("}", _) => drop(open.pop()),
            _ => {}
        }
        at += piece.len();
    }
    None
}
