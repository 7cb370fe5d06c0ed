//! The commands that change the shell's own state.

use std::mem::replace;

use super::args::Args;
use super::markers::unknown;
use super::paths::normalize;
use super::walker::Walker;
use crate::model::Grade;

impl Walker<'_> {
    /// Runs the function `name`, if the line has defined one.
    pub fn call(&mut self, name: &str, arguments: &[String]) {
        // Taken out for the length of the call, so that recursion ends.
        if let Some(body) = self.scope.functions.remove(name) {
            self.scope.set_arguments(arguments);
            self.script(&body);
            self.scope.functions.insert(name.into(), body);
        }
    }

    pub fn builtin(&mut self, program: &str, args: &[String], input: &str) {
        let operands = || Args::parse(args, "d p").operands;
        match program {
            "cd" | "pushd" | "chdir" if args == ["-"] => self.return_to_previous_directory(),
            "cd" | "pushd" | "chdir" => match operands().first() {
                Some(directory) => self.change_directory(directory),
                None => {
                    self.change_directory(&self.scope.variable("HOME").unwrap_or_default().concat())
                }
            },
            "popd" => self.return_to_previous_directory(),
            "read" => {
                if let Some(name) = operands().last() {
                    let lines = if input.is_empty() {
                        vec![unknown()]
                    } else {
                        input.lines().map(Into::into).collect()
                    };
                    self.scope.set(name, lines);
                }
            }
            "alias" => {
                for (name, text) in args
                    .iter()
                    .filter_map(|definition| definition.split_once('='))
                {
                    self.scope.define(name, &format!("{text} \"$@\""));
                }
            }
            "unset" => operands()
                .iter()
                .for_each(|name| self.scope.set(name, vec![String::new()])),
            "set"
                if args.iter().any(|word| {
                    word == "nounset" || (word.starts_with('-') && word.contains('u'))
                }) =>
            {
                self.scope.is_strict = true
            }
            "set" => match args {
                [dashes, arguments @ ..] if dashes == "--" => self.scope.set_arguments(arguments),
                // How fish assigns.
                _ => {
                    if let [name, values @ ..] = Args::leading(args, "o").1 {
                        self.scope.set(name, values.to_vec());
                    }
                }
            },
            _ => {}
        }
    }

    fn return_to_previous_directory(&mut self) {
        self.raise(
            Grade::Caution,
            "This goes to a directory that can't be checked from here.",
        );
        self.change_directory(
            &self
                .scope
                .variable("OLDPWD")
                .map_or_else(unknown, |values| values.concat()),
        );
    }

    pub fn change_directory(&mut self, directory: &str) {
        let new = normalize(&self.scope.cwd, directory.as_ref());
        let old = replace(&mut self.scope.cwd, new);
        self.scope
            .variables
            .insert("OLDPWD".into(), vec![old.to_string_lossy().into()]);
    }
}
