//! The one way to a pane's keys. A `Keyboard` exists only once the caller's right and the action's
//! expectation have been checked under the pane's lock.

use std::time::Duration;

use super::check::{self, Needs};
use super::scene::Scene;
use crate::clock::pause_after;
use crate::control::focus::Focus;
use crate::control::rights;
use crate::model::{
    Caller, Delivery, Error, Expect, Failure, Input, Intent, Key, Left, Miss, Refusal, Result,
    Right, Screen, Session, Time, Why,
};
use crate::terminal::Brackets;

/// A screen that keys have not changed by then is not going to change.
const TO_REACT: Duration = Duration::from_millis(80);
/// One that keeps changing, as a spinner does, is not waited for longer than this.
const TO_REST: Duration = Duration::from_millis(240);
/// A redraw can come in pieces this far apart.
const BETWEEN_FRAMES: Duration = Duration::from_millis(60);

/// A session whose lock is held. An action that fails with `Failure::Refused` has sent nothing.
pub trait Seat {
    fn now(&self) -> Time;
    fn pause(&mut self, length: Duration);

    /// Fails unless the session's own process is what its pane stands for.
    fn look(&mut self) -> Result<Scene>;
    /// What has a plain terminal's keyboard, with no screen read.
    fn focus(&mut self) -> Focus;
    /// The owner is away, and has not typed in this pane.
    fn is_unattended(&mut self) -> bool;
    fn clients_may_approve(&self) -> bool;

    fn record(&mut self, change: &dyn Fn(&mut Session)) -> Result<()>;
    /// Called before the first byte of a text, which must not be typed again after a crash.
    fn begin(&mut self) -> Result<()>;
    /// Called just before a shell's Enter.
    fn watch_output(&mut self);

    fn press(&mut self, keys: &[Key]) -> Result<()>;
    fn paste(&mut self, text: &str, brackets: Brackets) -> Result<()>;
    /// Gives a prompt to an agent with no pane. `Queued` unless it is known to have been taken.
    fn hand_over(&mut self, text: &str) -> Result<Delivery>;
    fn close(&mut self) -> Result<()>;
}

pub type Attempt<T> = std::result::Result<T, Miss>;

pub trait Act {
    type Done;

    fn right(&self) -> Right {
        Right::Type
    }

    fn needs(&self, _scene: &Scene) -> Needs {
        Needs::Detail
    }

    fn perform(&self, keyboard: &mut Keyboard, scene: Scene) -> Attempt<Self::Done>;
}

/// Looks, checks the caller's right and what the intent expects, and only then acts.
pub fn perform<A: Act>(seat: &mut dyn Seat, intent: &Intent<A>) -> Attempt<A::Done> {
    let mut keyboard = Keyboard {
        seat,
        by: &intent.by,
        right: intent.act.right(),
        expects: &intent.aim.expects,
        left: Left::Nothing,
        there: None,
        place: None,
    };
    let scene = keyboard.look()?;
    keyboard.check(&scene, intent.act.needs(&scene))?;
    intent.act.perform(&mut keyboard, scene)
}

pub struct Keyboard<'a> {
    seat: &'a mut dyn Seat,
    by: &'a Caller,
    right: Right,
    expects: &'a Expect,
    left: Left,
    /// What the last look found.
    there: Option<Expect>,
    place: Option<Expect>,
}

impl Keyboard<'_> {
    pub fn by(&self) -> &Caller {
        self.by
    }

    /// The caller was shown the program or the question that has the keyboard, and is answering it.
    pub fn is_reply_to_job(&self) -> bool {
        matches!(self.expects, Expect::Job(_))
    }

    pub fn now(&self) -> Time {
        self.seat.now()
    }

    pub fn pause(&mut self, length: Duration) {
        self.seat.pause(length);
    }

    pub fn focus(&mut self) -> Focus {
        self.seat.focus()
    }

    pub fn refusal(&self, why: Why) -> Miss {
        let now = if let Why::Held { .. } = why {
            &self.place
        } else {
            &self.there
        };
        Miss::Refused(Refusal {
            why,
            left: self.left,
            now: now.clone(),
        })
    }

    pub fn refuse<T>(&self, why: Why) -> Attempt<T> {
        Err(self.refusal(why))
    }

    /// Turns the guard's or the table of rights' no into a refusal.
    pub fn allowed<T>(&self, verdict: std::result::Result<T, Why>) -> Attempt<T> {
        verdict.map_err(|why| self.refusal(why))
    }

    pub fn may(&self, right: Right, scene: &Scene) -> Attempt<()> {
        self.allowed(rights::check(
            self.by,
            right,
            Some(&scene.session),
            self.seat.clients_may_approve(),
        ))
    }

    /// Checks the intent again, after a step in which the scene could have changed.
    pub fn check(&mut self, scene: &Scene, needs: Needs) -> Attempt<()> {
        self.may(self.right, scene)?;
        match check::change(self.expects, scene, needs, || self.seat.is_unattended()) {
            Some(change) => self.refuse(Why::Changed(change)),
            None => Ok(()),
        }
    }

    /// For a look before the action is complete, whose failure stops it.
    pub fn look(&mut self) -> Attempt<Scene> {
        let scene = self
            .seat
            .look()
            .map_err(|error| self.refusal(Why::Error(error)))?;
        self.there = Some(scene.aim());
        self.place = Some(scene.place());
        Ok(scene)
    }

    /// For a look after the last key, whose failure proves nothing.
    pub fn look_back(&mut self) -> Result<Scene> {
        self.seat.look()
    }

    /// Tries until `attempt` has something. `None` after `limit`.
    pub fn until<T>(
        &mut self,
        limit: Duration,
        mut attempt: impl FnMut(&mut Self) -> Attempt<Option<T>>,
    ) -> Attempt<Option<T>> {
        let started = self.now();
        loop {
            let tried = self.now();
            let found = attempt(self)?;
            if found.is_some() || !self.now().is_near(started, limit) {
                return Ok(found);
            }
            // A look takes time of its own, which counts towards the pause.
            self.pause(pause_after(tried.since(started)).saturating_sub(self.now().since(tried)));
        }
    }

    /// The first scene that passes the test.
    pub fn await_scene(
        &mut self,
        limit: Duration,
        test: impl Fn(&Scene) -> bool,
    ) -> Attempt<Option<Scene>> {
        self.until(limit, |keyboard| Ok(Some(keyboard.look()?).filter(&test)))
    }

    /// The scene once the screen has changed from `before` and come to rest, or has had time to.
    pub fn settle(&mut self, before: &Screen) -> Result<Scene> {
        let started = self.now();
        let mut last = before.clone();
        let mut rests_at = started + TO_REACT;
        loop {
            let scene = self.seat.look()?;
            let now = self.now();
            if scene.screen != last {
                last.clone_from(&scene.screen);
                rests_at = now + BETWEEN_FRAMES;
            }
            if now >= rests_at || !now.is_near(started, TO_REST) {
                return Ok(scene);
            }
            self.pause(rests_at.since(now).min(Duration::from_millis(10)));
        }
    }

    /// As `settle`, between two steps.
    pub fn next_scene(&mut self, before: &Scene) -> Attempt<Scene> {
        self.settle(&before.screen)
            .map_err(|error| self.refusal(Why::Error(error)))
    }

    pub fn record(&mut self, change: impl Fn(&mut Session)) -> Attempt<()> {
        self.seat
            .record(&change)
            .map_err(|error| self.refusal(Why::Error(error)))
    }

    /// Tells the turn what we are doing. None of these inputs has an effect.
    pub fn tell(&mut self, input: &Input) -> Attempt<()> {
        let now = self.now();
        self.record(|session| drop(session.turn.step(input, now)))
    }

    pub fn press(&mut self, keys: &[Key]) -> Attempt<()> {
        self.seat.press(keys).map_err(|error| self.failure(error))
    }

    /// As `press`, for keys that are the action itself.
    pub fn press_counted(&mut self, keys: &[Key]) -> Attempt<()> {
        self.press(keys)?;
        let before = if let Left::Keys(count) = self.left {
            count
        } else {
            0
        };
        self.left = Left::Keys(before + keys.len());
        Ok(())
    }

    pub fn paste(&mut self, text: &str, brackets: Brackets) -> Attempt<()> {
        self.begin()?;
        self.seat
            .paste(text, brackets)
            .map_err(|error| self.failure(error))?;
        self.left = Left::InTheBox;
        Ok(())
    }

    /// As `paste`, for a text that goes key by key.
    pub fn type_keys(&mut self, keys: &[Key]) -> Attempt<()> {
        self.begin()?;
        self.press(keys)?;
        self.left = Left::InTheBox;
        Ok(())
    }

    pub fn note_erased(&mut self) {
        self.left = Left::Nothing;
    }

    pub fn enter_line(&mut self) -> Attempt<()> {
        self.seat.watch_output();
        self.press(&[Key::Enter])
    }

    pub fn hand_over(&mut self, text: &str) -> Attempt<Delivery> {
        self.begin()?;
        self.seat
            .hand_over(text)
            .map_err(|error| self.failure(error))
    }

    pub fn close(&mut self) -> Attempt<()> {
        self.seat.close().map_err(|error| self.failure(error))
    }

    fn begin(&mut self) -> Attempt<()> {
        if self.left != Left::Nothing {
            return Ok(());
        }
        self.seat
            .begin()
            .map_err(|error| self.refusal(Why::Error(error)))
    }

    /// Only the terminal's own no shows that nothing arrived.
    fn failure(&self, error: Error) -> Miss {
        match error.kind {
            Failure::Refused => self.refusal(Why::Error(error)),
            _ => Miss::Unknown(error.message),
        }
    }
}
