//! Holds the edits that an agent asks for against the files on disk.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::Duration;

use similar::TextDiff;

use crate::control::real_path::real_path;
use crate::guard;
use crate::model::{
    Ask, ChangeKind, Digest, Edit, FileChange, Known, Masking, Prompt, Rewrite, Subject, mask_with,
};

const LARGEST: u64 = 16 << 20;
/// After this the diff is still true, and only longer than it need be.
const TO_COMPARE: Duration = Duration::from_millis(300);
const CONTEXT_LINES: usize = 3;

enum OnDisk {
    Absent,
    Text(String),
    Unread { bytes: u64 },
    Unknown(String),
}

/// Gives the prompt its files' headings, and their diffs for a text.
pub fn show(prompt: &mut Prompt, edits: &[Edit], cwd: Option<&Path>) {
    let Ask::Permission(permission) = &mut prompt.ask else {
        return;
    };
    let mut compared = Vec::new();
    for edit in edits {
        let placed = |path: &Path| cwd.map_or(path.to_owned(), |cwd| cwd.join(path));
        let mut change = compare(&placed(&edit.path), &edit.rewrite);
        change.0.moved_to = edit.moved_to.as_deref().map(placed);
        // A move replaces whatever is at its other end.
        let overwritten = change
            .0
            .moved_to
            .clone()
            .filter(|target| target.is_absolute() && target.exists());
        compared.push(change);
        if let Some(target) = overwritten {
            let (change, diff) = compare(&target, &Rewrite::Delete);
            compared.push((
                FileChange {
                    kind: ChangeKind::Replaces {
                        lines: change.removed,
                    },
                    ..change
                },
                diff,
            ));
        }
    }
    let paths = compared
        .iter()
        .flat_map(|(change, _)| [Some(&change.path), change.moved_to.as_ref()]);
    permission.subject = Subject::Edit(paths.flatten().cloned().collect());
    prompt.text.clear();
    for (change, diff) in &compared {
        if compared.len() > 1 {
            prompt.text += &format!("--- {}\n", change.path.display());
        }
        prompt.text += diff;
    }
    permission.changes = compared.into_iter().map(|(change, _)| change).collect();
}

fn compare(path: &Path, rewrite: &Rewrite) -> (FileChange, String) {
    let link = fs::read_link(path)
        .ok()
        .map(|target| path.parent().unwrap_or(path).join(target));
    // Deleting a link leaves what it leads to.
    let on_disk = if link.is_some() && *rewrite == Rewrite::Delete {
        OnDisk::Absent
    } else {
        read(path)
    };
    let before = match &on_disk {
        OnDisk::Absent => Some(""),
        OnDisk::Text(text) => Some(text.as_str()),
        OnDisk::Unread { .. } | OnDisk::Unknown(_) => None,
    };
    // An edit keeps a file's line ends, whatever its own are. A whole write does not.
    let keeps_ends = !matches!(rewrite, Rewrite::Whole(_));
    let plain = |text: &str| {
        if keeps_ends {
            text.replace("\r\n", "\n")
        } else {
            text.to_owned()
        }
    };
    let old = before.map(plain);
    let after = old
        .as_deref()
        .and_then(|old| rewrite.apply(old))
        .map(|after| plain(&after));
    let real = real_path(path)
        .or_else(|| real_path(&link?))
        .filter(|real| path.is_absolute() && real != path);
    let is_secret = guard::is_secret(real.as_deref().unwrap_or(path)) || guard::is_secret(path);
    let asked = match (old.as_deref(), after.as_deref()) {
        (Some(old), Some(after)) => unified(old, after, if is_secret { 0 } else { CONTEXT_LINES }),
        (Some(old), None) => indented_as(old, rewrite.as_asked()),
        (None, _) if matches!(on_disk, OnDisk::Unread { .. }) => rewrite
            .as_asked()
            .split_inclusive('\n')
            .filter(|line| !line.contains('\0'))
            .collect(),
        (None, _) => rewrite.as_asked(),
    };
    // The request is stored, and what a secret file holds now must not be.
    let mut known = Known::default();
    known.add_file(before.filter(|_| is_secret).unwrap_or_default());
    let diff = mask_with(&asked, Masking::Known, &known);
    let count = |sign: char| diff.lines().filter(|line| line.starts_with(sign)).count();
    let (added, removed) = (count('+'), count('-'));
    let stamp = |text: &str| Digest::of(&[&path.to_string_lossy(), text]);
    let change = FileChange {
        kind: kind_of(&on_disk, rewrite, after.is_some(), removed),
        path: PathBuf::from_iter(path.components()),
        real,
        moved_to: None,
        added,
        removed,
        hides_values: diff != asked,
        before: before.map(stamp),
        after: after.as_deref().map(stamp),
    };
    (change, diff)
}

fn kind_of(on_disk: &OnDisk, rewrite: &Rewrite, applies: bool, removed: usize) -> ChangeKind {
    let is_given = matches!(rewrite, Rewrite::Diff { .. });
    let is_whole = matches!(
        rewrite,
        Rewrite::Whole(_) | Rewrite::Diff { is_whole: true, .. }
    );
    match on_disk {
        _ if *rewrite == Rewrite::Delete => ChangeKind::Deletes,
        OnDisk::Unknown(why) => ChangeKind::Unchecked(why.clone()),
        OnDisk::Unread { bytes } if is_whole => ChangeKind::ReplacesUnread { bytes: *bytes },
        OnDisk::Unread { .. } => ChangeKind::Unchecked("it is too large, or no text".into()),
        _ if !applies && !is_given => {
            ChangeKind::Unchecked("the edit does not fit the file on disk".into())
        }
        OnDisk::Absent => ChangeKind::Creates,
        OnDisk::Text(text) => match text.lines().count() {
            lines if lines > 0 && (is_whole || (lines > 1 && removed >= lines)) => {
                ChangeKind::Replaces { lines }
            }
            _ => ChangeKind::Edits,
        },
    }
}

fn read(path: &Path) -> OnDisk {
    if !path.is_absolute() {
        return OnDisk::Unknown("the agent has not said in which directory".into());
    }
    let file = match fs::metadata(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return OnDisk::Absent,
        Err(error) => return OnDisk::Unknown(error.kind().to_string()),
        Ok(file) if !file.is_file() => return OnDisk::Unknown("it is no ordinary file".into()),
        Ok(file) => file,
    };
    let text = (file.len() <= LARGEST)
        .then(|| fs::read_to_string(path).ok())
        .flatten();
    text.filter(|text| !text.contains('\0'))
        .map_or(OnDisk::Unread { bytes: file.len() }, OnDisk::Text)
}

fn unified(before: &str, after: &str, context: usize) -> String {
    let diff = TextDiff::configure()
        .timeout(TO_COMPARE)
        .diff_lines(before, after);
    let ends_differently =
        !before.is_empty() && !after.is_empty() && before.ends_with('\n') != after.ends_with('\n');
    diff.unified_diff()
        .context_radius(context)
        .missing_newline_hint(ends_differently)
        .to_string()
}

/// An agent's own diff can lack the indentation that all its lines share. The file still has it.
fn indented_as(file: &str, diff: String) -> String {
    let missing = || {
        let mut lines = diff.lines();
        let first: usize = lines
            .next()?
            .strip_prefix("@@ -")?
            .split([',', ' '])
            .next()?
            .parse()
            .ok()?;
        let old = lines.filter_map(|line| line.strip_prefix([' ', '-']));
        let (shown, real) = old
            .zip(file.lines().skip(first.checked_sub(1)?))
            .find(|(shown, _)| !shown.trim().is_empty())?;
        real.strip_suffix(shown.trim_end_matches('\r'))
            .filter(|indent| !indent.is_empty() && indent.trim().is_empty())
    };
    let Some(indent) = missing() else { return diff };
    let restore = |line: &str| match line.split_at_checked(1) {
        Some((sign @ (" " | "-" | "+"), rest)) if !rest.trim().is_empty() => {
            [sign, indent, rest].concat()
        }
        _ => line.to_owned(),
    };
    diff.split_inclusive('\n').map(restore).collect()
}
