//! What is on its way to the owner.

use super::bell::Topic;
use super::store::Store;
use super::table::Table;
use crate::model::{News, Notice, Receipt, Result, random_hex};

/// With `ac-poll` stopped nobody takes notices away, so the oldest give way.
const MOST: usize = 500;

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
        table.put(&key, notice)?;
        // Counting on one call in sixteen bounds the folder at a sixteenth of the cost.
        if key.ends_with('0') {
            for old in table.keys().iter().rev().skip(MOST) {
                self.remove_notice(old);
            }
        }
        self.nudge(&[Topic::News]);
        Ok(())
    }

    /// With its file. Says whether it is gone.
    pub fn remove_notice(&self, key: &str) -> bool {
        if let Some(News::Message {
            file: Some(copy), ..
        }) = self.notices().get(key).map(|notice| notice.news)
            && self.is_in_outbox(&copy)
        {
            let _ = std::fs::remove_file(&copy)
                .and_then(|()| copy.parent().map_or(Ok(()), std::fs::remove_dir));
        }
        self.notices().remove(key) || !self.notices().has(key)
    }

    pub fn add_receipt(&self, receipt: &Receipt) -> Result<()> {
        self.receipts().put(next_key()?, receipt)?;
        self.nudge(&[Topic::Receipts]);
        Ok(())
    }
}
