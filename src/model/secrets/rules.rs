//! All that finds a secret with no knowledge of its value.

use std::ops::Range;

use super::masking::Masking;
use super::{assigned, commands, logins, random, shapes};

pub fn by_rules(text: &str, masking: Masking) -> Vec<Range<usize>> {
    let mut found = shapes::find(text);
    found.extend(assigned::find(text, masking));
    found.extend(commands::find(text, masking));
    found.extend(logins::find(text, masking));
    found.extend(random::find(text, masking));
    found
}
