//! Times every command and every chat, MCP and REST verb through the real binaries, beside the peers.
//!
//! `cargo bench` runs it all. `cargo bench -- hooks verbs network watching` picks parts, and `PANES=1,50` the sizes.

#[path = "../../tests/rig/mod.rs"]
mod rig;

mod hooks;
mod network;
mod table;
mod verbs;
mod watching;

use std::path::{Path, PathBuf};
use std::process::Command;

/// The folder with ccgram and cc-safety-net, which the first run fetches.
fn peers() -> PathBuf {
    let fetched = Command::new(rig::fixture("../tests/tools"))
        .arg("peers")
        .output()
        .unwrap();
    assert!(
        fetched.status.success(),
        "{}",
        String::from_utf8_lossy(&fetched.stderr)
    );
    Path::new(String::from_utf8_lossy(&fetched.stdout).trim()).join("peers")
}

/// Starts this program again in namespaces of its own, unless it is in them.
fn leave_the_network() {
    if std::env::var_os("ISOLATED").is_none() {
        let again = Command::new(rig::fixture("../tests/isolated"))
            .args(std::env::args())
            .env("ISOLATED", "1")
            .status();
        std::process::exit(again.unwrap().code().unwrap_or(1));
    }
}

fn main() {
    let parts: Vec<String> = std::env::args()
        .skip(1)
        .filter(|word| !word.starts_with('-'))
        .collect();
    let is_wanted = |part: &str| parts.is_empty() || parts.iter().any(|wanted| wanted == part);
    let sizes = std::env::var("PANES").unwrap_or("1,50,500".into());
    let sizes: Vec<usize> = sizes
        .split(',')
        .map(|count| count.parse().unwrap())
        .collect();
    let peers = peers();
    // From here on there is no network but loopback, for the peers as for us.
    leave_the_network();
    if is_wanted("hooks") {
        hooks::measure(&peers);
    }
    if is_wanted("verbs") {
        table::by_size("Median, ms", &sizes, verbs::measure);
    }
    if is_wanted("network") {
        network::measure(&peers);
    }
    if is_wanted("watching") {
        table::by_size("Agents being watched", &sizes, |table, count| {
            watching::measure(table, count, &peers)
        });
    }
}
