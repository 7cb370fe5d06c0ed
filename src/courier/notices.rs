//! Delivers news, and the receipts for the owner's texts, oldest first.

use std::time::Duration;

use super::gate::Priority;
use super::outbox::{Failed, Outbox};
use super::phone::{Origin, Phone};
use crate::chat::{Errand, news};
use crate::control::{Event, EventKey, Machine, Topic};
use crate::model::{Context, Result};

const STALE: Duration = Duration::from_secs(24 * 3600);

pub fn deliver_news(outbox: &Outbox) {
    let next = |machine: &dyn Machine, skipped: &[EventKey]| machine.next_news(skipped);
    follow(outbox, Topic::News, next, |machine, event| {
        if event.what.at.elapsed() > STALE {
            return;
        }
        for post in news::posts(machine, &event) {
            for chat in outbox.base.settings().telegram.allowed_chat_ids {
                if let Err(Failed::Refused(error)) =
                    outbox.deliver(outbox.address(chat, &post), &post, Priority::News, STALE)
                {
                    outbox
                        .base
                        .pulse
                        .complain(format_args!("chat {chat} refused a message: {error}"));
                }
            }
        }
    });
}

pub fn deliver_receipts(outbox: &Outbox) {
    let next = |machine: &dyn Machine, skipped: &[EventKey]| machine.next_receipt(skipped);
    follow(
        outbox,
        Topic::Receipts,
        next,
        |_, Event { what: receipt, .. }| {
            let report = || -> Result<()> {
                let errand: Errand = serde_json::from_value(receipt.ticket.context)
                    .context("cannot read a receipt")?;
                let origin: Origin = serde_json::from_value(errand.origin.clone())
                    .context("cannot read a receipt")?;
                Phone::later(outbox, origin)
                    .converse(|chat| chat.report(&errand, receipt.progress));
                Ok(())
            };
            outbox.base.report(report());
        },
    );
}

fn follow<T>(
    outbox: &Outbox,
    topic: Topic,
    next: impl Fn(&dyn Machine, &[EventKey]) -> Option<Event<T>>,
    deliver: impl Fn(&dyn Machine, Event<T>),
) {
    // On a read-only disk an event cannot be removed, and must not be sent over and over.
    let mut stuck = Vec::new();
    let mut rings = 0;
    loop {
        let machine = outbox.base.machine();
        stuck.retain(|key| !machine.acknowledge(key));
        let Some(event) = next(&*machine, &stuck) else {
            rings = machine.await_change(&topic, &rings, &Duration::from_secs(30));
            continue;
        };
        let key = event.key.clone();
        deliver(&*machine, event);
        // Only now: a crash before this repeats an event, and never loses one.
        if !machine.acknowledge(&key) {
            stuck.push(key);
        }
    }
}
