use std::io::IsTerminal;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use clap::{Parser, Subcommand};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

use super::{Location, note, print};
use crate::chat::Vault;
use crate::clock::{Cancel, Deadline};
use crate::config::Config;
use crate::control::{Local, Machine};
use crate::courier::{self, Base, Secrets, setup};
use crate::daemon;
use crate::install::Installer;
use crate::install::service::Manager;
use crate::model::{Context, Link, Result, Right, TokenSource};
use crate::state::Lock;
use crate::telegram::Token;

/// How long work under way gets to finish after a signal.
const GRACE: Duration = Duration::from_secs(2);

/// Carry prompts to Telegram and answers back, watch screens, and run the timers
///
/// One runs for each state directory. At a terminal with no settings it starts with setup. With no bot token it
/// only watches. The token comes from $AC_BOT_TOKEN, telegram.token_command or the keyring, never from an argument.
#[derive(Parser)]
#[command(
    name = "ac-poll",
    version,
    after_long_help = "\
Examples:
  ac-poll
  ac-poll passphrase set

Exit status:
  0  stopped by a signal, or done
  1  failed, or another is running
  2  usage
  3  refused beneath an agent"
)]
pub struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    location: Location,
}

#[derive(Subcommand)]
enum Command {
    /// Store the bot token, pair a chat, and install the hooks
    Setup,
    /// Manage the passphrase that releases a held command from the chat
    Passphrase { action: Passphrase },
    /// Remove the bot token and the passphrase from the keyring
    Forget,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Passphrase {
    Set,
    Clear,
    Status,
}

pub fn main() -> ExitCode {
    super::execute(run)
}

fn run(Arguments { command, location }: Arguments) -> Result<()> {
    let paths = location.paths();
    let config = match Config::load(&paths.config) {
        Err(_) if matches!(command, Some(Command::Forget)) => Config::default(),
        loaded => loaded?,
    };
    let token = super::take_token(&config)
        .map(|text| Token::new(&text).context(format_args!("${}", config.telegram.token_env)));
    let is_first_run = !paths.config.exists() && std::io::stdin().is_terminal();
    let local = super::open(paths, config, &Cancel::default())?;
    if !matches!(
        command,
        None | Some(Command::Passphrase {
            action: Passphrase::Status
        })
    ) {
        local.may(&Right::Configure)?;
    }
    let secrets = Secrets::new(&local.paths)?;
    let token = token
        .transpose()?
        .map(|token| (token, TokenSource::Environment));
    match command {
        None if !is_first_run => serve(&local, &daemon::claim(&local)?, token),
        None | Some(Command::Setup) => set_up(&local, token, command.is_none()),
        Some(Command::Passphrase { action }) => manage_passphrase(&secrets, action),
        Some(Command::Forget) => secrets.clear_passphrase().and(secrets.forget_token()),
    }
}

fn manage_passphrase(secrets: &Secrets, action: Passphrase) -> Result<()> {
    match action {
        Passphrase::Set => setup::set_passphrase(secrets).map(|()| note("The passphrase is set.")),
        Passphrase::Clear => secrets
            .clear_passphrase()
            .map(|()| note("No passphrase is set now.")),
        Passphrase::Status => print(if secrets.passphrase()?.is_some() {
            "set"
        } else {
            "not set"
        }),
    }
}

/// Runs the daemon and the courier until a signal.
fn serve(local: &Local, claim: &Lock, token: Option<(Token, TokenSource)>) -> Result<()> {
    let mut signals =
        Signals::new([SIGTERM, SIGINT, SIGHUP]).context("cannot watch for signals")?;
    let has_chat = token.is_some() || !local.config.telegram.allowed_chat_ids.is_empty();
    let daemon = daemon::start(
        local.clone(),
        claim,
        if has_chat {
            Link::Connecting
        } else {
            Link::Local
        },
    )?;
    let base = Arc::new(Base::new(
        daemon.live.clone(),
        daemon.pulse.clone(),
        &local.paths,
    )?);
    courier::start(&base, token);

    signals.forever().next();
    let deadline = Deadline::after(GRACE);
    daemon.begin_stopping();
    base.stop(&deadline.at_most(GRACE / 4));
    daemon.await_typing(&deadline);
    Ok(())
}

fn set_up(local: &Local, token: Option<(Token, TokenSource)>, then_run: bool) -> Result<()> {
    let claim = daemon::claim(local)?;
    let installer = Installer::new(local, &local.paths)?;
    let token = setup::run(&installer, token)?;
    let source = token.as_ref().map(|(_, source)| *source);
    let service_finds_token =
        !matches!(source, Some(TokenSource::Memory | TokenSource::Environment));
    let manager = Manager::default();
    if service_finds_token
        && manager.is_available()
        && setup::agrees("Run it as a service, now and at each login?", false)?
    {
        drop(claim);
        return manager.install(&installer).map(note);
    }
    if !then_run && source != Some(TokenSource::Memory) {
        note("Done. Start `ac-poll`, or run `ac-ctl service install`.");
        return Ok(());
    }
    note("Running. Ctrl-C stops it.");
    serve(
        &local.with_settings(Config::load(&local.paths.config)?),
        &claim,
        token,
    )
}
