use std::path::{Path, PathBuf};

use crate::agent::Agents;
use crate::config::Paths;
use crate::control::Machine;
use crate::model::{Context, Failure, Result};
use crate::state::InstallFiles;

/// What installing needs to know of this machine.
pub struct Installer<'a> {
    pub machine: &'a dyn Machine,
    pub paths: &'a Paths,
    pub agents: Agents,
    pub(super) files: InstallFiles,
}

impl<'a> Installer<'a> {
    pub fn new(machine: &'a dyn Machine, paths: &'a Paths) -> Result<Self> {
        Ok(Self {
            machine,
            paths,
            agents: Agents::new(&machine.settings()),
            files: InstallFiles::open(&paths.state)?,
        })
    }
}

/// Another of our commands, beside the one that is running.
pub fn sibling(name: &str) -> Result<PathBuf> {
    let path = std::env::current_exe()
        .context("cannot tell where this program is")?
        .with_file_name(name);
    if path.is_file() {
        Ok(path)
    } else {
        Failure::Failed.err(format!(
            "{} is missing; install all of ac-tools in one folder",
            path.display()
        ))
    }
}

pub fn on_path(program: &str, path: &str) -> Option<PathBuf> {
    std::env::split_paths(path)
        .map(|folder| folder.join(program))
        .find(|file| Path::is_file(file))
}
