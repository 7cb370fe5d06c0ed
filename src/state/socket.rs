//! Unix sockets in the state directory, and the lines of JSON that cross them.

use std::fs::{self, File, Permissions};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::fd::AsRawFd;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::store::Store;
use crate::model::{Context, Result};

pub(super) const FOLDER: &str = "sockets";
const LONGEST_ADDRESS: usize = 103;
const LONGEST_LINE: u64 = 8 << 20;

fn path(store: &Store, name: &str) -> PathBuf {
    store.root().join(FOLDER).join(name)
}

/// An address holds about a hundred bytes. Linux can reach a deeper folder through its descriptor.
pub fn reach<T>(
    store: &Store,
    name: &str,
    open: impl FnOnce(&Path) -> io::Result<T>,
) -> io::Result<T> {
    let path = path(store, name);
    if path.as_os_str().len() <= LONGEST_ADDRESS || !cfg!(target_os = "linux") {
        return open(&path);
    }
    let folder = File::open(store.root().join(FOLDER))?;
    open(Path::new(&format!(
        "/proc/self/fd/{}/{name}",
        folder.as_raw_fd()
    )))
}

pub fn bind<T>(store: &Store, name: &str, open: impl FnOnce(&Path) -> io::Result<T>) -> Result<T> {
    store.folder(FOLDER)?;
    remove(store, name);
    let path = path(store, name);
    let socket =
        reach(store, name, open).context(format_args!("cannot listen on {}", path.display()))?;
    let _ = fs::set_permissions(path, Permissions::from_mode(0o600));
    Ok(socket)
}

pub fn remove(store: &Store, name: &str) {
    let _ = fs::remove_file(path(store, name));
}

pub fn send(
    mut stream: &UnixStream,
    message: &impl Serialize,
    patience: Duration,
) -> io::Result<()> {
    stream.set_write_timeout(Some(patience))?;
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    stream.write_all(&line)
}

pub fn receive<T: DeserializeOwned>(stream: &UnixStream, patience: Duration) -> io::Result<T> {
    // macOS refuses this once the other side has closed, though what it sent can still be read.
    let _ = stream.set_read_timeout(Some(patience));
    let mut line = Vec::new();
    BufReader::new(stream.take(LONGEST_LINE)).read_until(b'\n', &mut line)?;
    Ok(serde_json::from_slice(&line)?)
}
