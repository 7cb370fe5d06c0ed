//! The state directory: small files, each replaced in one step, and short locks. Any process may die at any instant.

mod journal;
mod notices;
mod poller;
mod requests;
mod sessions;
pub mod socket;
mod table;

use std::fs::{self, DirBuilder, File, OpenOptions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

pub use poller::{Health, Link};
pub use table::{Slot, Table, write as write_private};

use crate::model::{Context, Failure, Result};

const FORMAT: &str = "1";
const LOCK_PATIENCE: Duration = Duration::from_secs(2);

#[derive(Debug, Clone)]
pub struct Store {
    root: PathBuf,
}

/// Held until dropped, or until the process dies.
pub struct Lock(File);

impl Drop for Lock {
    /// Closing is not enough while a child that another thread is starting has a copy of the descriptor.
    fn drop(&mut self) {
        let _ = fs2::FileExt::unlock(&self.0);
    }
}

impl Store {
    pub fn open(root: &Path) -> Result<Self> {
        let (store, marker) = (
            Self {
                root: root.to_owned(),
            },
            root.join("format"),
        );
        match fs::read_to_string(&marker).unwrap_or_default().trim() {
            FORMAT => {}
            "" => table::write(&marker, format!("{FORMAT}\n").as_bytes())?,
            other => {
                return Failure::Failed.err(format!(
                    "{} has format {other}, and this version reads format {FORMAT}; upgrade ac-tools",
                    root.display()
                ));
            }
        }
        Ok(store)
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// A folder of the state directory, made if need be.
    pub fn folder(&self, name: &str) -> Result<PathBuf> {
        let path = self.root.join(name);
        make_folder(&path).context(format_args!("cannot create {}", path.display()))?;
        Ok(path)
    }

    pub fn table<T>(&self, name: &str) -> Table<T> {
        Table::new(self.root.join(name))
    }

    pub fn slot<T>(&self, name: &str) -> Slot<T> {
        Slot::new(self, name)
    }

    /// The one lock for read-modify-write. It is never held across a child process or a request.
    pub fn lock(&self) -> Result<Lock> {
        self.lock_named("state", LOCK_PATIENCE)
    }

    pub fn lock_named(&self, name: &str, patience: Duration) -> Result<Lock> {
        let path = self.root.join("locks").join(name);
        let file = in_folder(&path, || private().write(true).open(&path));
        let file = file.context(format_args!("cannot open {}", path.display()))?;
        let (started, mut pause) = (Instant::now(), Duration::from_micros(100));
        while fs2::FileExt::try_lock_exclusive(&file).is_err() {
            if started.elapsed() >= patience {
                return Failure::TimedOut.err(format!(
                    "another process is holding {}; try again",
                    path.display()
                ));
            }
            std::thread::sleep(pause);
            pause = (pause * 2).min(Duration::from_millis(5));
        }
        Ok(Lock(file))
    }

    /// Removes what killed processes left half made: temporary files, and sockets and texts with no request.
    pub fn sweep_leftovers(&self) {
        let entries = |folder: &Path| fs::read_dir(folder).into_iter().flatten().flatten();
        for file in entries(&self.root)
            .flat_map(|folder| entries(&folder.path()))
            .chain(entries(&self.root))
        {
            let (path, name) = (file.path(), file.file_name().to_string_lossy().into_owned());
            let is_in = |folder: &str| path.parent() == Some(&self.root.join(folder));
            let id = crate::model::RequestId(name.trim_end_matches(".json").into());
            let is_orphan =
                (is_in("sockets") || is_in("texts")) && name != poller::BELL && !self.is_open(&id);
            let is_old = || {
                file.metadata()
                    .and_then(|file| file.modified())
                    .is_ok_and(|at| at.elapsed().is_ok_and(|age| age.as_secs() > 600))
            };
            if (is_orphan || name.starts_with(".tmp")) && is_old() {
                let _ = fs::remove_file(path);
            }
        }
    }

    pub fn is_away(&self) -> bool {
        self.slot("away").get()
    }

    pub fn set_away(&self, away: bool) -> Result<()> {
        self.slot("away").put(&away)?;
        self.nudge();
        Ok(())
    }
}

fn private() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.create(true).mode(0o600);
    options
}

fn make_folder(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

/// Folders are made when first missed, which costs the usual call nothing.
fn in_folder<T>(path: &Path, attempt: impl Fn() -> io::Result<T>) -> io::Result<T> {
    match (attempt(), path.parent()) {
        (Err(error), Some(folder)) if error.kind() == io::ErrorKind::NotFound => {
            make_folder(folder)?;
            attempt()
        }
        (result, _) => result,
    }
}
