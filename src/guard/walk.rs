//! Follows the steps of a script, tracking its directory and variables, and remembers the worst thing it does.

use std::mem::take;

use super::args::{Args, listed, program_name};
use super::expand::Context;
use super::harm::Harm;
use super::markers::{FILE_HOLDING, UNSEEN, unknown, unquote_stars};
use super::scan::{Command, Redirection, Step, scan};
use super::tokens::{self, name_length};
use super::walker::Walker;
use super::{catastrophic, dangerous, grammar, output, paths, safe, searches};
use crate::model::Grade;

/// Generous, because prose leaves parentheses open.
const MAX_OPEN_SUBSHELLS: usize = 200;

impl Walker<'_> {
    /// Judges shell text and returns what it prints.
    pub fn script(&mut self, text: &str) -> String {
        if !self.spend(text.len() * 24 + 512) {
            return unknown();
        }
        let text = unquote_stars(text);
        let (scanned, parsed) = (scan(&text), grammar::parse(&text));
        if catastrophic::is_fork_bomb(&scanned) {
            self.hold(Harm::other(catastrophic::FORK_BOMB));
        }
        let printed = self.deeper(|walker| walker.follow(parsed.as_ref().unwrap_or(&scanned)));
        // Nothing is safe unless two independent readings agree on what it is.
        if parsed.as_ref() != Some(&scanned) {
            self.raise(
                Grade::Caution,
                "This is more than a plain command, so it may change things.",
            );
        }
        printed
    }

    fn follow(&mut self, steps: &[Step]) -> String {
        let (mut input, mut printed) = (String::new(), String::new());
        let mut outer_scopes = Vec::new();
        for (index, step) in steps.iter().enumerate() {
            if outer_scopes.len() > MAX_OPEN_SUBSHELLS {
                self.give_up_on_depth();
            }
            if !self.spend(1) {
                break;
            }
            match step {
                Step::Run(command)
                    if matches!(steps.get(index + 1), Some(Step::Pipe | Step::Background)) =>
                {
                    printed = self.in_subshell(|walker| walker.command(command, take(&mut input)));
                }
                Step::Run(command) => printed = self.command(command, take(&mut input)),
                Step::Pipe => input = take(&mut printed),
                Step::EnterSubshell => outer_scopes.extend(self.copy_of_scope()),
                Step::LeaveSubshell => {
                    if let Some(outer) = outer_scopes.pop() {
                        self.scope = outer;
                    }
                }
                Step::Loop { variable, values } => {
                    let values = self.expand_words(values);
                    self.scope.set(variable, values);
                    self.raise(Grade::Caution, "This runs commands in a loop.");
                }
                Step::Function { name, body } => {
                    self.scope.define(name, body);
                    self.raise(Grade::Caution, "This defines a shell function.");
                }
                Step::Expression(text) => {
                    self.note_tested(&tokens::words(text));
                    self.expand(text, Context::Value);
                }
                Step::Background | Step::Keyword(_) => {}
            }
        }
        printed
    }

    fn command(&mut self, command: &Command, mut input: String) -> String {
        for redirection in &command.redirections {
            input = self.redirect(redirection).unwrap_or(input);
        }
        let words = match command.words.as_slice() {
            [
                "export" | "local" | "declare" | "typeset" | "readonly",
                rest @ ..,
            ] if rest.iter().any(|w| is_assignment(w)) => {
                &rest[rest.iter().take_while(|word| !is_assignment(word)).count()..]
            }
            words => words,
        };
        let (assignments, words) =
            words.split_at(words.iter().take_while(|word| is_assignment(word)).count());
        self.note_tested(words);
        // In `HOME=x rm -r ~`, the tilde is still the old home.
        let argv = self.expand_words(words);
        let run = |walker: &mut Self| {
            assignments
                .iter()
                .for_each(|assignment| walker.assign(assignment));
            walker.run(&argv, &input)
        };
        if assignments.is_empty() || argv.is_empty() {
            run(self)
        } else {
            self.in_subshell(run)
        }
    }

    /// A line that tests a variable has thought of its being empty.
    fn note_tested(&mut self, words: &[&str]) {
        if !matches!(words.first(), Some(&("[" | "[[" | "test"))) {
            return;
        }
        for pair in words
            .windows(2)
            .filter(|pair| matches!(pair[0], "-n" | "-z" | "-d" | "-e"))
        {
            let Some(name) = pair[1].trim_matches('"').strip_prefix('$') else {
                continue;
            };
            let name = name
                .trim_start_matches('{')
                .trim_end_matches(['}', '-', ':']);
            if self.scope.variable(name).is_none() {
                self.scope.set(name, vec![unknown()]);
            }
        }
    }

    /// Returns what the redirection feeds to the command, if anything.
    fn redirect(&mut self, redirection: &Redirection) -> Option<String> {
        match *redirection {
            Redirection::HereDocument {
                body,
                expands: false,
            } => Some(body.into()),
            Redirection::HereDocument { body, .. } => {
                Some(self.expand(body, Context::Quoted).concat())
            }
            Redirection::HereString(word) => Some(self.expand(word, Context::Value).join("\n")),
            Redirection::Read(word) => {
                let source = self.noted(word).pop()?;
                if source.contains("/dev/") && source != "/dev/null" {
                    self.raise(Grade::Caution, "This reads from a device or the network.");
                }
                Some(
                    source
                        .strip_prefix(FILE_HOLDING)
                        .map_or_else(unknown, String::from),
                )
            }
            Redirection::Write(word) | Redirection::Append(word) => {
                let appends = matches!(redirection, Redirection::Append(_));
                for target in self.noted(word) {
                    if let Some(harm) = catastrophic::write(&target, appends, self.site()) {
                        self.hold(harm);
                    } else if let Some(reason) = dangerous::write(&target, self.site()) {
                        self.raise(Grade::Dangerous, reason);
                    }
                }
                self.raise(
                    Grade::Caution,
                    "This redirects output, which can overwrite a file.",
                );
                None
            }
        }
    }

    fn noted(&mut self, word: &str) -> Vec<String> {
        let files = self.expand_words(&[word]);
        if self.note_paths(&files) {
            files
        } else {
            Vec::new()
        }
    }

    /// Also pays for what the rules will do with these words. Returns false if it cannot.
    fn note_paths(&mut self, words: &[String]) -> bool {
        let cwd_length = self.scope.cwd.as_os_str().len();
        if !self.spend(
            words
                .iter()
                .map(|word| word.len() * 4 + cwd_length + 96)
                .sum(),
        ) {
            return false;
        }
        for name in words.iter().flat_map(|word| paths::names_in(word)) {
            self.paths.insert(self.site().resolve(&unquote_stars(name)));
        }
        true
    }

    fn assign(&mut self, assignment: &str) {
        let Some((name, value)) = assignment.split_once('=') else {
            return;
        };
        let values = match value.strip_prefix('(') {
            Some(array) => self.expand_words(&tokens::words(array)),
            None => self.expand(value, Context::Value),
        };
        self.note_paths(&values);
        self.scope.set(name.trim_end_matches('+'), values);
        self.raise(
            Grade::Caution,
            "This sets a variable, which can change what commands do.",
        );
    }

    /// Judges one expanded command, given what is piped into it, and returns what it prints.
    pub fn run(&mut self, argv: &[String], input: &str) -> String {
        let [word, args @ ..] = argv else {
            return String::new();
        };
        if !self.spend(word.len() + input.len() + 256)
            || !self.note_paths(if word.contains('/') { argv } else { args })
        {
            return unknown();
        }
        if word.contains(UNSEEN) {
            self.raise(
                Grade::Dangerous,
                "This runs downloaded or encoded code without showing it first.",
            );
        }
        let program = program_name(word);
        self.is_elevated |= listed("sudo doas su pkexec run0 runuser", &program)
            && !args.starts_with(&["--version".into()]);
        // It asks before it overwrites a key, and what is piped in answers.
        if program == "ssh-keygen"
            && !input.is_empty()
            && !Args::parse(args, "f").has("l y p R F e Y")
        {
            let key = Args::parse(args, "f t N C b")
                .value("f")
                .and_then(|key| catastrophic::write(key, false, self.site()));
            if let Some(harm) = key {
                self.hold(harm);
            }
        }
        let found = searches::of(&program, args, self.site());
        self.searches.extend(found);
        if let Some(harm) = catastrophic::command(&program, args, self.site()) {
            self.hold(harm);
        } else if let Some(reason) = dangerous::command(&program, args, input, self.site()) {
            self.raise(Grade::Dangerous, reason);
        }
        if !safe::is_read_only(word, args) {
            self.raise(
                Grade::Caution,
                "This is not a known read-only command, so it may change things.",
            );
        }
        self.builtin(&program, args, input);
        self.call(word, args);
        let launched = self.deeper(|walker| walker.launch(&program, args, input));
        let printed = launched.unwrap_or_else(|| output::of(&program, args, input, self.site()));
        self.spend(printed.len());
        printed
    }
}

fn is_assignment(word: &str) -> bool {
    let (name, rest) = word.split_at(name_length(word));
    !name.is_empty() && (rest.starts_with('=') || rest.starts_with("+="))
}
