use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::error::{Error, Failure};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Key {
    Char(char),
    Ctrl(char),
    Enter,
    Escape,
    Tab,
    ShiftTab,
    Backspace,
    Up,
    Down,
    Left,
    Right,
    /// A key that only an agent's own keymap names, by the character that it sends alone.
    Modified(Modifiers, char),
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Modifiers {
    pub shift: bool,
    pub alt: bool,
    pub ctrl: bool,
}

impl Modifiers {
    /// As a terminal with the kitty keyboard protocol reports it.
    pub fn report(self, code: char) -> String {
        let held = u8::from(self.shift) + 2 * u8::from(self.alt) + 4 * u8::from(self.ctrl);
        format!("\x1b[{};{}u", u32::from(code), held + 1)
    }
}

const NAMES: [(&str, Key); 10] = [
    ("enter", Key::Enter),
    ("escape", Key::Escape),
    ("tab", Key::Tab),
    ("shift-tab", Key::ShiftTab),
    ("backspace", Key::Backspace),
    ("space", Key::Char(' ')),
    ("up", Key::Up),
    ("down", Key::Down),
    ("left", Key::Left),
    ("right", Key::Right),
];

impl Key {
    pub fn is_arrow(self) -> bool {
        matches!(self, Self::Up | Self::Down | Self::Left | Self::Right)
    }

    /// Whether a shell runs its line on this key. Ctrl-O runs it and fetches the next from history.
    pub fn submits(self) -> bool {
        matches!(self, Self::Enter | Self::Ctrl('m' | 'j' | 'o'))
    }

    /// Names separated by commas or spaces. A comma standing alone is the comma key.
    pub fn list(text: &str) -> Result<Vec<Self>, Error> {
        let words = text.split_whitespace();
        let names = words.flat_map(|word| {
            if word == "," {
                vec![word]
            } else {
                word.split_terminator(',').collect()
            }
        });
        let keys: Vec<Self> = names.map(str::parse).collect::<Result<_, _>>()?;
        if keys.is_empty() {
            Failure::Usage.err("no keys were named")
        } else {
            Ok(keys)
        }
    }
}

impl FromStr for Key {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        if let Some(only) = name.parse::<char>().ok().filter(|only| !only.is_control()) {
            return Ok(Self::Char(only));
        }
        let lower = name.to_lowercase();
        let letter = lower
            .strip_prefix("ctrl-")
            .and_then(|rest| rest.parse().ok())
            .filter(char::is_ascii_lowercase);
        let named = NAMES
            .iter()
            .find(|(known, _)| *known == lower)
            .map(|(_, key)| *key);
        named
            .or(letter.map(Self::Ctrl))
            .or((lower == "esc").then_some(Self::Escape))
            .ok_or_else(|| {
                let known = NAMES.map(|(known, _)| known).join(" ");
                Failure::Usage.because(format!(
                    "`{name}` is not a key; use one character, ctrl-LETTER, or: {known}"
                ))
            })
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (NAMES.iter().find(|(_, key)| key == self), self) {
            (Some((name, _)), _) => f.write_str(name),
            (None, Self::Ctrl(letter)) => write!(f, "ctrl-{letter}"),
            (None, Self::Char(only)) => write!(f, "{only}"),
            (None, Self::Modified(held, code)) => {
                let names = [
                    (held.ctrl, "ctrl-"),
                    (held.alt, "alt-"),
                    (held.shift, "shift-"),
                ];
                names
                    .iter()
                    .filter(|(is_held, _)| *is_held)
                    .try_for_each(|(_, name)| f.write_str(name))?;
                match code {
                    '\r' => Self::Enter,
                    '\t' => Self::Tab,
                    '\x1b' => Self::Escape,
                    c => Self::Char(*c),
                }
                .fmt(f)
            }
            (None, _) => Ok(()),
        }
    }
}
