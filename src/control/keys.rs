//! Single keys. They can approve a dialog or run a line, so they pass the same checks as answers and text.

use std::time::{Duration, Instant};

use super::dialogs::dialog_danger;
use super::keyboard::{Keyboard, Look};
use super::prompts::{continues_command, has_prompt_sign};
use super::{Caller, Consent, Control, Delivery, Right, Sent};
use crate::guard::{self, Grade, Place};
use crate::model::{Failure, Key, Meaning, Result, Session, State, Time, text};

const MOST: usize = 200;
/// For the screen to show what the keys before have done.
const TO_SHOW: Duration = Duration::from_millis(80);
const TO_START: Duration = Duration::from_secs(3);

impl Control {
    pub fn press(&self, session: &Session, keys: &[Key], consent: Consent) -> Result<Sent> {
        self.may(Right::Type, Some(session))?;
        if keys.is_empty() || keys.len() > MOST {
            return Failure::Usage.err(format!("name between 1 and {MOST} keys"));
        }
        let _lock = self.lock_pane(session)?;
        // Any key can answer an agent's dialog; in a shell, only some run the line.
        let steps = keys
            .chunk_by(|before, key| session.agent.is_none() && !key.submits() && !before.submits());
        let mut pressed = 0;
        for step in steps {
            std::thread::sleep(if pressed == 0 {
                Duration::ZERO
            } else {
                TO_SHOW
            });
            let look = self.glance(session)?;
            step.iter()
                .try_for_each(|key| self.check_key(&look, *key, consent))
                .map_err(|mut error| {
                    error.pressed = pressed;
                    error
                })?;
            self.store.update_session(&session.id, |session| {
                (session.sent, session.keyed) = (
                    Some(Time::now()),
                    Some((Time::now(), self.caller.to_string())),
                );
            })?;
            self.backend(look.pane()).press(look.pane(), step)?;
            pressed += step.len();
        }
        self.log(Some(session), format!("pressed {pressed} keys"));
        self.note_use(session)?;
        self.store.nudge();
        Ok(Sent::new(Delivery::Typed))
    }

    /// Returns once the screen has changed and come to rest, or has had time to.
    pub fn press_and_settle(
        &self,
        session: &Session,
        keys: &[Key],
        consent: Consent,
    ) -> Result<()> {
        let capture = || self.glance(session).ok().map(|look| look.view.capture);
        let (mut last, mut changed) = (capture(), None);
        self.press(session, keys, consent)?;
        let at_rest = || {
            if std::mem::replace(&mut last, capture()) != last {
                changed = Some(Instant::now());
            }
            Ok(changed.filter(|at| at.elapsed() >= TO_SHOW))
        };
        self.retry(TO_SHOW * 3, at_rest).map(drop)
    }

    /// Stops what the session is doing, in the way that suits it.
    pub fn interrupt(&self, session: &Session) -> Result<Sent> {
        let Some(agent) = self.agents.of(session) else {
            return self.press(session, &[Key::Ctrl('c')], Consent::default());
        };
        // A prompt that has only just gone in is a moment away from showing as work.
        let is_starting = |session: &Session| {
            matches!(session.state, State::Idle | State::Done)
                && session.sent.is_some_and(|at| at.is_within(TO_START))
        };
        self.retry(TO_START, || {
            Ok((!is_starting(&self.observe_one(session)?.session)).then_some(()))
        })?;
        // At rest the same keys open menus, and in some menus they confirm.
        match self.observe_one(session)?.session.state {
            State::Working
            | State::Stuck
            | State::Permission
            | State::Question
            | State::Limited
            | State::Unknown => {}
            state => {
                return Failure::Refused.err(format!(
                    "{} is not working ({state}), so there is nothing to stop",
                    session.label()
                ));
            }
        }
        self.press(session, &agent.typing().interrupt, Consent::default())
    }

    fn check_key(&self, look: &Look, key: Key, consent: Consent) -> Result<()> {
        let session = &look.session;
        let harmless = key.is_arrow() || matches!(key, Key::Escape | Key::Ctrl('c'));
        // A client's key is not put to the owner: the screen could be another by the time that they agree.
        let strict = if let Caller::Client { .. } = self.caller {
            self.acting_as(Caller::Automatic)
        } else {
            self.clone()
        };
        let Some(agent) = self.agents.of(session) else {
            if !harmless && look.keyboard() == Keyboard::Password {
                self.may(Right::TypePassword, Some(session))?;
            }
            return if key.submits() {
                strict.clear_command_line(look, "", consent)
            } else {
                Ok(())
            };
        };

        // A hook knows of a dialog that the screen may not show, and the whole of its command.
        let (reading, mut requests) = (look.read(agent), self.open_requests());
        requests.retain(|request| request.session.as_ref() == Some(&session.id));
        let announced = requests
            .iter()
            .map(|request| request.prompt.ask.state())
            .chain(agent.status(session).map(|status| status.state));
        let asking = reading
            .dialog
            .as_ref()
            .map(|_| reading.state)
            .into_iter()
            .chain(announced.filter(|state| state.is_dialog()))
            .min();
        match asking {
            Some(State::Question) => self.may(Right::AnswerQuestion, Some(session))?,
            // Shift-Tab moves an agent into a mode that approves by itself.
            _ if asking.is_some() || key == Key::ShiftTab => {
                self.may(Right::Approve, Some(session))?
            }
            _ => {}
        }
        let mut choices = reading.dialog.iter().flat_map(|dialog| &dialog.choices);
        let denies = choices.any(|choice| choice.meaning == Meaning::Deny && choice.keys == [key]);
        let known = requests
            .into_iter()
            .filter_map(|request| Some((request.prompt.text, request.danger?)));
        let shown = reading
            .dialog
            .and_then(|dialog| Some((dialog.command.clone()?, dialog_danger(&dialog, session)?)));
        if let Some((command, danger)) = known
            .chain(shown)
            .find(|(_, danger)| danger.held && !harmless && !denies)
        {
            return strict.release_shown(session, &command, &danger.reason, consent);
        }
        let input = reading.input.filter(|_| key.submits()).unwrap_or_default();
        let line = if input.shell_mode {
            Some(input.draft.as_str())
        } else {
            input.draft.strip_prefix('!')
        };
        strict.clear_readings(
            session,
            line.into_iter()
                .flat_map(|line| [line.to_owned(), text::flow(line)]),
            consent,
        )
    }

    /// Judges what stands at a shell's prompt, with `more` typed after it. Where the prompt ends is not known, so
    /// each word is tried as the start.
    pub(super) fn clear_command_line(
        &self,
        look: &Look,
        more: &str,
        consent: Consent,
    ) -> Result<()> {
        let (lines, known) = (
            look.screen.lines(),
            look.session
                .bare_prompt
                .as_deref()
                .filter(|prompt| !prompt.is_empty()),
        );
        let has_prompt = |line: &&str| {
            known.is_some_and(|prompt| line.starts_with(prompt))
                || (!continues_command(line) && has_prompt_sign(&format!("{line} ")))
        };
        let start = lines
            .iter()
            .rposition(has_prompt)
            .unwrap_or(lines.len().saturating_sub(1));
        let Some((first, rest)) = lines[start..].split_first() else {
            return Ok(());
        };
        let typed = |line: &&str| {
            line.split_once('>')
                .filter(|_| continues_command(line))
                .map_or(*line, |(_, typed)| typed.trim_start())
                .to_owned()
        };
        let rest: Vec<String> = rest.iter().map(typed).collect();
        let starts = first
            .match_indices([' ', '$', '#', '>', '%'])
            .map(|(at, _)| at + 1)
            .take(24)
            .chain([0]);
        let reading = |at: usize, joint: &str| {
            rest.iter()
                .fold(first[at..].to_owned(), |line, row| line + joint + row)
                + more
        };
        self.clear_readings(
            &look.session,
            starts.flat_map(|at| [reading(at, "\n"), reading(at, "")]),
            consent,
        )
    }

    fn clear_readings(
        &self,
        session: &Session,
        readings: impl Iterator<Item = String>,
        consent: Consent,
    ) -> Result<()> {
        let mut judged = readings.map(|line| (guard::judge(&line, &Place::at(&session.cwd)), line));
        let held = judged.find(|(verdict, _)| verdict.grade == Grade::Catastrophic);
        held.map_or(Ok(()), |(verdict, line)| {
            self.release_shown(session, &line, &verdict.reason, consent)
        })
    }

    /// The command is on screen and not in the caller's message, so the refusal shows it.
    fn release_shown(
        &self,
        session: &Session,
        line: &str,
        reason: &str,
        consent: Consent,
    ) -> Result<()> {
        self.release(
            Some(session),
            line,
            &format!("{reason}\n\n{}", text::clip(line.trim(), 2000)),
            consent,
        )
    }
}
