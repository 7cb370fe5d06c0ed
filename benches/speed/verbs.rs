//! Every command, chat command and tool, on a shell that is one of many panes.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::rig::{OWNER, Rig, Running, fixture, request, serve, start};
use crate::table::{Table, median, timed};

const RUNS: usize = 11;

pub fn measure(table: &mut Table, count: usize) {
    let rig = Rig::new();
    rig.shell("bash");
    (1..count).for_each(|_| _ = rig.tmux(&["new-window", "-d", "exec dash"]));
    rig.write("project/notes.txt", "a line of notes\n".repeat(100));
    rig.run(&["git", "init"]).ok();
    let _poll = rig.poll();
    rig.phone.sees("passphrase");
    commands(table, &rig);
    chat(table, &rig);
    mcp(table, &rig);
    let (_server, api) = serve(&rig);
    tools(table, &rig, "REST", &mut |_, route, arguments| {
        let (status, result) = request(&api, route, "", arguments);
        assert!(status < 300, "{route}: {result}");
        result
    });
}

/// Lets the shell get back to its prompt, so that a run is not charged for the one before.
fn rest() {
    std::thread::sleep(Duration::from_millis(40));
}

/// Answers the next card that has this text.
fn agree(rig: &Rig, text: &str) {
    rig.phone.tap_as(OWNER, &rig.phone.card(text, "Yes"), "Yes");
}

fn commands(table: &mut Table, rig: &Rig) {
    let run = |line: &str, input: &[u8]| {
        let words = shlex::split(line).unwrap();
        rest();
        timed(|| {
            start(
                &mut rig.command(&words.iter().map(String::as_str).collect::<Vec<_>>()),
                input,
            )
            .output()
            .ok()
        })
    };
    for line in [
        "ac-ls",
        "ac-answer",
        "ac-send 1 true",
        "ac-send 1 --keys enter",
        "ac-send 1 --run true",
        "ac-send 1 --run 'seq 100000'",
        "ac-screen 1",
        "ac-screen 1 --lines 2000",
        "ac-screen 1 --png -",
        "ac-wait 1",
        "ac-tab focus 1",
        "ac-tab rename 1 work",
        "ac-anchor --dry-run",
        "ac-ask --notify built",
        "ac-ctl status",
        "ac-ctl log",
    ] {
        table.time(&format!("`{line}`"), RUNS, |_| run(line, b""));
    }
    let capture = std::fs::read(fixture("claude/screens/permission--edit-w200.ansi")).unwrap();
    table.time("`ac-screen --classify`", RUNS, |_| {
        run("ac-screen --classify claude", &capture)
    });
    let closes = std::cell::RefCell::new(Vec::new());
    table.time("`ac-tab new`", RUNS, |_| {
        let opening = run("ac-tab new", b"");
        closes.borrow_mut().push(run("ac-tab close last", b""));
        opening
    });
    table.time("`ac-tab close`", RUNS, |at| closes.borrow()[at]);
    table.time("`ac-ask`, answered at once", RUNS, |at| {
        let question = format!("Go on with {at}?");
        timed(|| {
            (rig.spawn(&["ac-ask", &question]), agree(rig, &question))
                .0
                .output()
                .ok()
        })
    });

    let reader = rig.pane("stty raw -echo; exec cat > /dev/null");
    rig.await_state(&reader, "running");
    table.time("`ac-send`, 1 MB", RUNS, |_| {
        run(
            &format!("ac-send --force {reader}"),
            &b"word ".repeat(200_000),
        )
    });
    rig.stand_in(":", "line=; box");
    let (pane, agent) = rig.launch("claude");
    table.time("`ac-send` to an agent", RUNS, |_| {
        run(&format!("ac-send {agent} go"), b"")
    });
    table.time("`ac-top`, first frame", 5, |_| {
        let (started, top) = (Instant::now(), rig.pane("exec ac-top"));
        rig.await_screen(&top, "prompt");
        (started.elapsed(), rig.tmux(&["kill-pane", "-t", &top])).0
    });
    [reader, pane]
        .iter()
        .for_each(|pane| _ = rig.tmux(&["kill-pane", "-t", pane]));
}

fn chat(table: &mut Table, rig: &Rig) {
    let phone = &rig.phone;
    let say = |text: &str| {
        rest();
        let (started, id) = (Instant::now(), phone.say(text));
        let reply = phone.after(id);
        assert!(!reply.text.contains('⚠'), "{text}: {}", reply.text);
        reply.at - started
    };
    table.time("Message to Enter", RUNS, |at| {
        let entered = timed(|| {
            (
                phone.say(&format!("/run 1 >../f{at}")),
                rig.await_file(&format!("f{at}")),
            )
        });
        phone.sees(&format!(">../f{at}"));
        entered
    });
    for text in [
        "/agents",
        "/tabs",
        "/next",
        "/screen 1",
        "/run 1 true",
        "/run 1 seq 100000",
        "/keys 1 enter",
        "/stop 1",
        "/focus 1",
        "/close 1",
        "/get 1 notes.txt",
        "/diff 1",
        "/mute 1",
        "/disconnect 1",
        "/away off",
        "/status",
        "/settings",
        "/help",
    ] {
        // An even number, which leaves a switch as it was.
        table.time(&format!("`{text}`"), RUNS - 1, |_| say(text));
    }
    table.time("`/new project`", RUNS, |_| {
        let opening = say("/new project");
        phone.tap(&phone.after(phone.say("/close last")), "Close");
        std::thread::sleep(Duration::from_millis(200));
        opening
    });
    table.time("`/passphrase`", RUNS, |_| say("/passphrase"));
}

fn mcp(table: &mut Table, rig: &Rig) {
    let mut server = Running(
        rig.command(&["ac-serve"])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .ok(),
    );
    let child = server.0.as_mut().unwrap();
    let (mut input, mut output) = (
        child.stdin.take().unwrap(),
        BufReader::new(child.stdout.take().unwrap()).lines(),
    );
    tools(table, rig, "MCP", &mut |name, _, arguments| {
        let parameters = json!({"name": name, "arguments": arguments});
        let call = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": parameters});
        input.write_all(format!("{call}\n").as_bytes()).unwrap();
        let mut reply: Value = serde_json::from_str(&output.next().unwrap().unwrap()).unwrap();
        assert!(
            reply["result"]["structuredContent"].is_object(),
            "{name}: {reply}"
        );
        reply["result"]["structuredContent"].take()
    });
}

/// `call` takes a tool's name, its REST route and its arguments.
fn tools(
    table: &mut Table,
    rig: &Rig,
    transport: &str,
    call: &mut (dyn FnMut(&str, &str, &Value) -> Value + Send),
) {
    let mut row = |name: &str, times: Vec<Duration>| {
        table.put(
            &format!("{transport} `{name}`"),
            format!("{:.1}", median(times)),
        );
    };
    for (name, route, arguments) in [
        ("list_workspaces", "GET /v1/workspaces", json!({})),
        ("list_templates", "GET /v1/templates", json!({})),
        ("list_sessions", "GET /v1/sessions", json!({})),
        (
            "send_input",
            "POST /v1/sessions/1/input",
            json!({"session": "1", "text": "true"}),
        ),
        (
            "run_command",
            "POST /v1/sessions/1/run",
            json!({"session": "1", "command": "true"}),
        ),
        (
            "read_output",
            "GET /v1/sessions/1/output",
            json!({"session": "1"}),
        ),
        (
            "wait_for_idle",
            "POST /v1/sessions/1/wait",
            json!({"session": "1"}),
        ),
        (
            "watch_output",
            "POST /v1/sessions/1/wait",
            json!({"session": "1", "pattern": r"\$"}),
        ),
        (
            "focus_session",
            "POST /v1/sessions/1/focus",
            json!({"session": "1"}),
        ),
        (
            "release_session",
            "POST /v1/sessions/1/release",
            json!({"session": "1"}),
        ),
        ("notify_owner", "POST /v1/notify", json!({"text": "built"})),
    ] {
        row(
            name,
            (0..RUNS)
                .map(|_| (rest(), timed(|| call(name, route, &arguments))).1)
                .collect(),
        );
    }
    let (mut opens, mut closes, mut asks) = (Vec::new(), Vec::new(), Vec::new());
    for at in 0..RUNS {
        opens.push(timed(|| {
            call("open_session", "POST /v1/sessions", &json!({}))
        }));
        closes.push(timed(|| {
            call(
                "close_session",
                "DELETE /v1/sessions/last",
                &json!({"session": "last"}),
            )
        }));
        let question = format!("Go on over {transport} with {at}?");
        asks.push(timed(|| {
            std::thread::scope(|scope| {
                scope.spawn(|| call("ask_owner", "POST /v1/ask", &json!({"question": question})));
                agree(rig, &question);
            })
        }));
    }
    [
        ("open_session", opens),
        ("close_session", closes),
        ("ask_owner", asks),
    ]
    .into_iter()
    .for_each(|(name, times)| row(name, times));
}
