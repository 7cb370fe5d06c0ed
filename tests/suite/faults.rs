//! A seeded campaign: `ac-poll` is killed at random while the Bot API misbehaves. `ROUNDS=20` makes it 1,000 requests.

use std::time::Duration;

use crate::cards::{bash, decision};
use crate::rig::{Fault, OWNER, Rig, TOKEN, start, within};

#[test]
fn no_request_is_lost_and_none_is_answered_wrongly() {
    let (rig, mut random) = (Rig::new(), fastrand::Rng::with_seed(8));
    let rounds = std::env::var("ROUNDS").map_or(1, |rounds| rounds.parse().unwrap());
    let agents: Vec<_> = (0..50).map(|_| rig.agent()).collect();
    let restart = || start(rig.command(&["ac-poll"]).env("AC_BOT_TOKEN", TOKEN), b"");
    let (mut poll, faults) = (
        restart(),
        [
            Fault::Hang(Duration::from_millis(200)),
            Fault::Reset,
            Fault::Garbage,
            Fault::TooMany(1),
            Fault::Conflict,
            Fault::Redeliver,
        ],
    );
    for round in 0..rounds {
        let name = |index: usize| format!("job-{round}-{index}.");
        let hooks: Vec<_> =
            agents.iter().enumerate().map(|(index, agent)| rig.hook(agent, &bash(&name(index)))).collect();
        for (index, mut hook) in hooks.into_iter().enumerate() {
            let (label, mut tapped) = (if random.bool() { "Allow" } else { "Deny" }, None::<std::time::Instant>);
            if random.u8(..4) == 0 {
                rig.phone.world().faults.push_back((
                    ["getUpdates", "sendMessage", "edit"][random.usize(..3)],
                    faults[random.usize(..faults.len())],
                ));
            }
            assert!(hook.is_running(), "{} was answered by nobody", name(index));
            within(90, &name(index), || {
                // A tap that a crash swallowed is made again, as the owner would.
                if let Some(card) = rig.phone.with(&name(index)).into_iter().find(|card| !card.labels().is_empty())
                    && tapped.is_none_or(|at| at.elapsed().as_secs() >= 1)
                {
                    rig.phone.tap_as(OWNER, &card, label);
                    if tapped.replace(std::time::Instant::now()).is_none() && random.u8(..5) == 0 {
                        std::thread::sleep(Duration::from_micros(random.u64(..8000)));
                        poll.signal(nix::sys::signal::Signal::SIGKILL);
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
    assert_eq!(rig.run(&["grep", "-rqF", TOKEN, &rig.home.to_string_lossy()]).code, 1);
}

#[test]
fn a_truncated_state_directory_starts_afresh() {
    let rig = Rig::new();
    let (pane, agent, state) = (rig.shell("bash"), rig.agent(), rig.home.join(".local/state/ac-tools"));
    drop(rig.poll());
    rig.run(&["find", &state.to_string_lossy(), "-type", "f", "-exec", "truncate", "-s", "0", "{}", "+"]).ok();
    let (_poll, hook) = (rig.poll(), rig.hook(&agent, &bash("make")));
    rig.phone.tap(&rig.phone.card("make", "Allow"), "Allow");
    assert_eq!(decision(hook)["behavior"], "allow");
    assert_eq!(rig.run(&["ac-send", &pane, "--run", "echo ok"]).ok(), "ok");
    rig.write(".local/state/ac-tools/format", "2");
    assert!(rig.run(&["ac-ls"]).err.contains("upgrade") && rig.hook(&agent, &bash("make")).finish().ok().is_empty());
}
