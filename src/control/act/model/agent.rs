//! A simulated agent: what is really so, whatever we make of it.

use std::collections::VecDeque;

use fastrand::Rng;

use crate::model::{
    Choice, Dialog, Event, Finish, InputBox, Key, Meaning, Prompt, Reading, State, Subject, Wait,
};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Doing {
    Resting,
    Working,
    /// `call` tells apart two dialogs that show the same command.
    Asking {
        call: u32,
        command: u32,
    },
    /// Its Stop hooks are running, and someone else's may send it back to work.
    Stopping,
}

#[derive(Debug, Clone, Copy)]
pub struct Quirks {
    pub has_status: bool,
    pub has_vim_keys: bool,
    pub queues_prompts: bool,
    pub loses_enter: bool,
    pub draws_slowly: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Received {
    pub text: String,
    pub is_by_desk: bool,
}

pub struct Agent {
    pub quirks: Quirks,
    pub doing: Doing,
    pub conversation: u32,
    pub turn: u32,
    pub draft: String,
    /// Pasted, and not in the box yet.
    pub undrawn: String,
    pub received: Vec<Received>,
    /// The commands that have been allowed to run.
    pub allowed: Vec<u32>,
    /// The last message of each turn that really finished.
    pub finishes: Vec<String>,
    pub hooks: VecDeque<Event>,
    followers: u32,
    calls: u32,
    stops: u32,
    was_cut_short: bool,
    has_left_insert_mode: bool,
}

impl Agent {
    pub fn new(rng: &mut Rng) -> Self {
        let quirks = Quirks {
            has_status: rng.bool(),
            has_vim_keys: rng.u8(..4) == 0,
            queues_prompts: rng.bool(),
            loses_enter: rng.u8(..3) == 0,
            draws_slowly: rng.u8(..3) == 0,
        };
        Self {
            quirks,
            doing: Doing::Resting,
            conversation: 0,
            turn: 0,
            draft: String::new(),
            undrawn: String::new(),
            received: Vec::new(),
            allowed: Vec::new(),
            finishes: Vec::new(),
            hooks: [Event::Started].into(),
            followers: 0,
            calls: 0,
            stops: 0,
            was_cut_short: false,
            has_left_insert_mode: false,
        }
    }

    pub fn state(&self) -> State {
        match self.doing {
            Doing::Resting => State::Idle,
            Doing::Working | Doing::Stopping => State::Working,
            Doing::Asking { .. } => State::Permission,
        }
    }

    pub fn reading(&self) -> Reading {
        if let Doing::Asking { command, .. } = self.doing {
            return Reading::dialog(State::Permission, "model", dialog(command));
        }
        let input = InputBox {
            draft: self.draft.clone(),
            ..InputBox::default()
        };
        Reading {
            was_cut_short: self.was_cut_short,
            ..Reading::new(self.state(), "model").with_input(input)
        }
    }

    pub fn is_settled(&self) -> bool {
        self.doing == Doing::Resting && self.followers == 0
    }

    /// One step of its own.
    pub fn act(&mut self, rng: &mut Rng) {
        match self.doing {
            Doing::Resting if self.followers > 0 => {
                self.followers -= 1;
                self.begin();
            }
            Doing::Working if rng.u8(..3) == 0 => {
                self.calls += 1;
                let command = rng.u32(..2);
                self.doing = Doing::Asking {
                    call: self.calls,
                    command,
                };
                let prompt =
                    Prompt::permission("Bash", Subject::Command, format!("make {command}"));
                self.hooks.push_back(Event::Asks(prompt, Wait::Cannot));
            }
            Doing::Working => {
                self.stops += 1;
                self.doing = Doing::Stopping;
                self.hooks.push_back(Event::Finished(Finish {
                    message: self.message(),
                    tasks: Vec::new(),
                    is_repeat: self.stops > 1,
                }));
            }
            Doing::Stopping if rng.u8(..3) == 0 => self.doing = Doing::Working,
            Doing::Stopping => {
                self.finishes.push(self.message());
                self.doing = Doing::Resting;
            }
            Doing::Resting | Doing::Asking { .. } => {}
        }
    }

    pub fn switch_conversation(&mut self) {
        if self.is_settled() {
            self.conversation += 1;
            self.hooks.push_back(Event::Started);
        }
    }

    pub fn paste(&mut self, text: &str) {
        self.undrawn += text;
        if !self.quirks.draws_slowly {
            self.draw();
        }
    }

    pub fn draw(&mut self) {
        self.draft += &std::mem::take(&mut self.undrawn);
    }

    pub fn press(&mut self, key: Key, is_by_desk: bool, rng: &mut Rng) {
        match (self.doing, key) {
            (Doing::Asking { command, .. }, Key::Enter | Key::Char('1')) => {
                self.allowed.push(command);
                self.doing = Doing::Working;
            }
            (Doing::Asking { .. }, Key::Escape | Key::Char('2')) => self.cut_short(),
            (Doing::Asking { .. }, _) => {}
            (Doing::Working, Key::Escape)
                if self.quirks.has_vim_keys && !self.has_left_insert_mode =>
            {
                self.has_left_insert_mode = rng.u8(..4) > 0;
            }
            (Doing::Working, Key::Escape) => self.cut_short(),
            (_, Key::Enter) if self.quirks.loses_enter && rng.bool() => {}
            (_, Key::Enter) if !self.draft.is_empty() && self.undrawn.is_empty() => {
                self.submit(is_by_desk)
            }
            (_, Key::Char(typed)) => self.draft.push(typed),
            (_, Key::Backspace) => drop(self.draft.pop()),
            _ => {}
        }
    }

    fn submit(&mut self, is_by_desk: bool) {
        let text = std::mem::take(&mut self.draft);
        self.hooks.push_back(Event::prompted(&text));
        self.received.push(Received { text, is_by_desk });
        if self.doing == Doing::Resting {
            self.begin();
        } else {
            self.followers += 1;
        }
    }

    fn begin(&mut self) {
        self.turn += 1;
        self.stops = 0;
        self.doing = Doing::Working;
        self.was_cut_short = false;
        self.has_left_insert_mode = false;
    }

    fn cut_short(&mut self) {
        self.doing = Doing::Resting;
        self.was_cut_short = true;
        self.followers = 0;
    }

    fn message(&self) -> String {
        format!("turn {} stop {}", self.turn, self.stops)
    }
}

pub fn dialog(command: u32) -> Dialog {
    let choices = vec![
        Choice::new("Yes", Meaning::Allow, &[Key::Char('1')]),
        Choice::new("No", Meaning::Deny, &[Key::Char('2')]),
    ];
    Dialog {
        text: format!("make {command}"),
        choices,
        ..Dialog::default()
    }
}
