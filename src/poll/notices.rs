//! Delivers the notices that hooks and the watcher leave in the state directory, oldest first.

use std::collections::HashSet;
use std::time::Duration;

use super::gate::Priority;
use super::outbox::{Failed, Outbox};
use crate::chat::news;
use crate::model::News;

const STALE: Duration = Duration::from_secs(24 * 3600);

pub fn deliver(outbox: &Outbox) {
    // On a read-only disk a notice cannot be removed, and must not be sent over and over.
    let (mut rings, mut stuck) = (0, HashSet::new());
    loop {
        let control = outbox.shared.control();
        let table = control.store.notices();
        stuck.retain(|key| table.has(key) && !table.remove(key));
        for key in table.keys() {
            if stuck.contains(&key) {
                continue;
            }
            let notice = table.get(&key);
            let posts = notice
                .iter()
                .filter(|notice| notice.at.elapsed() < STALE)
                .flat_map(|notice| news::posts(&control, notice));
            for post in posts {
                for chat in outbox
                    .shared
                    .control()
                    .config
                    .telegram
                    .allowed_chat_ids
                    .iter()
                    .copied()
                {
                    if let Err(Failed::Refused(error)) =
                        outbox.deliver(outbox.address(chat, &post), &post, Priority::News, STALE)
                    {
                        outbox
                            .shared
                            .complain(format_args!("chat {chat} refused a message: {error}"));
                    }
                }
            }
            // Only now: a crash before this repeats a notice, and never loses one.
            if !table.remove(&key) {
                stuck.insert(key);
            }
            if let Some(News::Message {
                file: Some(copy), ..
            }) = notice.map(|notice| notice.news)
            {
                let _ = std::fs::remove_file(&copy)
                    .and_then(|()| copy.parent().map_or(Ok(()), std::fs::remove_dir));
            }
        }
        outbox.shared.bell.wait(&mut rings, Duration::from_secs(30));
    }
}
