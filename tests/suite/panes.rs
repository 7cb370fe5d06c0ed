//! Agents in panes, played by stand-ins that misbehave on cue: whose pane it is, and what Enter may do.

use std::io::{BufRead, BufReader};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::cards::{bash, decision};
use crate::rig::{Rig, fixture, payload, start, until};

#[test]
fn a_lost_enter_is_pressed_again_at_most_twice() {
    for (lost, outcome) in [(2, "submitted"), (3, "unknown")] {
        let rig = Rig::new();
        rig.stand_in(
            ":",
            &format!("echo $line >> ~/enters; (( ++count > {lost} )) && line= && box"),
        );
        let (_, number) = rig.launch("claude");
        assert_eq!(rig.run(&["ac-send", &number, "hello"]).out, outcome);
        assert_eq!(rig.read("enters"), "hello\n".repeat(3));
    }
}

#[test]
fn a_dialog_that_opens_mid_send_gets_no_enter() {
    let rig = Rig::new();
    let dialog = fixture("claude/screens/permission--bash-w80.ansi");
    let draw = format!(
        "stty -icanon -echo; printf '────\\n❯ \\n────\\n'; read -n1; clear; cat {}",
        dialog.display()
    );
    rig.script("claude", &format!("{draw}; read; touch ~/entered"));
    let (_, number) = rig.launch("claude");
    let refused = rig.run(&["ac-send", &number, "hello"]);
    assert!(
        refused.code == 3 && refused.err.contains("Do you want to proceed?"),
        "{refused:?}"
    );
    assert!(refused.err.contains("not submitted") && !rig.has("entered"));
}

#[test]
fn a_pane_stays_with_the_agent_that_has_its_tty() {
    let rig = Rig::new();
    rig.write("prompt.json", payload("user-prompt-submit").to_string());
    // The inner agent shares the outer one's terminal, process group and environment.
    rig.write(
        "inner/claude",
        "CLAUDE_PID=$$ ac-hook < ~/prompt.json; touch ~/nested; sleep 600",
    );
    rig.stand_in(":", "line=; box; bash ~/inner/claude > /dev/null & true");
    let (pane, number) = rig.launch("bash -lc \"PATH=$PATH; claude; true\"");
    rig.run(&["ac-send", &number, "start another"]).ok();
    rig.await_file("nested");

    let (editor, tmux) = (
        rig.agent(),
        rig.tmux(&["display", "-p", "#{socket_path},#{pid},0"]),
    );
    let inherited = [
        ("CLAUDE_PID", editor.pid().to_string()),
        ("TMUX_PANE", pane.clone()),
        ("TMUX", tmux),
    ];
    start(
        rig.command(&["ac-hook"]).envs(inherited),
        rig.read("prompt.json").as_bytes(),
    )
    .finish()
    .ok();
    rig.await_state(&pane, "done");
    let sessions = rig.sessions();
    let placed: Vec<&Value> = sessions
        .iter()
        .filter(|session| !session["pane"].is_null())
        .collect();
    assert_eq!((sessions.len(), placed.len()), (3, 1), "{sessions:?}");
    assert_eq!(
        (placed[0]["number"].to_string(), &placed[0]["state"]),
        (number, &json!("done"))
    );
}

#[test]
fn whoever_is_at_the_desk_goes_first() {
    let rig = Rig::new();
    rig.configure("[answers]\nauto_approve = 'all'\n");
    rig.write("ask.json", bash("make").to_string());
    rig.stand_in(":", "ac-hook < ~/ask.json >> ~/answers");
    let (_poll, (pane, _)) = (rig.poll(), rig.launch("claude"));
    let (desk, typed) = (rig.attach(&pane), Instant::now());
    rig.tmux(&["send-keys", "-t", &desk, "Enter"]);
    let card = rig.phone.card("make", "Deny");
    assert!(card.at - typed >= Duration::from_secs(15));
    rig.phone.tap(&card, "Deny");

    rig.away();
    rig.tmux(&["send-keys", "-t", &desk, "Enter"]);
    until("a second card", || {
        (rig.phone.with("make").len() == 2).then_some(())
    });
    assert!(
        !rig.read("answers").contains("allow"),
        "nothing is automatic after desk input"
    );
}

#[test]
fn following_the_list_streams_changes() {
    let rig = Rig::new();
    let agent = rig.agent();
    let hook = rig.hook(&agent, &bash("make"));
    let id = rig.request();
    let mut follower = rig.spawn(&["ac-ls", "--follow", "--json"]);
    let mut lines = BufReader::new(follower.0.as_mut().unwrap().stdout.take().unwrap())
        .lines()
        .map_while(Result::ok);
    assert!(lines.next().unwrap().contains(r#""state":"permission""#));
    rig.run(&["ac-answer", &id, "allow"]).ok();
    assert_eq!(decision(hook)["behavior"], "allow");
    drop(agent);
    assert!(lines.any(|line| line.contains(r#""state":"ended""#)));
}

#[test]
fn following_ends_with_its_reader() {
    let rig = Rig::new();
    rig.shell("bash");
    assert!(
        rig.spawn(&["sh", "-c", "ac-ls --follow | head -n 1"])
            .finish()
            .ok()
            .contains("STATE")
    );
}
