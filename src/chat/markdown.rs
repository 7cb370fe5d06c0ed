//! An agent's Markdown as text with formats. Whatever does not parse stays as it was written.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};
use unicode_width::UnicodeWidthStr;

use crate::model::{Format, Rich, mask, text};

#[derive(Default)]
struct Writer {
    rich: Rich,
    /// For each open tag, where it started and what it makes of its text.
    open: Vec<(usize, Option<Format>)>,
    /// The next number of each open list.
    lists: Vec<Option<u64>>,
    table: Option<Vec<Vec<String>>>,
    /// Line ends that are owed if more text comes.
    gap: usize,
    after_bullet: bool,
}

pub fn render(markdown: &str) -> Rich {
    let mut writer = Writer::default();
    let source = text::visible(&markdown.replace("\r\n", "\n"));
    let mut events = Parser::new_ext(
        &source,
        Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH,
    )
    .into_offset_iter();
    let mut definitions: Vec<_> = events
        .reference_definitions()
        .iter()
        .map(|(_, link)| link.span.clone())
        .collect();
    while let Some((event, range)) = events.next() {
        match event {
            Event::Start(tag) if would_lose_text(&tag, &source, range.clone()) => {
                writer.as_written(&tag, &source[range.clone()]);
                events.find(|(event, ended)| *event == Event::End(tag.to_end()) && *ended == range);
            }
            event => writer.take(event),
        }
    }
    definitions.sort_by_key(|span| span.start);
    definitions
        .into_iter()
        .for_each(|span| writer.write(&format!("{}\n", &source[span])));
    writer.rich
}

/// Markdown drops a row's extra cells, and takes the stars of `a/*.o b/*.o` and the lines of `__init__` for formats.
fn would_lose_text(tag: &Tag, source: &str, range: Range<usize>) -> bool {
    let (before, written, after) = (
        &source[..range.start],
        &source[range.clone()],
        &source[range.end..],
    );
    let in_word = |c: char| c.is_ascii_alphanumeric() || c == '/';
    let cells = |row: &str| {
        row.replace("\\|", "")
            .trim()
            .trim_matches('|')
            .matches('|')
            .count()
    };
    match tag {
        Tag::Table(columns) => written.lines().any(|row| cells(row) >= columns.len()),
        Tag::Emphasis | Tag::Strong | Tag::Strikethrough => {
            written.starts_with("__")
                || before.ends_with(in_word)
                || after.trim_start_matches('.').starts_with(in_word)
        }
        Tag::Link { title, .. } | Tag::Image { title, .. } => !title.is_empty(),
        _ => false,
    }
}

impl Writer {
    fn take(&mut self, event: Event) {
        match event {
            Event::Start(tag) => self.start(tag),
            Event::End(tag) => self.end(tag),
            Event::Code(code) => {
                self.write("");
                let start = self.rich.units();
                self.write(&code);
                // Telegram does not combine code with other formats.
                if self
                    .open
                    .iter()
                    .all(|(_, format)| matches!(format, None | Some(Format::Quote)))
                {
                    self.rich.format_from(start, Format::Code);
                }
            }
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => self.write(&text),
            Event::SoftBreak | Event::HardBreak => self.write("\n"),
            Event::Rule => {
                self.write("———");
                self.gap = 2;
            }
            _ => {}
        }
    }

    fn as_written(&mut self, tag: &Tag, source: &str) {
        if matches!(tag, Tag::Table(_)) {
            self.start(Tag::CodeBlock(CodeBlockKind::Indented));
            self.write(source);
            self.end(TagEnd::CodeBlock);
        } else {
            self.write(source);
        }
    }

    fn write(&mut self, text: &str) {
        if let Some(cell) = self
            .table
            .as_mut()
            .and_then(|rows| rows.last_mut()?.last_mut())
        {
            return cell.push_str(text);
        }
        let gap = std::mem::take(&mut self.gap);
        if self.rich.units() > 0 && !self.after_bullet {
            self.rich.push(&"\n".repeat(gap));
        }
        let kept = text.trim_end_matches('\n');
        self.after_bullet &= text.is_empty();
        self.gap = text.len() - kept.len();
        self.rich.push(&kept.replace('\t', "    "));
    }

    fn start(&mut self, tag: Tag) {
        let is_open = |format: &Format| {
            self.open
                .iter()
                .rev()
                .take(32)
                .any(|(_, open)| open.as_ref() == Some(format))
        };
        let format = match &tag {
            Tag::Heading { .. } | Tag::Strong => Some(Format::Bold),
            Tag::Emphasis => Some(Format::Italic),
            Tag::Strikethrough => Some(Format::Struck),
            Tag::BlockQuote(_) => Some(Format::Quote),
            Tag::CodeBlock(CodeBlockKind::Fenced(info)) => Some(Format::Block(
                info.chars()
                    .take_while(char::is_ascii_alphanumeric)
                    .take(20)
                    .collect(),
            )),
            Tag::CodeBlock(CodeBlockKind::Indented) | Tag::Table(_) => {
                Some(Format::Block(String::new()))
            }
            Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. } => {
                Some(Format::Link(dest_url.to_string()))
            }
            _ => None,
        };
        let format = format.filter(|format| !is_open(format));
        match tag {
            Tag::List(first) => self.lists.push(first),
            Tag::Item => {
                let number = self
                    .lists
                    .last_mut()
                    .and_then(Option::as_mut)
                    .map(|next| std::mem::replace(next, *next + 1));
                let bullet = number.map_or("• ".into(), |number| format!("{number}. "));
                (self.gap, self.after_bullet) = (self.gap.max(1), false);
                self.write(&("  ".repeat(self.lists.len().clamp(1, 8) - 1) + &bullet));
                self.after_bullet = true;
            }
            Tag::CodeBlock(_) | Tag::Table(_) => self.gap = self.gap.max(1),
            _ => {}
        }
        if format.is_some() {
            self.write("");
        }
        match (tag, &mut self.table) {
            (Tag::Table(_), table) => *table = Some(Vec::new()),
            (Tag::TableHead | Tag::TableRow, Some(rows)) => rows.push(Vec::new()),
            (Tag::TableCell, Some(rows)) => rows
                .last_mut()
                .into_iter()
                .for_each(|row| row.push(String::new())),
            _ => {}
        }
        self.open.push((self.rich.units(), format));
    }

    fn end(&mut self, tag: TagEnd) {
        if let Some(rows) = self.table.take_if(|_| tag == TagEnd::Table) {
            self.write(&aligned(&rows));
        }
        match self.open.pop() {
            // Telegram drops a link that is not to the web, and a credential in one could not be masked.
            Some((_, Some(Format::Link(url))))
                if self.table.is_some()
                    || !is_web_address(&url)
                    || url.len() > 400
                    || mask(&url) != url =>
            {
                self.write(&format!(" ({url})"));
            }
            Some((start, Some(format))) => self.rich.format_from(start, format),
            _ => {}
        }
        match tag {
            TagEnd::List(_) => {
                self.lists.pop();
                self.gap = if self.lists.is_empty() { 2 } else { 1 };
            }
            TagEnd::Paragraph
            | TagEnd::Heading(_)
            | TagEnd::CodeBlock
            | TagEnd::Table
            | TagEnd::HtmlBlock => self.gap = 2,
            _ => {}
        }
    }
}

fn aligned(rows: &[Vec<String>]) -> String {
    let width = |column: usize| {
        rows.iter()
            .filter_map(|row| row.get(column))
            .map(|cell| cell.width())
            .max()
            .unwrap_or(0)
            .min(40)
    };
    let widths: Vec<usize> = (0..rows.first().map_or(0, Vec::len)).map(width).collect();
    let line = |row: &Vec<String>| {
        let cells = row.iter().zip(&widths).map(|(cell, width)| {
            format!("{cell}{}", " ".repeat(width.saturating_sub(cell.width())))
        });
        cells.collect::<Vec<_>>().join(" │ ").trim_end().to_owned()
    };
    rows.iter().map(line).collect::<Vec<_>>().join("\n")
}

/// Telegram refuses a whole message for one link whose host has no dot.
fn is_web_address(url: &str) -> bool {
    let rest = url.strip_prefix("https://").or(url.strip_prefix("http://"));
    let host = rest.and_then(|rest| rest.split(['/', ':', '?', '#']).next());
    host.is_some_and(|host| host.contains('.') && host.split('.').all(|part| !part.is_empty()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn structure_becomes_text_and_formats() {
        let rich = render(
            "# 😀 Done\n\nSee `a.rs` and [b](src/b.rs).\n\n1. one\n   - **two**\n\n```sh\nls\n\npwd\n```\n\n| a | bb |\n|-|-|\n| ccc | d |",
        );
        assert_eq!(
            rich.text(),
            "😀 Done\n\nSee a.rs and b (src/b.rs).\n\n1. one\n  • two\n\nls\n\npwd\n\na   │ bb\nccc │ d"
        );
        let units: Vec<u16> = rich.text().encode_utf16().collect();
        let formatted: Vec<String> = rich
            .spans()
            .iter()
            .map(|span| String::from_utf16(&units[span.range.clone()]).unwrap())
            .collect();
        assert_eq!(
            formatted,
            ["😀 Done", "a.rs", "two", "ls\n\npwd", "a   │ bb\nccc │ d"]
        );
    }

    #[test]
    fn broken_markdown_loses_nothing() {
        for text in [
            "**open `tick <Vec<T>> [x](",
            "rm build/*.o dist/*.o",
            "pkg/__init__.py and 2*3*4",
            "| a | b |\n|-|-|\n| list | `ps | grep old` |",
            "Later.\n\n[TODO]: fix-later",
        ] {
            assert_eq!(render(text).text(), text);
        }
    }
}
