//! What a turn is told, and what it asks to have done.

use crate::model::event::Event;
use crate::model::ids::{AnswerId, ConversationId, Digest, TurnId};
use crate::model::state::{Resume, State};
use crate::model::time::Time;

#[derive(Debug, Clone)]
pub enum Input<'a> {
    Hook(Heard<'a>),
    Look(Evidence),
    /// We are about to press Enter on a prompt.
    Sending {
        is_automatic: bool,
    },
    /// That prompt was seen to go in.
    Submitted,
    /// A held end of turn has taken the next prompt.
    Replied,
    /// We are about to press a key that could answer a dialog or start a turn.
    Keyed,
    /// Someone has read the answer.
    Seen,
    /// The screen has shown no progress for `attention.stuck_after`.
    Still,
    Progress,
    Guess(Option<State>),
    /// An automatic "continue" has been queued.
    Continuing,
    /// The owner answers this turn with these words, and lets the next few be answered so too.
    KeepGoing {
        after: TurnId,
        words: Digest,
    },
    Resume(Resume),
    /// The conversation goes on in another process, under a new id.
    Moved,
    /// The process has ended.
    Gone,
}

#[derive(Debug, Clone)]
pub struct Heard<'a> {
    pub event: &'a Event,
    pub conversation: Option<ConversationId>,
    /// The agent's own name for the turn, if it has one.
    pub key: Option<Digest>,
    /// Under which a finished turn's message is kept until it is announced.
    pub answer: AnswerId,
    /// A status or a screen can show whether a finish stands. Without one it is believed at once.
    pub can_confirm: bool,
}

/// One look at an agent.
#[derive(Debug, Clone, Default)]
pub struct Evidence {
    /// Before any of it was read.
    pub taken: Time,
    /// What a hook of this session waits on.
    pub waiting: Option<State>,
    pub status: Option<Status>,
    /// `None` if it has no pane.
    pub screen: Option<Shown>,
}

/// What the agent itself says that it is doing.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Status {
    pub state: State,
    pub since: Time,
}

/// What its screen says.
#[derive(Debug, Clone)]
pub struct Shown {
    pub state: State,
    /// The words of an error.
    pub trouble: Option<String>,
    pub resets_at: Option<Time>,
    pub resume: Resume,
    /// A limit has opened its menu.
    pub has_menu: bool,
    /// The conversation's name in the pane's title, for agents that switch with no hook.
    pub title: Option<Title>,
}

#[derive(Debug, Clone)]
pub struct Title {
    pub whole: Digest,
    pub opening: Digest,
}

impl Title {
    pub fn new(name: &str) -> Self {
        Self {
            whole: Digest::of(&[name]),
            opening: Digest::of_opening(name),
        }
    }
}

impl Shown {
    pub fn new(state: State) -> Self {
        Self {
            state,
            trouble: None,
            resets_at: None,
            resume: Resume::Ours,
            has_menu: false,
            title: None,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Effect {
    Finished {
        answer: AnswerId,
        conversation: Option<ConversationId>,
        started: Option<Time>,
        goes_on: bool,
    },
    /// The finish was overruled, so its message is not needed.
    Discard(AnswerId),
    /// A turn ended that no hook reported.
    Quiet,
    Failed {
        words: String,
        conversation: Option<ConversationId>,
    },
    /// The agent ended in mid-turn, with a prompt in its own queue.
    Abandoned,
    Stuck,
    NeedsDesk,
}
