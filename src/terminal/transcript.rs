//! Turns the bytes that a pane prints after Enter into the command's output.

use std::collections::VecDeque;
use std::ops::Range;

use super::relay::GAP;

const LONGEST_LINE: usize = 1 << 20;
const PROMPT_ROWS: usize = 8;

pub struct Transcript {
    parser: vte::Parser,
    page: Page,
}

#[derive(Default)]
struct Page {
    keep: usize,
    /// How many characters are kept, and about how many are in the lines that have ended.
    room: usize,
    size: usize,
    lines: VecDeque<Vec<char>>,
    dropped: usize,
    row: usize,
    column: usize,
    /// The echo of the command line is over.
    begun: bool,
    /// How many more rows may be the prompt and the command, which zsh can draw again after its mark.
    redrawn_rows: usize,
    /// Returns since the last control sequence. zsh ends each row of a command with one, and two returns.
    returns: Option<u8>,
    /// The shell brackets pastes at its prompt, which marks where a command starts and ends.
    marked: bool,
    /// Where the output ends, once the shell has come back.
    end: Option<(usize, usize)>,
    /// The shell says that it is back before it draws its prompt, as bash and fish do and zsh does not.
    ends_first: bool,
    /// A line that has just been padded with spaces and returned to, as it was then.
    padded: Option<Vec<char>>,
    /// zsh and fish end the output with a sign and a row of spaces, and then return to wipe the sign.
    mark: Option<(usize, usize)>,
    /// A full-screen program runs, whose drawing is not output.
    alternate: bool,
    saved_cursor: (usize, usize),
    /// Between `ESC k` and its terminator stands a window's name.
    is_in_title: bool,
}

impl Transcript {
    /// It keeps the last lines, or fewer if they are over `room` characters.
    pub fn new(keep: usize, room: usize) -> Self {
        // The extra lines are for a prompt that will be cut off the end.
        let page = Page {
            keep: keep.saturating_add(PROMPT_ROWS),
            room,
            lines: VecDeque::from([Vec::new()]),
            ..Page::default()
        };
        Self {
            parser: vte::Parser::new(),
            page,
        }
    }

    pub fn feed(&mut self, bytes: &[u8]) {
        self.parser.advance(&mut self.page, bytes);
    }

    pub fn has_begun(&self) -> bool {
        self.page.begun
    }

    pub fn is_marked(&self) -> bool {
        self.page.marked
    }

    pub fn has_ended(&self) -> bool {
        self.page.end.is_some()
    }

    /// Whether `output` leaves out the prompt that has followed.
    pub fn is_cut(&self) -> bool {
        self.page.cut().is_some()
    }

    pub fn is_full_screen(&self) -> bool {
        self.page.alternate
    }

    /// What stands on the cursor's line.
    pub fn open_line(&self) -> String {
        self.page.lines[self.page.row].iter().collect()
    }

    /// The text, and how many earlier lines were not kept. `whole` includes what came after the end mark.
    pub fn output(&self, whole: bool) -> (String, usize) {
        let page = &self.page;
        let end = page
            .cut()
            .filter(|_| !whole)
            .map(|(row, column)| (row.saturating_sub(page.dropped), column));
        let (last, column) = end.unwrap_or((usize::MAX, 0));
        let width = |row: usize| if row == last { column } else { usize::MAX };
        let kept = page
            .lines
            .iter()
            .enumerate()
            .take_while(|(row, _)| *row <= last);
        let lines: Vec<String> = kept
            .map(|(row, line)| line.iter().take(width(row)).collect())
            .collect();
        (lines.join("\n"), page.dropped)
    }
}

impl Page {
    fn restart(&mut self) {
        *self = Self {
            keep: self.keep,
            room: self.room,
            lines: VecDeque::from([Vec::new()]),
            begun: true,
            marked: self.marked,
            ends_first: self.ends_first,
            ..Self::default()
        };
    }

    fn line_feed(&mut self) {
        self.padded = None;
        self.row += 1;
        self.column = 0;
        if self.row == self.lines.len() {
            self.size += self.lines.back().map_or(0, Vec::len);
            self.lines.push_back(Vec::new());
        }

        let is_too_much = |page: &Self| page.size > page.room && page.row > 1 && page.end.is_none();
        while self.row > 0 && (self.lines.len() > self.keep || is_too_much(self)) {
            self.size = self
                .size
                .saturating_sub(self.lines.pop_front().map_or(0, |line| line.len()));
            self.dropped += 1;
            self.row -= 1;
        }
    }

    fn carriage_return(&mut self) {
        let padding = |line: &[char]| line.iter().rev().take_while(|c| **c == ' ').count();
        let line = &self.lines[self.row];
        let wipes = if self.ends_first {
            self.column == 2 && matches!(line[..], ['⏎' | '¶' | '~', ' ', ..])
        } else {
            self.column <= 2
        };
        if let Some(padded) = self.padded.take().filter(|_| wipes) {
            // zsh wipes with a space for each column of its sign, and fish with its sign and a space.
            let sign = line[..self.column.min(line.len())]
                .iter()
                .filter(|c| **c == ' ')
                .count();
            self.mark = Some((
                self.dropped + self.row,
                padded.len().saturating_sub(padding(&padded) + sign),
            ));
            self.lines[self.row] = padded;
            // The shell counts on the spaces wrapping, so what follows is on a line of its own.
            self.line_feed();
        } else if self.column == line.len() && padding(line) >= 10 {
            self.padded = Some(line.clone());
        }
        self.column = 0;
    }

    /// Where the output ends. With bracketed paste off, only zsh's sign tells.
    fn cut(&self) -> Option<(usize, usize)> {
        let is_sign = |(row, column): &(usize, usize)| {
            let line = row
                .checked_sub(self.dropped)
                .and_then(|row| self.lines.get(row));
            matches!(line.and_then(|line| line.get(*column)), Some('%' | '#'))
        };
        self.end
            .or(self.mark.filter(|mark| !self.marked && is_sign(mark)))
    }

    fn save_cursor(&mut self) {
        self.saved_cursor = (self.dropped + self.row, self.column);
    }

    fn restore_cursor(&mut self) {
        let (row, column) = self.saved_cursor;
        self.row = row.saturating_sub(self.dropped).min(self.lines.len() - 1);
        self.column = column;
    }

    /// Puts `spaces` in the place of the characters in `columns`, as far as the line has any.
    fn replace(&mut self, columns: Range<usize>, spaces: usize) {
        let line = &mut self.lines[self.row];
        if columns.start < line.len() && line.len() <= LONGEST_LINE {
            let end = columns.end.min(line.len());
            line.splice(columns.start..end, std::iter::repeat_n(' ', spaces));
        }
    }

    fn set_mode(&mut self, mode: u16, on: bool) {
        match (mode, on) {
            (2004, false) if !self.marked => {
                // bash ends the echoed line before this mark, and zsh after it, which may have drawn
                // several rows again for a transient prompt.
                self.begun &= self.column == 0 && self.lines[self.row].is_empty();
                (self.marked, self.ends_first) = (true, self.begun);
                if self.begun {
                    self.restart();
                }
            }
            // A multi-line command, or a program with its own editor: more is to come.
            (2004, false) => (self.end, self.mark) = (None, None),
            (2004, true) if !self.alternate => {
                let column = if self.ends_first { self.column } else { 0 };
                self.end = self.mark.or(Some((self.dropped + self.row, column)));
            }
            (47 | 1047 | 1049, _) => self.alternate = on,
            _ => {}
        }
    }
}

impl vte::Perform for Page {
    fn print(&mut self, c: char) {
        self.returns = None;
        if self.alternate || self.is_in_title || self.column > LONGEST_LINE {
            return;
        }
        let c = if self.column == LONGEST_LINE {
            '…'
        } else {
            c
        };
        let line = &mut self.lines[self.row];
        if line.len() <= self.column {
            line.resize(self.column + 1, ' ');
        }
        line[self.column] = c;
        self.column += 1;
    }

    fn execute(&mut self, byte: u8) {
        let returns = self.returns.take();
        match byte {
            _ if self.alternate || self.is_in_title => {}
            b'\n' if !self.begun => self.restart(),
            b'\n' if self.redrawn_rows > 0 && returns == Some(2) => {
                self.restart();
                self.redrawn_rows = 1;
            }
            b'\n' | 0x0b | 0x0c => {
                self.redrawn_rows = self.redrawn_rows.saturating_sub(1);
                self.line_feed();
            }
            b'\r' => {
                self.returns = returns.map(|count| count.saturating_add(1));
                self.carriage_return();
            }
            b'\t' => self.print('\t'),
            0x08 => self.column = self.column.saturating_sub(1),
            _ => {}
        }
    }

    /// What came before a gap no longer leads up to what follows it.
    fn osc_dispatch(&mut self, parameters: &[&[u8]], _: bool) {
        if let [code, lines] = parameters
            && *code == GAP.as_bytes()
        {
            let dropped = self.dropped
                + self.row
                + String::from_utf8_lossy(lines)
                    .parse::<usize>()
                    .unwrap_or(0)
                    .min(1 << 40);
            self.restart();
            self.dropped = dropped;
        }
    }

    fn esc_dispatch(&mut self, intermediates: &[u8], _: bool, byte: u8) {
        self.is_in_title = intermediates.is_empty() && byte == b'k';
        match (intermediates, byte) {
            _ if self.alternate => {}
            ([], b'7') => self.save_cursor(),
            ([], b'8') => self.restore_cursor(),
            ([], b'E') => self.execute(b'\n'),
            ([], b'M') => self.row = self.row.saturating_sub(1),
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
        let first = parameters
            .iter()
            .next()
            .and_then(|group| group.first().copied())
            .unwrap_or(0);
        let count = usize::from(first.max(1));
        let (column, span) = (self.column, count.min(1000));
        self.is_in_title = false;
        self.returns = matches!(action, 'K' | 'C').then_some(0);
        match (intermediates, action) {
            (b"?", 'h' | 'l') => self.set_mode(first, action == 'h'),
            _ if self.alternate => {}
            ([], 'K') if first == 2 => self.lines[self.row].clear(),
            ([], 'K') if first == 0 => self.lines[self.row].truncate(self.column),
            ([], 'K') => self.replace(0..column + 1, column + 1),
            ([], 'J') if self.marked && !self.begun => {
                self.restart();
                self.redrawn_rows = PROMPT_ROWS;
            }
            ([], 'J') if first == 0 && self.end.is_none() => {
                self.lines.truncate(self.row + 1);
                self.lines[self.row].truncate(column);
            }
            ([], 'P') => self.replace(column..column + span, 0),
            ([], 'X') => self.replace(column..column + span, span),
            ([], '@') => self.replace(column..column, span),
            ([], 's') => self.save_cursor(),
            ([], 'u') => self.restore_cursor(),
            ([], 'E') => {
                (self.row, self.column) = ((self.row + count).min(self.lines.len() - 1), 0)
            }
            ([], 'A') => self.row = self.row.saturating_sub(count),
            ([], 'B') => self.row = (self.row + count).min(self.lines.len() - 1),
            ([], 'F') => (self.row, self.column) = (self.row.saturating_sub(count), 0),
            ([], 'C') => self.column += count.min(1000),
            ([], 'D') => self.column = self.column.saturating_sub(count),
            ([], 'G' | '`') => self.column = count.min(1000) - 1,
            _ => {}
        }
    }
}
