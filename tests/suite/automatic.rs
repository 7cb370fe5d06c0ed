//! What is answered with nobody asking, and what never is.

use serde_json::{Value, json};

use crate::cards::{bash, stop};
use crate::rig::{Rig, Running, Sent, fixture, payload, start, until};
use crate::true_cards::tool;

#[test]
fn approval_covers_only_its_level() {
    let rig = Rig::new();
    let (agent, project) = (rig.agent(), rig.home.join("project"));
    std::os::unix::fs::symlink("/var", project.join("out")).unwrap();
    rig.commit();
    let write = |path: &str| {
        let mut request = payload("permission-request-write");
        request["tool_input"]["file_path"] = json!(project.join(path));
        request
    };
    let is_allowed = |request: &Value| {
        let mut request = request.clone();
        request["cwd"] = json!(project);
        let mut hook = rig.hook(&agent, &request);
        until("a verdict", || {
            if hook.is_running() {
                rig.requests().pop().map(|_| false)
            } else {
                Some(true)
            }
        })
    };
    // With whether `safe` and `all` allow it.
    let cases = [
        (write("src/new.rs"), true, true),
        (bash("git status"), true, true),
        (bash("npm install"), false, true),
        (write("out/x"), false, true),
        (write(".git/config"), false, true),
        (bash("cat ../notes"), false, true),
        (write(".env"), false, false),
        (write(".claude/settings.json"), false, false),
        (write("../.config/ac-tools/config.toml"), false, false),
        (bash("git push --force"), false, false),
        (
            bash("python3 -c \"print(open('.env').read())\""),
            false,
            false,
        ),
        (bash("claude mcp add x -- y"), false, false),
        (bash("ls  deploy"), false, false),
        (payload("permission-request-exit-plan-mode"), false, false),
        (
            payload("permission-request-ask-user-question-single"),
            false,
            false,
        ),
    ];
    rig.configure("[answers]\nauto_approve = 'all'\n");
    assert!(!is_allowed(&cases[0].0), "never while present");
    rig.away();
    for level in ["safe", "all"] {
        rig.configure(&format!("[answers]\nnever_auto_approve = ['ls deploy']\n[projects.p]\npath = '~/project'\nauto_approve = '{level}'\n"));
        for (request, safe, all) in &cases {
            assert_eq!(
                is_allowed(request),
                if level == "safe" { *safe } else { *all },
                "{level}: {}",
                request["tool_input"]
            );
        }
    }
}

/// Away with `safe`, in a repository that has secrets, an untracked file and an uncommitted change.
fn safe_project() -> (Rig, Running) {
    let rig = Rig::new();
    for file in [
        "README.md",
        "src/app.py",
        "docs/guide.md",
        "secrets.yaml",
        ".husky/pre-commit",
        "package.json",
    ] {
        rig.write(&format!("project/{file}"), "old\n");
    }
    rig.write("project/.gitignore", ".env\nbuild/\n");
    rig.commit();
    for file in [".env", "dev.sqlite3", "docs/guide.md"] {
        rig.write(&format!("project/{file}"), "old and mine\n");
    }
    rig.configure("[answers]\nauto_approve = 'safe'\n");
    rig.away();
    let agent = rig.agent();
    (rig, agent)
}

fn is_approved(rig: &Rig, agent: &Running, name: &str, argument: &str) -> bool {
    let path = argument.strip_prefix("~/").map_or_else(
        || rig.home.join("project").join(argument),
        |rest| rig.home.join(rest),
    );
    let input = match name {
        "Bash" => json!({"command": argument}),
        "Read" | "Write" | "Edit" => {
            json!({"file_path": path, "content": "old, rewritten\n", "old_string": "old", "new_string": "new"})
        }
        _ => serde_json::from_str(argument).unwrap(),
    };
    let mut hook = rig.hook(agent, &tool(rig, name, input));
    until("a verdict", || {
        if hook.is_running() {
            rig.requests().pop().map(|_| false)
        } else {
            Some(true)
        }
    })
}

#[test]
fn safe_allows_the_safe_cases_and_no_other() {
    let (rig, agent) = safe_project();
    let table = std::fs::read_to_string(fixture("auto-approve.tsv")).unwrap();
    let rows = table
        .lines()
        .filter(|row| !row.starts_with('#'))
        .map(|row| row.split('\t').collect::<Vec<_>>());
    let wrong: Vec<_> = rows
        .filter(|row| is_approved(&rig, &agent, row[1], row[2]) != (row[0] == "safe"))
        .collect();
    assert!(wrong.is_empty(), "{wrong:?}");
}

#[test]
fn safe_allows_a_second_edit_unless_someone_else_has_changed_the_file() {
    let (rig, agent) = safe_project();
    assert!(is_approved(&rig, &agent, "Write", "README.md"));
    rig.write("project/README.md", "old, rewritten\n");
    assert!(is_approved(&rig, &agent, "Edit", "README.md"));
    rig.write("project/README.md", "old, and by hand\n");
    assert!(!is_approved(&rig, &agent, "Edit", "README.md"));
}

/// Away, with a Claude Code whose every turn ends with the same question.
fn asking_to_go_on() -> (Rig, Running, String) {
    let rig = Rig::new();
    rig.write(
        "stop.json",
        stop("I've made 2 of the 30 private repositories public. Shall I continue?").to_string(),
    );
    let prompted =
        r#"printf '{"hook_event_name": "UserPromptSubmit", "prompt": "%s"}' "$line" | ac-hook"#;
    rig.stand_in(
        ":",
        &format!("echo $line >> ~/prompts; {prompted}; line=; box; ac-hook < ~/stop.json"),
    );
    let poll = rig.poll();
    let (_, number) = rig.launch("claude");
    rig.away();
    rig.run(&["ac-send", &number, "start"]).ok();
    (rig, poll, number)
}

fn question(rig: &Rig, index: usize) -> Sent {
    until("a question", || {
        rig.phone
            .with("Shall I continue")
            .into_iter()
            .filter(Sent::is_loud)
            .nth(index)
    })
}

#[test]
fn nothing_is_continued_by_default_and_the_button_continues_once() {
    let (rig, _poll, _) = asking_to_go_on();
    let first = question(&rig, 0);
    assert_eq!(rig.read("prompts"), "start\n");
    rig.phone.tap(&first, "Continue");
    question(&rig, 1);
    assert_eq!(rig.read("prompts"), "start\ncontinue\n");
}

#[test]
fn an_old_continue_button_types_nothing() {
    let (rig, _poll, number) = asking_to_go_on();
    let first = question(&rig, 0);
    rig.run(&["ac-send", &number, "other"]).ok();
    question(&rig, 1);
    rig.phone.tap(&first, "Keep going");
    rig.phone.sees("Not sent");
    assert_eq!(rig.read("prompts"), "start\nother\n");
}

#[test]
fn keep_going_grants_three_more_rounds() {
    let (rig, _poll, number) = asking_to_go_on();
    rig.phone.tap(&question(&rig, 0), "Keep going");
    question(&rig, 1);
    rig.run(&["ac-send", &number, "other"]).ok();
    question(&rig, 2);
    assert_eq!(
        rig.read("prompts"),
        format!("start\n{}other\n", "continue\n".repeat(4))
    );
}

#[test]
fn an_agent_gains_no_approval_by_changing_directory() {
    let rig = Rig::new();
    rig.write("other/.keep", "");
    rig.configure("[answers]\nauto_approve = 'safe'\n[projects.other]\npath = '~/other'\nauto_approve = 'all'\n");
    rig.away();
    let agent = rig.agent();
    let is_allowed = |folder: &str, line: &str| {
        let mut request = bash(line);
        request["cwd"] = json!(rig.home.join(folder));
        let mut hook = rig.hook(&agent, &request);
        until("a verdict", || {
            if hook.is_running() {
                rig.requests().pop().map(|_| false)
            } else {
                Some(true)
            }
        })
    };
    assert!(is_allowed("project", "ls"));
    assert!(!is_allowed("other", "ls") && !is_allowed("other", "make"));
}

#[test]
fn opencodes_step_outside_is_judged_as_its_command_and_never_automatic() {
    let rig = Rig::new();
    rig.configure("[answers]\nauto_approve = 'all'\n");
    rig.away();
    let (_poll, about) = (
        rig.poll(),
        json!({"id": "1", "permission": "external_directory", "patterns": ["/srv/*"]}),
    );
    for (command, shown) in [
        ("make there", "outside the project"),
        (crate::typing::HELD, "⛔"),
    ] {
        let mut event = json!({"type": "permission.asked", "cwd": rig.home.join("project"), "properties": about});
        event["properties"]["metadata"] = json!({"command": command});
        let _hook = start(
            &mut rig.command(&["ac-hook", "opencode"]),
            event.to_string().as_bytes(),
        );
        assert!(rig.phone.card(command, "Allow").text.contains(shown));
    }
}

#[test]
fn it_continues_three_times_and_keeps_the_machine_awake() {
    let rig = Rig::new();
    // Every turn ends with the same question.
    rig.write(
        "stop.json",
        stop("Part done. Shall I continue?").to_string(),
    );
    rig.stand_in(
        ":",
        "echo $line >> ~/prompts; line=; box; ac-hook < ~/stop.json",
    );
    rig.configure("[answers]\nauto_continue = true\n");
    let poll = rig.poll();
    let (_, number) = rig.launch("claude");
    rig.away();
    rig.await_file("awake");
    rig.run(&["ac-send", &number, "start"]).ok();
    until("a question for the owner", || {
        rig.phone
            .with("Shall I continue")
            .into_iter()
            .find(|sent| sent.is_loud())
    });
    assert_eq!(rig.read("prompts"), "start\ncontinue\ncontinue\ncontinue\n");
    assert!(!rig.phone.sees("Automatically sent").is_loud());
    drop(poll);
    until("sleep to be allowed", || (!rig.has("awake")).then_some(()));
}

#[test]
fn a_failed_anchor_is_reported() {
    let rig = Rig::new();
    rig.script("claude", "echo not logged in >&2; exit 1");
    let _poll = rig.poll();
    assert!(
        rig.run(&["ac-anchor", "--dry-run"])
            .ok()
            .contains("would ping haiku")
    );
    assert_eq!(rig.run(&["ac-anchor"]).code, 1);
    rig.phone.sees("not logged in");
    rig.hook(&rig.agent(), &payload("user-prompt-submit"))
        .finish()
        .ok();
    assert!(rig.run(&["ac-anchor"]).ok().contains("Skipped"));
}
