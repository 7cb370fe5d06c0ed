//! The shell's own state.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::paths::{self, Mount};
use super::place::Place;

/// What a subshell inherits and cannot change for its parent.
#[derive(Clone)]
pub struct Scope {
    pub cwd: PathBuf,
    /// Set inside a container, whose paths the directory is then in.
    pub mounts: Option<Vec<Mount>>,
    /// `set -u` has made an unset variable an error.
    pub is_strict: bool,
    /// An array, or the variable of a loop, has all its values at once.
    pub variables: BTreeMap<String, Vec<String>>,
    pub functions: BTreeMap<String, String>,
    /// Roughly the size of the variables and functions.
    weight: usize,
}

impl Scope {
    pub fn new(place: &Place) -> Self {
        let cwd = paths::normalize(Path::new("/"), &place.cwd);
        let mut scope = Scope {
            cwd,
            mounts: None,
            is_strict: false,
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
        self.weight + self.cwd.as_os_str().len() + self.mounts.as_ref().map_or(0, Vec::len) * 512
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
