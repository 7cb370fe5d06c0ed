//! Changes files that people also edit by hand.

use std::fs::{self, DirBuilder};
use std::io::{self, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::Path;

use toml_edit::{DocumentMut, Item, Table, Value};

use super::settings::{self, Config};
use crate::model::{Context, Failure, Result, mask};

/// Sets a dotted key and keeps every comment. Nothing is written unless the result is valid.
pub fn set(path: &Path, key: &str, mut value: Value) -> Result<()> {
    let before = settings::read(path)?;
    let Ok(mut document) = before.parse::<DocumentMut>() else {
        return Config::parse(&before, path).map(drop);
    };
    let mut item = document.as_item_mut();
    for name in key.split('.') {
        if item.is_none() {
            let mut table = Table::new();
            table.set_implicit(true);
            *item = Item::Table(table);
        }
        let table = item
            .as_table_like_mut()
            .ok_or_else(|| Failure::Usage.because(format!("`{key}` is no setting")))?;
        item = table.entry(name).or_insert(Item::None);
    }
    if let Some(old) = item.as_value() {
        *value.decor_mut() = old.decor().clone();
    }
    *item = Item::Value(value);

    let mut after = document.to_string();
    if before.contains("\r\n") {
        after = after.replace("\r\n", "\n").replace('\n', "\r\n");
    }
    if let Err(error) = toml_edit::de::from_str::<Config>(&after) {
        // The line is worth naming only if it is one that the file already has.
        Config::parse(&before, path)?;
        return Failure::Usage.err(format!(
            "`{key}` was not set: {}",
            mask(error.message().trim_end())
        ));
    }
    replace_file(path, &after)
}

/// Replaces a file in one step. A symlink stays a symlink, and the mode stays as it was.
pub fn replace_file(path: &Path, text: &str) -> Result<()> {
    let write = || -> io::Result<()> {
        let folder = |path: &Path| path.parent().unwrap_or(Path::new(".")).to_owned();
        let dangling = || fs::read_link(path).map(|target| folder(path).join(target));
        let real = path
            .canonicalize()
            .or_else(|_| dangling())
            .unwrap_or_else(|_| path.to_owned());
        DirBuilder::new()
            .recursive(true)
            .mode(0o700)
            .create(folder(&real))?;
        let mut file = tempfile::NamedTempFile::new_in(folder(&real))?;
        file.write_all(text.as_bytes())?;
        if let Ok(old) = fs::metadata(&real) {
            file.as_file().set_permissions(old.permissions())?;
        }
        file.as_file().sync_all()?;
        file.persist(real)?;
        Ok(())
    };
    write().context(format_args!("cannot write {}", path.display()))
}
