//! At 250 ms, 1 Mbit/s and Telegram's flood limits.

use std::path::Path;
use std::time::Duration;

use crate::rig::{GROUP, OWNER, scenes};
use crate::table::Table;

pub fn measure(peers: &Path) {
    let mut table = Table::default();
    let seconds = |time: Duration| format!("{:.1} s", time.as_secs_f64());
    table.put(
        "A card behind a 2 MB upload",
        seconds(scenes::card_behind_an_upload().0),
    );
    for (name, chat) in [("a private chat", OWNER), ("a group", GROUP)] {
        let (rig, _poll) = scenes::on_real_network(&[chat]);
        table.put(
            &format!("20 requests at once, until the owner knows of all, in {name}"),
            seconds(scenes::twenty_requests(&rig).took),
        );
    }
    let outage = scenes::sixty_turns_in_an_outage();
    table.put(
        "An error after an outage with 60 finished turns, from the first good poll",
        seconds(outage.error_took),
    );
    let rings = outage.messages.iter().filter(|sent| sent.is_loud()).count();
    table.put(
        "Rings for those turns of 10 agents, and the error",
        rings.to_string(),
    );
    table.put(
        "`ac-poll` at its peak, with 60 MB of output, a 60 MB diff and 2 MB answers",
        format!("{} MiB", scenes::peak_memory()),
    );
    table.put(
        "`ac-poll` at its peak, with three files of 40 MB asked for at once",
        format!("{} MiB", scenes::peak_with_files()),
    );
    table.put(
        "tmux's growth in 14 s of `/run yes` with the chat down",
        format!("{} MiB", scenes::growth_with_the_chat_down(14)),
    );
    crate::watching::on_real_network(&mut table, peers);
    table.print(&["On a real network", "Result"].map(String::from));
}
