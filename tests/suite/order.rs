//! The owner's input arrives in order, at most once, and is never lost in silence.

use std::time::Duration;

use nix::sys::signal::Signal;
use serde_json::{Value, json};

use crate::cards::{bash, decision, stop};
use crate::rig::{Fault, GROUP, OWNER, Rig, Running, STATE, until};
use crate::typing::HELD;

/// An agent that takes this long over each prompt, and writes it down. Returns its number.
fn slow_agent(rig: &Rig, seconds: f32) -> String {
    rig.stand_in(
        ":",
        &format!("echo $line >> ~/prompts; sleep {seconds}; line=; box"),
    );
    rig.launch("claude").1
}

/// The stand-in keeps a paste's brackets.
fn prompts(rig: &Rig) -> Vec<String> {
    rig.read("prompts")
        .lines()
        .map(|line| line.replace("\x1b[200~", "").replace("\x1b[201~", ""))
        .collect()
}

fn await_prompts(rig: &Rig, count: usize) -> Vec<String> {
    until("the prompts", || {
        Some(prompts(rig)).filter(|prompts| prompts.len() >= count)
    })
}

fn say_eight(rig: &Rig, number: &str) -> Vec<String> {
    let texts: Vec<String> = (1..=8).map(|count| format!("text{count}")).collect();
    for text in &texts {
        rig.phone.say(&format!("/run {number} {text}"));
    }
    texts
}

fn end(poll: Running, signal: Signal) {
    poll.signal(signal);
    poll.finish();
}

#[test]
fn eight_quick_messages_reach_a_slow_agent_in_order() {
    let rig = Rig::new();
    let (number, _poll) = (slow_agent(&rig, 0.5), rig.poll());
    let texts = say_eight(&rig, &number);
    assert_eq!(await_prompts(&rig, 8), texts);
}

#[test]
fn a_text_does_not_overtake_the_photo_before_it() {
    let rig = Rig::new();
    let (number, _poll) = (slow_agent(&rig, 0.0), rig.poll());
    rig.phone
        .world()
        .files
        .insert("photo".into(), b"picture".to_vec());
    rig.phone
        .world()
        .faults
        .push_back(("getFile", Fault::Slow(Duration::from_secs(2))));
    let photo = json!([{"file_id": "photo", "file_unique_id": "photo", "width": 1, "height": 1}]);
    rig.phone.send(
        "message",
        json!({"photo": photo, "caption": format!("/run {number} look")}),
    );
    rig.phone.say(&format!("/run {number} second"));
    let prompts = await_prompts(&rig, 2);
    assert!(prompts[0].starts_with("look '"), "{prompts:?}");
    assert_eq!(prompts[1], "second");
}

#[test]
fn stop_and_answers_do_not_wait_behind_queued_text() {
    let rig = Rig::new();
    let ((_, number), _poll, agent) = (rig.busy_helper(), rig.poll(), rig.agent());
    let hook = rig.hook(&agent, &bash("make"));
    let card = rig.phone.card("make", "Allow");
    say_eight(&rig, &number);
    rig.phone.tap(&card, "Allow");
    assert_eq!(decision(hook)["behavior"], "allow");
    rig.phone.say(&format!("/stop {number}"));
    rig.phone.sees("It did not stop.");
    assert_eq!(rig.read("prompts"), "spin\n");
}

#[test]
fn messages_that_were_not_started_run_after_a_restart() {
    let rig = Rig::new();
    let (number, poll) = (slow_agent(&rig, 0.3), rig.poll());
    let texts = say_eight(&rig, &number);
    await_prompts(&rig, 2);
    end(poll, Signal::SIGTERM);
    assert!(prompts(&rig).len() < 8);
    let _poll = rig.poll();
    assert_eq!(await_prompts(&rig, 8), texts);
}

#[test]
fn a_message_that_a_crash_leaves_in_doubt_is_quoted_and_not_repeated() {
    let rig = Rig::new();
    rig.stand_in(
        ":",
        "echo $line >> ~/prompts; until [ -e ~/go ]; do sleep 0.02; done; line=; box",
    );
    let ((pane, number), poll) = (rig.launch("claude"), rig.poll());
    let texts = say_eight(&rig, &number);
    await_prompts(&rig, 1);
    end(poll, Signal::SIGKILL);
    rig.write("go", "");
    until("an empty box", || {
        (!rig.screen(&pane).contains("text")).then_some(())
    });
    let _poll = rig.poll();
    assert!(
        rig.phone
            .sees("will not be repeated")
            .text
            .contains("text1")
    );
    until("the last text", || {
        prompts(&rig).contains(&texts[7]).then_some(())
    });
    assert_eq!(
        prompts(&rig)
            .into_iter()
            .filter(|prompt| !prompt.is_empty())
            .collect::<Vec<_>>(),
        texts
    );
}

#[test]
fn a_passphrase_that_a_crash_cuts_short_is_neither_stored_nor_quoted() {
    let rig = Rig::new();
    let poll = rig.poll();
    rig.phone.say("/passphrase");
    rig.phone.sees("Send the new passphrase");
    rig.phone
        .world()
        .faults
        .push_back(("deleteMessage", Fault::Hang(Duration::from_secs(600))));
    rig.phone.say("open sesame");
    until("the deletion", || {
        rig.phone.world().faults.is_empty().then_some(())
    });
    end(poll, Signal::SIGKILL);
    assert!(!rig.holds("open sesame"));
    let _poll = rig.poll();
    assert!(
        rig.phone
            .sees("will not be repeated")
            .text
            .contains("(a passphrase)")
    );
    assert!(rig.phone.with("sesame").is_empty());
}

#[test]
fn a_command_whose_result_a_restart_cuts_off_is_named() {
    let rig = Rig::new();
    let (pane, poll) = (rig.shell("bash"), rig.poll());
    rig.phone.say(&format!("/run {pane} sleep 600"));
    rig.phone.sees("The result will follow");
    end(poll, Signal::SIGTERM);
    let _poll = rig.poll();
    assert!(
        rig.phone
            .sees("its result will not come")
            .text
            .contains("$ sleep 600")
    );
}

/// `claude -p` while the owner is away, waiting on a card.
fn headless_request(rig: &Rig) -> Running {
    rig.write("ask.json", bash("make").to_string());
    rig.script("claude", "CLAUDE_PID=$$ ac-hook < ~/ask.json; exit");
    rig.away();
    rig.spawn(&["claude", "-p"])
}

#[test]
fn a_held_request_outlasts_an_outage() {
    let rig = Rig::new();
    let (_poll, agent) = (rig.poll(), headless_request(&rig));
    let card = rig.phone.card("make", "Allow");
    rig.phone
        .world()
        .faults
        .extend([("getUpdates", Fault::Garbage); 5]);
    rig.phone.say("/help");
    until("the outage", || {
        (rig.run(&["ac-ctl", "status", "--json"]).lines()[0]["in_touch"] == false).then_some(())
    });
    rig.phone.tap(&card, "Allow");
    assert_eq!(decision(agent)["behavior"], "allow");
}

#[test]
fn a_held_request_outlasts_a_restart() {
    let rig = Rig::new();
    let (poll, agent) = (rig.poll(), headless_request(&rig));
    let card = rig.phone.card("make", "Allow");
    end(poll, Signal::SIGKILL);
    std::thread::sleep(Duration::from_secs(5));
    let _poll = rig.poll();
    rig.phone.tap(&card, "Allow");
    assert_eq!(decision(agent)["behavior"], "allow");
}

#[test]
fn the_last_good_settings_stay_while_their_file_is_absent() {
    let rig = Rig::new();
    let (pane, _poll, agent) = (rig.shell("bash"), rig.poll(), rig.agent());
    std::fs::remove_file(rig.home.join(".config/ac-tools/config.toml")).unwrap();
    rig.phone.say(&format!("/run {pane} echo $((6 * 7))"));
    rig.phone.sees("\n42");
    rig.hook(&agent, &stop("All done.")).finish().ok();
    rig.phone.sees("All done.");
}

/// A shell with a memo, which clients are shut out of. Returns its record's path.
fn guarded_session(rig: &Rig) -> String {
    let pane = rig.shell("bash");
    rig.run(&["ac-tab", "memo", &pane, "kept"]).ok();
    rig.run(&["ac-tab", "release", &pane]).ok();
    format!(
        "{STATE}/sessions/{}.json",
        rig.sessions()[0]["id"].as_str().unwrap()
    )
}

#[test]
fn a_record_that_lacks_a_field_keeps_the_rest() {
    let rig = Rig::new();
    let path = guarded_session(&rig);
    let whole: Value = serde_json::from_str(&rig.read(&path)).unwrap();
    let given = ["id", "number", "process", "memo", "disconnected"];
    for field in whole
        .as_object()
        .unwrap()
        .keys()
        .filter(|field| !given.contains(&field.as_str()))
    {
        let mut record = whole.clone();
        record.as_object_mut().unwrap().remove(field);
        rig.write(&path, record.to_string());
        rig.sessions();
        let after: Value = serde_json::from_str(&rig.read(&path)).unwrap();
        assert_eq!(
            given.map(|name| &after[name]),
            given.map(|name| &whole[name]),
            "without {field}"
        );
    }
}

#[test]
fn a_record_that_cannot_be_read_is_logged_and_kept() {
    let rig = Rig::new();
    let path = guarded_session(&rig);
    let damaged = rig
        .read(&path)
        .replace("\"muted\":false", "\"muted\":\"perhaps\"");
    rig.write(&path, &damaged);
    rig.sessions();
    assert!(rig.run(&["ac-ctl", "log"]).ok().contains("it is kept as"));
    assert_eq!(
        rig.run(&["sh", "-c", &format!("cat ~/{STATE}/damaged/*")])
            .ok(),
        damaged
    );
}

#[test]
fn a_call_that_hangs_is_given_up_and_made_again() {
    let rig = Rig::new();
    rig.configure("board = false\noffer_passphrase = false\n");
    let (_poll, agent) = (rig.poll(), rig.agent());
    rig.phone
        .world()
        .faults
        .push_back(("sendMessage", Fault::Hang(Duration::from_secs(600))));
    let _hook = rig.hook(&agent, &bash("make"));
    rig.phone.card("make", "Allow");
    assert!(rig.phone.world().faults.is_empty());
}

#[test]
fn news_for_a_closed_topic_goes_to_a_new_one() {
    let rig = Rig::new();
    rig.configure(&format!(
        "allowed_chat_ids = [{GROUP}]\nallowed_user_ids = [{OWNER}]\n"
    ));
    let (_poll, agent) = (rig.poll(), rig.agent());
    let topic_of = |message: &str| {
        rig.hook(&agent, &stop(message)).finish().ok();
        rig.phone.sees(message).fields["message_thread_id"]
            .as_i64()
            .unwrap()
    };
    let closed = topic_of("First.");
    rig.phone.world().closed_topics.push(closed);
    assert_ne!(topic_of("Second."), closed);
    assert_eq!(rig.phone.calls("createForumTopic").len(), 2);
}

#[test]
fn a_passphrase_that_is_sent_twice_is_deleted_twice() {
    let rig = Rig::new();
    rig.pipe(&["ac-poll", "passphrase", "set"], "open sesame\n")
        .ok();
    let (pane, _poll) = (rig.shell("bash"), rig.poll());
    rig.phone.say(&format!("/run {pane} {HELD}"));
    rig.phone.sees("Send the passphrase");
    rig.phone.say("open sesame");
    rig.phone.say("open sesame");
    rig.phone.sees("went nowhere");
    assert_eq!(rig.phone.calls("deleteMessage").len(), 2);
    assert!(!rig.holds("open sesame"));
}

#[test]
fn a_stop_holds_back_the_commands_behind_the_one_that_it_stops() {
    let rig = Rig::new();
    let (pane, _poll) = (rig.shell("bash"), rig.poll());
    for message in [
        "/run PANE sleep 600",
        "/run PANE touch deployed",
        "/stop PANE",
    ] {
        rig.phone.say(&message.replace("PANE", &pane));
    }
    rig.phone.card("touch deployed", "Send anyway");
    assert!(!rig.has("project/deployed"));
}
