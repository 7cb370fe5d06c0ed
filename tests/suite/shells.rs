//! Shells as people set them up, on the oldest and the newest tmux.

use serde_json::json;

use crate::rig::{Rig, tool};

/// What stock oh-my-zsh does to a paste, and to the window's name.
const OH_MY_ZSH: &str = r"autoload -Uz url-quote-magic bracketed-paste-magic
zle -N self-insert url-quote-magic; zle -N bracketed-paste bracketed-paste-magic
preexec() { print -n '\ek'${1%% *}'\e\\' }; precmd() { print -n '\ekzsh\e\\' }
PS1='➜  %1~ '";

/// powerlevel10k's two rows, right prompt and transient prompt.
const TRANSIENT: &str = r"full() { PS1=$'\n%~\n❯ ' RPS1='%*' }; precmd_functions+=(full)
zle-line-finish() { PS1='❯ ' RPS1=; zle .reset-prompt }; zle -N zle-line-finish";

const PLUG_INS: &str = "source /usr/share/zsh-autosuggestions/zsh-autosuggestions.zsh
source /usr/share/zsh-syntax-highlighting/zsh-syntax-highlighting.zsh";

const URL: &str = "echo http://127.0.0.1/a; echo b";

fn open(rig: &Rig, shell: &str, settings: &str) -> String {
    let file = match shell {
        "fish" => ".config/fish/config.fish".to_owned(),
        _ => format!(".{shell}rc"),
    };
    rig.write(&file, format!("{settings}\necho ready"));
    let pane = rig.pane(&format!("exec {shell}"));
    rig.await_screen(&pane, "ready\n");
    rig.await_state(&pane, "prompt");
    pane
}

fn take(rig: &Rig, name: &str, folder: &str) {
    let program = tool(folder).join("bin").join(name);
    rig.script(name, &format!("exec '{}' \"$@\"", program.display()));
}

fn runs_exactly(shell: &str, settings: &str) {
    for tmux in ["oldest-tmux", "newest-tmux"] {
        let rig = Rig::new();
        take(&rig, "tmux", tmux);
        take(&rig, "starship", "starship");
        let pane = open(&rig, shell, settings);
        let wide = "w".repeat(230);
        // Together those plug-ins take over 30 s for a paste of 5,000 characters.
        let long = if settings.contains(PLUG_INS) {
            300
        } else {
            5000
        };
        let tall = "echo x >/dev/null\n".repeat(60) + "echo tall";
        for (line, output) in [
            ("echo one two", "one two"),
            ("echo one", "one"),
            (URL, "http://127.0.0.1/a\nb"),
            (URL, "http://127.0.0.1/a\nb"),
            ("echo a\necho b", "a\nb"),
            ("printf 'no end é'", "no end é"),
            ("true", ""),
            (&format!("echo {wide}"), &wide),
            (&tall, "tall"),
            (
                &format!("echo {} | wc -c", "x".repeat(long)),
                &(long + 1).to_string(),
            ),
        ] {
            let ran = rig.run(&["ac-send", &pane, "--run", line]);
            let seen = (ran.out.as_str(), ran.err.as_str());
            assert_eq!(seen, (output, ""), "{tmux}: {line}\n{}", rig.screen(&pane));
        }
        let failed = rig.run(&[
            "ac-send",
            &pane,
            "--run",
            "--status",
            "--json",
            "sh -c 'exit 7'",
        ]);
        assert_eq!(failed.lines()[0]["status"], 7, "{tmux}");
    }
}

#[test]
#[ignore = "needs the test tools"]
fn zsh_as_oh_my_zsh_sets_it() {
    runs_exactly("zsh", OH_MY_ZSH);
}

#[test]
#[ignore = "needs the test tools"]
fn zsh_with_a_transient_prompt() {
    runs_exactly("zsh", TRANSIENT);
}

#[test]
#[ignore = "needs the test tools"]
fn zsh_with_suggestions_colours_and_vi_keys() {
    runs_exactly("zsh", &format!("bindkey -v\n{OH_MY_ZSH}\n{PLUG_INS}"));
}

#[test]
#[ignore = "needs the test tools"]
fn zsh_with_starship() {
    runs_exactly("zsh", r#"eval "$(starship init zsh)""#);
}

#[test]
#[ignore = "needs the test tools"]
fn bash_with_starship() {
    runs_exactly("bash", r#"eval "$(starship init bash)""#);
}

#[test]
#[ignore = "needs the test tools"]
fn fish_with_a_transient_starship() {
    runs_exactly("fish", "starship init fish | source\nenable_transience");
}

#[test]
#[ignore = "needs the test tools"]
fn bash_with_a_prompt_command_that_prints() {
    runs_exactly("bash", r#"PROMPT_COMMAND='echo "-- $PWD $SECONDS"'"#);
}

#[test]
#[ignore = "needs the test tools"]
fn bash_without_bracketed_paste() {
    runs_exactly("bash", "bind 'set enable-bracketed-paste off'");
}

#[test]
#[ignore = "needs zsh"]
fn tabs_and_line_ends_are_text_with_bracketed_paste_off() {
    for (shell, settings) in [
        (
            "bash",
            "bind 'set enable-bracketed-paste off'; bind TAB:menu-complete",
        ),
        ("zsh", "unset zle_bracketed_paste"),
    ] {
        let rig = Rig::new();
        let pane = open(&rig, shell, settings);
        let ran = rig.run(&["ac-send", &pane, "--run", "echo 'a\tb'\n\techo c"]);
        assert_eq!(ran.ok(), "a\tb\nc", "{shell}");
    }
}

#[test]
#[ignore = "needs fish"]
fn words_that_fish_would_join_are_not_run() {
    let rig = Rig::new();
    let pane = open(&rig, "fish", "");
    rig.run(&["ac-send", &pane, "--run", "touch one\ttwo"]);
    assert!(!rig.has("project/onetwo"));
}

#[test]
fn a_line_that_scrolls_sideways_is_run() {
    let rig = Rig::new();
    let pane = open(&rig, "bash", "bind 'set horizontal-scroll-mode on'");
    let words = "word ".repeat(60) + "end";
    assert_eq!(
        rig.run(&["ac-send", &pane, "--run", &format!("echo {words}")])
            .ok(),
        words
    );
}

#[test]
#[ignore = "needs zsh"]
fn a_line_that_the_shell_keeps_rewriting_is_not_entered() {
    let rig = Rig::new();
    let rewrite =
        "zle-line-pre-redraw() { BUFFER=${BUFFER/mine/other} }; zle -N zle-line-pre-redraw";
    let pane = open(&rig, "zsh", rewrite);
    let sent = rig.run(&["ac-send", &pane, "--run", "touch mine"]);
    assert!(sent.err.contains("Enter was not pressed"), "{sent:?}");
    assert_eq!(rig.run(&["ac-send", &pane, "--run", "ls"]).ok(), "");
}

#[test]
fn an_unfinished_command_is_known_under_any_second_prompt() {
    let rig = Rig::new();
    let pane = open(&rig, "bash", "PS2='... '");
    let open_quote = rig.run(&["ac-send", &pane, "--run", "--json", "echo \"mine"]);
    assert_eq!(open_quote.lines()[0]["ending"], json!("awaiting_input"));
    let next = rig.run(&["ac-send", &pane, "--run", "echo next"]);
    assert!(next.err.contains("middle of a command"), "{next:?}");
}

#[test]
fn output_is_what_tmux_shows() {
    let rig = Rig::new();
    let pane = rig.shell("bash");
    for drawing in [
        r"a\ekname\e\\b",
        r"a\e]0;name\ab\e]8;;http://x\e\\c\e]8;;\e\\",
        r"a\eP+q54\e\\b\e_note\e\\c",
        r"abcdef\e[4D\e[2P",
        r"abcdef\e[4D\e[2X",
        r"abcdef\e[4D\e[2@X",
        r"abcdef\e[3D\e[1K",
        r"one\ntwo\nthree\e[2F\e[Jnew",
        r"ab\e[scd\e[uX",
        r"one\ntwo\eM!\eE",
    ] {
        let line = format!("printf 'FROM\\n{drawing}\\nTO\\n'");
        let output = rig.run(&["ac-send", &pane, "--run", &line]).ok();
        let screen = rig.screen(&pane);
        let shown = &screen[screen.rfind("\nFROM").unwrap() + 1..screen.rfind("\nTO").unwrap() + 3];
        assert_eq!(output, shown, "{drawing}");
    }
}

#[test]
#[ignore = "needs script"]
fn a_shell_behind_a_relay_runs_commands_in_its_own_directory() {
    let rig = Rig::new();
    rig.write("project/inner/file", "");
    let pane = rig.shell("script -q /dev/null");
    rig.run(&["ac-send", &pane, "--run", "cd inner"]).ok();
    assert_eq!(
        rig.run(&["ac-send", &pane, "--run", "sleep 1; ls"]).ok(),
        "file"
    );
    assert!(
        rig.sessions()[0]["cwd"]
            .as_str()
            .unwrap()
            .ends_with("inner")
    );
}

#[test]
#[ignore = "needs script"]
fn an_agent_behind_a_relay_has_its_pane() {
    let rig = Rig::new();
    rig.stand_in(":", "echo $line > ~/prompt; line=; box");
    let pane = rig.pane("exec script -q -c claude /dev/null");
    rig.await_state(&pane, "idle");
    rig.run(&["ac-send", &pane, "hello"]).ok();
    assert_eq!(rig.read("prompt").trim(), "hello");
}

#[test]
fn a_first_tab_stays_though_unattached_sessions_are_destroyed() {
    let rig = Rig::new();
    rig.write(".tmux.conf", "set -g destroy-unattached on");
    rig.run(&["ac-tab", "new", "."]).ok();
    assert_eq!(
        rig.run(&["ac-send", "1", "--run", "echo here"]).ok(),
        "here"
    );
}

#[test]
#[ignore = "needs the test tools"]
fn a_dollar_in_a_directory_survives_tmux_3_4() {
    let rig = Rig::new();
    take(&rig, "tmux", "tmux-3.4");
    rig.write("project/a$b/file", "");
    let pane = rig.shell("bash");
    rig.run(&["ac-send", &pane, "--run", "cd a*"]).ok();
    assert!(rig.sessions()[0]["cwd"].as_str().unwrap().ends_with("/a$b"));
}
