//! Files from the phone, saved in the inbox.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::outbox::Outbox;
use super::scheduler::backoff;

use crate::model::{Context, Failure, Result};
use crate::telegram::{File, LARGEST_DOWNLOAD, Message};
use crate::terminal::child;

const TO_TRANSCRIBE: Duration = Duration::from_secs(180);

const MOST_FAILURES: u32 = 6;

pub enum Received {
    Files(Vec<PathBuf>),
    Speech(String),
}

pub fn receive(outbox: &Outbox, messages: &[Message]) -> Result<Received> {
    let files: Vec<(&File, &str)> = messages.iter().filter_map(Message::file).collect();
    if files
        .iter()
        .any(|(file, _)| file.file_size.is_some_and(|size| size > LARGEST_DOWNLOAD))
    {
        return Failure::Refused
            .err("Telegram gives a bot no file over 20 MB, so nothing was saved or sent on.");
    }
    let save = |(file, default): (&File, &str)| {
        let inbox = outbox.base.files.inbox()?;
        let saved = fetch(outbox, file, &inbox)?;
        keep(
            saved,
            &inbox,
            &safe_name(file.file_name.as_deref().unwrap_or(default)),
        )
    };
    let paths: Vec<PathBuf> = files.into_iter().map(save).collect::<Result<_>>()?;

    let command = &outbox.base.settings().telegram.transcribe_command;
    let ([path], true) = (
        &paths[..],
        messages[0].voice.is_some() && !command.is_empty(),
    ) else {
        return Ok(Received::Files(paths));
    };
    let line = if command.contains("$1") {
        command.clone()
    } else {
        format!("{command} \"$1\"")
    };
    let heard = child::run(child::shell(&line).arg(path), b"", TO_TRANSCRIBE)
        .and_then(|output| output.checked("telegram.transcribe_command"));
    match heard
        .context(format_args!(
            "the voice note is saved as {}",
            path.display()
        ))?
        .trim()
    {
        "" => Failure::Failed.err(format!("No words were heard in {}.", path.display())),
        words => Ok(Received::Speech(words.to_owned())),
    }
}

fn fetch(outbox: &Outbox, file: &File, inbox: &Path) -> Result<tempfile::NamedTempFile> {
    let mut failures = 0;
    loop {
        let mut saved =
            tempfile::NamedTempFile::new_in(inbox).context("cannot write to the inbox")?;
        match outbox.bot.download(file, &mut saved) {
            Err(error) if error.is_passing() && failures < MOST_FAILURES => outbox
                .scheduler
                .pause(error.retry_after.unwrap_or(backoff(failures))),
            fetched => {
                return fetched.map(|()| saved).context(
                    "The file could not be fetched, so neither it nor its caption was sent on",
                );
            }
        }
        failures += 1;
    }
}

/// Letters, digits and a few marks; never hidden, never an option, and short enough for any file system.
fn safe_name(name: &str) -> String {
    let file = name.rsplit(['/', '\\']).next().unwrap_or_default();
    let plain: Vec<char> = file
        .chars()
        .map(|c| {
            if c.is_alphanumeric() || matches!(c, '.' | '-') {
                c
            } else {
                '_'
            }
        })
        .collect();
    let end: String = plain[plain.len().saturating_sub(60)..].iter().collect();
    Some(end.trim_start_matches(['.', '-']))
        .filter(|name| !name.is_empty())
        .unwrap_or("file")
        .to_owned()
}

/// Under the first name that is free.
fn keep(mut saved: tempfile::NamedTempFile, inbox: &Path, name: &str) -> Result<PathBuf> {
    let (stem, ending) = name.rfind('.').map_or((name, ""), |dot| name.split_at(dot));
    let mut path = inbox.join(name);
    for count in 2.. {
        match saved.persist_noclobber(&path) {
            Err(taken) if taken.error.kind() == std::io::ErrorKind::AlreadyExists => {
                saved = taken.file
            }
            kept => return kept.map(|_| path).context("cannot write to the inbox"),
        }
        path = inbox.join(format!("{stem}-{count}{ending}"));
    }
    Ok(path)
}
