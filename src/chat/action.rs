//! What a button asks for. Buttons are stored, so a field that is added needs a default.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::input::Input;
use super::lane::Lane;
use crate::model::{
    Answer, Consent, Expect, Key, Left, Refusal, RequestId, SessionId, Time, TurnId,
};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Answer {
        request: RequestId,
        answer: Answer,
    },
    /// One option of the question at `step`; with no label, "Done".
    Choose {
        request: RequestId,
        step: usize,
        label: Option<String>,
    },
    /// Shows a card's request with its secrets.
    Reveal(RequestId),
    /// Turns the shared card to this request.
    Page(RequestId),
    /// Tells an agent to go on after this turn, and with `keeps_going` after the next few too.
    Continue {
        session: SessionId,
        turn: TurnId,
        keeps_going: bool,
    },
    Input(Box<Input>),
    Send {
        session: SessionId,
        #[serde(default)]
        expects: Expect,
        input: Box<Input>,
    },
    Keys {
        session: SessionId,
        #[serde(default = "Expect::unseen")]
        expects: Expect,
        keys: Vec<Key>,
        picture: bool,
        in_place: bool,
    },
    Screen {
        session: SessionId,
        picture: bool,
        in_place: bool,
    },
    Open {
        place: String,
        template: Option<String>,
        prompt: Option<String>,
    },
    Close(SessionId),
    Get {
        session: SessionId,
        path: PathBuf,
    },
    Resume {
        sessions: Vec<SessionId>,
        wanted: bool,
    },
    Away(bool),
    /// A key of `config.toml`, and its value as TOML.
    Set {
        key: String,
        value: String,
    },
    SetPassphrase,
    DeclinePassphrase,
    /// Asked for again, with what has been confirmed so far. `release` confirms the guard's hold now.
    Confirmed {
        action: Box<Action>,
        consent: Consent,
        release: bool,
        at: Time,
    },
    Cancel,
    Say(String),
}

impl Action {
    pub fn screen(session: &SessionId) -> Self {
        Self::Screen {
            session: session.clone(),
            picture: false,
            in_place: false,
        }
    }

    pub fn send(session: &SessionId, expects: Expect, input: Input) -> Self {
        Self::Send {
            session: session.clone(),
            expects,
            input: Box::new(input),
        }
    }

    /// Keys whose result is shown in a new message.
    pub fn keys(session: &SessionId, expects: Expect, keys: Vec<Key>) -> Self {
        Self::Keys {
            session: session.clone(),
            expects,
            keys,
            picture: false,
            in_place: false,
        }
    }

    pub fn confirmed(self, consent: Consent) -> Self {
        Self::Confirmed {
            action: Box::new(self),
            consent,
            release: false,
            at: Time::now(),
        }
    }

    pub fn released(self, consent: Consent) -> Self {
        Self::Confirmed {
            action: Box::new(self),
            consent,
            release: true,
            at: Time::now(),
        }
    }

    /// Whether a tap uses up the buttons of its message. An answer counts once by its request's own
    /// doing.
    pub fn is_single_use(&self) -> bool {
        match self {
            Self::Input(_)
            | Self::Send { .. }
            | Self::Open { .. }
            | Self::Close(_)
            | Self::Confirmed { .. } => true,
            Self::Continue { .. } | Self::Get { .. } | Self::Cancel | Self::Say(_) => true,
            Self::Answer { .. } | Self::Choose { .. } | Self::Keys { .. } | Self::Screen { .. } => {
                false
            }
            Self::Page(_)
            | Self::Reveal(_)
            | Self::Resume { .. }
            | Self::Away(_)
            | Self::Set { .. } => false,
            Self::SetPassphrase | Self::DeclinePassphrase => false,
        }
    }

    pub fn lane(&self) -> Lane {
        match self {
            Self::Answer { request, .. } | Self::Choose { request, .. } => {
                Lane::Answer(request.clone())
            }
            Self::Send { session, .. } | Self::Continue { session, .. } => {
                Lane::Text(Some(session.clone()))
            }
            Self::Keys { session, .. } | Self::Screen { session, .. } | Self::Close(session) => {
                Lane::Keys(session.clone())
            }
            Self::Page(_) | Self::Reveal(_) | Self::Open { .. } | Self::Get { .. } => Lane::Free,
            Self::Confirmed { action, .. } => action.lane(),
            _ => Lane::Undecided,
        }
    }

    pub fn request(&self) -> Option<&RequestId> {
        match self {
            Self::Answer { request, .. }
            | Self::Choose { request, .. }
            | Self::Page(request)
            | Self::Keys {
                expects: Expect::Request(request),
                ..
            } => Some(request),
            _ => None,
        }
    }

    pub(super) fn session(&self) -> Option<&SessionId> {
        match self {
            Self::Send { session, .. }
            | Self::Keys { session, .. }
            | Self::Screen { session, .. } => Some(session),
            Self::Close(session) | Self::Continue { session, .. } | Self::Get { session, .. } => {
                Some(session)
            }
            _ => None,
        }
    }

    /// What is still to do after a refusal, aimed at what was found there.
    pub(super) fn remainder(mut self, refusal: &Refusal) -> Self {
        match (&mut self, refusal.left) {
            (Self::Keys { keys, expects, .. }, Left::Keys(pressed)) => {
                keys.drain(..pressed.min(keys.len()));
                *expects = refusal.now.clone().unwrap_or(Expect::Unseen);
            }
            (Self::Send { expects, .. }, _) => {
                *expects = refusal.now.clone().unwrap_or(expects.clone())
            }
            _ => {}
        }
        self
    }
}
