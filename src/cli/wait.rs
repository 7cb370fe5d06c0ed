use std::process::ExitCode;
use std::time::Duration;

use clap::Parser;

use serde_json::json;

use super::{print, print_json};
use crate::clock::Deadline;
use crate::control::{Until, Waited};
use crate::model::Result;

/// Wait until the turn that the last send started has ended, and print the state that it ended in
///
/// With several sessions it waits for them all, and puts each one's number first.
#[derive(Parser)]
#[command(
    name = "ac-wait",
    version,
    after_long_help = "\
Examples:
  ac-send api 'fix the build' && ac-wait api
  ac-wait 2 --match 'listening on \\d+' --timeout 30

Exit status:
  0  done
  1  failed
  2  usage
  3  refused
  4  no such session, several match, or it ended
  7  timed out"
)]
pub struct Arguments {
    /// Sessions: numbers, names, ids, panes or ttys, or active or last
    #[arg(required = true, value_name = "TARGET")]
    targets: Vec<String>,
    /// Wait instead until this shows after the last send's echo, and print the text that matched
    #[arg(long = "match", value_name = "REGEX", allow_hyphen_values = true)]
    pattern: Option<String>,
    /// Give up after this long
    #[arg(long, value_name = "SECONDS", value_parser = super::seconds)]
    timeout: Option<Duration>,
    /// Print JSON Lines
    #[arg(long)]
    json: bool,
}

pub fn main() -> ExitCode {
    super::execute(run)
}

fn run(arguments: Arguments) -> Result<()> {
    let machine = super::machine()?;
    let deadline = Deadline::after(arguments.timeout.unwrap_or(Duration::MAX));
    let until = arguments.pattern.map_or(Until::TurnEnds, Until::Shows);
    let sessions = arguments
        .targets
        .iter()
        .map(|target| machine.find(target))
        .collect::<Result<Vec<_>>>()?;
    for session in &sessions {
        let Waited { session, matched } = machine.wait(&session.id, &until, &deadline.left())?;
        let state = session.state();
        let why = matched.clone().unwrap_or_else(|| state.to_string());
        match (arguments.json, sessions.len()) {
            (true, _) => print_json(
                &json!({"id": session.id, "number": session.number, "state": state, "match": matched}),
            ),
            (false, 1) => print(why),
            (false, _) => print(format_args!("{} {why}", session.number)),
        }?;
    }
    Ok(())
}
