use std::process::ExitCode;

use clap::Parser;
use serde_json::json;

use super::{print, print_json};
use crate::chat::lists;
use crate::control::Plan;
use crate::model::{Result, Time};

/// Open a usage window now with one tiny request, unless one is open
///
/// A five-hour window starts with its first message, so a request at a chosen time puts the boundaries where you
/// want them. If the open window closes within 15 minutes, it waits for that. ac-poll runs it on anchors.schedule.
#[derive(Parser)]
#[command(
    name = "ac-anchor",
    version,
    after_long_help = "\
Examples:
  ac-anchor --dry-run
  0 7,12 * * 1-5  ac-anchor

Exit status:
  0  a window is open
  1  the request failed
  2  usage
  7  the machine slept through the wait"
)]
pub struct Arguments {
    /// Show the window and the next scheduled anchor
    #[arg(value_parser = ["status"])]
    status: Option<String>,
    /// Say what it would do
    #[arg(long)]
    dry_run: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn main() -> ExitCode {
    super::execute(run)
}

fn run(arguments: Arguments) -> Result<()> {
    let machine = super::machine()?;
    let (action, said) = match machine.usage_window().plan {
        _ if arguments.status.is_some() => ("status", lists::window(&*machine)),
        Plan::Ping if arguments.dry_run => (
            "ping",
            format!("It would ping {} now.", machine.settings().anchors.model),
        ),
        Plan::Wait(until) if arguments.dry_run => (
            "wait",
            format!(
                "It would wait for the window to close, and ping at {}.",
                until.clock()
            ),
        ),
        Plan::Skip(end) if arguments.dry_run => (
            "skip",
            format!(
                "It would skip the ping: a window is open until {}.",
                end.clock()
            ),
        ),
        _ => match machine.anchor()? {
            (Plan::Ping, end) => (
                "ping",
                format!("Pinged. The window is open until {}.", end.clock()),
            ),
            (_, end) => (
                "skip",
                format!("Skipped: a window is open until {}.", end.clock()),
            ),
        },
    };
    let window = machine.usage_window();
    let ends = window.open_until.map(Time::rfc3339);
    let next = window.next_anchor.map(Time::rfc3339);
    if arguments.json {
        print_json(&json!({"action": action, "window_ends": ends, "next_anchor": next}))
    } else {
        print(said)
    }
}
