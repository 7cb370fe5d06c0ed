//! What the guard says of a line that an action would run.

use std::path::Path;

use crate::guard::{self, Place};
use crate::model::{CommandMark, Consent, Danger, Dialog, Grade, Verdict, Why, text};

const RECALLS_HISTORY: &str =
    "The shell would fill this in from its history, so it cannot be judged.";

/// Refuses a catastrophic line that the caller has not confirmed.
pub fn judge(line: &str, cwd: &Path, consent: Consent) -> Result<Verdict, Why> {
    let verdict = guard::judge(line, &Place::at(cwd));
    if verdict.grade == Grade::Catastrophic {
        release(line, &verdict.reason, consent)?;
    }
    Ok(verdict)
}

pub fn judge_history(line: &str, consent: Consent) -> Result<(), Why> {
    if guard::recalls_history(line) {
        release(line, RECALLS_HISTORY, consent)
    } else {
        Ok(())
    }
}

/// For a line that is on screen and not in the caller's message, which the refusal therefore shows.
pub fn judge_shown(line: &str, cwd: &Path, consent: Consent) -> Result<(), Why> {
    let verdict = guard::judge(line, &Place::at(cwd));
    if verdict.grade == Grade::Catastrophic {
        release_shown(line, &verdict.reason, consent)
    } else {
        Ok(())
    }
}

pub fn release_shown(line: &str, reason: &str, consent: Consent) -> Result<(), Why> {
    release(
        line,
        &format!("{reason}\n\n{}", text::clip(line.trim(), 2000)),
        consent,
    )
}

fn release(line: &str, reason: &str, consent: Consent) -> Result<(), Why> {
    if consent.releases(line) {
        return Ok(());
    }
    Err(Why::Held {
        reason: reason.to_owned(),
        command: CommandMark::of(line),
    })
}

/// If the directory is unknown, `cwd` is only one of those in which it could run.
pub fn danger(command: &str, cwd: &Path, is_cwd_unknown: bool) -> Option<Danger> {
    let place = Place::at(cwd);
    let mut verdict = guard::judge(command, &place);
    if is_cwd_unknown && verdict.grade < Grade::Catastrophic {
        let elsewhere = [place.home.as_path(), Path::new("/")]
            .map(|cwd| guard::judge(command, &Place::at(cwd)));
        if let Some(worst) = elsewhere
            .into_iter()
            .find(|verdict| verdict.grade == Grade::Catastrophic)
        {
            verdict = Verdict {
                reason: format!("Its directory is unknown. At worst: {}", worst.reason),
                ..worst
            };
        }
    }
    let held = verdict.grade == Grade::Catastrophic;
    (verdict.grade >= Grade::Dangerous).then_some(Danger {
        held,
        reason: verdict.reason,
    })
}

/// The screen cannot tell a wrapped line from a new one, so the command is judged both ways.
pub fn dialog_danger(dialog: &Dialog, cwd: &Path, is_cwd_unknown: bool) -> Option<Danger> {
    let command = dialog.command.as_ref()?;
    let readings = [command.clone(), text::flow(command)];
    readings
        .iter()
        .filter_map(|line| danger(line, cwd, is_cwd_unknown))
        .max_by_key(|danger| danger.held)
}
