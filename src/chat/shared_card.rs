//! One card for many requests, when the chat cannot take a card for each in time. It shows one
//! request at a time, and only the owner turns its page, so no button changes under a finger.

use serde::{Deserialize, Serialize};

use super::action::Action;
use super::cards::{self, Whole};
use super::post::{Button, Post};
use crate::control::{Machine, Waiting};
use crate::model::{RequestId, Rich, Time, text};
use crate::state::ChatFiles;

const MOST_LISTED: usize = 30;

/// The page that the owner has last asked for.
#[derive(Clone, Serialize, Deserialize)]
pub struct Turned {
    pub to: RequestId,
    pub at: Time,
}

pub fn post(machine: &dyn Machine, files: &ChatFiles, all: &[&Waiting], page: &RequestId) -> Post {
    let turn = |label: &str, index: usize| {
        Button::new(
            label,
            Action::Page(all[index % all.len()].request.group.clone()),
        )
    };
    let count = if all.len() == 1 {
        "1 request waits".to_owned()
    } else {
        format!("{} requests wait", all.len())
    };
    let Some(index) = all
        .iter()
        .position(|waiting| waiting.request.group == *page)
    else {
        let outcome = machine
            .closing(page)
            .map_or("No longer waiting".into(), |closing| {
                closing.outcome.to_string()
            });
        let post = Post::new(Rich::from(format!("{outcome}. ")).bold(count));
        return post
            .line(listed(all))
            .row((!all.is_empty()).then(|| turn("Next ›", 0)));
    };
    let card = cards::open(machine, files, all[index], &Whole::Elsewhere);
    let heading = Rich::default()
        .bold(count)
        .plain(format!(". This is number {}:\n\n", index + 1));
    let card = card.with(|body| heading.join(body));
    if all.len() == 1 {
        return card;
    }
    card.line(listed(all)).row([
        turn("‹ Previous", index + all.len() - 1),
        turn("Next ›", index + 1),
    ])
}

/// Only who asks. What they ask must not stand beside another request's Allow.
fn listed(all: &[&Waiting]) -> String {
    let who = |waiting: &&Waiting| {
        waiting
            .session
            .as_ref()
            .map_or("a script".into(), |session| {
                text::clip(&session.label(), 20)
            })
    };
    let more = (all.len() > MOST_LISTED).then(|| "…".to_owned());
    format!(
        "\nWaiting: {}",
        all.iter()
            .take(MOST_LISTED)
            .map(who)
            .chain(more)
            .collect::<Vec<_>>()
            .join(", ")
    )
}
