//! `keybindings.json`, whose entries add a key to a command, or with `-` take one away.

use std::path::Path;

use serde_json::Value;

use crate::agent::keymap::{self, Stroke};
use crate::agent::typing::Typing;
use crate::model::Key;

const IN_DIALOGS: [(Key, &str); 4] = [
    (Key::Enter, "basic.confirm"),
    (Key::Up, "nav.dialog.up"),
    (Key::Down, "nav.dialog.down"),
    (Key::Escape, "basic.cancel"),
];

pub fn rebind(typing: &mut Typing, home: &Path) {
    let file = keymap::read_json(&home.join("keybindings.json"));
    typing.submit = bound(&file, "input.submit", Key::Enter);
    typing.clear = bound(&file, "edit.clear", Key::Ctrl('c'));
    let modes = ["app.cycleApprovalMode", "app.toggleYolo"].map(|command| keys(&file, command));
    typing.mode.extend(
        modes
            .concat()
            .into_iter()
            .filter_map(|name| keymap::stroke(name)?.pop()),
    );
    typing.in_dialogs = IN_DIALOGS
        .map(|(usual, command)| (usual, bound(&file, command, usual)))
        .into();
}

fn keys<'a>(file: &'a Value, command: &str) -> Vec<&'a str> {
    let entries = file.as_array().into_iter().flatten();
    let own = entries.filter(|entry| entry["command"] == command);
    own.flat_map(|entry| [keymap::names(&entry["key"]), keymap::names(&entry["keys"])].concat())
        .collect()
}

fn bound(file: &Value, command: &str, usual: Key) -> Stroke {
    let removed = keys(file, &format!("-{command}"));
    if removed
        .iter()
        .any(|name| keymap::stroke(name) == Some(vec![usual]))
    {
        keymap::best(keys(file, command))
    } else {
        vec![usual]
    }
}
