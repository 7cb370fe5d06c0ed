//! Files that leave the machine.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use std::time::Duration;

use super::local::Local;
use super::views::{Attachment, Source};
use super::{ask, git, look, secrets};
use crate::config::{expand_home, tilde};
use crate::model::{
    Caller, Consent, Context, Failure, Link, Masking, News, Notice, Result, Right, Session,
    SessionId, Time, holds_own_secret, holds_secret, mask_with,
};
use crate::terminal::{Depth, Processes};
use crate::{guard, state};

/// Telegram's limit for an upload.
const LARGEST: u64 = 50_000_000;
const IMAGES: [&str; 5] = ["png", "jpg", "jpeg", "gif", "webp"];
const MOST_IMAGES: usize = 10;
const LARGEST_DIFF: usize = 8 << 20;

/// The session with the directory that it is in now, since a `cd` leaves no other trace.
fn located(local: &Local, id: &SessionId) -> Result<Session> {
    let mut session = look::capture(local, id, Depth::Screen)
        .map(|capture| capture.session)
        .or_else(|_| local.living(id))?;
    local.require(Right::Read, Some(&session))?;
    // Records and terminals give a name that is not UTF-8 with its odd bytes replaced.
    if !session.cwd.exists()
        && let Some(cwd) = Processes::default()
            .find(&session.process)
            .and_then(|process| process.cwd())
    {
        session.cwd = cwd;
    }
    Ok(session)
}

/// A file as it is. One that holds secrets is held like a dangerous command.
pub fn fetch(local: &Local, id: &SessionId, path: &Path, consent: Consent) -> Result<Attachment> {
    let session = located(local, id)?;
    let file = OpenFile::read(local, &session.cwd, path)?;
    let holds_secrets = || {
        let known = secrets::known(local, &Source::Session(id.clone()));
        let holds = |bytes: &[u8]| {
            bytes
                .split(|byte| *byte == 0)
                .flat_map(<[u8]>::utf8_chunks)
                .any(|chunk| chunk.valid().len() >= 8 && holds_secret(chunk.valid(), &known))
        };
        // Without its zeros, ASCII in UTF-16 reads as ASCII.
        let without_zeros = |bytes: &[u8]| {
            bytes
                .iter()
                .copied()
                .filter(|byte| *byte != 0)
                .collect::<Vec<_>>()
        };
        let bytes = &file.attachment.bytes;
        holds(bytes)
            || (matches!(bytes[..], [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..])
                && holds(&without_zeros(bytes)))
    };
    if local.caller != Caller::Desk && (file.is_secret || holds_secrets()) {
        file.release(local, Some(&session), consent)?;
    }
    Ok(file.taken(local, Some(&session)))
}

struct OpenFile {
    real: PathBuf,
    /// By its name.
    is_secret: bool,
    attachment: Attachment,
}

impl OpenFile {
    /// Our own state never goes.
    fn read(local: &Local, cwd: &Path, path: &Path) -> Result<Self> {
        let written = cwd.join(expand_home(path));
        let real = written
            .canonicalize()
            .context(format_args!("cannot read {}", written.display()))?;
        if local.store.is_private(&real) || real.starts_with("/proc") {
            return Failure::Forbidden
                .err("that file holds the secrets of ac-tools or of a process, and is never sent");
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
        if holds_own_secret(&bytes) {
            return Failure::Forbidden.err("that file holds the bot token, and is never sent");
        }
        let name = written
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .into();
        Ok(Self {
            is_secret: guard::is_secret(&written) || guard::is_secret(&real),
            real,
            attachment: Attachment { name, bytes },
        })
    }

    fn release(&self, local: &Local, session: Option<&Session>, consent: Consent) -> Result<()> {
        let reason = format!(
            "{} holds secrets, and the chat is not end-to-end encrypted.",
            tilde(&self.real)
        );
        ask::release(
            local,
            session,
            &format!("send {}", self.real.display()),
            &reason,
            consent,
        )
    }

    fn taken(self, local: &Local, session: Option<&Session>) -> Attachment {
        local.log(session, format!("fetched {}", self.real.display()));
        self.attachment
    }
}

/// A script's file. Nobody is there to confirm it, so the secrets in it are masked.
fn scripts_file(local: &Local, path: &Path) -> Result<Attachment> {
    let mut file = OpenFile::read(local, Path::new(""), path)?;
    if file.is_secret && local.caller != Caller::Desk {
        file.release(local, None, Consent::default())?;
        return Ok(file.taken(local, None));
    }
    let known = secrets::known(local, &Source::Caller);
    let mut masked = Vec::with_capacity(file.attachment.bytes.len());
    for chunk in file.attachment.bytes.utf8_chunks() {
        masked.extend(mask_with(chunk.valid(), Masking::Text, &known).bytes());
        masked.extend(chunk.invalid());
    }
    // Masking would break a file that is no text.
    if masked != file.attachment.bytes && file.attachment.bytes.contains(&0) {
        file.release(local, None, Consent::default())?;
        return Ok(file.taken(local, None));
    }
    file.attachment.bytes = masked;
    Ok(file.taken(local, None))
}

/// A file is copied, since a script may delete it straight away.
pub fn notify(local: &Local, text: &str, file: Option<&Path>) -> Result<()> {
    if local.store.poller().ok_or_else(ask::no_poller)?.link == Link::Local {
        return Failure::NoPoller
            .err("ac-poll is running with no Telegram bot; run `ac-poll setup`");
    }
    if text.trim().is_empty() && file.is_none() {
        return Failure::Usage.err("there is nothing to send");
    }
    let copy = |path: &Path| {
        let attachment = scripts_file(local, path)?;
        let copy = local.store.outbox_folder()?.join(attachment.name);
        state::write_private(&copy, &attachment.bytes)?;
        fs::canonicalize(copy).context("cannot keep the file")
    };
    let news = News::Message {
        text: secrets::mask(local, &Source::Caller, text, Masking::Text),
        file: file.map(copy).transpose()?,
    };
    let notice = Notice::new(news, Time::now());
    local
        .store
        .notify(&notice)
        .inspect_err(|_| local.store.remove_enclosure(&notice))
}

pub fn enclosures(local: &Local, notice: &Notice) -> Vec<PathBuf> {
    let session = notice
        .session
        .as_ref()
        .and_then(|id| local.store.session_or_ended(id));
    match (&notice.news, session) {
        (
            News::Finished {
                message,
                started: Some(started),
                ..
            },
            Some(session),
        ) => {
            let mut made = images_made(&session, message, *started, notice.at);
            made.retain(|path| !guard::is_secret(path) && !path.starts_with(&local.paths.state));
            made
        }
        (
            News::Message {
                file: Some(copy), ..
            },
            _,
        ) if local.store.is_in_outbox(copy) => vec![copy.clone()],
        _ => Vec::new(),
    }
}

pub fn enclosure(local: &Local, notice: &Notice, path: &Path) -> Result<Attachment> {
    if !enclosures(local, notice).iter().any(|own| own == path) {
        return Failure::NotFound.err(format!("{} has gone or changed", tilde(path)));
    }
    if !local.store.is_in_outbox(path) {
        let session = notice
            .session
            .as_ref()
            .and_then(|id| local.store.session_or_ended(id));
        return Ok(OpenFile::read(local, Path::new(""), path)?.taken(local, session.as_ref()));
    }
    let name = path
        .file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .into();
    Ok(Attachment {
        name,
        bytes: fs::read(path).context("cannot read a script's file")?,
    })
}

/// The project's working tree against the last commit, new files included and secret files left out.
pub fn diff(local: &Local, id: &SessionId) -> Result<String> {
    let top = local.config.project_root(&located(local, id)?.cwd);
    let git = |arguments: &[&str]| git::run(&top, arguments);
    git(&["rev-parse", "--git-dir"])?.checked("git")?;
    let base = if git(&["rev-parse", "--verify", "-q", "HEAD"])?.success {
        "HEAD"
    } else {
        "--cached"
    };
    let diff = ["diff", "--no-ext-diff", "--no-textconv", "--no-color"];
    let changed =
        git(&[&diff[..], &[base, "--name-only", "--relative", "-z"]].concat())?.checked("git")?;
    let new = git(&["ls-files", "--others", "--exclude-standard", "-z"])?.checked("git")?;

    let is_secret = |name: &&str| guard::is_secret(&top.join(name));
    let (mut secret, changed): (Vec<&str>, Vec<&str>) =
        changed.split_terminator('\0').partition(is_secret);
    let (also_secret, new): (Vec<&str>, Vec<&str>) =
        new.split_terminator('\0').partition(is_secret);
    secret.extend(also_secret);
    let mut text = String::new();
    for names in changed.chunks(500) {
        let patch = git::run_within(
            &top,
            &[&diff[..], &[base, "--"], names].concat(),
            LARGEST_DIFF.saturating_sub(text.len()),
        )?;
        if patch.is_cut {
            let counts =
                git::ask(&top, &[&diff[..], &[base, "--shortstat"]].concat()).unwrap_or_default();
            return Failure::Failed.err(format!(
                "The changes are over 8 MiB, too much to send: {}.",
                counts.trim()
            ));
        }
        text += &patch.checked("git")?;
    }
    for (index, name) in new.iter().enumerate() {
        let is_small = index < 50
            && text.len() < LARGEST_DIFF
            && fs::metadata(top.join(name)).is_ok_and(|file| file.len() < 1 << 20);
        text += &if is_small {
            git(&[&diff[..], &["--no-index", "--", "/dev/null", name]].concat())?.stdout
        } else {
            format!("New file, not shown: {name}\n")
        };
    }
    text.extend(
        secret
            .iter()
            .map(|name| format!("Secret file, not shown: {name}\n")),
    );
    Ok(text)
}

/// The images that a message names and that were written during its turn.
fn images_made(session: &Session, message: &str, started: Time, ended: Time) -> Vec<PathBuf> {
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
            && images.len() < MOST_IMAGES
        {
            images.push(path);
        }
    }
    images
}
