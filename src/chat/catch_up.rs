//! The one message that follows an outage or a sleep: who failed, who needs you, and who finished.

use std::time::Duration;

use super::cards;
use super::post::Post;
use crate::control::{EventKey, Machine};
use crate::model::{Gist, Headline, News, SessionId, span, text};

const MOST_NAMED: usize = 25;
const MOST_ERRORS: usize = 8;

/// `silence` is how long Telegram was not polled, if that was long.
pub fn post(
    machine: &dyn Machine,
    backlog: &[(&EventKey, &Headline)],
    silence: Option<Duration>,
) -> Post {
    let label = |id: Option<&SessionId>| {
        id.and_then(|id| machine.session(id))
            .map_or("A script".into(), |session| session.label())
    };
    let of = |gist: Gist| {
        backlog
            .iter()
            .filter(move |(_, headline)| headline.gist == gist)
    };
    let mut post = Post::new(match silence {
        Some(silence) => format!(
            "📬 Back in touch after {}. Taps made meanwhile were lost.",
            span(silence)
        ),
        None => "📬 Back in touch.".to_owned(),
    });
    for event in of(Gist::Error)
        .take(MOST_ERRORS)
        .filter_map(|(key, _)| machine.news(key))
    {
        let heading = event
            .session
            .as_ref()
            .map_or(Post::default(), |session| Post::from(session, ""));
        if let News::Error(words) = &event.what.news {
            let who = event
                .session
                .as_ref()
                .map_or("ac-poll".into(), |session| session.label());
            post = post.line(format!(
                "🛑 {who} failed: {}",
                text::brief(&heading.mask(machine, words), 150)
            ));
        }
    }
    if let Some(more @ 1..) = of(Gist::Error).count().checked_sub(MOST_ERRORS) {
        post = post.line(format!("🛑 … and {more} more errors"));
    }
    let requests = cards::answerable(machine);
    let asking = requests
        .iter()
        .map(|waiting| waiting.request.session.as_ref());
    let waiting = of(Gist::Waits).map(|(_, headline)| headline.session.as_ref());
    let needy = tallied(asking.chain(waiting).map(|id| (label(id), 1)), "");
    if !needy.is_empty() {
        post = post.line(format!("🔐 Need you: {needy}"));
    }
    if !requests.is_empty() {
        post = post.line(format!("Requests still waiting: {}. /next", requests.len()));
    }
    let turns = of(Gist::Finished)
        .map(|(_, headline)| (label(headline.session.as_ref()), headline.tally.turns));
    let finished = tallied(turns, " turns");
    if !finished.is_empty() {
        post = post.line(format!("✅ Finished: {finished}"));
    }
    let is_audible = |(_, headline): &(&EventKey, &Headline)| {
        let is_muted = headline
            .session
            .as_ref()
            .and_then(|id| machine.session(id))
            .is_some_and(|session| session.muted);
        !is_muted
            && (headline.is_urgent()
                || (headline.gist == Gist::Finished && machine.standing().away))
    };
    post.sound = !requests.is_empty() || backlog.iter().any(is_audible);
    post
}

/// `#1 api (6 turns), #2 web`
fn tallied(items: impl Iterator<Item = (String, u32)>, unit: &str) -> String {
    let mut sums: Vec<(String, u32)> = Vec::new();
    for (label, count) in items {
        match sums.iter_mut().find(|(known, _)| *known == label) {
            Some((_, sum)) => *sum += count,
            None => sums.push((label, count)),
        }
    }
    let name = |(label, count): &(String, u32)| {
        let label = text::clip(label, 30);
        if *count > 1 {
            format!("{label} ({count}{unit})")
        } else {
            label
        }
    };
    let more = (sums.len() > MOST_NAMED).then(|| format!("and {} more", sums.len() - MOST_NAMED));
    sums.iter()
        .take(MOST_NAMED)
        .map(name)
        .chain(more)
        .collect::<Vec<_>>()
        .join(", ")
}
