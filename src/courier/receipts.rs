//! Tells one chat what became of its texts, oldest first.

use std::collections::HashSet;
use std::time::Duration;

use super::outbox::Outbox;
use super::phone::{Origin, Phone};
use crate::chat::Errand;
use crate::control::{EventKey, Machine, Topic};
use crate::model::{ChatId, Context, Receipt, Result};

/// Returns once the chat has left the settings.
pub fn deliver(outbox: &Outbox, chat: ChatId) {
    let mut of_others = HashSet::new();
    let mut rings = 0;
    loop {
        let machine = outbox.base.machine();
        let allowed = machine.settings().telegram.allowed_chat_ids;
        if !allowed.contains(&chat) {
            return;
        }
        let keys = machine.events(&Topic::Receipts);
        of_others.retain(|key| keys.contains(key));
        for key in keys {
            if of_others.contains(&key) || outbox.base.chats.is_taken(&key, chat) {
                continue;
            }
            let Some(event) = machine.receipt(&key) else {
                continue;
            };
            let errand = read(&event.what);
            // One that is for no chat of ours falls to the first.
            let home = errand
                .as_ref()
                .ok()
                .map(|(_, origin)| origin.chat)
                .filter(|home| allowed.contains(home));
            if home.or(allowed.first().copied()) != Some(chat) {
                of_others.insert(key);
                continue;
            }
            match errand {
                Ok((errand, origin)) => {
                    let phone = Phone::later(outbox, origin);
                    phone.converse(|chat| chat.report(&errand, event.what.progress));
                    finish(outbox, &*machine, key, chat, phone.has_deferred_files());
                }
                Err(error) => {
                    outbox.base.pulse.complain(error);
                    finish(outbox, &*machine, key, chat, false);
                }
            }
        }
        rings = machine.await_change(&Topic::Receipts, &rings, &Duration::from_secs(30));
    }
}

fn read(receipt: &Receipt) -> Result<(Errand, Origin)> {
    let errand: Errand =
        serde_json::from_value(receipt.ticket.context.clone()).context("cannot read a receipt")?;
    let origin = serde_json::from_value(errand.origin.clone()).context("cannot read a receipt")?;
    Ok((errand, origin))
}

fn finish(outbox: &Outbox, machine: &dyn Machine, key: EventKey, chat: ChatId, after_files: bool) {
    if !after_files {
        return outbox.base.chats.finish(machine, &key, chat);
    }
    outbox.base.chats.take(&key, chat);
    outbox.in_upload_lane(chat, move |outbox| {
        outbox
            .base
            .chats
            .finish(&*outbox.base.machine(), &key, chat)
    });
}
