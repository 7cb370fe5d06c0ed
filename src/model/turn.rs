//! An agent's turn, as one state machine. Nothing else writes an agent's state, and the clock is
//! passed in.

mod evidence;
mod hooks;
mod input;
mod stall;
#[cfg(test)]
mod traces;

use std::time::Duration;

pub use input::{Effect, Evidence, Heard, Input, Shown, Status, Title};
use serde::{Deserialize, Serialize};

use super::event::Task;
use super::ids::{AnswerId, ConversationId, Digest, TurnId};
use super::state::{Resume, State};
use super::time::Time;

/// A screen trails the hooks, and can look idle between two steps of a turn, for this long.
const SETTLE: Duration = Duration::from_millis(1200);
/// A prompt that is heard this soon after we pressed Enter is the one that we typed.
const OWN_PROMPT: Duration = Duration::from_secs(20);
const GRANTED_ROUNDS: u32 = 3;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Phase {
    #[default]
    Starting,
    Idle,
    /// Our prompt has left the input box, and nothing shows work yet.
    Submitted,
    Working,
    Stuck,
    /// It looks at rest, and no hook has said that the turn is over.
    Pausing,
    /// At rest, with an answer that nobody has seen.
    Done,
    Failed,
    Limited,
}

impl Phase {
    fn is_at_work(self) -> bool {
        matches!(self, Self::Submitted | Self::Working | Self::Stuck)
    }

    fn is_at_rest(self) -> bool {
        matches!(self, Self::Idle | Self::Done | Self::Failed | Self::Limited)
    }
}

/// A Stop hook has fired. Someone else's hook may yet send the agent back to work.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
struct Ending {
    at: Time,
    answer: AnswerId,
    /// The agent's own name for the turn.
    key: Option<Digest>,
    started: Option<Time>,
    /// It has left work of its own running.
    goes_on: bool,
    /// A subagent keeps the agent's status busy, so only the screen can show the end.
    is_status_blind: bool,
    /// The count of dialogs at the time. A later one changes the status too.
    dialogs: u32,
}

/// A stop at a usage limit.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stall {
    pub noticed: Time,
    pub resets_at: Option<Time>,
    pub resume: Resume,
}

/// The last prompt that a hook reported.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
struct Prompted {
    at: Time,
    words: Digest,
    #[serde(default)]
    opening: Option<Digest>,
}

/// The owner's "Keep going".
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
struct Grant {
    /// The words that go with the tap, until they have been heard. They are no new prompt.
    first: Option<Digest>,
    rounds: u32,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Turn {
    conversation: Option<ConversationId>,
    /// What the same conversation was called before it moved to another process.
    moved_from: Option<ConversationId>,
    /// The name that the pane's title gave the conversation during its last turn.
    title: Option<Digest>,
    /// That name is only the start of a prompt, and the agent may yet replace it.
    is_title_provisional: bool,
    /// The title has changed since, so the pane has been switched to another conversation.
    shows_another: bool,

    id: TurnId,
    phase: Phase,
    phase_at: Time,
    /// When `state()` last changed.
    since: Time,
    /// The last turn whose end was announced.
    announced: Option<TurnId>,
    ending: Option<Ending>,
    /// A prompt waits in the agent's own queue, and will start the next turn by itself.
    has_follower: bool,
    /// Background work as of the last finish, and the part of it that no longer makes a turn
    /// unfinished.
    tasks: Vec<Task>,
    old_tasks: Vec<String>,

    dialog: Option<State>,
    /// Counts dialogs, to tell apart two that look the same.
    dialogs: u32,
    is_unreadable: bool,
    /// What the optional classifier made of a screen that the rules could not read.
    guess: Option<State>,

    /// When a hook last said what the agent is doing.
    heard: Option<Time>,
    prompted: Option<Prompted>,
    /// When we last pressed a key that could start or end something.
    sent: Option<Time>,
    /// When we last prompted it with nobody asking us to.
    nudged: Option<Time>,

    stall: Option<Stall>,
    /// Automatic resumes and continuations since a person last spoke.
    resumes: u32,
    continues: u32,
    grant: Option<Grant>,
    /// Replies in a row that went in through a held end of turn.
    replies: u32,
}

impl Turn {
    pub fn new(now: Time) -> Self {
        Self {
            since: now,
            ..Self::default()
        }
    }

    pub fn step(&mut self, input: &Input, now: Time) -> Vec<Effect> {
        let before = self.state();
        let mut effects = Vec::new();
        if self.phase.is_at_rest() && !now.is_near(self.phase_at, SETTLE) {
            self.has_follower = false;
        }
        match input {
            Input::Hook(heard) => self.hear(heard, now, &mut effects),
            Input::Look(evidence) => self.look(evidence, now, &mut effects),
            Input::Sending { is_automatic } => {
                self.sent = Some(now);
                self.nudged = is_automatic.then_some(now);
                self.stall = None;
            }
            Input::Submitted => self.note_submitted(now),
            Input::Replied => {
                self.begin(Phase::Working, now);
                self.replies += 1;
            }
            Input::Keyed => {
                self.sent = Some(now);
                if self.dialog.is_some() {
                    self.dialogs = self.dialogs.wrapping_add(1);
                }
            }
            Input::Seen if self.phase == Phase::Done => self.phase = Phase::Idle,
            Input::Still if self.phase == Phase::Working && self.dialog.is_none() => {
                self.phase = Phase::Stuck;
                effects.push(Effect::Stuck);
            }
            Input::Progress if self.phase == Phase::Stuck => self.phase = Phase::Working,
            Input::Guess(guess) if self.is_unreadable && self.guess != *guess => {
                self.guess = *guess;
                if guess.is_some_and(|state| state.needs_person() || state == State::Limited) {
                    effects.push(Effect::NeedsDesk);
                }
            }
            Input::Seen | Input::Still | Input::Progress | Input::Guess(_) => {}
            Input::Continuing => {
                self.continues += 1;
                if let Some(grant) = &mut self.grant {
                    grant.rounds = grant.rounds.saturating_sub(1);
                }
            }
            Input::KeepGoing { after, words } if *after == self.id => {
                self.grant = Some(Grant {
                    first: Some(words.clone()),
                    rounds: GRANTED_ROUNDS,
                });
            }
            Input::KeepGoing { .. } => {}
            Input::Resume(resume) => self.plan_resume(*resume),
            Input::Moved => self.moved_from = self.conversation.take(),
            Input::Gone => {
                self.abandon_follower(&mut effects);
                self.confirm_ending(now, &mut effects);
            }
        }
        if self.state() != before {
            self.since = now;
        }
        effects
    }

    pub fn state(&self) -> State {
        if self.is_unreadable {
            return self.guess.unwrap_or(State::Unknown);
        }
        if let Some(dialog) = self.dialog {
            return dialog;
        }
        match self.phase {
            Phase::Starting => State::Unknown,
            Phase::Pausing if self.has_hooks() => State::Idle,
            Phase::Pausing | Phase::Done => State::Done,
            Phase::Idle => State::Idle,
            Phase::Submitted | Phase::Working => State::Working,
            Phase::Stuck => State::Stuck,
            Phase::Failed => State::Error,
            Phase::Limited => State::Limited,
        }
    }

    /// When it should be looked at again, because time alone may change it by then.
    pub fn next_deadline(&self, now: Time) -> Option<Time> {
        if let Some(ending) = &self.ending {
            // Most ends are confirmed within a frame or two. A slow hook can take minutes.
            let pause = (now.since(ending.at) / 4).clamp(Duration::from_millis(10), SETTLE);
            return Some(now + pause);
        }
        let is_passing = matches!(self.phase, Phase::Submitted | Phase::Pausing);
        let due = self.phase_at + SETTLE;
        (is_passing && due > now).then_some(due)
    }

    /// Whether the turn that the last send started is over, or waits for a person.
    pub fn is_over(&self, now: Time) -> bool {
        if self.state().is_dialog() {
            return true;
        }
        if self.is_unreadable {
            return self.guess.is_some_and(|guess| !guess.is_busy());
        }
        let is_untouched = self.sent.is_none_or(|sent| {
            !now.is_near(sent, SETTLE) || (self.phase_at > sent && self.phase != Phase::Idle)
        });
        let may_go_on = self.has_follower && now.is_near(self.phase_at, SETTLE);
        self.phase.is_at_rest() && is_untouched && !may_go_on
    }

    pub fn id(&self) -> TurnId {
        self.id
    }

    pub fn since(&self) -> Time {
        self.since
    }

    /// When a hook or a change of state last showed that something was going on.
    pub fn last_event(&self) -> Time {
        self.heard.map_or(self.since, |heard| heard.max(self.since))
    }

    /// The conversation that text would reach, if that is known.
    pub fn conversation(&self) -> Option<&ConversationId> {
        let known = self.conversation.as_ref().or(self.moved_from.as_ref());
        known.filter(|_| !self.shows_another)
    }

    pub fn is_in(&self, conversation: &ConversationId) -> bool {
        let wanted = Some(conversation);
        let is_same = self.conversation.as_ref() == wanted || self.moved_from.as_ref() == wanted;
        is_same && !self.shows_another
    }

    pub fn has_hooks(&self) -> bool {
        self.heard.is_some()
    }

    pub fn is_at_work(&self) -> bool {
        self.phase.is_at_work()
    }

    /// At work by the agent's own evidence, and not only because we have just prompted it.
    pub fn is_known_to_work(&self) -> bool {
        matches!(self.phase, Phase::Working | Phase::Stuck)
    }

    pub fn is_at_rest(&self) -> bool {
        self.phase.is_at_rest()
    }

    pub fn is_pausing(&self) -> bool {
        self.phase == Phase::Pausing
    }

    pub fn has_follower(&self) -> bool {
        self.has_follower
    }

    pub fn is_ending(&self) -> bool {
        self.ending.is_some()
    }

    pub fn was_announced(&self, turn: TurnId) -> bool {
        self.announced >= Some(turn)
    }

    pub fn is_guessed(&self) -> bool {
        self.guess.is_some()
    }

    /// When the answer came that nobody has seen.
    pub fn unseen_since(&self) -> Option<Time> {
        (self.phase == Phase::Done).then_some(self.phase_at)
    }

    pub fn dialog_count(&self) -> u32 {
        self.dialogs
    }

    pub fn sent(&self) -> Option<Time> {
        self.sent
    }

    pub fn prompted_at(&self) -> Option<Time> {
        self.prompted.as_ref().map(|prompted| prompted.at)
    }

    pub fn was_last_prompted_with(&self, words: &str) -> bool {
        let words = Digest::of_words(words);
        self.prompted
            .as_ref()
            .is_some_and(|prompted| prompted.words == words)
    }

    pub fn continues(&self) -> u32 {
        self.continues
    }

    pub fn has_grant(&self) -> bool {
        self.grant.is_some()
    }

    pub fn may_keep_going(&self) -> bool {
        self.grant
            .as_ref()
            .is_some_and(|grant| grant.rounds > 0 && grant.first.is_none())
    }

    pub fn replies(&self) -> u32 {
        self.replies
    }

    fn enter(&mut self, phase: Phase, now: Time) {
        if self.phase != phase {
            self.phase = phase;
            self.phase_at = now;
        }
    }

    fn begin(&mut self, phase: Phase, now: Time) {
        self.id = self.id.next();
        self.phase = phase;
        self.phase_at = now;
    }

    /// Says whether this turn's end is still to be announced, and counts it as announced.
    fn claim_announcement(&mut self) -> bool {
        self.announced.replace(self.id) != Some(self.id)
    }

    fn note_submitted(&mut self, now: Time) {
        let was_heard = self.sent.is_some() && self.prompted_at() >= self.sent;
        if was_heard {
            return;
        }
        if self.is_known_to_work() {
            // Work that began after our Enter is our own turn, seen early.
            self.has_follower |= Some(self.phase_at) < self.sent;
        } else if Some(self.phase_at) <= self.sent {
            self.begin(Phase::Submitted, now);
        }
    }

    fn confirm_ending(&mut self, now: Time, effects: &mut Vec<Effect>) {
        let Some(ending) = self.ending.take() else {
            return;
        };
        self.claim_announcement();
        let phase = match (ending.goes_on, ending.is_status_blind) {
            (true, true) => Phase::Working,
            (true, false) => Phase::Idle,
            (false, _) => Phase::Done,
        };
        self.enter(phase, now);
        effects.push(Effect::Finished {
            answer: ending.answer,
            conversation: self.conversation.clone(),
            started: ending.started,
            goes_on: ending.goes_on,
        });
    }

    fn abandon_follower(&mut self, effects: &mut Vec<Effect>) {
        if std::mem::take(&mut self.has_follower) && self.is_at_work() && self.sent.is_some() {
            effects.push(Effect::Abandoned);
        }
    }

    fn plan_resume(&mut self, resume: Resume) {
        let Some(stall) = &mut self.stall else { return };
        stall.resume = resume;
        if resume == Resume::Tried {
            self.resumes += 1;
        }
    }
}
