//! Who did what and when, in two files of bounded size.

use std::fs;
use std::io::{self, Write};
use std::path::Path;
use std::time::Duration;

use super::files;
use crate::model::{Entry, Logged, Time, mask, text};

const FILES: [&str; 2] = ["journal.1.jsonl", "journal.jsonl"];
const ROTATE_AT: u64 = 1 << 20;

/// Never fails: the deed matters more than its record.
pub fn log(root: &Path, session: Option<String>, what: Logged) {
    let _ = append(
        root,
        &Entry {
            at: Time::now(),
            session,
            what,
        },
    );
}

pub fn log_problem(root: &Path, message: impl std::fmt::Display) {
    let message = text::brief(&mask(&message.to_string()), 500);
    log(root, None, Logged::Problem { message });
}

fn append(root: &Path, entry: &Entry) -> io::Result<()> {
    let [older, newer] = FILES.map(|name| root.join(name));
    let mut line = serde_json::to_vec(entry)?;
    line.push(b'\n');
    files::private()
        .append(true)
        .open(&newer)?
        .write_all(&line)?;
    let is_full = || fs::metadata(&newer).is_ok_and(|now| now.len() > ROTATE_AT);
    if is_full()
        && let Ok(_lock) = files::lock(root, "journal", Duration::ZERO)
        && is_full()
    {
        fs::rename(&newer, older)?;
    }
    Ok(())
}

/// The last `count` entries, oldest first.
pub fn read(root: &Path, count: usize) -> Vec<Entry> {
    let bytes = FILES
        .map(|name| fs::read(root.join(name)).unwrap_or_default())
        .concat();
    let newest = bytes
        .rsplit(|byte| *byte == b'\n')
        .filter_map(|line| serde_json::from_slice(line).ok());
    let mut entries: Vec<Entry> = newest.take(count).collect();
    entries.reverse();
    entries
}
