//! A command's output, from the pane's own stream or from its screen.

use std::time::Duration;

use crate::model::{Result, text};
use crate::terminal::{Recording, Transcript};

/// Where a command's output is read from.
pub enum Source {
    Stream(Box<dyn Recording>, Box<Transcript>),
    /// The screen before Enter, and as it is now.
    Screens(String, String),
}

pub struct Progress {
    /// The command line has been taken.
    pub begun: bool,
    /// The shell has marked the start and the end of the output; `None` if it makes no marks.
    pub ended: Option<bool>,
    pub open_line: String,
    pub full_screen: bool,
    pub quiet: Duration,
}

impl Source {
    /// Waits a little for more, and says whether there was any.
    pub fn advance(&mut self, pause: Duration, screen: &dyn Fn() -> Result<String>) -> bool {
        match self {
            Self::Stream(recording, transcript) => {
                let bytes = recording.read(pause);
                transcript.feed(&bytes);
                !bytes.is_empty()
            }
            Self::Screens(_, latest) => {
                std::thread::sleep(pause * 2);
                screen().is_ok_and(|now| std::mem::replace(latest, now) != *latest)
            }
        }
    }

    pub fn progress(&self, quiet: Duration) -> Progress {
        match self {
            Self::Stream(_, transcript) => Progress {
                begun: transcript.has_begun(),
                ended: transcript.is_marked().then(|| transcript.has_ended()),
                open_line: transcript.open_line(),
                full_screen: transcript.is_full_screen(),
                quiet,
            },
            Self::Screens(before, now) => {
                // A last line that has not changed is the command itself, with the cursor under it.
                let line = Some(text::last_lines(now, 1))
                    .filter(|line| *line != text::last_lines(before, 1));
                Progress {
                    begun: before != now,
                    ended: None,
                    open_line: line.unwrap_or_default().into(),
                    full_screen: false,
                    quiet,
                }
            }
        }
    }

    /// `finished` is the prompt that now ends the output, if it is known, and the rows that it takes.
    pub fn output(
        &self,
        command: &str,
        finished: Option<(Option<&str>, usize)>,
    ) -> (String, usize) {
        let (text, dropped, is_cut) = match self {
            Self::Stream(_, transcript) => {
                let (text, dropped) = transcript.output(finished.is_none());
                (text, dropped, transcript.is_cut())
            }
            Self::Screens(before, now) => (difference(before, now, command), 0, false),
        };
        let Some((prompt, rows)) = finished.filter(|_| !is_cut) else {
            return (text, dropped);
        };
        // Output with no final line end shares its last row with a prompt of one row.
        let sharing = prompt
            .filter(|prompt| rows == 1 && !prompt.is_empty())
            .and_then(|prompt| text.trim_end().strip_suffix(prompt));
        (
            sharing
                .unwrap_or(&text[..text.len() - text::last_lines(&text, rows).len()])
                .to_owned(),
            dropped,
        )
    }
}

/// What follows the echoed command; failing that, the lines that are new; failing that, the screen.
fn difference(before: &str, now: &str, command: &str) -> String {
    let (old, new): (Vec<&str>, Vec<&str>) = (before.lines().collect(), now.lines().collect());
    let echo = command
        .lines()
        .last()
        .map(str::trim)
        .filter(|echo| !echo.is_empty());
    let before_echo = |line: &str| Some(line.strip_suffix(echo?)?.trim_end().to_owned());
    let prompt = old
        .last()
        .map(|line| before_echo(line).unwrap_or_else(|| (*line).to_owned()));
    let after_prompt = |line: &&str| before_echo(line).is_some_and(|start| Some(start) == prompt);
    let after_any_sign = |line: &&str| {
        before_echo(line).is_some_and(|start| start.ends_with(|c: char| !c.is_alphanumeric()))
    };
    let after_echo = new
        .iter()
        .rposition(after_prompt)
        .or_else(|| new.iter().rposition(after_any_sign))
        .map(|row| row + 1);
    let earlier = &old[..old.len().saturating_sub(1)];
    let overlap = || {
        (1..=earlier.len())
            .rev()
            .find(|length| new.starts_with(&earlier[earlier.len() - length..]))
            .map(|length| length + 1)
    };
    new.get(after_echo.or_else(overlap).unwrap_or(0)..)
        .unwrap_or_default()
        .join("\n")
}
