//! MCP, REST, what a client may do, and `ac-top`.

use serde_json::{Value, json};

use crate::cards::{bash, decision};
use crate::rig::{Rig, fixture, request, serve, until};
use crate::typing::HELD;

#[test]
fn rest_serves_a_client_within_its_rights() {
    let rig = Rig::new();
    let (_users, (_server, api), none) = (rig.shell("bash"), serve(&rig), json!({}));
    let call = |line: &str, body: Value| request(&api, line, "", &body);
    for (header, status) in [
        ("Authorization: Bearer wrong", 401),
        ("Host: evil.example", 403),
        ("Origin: http://evil.example", 403),
        ("Content-Length: 99999999", 413),
    ] {
        assert_eq!(
            request(&api, "GET /v1/sessions", &format!("{header}\r\n"), &none).0,
            status
        );
    }
    let id = call("POST /v1/sessions", json!({"path": "~/project"})).1["session"]["id"]
        .as_str()
        .unwrap()
        .to_owned();
    let ran = call(
        &format!("POST /v1/sessions/{id}/run"),
        json!({"command": "echo early; false"}),
    )
    .1;
    assert_eq!(
        (
            &ran["output"],
            &ran["exitStatus"],
            &ran["session"]["client"]
        ),
        (&json!("early"), &json!(1), &json!("robot"))
    );
    let cursor = call(&format!("GET /v1/sessions/{id}/output"), json!({})).1["cursor"]
        .as_str()
        .unwrap()
        .to_owned();
    call(
        &format!("POST /v1/sessions/{id}/input"),
        json!({"text": "echo late", "timeoutMs": 9000}),
    );
    let since = call(
        &format!("GET /v1/sessions/{id}/output?cursor={cursor}"),
        json!({}),
    )
    .1["output"]
        .to_string();
    assert!(
        since.contains("late") && !since.contains("early"),
        "{since}"
    );
    assert_eq!(
        call(
            &format!("POST /v1/sessions/{id}/run"),
            json!({"command": HELD})
        )
        .1["error"]["code"],
        "held"
    );
    assert_eq!(
        call("DELETE /v1/sessions/1", json!({})).0,
        403,
        "it did not open that one"
    );

    std::thread::scope(|scope| {
        let waiting = scope.spawn({
            let (api, line) = (&api, format!("POST /v1/sessions/{id}/wait"));
            move || request(api, &line, "", &json!({"pattern": "never"})).0
        });
        rig.run(&["ac-tab", "release", &id]).ok();
        assert_eq!(waiting.join().unwrap(), 403);
    });
    rig.run(&["ac-tab", "release", &id, "--allow"]).ok();
    assert_eq!(call(&format!("DELETE /v1/sessions/{id}"), json!({})).0, 200);
    rig.run(&["ac-serve", "--rotate-token"]).ok();
    assert_eq!(call("GET /v1/templates", json!({})).0, 401);
}

#[test]
#[ignore = "needs curl and jq"]
fn the_example_in_the_docs_runs() {
    let rig = Rig::new();
    let (_server, docs) = (
        serve(&rig),
        std::fs::read_to_string(fixture("../docs/api.md")).unwrap(),
    );
    let example = docs
        .split("```sh\n")
        .filter_map(|block| block.split("```").next())
        .find(|block| block.starts_with("api="))
        .unwrap();
    assert!(rig.run(&["bash", "-ec", example]).ok().starts_with("hello"));
}

#[test]
fn stdio_waits_run_side_by_side_and_can_be_cancelled() {
    let rig = Rig::new();
    rig.shell("bash");
    let call = |id: u32, name: &str, arguments: Value| json!({"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": {"name": name, "arguments": arguments}});
    let messages = [
        call(1, "watch_output", json!({"session": 1, "pattern": "never"})),
        json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 1}}),
        call(2, "read_output", json!({"sesion": 1})),
        call(3, "nothing", json!({})),
    ];
    let mut replies = rig
        .pipe(
            &["ac-serve"],
            &messages.map(|message| format!("{message}\n")).concat(),
        )
        .lines();
    replies.sort_by_key(|reply| reply["id"].as_u64());
    assert_eq!(
        (
            replies.len(),
            &replies[0]["result"]["isError"],
            &replies[1]["error"]["code"]
        ),
        (2, &json!(true), &json!(-32602))
    );
}

#[test]
#[ignore = "needs the MCP tools"]
fn the_inspector_and_the_conformance_suite_agree() {
    let rig = Rig::new();
    let (_server, api) = serve(&rig);
    let header = format!("Authorization: Bearer {}", api["token"].as_str().unwrap());
    for era in ["legacy", "modern"] {
        for server in [
            &["ac-serve"][..],
            &[api["mcpUrl"].as_str().unwrap(), "--header", &header],
        ] {
            let call = [
                "--protocol-era",
                era,
                "--method",
                "tools/call",
                "--tool-name",
                "list_templates",
            ];
            assert!(
                rig.run(&[&["mcp-inspector", "--cli"], server, &call].concat())
                    .ok()
                    .contains("opencode")
            );
        }
    }
    // The suite cannot send a token, so a proxy adds it.
    let script = "const http = require('http'), [url, token] = process.argv.slice(1);
        const proxy = http.createServer((from, to) => from.pipe(http.request(url, {method: from.method, headers: {...from.headers, authorization: `Bearer ${token}`}},
            (reply) => reply.pipe(to.writeHead(reply.statusCode, reply.headers)))));
        proxy.listen(0, '127.0.0.1', () => require('fs').writeFileSync('../port', `${proxy.address().port}`));";
    let _proxy = rig.spawn(&[
        "node",
        "-e",
        script,
        api["mcpUrl"].as_str().unwrap(),
        api["token"].as_str().unwrap(),
    ]);
    let url = format!(
        "http://localhost:{}/mcp",
        until("the proxy", || rig.read("port").parse::<u16>().ok())
    );
    for scenario in [
        "server-initialize",
        "ping",
        "tools-list",
        "dns-rebinding-protection",
    ] {
        rig.run(&[
            "conformance",
            "server",
            "--url",
            &url,
            "--scenario",
            scenario,
        ])
        .ok();
    }
    rig.run(&[
        "claude",
        "plugin",
        "validate",
        "--strict",
        env!("CARGO_MANIFEST_DIR"),
    ])
    .ok();
    rig.run(&[
        "claude",
        "plugin",
        "validate",
        "--strict",
        &fixture("../hooks/plugin").to_string_lossy(),
    ])
    .ok();
}

#[test]
fn an_agent_cannot_approve_or_configure() {
    let rig = Rig::new();
    rig.configure("[agents.helper]\n");
    let agent = rig.agent();
    let mut hook = rig.hook(&agent, &bash("make"));
    rig.script("helper", &format!("for line in 'ac-answer {} allow --force' 'ac-ctl away on' \"ac-send $TMUX_PANE hi\"; do $line; echo -n $? >> ~/codes; done; read", rig.request()));
    rig.pane("helper");
    assert_eq!(
        until("all three", || Some(rig.read("codes"))
            .filter(|codes| codes.len() == 3)),
        "333"
    );
    assert!(hook.is_running());
}

#[test]
fn top_answers_sends_and_restores_the_terminal() {
    let rig = Rig::new();
    let (shell, agent) = (rig.shell("bash"), rig.agent());
    let mut hook = rig.hook(&agent, &bash("make all"));
    rig.request();
    let top = rig.tmux(&[
        "new-session",
        "-d",
        "-x",
        "80",
        "-y",
        "24",
        "-P",
        "-F",
        "#{pane_id}",
        "ac-top; echo back; read",
    ]);
    rig.await_screen(&top, "[1] Allow");
    until("the key to count", || {
        (rig.tmux(&["send-keys", "-t", &top, "1"]).is_empty() && !hook.is_running()).then_some(())
    });
    assert_eq!(decision(hook)["behavior"], "allow");
    rig.tmux(&[
        "send-keys",
        "-t",
        &top,
        "/",
        "run 1 echo $((6 * 7))",
        "Enter",
    ]);
    rig.await_screen(&shell, "42");
    rig.await_screen(&top, "\n42");
    rig.tmux(&["send-keys", "-t", &top, "/quit", "Enter"]);
    rig.await_screen(&top, "back");
    assert_eq!(
        rig.tmux(&["display", "-p", "-t", &top, "#{alternate_on}"]),
        "0"
    );
}

#[test]
fn top_ends_when_its_terminal_closes() {
    let rig = Rig::new();
    rig.shell("bash");
    for line in ["exec ac-top", "trap '' HUP; ac-top"] {
        let top = rig.pane(line);
        rig.await_screen(&top, "prompt");
        let leader = rig.tmux(&["display", "-p", "-t", &top, "#{pane_pid}"]);
        let is_running = || {
            rig.run(&["pgrep", "-r", "R,S,D", "-s", &leader, "ac-top"])
                .code
                == 0
        };
        assert!(is_running());
        rig.tmux(&["kill-pane", "-t", &top]);
        until("ac-top to end", || (!is_running()).then_some(()));
    }
}

#[test]
fn text_begun_in_top_never_answers_a_later_request() {
    let rig = Rig::new();
    let agent = rig.agent();
    rig.hook(&agent, &crate::rig::payload("user-prompt-submit"))
        .finish()
        .ok();
    let top = rig.pane("exec ac-top");
    rig.await_screen(&top, "working");
    rig.tmux(&["send-keys", "-t", &top, "s", "now the tests"]);
    rig.await_screen(&top, "Send: now the tests");
    let mut hook = rig.hook(&agent, &bash("make all"));
    rig.await_screen(&top, "[1] Allow");
    rig.tmux(&["send-keys", "-t", &top, "Enter"]);
    rig.await_screen(&top, "Try again");
    assert!(hook.is_running());
}

#[test]
fn a_cursor_keeps_its_place_in_output_that_repeats() {
    let rig = Rig::new();
    let (_shell, (_server, api)) = (rig.shell("bash"), serve(&rig));
    let read = |cursor: &Value| {
        request(
            &api,
            "GET /v1/sessions/1/output",
            "",
            &json!({"cursor": cursor}),
        )
        .1
    };
    let mut cursor = read(&Value::Null)["cursor"].take();
    for _ in 0..6 {
        rig.run(&["ac-send", "1", "--run", "echo same"]).ok();
        let mut since = read(&cursor);
        assert_eq!(since["output"], "project$ echo same\nsame\nproject$");
        cursor = since["cursor"].take();
    }
    rig.run(&["ac-send", "1", "--run", "seq 9000"]).ok();
    assert_eq!(read(&cursor)["gap"], true);
}

#[test]
fn past_the_limit_of_connections_a_post_gets_503() {
    let rig = Rig::new();
    let (_server, api) = serve(&rig);
    let _idle: Vec<_> = (0..64)
        .map(|_| std::net::TcpStream::connect(&api["url"].as_str().unwrap()[7..]).unwrap())
        .collect();
    assert_eq!(
        request(
            &api,
            "POST /v1/sessions",
            "",
            &json!({"path": "x".repeat(100_000)})
        )
        .0,
        503
    );
}

#[test]
fn an_mcp_batch_gets_a_reply_for_each_request() {
    let ping = |id: u32| json!({"jsonrpc": "2.0", "id": id, "method": "ping"});
    let batch =
        json!([ping(1), {"jsonrpc": "2.0", "method": "notifications/initialized"}, ping(2)]);
    let replies = Rig::new()
        .pipe(&["ac-serve"], &format!("{batch}\n"))
        .lines();
    assert_eq!(
        replies,
        [json!([1, 2].map(
            |id| json!({"jsonrpc": "2.0", "id": id, "result": {}})
        ))]
    );
}

#[test]
fn a_long_mcp_wait_sends_progress() {
    let rig = Rig::new();
    rig.shell("bash");
    let arguments = json!({"session": "1", "pattern": "never", "timeout_seconds": 6});
    let call = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "watch_output", "arguments": arguments, "_meta": {"progressToken": "p"}}});
    let (_server, api) = serve(&rig);
    let token = format!("Authorization: Bearer {}", api["token"].as_str().unwrap());
    let events = rig
        .run(&[
            "curl",
            "-sS",
            "-H",
            &token,
            "-H",
            "Accept: text/event-stream",
            "-d",
            &call.to_string(),
            api["mcpUrl"].as_str().unwrap(),
        ])
        .ok();
    let events: Vec<Value> = events
        .split("data: ")
        .skip(1)
        .map(|event| serde_json::from_str(event).unwrap_or_else(|_| panic!("{events}")))
        .collect();
    assert_eq!(events[0]["params"]["progressToken"], "p");
    assert_eq!(events[1]["id"], 1);
}
