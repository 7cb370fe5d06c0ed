//! The order in which the owner's messages and taps act.

use crate::model::{RequestId, SessionId};

/// What a message or a tap must not overtake.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Lane {
    /// It is not known yet what it asks for.
    Undecided,
    /// Text for this session, or for one that is not known yet.
    Text(Option<SessionId>),
    /// Keys, Stop or a look at the screen. None waits for a text's files.
    Keys(SessionId),
    Answer(RequestId),
    Free,
}

impl Lane {
    pub fn waits_for(&self, earlier: &Self) -> bool {
        match (self, earlier) {
            (Self::Undecided | Self::Text(_), Self::Undecided) => true,
            (Self::Text(None), Self::Text(_) | Self::Keys(_))
            | (Self::Text(_), Self::Text(None)) => true,
            (Self::Text(Some(own)), Self::Text(Some(other)) | Self::Keys(other)) => own == other,
            (Self::Keys(own), Self::Keys(other)) => own == other,
            (Self::Answer(own), Self::Answer(other)) => own == other,
            _ => false,
        }
    }
}
