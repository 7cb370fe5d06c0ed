//! What bash's `PROMPT_COMMAND` prints comes before the mark that ends a command's output.

/// How many rows above a prompt can be part of it.
const MOST_ROWS: usize = 5;

/// Whether the output ends with a row like one that stood above each earlier prompt.
pub fn may_end(output: &str, screen_before: &str) -> bool {
    let outline = |row: &str| -> String {
        let letters = row
            .chars()
            .filter(|c| !c.is_whitespace() && !c.is_ascii_digit());
        letters.take(2).collect()
    };
    let last = output.lines().last().unwrap_or_default();
    let is_alike = |row: &&str| {
        outline(row) == outline(last) && row.trim().is_empty() == last.trim().is_empty()
    };
    let rows: Vec<&str> = screen_before.lines().collect();
    let mut prompts = (0..rows.len()).filter(|row| {
        rows.last()
            .is_some_and(|prompt| rows[*row].starts_with(prompt))
    });
    prompts.all(|row| {
        rows[row.saturating_sub(MOST_ROWS)..row]
            .iter()
            .any(is_alike)
    })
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
