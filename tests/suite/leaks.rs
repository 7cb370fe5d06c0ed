//! No route to Telegram skips the scanner.

use serde_json::json;

use crate::cards::{bash, stop};
use crate::rig::{Rig, Running, STATE, start, until};
use crate::true_cards::tool;

/// Only the file in which it stands shows it to be a secret.
const PLAIN: &str = "marmalade-sandwich-42";
const KEY: &str = "Xq7Lm2Zp9Rt4Vw8KbN3cHs5Jd1Fg6Yu0Ea2Wi9Ok";

fn with_secret_file() -> (Rig, Running) {
    let rig = Rig::new();
    rig.write("project/apps/web/.env", format!("WIDGET={PLAIN}\n"));
    let poll = rig.poll();
    (rig, poll)
}

fn finish(rig: &Rig, agent: &Running, message: &str) {
    let mut event = stop(message);
    event["cwd"] = json!(rig.home.join("project"));
    rig.hook(agent, &event).finish().ok();
}

#[test]
fn a_value_from_a_secret_file_is_hidden_in_an_answer_and_never_stored() {
    let (rig, _poll) = with_secret_file();
    finish(&rig, &rig.agent(), &format!("I used *{PLAIN}* there."));
    rig.phone.sees("I used •••");
    until("the notice to go", || {
        (rig.stored("notices") == 0).then_some(())
    });
    assert_eq!(
        rig.run(&[
            "grep",
            "-rF",
            PLAIN,
            &rig.home.join(STATE).to_string_lossy()
        ])
        .out,
        ""
    );
}

#[test]
fn a_value_from_the_sessions_environment_is_hidden() {
    let rig = Rig::new();
    let _poll = rig.poll();
    let agent = start(
        rig.command(&["sleep", "3600"]).env("DEPLOY_TOKEN", PLAIN),
        b"",
    );
    finish(&rig, &agent, &format!("It is {PLAIN}."));
    rig.phone.sees("It is •••");
}

#[test]
fn output_screens_and_diffs_are_masked() {
    let (rig, _poll) = with_secret_file();
    rig.commit();
    rig.write(
        "project/notes",
        format!("{}\n{PLAIN}\n", "a line of filler\n".repeat(900)),
    );
    rig.shell("bash");
    for command in ["/run 1 cat notes", "/screen 1", "/diff 1"] {
        rig.phone.after(rig.phone.say(command));
    }
    until("the diff", || rig.phone.calls("sendDocument").pop());
    assert!(rig.sent().contains("•••") && !rig.sent().contains(&PLAIN[..9]));
}

#[test]
fn a_scripts_message_and_file_are_masked() {
    let (rig, _poll) = with_secret_file();
    rig.write("project/build.log", format!("using {PLAIN}\n"));
    rig.run(&[
        "ac-ask",
        "--notify",
        &format!("built with {PLAIN}"),
        "--file",
        "build.log",
    ])
    .ok();
    let file = until("the file", || rig.phone.calls("sendDocument").pop());
    assert!(file["document"].as_str().unwrap().starts_with("using •••"));
    assert!(!rig.sent().contains(PLAIN));
}

#[test]
fn a_scripts_question_stays_masked_once_it_is_answered() {
    let (rig, _poll) = with_secret_file();
    let asking = rig.spawn(&["ac-ask", &format!("Use {PLAIN}?")]);
    let card = rig.phone.card("Use •••", "Yes");
    rig.phone.tap(&card, "Yes");
    asking.finish().ok();
    rig.phone.becomes(&card, "Allowed");
    assert!(!rig.sent().contains(PLAIN));
}

#[test]
fn an_option_is_masked_on_its_button_in_the_toast_and_in_the_outcome() {
    let rig = Rig::new();
    let _poll = rig.poll();
    let option = format!("Use the staging database, whose key is nowadays just {PLAIN}");
    let asking = start(
        rig.command(&["ac-ask", "Which?", "--option", &option])
            .env("ASK_TOKEN", PLAIN),
        b"",
    );
    let card = rig.phone.card("A secret is hidden", "Reveal");
    rig.phone.tap(&card, "Use the staging");
    assert_eq!(asking.finish().ok(), option);
    rig.phone.becomes(&card, "Answered");
    assert!(!rig.sent().contains(&PLAIN[..5]));
}

#[test]
fn overwriting_a_secret_file_shows_none_of_its_values() {
    let (rig, _poll) = with_secret_file();
    let write = json!({"file_path": rig.home.join("project/apps/web/.env"), "content": "PORT=1\n"});
    let agent = rig.agent();
    let _hook = rig.hook(&agent, &tool(&rig, "Write", write));
    assert!(
        rig.phone
            .card("Replaces 1 line", "Allow")
            .text
            .contains("-WIDGET=•••")
    );
}

#[test]
fn a_card_says_that_it_hides_a_secret_and_a_confirmed_tap_reveals_it() {
    let rig = Rig::new();
    let (_poll, agent) = (rig.poll(), rig.agent());
    let _hook = rig.hook(
        &agent,
        &bash(&format!(
            "API_KEY={KEY} ./deploy hf_cache_finetuned_checkpoints"
        )),
    );
    let card = rig.phone.card("A secret is hidden", "Reveal");
    assert!(
        card.text
            .contains("• ./deploy hf_cache_finetuned_checkpoints"),
        "{}",
        card.text
    );
    rig.phone.tap(&card, "Reveal");
    let held = rig.phone.card("puts the secret in the chat", "Go ahead");
    assert!(!rig.sent().contains(KEY));
    rig.phone.tap(&held, "Go ahead");
    rig.phone.sees(KEY);
}

#[test]
fn a_file_with_a_token_in_it_is_held_whatever_its_name() {
    let rig = Rig::new();
    rig.write(
        "project/.git/config",
        format!("[remote \"origin\"]\nurl = https://alice:{KEY}@example.com/a.git\n"),
    );
    let (_pane, _poll) = (rig.shell("bash"), rig.poll());
    rig.phone.say("/get 1 .git/config");
    rig.phone.card("holds secrets", "Go ahead");
    assert!(!rig.sent().contains(KEY));
}

#[test]
#[ignore = "needs the agents"]
fn a_key_that_claude_code_wraps_is_hidden_on_its_screen() {
    let rig = Rig::new();
    let (_model, _poll) = (rig.model("claude"), rig.poll());
    let (pane, number) = rig.launch("claude");
    rig.tmux(&["resize-window", "-t", &pane, "-x", "80", "-y", "40"]);
    rig.run(&[
        "ac-send",
        &number,
        "--wait",
        &format!("SAY: sk-ant-api03-{KEY}{}{}", &KEY[3..], &KEY[..20]),
    ])
    .ok();
    rig.phone.say(&format!("/screen {number}"));
    let screen = rig.phone.card("•••", "Picture").text;
    assert!(
        (0..KEY.len() - 4).all(|at| !screen.contains(&KEY[at..at + 4])),
        "{screen}"
    );
}
