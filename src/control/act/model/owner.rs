//! One run: the owner writes and taps at random, with buttons of any age, and is told the truth.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::time::Duration;

use super::agent::{self, Doing};
use super::world::{Meant, Shared, World};
use crate::control::act::{Act, Choose, Purpose, Stop, Submit, advance, perform};
use crate::model::{
    Aim, Answer, Ask, Caller, Change, Consent, Decision, Delivery, Expect, Intent, Key, Keys, Miss,
    Outcome, Progress, Queued, Sent, Stage, State, Stopped, Text, UserId, Why,
};

const STEPS: usize = 60;

/// How often each thing worth seeing was seen.
pub type Tally = BTreeMap<&'static str, u64>;

pub struct Owner<'a> {
    world: RefCell<World>,
    tally: &'a mut Tally,
    /// Each text that was queued, in order, with what it was for.
    texts: Vec<(String, Meant)>,
    /// The pads and cards that are on the phone.
    buttons: Vec<(Expect, Meant)>,
}

impl<'a> Owner<'a> {
    pub fn new(seed: u64, tally: &'a mut Tally) -> Self {
        Self {
            world: RefCell::new(World::new(seed)),
            tally,
            texts: Vec::new(),
            buttons: Vec::new(),
        }
    }

    pub fn live(mut self) {
        for _ in 0..STEPS {
            let world = self.world.get_mut();
            world.fuse = (world.rng.u8(..8) == 0).then(|| world.rng.u32(..10));
            match world.rng.u8(..20) {
                0..=2 => self.write(),
                3..=6 => self.drain(),
                7..=8 => self.show(),
                9..=10 => self.tap(),
                11 => self.stop(),
                12..=14 => self.watch(),
                _ => world.interfere(),
            }
        }
        self.wind_down();
        self.check_order();
        self.check_announcements();
    }

    fn saw(&mut self, what: &'static str) {
        *self.tally.entry(what).or_default() += 1;
    }

    /// The watcher's timer.
    fn watch(&mut self) {
        let world = self.world.get_mut();
        let millis = world.rng.choice([10, 250, 1300, 5000]).unwrap();
        world.pass(Duration::from_millis(millis));
        world.scene();
    }

    fn write(&mut self) {
        let world = self.world.get_mut();
        let session = world.scene().session;
        let has_finished = session.state() == State::Done && world.agent.is_settled();
        let (by, expects, meant) = if has_finished && world.rng.bool() {
            (
                Caller::Automatic,
                Expect::Unattended(session.turn.id()),
                Meant::Continuation {
                    turn: world.agent.turn,
                },
            )
        } else {
            (
                Caller::Chat(UserId(1)),
                session.conversation(),
                Meant::Text {
                    conversation: world.agent.conversation,
                },
            )
        };
        let key = format!("<{}>", self.texts.len());
        let intent = Intent {
            by,
            aim: Aim::new(&session.id, expects),
            act: Text::prose(&key),
        };
        let queued = Queued {
            key: key.clone(),
            intent,
            at: world.now,
            stage: Stage::Fresh,
            wants_output: false,
            context: None,
        };
        world.queue.push(queued).unwrap();
        world.note(format!("{key} is queued for {meant:?}"));
        self.texts.push((key, meant));
    }

    fn drain(&mut self) {
        let now = self.world.get_mut().now;
        let mut typed = None;
        let _killed = advance(&Shared(&self.world), now, |queued| {
            let (_, meant) = self
                .texts
                .iter()
                .find(|(key, _)| *key == queued.key)
                .unwrap();
            self.world.borrow_mut().typing = Some(queued.key.clone());
            let act = Submit {
                text: &queued.intent.act,
                purpose: Purpose::Input,
            };
            let submitted = self.perform(&queued.intent.by, &queued.intent.aim.expects, meant, act);
            let sent = submitted.map_or_else(Sent::new, |submitted| submitted.sent);
            typed = Some((queued.clone(), sent.delivery.clone()));
            sent
        });
        let Some((queued, delivery)) = typed else {
            return;
        };
        let world = self.world.get_mut();
        world.typing = None;
        let mut arrivals = world
            .agent
            .received
            .iter()
            .filter(|received| received.text.contains(&queued.key));
        let (is_true, seen) = match delivery {
            Delivery::Submitted if queued.intent.by == Caller::Automatic => {
                (arrivals.next().is_some(), "continued")
            }
            Delivery::Submitted | Delivery::Queued => (arrivals.next().is_some(), "submitted"),
            Delivery::Refused(refusal) => {
                let is_moved = refusal.why == Why::Changed(Change::Conversation);
                (
                    arrivals.all(|arrival| arrival.is_by_desk),
                    if is_moved {
                        "other conversation"
                    } else {
                        "deferred"
                    },
                )
            }
            Delivery::Unknown(_) => (true, "in doubt"),
            Delivery::Typed => (false, "typed"),
        };
        world.require(is_true, "no outcome is claimed without its proof");
        self.saw(seen);
    }

    fn perform<A: Act>(
        &self,
        by: &Caller,
        expects: &Expect,
        meant: &Meant,
        act: A,
    ) -> Result<A::Done, Miss> {
        let aim = {
            let mut world = self.world.borrow_mut();
            world.note(format!("we act for {meant:?}"));
            world.meant = Some(meant.clone());
            Aim::new(&world.session.id, expects.clone())
        };
        let done = perform(
            &mut Shared(&self.world),
            &Intent {
                by: by.clone(),
                aim,
                act,
            },
        );
        self.world.borrow_mut().meant = None;
        done
    }

    /// Sends the phone a key pad, and a card if a dialog shows.
    fn show(&mut self) {
        let world = self.world.get_mut();
        self.buttons
            .push((Expect::Sight(world.scene().sight()), world.pad()));
        world.note("a pad is shown");
        if let Doing::Asking { command, .. } = world.agent.doing {
            self.buttons.push((
                Expect::Dialog(agent::dialog(command).fingerprint()),
                Meant::Answer { command },
            ));
        }
    }

    fn tap(&mut self) {
        let world = self.world.get_mut();
        let Some((expects, meant)) = world.rng.choice(self.buttons.iter().rev().take(4)).cloned()
        else {
            return;
        };
        let allowed_before = world.agent.allowed.len();
        let owner = Caller::Chat(UserId(1));
        let Meant::Answer { command } = meant else {
            let pressed = self.perform(
                &owner,
                &expects,
                &meant,
                Keys::new(vec![Key::Enter], Consent::default()),
            );
            return self.saw(if pressed.is_ok() {
                "key pressed"
            } else {
                "key refused"
            });
        };
        let ask = Ask::Dialog {
            state: State::Permission,
            choices: agent::dialog(command).choices,
        };
        let chosen = self.perform(
            &owner,
            &expects,
            &meant,
            Choose {
                ask: &ask,
                answer: &Answer::Allow,
                is_reported: false,
            },
        );
        let world = self.world.get_mut();
        let has_run = world.agent.allowed[allowed_before..].contains(&command);
        match chosen.map(|chosen| chosen.outcome) {
            Ok(Outcome::Taken(Decision::Allow)) => {
                world.require(has_run, "no outcome is claimed without its proof");
                self.saw("answer taken");
            }
            Err(Miss::Refused(_)) => {
                world.require(!has_run, "no outcome is claimed without its proof");
                self.saw("answer refused");
            }
            _ => {}
        }
    }

    fn stop(&mut self) {
        let turn = self.world.get_mut().agent.turn;
        let stopped = self.perform(
            &Caller::Chat(UserId(1)),
            &Expect::Anything,
            &Meant::Stop,
            Stop,
        );
        if let Ok(Stopped::Interrupted { .. }) = stopped {
            let world = self.world.get_mut();
            world.require(
                world.agent.doing == Doing::Resting || world.agent.turn != turn,
                "no outcome is claimed without its proof",
            );
            self.saw("interrupted");
        }
    }

    /// Lets all that is under way come to its end.
    fn wind_down(&mut self) {
        self.world.get_mut().is_calm = true;
        for _ in 0..2000 {
            let world = self.world.get_mut();
            world.fuse = None;
            if world.agent.is_settled() && world.queue.is_empty() && !world.session.turn.is_ending()
            {
                return;
            }
            if let Doing::Asking { .. } = world.agent.doing {
                world.happen("the desk allows it", |world| {
                    world.agent.press(Key::Enter, true, &mut world.rng)
                });
            }
            world.interfere();
            self.watch();
            self.drain();
        }
        self.world
            .get_mut()
            .require(false, "the queue empties, and the last turn ends");
    }

    fn check_order(&mut self) {
        let world = self.world.get_mut();
        let mut last = None;
        for (key, _) in &self.texts {
            let mut arrivals = world
                .agent
                .received
                .iter()
                .enumerate()
                .filter(|(_, received)| received.text.contains(key));
            let arrival = arrivals.next().map(|(at, _)| at);
            world.require(arrivals.next().is_none(), "a text arrives at most once");
            world.require(
                arrival.is_none() || arrival >= last,
                "a session's input keeps its order",
            );
            last = arrival.or(last);

            let mut reports = world.reports.iter().filter(|(reported, _)| reported == key);
            let is_told_otherwise = reports.any(|(_, progress)| {
                matches!(
                    progress,
                    Progress::Sent(Sent {
                        delivery: Delivery::Refused(_) | Delivery::Unknown(_),
                        ..
                    })
                )
            });
            world.require(
                arrival.is_some() || is_told_otherwise,
                "no text is lost in silence",
            );
        }
    }

    fn check_announcements(&mut self) {
        let world = self.world.get_mut();
        for (at, message) in world.announced.iter().enumerate() {
            let is_of_turn =
                |earlier: &String| earlier.split(' ').nth(1) == message.split(' ').nth(1);
            world.require(
                !world.announced[..at].iter().any(is_of_turn),
                &format!("each turn is announced once: {message}"),
            );
        }
        for finish in &world.agent.finishes {
            world.require(
                world.announced.contains(finish),
                &format!("each turn is announced: {finish}"),
            );
        }
    }
}
