//! Works a dialog with keys. It chooses by label, and looks again before each key that could pick
//! something.

use std::time::Duration;

use super::keyboard::{Act, Attempt, Keyboard};
use super::scene::Scene;
use crate::agent::Typing;
use crate::model::{
    Answer, Ask, Change, Choice, Dialog, Digest, Input, Key, Meaning, Miss, Outcome, Right, State,
    Why, text,
};
use crate::terminal::Brackets;

/// A look can fall between an agent's wiping of its dialog and its drawing it again.
const TO_REDRAW: Duration = Duration::from_millis(700);
const TO_REACT: Duration = Duration::from_secs(2);
/// Some agents read keys that arrive closer than this as pasted text.
const BETWEEN_KEYS: Duration = Duration::from_millis(60);
const MOST_STEPS: usize = 40;

pub struct Choose<'a> {
    pub ask: &'a Ask,
    pub answer: &'a Answer,
    /// A hook will say whether the call ran, which is better proof than the screen's.
    pub is_reported: bool,
}

pub struct Chosen {
    pub outcome: Outcome,
    /// A ticked box or an opened field leaves the dialog waiting.
    pub is_still_open: bool,
    /// Refusing by keys ends the turn, so what to do instead is still to be sent, as a prompt.
    pub feedback: Option<String>,
}

impl Act for Choose<'_> {
    type Done = Chosen;

    fn right(&self) -> Right {
        if self.ask.state() == State::Question {
            Right::AnswerQuestion
        } else {
            Right::Approve
        }
    }

    fn perform(&self, keyboard: &mut Keyboard, scene: Scene) -> Attempt<Chosen> {
        let mut form = Form::open(keyboard, scene)?;
        let feedback = form.fill(self.ask, self.answer)?;
        let stays = |choice: &Choice| {
            choice.ticked.is_some() || choice.meaning == Meaning::Expand || choice.label == "Next"
        };
        let is_still_open =
            matches!(self.ask, Ask::Dialog { .. }) && form.picked.as_ref().is_some_and(stays);
        let outcome = if is_still_open {
            Outcome::Sent(self.answer.decision())
        } else {
            self.outcome(&mut form)?
        };
        Ok(Chosen {
            outcome,
            is_still_open,
            feedback,
        })
    }
}

impl Choose<'_> {
    /// Someone at the desk may have answered between our last look and our key.
    fn outcome(&self, form: &mut Form) -> Attempt<Outcome> {
        let decision = self.answer.decision();
        let Some(after) = form.await_close() else {
            return Ok(Outcome::Sent(decision));
        };
        let shows_cut =
            |scene: &Scene| scene.reading().is_some_and(|reading| reading.was_cut_short);
        // Escape ends the turn, which no hook reports and the screen can show a moment late.
        let is_escaped = self.is_reported && form.pressed == Some(Key::Escape);
        let was_cut_short = shows_cut(&after)
            || (is_escaped
                && matches!(form.keyboard.await_scene(TO_REACT, shows_cut), Ok(Some(_))));
        let strayed = matches!((after.draft(), form.pressed), (Some(draft), Some(Key::Char(key))) if draft == key.to_string());
        if strayed {
            let _ = form.keyboard.press(&[Key::Backspace]);
            return Ok(Outcome::AtDesk);
        }
        Ok(match self.ask.is_refused_by(self.answer) {
            true if was_cut_short => Outcome::Taken(decision),
            false if was_cut_short && self.ask.state() != State::Menu => Outcome::AtDesk,
            _ if self.is_reported => Outcome::Sent(decision),
            _ => Outcome::Taken(decision),
        })
    }
}

/// Leaves a limit's menu by its plain "stop", never by an upgrade or another model.
pub struct LeaveLimit;

impl Act for LeaveLimit {
    type Done = ();

    fn perform(&self, keyboard: &mut Keyboard, scene: Scene) -> Attempt<()> {
        let mut form = Form::open(keyboard, scene)?;
        form.pick_meaning("a plain way to stop", Meaning::Wait)?;
        form.await_close()
            .map(drop)
            .ok_or_else(|| Miss::Unknown("the limit's menu stayed open".into()))
    }
}

/// Whether picking a box that is already ticked unticks it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Ticks {
    Toggle,
    Set,
}

struct Form<'a, 'b> {
    keyboard: &'a mut Keyboard<'b>,
    fingerprint: Digest,
    /// A look that no key has followed yet.
    fresh: Option<Scene>,
    picked: Option<Choice>,
    pressed: Option<Key>,
    typing: Typing,
}

impl<'a, 'b> Form<'a, 'b> {
    fn open(keyboard: &'a mut Keyboard<'b>, scene: Scene) -> Attempt<Self> {
        let Some(fingerprint) = scene.dialog().map(Dialog::fingerprint) else {
            return keyboard.refuse(Why::Changed(Change::Dialog));
        };
        let typing = scene
            .agent
            .as_ref()
            .map(|agent| agent.typing.clone())
            .unwrap_or_default();
        Ok(Self {
            keyboard,
            fingerprint,
            fresh: Some(scene),
            picked: None,
            pressed: None,
            typing,
        })
    }

    /// The scene and its dialog, if that is still this one and takes keys.
    fn current(&mut self) -> Attempt<(Scene, Dialog)> {
        let fingerprint = &self.fingerprint;
        let scene = match self.fresh.clone() {
            Some(scene) => Some(scene),
            None => self
                .keyboard
                .await_scene(TO_REDRAW, |scene| shown(scene, fingerprint).is_some())?,
        };
        let Some((dialog, scene)) =
            scene.and_then(|scene| Some((shown(&scene, fingerprint)?.clone(), scene)))
        else {
            return self.keyboard.refuse(Why::Changed(Change::Dialog));
        };
        if dialog.behind_draft {
            return self.keyboard.refuse(Why::other(
                "a draft in the input box would get the keys; send or clear it first",
            ));
        }
        Ok((scene, dialog))
    }

    fn press(&mut self, keys: &[Key]) -> Attempt<()> {
        self.fresh = None;
        let strokes: Vec<_> = keys.iter().map(|key| self.typing.in_dialog(*key)).collect();
        if strokes.iter().any(Vec::is_empty) {
            return self.keyboard.refuse(Why::unbound("answer this dialog"));
        }
        for (index, (key, stroke)) in keys.iter().zip(strokes).enumerate() {
            if index > 0 {
                self.keyboard.pause(BETWEEN_KEYS);
            }
            self.keyboard.press_counted(&stroke)?;
            self.pressed = Some(*key);
        }
        Ok(())
    }

    /// Moves to the choice one step at a time, and picks it only once the screen shows that it is there.
    fn pick(
        &mut self,
        wanted: &str,
        is_wanted: impl Fn(&Choice) -> bool,
        ticks: Ticks,
    ) -> Attempt<()> {
        for _ in 0..MOST_STEPS {
            let (_, dialog) = self.current()?;
            let found: Vec<&Choice> = dialog
                .choices
                .iter()
                .filter(|choice| is_wanted(choice))
                .collect();
            let keys = match (&found[..], dialog.meaning(Meaning::Expand)) {
                ([choice], _) => {
                    let is_box = choice.ticked.is_some()
                        && ticks == Ticks::Set
                        && choice.meaning != Meaning::FreeText;
                    let is_far = choice.keys.len() > 1 && choice.keys[0].is_arrow();
                    let is_set = is_box && choice.ticked == Some(true);
                    if is_set || !(is_far || is_box) {
                        return self.finish_pick(choice, &dialog, is_set);
                    }
                    if is_far {
                        &choice.keys[..1]
                    } else {
                        &choice.keys[..]
                    }
                }
                ([], Some(expand)) => &expand.keys[..],
                ([], None) => {
                    return self
                        .keyboard
                        .refuse(Why::other(format!("the dialog does not offer {wanted}")));
                }
                _ => {
                    let why = format!("the dialog offers {wanted} more than once; use the keys");
                    return self.keyboard.refuse(Why::other(why));
                }
            };
            self.press(keys)?;
            if !self.await_change(&dialog) {
                break;
            }
        }
        self.keyboard
            .refuse(Why::other("the dialog did not react to the keys"))
    }

    fn finish_pick(&mut self, choice: &Choice, dialog: &Dialog, is_set: bool) -> Attempt<()> {
        self.picked = Some(choice.clone());
        if is_set {
            return Ok(());
        }
        self.press(&choice.keys)?;
        if choice.meaning != Meaning::FreeText {
            self.await_change(dialog);
        }
        Ok(())
    }

    fn await_change(&mut self, before: &Dialog) -> bool {
        let has_changed = |keyboard: &mut Keyboard| {
            !keyboard
                .look_back()
                .is_ok_and(|scene| scene.dialog() == Some(before))
        };
        matches!(
            self.keyboard
                .until(TO_REACT, |keyboard| Ok(has_changed(keyboard).then_some(()))),
            Ok(Some(()))
        )
    }

    /// The scene that has taken the dialog's place, if one was seen.
    fn await_close(&mut self) -> Option<Scene> {
        let now = self.keyboard.now();
        let _ = self.keyboard.record(|session| {
            session.inputs.answered = Some(now);
            session.turn.step(&Input::Keyed, now);
        });
        let fingerprint = &self.fingerprint;
        let is_gone = |scene: &Scene| shown(scene, fingerprint).is_none();
        let gone = self.keyboard.await_scene(TO_REACT, is_gone).ok()??;
        self.keyboard.settle(&gone.screen).ok().filter(is_gone)
    }

    fn pick_meaning(&mut self, wanted: &str, meaning: Meaning) -> Attempt<()> {
        self.pick(wanted, |choice| choice.meaning == meaning, Ticks::Set)
    }

    fn write(&mut self, words: &str) -> Attempt<()> {
        let (before, _) = self.current()?;
        self.pick_meaning("an answer in words", Meaning::FreeText)?;
        self.keyboard.next_scene(&before)?;
        let (empty, _) = self.current()?;
        self.fresh = None;
        self.keyboard
            .paste(&text::flow(&text::typable(words)), Brackets::Always)?;
        self.keyboard.pause(
            empty
                .agent
                .as_ref()
                .map_or(Duration::ZERO, |agent| agent.typing.submit_delay),
        );
        self.keyboard
            .await_scene(TO_REACT, |scene| scene.screen != empty.screen)?;
        self.keyboard.next_scene(&empty)?;
        self.current()?;
        self.press(&[Key::Enter])
    }

    /// Returns any words that the dialog has no place for.
    fn fill(&mut self, ask: &Ask, answer: &Answer) -> Attempt<Option<String>> {
        let (_, dialog) = self.current()?;
        let takes_words = dialog.meaning(Meaning::FreeText).is_some();
        // A form that a hook announced is filled in whole; one known from the screen, a tap at a time.
        let is_whole_form = !matches!(ask, Ask::Dialog { .. });
        match answer {
            Answer::Allow if *ask == Ask::Confirm => self.pick_meaning("yes", Meaning::Submit)?,
            Answer::Allow => self.pick_meaning("allowing it once", Meaning::Allow)?,
            Answer::AllowSession => {
                self.pick_meaning("allowing it for the session", Meaning::AllowSession)?
            }
            Answer::Deny(Some(words)) if takes_words && ask.state() == State::Permission => {
                self.write(words)?
            }
            Answer::Deny(words) => {
                // Escape confirms in some menus, so there it is never pressed for a "no".
                if dialog.meaning(Meaning::Deny).is_none() && ask.state() != State::Menu {
                    self.press(&[Key::Escape])?;
                } else {
                    self.pick_meaning("a plain no", Meaning::Deny)?;
                }
                return Ok(words.clone());
            }
            Answer::Picks(picks) => {
                let ticks = if is_whole_form {
                    Ticks::Set
                } else {
                    Ticks::Toggle
                };
                for pick in picks {
                    for label in &pick.labels {
                        self.pick(
                            &format!("“{label}”"),
                            |choice| choice.label == *label,
                            ticks,
                        )?;
                    }
                    if let Some(words) = &pick.words {
                        let last_label = self.picked.take();
                        self.write(words)?;
                        self.picked = last_label;
                    }
                    if is_whole_form {
                        self.pick_meaning("a next field", Meaning::Submit)?;
                    }
                }
                if is_whole_form {
                    self.pick_meaning("sending the form", Meaning::Submit)?;
                }
            }
        }
        Ok(None)
    }
}

fn shown<'a>(scene: &'a Scene, fingerprint: &Digest) -> Option<&'a Dialog> {
    scene
        .dialog()
        .filter(|dialog| dialog.fingerprint() == *fingerprint)
}
