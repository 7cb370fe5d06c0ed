//! What we put on the machine outside our own directories, and checking that it works.

pub mod contract;
pub mod doctor;
pub mod hooks;
mod json;
pub mod service;

use std::path::{Path, PathBuf};

use crate::model::{Context, Failure, Result};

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
