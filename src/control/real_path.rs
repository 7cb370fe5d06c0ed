//! Where a path really leads.

use std::path::{Component, Path, PathBuf};

/// With every symlink followed, for a path that need not exist yet. `None` if that cannot be told.
pub fn real_path(path: &Path) -> Option<PathBuf> {
    let existing = path
        .ancestors()
        .find(|part| part.symlink_metadata().is_ok())?;
    let rest = path.strip_prefix(existing).ok()?;
    let is_plain = rest
        .components()
        .all(|part| matches!(part, Component::Normal(_)));
    Some(
        existing
            .canonicalize()
            .ok()
            .filter(|_| is_plain)?
            .components()
            .chain(rest.components())
            .collect(),
    )
}
