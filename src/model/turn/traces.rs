//! What a turn makes of events and looks, with a clock that only the test moves.

use std::time::Duration;

use super::{Effect, Evidence, Heard, Input, Shown, Status, Title, Turn};
use crate::model::event::{Event, Finish, Task, Wait};
use crate::model::ids::{AnswerId, ConversationId};
use crate::model::request::{Prompt, Subject};
use crate::model::state::{Resume, State};
use crate::model::time::Time;

const MINUTE: u64 = 60_000;

struct Trace {
    turn: Turn,
    now: Time,
    conversation: &'static str,
    status: Option<Status>,
    effects: Vec<Effect>,
}

impl Trace {
    /// An agent at rest that no hook has been heard from.
    fn unhooked() -> Self {
        let now = Time(1_000_000);
        let mut trace = Self {
            turn: Turn::new(now),
            now,
            conversation: "first",
            status: None,
            effects: Vec::new(),
        };
        trace.look(State::Idle).pass(MINUTE);
        trace
    }

    fn working() -> Self {
        let mut trace = Self::unhooked();
        trace
            .hook(Event::prompted("go"))
            .pass(2000)
            .look(State::Working);
        trace
    }

    /// At a limit that resets in an hour.
    fn limited(resume: Resume) -> Self {
        let mut trace = Self::working();
        trace.hit_limit(resume);
        trace
    }

    fn step(&mut self, input: &Input) -> &mut Self {
        self.pass(1);
        self.effects.extend(self.turn.step(input, self.now));
        self
    }

    fn pass(&mut self, millis: u64) -> &mut Self {
        self.now = self.now + Duration::from_millis(millis);
        self
    }

    fn hook(&mut self, event: Event) -> &mut Self {
        let message = if let Event::Finished(finish) = &event {
            finish.message.clone()
        } else {
            String::new()
        };
        self.step(&Input::Hook(Heard {
            event: &event,
            conversation: Some(ConversationId(self.conversation.into())),
            key: None,
            answer: AnswerId(message),
            can_confirm: true,
        }))
    }

    fn stop(&mut self, message: &str) -> &mut Self {
        self.hook(Event::Finished(Finish {
            message: message.into(),
            ..Finish::default()
        }))
    }

    fn stop_again(&mut self, message: &str) -> &mut Self {
        self.hook(Event::Finished(Finish {
            message: message.into(),
            is_repeat: true,
            ..Finish::default()
        }))
    }

    fn stop_leaving(&mut self, id: &str, is_subagent: bool) -> &mut Self {
        self.hook(Event::Finished(Finish {
            tasks: vec![Task {
                id: id.into(),
                is_subagent,
            }],
            ..Finish::default()
        }))
    }

    fn ask(&mut self) -> &mut Self {
        self.hook(Event::Asks(
            Prompt::permission("Bash", Subject::Command, "make"),
            Wait::Races,
        ))
    }

    fn hit_limit(&mut self, resume: Resume) -> &mut Self {
        self.hook(Event::Limited {
            resets_at: Some(self.now + Duration::from_millis(60 * MINUTE)),
            resume,
        })
    }

    fn says(&mut self, state: State) -> &mut Self {
        self.pass(1);
        self.status = Some(Status {
            state,
            since: self.now,
        });
        self
    }

    fn see(&mut self, shown: Shown) -> &mut Self {
        self.step(&Input::Look(Evidence {
            taken: self.now,
            waiting: None,
            status: self.status,
            screen: Some(shown),
        }))
    }

    fn look(&mut self, state: State) -> &mut Self {
        self.see(Shown::new(state))
    }

    /// Long enough for a screen to be believed.
    fn rest(&mut self) -> &mut Self {
        self.pass(2000)
            .look(State::Idle)
            .pass(2000)
            .look(State::Idle)
    }

    fn announced(&self) -> Vec<&str> {
        let messages = self.effects.iter().filter_map(|effect| match effect {
            Effect::Finished { answer, .. } => Some(&answer.0[..]),
            _ => None,
        });
        messages.collect()
    }

    fn goes_on(&self) -> Vec<bool> {
        let flags = self.effects.iter().filter_map(|effect| match effect {
            Effect::Finished { goes_on, .. } => Some(*goes_on),
            _ => None,
        });
        flags.collect()
    }

    fn minutes_to_resume(&self) -> Option<u64> {
        self.turn
            .resumes_at()
            .map(|at| (at.since(self.now).as_secs() + 30) / 60)
    }
}

#[test]
fn a_finish_is_announced_once_the_agent_rests() {
    let mut trace = Trace::working();
    trace.stop("done").look(State::Working);
    assert_eq!(trace.announced(), [""; 0]);
    trace.rest();
    assert_eq!(trace.announced(), ["done"]);
    assert_eq!(trace.turn.state(), State::Done);
}

#[test]
fn a_finish_that_another_hook_overrules_is_never_announced() {
    let mut trace = Trace::working();
    trace
        .says(State::Working)
        .stop("first")
        .pass(MINUTE)
        .look(State::Working);
    trace.stop_again("second").pass(MINUTE).look(State::Working);
    assert!(!trace.turn.is_over(trace.now));
    trace.stop_again("last").says(State::Idle).look(State::Idle);
    assert_eq!(trace.announced(), ["last"]);
}

#[test]
fn a_dialog_after_an_overruled_finish_does_not_pass_for_a_new_turn() {
    let mut trace = Trace::working();
    trace
        .says(State::Working)
        .stop("first")
        .ask()
        .says(State::Permission);
    trace.says(State::Working).pass(2000).look(State::Working);
    trace.stop_again("last").says(State::Idle).look(State::Idle);
    assert_eq!(trace.announced(), ["last"]);
}

#[test]
fn two_turns_with_no_look_between_them_are_both_announced() {
    let mut trace = Trace::working();
    trace
        .stop("one")
        .hook(Event::prompted("next"))
        .stop("two")
        .rest();
    assert_eq!(trace.announced(), ["one", "two"]);
}

#[test]
fn a_finish_is_announced_if_the_agent_exits_at_once() {
    let mut trace = Trace::working();
    trace.stop("done").step(&Input::Gone);
    assert_eq!(trace.announced(), ["done"]);
}

#[test]
fn an_interrupted_turn_is_no_news() {
    let mut trace = Trace::working();
    trace.rest();
    assert_eq!(trace.turn.state(), State::Idle);
    assert_eq!(trace.effects, []);
}

#[test]
fn with_no_hooks_a_turn_ends_only_after_its_screen_has_rested() {
    let mut trace = Trace::unhooked();
    trace
        .look(State::Working)
        .look(State::Idle)
        .pass(300)
        .look(State::Working);
    assert_eq!(trace.effects, []);
    trace.rest().rest();
    assert_eq!(trace.effects, [Effect::Quiet]);
}

#[test]
fn a_prompt_that_has_just_gone_in_is_not_over() {
    let mut trace = Trace::unhooked();
    trace
        .step(&Input::Sending {
            is_automatic: false,
        })
        .step(&Input::Submitted)
        .look(State::Idle);
    assert!(!trace.turn.is_over(trace.now));
}

#[test]
fn a_look_that_was_taken_before_a_hook_changes_nothing() {
    let mut trace = Trace::working();
    let taken = trace.now;
    trace.pass(10).ask().pass(5000);
    trace.step(&Input::Look(Evidence {
        taken,
        screen: Some(Shown::new(State::Idle)),
        ..Evidence::default()
    }));
    assert_eq!(trace.turn.state(), State::Permission);
}

#[test]
fn a_server_from_an_earlier_turn_does_not_keep_later_ones_unfinished() {
    let mut trace = Trace::working();
    trace.stop_leaving("server", false).rest();
    trace
        .hook(Event::prompted("next"))
        .stop_leaving("server", false)
        .rest();
    assert_eq!(trace.goes_on(), [true, false]);
}

#[test]
fn a_subagent_in_the_background_keeps_its_turn_unfinished() {
    let mut trace = Trace::working();
    trace
        .says(State::Working)
        .stop_leaving("helper", true)
        .pass(500)
        .look(State::Idle);
    assert_eq!(trace.goes_on(), [true]);
    assert_eq!(trace.turn.state(), State::Working);
}

#[test]
fn a_failure_that_is_both_heard_and_seen_is_announced_once() {
    let mut trace = Trace::working();
    trace.hook(Event::Failed("overloaded".into())).pass(2000);
    trace.see(Shown {
        trouble: Some("API Error".into()),
        ..Shown::new(State::Error)
    });
    assert_eq!(trace.effects.len(), 1);
}

#[test]
fn a_still_screen_is_announced_once_and_progress_ends_that() {
    let mut trace = Trace::working();
    trace.step(&Input::Still).step(&Input::Still);
    assert_eq!(trace.effects, [Effect::Stuck]);
    trace.step(&Input::Progress);
    assert_eq!(trace.turn.state(), State::Working);
}

#[test]
fn a_resumed_conversation_is_another_one() {
    let mut trace = Trace::working();
    trace.stop("done").rest();
    trace.conversation = "second";
    trace.hook(Event::Started);
    assert!(!trace.turn.is_in(&ConversationId("first".into())));
    assert!(trace.turn.is_in(&ConversationId("second".into())));
}

#[test]
fn a_new_title_shows_that_the_pane_has_switched_with_no_hook() {
    let mut trace = Trace::working();
    trace
        .see(titled("ours", State::Working))
        .stop("done")
        .pass(2000)
        .see(titled("ours", State::Idle));
    trace.see(titled("other", State::Idle));
    assert_eq!(trace.turn.conversation(), None);
    trace.see(titled("ours", State::Idle));
    assert!(trace.turn.is_in(&ConversationId("first".into())));
}

fn titled(title: &str, state: State) -> Shown {
    Shown {
        title: Some(Title::new(title)),
        ..Shown::new(state)
    }
}

/// At rest, with the words of its prompt for a name.
fn named_after_its_prompt() -> Trace {
    let mut trace = Trace::working();
    trace
        .see(titled("go", State::Working))
        .stop("done")
        .pass(2000)
        .see(titled("go", State::Idle));
    trace
}

#[test]
fn a_name_that_comes_after_a_short_turn_is_no_switch() {
    let mut trace = named_after_its_prompt();
    trace.see(titled("Going", State::Idle));
    assert!(trace.turn.is_in(&ConversationId("first".into())));
    trace.see(titled("other", State::Idle));
    assert_eq!(trace.turn.conversation(), None);
}

#[test]
fn a_name_that_follows_a_menu_is_a_switch() {
    let mut trace = named_after_its_prompt();
    trace
        .see(titled("go", State::Menu))
        .see(titled("other", State::Idle));
    assert_eq!(trace.turn.conversation(), None);
}

#[test]
fn keep_going_lasts_until_a_persons_next_prompt() {
    let mut trace = Trace::working();
    trace.stop("go on?").pass(2000).look(State::Idle);
    let grant = Input::KeepGoing {
        after: trace.turn.id(),
        words: crate::model::Digest::of_words("continue"),
    };
    trace.step(&grant).hook(Event::prompted("continue"));
    assert!(trace.turn.may_keep_going());
    trace.hook(Event::prompted("continue"));
    assert!(!trace.turn.may_keep_going());
}

#[test]
fn another_conversations_finish_is_news_and_leaves_this_turn_alone() {
    let mut trace = Trace::working();
    trace.conversation = "other";
    trace.stop("theirs");
    assert_eq!(trace.announced(), ["theirs"]);
    assert_eq!(trace.turn.state(), State::Working);
}

#[test]
fn a_limit_is_resumed_a_minute_after_its_reset() {
    assert_eq!(Trace::limited(Resume::Ours).minutes_to_resume(), Some(61));
}

#[test]
fn an_agent_that_promises_to_resume_gets_five_minutes() {
    assert_eq!(
        Trace::limited(Resume::ByItself).minutes_to_resume(),
        Some(65)
    );
}

#[test]
fn an_agent_that_gives_up_resuming_is_resumed_by_us() {
    assert_eq!(
        Trace::limited(Resume::ByItself)
            .hook(Event::GaveUp)
            .minutes_to_resume(),
        Some(61)
    );
}

#[test]
fn a_resume_that_was_cancelled_at_the_desk_stays_so_past_its_time() {
    let limit = |resume| Shown {
        resume,
        ..Shown::new(State::Limited)
    };
    let mut trace = Trace::limited(Resume::ByItself);
    trace.pass(2000).see(limit(Resume::Cancelled));
    trace
        .pass(120 * MINUTE)
        .see(limit(Resume::Ours))
        .hook(Event::GaveUp);
    assert_eq!(trace.turn.resumes_at(), None);
}

#[test]
fn a_limit_that_is_hit_again_gets_three_tries_until_a_person_speaks() {
    let mut trace = Trace::limited(Resume::Ours);
    let mut tries = 0;
    while trace.turn.resumes_at().is_some() && tries < 10 {
        tries += 1;
        trace.pass(61 * MINUTE).step(&Input::Resume(Resume::Tried));
        // As after a restart.
        trace.turn = serde_json::from_value(serde_json::json!(trace.turn)).unwrap();
        assert_eq!(trace.turn.resumes_at(), None, "one try for each stall");
        trace
            .step(&Input::Sending { is_automatic: true })
            .hook(Event::prompted("continue"))
            .hit_limit(Resume::Ours);
    }
    assert_eq!(tries, 3);
    trace
        .pass(MINUTE)
        .hook(Event::prompted("go on"))
        .hit_limit(Resume::Ours);
    assert_eq!(trace.minutes_to_resume(), Some(61));
}

#[test]
fn an_agent_that_ends_with_our_prompt_in_its_queue_is_news_once() {
    let mut trace = Trace::working();
    trace
        .step(&Input::Sending {
            is_automatic: false,
        })
        .hook(Event::prompted("next"));
    trace.hook(Event::Ended).step(&Input::Gone);
    assert_eq!(trace.effects, [Effect::Abandoned]);
}
