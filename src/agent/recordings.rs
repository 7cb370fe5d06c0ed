//! All that is read from each recorded screen and payload, against `fixtures/AGENT/*.snapshot`.
//! `UPDATE=1 cargo test recordings` writes those anew; read the diff before you commit it.

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};

use super::Agents;
use super::contract::Agent;
use crate::model::{Answer, Event, Reading, Screen};

fn check(kind: &str, describe: fn(&dyn Agent, &str) -> String) {
    for agent in Agents::default().all() {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR"))
            .join("fixtures")
            .join(agent.name())
            .join(kind);
        let mut files: Vec<PathBuf> = fs::read_dir(&folder)
            .unwrap()
            .map(|entry| entry.unwrap().path())
            .collect();
        files.sort();
        let entry = |file: &PathBuf| {
            format!(
                "# {}\n{}\n",
                file.file_stem().unwrap().display(),
                describe(agent, &fs::read_to_string(file).unwrap())
            )
        };
        let entries: Vec<String> = files.iter().map(entry).collect();
        let snapshot = folder.with_extension("snapshot");
        if std::env::var_os("UPDATE").is_some() {
            fs::write(&snapshot, entries.concat()).unwrap();
        }
        let kept = fs::read_to_string(&snapshot).unwrap();
        for entry in &entries {
            assert!(
                kept.contains(entry),
                "{} now reads as:\n{entry}",
                snapshot.display()
            );
        }
        assert_eq!(
            kept.len(),
            entries.concat().len(),
            "{} has more than is recorded",
            snapshot.display()
        );
    }
}

#[test]
fn every_screen_reads_as_it_did() {
    check("screens", |agent, capture| {
        let Reading {
            state,
            rule,
            dialog,
            input,
            trouble,
            resume,
            was_cut_short,
        } = agent.read(&Screen::parse(capture));
        let mut lines = format!(
            "{state} by {rule}, resume {resume:?}, cut short {was_cut_short}, trouble {trouble:?}\n"
        );
        if let Some(input) = input {
            writeln!(lines, "{input:?}").unwrap();
        }
        if let Some(mut dialog) = dialog {
            let choices = std::mem::take(&mut dialog.choices);
            writeln!(lines, "{dialog:?}").unwrap();
            for choice in choices {
                writeln!(lines, "  {choice:?}").unwrap();
            }
        }
        lines
    });
}

#[test]
fn every_payload_reads_as_it_did() {
    check("payloads", |agent, payload| {
        let payload = serde_json::from_str(payload).unwrap();
        let report = match agent.understand(&payload) {
            Ok(report) => report,
            Err(error) => return format!("not a hook's event: {error}\n"),
        };
        let mut lines = format!(
            "{:?}\nin {:?}, conversation {:?}\n",
            report.event, report.cwd, report.links.conversation
        );
        if let Event::Asks(prompt, _) = &report.event {
            writeln!(lines, "{:?} {:?}", report.directory, report.edits).unwrap();
            writeln!(lines, "head start {:?}", agent.head_start(&payload)).unwrap();
            for answer in [
                Answer::Allow,
                Answer::AllowSession,
                Answer::Deny(Some("no".into())),
            ] {
                if prompt.ask.check(&answer).is_ok() {
                    writeln!(
                        lines,
                        "  {answer:?} prints {}",
                        agent.reply(&payload, &answer)
                    )
                    .unwrap();
                }
            }
        }
        lines
    });
}
