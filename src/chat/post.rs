use std::sync::Arc;

use super::action::Action;
use super::input::About;
use crate::control::{Attachment, Machine, Source};
use crate::model::{Error, Expect, Masking, Rich, Session, text};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Tone {
    #[default]
    Plain,
    Go,
    Stop,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Button {
    pub label: String,
    pub action: Action,
    pub tone: Tone,
}

impl Button {
    pub fn new(label: impl AsRef<str>, action: Action) -> Self {
        Self {
            label: text::brief(label.as_ref(), 1000),
            action,
            tone: Tone::Plain,
        }
    }

    pub fn toned(self, tone: Tone) -> Self {
        Self { tone, ..self }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Upload {
    /// Text of our own making, which is masked like any message.
    Text {
        name: String,
        text: Arc<str>,
    },
    Document(Arc<Attachment>),
    Picture(Arc<Attachment>),
}

impl Upload {
    pub fn name(&self) -> &str {
        match self {
            Self::Text { name, .. } => name,
            Self::Document(file) | Self::Picture(file) => &file.name,
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Post {
    pub body: Rich,
    pub buttons: Vec<Vec<Button>>,
    pub upload: Option<Upload>,
    pub about: About,
    pub sound: bool,
    pub masking: Masking,
}

impl Post {
    pub fn new(body: impl Into<Rich>) -> Self {
        Self {
            body: body.into(),
            ..Self::default()
        }
    }

    /// Headed by the session's number, name, agent and tty.
    pub fn from(session: &Session, icon: &str) -> Self {
        let tty = session.pane.as_ref().map(|pane| pane.tty_name());
        let details = [
            session.agent.as_ref().map(ToString::to_string),
            tty,
            session
                .driven_by
                .as_ref()
                .map(|client| format!("driven by {}", client.name)),
        ];
        let details: String = details
            .into_iter()
            .flatten()
            .map(|detail| format!(" · {detail}"))
            .collect();
        let body = Rich::from(format!("{icon} ").trim_start())
            .bold(session.label())
            .plain(details);
        Self {
            about: About {
                session: Some(session.id.clone()),
                reply: if session.is_agent() {
                    session.conversation()
                } else {
                    Expect::Prompt
                },
                ..About::default()
            },
            ..Self::new(body)
        }
    }

    pub fn problem(error: &Error) -> Self {
        Self::new("⚠️").failing(error)
    }

    /// What follows an error's first paragraph is a piece of a screen.
    pub fn failing(self, error: &Error) -> Self {
        let message = text::visible(&error.message);
        let (sentence, screen) = message.split_once("\n\n").unwrap_or((&message, ""));
        let gap = if self.about.session.is_some() {
            "\n"
        } else {
            " "
        };
        self.with(|body| {
            if screen.is_empty() {
                body.plain(gap).plain(sentence)
            } else {
                body.plain(gap).plain(sentence).block(screen, "")
            }
        })
    }

    pub fn with(self, more: impl FnOnce(Rich) -> Rich) -> Self {
        Self {
            body: more(self.body),
            ..self
        }
    }

    pub fn line(self, text: impl AsRef<str>) -> Self {
        self.with(|body| body.line(text))
    }

    pub fn block(self, text: &str, language: &str) -> Self {
        self.with(|body| body.block(text::visible(text), language))
    }

    pub fn row(mut self, buttons: impl IntoIterator<Item = Button>) -> Self {
        self.buttons.push(buttons.into_iter().collect());
        self.buttons.retain(|row| !row.is_empty());
        self
    }

    pub fn rows(self, buttons: impl IntoIterator<Item = Button>, across: usize) -> Self {
        buttons
            .into_iter()
            .collect::<Vec<_>>()
            .chunks(across)
            .fold(self, |post, row| post.row(row.to_vec()))
    }

    pub fn confirm(self, label: &str, action: Action) -> Self {
        self.row([
            Button::new(label, action),
            Button::new("Cancel", Action::Cancel),
        ])
    }

    /// Masks what is to go in this post, while that is still whole.
    pub fn mask(&self, machine: &dyn Machine, text: &str) -> String {
        let source = match (&self.about.session, &self.about.request) {
            (Some(session), _) => Source::Session(session.clone()),
            (None, Some(request)) => Source::Request(request.clone()),
            (None, None) => Source::Nobody,
        };
        machine.mask(&source, text, &self.masking)
    }

    /// As `block` and `fitted`, with no more of a huge text copied than is shown.
    pub fn long_block(self, text: String, language: &str, units: usize, name: &str) -> Self {
        self.block(&text::clip(&text, units + 1), language)
            .fitted(units, name, |_| text)
    }

    /// If the body is over `units`, it is cut there and goes whole as a file.
    pub fn fitted(self, units: usize, name: &str, whole: impl FnOnce(&Rich) -> String) -> Self {
        if self.body.units() <= units {
            return self;
        }
        Self {
            upload: Some(Upload::Text {
                name: name.to_owned(),
                text: whole(&self.body).into(),
            }),
            body: self
                .body
                .start(units)
                .line("… all of it is in the attached file."),
            ..self
        }
    }
}
