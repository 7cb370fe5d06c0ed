//! A card shows what will happen: the diff against the disk, the real directory, and all of it.

use serde_json::{Value, json};

use crate::cards::{bash, decision};
use crate::rig::{Fault, Rig, Running, payload, payload_of, start};

pub fn tool(rig: &Rig, name: &str, input: Value) -> Value {
    let mut request = payload("permission-request-write");
    request["cwd"] = json!(rig.home.join("project"));
    request["tool_name"] = name.into();
    request["tool_input"] = input;
    request
}

fn numbered(count: usize) -> String {
    (1..=count).map(|line| format!("{line}\n")).collect()
}

fn card_for(rig: &Rig, name: &str, input: Value) -> String {
    let (_poll, agent) = (rig.poll(), rig.agent());
    let _hook = rig.hook(&agent, &tool(rig, name, input));
    rig.phone.card("🔐", "Allow").text
}

#[test]
fn a_write_over_a_file_says_what_it_replaces() {
    let rig = Rig::new();
    rig.write("project/a.txt", numbered(500));
    let card = card_for(
        &rig,
        "Write",
        json!({"file_path": rig.home.join("project/a.txt"), "content": "x\ny\n"}),
    );
    assert!(
        card.contains("Replaces 500 lines: ~/project/a.txt (+2 −500)"),
        "{card}"
    );
    assert!(card.contains("-500\n+x\n+y"), "{card}");
}

#[test]
fn a_new_file_is_headed_creates() {
    let rig = Rig::new();
    let card = card_for(
        &rig,
        "Write",
        json!({"file_path": rig.home.join("project/a.txt"), "content": "x\n"}),
    );
    assert!(card.contains("Creates ~/project/a.txt (+1)"), "{card}");
}

#[test]
fn a_write_that_changes_only_line_ends_shows_that() {
    let rig = Rig::new();
    rig.write("project/a.txt", "a\r\n");
    let card = card_for(
        &rig,
        "Write",
        json!({"file_path": rig.home.join("project/a.txt"), "content": "a\n"}),
    );
    assert!(card.contains("-a‹U+000D›\n+a"), "{card}");
}

#[test]
fn opencodes_diff_gets_its_indentation_back() {
    let rig = Rig::new();
    rig.write("project/a.py", "    one()\n        two()\n");
    let (_poll, path) = (rig.poll(), rig.home.join("project/a.py"));
    let mut event = payload_of("opencode", "permission-asked-edit");
    event["properties"]["metadata"]["diff"] = format!(
        "Index: {}\n===\n@@ -1,2 +1,2 @@\n one()\n-    two()\n+two()\n",
        path.display()
    )
    .into();
    let _hook = start(
        &mut rig.command(&["ac-hook", "opencode"]),
        event.to_string().as_bytes(),
    );
    rig.phone
        .card("     one()\n-        two()\n+    two()", "Allow");
}

#[test]
#[ignore = "needs the agents"]
fn a_codex_command_elsewhere_has_that_directory_and_is_proved() {
    let rig = Rig::new();
    rig.write("project/sub/.keep", "");
    let (_model, _poll) = (rig.model("codex"), rig.poll());
    let (_, number) = crate::agents::codex(&rig, "codex --no-daemon");
    let call = json!({"cmd": "touch x", "workdir": "sub", "sandbox_permissions": "require_escalated", "justification": "j"});
    rig.run(&["ac-send", &number, &format!("TOOL: exec_command {call}")])
        .ok();
    let card = rig.phone.card("\n~/project/sub\n", "Allow");
    rig.phone.tap(&card, "Allow");
    rig.phone.becomes(&card, "Allowed");
}

#[test]
fn an_edit_shows_every_line_that_it_changes() {
    let rig = Rig::new();
    rig.write("project/a.txt", "a cat\r\nsame\r\nthe cat\r\n");
    let edit = json!({"file_path": rig.home.join("project/a.txt"), "old_string": "cat", "new_string": "dog", "replace_all": true});
    let card = card_for(&rig, "Edit", edit);
    assert!(card.contains("Edits ~/project/a.txt (+2 −2)\n@@ -1,3 +1,3 @@\n-a cat\n+a dog\n same\n-the cat\n+the dog"), "{card}");
}

#[test]
fn a_write_through_a_link_names_where_it_lands() {
    let rig = Rig::new();
    std::os::unix::fs::symlink("../.bashrc", rig.home.join("project/notes")).unwrap();
    let card = card_for(
        &rig,
        "Write",
        json!({"file_path": rig.home.join("project/notes"), "content": "x\n"}),
    );
    assert!(card.contains("(a link to ~/.bashrc)"), "{card}");
}

fn opencode_asks(rig: &Rig, command: &str, call: Value) -> Running {
    let mut event = payload_of("opencode", "permission-asked-bash");
    event["properties"]["metadata"]["command"] = command.into();
    event["cwd"] = json!(rig.home.join("project"));
    event["call"] = call;
    start(
        &mut rig.command(&["ac-hook", "opencode"]),
        event.to_string().as_bytes(),
    )
}

/// With the prefix, no such program exists. The guard knows it by its last part.
const WIPE: &str = "/nonexistent/rm -rf ./*";

#[test]
fn a_command_is_judged_where_it_runs() {
    let rig = Rig::new();
    let _poll = rig.poll();
    let _hook = opencode_asks(&rig, WIPE, json!({"tool": "bash", "workdir": ".."}));
    assert!(
        rig.phone
            .card(WIPE, "Allow")
            .text
            .contains("\n~\n⛔ This deletes your home")
    );
}

#[test]
fn a_command_with_no_directory_is_judged_at_its_worst() {
    let rig = Rig::new();
    let _poll = rig.poll();
    let _hook = opencode_asks(&rig, WIPE, Value::Null);
    let card = rig.phone.card(WIPE, "Allow").text;
    assert!(
        card.contains("Directory unknown") && card.contains("⛔"),
        "{card}"
    );
}

fn real_card(agent: &str, prompt: &str) -> String {
    let rig = Rig::new();
    rig.write("project/sub/a.txt", numbered(30));
    let (_model, _poll) = (rig.model(agent), rig.poll());
    let (_, number) = if agent == "codex" {
        crate::agents::codex(&rig, "codex --no-daemon")
    } else {
        rig.launch(agent)
    };
    rig.run(&["ac-send", &number, prompt]).ok();
    rig.phone.card("🔐", "Allow").text
}

#[test]
#[ignore = "needs the agents"]
fn geminis_card_has_the_directory_of_the_call() {
    let card = real_card(
        "gemini",
        r#"TOOL: run_shell_command {"command": "touch x", "dir_path": "sub"}"#,
    );
    assert!(card.contains("\n~/project/sub\n"), "{card}");
}

#[test]
#[ignore = "needs the agents"]
fn opencodes_card_has_the_directory_of_the_call() {
    let card = real_card(
        "opencode",
        r#"TOOL: bash {"command": "touch x", "workdir": "sub", "description": "d"}"#,
    );
    assert!(card.contains("\n~/project/sub\n"), "{card}");
}

#[test]
#[ignore = "needs the agents"]
fn a_codex_patch_elsewhere_is_held_against_the_file_there() {
    let patch =
        "apply_patch <<EOF\n*** Begin Patch\n*** Add File: a.txt\n+hello\n*** End Patch\nEOF";
    let card = real_card(
        "codex",
        &format!(
            "TOOL: exec_command {}",
            json!({"cmd": patch, "workdir": "sub"})
        ),
    );
    assert!(
        card.contains("#2 project") && card.contains("Replaces 30 lines: ~/project/sub/a.txt"),
        "{card}"
    );
}

#[test]
fn allow_comes_only_after_the_attached_file() {
    let rig = Rig::new();
    let (_poll, agent) = (rig.poll(), rig.agent());
    let _hook = rig.hook(&agent, &bash(&"echo long; ".repeat(1000)));
    rig.phone.card("all of it is in the attached file", "Allow");
    let calls = rig.phone.world().calls.clone();
    let first = |text: &str| {
        calls
            .iter()
            .position(|(method, fields)| format!("{method}{fields}").contains(text))
    };
    assert!(first("sendDocument").unwrap() < first("\"Allow\"").unwrap());
}

#[test]
fn a_card_whose_file_is_refused_cannot_allow() {
    let rig = Rig::new();
    let (_poll, agent) = (rig.poll(), rig.agent());
    rig.phone.world().faults.push_back((
        "sendDocument",
        Fault::Refuse("Bad Request: file is too big"),
    ));
    let _hook = rig.hook(&agent, &bash(&"echo long; ".repeat(1000)));
    assert_eq!(
        rig.phone
            .sees("(Bad Request: file is too big), so it cannot be allowed")
            .labels(),
        ["Deny"]
    );
}

#[test]
fn a_bare_yes_leaves_a_permission_waiting() {
    let rig = Rig::new();
    let (_poll, agent) = (rig.poll(), rig.agent());
    let hook = rig.hook(&agent, &bash("make"));
    let card = rig.phone.card("make", "Allow");
    for words in ["yes", "OK!", "👍🏽", "Sure, go ahead"] {
        assert!(
            rig.phone
                .after(rig.phone.reply(&card, words))
                .text
                .contains("tap Allow")
        );
    }
    rig.phone.reply(&card, "yes, but with -j4");
    assert_eq!(decision(hook)["message"], "yes, but with -j4");
}

#[test]
fn yes_please_agrees_to_a_scripts_question() {
    let rig = Rig::new();
    let _poll = rig.poll();
    let asking = rig.spawn(&["ac-ask", "Deploy?"]);
    rig.phone
        .reply(&rig.phone.card("Deploy?", "Yes"), "Yes please");
    asking.finish().ok();
}

#[test]
fn the_chat_cannot_clear_the_passphrase_through_a_shell() {
    let rig = Rig::new();
    let (_pane, _poll) = (rig.shell("bash"), rig.poll());
    rig.phone
        .say("/run 1 /nonexistent/ac-poll passphrase clear");
    rig.phone.card("protections of ac-tools", "Go ahead");
}
