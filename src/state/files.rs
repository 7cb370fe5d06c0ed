//! Private files that are replaced in one step, and locks.

use std::fs::{self, DirBuilder, File, OpenOptions};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::Path;
use std::time::{Duration, Instant};

use rustix::fs::{CWD, RenameFlags, renameat_with};
use tempfile::NamedTempFile;

use crate::model::{Context, Failure, Result};

/// The lock for read-modify-write is never held across a child process or a request.
const STATE_LOCK_PATIENCE: Duration = Duration::from_secs(2);

/// Held until dropped, or until the process dies.
pub struct Lock(File);

impl Drop for Lock {
    /// Closing is not enough while a child that another thread is starting has a copy of the
    /// descriptor.
    fn drop(&mut self) {
        let _ = fs2::FileExt::unlock(&self.0);
    }
}

pub fn lock_state(root: &Path) -> Result<Lock> {
    lock(root, "state", STATE_LOCK_PATIENCE)
}

pub fn lock(root: &Path, name: &str, patience: Duration) -> Result<Lock> {
    let path = root.join("locks").join(name);
    let file = in_folder(&path, || private().write(true).open(&path))
        .context(format_args!("cannot open {}", path.display()))?;
    let started = Instant::now();
    let mut pause = Duration::from_micros(100);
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

pub fn private() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.create(true).mode(0o600);
    options
}

pub fn make_folder(path: &Path) -> io::Result<()> {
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

/// There is no fsync: it would dominate a hook, and a power cut ends the sessions that these files
/// describe.
pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    write_then(path, bytes, |file| Ok(file.persist(path).map(drop)?))
}

/// For a file that no power cut need spare. ext4 flushes a file that is renamed over another, and
/// not one that is swapped with it, which saves a tenth of a hook's time.
pub fn swap(path: &Path, bytes: &[u8]) -> Result<()> {
    write_then(path, bytes, |file| {
        renameat_with(CWD, file.path(), CWD, path, RenameFlags::EXCHANGE)
            .or_else(|_| fs::rename(file.path(), path))
    })
}

fn write_then(
    path: &Path,
    bytes: &[u8],
    place: impl Fn(NamedTempFile) -> io::Result<()>,
) -> Result<()> {
    let write = || {
        let mut file = NamedTempFile::new_in(path.parent().unwrap_or(path))?;
        file.write_all(bytes)?;
        place(file)
    };
    in_folder(path, write).context(format_args!("cannot write {}", path.display()))
}
