use std::collections::HashMap;
use std::os::fd::AsFd;
use std::process::ExitCode;

use clap::Parser;
use nix::poll::{PollFd, PollFlags, poll};
use unicode_width::UnicodeWidthStr;

use super::{note, print};
use crate::config::tilde;
use crate::model::{Result, Session, SessionId, State, Summary, span, text};

/// List the sessions, those that need you first
#[derive(Parser)]
#[command(
    name = "ac-ls",
    version,
    after_long_help = "\
Examples:
  ac-ls --agents
  ac-ls --json | jq -r 'select(.state == \"error\") | .id' | xargs -n1 ac-screen

Exit status:
  0  done
  1  failed
  2  usage"
)]
pub struct Arguments {
    /// Only coding agents
    #[arg(long)]
    agents: bool,
    /// Go on, and print each change; a session that has gone has the state `ended`
    #[arg(long)]
    follow: bool,
    /// Print JSON Lines
    #[arg(long)]
    json: bool,
}

pub fn main() -> ExitCode {
    super::execute(run)
}

fn run(arguments: Arguments) -> Result<()> {
    let machine = super::machine()?;
    let mut known: Option<HashMap<SessionId, Session>> = None;
    loop {
        let mut survey = machine.list()?;
        survey
            .sessions
            .retain(|session| !arguments.agents || session.agent.is_some());
        let is_first = known.is_none();
        let mut before = known
            .replace(
                survey
                    .sessions
                    .iter()
                    .map(|session| (session.id.clone(), session.clone()))
                    .collect(),
            )
            .unwrap_or_default();
        let is_changed = |session: &&Session| {
            before
                .remove(&session.id)
                .is_none_or(|old| Summary::of(&old) != Summary::of(session))
        };
        let mut rows: Vec<(&Session, bool)> = survey
            .sessions
            .iter()
            .filter(is_changed)
            .map(|session| (session, false))
            .collect();
        rows.extend(before.values().map(|session| (session, true)));

        if is_first {
            survey
                .problems
                .iter()
                .for_each(|problem| note(format_args!("ac-ls: {problem}")));
        }
        let lines = if arguments.json {
            rows.iter().map(json).collect()
        } else {
            table(&rows, is_first)
        };
        if !lines.is_empty() {
            print(lines.join("\n"))?;
        }
        // With no event asked for, only the reader's going ends this pause early.
        if !arguments.follow
            || poll(
                &mut [PollFd::new(std::io::stdout().as_fd(), PollFlags::empty())],
                300u16,
            ) == Ok(1)
        {
            return Ok(());
        }
    }
}

fn json((session, ended): &(&Session, bool)) -> String {
    let mut summary = serde_json::json!(Summary::of(session));
    if *ended {
        summary["state"] = "ended".into();
    }
    summary.to_string()
}

fn table(rows: &[(&Session, bool)], with_heading: bool) -> Vec<String> {
    let cells = |(session, ended): &(&Session, bool)| {
        let client = session
            .driven_by
            .as_ref()
            .map(|client| format!("  (driven by {})", client.name));
        let client = client
            .or(session.disconnected.then(|| "  (clients shut out)".into()))
            .unwrap_or_default();
        [
            session.number.to_string(),
            session.name(),
            session
                .agent
                .as_ref()
                .map_or("-".into(), ToString::to_string),
            if *ended {
                "ended".into()
            } else {
                session.state().to_string()
            },
            span(session.since().elapsed()),
            session
                .pane
                .as_ref()
                .map_or("-".into(), |pane| pane.tty_name()),
            text::brief(&tilde(&session.cwd), 200) + &client,
        ]
    };
    let heading = (with_heading && !rows.is_empty()).then(|| {
        (
            ["N", "NAME", "AGENT", "STATE", "FOR", "TTY", "DIRECTORY"].map(String::from),
            State::Idle,
        )
    });
    let all: Vec<_> = heading
        .into_iter()
        .chain(rows.iter().map(|row| (cells(row), row.0.state())))
        .collect();
    let widths: Vec<usize> = (0..7)
        .map(|column| {
            all.iter()
                .map(|(cells, _)| cells[column].width())
                .max()
                .unwrap_or(0)
        })
        .collect();
    let colored = super::has_color();
    let line = |(cells, state): &([String; 7], State)| {
        let padded: String = cells
            .iter()
            .zip(&widths)
            .map(|(cell, width)| format!("{cell}{}", " ".repeat(width - cell.width() + 2)))
            .collect();
        match state {
            _ if !colored || state.rank() > State::Done.rank() => padded.trim_end().to_owned(),
            State::Done => format!("\x1b[32m{}\x1b[0m", padded.trim_end()),
            _ => format!("\x1b[1;33m{}\x1b[0m", padded.trim_end()),
        }
    };
    all.iter().map(line).collect()
}
