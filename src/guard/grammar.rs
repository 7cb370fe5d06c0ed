//! Reads the structure of valid bash with tree-sitter. Each simple command still goes through `scan`, because the
//! grammar misreads some: it joins `ls⏎\rm x` into one, and takes the words after a redirection for its target.

use std::ops::ControlFlow;

use tree_sitter::{Node, ParseOptions, ParseState, Parser};

use super::args::listed;
use super::scan::{Step, punctuation, scan};

// Past these limits the scan alone reads the text.
const MAX_BYTES: usize = 4096;
const MAX_PROGRESS_REPORTS: usize = 200;
const MAX_TREE_DEPTH: usize = 64;

const SIMPLE: &str =
    "command variable_assignment variable_assignments declaration_command unset_command";
const COMPOUND: &str = "program list pipeline negated_command subshell compound_statement if_statement elif_clause \
    else_clause while_statement c_style_for_statement do_group case_statement case_item";

/// The steps of `text`, if it is bash that the grammar can be trusted with.
pub fn parse(text: &str) -> Option<Vec<Step<'_>>> {
    // The grammar's C scanner keeps here-document delimiters in a fixed buffer, and hands whole code points to
    // `isdigit`. It gets neither; one `x` for each byte keeps the offsets.
    if text.len() > MAX_BYTES || text.contains("<<") {
        return None;
    }
    let ascii: Vec<u8> = text
        .bytes()
        .map(|byte| if byte.is_ascii() { byte } else { b'x' })
        .collect();
    let mut reports = 0;
    let mut progress = |state: &ParseState| {
        reports += 1;
        let hopeless = state.has_error() || reports > MAX_PROGRESS_REPORTS;
        if hopeless {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    };
    let mut parser = Parser::new();
    parser
        .set_language(&tree_sitter_bash::LANGUAGE.into())
        .ok()?;
    let options = ParseOptions::new().progress_callback(&mut progress);
    let tree = parser.parse_with_options(
        &mut |at, _| ascii.get(at..).unwrap_or_default(),
        None,
        Some(options),
    )?;
    let root = Some(tree.root_node()).filter(|root| !root.has_error())?;
    let mut reader = Reader {
        text,
        steps: Vec::new(),
    };
    reader.read(root, root.end_byte(), 0)?;
    Some(reader.steps)
}

struct Reader<'a> {
    text: &'a str,
    steps: Vec<Step<'a>>,
}

impl Reader<'_> {
    /// `end` lies beyond the node when redirections follow it.
    fn read(&mut self, node: Node, end: usize, depth: usize) -> Option<()> {
        let (kind, source) = (node.kind(), self.text.get(node.byte_range())?);
        // The grammar also finds comments in the middle of words.
        if depth > MAX_TREE_DEPTH || kind == "comment" {
            return None;
        }
        match (kind, node.child_by_field_name("body")) {
            ("redirected_statement", Some(body)) => self.read(body, end, depth + 1),
            ("for_statement", Some(body)) => {
                self.scan(node.start_byte(), body.start_byte())?;
                self.read(body, end, depth + 1)
            }
            ("function_definition", Some(body)) => {
                let name = self
                    .text
                    .get(node.child_by_field_name("name")?.byte_range())?;
                self.steps.push(Step::Function {
                    name,
                    body: self.text.get(body.byte_range())?,
                });
                // Defining a function changes neither the directory nor a variable.
                self.steps.push(Step::EnterSubshell);
                self.read(body, end, depth + 1)?;
                self.steps.push(Step::LeaveSubshell);
                Some(())
            }
            _ if listed(COMPOUND, kind) => {
                for child in node.children(&mut node.walk()) {
                    let is_last = child.end_byte() == node.end_byte();
                    // The parenthesis after a `case` pattern closes no subshell.
                    if kind != "case_item" || child.is_named() {
                        self.read(
                            child,
                            if is_last { end } else { child.end_byte() },
                            depth + 1,
                        )?;
                    }
                }
                Some(())
            }
            _ if listed(SIMPLE, kind)
                || kind == "redirected_statement"
                || source.starts_with("[ ") =>
            {
                self.scan(node.start_byte(), end)
            }
            _ => {
                self.steps.extend(if node.is_named() {
                    Some(Step::Expression(source))
                } else {
                    punctuation(kind)
                });
                self.scan(node.end_byte(), end)
            }
        }
    }

    fn scan(&mut self, start: usize, end: usize) -> Option<()> {
        self.steps.extend(scan(self.text.get(start..end)?));
        Some(())
    }
}
