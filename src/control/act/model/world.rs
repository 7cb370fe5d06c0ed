//! The agent, the desk, the clock and our own records, as a `Seat` and a `Backlog`. Every key that
//! we press is checked against what is really so.

use std::cell::RefCell;
use std::time::Duration;

use fastrand::Rng;

use super::agent::{Agent, Doing};
use crate::agent::Typing;
use crate::control::act::backlog::Backlog;
use crate::control::act::keyboard::Seat;
use crate::control::act::scene::{AgentView, Scene};
use crate::control::focus::Focus;
use crate::model::{
    AgentName, AnswerId, ConversationId, Delivery, Effect, Event, Evidence, Failure, Heard, Input,
    Key, Number, ProcessId, Progress, Queue, Queued, Result, Screen, Session, SessionId, Shown,
    Stage, Status, Time,
};
use crate::terminal::Brackets;

/// What an action was really made for.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Meant {
    Text {
        conversation: u32,
    },
    Continuation {
        turn: u32,
    },
    Answer {
        command: u32,
    },
    Pad {
        conversation: u32,
        call: Option<u32>,
        draft: String,
    },
    Stop,
}

pub struct World {
    pub rng: Rng,
    pub now: Time,
    pub agent: Agent,
    pub is_away: bool,
    pub session: Session,
    pub queue: Queue,
    pub reports: Vec<(String, Progress)>,
    pub announced: Vec<String>,
    pub meant: Option<Meant>,
    /// The key of the queued text that is being typed.
    pub typing: Option<String>,
    /// How many more things we do before we are killed.
    pub fuse: Option<u32>,
    /// Nothing but the agent's own steps happens any more.
    pub is_calm: bool,
    status: Status,
    seed: u64,
    story: Vec<String>,
}

impl World {
    pub fn new(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let now = Time(1_000_000);
        let agent = Agent::new(&mut rng);
        let process = ProcessId {
            pid: 1,
            started: String::new(),
        };
        let session = Session::new(
            SessionId("s1".into()),
            Number(1),
            process,
            Some(AgentName("model".into())),
            now,
        );
        let mut world = Self {
            status: Status {
                state: agent.state(),
                since: now,
            },
            story: vec![format!("{:?}", agent.quirks)],
            is_away: rng.bool(),
            rng,
            now,
            agent,
            session,
            seed,
            queue: Queue::default(),
            reports: Vec::new(),
            announced: Vec::new(),
            meant: None,
            typing: None,
            fuse: None,
            is_calm: false,
        };
        world.happen("it starts", |_| {});
        world
    }

    pub fn note(&mut self, what: impl std::fmt::Display) {
        self.story.push(format!(
            "{:>7} {what}: {:?} {:?}",
            self.now.0 - 1_000_000,
            self.agent.doing,
            self.agent.draft
        ));
    }

    #[track_caller]
    pub fn require(&self, holds: bool, promise: &str) {
        assert!(
            holds,
            "{}\nseed {} breaks: {promise}",
            self.story.join("\n"),
            self.seed
        );
    }

    /// Changes the agent, and lets its status and its hooks follow.
    pub fn happen(&mut self, what: &str, change: impl FnOnce(&mut Self)) {
        self.now = self.now + Duration::from_millis(1);
        change(self);
        self.note(what);
        if self.status.state != self.agent.state() {
            self.status = Status {
                state: self.agent.state(),
                since: self.now,
            };
        }
        while let Some(event) = self.agent.hooks.pop_front() {
            let message = if let Event::Finished(finish) = &event {
                finish.message.clone()
            } else {
                String::new()
            };
            self.step(&Input::Hook(Heard {
                event: &event,
                conversation: Some(ConversationId(self.agent.conversation.to_string())),
                key: None,
                answer: AnswerId(message),
                can_confirm: true,
            }));
        }
    }

    /// Something that is none of our doing.
    pub fn interfere(&mut self) {
        let is_typing = self.meant.is_some();
        match self.rng.u8(..10) {
            0 if !self.is_calm => self.happen("the pane switches", |world| {
                world.agent.switch_conversation()
            }),
            1 if !self.is_calm => {
                let key = self
                    .rng
                    .choice([Key::Enter, Key::Escape, Key::Char('x')])
                    .unwrap();
                // No look can tell who pressed the same key as we did, in the same instant.
                let is_ours_too =
                    matches!((&self.meant, key), (Some(Meant::Answer { .. }), Key::Enter));
                if !is_ours_too {
                    self.happen(&format!("the desk presses {key}"), |world| {
                        world.agent.press(key, true, &mut world.rng)
                    });
                }
            }
            2 if !is_typing => self.happen("the desk empties the box", |world| {
                world.agent.draw();
                world.agent.draft.clear();
            }),
            3 if !self.is_calm => self.happen("away is switched", |world| world.is_away ^= true),
            _ => self.happen("the agent goes on", |world| world.agent.act(&mut world.rng)),
        }
    }

    pub fn pass(&mut self, length: Duration) {
        self.now = self.now + length;
        if self.rng.u8(..4) == 0 {
            self.agent.draw();
        }
    }

    pub fn scene(&mut self) -> Scene {
        let reading = self.agent.reading();
        let status = self.agent.quirks.has_status.then_some(self.status);
        self.step(&Input::Look(Evidence {
            taken: self.now,
            waiting: None,
            status,
            screen: Some(Shown::new(reading.state)),
        }));
        let typing = Typing {
            takes_text_while_working: self.agent.quirks.queues_prompts,
            ..Typing::default()
        };
        Scene {
            session: self.session.clone(),
            screen: Screen::parse(&format!("{} {}", reading.state, self.agent.draft)),
            agent: Some(AgentView {
                typing,
                reading: Some(reading),
                status,
                requests: Vec::new(),
            }),
            is_full_screen: false,
            focus: Focus::Unknown,
            front: None,
            is_relayed: false,
        }
    }

    pub fn pad(&self) -> Meant {
        let agent = &self.agent;
        match agent.doing {
            Doing::Asking { call, .. } => Meant::Pad {
                conversation: agent.conversation,
                call: Some(call),
                draft: String::new(),
            },
            _ => Meant::Pad {
                conversation: agent.conversation,
                call: None,
                draft: agent.draft.clone(),
            },
        }
    }

    fn step(&mut self, input: &Input) {
        for effect in self.session.turn.step(input, self.now) {
            if let Effect::Finished { answer, .. } = effect {
                self.note(format!("“{answer}” is announced"));
                self.announced.push(answer.0);
            }
        }
    }

    /// Fails, and does nothing, once we have been killed.
    fn spend(&mut self) -> Result<()> {
        match &mut self.fuse {
            Some(0) => return Failure::Failed.err("killed"),
            Some(left) => *left -= 1,
            None => {}
        }
        Ok(())
    }

    /// `key` is `None` for a paste.
    fn check_aim(&self, key: Option<Key>) {
        let agent = &self.agent;
        let is_asking = matches!(agent.doing, Doing::Asking { .. });
        let holds = match &self.meant {
            Some(Meant::Text { conversation }) => {
                !is_asking && (agent.conversation == *conversation)
            }
            Some(Meant::Continuation { turn }) => {
                agent.doing == Doing::Resting && agent.turn == *turn && self.is_away
            }
            Some(Meant::Answer { .. }) if key == Some(Key::Backspace) => !is_asking,
            Some(Meant::Answer { command }) => {
                matches!(agent.doing, Doing::Asking { command: shown, .. } if shown == *command)
            }
            Some(pad @ Meant::Pad { .. }) => *pad == self.pad(),
            Some(Meant::Stop) => key == Some(Key::Escape),
            None => false,
        };
        self.require(holds, "nothing is pressed unless its expectation is true");
    }
}

/// One world, for a seat and a backlog that are in use at once.
#[derive(Clone, Copy)]
pub struct Shared<'a>(pub &'a RefCell<World>);

impl Seat for Shared<'_> {
    fn now(&self) -> Time {
        self.0.borrow().now
    }

    fn pause(&mut self, length: Duration) {
        let mut world = self.0.borrow_mut();
        world.pass(length);
        if world.rng.u8(..12) == 0 {
            world.interfere();
        }
    }

    fn look(&mut self) -> Result<Scene> {
        let mut world = self.0.borrow_mut();
        world.spend()?;
        Ok(world.scene())
    }

    fn focus(&mut self) -> Focus {
        Focus::Unknown
    }

    fn is_unattended(&mut self) -> bool {
        self.0.borrow().is_away
    }

    fn clients_may_approve(&self) -> bool {
        false
    }

    fn record(&mut self, change: &dyn Fn(&mut Session)) -> Result<()> {
        let mut world = self.0.borrow_mut();
        world.spend()?;
        change(&mut world.session);
        Ok(())
    }

    fn begin(&mut self) -> Result<()> {
        let Some(key) = self.0.borrow().typing.clone() else {
            return Ok(());
        };
        self.update(&mut |queue| assert!(queue.move_to(&key, Stage::Started)))
    }

    fn watch_output(&mut self) {}

    fn press(&mut self, keys: &[Key]) -> Result<()> {
        let mut world = self.0.borrow_mut();
        world.spend()?;
        for key in keys {
            world.note(format!("we are about to press {key}"));
            world.check_aim(Some(*key));
            world.happen("it is pressed", |world| {
                world.agent.press(*key, false, &mut world.rng)
            });
        }
        // The terminal can take a key and fail to say so.
        if !world.is_calm && world.rng.u8(..30) == 0 {
            Failure::TimedOut.err("no answer")
        } else {
            Ok(())
        }
    }

    fn paste(&mut self, text: &str, _: Brackets) -> Result<()> {
        let mut world = self.0.borrow_mut();
        world.spend()?;
        world.check_aim(None);
        world.happen(&format!("we paste {text}"), |world| world.agent.paste(text));
        Ok(())
    }

    fn hand_over(&mut self, _: &str) -> Result<Delivery> {
        unreachable!("the simulated agent has a pane")
    }

    fn close(&mut self) -> Result<()> {
        unreachable!("the simulated owner closes nothing")
    }
}

impl Backlog for Shared<'_> {
    fn read(&self) -> Queue {
        self.0.borrow().queue.clone()
    }

    fn update(&self, change: &mut dyn FnMut(&mut Queue)) -> Result<()> {
        let mut world = self.0.borrow_mut();
        world.spend()?;
        change(&mut world.queue);
        Ok(())
    }

    fn remove(&self, queued: &Queued) -> Result<()> {
        self.update(&mut |queue| queue.remove(&queued.key))
    }

    fn report(&self, queued: &Queued, progress: Progress) -> Result<()> {
        let mut world = self.0.borrow_mut();
        world.spend()?;
        world.note(format!("{} is reported as {progress:?}", queued.key));
        world.reports.push((queued.key.clone(), progress));
        Ok(())
    }
}
