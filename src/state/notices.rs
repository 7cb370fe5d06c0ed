//! What is on its way to the owner.

use std::collections::BTreeMap;
use std::time::Duration;

use super::bell::Topic;
use super::files;
use super::store::Store;
use super::table::Table;
use crate::model::{
    Failure, Gist, Headline, News, Notice, Receipt, Result, Tally, random_hex, successors,
};

/// Past this many, news that is outdated is merged here, without waiting for the courier.
const MERGED_FROM: usize = 500;
/// Past this many, a script's message is refused, and the oldest other news is only counted.
const MOST: usize = 5000;

/// A key by which the oldest sorts first.
fn next_key() -> Result<String> {
    let order = std::time::UNIX_EPOCH
        .elapsed()
        .unwrap_or_default()
        .as_micros();
    Ok(format!("{order:018}-{}", random_hex(2)?))
}

impl Store {
    pub fn notices(&self) -> Table<Notice> {
        self.table("notices")
    }

    pub fn receipts(&self) -> Table<Receipt> {
        self.table("deliveries")
    }

    /// The messages of turns whose end is not certain yet.
    pub fn answers(&self) -> Table<String> {
        self.table("answers")
    }

    pub fn notify(&self, notice: &Notice) -> Result<()> {
        let key = next_key()?;
        let table = self.notices();
        if matches!(notice.news, News::Message { .. }) && table.keys().len() >= MOST {
            return Failure::Refused.err(format!(
                "{MOST} messages are already waiting for the phone, which is out of reach"
            ));
        }
        table.put(&key, notice)?;
        // Counting on one call in sixteen bounds the folder at a sixteenth of the cost.
        if key.ends_with('0') && table.keys().len() > MERGED_FROM {
            self.merge_notices();
        }
        self.nudge(&[Topic::News]);
        Ok(())
    }

    fn merge_notices(&self) {
        let Ok(_alone) = files::lock(self.root(), "notices", Duration::ZERO) else {
            return;
        };
        let table = self.notices();
        let read = |key: String| table.get(&key).map(|notice| (key, Headline::of(&notice)));
        let all: Vec<(String, Headline)> = table.keys().into_iter().filter_map(read).collect();
        let mut successors =
            successors(&all.iter().map(|(_, headline)| headline).collect::<Vec<_>>());
        let kept: Vec<usize> = (0..all.len())
            .filter(|index| successors[*index].is_none())
            .collect();
        let of_sessions = kept
            .iter()
            .filter(|index| !matches!(all[**index].1.gist, Gist::Message { .. }));
        for index in of_sessions
            .take(kept.len().saturating_sub(MOST))
            .filter(|index| Some(*index) != kept.last())
        {
            successors[*index] = kept.last().copied();
        }
        let mut tallies: BTreeMap<usize, Tally> = BTreeMap::new();
        for (index, (key, headline)) in all.iter().enumerate() {
            let Some(successor) = successors[index].filter(|_| table.remove(key)) else {
                continue;
            };
            let tally = tallies.remove(&index).unwrap_or_default() + headline.tally;
            let sum = tallies.entry(successor).or_default();
            *sum = *sum + tally;
        }
        for (index, tally) in tallies {
            if let Some(mut notice) = table.get(&all[index].0) {
                notice.stands_for = notice.stands_for + tally;
                let _ = table.put(&all[index].0, &notice);
            }
        }
    }

    /// With its file. Says whether it is gone.
    pub fn remove_notice(&self, key: &str) -> bool {
        if let Some(notice) = self.notices().get(key) {
            self.remove_enclosure(&notice);
        }
        self.notices().remove(key) || !self.notices().has(key)
    }

    pub fn remove_enclosure(&self, notice: &Notice) {
        if let News::Message {
            file: Some(copy), ..
        } = &notice.news
            && self.is_in_outbox(copy)
        {
            let _ = std::fs::remove_file(copy)
                .and_then(|()| copy.parent().map_or(Ok(()), std::fs::remove_dir));
        }
    }

    pub fn add_receipt(&self, receipt: &Receipt) -> Result<()> {
        self.receipts().put(next_key()?, receipt)?;
        self.nudge(&[Topic::Receipts]);
        Ok(())
    }
}
