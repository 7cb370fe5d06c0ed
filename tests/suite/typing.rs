//! Plain terminals: real tmux and real shells, and iTerm2's script against a fake.

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde_json::json;

use crate::rig::{Rig, fixture, payload, until};

/// Held by the guard, and harmless: neither the program nor the device exists.
pub const HELD: &str = "mkfs.nosuchfs /dev/sdzz9";

fn exact_output(shell: &str) {
    let rig = Rig::new();
    let pane = rig.shell(shell);
    let long = "x".repeat(250);
    for (line, output) in [
        ("true", String::new()),
        ("printf 'a\\tb'", "a\tb".into()),
        ("sleep 2; echo x", "x".into()),
        (&format!("echo {long}"), long.clone()),
        ("echo a\nsleep 1\necho b", "a\nb".into()),
        ("for x in 1 2; do\necho $x\ndone", "1\n2".into()),
        (
            "printf '%-20s\\n' 'CPU 93%'; echo full",
            format!("{:20}\nfull", "CPU 93%"),
        ),
        (
            "printf '\\r%-20s' 5% 99%; printf '\\rfailed\\n'",
            format!("{:20}", "failed"),
        ),
        ("clear; echo after;", "after".into()),
        (
            "seq 5000",
            (4801..=5000)
                .map(|number| number.to_string())
                .collect::<Vec<_>>()
                .join("\n"),
        ),
    ] {
        let line = &if shell == "fish" {
            line.replace("; do", "").replace("done", "end")
        } else {
            line.to_owned()
        };
        assert_eq!(
            rig.run(&["ac-send", &pane, "--run", line]).ok(),
            output,
            "{shell}: {line}"
        );
    }
    assert_eq!(
        rig.run(&[
            "ac-send",
            &pane,
            "--run",
            "--status",
            "--json",
            "sh -c 'exit 7'"
        ])
        .lines()[0]["status"],
        7
    );
    let asked = rig
        .run(&[
            "ac-send",
            &pane,
            "--run",
            "--json",
            "printf 'name? '; head -n 1",
        ])
        .lines()
        .remove(0);
    assert_eq!(
        (&asked["ending"], &asked["output"]),
        (&json!("awaiting_input"), &json!("name? "))
    );
    assert_eq!(rig.run(&["ac-send", &pane, "--run", "-me"]).ok(), "-me");

    rig.tmux(&["send-keys", "-t", &pane, "touch half "]);
    rig.await_screen(&pane, "touch half");
    let apart = rig.run(&["ac-send", &pane, "--run", "echo whole"]);
    assert!(
        apart.out == "whole" && apart.err.contains("touch half") && !rig.has("project/half"),
        "{shell}: {apart:?}"
    );
}

#[test]
fn run_in_bash() {
    exact_output("bash");
}

#[test]
#[ignore = "needs zsh, fish and dash"]
fn run_in_other_shells() {
    ["zsh", "fish", "dash"].into_iter().for_each(exact_output);
}

#[test]
#[ignore = "needs zsh"]
fn no_kind_of_draft_is_joined() {
    for (settings, draft) in [
        ("bindkey -v", &["echo DRAFT ", "Escape"][..]),
        ("bindkey -e", &["echo DRAFT", "M-Enter", "more"]),
        ("PS1='odd: '", &["echo DRAFT "]),
    ] {
        let rig = Rig::new();
        rig.write(".zshrc", settings);
        let pane = rig.pane("exec zsh");
        rig.await_state(&pane, "prompt");
        rig.tmux(&[&["send-keys", "-t", &pane], draft].concat());
        rig.await_screen(&pane, "DRAFT");
        assert_eq!(
            rig.run(&["ac-send", &pane, "--run", "echo NEW"]).ok(),
            "NEW",
            "{settings}"
        );
    }
}

#[test]
fn run_copes_with_a_tall_prompt_a_used_pipe_and_a_tunnel() {
    let rig = Rig::new();
    rig.write(".bashrc", "export PS1='top line\n\\W$ '\n");
    let pane = rig.shell("bash");
    assert_eq!(
        rig.run(&["ac-send", &pane, "--run", "echo a\necho b"]).ok(),
        "a\nb"
    );
    rig.tmux(&["pipe-pane", "-t", &pane, "cat > ~/theirs"]);
    rig.write(".bashrc", "PS1='far$ '\n");
    rig.run(&["ac-send", &pane, "PS1='near$ '"]).ok();
    rig.await_screen(&pane, "\nnear$");
    assert_eq!(
        rig.run(&["ac-send", &pane, "--run", "sleep 1; echo c"])
            .ok(),
        "c"
    );
    assert_eq!(
        rig.tmux(&["display", "-p", "-t", &pane, "#{pane_pipe}"]),
        "1"
    );

    let far = rig.pane("exec bash -c 'exec -a ssh script -qc bash /dev/null'");
    rig.await_screen(&far, "far$");
    assert_eq!(
        rig.run(&["ac-send", &far, "--run", "sleep 1; echo d"]).ok(),
        "d"
    );
}

#[test]
fn only_the_named_living_pane_gets_text() {
    let rig = Rig::new();
    let pane = rig.shell("bash");
    let other = rig.tmux(&["split-window", "-t", &pane, "-P", "-F", "#{pane_id}"]);
    rig.tmux(&[
        "set",
        "-w",
        "-t",
        &pane,
        "synchronize-panes",
        "on",
        ";",
        "copy-mode",
        "-t",
        &pane,
    ]);
    assert_eq!(
        rig.run(&["ac-send", &pane, "--run", "echo one"]).ok(),
        "one"
    );
    rig.run(&["ac-send", &pane, "--keys", "z,z,z"]).ok();
    rig.await_screen(&pane, "zzz");
    assert!(!rig.screen(&other).contains("zzz") && !rig.screen(&other).contains("one"));
    assert_eq!(
        rig.tmux(&["display", "-p", "-t", &pane, "#{pane_synchronized}"]),
        "1"
    );

    let number = rig.await_state(&other, "prompt")["number"].to_string();
    rig.tmux(&["set", "-g", "remain-on-exit", "on"]);
    rig.run(&["ac-send", &other, "exit"]).ok();
    until("a dead pane", || {
        (rig.tmux(&["display", "-p", "-t", &other, "#{pane_dead}"]) == "1").then_some(())
    });
    assert_eq!(rig.run(&["ac-send", &number, "hello"]).code, 4);
    assert!(rig.screen(&pane).contains("one"), "tmux survives");
}

#[test]
fn a_hung_server_is_unknown_and_a_new_one_inherits_nothing() {
    let rig = Rig::new();
    let pane = rig.shell("bash");
    let server = Pid::from_raw(rig.tmux(&["display", "-p", "#{pid}"]).parse().unwrap());
    kill(server, Signal::SIGSTOP).unwrap();
    let listed = rig.sessions();
    kill(server, Signal::SIGCONT).unwrap();
    assert_eq!(
        (&listed[0]["number"], &listed[0]["state"]),
        (&json!(1), &json!("unknown"))
    );

    rig.tmux(&["kill-server"]);
    until("its end", || rig.sessions().is_empty().then_some(()));
    assert_eq!(rig.shell("bash"), pane);
    assert_eq!(
        (
            rig.run(&["ac-send", "1", "echo"]).code,
            &rig.sessions()[0]["number"]
        ),
        (4, &json!(2))
    );
}

#[test]
fn pagers_continuations_and_held_commands_need_force() {
    let rig = Rig::new();
    let pane = rig.shell("bash");
    assert_eq!(rig.run(&["ac-guard", HELD]).code, 6);
    assert_eq!(rig.run(&["ac-send", &pane, HELD]).code, 6);
    let keys: Vec<String> = HELD
        .chars()
        .map(|c| if c == ' ' { "space".into() } else { c.into() })
        .collect();
    assert_eq!(
        rig.run(&[
            "ac-send",
            &pane,
            "--keys",
            &format!("{},enter", keys.join(","))
        ])
        .code,
        6
    );
    assert!(
        rig.run(&["ac-send", &pane, "--run", "--force", HELD])
            .ok()
            .contains("not found")
    );

    assert_eq!(rig.run(&["ac-send", &pane, "sudo !!"]).code, 6);
    rig.run(&[
        "ac-send",
        &pane,
        "--run",
        "--force",
        &format!("{HELD}\necho $?"),
    ])
    .ok();
    assert_eq!(
        rig.run(&["ac-send", &pane, "--keys", "up,up,enter"]).code,
        6
    );

    for (occupier, way_out) in [("seq 500 | less", "q"), ("echo 'open", "ctrl-c")] {
        rig.run(&["ac-send", &pane, "--run", occupier]).ok();
        assert_eq!(rig.run(&["ac-send", &pane, "ls"]).code, 3, "{occupier}");
        rig.run(&["ac-send", &pane, "--keys", way_out]).ok();
        until("the prompt", || {
            rig.screen(&pane).ends_with('$').then_some(())
        });
    }
}

#[test]
fn tabs_open_anywhere_without_taking_the_focus() {
    let rig = Rig::new();
    let odd = "a #(touch ran) #S;";
    rig.write(&format!("project/{odd}/.keep"), "");
    let first = rig.run(&["ac-tab", "new", "--name", "first"]).ok();
    let second = rig
        .run(&["ac-tab", "new", odd, "--prompt", "echo $((6 * 7))"])
        .ok();
    assert_eq!(
        rig.run(&["ac-wait", "last", "--match", "^42$", "--timeout", "20"])
            .ok(),
        "42"
    );
    assert!(
        rig.run(&["ac-send", &second, "--run", "pwd"])
            .ok()
            .ends_with(odd)
            && !rig.has("project/ran")
    );
    assert_eq!(
        rig.run(&["ac-screen", "active", "--json"]).lines()[0]["id"],
        first
    );
    assert_eq!(
        rig.run(&["ac-wait", "first", "--match", "never", "--timeout", "0.2"])
            .code,
        7
    );
    rig.run(&["ac-tab", "close", &second]).ok();
    assert_eq!(
        (
            rig.sessions().len(),
            rig.run(&["ac-tab", "new", "/no/such"]).code
        ),
        (1, 2)
    );
}

#[test]
fn tmux_keeps_the_contract() {
    assert_eq!(
        Rig::new()
            .run(&["ac-ctl", "doctor", "--terminal"])
            .ok()
            .lines()
            .count(),
        8
    );
}

#[test]
#[ignore = "needs Node"]
fn iterm2_keeps_the_contract() {
    let rig = Rig::new();
    rig.configure(&format!(
        "[terminal]\nosascript = \"{}\"\n",
        fixture("osascript.js").display()
    ));
    rig.tmux(&[
        "-S",
        &rig.home.join("iterm.sock").to_string_lossy(),
        "new-session",
        "-d",
        ";",
        "new-window",
        "-d",
        ";",
        "set",
        "-p",
        "-t",
        "%1",
        "@role",
        "gateway",
    ]);
    assert_eq!(rig.sessions().len(), 1, "a tmux gateway is never listed");
    assert!(
        rig.run(&["ac-ctl", "doctor", "--terminal"])
            .ok()
            .contains("in iterm2")
    );
    rig.write("iterm-fault", "denied");
    assert!(rig.run(&["ac-ls"]).err.contains("Automation"));
    rig.write("iterm-fault", "not running");
    assert!(rig.sessions().is_empty());
}

#[test]
fn the_guard_as_a_hook_denies_only_what_is_held() {
    let rig = Rig::new();
    let decide = |command: &str| {
        let mut event = payload("pre-tool-use-bash");
        event["tool_input"]["command"] = command.into();
        rig.pipe(&["ac-guard", "--hook"], &event.to_string())
            .lines()
    };
    assert_eq!(
        decide(HELD)[0]["hookSpecificOutput"]["permissionDecision"],
        "deny"
    );
    assert!(
        decide("git push --force").is_empty()
            && rig.pipe(&["ac-guard", "--hook"], "{").ok().is_empty()
    );
}

#[test]
fn a_full_screen_program_gets_a_line_as_keys() {
    let rig = Rig::new();
    rig.script(
        "editor",
        "printf '\\e[?1049h\\e[?2004hready'; stty raw; head -c 4 > ~/partial; mv ~/partial ~/keys",
    );
    let pane = rig.shell("bash");
    rig.run(&["ac-send", &pane, "--run", "editor"]).ok();
    rig.run(&["ac-send", &pane, "--force", ":wq"]).ok();
    rig.await_file("keys");
    assert_eq!(rig.read("keys"), ":wq\r");
}

/// The output and the status.
fn ran(rig: &Rig, pane: &str, line: &str) -> serde_json::Value {
    let ran = rig
        .run(&["ac-send", pane, "--run", "--status", "--json", line])
        .lines()
        .remove(0);
    json!([ran["output"], ran["status"]])
}

#[test]
#[ignore = "needs zsh, fish and dash"]
fn run_copes_with_prompts_as_people_set_them() {
    for (shell, file, settings) in [
        ("bash", ".bashrc", "PS1='[\\t] \\W > '"),
        ("bash", ".bashrc", "PS1='> '"),
        ("zsh", ".zshrc", "PROMPT='➜  %c git:(main) '"),
        ("zsh", ".zshrc", "PROMPT=$'%~\\n%# '; PROMPT_EOL_MARK=''"),
        ("zsh", ".zshrc", "PROMPT='> '; PROMPT_EOL_MARK='↵'"),
    ] {
        let rig = Rig::new();
        rig.write(file, settings);
        let pane = rig.pane(&format!("exec {shell}"));
        until("a prompt", || (!rig.screen(&pane).is_empty()).then_some(()));
        assert_eq!(
            ran(&rig, &pane, "cd /usr; sleep 1; echo hi; false"),
            json!(["hi", 1]),
            "{settings}"
        );
        assert_eq!(
            ran(&rig, &pane, "printf abc"),
            json!(["abc", 0]),
            "{settings}"
        );
    }
}

#[test]
#[ignore = "needs zsh, fish and dash"]
fn a_question_of_the_shell_takes_its_answer() {
    for (shell, line) in [
        ("bash", "read -n1 -p 'Go on? [y/n] ' a; touch got-$a"),
        ("bash", "read -e -p 'Name: ' a; touch got-$a"),
        ("zsh", "read -q 'a?Sure? '; touch got-$a"),
        ("fish", "read -P 'Name: ' a; touch got-$a"),
        ("dash", "printf 'Rate %%'; read a; touch got-$a"),
    ] {
        let rig = Rig::new();
        let pane = rig.shell(shell);
        let asked = rig
            .run(&["ac-send", &pane, "--run", "--status", "--json", line])
            .lines()
            .remove(0);
        assert_eq!(asked["ending"], "awaiting_input", "{line}");
        rig.run(&["ac-send", &pane, "y"]).ok();
        rig.await_file("project/got-y");
    }
}

#[test]
fn vi_command_mode_does_not_take_a_line_for_keys() {
    let rig = Rig::new();
    rig.write(
        ".bashrc",
        "set -o vi; bind 'set show-mode-in-prompt on'; PS1='$ '",
    );
    let pane = rig.shell("bash");
    rig.tmux(&["send-keys", "-t", &pane, "Escape"]);
    rig.await_screen(&pane, "(cmd)");
    assert_eq!(ran(&rig, &pane, "echo NEW"), json!(["NEW", 0]));
}

#[test]
fn commands_sent_at_once_each_get_their_own_status() {
    let rig = Rig::new();
    let pane = rig.shell("bash");
    let runs = [1, 2, 3].map(|code| {
        (
            code,
            rig.spawn(&[
                "ac-send",
                &pane,
                "--run",
                "--status",
                "--json",
                &format!("(exit {code})"),
            ]),
        )
    });
    runs.into_iter()
        .for_each(|(code, run)| assert_eq!(run.finish().lines()[0]["status"], code));
}

#[test]
fn output_that_ends_like_the_command_is_not_its_echo() {
    let rig = Rig::new();
    let pane = rig.shell("bash");
    rig.write("project/utils", "");
    rig.tmux(&["pipe-pane", "-t", &pane, "cat >/dev/null"]);
    assert_eq!(rig.run(&["ac-send", &pane, "--run", "ls"]).ok(), "utils");
}
