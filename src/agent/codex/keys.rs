//! `[tui.keymap]` in `config.toml`, in which an action's keys replace its usual ones.

use std::path::Path;

use serde_json::Value;

use crate::agent::keymap;
use crate::agent::typing::Typing;
use crate::model::Key;

const IN_LISTS: [(Key, &str); 4] = [
    (Key::Enter, "accept"),
    (Key::Up, "move_up"),
    (Key::Down, "move_down"),
    (Key::Escape, "cancel"),
];

pub fn rebind(typing: &mut Typing, home: &Path) {
    let text = std::fs::read_to_string(home.join("config.toml")).unwrap_or_default();
    let settings: Value = toml_edit::de::from_str(&text).unwrap_or_default();
    let keys = |context: &str, action: &str| {
        Some(&settings["tui"]["keymap"][context][action])
            .filter(|keys| !keys.is_null())
            .map(keymap::names)
    };
    if let Some(names) = keys("composer", "submit").or_else(|| keys("global", "submit")) {
        typing.submit = keymap::best(names);
    }
    if let Some(names) = keys("chat", "interrupt_turn") {
        typing.interrupt = keymap::best(names);
    }
    for action in ["next_permission_mode", "previous_permission_mode"] {
        let names = keys("chat", action).unwrap_or_default();
        typing.mode.extend(
            names
                .into_iter()
                .filter_map(|name| keymap::stroke(name)?.pop()),
        );
    }
    let in_list =
        |(usual, action): &(Key, &str)| Some((*usual, keymap::best(keys("list", action)?)));
    typing.in_dialogs = IN_LISTS.iter().filter_map(in_list).collect();
}
