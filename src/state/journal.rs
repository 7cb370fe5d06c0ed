//! Who did what and when, in two files of bounded size.

use std::fs;
use std::io::{self, Write};

use super::Store;
use crate::model::{Entry, Logged, Outcome, RequestId, Session, Time, mask, text};

const FILES: [&str; 2] = ["journal.1.jsonl", "journal.jsonl"];
const ROTATE_AT: u64 = 1 << 20;

impl Store {
    /// Never fails: the deed matters more than its record.
    pub fn log(&self, session: Option<&Session>, what: Logged) {
        let _ = self.append(&Entry {
            at: Time::now(),
            session: session.map(Session::label),
            what,
        });
    }

    pub fn log_problem(&self, message: impl std::fmt::Display) {
        self.log(
            None,
            Logged::Problem {
                message: text::brief(&mask(&message.to_string()), 500),
            },
        );
    }

    fn append(&self, entry: &Entry) -> io::Result<()> {
        let [older, newer] = FILES.map(|name| self.root.join(name));
        let mut line = serde_json::to_vec(entry)?;
        line.push(b'\n');
        let mut file = super::private().append(true).open(&newer)?;
        file.write_all(&line)?;
        let is_full = || fs::metadata(&newer).is_ok_and(|now| now.len() > ROTATE_AT);
        if is_full()
            && let Ok(_lock) = self.lock_named("journal", std::time::Duration::ZERO)
            && is_full()
        {
            fs::rename(&newer, older)?;
        }
        Ok(())
    }

    fn journal_text(&self, name: &str) -> String {
        String::from_utf8_lossy(&fs::read(self.root.join(name)).unwrap_or_default()).into_owned()
    }

    /// Oldest first.
    pub fn journal(&self) -> Vec<Entry> {
        let text = FILES.map(|name| self.journal_text(name)).concat();
        text.lines()
            .filter_map(|line| serde_json::from_str(line).ok())
            .collect()
    }

    /// How a request ended, and who ended it.
    pub fn outcome(&self, id: &RequestId) -> Option<(Outcome, Option<String>)> {
        self.closing(id).map(|(_, outcome, by)| (outcome, by))
    }

    pub fn outcome_age(&self, id: &RequestId) -> Option<std::time::Duration> {
        self.closing(id).map(|(at, ..)| at.elapsed())
    }

    fn closing(&self, id: &RequestId) -> Option<(Time, Outcome, Option<String>)> {
        FILES.iter().rev().find_map(|name| {
            let text = self.journal_text(name);
            let naming = text.lines().rev().filter(|line| line.contains(&id.0));
            naming
                .filter_map(|line| serde_json::from_str(line).ok())
                .find_map(|entry: Entry| match entry.what {
                    Logged::Closed {
                        request,
                        outcome,
                        by,
                    } if request == *id => Some((entry.at, outcome, by)),
                    _ => None,
                })
        })
    }
}
