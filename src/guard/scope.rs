//! The shell's own state, and the commands that change it.

use std::collections::BTreeMap;
use std::mem::replace;
use std::path::{Path, PathBuf};

use super::args::Args;
use super::expand::unknown;
use super::walk::Walker;
use super::{Grade, Place, paths};

/// What a subshell inherits and cannot change for its parent.
#[derive(Clone)]
pub struct Scope {
    pub cwd: PathBuf,
    /// An array, or the variable of a loop, has all its values at once.
    variables: BTreeMap<String, Vec<String>>,
    functions: BTreeMap<String, String>,
    /// Roughly the size of the variables and functions.
    weight: usize,
}

impl Scope {
    pub fn new(place: &Place) -> Self {
        let cwd = paths::normalize(Path::new("/"), &place.cwd);
        let mut scope = Scope {
            cwd,
            variables: BTreeMap::new(),
            functions: BTreeMap::new(),
            weight: 0,
        };
        let home = place.home.to_string_lossy();
        for (name, value) in [
            ("HOME", &*home),
            ("USER", &place.user),
            ("LOGNAME", &place.user),
            ("IFS", " "),
        ] {
            scope.set(name, vec![value.into()]);
        }
        scope
    }

    pub fn cost_of_copy(&self) -> usize {
        self.weight + self.cwd.as_os_str().len()
    }

    pub fn define(&mut self, function: &str, body: &str) {
        self.weight += function.len() + body.len() + 64;
        self.functions.insert(function.into(), body.into());
    }

    pub fn variable(&self, name: &str) -> Option<Vec<String>> {
        if name == "PWD" {
            Some(vec![self.cwd.to_string_lossy().into()])
        } else {
            self.variables.get(name).cloned()
        }
    }

    pub fn set(&mut self, name: &str, values: Vec<String>) {
        self.weight += values.iter().map(|value| value.len() + 32).sum::<usize>() + name.len() + 32;
        self.variables.insert(name.into(), values);
    }

    /// Sets `$1` to `$9` and `$@`.
    pub fn set_arguments(&mut self, arguments: &[String]) {
        (1..10)
            .zip(arguments)
            .for_each(|(number, value)| self.set(&number.to_string(), vec![value.clone()]));
        if !arguments.is_empty() {
            self.set("@", arguments.to_vec());
            self.set("*", arguments.to_vec());
        }
    }
}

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
        let new = self.site().resolve(directory);
        let old = replace(&mut self.scope.cwd, new);
        self.scope
            .variables
            .insert("OLDPWD".into(), vec![old.to_string_lossy().into()]);
    }
}
