//! Runs a command in a pane, unchanged, and returns its output when it ends.

mod ending;
mod preamble;
mod source;

use std::time::{Duration, Instant};

use ending::{A_WHILE, LONG, ending};
use source::Source;

use super::act::{self, CommandLine, Purpose, Submit};
use super::focus::Focus;
use super::local::Local;
use super::pane::{LockedPane, Priority, Watching};
use super::prompts::continues_command;
use super::views::Run;
use super::{ask, look, survey};
use crate::clock::Deadline;
use crate::guard;
use crate::model::{
    Aim, Consent, Delivery, Ending, Expect, Failure, Grade, Host, Intent, LineId, Output, Ran,
    Refusal, Result, Right, Sent, Session, SessionId, Text, Why, text,
};
use crate::state::LockName;
use crate::terminal::{Depth, Processes, Transcript};

/// Callers that want a status take turns, so that none types between another's command and its query.
const FOR_TURN: Duration = Duration::from_secs(5);

pub enum Milestone {
    Submitted,
    /// The command outlasts a moment. With what a Ctrl-C for it is to expect.
    Outlasts(Expect),
}

struct Runner<'a> {
    local: &'a Local,
    session: Session,
    deadline: Deadline,
    /// How many lines of output are kept.
    keep: usize,
    queued: Option<&'a str>,
    reached: &'a dyn Fn(Milestone),
}

/// What was found when following a command ended.
struct Followed {
    ending: Ending,
    focus: Focus,
    open_line: String,
    is_full_screen: bool,
    /// The shell asks for the rest of the command.
    wants_rest: bool,
}

/// `run.text` has been cleaned, and its consent checked.
pub fn run(
    local: &Local,
    aim: &Aim,
    run: &Run,
    queued: Option<&str>,
    reached: &dyn Fn(Milestone),
) -> Result<Ran> {
    let session = local.living(&aim.session)?;
    if session.is_agent() {
        let label = session.label();
        return Failure::Refused.err(format!(
            "{label} is an agent, not a shell; send it a prompt, or start the text with `!`"
        ));
    }
    let deadline = local.deadline(run.patience);
    let take_turn = || {
        Ok(local
            .store
            .lock(LockName::Status(session.number), Duration::ZERO)
            .ok())
    };
    let _turn = if run.wants_status {
        deadline.at_most(FOR_TURN).until(take_turn)?
    } else {
        None
    };
    let is_by_lines = run.text.text.contains('\n')
        && matches!(Focus::now(&session), Focus::Prompt { is_plain: true, .. });
    let keep = local.config.terminal.run_result_lines.max(1);
    let runner = Runner {
        local,
        session,
        deadline,
        keep,
        queued,
        reached,
    };
    let (mut ran, line) = if is_by_lines {
        runner.by_lines(&aim.expects, &run.text)?
    } else {
        runner.line(&aim.expects, &run.text, Purpose::Command)?
    };
    if let Some(output) = ran
        .output
        .as_mut()
        .filter(|output| run.wants_status && output.ending == Ending::Finished)
    {
        output.status = runner.exit_status(line);
    }
    Ok(ran)
}

pub fn log_sent(local: &Local, session: &Session, text: &Text, sent: &Sent) {
    match &sent.delivery {
        Delivery::Refused(Refusal {
            why: Why::Held { .. },
            ..
        }) => ask::log_hold(local, Some(session), false),
        Delivery::Refused(_) => {}
        delivery => {
            if sent
                .guard
                .as_ref()
                .is_some_and(|verdict| verdict.grade == Grade::Catastrophic)
            {
                ask::log_hold(local, Some(session), true);
            }
            local.log(
                Some(session),
                format!(
                    "sent {} characters: {}",
                    text.text.chars().count(),
                    delivery.name()
                ),
            );
        }
    }
}

impl Runner<'_> {
    /// With the shell's line once the command has ended, which its status query is to expect.
    fn line(&self, expects: &Expect, text: &Text, purpose: Purpose) -> Result<(Ran, LineId)> {
        let id = &self.session.id;
        let intent = Intent {
            by: self.local.caller.clone(),
            aim: Aim::new(id, expects.clone()),
            act: Submit { text, purpose },
        };
        let mut pane = LockedPane::lock(self.local, &self.session, Priority::Text, &self.deadline)?;
        pane.queued = self.queued;
        pane.output = Some(self.keep);
        let submitted = act::perform(&mut pane, &intent);
        let line = self
            .local
            .store
            .session(id)
            .map(|session| session.shell.line)
            .unwrap_or_default();
        let mut source = match pane.into_watch() {
            Watching::Stream(recording) => {
                Source::Stream(recording, Box::new(Transcript::new(self.keep, self.room())))
            }
            Watching::Screen(before) => Source::Screens(before.clone(), before),
        };
        let act::Submitted {
            mut sent,
            prompt,
            before,
        } = submitted.unwrap_or_else(|miss| act::Submitted {
            sent: Sent::new(miss),
            prompt: None,
            before: String::new(),
        });
        log_sent(self.local, &self.session, text, &sent);
        if sent.delivery != Delivery::Submitted {
            return Ok((Ran { sent, output: None }, line));
        }
        (self.reached)(Milestone::Submitted);

        let mut followed = self.follow(&mut source, prompt.as_deref(), line);
        followed.wants_rest = matches!(followed.focus, Focus::Prompt { .. })
            && guard::is_unfinished(&text.text)
            && look::scene(self.local, id)
                .is_ok_and(|scene| scene.command_line() == CommandLine::Unfinished);
        if followed.wants_rest {
            followed.ending = Ending::AwaitingInput;
        }
        if followed.focus == Focus::Unknown {
            sent.note = Some("the shell has ended, so the command may have been cut short".into());
        }
        let mut ended = self.note_end(&followed, line);
        let is_back = followed.ending == Ending::Finished && followed.focus != Focus::Unknown;
        let (mut printed, dropped) = source.output(
            &text.text,
            is_back.then(|| (prompt.as_deref(), self.prompt_rows())),
        );
        drop(source);
        if purpose == Purpose::Preamble {
            // Whether it ends with a line end matters.
            printed.push('\n');
        } else if purpose == Purpose::Command
            && is_back
            && self.may_have_preamble(&followed.focus, &printed, &before)
        {
            let own = self.preamble(&mut ended);
            printed = preamble::cut(&printed, &own).to_owned();
        }
        let output = self.output(printed, dropped, &followed);
        Ok((
            Ran {
                sent,
                output: Some(output),
            },
            ended,
        ))
    }

    /// In characters. `ac-poll` runs for long, and a phone has no use for more.
    fn room(&self) -> usize {
        if self.queued.is_some() {
            1 << 20
        } else {
            32 << 20
        }
    }

    fn follow(&self, source: &mut Source, prompt: Option<&str>, line: LineId) -> Followed {
        let history = || {
            Ok(
                look::capture(self.local, &self.session.id, Depth::Lines(self.keep))?
                    .screen
                    .text(),
            )
        };
        let started = Instant::now();
        let mut changed = started;
        let mut has_outlasted = false;
        let mut focus = Focus::now(&self.session);
        loop {
            let pause =
                (changed.elapsed() / 4).clamp(Duration::from_millis(4), Duration::from_millis(100));
            let has_printed = source.advance(pause, &history);
            // Between two commands the shell has the keyboard, so the silence before that proves nothing.
            let before = std::mem::replace(&mut focus, Focus::now(&self.session));
            if has_printed || focus != before {
                changed = Instant::now();
            }
            let progress = source.progress(changed.elapsed());
            let is_long = started.elapsed() > LONG;
            let has_started_agent = matches!(focus, Focus::Program(_))
                && (is_long || changed.elapsed() > A_WHILE)
                && self.has_agent_in_front();
            let end = match ending(&focus, &progress, prompt) {
                None if has_started_agent => Some(Ending::AwaitingInput),
                None if self.deadline.is_over() || self.is_shut_out() => Some(Ending::Running),
                end => end,
            };
            if let Some(ending) = end {
                return Followed {
                    ending,
                    focus,
                    open_line: progress.open_line,
                    is_full_screen: progress.full_screen,
                    wants_rest: false,
                };
            }
            if is_long && !has_outlasted && !self.has_agent_in_front() {
                has_outlasted = true;
                (self.reached)(Milestone::Outlasts(Expect::Line(line)));
            }
        }
    }

    fn is_shut_out(&self) -> bool {
        let is_refused =
            |session: Session| self.local.require(Right::Read, Some(&session)).is_err();
        self.local.caller.client().is_some()
            && self
                .local
                .store
                .session(&self.session.id)
                .is_some_and(is_refused)
    }

    fn has_agent_in_front(&self) -> bool {
        let processes = Processes::default();
        let front = processes
            .find(&self.session.process)
            .and_then(|root| processes.in_front_of(&root));
        let recognised = front.and_then(|front| {
            self.local
                .agents
                .recognise(&front.program())
                .map(|(_, host)| host)
        });
        recognised == Some(Host::Interactive)
    }

    /// The line is over for whoever expects it, unless another has been typed meanwhile.
    fn note_end(&self, followed: &Followed, line: LineId) -> LineId {
        let is_asking = followed.ending == Ending::AwaitingInput
            && !followed.wants_rest
            && matches!(followed.focus, Focus::Prompt { .. });
        let question = Some(followed.open_line.trim())
            .filter(|line| is_asking && !line.is_empty() && !continues_command(line));
        let noted = self
            .local
            .store
            .update_session(&self.session.id, |session| {
                if session.shell.line != line {
                    return line;
                }
                session.shell.question = question.map(str::to_owned);
                session.shell.next_line();
                session.shell.line
            });
        noted.map_or(line, |(_, ended)| ended)
    }

    fn may_have_preamble(&self, focus: &Focus, printed: &str, before: &str) -> bool {
        let is_bash = matches!(focus, Focus::Prompt { shell, .. } if shell == "bash");
        let known = self
            .local
            .store
            .session(&self.session.id)
            .and_then(|session| session.shell.has_preamble);
        is_bash
            && !printed.is_empty()
            && known.unwrap_or_else(|| preamble::may_end(printed, before))
    }

    /// What the shell prints for a line with no command, which changes nothing in it.
    fn preamble(&self, after: &mut LineId) -> String {
        let Ok((
            Ran {
                output: Some(output),
                ..
            },
            ended,
        )) = self.ask(*after, " ", Purpose::Preamble)
        else {
            return String::new();
        };
        *after = ended;
        let _ = self
            .local
            .store
            .update_session(&self.session.id, |session| {
                session.shell.has_preamble = Some(!output.text.is_empty());
            });
        output.text
    }

    fn ask(&self, after: LineId, query: &str, purpose: Purpose) -> Result<(Ran, LineId)> {
        // A prompt can print lines of its own after the answer.
        let asker = Runner {
            session: self.session.clone(),
            deadline: self.local.deadline(LONG * 4),
            keep: 8,
            ..*self
        };
        asker.line(&Expect::Line(after), &Text::prose(query), purpose)
    }

    fn output(&self, printed: String, dropped: usize, followed: &Followed) -> Output {
        let waits = followed.ending == Ending::AwaitingInput;
        let scene = (waits || followed.is_full_screen)
            .then(|| look::scene(self.local, &self.session.id).ok());
        let agent = matches!(scene, Some(None))
            .then(|| self.agent_in_pane())
            .flatten();
        let scene = scene
            .flatten()
            .or_else(|| look::scene(self.local, agent.as_ref()?).ok());
        let (printed, dropped) = match &scene {
            Some(scene) if followed.is_full_screen => (scene.screen.text(), 0),
            _ => (printed, dropped),
        };
        let (text, omitted) = last_of(&printed, self.keep);
        Output {
            text,
            omitted: dropped + omitted,
            ending: followed.ending,
            status: None,
            reply: scene.as_ref().map_or(Expect::Prompt, |scene| scene.aim()),
            wants_password: scene.is_some_and(|scene| scene.focus == Focus::Password),
            agent,
        }
    }

    fn prompt_rows(&self) -> usize {
        let exported = Processes::default()
            .find(&self.session.process)
            .and_then(|shell| shell.variable("PS1"));
        exported.map_or(1, |prompt| prompt.lines().count())
    }

    fn agent_in_pane(&self) -> Option<SessionId> {
        let sessions = survey::survey(self.local).ok()?.sessions;
        let pane = self.local.store.session(&self.session.id)?.pane;
        sessions
            .into_iter()
            .find(|session| session.is_agent() && session.pane == pane)
            .map(|session| session.id)
    }

    /// A shell with no line editor takes each line as it comes, and prompts in between.
    fn by_lines(&self, expects: &Expect, whole: &Text) -> Result<(Ran, LineId)> {
        let cwd = look::scene(self.local, &self.session.id)?.session.cwd;
        let guard = match act::judge(&whole.text, &cwd, whole.consent) {
            Ok(verdict) => verdict,
            Err(held) => {
                return Ok((
                    Ran {
                        sent: Sent::refused(held),
                        output: None,
                    },
                    LineId::default(),
                ));
            }
        };
        let lines: Vec<&str> = whole.text.lines().collect();
        // The whole has been judged, and is what any consent was given for.
        let consent = Consent {
            subject: None,
            ..whole.consent
        };
        let (mut all, mut ended) = self.line(
            expects,
            &Text {
                consent,
                ..Text::prose(lines[0])
            },
            Purpose::Command,
        )?;
        let Some(mut output) = all.output.take() else {
            return Ok((all, ended));
        };
        let mut printed = String::new();
        for (typed, line) in lines.iter().enumerate().skip(1) {
            let text = Text {
                consent: Consent {
                    program: true,
                    ..consent
                },
                ..Text::prose(line)
            };
            let next = (output.ending != Ending::Running)
                .then(|| self.line(&Expect::Line(ended), &text, Purpose::Command));
            let Some(Ok((
                Ran {
                    output: Some(next), ..
                },
                line,
            ))) = next
            else {
                all.sent.note = Some(format!(
                    "only the first {typed} of {} lines are known to have been typed",
                    lines.len()
                ));
                break;
            };
            if !output.text.is_empty() && !continues_command(output.text.trim_end()) {
                printed += &format!("{}\n", output.text);
            }
            output = Output {
                omitted: output.omitted + next.omitted,
                ..next
            };
            ended = line;
        }
        let (text, omitted) = last_of(&(printed + &output.text), self.keep);
        all.sent.guard = Some(guard);
        all.output = Some(Output {
            text,
            omitted: output.omitted + omitted,
            ..output
        });
        Ok((all, ended))
    }

    /// Asked separately, so that the user's own command is never changed.
    fn exit_status(&self, after: LineId) -> Option<i32> {
        let query = match Focus::now(&self.session) {
            Focus::Prompt { shell, .. } if matches!(shell.as_str(), "fish" | "csh" | "tcsh") => {
                " echo $status"
            }
            _ => " echo $?",
        };
        let (ran, _) = self.ask(after, query, Purpose::Status).ok()?;
        ran.output?
            .text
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
