use std::process::ExitCode;

use clap::Parser;
use serde_json::Value;

use super::Location;
use crate::agent;
use crate::config::Config;
use crate::control::{Local, hook};
use crate::model::{Caller, Context, Failure, Result, json};

const LARGEST_MIB: u64 = 24;
/// A parsed value takes many times the room of its text.
const MOST_VALUES: usize = 200_000;

/// Take one hook event from a coding agent, and wait for the answer where there can be one
///
/// Agents run it; `ac-ctl hooks install` sets that up. It reads the event as JSON on standard input. What it
/// cannot handle goes to `ac-ctl log`, and the agent goes on as if there were no hook.
#[derive(Parser)]
#[command(
    name = "ac-hook",
    version,
    after_long_help = "\
Examples:
  ac-hook claude < event.json

Exit status:
  0  always, since to an agent anything else is a veto"
)]
pub struct Arguments {
    /// The agent whose event it is
    #[arg(default_value = agent::DEFAULT)]
    agent: String,
    #[command(flatten)]
    location: Location,
}

pub fn main() -> ExitCode {
    std::panic::set_hook(Box::new(|_| {}));
    let _ = std::panic::catch_unwind(|| match Arguments::try_parse() {
        Ok(_) if std::env::var_os(agent::INTERNAL).is_some() => {}
        Ok(arguments) => run(arguments),
        Err(help) => _ = help.print(),
    });
    ExitCode::SUCCESS
}

fn run(arguments: Arguments) {
    let paths = arguments.location.paths();
    let config = Config::load(&paths.config).unwrap_or_default();
    super::take_token(&config);
    let Ok(local) = Local::open(paths, config, Caller::Desk) else {
        return;
    };
    if let Err(error) = answer(&local, &arguments.agent) {
        hook::note_failure(&local, &arguments.agent, &error);
    }
}

fn answer(local: &Local, agent: &str) -> Result<()> {
    let input = super::read_input(LARGEST_MIB).inspect_err(|_| {
        // The agent must not be left writing to a closed pipe.
        let _ = std::io::copy(
            &mut std::io::Read::take(std::io::stdin(), 1 << 30),
            &mut std::io::sink(),
        );
    })?;
    if input.len() > MOST_VALUES && count_values(&input) > MOST_VALUES {
        return Failure::Usage.err(format!("the event holds over {MOST_VALUES} values"));
    }
    let payload = json::parse(&input).context("the event is not JSON")?;
    drop(input);
    super::cancel_on_signals(&local.cancel)?;
    match hook::handle(local, local.agents.named(agent)?, &payload)? {
        Value::Null => Ok(()),
        reply => super::print(reply),
    }
}

fn count_values(json: &str) -> usize {
    let (mut in_string, mut escaped) = (false, false);
    let is_separator = |byte: &u8| {
        in_string ^= *byte == b'"' && !escaped;
        escaped = in_string && *byte == b'\\' && !escaped;
        !in_string && matches!(byte, b',' | b'[' | b'{')
    };
    json.bytes().filter(is_separator).count()
}
