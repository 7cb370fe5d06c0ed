//! A captured screen: rows of text and the style of each part.

use std::ops::Range;

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Color {
    #[default]
    Default,
    Indexed(u8),
    Rgb(u8, u8, u8),
}

impl Color {
    /// As programs draw a hint.
    pub fn is_grey(self) -> bool {
        match self {
            Self::Default => false,
            Self::Indexed(index) => matches!(index, 8 | 238..=248),
            Self::Rgb(red, green, blue) => {
                let (least, most) = (red.min(green).min(blue), red.max(green).max(blue));
                most - least < 32 && (64..184).contains(&most)
            }
        }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Style {
    pub foreground: Color,
    pub background: Color,
    pub bold: bool,
    pub dim: bool,
    pub underline: bool,
    pub inverse: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Row {
    pub text: String,
    /// The byte at which each style starts.
    changes: Vec<(usize, Style)>,
}

impl Row {
    pub fn style_at(&self, byte: usize) -> Style {
        self.changes
            .iter()
            .rfind(|(start, _)| *start <= byte)
            .map(|(_, style)| *style)
            .unwrap_or_default()
    }

    pub fn runs(&self) -> impl Iterator<Item = (Range<usize>, Style)> {
        let ends = self
            .changes
            .iter()
            .skip(1)
            .map(|(start, _)| *start)
            .chain([self.text.len()]);
        self.changes
            .iter()
            .zip(ends)
            .map(|((start, style), end)| (*start..end, *style))
    }

    pub fn cells(&self) -> impl Iterator<Item = (char, Style)> {
        self.runs()
            .flat_map(|(bytes, style)| self.text[bytes].chars().map(move |c| (c, style)))
    }

    pub fn push(&mut self, c: char, style: Style) {
        if self.changes.last().is_none_or(|(_, last)| *last != style) {
            self.changes.push((self.text.len(), style));
        }
        self.text.push(c);
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Screen {
    pub rows: Vec<Row>,
}

impl Screen {
    /// Reads lines with SGR sequences, as `capture-pane -e` prints them. Blank rows at the end are dropped.
    pub fn parse(capture: &str) -> Self {
        let mut reader = Reader::default();
        vte::Parser::new().advance(&mut reader, capture.as_bytes());
        let mut rows = reader.rows;
        rows.push(reader.row);
        while rows.last().is_some_and(|row| row.text.trim().is_empty()) {
            rows.pop();
        }
        Self { rows }
    }

    pub fn lines(&self) -> Vec<&str> {
        self.rows.iter().map(|row| row.text.trim_end()).collect()
    }

    pub fn text(&self) -> String {
        self.lines().join("\n")
    }

    pub fn last_line(&self) -> &str {
        self.rows.last().map_or("", |row| row.text.trim_end())
    }

    /// Its end with credentials hidden, to show with a refusal or a notice.
    pub fn tail(&self, lines: usize) -> String {
        super::text::last_lines(&super::secrets::mask(&self.text()), lines)
            .trim_matches('\n')
            .to_owned()
    }

    /// `mask` gets all rows at once, and must keep their lengths.
    pub fn masked(&self, mask: impl Fn(&str) -> String) -> Self {
        let redraw = |(row, masked): (&Row, &str)| {
            let mut redrawn = Row::default();
            let mut masked = masked.chars();
            for (c, style) in row.cells() {
                redrawn.push(masked.next().unwrap_or(c), style);
            }
            redrawn
        };
        let masked = mask(&self.text());
        Self {
            rows: self
                .rows
                .iter()
                .zip(masked.split('\n'))
                .map(redraw)
                .collect(),
        }
    }

    /// With its styles as SGR sequences again.
    pub fn ansi(&self) -> String {
        let color = |layer: u8, color: Color| match color {
            Color::Default => String::new(),
            Color::Indexed(index) => format!(";{layer};5;{index}"),
            Color::Rgb(red, green, blue) => format!(";{layer};2;{red};{green};{blue}"),
        };
        let draw = |row: &Row| {
            let runs = row.runs().map(|(bytes, style)| {
                let flags = [
                    (style.bold, ";1"),
                    (style.dim, ";2"),
                    (style.underline, ";4"),
                    (style.inverse, ";7"),
                ];
                let flags: String = flags
                    .iter()
                    .filter(|(on, _)| *on)
                    .map(|(_, code)| *code)
                    .collect();
                format!(
                    "\x1b[0{flags}{}{}m{}",
                    color(38, style.foreground),
                    color(48, style.background),
                    &row.text[bytes]
                )
            });
            runs.collect::<String>() + "\x1b[0m"
        };
        self.rows.iter().map(draw).collect::<Vec<_>>().join("\n")
    }

    /// Whether dim text could be told from typed text. iTerm2's captures have no styles.
    pub fn has_styles(&self) -> bool {
        self.rows
            .iter()
            .flat_map(|row| &row.changes)
            .any(|(_, style)| *style != Style::default())
    }
}

#[derive(Default)]
struct Reader {
    rows: Vec<Row>,
    row: Row,
    style: Style,
}

impl vte::Perform for Reader {
    fn print(&mut self, c: char) {
        self.row.push(c, self.style);
    }

    fn execute(&mut self, byte: u8) {
        match byte {
            b'\n' => self.rows.push(std::mem::take(&mut self.row)),
            b'\t' => self.print('\t'),
            _ => {}
        }
    }

    fn csi_dispatch(
        &mut self,
        parameters: &vte::Params,
        intermediates: &[u8],
        _: bool,
        action: char,
    ) {
        if action != 'm' || !intermediates.is_empty() {
            return;
        }
        let style = &mut self.style;
        let mut groups = parameters.iter();
        while let Some(group) = groups.next() {
            let code = group.first().map_or(0, |code| *code as u8);
            // A colour's numbers follow after colons, or else after semicolons.
            let mut color = || match group {
                [_] => extended(
                    &mut groups
                        .by_ref()
                        .map(|group| group.first().map_or(0, |code| *code as u8)),
                ),
                [_, 2, .., red, green, blue] => {
                    Some(Color::Rgb(*red as u8, *green as u8, *blue as u8))
                }
                _ => extended(&mut group.iter().skip(1).map(|code| *code as u8)),
            };
            match code {
                0 => *style = Style::default(),
                1 => style.bold = true,
                2 => style.dim = true,
                4 | 24 => style.underline = code == 4 && group.get(1) != Some(&0),
                7 | 27 => style.inverse = code == 7,
                22 => (style.bold, style.dim) = (false, false),
                30..=37 => style.foreground = Color::Indexed(code - 30),
                40..=47 => style.background = Color::Indexed(code - 40),
                90..=97 => style.foreground = Color::Indexed(code - 82),
                100..=107 => style.background = Color::Indexed(code - 92),
                38 => style.foreground = color().unwrap_or_default(),
                48 => style.background = color().unwrap_or_default(),
                58 => drop(color()),
                39 => style.foreground = Color::Default,
                49 => style.background = Color::Default,
                _ => {}
            }
        }
    }
}

fn extended(codes: &mut impl Iterator<Item = u8>) -> Option<Color> {
    match codes.next()? {
        5 => Some(Color::Indexed(codes.next()?)),
        _ => Some(Color::Rgb(codes.next()?, codes.next()?, codes.next()?)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_numbers_of_a_colour_are_no_styles() {
        let style = |codes: &str| Screen::parse(&format!("\x1b[{codes}mx")).rows[0].style_at(0);
        for codes in ["58;5;2", "58;2;1;2;7", "58:5:2", "58:2::1:2:7"] {
            assert_eq!(style(codes), Style::default(), "{codes}");
        }
        assert_eq!(style("38:2::1:2:3;1"), style("1;38;2;1;2;3"));
    }
}
