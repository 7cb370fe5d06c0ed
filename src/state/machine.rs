//! The machine's smaller records, and the sweeping of what has had its day.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::bell::Topic;
use super::store::Store;
use super::table::{DAMAGED, Slot, Table};
use super::{poller, socket};
use crate::model::{Digest, RequestId, Result, SessionId, Time, random_hex};

const DAY: Duration = Duration::from_secs(24 * 3600);
/// Far longer than any write takes.
const ABANDONED: Duration = Duration::from_secs(600);

impl Store {
    pub fn is_away(&self) -> bool {
        self.slot("away").get()
    }

    pub fn set_away(&self, away: bool) -> Result<()> {
        self.slot("away").put(&away)?;
        self.nudge(&[Topic::Overview, Topic::Requests]);
        Ok(())
    }

    /// Sockets that hooks have run under: one made with `tmux -S` can be anywhere.
    pub fn known_sockets(&self) -> Slot<BTreeSet<PathBuf>> {
        self.slot("servers")
    }

    /// Each caller's `last`.
    pub fn last_used(&self) -> Table<SessionId> {
        self.table("last")
    }

    /// The usage window of the account with this settings directory.
    pub fn usage_window<T>(&self, home: &Path) -> Slot<T> {
        self.slot(&format!(
            "window-{}",
            Digest::of(&[&home.to_string_lossy()])
        ))
    }

    /// An empty directory for the programs that we run for ourselves.
    pub fn scratch_folder(&self) -> Result<PathBuf> {
        self.folder("anchor")
    }

    pub fn pipe_folder(&self) -> Result<PathBuf> {
        self.folder(socket::FOLDER)
    }

    /// A new folder for a file on its way to the chat.
    pub fn outbox_folder(&self) -> Result<PathBuf> {
        self.folder(&format!("outbox/{}", random_hex(6)?))
    }

    pub fn is_in_outbox(&self, path: &Path) -> bool {
        let outbox = self.root().join("outbox").canonicalize();
        outbox.is_ok_and(|outbox| {
            path.canonicalize()
                .is_ok_and(|path| path.starts_with(outbox))
        })
    }

    /// Whether a real path is ours, and not a file that the owner sent.
    pub fn is_private(&self, path: &Path) -> bool {
        let root = self
            .root()
            .canonicalize()
            .unwrap_or_else(|_| self.root().to_owned());
        path.starts_with(&root) && !path.starts_with(root.join("inbox"))
    }

    /// A write is tried only when the disk is nearly full, or read-only.
    pub fn disk_problem(&self) -> Option<String> {
        let disk = rustix::fs::statvfs(self.root()).ok()?;
        let is_low = disk.f_bavail.saturating_mul(disk.f_frsize) < 1 << 20
            || (disk.f_files > 0 && disk.f_favail < 16);
        if !is_low && !disk.f_flag.contains(rustix::fs::StatVfsMountFlags::RDONLY) {
            return None;
        }
        let written = tempfile::tempfile_in(self.root())
            .and_then(|mut file| std::io::Write::write_all(&mut file, &[0; 8192]));
        written
            .err()
            .map(|error| format!("{} in {}", error.kind(), self.root().display()))
    }

    pub fn sweep(&self) {
        self.closings().sweep(DAY, 200);
        self.answers().sweep(DAY, 1000);
        self.receipts().sweep(DAY, 1000);
        self.table::<()>(DAMAGED).sweep(DAY * 90, 200);
        self.sweep_leftovers();
    }

    /// Removes what killed processes left half made: temporary files, and sockets and texts with no
    /// request.
    fn sweep_leftovers(&self) {
        let entries = |folder: &Path| fs::read_dir(folder).into_iter().flatten().flatten();
        let nested = entries(self.root()).flat_map(|folder| entries(&folder.path()));
        for file in nested.chain(entries(self.root())) {
            let path = file.path();
            let name = file.file_name().to_string_lossy().into_owned();
            let is_in = |folder: &str| path.parent() == Some(&self.root().join(folder));
            let is_orphan = (is_in(socket::FOLDER) || is_in("texts"))
                && name != poller::BELL
                && !self.is_open(&RequestId(name.trim_end_matches(".json").into()));
            if !is_orphan && !name.starts_with(".tmp") {
                continue;
            }
            let written = file.metadata().and_then(|file| file.modified());
            if written.is_ok_and(|at| Time::from(at).elapsed() > ABANDONED) {
                let _ = fs::remove_file(path);
            }
        }
    }
}
