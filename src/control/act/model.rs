//! A seeded model test. The real `perform`, `advance` and `Turn` run against a simulated agent,
//! while hooks, screens, taps, desk keys, timers and kills interleave. It holds that:
//!
//! - nothing is pressed unless its expectation is true;
//! - no outcome is claimed without its proof;
//! - a session's input keeps its order, and none is lost in silence;
//! - each turn is announced once.
//!
//! `MODEL_RUNS=100000` runs more seeds. `tests/mutants` shows that it fails without each check.

mod agent;
mod owner;
mod world;

#[test]
fn no_interleaving_breaks_a_promise() {
    let runs = std::env::var("MODEL_RUNS").map_or(1000, |runs| runs.parse().unwrap());
    let mut tally = owner::Tally::new();
    for seed in 0..runs {
        owner::Owner::new(seed, &mut tally).live();
    }
    // A model in which nothing ever happens would hold every promise.
    let seen: Vec<_> = tally.keys().copied().collect();
    let expected = [
        "answer refused",
        "answer taken",
        "continued",
        "deferred",
        "in doubt",
        "interrupted",
        "key pressed",
        "key refused",
        "other conversation",
        "submitted",
    ];
    assert_eq!(seen, expected, "{tally:?}");
}
