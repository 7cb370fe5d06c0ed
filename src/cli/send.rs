use std::process::ExitCode;
use std::time::Duration;

use clap::Parser;
use serde_json::json;

use super::{note, print, print_json};
use crate::clock::{Cancel, Deadline};
use crate::control::{Machine, Run, Sending, Until};
use crate::model::{
    Aim, Consent, Delivery, Ending, Failure, Key, Keys, Output, Ran, Result, Sent, Text,
};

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
        let cancel = Cancel::default();
        let machine = super::machine_until(&cancel)?;
        let session = machine.find(&arguments.target);
        let sent =
            session.and_then(|session| send(&*machine, &Aim::at(&session.id), &arguments, &cancel));
        match &sent {
            Err(error) if arguments.json && !error.message.is_empty() => {
                print_json(&json!({"outcome": "refused", "reason": error.message})).and(sent)
            }
            _ => sent,
        }
    })
}

fn send(machine: &dyn Machine, aim: &Aim, arguments: &Arguments, cancel: &Cancel) -> Result<()> {
    let consent = Consent::forced(arguments.force);
    let keys = arguments
        .keys
        .as_deref()
        .map(Key::list)
        .transpose()?
        .map(|keys| Keys::new(keys, consent));
    let words = match &arguments.text {
        None if keys.is_none() => Some(super::read_input(1)?),
        given => given.clone(),
    };
    let text = words.map(|text| Text {
        text,
        enter: !arguments.no_enter && keys.is_none(),
        consent,
    });
    super::cancel_on_signals(cancel)?;
    let deadline = Deadline::new(arguments.timeout.unwrap_or(Duration::MAX), cancel);
    if let Some(text) = text.clone().filter(|_| arguments.run) {
        let ran = machine.run(
            aim,
            &Run {
                text,
                patience: deadline.left(),
                wants_status: arguments.status,
            },
        )?;
        return show_run(ran, arguments, cancel);
    }
    let sent = machine
        .send(
            aim,
            &Sending {
                text,
                keys,
                patience: deadline.left(),
            },
        )?
        .unless_refused()?;
    let is_in_doubt = matches!(sent.delivery, Delivery::Unknown(_));
    let waited = (arguments.wait && !is_in_doubt)
        .then(|| machine.wait(&aim.session, &Until::TurnEnds, &deadline.left()));
    let state = waited
        .as_ref()
        .and_then(|waited| Some(waited.as_ref().ok()?.session.state()));
    if arguments.json {
        let mut report = sent.report();
        report["state"] = json!(state);
        print_json(&report)?;
    } else {
        show_notes(&sent);
        print(state.map_or(sent.delivery.name().to_owned(), |state| state.to_string()))?;
    }
    match waited {
        // The text did go, so this is no refusal.
        Some(Err(error)) => {
            note(format_args!("ac-send: {error}"));
            error.kind.err("")
        }
        _ if is_in_doubt => Failure::Failed.err(""),
        _ => Ok(()),
    }
}

fn show_notes(sent: &Sent) {
    for line in sent.notes() {
        note(line);
    }
}

fn show_run(Ran { sent, output }: Ran, arguments: &Arguments, cancel: &Cancel) -> Result<()> {
    let sent = sent.unless_refused()?;
    if arguments.json {
        let mut report = sent.report();
        report["output"] = json!(output.as_ref().map_or("", |output| &output.text));
        report["omitted"] = json!(output.as_ref().map_or(0, |output| output.omitted));
        report["ending"] = json!(output.as_ref().map(|output| output.ending));
        report["status"] = json!(output.as_ref().and_then(|output| output.status));
        print_json(&report)?;
    } else {
        show_notes(&sent);
        output.as_ref().map_or_else(
            || print(sent.delivery.name()),
            |output| show_output(output, arguments.status),
        )?;
    }
    match output.map(|output| output.ending) {
        Some(Ending::Finished | Ending::AwaitingInput) => Ok(()),
        Some(Ending::Running) if !cancel.is_set() => Failure::TimedOut.err(""),
        _ => Failure::Failed.err(""),
    }
}

fn show_output(output: &Output, with_status: bool) -> Result<()> {
    if output.omitted > 0 {
        note(format_args!(
            "({} earlier lines are left out: terminal.run_result_lines)",
            output.omitted
        ));
    }
    if !output.text.is_empty() {
        print(&output.text)?;
    }
    match output.ending {
        Ending::AwaitingInput => note("(it is waiting for input)"),
        Ending::Running => note("(it is still running)"),
        Ending::Finished if with_status => {
            note(format_args!(
                "exit status {}",
                output
                    .status
                    .map_or("unknown".into(), |code| code.to_string())
            ));
        }
        Ending::Finished => {}
    }
    Ok(())
}
