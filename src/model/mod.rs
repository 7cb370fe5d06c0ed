//! The nouns that every layer shares. Nothing here touches a file, a process or the network.

mod error;
mod event;
mod ids;
mod key;
mod mask;
mod reading;
mod request;
mod rich;
mod screen;
mod session;
mod summary;
pub mod text;
mod time;

pub use error::{Context, Error, Failure, Result};
pub use event::{Entry, Event, Logged, News, Notice, Wait};
pub use ids::{
    AgentName, ChatId, ClientId, Digest, MessageId, Number, RequestId, SessionId, TopicId, UserId,
    random_hex,
};
pub use key::Key;
pub use mask::{holds_own_secret, mask, mask_also};
pub use reading::{Choice, Dialog, InputBox, Meaning, Reading};
pub use request::{
    Answer, Ask, Danger, Decision, Offered, Outcome, Permission, Pick, Prompt, Question, Request,
    Route, Subject,
};
pub use rich::{Format, Rich, Span};
pub use screen::{Color, Row, Screen, Style};
pub use session::{
    Activity, Client, Heard, Host, Links, Pane, ProcessId, Resume, Server, Session, Stall, State,
    Unproved,
};
pub use summary::Summary;
pub use time::{Time, span};
