use std::fmt::Display;
use std::marker::PhantomData;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{files, journal};
use crate::model::{Context, Digest, Result, Time};

/// Where a record that cannot be read is kept, before anything takes its place.
pub const DAMAGED: &str = "damaged";

/// A folder with one JSON file for each record.
pub struct Table<T> {
    root: PathBuf,
    folder: PathBuf,
    record: PhantomData<T>,
}

impl<T> Table<T> {
    pub(super) fn new(root: &Path, name: &str) -> Self {
        Self {
            root: root.to_owned(),
            folder: root.join(name),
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

    /// Says whether this call removed it. Of several at once, exactly one does.
    pub fn remove(&self, key: impl Display) -> bool {
        fs::remove_file(self.path(key)).is_ok()
    }

    /// In order.
    pub fn keys(&self) -> Vec<String> {
        let entries = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        let key = |entry: fs::DirEntry| {
            Some(
                entry
                    .file_name()
                    .to_str()?
                    .strip_suffix(".json")?
                    .to_owned(),
            )
        };
        let mut keys: Vec<String> = entries.filter_map(key).collect();
        keys.sort();
        keys
    }

    /// Keeps at most the newest `count` files, and none older than `age`.
    pub fn sweep(&self, age: Duration, count: usize) {
        self.sweep_unless(age, count, |_| false);
    }

    pub fn sweep_unless(&self, age: Duration, count: usize, is_spared: impl Fn(&str) -> bool) {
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
            let is_due = rank >= count || written.elapsed() > age;
            if is_due && !is_spared(&path.file_stem().unwrap_or_default().to_string_lossy()) {
                let _ = fs::remove_file(path);
            }
        }
    }

    /// Empty if there is no record.
    pub(super) fn bytes(&self, key: impl Display) -> Result<Vec<u8>> {
        let path = self.path(key);
        match fs::read(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
            read => read.context(format_args!("cannot read {}", path.display())),
        }
    }

    fn keep_damaged(
        &self,
        key: impl Display,
        bytes: &[u8],
        cause: &serde_json::Error,
    ) -> Result<()> {
        let path = self.path(key);
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        let contents = Digest::of(&[&String::from_utf8_lossy(bytes)]);
        let copy = self
            .root
            .join(DAMAGED)
            .join(format!("{name}-{:.8}.json", contents.0));
        if !copy.exists() {
            files::write(&copy, bytes)?;
            // The cause's own words can quote the record.
            let place = format!("line {}, column {}", cause.line(), cause.column());
            let problem = format!(
                "cannot read {} at {place}; it is kept as {}",
                path.display(),
                copy.display()
            );
            journal::log_problem(&self.root, problem);
        }
        Ok(())
    }
}

impl<T: Serialize + DeserializeOwned> Table<T> {
    /// For a caller that will write the record. `None` means that nothing would be lost by that:
    /// there is no record, or a damaged one, which has been logged and copied.
    pub fn read(&self, key: impl Display) -> Result<Option<T>> {
        let bytes = self.bytes(&key)?;
        if bytes.is_empty() {
            return Ok(None);
        }
        match serde_json::from_slice(&bytes) {
            Ok(record) => Ok(Some(record)),
            Err(cause) => self.keep_damaged(key, &bytes, &cause).map(|()| None),
        }
    }

    /// For a caller that only looks.
    pub fn get(&self, key: impl Display) -> Option<T> {
        self.read(key).ok().flatten()
    }

    pub fn put(&self, key: impl Display, record: &T) -> Result<()> {
        files::write(&self.path(key), &encode(record)?)
    }

    /// As `put`, for a record that no power cut need spare.
    pub fn swap(&self, key: impl Display, record: &T) -> Result<()> {
        files::swap(&self.path(key), &encode(record)?)
    }

    pub fn all(&self) -> Vec<T> {
        self.keys().iter().filter_map(|key| self.get(key)).collect()
    }
}

fn encode(record: &impl Serialize) -> Result<Vec<u8>> {
    serde_json::to_vec(record).context("cannot encode a record")
}

/// A single record, which is its default until first written.
pub struct Slot<T> {
    name: String,
    table: Table<T>,
}

impl<T> Slot<T> {
    pub(super) fn new(root: &Path, name: &str) -> Self {
        Self {
            name: name.to_owned(),
            table: Table::new(root, ""),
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
    pub fn read(&self) -> Result<T> {
        Ok(self.table.read(&self.name)?.unwrap_or_default())
    }

    pub fn get(&self) -> T {
        self.read().unwrap_or_default()
    }

    pub fn put(&self, record: &T) -> Result<()> {
        self.table.put(&self.name, record)
    }

    /// As `put`, for a record that no power cut need spare.
    pub fn swap(&self, record: &T) -> Result<()> {
        self.table.swap(&self.name, record)
    }

    pub fn update<R>(&self, change: impl FnOnce(&mut T) -> R) -> Result<R> {
        let _lock = files::lock_state(&self.table.root)?;
        let mut record = self.read()?;
        let result = change(&mut record);
        self.put(&record)?;
        Ok(result)
    }
}
