//! A hostile machine. `ROUNDS=20` makes the campaign 1,000 requests, and `EVENTS=100000` lengthens the long run.

use std::time::{Duration, Instant};

use nix::sys::signal::Signal;

use crate::cards::{bash, decision, stop};
use crate::rig::{Fault, Network, OWNER, Rig, STATE, TOKEN, payload, start, until, within};

const FAULTS: [Fault; 6] = [
    Fault::Hang(Duration::from_millis(200)),
    Fault::Reset,
    Fault::Garbage,
    Fault::TooMany(1),
    Fault::Conflict,
    Fault::Redeliver,
];

fn size(variable: &str, short: usize) -> usize {
    std::env::var(variable).map_or(short, |size| size.parse().unwrap())
}

/// `ac-poll` is killed at seeded instants while the Bot API misbehaves.
#[test]
fn nothing_is_lost_repeated_or_misdirected() {
    campaign(Network::default(), 50);
}

#[test]
#[ignore = "takes a minute"]
fn nothing_is_lost_repeated_or_misdirected_on_a_real_network() {
    campaign(Network::real(), 15);
}

fn campaign(network: Network, sessions: usize) {
    let (rig, mut random) = (Rig::new(), fastrand::Rng::with_seed(8));
    let has_outages = network.has_limits;
    rig.phone.world().network = network;
    let panes = [(); 3].map(|()| rig.shell("bash"));
    let agents: Vec<_> = (0..sessions).map(|_| rig.agent()).collect();
    let restart = || start(rig.command(&["ac-poll"]).env("AC_BOT_TOKEN", TOKEN), b"");
    let (mut poll, mut texts, mut kills) = (restart(), Vec::new(), 0);
    for round in 0..size("ROUNDS", 1) {
        let name = |index: usize| format!("job-{round}-{index}.");
        let hooks: Vec<_> = agents
            .iter()
            .enumerate()
            .map(|(index, agent)| rig.hook(agent, &bash(&name(index))))
            .collect();
        for (index, mut hook) in hooks.into_iter().enumerate() {
            let (label, mut tapped) = (
                if random.bool() { "Allow" } else { "Deny" },
                None::<Instant>,
            );
            if random.u8(..4) == 0 {
                let method = ["getUpdates", "sendMessage", "edit"][random.usize(..3)];
                rig.phone
                    .world()
                    .faults
                    .push_back((method, FAULTS[random.usize(..FAULTS.len())]));
            }
            if random.u8(..3) == 0 {
                let pane = &panes[random.usize(..panes.len())];
                rig.phone.say(&format!(
                    "/run {pane} echo {} $TMUX_PANE >> ~/typed",
                    texts.len()
                ));
                texts.push(format!("{} {pane}", texts.len()));
            }
            if has_outages && random.u8(..8) == 0 {
                rig.phone.set_outage(true);
                std::thread::sleep(Duration::from_secs(2));
                rig.phone.set_outage(false);
            }
            assert!(hook.is_running(), "{} was answered by nobody", name(index));
            within(120, &name(index), || {
                // A tap that a crash swallowed is made again, as the owner would.
                if let Some(card) = rig
                    .phone
                    .with(&name(index))
                    .into_iter()
                    .rfind(|card| card.labels().contains(&label))
                    && tapped.is_none_or(|at| at.elapsed().as_secs() >= 1)
                {
                    rig.phone.tap_as(OWNER, &card, label);
                    if tapped.replace(Instant::now()).is_none() && random.u8(..5) == 0 {
                        std::thread::sleep(Duration::from_micros(random.u64(..30_000)));
                        poll.signal(Signal::SIGKILL);
                        kills += 1;
                    }
                }
                if !poll.is_running() {
                    poll = restart();
                }
                (!hook.is_running()).then_some(())
            });
            assert_eq!(decision(hook)["behavior"], label.to_lowercase());
        }
    }

    drop(poll);
    let _poll = restart();
    // A text that is not typed must be quoted back, as one that may or may not have been.
    let is_typed = |text: &String| rig.read("typed").lines().any(|line| line == text);
    let is_quoted = |text: &String| {
        let command = format!("echo {} $", text.split(' ').next().unwrap());
        rig.phone
            .with(&command)
            .iter()
            .any(|sent| sent.text.contains("will not be repeated"))
    };
    for text in &texts {
        within(120, text, || {
            (is_typed(text) || is_quoted(text)).then_some(())
        });
    }
    let log = rig.read("typed");
    let typed: Vec<&str> = log.lines().collect();
    for pane in &panes {
        let is_own = |line: &&str| line.ends_with(&format!(" {pane}"));
        let expected: Vec<&str> = texts
            .iter()
            .filter(|text| is_typed(text))
            .map(String::as_str)
            .filter(is_own)
            .collect();
        assert_eq!(
            typed.iter().copied().filter(is_own).collect::<Vec<_>>(),
            expected,
            "in order, and once each"
        );
    }
    assert!(
        typed
            .iter()
            .all(|line| texts.iter().any(|text| text == line)),
        "joined or misdirected: {log}"
    );
    assert!(
        texts.len() - typed.len() <= (kills + 1) * panes.len(),
        "only a text under way is in doubt"
    );
    assert!(!rig.holds(TOKEN));
    assert!(panes.iter().all(|pane| {
        !rig.run(&["ac-send", pane, "--run", "env"])
            .ok()
            .contains(TOKEN)
    }));
    println!(
        "{kills} kills; {} of {} texts typed, and the rest quoted back",
        typed.len(),
        texts.len()
    );
}

#[test]
fn a_long_run_stays_flat() {
    let rig = Rig::new();
    let (poll, turns) = (rig.poll(), size("EVENTS", 1000) / 20);
    let [prompt, ran, batch] = [
        "user-prompt-submit",
        "post-tool-use-bash",
        "post-tool-batch",
    ]
    .map(payload);
    let (mut agent, mut samples) = (rig.agent(), Vec::new());
    for turn in 1..=turns {
        let tell = |event| rig.hook(&agent, event).output().ok();
        tell(&prompt);
        let hook = rig.hook(&agent, &bash(&format!("turn-{turn}.")));
        rig.phone
            .tap(&rig.phone.card(&format!("turn-{turn}."), "Allow"), "Allow");
        assert_eq!(decision(hook)["behavior"], "allow");
        (0..8).for_each(|_| _ = (tell(&ran), tell(&batch)));
        tell(&stop("Done."));
        if turn % 10 == 0 {
            agent = rig.agent();
        }
        if turn % (turns / 10) == 0 {
            let descriptors = std::fs::read_dir(format!("/proc/{}/fd", poll.pid()))
                .unwrap()
                .count() as u64;
            let disk = rig
                .run(&["du", "-sk", &format!("../{STATE}")])
                .out
                .split('\t')
                .next()
                .unwrap()
                .parse()
                .unwrap();
            samples.push([
                poll.status("RssAnon"),
                descriptors,
                poll.status("Threads"),
                disk,
            ]);
        }
    }
    println!("KiB of memory, descriptors, threads, KiB of disk: {samples:?}");
    let [[memory, descriptors, threads, _], last] = [samples[1], samples[9]];
    let bounds = [memory + 8192, descriptors + 10, threads + 6, 64 << 10];
    assert!(
        last.iter().zip(bounds).all(|(used, bound)| *used <= bound),
        "{samples:?}"
    );
}

#[test]
#[ignore = "needs a mount namespace"]
fn a_full_or_read_only_disk_costs_the_agent_nothing() {
    let rig = Rig::new();
    let state = rig.home.join(STATE).display().to_string();
    std::fs::create_dir_all(&state).unwrap();
    rig.run(&[
        "mount",
        "-t",
        "tmpfs",
        "-o",
        "size=1m,mode=700",
        "none",
        &state,
    ])
    .ok();
    let (mut poll, agent, other) = (rig.poll(), rig.agent(), rig.agent());
    let waiting = rig.hook(&agent, &bash("make"));
    let card = rig.phone.card("make", "Allow");

    let is_refused = |cause: &str| {
        let hook = rig.hook(&other, &bash("unrecorded")).finish();
        assert_eq!((hook.code, hook.out + &hook.err), (0, String::new()));
        let refused = rig.run(&["ac-ctl", "away", "on"]);
        assert!(
            refused.code == 1 && refused.err.contains(cause),
            "{refused:?}"
        );
    };
    // It goes on, so as to take any room that `ac-poll` frees.
    let filler = rig.spawn(&[
        "sh",
        "-c",
        "while :; do printf %4096s >> $0/filler; done 2> /dev/null",
        &state,
    ]);
    poll.signal(Signal::SIGSTOP);
    until("a full disk", || {
        (rig.run(&["stat", "-fc", "%a", &state]).ok() == "0").then_some(())
    });
    is_refused("No space left");
    poll.signal(Signal::SIGCONT);
    assert!(rig.phone.sees("cannot write to its disk").is_loud());
    assert!(
        rig.run(&["ac-ctl", "status"])
            .ok()
            .contains("nothing can be recorded")
    );
    rig.phone.tap_as(OWNER, &card, "Allow");
    let polls = rig.phone.world().pollers;
    until("ac-poll to try again", || {
        (rig.phone.world().pollers > polls + 1).then_some(())
    });
    drop(filler);
    rig.run(&["rm", &format!("{state}/filler")]).ok();
    assert_eq!(
        decision(waiting)["behavior"],
        "allow",
        "the tap waited for room"
    );

    rig.run(&["mount", "--bind", "-o", "ro", &state, &state])
        .ok();
    is_refused("Read-only");
    rig.run(&["umount", "--lazy", &state]).ok();
    rig.phone.say("/status");
    assert!(rig.phone.sees("Mode: present").id > card.id && poll.is_running());
    rig.run(&["umount", "--lazy", &state]).ok();
}

#[test]
#[ignore = "needs faketime"]
fn hours_of_sleep_and_a_clock_set_back() {
    let rig = Rig::new();
    let pane = rig.shell("bash");
    let set_clock = |offset: &str| {
        rig.write("clock.new", offset);
        std::fs::rename(rig.home.join("clock.new"), rig.home.join("clock")).unwrap();
    };
    set_clock("+0");
    rig.set(
        "LD_PRELOAD",
        rig.run(&["faketime", "-f", "+0", "printenv", "LD_PRELOAD"])
            .ok(),
    );
    rig.set("FAKETIME_TIMESTAMP_FILE", rig.home.join("clock").display());
    [
        "FAKETIME_NO_CACHE",
        "FAKETIME_DONT_FAKE_MONOTONIC",
        "NO_FAKE_STAT",
    ]
    .iter()
    .for_each(|name| rig.set(name, 1));
    let (_poll, phone, agent) = (rig.poll(), &rig.phone, rig.agent());
    let hook = rig.hook(&agent, &bash("make"));
    let card = phone.card("make", "Allow");

    // A connection that died in the sleep, with a command waiting behind it.
    phone
        .world()
        .faults
        .push_back(("getUpdates", Fault::Hang(Duration::from_secs(600))));
    phone.say("/help");
    until("the dead poll", || {
        phone.world().faults.is_empty().then_some(())
    });
    phone.say("/away on");
    set_clock("+3h");
    assert!(
        phone
            .sees("Back in touch after 3h")
            .text
            .contains("still waiting: 1")
    );
    assert!(
        phone.card("/away on", "Send it").text.contains("3h")
            && rig.run(&["ac-ctl", "away"]).ok() == "off"
    );

    rig.run(&["ac-send", &pane, "true"]).ok();
    set_clock("-3h");
    assert_eq!(
        rig.run(&["ac-wait", &pane, "--timeout", "30"]).ok(),
        "prompt"
    );
    phone.tap(&card, "Allow");
    assert_eq!(decision(hook)["behavior"], "allow");
    rig.await_online();
}

#[test]
fn a_truncated_state_directory_starts_afresh() {
    let rig = Rig::new();
    let (pane, agent, state) = (rig.shell("bash"), rig.agent(), rig.home.join(STATE));
    drop(rig.poll());
    rig.run(&[
        "find",
        &state.to_string_lossy(),
        "-type",
        "f",
        "-exec",
        "truncate",
        "-s",
        "0",
        "{}",
        "+",
    ])
    .ok();
    let (_poll, hook) = (rig.poll(), rig.hook(&agent, &bash("make")));
    rig.phone.tap(&rig.phone.card("make", "Allow"), "Allow");
    assert_eq!(decision(hook)["behavior"], "allow");
    assert_eq!(rig.run(&["ac-send", &pane, "--run", "echo ok"]).ok(), "ok");
    rig.write(".local/state/ac-tools/format", "99");
    assert!(
        rig.run(&["ac-ls"]).err.contains("upgrade")
            && rig.hook(&agent, &bash("make")).finish().ok().is_empty()
    );
}
