use std::fmt::Display;
use std::fs;
use std::io::{self, Write};
use std::marker::PhantomData;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rustix::fs::{CWD, RenameFlags, renameat_with};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tempfile::NamedTempFile;

use super::Store;
use crate::model::{Context, Result, Time};

/// A folder with one JSON file for each record. A damaged record reads as absent.
pub struct Table<T> {
    folder: PathBuf,
    record: PhantomData<T>,
}

impl<T> Table<T> {
    pub(super) fn new(folder: PathBuf) -> Self {
        Self {
            folder,
            record: PhantomData,
        }
    }

    /// Keys can come from outside, so none may leave the folder.
    fn path(&self, key: impl Display) -> PathBuf {
        self.folder
            .join(format!("{}.json", key.to_string().replace('/', "%")))
    }

    pub fn has(&self, key: impl Display) -> bool {
        self.path(key).exists()
    }

    /// Whether this call removed it. Of several at once, exactly one does.
    pub fn remove(&self, key: impl Display) -> bool {
        fs::remove_file(self.path(key)).is_ok()
    }

    /// In order.
    pub fn keys(&self) -> Vec<String> {
        let names = fs::read_dir(&self.folder)
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.file_name());
        let mut keys: Vec<_> = names
            .filter_map(|name| Some(name.to_str()?.strip_suffix(".json")?.to_owned()))
            .collect();
        keys.sort();
        keys
    }

    /// Keeps at most the newest `count` files, and none older than `age`.
    pub fn sweep(&self, age: Duration, count: usize) {
        let entries = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        let dated = entries.filter_map(|entry| {
            Some((
                Time::from(entry.metadata().ok()?.modified().ok()?),
                entry.path(),
            ))
        });
        let mut files: Vec<_> = dated.collect();
        files.sort_by(|a, b| b.cmp(a));
        for (rank, (written, path)) in files.iter().enumerate() {
            if rank >= count || written.elapsed() > age {
                let _ = fs::remove_file(path);
            }
        }
    }
}

impl<T: Serialize + DeserializeOwned> Table<T> {
    pub fn get(&self, key: impl Display) -> Option<T> {
        serde_json::from_slice(&fs::read(self.path(key)).ok()?).ok()
    }

    pub fn put(&self, key: impl Display, record: &T) -> Result<()> {
        write(
            &self.path(key),
            &serde_json::to_vec(record).context("cannot encode a record")?,
        )
    }

    /// For a record that no power cut need spare. ext4 flushes a file that is renamed over another, and not one that
    /// is swapped with it, which saves a tenth of a hook's time.
    pub fn swap(&self, key: impl Display, record: &T) -> Result<()> {
        let path = self.path(key);
        write_then(
            &path,
            &serde_json::to_vec(record).context("cannot encode a record")?,
            |file| {
                renameat_with(CWD, file.path(), CWD, &path, RenameFlags::EXCHANGE)
                    .or_else(|_| fs::rename(file.path(), &path))
            },
        )
    }

    pub fn all(&self) -> Vec<T> {
        self.keys().iter().filter_map(|key| self.get(key)).collect()
    }
}

/// A single record, which is its default until first written.
pub struct Slot<T> {
    store: Store,
    name: String,
    table: Table<T>,
}

impl<T> Slot<T> {
    pub(super) fn new(store: &Store, name: &str) -> Self {
        Self {
            store: store.clone(),
            name: name.to_owned(),
            table: Table::new(store.root.clone()),
        }
    }

    pub fn clear(&self) {
        self.table.remove(&self.name);
    }

    pub fn is_written(&self) -> bool {
        self.table.has(&self.name)
    }
}

impl<T: Serialize + DeserializeOwned + Default> Slot<T> {
    pub fn get(&self) -> T {
        self.table.get(&self.name).unwrap_or_default()
    }

    pub fn put(&self, record: &T) -> Result<()> {
        self.table.put(&self.name, record)
    }

    pub fn update<R>(&self, change: impl FnOnce(&mut T) -> R) -> Result<R> {
        let _lock = self.store.lock()?;
        let mut record = self.get();
        let result = change(&mut record);
        self.put(&record)?;
        Ok(result)
    }
}

/// There is no fsync: it would dominate a hook, and a power cut ends the sessions that these files describe.
pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    write_then(path, bytes, |file| Ok(file.persist(path).map(drop)?))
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
    super::in_folder(path, write).context(format_args!("cannot write {}", path.display()))
}
