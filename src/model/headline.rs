//! As much of a notice as decides when it goes, and whether a later one has outdated it.

use super::ids::SessionId;
use super::intent::Expect;
use super::news::{News, Notice, Tally};
use super::time::Time;

/// A script's message that is no longer than this can share a message with others.
const SHORT: usize = 500;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Gist {
    Error,
    /// It is stuck, or waits in its own window.
    Waits,
    Finished,
    Automatic,
    /// From a script. It is never dropped.
    Message {
        is_short: bool,
    },
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Headline {
    pub at: Time,
    pub session: Option<SessionId>,
    pub gist: Gist,
    /// What it stands for, itself included.
    pub tally: Tally,
    conversation: Expect,
}

impl Headline {
    pub fn of(notice: &Notice) -> Self {
        let gist = match &notice.news {
            News::Error(_) => Gist::Error,
            News::Stuck(_) | News::NeedsDesk(_) => Gist::Waits,
            News::Finished { .. } | News::Quiet(_) => Gist::Finished,
            News::Automatic(_) => Gist::Automatic,
            News::Message { text, file } => Gist::Message {
                is_short: file.is_none() && text.len() <= SHORT,
            },
        };
        let is_turn = gist == Gist::Finished;
        let own = Tally {
            turns: is_turn.into(),
            others: (!is_turn).into(),
        };
        Self {
            at: notice.at,
            session: notice.session.clone(),
            gist,
            tally: notice.stands_for + own,
            conversation: notice.reply.clone(),
        }
    }

    pub fn is_urgent(&self) -> bool {
        matches!(self.gist, Gist::Error | Gist::Waits)
    }

    /// An error can quote text that went nowhere, so nothing outdates one.
    pub fn outdates(&self, earlier: &Self) -> bool {
        let is_same = self.session.is_some()
            && self.session == earlier.session
            && self.conversation == earlier.conversation;
        is_same
            && match earlier.gist {
                Gist::Finished => self.gist == Gist::Finished,
                Gist::Waits | Gist::Automatic => {
                    self.gist == Gist::Finished || self.gist == earlier.gist
                }
                Gist::Error | Gist::Message { .. } => false,
            }
    }
}

/// For each, oldest first, the index of the latest that outdates it.
pub fn successors(headlines: &[&Headline]) -> Vec<Option<usize>> {
    let mut standing: std::collections::HashMap<&SessionId, Vec<usize>> = Default::default();
    let mut successors = vec![None; headlines.len()];
    for (index, headline) in headlines.iter().enumerate().rev() {
        let Some(session) = headline
            .session
            .as_ref()
            .filter(|_| headline.gist != Gist::Error)
        else {
            continue;
        };
        let later = standing.entry(session).or_default();
        successors[index] = later
            .iter()
            .copied()
            .find(|later| headlines[*later].outdates(headline));
        if successors[index].is_none() {
            later.push(index);
        }
    }
    successors
}
