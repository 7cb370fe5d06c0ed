//! Runs a command in a pane, unchanged, and returns its output when it ends.

mod source;

use std::time::{Duration, Instant};

use serde::Serialize;
use source::{Progress, Source};

use super::keyboard::Keyboard;
use super::prompts::{asks_for_password, asks_question, continues_command, looks_like_prompt};
use super::send::shell::{Purpose, Typed};
use super::{Consent, Control, Delivery, Right, Sent, Text};
use crate::model::{Failure, Result, Session, Time, text};
use crate::terminal::{Depth, Processes, Transcript, Tty};

/// How long a pane must be silent before a guess about it is believed.
const BRIEFLY: Duration = Duration::from_millis(40);
const A_WHILE: Duration = Duration::from_millis(400);
const LONG: Duration = Duration::from_millis(1500);
const FOR_TURN: Duration = Duration::from_secs(5);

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

impl Control {
    pub fn run(&self, session: &Session, run: &Run) -> Result<Ran> {
        self.may(Right::Type, Some(session))?;
        if session.agent.is_some() {
            return Failure::Refused.err(format!(
                "{} is an agent, not a shell; send it a prompt, or start the text with `!`",
                session.label()
            ));
        }
        let (line, keep) = (
            run.text.cleaned()?,
            run.lines
                .unwrap_or(self.config.terminal.run_result_lines)
                .max(1),
        );
        // Callers that want a status take turns, so that none types between another's command and its query.
        let turn = || {
            Ok(self
                .store
                .lock_named(&format!("status-{}", session.number), Duration::ZERO)
                .ok())
        };
        let _turn = if run.status {
            self.retry(run.patience.min(FOR_TURN), turn)?
        } else {
            None
        };
        let is_plain = |pane| {
            matches!(
                Keyboard::now(session, pane),
                Keyboard::Prompt { plain: true, .. }
            )
        };
        if line.contains('\n') && session.pane.as_ref().is_some_and(is_plain) {
            self.run_by_lines(session, run, &line, keep)
        } else {
            self.run_line(session, run, &line, keep, Purpose::Command)
        }
    }

    fn run_line(
        &self,
        session: &Session,
        run: &Run,
        line: &str,
        keep: usize,
        purpose: Purpose,
    ) -> Result<Ran> {
        let typed = self.type_line(session, line, run.text, purpose)?;
        let pane = typed.before.pane().clone();
        let history = || Ok(self.look(session, Depth::Lines(keep))?.screen.text());
        let mut source = match self
            .backend(&pane)
            .record(&pane, &self.store.folder("sockets")?)
        {
            Some(recording) => Source::Stream(recording, Box::new(Transcript::new(keep))),
            None => history().map(|before| Source::Screens(before.clone(), before))?,
        };
        self.submit_line(&typed)?;
        let Typed {
            lock,
            prompt,
            sent,
            at,
            ..
        } = typed;
        drop(lock);
        self.log(
            Some(session),
            format!("ran a line of {} characters", line.chars().count()),
        );
        let _ = self.note_use(session);

        let (started, mut changed, mut told) = (Instant::now(), Instant::now(), false);
        let mut keyboard = Keyboard::now(session, &pane);
        let (
            ending,
            Progress {
                full_screen,
                open_line,
                ..
            },
        ) = loop {
            let pause =
                (changed.elapsed() / 4).clamp(Duration::from_millis(4), Duration::from_millis(100));
            // Between two commands the shell has the keyboard, so the silence before that proves nothing.
            let printed = source.advance(pause, &history);
            if std::mem::replace(&mut keyboard, Keyboard::now(session, &pane)) != keyboard
                || printed
            {
                changed = Instant::now();
            }
            let progress = source.progress(changed.elapsed());
            let stopped = self.is_cancelled()
                || started.elapsed() >= run.patience
                || self
                    .store
                    .session(&session.id)
                    .is_some_and(|s| self.may(Right::Read, Some(&s)).is_err());
            let ending = ending(
                &keyboard,
                &progress,
                prompt.as_deref(),
                Tty(&pane.tty).has_reader(),
            );
            if let Some(ending) = ending.or(stopped.then_some(Ending::Running)) {
                break (ending, progress);
            }
            if started.elapsed() > LONG && !std::mem::replace(&mut told, true) {
                (run.still_running)();
            }
        };

        let question = Some(open_line.trim().to_owned())
            .filter(|line| !line.is_empty() && !continues_command(line));
        if ending == Ending::AwaitingInput && matches!(keyboard, Keyboard::Prompt { .. }) {
            let _ = self
                .store
                .update_session(&session.id, |session| session.question = question);
        }
        let prompt_rows = || {
            Processes::default()
                .find(&session.process)?
                .variable("PS1")
                .map(|ps1| ps1.lines().count())
        };
        let (output, dropped) = if full_screen {
            (self.glance(session)?.screen.text(), 0)
        } else {
            source.output(
                line,
                (ending == Ending::Finished && keyboard != Keyboard::Unknown)
                    .then(|| (prompt.as_deref(), prompt_rows().unwrap_or(1))),
            )
        };
        drop(source);
        let (output, omitted) = last_of(&output, keep);
        let status = if run.status && ending == Ending::Finished {
            self.exit_status(session, &keyboard, at)
        } else {
            None
        };
        Ok(Ran {
            sent,
            output,
            omitted: dropped + omitted,
            ending,
            status,
        })
    }

    /// A shell with no line editor takes each line as it comes, and prompts in between.
    fn run_by_lines(&self, session: &Session, run: &Run, lines: &str, keep: usize) -> Result<Ran> {
        let guard = Some(self.clear(&self.glance(session)?.session, lines, run.text.consent)?);
        let sent = Sent {
            guard,
            ..Sent::new(Delivery::Submitted)
        };
        let mut all = Ran {
            sent,
            output: String::new(),
            omitted: 0,
            ending: Ending::Finished,
            status: None,
        };
        let (started, count) = (Instant::now(), lines.lines().count());
        for (index, line) in lines.lines().enumerate() {
            let consent = Consent {
                program: run.text.consent.program || index > 0,
                ..run.text.consent
            };
            let (text, is_last) = (
                Text {
                    consent,
                    ..Text::prose(line)
                },
                index + 1 == count,
            );
            let patience = run.patience.saturating_sub(started.elapsed());
            let step = Run {
                text: &text,
                patience,
                status: run.status && is_last,
                ..*run
            };
            let ran = self.run_line(session, &step, line, keep, Purpose::Command)?;
            if !ran.output.is_empty() && (is_last || !continues_command(ran.output.trim_end())) {
                all.output += &format!("{}\n", ran.output);
            }
            all.sent.reason = all.sent.reason.or(ran.sent.reason);
            (all.omitted, all.ending, all.status) =
                (all.omitted + ran.omitted, ran.ending, ran.status);
            if ran.ending == Ending::Running && !is_last {
                all.sent.reason = Some(format!(
                    "only the first {} of {count} lines were typed",
                    index + 1
                ));
                break;
            }
        }
        let (output, omitted) = last_of(&all.output, keep);
        Ok(Ran {
            output,
            omitted: all.omitted + omitted,
            ..all
        })
    }

    /// Asked separately, so that the user's own command is never changed.
    fn exit_status(&self, session: &Session, keyboard: &Keyboard, typed: Time) -> Option<i32> {
        let query = match keyboard {
            Keyboard::Prompt { shell, .. } if matches!(shell.as_str(), "fish" | "csh" | "tcsh") => {
                " echo $status"
            }
            _ => " echo $?",
        };
        let run = Run {
            text: &Text::prose(query),
            patience: LONG * 4,
            lines: None,
            status: false,
            still_running: &|| {},
        };
        // A prompt can print lines of its own after the answer.
        self.run_line(session, &run, query, 8, Purpose::Status(typed))
            .ok()?
            .output
            .lines()
            .find_map(|line| line.trim().parse().ok())
    }
}

/// The last lines, and how many came before them.
fn last_of(output: &str, keep: usize) -> (String, usize) {
    let output = output.strip_suffix('\n').unwrap_or(output);
    let kept = text::last_lines(output, keep);
    (
        kept.to_owned(),
        output[..output.len() - kept.len()].matches('\n').count(),
    )
}

/// Whether the command is over or waiting, from the tty where it can tell and from the output where it cannot.
fn ending(
    keyboard: &Keyboard,
    progress: &Progress,
    prompt: Option<&str>,
    has_reader: Option<bool>,
) -> Option<Ending> {
    let line = progress.open_line.trim_end();
    let is_prompt = looks_like_prompt(line)
        || prompt.is_some_and(|prompt| {
            !prompt.is_empty() && line.ends_with(prompt) && (prompt != ">" || line == ">")
        });
    let ends_like_prompt = prompt.is_none_or(|prompt| prompt.chars().last() == line.chars().last());
    let is_question = asks_question(line) || (line.ends_with(':') && !ends_like_prompt);
    let silent = |period: Duration| progress.quiet >= period;
    let (finished, waiting) = match keyboard {
        // The shell itself has exited.
        Keyboard::Unknown => (silent(BRIEFLY), false),
        _ if !progress.begun => (false, silent(LONG)),
        // The mark comes before the prompt, which tells a new command from the rest of this one.
        Keyboard::Prompt { .. } if (continues_command(line) || is_question) && !is_prompt => {
            (false, silent(BRIEFLY))
        }
        Keyboard::Prompt { plain: true, .. } => (
            is_prompt && ends_like_prompt && silent(BRIEFLY / 4),
            silent(A_WHILE),
        ),
        Keyboard::Prompt { .. } => match progress.ended {
            Some(true) => (!line.is_empty() || silent(BRIEFLY), false),
            Some(false) if is_prompt || line.is_empty() => (silent(LONG), false),
            Some(false) => (false, silent(A_WHILE)),
            None => (!line.is_empty() && silent(BRIEFLY), silent(LONG)),
        },
        Keyboard::Password => (false, silent(BRIEFLY)),
        Keyboard::Command(_) => (
            false,
            has_reader.map_or(!line.is_empty() && silent(LONG), |reads| {
                reads && silent(BRIEFLY * 3)
            }),
        ),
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
        Keyboard::Program(_) => (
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
