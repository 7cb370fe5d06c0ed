use std::process::ExitCode;
use std::time::Duration;

use clap::Parser;
use serde_json::json;

use super::{note, print, print_json};
use crate::control::{Consent, Control, Delivery, Ending, Run, Sent, Text, Until};
use crate::model::{Failure, Key, Result, Session};

/// Type text into a session, and confirm that it was submitted
///
/// It looks first, and refuses while a dialog or another program has the keyboard. It prints submitted, queued,
/// typed or unknown. After unknown, look at the screen before you send again.
#[derive(Parser)]
#[command(
    name = "ac-send",
    version,
    after_long_help = "\
Examples:
  ac-send api 'now run the tests' --wait
  git diff | ac-send 3
  ac-send 2 --run --status 'make check'
  ac-send 3 --keys down,enter

Exit status:
  0  done
  1  failed, or it is unknown whether the text arrived
  2  usage
  3  refused: a dialog or another program has the keyboard
  4  no such session, or several match
  6  held by the guard
  7  timed out"
)]
pub struct Arguments {
    /// A session: its number, name, id, pane or tty, or active or last
    target: String,
    /// Read from standard input if absent
    #[arg(allow_hyphen_values = true)]
    text: Option<String>,
    /// Type it and do not submit it
    #[arg(long, conflicts_with_all = ["run", "wait"])]
    no_enter: bool,
    /// Press keys, after any text: one character, ctrl-LETTER, or enter escape tab shift-tab backspace space up down left right
    #[arg(
        long,
        value_name = "KEY,...",
        conflicts_with = "run",
        allow_hyphen_values = true
    )]
    keys: Option<String>,
    /// Run it in a shell, and print its output when it ends or waits for input
    #[arg(long)]
    run: bool,
    /// With --run, also report the command's exit status
    #[arg(long, requires = "run")]
    status: bool,
    /// Wait for the turn that this starts to end, and print the state then
    #[arg(long, conflicts_with = "run")]
    wait: bool,
    /// Give up waiting after this long
    #[arg(long, value_name = "SECONDS", value_parser = super::seconds)]
    timeout: Option<Duration>,
    /// Send a held command, or type into a pager, editor or REPL
    #[arg(long)]
    force: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn main() -> ExitCode {
    super::execute(|arguments: Arguments| {
        let control = super::control()?;
        let session = control.find(&arguments.target);
        let sent = session.and_then(|session| send(&control, &session, &arguments));
        match &sent {
            Err(error) if arguments.json && !error.message.is_empty() => {
                print_json(&json!({"outcome": "refused", "reason": error.message})).and(sent)
            }
            _ => sent,
        }
    })
}

fn send(control: &Control, session: &Session, arguments: &Arguments) -> Result<()> {
    let (consent, patience) = (
        Consent::forced(arguments.force),
        arguments.timeout.unwrap_or(Duration::MAX),
    );
    let keys = arguments.keys.as_deref().map(Key::list).transpose()?;
    let words = if arguments.text.is_none() && keys.is_none() {
        Some(super::read_input(1)?)
    } else {
        arguments.text.clone()
    };
    let text = words.map(|text| Text {
        text,
        enter: !arguments.no_enter && keys.is_none(),
        consent,
    });
    super::cancel_on_signals(control)?;
    if let Some(text) = text.as_ref().filter(|_| arguments.run) {
        return run(control, session, text, patience, arguments);
    }
    let typed = text
        .map(|text| control.send(session, &text))
        .transpose()?
        .unwrap_or(Sent::new(Delivery::Typed));
    let sent = match keys.filter(|_| typed.outcome == Delivery::Typed) {
        Some(keys) => control.press(session, &keys, consent)?,
        None => typed,
    };
    let waited = (arguments.wait && sent.outcome != Delivery::Unknown)
        .then(|| control.wait(session, Until::TurnEnds, patience));
    let state = waited
        .as_ref()
        .and_then(|waited| waited.as_ref().ok())
        .map(|(session, _)| session.state);
    if arguments.json {
        print_json(
            &json!({"outcome": sent.outcome, "reason": sent.reason, "guard": sent.guard, "state": state}),
        )?;
    } else {
        sent.notes().into_iter().for_each(note);
        print(state.map_or(sent.outcome.to_string(), |state| state.to_string()))?;
    }
    match waited {
        // The text did go, so this is no refusal.
        Some(Err(error)) => {
            note(format_args!("ac-send: {error}"));
            error.kind.err("")
        }
        _ if sent.outcome == Delivery::Unknown => Failure::Failed.err(""),
        _ => Ok(()),
    }
}

fn run(
    control: &Control,
    session: &Session,
    text: &Text,
    patience: Duration,
    arguments: &Arguments,
) -> Result<()> {
    let ran = control.run(
        session,
        &Run {
            text,
            patience,
            lines: None,
            status: arguments.status,
            still_running: &|| {},
        },
    )?;
    if arguments.json {
        print_json(&ran)?;
    } else {
        ran.sent.notes().into_iter().for_each(note);
        (ran.omitted > 0).then(|| {
            note(format_args!(
                "({} earlier lines are left out: terminal.run_result_lines)",
                ran.omitted
            ))
        });
        (!ran.output.is_empty())
            .then(|| print(&ran.output))
            .transpose()?;
        match (ran.ending, ran.status) {
            (Ending::AwaitingInput, _) => note("(it is waiting for input)"),
            (Ending::Running, _) => note("(it is still running)"),
            (Ending::Finished, status) if arguments.status => note(format_args!(
                "exit status {}",
                status.map_or("unknown".into(), |code| code.to_string())
            )),
            (Ending::Finished, _) => {}
        }
    }
    match ran.ending {
        Ending::Running if control.is_cancelled() => Failure::Failed.err(""),
        Ending::Running => Failure::TimedOut.err(""),
        _ => Ok(()),
    }
}
