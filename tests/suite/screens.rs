//! Every recording reads as the state that its name starts with.

use serde_json::{Value, json};

use crate::rig::{Rig, fixture};

fn classify(rig: &Rig, agent: &str, capture: &str) -> Value {
    rig.pipe(
        &[
            "ac-screen",
            "--classify",
            agent,
            "--json",
            "--now",
            "2027-01-02T16:00:00Z",
        ],
        capture,
    )
    .lines()
    .remove(0)
}

fn recording(agent: &str, name: &str) -> String {
    std::fs::read_to_string(fixture(&format!("{agent}/screens/{name}.ansi"))).unwrap()
}

#[test]
fn recordings() {
    let (rig, mut wrong, mut random) = (Rig::new(), Vec::new(), fastrand::Rng::with_seed(2));
    for agent in ["claude", "codex", "copilot", "gemini", "opencode", "pi"] {
        for file in std::fs::read_dir(fixture(&format!("{agent}/screens")))
            .unwrap()
            .flatten()
        {
            let name = file
                .path()
                .file_stem()
                .unwrap()
                .to_string_lossy()
                .into_owned();
            let capture = recording(agent, &name);
            let read = classify(&rig, agent, &capture);
            // Only hooks can tell this one from idle.
            let expected = if name.contains("streaming-typed-unsent") {
                "idle"
            } else {
                name.split("--").next().unwrap()
            };
            if read["state"] != expected || (expected == "limited" && read["resets_at"].is_null()) {
                wrong.push(format!("{agent}/{name}: {read}"));
            }
            // A half-drawn screen may read as anything, but never crashes.
            let torn: Vec<String> = capture
                .lines()
                .map(|line| {
                    line.chars()
                        .take(random.usize(..800).saturating_sub(400))
                        .collect()
                })
                .collect();
            classify(&rig, agent, &torn.join("\n"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn options_are_whole_at_any_width() {
    let rig = Rig::new();
    for (agent, name, options) in [
        (
            "claude",
            "menu--folder-trust-w80",
            json!(["No, exit", "Yes, I trust this folder"]),
        ),
        (
            "claude",
            "question--single-w50",
            json!(["PostgreSQL", "SQLite", "Redis", "Type something else"]),
        ),
        (
            "claude",
            "limited--options-menu-w50",
            json!([
                "Stop and wait for limit to reset",
                "Wait here, then continue automatically shortly",
                "Upgrade your plan"
            ]),
        ),
        (
            "claude",
            "permission--plan-w50",
            json!([
                "Yes, and use auto mode",
                "Yes, manually approve edits",
                "Tell Claude what to change"
            ]),
        ),
        (
            "codex",
            "permission--shell-w60",
            json!([
                "Yes, proceed (y)",
                "Yes, and don't ask again for commands that start with `touch x` (p)",
                "No, and tell Codex what to do differently (esc)"
            ]),
        ),
        (
            "gemini",
            "menu--folder-trust-w60",
            json!([
                "Trust folder (project)",
                "Trust parent folder (dev)",
                "Don't trust"
            ]),
        ),
        ("gemini", "menu--model-w59", json!(["Auto", "Manual"])),
        ("gemini", "menu--settings-w65", json!([])),
        (
            "opencode",
            "permission--shell-w180",
            json!(["Allow once", "Allow always", "Reject"]),
        ),
    ] {
        assert_eq!(
            classify(&rig, agent, &recording(agent, name))["options"],
            options,
            "{agent}/{name}"
        );
    }
    let themes =
        classify(&rig, "claude", &recording("claude", "menu--theme-w71"))["options"].clone();
    assert_eq!(
        [&themes[0], &themes[1], &themes[7]],
        ["Auto (match terminal)", "Dark mode", "New custom theme…"]
    );
}

#[test]
fn phrases_in_the_settings_outrank_an_agent_s_rules() {
    let rig = Rig::new();
    rig.configure("[agents.claude]\nworking_phrases = ['hold on']\nhints = ['Ask away']\n[agents.other]\napprove_labels = ['Go ahead']\n");
    let rule = "─".repeat(40);
    let boxed = |footer: &str| format!("{rule}\n❯ Ask away\n{rule}\n  {footer}");
    assert_eq!(
        classify(&rig, "claude", &boxed("Hold on"))["state"],
        "working"
    );
    assert_eq!(classify(&rig, "claude", &boxed("ready"))["state"], "idle");
    let list = "Run make?\n> Go ahead\n  Leave it";
    assert_eq!(classify(&rig, "other", list)["state"], "permission");
}

#[test]
fn the_generic_rules_tell_a_list_from_an_input_box() {
    let rig = Rig::new();
    rig.configure("[agents.other]\n");
    let rule = "─".repeat(40);
    for (screen, state) in [
        (
            format!("{rule}\nmake\n{rule}\nRun it?\n ❯ 1. Yes\n   2. No"),
            "permission",
        ),
        (
            format!("{rule}\n> one\n  two\n{rule}\n  ? for help"),
            "idle",
        ),
        (
            format!("╭{rule}╮\n│ > │\n╰{rule}╯\n  esc to interrupt"),
            "working",
        ),
    ] {
        assert_eq!(classify(&rig, "other", &screen)["state"], state, "{screen}");
    }
}
