use std::env;
use std::path::{Path, PathBuf};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Paths {
    pub config: PathBuf,
    pub state: PathBuf,
}

impl Paths {
    pub fn from_environment() -> Self {
        if let Some(root) = variable("AC_HOME") {
            return Self {
                config: root.join("config.toml"),
                state: root.join("state"),
            };
        }
        Self::under(variable("XDG_CONFIG_HOME"), variable("XDG_STATE_HOME"))
    }

    fn under(config: Option<PathBuf>, state: Option<PathBuf>) -> Self {
        Self {
            config: config
                .unwrap_or_else(|| home().join(".config"))
                .join("ac-tools/config.toml"),
            state: state
                .unwrap_or_else(|| home().join(".local/state"))
                .join("ac-tools"),
        }
    }

    /// The arguments that lead a hook or the service here, since neither has the user's environment.
    pub fn pinned(&self) -> Vec<String> {
        if *self == Self::under(None, None) {
            return Vec::new();
        }
        vec![
            "--config".into(),
            self.config.display().to_string(),
            "--state".into(),
            self.state.display().to_string(),
        ]
    }
}

pub fn home() -> PathBuf {
    env::home_dir().unwrap_or_else(|| "/".into())
}

/// The absolute path that an environment variable holds.
pub fn variable(name: &str) -> Option<PathBuf> {
    std::path::absolute(env::var_os(name)?).ok()
}

pub fn expand_home(path: &Path) -> PathBuf {
    path.strip_prefix("~")
        .map_or_else(|_| path.to_owned(), |rest| home().join(rest))
}

/// A path with `~` for the home directory.
pub fn tilde(path: &Path) -> String {
    match env::home_dir().and_then(|home| path.strip_prefix(home).ok().map(Path::to_owned)) {
        Some(rest) if rest.as_os_str().is_empty() => "~".into(),
        Some(rest) => format!("~/{}", rest.display()),
        None => path.display().to_string(),
    }
}
