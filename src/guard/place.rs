use std::env;
use std::path::{Path, PathBuf};

/// Where a line would run, and as whom.
#[derive(Debug, Clone)]
pub struct Place {
    pub cwd: PathBuf,
    pub home: PathBuf,
    pub user: String,
}

impl Place {
    /// The current user, in `cwd`.
    pub fn at(cwd: &Path) -> Place {
        let variable = |name| env::var(name).ok().filter(|value| !value.is_empty());
        // Without HOME, `~` must still stand for a directory that is protected.
        let home = PathBuf::from(variable("HOME").unwrap_or_else(|| "/root".into()));
        let user = variable("USER").unwrap_or_else(|| {
            home.file_name()
                .unwrap_or_default()
                .to_string_lossy()
                .into()
        });
        Place {
            cwd: cwd.to_path_buf(),
            home,
            user,
        }
    }
}
