use std::io::IsTerminal;
use std::process::ExitCode;

use clap::Parser;
use signal_hook::consts::SIGQUIT;

use crate::model::{Context, Failure};

/// Show every session and the selected screen, live, with keys to answer and steer
///
/// The keys are listed at the bottom. / opens a console with the chat's commands. It needs no Telegram.
#[derive(Parser)]
#[command(
    name = "ac-top",
    version,
    after_long_help = "\
Examples:
  ac-top
  tmux display-popup -E -w 90% -h 90% ac-top

Exit status:
  0  done
  1  failed
  2  usage, or there is no terminal"
)]
pub struct Arguments {}

pub fn main() -> ExitCode {
    super::execute(|Arguments {}| {
        if !std::io::stdin().is_terminal() || !std::io::stdout().is_terminal() {
            return Failure::Usage.err("it needs a terminal; in a script, use `ac-ls`");
        }
        let control = super::control()?;
        super::cancel_on_signals(&control)?;
        signal_hook::flag::register(SIGQUIT, control.cancelled.clone())
            .context("cannot watch for signals")?;
        crate::top::run(&control, super::has_color())
    })
}
