//! What a look does to a turn. The evidence is, best first: a waiting hook, the agent's own
//! status, and the screen.

use std::time::Duration;

use super::input::{Effect, Evidence, Shown};
use super::{Phase, SETTLE, Turn};
use crate::model::state::State;
use crate::model::time::Time;

/// How long after a Stop hook a screen is sure to show that another hook is still running.
const TO_SHOW_HOOKS: Duration = Duration::from_millis(150);
/// A finish that nothing has contradicted for this long stands.
const UNCONTRADICTED: Duration = Duration::from_secs(2);
/// A model names a conversation within this time of its prompt, which can be after a short turn.
const TO_NAME: Duration = Duration::from_secs(60);

/// What the agent is doing, apart from any dialog.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Activity {
    Working,
    /// By its own word, which needs no time to settle.
    SaysIdle,
    LooksIdle,
    Failed,
    Limited,
}

impl Turn {
    pub(super) fn look(&mut self, evidence: &Evidence, now: Time, effects: &mut Vec<Effect>) {
        let last_change = self.heard.max(Some(self.phase_at)).unwrap_or_default();
        if evidence.taken < last_change && last_change <= now {
            return;
        }
        let dialog = dialog_in(evidence);
        let activity = self.activity_in(evidence, now);
        self.judge_readability(evidence, dialog.is_some() || activity.is_some(), now);
        if !self.is_unreadable {
            self.follow_dialog(dialog, now);
        }
        if self.ending.is_some() {
            self.await_ending(evidence, activity, now, effects);
        }
        // Asked again, since what a status means depends on whether a finish is pending.
        if let Some(activity) = self
            .activity_in(evidence, now)
            .filter(|_| self.ending.is_none())
        {
            self.follow_activity(activity, evidence, now, effects);
        }
        if let Some(shown) = evidence
            .screen
            .as_ref()
            .filter(|shown| shown.state != State::Unknown)
        {
            self.follow_title(shown, now);
        }
        self.follow_stall(evidence.screen.as_ref(), now);
    }

    fn is_hook_fresh(&self, now: Time) -> bool {
        self.heard.is_some_and(|at| now.is_near(at, SETTLE))
    }

    fn activity_in(&self, evidence: &Evidence, now: Time) -> Option<Activity> {
        let shown = match evidence.screen.as_ref().map(|shown| shown.state) {
            Some(State::Working) => Some(Activity::Working),
            Some(State::Idle) => Some(Activity::LooksIdle),
            Some(State::Error) => Some(Activity::Failed),
            Some(State::Limited) => Some(Activity::Limited),
            _ => None,
        };
        let Some(status) = evidence.status else {
            return shown;
        };
        let is_older = status.since <= self.phase_at;
        let is_blind = self
            .ending
            .as_ref()
            .is_some_and(|ending| ending.is_status_blind);
        let is_in_trouble = matches!(self.phase, Phase::Failed | Phase::Limited);
        match status.state {
            // What keeps it busy is a subagent, or our own hook that holds the finished turn.
            State::Working if is_blind || (is_older && self.phase.is_at_rest()) => shown,
            State::Working => Some(Activity::Working),
            // An agent calls itself idle after an error too.
            State::Idle if matches!(shown, Some(Activity::Failed | Activity::Limited)) => shown,
            State::Idle if is_in_trouble => shown.filter(|shown| *shown == Activity::LooksIdle),
            State::Idle if self.ending.is_some() => Some(Activity::SaysIdle),
            State::Idle if is_older && now.is_near(self.phase_at, SETTLE) => None,
            State::Idle => Some(Activity::SaysIdle),
            _ => None,
        }
    }

    fn judge_readability(&mut self, evidence: &Evidence, says_something: bool, now: Time) {
        let is_lost = evidence.screen.is_some() && evidence.status.is_none() && !says_something;
        self.is_unreadable = is_lost && !self.is_hook_fresh(now);
        if !self.is_unreadable {
            self.guess = None;
        }
    }

    fn follow_dialog(&mut self, dialog: Option<State>, now: Time) {
        if dialog.is_some() && self.dialog.is_none() {
            self.dialogs = self.dialogs.wrapping_add(1);
        }
        self.dialog = dialog;
        if !matches!(dialog, Some(State::Permission | State::Question)) {
            return;
        }
        // Only a turn asks. With hooks, one that asks after the finish is a subagent.
        match self.phase {
            Phase::Submitted | Phase::Pausing | Phase::Stuck => self.enter(Phase::Working, now),
            Phase::Working => {}
            _ if self.has_hooks() => {}
            _ => self.begin(Phase::Working, now),
        }
    }

    fn await_ending(
        &mut self,
        evidence: &Evidence,
        activity: Option<Activity>,
        now: Time,
        effects: &mut Vec<Effect>,
    ) {
        let Some(ending) = &self.ending else { return };
        let is_asking = matches!(self.dialog, Some(State::Permission | State::Question));
        let has_begun_anew = !ending.is_status_blind
            && ending.dialogs == self.dialogs
            && evidence
                .status
                .is_some_and(|status| status.since > ending.at);
        let stands = match activity {
            Some(Activity::SaysIdle) => true,
            Some(Activity::Working) => has_begun_anew,
            Some(_) => !evidence.taken.is_near(ending.at, TO_SHOW_HOOKS),
            None if is_asking && !ending.is_status_blind => false,
            None => !now.is_near(ending.at, UNCONTRADICTED),
        };
        if !stands {
            return;
        }
        self.confirm_ending(now, effects);
        if activity == Some(Activity::Working) {
            self.begin(Phase::Working, now);
        }
    }

    fn follow_activity(
        &mut self,
        activity: Activity,
        evidence: &Evidence,
        now: Time,
        effects: &mut Vec<Effect>,
    ) {
        let is_own_word = evidence
            .status
            .is_some_and(|status| status.since > self.phase_at);
        let trails = !is_own_word && activity != Activity::SaysIdle && self.is_hook_fresh(now);
        let has_settled = !now.is_near(self.phase_at, SETTLE);
        match (activity, self.phase) {
            (Activity::Working, Phase::Working | Phase::Stuck) => {}
            (Activity::Working, Phase::Submitted | Phase::Pausing) => {
                self.enter(Phase::Working, now)
            }
            _ if trails => {}
            (Activity::Working, _) => self.begin(Phase::Working, now),
            // The screen still shows what it showed before our prompt.
            (_, Phase::Submitted) if !has_settled && activity != Activity::SaysIdle => {}
            (Activity::Failed, _) => self.see_failure(evidence, now, effects),
            (Activity::Limited, _) => self.enter(Phase::Limited, now),
            (_, Phase::Idle | Phase::Done) => {}
            (_, Phase::Starting | Phase::Failed | Phase::Limited) => self.enter(Phase::Idle, now),
            _ if self.dialog.is_some_and(|dialog| dialog != State::Menu) => {}
            (Activity::LooksIdle, Phase::Working | Phase::Stuck) => self.enter(Phase::Pausing, now),
            (Activity::LooksIdle, Phase::Pausing) if !has_settled => {}
            _ => self.end_unreported(now, effects),
        }
    }

    /// With hooks, a turn that ends without one was interrupted, and there is nothing to tell.
    fn end_unreported(&mut self, now: Time, effects: &mut Vec<Effect>) {
        if self.has_hooks() {
            self.enter(Phase::Idle, now);
            return;
        }
        self.enter(Phase::Done, now);
        if self.claim_announcement() {
            effects.push(Effect::Quiet);
        }
    }

    fn see_failure(&mut self, evidence: &Evidence, now: Time, effects: &mut Vec<Effect>) {
        self.enter(Phase::Failed, now);
        let words = evidence
            .screen
            .as_ref()
            .and_then(|shown| shown.trouble.clone());
        if let Some(words) = words
            && self.claim_announcement()
        {
            let conversation = self.conversation.clone();
            effects.push(Effect::Failed {
                words,
                conversation,
            });
        }
    }

    fn follow_title(&mut self, shown: &Shown, now: Time) {
        if self.conversation.is_none() {
            return;
        }
        let prompted = self
            .prompted
            .as_ref()
            .filter(|prompted| now.is_near(prompted.at, TO_NAME));
        // A menu can be the list from which another conversation is picked.
        if prompted.is_none() || shown.state == State::Menu {
            self.is_title_provisional = false;
        }
        let may_be_renamed = self.is_title_provisional || !self.phase.is_at_rest();
        let is_being_named = self.title.is_none() || (may_be_renamed && !self.shows_another);
        if let Some(title) = &shown.title
            && is_being_named
            && self.title.as_ref() != Some(&title.whole)
        {
            self.title = Some(title.whole.clone());
            self.is_title_provisional =
                prompted.is_some_and(|prompted| prompted.opening.as_ref() == Some(&title.opening));
        }
        let current = shown.title.as_ref().map(|title| &title.whole);
        self.shows_another = self.title.is_some() && self.title.as_ref() != current;
    }
}

fn dialog_in(evidence: &Evidence) -> Option<State> {
    let on_screen = evidence.screen.as_ref().map(|shown| shown.state);
    let in_status = evidence.status.map(|status| status.state);
    [evidence.waiting, on_screen, in_status]
        .into_iter()
        .flatten()
        .find(|state| state.is_dialog())
}
