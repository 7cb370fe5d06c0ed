//! Opens the state directory, and brings an older format up to date.

use std::fs;
use std::path::Path;
use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};

use super::files;
use super::store::{LockName, Store};
use crate::model::{
    Aim, Caller, Failure, Intent, News, Notice, Outcome, Queued, Result, SessionId, Stage, Text,
    Time,
};

const FORMAT: &str = "2";

pub fn open(root: &Path) -> Result<Store> {
    let store = Store::at(root);
    match format_of(root).as_str() {
        FORMAT => {}
        "" => mark(root)?,
        "1" => upgrade(&store)?,
        other => {
            return Failure::Failed.err(format!(
                "{} has format {other}, and this version reads format {FORMAT}; upgrade ac-tools",
                root.display()
            ));
        }
    }
    Ok(store)
}

fn format_of(root: &Path) -> String {
    fs::read_to_string(root.join("format"))
        .unwrap_or_default()
        .trim()
        .to_owned()
}

fn mark(root: &Path) -> Result<()> {
    files::write(&root.join("format"), format!("{FORMAT}\n").as_bytes())
}

/// Each step can be repeated, and the mark comes last, so a kill in the middle loses nothing.
fn upgrade(store: &Store) -> Result<()> {
    let _alone = files::lock(store.root(), "upgrade", Duration::from_secs(10))?;
    if format_of(store.root()) == FORMAT {
        return Ok(());
    }
    // An older ac-poll would take the new records for damaged ones, and write over them.
    let Ok(_no_poller) = store.lock(LockName::Poller, Duration::ZERO) else {
        return ask_for_restart(store);
    };
    for name in ["sessions", "ended"] {
        let table = store.table::<Value>(name);
        for key in table.keys() {
            if let Some(record) = table
                .read(&key)?
                .filter(|record| record.get("state").is_some())
            {
                table.put(key, &upgraded_session(record))?;
            }
        }
    }
    upgrade_queued(store)?;
    upgrade_ledgers(store)?;
    // Their waiters speak the older protocol. Each dialog gets a new card from the screen.
    for request in store.requests() {
        store.close_request(&request, Outcome::Released, None);
    }
    store.slot::<bool>("restart-asked").clear();
    mark(store.root())
}

fn ask_for_restart(store: &Store) -> Result<()> {
    let request = format!(
        "ac-tools has been upgraded, and the older ac-poll (pid {}) is still running. Restart it: \
         `systemctl --user restart ac-poll`, `launchctl kickstart -k gui/$UID/ac-tools.ac-poll`, or by hand",
        store.health().get().pid
    );
    let asked = store.slot::<bool>("restart-asked");
    if !asked.get() {
        store.notify(&Notice::new(News::Error(request.clone()), Time::now()))?;
        asked.put(&true)?;
    }
    Failure::Failed.err(request)
}

/// Format 1 kept a session's state in flat fields.
fn upgraded_session(mut old: Value) -> Value {
    let given = |fields: Value| -> Value {
        let fields = fields.as_object().into_iter().flatten();
        Value::Object(
            fields
                .filter(|(_, value)| !value.is_null())
                .map(|(k, v)| (k.clone(), v.clone()))
                .collect(),
        )
    };
    old["inputs"] = given(json!({"handed": old["handed"], "unproved": old["unproved"]}));
    if old["agent"].is_null() {
        old["shell"] = given(json!({
            "state": old["state"], "since": old["since"], "sent": old["sent"],
            "bare_prompt": old["bare_prompt"], "question": old["question"],
        }));
    } else {
        let phase = match old["state"].as_str().unwrap_or_default() {
            "working" | "permission" | "question" => "working",
            "error" => "failed",
            same @ ("idle" | "done" | "stuck" | "limited") => same,
            _ => "starting",
        };
        old["turn"] = given(json!({
            "phase": phase, "phase_at": old["since"], "since": old["since"],
            "announced": matches!(phase, "done" | "failed").then_some(0),
            "conversation": old["links"]["conversation"], "heard": old["heard"]["at"], "sent": old["sent"],
            "stall": old["stall"], "resumes": old["resumes"], "continues": old["continues"], "replies": old["replies"],
        }));
    }
    if let Some(fields) = old.as_object_mut() {
        fields.remove("state");
    }
    old
}

/// Format 1 had a file for each text, whose sender was checked as it was queued.
fn upgrade_queued(store: &Store) -> Result<()> {
    #[derive(serde::Serialize, Deserialize)]
    struct Old {
        session: SessionId,
        text: Text,
        at: Time,
        automatic: bool,
    }
    let table = store.table::<Old>("queued");
    for key in table.keys() {
        // An automatic "continue" does not say which turn it was for.
        if let Some(old) = table.read(&key)?.filter(|old| !old.automatic) {
            store.enqueue(Queued {
                key: key.clone(),
                intent: Intent {
                    by: Caller::Desk,
                    aim: Aim::at(&old.session),
                    act: old.text,
                },
                at: old.at,
                stage: Stage::Deferred,
                wants_output: false,
                context: None,
            })?;
        }
        table.remove(key);
    }
    Ok(())
}

/// Format 1 kept only the time of an update that was being acted on.
fn upgrade_ledgers(store: &Store) -> Result<()> {
    let top = store.table::<Value>("");
    for key in top.keys().iter().filter(|key| key.starts_with("updates-")) {
        let Some(ledger) = top.read(key)? else {
            continue;
        };
        let Some(unfinished) = ledger["unfinished"].as_object() else {
            continue;
        };
        let started = unfinished.iter().map(|(id, at)| {
            (
                id.clone(),
                json!({"at": at, "quote": "(a message or a tap)"}),
            )
        });
        top.put(
            key,
            &json!({"seen": ledger["seen"], "started": Value::Object(started.collect())}),
        )?;
    }
    Ok(())
}
