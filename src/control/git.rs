//! Asks git about a repository, and changes nothing in it.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use crate::model::Result;
use crate::terminal::child::{self, Output};

const PATIENCE: Duration = Duration::from_secs(20);

pub fn run(directory: &Path, arguments: &[&str]) -> Result<Output> {
    child::run(&mut command(directory, arguments), b"", PATIENCE)
}

pub fn run_within(directory: &Path, arguments: &[&str], bytes: usize) -> Result<Output> {
    child::run_within(&mut command(directory, arguments), PATIENCE, bytes)
}

fn command(directory: &Path, arguments: &[&str]) -> Command {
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
    command.args(arguments).current_dir(directory);
    command
}

/// What it printed, if it succeeded.
pub fn ask(directory: &Path, arguments: &[&str]) -> Option<String> {
    run(directory, arguments).ok()?.checked("git").ok()
}
