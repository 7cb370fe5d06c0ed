//! A change to a file: as an agent asks for it, and as it turns out against the file on disk.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::ids::Digest;
use super::text;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Edit {
    pub path: PathBuf,
    pub rewrite: Rewrite,
    pub moved_to: Option<PathBuf>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Rewrite {
    Whole(String),
    Replace(Vec<Replacement>),
    /// Each replaces whole lines, somewhere after the one before.
    Hunks(Vec<Hunk>),
    Delete,
    /// The agent's own diff against the file on disk.
    Diff {
        text: String,
        is_whole: bool,
    },
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Replacement {
    pub old: String,
    pub new: String,
    pub everywhere: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Hunk {
    /// A line that comes before it.
    pub after: Option<String>,
    pub old: Vec<String>,
    pub new: Vec<String>,
    pub is_at_end: bool,
}

impl Edit {
    pub fn new(path: impl Into<PathBuf>, rewrite: Rewrite) -> Self {
        Self {
            path: path.into(),
            rewrite,
            moved_to: None,
        }
    }
}

impl Rewrite {
    /// The file afterwards. `None` if that cannot be worked out.
    pub fn apply(&self, before: &str) -> Option<String> {
        match self {
            Self::Whole(text) => Some(text.clone()),
            Self::Delete => Some(String::new()),
            Self::Replace(replacements) => replacements.iter().try_fold(before.to_owned(), replace),
            Self::Hunks(hunks) => patch(before, hunks),
            Self::Diff { .. } => None,
        }
    }

    /// As the agent has put it, with no file to hold it against.
    pub fn as_asked(&self) -> String {
        let lines = |lines: &[String]| {
            lines
                .iter()
                .map(|line| format!("{line}\n"))
                .collect::<String>()
        };
        let parts: Vec<String> = match self {
            Self::Whole(text) => vec![text::replacement("", text)],
            Self::Delete => Vec::new(),
            Self::Replace(all) => all
                .iter()
                .map(|one| text::replacement(&one.old, &one.new))
                .collect(),
            Self::Hunks(all) => all
                .iter()
                .map(|one| text::replacement(&lines(&one.old), &lines(&one.new)))
                .collect(),
            Self::Diff { text, .. } => vec![text.clone()],
        };
        parts.join("@@\n")
    }
}

fn replace(
    text: String,
    Replacement {
        old,
        new,
        everywhere,
    }: &Replacement,
) -> Option<String> {
    match text.matches(old.as_str()).take(2).count() {
        _ if old.is_empty() => text.trim().is_empty().then(|| new.clone()),
        1 => Some(text.replacen(old, new, 1)),
        2 if *everywhere => Some(text.replace(old, new)),
        _ => None,
    }
}

fn patch(before: &str, hunks: &[Hunk]) -> Option<String> {
    let lines: Vec<&str> = before.lines().collect();
    let mut after: Vec<&str> = Vec::new();
    let mut done = 0;
    for hunk in hunks {
        let mut from = done;
        if let Some(line) = &hunk.after {
            from = seek(&lines, std::slice::from_ref(line), from)? + 1;
        }
        if hunk.is_at_end || hunk.old.is_empty() {
            from = lines.len().saturating_sub(hunk.old.len()).max(from);
        }
        let at = seek(&lines, &hunk.old, from)?;
        after.extend(&lines[done..at]);
        after.extend(hunk.new.iter().map(String::as_str));
        done = at + hunk.old.len();
    }
    after.extend(&lines[done..]);
    Some(after.iter().flat_map(|line| [line, "\n"]).collect())
}

/// An exact match comes before one that differs in its spaces.
fn seek(lines: &[&str], wanted: &[String], from: usize) -> Option<usize> {
    let last = lines.len().checked_sub(wanted.len())?;
    let forms: [fn(&str) -> &str; 3] = [|line| line, str::trim_end, str::trim];
    forms.iter().find_map(|form| {
        (from..=last).find(|at| {
            wanted
                .iter()
                .zip(&lines[*at..])
                .all(|(wanted, line)| form(wanted) == form(line))
        })
    })
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileChange {
    pub path: PathBuf,
    /// Where a symlink on the way leads.
    pub real: Option<PathBuf>,
    pub moved_to: Option<PathBuf>,
    pub kind: ChangeKind,
    pub added: usize,
    pub removed: usize,
    /// It is a secret file, whose present values the diff leaves out.
    pub hides_values: bool,
    /// Each stands for the path with that text in it.
    pub before: Option<Digest>,
    pub after: Option<Digest>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ChangeKind {
    Creates,
    Edits,
    Replaces {
        lines: usize,
    },
    Deletes,
    /// The file is there, and is too large or no text.
    ReplacesUnread {
        bytes: u64,
    },
    /// It could not be held against the file, for this reason.
    Unchecked(String),
}

impl FileChange {
    pub fn heading(&self, shown: impl Fn(&Path) -> String) -> String {
        let mut path = shown(&self.path);
        if let Some(real) = &self.real {
            path += &format!(" (a link to {})", shown(real));
        }
        if let Some(moved_to) = &self.moved_to {
            path += &format!(" and moves it to {}", shown(moved_to));
        }
        let (added, removed) = (self.added, self.removed);
        match &self.kind {
            ChangeKind::Creates => format!("Creates {path} (+{added})"),
            ChangeKind::Edits => format!("Edits {path} (+{added} −{removed})"),
            ChangeKind::Replaces { lines: 1 } => {
                format!("Replaces 1 line: {path} (+{added} −{removed})")
            }
            ChangeKind::Replaces { lines } => {
                format!("Replaces {lines} lines: {path} (+{added} −{removed})")
            }
            ChangeKind::Deletes => format!("Deletes {path} (−{removed})"),
            ChangeKind::ReplacesUnread { bytes } => {
                format!("Replaces {bytes} bytes that cannot be shown: {path}")
            }
            ChangeKind::Unchecked(why) => {
                format!("Edits or replaces {path}. What is there now is unknown: {why}")
            }
        }
    }
}
