//! What the overview holds, and how it takes an update.

use std::sync::Arc;
use std::sync::mpsc::Sender;
use std::time::Instant;

use ratatui::crossterm::event::Event;

use crate::chat::{About, Chat, Post, Surface};
use crate::clock::Cancel;
use crate::config::Paths;
use crate::control::{Connect, Machine};
use crate::model::{Caller, Screen, Session, SessionId};
use crate::state::ChatFiles;

const MOST_POSTS: usize = 100;

/// One look at everything.
#[derive(Default)]
pub struct Snapshot {
    pub sessions: Vec<Session>,
    /// Whose screen and card these are.
    pub of: Option<SessionId>,
    pub screen: Screen,
    pub card: Option<Post>,
    pub away: bool,
    pub problem: Option<String>,
}

pub enum Update {
    Snapshot(Box<Snapshot>),
    Post(Box<Post>),
    Toast(String),
    Input(Event),
}

#[derive(Clone, PartialEq, Eq)]
pub enum Mode {
    Browse,
    /// Typing text for the session or the card that showed when the typing began.
    Send(About),
    Open,
    Console,
}

pub struct App {
    pub desk: Desk,
    pub colored: bool,
    pub snapshot: Snapshot,
    pub selected: Option<SessionId>,
    /// When the card on show last became another.
    pub card_since: Instant,
    pub mode: Mode,
    pub line: String,
    pub posts: Vec<Post>,
    pub toast: String,
    pub scroll: u16,
    pub updates: Sender<Update>,
    pub wanted: Sender<Option<SessionId>>,
    pub quit: bool,
}

pub struct Console(Sender<Update>);

impl Surface for Console {
    fn post(&self, post: Post) {
        let _ = self.0.send(Update::Post(Box::new(post)));
    }

    fn toast(&self, text: &str) {
        let _ = self.0.send(Update::Toast(text.to_owned()));
    }
}

/// This machine, for whoever has started `ac-top`.
#[derive(Clone)]
pub struct Desk {
    pub connect: Arc<dyn Connect>,
    pub caller: Caller,
    pub cancel: Cancel,
    pub paths: Paths,
    pub files: ChatFiles,
}

impl Desk {
    pub fn machine(&self) -> Box<dyn Machine> {
        self.connect.connect(self.caller.clone(), &self.cancel)
    }
}

impl App {
    pub fn take(&mut self, update: Update) {
        match update {
            Update::Snapshot(snapshot) => {
                let request = |snapshot: &Snapshot| {
                    snapshot
                        .card
                        .as_ref()
                        .and_then(|card| card.about.request.clone())
                };
                if request(&snapshot) != request(&self.snapshot) {
                    (self.card_since, self.scroll) = (Instant::now(), 0);
                }
                self.snapshot = *snapshot;
                // The selection stays with its session as the list is reordered.
                if self.session().is_none() && self.selected != self.snapshot.of {
                    self.select(self.snapshot.of.clone());
                }
            }
            Update::Post(post) => {
                self.toast = crate::model::text::brief(post.body.text(), 200);
                let is_brief =
                    post.body.text().lines().count() <= 2 && self.toast.chars().count() <= 70;
                if self.mode == Mode::Browse && (!post.buttons.is_empty() || !is_brief) {
                    self.mode = Mode::Console;
                }
                self.posts
                    .drain(..self.posts.len().saturating_sub(MOST_POSTS));
                self.posts.push(*post);
                self.scroll = 0;
            }
            Update::Toast(text) => self.toast = text,
            Update::Input(Event::Key(key)) if key.is_press() => self.press(key),
            // Pasted text must never act as keys.
            Update::Input(Event::Paste(text)) if self.mode != Mode::Browse => {
                self.line.push_str(&text)
            }
            Update::Input(_) => {}
        }
    }

    pub fn session(&self) -> Option<&Session> {
        self.snapshot
            .sessions
            .iter()
            .find(|session| Some(&session.id) == self.selected.as_ref())
    }

    /// Only a card that belongs with the selection.
    pub fn card(&self) -> Option<&Post> {
        self.snapshot
            .card
            .as_ref()
            .filter(|_| self.snapshot.of == self.selected)
    }

    pub fn select(&mut self, id: Option<SessionId>) {
        self.selected = id.clone();
        let _ = self.wanted.send(id);
    }

    /// In the background, since a command can take as long as it likes.
    pub fn chat(&self, act: impl FnOnce(&Chat) + Send + 'static) {
        let desk = self.desk.clone();
        let console = Console(self.updates.clone());
        std::thread::spawn(move || {
            act(&Chat {
                machine: &*desk.machine(),
                caller: desk.caller,
                files: &desk.files,
                surface: &console,
                vault: None,
            });
        });
    }
}
