//! Whether a shell's command line shows the text that was typed there. A plug-in can rewrite a
//! paste, and someone at the desk can type beside it.

use crate::model::{Row, Screen, Style, text};

/// A shorter command fits any screen that is worth reading.
const FEW_LINES: usize = 8;
const FEW_BYTES: usize = 1000;

/// `before` ends with the bare prompt.
pub fn shows(before: &Screen, now: &Screen, typed: &str) -> bool {
    let cells = cells(now);
    let shown: Vec<u8> = cells.iter().map(|cell| cell.byte).collect();
    let pieces = pieces(typed);
    let Some((last, earlier)) = pieces.split_last() else {
        return now != before;
    };
    let is_whole = |at: usize| {
        let end = cells[at + last.len() - 1];
        let is_open_end = !typed.trim_end().ends_with(|c: char| c.is_ascii());
        (is_open_end || is_only_hint_after(&now.rows[end.row], end.offset + 1))
            && match start_of(earlier, &cells, &shown, at) {
                Some(start) => {
                    let is_new = end.row + 1 == now.rows.len()
                        || cells[start].row >= prompt_row(before, now);
                    is_new
                        && follows_prompt(before, now, cells[start], typed)
                        && !has_lost_tab(&now.rows[cells[start].row..], typed)
                }
                None => false,
            }
    };
    let mut ends = (0..(shown.len() + 1).saturating_sub(last.len())).rev();
    now != before
        && (ends.any(|at| shown[at..].starts_with(last.as_bytes()) && is_whole(at))
            || shows_scrolled(now, typed))
}

/// Whether the screen shows it with backslashes that it does not have, as zsh quotes a URL.
pub fn shows_quoted(now: &Screen, typed: &str) -> bool {
    let shown = text::squeeze(&now.text());
    let bare = shown.replace('\\', "");
    pieces(typed)
        .iter()
        .any(|piece| !shown.contains(piece) && bare.contains(&piece.replace('\\', "")))
}

/// Whether the last row is no longer the prompt, and has the end of the text.
pub fn may_hold(before: &Screen, now: &Screen, typed: &str) -> bool {
    let (row, typed) = (text::squeeze(now.last_line()), text::squeeze(typed));
    let end = &typed[typed.floor_char_boundary(typed.len().saturating_sub(8))..];
    now.last_line() != before.last_line() && row.contains(end)
}

/// Line editors draw such a command in ways that say nothing about it.
pub fn is_taller_than(screen: &Screen, typed: &str) -> bool {
    typed.lines().count() > screen.rows.len().max(FEW_LINES)
        || typed.len() > screen.text().len().max(FEW_BYTES)
}

#[derive(Clone, Copy)]
struct Cell {
    byte: u8,
    row: usize,
    offset: usize,
}

/// White space is left out, since a line can wrap anywhere and a tab has any width.
fn cells(screen: &Screen) -> Vec<Cell> {
    let mut cells = Vec::new();
    for (row, line) in screen.rows.iter().enumerate() {
        let written = line.text.bytes().enumerate();
        cells.extend(
            written
                .filter(|(_, byte)| byte.is_ascii_graphic())
                .map(|(offset, byte)| Cell { byte, row, offset }),
        );
    }
    cells
}

/// The runs that must stand unbroken. A second prompt can come between two lines, and how other
/// characters than ASCII are drawn depends on the locale.
fn pieces(typed: &str) -> Vec<String> {
    typed
        .split(|c: char| c == '\n' || !c.is_ascii())
        .map(text::squeeze)
        .filter(|piece| !piece.is_empty())
        .collect()
}

/// Where the pieces start, if they stand in order before `end` with nothing added to them.
fn start_of(pieces: &[String], cells: &[Cell], shown: &[u8], end: usize) -> Option<usize> {
    pieces.iter().rev().try_fold(end, |end, piece| {
        let at = shown[..end]
            .windows(piece.len())
            .rposition(|window| window == piece.as_bytes())?;
        // Between two of them stands a right prompt, which ends its row, or a character's code.
        let is_apart = match shown[at + piece.len()..end] {
            [] => true,
            [.., b'\\'] => false,
            [.., b'>' | b'0'..=b'9' | b'?'] => true,
            _ => cells[end - 1].row < cells[end].row,
        };
        is_apart.then_some(at)
    })
}

/// fish 3 drops a tab, which joins the words around it.
fn has_lost_tab(rows: &[Row], typed: &str) -> bool {
    typed.split([' ', '\n']).any(|word| {
        let joined = word.replace('\t', "");
        word.trim_matches('\t').contains('\t') && rows.iter().any(|row| row.text.contains(&joined))
    })
}

/// An editor that scrolls sideways shows the end of a long line, and a `<` for the rest.
fn shows_scrolled(now: &Screen, typed: &str) -> bool {
    let end = now.last_line().strip_prefix('<').map(text::squeeze);
    end.is_some_and(|end| !end.is_empty() && text::squeeze(typed).ends_with(&end))
}

/// The row to which the prompt has scrolled. The same words above it are an earlier command.
fn prompt_row(before: &Screen, now: &Screen) -> usize {
    let (old, new) = (before.lines(), now.lines());
    let above = &old[..old.len().saturating_sub(1)];
    (0..above.len())
        .find(|scrolled| new.starts_with(&above[*scrolled..]))
        .map_or(0, |scrolled| above.len() - scrolled)
}

fn follows_prompt(before: &Screen, now: &Screen, start: Cell, typed: &str) -> bool {
    let lead = now.rows[start.row].text[..start.offset].trim_end();
    let prompt = before.last_line();
    if !typed.trim_start().starts_with(|c: char| c.is_ascii()) {
        return true;
    }
    // What follows the left prompt on its row is a right one.
    lead.is_empty()
        || prompt
            .strip_prefix(lead)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with(' '))
}

/// A suggestion from history has a style of its own, and a right prompt stands apart.
fn is_only_hint_after(row: &Row, offset: usize) -> bool {
    let rest = row.text[offset..].trim_end();
    let next = offset + rest.len() - rest.trim_start().len();
    let is_plain = row.runs().all(|(_, style)| style == Style::default());
    rest.is_empty()
        || rest.starts_with("  ")
        || (!is_plain && row.style_at(next) != Style::default())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(before: &str, now: &str, typed: &str) -> bool {
        shows(&Screen::parse(before), &Screen::parse(now), typed)
    }

    #[test]
    fn the_line_is_found_among_what_shells_draw_around_it() {
        for (before, now, typed) in [
            ("$", "$ ls -l", "ls -l"),
            ("$", "$ echo a\nb", "echo ab"),
            ("$", "$ ls\x1b[90m -la", "ls"),
            ("❯      12:00", "❯ a    12:00\n  b", "a\nb"),
            ("x\n$", "x\n$ git\nadd  commit", "git"),
            ("top 1\n$", "top 2\n$ ls", "ls"),
            ("$", "$ echo caf<00e9>; ls", "echo café; ls"),
            ("$", "$ echo é", "echo é"),
        ] {
            assert!(check(before, now, typed), "{now}");
        }
    }

    #[test]
    fn another_line_is_not_taken_for_it() {
        for (before, now, typed) in [
            ("$", "$ echo h://a\\; b", "echo h://a; b"),
            ("$", "$ echo h://é\\; b", "echo h://é; b"),
            ("$", "$ sudo ls", "ls"),
            ("$", "$ rm a b", "rm a"),
            ("$", "$ rm", "rm a"),
            ("$", "$ rm ab", "rm a\tb"),
            ("$", "$ a\nfile b", "a\n\tb"),
            ("$ a; b\n$", "$ a; b\n$ a\\; b", "a; b"),
            ("$ ls\n$", "$ ls\n$", "ls"),
        ] {
            assert!(!check(before, now, typed), "{now}");
        }
    }
}
