//! What `config.toml` may hold, and the defaults.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::{Deserialize, Serialize};

use super::paths::{expand_home, home};
use super::values::{Clock, Day, Folder, Keys, Period};
use crate::model::text::copying_hint;
use crate::model::{ChatId, Context, Failure, Result, UserId};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub telegram: Telegram,
    pub answers: Answers,
    pub terminal: Terminal,
    pub attention: Attention,
    pub anchors: Anchors,
    pub api: Api,
    /// Names for command lines that a new tab can start.
    pub templates: BTreeMap<String, String>,
    pub projects: BTreeMap<String, Project>,
    pub agents: BTreeMap<String, DeclaredAgent>,
}

/// Declares a table with each default beside its key.
macro_rules! table {
    ($name:ident { $($key:ident: $kind:ty = $default:expr),* $(,)? }) => {
        #[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
        #[serde(default, deny_unknown_fields)]
        pub struct $name { $(pub $key: $kind,)* }

        impl Default for $name {
            fn default() -> Self {
                Self { $($key: $default,)* }
            }
        }
    };
}

table!(Telegram {
    allowed_chat_ids: Vec<ChatId> = Vec::new(),
    allowed_user_ids: Vec<UserId> = Vec::new(),
    api_url: String = "https://api.telegram.org".into(),
    token_env: String = "AC_BOT_TOKEN".into(),
    token_command: String = String::new(),
    proxy: String = String::new(),
    topics: bool = true,
    board: bool = true,
    offer_passphrase: bool = true,
    inbox_keep_days: u32 = 14,
    transcribe_command: String = String::new(),
});

table!(Answers {
    reply_timeout: Period = Period::minutes(15),
    auto_continue: bool = false,
    auto_approve: AutoApprove = AutoApprove::Off,
    never_auto_approve: Vec<String> = Vec::new(),
    auto_resume_after_limit: bool = true,
    continuation: String = "continue".into(),
    stay_awake: bool = true,
});

table!(Terminal {
    run_result_lines: usize = 200,
    watch_menus: bool = true,
    tmux_sockets: Vec<PathBuf> = Vec::new(),
    osascript: String = if cfg!(target_os = "macos") { "/usr/bin/osascript" } else { "" }.into(),
});

table!(Attention {
    stuck_after: Period = Period::minutes(10),
    classifier_command: String = String::new()
});

table!(Anchors {
    enabled: bool = true,
    schedule: Vec<Clock> = Vec::new(),
    days: Vec<Day> = Day::ALL.to_vec(),
    model: String = "haiku".into(),
});

table!(Api {
    port: u16 = 47821,
    may_approve: bool = false
});

table!(DeclaredAgent {
    process: String = String::new(),
    command: String = String::new(),
    approve: Keys = Keys::default(),
    approve_session: Keys = Keys::default(),
    deny: Keys = Keys::default(),
    interrupt: Keys = Keys(vec![crate::model::Key::Escape]),
    submit_delay_ms: u64 = 150,
    working_phrases: Vec<String> = Vec::new(),
    idle_phrases: Vec<String> = Vec::new(),
    dialog_phrases: Vec<String> = Vec::new(),
    limit_phrases: Vec<String> = Vec::new(),
    hints: Vec<String> = Vec::new(),
    approve_labels: Vec<String> = Vec::new(),
    deny_labels: Vec<String> = Vec::new(),
});

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Project {
    pub path: Folder,
    pub template: Option<String>,
    pub auto_approve: Option<AutoApprove>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum AutoApprove {
    Off,
    Safe,
    All,
}

impl Config {
    /// The defaults if there is no file.
    pub fn load(path: &Path) -> Result<Self> {
        Self::parse(&read(path)?, path)
    }

    pub fn parse(text: &str, path: &Path) -> Result<Self> {
        toml_edit::de::from_str(text).map_err(|error| {
            let before = error
                .span()
                .and_then(|span| text.get(..span.start))
                .unwrap_or_default();
            // The line itself is not quoted: someone may have pasted a token there.
            let (line, cause) = (
                before.matches('\n').count() + 1,
                crate::model::mask(error.message().trim_end()),
            );
            Failure::Failed.because(format!(
                "{}, line {line}: {cause}{}",
                path.display(),
                copying_hint(text, line)
            ))
        })
    }

    /// The configured project that holds `directory`, the innermost if several do.
    pub fn project_of(&self, directory: &Path) -> Option<(&String, &Project)> {
        let holding = self
            .projects
            .iter()
            .filter(|(_, project)| directory.starts_with(project.root()));
        holding.max_by_key(|(_, project)| project.root().components().count())
    }

    /// The project that `directory` is in: one from the settings, or its repository, or itself.
    pub fn project_root(&self, directory: &Path) -> PathBuf {
        if let Some((_, project)) = self.project_of(directory) {
            return project.root();
        }
        let home = home();
        let mut below_home = directory.ancestors().take_while(|folder| *folder != home);
        below_home
            .find(|folder| folder.join(".git").exists())
            .unwrap_or(directory)
            .to_owned()
    }
}

impl Project {
    pub fn root(&self) -> PathBuf {
        let path = expand_home(&self.path.0);
        path.canonicalize().unwrap_or(path)
    }
}

pub(super) fn read(path: &Path) -> Result<String> {
    match fs::read_to_string(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(String::new()),
        other => other.context(format_args!("cannot read {}", path.display())),
    }
}
