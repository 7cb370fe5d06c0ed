//! A conversation's `events.jsonl`, which alone has the answer that ends a turn.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;
use std::time::Duration;

use serde_json::Value;

use crate::agent::payload::field;
use crate::clock::Deadline;

/// How much of its end is searched.
const END: u64 = 4 << 20;
/// It is written in batches, about 100 ms behind.
const TO_CATCH_UP: Duration = Duration::from_secs(1);

/// `stop` is the payload of the hook at the end of the turn.
pub fn last_answer(stop: &Value) -> Option<String> {
    let record = Path::new(field(stop, "transcriptPath"));
    record.parent().filter(|folder| folder.is_dir())?;
    Deadline::after(TO_CATCH_UP)
        .until(|| Ok(answer_before(record, stop)))
        .ok()?
}

/// `None` until the record has reached this very hook, since before that it ends with an earlier answer.
fn answer_before(record: &Path, stop: &Value) -> Option<String> {
    let mut file = File::open(record).ok()?;
    let start = file.metadata().ok()?.len().saturating_sub(END);
    file.seek(SeekFrom::Start(start)).ok()?;
    let mut end = Vec::new();
    file.take(END).read_to_end(&mut end).ok()?;
    let lines = end.rsplit(|byte| *byte == b'\n');
    let mut turn = lines
        .filter_map(|line| serde_json::from_slice::<Value>(line).ok())
        .take_while(|entry| entry["type"] != "user.message");
    turn.find(|entry| {
        entry["data"]["hookType"] == "agentStop"
            && entry["data"]["input"]["timestamp"] == stop["timestamp"]
    })?;
    let answer = turn.find(|entry| entry["type"] == "assistant.message");
    Some(field(&answer.unwrap_or_default()["data"], "content").to_owned())
}
