//! The real agents, with the keys, modes and wrappers that their users have set up.

use serde_json::json;

use crate::agents::{allow_and_deny, codex, is_stopped};
use crate::claude::MANUAL;
use crate::rig::Rig;

fn is_prompted_and_stopped(rig: &Rig, pane: &str, number: &str) {
    allow_and_deny(rig, pane, number);
    is_stopped(rig, pane, number);
}

#[test]
#[ignore = "needs the agents"]
fn claude_code_is_worked_named_fullscreen_and_with_a_screen_reader() {
    for line in [
        format!("CLAUDE_CODE_NO_FLICKER=1 {MANUAL} -n billing"),
        format!("{MANUAL} --ax-screen-reader"),
    ] {
        let rig = Rig::new();
        let (_model, _poll) = (rig.model("claude"), rig.poll());
        let (pane, number) = rig.launch(&line);
        is_prompted_and_stopped(&rig, &pane, &number);
    }
}

#[test]
#[ignore = "needs the agents"]
fn claude_code_takes_its_own_keys() {
    let rig = Rig::new();
    let (_model, _poll) = (rig.model("claude"), rig.poll());
    let chat = json!({
        "enter": "chat:newline", "ctrl+enter": "chat:submit",
        "escape": null, "ctrl+q": "chat:cancel",
        "ctrl+s": null, "ctrl+x ctrl+t": "chat:stash",
    });
    let bindings = json!({"bindings": [{"context": "Chat", "bindings": chat}]});
    rig.write(".claude/keybindings.json", bindings.to_string());
    let (pane, number) = rig.launch(MANUAL);
    is_prompted_and_stopped(&rig, &pane, &number);

    rig.tmux(&["send-keys", "-t", &pane, "my draft"]);
    rig.await_screen(&pane, "my draft");
    rig.run(&["ac-send", &number, "SAY: apart"]).ok();
    rig.phone.sees("\n\napart");
    rig.await_screen(&pane, "my draft");
}

#[test]
#[ignore = "needs the agents"]
fn codex_takes_its_own_keys() {
    let rig = Rig::new();
    let (_model, _poll) = (rig.model("codex"), rig.poll());
    let keys = "[tui.keymap.composer]\nsubmit = 'ctrl-j'\n[tui.keymap.editor]\ninsert_newline = 'enter'\n\
        [tui.keymap.chat]\ninterrupt_turn = 'ctrl-q'\n";
    rig.write(".codex/config.toml", rig.read(".codex/config.toml") + keys);
    let (pane, number) = codex(&rig, "codex --no-daemon");
    is_prompted_and_stopped(&rig, &pane, &number);
}

#[test]
#[ignore = "needs the agents"]
fn opencode_takes_its_own_keys() {
    let rig = Rig::new();
    let (_model, _poll) = (rig.model("opencode"), rig.poll());
    let keys = r#"{"keybinds": {
        // Enter is for new lines.
        "input_submit": "ctrl+return", "input_newline": "return", "session_interrupt": "ctrl+q",
    }}"#;
    rig.write(".config/opencode/tui.jsonc", keys);
    let (pane, number) = rig.launch("opencode");
    is_prompted_and_stopped(&rig, &pane, &number);
}

#[test]
#[ignore = "needs the agents"]
fn gemini_takes_its_own_keys_in_vim_mode() {
    let rig = Rig::new();
    let (_model, _poll) = (rig.model("gemini"), rig.poll());
    let mut settings: serde_json::Value =
        serde_json::from_str(&rig.read(".gemini/settings.json")).unwrap();
    settings["general"]["vimMode"] = true.into();
    rig.write(".gemini/settings.json", settings.to_string());
    let keys = json!([
        {"command": "-input.submit", "key": "enter"},
        {"command": "-input.newline", "key": "ctrl+enter"},
        {"command": "input.newline", "key": "enter"},
        {"command": "input.submit", "keys": ["ctrl+enter"]},
    ]);
    rig.write(".gemini/keybindings.json", keys.to_string());
    let (pane, number) = rig.launch("gemini");
    is_prompted_and_stopped(&rig, &pane, &number);
}

#[test]
fn with_no_key_to_submit_nothing_is_typed() {
    let rig = Rig::new();
    let bindings = json!({"bindings": [{"context": "Chat", "bindings": {"enter": null}}]});
    rig.write(".claude/keybindings.json", bindings.to_string());
    rig.stand_in("touch ~/typed", ":");
    let (_, number) = rig.launch("claude");
    let sent = rig.run(&["ac-send", &number, "hello"]);
    assert!(
        sent.err.contains("keymap has no key") && !rig.has("typed"),
        "{sent:?}"
    );
}

#[test]
fn an_agent_that_nix_has_wrapped_is_one_session() {
    let rig = Rig::new();
    rig.stand_in(":", "echo $line > ~/prompt; line=; box");
    rig.script(".claude-unwrapped", &rig.read("bin/claude"));
    let (_, number) = rig.launch(".claude-unwrapped");
    rig.run(&["ac-send", &number, "hello"]).ok();
    assert_eq!(
        (rig.read("prompt").trim(), rig.sessions().len()),
        ("hello", 1)
    );
}

#[test]
fn doctor_finds_a_second_settings_directory_with_no_hooks() {
    let rig = Rig::new();
    rig.stand_in(":", ":");
    rig.launch("CLAUDE_CONFIG_DIR=~/work-account claude");
    let report = rig.run(&["ac-ctl", "doctor"]).out;
    assert!(
        report.contains("not installed in ~/work-account") && report.contains("CLAUDE_CONFIG_DIR"),
        "{report}"
    );
}
