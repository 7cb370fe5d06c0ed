//! The conversation with the owner, as text and buttons. Telegram and `ac-top`'s console both carry it.

mod actions;
pub mod cards;
mod commands;
pub mod lists;
mod markdown;
pub mod news;
mod passphrase;
mod post;
mod settings;
mod terminal;

use std::path::PathBuf;

pub use actions::Action;
pub use commands::{COMMANDS, is_command};
pub use passphrase::{Hash, Vault, offer as passphrase_offer};
pub use post::{About, Button, Post, Tone, Upload};
use serde::{Deserialize, Serialize};

use crate::control::{Consent, Control};
use crate::model::{Failure, Result, Rich, Session, text};

/// Where the owner is speaking from.
pub trait Surface {
    fn post(&self, post: Post);

    /// Puts this in place of the message whose button was tapped.
    fn replace(&self, post: Post) {
        self.post(post);
    }

    /// A passing remark on a tap.
    fn toast(&self, text: &str) {
        self.post(Post::new(text));
    }

    /// To the owner alone, if others can read along here.
    fn post_privately(&self, post: Post) {
        self.post(post);
    }

    fn is_private(&self) -> bool {
        true
    }

    /// Takes the owner's message out of the history, and says whether that worked.
    fn erase_input(&self) -> bool {
        true
    }
}

/// A message from the owner.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Input {
    pub text: String,
    /// The same for a shell, with a phone's dashes and quotes put right.
    pub as_typed: String,
    /// What the message that it replies to was about.
    pub about: About,
    /// The project whose topic it was written in.
    pub project: Option<PathBuf>,
    pub files: Vec<PathBuf>,
    /// It is someone else's words, so it is never a command.
    pub is_content: bool,
}

impl Input {
    pub fn new(text: &str) -> Self {
        Self {
            text: text.into(),
            as_typed: text.into(),
            ..Self::default()
        }
    }
}

pub struct Chat<'a> {
    pub control: &'a Control,
    pub surface: &'a dyn Surface,
    /// The console is at the desk, and has none.
    pub vault: Option<&'a dyn Vault>,
}

impl Chat<'_> {
    /// With a `doubt`, such as its age, the message is shown back and acts only after a tap.
    pub fn receive(&self, input: Input, doubt: Option<&str>) {
        let handled = match (self.take_passphrase(&input), doubt) {
            (Ok(false), Some(doubt)) if !commands::only_looks(&input) => {
                let post = Post::new(
                    Rich::from(doubt).block(text::visible(&text::clip(&input.text, 3000)), ""),
                );
                self.surface
                    .post(post.confirm("Send it", Action::Input(Box::new(input))));
                Ok(())
            }
            (Ok(false), _) => self.dispatch(input),
            (taken, _) => taken.map(drop),
        };
        handled.unwrap_or_else(|error| self.surface.post(Post::problem(&error)));
    }

    /// From a chat in which the owner may give a passphrase and nothing else.
    pub fn receive_passphrase(&self, input: &Input) {
        self.take_passphrase(input)
            .map(drop)
            .unwrap_or_else(|error| self.surface.post(Post::problem(&error)));
    }

    fn dispatch(&self, input: Input) -> Result<()> {
        // In a reply or a topic, a slash command that is not ours is the agent's own.
        if let Some((command, arguments)) = commands::parse(&input) {
            return (command.run)(self, arguments);
        }
        self.pass_on(input)
    }

    /// Gives words to the request, session or project that they are about.
    pub fn pass_on(&self, input: Input) -> Result<()> {
        if let Some(request) = input.about.request.as_ref() {
            return self.reply_to_card(request.clone(), input);
        }
        if let Some(session) = input.about.session.clone() {
            self.attempt(
                Action::Send {
                    session,
                    input: Box::new(input),
                },
                Consent::default(),
            );
            return Ok(());
        }
        let sessions = self.control.survey()?.sessions;
        let in_project = |session: &Session| {
            session.agent.is_some()
                && input.project.as_ref() == Some(&self.control.project_root(session))
        };
        let local: Vec<Session> = sessions
            .iter()
            .filter(|session| in_project(session))
            .cloned()
            .collect();
        match (&local[..], &input.project) {
            ([only], _) => self.attempt(
                Action::Send {
                    session: only.id.clone(),
                    input: Box::new(input),
                },
                Consent::default(),
            ),
            (_, Some(project)) => {
                self.surface
                    .post(lists::pick(&local, &input, Some((project, self.control))))
            }
            _ if !input.files.is_empty() => {
                let saved = input.files.iter().fold(Rich::from("Saved:"), |body, path| {
                    body.plain("\n").code(path.to_string_lossy())
                });
                self.surface.post(Post {
                    body: saved,
                    ..lists::pick(&sessions, &input, None)
                });
            }
            _ if input.text.starts_with('/') && !input.is_content => {
                return Failure::Usage
                    .err("No such command; see /help. To give an agent one of its own, reply to its message.");
            }
            _ => self.surface.post(lists::pick(&sessions, &input, None)),
        }
        Ok(())
    }
}
