//! `ac-poll` and ccgram in turn, over the same stand-ins for Claude Code that show recorded screens.

use std::path::Path;
use std::time::{Duration, Instant};

use serde_json::{Map, Value, json};

use crate::rig::{GROUP, Network, OWNER, Rig, Running, TOKEN, fixture, until};
use crate::table::{Table, median, timed};

/// ccgram has no setting for the Bot API's address.
const LAUNCHER: &str = "import sys, telegram.ext as ext
url = sys.argv.pop()
builder = ext.Application.builder
ext.Application.builder = lambda: builder().base_url(url + '/bot')
from ccgram.main import main
main()";

/// It takes a recording's name as its prompt, and shows that. `work…` keeps redrawing.
const AGENT: &str = r#"stty -icanon -echo; show() { printf '\e[H\e[2J%s' "$(<$SCREENS/$1.ansi)"; }; show idle--fresh-w80
while read name; do
    touch ~/entered/$name; [ -e $SCREENS/$name.ansi ] && show $name
    [[ $name = work* ]] && while ! read -t 0.1; do printf '\e7\e[H%s\e8' $RANDOM; done && show idle--fresh-w80
done"#;

/// It shows what is typed in an input box, and takes it at Enter.
const LISTENER: &str = r#"stty -icanon -echo; box() { printf '\e[H\e[2J────\n❯ %s\n────\n' "$line"; }; box
while IFS= read -rn1 c; do [ "$c" ] && line+=$c || { touch ~/entered/$line; line=; }; box; done"#;

/// The share of a core that processes and the children that they have waited for use, in percent.
fn load(pids: &[u32], seconds: u64) -> f64 {
    let ticks = |pid: &u32| -> u64 {
        let stat = std::fs::read_to_string(format!("/proc/{pid}/stat")).unwrap();
        stat.rsplit_once(") ")
            .unwrap()
            .1
            .split(' ')
            .skip(11)
            .take(4)
            .map(|field| field.parse::<u64>().unwrap())
            .sum()
    };
    let before: u64 = pids.iter().map(ticks).sum();
    std::thread::sleep(Duration::from_secs(seconds));
    (pids.iter().map(ticks).sum::<u64>() - before) as f64 / seconds as f64
}

fn with_agents(count: usize, script: &str) -> Rig {
    let rig = Rig::new();
    rig.write("entered/.keep", "");
    rig.script("agent", script);
    rig.set("SCREENS", fixture("claude/screens").display());
    let agent = "exec bash -c 'exec -a claude bash ~/bin/agent'";
    rig.tmux(&[
        "new-session",
        "-d",
        "-s",
        "ccgram",
        "-x",
        "100",
        "-y",
        "40",
        agent,
    ]);
    (1..count).for_each(|_| _ = rig.tmux(&["new-window", "-d", agent]));
    rig
}

pub fn measure(table: &mut Table, count: usize, peers: &Path) {
    let rig = with_agents(count, AGENT);
    let tmux: u32 = rig.tmux(&["display", "-p", "#{pid}"]).parse().unwrap();
    let show = |pane: usize, name: &str| {
        _ = rig.tmux(&["send-keys", "-t", &format!("%{pane}"), name, "Enter"])
    };
    let idle = |table: &mut Table, name: &str, daemon: &Running| {
        std::thread::sleep(Duration::from_secs(15));
        table.put(
            &format!("{name}, idle, % of a core"),
            format!("{:.2}", load(&[daemon.pid(), tmux], 30)),
        );
        table.put(
            &format!("{name}, MiB"),
            format!("{:.1}", daemon.status("VmRSS") as f64 / 1024.0),
        );
    };

    let poll = rig.poll();
    idle(table, "`ac-poll`", &poll);
    table.time("`ac-ls`, ms", 11, |_| timed(|| rig.sessions()));
    table.time("A dialog on screen to its card, ms", 11, |run| {
        std::thread::sleep(Duration::from_millis(600 + 37 * run as u64 % 250));
        let started = Instant::now();
        show(0, "menu--folder-trust-w80");
        let card = until("a card", || {
            rig.phone.with("Trust this").into_iter().nth(run)
        });
        show(0, "idle--fresh-w80");
        rig.phone.becomes(&card, "at the desk");
        card.at - started
    });
    (0..count.min(10)).for_each(|pane| show(pane, "working--spinner-w80"));
    std::thread::sleep(Duration::from_secs(8));
    let watched = load(&[poll.pid(), tmux], 10);
    drop(poll);
    table.put(
        "`ac-poll`, ten redrawing, % of a core",
        format!("{:.1}", watched - load(&[tmux], 10)),
    );
    (0..count.min(10)).for_each(|pane| show(pane, ""));

    let peer = ccgram(&rig, count, peers);
    idle(table, "ccgram", &peer);
    table.time("ccgram, message to Enter, ms (at most 30,000)", 3, |run| {
        entered(&rig, run, to_ccgram)
    });
}

fn entered(rig: &Rig, run: usize, say: fn(&Rig, &str) -> i64) -> Duration {
    let started = Instant::now();
    say(rig, &format!("message-{run}"));
    while !rig.has(&format!("entered/message-{run}")) && started.elapsed().as_secs() < 30 {
        std::thread::sleep(Duration::from_millis(2));
    }
    started.elapsed()
}

fn to_ccgram(rig: &Rig, text: &str) -> i64 {
    rig.phone.say_in(GROUP, OWNER, Some(&json!(100)), text)
}

/// What both programs can do, with one agent.
pub fn on_real_network(table: &mut Table, peers: &Path) {
    let rig = with_agents(1, LISTENER);
    let time = |table: &mut Table, name: &str, first: usize, say: fn(&Rig, &str) -> i64| {
        let times = (first..first + 5).map(|run| {
            std::thread::sleep(Duration::from_secs(3));
            entered(&rig, run, say)
        });
        table.put(
            &format!("{name}, from Telegram's server to Enter"),
            format!("{:.1} s", median(times) / 1000.0),
        );
    };
    let poll = rig.poll();
    rig.phone.world().network = Network::real();
    time(table, "A message to `ac-poll`", 0, |rig, text| {
        rig.phone.say(&format!("/run %0 {text}"))
    });
    drop(poll);
    let _peer = ccgram(&rig, 1, peers);
    std::thread::sleep(Duration::from_secs(12));
    time(table, "A message to ccgram", 5, to_ccgram);
}

/// With a topic bound to each window, as its users have.
fn ccgram(rig: &Rig, count: usize, peers: &Path) -> Running {
    let topics = (0..count).map(|window| (100 + window as i64, format!("@{window}")));
    let bindings: Map<String, Value> = topics
        .clone()
        .map(|(topic, window)| (format!("{OWNER}:{GROUP}:{topic}"), window.into()))
        .collect();
    rig.write(
        ".ccgram/state.json",
        json!({"chat_thread_bindings": bindings}).to_string(),
    );
    rig.phone
        .world()
        .topics
        .extend(topics.map(|(topic, _)| topic));
    rig.phone.world().is_lax = true;
    let mut python = rig.command(&[
        &peers.join("bin/python3").to_string_lossy(),
        "-c",
        LAUNCHER,
        &rig.phone.url,
    ]);
    let log = || std::fs::File::create(rig.home.join("ccgram.log")).unwrap();
    python
        .env("TELEGRAM_BOT_TOKEN", TOKEN)
        .env("ALLOWED_USERS", OWNER.to_string())
        .stdout(log())
        .stderr(log());
    Running(Some(python.spawn().unwrap()))
}
