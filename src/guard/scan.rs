//! Turns tokens into a flat list of steps. It knows no grammar, so it also reads prose, fish and zsh: whatever stands
//! where a command could start is taken for one.

use std::mem::take;

use super::args::listed;
use super::tokens::{Token, tokens};

const KEYWORDS: &str =
    "{ } ! if then elif else fi while until do done esac coproc and or not begin end";

#[derive(Debug, PartialEq)]
pub enum Step<'a> {
    Run(Command<'a>),
    /// What the last command printed goes to the next.
    Pipe,
    /// The last command was put in the background.
    Background,
    EnterSubshell,
    LeaveSubshell,
    Keyword(&'a str),
    Loop {
        variable: &'a str,
        values: Vec<&'a str>,
    },
    /// The body also follows as steps. Only the grammar can tell its text; a scan leaves that empty.
    Function {
        name: &'a str,
        body: &'a str,
    },
    /// Text that is no command but may contain a substitution, such as the inside of `[[ ]]`.
    Expression(&'a str),
}

#[derive(Debug, Default, PartialEq)]
pub struct Command<'a> {
    pub words: Vec<&'a str>,
    pub redirections: Vec<Redirection<'a>>,
}

#[derive(Debug, PartialEq)]
pub enum Redirection<'a> {
    Read(&'a str),
    Write(&'a str),
    Append(&'a str),
    HereString(&'a str),
    HereDocument { body: &'a str, expands: bool },
}

pub fn scan(text: &str) -> Vec<Step<'_>> {
    let (mut steps, mut command) = (Vec::new(), Command::default());
    let tokens = tokens(text);
    let mut rest = tokens.as_slice();
    while let [token, after @ ..] = rest {
        rest = after;
        let at_start = command.words.is_empty();
        match (*token, after) {
            (Token::Word("function"), &[Token::Word(name), ref after @ ..])
            | (Token::Word(name), &[Token::Operator("("), Token::Operator(")"), ref after @ ..])
                if at_start =>
            {
                steps.push(Step::Function { name, body: "" });
                rest = after
                    .strip_prefix(&[Token::Operator("("), Token::Operator(")")])
                    .unwrap_or(after);
            }
            (Token::Word(word), _) if at_start && listed(KEYWORDS, word) => {
                steps.push(Step::Keyword(word))
            }
            // zsh needs no space after the brace that opens a function.
            (Token::Word(word), _)
                if at_start && matches!(steps.last(), Some(Step::Function { .. })) =>
            {
                command.words.push(word.trim_start_matches('{'));
            }
            (Token::Word("{"), _) if command.words == ["time"] => {
                push(&mut steps, take(&mut command))
            }
            (Token::Word(word), _) => command.words.push(word),
            (Token::HereDocument { body, expands }, _) => {
                command
                    .redirections
                    .push(Redirection::HereDocument { body, expands });
            }
            // Output that is thrown away, or joined to other output, changes nothing.
            (Token::Operator(">" | "&>"), [Token::Word("/dev/null"), after @ ..])
            | (Token::Operator(">&"), [Token::Word("1" | "2"), after @ ..]) => rest = after,
            (Token::Operator(operator), [Token::Word(target), after @ ..])
                if operator.contains(['<', '>']) =>
            {
                command.redirections.push(match operator {
                    "<<<" => Redirection::HereString(target),
                    "<" | "<&" => Redirection::Read(target),
                    ">>" | "&>>" => Redirection::Append(target),
                    _ => Redirection::Write(target),
                });
                rest = after;
            }
            (Token::Operator(operator), _) => {
                push(&mut steps, take(&mut command));
                steps.extend(punctuation(operator));
            }
        }
    }
    push(&mut steps, command);
    steps
}

pub fn punctuation(operator: &str) -> Option<Step<'static>> {
    match operator {
        "|" | "|&" => Some(Step::Pipe),
        "&" => Some(Step::Background),
        "(" => Some(Step::EnterSubshell),
        ")" => Some(Step::LeaveSubshell),
        _ => None,
    }
}

fn push<'a>(steps: &mut Vec<Step<'a>>, command: Command<'a>) {
    if let ["for" | "select", variable, "in", values @ ..] = command.words.as_slice() {
        steps.push(Step::Loop {
            variable,
            values: values.to_vec(),
        });
    } else if command != Command::default() {
        steps.push(Step::Run(command));
    }
}
