//! What a terminal device says about itself, with no screen to read.

use std::fs::{self, File, OpenOptions};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::Path;

use nix::errno::Errno;
use nix::libc::{O_NOCTTY, O_NONBLOCK};
use nix::sys::termios::{LocalFlags, tcgetattr};

use crate::model::Time;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Modes {
    /// The terminal collects lines: a command runs, and may be reading one.
    Lines,
    Password,
    /// A program takes each key: a shell's editor, a pager, ssh or an agent.
    Keys,
}

pub struct Tty<'a>(pub &'a Path);

impl Tty<'_> {
    fn open(&self) -> Option<File> {
        OpenOptions::new()
            .read(true)
            .custom_flags(O_NOCTTY | O_NONBLOCK)
            .open(self.0)
            .ok()
    }

    /// Whether a whole line has been typed that no program has read yet.
    pub fn has_unread_input(&self) -> bool {
        self.open()
            .is_some_and(|tty| rustix::io::ioctl_fionread(tty).is_ok_and(|bytes| bytes > 0))
    }

    pub fn modes(&self) -> Option<Modes> {
        let flags = tcgetattr(self.open()?).ok()?.local_flags;
        Some(
            match (
                flags.contains(LocalFlags::ICANON),
                flags.contains(LocalFlags::ECHO),
            ) {
                (true, true) => Modes::Lines,
                (true, false) => Modes::Password,
                (false, _) => Modes::Keys,
            },
        )
    }

    /// Whether some process is blocked reading it, on Linux. Such a reader holds a lock, so a non-blocking
    /// read of no bytes fails exactly then, and takes nothing.
    pub fn has_reader(&self) -> Option<bool> {
        let tty = self.open().filter(|_| cfg!(target_os = "linux"))?;
        Some(nix::unistd::read(&tty, &mut []) == Err(Errno::EAGAIN))
    }

    /// Whether it is certain that nothing was printed since `moment`. Linux stamps only the first output of each
    /// eight seconds, and other systems stamp all of it.
    pub fn is_quiet_since(&self, moment: Time) -> bool {
        let unstamped = if cfg!(target_os = "linux") { 7 } else { 0 };
        fs::metadata(self.0)
            .is_ok_and(|file| Time::from_seconds((file.mtime() | unstamped) + 1).0 + 50 < moment.0)
    }
}
