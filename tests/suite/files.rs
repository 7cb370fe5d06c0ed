//! Other people's files, our own settings, the keyring, and what is generated.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

use crate::rig::{Rig, TOKEN, start, until};

const SETTINGS: &str = ".claude/settings.json";

#[test]
fn uninstalling_gives_the_same_bytes_link_and_mode() {
    let theirs = r#"{"hooks":{"Stop":[{"hooks":[{"type":"command","command":"say done"}]}]}}"#;
    for text in
        ["{}", "", r#"{"hooks": {}}"#, theirs, "\u{feff}{\r\n\t\"a\": 1 // why\r\n}", "{\n  \"model\": \"opus\"\n}\n"]
    {
        let rig = Rig::new();
        rig.write("dotfiles/real.json", text);
        rig.write(".claude/.keep", "");
        fs::set_permissions(rig.home.join("dotfiles/real.json"), fs::Permissions::from_mode(0o640)).unwrap();
        symlink("../dotfiles/real.json", rig.home.join(SETTINGS)).unwrap();
        (0..2).for_each(|_| _ = rig.run(&["ac-ctl", "hooks", "install", "claude"]).ok());
        assert_eq!(rig.read(SETTINGS).matches("/ac-hook").count(), 11);
        rig.run(&["ac-ctl", "hooks", "uninstall"]).ok();
        assert_eq!(rig.read(SETTINGS), text);
        assert!(rig.home.join(SETTINGS).is_symlink());
        assert_eq!(fs::metadata(rig.home.join(SETTINGS)).unwrap().permissions().mode() & 0o777, 0o640);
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
    let hooks: serde_json::Value = serde_json::from_str(&rig.read(".gemini/settings.json")).unwrap();
    let gone =
        hooks["hooks"]["BeforeAgent"][0]["hooks"][0]["command"].as_str().unwrap().replace("/ac-hook", "/removed");
    let done = rig.run(&["sh", "-c", &gone]);
    assert_eq!((done.code, done.err.as_str()), (0, ""), "a removed binary blocks nothing");
    rig.run(&["ac-ctl", "uninstall", "--purge"]).ok();
    assert!(
        ["elsewhere", ".codex", ".gemini", ".config/opencode", ".local/state/ac-tools"]
            .iter()
            .all(|path| !rig.has(path))
    );
}

#[test]
fn a_broken_file_is_left_alone_and_a_stale_one_repaired() {
    let rig = Rig::new();
    rig.write(SETTINGS, "{\n\"a\": 1\n\"b\": 2}");
    let refused = rig.run(&["ac-ctl", "hooks", "install", "claude"]);
    assert!(refused.code == 1 && refused.err.contains("line 2"), "{refused:?}");
    assert_eq!(rig.read(SETTINGS), "{\n\"a\": 1\n\"b\": 2}");

    rig.write(SETTINGS, "{\n  \"a\": 1\n}\n");
    rig.run(&["ac-ctl", "hooks", "install", "claude"]).ok();
    let edited = rig.read(SETTINGS).replace("\"a\": 1", "\"a\": 2");
    rig.write(SETTINGS, edited.replace("/ac-hook", "/moved/ac-hook"));
    let poll = rig.poll();
    until("the repair", || (rig.read(SETTINGS) == edited).then_some(()));
    drop(poll);
    rig.run(&["ac-ctl", "hooks", "uninstall", "claude"]).ok();
    assert_eq!(rig.read(SETTINGS), "{\n  \"a\": 2\n}\n");
}

#[test]
fn settings_keep_comments_and_name_a_wrong_line() {
    let rig = Rig::new();
    let file = ".config/ac-tools/config.toml";
    rig.write(file, "\u{feff}# mine\r\n[terminal]\r\nrun_result_lines = 5 # few\r\n");
    let mut random = fastrand::Rng::with_seed(3);
    for _ in 0..10 {
        let words: String = (0..8).map(|_| ['"', '\\', '#', 'é', ' ', '\'', '=', 'a'][random.usize(..8)]).collect();
        rig.run(&["ac-ctl", "config", "set", "answers.continuation", &format!("x{words}")]).ok();
        assert_eq!(rig.run(&["ac-ctl", "config", "get", "answers.continuation"]).ok(), format!("x{words}"));
    }
    rig.run(&["ac-ctl", "config", "set", "terminal.run_result_lines", "7"]).ok();
    assert!(rig.read(file).contains("# mine\r\n[terminal]\r\nrun_result_lines = 7 # few\r\n"));
    assert_eq!(rig.run(&["ac-ctl", "config", "set", "terminal.nonsense", "1"]).code, 2);
    let all = rig.run(&["ac-ctl", "config"]).ok();
    rig.write(file, &all);
    assert_eq!(rig.run(&["ac-ctl", "config"]).ok(), all);
    rig.write(file, "[answers]\n\nauto_aprove = \"all\"\n");
    assert!(rig.run(&["ac-ls"]).err.contains("line 3"));
}

fn set_up(rig: &Rig) -> String {
    rig.configure("allowed_chat_ids = []\n");
    rig.write(".claude/.keep", "");
    let pane = rig.pane("ac-poll setup; sleep 600");
    rig.await_screen(&pane, "Bot token");
    rig.tmux(&["send-keys", "-t", &pane, TOKEN, "Enter"]);
    let code = until("the link", || Some(rig.screen(&pane).split_once("?start=")?.1.lines().next()?.to_owned()));
    rig.phone.say_in(7, 7, None, "/start wrong");
    rig.phone.say(&format!("/start {code}"));
    rig.await_screen(&pane, "Set a passphrase");
    rig.tmux(&["send-keys", "-t", &pane, "Enter"]);
    assert!(rig.read(".config/ac-tools/config.toml").contains("[42]") && rig.read(SETTINGS).contains("ac-hook"));
    assert!(!rig.tmux(&["capture-pane", "-p", "-J", "-S", "-", "-t", &pane]).contains(TOKEN));
    pane
}

#[test]
fn with_no_keyring_setup_runs_once_from_memory() {
    let rig = Rig::new();
    let pane = set_up(&rig);
    assert!(rig.tmux(&["capture-pane", "-p", "-S", "-", "-t", &pane]).contains("telegram.token_command"));
    rig.phone.tap(&rig.phone.card("test card", "Test"), "Test");
    rig.phone.sees("It works");
    assert_eq!(rig.run(&["grep", "-rqF", TOKEN, &rig.home.to_string_lossy()]).code, 1);
}

#[test]
#[ignore = "needs gnome-keyring"]
fn the_keyring_carries_secrets_between_processes() {
    let rig = Rig::new();
    rig.write("run/.keep", "");
    let _bus = rig.spawn(&[
        "dbus-daemon",
        "--session",
        "--nofork",
        &format!("--address=unix:path={}/run/bus", rig.home.display()),
    ]);
    rig.await_file("run/bus");
    let keyring =
        start(&mut rig.command(&["gnome-keyring-daemon", "--foreground", "--unlock", "--components=secrets"]), b"pw");
    let names = [
        "dbus-send",
        "--session",
        "--print-reply",
        "--dest=org.freedesktop.DBus",
        "/",
        "org.freedesktop.DBus.ListNames",
    ];
    until("the keyring", || rig.run(&names).out.contains("org.freedesktop.secrets").then_some(()));
    let pane = set_up(&rig);
    rig.await_screen(&pane, "as a service");
    rig.tmux(&["send-keys", "-t", &pane, "Enter"]);
    rig.await_screen(&pane, "Done.");
    let _poll = rig.spawn(&["ac-poll"]);
    rig.await_online();
    assert!(rig.run(&["ac-ctl", "doctor"]).out.contains("token from the keyring"));

    rig.pipe(&["ac-poll", "passphrase", "set"], "open sesame\n").ok();
    assert_eq!(rig.run(&["ac-poll", "passphrase", "status"]).ok(), "set");
    drop((keyring, _bus));
    assert!(rig.run(&["ac-poll", "passphrase", "status"]).err.contains("cannot be read"));
}

#[test]
fn service_files_have_absolute_paths_and_spare_tmux() {
    let rig = Rig::new();
    rig.set("AC_HOME", rig.home.join("a b%c").display());
    rig.script("launchctl", "true");
    for manager in ["systemd", "launchd"] {
        rig.run(&["ac-ctl", "service", "install", "--manager", manager]).ok();
    }
    let (unit, plist) =
        (rig.read(".config/systemd/user/ac-poll.service"), rig.read("Library/LaunchAgents/ac-tools.ac-poll.plist"));
    assert!(unit.contains("ExecStart=\"/") && unit.contains("a b%%c/state\"") && unit.contains("KillMode=process"));
    assert!(
        plist.contains("<key>AbandonProcessGroup</key><true/>") && rig.read("systemctl.log").contains("--user restart")
    );
    assert_eq!(rig.run(&["ac-ctl", "doctor"]).code, 1, "ac-poll is not running");
}

/// `UPDATE=1 cargo test generated` writes them anew.
#[test]
fn generated_pages_are_current() {
    for page in ac_tools::cli::manual::pages().unwrap() {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(&page.kept);
        if std::env::var_os("UPDATE").is_some() {
            fs::write(&path, &page.text).unwrap();
        }
        assert!(fs::read_to_string(path).is_ok_and(|kept| kept == page.text), "{} is stale", page.kept);
    }
}
