//! Files that leave the machine, and files that arrive for a session.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use super::{Caller, Consent, Control, Right};
use crate::config::expand_home;
use crate::guard;
use crate::model::{Context, Failure, Result, Session, Time, text};
use crate::terminal::child;

/// Telegram's limit for an upload.
const LARGEST: u64 = 50_000_000;
const IMAGES: [&str; 5] = ["png", "jpg", "jpeg", "gif", "webp"];
const MOST_IMAGES: usize = 10;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Attachment {
    pub name: String,
    pub bytes: Vec<u8>,
}

impl Control {
    /// A file as it is. A secret one is held like a dangerous command, and our own state never goes.
    pub fn attachment(
        &self,
        session: Option<&Session>,
        path: &Path,
        consent: Consent,
    ) -> Result<Attachment> {
        self.may(Right::Read, session)?;
        let written = session
            .map(|session| self.located(session).cwd)
            .unwrap_or_default()
            .join(expand_home(path));
        let real = written
            .canonicalize()
            .context(format_args!("cannot read {}", written.display()))?;
        let state = self.store.root().canonicalize().unwrap_or_default();
        if (real.starts_with(&state) && !real.starts_with(state.join("inbox")))
            || real.starts_with("/proc")
        {
            return Failure::Forbidden
                .err("that file holds the secrets of ac-tools or of a process, and is never sent");
        }
        if self.caller != Caller::Desk && (guard::is_secret(&written) || guard::is_secret(&real)) {
            let reason = format!(
                "{} holds secrets, and the chat is not end-to-end encrypted.",
                text::tilde(&real)
            );
            self.release(
                session,
                &format!("send {}", real.display()),
                &reason,
                consent,
            )?;
        }
        if !fs::metadata(&real)
            .is_ok_and(|file| file.is_file() && (1..=LARGEST).contains(&file.len()))
        {
            return Failure::Failed.err(format!(
                "{} is not a file of between 1 byte and 50 MB",
                written.display()
            ));
        }
        let mut bytes = Vec::new();
        File::open(&real)
            .and_then(|file| file.take(LARGEST).read_to_end(&mut bytes))
            .context(format_args!("cannot read {}", real.display()))?;
        self.log(session, format!("fetched {}", real.display()));
        Ok(Attachment {
            name: written
                .file_name()
                .unwrap_or_default()
                .to_string_lossy()
                .into(),
            bytes,
        })
    }

    /// With the directory that it is in now, since a `cd` leaves no other trace.
    fn located(&self, session: &Session) -> Session {
        self.glance(session)
            .map_or_else(|_| session.clone(), |look| look.session)
    }

    /// The project's working tree against the last commit, new files included and secret files left out.
    pub fn diff(&self, session: &Session) -> Result<String> {
        self.may(Right::Read, Some(session))?;
        let top = self.project_root(&self.located(session));
        let git = |arguments: &[&str]| {
            let mut command = Command::new("git");
            // A repository's own settings must not get to run programs.
            command.args([
                "--no-optional-locks",
                "--literal-pathspecs",
                "-c",
                "core.fsmonitor=false",
                "-c",
                "core.quotePath=false",
            ]);
            child::run(
                command.args(arguments).current_dir(&top),
                b"",
                Duration::from_secs(20),
            )
        };
        git(&["rev-parse", "--git-dir"])?.checked("git")?;
        let base = if git(&["rev-parse", "--verify", "-q", "HEAD"])?.success {
            "HEAD"
        } else {
            "--cached"
        };
        let diff = ["diff", "--no-ext-diff", "--no-textconv", "--no-color"];
        let changed = git(&[&diff[..], &[base, "--name-only", "--relative", "-z"]].concat())?
            .checked("git")?;
        let new = git(&["ls-files", "--others", "--exclude-standard", "-z"])?.checked("git")?;

        let is_secret = |name: &&str| guard::is_secret(&top.join(name));
        let (mut secret, changed): (Vec<&str>, Vec<&str>) =
            changed.split_terminator('\0').partition(is_secret);
        let (also_secret, new): (Vec<&str>, Vec<&str>) =
            new.split_terminator('\0').partition(is_secret);
        secret.extend(also_secret);
        let mut text = String::new();
        for names in changed.chunks(500) {
            text += &git(&[&diff[..], &[base, "--"], names].concat())?.checked("git")?;
        }
        for (index, name) in new.iter().enumerate() {
            let is_small =
                index < 50 && fs::metadata(top.join(name)).is_ok_and(|file| file.len() < 1 << 20);
            text += &if is_small {
                git(&[&diff[..], &["--no-index", "--", "/dev/null", name]].concat())?.stdout
            } else {
                format!("New file, not shown: {name}\n")
            };
        }
        Ok(secret.iter().fold(text, |text, name| {
            format!("{text}Secret file, not shown: {name}\n")
        }))
    }

    /// The images that a message names and that were written during its turn.
    pub fn images_made(
        &self,
        session: &Session,
        message: &str,
        started: Time,
        ended: Time,
    ) -> Vec<PathBuf> {
        let quoted = ['`', '"', '\'']
            .into_iter()
            .flat_map(|quote| message.split(quote).skip(1).step_by(2));
        let words = message
            .split(|c: char| c.is_whitespace() || "`\"'()[]<>*,".contains(c))
            .map(|word| word.trim_end_matches(['.', ':', ';', '!']));
        let is_image = |path: &PathBuf| {
            path.extension().is_some_and(|ending| {
                IMAGES
                    .iter()
                    .any(|image| ending.eq_ignore_ascii_case(image))
            })
        };
        let named = quoted
            .chain(words)
            .map(|word| PathBuf::from(word.trim_start_matches("file://")))
            .filter(is_image);
        // File times come from a coarser clock than ours.
        let turn = started - Duration::from_millis(20)..=ended;
        let is_fresh = |path: &PathBuf| {
            fs::metadata(path)
                .and_then(|file| file.modified())
                .is_ok_and(|at| turn.contains(&at.into()))
        };
        let mut images: Vec<PathBuf> = Vec::new();
        for path in named
            .take(200)
            .filter_map(|path| session.cwd.join(expand_home(&path)).canonicalize().ok())
        {
            if is_image(&path)
                && is_fresh(&path)
                && !images.contains(&path)
                && !session.handed.contains(&path)
                && images.len() < MOST_IMAGES
            {
                images.push(path);
            }
        }
        images
    }

    /// Lets the session read these files without a card.
    pub fn hand(&self, session: &Session, files: &[PathBuf]) -> Result<()> {
        if files.is_empty() {
            return Ok(());
        }
        let handed = self.store.update_session(&session.id, |session| {
            session
                .handed
                .extend(files.iter().filter_map(|file| file.canonicalize().ok()));
            session
                .handed
                .drain(..session.handed.len().saturating_sub(50));
        });
        handed.map(drop)
    }
}
