//! Installs hooks into agents' settings, and gives the same bytes back on removal.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fmt, fs, io};

use serde::{Deserialize, Serialize};

use super::installer::{Installer, on_path, sibling};
use super::json::Document;
use crate::agent::{Agent, Installation};
use crate::config::{self, replace_file, tilde};
use crate::model::{Context, Digest, Failure, Result, Right, Session, Time};
use crate::state::Table;

/// What a file was before we first changed it.
#[derive(Serialize, Deserialize)]
struct Receipt {
    agent: String,
    home: PathBuf,
    /// `None` if there was no such file.
    original: Option<String>,
    /// The file as we left it. If it is still that, `original` is what to put back.
    written: Digest,
    /// The outermost folder that we had to make.
    made: Option<PathBuf>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Standing {
    Installed,
    /// Some are missing, or name another binary.
    Stale,
    NotInstalled,
}

impl fmt::Display for Standing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Installed => "installed",
            Self::Stale => "stale",
            Self::NotInstalled => "not installed",
        })
    }
}

/// One agent's hooks in one settings directory.
struct Site<'a> {
    installer: &'a Installer<'a>,
    agent: &'a dyn Agent,
    home: PathBuf,
    file: PathBuf,
    installation: Installation,
}

fn receipts(installer: &Installer) -> Table<Receipt> {
    installer.files.receipts()
}

impl<'a> Site<'a> {
    fn new(installer: &'a Installer, agent: &'a dyn Agent, home: Option<PathBuf>) -> Result<Self> {
        let hook = [
            sibling("ac-hook")?.display().to_string(),
            agent.name().into(),
        ];
        let found = agent
            .installation(&[&hook[..], &installer.paths.pinned()].concat())
            .zip(home.or_else(|| agent.home(&config::variable)));
        let (installation, home) = found.ok_or_else(|| {
            Failure::Usage.because(format!(
                "{} has no hooks; only its screen is watched",
                agent.title()
            ))
        })?;
        let (Installation::Handlers { file, .. } | Installation::File { file, .. }) = &installation;
        Ok(Self {
            installer,
            agent,
            file: home.join(file),
            home,
            installation,
        })
    }

    fn key(&self) -> Digest {
        Digest::of(&[&self.file.to_string_lossy()])
    }

    fn read(&self) -> Result<Option<String>> {
        match fs::read_to_string(&self.file) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            read => read
                .map(Some)
                .context(format_args!("cannot read {}", self.file.display())),
        }
    }

    /// `text` with our part in it, or with none of it.
    fn edited(
        &self,
        text: Option<&str>,
        installed: bool,
        original: Option<&str>,
    ) -> Result<Option<String>> {
        let handlers = match &self.installation {
            Installation::File { text, .. } => return Ok(installed.then(|| text.clone())),
            Installation::Handlers { .. } if text.is_none() && !installed => return Ok(None),
            Installation::Handlers { handlers, .. } => {
                if installed {
                    &handlers[..]
                } else {
                    &[]
                }
            }
        };
        let edit = || {
            let document = Document::parse(text.unwrap_or("{}\n"))?;
            document.keep_only(
                handlers,
                original
                    .and_then(|text| Document::parse(text).ok())
                    .as_ref(),
            )?;
            Ok(Some(document.text()))
        };
        edit().map_err(|error: crate::model::Error| {
            error
                .kind
                .because(format!("{} is left as it is: {error}", self.file.display()))
        })
    }

    /// The file without us: the very bytes from before if nobody has changed it since.
    fn restored(&self, text: Option<&str>, receipt: Option<&Receipt>) -> Result<Option<String>> {
        match receipt {
            Some(receipt) if text.is_some_and(|text| Digest::of(&[text]) == receipt.written) => {
                Ok(receipt.original.clone())
            }
            _ => self.edited(
                text,
                false,
                receipt.and_then(|receipt| receipt.original.as_deref()),
            ),
        }
    }

    fn standing(&self) -> Result<Standing> {
        let text = self.read()?;
        let is_same = |installed: bool| {
            self.edited(text.as_deref(), installed, None)
                .map(|edited| edited == text)
        };
        Ok(if is_same(true)? {
            Standing::Installed
        } else if is_same(false)? {
            Standing::NotInstalled
        } else {
            Standing::Stale
        })
    }

    fn install(&self) -> Result<()> {
        let (text, receipt) = (self.read()?, receipts(self.installer).get(self.key()));
        let written = self
            .edited(text.as_deref(), true, None)?
            .unwrap_or_default();
        let original = self.restored(text.as_deref(), receipt.as_ref())?;
        let made = self
            .file
            .ancestors()
            .skip(1)
            .take_while(|folder| !folder.exists())
            .last()
            .map(Path::to_owned);
        let made = made.or(receipt.and_then(|receipt| receipt.made));
        let receipt = Receipt {
            agent: self.agent.name().into(),
            home: self.home.clone(),
            original,
            written: Digest::of(&[&written]),
            made,
        };
        receipts(self.installer).put(self.key(), &receipt)?;
        if text.as_ref() == Some(&written) {
            Ok(())
        } else {
            replace_file(&self.file, &written)
        }
    }

    /// Whether there was anything to remove.
    fn uninstall(&self) -> Result<bool> {
        let (text, receipt) = (self.read()?, receipts(self.installer).get(self.key()));
        let restored = self.restored(text.as_deref(), receipt.as_ref())?;
        match &restored {
            _ if restored == text => {}
            Some(restored) => replace_file(&self.file, restored)?,
            None => self
                .file
                .canonicalize()
                .and_then(fs::remove_file)
                .context(format_args!("cannot remove {}", self.file.display()))?,
        }
        if let Some(made) = receipt.and_then(|receipt| receipt.made) {
            self.file
                .ancestors()
                .skip(1)
                .take_while(|folder| folder.starts_with(&made))
                .for_each(|folder| _ = fs::remove_dir(folder));
        }
        receipts(self.installer).remove(self.key());
        Ok(restored != text)
    }
}

/// The agents with hooks that seem to be on this machine.
pub fn present<'a>(installer: &'a Installer) -> Vec<&'a dyn Agent> {
    let path = std::env::var("PATH").unwrap_or_default();
    let is_here = |agent: &&dyn Agent| {
        agent
            .home(&config::variable)
            .is_some_and(|home| home.exists() || on_path(agent.launch(), &path).is_some())
    };
    installer.agents.all().filter(is_here).collect()
}

/// Says what was done, and what the user still has to do.
pub fn install(installer: &Installer, agent: &dyn Agent) -> Result<String> {
    installer.machine.may(&Right::Configure)?;
    let (_lock, site) = (installer.files.lock()?, Site::new(installer, agent, None)?);
    site.install()?;
    let advice = agent
        .advice()
        .map(|advice| format!("\n  {advice}"))
        .unwrap_or_default();
    Ok(format!(
        "{}: hooks installed in {}{advice}",
        agent.title(),
        tilde(&site.file)
    ))
}

/// From the directory in use now, or with `everywhere` from each that we ever installed into.
pub fn uninstall(
    installer: &Installer,
    agent: &dyn Agent,
    everywhere: bool,
) -> Result<Vec<String>> {
    installer.machine.may(&Right::Configure)?;
    let _lock = installer.files.lock()?;
    let others = receipts(installer)
        .all()
        .into_iter()
        .filter(|receipt| everywhere && receipt.agent == agent.name());
    let mut reports = Vec::new();
    for home in [None]
        .into_iter()
        .chain(others.map(|receipt| Some(receipt.home)))
    {
        let site = Site::new(installer, agent, home)?;
        reports.extend(site.uninstall()?.then(|| {
            format!(
                "{}: hooks removed from {}",
                agent.title(),
                tilde(&site.file)
            )
        }));
    }
    Ok(reports)
}

pub fn standing(installer: &Installer, agent: &dyn Agent) -> Result<(Standing, PathBuf)> {
    let site = Site::new(installer, agent, None)?;
    Ok((site.standing()?, site.file))
}

/// The other settings directories that running agents use, where those have no hooks.
pub fn bare_homes<'a>(installer: &'a Installer) -> Vec<(&'a dyn Agent, PathBuf)> {
    let sessions = installer
        .machine
        .list()
        .map(|survey| survey.sessions)
        .unwrap_or_default();
    let bare = |session: Session| {
        let agent = installer.agents.of(&session)?;
        let home = session
            .links
            .home
            .filter(|home| Some(home) != agent.home(&config::variable).as_ref())?;
        let standing =
            Site::new(installer, agent, Some(home.clone())).and_then(|site| site.standing());
        (standing.ok()? != Standing::Installed).then_some((home, agent))
    };
    let homes: BTreeMap<PathBuf, &dyn Agent> = sessions.into_iter().filter_map(bare).collect();
    homes
        .into_iter()
        .map(|(home, agent)| (agent, home))
        .collect()
}

/// Puts right the hooks that we installed. A settings directory that has gone is not brought back.
pub fn repair(installer: &Installer) -> Result<()> {
    let _lock = installer.files.lock()?;
    let repair = |receipt: Receipt| {
        let site = Site::new(
            installer,
            installer.agents.named(&receipt.agent)?,
            Some(receipt.home),
        )?;
        // An editor may be half way through saving it.
        let is_settled = fs::metadata(&site.file)
            .and_then(|file| file.modified())
            .map_or(true, |at| !Time::from(at).is_within(Duration::from_secs(1)));
        if site.home.is_dir() && is_settled && site.standing()? != Standing::Installed {
            site.install()?;
            installer
                .files
                .log_repair(format!("repaired the hooks in {}", site.file.display()));
        }
        Ok(())
    };
    receipts(installer)
        .all()
        .into_iter()
        .map(repair)
        .fold(Ok(()), Result::and)
}
