//! Whether a search would read a secret file. What cannot be told counts as yes.

use std::fs;
use std::path::Path;

use crate::control::git;
use crate::guard;
use crate::model::{Search, mask};

const MOST_ENTRIES: usize = 50_000;

pub fn reads_secret(search: &Search) -> bool {
    match search {
        Search::Tree { root, skips_hidden } => !is_clean(root, *skips_hidden).unwrap_or(false),
        Search::Git { cwd, listing } => {
            let listing: Vec<&str> = listing.iter().map(String::as_str).collect();
            let listing = [&["--no-literal-pathspecs"], &listing[..]].concat();
            git::ask(cwd, &listing)
                .is_none_or(|names| names.lines().any(|name| guard::is_secret(Path::new(name))))
        }
    }
}

fn is_clean(root: &Path, skips_hidden: bool) -> std::io::Result<bool> {
    if root.to_string_lossy().contains(['*', '?', '\u{fffd}']) {
        return Ok(false);
    }
    let mut pending = Vec::from_iter(root.is_dir().then(|| root.to_owned()));
    let mut seen = 0;
    while let Some(folder) = pending.pop() {
        for entry in fs::read_dir(folder)? {
            let entry = entry?;
            let (path, kind) = (entry.path(), entry.file_type()?);
            seen += 1;
            if skips_hidden && entry.file_name().as_encoded_bytes().starts_with(b".") {
                continue;
            }
            if seen > MOST_ENTRIES
                || (!kind.is_dir() && is_secret(&path))
                || (kind.is_symlink() && leads_astray(&path, root))
            {
                return Ok(false);
            }
            if kind.is_dir() && !path.ends_with(".git/objects") {
                pending.push(path);
            }
        }
    }
    Ok(true)
}

/// A repository's settings are secret only if a remote has a token in its address.
fn is_secret(path: &Path) -> bool {
    let holds_token = || fs::read_to_string(path).is_ok_and(|text| mask(&text) != text);
    guard::is_secret(path) || (path.ends_with(".git/config") && holds_token())
}

fn leads_astray(link: &Path, root: &Path) -> bool {
    link.canonicalize().is_ok_and(|real| {
        !root.canonicalize().is_ok_and(|root| real.starts_with(root)) || is_secret(&real)
    })
}
