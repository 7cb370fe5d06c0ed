use std::time::Duration;

use ratatui::crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use super::app::{App, Mode};
use crate::chat::{Action, Button, Input, Post, Tone};
use crate::install::{Installer, doctor};

/// A key pressed as a card appears was meant for the one before.
const TO_READ: Duration = Duration::from_millis(400);

impl App {
    pub(super) fn press(&mut self, key: KeyEvent) {
        self.toast.clear();
        match (key.code, key.modifiers.contains(KeyModifiers::CONTROL)) {
            (KeyCode::Char('c'), true) => self.quit = true,
            (KeyCode::Char('u'), true) => self.line.clear(),
            (_, true) => {}
            // The console is read from its end, and a card from its start.
            (KeyCode::PageUp | KeyCode::PageDown, _)
                if (key.code == KeyCode::PageUp) == (self.mode == Mode::Console) =>
            {
                self.scroll = self.scroll.saturating_add(5)
            }
            (KeyCode::PageUp | KeyCode::PageDown, _) => self.scroll = self.scroll.saturating_sub(5),
            (code, _) if self.mode == Mode::Browse => self.browse(code),
            (KeyCode::Esc, _) => {
                (self.mode, self.line, self.scroll) = (Mode::Browse, String::new(), 0)
            }
            (KeyCode::Enter, _) => self.submit(),
            (KeyCode::Backspace, _) => _ = self.line.pop(),
            (KeyCode::Char(c), _) => self.line.push(c),
            _ => {}
        }
    }

    fn browse(&mut self, code: KeyCode) {
        let on_selected = |app: &Self, command: &str| {
            app.selected
                .iter()
                .for_each(|id| app.say(&format!("/{command} {id}")))
        };
        match code {
            KeyCode::Char('q') | KeyCode::Esc => self.quit = true,
            KeyCode::Up | KeyCode::Char('k') => self.step(-1),
            KeyCode::Down | KeyCode::Char('j') => self.step(1),
            KeyCode::Char('y') => self.answer(|_, button| button.tone == Tone::Go),
            KeyCode::Char('n') => self.answer(|_, button| button.tone == Tone::Stop),
            KeyCode::Char(digit @ '1'..='9') => {
                self.answer(|number, _| digit.to_digit(10) == Some(number))
            }
            KeyCode::Char('s') => self.begin_text(),
            KeyCode::Char('o') => self.mode = Mode::Open,
            KeyCode::Char('/') => {
                (self.mode, self.line, self.scroll) = (Mode::Console, "/".into(), 0)
            }
            KeyCode::Enter => on_selected(self, "focus"),
            KeyCode::Char('x') => on_selected(self, "close"),
            KeyCode::Char('d') => on_selected(self, "disconnect"),
            KeyCode::Char('a') => self.say("/away"),
            _ => {}
        }
    }

    fn step(&mut self, by: isize) {
        let sessions = &self.snapshot.sessions;
        let at = sessions
            .iter()
            .position(|session| Some(&session.id) == self.selected.as_ref())
            .unwrap_or(0);
        if let Some(session) = at
            .checked_add_signed(by)
            .and_then(|next| sessions.get(next))
        {
            self.select(Some(session.id.clone()));
        }
    }

    fn read_card(&self) -> Option<&Post> {
        self.card().filter(|_| self.card_since.elapsed() >= TO_READ)
    }

    fn answer(&mut self, is_wanted: impl Fn(u32, &Button) -> bool) {
        let action = self.read_card().and_then(|card| action_of(card, is_wanted));
        action
            .into_iter()
            .for_each(|action| self.chat(move |chat| chat.tap(action)));
    }

    fn begin_text(&mut self) {
        let of_session = self.session().map(|session| Post::from(session, "").about);
        self.mode = self
            .read_card()
            .map(|card| card.about.clone())
            .or(of_session)
            .map_or(Mode::Browse, Mode::Send);
    }

    fn say(&self, text: &str) {
        let input = Input::new(text);
        self.chat(move |chat| chat.receive(input, None));
    }

    fn examine(&self) {
        let paths = self.desk.paths.clone();
        self.chat(move |chat| {
            chat.complain(Installer::new(chat.machine, &paths).map(|installer| {
                let lines: Vec<String> = doctor::examine(&installer)
                    .iter()
                    .map(ToString::to_string)
                    .collect();
                chat.surface.post(Post::new(lines.join("\n")));
            }));
        });
    }

    fn submit(&mut self) {
        let (line, mode) = (std::mem::take(&mut self.line), self.mode.clone());
        self.mode = if mode == Mode::Console {
            Mode::Console
        } else {
            Mode::Browse
        };
        let pressed = line
            .trim()
            .parse::<u32>()
            .ok()
            .and_then(|wanted| action_of(self.posts.last()?, |number, _| number == wanted));
        match (mode, line.trim(), pressed) {
            (Mode::Open, place, _) => self.say(&format!("/new {place}")),
            (_, "", _) => {}
            (Mode::Send(about), ..) => {
                let input = Input {
                    about,
                    ..Input::new(&line)
                };
                self.chat(move |chat| chat.complain(chat.pass_on(input)));
            }
            (_, "/quit", _) => self.quit = true,
            (_, "/doctor", _) => self.examine(),
            (.., Some(action)) => {
                self.posts
                    .last_mut()
                    .filter(|_| action.is_single_use())
                    .into_iter()
                    .for_each(|post| post.buttons.clear());
                self.chat(move |chat| chat.tap(action));
            }
            _ => self.say(&line),
        }
    }
}

fn action_of(post: &Post, is_wanted: impl Fn(u32, &Button) -> bool) -> Option<Action> {
    (1..)
        .zip(post.buttons.iter().flatten())
        .find(|(number, button)| is_wanted(*number, button))
        .map(|(_, button)| button.action.clone())
}
