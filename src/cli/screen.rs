use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use serde_json::json;

use super::{print, print_json};
use crate::agent::{self, Agents};
use crate::control::Extent;
use crate::model::{Context, Result, Screen, State, Time};
use crate::picture;

/// Print a session's screen, or say what a captured one shows
#[derive(Parser)]
#[command(
    name = "ac-screen",
    version,
    after_long_help = "\
Examples:
  ac-screen api --lines 100
  ac-screen 3 --png screen.png
  ac-screen 3 --ansi > misread.ansi; ac-screen --classify claude --json < misread.ansi

Exit status:
  0  done
  1  failed
  2  usage
  3  refused
  4  no such session, or several match"
)]
pub struct Arguments {
    /// A session: its number, name, id, pane or tty, or active or last
    #[arg(required_unless_present_any = ["classify", "relay"])]
    target: Option<String>,
    /// The last N lines, history included and wrapped lines joined
    #[arg(long, value_name = "N")]
    lines: Option<usize>,
    /// Keep the colours
    #[arg(long)]
    ansi: bool,
    /// Write a picture to this file, or with - to standard output
    #[arg(long, value_name = "FILE", conflicts_with_all = ["ansi", "json"])]
    png: Option<PathBuf>,
    /// Read this agent's screen on standard input, and print its state; the rule that decided goes to standard error
    #[arg(long, value_name = "AGENT", conflicts_with_all = ["target", "lines", "ansi", "png"])]
    classify: Option<String>,
    /// The time from which to work out a limit's reset, such as 2027-03-10T12:00:00Z
    #[arg(long, value_name = "TIME", requires = "classify")]
    now: Option<jiff::Timestamp>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// tmux runs this, to copy a pane's output to the command that follows it
    #[arg(long, hide = true, value_name = "FIFO")]
    relay: Option<PathBuf>,
}

pub fn main() -> ExitCode {
    super::execute(run)
}

fn run(arguments: Arguments) -> Result<()> {
    if let Some(fifo) = &arguments.relay {
        return crate::terminal::relay::run(fifo).context("cannot relay");
    }
    if let Some(agent) = &arguments.classify {
        return classify(
            agent,
            arguments.now.map_or_else(Time::now, Time::from),
            arguments.json,
        );
    }
    let machine = super::machine()?;
    let session = machine.find(&arguments.target.unwrap_or_default())?;
    let screen = machine
        .screen(
            &session.id,
            &arguments.lines.map_or(Extent::Screen, Extent::Lines),
        )?
        .screen;
    let text = || {
        if arguments.ansi {
            screen.ansi()
        } else {
            screen.text()
        }
    };
    match arguments.png {
        Some(file) if file.as_os_str() == "-" => super::write_out(&picture::png(&screen)?),
        Some(file) => std::fs::write(&file, picture::png(&screen)?)
            .context(format_args!("cannot write {}", file.display())),
        None if arguments.json => print_json(&json!({"id": session.id, "text": text()})),
        None => print(text()),
    }
}

fn classify(name: &str, now: Time, json: bool) -> Result<()> {
    let agents = Agents::new(&super::settings()?);
    let agent = agents.named(name)?;
    let screen = Screen::parse(&super::read_input(8)?);
    let reading = agents.read_excerpt(agent, &screen);
    if !json {
        super::note(format_args!("rule: {}", reading.rule));
        return print(reading.state);
    }
    let options: Vec<&str> = reading
        .dialog
        .iter()
        .flat_map(|dialog| &dialog.choices)
        .map(|choice| choice.label.as_str())
        .collect();
    let limit = reading
        .trouble
        .as_ref()
        .filter(|_| reading.state == State::Limited);
    let resets_at = limit
        .and_then(|words| agent::reset_time(words, &now.local()))
        .map(Time::rfc3339);
    print_json(
        &json!({"state": reading.state, "rule": reading.rule, "options": options, "resets_at": resets_at}),
    )
}
