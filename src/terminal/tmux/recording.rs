//! Records a pane through `pipe-pane` and a FIFO.

use std::fs::{self, File, OpenOptions};
use std::io::Read;
use std::os::fd::AsFd;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::stat::Mode;

use super::client::Client;
use crate::model::{Pane, random_hex, text};
use crate::terminal::backend::Recording;

/// Names the recording, so that it never closes a pipe that a later one has opened.
const OWNER: &str = "@ac-recording";

pub struct Pipe {
    tmux: Client,
    pane: Pane,
    path: PathBuf,
    fifo: File,
    started: bool,
}

impl Pipe {
    /// `None` if the pane's one pipe is in use.
    pub(super) fn start(tmux: &Client, pane: &Pane, scratch: &Path) -> Option<Self> {
        let (id, name) = (&pane.id, random_hex(6).ok()?);
        let path = scratch.join(&name);
        nix::unistd::mkfifo(&path, Mode::S_IRUSR | Mode::S_IWUSR).ok()?;
        // Opened for writing too, so that it does not read as ended before the relay arrives.
        let fifo = OpenOptions::new()
            .read(true)
            .write(true)
            .custom_flags(nix::libc::O_NONBLOCK)
            .open(&path)
            .ok()?;
        let mut recording = Self {
            tmux: tmux.clone(),
            pane: pane.clone(),
            path,
            fifo,
            started: false,
        };

        // The shell line goes through an option, where tmux expands neither `#` nor `%`.
        let relay = std::env::current_exe().ok()?.with_file_name("ac-screen");
        let [relay, fifo] =
            [&relay, &recording.path].map(|path| text::quoted(&path.to_string_lossy()));
        let copy = format!("exec {relay} --relay {fifo} ");
        let before = ["set-option", "-p", "-t", id, "@ac-copy", &copy, ";"];
        let pipe = format!(
            "pipe-pane -t {id} '#{{@ac-copy}}' ; set-option -p -t {id} {OWNER} {name} ; display-message -p on"
        );
        let commands = format!(
            "if-shell -F -t {id} '#{{pane_pipe}}' {{}} {{ {pipe} }} ; set-option -pu -t {id} @ac-copy"
        );
        recording.started = tmux
            .act(pane, &before, &commands, "", "")
            .is_ok_and(|printed| printed.trim() == "on");
        recording.started.then_some(recording)
    }
}

impl Drop for Pipe {
    fn drop(&mut self) {
        if self.started {
            let (id, name) = (
                &self.pane.id,
                self.path.file_name().unwrap_or_default().to_string_lossy(),
            );
            let stop = format!("pipe-pane -t {id} ; set-option -pu -t {id} {OWNER}");
            let _ = self.tmux.simply(
                &self.pane,
                &format!("if-shell -F -t {id} '#{{==:#{{{OWNER}}},{name}}}' {{ {stop} }}"),
            );
        }
        let _ = fs::remove_file(&self.path);
    }
}

impl Recording for Pipe {
    fn read(&mut self, patience: Duration) -> Vec<u8> {
        let timeout = PollTimeout::try_from(patience).unwrap_or(PollTimeout::MAX);
        let _ = poll(
            &mut [PollFd::new(self.fifo.as_fd(), PollFlags::POLLIN)],
            timeout,
        );
        let mut bytes = Vec::new();
        // It ends with "would block", having kept what there was.
        let _ = (&self.fifo).take(1 << 20).read_to_end(&mut bytes);
        bytes
    }
}
