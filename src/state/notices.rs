use super::{Store, Table};
use crate::model::{News, Notice, Result, SessionId, Time, random_hex};

/// With `ac-poll` stopped nobody takes notices away, so the oldest give way.
const MOST: usize = 500;

impl Store {
    /// Keyed so that the oldest sorts first.
    pub fn notices(&self) -> Table<Notice> {
        self.table("notices")
    }

    pub fn notify(&self, session: Option<&SessionId>, news: News) -> Result<String> {
        let (table, at) = (self.notices(), Time::now());
        let order = std::time::UNIX_EPOCH
            .elapsed()
            .unwrap_or_default()
            .as_micros();
        let key = format!("{order:018}-{}", random_hex(2)?);
        table.put(
            &key,
            &Notice {
                at,
                session: session.cloned(),
                news,
            },
        )?;
        // Counting on one call in sixteen bounds the folder at a sixteenth of the cost.
        if key.ends_with('0') {
            table
                .keys()
                .iter()
                .rev()
                .skip(MOST)
                .for_each(|old| _ = table.remove(old));
        }
        self.nudge();
        Ok(key)
    }
}
