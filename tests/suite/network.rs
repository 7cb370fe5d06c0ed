//! One slow or failed thing holds up nothing else, and loses nothing in silence.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::time::Duration;

use nix::sys::signal::Signal;
use serde_json::json;

use crate::cards::{bash, decision, stop};
use crate::rig::scenes::{self, NOISY, is_in_group, on_real_network};
use crate::rig::{Fault, GROUP, OWNER, Rig, STATE, payload, start, until, within};

#[test]
fn a_card_overtakes_an_upload() {
    assert!(scenes::card_behind_an_upload().1);
}

#[test]
fn news_overtakes_an_upload() {
    let (rig, _poll) = on_real_network(&[OWNER]);
    rig.write("project/big.log", "a line\n".repeat(400_000));
    rig.run(&["ac-ask", "--file", "big.log"]).ok();
    rig.hook(&rig.agent(), &stop("All done.")).finish().ok();
    rig.phone.sees("All done.");
    assert!(rig.phone.calls("sendDocument").is_empty());
}

#[test]
fn after_an_outage_the_error_comes_first_and_one_message_rings() {
    let messages = scenes::sixty_turns_in_an_outage().messages;
    let catch_up = &messages[0].text;
    assert!(
        catch_up.contains("🛑 #4 project failed") && catch_up.contains("#10 project (6 turns)"),
        "{catch_up}"
    );
    assert!(
        messages[1].text.starts_with("🛑 #4"),
        "{}",
        messages[1].text
    );
    assert_eq!(messages.iter().filter(|sent| sent.is_loud()).count(), 1);
    assert_eq!(
        messages
            .iter()
            .filter(|sent| sent.text.contains("stands for 5 earlier finished turns"))
            .count(),
        10
    );
}

#[test]
fn twenty_requests_in_a_group_share_a_card_that_only_the_owner_turns() {
    let (rig, _poll) = on_real_network(&[GROUP]);
    let mut crowd = scenes::twenty_requests(&rig);
    assert!(crowd.card.is_loud());
    let job = crowd
        .card
        .text
        .split("job-")
        .nth(1)
        .unwrap()
        .split('.')
        .next()
        .unwrap();
    rig.phone.tap(&crowd.card, "Allow");
    assert_eq!(
        decision(crowd.hooks.remove(job.parse().unwrap()))["behavior"],
        "allow"
    );
    let between = rig.phone.becomes(&crowd.card, "19 requests wait");
    assert_eq!(between.labels(), ["Next ›"]);
    rig.phone.tap(&between, "Next");
    assert!(
        rig.phone
            .becomes(&crowd.card, "This is number 1")
            .labels()
            .contains(&"Allow")
    );
    rig.phone.say_in(GROUP, OWNER, None, "/status");
    rig.phone.sees("Waiting requests: 19");
}

#[test]
fn shared_requests_get_cards_of_their_own_in_silence() {
    let (rig, _poll) = on_real_network(&[OWNER]);
    let crowd = scenes::twenty_requests(&rig);
    let is_withdrawn = || {
        rig.phone
            .calls("deleteMessage")
            .iter()
            .any(|call| call["message_id"] == crowd.card.id)
    };
    within(90, "the shared card to go", || is_withdrawn().then_some(()));
    let own: Vec<_> = rig
        .phone
        .with("job-")
        .into_iter()
        .filter(|sent| sent.text.starts_with('🔐'))
        .collect();
    assert_eq!(own.len(), 20);
    assert!(
        own.iter()
            .all(|card| card.id < crowd.card.id || !card.is_loud())
    );
}

#[test]
fn a_groups_limit_does_not_slow_a_private_chat() {
    let rig = Rig::new();
    rig.configure(&format!("allowed_chat_ids = [{GROUP}, {OWNER}]\n"));
    let _poll = rig.poll();
    for agent in [(); 17].map(|()| rig.agent()) {
        rig.hook(&agent, &stop("An answer.")).finish().ok();
    }
    let count = |in_group: bool| {
        rig.phone
            .with("An answer.")
            .iter()
            .filter(|sent| is_in_group(sent) == in_group)
            .count()
    };
    until("the private chat", || (count(false) == 17).then_some(()));
    assert!(count(true) < 17 && rig.stored("notices") > 0);
}

#[test]
fn a_scripts_message_outlasts_hundreds_of_turns_which_are_counted() {
    let rig = Rig::new();
    let (_poll, agent) = (rig.poll(), rig.agent());
    rig.phone.set_outage(true);
    rig.run(&["ac-ask", "--notify", "The backup is done."]).ok();
    for _ in 0..700 {
        rig.hook(&agent, &stop("Again.")).output().ok();
    }
    assert!(rig.stored("notices") < 700);
    rig.phone.set_outage(false);
    rig.phone.sees("The backup is done.");
    rig.phone.sees("stands for 699 earlier finished turns");
}

#[test]
fn what_telegram_refuses_is_said_in_one_line() {
    let rig = Rig::new();
    rig.write("project/a.txt", "text");
    let (_pane, _poll) = (rig.shell("bash"), rig.poll());
    rig.phone.sees("unlocked phone");
    rig.phone.world().faults.push_back((
        "sendDocument",
        Fault::Refuse("Bad Request: file is too big"),
    ));
    rig.phone.say("/get 1 a.txt");
    rig.phone
        .sees("The file a.txt could not be sent: Bad Request: file is too big");
}

#[test]
fn half_an_emoji_or_deep_nesting_loses_no_event() {
    let rig = Rig::new();
    let (_poll, agent) = (rig.poll(), rig.agent());
    let deep = format!(r#"{{"deep": {}{}, "#, "[".repeat(130), "]".repeat(130));
    let event = stop("Cut HALF")
        .to_string()
        .replace("HALF", r"\ud83d")
        .replacen('{', &deep, 1);
    start(
        rig.command(&["ac-hook"])
            .env("CLAUDE_PID", agent.pid().to_string()),
        event.as_bytes(),
    )
    .finish()
    .ok();
    rig.phone.sees("Cut \u{fffd}");
}

#[test]
fn an_update_that_nests_deeply_stops_no_other() {
    let rig = Rig::new();
    let _poll = rig.poll();
    rig.phone.send(
        "message",
        json!({"text": "/help", "odd": (0..130).fold(json!(1), |inner, _| json!([inner]))}),
    );
    rig.phone.say("/next");
    rig.phone.sees("Nothing is waiting");
}

#[test]
fn only_a_link_that_telegram_would_refuse_becomes_text() {
    let rig = Rig::new();
    let _poll = rig.poll();
    rig.hook(
        &rig.agent(),
        &stop("[app](http://localhost:3000) and [docs](https://example.com)"),
    )
    .finish()
    .ok();
    let answer = rig.phone.sees("app (http://localhost:3000) and docs");
    assert!(
        answer.fields["entities"]
            .to_string()
            .contains("https://example.com")
    );
}

#[test]
fn a_link_that_telegram_refuses_costs_only_itself() {
    let rig = Rig::new();
    let _poll = rig.poll();
    until("the greeting and the board", || {
        (rig.phone.calls("sendMessage").len() == 2).then_some(())
    });
    let refusal = Fault::Refuse("Bad Request: entity URL 'https://odd.example/a' is invalid");
    rig.phone.world().faults.push_back(("sendMessage", refusal));
    let words = "[one](https://odd.example/a) and [two](https://example.com)";
    rig.hook(&rig.agent(), &stop(words)).finish().ok();
    let answer = rig.phone.sees("one and two\nhttps://odd.example/a");
    assert!(
        answer.fields["entities"]
            .to_string()
            .contains("https://example.com")
    );
}

#[test]
fn a_message_waits_for_an_owner_who_has_blocked_the_bot() {
    let rig = Rig::new();
    let _poll = rig.poll();
    until("the greeting and the board", || {
        (rig.phone.calls("sendMessage").len() == 2).then_some(())
    });
    rig.phone
        .world()
        .faults
        .extend([(); 3].map(|()| ("sendMessage", Fault::Blocked)));
    rig.run(&["ac-ask", "--notify", "the backup failed"]).ok();
    assert!(
        !rig.phone
            .sees("the backup failed")
            .text
            .contains("could not")
    );
}

#[test]
fn a_tap_in_a_chat_at_its_limit_is_told_how_long_that_lasts() {
    let rig = Rig::new();
    let (_pane, _poll) = (rig.shell("bash"), rig.poll());
    rig.phone.say("/screen 1");
    let pad = rig.phone.sees("project$");
    rig.phone
        .world()
        .faults
        .push_back(("sendMessage", Fault::TooMany(40)));
    rig.phone.say("/status");
    until("the refusal", || {
        rig.phone.world().faults.is_empty().then_some(())
    });
    until("the remark", || {
        rig.phone
            .tap(&pad, pad.labels()[0])
            .contains("limits this chat")
            .then_some(())
    });
}

#[test]
#[ignore = "waits out a slow getFile"]
fn a_file_is_waited_for_and_fetched_again() {
    let rig = Rig::new();
    let (_pane, _poll) = (rig.shell("bash"), rig.poll());
    rig.phone
        .world()
        .files
        .insert("f".into(), b"contents".into());
    rig.phone.world().faults.extend([
        ("getFile", Fault::Reset),
        ("getFile", Fault::Slow(Duration::from_secs(16))),
    ]);
    rig.phone.send(
        "message",
        json!({"document": {"file_id": "f"}, "caption": "/run 1 cat"}),
    );
    rig.phone.sees("contents");
}

#[test]
fn the_part_of_an_answer_that_rings_names_the_agent() {
    let rig = Rig::new();
    let _poll = rig.poll();
    let mut failure = payload("stop-failure-server-error");
    failure["last_assistant_message"] = format!("{}THE END", "A long story.\n".repeat(400)).into();
    rig.hook(&rig.agent(), &failure).finish().ok();
    assert!(!rig.phone.sees("THE END").is_loud());
    assert!(rig.phone.sees("🛑 #1").is_loud());
}

#[test]
fn a_waiting_card_keeps_its_buttons_among_thousands() {
    let rig = Rig::new();
    let (poll, agent) = (rig.poll(), rig.agent());
    let hook = rig.hook(&agent, &bash("make"));
    let card = rig.phone.card("make", "Allow");
    until("the card's record", || {
        (rig.stored("cards-7000001") == 1).then_some(())
    });
    drop(poll);
    std::thread::sleep(Duration::from_millis(20));
    (0..3100).for_each(|key| {
        rig.write(
            &format!("{STATE}/offers/{key}.json"),
            r#"{"actions": ["cancel"]}"#,
        )
    });
    let _poll = rig.poll();
    until("the sweep", || (rig.stored("offers") < 3010).then_some(()));
    rig.phone.tap(&card, "Allow");
    assert_eq!(decision(hook)["behavior"], "allow");
}

#[test]
fn tmux_stays_flat_while_the_chat_is_down() {
    assert!(scenes::growth_with_the_chat_down(5) <= 10);
}

#[test]
fn tmux_stays_flat_while_a_follower_is_suspended_and_the_end_still_comes() {
    let rig = Rig::new();
    let pane = rig.shell("bash");
    let running = rig.spawn(&[
        "ac-send",
        &pane,
        "--run",
        &format!("sleep 1; {NOISY} | head -n 150000; echo END; touch ~/ended"),
    ]);
    rig.await_state(&pane, "running");
    let grown = scenes::growth_of_tmux(&rig, 0, || {
        running.signal(Signal::SIGSTOP);
        within(120, "the end", || rig.has("ended").then_some(()));
    });
    assert!(grown <= 10, "{grown} MiB");
    running.signal(Signal::SIGCONT);
    let done = running.output();
    assert!(
        done.out.ends_with("0\nEND") && done.err.contains("149801"),
        "{}",
        done.err
    );
}

#[test]
#[ignore = "takes a minute"]
fn memory_does_not_follow_the_output() {
    let peak = scenes::peak_memory();
    assert!(peak <= 60, "{peak} MiB");
}

#[test]
#[ignore = "takes a minute"]
fn memory_holds_one_file_at_a_time() {
    let peak = scenes::peak_with_files();
    assert!(peak <= 80, "{peak} MiB");
}

#[test]
fn a_directory_whose_name_is_not_utf8_works() {
    let rig = Rig::new();
    let odd = rig.home.join(OsStr::from_bytes(b"caf\xe9"));
    std::fs::create_dir(&odd).unwrap();
    std::fs::write(odd.join("a.txt"), "text").unwrap();
    let (pane, _poll) = (rig.shell("bash"), rig.poll());
    rig.run(&["ac-send", &pane, "--run", "cd ~/caf*"]).ok();
    rig.phone.say("/get 1 a.txt");
    until("the file", || rig.phone.calls("sendDocument").pop());
    let asking = start(rig.command(&["ac-ask", "Deploy?"]).current_dir(&odd), b"");
    rig.phone.tap(&rig.phone.card("Deploy?", "Yes"), "Yes");
    asking.finish().ok();
}

#[test]
fn two_equal_options_are_one() {
    let rig = Rig::new();
    let _poll = rig.poll();
    let asking = rig.spawn(&["ac-ask", "Where?", "--option", "eu", "--option", "eu"]);
    rig.phone.tap(&rig.phone.card("Where?", "eu"), "eu");
    assert_eq!(asking.finish().ok(), "eu");
}

#[test]
fn headless_runs_use_up_no_numbers() {
    let rig = Rig::new();
    rig.set("CLAUDE_CODE_SESSION_ATTENDED", 0);
    rig.set("CLAUDE_CODE_ENTRYPOINT", "sdk-cli");
    for agent in [(); 5].map(|()| rig.agent()) {
        for event in ["user-prompt-submit", "stop", "session-end-other"] {
            rig.hook(&agent, &payload(event)).finish().ok();
        }
    }
    let pane = rig.shell("bash");
    assert_eq!(rig.await_state(&pane, "prompt")["number"], 1);
}
