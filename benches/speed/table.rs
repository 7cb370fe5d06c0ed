//! Timing, and Markdown tables of the results.

use std::time::{Duration, Instant};

pub fn timed<T>(work: impl FnOnce() -> T) -> Duration {
    let started = Instant::now();
    work();
    started.elapsed()
}

/// In milliseconds.
pub fn median(times: impl IntoIterator<Item = Duration>) -> f64 {
    let mut times: Vec<Duration> = times.into_iter().collect();
    times.sort();
    times[times.len() / 2].as_secs_f64() * 1000.0
}

#[derive(Default)]
pub struct Table {
    rows: Vec<(String, Vec<String>)>,
}

impl Table {
    /// Adds a cell to the row with that name.
    pub fn put(&mut self, name: &str, cell: String) {
        eprintln!("{name}: {cell}");
        match self.rows.iter_mut().find(|(known, _)| known == name) {
            Some((_, cells)) => cells.push(cell),
            None => self.rows.push((name.into(), vec![cell])),
        }
    }

    pub fn time(&mut self, name: &str, runs: usize, once: impl FnMut(usize) -> Duration) {
        let millis = median((0..runs).map(once));
        self.put(name, format!("{millis:.*}", usize::from(millis < 10.0)));
    }

    pub fn print(&self, headings: &[String]) {
        println!(
            "\n| {} |\n|---|{}",
            headings.join(" | "),
            "--:|".repeat(headings.len() - 1)
        );
        self.rows
            .iter()
            .for_each(|(name, cells)| println!("| {name} | {} |", cells.join(" | ")));
    }
}

pub fn by_size(title: &str, sizes: &[usize], measure: impl Fn(&mut Table, usize)) {
    let mut table = Table::default();
    sizes.iter().for_each(|count| measure(&mut table, *count));
    table.print(
        &[title.to_owned()]
            .into_iter()
            .chain(sizes.iter().map(usize::to_string))
            .collect::<Vec<_>>(),
    );
}
