use std::io::IsTerminal;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use clap::Parser;

use super::print;
use crate::clock::Cancel;
use crate::control::Query;
use crate::model::{Answer, Failure, Result};

/// Ask the owner from a script, and print the answer
#[derive(Parser)]
#[command(
    name = "ac-ask",
    version,
    after_long_help = "\
Examples:
  ac-ask 'Deploy?' && ./deploy
  region=$(ac-ask 'Where to?' --option eu --option us)
  make 2>&1 | ac-ask --notify
  ac-ask --file report.pdf

Exit status:
  0  yes, answered, or sent
  1  no, or failed
  2  usage
  5  ac-poll is not running
  7  no answer came in time"
)]
pub struct Arguments {
    /// The question or message; read from standard input if absent
    #[arg(value_name = "TEXT")]
    question: Option<String>,
    /// Offer this choice, and print the one that is picked
    #[arg(long = "option", value_name = "A", allow_hyphen_values = true)]
    options: Vec<String>,
    /// Take an answer in words
    #[arg(long)]
    text: bool,
    /// Only tell, and wait for no answer
    #[arg(long, conflicts_with_all = ["options", "text", "timeout"])]
    notify: bool,
    /// Send this file; with no question, nothing is asked
    #[arg(long, value_name = "F")]
    file: Option<PathBuf>,
    /// Give up after this long [default: answers.reply_timeout]
    #[arg(long, value_name = "SECONDS", value_parser = super::seconds)]
    timeout: Option<Duration>,
}

pub fn main() -> ExitCode {
    super::execute(run)
}

fn run(arguments: Arguments) -> Result<()> {
    let cancel = Cancel::default();
    let machine = super::machine_until(&cancel)?;
    let only_tells = arguments.notify || (arguments.file.is_some() && arguments.question.is_none());
    let question = match arguments.question {
        Some(question) => question,
        None if arguments.file.is_some() || std::io::stdin().is_terminal() => String::new(),
        None => as_shown(&super::read_input(16)?),
    };
    if only_tells || arguments.file.is_some() {
        machine.notify(if only_tells { &question } else { "" }, &arguments.file)?;
    }
    if only_tells {
        return Ok(());
    }
    let standing = machine.standing();
    if standing.poller.is_some() && !standing.is_in_touch {
        super::note(
            "ac-ask: the phone is out of reach for now; `ac-answer` and `ac-top` can answer this too",
        );
    }
    super::cancel_on_signals(&cancel)?;
    let query = Query {
        question,
        options: arguments.options,
        takes_words: arguments.text,
        patience: arguments.timeout,
    };
    match machine.ask(&query)? {
        Answer::Picks(picks) => picks.iter().flat_map(|pick| pick.all()).try_for_each(print),
        Answer::Deny(words) => print(words.as_deref().unwrap_or("no")).and(Failure::Failed.err("")),
        Answer::Allow | Answer::AllowSession => print("yes"),
    }
}

/// A build's output without its colours, and with only the last state of each progress bar.
fn as_shown(output: &str) -> String {
    let lines: Vec<&str> = output
        .lines()
        .map(|line| {
            line.rsplit('\r')
                .find(|part| !part.is_empty())
                .unwrap_or("")
        })
        .collect();
    crate::model::Screen::parse(&lines.join("\n")).text()
}
