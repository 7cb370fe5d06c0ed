//! Undoes what a phone does to text: it turns marks into entities, and dashes and quotes into finer ones.

use serde::Deserialize;

#[derive(Debug, Clone, Deserialize)]
pub struct Entity {
    #[serde(rename = "type")]
    pub kind: String,
    pub offset: usize,
    pub length: usize,
    pub url: Option<String>,
    pub language: Option<String>,
}

/// Who is to read the text.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reader {
    /// With every mark, and its punctuation as it came.
    Agent,
    /// Code is literal, and has no marks.
    Shell,
    /// The same, with the backticks of code within a line.
    ShellWithBackticks,
}

impl Entity {
    fn end(&self) -> usize {
        self.offset.saturating_add(self.length)
    }

    fn is_code(&self) -> bool {
        matches!(&*self.kind, "code" | "pre")
    }

    fn marks(&self, reader: Reader) -> Option<(String, String)> {
        let mark = match &*self.kind {
            "bold" => "**",
            "italic" => "__",
            "strikethrough" => "~~",
            "spoiler" => "||",
            "code" if reader != Reader::Shell => "`",
            "pre" if reader == Reader::Agent => {
                return Some((
                    format!("```{}\n", self.language.as_deref().unwrap_or_default()),
                    "\n```".into(),
                ));
            }
            _ => {
                return self
                    .url
                    .as_ref()
                    .filter(|_| reader == Reader::Agent)
                    .map(|url| (String::new(), format!(" ({url})")));
            }
        };
        Some((mark.to_owned(), mark.to_owned()))
    }
}

pub fn restore(text: &str, entities: &[Entity], reader: Reader) -> String {
    // Marks in front of a command would make it none.
    let hides_command =
        |entity: &Entity| entity.offset == 0 && entity.is_code() && text.starts_with(['/', '!']);
    let mut marked: Vec<(&Entity, (String, String))> = entities
        .iter()
        .filter(|entity| entity.length > 0 && !hides_command(entity))
        .filter_map(|entity| Some((entity, entity.marks(reader)?)))
        .collect();
    marked.sort_by_key(|(entity, _)| (entity.offset, std::cmp::Reverse(entity.length)));
    let mut restored = String::new();
    let mut quoting = Quoting::default();
    let mut unit = 0;
    for (at, c) in text.char_indices() {
        for (entity, (opener, _)) in marked.iter().filter(|(entity, _)| entity.offset == unit) {
            if entity.kind == "pre" && !restored.is_empty() && !restored.ends_with('\n') {
                restored.push('\n');
            }
            restored.push_str(opener);
        }
        let is_code = || {
            entities
                .iter()
                .any(|entity| entity.is_code() && (entity.offset..entity.end()).contains(&unit))
        };
        if reader == Reader::Agent || is_code() {
            restored.push(c);
        } else {
            quoting.push(&mut restored, c, &text[at + c.len_utf8()..]);
        }
        unit += c.len_utf16();
        for (entity, (_, closer)) in marked
            .iter()
            .rev()
            .filter(|(entity, _)| entity.end() == unit)
        {
            restored.push_str(if restored.ends_with('\n') {
                closer.trim_start()
            } else {
                closer.as_str()
            });
            if entity.kind == "pre" && text[at + c.len_utf8()..].starts_with(|next| next != '\n') {
                restored.push('\n');
            }
        }
    }
    restored
}

/// Inside quotes, fine punctuation is probably meant. Outside them a shell has no use for it.
#[derive(Default)]
struct Quoting {
    /// The quote that is open, as a shell will see it, and whether the phone had curled it.
    open: Option<(char, bool)>,
}

impl Quoting {
    fn push(&mut self, line: &mut String, c: char, rest: &str) {
        let starts_flag =
            line.ends_with([' ', '"', '\'']) && rest.starts_with(|c: char| c.is_ascii_alphabetic());
        // A phone that has left the opening quote straight has curled nothing.
        let is_literal = self.open.is_some_and(|(_, is_curled)| !is_curled);
        let plain = match c {
            '—' if self.open.is_none() || starts_flag => "--",
            '–' if self.open.is_none() || starts_flag => "-",
            '\u{a0}' => " ",
            _ if is_literal => "",
            '“' | '”' | '„' => "\"",
            '‘' | '’' | '‚' => "'",
            '«' if self.open.is_none() => "<<",
            '»' if self.open.is_none() => ">>",
            '…' => "...",
            _ => "",
        };
        let is_escaped = line.ends_with('\\');
        if plain.is_empty() {
            line.push(c)
        } else {
            line.push_str(plain)
        }
        match (line.chars().next_back(), self.open) {
            (Some(quote @ ('"' | '\'')), None) if !is_escaped => {
                self.open = Some((quote, !c.is_ascii()))
            }
            (Some(quote), Some((open, _))) if quote == open && !is_escaped => self.open = None,
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn punctuation_is_put_right_where_a_shell_would_read_it() {
        for (sent, typed) in [
            ("git push —force", "git push --force"),
            ("git checkout — a.txt", "git checkout -- a.txt"),
            ("echo \"a — b\" —x", "echo \"a — b\" --x"),
            ("echo “a — b”", "echo \"a — b\""),
            ("ssh box “git push —force”", "ssh box \"git push --force\""),
            ("echo 'it’s «fine»…'", "echo 'it’s «fine»…'"),
            ("go test ./… » log", "go test ./... >> log"),
        ] {
            assert_eq!(restore(sent, &[], Reader::Shell), typed);
        }
    }
}
