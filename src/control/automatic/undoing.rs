//! Whether git could undo a change to a file.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use crate::control::git;

/// Either git holds the very bytes of the file, or the file is new and git would list it.
pub fn git_can_restore(path: &Path) -> bool {
    let folder = path.ancestors().skip(1).find(|folder| folder.is_dir());
    let (Some(folder), Some(name)) = (folder, path.to_str()) else {
        return false;
    };
    let Ok(file) = fs::symlink_metadata(path) else {
        let is_in_tree = git::ask(folder, &["rev-parse", "--is-inside-work-tree"])
            .is_some_and(|said| said.trim() == "true");
        return is_in_tree && !is_ignored(folder, name);
    };
    let stored = git::ask(folder, &["ls-files", "--stage", "--", name]);
    let present = git::ask(folder, &["hash-object", "--no-filters", "--", name]);
    let is_same = stored
        .zip(present)
        .is_some_and(|(stored, present)| stored.split(' ').nth(1) == Some(present.trim()));
    // A second hard link would change too, wherever it is.
    is_same && file.is_file() && file.nlink() == 1
}

fn is_ignored(folder: &Path, name: &str) -> bool {
    let said = git::run(
        folder,
        &["--no-literal-pathspecs", "check-ignore", "--", name],
    );
    !said.is_ok_and(|said| said.stdout.is_empty() && said.stderr.is_empty())
}
