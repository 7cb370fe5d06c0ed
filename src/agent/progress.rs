use crate::model::{Digest, Screen};

/// The words on screen, leaving out lines that tick, spin or rotate while nothing happens.
pub fn substance(screen: &Screen) -> Digest {
    let has_timer = |line: &str| {
        let mut words = line.split(|c: char| !c.is_alphanumeric());
        words.any(|word| {
            word.strip_suffix(['s', 'm'])
                .is_some_and(|count| count.parse::<u32>().is_ok())
        })
    };
    let lines = screen.lines().into_iter().filter(|line| {
        !(line.contains('…')
            || line.contains("Tip:")
            || (line.contains(['(', '[', '·']) && has_timer(line)))
    });
    Digest::of(&[&lines
        .flat_map(str::chars)
        .filter(|c| c.is_alphanumeric())
        .collect::<String>()])
}
