//! Other people's files, our own settings, and what is generated.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

use crate::rig::{Rig, until};

const SETTINGS: &str = ".claude/settings.json";

#[test]
fn uninstalling_gives_the_same_bytes_link_and_mode() {
    let theirs = r#"{"hooks":{"Stop":[{"hooks":[{"type":"command","command":"say done"}]}]}}"#;
    for text in [
        "{}",
        "",
        r#"{"hooks": {}}"#,
        theirs,
        "\u{feff}{\r\n\t\"a\": 1 // why\r\n}",
        "{\n  \"model\": \"opus\"\n}\n",
    ] {
        let rig = Rig::new();
        rig.write("dotfiles/real.json", text);
        rig.write(".claude/.keep", "");
        fs::set_permissions(
            rig.home.join("dotfiles/real.json"),
            fs::Permissions::from_mode(0o640),
        )
        .unwrap();
        symlink("../dotfiles/real.json", rig.home.join(SETTINGS)).unwrap();
        (0..2).for_each(|_| _ = rig.run(&["ac-ctl", "hooks", "install", "claude"]).ok());
        assert_eq!(rig.read(SETTINGS).matches("/ac-hook").count(), 11);
        rig.run(&["ac-ctl", "hooks", "uninstall"]).ok();
        assert_eq!(rig.read(SETTINGS), text);
        assert!(rig.home.join(SETTINGS).is_symlink());
        assert_eq!(
            fs::metadata(rig.home.join(SETTINGS))
                .unwrap()
                .permissions()
                .mode()
                & 0o777,
            0o640
        );
    }
}

#[test]
fn every_agent_is_left_as_it_was_found() {
    let rig = Rig::new();
    rig.set("CLAUDE_CONFIG_DIR", rig.home.join("elsewhere").display());
    let files = [
        ("claude", "elsewhere/settings.json"),
        ("codex", ".codex/hooks.json"),
        ("gemini", ".gemini/settings.json"),
        ("opencode", ".config/opencode/plugins/ac-tools.js"),
    ];
    for (agent, file) in files {
        rig.run(&["ac-ctl", "hooks", "install", agent]).ok();
        assert!(rig.read(file).contains("/ac-hook"));
    }
    let hooks: serde_json::Value =
        serde_json::from_str(&rig.read(".gemini/settings.json")).unwrap();
    let gone = hooks["hooks"]["BeforeAgent"][0]["hooks"][0]["command"]
        .as_str()
        .unwrap()
        .replace("/ac-hook", "/removed");
    let done = rig.run(&["sh", "-c", &gone]);
    assert_eq!(
        (done.code, done.err.as_str()),
        (0, ""),
        "a removed binary blocks nothing"
    );
    rig.run(&["ac-ctl", "uninstall", "--purge"]).ok();
    assert!(
        [
            "elsewhere",
            ".codex",
            ".gemini",
            ".config/opencode",
            ".local/state/ac-tools"
        ]
        .iter()
        .all(|path| !rig.has(path))
    );
}

#[test]
fn a_broken_file_is_left_alone_and_a_stale_one_repaired() {
    let rig = Rig::new();
    rig.write(SETTINGS, "{\n\"a\": 1\n\"b\": 2}");
    let refused = rig.run(&["ac-ctl", "hooks", "install", "claude"]);
    assert!(
        refused.code == 1 && refused.err.contains("line 2"),
        "{refused:?}"
    );
    assert_eq!(rig.read(SETTINGS), "{\n\"a\": 1\n\"b\": 2}");

    rig.write(SETTINGS, "{\n  \"a\": 1\n}\n");
    rig.run(&["ac-ctl", "hooks", "install", "claude"]).ok();
    let edited = rig.read(SETTINGS).replace("\"a\": 1", "\"a\": 2");
    rig.write(SETTINGS, edited.replace("/ac-hook", "/moved/ac-hook"));
    let poll = rig.poll();
    until("the repair", || {
        (rig.read(SETTINGS) == edited).then_some(())
    });
    drop(poll);
    rig.run(&["ac-ctl", "hooks", "uninstall", "claude"]).ok();
    assert_eq!(rig.read(SETTINGS), "{\n  \"a\": 2\n}\n");
}

#[test]
fn settings_keep_comments_and_name_a_wrong_line() {
    let rig = Rig::new();
    let file = ".config/ac-tools/config.toml";
    rig.write(
        file,
        "\u{feff}# mine\r\n[terminal]\r\nrun_result_lines = 5 # few\r\n",
    );
    let mut random = fastrand::Rng::with_seed(3);
    for _ in 0..10 {
        let words: String = (0..8)
            .map(|_| ['"', '\\', '#', 'é', ' ', '\'', '=', 'a'][random.usize(..8)])
            .collect();
        rig.run(&[
            "ac-ctl",
            "config",
            "set",
            "answers.continuation",
            &format!("x{words}"),
        ])
        .ok();
        assert_eq!(
            rig.run(&["ac-ctl", "config", "get", "answers.continuation"])
                .ok(),
            format!("x{words}")
        );
    }
    rig.run(&["ac-ctl", "config", "set", "terminal.run_result_lines", "7"])
        .ok();
    assert!(
        rig.read(file)
            .contains("# mine\r\n[terminal]\r\nrun_result_lines = 7 # few\r\n")
    );
    assert_eq!(
        rig.run(&["ac-ctl", "config", "set", "terminal.nonsense", "1"])
            .code,
        2
    );
    let all = rig.run(&["ac-ctl", "config"]).ok();
    rig.write(file, &all);
    assert_eq!(rig.run(&["ac-ctl", "config"]).ok(), all);
    rig.write(file, "[answers]\n\nauto_aprove = \"all\"\n");
    assert!(rig.run(&["ac-ls"]).err.contains("line 3"));
}

/// `UPDATE=1 cargo test generated` writes them anew.
#[test]
fn generated_pages_are_current() {
    for page in ac_tools::cli::ctl::pages().unwrap() {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(&page.kept);
        if std::env::var_os("UPDATE").is_some() {
            fs::write(&path, &page.text).unwrap();
        }
        assert!(
            fs::read_to_string(path).is_ok_and(|kept| kept == page.text),
            "{} is stale",
            page.kept
        );
    }
}

#[test]
fn a_wrong_setting_names_its_cause() {
    let rig = Rig::new();
    for (lines, cause) in [
        ("[projects.all]\npath = ''", "line 5: `` is not a full path"),
        ("[projects.here]\npath = '.'", "not a full path"),
        ("topics =\u{a0}false", "no-break"),
        ("proxy = “socks5://here”", "curly quotes"),
        ("```", "Markdown fence"),
    ] {
        rig.configure(lines);
        let refused = rig.run(&["ac-ls"]);
        assert!(
            refused.code == 1 && refused.err.contains(cause),
            "{refused:?}"
        );
    }
}

#[test]
fn a_list_can_be_set_with_commas() {
    let rig = Rig::new();
    for (key, typed, stored) in [
        ("anchors.schedule", "07:00", r#"["07:00"]"#),
        ("anchors.days", "mon, tue", r#"["mon","tue"]"#),
        ("telegram.allowed_chat_ids", "-100123", "[-100123]"),
    ] {
        rig.run(&["ac-ctl", "config", "set", key, typed]).ok();
        assert_eq!(rig.run(&["ac-ctl", "config", "get", key]).ok(), stored);
    }
}

#[test]
fn removal_waits_for_the_poller_and_goes_on_past_a_broken_file() {
    let rig = Rig::new();
    ["claude", "gemini"]
        .iter()
        .for_each(|agent| _ = rig.run(&["ac-ctl", "hooks", "install", agent]).ok());
    let poll = rig.poll();
    assert!(
        rig.run(&["ac-ctl", "uninstall"])
            .err
            .contains("stop it first")
    );
    drop(poll);
    rig.write(".claude/settings.json", "{bad");
    let partly = rig.run(&["ac-ctl", "uninstall", "--purge"]);
    assert!(
        partly.code == 1 && partly.err.contains("settings.json is left"),
        "{partly:?}"
    );
    assert!(
        !rig.read(".gemini/settings.json").contains("ac-hook")
            && rig.has(".config/ac-tools/config.toml")
    );
}
