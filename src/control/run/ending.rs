//! Tells when a command is over.

use std::time::Duration;

use super::source::Progress;
use crate::control::focus::Focus;
use crate::control::prompts::{
    asks_for_password, asks_question, continues_command, looks_like_prompt,
};
use crate::model::Ending;

/// How long a pane must be silent before a guess about it is believed.
const BRIEFLY: Duration = Duration::from_millis(40);
pub const A_WHILE: Duration = Duration::from_millis(400);
pub const LONG: Duration = Duration::from_millis(1500);

/// Whether the command is over or waiting, from the tty where it can tell and from the output where it cannot.
pub fn ending(focus: &Focus, progress: &Progress, prompt: Option<&str>) -> Option<Ending> {
    let line = progress.open_line.trim_end();
    let is_prompt = looks_like_prompt(line)
        || prompt.is_some_and(|prompt| {
            !prompt.is_empty() && line.ends_with(prompt) && (prompt != ">" || line == ">")
        });
    let ends_like_prompt = prompt.is_none_or(|prompt| prompt.chars().last() == line.chars().last());
    let is_question = asks_question(line) || (line.ends_with(':') && !ends_like_prompt);
    let silent = |period: Duration| progress.quiet >= period;
    let (finished, waiting) = match focus {
        // The shell itself has exited.
        Focus::Unknown => (silent(BRIEFLY), false),
        _ if !progress.begun => (false, silent(LONG)),
        // The mark comes before the prompt, which tells a new command from the rest of this one.
        Focus::Prompt { .. } if (continues_command(line) || is_question) && !is_prompt => {
            (false, silent(BRIEFLY))
        }
        Focus::Prompt { is_plain: true, .. } => (
            is_prompt && ends_like_prompt && silent(BRIEFLY / 4),
            silent(A_WHILE),
        ),
        Focus::Prompt { .. } => match progress.ended {
            Some(true) => (!line.is_empty() || silent(BRIEFLY), false),
            Some(false) if is_prompt || line.is_empty() => (silent(LONG), false),
            Some(false) => (false, silent(A_WHILE)),
            None => (!line.is_empty() && silent(BRIEFLY), silent(LONG)),
        },
        Focus::Password => (false, silent(BRIEFLY)),
        Focus::Command { is_reading, .. } => (
            false,
            is_reading.map_or(!line.is_empty() && silent(LONG), |reads| {
                reads && silent(BRIEFLY * 3)
            }),
        ),
        Focus::Tunnel(_) => {
            let back = if progress.ended.is_some() {
                progress.ended == Some(true) && silent(BRIEFLY)
            } else {
                silent(A_WHILE)
            };
            (
                back && is_prompt,
                (asks_for_password(line) && silent(BRIEFLY))
                    || ((progress.full_screen || !line.is_empty()) && silent(LONG)),
            )
        }
        Focus::Program(_) => (
            false,
            (progress.full_screen || !line.is_empty()) && silent(A_WHILE),
        ),
    };
    if finished {
        Some(Ending::Finished)
    } else {
        waiting.then_some(Ending::AwaitingInput)
    }
}
