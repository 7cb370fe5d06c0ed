//! Calls to one tmux server.

use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use crate::model::{Failure, Pane, Result};
use crate::terminal::child;

pub const PATIENCE: Duration = Duration::from_secs(3);
pub const EPOCH: &str = "#{pid}-#{start_time}";
const REFUSED: &str = "refused";

#[derive(Clone)]
pub struct Client {
    pub socket: PathBuf,
}

impl Client {
    /// Without `-u`, tmux turns what is not ASCII into underscores.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new("tmux");
        command
            .arg("-u")
            .arg("-S")
            .arg(&self.socket)
            .args(arguments)
            .env_remove("TMUX")
            .env_remove("TMUX_PANE");
        command
    }

    pub fn is_running(&self) -> bool {
        UnixStream::connect(&self.socket).is_ok()
    }

    /// What it printed, or nothing if there is no server.
    pub fn query(&self, arguments: &[&str], script: &str) -> Result<String> {
        if !self.socket.exists() {
            return Ok(String::new());
        }
        let output = child::run(&mut self.command(arguments), script.as_bytes(), PATIENCE)?;
        let vanished = |line: &str| {
            ["can't find", "no current target"]
                .iter()
                .any(|start| line.starts_with(start))
        };
        if !output.success && !output.stderr.is_empty() && output.stderr.lines().all(vanished) {
            return Ok(output.stdout);
        }
        output.checked("tmux").or_else(|error| {
            if self.is_running() {
                Err(error)
            } else {
                Ok(String::new())
            }
        })
    }

    /// Runs `commands` only if the pane is the same one, alive, and taking input: pasting into a dead pane
    /// crashes tmux 3.3, a new server reuses ids, and a respawned pane keeps its own.
    pub fn act(
        &self,
        pane: &Pane,
        before: &[&str],
        commands: &str,
        otherwise: &str,
        input: &str,
    ) -> Result<String> {
        let id = checked_id(pane)?;
        let epoch = &pane.epoch;
        let root = pane.root.unwrap_or_default();
        let same = format!(
            "#{{==:{EPOCH} #{{pane_id}} #{{pane_pid}} #{{pane_dead}}#{{pane_input_off}},{epoch} {id} {root} 00}}"
        );
        let otherwise = format!("display-message -p {REFUSED}{otherwise}");
        let arguments = [
            before,
            &["if-shell", "-F", "-t", id, &same, commands, &otherwise],
        ]
        .concat();
        let printed = child::run(&mut self.command(&arguments), input.as_bytes(), PATIENCE)?
            .checked("tmux")?;
        if printed.trim() == REFUSED {
            return Failure::Refused.err("the pane has closed, been respawned, or takes no input");
        }
        Ok(printed)
    }

    pub fn simply(&self, pane: &Pane, commands: &str) -> Result<String> {
        self.act(pane, &[], commands, "", "")
    }
}

/// An empty or odd target would silently mean some other pane.
pub fn checked_id(pane: &Pane) -> Result<&str> {
    let digits = |text: &str| {
        !text.is_empty()
            && text
                .bytes()
                .all(|byte| byte.is_ascii_digit() || byte == b'-')
    };
    if pane.id.strip_prefix('%').is_some_and(digits) && digits(&pane.epoch) {
        Ok(&pane.id)
    } else {
        Failure::Failed.err(format!("`{}` is not a tmux pane", pane.id))
    }
}
