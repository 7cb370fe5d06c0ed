//! Asks git about a repository, and changes nothing in it.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use crate::model::Result;
use crate::terminal::child::{self, Output};

pub fn run(directory: &Path, arguments: &[&str]) -> Result<Output> {
    let mut command = Command::new("git");
    // A repository's own settings must not get to run programs.
    command.args([
        "--no-optional-locks",
        "--literal-pathspecs",
        "-c",
        "core.fsmonitor=false",
        "-c",
        "core.quotePath=false",
    ]);
    child::run(
        command.args(arguments).current_dir(directory),
        b"",
        Duration::from_secs(20),
    )
}

/// What it printed, if it succeeded.
pub fn ask(directory: &Path, arguments: &[&str]) -> Option<String> {
    run(directory, arguments).ok()?.checked("git").ok()
}
