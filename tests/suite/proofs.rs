//! Only what was seen to happen is claimed.

use std::time::Duration;

use serde_json::{Value, json};

use crate::agents::codex;
use crate::cards::bash;
use crate::claude::MANUAL;
use crate::rig::{OWNER, Rig, Sent, fixture, payload, until};

fn stop_is_true(rig: &Rig, pane: &str, number: &str) {
    rig.run(&["ac-send", number, "SLOW 300"]).ok();
    rig.await_state(pane, "working");
    std::thread::sleep(Duration::from_secs(1));
    rig.phone.say(&format!("/stop {number}"));
    rig.phone.sees("Interrupted.");
    assert!(rig.screen(pane).to_lowercase().contains("interrupted"));
}

#[test]
#[ignore = "needs the agents"]
fn claude_code_with_vim_keys_is_really_stopped() {
    let rig = Rig::new();
    let (_model, _poll) = (rig.model("claude"), rig.poll());
    let mut settings: Value = serde_json::from_str(&rig.read(".claude.json")).unwrap();
    settings["editorMode"] = "vim".into();
    rig.write(".claude.json", settings.to_string());
    let (pane, number) = rig.launch(MANUAL);
    stop_is_true(&rig, &pane, &number);
}

#[test]
#[ignore = "needs the agents"]
fn codex_with_vim_keys_is_really_stopped() {
    let rig = Rig::new();
    let (_model, _poll) = (rig.model("codex"), rig.poll());
    rig.write(
        ".codex/config.toml",
        rig.read(".codex/config.toml") + "[tui]\nvim_mode_default = true\n",
    );
    let (pane, number) = codex(&rig, "codex --no-daemon");

    stop_is_true(&rig, &pane, &number);
}

#[test]
fn an_agent_that_works_on_is_not_called_interrupted() {
    let rig = Rig::new();
    let ((_, number), _poll) = (rig.busy_helper(), rig.poll());
    let said = rig.phone.after(rig.phone.say(&format!("/stop {number}")));
    assert!(said.text.contains("It did not stop."), "{}", said.text);
}

#[test]
#[ignore = "needs the agents"]
fn a_stop_before_any_output_leaves_an_empty_box() {
    let rig = Rig::new();
    let (_model, _poll) = (rig.model("claude"), rig.poll());
    let (pane, number) = rig.launch(MANUAL);
    rig.run(&["ac-send", &number, "THINK 300"]).ok();
    rig.phone.say(&format!("/stop {number}"));
    rig.phone.sees("Interrupted.");
    rig.run(&["ac-send", &number, "SAY: next", "--wait"]).ok();
    assert!(!rig.screen(&pane).contains("THINK"));
}

#[test]
fn a_slow_paste_and_a_lost_enter_are_not_called_submitted() {
    let rig = Rig::new();
    rig.stand_in("sleep 0.05", ":");
    let (_, number) = rig.launch("claude");
    assert_eq!(rig.run(&["ac-send", &number, "hello there"]).out, "unknown");
}

#[test]
fn an_enter_that_tmux_takes_and_answers_late_is_unknown() {
    let rig = Rig::new();
    let pane = rig.shell("bash");
    rig.wrap_tmux(
        "\"$tmux\" \"$@\"; status=$?; [[ $* == *send-keys*Enter* ]] && sleep 60; exit $status",
    );
    assert_eq!(rig.run(&["ac-send", &pane, "touch ran"]).out, "unknown");
    rig.await_file("project/ran");
}

#[test]
fn a_tmux_query_that_fails_or_is_empty_ends_no_session() {
    for fault in ["exit 1", "exit 0"] {
        let rig = Rig::new();
        let pane = rig.shell("bash");
        rig.run(&["ac-tab", "memo", &pane, "kept"]).ok();
        rig.wrap_tmux(&format!(
            "[ -e ~/broken ] && {fault}; exec \"$tmux\" \"$@\""
        ));
        rig.write("broken", "");
        assert_eq!(rig.sessions()[0]["state"], "unknown", "after `{fault}`");
        std::fs::remove_file(rig.home.join("broken")).unwrap();
        assert_eq!(rig.run(&["ac-tab", "memo", "1"]).ok(), "kept");
    }
}

#[test]
fn a_card_says_that_its_session_ended_when_the_tmux_server_does() {
    let rig = Rig::new();
    rig.write("ask.json", bash("make").to_string());
    rig.stand_in(":", "line=; box; ac-hook < ~/ask.json");
    let (_poll, (_, number)) = (rig.poll(), rig.launch("claude"));
    rig.run(&["ac-send", &number, "go"]).ok();
    let card = rig.phone.card("make", "Allow");
    rig.tmux(&["kill-server"]);
    rig.phone.becomes(&card, "The session ended");
}

#[test]
#[ignore = "needs the agents"]
fn an_allow_just_behind_escape_at_the_desk_is_never_called_allowed() {
    let rig = Rig::new();
    let (_model, _poll) = (rig.model("claude"), rig.poll());
    let (pane, number) = rig.launch(MANUAL);
    let mut cards = Vec::new();
    for millis in [0, 10, 20, 40, 80] {
        let name = format!("after{millis}ms");
        rig.run(&["ac-send", &number, &format!("BASH: touch {name}")])
            .ok();
        let card = rig.phone.card(&name, "Allow");
        rig.await_screen(&pane, "Do you want to proceed");
        std::thread::sleep(Duration::from_millis(500));
        rig.tmux(&["send-keys", "-t", &pane, "Escape"]);
        std::thread::sleep(Duration::from_millis(millis));
        rig.phone.tap(&card, "Allow");
        rig.await_state(&pane, "idle|done");
        cards.push((name, card.id));
    }
    // The proof can come as late as the next prompt.
    rig.run(&["ac-send", &number, "SAY: over", "--wait"]).ok();
    rig.phone.sees("\n\nover");
    for (name, id) in cards {
        let is_closed = |sent: &Sent| sent.id == id && sent.labels().is_empty();
        let card = until("the outcome", || {
            rig.phone.messages().into_iter().find(is_closed)
        });
        assert!(
            !card.text.contains("Allowed") || rig.has(&format!("project/{name}")),
            "{}",
            card.text
        );
    }
}

#[test]
fn a_match_is_neither_the_echo_nor_an_earlier_run() {
    let rig = Rig::new();
    let pane = rig.shell("bash");
    let wait = |seconds: &str| {
        rig.run(&["ac-wait", &pane, "--match", "OK", "--timeout", seconds])
            .code
    };
    rig.run(&["ac-send", &pane, "echo OK"]).ok();
    assert_eq!(wait("30"), 0);
    rig.run(&["ac-wait", &pane]).ok();
    rig.run(&["ac-send", &pane, "sleep 0.2; false && echo OK"])
        .ok();
    assert_eq!(wait("1"), 7);
}

#[test]
fn an_agents_own_command_is_refused_where_it_has_no_pane() {
    let rig = Rig::new();
    let (_poll, agent) = (rig.poll(), rig.agent());
    rig.hook(&agent, &payload("session-start-startup"))
        .finish()
        .ok();
    let said = rig
        .phone
        .after(rig.phone.say_in(OWNER, OWNER, None, "/run 1 /compact"));
    assert!(said.text.contains("Not sent."), "{}", said.text);
    assert!(said.text.contains("no `/` or `!` command"), "{}", said.text);
}

#[test]
fn a_timeout_holds_while_a_send_waits_for_a_busy_agent() {
    let rig = Rig::new();
    let (_, number) = rig.busy_helper();
    let sent = rig
        .spawn(&[
            "ac-send",
            &number,
            "next",
            "--wait",
            "--timeout",
            "1",
            "--json",
        ])
        .finish();
    assert_eq!(sent.code, 7);
    assert_eq!(
        serde_json::from_str::<Value>(&sent.out).unwrap()["outcome"],
        json!("refused")
    );
}

fn stop_spares_the_next_turn(rig: &Rig, pane: &str, number: &str) {
    rig.run(&["ac-send", number, "SLOW 300"]).ok();
    rig.await_screen(pane, "esc to interrupt");
    std::thread::sleep(Duration::from_secs(1));
    assert_eq!(rig.run(&["ac-send", number, "SLOW 4"]).ok(), "queued");
    rig.phone.say(&format!("/stop {number}"));
    rig.phone.sees("Interrupted. A prompt was queued");
    rig.phone.sees("✅ #");
}

#[test]
#[ignore = "needs the agents"]
fn a_stop_spares_the_prompt_that_claude_code_has_queued() {
    let rig = Rig::new();
    let (_model, _poll) = (rig.model("claude"), rig.poll());
    let (pane, number) = rig.launch(MANUAL);
    stop_spares_the_next_turn(&rig, &pane, &number);
}

#[test]
#[ignore = "needs the agents"]
fn a_stop_spares_the_prompt_that_codex_has_queued() {
    let rig = Rig::new();
    let (_model, _poll) = (rig.model("codex"), rig.poll());
    let (pane, number) = codex(&rig, "codex --no-daemon");
    stop_spares_the_next_turn(&rig, &pane, &number);
}

#[test]
#[ignore = "needs the agents"]
fn a_stopped_shell_line_does_not_block_later_prompts() {
    let rig = Rig::new();
    let (_model, _poll) = (rig.model("claude"), rig.poll());
    let (pane, number) = rig.launch(MANUAL);
    rig.run(&["ac-send", &number, "!sleep 600"]).ok();
    rig.await_screen(&pane, "Running");
    rig.phone.say(&format!("/stop {number}"));
    rig.phone.sees("Interrupted.");
    assert_eq!(
        rig.run(&["ac-send", &number, "SAY: next", "--wait"]).ok(),
        "done"
    );
}

#[test]
#[ignore = "needs the agents"]
fn a_match_is_not_an_earlier_answer_where_the_prompts_echo_is_folded() {
    for agent in ["gemini", "opencode"] {
        let rig = Rig::new();
        let _model = rig.model(agent);
        let (_, number) = rig.launch(agent);
        let wait = |seconds: &str| {
            rig.run(&[
                "ac-wait",
                &number,
                "--match",
                "FINISHED",
                "--timeout",
                seconds,
            ])
            .code
        };
        rig.run(&["ac-send", &number, "SAY: FINISHED", "--wait"])
            .ok();
        assert_eq!(wait("30"), 0, "{agent}");
        rig.run(&[
            "ac-send",
            &number,
            &("a line of the task\n".repeat(12) + "SLOW 5"),
        ])
        .ok();
        assert_eq!(wait("1"), 7, "{agent}");
    }
}

#[test]
#[ignore = "needs the agents"]
fn opencode_takes_a_command_by_its_other_name() {
    let rig = Rig::new();
    let _model = rig.model("opencode");
    let (pane, number) = rig.launch("opencode");
    rig.run(&["ac-send", &number, "SAY: earlier", "--wait"])
        .ok();
    assert_eq!(rig.run(&["ac-send", &number, "/clear"]).ok(), "submitted");
    until("a new conversation", || {
        (!rig.screen(&pane).contains("earlier")).then_some(())
    });
}

#[test]
fn a_match_is_not_the_output_of_the_command_that_a_line_was_typed_ahead_of() {
    let rig = Rig::new();
    let pane = rig.shell("bash");
    rig.run(&["ac-send", &pane, "sleep 2; echo STEP one"]).ok();
    rig.await_state(&pane, "running");
    rig.run(&["ac-send", &pane, "sleep 1; echo STEP two"]).ok();
    assert_eq!(
        rig.run(&["ac-wait", &pane, "--match", r"STEP \w+", "--timeout", "30"])
            .ok(),
        "STEP two"
    );
}

#[test]
fn a_shell_line_is_refused_by_an_agent_whose_model_would_get_it() {
    let rig = Rig::new();
    let screen = fixture("gemini/screens/limited--after-stop-w100.ansi");
    rig.script("gemini", &format!("clear; cat {}; read", screen.display()));
    let (_, number) = rig.launch("gemini");
    assert!(
        rig.run(&["ac-send", &number, "!echo hi"])
            .err
            .contains("to its model")
    );
}

#[test]
fn a_command_that_its_panes_closing_cuts_short_is_not_passed_off_as_finished() {
    let rig = Rig::new();
    let (pane, _poll) = (rig.shell("bash"), rig.poll());
    rig.phone.say(&format!("/run {pane} sleep 600"));
    rig.phone.sees("Running.");
    rig.tmux(&["kill-pane", "-t", &pane]);
    rig.phone.sees("may have been cut short");
}

#[test]
#[ignore = "needs the agents"]
fn the_owner_hears_of_a_prompt_that_ends_in_its_agents_queue() {
    let rig = Rig::new();
    let (_model, _poll) = (rig.model("claude"), rig.poll());
    let (pane, number) = rig.launch(MANUAL);
    rig.run(&["ac-send", &number, "SLOW 300"]).ok();
    assert_eq!(rig.run(&["ac-send", &number, "SAY: never"]).ok(), "queued");
    rig.tmux(&["kill-pane", "-t", &pane]);
    rig.phone.sees("may never have run");
}
