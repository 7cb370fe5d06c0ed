use std::io::IsTerminal;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

use super::{Location, note, print};
use crate::chat::Vault;
use crate::config::Config;
use crate::control::{Control, Right};
use crate::install::service::Manager;
use crate::model::{Context, Result};
use crate::poll::secrets::Secrets;
use crate::poll::{self, setup};
use crate::telegram::Token;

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

fn run(arguments: Arguments) -> Result<()> {
    let paths = arguments.location.paths();
    let is_leaving = matches!(arguments.command, Some(Command::Forget));
    let config = Config::load(&paths.config).or_else(|error| {
        if is_leaving {
            Ok(Config::default())
        } else {
            Err(error)
        }
    })?;
    let token = super::take_token(&config)
        .map(|text| Token::new(&text).context(format_args!("${}", config.telegram.token_env)));
    let is_first_run = !paths.config.exists() && std::io::stdin().is_terminal();
    let control = Control::new(paths, config)?;
    if !matches!(
        arguments.command,
        None | Some(Command::Passphrase {
            action: Passphrase::Status
        })
    ) {
        control.as_command().may(Right::Configure, None)?;
    }
    let (secrets, token) = (
        Secrets(&control),
        token.transpose()?.map(|token| (token, "the environment")),
    );
    match arguments.command {
        None if !is_first_run => poll::run(&control, poll::claim(&control)?, token),
        None | Some(Command::Setup) => set_up(&control, token, arguments.command.is_none()),
        Some(Command::Passphrase {
            action: Passphrase::Set,
        }) => setup::set_passphrase(&control).map(|()| note("The passphrase is set.")),
        Some(Command::Passphrase {
            action: Passphrase::Clear,
        }) => secrets
            .clear_passphrase()
            .map(|()| note("No passphrase is set now.")),
        Some(Command::Passphrase {
            action: Passphrase::Status,
        }) => print(if secrets.passphrase()?.is_some() {
            "set"
        } else {
            "not set"
        }),
        Some(Command::Forget) => secrets.clear_passphrase().and(secrets.forget_token()),
    }
}

fn set_up(control: &Control, token: Option<(Token, &'static str)>, then_run: bool) -> Result<()> {
    let claim = poll::claim(control)?;
    let finished = setup::run(control, token)?;
    let control = control.reloaded()?;
    let service_finds_token = !matches!(finished.token, Some((_, "memory" | "the environment")));
    let manager = Manager::default();
    if service_finds_token
        && manager.is_available()
        && setup::agrees("Run it as a service, now and at each login?", false)?
    {
        drop(claim);
        return manager.install(&control).map(note);
    }
    if !then_run && !finished.only_in_memory {
        note("Done. Start `ac-poll`, or run `ac-ctl service install`.");
        return Ok(());
    }
    note("Running. Ctrl-C stops it.");
    poll::run(&control, claim, finished.token)
}
