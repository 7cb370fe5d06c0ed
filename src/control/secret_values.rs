//! Reads the secret values in environments and in projects' secret files, and remembers them in
//! memory only.

use std::collections::{HashMap, VecDeque};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::model::{Known, ProcessId};
use crate::terminal::{Process, Processes};
use crate::{config, guard};

const DEEPEST: usize = 3;
const MOST_FOLDERS: usize = 300;
const MOST_ENTRIES: usize = 2000;
const LARGEST_FILE: u64 = 256 * 1024;
const MOST_REMEMBERED: usize = 5000;
const NOT_SOURCES: [&str; 8] = [
    ".git",
    "node_modules",
    "target",
    ".venv",
    "venv",
    "vendor",
    "dist",
    "__pycache__",
];

#[derive(Default)]
pub struct Memory {
    /// They outlast their processes, whose last words may be yet to go out.
    environments: HashMap<ProcessId, Known>,
    folders: HashMap<PathBuf, (Stamp, Listing)>,
    files: HashMap<PathBuf, (Stamp, Known)>,
}

type Stamp = (SystemTime, u64);

#[derive(Clone, Default)]
struct Listing {
    folders: Vec<PathBuf>,
    secret_files: Vec<PathBuf>,
}

impl Memory {
    pub fn trim(&mut self) {
        if self.folders.len() > MOST_REMEMBERED {
            self.folders.clear();
            self.files.clear();
        }
        if self.environments.len() > MOST_REMEMBERED {
            let processes = Processes::default();
            self.environments
                .retain(|process, _| !processes.has_ended(process));
        }
    }

    pub fn environment(&mut self, process: &ProcessId, processes: &Processes) -> Known {
        let read = || {
            let mut known = Known::default();
            for (name, value) in processes
                .find(process)
                .iter()
                .flat_map(Process::environment)
            {
                known.add_variable(&name, &value);
            }
            known
        };
        self.environments
            .entry(process.clone())
            .or_insert_with(read)
            .clone()
    }

    /// Nearest first: from the directory up to the project's root, and then downwards.
    pub fn secret_files(&mut self, cwd: &Path, root: &Path) -> Vec<PathBuf> {
        // Home and what is above it are no projects, and their folders are none of our business.
        let depth = if config::home().starts_with(root) {
            DEEPEST
        } else {
            0
        };
        let above = cwd
            .ancestors()
            .take_while(|folder| folder.starts_with(root));
        let mut pending: VecDeque<(PathBuf, usize)> =
            above.map(|folder| (folder.to_owned(), depth)).collect();
        let mut files = Vec::new();
        for _ in 0..MOST_FOLDERS {
            let Some((folder, depth)) = pending.pop_front() else {
                break;
            };
            let listing = refreshed(&mut self.folders, &folder, list);
            files.extend(listing.secret_files);
            let below = listing
                .folders
                .into_iter()
                .filter(|below| depth < DEEPEST && !cwd.starts_with(below));
            pending.extend(below.map(|below| (below, depth + 1)));
        }
        files
    }

    pub fn values_in(&mut self, file: &Path) -> Known {
        refreshed(&mut self.files, file, |file| {
            let mut known = Known::default();
            if fs::metadata(file).is_ok_and(|file| file.is_file() && file.len() <= LARGEST_FILE) {
                known.add_file(&String::from_utf8_lossy(
                    &fs::read(file).unwrap_or_default(),
                ));
            }
            known
        })
    }
}

/// What `read` makes of a path, which is asked again only once that has changed.
fn refreshed<T: Clone + Default>(
    cache: &mut HashMap<PathBuf, (Stamp, T)>,
    path: &Path,
    read: impl FnOnce(&Path) -> T,
) -> T {
    let Ok(stamp) = fs::metadata(path).and_then(|file| Ok((file.modified()?, file.len()))) else {
        return T::default();
    };
    if let Some((_, known)) = cache.get(path).filter(|(seen, _)| *seen == stamp) {
        return known.clone();
    }
    let fresh = read(path);
    // File times are coarse, so a change in the same instant would go unseen.
    if stamp.0.elapsed().is_ok_and(|age| age.as_millis() > 50) {
        cache.insert(path.to_owned(), (stamp, fresh.clone()));
    }
    fresh
}

fn list(folder: &Path) -> Listing {
    let mut listing = Listing::default();
    for entry in fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .take(MOST_ENTRIES)
    {
        let path = entry.path();
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            if !NOT_SOURCES.iter().any(|name| entry.file_name() == *name) {
                listing.folders.push(path);
            }
        } else if guard::is_secret(&path) {
            listing.secret_files.push(path);
        }
    }
    listing.folders.sort();
    listing.folders.truncate(MOST_FOLDERS);
    listing
}
