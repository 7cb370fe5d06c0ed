//! Situations on a real network. The tests check what happens in them, and the benchmark how soon.

use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::{GROUP, Network, OWNER, Rig, Running, Sent, payload, until, within};

pub fn asking(command: &str) -> Value {
    let mut request = payload("permission-request-bash-no-suggestions");
    request["tool_input"]["command"] = command.into();
    request
}

pub fn finishing(message: &str) -> Value {
    let mut event = payload("stop");
    event["last_assistant_message"] = message.into();
    event
}

/// With `ac-poll` in touch, and past what it says at its start.
pub fn on_real_network(chats: &[i64]) -> (Rig, Running) {
    let rig = Rig::new();
    rig.configure(&format!(
        "allowed_chat_ids = {chats:?}\nallowed_user_ids = [{OWNER}]\noffer_passphrase = false\n"
    ));
    let poll = rig.poll();
    until("the boards", || {
        (rig.phone.calls("pinChatMessage").len() >= chats.len()).then_some(())
    });
    rig.phone.world().network = Network::real();
    (rig, poll)
}

/// A request that comes while 2 MB are on their way: its card's delay, and whether it overtook them.
pub fn card_behind_an_upload() -> (Duration, bool) {
    let (rig, _poll) = on_real_network(&[OWNER]);
    let agents = [rig.agent(), rig.agent()];
    let mut write = payload("permission-request-write");
    write["tool_input"]["content"] = "a line of twenty b\n".repeat(100_000).into();
    let _writing = rig.hook(&agents[0], &write);
    rig.phone.card("on its way", "Deny");
    std::thread::sleep(Duration::from_secs(2));
    let asked = Instant::now();
    let _asking = rig.hook(&agents[1], &asking("make"));
    let card = rig.phone.card("make", "Allow");
    (card.at - asked, rig.phone.calls("sendDocument").is_empty())
}

pub struct Crowd {
    pub hooks: Vec<Running>,
    /// The message that tells of all twenty.
    pub card: Sent,
    pub took: Duration,
    _agents: [Running; 20],
}

pub fn twenty_requests(rig: &Rig) -> Crowd {
    let agents = [(); 20].map(|()| rig.agent());
    let asked = Instant::now();
    let hooks = agents
        .iter()
        .enumerate()
        .map(|(index, agent)| rig.hook(agent, &asking(&format!("job-{index}."))))
        .collect();
    let card = rig.phone.card("20 requests wait", "Next");
    Crowd {
        hooks,
        took: asked.elapsed(),
        card,
        _agents: agents,
    }
}

pub struct Outage {
    /// What came afterwards, but for the board.
    pub messages: Vec<Sent>,
    pub error_took: Duration,
}

/// Ten agents finish six turns each while the network is down, and then one fails.
pub fn sixty_turns_in_an_outage() -> Outage {
    let (rig, _poll) = on_real_network(&[OWNER]);
    rig.away();
    rig.phone.set_outage(true);
    until("the outage to show", || {
        rig.run(&["ac-ctl", "status"])
            .out
            .contains("not in touch")
            .then_some(())
    });
    // Without it, the hook would hold each turn open for a reply.
    rig.run(&["ac-ctl", "away", "off"]).ok();
    let agents = [(); 10].map(|()| rig.agent());
    for turn in 1..=6 {
        for agent in &agents {
            rig.hook(agent, &finishing(&format!("Turn {turn}.")))
                .finish()
                .ok();
        }
    }
    rig.hook(&agents[3], &payload("stop-failure-server-error"))
        .finish()
        .ok();
    rig.away();
    rig.phone.set_outage(false);
    within(90, "the last answers", || {
        (rig.phone.with("Turn 6.").len() == 10 && rig.stored("notices") == 0).then_some(())
    });
    let messages = rig.phone.with("");
    let error = messages
        .iter()
        .find(|sent| sent.text.contains('🛑'))
        .unwrap()
        .at;
    let back = until("a poll", || rig.phone.world().network.back_at);
    Outage {
        error_took: error.saturating_duration_since(back),
        messages,
    }
}

/// In MiB, after 60 MB of output, a 55 MB diff and answers of 2 MB.
pub fn peak_memory() -> u64 {
    let rig = Rig::new();
    rig.write("project/big.txt", "");
    rig.commit();
    rig.write(
        "project/big.txt",
        format!("{}\n", "word ".repeat(100_000)).repeat(120),
    );
    let (_pane, poll) = (rig.shell("bash"), rig.poll());
    rig.phone.say("/run 1 cat big.txt");
    within(300, "the output", || rig.phone.calls("sendDocument").pop());
    rig.phone.say("/diff 1");
    rig.phone.sees("too much to send");
    for agent in [(); 3].map(|()| rig.agent()) {
        rig.hook(&agent, &finishing(&"A **long** answer.\n".repeat(110_000)))
            .finish()
            .ok();
    }
    within(300, "the answers", || {
        (rig.phone.calls("sendDocument").len() == 4).then_some(())
    });
    poll.status("VmHWM") / 1024
}

/// In MiB, with three files of 40 MB asked for at once.
pub fn peak_with_files() -> u64 {
    let rig = Rig::new();
    rig.write("project/big.bin", vec![0; 40 << 20]);
    let (_pane, poll) = (rig.shell("bash"), rig.poll());
    (0..3).for_each(|_| _ = rig.phone.say("/get 1 big.bin"));
    within(120, "the files", || {
        (rig.phone.calls("sendDocument").len() == 3).then_some(())
    });
    poll.status("VmHWM") / 1024
}

/// In MiB, once `start` has set `yes` going in pane 1 and it has run for a while.
pub fn growth_of_tmux(rig: &Rig, seconds: u64, start: impl FnOnce()) -> u64 {
    let server = rig.tmux(&["display", "-p", "#{pid}"]);
    let size = || {
        let status = std::fs::read_to_string(format!("/proc/{server}/status")).unwrap();
        let line = status
            .lines()
            .find(|line| line.starts_with("VmHWM"))
            .unwrap();
        line.split_whitespace()
            .nth(1)
            .unwrap()
            .parse::<u64>()
            .unwrap()
    };
    let before = size();
    start();
    std::thread::sleep(Duration::from_secs(seconds));
    (size() - before) / 1024
}

pub const NOISY: &str = "yes $(printf %0200d 0)";

pub fn growth_with_the_chat_down(seconds: u64) -> u64 {
    let rig = Rig::new();
    let (pane, _poll) = (rig.shell("bash"), rig.poll());
    growth_of_tmux(&rig, seconds, || {
        rig.phone.say(&format!("/run 1 {NOISY}"));
        rig.await_state(&pane, "running");
        rig.phone.set_outage(true);
    })
}

pub fn is_in_group(sent: &Sent) -> bool {
    sent.fields["chat_id"] == json!(GROUP)
}
