//! What every terminal backend must do, tried in a scratch tab.

use std::time::Duration;

use super::doctor::{Check, check};
use crate::control::{Consent, Control, Ending, NewTab, Run, Text, Until};
use crate::model::{Failure, Key, Result, Session};

pub fn try_terminal(control: &Control) -> Vec<Check> {
    let mut checks = Vec::new();
    let mut step = |name: &str, result: Result<String>| {
        checks.push(check(
            name,
            result.map_err(|error| error.message),
            "report this line, with your terminal's version",
        ));
    };
    let scratch = std::env::temp_dir();
    let session = match control.open(&NewTab {
        place: scratch.to_str(),
        name: Some("doctor"),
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
        let ran = control.run(
            session,
            &Run {
                text: &Text::prose(line),
                patience: Duration::from_secs(10),
                lines: None,
                status: false,
                still_running: &|| {},
            },
        )?;
        if ran.ending == ending && ran.output.trim_end() == expected {
            Ok(format!("`{line}`"))
        } else {
            Failure::Failed.err(format!("`{line}` gave {:?} ({:?})", ran.output, ran.ending))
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
    let interrupted = control
        .press(&session, &[Key::Ctrl('c')], Consent::default())
        .and_then(|_| control.wait(&session, Until::TurnEnds, Duration::from_secs(5)));
    step(
        "keys",
        interrupted.and_then(|_| run(&session, "echo back", Ending::Finished, "back")),
    );
    let split = control
        .open(&NewTab {
            beside: Some(&session),
            ..NewTab::default()
        })
        .map(|opened| opened.session);
    step(
        "split",
        split
            .and_then(|beside| {
                run(&beside, "echo beside", Ending::Finished, "beside").and(control.close(&beside))
            })
            .map(|()| "opened and closed".into()),
    );
    let is_gone = |()| {
        if control.screen(&session, None).is_err() {
            Ok("it has gone".into())
        } else {
            Failure::Failed.err("it is still there")
        }
    };
    step("close", control.close(&session).and_then(is_gone));
    checks
}
