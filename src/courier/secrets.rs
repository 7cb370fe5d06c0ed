//! The bot token and the passphrase's hash. No other binary can reach either.

use std::sync::mpsc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::chat::{Hash, Vault};
use crate::config::{self, Paths};
use crate::model::{Context, Failure, Result, TokenSource};
use crate::state::{ChatFiles, Slot};
use crate::telegram::Token;
use crate::terminal::child;

const TOKEN: &str = "bot-token";
const PASSPHRASE: &str = "passphrase";
/// A locked keyring can show a prompt and wait for a year.
const PATIENCE: Duration = Duration::from_secs(20);

#[derive(Default, PartialEq, Serialize, Deserialize)]
enum Kept {
    #[default]
    Unreadable,
    InKeyring,
    /// There was no keyring.
    Here(Hash),
}

pub struct Secrets {
    files: ChatFiles,
    /// Follows each name in the keyring, since each set of settings has its own bot.
    suffix: String,
}

impl Secrets {
    pub fn new(paths: &Paths) -> Result<Self> {
        let suffix = if paths.pinned().is_empty() {
            String::new()
        } else {
            format!(" {}", paths.config.display())
        };
        Ok(Self {
            files: ChatFiles::open(&paths.state)?,
            suffix,
        })
    }

    /// `None` if the keyring has no such entry.
    fn keyring<T: Send + 'static>(
        &self,
        name: &str,
        act: impl FnOnce(keyring::Entry) -> keyring::Result<T> + Send + 'static,
    ) -> Result<Option<T>> {
        let name = format!("{name}{}", self.suffix);
        let (done, result) = mpsc::channel();
        std::thread::spawn(move || done.send(keyring::Entry::new("ac-tools", &name).and_then(act)));
        match result.recv_timeout(PATIENCE) {
            Ok(Ok(value)) => Ok(Some(value)),
            Ok(Err(keyring::Error::NoEntry)) => Ok(None),
            Ok(Err(keyring::Error::NoStorageAccess(_))) | Err(_) => {
                Failure::Failed.err("the keyring is locked")
            }
            Ok(Err(keyring::Error::PlatformFailure(cause))) => {
                Failure::Failed.err(format!("no keyring answers ({cause})"))
            }
            Ok(Err(_)) => Failure::Failed.err("the keyring's entry cannot be read"),
        }
    }

    /// From `telegram.token_command` if that is set, and otherwise from the keyring. With where it came from.
    pub fn token(&self, settings: &config::Telegram) -> Result<Option<(Token, TokenSource)>> {
        let command = &settings.token_command;
        if command.is_empty() {
            let stored = self.keyring(TOKEN, |entry| entry.get_password())?;
            return stored
                .map(|text| Ok((Token::new(&text)?, TokenSource::Keyring)))
                .transpose();
        }
        let printed = child::run_at_terminal(&mut child::shell(command), b"", PATIENCE * 3)?
            .checked("telegram.token_command")?;
        let token = Token::new(printed.trim().lines().next().unwrap_or_default())
            .context("telegram.token_command")?;
        Ok(Some((token, TokenSource::Command)))
    }

    pub fn store_token(&self, token: &Token) -> Result<()> {
        let text = token.expose().to_owned();
        self.keyring(TOKEN, move |entry| entry.set_password(&text))
            .map(drop)
    }

    pub fn forget_token(&self) -> Result<()> {
        self.keyring(TOKEN, |entry| entry.delete_credential())
            .map(drop)
    }

    /// That a passphrase is set is recorded outside the keyring, so that a locked one cannot hide the fact.
    fn kept(&self) -> Slot<Kept> {
        self.files.passphrase()
    }

    pub fn clear_passphrase(&self) -> Result<()> {
        let in_keyring = self.kept().get() == Kept::InKeyring;
        self.kept().clear();
        self.keyring(PASSPHRASE, |entry| entry.delete_credential())
            .map(drop)
            .or_else(|error| if in_keyring { Err(error) } else { Ok(()) })
    }
}

impl Vault for Secrets {
    fn passphrase(&self) -> Result<Option<Hash>> {
        let stored = || {
            Ok(self
                .keyring(PASSPHRASE, |entry| entry.get_password())?
                .and_then(|text| serde_json::from_str(&text).ok()))
        };
        let found: Result<Option<Hash>> = match self.kept().get() {
            Kept::Here(hash) => Ok(Some(hash)),
            // The state directory may be newer than the keyring's entry.
            _ if !self.kept().is_written() => return Ok(stored().unwrap_or(None)),
            Kept::InKeyring | Kept::Unreadable => stored(),
        };
        let cause = found
            .as_ref()
            .err()
            .map_or("it has gone missing", |error| &error.message)
            .to_owned();
        let unreadable = || {
            Failure::Refused.because(format!("a passphrase is set but cannot be read: {cause}. Fix that, or run `ac-poll passphrase clear` at the desk"))
        };
        found.ok().flatten().map(Some).ok_or_else(unreadable)
    }

    fn set_passphrase(&self, hash: &Hash) -> Result<()> {
        let text = serde_json::to_string(hash).context("cannot encode the hash")?;
        let in_keyring = self
            .keyring(PASSPHRASE, move |entry| entry.set_password(&text))
            .is_ok();
        self.kept().put(&if in_keyring {
            Kept::InKeyring
        } else {
            Kept::Here(hash.clone())
        })
    }
}
