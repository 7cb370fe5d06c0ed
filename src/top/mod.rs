//! `ac-top`. Whatever it does, it does through the chat's own commands and cards.

mod keys;
mod view;

use std::mem::ManuallyDrop;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

use ratatui::crossterm::event::{self, DisableBracketedPaste, EnableBracketedPaste, Event};
use ratatui::crossterm::execute;

use crate::chat::{About, Chat, Post, Surface, cards};
use crate::control::Control;
use crate::model::{Ask, Context, Result, Screen, Session, SessionId};

const REFRESH: Duration = Duration::from_millis(400);
const MOST_POSTS: usize = 100;

/// One look at everything.
#[derive(Default)]
struct Snapshot {
    sessions: Vec<Session>,
    /// Whose screen and card these are.
    of: Option<SessionId>,
    screen: Screen,
    card: Option<Post>,
    away: bool,
    problem: Option<String>,
}

enum Update {
    Snapshot(Box<Snapshot>),
    Post(Box<Post>),
    Toast(String),
    Input(Event),
}

#[derive(Clone, PartialEq, Eq)]
enum Mode {
    Browse,
    /// Typing text for the session or the card that showed when the typing began.
    Send(About),
    Open,
    Console,
}

struct App {
    control: Control,
    colored: bool,
    snapshot: Snapshot,
    selected: Option<SessionId>,
    /// When the card on show last became another.
    card_since: Instant,
    mode: Mode,
    line: String,
    posts: Vec<Post>,
    toast: String,
    scroll: u16,
    updates: Sender<Update>,
    wanted: Sender<Option<SessionId>>,
    quit: bool,
}

struct Console(Sender<Update>);

impl Surface for Console {
    fn post(&self, post: Post) {
        let _ = self.0.send(Update::Post(Box::new(post)));
    }

    fn toast(&self, text: &str) {
        let _ = self.0.send(Update::Toast(text.to_owned()));
    }
}

pub fn run(control: &Control, colored: bool) -> Result<()> {
    let ((updates, updated), (wanted, wishes)) = (mpsc::channel(), mpsc::channel());
    let (watcher, snapshots) = (control.clone(), updates.clone());
    std::thread::spawn(move || watch(&watcher, &wishes, &snapshots));
    let (snapshot, card_since, mode) = (Snapshot::default(), Instant::now(), Mode::Browse);
    let (line, posts, toast) = Default::default();
    let mut app = App {
        control: control.clone(),
        colored,
        snapshot,
        selected: None,
        card_since,
        mode,
        line,
        posts,
        toast,
        scroll: 0,
        updates,
        wanted,
        quit: false,
    };

    // This also restores the terminal on a panic. Dropping it would panic if the terminal has gone.
    let mut terminal = ManuallyDrop::new(ratatui::try_init().context("cannot use the terminal")?);
    let inputs = app.updates.clone();
    // A read never returns once the terminal has gone, so it must not be what the exit waits for.
    std::thread::spawn(move || {
        while event::read().is_ok_and(|event| inputs.send(Update::Input(event)).is_ok()) {}
    });
    let mut show = || -> std::io::Result<()> {
        execute!(std::io::stdout(), EnableBracketedPaste)?;
        while !app.quit && !control.is_cancelled() {
            if let Ok(update) = updated.recv_timeout(Duration::from_millis(100)) {
                app.take(update);
                terminal.draw(|frame| view::draw(frame, &app))?;
            }
        }
        Ok(())
    };
    let shown = show();
    let _ = execute!(std::io::stdout(), DisableBracketedPaste);
    let _ = (terminal.show_cursor(), ratatui::try_restore());
    shown.context("cannot use the terminal")
}

/// On its own thread, so that a terminal server that hangs does not freeze the keys.
fn watch(control: &Control, wishes: &Receiver<Option<SessionId>>, updates: &Sender<Update>) {
    let mut wanted = None;
    loop {
        let (mut survey, problem) = control.list().map_or_else(
            |error| (Default::default(), Some(error.message)),
            |survey| (survey, None),
        );
        let own = crate::terminal::Processes::default().this();
        survey.sessions.retain(|session| {
            !session
                .pane
                .as_ref()
                .zip(own.as_ref())
                .is_some_and(|(pane, own)| own.is_on(&pane.tty))
        });
        let selected = survey
            .sessions
            .iter()
            .find(|session| Some(&session.id) == wanted.as_ref())
            .or(survey.sessions.first());
        let mut requests = control
            .waiting()
            .into_iter()
            .filter(|request| request.prompt.ask != Ask::Reply);
        let of = selected.map(|session| session.id.clone());
        let snapshot = Snapshot {
            screen: selected
                .and_then(|session| control.peek(session, None).ok())
                .unwrap_or_default(),
            card: requests
                .find(|request| request.session.is_none() || request.session == of)
                .map(|request| cards::open(control, &request, true)),
            of,
            away: control.store.is_away(),
            problem: problem.or(survey.problems.pop()),
            sessions: survey.sessions,
        };
        if updates.send(Update::Snapshot(Box::new(snapshot))).is_err() {
            return;
        }
        wanted = wishes
            .recv_timeout(REFRESH)
            .into_iter()
            .chain(wishes.try_iter())
            .last()
            .unwrap_or(wanted);
    }
}

impl App {
    fn take(&mut self, update: Update) {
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

    fn session(&self) -> Option<&Session> {
        self.snapshot
            .sessions
            .iter()
            .find(|session| Some(&session.id) == self.selected.as_ref())
    }

    /// Only a card that belongs with the selection.
    fn card(&self) -> Option<&Post> {
        self.snapshot
            .card
            .as_ref()
            .filter(|_| self.snapshot.of == self.selected)
    }

    fn select(&mut self, id: Option<SessionId>) {
        self.selected = id.clone();
        let _ = self.wanted.send(id);
    }

    /// In the background, since a command can take as long as it likes.
    fn chat(&self, act: impl FnOnce(&Chat) + Send + 'static) {
        let (control, console) = (
            self.control
                .reloaded()
                .unwrap_or_else(|_| self.control.clone()),
            Console(self.updates.clone()),
        );
        std::thread::spawn(move || {
            act(&Chat {
                control: &control,
                surface: &console,
                vault: None,
            })
        });
    }
}
