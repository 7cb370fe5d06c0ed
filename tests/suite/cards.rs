//! Requests and cards, from recorded hook payloads.

use std::io::BufRead;
use std::time::Instant;

use nix::sys::signal::Signal;
use serde_json::{Value, json};

pub use crate::rig::scenes::{asking as bash, finishing as stop};
use crate::rig::{Rig, Running, payload, start, until};

pub fn decision(hook: Running) -> Value {
    serde_json::from_str::<Value>(&hook.finish().ok()).unwrap()["hookSpecificOutput"]["decision"]
        .take()
}

#[test]
fn a_session_grant_says_what_it_covers_and_is_never_permanent() {
    let rig = Rig::new();
    let (_poll, agent) = (rig.poll(), rig.agent());
    let hook = rig.hook(&agent, &payload("permission-request-bash-prefix-rule"));
    let card = rig
        .phone
        .card("npm test -- --coverage", "Allow for session");
    assert!(
        card.text.contains("/home/user/project")
            && card.text.contains("Bash(npm test *)")
            && card.is_loud()
    );
    rig.phone.tap(&card, "Allow for session");
    assert_eq!(
        decision(hook)["updatedPermissions"][0]["destination"],
        "session"
    );
    assert!(
        rig.phone
            .becomes(&card, "allow for the session")
            .labels()
            .is_empty()
    );

    let hook = rig.hook(&agent, &bash("git push origin main"));
    let card = rig.phone.card("git push", "Deny");
    assert_eq!(card.labels(), ["Allow", "Deny"]);
    rig.phone.reply(&card, "use a branch");
    assert_eq!(
        decision(hook),
        json!({"behavior": "deny", "message": "use a branch"})
    );
    assert!(
        rig.run(&["ac-ctl", "log"])
            .ok()
            .contains("deny, by Telegram user 42")
    );
}

#[test]
fn a_card_answered_at_the_desk_cannot_answer_the_next() {
    let rig = Rig::new();
    let (_poll, agent) = (rig.poll(), rig.agent());
    let first = rig.hook(&agent, &payload("permission-request-bash-file-command"));
    let old = rig.phone.card("touch x1", "Allow");
    rig.hook(&agent, &payload("post-tool-use-bash"))
        .finish()
        .ok();
    let mut second = rig.hook(&agent, &payload("permission-request-bash-file-command"));
    assert_eq!(first.finish().ok(), "");
    rig.phone.becomes(&old, "Answered at the desk");
    rig.phone.card("touch x1", "Allow");
    assert!(rig.phone.tap(&old, "Allow").contains("at the desk"));
    assert!(second.is_running());
}

#[test]
fn a_denial_that_lost_the_race_is_not_called_denied() {
    let rig = Rig::new();
    let (_poll, agent) = (rig.poll(), rig.agent());
    let _hook = rig.hook(&agent, &payload("permission-request-bash-file-command"));
    let card = rig.phone.card("touch x1", "Deny");
    assert_eq!(rig.phone.tap(&card, "Deny"), "Sent: deny");
    rig.phone.becomes(&card, "Sent: deny");
    rig.hook(&agent, &payload("post-tool-use-bash"))
        .finish()
        .ok();
    assert!(
        !rig.phone
            .becomes(&card, "Answered at the desk")
            .text
            .contains("Denied")
    );
}

#[test]
fn of_simultaneous_answers_one_counts() {
    let rig = Rig::new();
    let agent = rig.agent();
    let hook = rig.hook(&agent, &bash("make"));
    let id = rig.request();
    let rivals =
        ["allow", "deny", "allow", "deny"].map(|verb| (verb, rig.spawn(&["ac-answer", &id, verb])));
    let (won, lost): (Vec<_>, Vec<_>) = rivals
        .into_iter()
        .map(|(verb, rival)| (verb, rival.finish()))
        .partition(|(_, done)| done.code == 0);
    assert_eq!(
        (won.len(), decision(hook)["behavior"].as_str()),
        (1, Some(won[0].0))
    );
    assert!(
        lost.iter()
            .all(|(_, done)| done.code == 4 && done.err.contains("too late")),
        "{lost:?}"
    );
}

#[test]
fn cards_outlive_the_poller_and_twins_share_one() {
    let rig = Rig::new();
    let (poll, agent) = (rig.poll(), rig.agent());
    assert_eq!(
        rig.run(&["ac-poll"]).code,
        1,
        "one for each state directory"
    );
    let [a, twin, b] = ["cat a", "cat a", "cat b"].map(|command| rig.hook(&agent, &bash(command)));
    let (card_a, card_b) = (
        rig.phone.card("cat a", "Allow"),
        rig.phone.card("cat b", "Allow"),
    );
    let stored = |folder: &str| {
        std::fs::read_dir(rig.home.join(".local/state/ac-tools").join(folder))
            .into_iter()
            .flatten()
            .flatten()
            .filter(|file| file.path().extension().is_some())
            .count()
    };
    until("all to be recorded", || {
        (stored("cards-7000001") == 2 && stored("requests") == 3).then_some(())
    });
    drop(poll);
    let poll = rig.poll();
    rig.phone.tap(&card_b, "Deny");
    rig.phone.tap(&card_a, "Allow");
    assert_eq!(
        [b, a, twin].map(|hook| decision(hook)["behavior"].clone()),
        ["deny", "allow", "allow"]
    );
    assert_eq!(rig.phone.with("cat ").len(), 2);
    poll.signal(Signal::SIGTERM);
    assert_eq!(poll.finish().code, 0);
}

#[test]
fn questions_take_choices_ticks_and_words() {
    let rig = Rig::new();
    let (_poll, agent) = (rig.poll(), rig.agent());
    let hook = rig.hook(&agent, &payload("permission-request-ask-user-question-two"));
    let card = rig.phone.card("Which database", "SQLite");
    assert_eq!(card.labels(), ["PostgreSQL", "SQLite", "Redis"]);
    rig.phone.reply(&card, "MariaDB");
    let second = rig.phone.card("Question 2", "Done");
    assert!(rig.phone.tap(&card, "Redis").contains("has been answered"));
    ["Export", "Search", "Auth", "Search", "Done"]
        .iter()
        .for_each(|label| _ = rig.phone.tap(&second, label));
    assert_eq!(
        decision(hook)["updatedInput"]["answers"],
        json!({"Which database should we use?": "MariaDB", "Which features do you want?": "Auth, Export"})
    );

    let hook = rig.hook(&agent, &payload("permission-request-ask-user-question-two"));
    let id = rig.request();
    assert_eq!(
        [&["allow"][..], &["9", "1"], &["1"]]
            .map(|words| rig.run(&[&["ac-answer", &id], words].concat()).code),
        [2, 2, 2]
    );
    rig.run(&["ac-answer", &id, "2", "1,3"]).ok();
    assert_eq!(
        decision(hook)["updatedInput"]["answers"]["Which database should we use?"],
        "SQLite"
    );
}

#[test]
fn a_wait_that_hides_the_dialog_is_held_only_while_away_and_in_touch() {
    let rig = Rig::new();
    let (agent, request) = (rig.agent(), payload("permission-request-bash-subagent"));
    rig.away();
    assert_eq!(rig.hook(&agent, &request).finish().ok(), "");
    let _poll = rig.poll();
    let hook = rig.hook(&agent, &request);
    let card = rig.phone.card("touch s1", "Allow");
    rig.phone.say("/away off");
    assert_eq!(hook.finish().ok(), "");
    rig.phone.becomes(&card, "Handed back");
    assert_eq!(rig.hook(&agent, &request).finish().ok(), "");
}

#[test]
fn only_a_real_end_of_turn_is_announced_as_one() {
    let rig = Rig::new();
    let (_poll, cron, agent) = (rig.poll(), rig.agent(), rig.agent());
    for event in [bash("make"), stop("from cron")] {
        let headless = [
            ("CLAUDE_PID", &*cron.pid().to_string()),
            ("CLAUDE_CODE_ENTRYPOINT", "sdk-cli"),
            ("CLAUDE_CODE_SESSION_ATTENDED", "0"),
        ]
        .map(|(k, v)| (k, v.to_owned()));
        assert_eq!(
            start(
                rig.command(&["ac-hook"]).envs(headless),
                event.to_string().as_bytes()
            )
            .finish()
            .ok(),
            ""
        );
    }
    rig.hook(&agent, &payload("stop-background-tasks"))
        .finish()
        .ok();
    assert!(rig.phone.sees("Async agent").text.contains("Still at work"));
    rig.hook(&agent, &payload("stop-failure-server-error"))
        .finish()
        .ok();
    assert!(rig.phone.sees("API Error: 500").is_loud());
    assert!(rig.phone.with("from cron").is_empty());
}

#[test]
fn a_reply_reaches_a_session_with_no_pane() {
    let rig = Rig::new();
    let inbox = std::os::unix::net::UnixListener::bind(rig.home.join("inbox")).unwrap();
    rig.set(
        "CLAUDE_CODE_MESSAGING_SOCKET",
        rig.home.join("inbox").display(),
    );
    let (_poll, agent) = (rig.poll(), rig.agent());
    rig.hook(&agent, &stop("**first**")).finish().ok();
    let finished = rig.phone.sees("first");
    assert!(!finished.is_loud() && !finished.text.contains('*'));
    rig.phone.reply(&finished, "by inbox");
    assert!(
        std::io::BufReader::new(inbox.accept().unwrap().0)
            .lines()
            .next()
            .unwrap()
            .unwrap()
            .contains("by inbox")
    );

    rig.away();
    let hook = rig.hook(&agent, &stop("second"));
    rig.request();
    rig.phone.reply(&rig.phone.sees("second"), "by hook");
    assert!(hook.finish().ok().contains("by hook") && rig.phone.sees("second").is_loud());
}

#[test]
fn long_things_arrive_whole_and_masked() {
    let rig = Rig::new();
    let (_poll, agent) = (rig.poll(), rig.agent());
    let mut write = payload("permission-request-write");
    write["tool_input"]["content"] = format!(
        "\u{202e}key = sk-ant-0123456789abcdefgh\n{}END",
        "line\n".repeat(1_000_000)
    )
    .into();
    let hook = rig.hook(&agent, &write);
    let card = rig.phone.card("notes.txt", "Allow");
    let file = until("the diff", || rig.phone.calls("sendDocument").pop())["document"]
        .as_str()
        .unwrap()
        .to_owned();
    assert!(
        card.text.contains("‹U+202E›")
            && file.ends_with("+END\n")
            && !(file + &card.text).contains("0123456789")
    );
    rig.phone.tap(&card, "Allow");
    assert_eq!(decision(hook)["behavior"], "allow");

    let words: String = (0..900).map(|number| format!("`w{number}` 😀 ")).collect();
    rig.hook(&agent, &stop(&words)).finish().ok();
    rig.phone.sees("w899");
    assert_eq!(
        rig.phone
            .with("😀")
            .iter()
            .map(|sent| sent.text.matches('😀').count())
            .sum::<usize>(),
        900
    );
}

#[test]
fn bad_input_costs_the_agent_nothing() {
    let rig = Rig::new();
    let inputs = [
        String::new(),
        "{".into(),
        "[]".into(),
        r#"{"hook_event_name":"New"}"#.into(),
        "x".repeat(100 << 20),
        format!("[{}0]", "0,".repeat(1 << 20)),
    ];
    for input in &inputs {
        assert_cmd::Command::from_std(rig.command(&["ac-hook"]))
            .write_stdin(input.clone())
            .assert()
            .success()
            .stdout(predicates::str::is_empty());
    }
    assert_eq!(
        rig.run(&["ac-ctl", "log"]).ok().lines().count(),
        inputs.len()
    );
    assert_eq!(rig.run(&["ac-hook", "--nonsense"]).ok(), "");
}

#[test]
fn strangers_edits_and_anonymous_admins_get_nothing() {
    let rig = Rig::new();
    let (_poll, agent) = (rig.poll(), rig.agent());
    let mut hook = rig.hook(&agent, &bash("make"));
    let started = Instant::now();
    rig.phone
        .tap_as(7, &rig.phone.card("make", "Allow"), "Allow");
    rig.phone.say_in(7, 7, None, "/away on");
    rig.phone
        .send("edited_message", json!({"text": "/away on"}));
    rig.phone.send(
        "message",
        json!({"text": "/away on", "sender_chat": {"id": -5, "type": "channel"}}),
    );
    rig.phone.say("/status");
    assert!(rig.phone.sees("Mode: present").at > started && hook.is_running());
    assert!(
        rig.phone.calls("answerCallbackQuery").is_empty()
            && rig
                .phone
                .messages()
                .iter()
                .all(|sent| sent.fields["chat_id"] == 42)
    );
    assert!(
        until("the menu", || rig.phone.calls("setMyCommands").pop())
            .to_string()
            .contains("agents")
    );
}
