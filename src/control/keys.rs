//! Single keys. They can approve a dialog or run a line, so they pass the same checks as answers and text.

use std::time::Duration;

use super::dialogs::dialog_danger;
use super::keyboard::{Keyboard, Look};
use super::{Consent, Control, Delivery, Right, Sent};
use crate::guard::{self, Grade, Place};
use crate::model::{Failure, Key, Meaning, Result, Route, Session, State, Time, text};

const MOST: usize = 200;
/// For the screen to show what the keys before have done.
const TO_SHOW: Duration = Duration::from_millis(80);

impl Control {
    pub fn press(&self, session: &Session, keys: &[Key], consent: Consent) -> Result<Sent> {
        self.may(Right::Type, Some(session))?;
        if keys.is_empty() || keys.len() > MOST {
            return Failure::Usage.err(format!("name between 1 and {MOST} keys"));
        }
        let _lock = self.lock_pane(session)?;
        // Any key can answer an agent's dialog; in a shell, only some run the line.
        let steps = keys.chunk_by(|before, key| session.agent.is_none() && !key.submits() && !before.submits());
        let mut pressed = 0;
        for step in steps {
            std::thread::sleep(if pressed == 0 { Duration::ZERO } else { TO_SHOW });
            let look = self.glance(session)?;
            step.iter().try_for_each(|key| self.check_key(&look, *key, consent)).map_err(|mut error| {
                error.pressed = pressed;
                error
            })?;
            self.backend(look.pane()).press(look.pane(), step)?;
            pressed += step.len();
        }
        self.store.update_session(&session.id, |session| session.sent = Some(Time::now()))?;
        self.log(Some(session), format!("pressed {pressed} keys"));
        self.note_use(session)?;
        self.store.nudge();
        Ok(Sent::new(Delivery::Typed))
    }

    /// Stops what the session is doing, in the way that suits it.
    pub fn interrupt(&self, session: &Session) -> Result<Sent> {
        let Some(agent) = self.agents.of(session) else {
            return self.press(session, &[Key::Ctrl('c')], Consent::default());
        };
        // At rest the same keys open menus, and in some menus they confirm.
        match self.observe_one(session)?.session.state {
            State::Working | State::Stuck | State::Permission | State::Question | State::Limited | State::Unknown => {}
            state => {
                return Failure::Refused
                    .err(format!("{} is not working ({state}), so there is nothing to stop", session.label()));
            }
        }
        self.press(session, &agent.typing().interrupt, Consent::default())
    }

    fn check_key(&self, look: &Look, key: Key, consent: Consent) -> Result<()> {
        let session = &look.session;
        let harmless = key.is_arrow() || matches!(key, Key::Escape | Key::Ctrl('c'));
        let Some(agent) = self.agents.of(session) else {
            if !harmless && look.keyboard() == Keyboard::Password {
                self.may(Right::TypePassword, Some(session))?;
            }
            return if key.submits() { self.clear_screen_line(look, consent) } else { Ok(()) };
        };

        let reading = look.read(agent);
        let Some(dialog) = reading.dialog else {
            // Shift-Tab moves an agent into a mode that approves by itself.
            if key == Key::ShiftTab || agent.status(session).is_some_and(|status| status.state.is_dialog()) {
                self.may(Right::Approve, Some(session))?;
            }
            let input = reading.input.filter(|_| key.submits()).unwrap_or_default();
            let line = if input.shell_mode { Some(input.draft.as_str()) } else { input.draft.strip_prefix('!') };
            return line.map_or(Ok(()), |line| self.clear(session, &text::flow(line), consent).map(drop));
        };
        self.may(if reading.state == State::Question { Right::AnswerQuestion } else { Right::Approve }, Some(session))?;
        let denies = dialog.choices.iter().any(|choice| choice.meaning == Meaning::Deny && choice.keys == [key]);
        // A hook knows the whole command, where the screen may show only part.
        let requests = self.open_requests().into_iter().filter(|request| request.session.as_ref() == Some(&session.id));
        let known = requests.filter(|request| request.route != Route::Expected).filter_map(|request| request.danger);
        match known.chain(dialog_danger(&dialog, session)).find(|danger| danger.held) {
            Some(danger) if !harmless && !denies => self.release(Some(session), &dialog.text, &danger.reason, consent),
            _ => Ok(()),
        }
    }

    /// Where the prompt ends and the command starts is not known, so each word is tried as the start.
    fn clear_screen_line(&self, look: &Look, consent: Consent) -> Result<()> {
        let (lines, place) = (look.screen.lines(), Place::at(&look.session.cwd));
        let has_prompt =
            |line: &&str| line.contains(['$', '#', '%', '❯', '➜']) || (line.contains('>') && line.contains('@'));
        let start = lines
            .iter()
            .rposition(has_prompt)
            .filter(|row| row + 30 > lines.len())
            .unwrap_or(lines.len().saturating_sub(1));
        let (first, rest) =
            lines[start..].split_first().map_or(("", String::new()), |(first, rest)| (first, rest.join("\n")));
        let starts = first.match_indices([' ', '$', '#', '>', '%']).map(|(at, _)| at + 1).take(24);
        let mut candidates =
            starts.chain([0]).flat_map(|at| ["\n", ""].map(|joint| format!("{}{joint}{rest}", &first[at..])));
        match candidates.find(|line| guard::judge(line, &place).grade == Grade::Catastrophic) {
            Some(line) => self.clear(&look.session, &line, consent).map(drop),
            None => Ok(()),
        }
    }
}
