use std::io::IsTerminal;
use std::process::ExitCode;

use clap::Parser;
use signal_hook::consts::SIGQUIT;

use crate::clock::Cancel;
use crate::config::Paths;
use crate::model::{Context, Failure};
use crate::state::ChatFiles;
use crate::top::{self, Desk};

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
        let (connect, caller) = super::connect()?;
        let cancel = Cancel::default();
        super::cancel_on_signals(&cancel)?;
        signal_hook::flag::register(SIGQUIT, cancel.0.clone())
            .context("cannot watch for signals")?;
        let paths = Paths::from_environment();
        let files = ChatFiles::open(&paths.state)?;
        top::run(
            &Desk {
                connect,
                caller,
                cancel,
                paths,
                files,
            },
            super::has_color(),
        )
    })
}
