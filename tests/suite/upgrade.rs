//! What 0.1.0 stored opens whole. See `fixtures/format-1/README.md`.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Instant;

use serde_json::{Value, json};

use crate::rig::{GROUP, OWNER, Rig, STATE, Sent, fixture, request, serve, until};
use crate::typing::HELD;

const OLD_HOME: &str = "/var/tmp/ac-tools/home";
const OLD_PROGRAMS: &str = "/var/tmp/ac-tools/prefix/bin";
const SHELL: &str = "s97761203a8c";
const CLAUDE: &str = "s83324522e2f";
const GEMINI_AT_LIMIT: &str = "s0330a90a80c";
const GEMINI_WITH_QUEUE: &str = "s143af5cb440";

fn files_under(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    paths
        .flat_map(|path| {
            if path.is_dir() {
                files_under(&path)
            } else {
                vec![path]
            }
        })
        .collect()
}

/// Copies the fixture into the rig's home, with each text in `renames` replaced.
fn restore(rig: &Rig, renames: &[(String, String)]) {
    let home = fixture("format-1/home");
    let renamed = |text: &str| {
        renames
            .iter()
            .fold(text.to_owned(), |text, (old, new)| text.replace(old, new))
    };
    for file in files_under(&home) {
        let text = renamed(&fs::read_to_string(&file).unwrap())
            .replace("http://127.0.0.1:37531", &rig.phone.url);
        rig.write(
            &renamed(file.strip_prefix(&home).unwrap().to_str().unwrap()),
            text,
        );
    }
}

/// The old machine, whose sessions' processes have been given live stand-ins.
fn upgraded() -> Rig {
    let rig = Rig::new();
    rig.stand_in(":", "echo $line >> ~/prompts; line=; box");
    let screen = |name: &str| {
        fixture(&format!("gemini/screens/{name}.ansi"))
            .display()
            .to_string()
    };
    rig.script("gemini", "clear; cat \"$SCREEN\"; read");
    let live = [
        (SHELL, rig.shell("bash")),
        (CLAUDE, rig.launch("claude").0),
        (
            GEMINI_AT_LIMIT,
            rig.launch(&format!(
                "SCREEN={} gemini",
                screen("limited--after-stop-w100")
            ))
            .0,
        ),
        (
            GEMINI_WITH_QUEUE,
            rig.launch(&format!(
                "SCREEN={} gemini",
                screen("permission--edit-w100")
            ))
            .0,
        ),
    ];
    let record = |path: PathBuf| serde_json::from_slice::<Value>(&fs::read(path).unwrap()).unwrap();
    let mut renames = vec![(OLD_HOME.to_owned(), rig.home.display().to_string())];
    for (old, pane) in live {
        let new = rig
            .sessions()
            .into_iter()
            .find(|session| session["pane"] == pane)
            .unwrap()["id"]
            .as_str()
            .unwrap()
            .to_owned();
        let process = |home: &Path, id: &str| {
            record(home.join(format!("{STATE}/sessions/{id}.json")))["process"].to_string()
        };
        renames.push((
            process(&fixture("format-1/home"), old),
            process(&rig.home, &new),
        ));
        renames.push((old.to_owned(), new));
    }
    // Queued text is kept for hours, and the fixture is older than that.
    let now = std::time::UNIX_EPOCH.elapsed().unwrap().as_millis();
    renames.push(("\"at\":1799080686074".to_owned(), format!("\"at\":{now}")));
    fs::remove_dir_all(rig.home.join(STATE)).unwrap();
    restore(&rig, &renames);
    rig.phone.world().resume_from(100, &[17]);
    rig
}

fn old_message(id: i64) -> Sent {
    let all: Vec<Value> =
        serde_json::from_slice(&fs::read(fixture("format-1/messages.json")).unwrap()).unwrap();
    let fields = all.into_iter().find(|message| message["id"] == id).unwrap();
    Sent {
        id,
        at: Instant::now(),
        text: String::new(),
        fields,
    }
}

#[test]
fn sessions_keep_their_numbers_names_memos_and_switches() {
    let rig = upgraded();
    let mut sessions = rig.sessions();
    sessions.sort_by_key(|session| session["number"].as_u64());
    let kept = |session: &Value| json!([session["number"], session["name"], session["memo"]]);
    let named: Vec<Value> = sessions.iter().map(kept).take(2).collect();
    assert_eq!(
        named,
        [
            json!([1, "build", "only for make"]),
            json!([3, "billing", "do not touch the schema"])
        ]
    );
    assert!(rig.run(&["ac-ls"]).ok().contains("clients shut out"));
    assert_eq!(rig.run(&["ac-ctl", "away"]).ok(), "on");
    let _poll = rig.poll();
    rig.phone.say("/agents");
    assert!(
        rig.phone
            .card("Agents", "#3 billing")
            .text
            .contains("muted")
    );
    assert!(!rig.has(&format!("{STATE}/damaged")));
}

#[test]
fn the_settings_and_the_journal_are_read() {
    let rig = upgraded();
    assert_eq!(
        rig.run(&["ac-ctl", "config", "get", "projects.api.auto_approve"])
            .ok(),
        "safe"
    );
    let old_entries = fs::read_to_string(fixture(&format!("format-1/home/{STATE}/journal.jsonl")))
        .unwrap()
        .lines()
        .count();
    assert!(rig.run(&["ac-ctl", "log", "--json"]).lines().len() >= old_entries);
}

#[test]
fn a_reply_to_an_old_message_reaches_its_session() {
    let rig = upgraded();
    let _poll = rig.poll();
    rig.phone.reply(&old_message(25), "hello again");
    until("the prompt", || {
        rig.read("prompts").contains("hello again").then_some(())
    });
}

#[test]
fn an_old_topic_still_leads_to_its_project() {
    let rig = upgraded();
    let _poll = rig.poll();
    rig.phone.say_in(GROUP, OWNER, Some(&json!(17)), "hello");
    rig.phone.card("Where should this go", "Start claude");
}

#[test]
fn an_old_pad_presses_nothing_and_shows_the_screen() {
    let rig = upgraded();
    let _poll = rig.poll();
    assert!(
        rig.phone
            .tap(&old_message(11), "Enter")
            .starts_with("Nothing was pressed")
    );
    rig.phone.card("#1 build", "Refresh");
}

#[test]
fn a_request_that_was_waiting_goes_back_to_its_dialog() {
    let rig = upgraded();
    let _poll = rig.poll();
    assert!(
        rig.phone
            .tap(&old_message(42), "Allow")
            .contains("Handed back to the terminal")
    );
}

#[test]
fn a_cancelled_resume_stays_cancelled() {
    let rig = upgraded();
    let stall = |record: &Value| record["turn"]["stall"]["resume"].clone();
    let id = rig
        .sessions()
        .into_iter()
        .find(|session| session["number"] == 5)
        .unwrap()["id"]
        .clone();
    let record = rig.read(&format!("{STATE}/sessions/{}.json", id.as_str().unwrap()));
    assert_eq!(stall(&serde_json::from_str(&record).unwrap()), "cancelled");
}

#[test]
fn queued_text_is_kept_and_is_quoted_if_its_agent_ends() {
    let rig = upgraded();
    let _poll = rig.poll();
    rig.run(&["ac-tab", "close", "7"]).ok();
    assert!(rig.phone.sees("SAY: afterwards").text.contains("has ended"));
}

#[test]
fn the_passphrase_still_releases_a_held_command() {
    let rig = upgraded();
    let _poll = rig.poll();
    rig.phone.say(&format!("/run 1 {HELD}"));
    rig.phone.sees("Send the passphrase");
    rig.phone.say("open sesame");
    rig.phone.sees("not found");
}

#[test]
fn the_api_token_still_works() {
    let rig = upgraded();
    let token: Value = serde_json::from_str(&rig.read(&format!("{STATE}/api-token.json"))).unwrap();
    let (_server, api) = serve(&rig);
    assert_eq!(api["token"], token);
    assert_eq!(request(&api, "GET /v1/templates", "", &json!({})).0, 200);
}

#[test]
fn an_older_poller_that_still_runs_is_not_disturbed() {
    let rig = upgraded();
    let lock = fs::File::open(rig.home.join(STATE).join("locks/poll")).unwrap();
    lock.lock().unwrap();
    assert!(rig.run(&["ac-ls"]).err.contains("Restart it"));
    assert_eq!(rig.read(&format!("{STATE}/format")).trim(), "1");
}

/// Receipts name their files by path, so this runs where the fixture was made.
#[test]
#[ignore = "needs a mount namespace"]
fn hooks_are_recognised_and_removed_to_the_byte() {
    let rig = Rig::new();
    restore(&rig, &[]);
    let programs = Path::new(env!("CARGO_BIN_EXE_ac-hook"))
        .parent()
        .unwrap()
        .display();
    let script = format!(
        "mount -t tmpfs none /mnt && mkdir /mnt/home && mount --bind ~ /mnt/home && mount -t tmpfs none /var/tmp &&
         mkdir -p {OLD_HOME} {OLD_PROGRAMS} && mount --bind /mnt/home {OLD_HOME} && mount --bind {programs} {OLD_PROGRAMS} &&
         export HOME={OLD_HOME} && {OLD_PROGRAMS}/ac-ctl hooks status --json && {OLD_PROGRAMS}/ac-ctl hooks uninstall"
    );
    let standings = rig
        .run(&["unshare", "--mount", "sh", "-c", &script])
        .lines();
    assert_eq!(
        standings
            .iter()
            .map(|hooks| hooks["status"].as_str().unwrap())
            .collect::<Vec<_>>(),
        [
            "installed",
            "stale",
            "stale",
            "stale",
            "not_installed",
            "not_installed"
        ]
    );
    assert_eq!(
        rig.read(".claude/settings.json"),
        "{\n\t\"cleanupPeriodDays\": 60\n}\n"
    );
    assert!(!rig.has(".codex/hooks.json"));
    assert!(!rig.has(".config/opencode/plugins/ac-tools.js"));
    assert!(!rig.read(".gemini/settings.json").contains("ac-hook"));
}
