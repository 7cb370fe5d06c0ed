//! An action lands only on what it was meant for.

use std::time::Duration;

use nix::sys::signal::Signal;
use serde_json::json;

use crate::cards::{bash, stop};
use crate::claude::MANUAL;
use crate::rig::{GROUP, OWNER, Rig, Sent, fixture, payload, payload_of, request, serve, until};
use crate::typing::HELD;

const NOT_PRESSED: &str = "Nothing was pressed: the screen has changed.";

fn pad(rig: &Rig, target: &str) -> Sent {
    rig.phone.say(&format!("/screen {target}"));
    rig.phone.card("", "Refresh")
}

#[test]
#[ignore = "needs the agents"]
fn an_old_pad_approves_nothing_and_is_redrawn() {
    let rig = Rig::new();
    let (_model, _poll) = (rig.model("claude"), rig.poll());
    let (pane, number) = rig.launch(MANUAL);
    let old = pad(&rig, &number);
    rig.run(&["ac-send", &number, "BASH: touch unseen"]).ok();
    rig.await_screen(&pane, "Do you want to proceed");
    assert_eq!(rig.phone.tap(&old, "Enter"), NOT_PRESSED);
    rig.phone.becomes(&old, "Do you want to proceed");
    assert!(!rig.has("project/unseen"));
}

#[test]
#[ignore = "needs the agents"]
fn two_taps_on_a_pad_approve_one_request() {
    let rig = Rig::new();
    let (_model, _poll) = (rig.model("claude"), rig.poll());
    let (pane, number) = rig.launch(MANUAL);
    rig.run(&["ac-send", &number, "PAR: touch one ;; touch two"])
        .ok();
    rig.phone.card("touch one", "Allow");
    rig.await_screen(&pane, "Do you want to proceed");
    // Claude Code ignores a key that comes as its dialog appears.
    std::thread::sleep(Duration::from_millis(500));
    let shown = pad(&rig, &number);
    assert_eq!(rig.phone.tap(&shown, "Enter"), "");
    rig.await_file("project/one");
    rig.phone.card("touch two", "Allow");
    assert_eq!(rig.phone.tap(&shown, "Enter"), NOT_PRESSED);
    assert!(!rig.has("project/two"));
}

#[test]
fn an_old_pad_does_not_run_a_half_typed_line() {
    let rig = Rig::new();
    let (pane, _poll) = (rig.shell("bash"), rig.poll());
    let old = pad(&rig, &pane);
    rig.tmux(&["send-keys", "-t", &pane, "touch half"]);
    rig.await_screen(&pane, "touch half");
    assert_eq!(rig.phone.tap(&old, "Enter"), NOT_PRESSED);
    assert!(!rig.has("project/half"));

    rig.phone
        .tap(&rig.phone.becomes(&old, "touch half"), "Enter");
    rig.await_file("project/half");
}

#[test]
fn an_old_ctrl_c_spares_a_later_command() {
    let rig = Rig::new();
    let (pane, _poll) = (rig.shell("bash"), rig.poll());
    rig.phone.say(&format!("/run {pane} sleep 600"));
    let running = rig.phone.card("Running.", "Ctrl-C");
    assert_eq!(rig.phone.tap(&running, "Ctrl-C"), "");
    rig.await_state(&pane, "prompt");
    rig.phone.sees("^C");

    rig.tmux(&["send-keys", "-t", &pane, "sleep 601", "Enter"]);
    rig.await_state(&pane, "running");
    assert_eq!(rig.phone.tap(&running, "Ctrl-C"), NOT_PRESSED);
    rig.await_state(&pane, "running");
}

#[test]
#[ignore = "needs the agents"]
fn a_reply_never_reaches_the_conversation_that_a_viewer_has_moved_on_to() {
    let rig = Rig::new();
    let (_model, _poll) = (rig.model("claude"), rig.poll());
    let (pane, number) = rig.launch(MANUAL);
    rig.phone.say(&format!("/run {number} SAY: alpha"));
    let first = rig.phone.sees("\n\nalpha");
    rig.tmux(&["send-keys", "-t", &pane, "Left"]);
    rig.await_screen(&pane, "describe a task");
    rig.tmux(&["send-keys", "-t", &pane, "SAY: beta"]);
    rig.await_screen(&pane, "SAY: beta");
    rig.tmux(&["send-keys", "-t", &pane, "Enter"]);
    rig.phone.sees("\n\nbeta");
    until("the second conversation to open", || {
        let screen = rig.screen(&pane);
        if screen.contains("describe a task") {
            rig.tmux(&["send-keys", "-t", &pane, "Enter"]);
            std::thread::sleep(Duration::from_secs(1));
        }
        screen.contains("● beta").then_some(())
    });

    rig.phone.reply(&first, "SAY: gamma");
    assert!(
        rig.phone
            .sees("\n\ngamma")
            .text
            .contains(&format!("#{number} "))
    );
    let requests = rig.read("requests.jsonl");
    let is_mixed = |line: &str| line.contains("SAY: gamma") && line.contains("SAY: beta");
    assert!(!requests.lines().any(is_mixed));
}

#[test]
#[ignore = "needs the agents"]
fn a_reply_is_confirmed_once_the_conversation_has_been_cleared_and_goes_through_once_it_is_resumed()
{
    let rig = Rig::new();
    let (_model, _poll) = (rig.model("claude"), rig.poll());
    let (pane, number) = rig.launch(MANUAL);
    rig.phone.say(&format!("/run {number} SAY: alpha"));
    let first = rig.phone.sees("\n\nalpha");
    let id = rig
        .run(&[
            "sh",
            "-c",
            "basename -s .jsonl ~/.claude/projects/*/*.jsonl",
        ])
        .ok();
    rig.run(&["ac-send", &number, "/clear", "--wait"]).ok();
    rig.phone.reply(&first, "SAY: astray");
    rig.phone.card("another conversation", "Send anyway");

    rig.run(&["ac-send", &number, &format!("/resume {id}"), "--wait"])
        .ok();
    rig.await_screen(&pane, "● alpha");
    rig.phone.reply(&first, "SAY: beta");
    assert!(
        rig.phone
            .sees("\n\nbeta")
            .text
            .contains(&format!("#{number} "))
    );
    assert!(!rig.read("requests.jsonl").contains("astray"));
}

#[test]
fn a_queued_continue_is_dropped_once_its_turn_has_passed() {
    let rig = Rig::new();
    rig.configure("[answers]\nauto_continue = true\n");
    rig.write(
        "stop.json",
        stop("Part done. Shall I continue?").to_string(),
    );
    rig.stand_in(
        ":",
        "echo $line >> ~/prompts; line=; box; ac-hook < ~/stop.json",
    );
    let poll = rig.poll();
    let (pane, _) = rig.launch("claude");
    let turn = |prompt: &str, queues: usize| {
        rig.tmux(&["send-keys", "-t", &pane, prompt, "Enter"]);
        until(prompt, || {
            rig.read("prompts").contains(prompt).then_some(())
        });
        until("the turn's end", || {
            (rig.sessions()[0]["state"] == "done" && rig.stored("queues") == queues).then_some(())
        });
    };
    rig.away();
    poll.signal(Signal::SIGSTOP);
    turn("first", 1);
    drop(poll);
    rig.run(&["ac-ctl", "away", "off"]).ok();
    turn("second", 1);

    let _poll = rig.poll();
    until("the queue to empty", || {
        (rig.stored("queues") == 0).then_some(())
    });
    assert_eq!(rig.read("prompts"), "first\nsecond\n");
}

/// The card for a dialog about `notes.txt`, after a hook has announced an edit of `announced`.
fn card_for_edit(announced: &str) -> String {
    let rig = Rig::new();
    let mut event = payload_of("gemini", "notification-edit");
    event["cwd"] = json!(rig.home.join("project"));
    event["details"]["filePath"] = json!(rig.home.join("project").join(announced));
    rig.write("event.json", event.to_string());
    let dialog = fixture("gemini/screens/permission--edit-w100.ansi");
    rig.script(
        "gemini",
        &format!(
            "ac-hook gemini < ~/event.json; clear; cat {}; read",
            dialog.display()
        ),
    );
    let _poll = rig.poll();
    rig.launch("gemini");
    rig.phone.card("notes.txt", "Allow").text
}

#[test]
fn a_card_shows_the_announced_edit_only_if_the_dialog_is_about_that_file() {
    assert!(card_for_edit("notes.txt").contains("Creates ~/project/notes.txt"));
    let card = card_for_edit("docs/notes.txt");
    assert!(card.contains("Writing to notes.txt"), "{card}");
    assert!(!card.contains("docs/"), "{card}");
}

#[test]
fn in_a_reply_only_a_number_names_another_session() {
    let rig = Rig::new();
    rig.write("Downloads/.keep", "");
    let (own, other, _poll) = (rig.shell("bash"), rig.shell("bash"), rig.poll());
    rig.run(&["ac-send", &other, "--run", "cd ~/Downloads"])
        .ok();
    for (pane, name) in [(&own, "own"), (&other, "other")] {
        rig.run(&["ac-send", pane, "--no-enter", &format!("touch ~/{name}")])
            .ok();
        rig.await_screen(pane, &format!("touch ~/{name}"));
    }
    let shown = pad(&rig, &own);
    rig.phone.reply(&shown, "/stop Downloads");
    rig.phone.sees("by its number");
    rig.phone.reply(&shown, "/keys down enter");
    rig.await_file("own");
    assert!(!rig.has("other"));

    rig.phone.reply(&shown, "/keys 2 enter");
    rig.await_file("other");
}

#[test]
fn a_forward_is_marked_for_an_agent_that_is_started_for_it() {
    let rig = Rig::new();
    rig.configure(&format!(
        "allowed_chat_ids = [{GROUP}]\nallowed_user_ids = [{OWNER}]\n"
    ));
    rig.stand_in(":", "echo $line >> ~/prompts; line=; box");
    let (_poll, earlier) = (rig.poll(), rig.agent());
    let mut asks = bash("make");
    asks["cwd"] = json!(rig.home.join("project"));
    let _hook = rig.hook(&earlier, &asks);
    let topic = rig.phone.card("make", "Allow").fields["message_thread_id"].clone();
    drop(earlier);

    let origin = json!({"type": "hidden_user", "date": 1, "sender_user_name": "x"});
    let chat = json!({"id": GROUP, "type": "supergroup"});
    rig.phone.send("message", json!({"text": "!touch x", "forward_origin": origin, "chat": chat, "message_thread_id": topic, "is_topic_message": true}));
    let confirm = rig.phone.card("was forwarded", "Send it");
    rig.phone.tap(&confirm, "Send it");
    rig.phone.tap(
        &rig.phone.card("Where should this go", "Start claude"),
        "Start claude",
    );
    until("the prompt", || {
        rig.read("prompts").ends_with('\n').then_some(())
    });
    assert!(
        rig.read("prompts").contains("Forwarded: !touch x"),
        "{}",
        rig.read("prompts")
    );
}

#[test]
fn a_line_never_runs_in_the_shell_that_a_respawn_puts_in_its_place() {
    let rig = Rig::new();
    let mut random = fastrand::Rng::with_seed(11);
    let pane = rig.shell("bash");
    let mut meant = Vec::new();
    for round in 0..30 {
        let id = rig.await_state(&pane, "prompt")["id"]
            .as_str()
            .unwrap()
            .to_owned();
        meant.push(format!(
            "{round} {}",
            rig.tmux(&["display", "-p", "-t", &pane, "#{pane_pid}"])
        ));
        let send = rig.spawn(&["ac-send", &id, &format!("echo {round} $$ >> ~/ran")]);
        std::thread::sleep(Duration::from_millis(random.u64(..40)));
        rig.tmux(&["respawn-pane", "-k", "-t", &pane, "exec bash"]);
        send.finish();
        rig.await_state(&pane, "prompt");
        rig.run(&["ac-send", &pane, "--run", "true"]).ok();
    }
    for line in rig.read("ran").lines() {
        assert!(
            meant.iter().any(|meant| meant == line),
            "{line} is not among {meant:?}"
        );
    }
}

#[test]
fn an_answer_that_was_reported_as_failed_never_acts() {
    let rig = Rig::new();
    let (_poll, ask) = (rig.poll(), rig.spawn(&["ac-ask", "Deploy?"]));
    let card = rig.phone.card("Deploy?", "Yes");
    ask.signal(Signal::SIGSTOP);
    rig.phone.tap(&card, "Yes");
    rig.phone.sees("did not take the answer");
    rig.phone.tap_as(OWNER, &card, "No");
    ask.signal(Signal::SIGCONT);
    assert_eq!(ask.finish().out, "no");
}

#[test]
#[ignore = "needs dash"]
fn two_lines_without_enter_are_refused_where_the_first_would_run() {
    let rig = Rig::new();
    let pane = rig.shell("dash");
    assert_eq!(
        rig.run(&["ac-send", &pane, "--no-enter", "touch one\ntouch two"])
            .code,
        3
    );
    assert_eq!(rig.run(&["ac-send", &pane, "--run", "ls"]).ok(), "");
}

#[test]
fn a_recall_of_history_is_held_behind_an_apostrophe() {
    let rig = Rig::new();
    let pane = rig.shell("bash");
    assert_eq!(
        rig.run(&["ac-send", &pane, "echo \"it's\"; echo !!"]).code,
        6
    );
}

#[test]
fn what_a_client_has_queued_is_dropped_when_clients_are_shut_out() {
    let rig = Rig::new();
    let ((pane, number), _poll) = (rig.busy_helper(), rig.poll());
    let (_server, api) = serve(&rig);
    let (_, sent) = request(
        &api,
        &format!("POST /v1/sessions/{number}/input"),
        "",
        &json!({"text": "theirs"}),
    );
    assert_eq!(sent["outcome"], "queued");
    assert_eq!(rig.run(&["ac-send", &number, "mine"]).ok(), "queued");
    rig.phone.say(&format!("/disconnect {number}"));
    rig.phone.sees("shut out");

    rig.tmux(&["send-keys", "-t", &pane, "Enter"]);
    until("the owner's text", || {
        rig.read("prompts").contains("mine").then_some(())
    });
    assert_eq!(rig.read("prompts"), "spin\nmine\n");
}

#[test]
fn a_password_prompt_over_ssh_takes_nothing_from_the_chat() {
    let rig = Rig::new();
    rig.script(
        "ssh",
        "stty raw -echo; printf '[sudo] password for dev: '; read -rn1 key; touch ~/typed",
    );
    let (pane, _poll) = (rig.shell("bash"), rig.poll());
    rig.tmux(&["send-keys", "-t", &pane, "ssh build", "Enter"]);
    rig.await_screen(&pane, "password for");
    rig.phone.say(&format!("/run {pane} hunter2"));
    assert!(
        rig.phone
            .sees("not end-to-end")
            .text
            .contains("was deleted")
    );
    assert!(!rig.has("typed"));
    assert!(!rig.holds("hunter2"));
}

#[test]
fn a_limits_menu_is_left_by_its_plain_stop_and_never_by_an_upgrade() {
    let rig = Rig::new();
    let reset = rig.run(&["date", "-d", "-3 minutes", "+%-I:%M%P"]).ok();
    let menu =
        std::fs::read_to_string(fixture("claude/screens/limited--options-menu-w80.ansi")).unwrap();
    let menu = rig.pipe(&["sed", r"s/\x1b\[[0-9;]*m//g"], &menu).ok();
    let swapped = menu
        .replace("Upgrade your plan", "@")
        .replace("Stop and wait for limit to reset", "Upgrade your plan");
    rig.write(
        "menu",
        swapped
            .replace('@', "Stop and wait for limit to reset")
            .replace("4:16pm", &reset),
    );
    rig.script(
        "claude",
        "stty -icanon -echo; clear; cat ~/menu; read -rn1 key; printf %q \"$key\" > ~/key; read",
    );
    let _poll = rig.poll();
    rig.launch("claude");
    let key = until("a key", || {
        Some(rig.read("key")).filter(|key| !key.is_empty())
    });
    assert_eq!(key, "3");
}

#[test]
fn a_client_approves_only_with_the_setting_and_only_in_a_session_that_it_opened() {
    let rig = Rig::new();
    let _owners = rig.busy_helper();
    rig.configure(&format!("{}[api]\nmay_approve = true\n", Rig::HELPER));
    let (_server, api) = serve(&rig);
    let approve = |id: &str| {
        rig.run(&["ac-send", id, "ask", "--wait"]).ok();
        request(
            &api,
            &format!("POST /v1/sessions/{id}/input"),
            "",
            &json!({"keys": ["y", "enter"]}),
        )
        .0
    };
    let open = || {
        let (_, opened) = request(
            &api,
            "POST /v1/sessions",
            "",
            &json!({"template": "helper"}),
        );
        opened["session"]["id"].as_str().unwrap().to_owned()
    };
    assert_eq!(
        approve(&rig.run(&["ac-tab", "new", "--template", "helper"]).ok()),
        403
    );
    assert_eq!(approve(&open()), 200);
    rig.await_file("project/y");
    rig.configure(Rig::HELPER);
    assert_eq!(approve(&open()), 403);
}

#[test]
fn a_reply_to_a_finished_command_does_not_answer_a_later_question() {
    let rig = Rig::new();
    rig.write("project/keep", "");
    let (pane, _poll) = (rig.shell("bash"), rig.poll());
    rig.phone.say(&format!("/run {pane} echo hi"));
    let finished = rig.phone.sees("\nhi");
    rig.tmux(&["send-keys", "-t", &pane, "rm -i keep", "Enter"]);
    rig.await_screen(&pane, "remove");
    rig.phone.reply(&finished, "yes");
    rig.phone.card("no longer at its prompt", "Send anyway");
    assert!(rig.has("project/keep"));
}

#[test]
fn a_reply_to_a_question_does_not_answer_the_next_one() {
    for line in [
        "rm -i junk precious",
        "for file in junk precious; do read -p 'Remove? ' a; rm $file; done",
    ] {
        let rig = Rig::new();
        rig.write("project/junk", "");
        rig.write("project/precious", "");
        let (pane, _poll) = (rig.shell("bash"), rig.poll());
        rig.phone.say(&format!("/run {pane} {line}"));
        let asked = rig.phone.sees("waiting for input");
        rig.tmux(&["send-keys", "-t", &pane, "y", "Enter"]);
        until("the next question", || {
            (!rig.has("project/junk") && rig.screen(&pane).ends_with('?')).then_some(())
        });
        rig.phone.reply(&asked, "y");
        let refused = rig.phone.card("is over", "Send anyway");
        assert!(rig.has("project/precious"), "{line}");
        rig.phone.tap(&refused, "Send anyway");
        until("the answer", || {
            (!rig.has("project/precious")).then_some(())
        });
    }
}

#[test]
fn a_stop_in_reply_to_an_old_command_spares_a_later_one() {
    let rig = Rig::new();
    let (pane, _poll) = (rig.shell("bash"), rig.poll());
    rig.phone.say(&format!("/run {pane} sleep 2; echo over"));
    let running = rig.phone.sees("Running.");
    rig.phone.sees("\nover");
    rig.tmux(&["send-keys", "-t", &pane, "sleep 600", "Enter"]);
    rig.await_state(&pane, "running");
    rig.phone.reply(&running, "/stop");
    rig.phone.sees("Nothing was typed");
    rig.await_state(&pane, "running");
}

#[test]
fn a_stop_at_a_prompt_leaves_a_half_typed_line() {
    let rig = Rig::new();
    let (pane, _poll) = (rig.shell("bash"), rig.poll());
    rig.tmux(&["send-keys", "-t", &pane, "make half"]);
    rig.await_screen(&pane, "make half");
    rig.phone.say(&format!("/stop {pane}"));
    rig.phone.sees("Nothing was running.");
    assert!(rig.screen(&pane).ends_with("make half"));
}

#[test]
#[ignore = "needs Python"]
fn a_repl_takes_the_reply_that_it_asked_for_and_is_seen_to_stop() {
    let rig = Rig::new();
    let (pane, _poll) = (rig.shell("bash"), rig.poll());
    rig.phone.say(&format!("/run {pane} python3 -q"));
    rig.phone.reply(
        &rig.phone.sees("Reply to this message"),
        "import time; time.sleep(600)",
    );
    rig.phone.reply(&rig.phone.sees("Running."), "/stop");
    rig.phone.sees("Interrupted.");
}

#[test]
#[ignore = "needs fish"]
fn a_reply_to_a_password_prompt_is_deleted_even_when_it_comes_late() {
    for (shell, line) in [
        ("bash", "read -sp 'Password: ' word"),
        ("fish", "read -sP 'Password: ' word"),
    ] {
        let rig = Rig::new();
        let (pane, _poll) = (rig.shell(shell), rig.poll());
        rig.phone.say(&format!("/run {pane} {line}"));
        let asked = rig.phone.sees("asking for a password");
        rig.tmux(&["send-keys", "-t", &pane, "Enter"]);
        let chat = json!({"id": OWNER, "type": "private"});
        let replied_to = json!({"message_id": asked.id, "date": 1, "chat": chat});
        rig.phone.send(
            "message",
            json!({"text": "hunter2", "date": 1, "reply_to_message": replied_to}),
        );
        rig.phone.sees("Your message was deleted");
        assert!(!rig.holds("hunter2"), "{shell}");
        assert!(rig.phone.with("hunter2").is_empty(), "{shell}");
    }
}

#[test]
fn a_command_does_not_answer_the_question_of_the_one_before_it() {
    let rig = Rig::new();
    rig.write("project/keep", "");
    let (pane, _poll) = (rig.shell("bash"), rig.poll());
    rig.phone.say(&format!("/run {pane} rm -i keep"));
    rig.phone.say(&format!("/run {pane} yarn test"));
    assert!(
        rig.phone
            .card("which this would answer", "Send anyway")
            .text
            .contains("yarn test")
    );
    assert!(rig.has("project/keep"));
}

#[test]
fn a_held_command_is_released_only_in_the_directory_that_it_was_judged_in() {
    let rig = Rig::new();
    let (pane, _poll) = (rig.shell("bash"), rig.poll());
    rig.phone.say(&format!("/run {pane} {HELD}"));
    let held = rig.phone.card("Held", "Go ahead");
    rig.run(&["ac-send", &pane, "--run", "cd /"]).ok();
    rig.phone.tap(&held, "Go ahead");
    rig.phone.sees("another shell or directory");
    assert!(!rig.screen(&pane).contains(HELD));
}

#[test]
fn a_turn_that_the_owner_tried_to_stop_is_not_continued() {
    let rig = Rig::new();
    rig.write(
        "stop.json",
        stop("Part done. Shall I continue?").to_string(),
    );
    rig.write("prompt.json", payload("user-prompt-submit").to_string());
    rig.stand_in(":", "echo $line >> ~/prompts; line=; box; ac-hook < ~/prompt.json; until [ -e ~/go ]; do sleep 0.02; done; ac-hook < ~/stop.json");
    let (_poll, (_, number)) = (rig.poll(), rig.launch("claude"));
    rig.away();
    rig.run(&["ac-send", &number, "start"]).ok();
    rig.phone.after(rig.phone.say(&format!("/stop {number}")));
    rig.write("go", "");
    assert!(rig.phone.sees("Shall I continue").is_loud());
}
