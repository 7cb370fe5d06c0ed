//! The real Claude Code.

use serde_json::json;

use crate::rig::{Rig, fixture, until, within};
use crate::typing::HELD;

pub const MANUAL: &str = "claude --permission-mode manual";

#[test]
#[ignore = "needs the agents"]
fn is_answered_from_the_phone() {
    let rig = Rig::new();
    let (_model, _poll, phone) = (rig.model("claude"), rig.poll(), &rig.phone);
    let (pane, number) = rig.launch(MANUAL);
    crate::agents::allow_and_deny(&rig, &pane, &number);

    phone.say(&format!("/run {number} ASKTWO"));
    phone.tap(&phone.card("Which database", "SQLite"), "SQLite");
    let second = phone.card("Question 2", "Done");
    ["Auth", "Export", "Done"]
        .iter()
        .for_each(|label| _ = phone.tap(&second, label));
    assert!(phone.sees("=\"SQLite\"").text.contains("Auth, Export"));

    phone.say(&format!("/run {number} BASH: sleep 6; touch desk"));
    let card = phone.card("touch desk", "Allow");
    rig.await_screen(&pane, "Do you want to proceed");
    until("the key to count", || {
        rig.tmux(&["send-keys", "-t", &pane, "Enter"])
            .is_empty()
            .then(|| rig.screen(&pane))
            .filter(|screen| !screen.contains("Do you want"))
    });
    assert!(!phone.tap(&card, "Deny").contains("Denied"));
    rig.await_file("project/desk");
    assert!(
        !phone
            .becomes(&card, "Answered at the desk")
            .text
            .contains("Denied")
    );

    rig.await_state(&pane, "done|idle");
    phone.reply(&card, "/clear");
    phone.tap(&phone.card("too late", "as a prompt"), "as a prompt");
    until("a clear screen", || {
        (!rig.screen(&pane).contains("touch desk")).then_some(())
    });
    assert_eq!(
        rig.await_state(&pane, "done|idle")["number"].to_string(),
        number
    );

    let (_, planner) = rig.launch("claude --permission-mode plan");
    phone.say(&format!("/run {planner} PLAN"));
    phone.tap(&phone.card("Create greet.py", "Approve"), "Approve");
    phone.sees("approved your plan");
}

#[test]
#[ignore = "needs the agents"]
fn hidden_waits_are_answered_by_keys_or_held() {
    let rig = Rig::new();
    let (_model, _poll, phone) = (rig.model("claude"), rig.poll(), &rig.phone);
    rig.write(
        "mcp.json",
        json!({"mcpServers": {"demo": {"command": "python3", "args": [fixture("mcp_forms.py")]}}})
            .to_string(),
    );
    let (pane, number) = rig.launch(&format!(
        "{MANUAL} --allowedTools mcp__demo__deploy --mcp-config ~/mcp.json"
    ));
    for (away, region) in [("off", "us"), ("on", "ap")] {
        rig.run(&["ac-ctl", "away", away]).ok();
        rig.run(&[
            "ac-send",
            &number,
            &format!("AGENTBG: BASH: touch sub-{away}"),
        ])
        .ok();
        phone.tap(&phone.card(&format!("touch sub-{away}"), "Allow"), "Allow");
        rig.await_file(&format!("project/sub-{away}"));
        rig.await_state(&pane, "done");
        rig.run(&["ac-wait", &number]).ok();
        rig.run(&["ac-send", &number, "TOOL: mcp__demo__deploy {}"])
            .ok();
        phone.tap(&phone.card("Which region?", region), region);
        phone.sees(&format!("\"region\": \"{region}\""));
    }
}

#[test]
#[ignore = "needs the agents"]
fn is_typed_into_safely() {
    let rig = Rig::new();
    let _model = rig.model("claude");
    let (pane, number) = rig.launch(MANUAL);
    let send = |text: &str| rig.pipe(&["ac-send", &number, "--wait"], text);
    let keys = |keys: &[&str], shown: &str| {
        rig.tmux(&[&["send-keys", "-t", &pane], keys].concat());
        rig.await_screen(&pane, shown);
    };
    let big = "word ".repeat(20_000) + "end";
    for (text, arrives) in [
        ("-a;", "-a;"),
        ("b\\", "b\\\\"),
        ("c\nd\x1b[201~e", "c\\nd[201~e"),
        (&big, &big),
    ] {
        assert_eq!(send(text).ok(), "done");
        assert!(rig.read("requests.jsonl").contains(arrives), "{text:.20}");
    }
    assert_eq!((send(&format!("!{HELD}")).code, send("/co").code), (6, 3));
    rig.run(&["ac-send", &number, "THINK 3"]).ok();
    assert_eq!(rig.run(&["ac-send", &number, "SAY: later"]).ok(), "queued");
    rig.run(&["ac-wait", &number]).ok();
    assert!(rig.screen(&pane).contains("● later"));

    keys(&["half a thought"], "half a thought");
    send("SAY: beside").ok();
    rig.await_screen(&pane, "❯\u{a0}half a thought");
    keys(&["C-s"], "draft stashed");
    keys(&["second"], "second");
    assert!(
        send("SAY: no").err.contains("draft")
            && !rig.read("requests.jsonl").contains("half a thought")
    );
    keys(&["C-u"], "? for shortcuts");
    keys(&["C-s"], "half a thought");
    keys(&["C-u"], "? for shortcuts");
    keys(&["!"], "shell mode");
    assert_eq!(send("touch prose").code, 3);
    keys(&["BSpace"], "? for shortcuts");

    assert_eq!(send("/model").ok(), "menu");
    assert_eq!(send("hello").code, 3);
    rig.run(&["ac-send", &number, "--keys", "escape"]).ok();
    rig.await_state(&pane, "idle|done");
    assert_eq!(send("BASH: touch x").ok(), "permission");
    assert_eq!(send("hello").code, 3);
    rig.run(&["ac-answer", &rig.request(), "deny"]).ok();
    rig.await_state(&pane, "done");
    rig.run(&["ac-send", &number, "/exit"]).ok();
    rig.await_state(&pane, "prompt");
    assert!(send("touch prose").code >= 3 && !rig.has("project/prose"));
}

#[test]
#[ignore = "needs the agents"]
fn resumes_itself_once_and_anchors_cheaply() {
    let rig = Rig::new();
    let (_model, _poll) = (rig.model("claude"), rig.poll());
    assert!(
        rig.run(&["ac-anchor"]).ok().contains("Pinged")
            && rig.run(&["ac-anchor"]).ok().contains("Skipped")
    );
    let requests = rig.read("requests.jsonl");
    assert!(
        requests.lines().count() == 1 && requests.len() < 5000,
        "{requests}"
    );

    let [(first, one), (second, two)] = [rig.launch(MANUAL), rig.launch(MANUAL)];
    [&one, &two]
        .iter()
        .for_each(|number| _ = rig.run(&["ac-send", number, "LIMIT 20"]).ok());
    rig.await_screen(&second, "esc to cancel");
    rig.tmux(&["send-keys", "-t", &second, "Escape"]);
    rig.phone.sees("will not be resumed");
    assert_eq!(rig.phone.with("usage limit").len(), 1);
    within(240, "its own resume", || {
        rig.screen(&first)
            .contains("Usage limit reset")
            .then_some(())
    });
    assert!(!rig.run(&["ac-ctl", "log"]).ok().contains("automatic sent"));
}

#[test]
#[ignore = "needs the agents"]
fn drives_another_agent_over_mcp() {
    let rig = Rig::new();
    let _model = rig.model("claude");
    let (_server, api) = crate::rig::serve(&rig);
    let header = format!("Bearer {}", api["token"].as_str().unwrap());
    let servers = json!({"pipe": {"command": "ac-serve"}, "web": {"type": "http", "url": api["mcpUrl"], "headers": {"Authorization": header}}});
    rig.write("mcp.json", json!({"mcpServers": servers}).to_string());
    let (pane, number) = rig.launch(&format!(
        "{MANUAL} --allowedTools mcp__pipe mcp__web --mcp-config ~/mcp.json"
    ));
    for server in ["pipe", "web"] {
        let call = |tool: &str, arguments: serde_json::Value| {
            rig.run(&[
                "ac-send",
                &number,
                "--wait",
                &format!("TOOL: mcp__{server}__{tool} {arguments}"),
            ])
            .ok()
        };
        call(
            "open_session",
            json!({"template": "claude", "name": server}),
        );
        call(
            "send_input",
            json!({"session": server, "text": "x".repeat(server.len() * 11)}),
        );
        call("wait_for_idle", json!({"session": server}));
        assert!(
            rig.read("requests.jsonl")
                .lines()
                .rev()
                .take(3)
                .any(|line| line.contains(&format!(
                    "\\u25cf Received {} characters",
                    server.len() * 11
                )))
        );
        call("send_input", json!({"session": number, "text": "hi"}));
        assert!(rig.screen(&pane).contains("own session"));
    }
    assert_eq!(
        rig.sessions()
            .iter()
            .filter(|session| session["client"] == "claude-code")
            .count(),
        2
    );
}
