//! What bash's `PROMPT_COMMAND` prints comes before the mark that ends a command's output.

/// How many rows above a prompt can be part of it.
const MOST_ROWS: usize = 5;

/// Whether the output ends with a row like one that stood above the prompt before.
pub fn may_end(output: &str, screen_before: &str) -> bool {
    let outline = |row: &str| -> String {
        let letters = row
            .chars()
            .filter(|c| !c.is_whitespace() && !c.is_ascii_digit());
        letters.take(2).collect()
    };
    let last = output.lines().last().unwrap_or_default();
    let mut above = screen_before.lines().rev().skip(1).take(MOST_ROWS);
    above
        .any(|row| outline(row) == outline(last) && row.trim().is_empty() == last.trim().is_empty())
}

/// `printed` is what an empty line gave.
pub fn cut<'a>(output: &'a str, printed: &str) -> &'a str {
    let rows = printed.split_inclusive('\n').count();
    let tail: usize = output
        .split_inclusive('\n')
        .rev()
        .take(rows)
        .map(str::len)
        .sum();
    let start = output.len() - tail;
    // Output that ends with no line end shares its last row. A number there may be a clock.
    let first = output[start..].lines().next().unwrap_or_default();
    let own = printed.lines().next().unwrap_or_default();
    let fixed = own
        .split(|c: char| c.is_ascii_digit())
        .next()
        .unwrap_or_default();
    let shared = match first.find(fixed) {
        Some(at) if !fixed.is_empty() => at,
        _ if own.is_empty() => first.len(),
        _ => 0,
    };
    &output[..start + shared]
}
