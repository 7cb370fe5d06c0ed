//! The real agents other than Claude Code, and an agent declared in the settings.

use crate::rig::{Rig, tool, until, within};

pub fn allow_and_deny(rig: &Rig, pane: &str, number: &str) {
    let phone = &rig.phone;
    phone.say(&format!("/run {number} SAY: ready"));
    phone.reply(&phone.sees("\n\nready"), "BASH: touch allowed");
    let card = phone.card("touch allowed", "Allow");
    phone.tap(&card, "Allow");
    rig.await_file("project/allowed");
    phone.becomes(&card, "Allowed");

    rig.await_state(pane, "done");
    phone.say(&format!("/run {number} BASH: touch denied"));
    let card = phone.card("touch denied", "Deny");
    phone.tap(&card, "Deny");
    phone.becomes(&card, "Denied");
    rig.await_state(pane, "done|idle");
    assert!(
        !rig.has("project/denied")
            && phone
                .with("touch denied")
                .iter()
                .filter(|sent| sent.text.contains('🔐'))
                .count()
                == 1
    );
}

fn ask_and_stop(rig: &Rig, pane: &str, number: &str) {
    let phone = &rig.phone;
    phone.say(&format!("/run {number} ASK"));
    phone.tap(&phone.card("Which database", "SQLite"), "SQLite");
    until("the answer", || {
        phone
            .with("Tool result")
            .into_iter()
            .find(|sent| sent.text.contains("SQLite"))
    });
    rig.await_state(pane, "done");
    rig.run(&["ac-send", number, "SLOW 300"]).ok();
    until("work", || rig.screen(pane).contains("esc ").then_some(()));
    phone.say(&format!("/stop {number}"));
    phone.sees("Interrupted.");
    rig.await_state(pane, "idle|done");
}

fn resumes_once(rig: &Rig, number: &str, seconds: u32) {
    rig.run(&["ac-send", number, &format!("LIMIT {seconds}")])
        .ok();
    rig.phone.card("usage limit", "Cancel the resume");
    within(600, "the resume", || {
        rig.phone.with("usage limit has reset").pop()
    });
    rig.phone.sees("\n\nOK.");
    rig.phone.sees("limit is over");
    assert_eq!(rig.phone.with("usage limit has reset").len(), 1);
}

/// Its review of new hooks is a menu like any other.
pub fn codex(rig: &Rig, line: &str) -> (String, String) {
    let (pane, number) = rig.launch(line);
    rig.phone.tap(
        &rig.phone.card("Hooks need review", "Trust all"),
        "Trust all",
    );
    rig.await_state(&pane, "idle");
    (pane, number)
}

#[test]
#[ignore = "needs the agents"]
fn codex_goes_through_the_loop() {
    let rig = Rig::new();
    let (_model, _poll) = (rig.model("codex"), rig.poll());
    let (pane, number) = codex(&rig, "codex --no-daemon");
    allow_and_deny(&rig, &pane, &number);
    rig.run(&["ac-send", &number, "--keys", "shift-tab"]).ok();
    ask_and_stop(&rig, &pane, &number);
    resumes_once(&rig, &number, 5);
}

#[test]
#[ignore = "needs the agents"]
fn codex_sessions_on_one_server_are_never_mixed() {
    let rig = Rig::new();
    let (_model, _poll) = (rig.model("codex"), rig.poll());
    let sessions = [codex(&rig, "codex"), rig.launch("codex")];
    rig.away();
    for (_, number) in sessions.iter().rev() {
        rig.run(&["ac-send", number, &format!("BASH: touch file{number}")])
            .ok();
    }
    for (pane, number) in &sessions {
        let card = rig.phone.card(&format!("touch file{number}"), "Allow");
        assert!(card.text.contains(&format!("#{number} ")), "{}", card.text);
        rig.phone.tap(&card, "Allow");
        rig.await_file(&format!("project/file{number}"));
        rig.await_state(pane, "done");
    }
    assert_eq!(rig.sessions().len(), 2);

    // With the same words in two new panes, neither conversation can be placed.
    let twins = [rig.launch("codex"), rig.launch("codex")];
    twins
        .iter()
        .for_each(|(_, number)| _ = rig.run(&["ac-send", number, "--no-enter", "SLOW 3"]).ok());
    rig.tmux(&[
        "send-keys",
        "-t",
        &twins[0].0,
        "Enter",
        ";",
        "send-keys",
        "-t",
        &twins[1].0,
        "Enter",
    ]);
    let is_apart =
        |session: &serde_json::Value| session["pane"].is_null() && session["state"] == "done";
    let apart = until("a session with no pane", || {
        rig.sessions().into_iter().find(is_apart)
    });
    rig.run(&[
        "ac-send",
        apart["id"].as_str().unwrap(),
        "SAY: by the queue",
    ])
    .ok();
    rig.phone.sees("\n\nby the queue");
    assert_eq!(
        twins
            .iter()
            .filter(|(pane, _)| rig.screen(pane).contains("by the queue"))
            .count(),
        1
    );
    rig.run(&["codex", "app-server", "daemon", "stop"]);
}

#[test]
#[ignore = "needs the agents"]
fn a_first_prompt_waits_out_the_start_of_codex() {
    let rig = Rig::new();
    let (_model, _poll) = (rig.model("codex"), rig.poll());
    rig.run(&[
        "ac-tab",
        "new",
        "--template",
        "codex",
        "--prompt",
        "SAY: first",
    ])
    .ok();
    rig.phone.tap(
        &rig.phone.card("Hooks need review", "Trust all"),
        "Trust all",
    );
    rig.phone.sees("\n\nfirst");
    rig.run(&["codex", "app-server", "daemon", "stop"]);
}

#[test]
#[ignore = "needs the agents"]
fn opencode_goes_through_the_loop() {
    let rig = Rig::new();
    let (_model, _poll) = (rig.model("opencode"), rig.poll());
    let (pane, number) = rig.launch("opencode");
    allow_and_deny(&rig, &pane, &number);
    ask_and_stop(&rig, &pane, &number);
}

#[test]
#[ignore = "needs the agents"]
fn gemini_goes_through_the_loop() {
    let rig = Rig::new();
    let (_model, _poll) = (rig.model("gemini"), rig.poll());
    let (pane, number) = rig.launch("gemini");
    allow_and_deny(&rig, &pane, &number);
    rig.run(&["ac-send", &number, "SLOW 4"]).ok();
    rig.await_screen(&pane, "esc to cancel");
    assert_eq!(
        rig.run(&["ac-send", &number, "SAY: afterwards"]).ok(),
        "queued"
    );
    rig.phone.sees("\n\nafterwards");
    ask_and_stop(&rig, &pane, &number);

    rig.run(&["ac-ctl", "config", "set", "answers.auto_approve", "all"])
        .ok();
    rig.away();
    rig.run(&["ac-send", &number, "BASH: touch automatic"]).ok();
    rig.await_file("project/automatic");
    assert!(
        rig.phone
            .with("touch automatic")
            .iter()
            .all(|sent| !sent.text.contains('🔐'))
    );
}

#[test]
#[ignore = "needs the agents"]
fn gemini_is_resumed_after_a_limit() {
    let rig = Rig::new();
    let (_model, _poll) = (rig.model("gemini"), rig.poll());
    // It sits out a delay of up to five minutes by itself.
    resumes_once(&rig, &rig.launch("gemini").1, 301);
}

#[test]
fn a_declared_agent_is_watched_and_answered_by_its_keys() {
    let rig = Rig::new();
    rig.script("helper", "while read -p '> ' line; do case $line in\nask) read -p 'Apply? (y/n) ' a; touch $a;;\nspin) read -p 'Thinking... ';;\n*) read -p \"$line ~\";; esac; done");
    rig.configure("[agents.helper]\napprove = ['y', 'enter']\ndeny = ['n', 'enter']\n[attention]\nstuck_after = 2\nclassifier_command = 'cat > ~/asked; echo Question.'\n");
    let _poll = rig.poll();
    let (pane, number) = rig.launch("helper");
    rig.run(&["ac-send", &number, "ask"]).ok();
    rig.phone.tap(&rig.phone.card("Apply?", "Allow"), "Allow");
    rig.await_file("project/y");
    rig.run(&["ac-send", &number, "ask"]).ok();
    let again = until("a second card", || {
        rig.phone.with("Apply?").into_iter().nth(1)
    });
    rig.phone.say(&format!("/keys {number} n enter"));
    rig.phone.becomes(&again, "Answered with keys");
    rig.await_file("project/n");
    rig.tmux(&["send-keys", "-t", &pane, "half"]);
    rig.await_screen(&pane, "> half");
    assert!(
        rig.run(&["ac-send", &number, "whole"])
            .err
            .contains("draft")
    );
    rig.tmux(&["send-keys", "-t", &pane, "C-u"]);
    rig.await_state(&pane, "done|idle");
    rig.run(&["ac-send", &number, "spin"]).ok();
    rig.phone
        .tap(&rig.phone.card("nothing has changed", "Enter"), "Enter");
    rig.await_state(&pane, "done|idle");
    rig.run(&["ac-send", &number, "token=abcdef123456"]).ok();
    rig.phone.sees("waiting for you");
    assert!(rig.read("asked").contains("token=•") && rig.requests().is_empty());
}

#[test]
#[ignore = "needs the agents"]
fn gemini_with_no_hooks_is_trusted_only_by_a_tap_and_takes_any_answer() {
    let rig = Rig::new();
    let (_model, _poll, phone) = (rig.model("gemini"), rig.poll(), &rig.phone);
    rig.run(&["ac-ctl", "hooks", "uninstall", "gemini"]).ok();
    rig.write(".gemini/trustedFolders.json", "{}");
    let id = rig
        .run(&["ac-tab", "new", "--template", "gemini", "--prompt", "1"])
        .ok();
    let trust = phone.card("trust the files", "Trust folder");
    assert_eq!(rig.read(".gemini/trustedFolders.json"), "{}");
    phone.tap(&trust, "Trust folder");
    within(120, "the first turn", || {
        phone.with("It has finished").pop()
    });

    rig.tmux(&["resize-window", "-x", "100", "-y", "40"]);
    rig.run(&["ac-send", &id, "ASK"]).ok();
    phone.reply(&phone.card("Which database", "More options"), "DuckDB");
    phone.sees("→ DuckDB");
    let open = r#"TOOL: ask_user {"questions": [{"header": "Name", "question": "Called what?", "type": "text"}]}"#;
    rig.run(&["ac-send", &id, open]).ok();
    phone.reply(&phone.card("Called what?", "Screen and keys"), "billing");
    phone.sees("→ billing");
    rig.run(&["ac-send", &id, "ERR401"]).ok();
    phone.sees("🛑");
}

#[test]
#[ignore = "needs the agents"]
fn opencode_with_no_plugin_takes_words_beside_check_boxes() {
    let rig = Rig::new();
    let (_model, _poll, phone) = (rig.model("opencode"), rig.poll(), &rig.phone);
    rig.run(&["ac-ctl", "hooks", "uninstall", "opencode"]).ok();
    let (pane, number) = rig.launch("opencode");
    rig.run(&["ac-send", &number, "ASK2"]).ok();
    phone.tap(&phone.card("Which database", "SQLite"), "SQLite");
    phone.reply(&phone.card("Which checks", "Lint"), "Fuzzing");
    rig.await_screen(&pane, "Fuzzing");
    assert!(!rig.screen(&pane).contains("4Fuzzing"));
}

#[test]
#[ignore = "needs the agents"]
fn copilot_goes_through_the_loop() {
    let rig = Rig::new();
    let (_model, _poll) = (rig.model("copilot"), rig.poll());
    let (pane, number) = rig.launch("copilot");
    let phone = &rig.phone;
    let call = |command: &str| format!(r#"TOOL: bash {{"command":"{command}","description":"x"}}"#);
    phone.say(&format!("/run {number} {}", call("ls -a")));
    phone.sees("Tool result");
    assert!(
        phone.with("🔐").is_empty(),
        "a call that needs no asking got a card"
    );

    for (file, button, outcome) in [
        ("allowed", "Allow", "Allowed"),
        ("denied", "Deny", "Denied"),
    ] {
        rig.run(&["ac-send", &number, &call(&format!("touch {file}"))])
            .ok();
        let card = phone.card(&format!("touch {file}"), button);
        phone.tap(&card, button);
        phone.becomes(&card, outcome);
        rig.await_state(&pane, "done|idle");
    }
    assert!(rig.has("project/allowed") && !rig.has("project/denied"));

    let form = r#"{"message":"Which one?","requestedSchema":{"properties":{"db":{"type":"string","enum":["Redis","SQLite"]}}}}"#;
    rig.run(&["ac-send", &number, &format!("TOOL: ask_user {form}")])
        .ok();
    phone.tap(&phone.card("Which one?", "SQLite"), "SQLite");
    until("the answer", || {
        phone
            .with("Tool result")
            .into_iter()
            .find(|sent| sent.text.contains("SQLite"))
    });
    is_stopped(&rig, &pane, &number);
}

pub fn is_stopped(rig: &Rig, pane: &str, number: &str) {
    rig.await_state(pane, "done|idle");
    rig.run(&["ac-send", number, "SLOW 300"]).ok();
    rig.await_state(pane, "working");
    rig.phone.say(&format!("/stop {number}"));
    rig.phone.sees("Interrupted.");
    rig.run(&["ac-send", number, "SAY: once more"]).ok();
    rig.phone.sees("\n\nonce more");
}

#[test]
#[ignore = "needs the agents"]
fn pi_goes_through_the_loop_with_its_own_keys() {
    let rig = Rig::new();
    let (_model, _poll) = (rig.model("pi"), rig.poll());
    rig.write(
        ".pi/agent/extensions/gate.js",
        "export default (pi) => pi.on('tool_call', async ({input}, {ui}) => ({block: !await ui.confirm('Run it?', input.command)}))",
    );
    rig.write(
        ".pi/agent/keybindings.json",
        r#"{"tui.input.submit": "ctrl+enter", "tui.input.newLine": "enter", "app.interrupt": ["ctrl+q"]}"#,
    );
    let (pane, number) = rig.launch("pi");
    rig.phone.say(&format!("/run {number} SAY: ready"));
    rig.phone.reply(
        &rig.phone.sees("\n\nready"),
        r#"TOOL: bash {"command":"touch allowed"}"#,
    );
    rig.phone.tap(&rig.phone.card("Run it?", "Yes"), "Yes");
    rig.await_file("project/allowed");
    rig.phone.sees("Tool result");
    is_stopped(&rig, &pane, &number);
}

/// Under another name, with no hooks and no rules of its own.
#[test]
#[ignore = "needs the agents"]
fn an_agent_that_is_only_declared_is_read_and_answered() {
    let rig = Rig::new();
    rig.configure("[agents.stranger]\n");
    let (_model, _poll) = (rig.model("copilot"), rig.poll());
    rig.run(&["ac-ctl", "hooks", "uninstall", "copilot"]).ok();
    let program = tool("npm/node_modules/@github")
        .read_dir()
        .unwrap()
        .flatten()
        .map(|entry| entry.path().join("copilot"))
        .find(|path| path.is_file());
    let (pane, number) = rig.launch(&format!(
        "(exec -a stranger {})",
        program.unwrap().display()
    ));
    assert_eq!(rig.await_state(&pane, "idle")["agent"], "stranger");
    rig.run(&[
        "ac-send",
        &number,
        r#"TOOL: bash {"command":"touch made","description":"x"}"#,
    ])
    .ok();
    let card = rig.phone.card("touch made", "Yes");
    assert!(!card.labels().contains(&"Allow"), "{:?}", card.labels());
    rig.phone.tap(&card, "Yes");
    rig.await_file("project/made");
    rig.await_state(&pane, "idle|done");
}
