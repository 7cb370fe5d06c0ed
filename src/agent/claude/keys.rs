//! `keybindings.json`, in which each key of a context names its action.

use std::path::Path;

use serde_json::Value;

use crate::agent::keymap::{self, Stroke};
use crate::agent::typing::Typing;
use crate::model::Key;

const IN_LISTS: [(Key, &str); 4] = [
    (Key::Enter, "select:accept"),
    (Key::Up, "select:previous"),
    (Key::Down, "select:next"),
    (Key::Escape, "select:cancel"),
];

pub fn rebind(typing: &mut Typing, home: &Path) {
    let file = keymap::read_json(&home.join("keybindings.json"));
    let chat = |action: &str, usual: Key| bound(&file, "Chat", action, usual);
    typing.submit = chat("chat:submit", Key::Enter);
    typing.interrupt = chat("chat:cancel", Key::Escape);
    typing.stash = chat("chat:stash", Key::Ctrl('s'));
    let modes = bindings(&file, "Chat").filter(|(_, action)| *action == "chat:cycleMode");
    typing
        .mode
        .extend(modes.filter_map(|(name, _)| keymap::stroke(name)?.pop()));
    typing.in_dialogs = IN_LISTS
        .map(|(usual, action)| (usual, bound(&file, "Select", action, usual)))
        .into();
}

fn bindings<'a>(file: &'a Value, context: &str) -> impl Iterator<Item = (&'a String, &'a Value)> {
    let blocks = file["bindings"].as_array().into_iter().flatten();
    blocks
        .filter(move |block| block["context"] == context)
        .filter_map(|block| block["bindings"].as_object())
        .flatten()
}

/// The usual key holds until it is given another action, or none.
fn bound(file: &Value, context: &str, action: &str, usual: Key) -> Stroke {
    let of_usual =
        bindings(file, context).filter(|(name, _)| keymap::stroke(name) == Some(vec![usual]));
    if of_usual.last().is_none_or(|(_, own)| own == action) {
        return vec![usual];
    }
    let own = bindings(file, context).filter(|(_, own)| *own == action);
    keymap::best(own.map(|(name, _)| name.as_str()))
}
