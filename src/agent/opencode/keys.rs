//! `keybinds` in `tui.json`, in which an action's keys replace its usual ones.

use std::path::Path;

use crate::agent::keymap;
use crate::agent::typing::Typing;

pub fn rebind(typing: &mut Typing, home: &Path, project: &Path) {
    let folders = [
        project.join(".opencode"),
        project.to_owned(),
        home.to_owned(),
    ];
    let files = folders
        .map(|folder| ["tui.jsonc", "tui.json"].map(|name| keymap::read_json(&folder.join(name))));
    let setting = |action: &str| {
        let mut all = files.iter().flatten().map(|file| &file["keybinds"][action]);
        all.find(|keys| !keys.is_null())
    };
    let leader = setting("leader")
        .and_then(|keys| keys.as_str())
        .unwrap_or("ctrl+x");
    let bound = |action: &str| {
        let listed = keymap::names(setting(action)?)
            .join(",")
            .replace("<leader>", &format!("{leader} "));
        Some(keymap::best(listed.split(',')))
    };
    if let Some(keys) = bound("input_submit") {
        typing.submit = keys;
    }
    if let Some(keys) = bound("session_interrupt") {
        typing.interrupt = keys.repeat(2);
    }
}
