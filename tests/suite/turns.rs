//! When a turn is over, and whose it is.

use serde_json::{Value, json};

use crate::cards::stop;
use crate::claude::MANUAL;
use crate::rig::{Rig, Running, payload, payload_of, start, until};

fn hook_of(rig: &Rig, agent: &str, event: &Value) -> Running {
    start(
        &mut rig.command(&["ac-hook", agent]),
        event.to_string().as_bytes(),
    )
}

#[test]
#[ignore = "needs the agents"]
fn a_turn_that_another_hook_sends_back_to_work_finishes_once() {
    let rig = Rig::new();
    let (_model, _poll) = (rig.model("claude"), rig.poll());
    let block = r#"echo >> ~/stops; stops=$(wc -l < ~/stops); sleep 0.5
        (( stops > 2 )) || echo "{\"decision\": \"block\", \"reason\": \"SAY: round $stops\"}""#;
    rig.script("block", block);
    rig.write(
        "project/.claude/settings.json",
        json!({"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "block"}]}]}})
            .to_string(),
    );
    let (_, number) = rig.launch(MANUAL);
    assert_eq!(
        rig.run(&["ac-send", &number, "SAY: round 0", "--wait"])
            .ok(),
        "done"
    );
    assert_eq!(rig.read("stops").lines().count(), 3);
    rig.phone.sees("round 2");
    assert_eq!(rig.phone.with("round").len(), 1);
}

#[test]
fn what_opencode_approves_by_itself_makes_no_card() {
    let rig = Rig::new();
    let _poll = rig.poll();
    let asked = payload_of("opencode", "permission-asked-bash");
    let mut replied = payload_of("opencode", "permission-replied");
    replied["properties"]["requestID"] = asked["properties"]["id"].clone();
    let hooks = [&asked, &replied].map(|event| hook_of(&rig, "opencode", event));
    for hook in hooks {
        assert_eq!(hook.finish().ok(), "");
    }
    let _real = hook_of(
        &rig,
        "opencode",
        &payload_of("opencode", "permission-asked-edit"),
    );
    rig.phone.card("this change", "Allow");
    assert!(rig.phone.with("touch x").is_empty());
}

#[test]
fn a_server_from_an_earlier_turn_does_not_silence_later_ones() {
    let rig = Rig::new();
    rig.stand_in(
        ":",
        "event=~/$line; line=; box; ac-hook < ~/prompt.json; ac-hook < $event",
    );
    rig.write("prompt.json", payload("user-prompt-submit").to_string());
    let (_poll, (pane, _)) = (rig.poll(), rig.launch("claude"));
    rig.away();
    let finish = |message: &str| {
        let mut event = stop(message);
        event["background_tasks"] = json!([{"id": "b1", "type": "shell", "status": "running"}]);
        rig.write(message, event.to_string());
        rig.tmux(&["send-keys", "-t", &pane, message, "Enter"]);
        rig.phone.sees(message)
    };
    assert!(!finish("started").is_loud());
    let later = finish("later");
    assert!(later.is_loud());
    assert!(!later.text.contains("Still at work"));
}

#[test]
fn codex_is_still_working_when_it_compacts() {
    let rig = Rig::new();
    let mut compacted = payload_of("codex", "session-start");
    compacted["source"] = "compact".into();
    let prompted = payload_of("codex", "user-prompt-submit");
    compacted["session_id"] = prompted["session_id"].clone();
    hook_of(&rig, "codex", &prompted).finish().ok();
    assert_eq!(rig.run(&["ac-wait", "1", "--timeout", "1.5"]).code, 7);
    hook_of(&rig, "codex", &compacted).finish().ok();
    assert_eq!(rig.run(&["ac-wait", "1", "--timeout", "1.5"]).code, 7);
}

#[test]
fn a_request_that_codexs_reviewer_decides_is_not_held() {
    let rig = Rig::new();
    let _poll = rig.poll();
    rig.away();
    let mut asks = payload_of("codex", "permission-request-bash");
    asks["transcript_path"] = json!(rig.home.join("rollout.jsonl"));
    rig.write(
        "rollout.jsonl",
        "{\"approvals_reviewer\":\"user\"}\n{\"approvals_reviewer\":\"auto_review\"}\n",
    );
    assert_eq!(hook_of(&rig, "codex", &asks).finish().ok(), "");

    rig.write("rollout.jsonl", "{\"approvals_reviewer\":\"user\"}\n");
    let _held = hook_of(&rig, "codex", &asks);
    rig.phone.card("touch x", "Allow");
}

#[test]
#[ignore = "needs the agents"]
fn a_conversation_stays_one_session_in_the_background_and_when_attached() {
    let rig = Rig::new();
    let (_model, _poll) = (rig.model("claude"), rig.poll());
    let (pane, number) = rig.launch(MANUAL);
    let agents = || {
        let listed = rig.run(&["ac-ls", "--agents", "--json"]).lines();
        listed
            .iter()
            .map(|session| session["number"].to_string())
            .collect::<Vec<_>>()
    };
    rig.phone.say(&format!("/run {number} SAY: alpha"));
    let first = rig.phone.sees("\n\nalpha");
    rig.tmux(&["send-keys", "-t", &pane, "Left"]);
    rig.await_screen(&pane, "describe a task");
    rig.phone.reply(&first, "SAY: beta");
    rig.phone.sees("\n\nbeta");
    assert_eq!(agents(), [&*number]);

    // A spare process can have a folder there too.
    let find = "cd ~/.claude/jobs; grep -lE 'alpha|beta' */* | cut -d/ -f1 | head -n 1";
    let job = until("its job", || {
        Some(rig.run(&["sh", "-c", find]).ok()).filter(|job| !job.is_empty())
    });
    rig.tmux(&["kill-pane", "-t", &pane]);
    let viewer = rig.shell("bash");
    rig.tmux(&[
        "send-keys",
        "-t",
        &viewer,
        &format!("claude attach {job}"),
        "Enter",
    ]);
    rig.await_screen(&viewer, "● beta");
    rig.phone.reply(&first, "SAY: gamma");
    rig.await_screen(&viewer, "● gamma");
    assert_eq!(agents(), [&*number]);
}

#[test]
fn idle_conversations_of_a_server_expire() {
    let rig = Rig::new();
    for conversation in 0..200 {
        let event = json!({"type": "session.idle", "session_id": format!("ses_{conversation}"), "text": "Done."});
        hook_of(&rig, "opencode", &event).output().ok();
    }
    assert_eq!(rig.sessions().len(), 20);
}

#[test]
fn a_reply_to_the_command_that_started_an_agent_reaches_that_agent() {
    let rig = Rig::new();
    rig.stand_in(":", "echo $line >> ~/prompts; line=; box");
    let (pane, _poll) = (rig.shell("bash"), rig.poll());
    rig.phone.say(&format!("/run {pane} claude"));
    rig.phone
        .reply(&rig.phone.sees("Reply to this message"), "hello");
    until("the prompt", || {
        rig.read("prompts").contains("hello").then_some(())
    });
}
