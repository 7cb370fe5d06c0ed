//! What each hook event does to a turn.

use std::time::Duration;

use super::input::{Effect, Heard};
use super::{Ending, OWN_PROMPT, Phase, Prompted, Turn};
use crate::model::event::{Event, Finish};
use crate::model::ids::Digest;
use crate::model::state::Resume;
use crate::model::time::Time;

/// Claude Code can start a conversation just after the first prompt has been typed.
const LATE_START: Duration = Duration::from_secs(1);

impl Turn {
    pub(super) fn hear(&mut self, heard: &Heard, now: Time, effects: &mut Vec<Effect>) {
        if self.is_foreign(heard) {
            effects.extend(foreign_news(heard));
            return;
        }
        if *heard.event == Event::Ended {
            self.abandon_follower(effects);
        }
        self.judge_ending(heard, now, effects);
        self.follow_conversation(heard);
        match heard.event {
            Event::Started if self.has_just_begun(now) => {}
            Event::Started if self.phase == Phase::Done => {}
            Event::Started | Event::Stopped | Event::Ended => {
                self.dialog = None;
                if self.phase != Phase::Done {
                    self.enter(Phase::Idle, now);
                }
            }
            Event::Prompted { text, by_machine } => self.hear_prompt(text, *by_machine, now),
            Event::Asks(prompt, _) => {
                self.dialog = Some(prompt.ask.state());
                self.dialogs = self.dialogs.wrapping_add(1);
                if prompt.subagent.is_none() {
                    self.work(now);
                }
            }
            Event::NeedsDesk(_) => self.work(now),
            Event::Finished(finish) => self.hear_finish(finish, heard, now, effects),
            Event::Failed(words) => self.hear_failure(words, now, effects),
            Event::Limited { resets_at, resume } => {
                self.dialog = None;
                self.note_stall(*resets_at, *resume, now);
                self.enter(Phase::Limited, now);
            }
            Event::GaveUp => {
                if self
                    .stall
                    .as_ref()
                    .is_some_and(|stall| stall.resume == Resume::ByItself)
                {
                    self.plan_resume(Resume::Ours);
                }
                return;
            }
            // These come thick and fast. Changing nothing saves the hook a write.
            Event::Settled { .. } | Event::BatchEnded { .. } if self.has_hooks() => return,
            Event::Settled { .. } | Event::BatchEnded { .. } => self.work(now),
            Event::Prepares { .. } | Event::Ignored => return,
        }
        self.heard = Some(now);
        self.is_unreadable = false;
        self.guess = None;
    }

    /// Whether it comes from a conversation that this process carries and does not show.
    fn is_foreign(&self, heard: &Heard) -> bool {
        let switches = matches!(heard.event, Event::Started | Event::Prompted { .. });
        let both = heard.conversation.as_ref().zip(self.conversation.as_ref());
        !switches && both.is_some_and(|(theirs, ours)| theirs != ours)
    }

    fn follow_conversation(&mut self, heard: &Heard) {
        let Some(conversation) = &heard.conversation else {
            return;
        };
        if self
            .conversation
            .as_ref()
            .is_some_and(|ours| ours != conversation)
        {
            self.moved_from = None;
        }
        if self.conversation.as_ref() != Some(conversation) {
            self.conversation = Some(conversation.clone());
            self.grant = None;
            self.title = None;
            self.shows_another = false;
        }
        if matches!(heard.event, Event::Prompted { .. }) {
            self.shows_another = false;
        }
    }

    /// Any later event can show whether a finish stood, or was overruled.
    fn judge_ending(&mut self, heard: &Heard, now: Time, effects: &mut Vec<Effect>) {
        let Some(ending) = &self.ending else { return };
        let is_same_turn = heard
            .key
            .as_ref()
            .zip(ending.key.as_ref())
            .map(|(new, old)| new == old);
        let is_another_conversation =
            heard.conversation.is_some() && heard.conversation != self.conversation;
        let stood = match heard.event {
            event if event.is_of_subagent() => return,
            Event::Prepares { .. } | Event::Ignored | Event::GaveUp => return,
            Event::Finished(finish) => !finish.is_repeat,
            Event::Started | Event::Ended => true,
            _ if is_another_conversation || is_same_turn == Some(false) => true,
            // A queued prompt carries the running turn's name.
            Event::Prompted { .. } => return,
            _ if is_same_turn == Some(true) => false,
            // With no names, only the next finish can tell. An answer is never dropped on a guess.
            Event::Asks(..) | Event::NeedsDesk(_) => return,
            Event::Settled { .. } | Event::BatchEnded { .. } => return,
            Event::Stopped | Event::Failed(_) | Event::Limited { .. } => true,
        };
        if stood {
            self.confirm_ending(now, effects);
        } else {
            effects.push(Effect::Discard(ending.answer.clone()));
            self.ending = None;
        }
    }

    fn has_just_begun(&self, now: Time) -> bool {
        self.phase == Phase::Submitted
            || self
                .prompted_at()
                .is_some_and(|at| now.is_near(at, LATE_START))
    }

    fn work(&mut self, now: Time) {
        if self.phase.is_at_rest() || self.phase == Phase::Starting {
            self.begin(Phase::Working, now);
        } else {
            self.enter(Phase::Working, now);
        }
    }

    fn hear_prompt(&mut self, text: &str, by_machine: bool, now: Time) {
        let is_ours = self
            .nudged
            .take()
            .is_some_and(|at| now.is_near(at, OWN_PROMPT));
        if !is_ours && !by_machine {
            let first = self.grant.as_mut().and_then(|grant| grant.first.take());
            if first != Some(Digest::of_words(text)) {
                self.grant = None;
            }
            self.continues = 0;
            self.resumes = 0;
            self.old_tasks = self.tasks.iter().map(|task| task.id.clone()).collect();
        }
        self.has_follower |= self.is_known_to_work() && self.has_hooks();
        self.prompted = Some(Prompted {
            at: now,
            words: Digest::of_words(text),
            opening: Some(Digest::of_opening(text)),
        });
        self.stall = None;
        self.replies = 0;
        self.dialog = None;
        if self.phase == Phase::Submitted || self.ending.is_some() {
            self.enter(Phase::Working, now);
        } else {
            self.begin(Phase::Working, now);
        }
    }

    fn hear_finish(
        &mut self,
        finish: &Finish,
        heard: &Heard,
        now: Time,
        effects: &mut Vec<Effect>,
    ) {
        if self.announced == Some(self.id) {
            // A prompt from the agent's own queue starts its turn with no hook.
            self.begin(Phase::Working, now);
        }
        self.enter(Phase::Working, now);
        self.dialog = None;
        self.stall = None;
        self.resumes = 0;
        // A shell command is news once. A subagent's work is awaited until a person moves on.
        if !finish.is_repeat {
            let shells = self.tasks.iter().filter(|task| !task.is_subagent);
            self.old_tasks.extend(shells.map(|task| task.id.clone()));
            self.old_tasks
                .retain(|id| finish.tasks.iter().any(|task| task.id == *id));
            self.old_tasks.sort();
            self.old_tasks.dedup();
        }
        self.tasks.clone_from(&finish.tasks);
        self.ending = Some(Ending {
            at: now,
            answer: heard.answer.clone(),
            key: heard.key.clone(),
            started: self.prompted_at(),
            dialogs: self.dialogs,
            goes_on: self
                .tasks
                .iter()
                .any(|task| !self.old_tasks.contains(&task.id)),
            is_status_blind: self.tasks.iter().any(|task| task.is_subagent),
        });
        if !heard.can_confirm {
            self.confirm_ending(now, effects);
        }
    }

    fn hear_failure(&mut self, words: &str, now: Time, effects: &mut Vec<Effect>) {
        self.dialog = None;
        if self.phase != Phase::Failed && self.announced == Some(self.id) {
            self.begin(Phase::Failed, now);
        }
        self.enter(Phase::Failed, now);
        if self.claim_announcement() {
            let conversation = self.conversation.clone();
            effects.push(Effect::Failed {
                words: words.to_owned(),
                conversation,
            });
        }
    }
}

/// The owner still hears how another conversation's turn ended.
fn foreign_news(heard: &Heard) -> Option<Effect> {
    let conversation = heard.conversation.clone();
    match heard.event {
        Event::Finished(_) => Some(Effect::Finished {
            answer: heard.answer.clone(),
            conversation,
            started: None,
            goes_on: false,
        }),
        Event::Failed(words) => Some(Effect::Failed {
            words: words.clone(),
            conversation,
        }),
        _ => None,
    }
}
