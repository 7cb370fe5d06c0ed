use std::ops::Range;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Format {
    Bold,
    Italic,
    Struck,
    Code,
    /// With its language, which may be empty.
    Block(String),
    Link(String),
    Quote,
}

/// Offsets count UTF-16 units, as Telegram's do.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Span {
    pub range: Range<usize>,
    pub format: Format,
}

/// Text with its formatting kept beside it, so that nothing a user wrote ever needs escaping.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Rich {
    text: String,
    units: usize,
    spans: Vec<Span>,
}

impl Rich {
    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn units(&self) -> usize {
        self.units
    }

    pub fn spans(&self) -> &[Span] {
        &self.spans
    }

    pub fn push(&mut self, text: &str) {
        self.text.push_str(text);
        self.units += text.encode_utf16().count();
    }

    /// Formats all that was pushed since the text was `start` units long.
    pub fn format_from(&mut self, start: usize, format: Format) {
        if start < self.units {
            self.spans.push(Span {
                range: start..self.units,
                format,
            });
        }
    }

    pub fn plain(mut self, text: impl AsRef<str>) -> Self {
        self.push(text.as_ref());
        self
    }

    pub fn styled(mut self, text: impl AsRef<str>, format: Format) -> Self {
        let start = self.units;
        self.push(text.as_ref());
        self.format_from(start, format);
        self
    }

    pub fn bold(self, text: impl AsRef<str>) -> Self {
        self.styled(text, Format::Bold)
    }

    pub fn code(self, text: impl AsRef<str>) -> Self {
        self.styled(text, Format::Code)
    }

    pub fn line(self, text: impl AsRef<str>) -> Self {
        self.plain("\n").plain(text)
    }

    /// Fixed-width text that starts on a line of its own.
    pub fn block(self, text: impl AsRef<str>, language: &str) -> Self {
        self.plain("\n").styled(
            text.as_ref().trim_end_matches('\n').replace('\t', "    "),
            Format::Block(language.to_owned()),
        )
    }

    pub fn join(mut self, other: Self) -> Self {
        let moved = |span: Span| Span {
            range: span.range.start + self.units..span.range.end + self.units,
            ..span
        };
        let spans: Vec<Span> = other.spans.into_iter().map(moved).collect();
        self.spans.extend(spans);
        self.plain(other.text)
    }

    /// `mask` must keep the length of the text.
    pub fn masked(&self, mask: impl Fn(&str) -> String) -> Self {
        Self {
            text: mask(&self.text),
            units: self.units,
            spans: self.spans.clone(),
        }
    }

    /// The first `units` units or a little less, ending at a line's end if there is one near.
    pub fn start(&self, units: usize) -> Self {
        self.piece(&self.text[..cut(&self.text, units)], 0)
    }

    /// `text`, which starts `start` units in, with the formats that cover it.
    fn piece(&self, text: &str, start: usize) -> Self {
        let mut piece = Self::from(text);
        let end = start + piece.units;
        let covering = self
            .spans
            .iter()
            .filter(|span| span.range.start < end && span.range.end > start);
        let within =
            |span: &Span| span.range.start.max(start) - start..span.range.end.min(end) - start;
        piece.spans = covering
            .map(|span| Span {
                range: within(span),
                format: span.format.clone(),
            })
            .collect();
        piece
    }

    /// Pieces of at most `units` units and about `spans` spans that together are the whole, cut at line ends
    /// where possible.
    pub fn split(&self, units: usize, spans: usize) -> Vec<Self> {
        let mut starts: Vec<usize> = self.spans.iter().map(|span| span.range.start).collect();
        starts.sort_unstable();
        let (mut pieces, mut rest, mut start) = (Vec::new(), self.text.as_str(), 0);
        while !rest.is_empty() {
            let crowded = starts.get(starts.partition_point(|at| *at <= start) + spans);
            let room = crowded.map_or(units, |at| units.min(at - start));
            let (text, after) = rest.split_at(cut(rest, room));
            let piece = self.piece(text, start);
            (rest, start) = (after, start + piece.units);
            pieces.push(piece);
        }
        pieces
    }
}

/// The byte at which to end a piece of at most `room` units. It takes at least one character.
fn cut(text: &str, room: usize) -> usize {
    let mut used = 0;
    let full = text.char_indices().find(|(at, c)| {
        used += c.len_utf16();
        used > room && *at > 0
    });
    let Some((limit, _)) = full else {
        return text.len();
    };
    let after = |gap: char| {
        text[..limit]
            .rfind(gap)
            .map(|at| at + 1)
            .filter(|at| *at > limit / 2)
    };
    after('\n').or_else(|| after(' ')).unwrap_or(limit)
}

impl<T: AsRef<str>> From<T> for Rich {
    fn from(text: T) -> Self {
        Self::default().plain(text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn splitting_keeps_every_character_and_its_format() {
        let mut random = fastrand::Rng::with_seed(1);
        let bold = |rich: &Rich| -> Vec<u16> {
            let units: Vec<u16> = rich.text.encode_utf16().collect();
            rich.spans
                .iter()
                .flat_map(|span| units[span.range.clone()].to_vec())
                .collect()
        };
        for _ in 0..300 {
            let mut whole = Rich::default();
            for _ in 0..random.usize(1..80) {
                let word = ["a", "é", "😀", " ", "\n", "word"][random.usize(..6)]
                    .repeat(random.usize(1..9));
                whole = if random.bool() {
                    whole.bold(word)
                } else {
                    whole.plain(word)
                };
            }
            let (units, spans) = (random.usize(2..60), random.usize(1..9));
            let pieces = whole.split(units, spans);
            assert!(
                pieces
                    .iter()
                    .all(|piece| piece.units <= units && piece.spans.len() <= spans + 1)
            );
            assert_eq!(
                pieces.iter().map(Rich::text).collect::<String>(),
                whole.text
            );
            assert_eq!(
                pieces.iter().flat_map(bold).collect::<Vec<_>>(),
                bold(&whole)
            );
        }
    }
}
