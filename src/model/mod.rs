//! The nouns that every layer shares. Nothing here reads a file, the clock or the environment.

mod caller;
mod delivery;
mod echo;
mod edit;
mod error;
mod event;
mod headline;
mod health;
mod ids;
mod intent;
mod journal;
pub mod json;
mod key;
mod news;
mod place;
mod queue;
mod reading;
mod request;
mod rich;
mod screen;
mod secrets;
mod session;
mod state;
mod summary;
pub mod text;
mod time;
mod turn;
mod verdict;

pub use caller::{Answerer, Caller, Client, CommandMark, Consent, Right};
pub use delivery::{
    Change, Delivery, Ending, Left, Miss, Output, Progress, Ran, Refusal, Sent, Stopped, Why,
};
pub use echo::Echo;
pub use edit::{ChangeKind, Edit, FileChange, Hunk, Replacement, Rewrite};
pub use error::{Context, Error, Failure, Result};
pub use event::{Event, Finish, Task, Wait};
pub use headline::{Gist, Headline, successors};
pub use health::{Fault, Health, Link, TokenSource};
pub use ids::{
    AgentName, AnswerId, ChatId, ClientId, ConversationId, Digest, MessageId, Number, RequestId,
    SessionId, TopicId, TurnId, UserId, random_hex,
};
pub use intent::{Aim, Expect, Intent, Keys, LineId, Sight, Text};
pub use journal::{Entry, Logged};
pub use key::{Key, Modifiers};
pub use news::{News, Notice, Receipt, Tally};
pub use place::{Host, Pane, ProcessId, Server};
pub use queue::{Queue, Queued, Stage, Ticket};
pub use reading::{Choice, Dialog, InputBox, Meaning, Reading};
pub use request::{
    Answer, Ask, Closing, Danger, Decision, Offered, Outcome, Permission, Pick, Prompt, Question,
    Request, Route, Subject,
};
pub use rich::{Format, Rich, Span};
pub use screen::{Color, Row, Screen, Style};
pub use secrets::{Known, Masking, holds_own_secret, holds_secret, mask, mask_also, mask_with};
pub use session::{Links, Session, Unproved, remember};
pub use state::{Resume, State};
pub use summary::Summary;
pub use time::{Time, span};
pub use turn::{Effect, Evidence, Heard, Input, Shown, Stall, Status, Title};
pub use verdict::{Grade, Search, Verdict};
