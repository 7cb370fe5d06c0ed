//! Runs a command in a pane, unchanged, and returns its output when it ends.

use std::time::{Duration, Instant};

use serde::Serialize;

use super::keyboard::{Keyboard, asks_for_password, continues_command, looks_like_prompt};
use super::send::shell::Typed;
use super::{Control, Right, Sent, Text};
use crate::model::{Failure, Result, Session, text};
use crate::terminal::{Depth, Processes, Recording, Transcript, Tty};

/// How long a pane must be silent before a guess about it is believed.
const BRIEFLY: Duration = Duration::from_millis(40);
const A_WHILE: Duration = Duration::from_millis(400);
const LONG: Duration = Duration::from_millis(1500);

pub struct Run<'a> {
    pub text: &'a Text,
    pub patience: Duration,
    pub lines: Option<usize>,
    pub status: bool,
    /// Called once if the command outlasts a moment.
    pub still_running: &'a dyn Fn(),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    Finished,
    AwaitingInput,
    /// The time ran out, and the command goes on.
    Running,
}

#[derive(Debug, Clone, Serialize)]
pub struct Ran {
    #[serde(flatten)]
    pub sent: Sent,
    pub output: String,
    /// Earlier lines that are not in `output`.
    pub omitted: usize,
    pub ending: Ending,
    pub status: Option<i32>,
}

/// Where a command's output is read from.
enum Source {
    Stream(Recording, Box<Transcript>),
    /// The screen before Enter, and as it is now.
    Screens(String, String),
}

struct Progress {
    /// The command line has been taken.
    begun: bool,
    /// The shell has marked the start and the end of the output; `None` if it makes no marks.
    ended: Option<bool>,
    open_line: String,
    full_screen: bool,
    quiet: Duration,
}

impl Control {
    pub fn run(&self, session: &Session, run: &Run) -> Result<Ran> {
        self.may(Right::Type, Some(session))?;
        if session.agent.is_some() {
            return Failure::Refused.err(format!(
                "{} is an agent, not a shell; send it a prompt, or start the text with `!`",
                session.label()
            ));
        }
        let (line, keep) = (run.text.cleaned()?, run.lines.unwrap_or(self.config.terminal.run_result_lines).max(1));
        let typed = self.type_line(session, &line, run.text, true)?;
        let pane = typed.before.pane().clone();
        let history = || Ok(self.look(session, Depth::Lines(keep))?.screen.text());
        let mut source = match self.backend(&pane).record(&pane, &self.store.folder("sockets")?) {
            Some(recording) => Source::Stream(recording, Box::new(Transcript::new(keep))),
            None => history().map(|before| Source::Screens(before.clone(), before))?,
        };
        self.submit_line(&typed)?;
        let Typed { lock, prompt, sent, .. } = typed;
        drop(lock);
        self.log(Some(session), format!("ran a line of {} characters", line.chars().count()));
        let _ = self.note_use(session);

        let (started, mut changed, mut told) = (Instant::now(), Instant::now(), false);
        let mut keyboard = Keyboard::now(session, &pane);
        let (ending, full_screen) = loop {
            let pause = (changed.elapsed() / 4).clamp(Duration::from_millis(4), Duration::from_millis(100));
            // Between two commands the shell has the keyboard, so the silence before that proves nothing.
            let printed = source.advance(pause, &history);
            if std::mem::replace(&mut keyboard, Keyboard::now(session, &pane)) != keyboard || printed {
                changed = Instant::now();
            }
            let progress = source.progress(changed.elapsed());
            let stopped = self.is_cancelled()
                || started.elapsed() >= run.patience
                || self.store.session(&session.id).is_some_and(|s| self.may(Right::Read, Some(&s)).is_err());
            let ending = ending(&keyboard, &progress, prompt.as_deref(), Tty(&pane.tty).has_reader());
            if let Some(ending) = ending.or(stopped.then_some(Ending::Running)) {
                break (ending, progress.full_screen);
            }
            if started.elapsed() > LONG && !std::mem::replace(&mut told, true) {
                (run.still_running)();
            }
        };

        let prompt_rows =
            || Processes::default().find(&session.process)?.variable("PS1").map(|ps1| ps1.lines().count());
        let (output, dropped) = if full_screen {
            (self.glance(session)?.screen.text(), 0)
        } else {
            source.output(
                &line,
                (ending == Ending::Finished && keyboard != Keyboard::Unknown)
                    .then(|| (prompt.as_deref(), prompt_rows().unwrap_or(1))),
            )
        };
        drop(source);
        let output = output.strip_suffix('\n').unwrap_or(&output);
        let kept = text::last_lines(output, keep);
        let omitted = dropped + output[..output.len() - kept.len()].matches('\n').count();
        let status = if run.status && ending == Ending::Finished { self.exit_status(session, &keyboard) } else { None };
        Ok(Ran { sent, output: kept.to_owned(), omitted, ending, status })
    }

    /// Asked separately, so that the user's own command is never changed.
    fn exit_status(&self, session: &Session, keyboard: &Keyboard) -> Option<i32> {
        let query = match keyboard {
            Keyboard::Prompt { shell, .. } if matches!(shell.as_str(), "fish" | "csh" | "tcsh") => " echo $status",
            _ => " echo $?",
        };
        let run =
            Run { text: &Text::prose(query), patience: LONG * 4, lines: Some(1), status: false, still_running: &|| {} };
        self.run(session, &run).ok()?.output.trim().parse().ok()
    }
}

/// Whether the command is over or waiting, from the tty where it can tell and from the output where it cannot.
fn ending(keyboard: &Keyboard, progress: &Progress, prompt: Option<&str>, has_reader: Option<bool>) -> Option<Ending> {
    let line = progress.open_line.trim_end();
    let is_prompt =
        looks_like_prompt(line) || prompt.is_some_and(|prompt| !prompt.is_empty() && line.ends_with(prompt));
    let silent = |period: Duration| progress.quiet >= period;
    let (finished, waiting) = match keyboard {
        // The shell itself has exited.
        Keyboard::Unknown => (silent(BRIEFLY), false),
        _ if !progress.begun => (false, silent(LONG)),
        // The mark comes before the prompt, which tells a new command from the rest of this one.
        Keyboard::Prompt { .. } if continues_command(line) && !is_prompt => (false, silent(BRIEFLY)),
        Keyboard::Prompt { plain: true, .. } => (is_prompt && silent(BRIEFLY / 4), silent(A_WHILE)),
        Keyboard::Prompt { .. } => match progress.ended {
            Some(true) => (!line.is_empty() || silent(BRIEFLY), false),
            Some(false) => (silent(LONG), false),
            None => (!line.is_empty() && silent(BRIEFLY), silent(LONG)),
        },
        Keyboard::Password => (false, silent(BRIEFLY)),
        Keyboard::Command(_) => {
            (false, has_reader.map_or(!line.is_empty() && silent(LONG), |reads| reads && silent(BRIEFLY * 3)))
        }
        Keyboard::Tunnel(_) => {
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
        Keyboard::Program(_) => (false, (progress.full_screen || !line.is_empty()) && silent(A_WHILE)),
    };
    if finished { Some(Ending::Finished) } else { waiting.then_some(Ending::AwaitingInput) }
}

impl Source {
    /// Waits a little for more, and says whether there was any.
    fn advance(&mut self, pause: Duration, screen: &dyn Fn() -> Result<String>) -> bool {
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

    fn progress(&self, quiet: Duration) -> Progress {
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
                let line = Some(text::last_lines(now, 1)).filter(|line| *line != text::last_lines(before, 1));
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
    fn output(&self, command: &str, finished: Option<(Option<&str>, usize)>) -> (String, usize) {
        let (text, dropped, is_cut) = match self {
            Self::Stream(_, transcript) => {
                let (text, dropped) = transcript.output(finished.is_none());
                (text, dropped, transcript.has_ended())
            }
            Self::Screens(before, now) => (difference(before, now, command), 0, false),
        };
        let Some((prompt, rows)) = finished.filter(|_| !is_cut) else { return (text, dropped) };
        // Output with no final line end shares its last row with a prompt of one row.
        let sharing = prompt
            .filter(|prompt| rows == 1 && !prompt.is_empty())
            .and_then(|prompt| text.trim_end().strip_suffix(prompt));
        (sharing.unwrap_or(&text[..text.len() - text::last_lines(&text, rows).len()]).to_owned(), dropped)
    }
}

/// What follows the echoed command; failing that, the lines that are new; failing that, the screen.
fn difference(before: &str, now: &str, command: &str) -> String {
    let (old, new): (Vec<&str>, Vec<&str>) = (before.lines().collect(), now.lines().collect());
    let echo = command.lines().last().map(str::trim).filter(|echo| !echo.is_empty());
    let after_echo = echo
        .and_then(|echo| new.iter().rposition(|line| line.ends_with(echo) && line.len() > echo.len()))
        .map(|row| row + 1);
    let earlier = &old[..old.len().saturating_sub(1)];
    let overlap = || {
        (1..=earlier.len())
            .rev()
            .find(|length| new.starts_with(&earlier[earlier.len() - length..]))
            .map(|length| length + 1)
    };
    new.get(after_echo.or_else(overlap).unwrap_or(0)..).unwrap_or_default().join("\n")
}
