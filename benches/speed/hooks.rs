//! What an agent waits for: hooks, the guard, and the way to the phone and back.

use std::path::Path;
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::rig::{OWNER, Rig, payload, start};
use crate::table::{Table, median, timed};

/// Each run is paired with one of `/bin/true`, so that the machine's mood cancels out.
fn against_true(table: &mut Table, rig: &Rig, name: &str, words: &[&str], input: &Value) {
    let (input, started, mut pairs) = (input.to_string(), Instant::now(), Vec::new());
    let once = |words: &[&str], input: &str| {
        let mut command = rig.command(words);
        timed(|| start(&mut command, input.as_bytes()).output().ok())
    };
    while pairs.len() < 1001 && started.elapsed().as_secs() < 5 {
        pairs.push((once(&["/bin/true"], ""), once(words, &input)));
    }
    let (floor, time) = (
        median(pairs.iter().map(|pair| pair.0)),
        median(pairs.iter().map(|pair| pair.1)),
    );
    table.put(name, format!("{time:.2}"));
    table.put(name, format!("{:.1}", time / floor));
}

fn with(name: &str, field: &str, text: String) -> Value {
    let mut event = payload(name);
    event["tool_input"][field] = text.into();
    event
}

pub fn measure(peers: &Path) {
    let (rig, mut table) = (Rig::new(), Table::default());
    let (_poll, agent, phone) = (rig.poll(), rig.agent(), &rig.phone);
    rig.set("CLAUDE_PID", agent.pid());
    let (mut cards, mut taps) = (Vec::new(), Vec::new());
    for run in 0..41 {
        let request = with(
            "permission-request-bash-prefix-rule",
            "command",
            format!("make target-{run}."),
        );
        let (started, hook) = (Instant::now(), rig.hook(&agent, &request));
        let card = phone.card(&format!("target-{run}."), "Allow");
        std::thread::sleep(Duration::from_millis(20));
        taps.push(timed(|| {
            (phone.tap_as(OWNER, &card, "Allow"), hook.output())
        }));
        phone.becomes(&card, "Sent");
        cards.push(card.at - started);
    }

    let at = |path: &str| peers.join(path).display().to_string();
    let (hook, guard) = (
        &[env!("CARGO_BIN_EXE_ac-hook")][..],
        &[env!("CARGO_BIN_EXE_ac-guard"), "--hook"][..],
    );
    let (ccgram, net) = (at("bin/ccgram"), at("node_modules/.bin/cc-safety-net"));
    let (ccgram, net) = (&[&ccgram, "hook"][..], &[&net, "hook", "--coding-cli"][..]);
    let check = |line: String| {
        let mut event = with("pre-tool-use-bash", "command", line);
        event["cwd"] = rig.home.join("project").display().to_string().into();
        event
    };
    let line = check("cargo build && git status | head".into());
    let script = check(
        (0..200)
            .map(|step| format!("grep -c \"step {step}\" logs/*.txt | sort > out/{step}\n"))
            .collect(),
    );
    for (name, words, input) in [
        (
            "`ac-hook`, a tool has run",
            hook,
            &payload("post-tool-use-bash"),
        ),
        ("`ac-hook`, a prompt", hook, &payload("user-prompt-submit")),
        ("`ac-hook`, a turn has ended", hook, &payload("stop")),
        (
            "`ac-hook`, a 5 MB file was written",
            hook,
            &with(
                "post-tool-use-write-plan-file",
                "content",
                "line\n".repeat(1 << 20),
            ),
        ),
        ("`ccgram hook`, a turn has ended", ccgram, &payload("stop")),
        ("`ac-guard --hook`, one line", guard, &line),
        ("`cc-safety-net`, one line", net, &line),
        ("`ac-guard --hook`, 200 lines", guard, &script),
        ("`cc-safety-net`, 200 lines", net, &script),
    ] {
        against_true(&mut table, &rig, name, words, input);
    }
    for (name, times) in [
        ("Hook start to `sendMessage`", cards),
        ("Tap to the hook's output", taps),
    ] {
        table.put(name, format!("{:.2}", median(times)));
        table.put(name, String::new());
    }
    table.print(&["Median", "ms", "× `/bin/true`"].map(String::from));
}
