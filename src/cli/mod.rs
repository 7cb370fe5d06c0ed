//! The commands: arguments in, text out. Decisions are made further down.

pub mod anchor;
pub mod answer;
pub mod ask;
pub mod ctl;
pub mod guard;
pub mod hook;
pub mod ls;
pub mod manual;
pub mod poll;
pub mod screen;
pub mod send;
pub mod serve;
pub mod tab;
pub mod top;
pub mod wait;

use std::fmt::Display;
use std::io::{ErrorKind, IsTerminal, Read, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use clap::Parser;
use serde::Serialize;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

use crate::clock::Cancel;
use crate::config::{Config, Paths};
use crate::control::{Connect, Live, Local, Machine, caller_of_command};
use crate::model::{Caller, Context, Failure, Result};

/// Where the files are, for programs that do not get the user's environment.
#[derive(clap::Args, Default)]
struct Location {
    /// The settings file
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// The state directory
    #[arg(long, value_name = "DIR")]
    state: Option<PathBuf>,
}

impl Location {
    fn paths(self) -> Paths {
        let usual = Paths::from_environment();
        let absolute = |path: Option<PathBuf>| std::path::absolute(path?).ok();
        Paths {
            config: absolute(self.config).unwrap_or(usual.config),
            state: absolute(self.state).unwrap_or(usual.state),
        }
    }
}

/// Parses the arguments, runs the command, and turns a failure into a message and an exit code.
fn execute<A: Parser>(command: impl FnOnce(A) -> Result<()>) -> ExitCode {
    let Err(error) = command(A::parse()) else {
        return ExitCode::SUCCESS;
    };
    if !error.message.is_empty() {
        let hint = match error.kind {
            Failure::Held => " It is held; --force at the desk lets it through.",
            Failure::Unconfirmed => "; use --force if that is meant",
            _ => "",
        };
        note(format_args!("{}: {error}{hint}", A::command().get_name()));
    }
    ExitCode::from(error.kind.exit_code())
}

/// Takes the bot token out of the environment, so that no child inherits it. Call it before starting a thread.
fn take_token(config: &Config) -> Option<String> {
    let name = &config.telegram.token_env;
    let token = std::env::var(name).ok()?;
    // SAFETY: the process has one thread.
    unsafe { std::env::remove_var(name) };
    Some(token).filter(|token| !token.trim().is_empty())
}

fn settings() -> Result<Config> {
    Config::load(&Paths::from_environment().config)
}

/// Run beneath an agent, a command acts as a client.
fn open(paths: Paths, config: Config, cancel: &Cancel) -> Result<Local> {
    take_token(&config);
    let local = Local::open(paths, config, Caller::Desk)?;
    Ok(Local {
        caller: caller_of_command(&local),
        cancel: cancel.clone(),
        ..local
    })
}

fn machine() -> Result<Box<dyn Machine>> {
    machine_until(&Cancel::default())
}

fn machine_until(cancel: &Cancel) -> Result<Box<dyn Machine>> {
    Ok(Box::new(open(
        Paths::from_environment(),
        settings()?,
        cancel,
    )?))
}

/// For a command that runs for long, with who has started it.
fn connect() -> Result<(Arc<dyn Connect>, Caller)> {
    let local = open(Paths::from_environment(), settings()?, &Cancel::default())?;
    let caller = local.caller.clone();
    Ok((Arc::new(Live::new(local)), caller))
}

/// Lets a wait end in good order on a signal.
fn cancel_on_signals(cancel: &Cancel) -> Result<()> {
    let register = |signal| signal_hook::flag::register(signal, cancel.0.clone()).map(drop);
    [SIGTERM, SIGINT, SIGHUP]
        .into_iter()
        .try_for_each(register)
        .context("cannot watch for signals")
}

fn write_out(bytes: &[u8]) -> Result<()> {
    let mut stdout = std::io::stdout().lock();
    match stdout.write_all(bytes).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => std::process::exit(0),
        written => written.context("cannot write the output"),
    }
}

fn print(line: impl Display) -> Result<()> {
    write_out(format!("{line}\n").as_bytes())
}

fn print_json(value: &impl Serialize) -> Result<()> {
    print(serde_json::to_string(value).context("cannot encode the output")?)
}

fn note(line: impl Display) {
    let _ = writeln!(std::io::stderr(), "{line}");
}

fn has_color() -> bool {
    std::io::stdout().is_terminal()
        && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
}

/// Reading stops at the limit, so that endless input is refused at once.
fn read_input(mebibytes: u64) -> Result<String> {
    let mut bytes = Vec::new();
    std::io::stdin()
        .take((mebibytes << 20) + 1)
        .read_to_end(&mut bytes)
        .context("cannot read the input")?;
    if bytes.len() as u64 > mebibytes << 20 {
        return Failure::Usage.err(format!("the input is over {mebibytes} MiB"));
    }
    Ok(String::from_utf8(bytes)
        .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned()))
}

fn seconds(text: &str) -> std::result::Result<Duration, &'static str> {
    text.parse()
        .ok()
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
        .ok_or("expected a number of seconds")
}
