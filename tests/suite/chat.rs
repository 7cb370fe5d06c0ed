//! Working from the chat: commands, held commands, topics, files and `ac-ask`.

use std::time::Duration;

use nix::sys::signal::Signal;
use serde_json::json;

use crate::cards::{bash, decision, stop};
use crate::rig::{Fault, GROUP, OWNER, Rig, fixture, payload, until};
use crate::typing::HELD;

#[test]
fn a_shell_is_a_dialogue() {
    let rig = Rig::new();
    let (pane, _poll, phone) = (rig.shell("bash"), rig.poll(), &rig.phone);
    phone.say("/run 1 printf ‘%s\\n’ —force “a b”");
    assert!(
        phone
            .sees("--force\na b")
            .text
            .contains("#1 project · pts/")
    );
    phone.say("/run 1 read -p 'name? ' name; echo hi $name");
    phone.reply(&phone.sees("waiting for input"), "Ada");
    phone.sees("hi Ada");
    phone.say("/run 1 read -sp Password: x");
    phone.reply(&phone.sees("\nPassword:"), "hunter2");
    assert!(
        phone.sees("not end-to-end").text.contains("deleted")
            && phone.calls("deleteMessage").len() == 1
    );
    phone.say("/stop 1");
    rig.await_state(&pane, "prompt");

    phone.say("touch picked");
    phone.send(
        "message",
        json!({"text": "/run 1 touch old", "date": 1_700_000_000}),
    );
    phone.send("message", json!({"text": "/run 1 touch forwarded", "forward_origin": {"type": "hidden_user", "date": 1, "sender_user_name": "x"}}));
    let (old, _) = (
        phone.card("touch old", "Send it"),
        phone.card("touch forwarded", "Send it"),
    );
    assert!(
        ["picked", "old", "forwarded"]
            .iter()
            .all(|name| !rig.has(&format!("project/{name}")))
    );
    phone.tap(&phone.card("touch picked", "#1"), "#1");
    phone.sees("$ touch picked");
    phone.tap(&old, "Send it");
    phone.sees("$ touch old");
    assert!(phone.tap(&old, "Send it").contains("has been used"));

    phone.say(&format!("/run 1 : {}", "a".repeat(4087)));
    phone.say("a; echo joined");
    phone.sees("\njoined");
    phone.say(&format!("/run 1 : {}", "b".repeat(2500)));
    phone.say("/away on");
    phone.sees("Away is on");
    phone.say("/screen 1");
    phone.tap(&phone.card("joined", "Picture"), "Picture");
    assert!(
        until("a picture", || phone.calls("sendPhoto").pop())["photo"]
            .as_str()
            .unwrap()
            .contains("PNG")
    );
}

#[test]
fn a_held_command_takes_a_tap_or_the_passphrase() {
    let rig = Rig::new();
    let (pane, _poll, phone, agent) = (rig.shell("bash"), rig.poll(), &rig.phone, rig.agent());
    phone.say(&format!("/run 1 {HELD}"));
    let held = phone.card("Held", "Go ahead");
    assert!(!rig.screen(&pane).contains("mkfs") && held.labels().contains(&"Don't ask again"));
    phone.tap(&held, "Don't ask again");
    phone.tap(&phone.card("Held", "Go ahead"), "Go ahead");
    phone.sees("not found");
    phone.say("/run 1 mk\\");
    phone.reply(&phone.sees("waiting for input"), &HELD[2..]);
    phone.tap(
        &phone.card("middle of a command", "Send anyway"),
        "Send anyway",
    );
    phone.card("mk\\", "Go ahead");

    for (said, next) in [
        ("/passphrase", "Send the new"),
        ("open sesame", "once more"),
        ("open sesame", "is set"),
    ] {
        phone.say(said);
        phone.sees(next);
    }
    phone.say(&format!("/run 1 {HELD} # older"));
    let older = phone.sees("older");
    let mut hook = rig.hook(&agent, &bash(HELD));
    phone.tap(&phone.card("Wants to run", "Allow"), "Allow");
    until("a second request", || {
        (phone.with("Send the passphrase").len() == 2).then_some(())
    });
    phone.reply(&older, "open sesame");
    phone.sees("has replaced that one");
    phone.say("wrong guess");
    phone.sees("Wrong passphrase");
    assert!(hook.is_running());
    phone.say("open sesame");
    assert_eq!(
        (
            decision(hook)["behavior"].as_str(),
            phone.calls("deleteMessage").len()
        ),
        (Some("allow"), 5)
    );

    phone.say("/settings");
    let settings = phone.card("Settings", "Approve: all");
    phone.tap(&settings, "Approve: all");
    phone.sees("nobody looking");
    phone.tap(&settings, "50 lines");
    phone.card("Settings", "☑ 50 lines");
    assert!(
        !rig.read(".config/ac-tools/config.toml")
            .contains("auto_approve")
    );
}

fn in_group(rig: &Rig) {
    rig.configure(&format!(
        "allowed_chat_ids = [{GROUP}]\nallowed_user_ids = [{OWNER}]\n"
    ));
}

#[test]
fn topics_are_made_remade_and_followed() {
    let rig = Rig::new();
    in_group(&rig);
    let (_poll, phone, agent) = (rig.poll(), &rig.phone, rig.agent());
    let topic_of = |text: &str| {
        rig.hook(&agent, &stop(text)).finish().ok();
        phone.sees(text).fields["message_thread_id"].clone()
    };
    let topic = topic_of("first");
    assert!(topic.is_i64() && topic_of("second") == topic);
    phone.say_in(GROUP, 7, Some(&topic), "/away on");
    phone.say_in(GROUP, OWNER, Some(&topic), "carry on");
    assert_eq!(
        phone.sees("nor an inbox").fields["message_thread_id"],
        topic,
        "it went to the topic's agent"
    );
    phone.world().topics.clear();
    assert!(topic_of("third").as_i64() > topic.as_i64());
    phone.world().moved_to = Some(-2002);
    topic_of("fourth");
    assert!(
        rig.read(".config/ac-tools/config.toml").contains("[-2002]")
            && rig.run(&["ac-ctl", "away"]).ok() == "off"
    );
    assert!(!phone.calls("pinChatMessage").is_empty());
}

#[test]
#[ignore = "waits out the group's minute"]
fn a_card_overtakes_twenty_answers_and_none_is_lost() {
    let rig = Rig::new();
    in_group(&rig);
    let (_poll, agents) = (rig.poll(), [(); 20].map(|()| rig.agent()));
    agents
        .iter()
        .for_each(|agent| _ = rig.hook(agent, &stop("an answer")).finish().ok());
    let _hook = rig.hook(&agents[0], &bash("make"));
    rig.phone.card("make", "Allow");
    assert!(rig.phone.with("an answer").len() < 20);
    crate::rig::within(150, "all answers", || {
        (rig.phone.with("an answer").len() == 20).then_some(())
    });
}

#[test]
fn files_come_in_and_go_out() {
    let rig = Rig::new();
    rig.configure("transcribe_command = 'cat'\n");
    let (_pane, _poll, phone, agent) = (rig.shell("bash"), rig.poll(), &rig.phone, rig.agent());
    phone
        .world()
        .files
        .insert("f".into(), b"spoken words".into());
    let file = |size: u32| json!({"file_id": "f", "file_unique_id": "f", "file_name": "../a $(b).txt", "file_size": size, "duration": 1});
    phone.send("message", json!({"document": file(21 << 20)}));
    phone.sees("over 20 MB");
    assert!(phone.calls("getFile").is_empty());
    phone.send(
        "message",
        json!({"document": file(12), "media_group_id": "1", "caption": "/run 1 stat -c %a"}),
    );
    phone.send(
        "message",
        json!({"document": file(12), "media_group_id": "1"}),
    );
    assert!(phone.sees("600\n600").text.contains("inbox/a___b_-2.txt'"));
    phone.send("message", json!({"voice": file(12)}));
    phone.card("spoken words", "Send it");

    rig.write("project/old.png", "old");
    rig.write("project/.env", "KEY=1");
    phone.say("/get 1 .env");
    phone.card("holds secrets", "Go ahead");
    phone.say("/get 1 ~/.local/state/ac-tools/format");
    phone.sees("never sent");
    rig.run(&["git", "init"]).ok();
    phone.say("/diff 1");
    assert!(
        phone
            .sees("+old")
            .text
            .contains("Secret file, not shown: .env")
    );
    rig.write("project/below/old.png", "deeper");
    rig.write("project/below/bot", crate::rig::TOKEN);
    rig.run(&["ac-send", "1", "--run", "cd below"]).ok();
    phone.say("/get 1 old.png");
    assert_eq!(
        until("the file", || phone.calls("sendDocument").pop())["document"],
        "deeper"
    );
    phone.say("/get 1 bot");
    phone.sees("holds the bot token");
    phone.say("/diff 1");
    assert!(phone.sees("+deeper").text.contains("+old"));

    rig.hook(&agent, &payload("user-prompt-submit"))
        .finish()
        .ok();
    rig.write("project/new.png", "new");
    rig.hook(
        &agent,
        &stop(&format!(
            "See {0}/old.png and `{0}/new.png`.",
            rig.home.join("project").display()
        )),
    )
    .finish()
    .ok();
    assert_eq!(
        until("the image", || phone.calls("sendPhoto").pop())["photo"],
        "new"
    );

    phone.send(
        "message",
        json!({"document": file(12), "caption": "/run 2 look"}),
    );
    phone.sees("nor an inbox");
    let mut read = payload("permission-request-read");
    read["tool_input"]["file_path"] =
        json!(rig.home.join(".local/state/ac-tools/inbox/a___b_-4.txt"));
    assert_eq!(decision(rig.hook(&agent, &read))["behavior"], "allow");
}

#[test]
fn a_script_asks_the_owner() {
    let rig = Rig::new();
    assert_eq!(rig.run(&["ac-ask", "Deploy?"]).code, 5);
    let (_poll, phone) = (rig.poll(), &rig.phone);
    for (question, options, label, code, out) in [
        ("One?", &[][..], "Yes", 0, "yes"),
        ("Two?", &[], "No", 1, "no"),
        (
            "Three?",
            &["--option", "eu", "--option", "us"],
            "us",
            0,
            "us",
        ),
    ] {
        let asking = rig.spawn(&[&["ac-ask", question], options].concat());
        phone.tap(&phone.card(question, label), label);
        let done = asking.finish();
        assert_eq!((done.code, done.out.as_str()), (code, out));
    }
    for (options, words, out) in [(&[][..], "Yes!", "yes"), (&["--option", "eu"], "EU", "eu")] {
        let asking = rig.spawn(&[&["ac-ask", &format!("Say {out}?")], options].concat());
        phone.reply(&phone.sees(&format!("Say {out}?")), words);
        assert_eq!(asking.finish().ok(), out);
    }
    assert_eq!(rig.run(&["ac-ask", "Silence?", "--timeout", "0.3"]).code, 7);
    let asking = rig.spawn(&["ac-ask", "Killed?"]);
    let card = phone.card("Killed?", "Yes");
    asking.signal(Signal::SIGKILL);
    assert!(phone.becomes(&card, "No longer").labels().is_empty());
    rig.pipe(&["ac-ask", "--notify"], "50%\r\x1b[31mbuild\x1b[0m failed")
        .ok();
    phone.sees("📣 build failed");
    rig.write("project/report.pdf", "pdf");
    rig.run(&["ac-ask", "--file", "report.pdf"]).ok();
    assert_eq!(
        until("the file", || phone.calls("sendDocument").pop())["document"],
        "pdf"
    );
}

#[test]
fn it_rides_out_the_network() {
    let rig = Rig::new();
    rig.set("ALL_PROXY", "http://127.0.0.1:1");
    let (_poll, phone, agent) = (rig.poll(), &rig.phone, rig.agent());
    phone.card("passphrase", "Set a passphrase");
    let started = std::time::Instant::now();
    phone.world().faults.extend(
        [Fault::TooMany(2), Fault::Garbage, Fault::Reset].map(|fault| ("sendMessage", fault)),
    );
    phone.world().faults.extend(
        [
            Fault::Conflict,
            Fault::Conflict,
            Fault::Hang(Duration::from_millis(300)),
        ]
        .map(|fault| ("getUpdates", fault)),
    );
    let hook = rig.hook(&agent, &bash("make"));
    let card = phone.card("make", "Allow");
    assert!(card.at - started >= Duration::from_secs(2));
    phone.tap(&card, "Allow");
    assert_eq!(decision(hook)["behavior"], "allow");
    phone.sees("another program is polling");
}

#[test]
fn a_proxy_carries_calls_that_are_not_to_loopback() {
    use std::io::Read;
    for (scheme, first_byte) in [("http", b'C'), ("socks5h", 5)] {
        let (rig, proxy) = (
            Rig::new(),
            std::net::TcpListener::bind("127.0.0.1:0").unwrap(),
        );
        rig.write(
            ".config/ac-tools/config.toml",
            format!(
                "[telegram]\napi_url = 'https://bot.invalid'\nproxy = '{scheme}://{}'\n",
                proxy.local_addr().unwrap()
            ),
        );
        rig.set("AC_BOT_TOKEN", crate::rig::TOKEN);
        let (_poll, mut byte) = (rig.spawn(&["ac-poll"]), [0]);
        proxy.set_nonblocking(true).unwrap();
        until("the proxy to be used", || proxy.accept().ok())
            .0
            .read_exact(&mut byte)
            .unwrap();
        assert_eq!(byte, [first_byte]);
    }
}

#[test]
#[ignore = "needs aiogram"]
fn the_traffic_fits_aiograms_models() {
    let rig = Rig::new();
    in_group(&rig);
    let (_pane, _poll, phone, agent) = (rig.shell("bash"), rig.poll(), &rig.phone, rig.agent());
    let _hook = rig.hook(&agent, &bash(&"long ".repeat(2000)));
    let card = phone.card("long", "Allow");
    phone.tap(&card, "Allow");
    phone.becomes(&card, "Sent");
    rig.hook(
        &agent,
        &stop("> *a* [b](https://example.com)\n\n```rs\nc\n```"),
    )
    .finish()
    .ok();
    phone.reply(&phone.sees("a b"), "/screen 1");
    phone.tap(&phone.card("project$", "Picture"), "Picture");
    phone.tap(&phone.card("#1", "Text"), "Refresh");
    until("the new picture", || phone.calls("editMessageMedia").pop());
    let traffic = {
        let world = phone.world();
        json!({"calls": world.calls, "updates": world.updates})
    };
    rig.pipe(
        &["python3", &fixture("validate_traffic.py").to_string_lossy()],
        &traffic.to_string(),
    )
    .ok();
}

#[test]
fn next_moves_a_card_and_keeps_it_live() {
    let rig = Rig::new();
    let (_poll, phone, agent) = (rig.poll(), &rig.phone, rig.agent());
    let hook = rig.hook(&agent, &bash("make all"));
    let first = phone.card("make all", "Allow");
    let raised = phone.after(phone.say("/next"));
    assert_eq!(
        until("the first to go", || phone.calls("deleteMessage").pop())["message_id"],
        first.id
    );
    phone.tap(&raised, "Allow");
    assert_eq!(decision(hook)["behavior"], "allow");
    assert!(phone.becomes(&raised, "Sent").labels().is_empty());
}

#[test]
fn a_forward_is_never_a_command_and_a_link_keeps_its_address() {
    let rig = Rig::new();
    rig.stand_in(":", "echo \"$line\" >> ~/prompts; line=; box");
    let (shell, _poll, phone) = (rig.shell("bash"), rig.poll(), &rig.phone);
    let (_, agent) = rig.launch("claude");
    let forward = |text: &str, target: &str| {
        let origin = json!({"type": "hidden_user", "date": 1, "sender_user_name": "x"});
        phone.tap(
            &phone.after(phone.send("message", json!({"text": text, "forward_origin": origin}))),
            "Send it",
        );
        phone.tap(
            &phone.card(text, &format!("#{target} ")),
            &format!("#{target} "),
        );
    };
    forward("!touch one", &agent);
    phone.sees("Submitted");
    forward("touch two", "1");
    phone.sees("without Enter");
    rig.await_screen(&shell, "touch two");
    assert!(!rig.has("project/two"));

    let link =
        json!([{"type": "text_link", "offset": 12, "length": 4, "url": "https://example.com/a"}]);
    phone.send(
        "message",
        json!({"text": format!("/run {agent} read this"), "entities": link}),
    );
    let expected = "Forwarded: !touch one\nread this (https://example.com/a)\n";
    until("both prompts", || {
        (rig.read("prompts") == expected).then_some(())
    });
}
