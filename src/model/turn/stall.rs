//! A turn that has stopped at a usage limit, and when it is to be resumed.

use std::time::Duration;

use super::input::Shown;
use super::{Phase, Stall, Turn};
use crate::model::state::{Resume, State};
use crate::model::time::Time;

const AFTER_RESET: Duration = Duration::from_secs(60);
/// An agent that says it will resume has been seen to take 80 s. It gets far longer.
const AGENTS_CHANCE: Duration = Duration::from_secs(300);
/// A limit's message leaves the screen for a moment as the agent redraws or retries.
const TO_MOVE_ON: Duration = Duration::from_secs(5);
const MOST_RESUMES: u32 = 3;

impl Turn {
    pub fn stall(&self) -> Option<&Stall> {
        self.stall.as_ref()
    }

    /// When we are to type the continuation, if we are.
    pub fn resumes_at(&self) -> Option<Time> {
        let stall = self
            .stall
            .as_ref()
            .filter(|_| self.resumes < MOST_RESUMES)?;
        let wait = match stall.resume {
            Resume::Ours => AFTER_RESET,
            Resume::ByItself => AGENTS_CHANCE,
            Resume::Cancelled | Resume::Tried => return None,
        };
        // A limit that names a time gone by, again and again, must not use up the tries at once.
        Some((stall.resets_at? + wait).max(stall.noticed + AFTER_RESET * self.resumes))
    }

    pub(super) fn note_stall(&mut self, resets_at: Option<Time>, resume: Resume, now: Time) {
        let stall = self.stall.get_or_insert(Stall {
            noticed: now,
            resets_at,
            resume,
        });
        // A hook's time is exact, where the screen's may be rounded.
        stall.resets_at = resets_at.or(stall.resets_at);
    }

    pub(super) fn follow_stall(&mut self, shown: Option<&Shown>, now: Time) {
        if self.phase != Phase::Limited {
            let works_unhooked = self.phase.is_at_work() && !self.has_hooks();
            if works_unhooked || !now.is_near(self.phase_at, TO_MOVE_ON) {
                self.stall = None;
            }
            return;
        }
        let Some(shown) = shown.filter(|shown| shown.state == State::Limited) else {
            return;
        };
        if self
            .stall
            .as_ref()
            .is_none_or(|stall| stall.resets_at.is_none())
        {
            self.note_stall(shown.resets_at, shown.resume, now);
        }
        let Some(stall) = &mut self.stall else { return };
        // Around the reset the agent's promise leaves the screen a moment before it acts on it.
        let has_reset = stall.resets_at.is_some_and(|reset| now >= reset);
        stall.resume = match (stall.resume, shown.resume) {
            (kept @ (Resume::Cancelled | Resume::Tried), _) => kept,
            (Resume::ByItself, Resume::Ours) if has_reset && !shown.has_menu => Resume::ByItself,
            (_, said) => said,
        };
    }
}
