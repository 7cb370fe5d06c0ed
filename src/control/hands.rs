//! Works a dialog on screen with keys, choosing by label.

use std::time::Duration;

use super::Control;
use crate::model::{
    Answer, Ask, Choice, Dialog, Digest, Failure, Key, Meaning, Result, Session, State, Time, text,
};
use crate::terminal::Brackets;

const TO_REDRAW: Duration = Duration::from_millis(700);
const MOST_STEPS: usize = 40;
pub const TO_REACT: Duration = Duration::from_secs(2);

/// Presses keys in one dialog, and looks again before each that could pick something.
pub struct Hands<'a> {
    pub control: &'a Control,
    pub session: &'a Session,
    pub fingerprint: &'a Digest,
}

impl Hands<'_> {
    pub fn dialog(&self) -> Result<Option<Dialog>> {
        let look = self.control.glance(self.session)?;
        let dialog = self
            .control
            .agents
            .of(self.session)
            .and_then(|agent| look.read(agent).dialog);
        Ok(dialog.filter(|dialog| dialog.fingerprint() == *self.fingerprint))
    }

    fn open_dialog(&self) -> Result<Dialog> {
        // A look can fall between an agent's wiping of its dialog and its drawing it again.
        match self.control.retry(TO_REDRAW, || self.dialog())? {
            None => Failure::Refused.err("the dialog has changed; nothing more was pressed"),
            Some(dialog) if dialog.behind_draft => Failure::Refused
                .err("a draft in the input box would get the keys; send or clear it first"),
            Some(dialog) => Ok(dialog),
        }
    }

    fn press(&self, keys: &[Key]) -> Result<()> {
        let pane = self
            .session
            .pane
            .as_ref()
            .ok_or_else(|| Failure::Refused.because("the session has no terminal"))?;
        for (index, key) in keys.iter().enumerate() {
            // Some agents read keys that arrive together as pasted text.
            std::thread::sleep(Duration::from_millis(if index == 0 { 0 } else { 60 }));
            self.control.backend(pane).press(pane, &[*key])?;
        }
        Ok(())
    }

    /// Moves to the choice one step at a time, and picks it only once the screen shows that it is there.
    pub fn pick(
        &self,
        wanted: &str,
        is_wanted: impl Fn(&Choice) -> bool,
        toggle: bool,
    ) -> Result<Choice> {
        for _ in 0..MOST_STEPS {
            let dialog = self.open_dialog()?;
            let found: Vec<&Choice> = dialog
                .choices
                .iter()
                .filter(|choice| is_wanted(choice))
                .collect();
            let (keys, done) = match (&found[..], dialog.meaning(Meaning::Expand)) {
                ([choice], _)
                    if choice.ticked == Some(true)
                        && !toggle
                        && choice.meaning != Meaning::FreeText =>
                {
                    return Ok((*choice).clone());
                }
                ([choice], _) if choice.keys.len() > 1 && choice.keys[0].is_arrow() => {
                    (&choice.keys[..1], None)
                }
                ([choice], _) => {
                    let is_final =
                        toggle || choice.ticked.is_none() || choice.meaning == Meaning::FreeText;
                    (&choice.keys[..], is_final.then_some(*choice))
                }
                ([], Some(expand)) => (&expand.keys[..], None),
                ([], None) => {
                    return Failure::Refused.err(format!("the dialog does not offer {wanted}"));
                }
                _ => {
                    return Failure::Refused.err(format!(
                        "the dialog offers {wanted} more than once; use the keys"
                    ));
                }
            };
            self.press(keys)?;
            let changed = || Ok((self.dialog()?.as_ref() != Some(&dialog)).then_some(()));
            let reacted = done.is_some_and(|choice| choice.meaning == Meaning::FreeText)
                || self.control.retry(TO_REACT, changed)?.is_some();
            match done {
                Some(choice) => return Ok(choice.clone()),
                None if !reacted => break,
                None => {}
            }
        }
        Failure::Failed.err("the dialog did not react to the keys")
    }

    fn pick_meaning(&self, wanted: &str, meaning: Meaning) -> Result<Choice> {
        self.pick(wanted, |choice| choice.meaning == meaning, false)
    }

    fn write(&self, words: &str) -> Result<()> {
        self.pick_meaning("an answer in words", Meaning::FreeText)?;
        std::thread::sleep(Duration::from_millis(150));
        self.open_dialog()?;
        if let Some(pane) = &self.session.pane {
            self.control.backend(pane).paste(
                pane,
                &text::flow(&text::typable(words)),
                Brackets::Always,
            )?;
        }
        std::thread::sleep(Duration::from_millis(200));
        self.open_dialog()?;
        self.press(&[Key::Enter])
    }

    /// Returns the last choice picked, and any words that are still to be said.
    pub fn give(&self, ask: &Ask, answer: &Answer) -> Result<(Option<Choice>, Option<String>)> {
        let dialog = self.open_dialog()?;
        let (takes_words, on_screen) = (
            dialog.meaning(Meaning::FreeText).is_some(),
            matches!(ask, Ask::Dialog { .. }),
        );
        let mut last = None;
        match answer {
            Answer::Allow if *ask == Ask::Confirm => {
                _ = self.pick_meaning("yes", Meaning::Submit)?
            }
            Answer::Allow => _ = self.pick_meaning("allowing it once", Meaning::Allow)?,
            Answer::AllowSession => {
                _ = self.pick_meaning("allowing it for the session", Meaning::AllowSession)?
            }
            Answer::Deny(Some(words)) if takes_words && ask.state() == State::Permission => {
                self.write(words)?
            }
            // Escape confirms in some menus, so there it is never pressed for a "no".
            Answer::Deny(words)
                if dialog.meaning(Meaning::Deny).is_none() && ask.state() != State::Menu =>
            {
                return self.press(&[Key::Escape]).map(|()| (None, words.clone()));
            }
            Answer::Deny(words) => {
                return self
                    .pick_meaning("a plain no", Meaning::Deny)
                    .map(|_| (None, words.clone()));
            }
            Answer::Picks(picks) => {
                for pick in picks {
                    for label in &pick.labels {
                        last = Some(self.pick(
                            &format!("“{label}”"),
                            |choice| choice.label == *label,
                            on_screen,
                        )?);
                    }
                    pick.words
                        .as_deref()
                        .map(|words| self.write(words))
                        .transpose()?;
                    if !on_screen {
                        self.pick_meaning("a next field", Meaning::Submit)?;
                    }
                }
                if !on_screen {
                    self.pick_meaning("sending the form", Meaning::Submit)?;
                }
            }
        }
        let _ = self
            .control
            .store
            .update_session(&self.session.id, |session| {
                session.answered = Some(Time::now())
            });
        Ok((last, None))
    }
}
