//! Chooses what goes next from the news that waits for a chat.

use crate::model::{Gist, Headline, Tally, successors};

use super::scheduler::Priority;

/// So many short messages of scripts fit in one.
const MOST_JOINED: usize = 7;

/// By their places in the backlog.
#[derive(Debug, PartialEq, Eq)]
pub enum Batch {
    One {
        index: usize,
        outdated: Vec<usize>,
        tally: Tally,
    },
    Messages(Vec<usize>),
}

/// Errors go first, and the rest oldest first. Only a chat that `is_behind` has its news merged.
pub fn next(backlog: &[&Headline], is_behind: bool) -> Option<(Batch, Priority)> {
    let successors = if is_behind {
        successors(backlog)
    } else {
        vec![None; backlog.len()]
    };
    let standing = || (0..backlog.len()).filter(|index| successors[*index].is_none());
    let urgent = standing().find(|index| backlog[*index].is_urgent());
    let index = urgent.or_else(|| standing().next())?;
    let priority = if urgent.is_some() {
        Priority::Error
    } else {
        Priority::News
    };
    if is_behind && backlog[index].gist == (Gist::Message { is_short: true }) {
        let messages =
            standing().filter(|index| matches!(backlog[*index].gist, Gist::Message { .. }));
        let short: Vec<usize> = messages
            .take_while(|later| backlog[*later].gist == backlog[index].gist)
            .take(MOST_JOINED)
            .collect();
        if short.len() > 1 {
            return Some((Batch::Messages(short), priority));
        }
    }
    let outdated: Vec<usize> = (0..index)
        .filter(|earlier| successors[*earlier] == Some(index))
        .collect();
    let tally = outdated.iter().fold(Tally::default(), |sum, earlier| {
        sum + backlog[*earlier].tally
    });
    Some((
        Batch::One {
            index,
            outdated,
            tally,
        },
        priority,
    ))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{News, Notice, SessionId, Time};

    fn headline(session: &str, news: News) -> Headline {
        Headline::of(&Notice {
            session: Some(SessionId(session.into())),
            ..Notice::new(news, Time(0))
        })
    }

    fn finished(session: &str) -> Headline {
        headline(session, News::Quiet(String::new()))
    }

    fn one(index: usize, outdated: &[usize]) -> Batch {
        Batch::One {
            index,
            outdated: outdated.to_vec(),
            tally: Tally {
                turns: outdated.len() as u32,
                others: 0,
            },
        }
    }

    #[test]
    fn an_error_overtakes_finished_turns_and_outdates_none() {
        let all = [finished("a"), headline("a", News::Error(String::new()))];
        assert_eq!(
            next(&all.each_ref(), true),
            Some((one(1, &[]), Priority::Error))
        );
    }

    #[test]
    fn turns_are_merged_only_within_a_session_and_when_behind() {
        let all = [finished("a"), finished("b"), finished("a"), finished("b")];
        assert_eq!(
            next(&all.each_ref(), true),
            Some((one(2, &[0]), Priority::News))
        );
        assert_eq!(
            next(&all.each_ref(), false),
            Some((one(0, &[]), Priority::News))
        );
    }
}
