//! What every terminal backend must do, tried in a scratch tab.

use std::time::Duration;

use super::doctor::{Check, check};
use crate::control::{Extent, Machine, NewTab, Run, Sending, Until};
use crate::model::{Aim, Consent, Ending, Failure, Key, Keys, Result, Session, Text};

const PATIENCE: Duration = Duration::from_secs(10);

pub fn try_terminal(machine: &dyn Machine) -> Vec<Check> {
    let mut checks = Vec::new();
    let mut step = |name: &str, result: Result<String>| {
        checks.push(check(
            name,
            result.map_err(|error| error.message),
            "report this line, with your terminal's version",
        ));
    };
    let scratch = std::env::temp_dir();
    let session = match machine.open(&NewTab {
        place: scratch.to_str().map(Into::into),
        name: Some("doctor".into()),
        ..NewTab::default()
    }) {
        Ok(opened) => opened.session,
        Err(error) => {
            return vec![check(
                "open",
                Err(error.message),
                "start tmux or iTerm2, and allow Automation if macOS asks",
            )];
        }
    };
    step(
        "open",
        Ok(format!(
            "{} in {}",
            session.label(),
            session
                .pane
                .as_ref()
                .map_or("", |pane| pane.server.backend())
        )),
    );
    let run = |session: &Session, line: &str, ending: Ending, expected: &str| {
        let run = Run {
            text: Text::prose(line),
            patience: PATIENCE,
            wants_status: false,
        };
        let ran = machine.run(&Aim::at(&session.id), &run)?;
        let sent = ran.sent.unless_refused()?;
        match ran.output {
            Some(output) if output.ending == ending && output.text.trim_end() == expected => {
                Ok(format!("`{line}`"))
            }
            Some(output) => Failure::Failed.err(format!(
                "`{line}` gave {:?} ({:?})",
                output.text, output.ending
            )),
            None => Failure::Failed.err(format!("`{line}`: {}", sent.notes().join("; "))),
        }
    };
    step(
        "directory",
        run(
            &session,
            "pwd -P",
            Ending::Finished,
            &scratch.canonicalize().unwrap_or_default().to_string_lossy(),
        ),
    );
    step(
        "text",
        run(
            &session,
            "echo '-n é $x #(y) \"z\";' | cat;",
            Ending::Finished,
            "-n é $x #(y) \"z\";",
        ),
    );
    step(
        "slow output",
        run(&session, "sleep 1; echo late", Ending::Finished, "late"),
    );
    step(
        "input",
        run(
            &session,
            "printf 'name? '; head -n 1",
            Ending::AwaitingInput,
            "name?",
        ),
    );
    let interrupted = machine
        .send(
            &Aim::at(&session.id),
            &Sending {
                text: None,
                keys: Some(Keys::new(vec![Key::Ctrl('c')], Consent::default())),
                patience: PATIENCE,
            },
        )
        .and_then(|_| machine.wait(&session.id, &Until::TurnEnds, &PATIENCE));
    step(
        "keys",
        interrupted.and_then(|_| run(&session, "echo back", Ending::Finished, "back")),
    );
    let split = machine
        .open(&NewTab {
            beside: Some(session.id.clone()),
            ..NewTab::default()
        })
        .map(|opened| opened.session);
    step(
        "split",
        split
            .and_then(|beside| {
                run(&beside, "echo beside", Ending::Finished, "beside")
                    .and(machine.close(&Aim::at(&beside.id)))
            })
            .map(|()| "opened and closed".into()),
    );
    let is_gone = |()| {
        if machine.screen(&session.id, &Extent::Peek).is_err() {
            Ok("it has gone".into())
        } else {
            Failure::Failed.err("it is still there")
        }
    };
    step(
        "close",
        machine.close(&Aim::at(&session.id)).and_then(is_gone),
    );
    checks
}
