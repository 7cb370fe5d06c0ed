//! What the owner typed is what arrives, and every message gets an effect or an answer.

use serde_json::{Value, json};

use crate::cards::{bash, decision};
use crate::rig::{Rig, Running};

fn with_shell() -> (Rig, Running) {
    let rig = Rig::new();
    rig.shell("bash");
    let poll = rig.poll();
    (rig, poll)
}

fn output_of(rig: &Rig, sent: i64) -> String {
    rig.phone
        .after(sent)
        .text
        .lines()
        .last()
        .unwrap()
        .to_owned()
}

#[test]
fn marks_that_the_phone_took_for_formats_reach_the_shell() {
    let (rig, _poll) = with_shell();
    for (line, output) in [
        ("echo pkg/__init__.py", "pkg/__init__.py"),
        ("false || echo 😀b || echo c", "😀b"),
        ("echo 'src/**/gen/**/*.o' ~~x~~", "src/**/gen/**/*.o ~~x~~"),
        ("`echo __whole__`", "__whole__"),
        ("```sh\necho block\n```", "block"),
    ] {
        assert_eq!(
            output_of(&rig, rig.phone.say(&format!("/run 1 {line}"))),
            output
        );
    }
}

#[test]
fn smart_punctuation_is_undone_and_a_dash_in_quotes_stays() {
    let (rig, _poll) = with_shell();
    assert_eq!(
        output_of(&rig, rig.phone.say_on_ios("/run 1 echo --x 'a b' ./...")),
        "--x a b ./..."
    );
    assert_eq!(
        output_of(&rig, rig.phone.say("/run 1 echo \"a — b\"")),
        "a — b"
    );
}

#[test]
fn code_on_a_part_of_a_line_is_asked_about() {
    let (rig, _poll) = with_shell();
    rig.phone.say("/run 1 echo `expr 6 + 1` > ~/ran");
    let question = rig.phone.card("echo `expr 6 + 1`", "With backticks");
    assert!(!rig.has("ran"));
    rig.phone.tap(&question, "With backticks");
    rig.phone.sees("(no output)");
    assert_eq!(rig.read("ran"), "7\n");
}

/// The words that reach an agent, as the reason for a denial.
fn words_for(mut fields: Value) -> Value {
    let rig = Rig::new();
    let (_poll, agent) = (rig.poll(), rig.agent());
    let hook = rig.hook(&agent, &bash("make"));
    let card = rig.phone.card("make", "Allow");
    fields["reply_to_message"] =
        json!({"message_id": card.id, "date": 1, "chat": {"id": 42, "type": "private"}});
    rig.phone.send("message", fields);
    decision(hook)["message"].take()
}

#[test]
fn a_prompt_keeps_its_marks_and_fences() {
    let typed = "Use `a` in __init__.py:\n```rust\nlet b = 1;\n```\n**now**";
    assert_eq!(words_for(json!({"text": typed})), typed);
}

#[test]
fn a_quote_goes_along() {
    assert_eq!(
        words_for(json!({"text": "why?", "quote": {"text": "make", "position": 0}})),
        "> make\n\nwhy?"
    );
}

#[test]
fn a_rich_message_is_read() {
    let item = json!({"label": "1.", "blocks": [{"type": "paragraph", "text": ["run ", {"type": "code", "text": "ls"}]}]});
    let blocks = json!([{"type": "heading", "size": 2, "text": "Plan"}, {"type": "list", "items": [item]}, {"type": "pre", "language": "sh", "text": "make"}]);
    assert_eq!(
        words_for(json!({"rich_message": {"blocks": blocks}})),
        "## Plan\n\n1. run `ls`\n\n```sh\nmake\n```"
    );
}

#[test]
fn what_cannot_be_read_is_answered_with_why() {
    let (rig, _poll) = with_shell();
    rig.phone.world().files.insert("f".into(), b"sound".into());
    let now = std::time::UNIX_EPOCH.elapsed().unwrap().as_secs();
    for (kind, fields, why) in [
        (
            "message",
            json!({"sticker": {"file_id": "f"}}),
            "A sticker cannot be passed on",
        ),
        (
            "message",
            json!({"location": {"latitude": 1, "longitude": 2}}),
            "A location",
        ),
        ("message", json!({"text": 5}), "A message of that kind"),
        (
            "message",
            json!({"voice": {"file_id": "f"}}),
            "transcribe_command",
        ),
        (
            "edited_message",
            json!({"text": "/run 1 touch ~/ran", "edit_date": now}),
            "An edit changes nothing",
        ),
    ] {
        assert!(
            rig.phone
                .after(rig.phone.send(kind, fields))
                .text
                .contains(why),
            "{why}"
        );
    }
    assert!(!rig.has("ran"));
}

#[test]
fn a_service_message_gets_no_answer() {
    let (rig, _poll) = with_shell();
    let pinned = rig
        .phone
        .send("message", json!({"pinned_message": {"message_id": 1}}));
    rig.phone.say("/next");
    assert!(rig.phone.after(pinned).text.contains("Nothing is waiting"));
}
