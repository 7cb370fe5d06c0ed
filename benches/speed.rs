//! Times the commands, the chat and the API through the real binaries: `cargo bench`. `PANES=1,50` picks the sizes.

#[path = "../tests/rig/mod.rs"]
mod rig;

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;
use std::time::{Duration, Instant};

use rig::{OWNER, Rig, Running, fixture, payload, start};
use serde_json::json;

fn report(name: &str, runs: usize, mut once: impl FnMut(usize) -> Duration) -> Duration {
    let mut times: Vec<Duration> = (0..runs).map(&mut once).collect();
    times.sort();
    println!("{name:48} {:9.2} ms", times[runs / 2].as_secs_f64() * 1000.0);
    times[runs / 2]
}

fn timed<T>(work: impl FnOnce() -> T) -> Duration {
    let started = Instant::now();
    work();
    started.elapsed()
}

/// Each run is paired with one of `/bin/true`, so that the machine's mood cancels out.
fn against_true(rig: &Rig, name: &str, words: &[&str], input: &str) {
    let mut floors = Vec::new();
    let once = |words: &[&str], input: &str| timed(|| start(&mut rig.command(words), input.as_bytes()).output());
    let time = report(name, 401, |_| {
        floors.push(once(&["/bin/true"], ""));
        once(words, input)
    });
    floors.sort();
    println!("{:48} {:9.2} × /bin/true", "", time.as_secs_f64() / floors[200].as_secs_f64());
}

fn hooks() {
    let rig = Rig::new();
    let (_poll, agent, phone) = (rig.poll(), rig.agent(), &rig.phone);
    rig.set("CLAUDE_PID", agent.pid());
    against_true(
        &rig,
        "ac-hook, a tool has run",
        &[env!("CARGO_BIN_EXE_ac-hook")],
        &payload("post-tool-use-bash").to_string(),
    );
    against_true(
        &rig,
        "ac-hook, a prompt",
        &[env!("CARGO_BIN_EXE_ac-hook")],
        &payload("user-prompt-submit").to_string(),
    );
    against_true(&rig, "ac-guard", &[env!("CARGO_BIN_EXE_ac-guard"), "cargo build && git status | head"], "");
    let mut taps = Vec::new();
    report("hook start to sendMessage", 41, |run| {
        let mut request = payload("permission-request-bash-prefix-rule");
        request["tool_input"]["command"] = format!("make target-{run}.").into();
        let (started, hook) = (Instant::now(), rig.hook(&agent, &request));
        let card = phone.card(&format!("target-{run}."), "Allow");
        std::thread::sleep(Duration::from_millis(20));
        taps.push(timed(|| (phone.tap_as(OWNER, &card, "Allow"), hook.output())));
        phone.becomes(&card, "Sent");
        card.at - started
    });
    report("tap to hook output", 41, |run| taps[run]);
}

fn panes(count: usize) {
    println!("\n{count} panes");
    let rig = Rig::new();
    let pane = rig.shell("bash");
    (1..count).for_each(|_| _ = rig.tmux(&["new-window", "-d", "exec dash"]));
    let (_poll, phone) = (rig.poll(), &rig.phone);
    for words in [
        &["ac-ls"][..],
        &["ac-screen", "1"],
        &["ac-screen", "1", "--png", "-"],
        &["ac-send", "1", "--run", "true"],
        &["ac-send", "1", "--run", "seq 100000"],
    ] {
        report(&words.join(" "), 15, |_| timed(|| rig.run(words).ok()));
    }
    report("message to Enter", 15, |run| {
        timed(|| (phone.say(&format!("/run 1 >f{run}")), rig.await_file(&format!("project/f{run}"))))
    });
    let mut server = Running(rig.command(&["ac-serve"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().ok());
    let child = server.0.as_mut().unwrap();
    let (mut input, mut output) = (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()).lines());
    for (tool, arguments) in
        [("read_output", json!({"session": "1"})), ("run_command", json!({"session": "1", "command": "true"}))]
    {
        report(&format!("MCP {tool}"), 21, |id| {
            rig.await_state(&pane, "prompt");
            let call = json!({"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": {"name": tool, "arguments": arguments}});
            timed(|| writeln!(input, "{call}").map(|()| assert!(!output.next().unwrap().unwrap().contains("isError"))))
        });
    }
}

/// Clock ticks used by a process and the children that it has waited for.
fn ticks(pid: &str) -> u64 {
    let stat = std::fs::read_to_string(format!("/proc/{pid}/stat")).unwrap();
    stat.rsplit_once(") ").unwrap().1.split(' ').skip(11).take(4).map(|field| field.parse::<u64>().unwrap()).sum()
}

/// Fifty stand-ins for Claude Code that show recorded screens. tmux's cost of drawing them is measured and taken off.
fn watching() {
    println!("\n50 agents");
    let rig = Rig::new();
    let show = format!("printf '\\e[H\\e[2J%s' \"$(<{}/$1.ansi)\"", fixture("claude/screens").display());
    rig.script("claude", &format!("stty -echo; show() {{ {show}; }}; show idle--fresh-w80\nwhile read name; do show $name; [[ $name = work* ]] && while ! read -t 0.1; do printf '\\e7\\e[H%s\\e8' $RANDOM; done; done"));
    let panes: Vec<String> = (0..50).map(|_| rig.pane("claude")).collect();
    let (poll, tmux) = (rig.poll(), rig.tmux(&["display", "-p", "#{pid}"]));
    let (pid, put) =
        (poll.pid().to_string(), |pane: &str, name: &str| rig.tmux(&["send-keys", "-t", pane, name, "Enter"]));
    let load = |pids: &[&str], seconds: u64| {
        let used = || pids.iter().map(|pid| ticks(pid)).sum::<u64>();
        let before = used();
        std::thread::sleep(Duration::from_secs(seconds));
        (used() - before) as f64 / seconds as f64
    };
    std::thread::sleep(Duration::from_secs(10));
    println!("{:48} {:9.2} % of a core", "idle, with children and tmux", load(&[&pid, &tmux], 30));
    let status = std::fs::read_to_string(format!("/proc/{pid}/status")).unwrap();
    status
        .lines()
        .filter(|line| line.starts_with("VmRSS") || line.starts_with("RssAnon"))
        .for_each(|line| println!("{line}"));
    report("ac-ls", 15, |_| timed(|| rig.sessions()));
    report("a dialog on screen to its card", 15, |run| {
        std::thread::sleep(Duration::from_millis(37 * run as u64 % 250));
        timed(|| {
            (
                put(&panes[20 + run], "menu--folder-trust-w80"),
                rig::until("a card", || (rig.phone.with("Trust this").len() > run).then_some(())),
            )
        })
    });
    panes[..10].iter().for_each(|pane| _ = put(pane, "working--spinner-w80"));
    std::thread::sleep(Duration::from_secs(8));
    let watched = load(&[&pid, &tmux], 10);
    drop(poll);
    println!("{:48} {:9.2} % of a core", "ten redrawing, less tmux's own drawing", watched - load(&[&tmux], 5));
}

fn main() {
    hooks();
    std::env::var("PANES").unwrap_or("1,50,500".into()).split(',').for_each(|count| panes(count.parse().unwrap()));
    watching();
}
