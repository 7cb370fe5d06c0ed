use std::process::ExitCode;
use std::time::{Duration, Instant};

use clap::Parser;
use regex::RegexBuilder;
use serde_json::json;

use super::{print, print_json};
use crate::control::Until;
use crate::model::{Failure, Result};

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
    /// Wait instead until this shows, and print the text that matched. A typed command counts, unless ^ rules it out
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
    let pattern = arguments
        .pattern
        .map(|pattern| RegexBuilder::new(&pattern).multi_line(true).build())
        .transpose();
    let pattern = pattern.map_err(|error| Failure::Usage.because(error.to_string()))?;
    let (control, started) = (super::control()?, Instant::now());
    let sessions = arguments
        .targets
        .iter()
        .map(|target| control.find(target))
        .collect::<Result<Vec<_>>>()?;
    for session in &sessions {
        let left = arguments
            .timeout
            .unwrap_or(Duration::MAX)
            .saturating_sub(started.elapsed());
        let (session, matched) = control.wait(
            session,
            pattern.as_ref().map_or(Until::TurnEnds, Until::Shows),
            left,
        )?;
        let why = matched.clone().unwrap_or_else(|| session.state.to_string());
        match (arguments.json, sessions.len()) {
            (true, _) => print_json(
                &json!({"id": session.id, "number": session.number, "state": session.state, "match": matched}),
            ),
            (false, 1) => print(why),
            (false, _) => print(format_args!("{} {why}", session.number)),
        }?;
    }
    Ok(())
}
