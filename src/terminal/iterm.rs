//! iTerm2, through one constant JXA script. Everything variable crosses as JSON.

use std::io::Write;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::backend::{Backend, Brackets, Depth, Listed, Opening, Placement, View, Viewer};
use super::child;
use crate::model::{Context, Failure, Key, Pane, Result, Server, text};

const SCRIPT: &str = include_str!("iterm.js");
const PATIENCE: Duration = Duration::from_secs(10);

pub struct Iterm {
    osascript: String,
}

#[derive(Deserialize)]
struct Described {
    id: String,
    tty: PathBuf,
    path: PathBuf,
    name: String,
    current: bool,
    alternate: bool,
    #[serde(default)]
    contents: String,
}

impl Described {
    fn view(self) -> View {
        let pane = Pane {
            server: Server::Iterm2,
            epoch: String::new(),
            id: self.id,
            tty: self.tty,
            root: None,
        };
        let (cwd, title, current, alternate_screen) =
            (self.path, self.name, self.current, self.alternate);
        View {
            listed: Listed {
                pane,

                cwd,
                title,
                window: None,
                current,
                alternate_screen,
            },
            capture: self.contents,
        }
    }
}

impl Iterm {
    pub fn new(osascript: &str) -> Self {
        Self {
            osascript: osascript.to_owned(),
        }
    }

    fn call<T: DeserializeOwned>(&self, request: Value) -> Result<T> {
        let mut command = Command::new(&self.osascript);
        command.args(["-l", "JavaScript", "-e", SCRIPT, &request.to_string()]);
        let output = child::run(&mut command, b"", PATIENCE)?;
        // The wording is translated; the number is not.
        if output.stderr.contains("(-1743)") {
            return Failure::Forbidden.err("macOS does not let this program control iTerm2; allow it in System Settings → Privacy & Security → Automation",
            );
        }
        serde_json::from_str(&output.checked("osascript")?).context("cannot read iTerm2's answer")
    }

    fn act(&self, verb: &str, pane: &Pane, file: Option<&std::path::Path>) -> Result<()> {
        let done: bool = self.call(json!({"verb": verb, "id": pane.id, "file": file}))?;
        if done {
            Ok(())
        } else {
            Failure::Refused.err("the pane has closed, or iTerm2 is asking something on the Mac")
        }
    }

    /// Through a private file, since arguments show in `ps`.
    fn write(&self, pane: &Pane, text: &str) -> Result<()> {
        let mut file = tempfile::NamedTempFile::new().context("cannot make a temporary file")?;
        file.write_all(text.as_bytes())
            .context("cannot write a temporary file")?;
        self.act("write", pane, Some(file.path()))
    }
}

fn bytes_of(key: Key) -> String {
    match key {
        Key::Char(c) => return c.into(),
        Key::Ctrl(letter) => return char::from(letter as u8 & 0x1f).into(),
        Key::Modified(held, code) => return held.report(code),
        Key::Enter => "\r",
        Key::Escape => "\x1b",
        Key::Tab => "\t",
        Key::ShiftTab => "\x1b[Z",
        Key::Backspace => "\x7f",
        Key::Up => "\x1b[A",
        Key::Down => "\x1b[B",
        Key::Right => "\x1b[C",
        Key::Left => "\x1b[D",
    }
    .into()
}

impl Backend for Iterm {
    fn list(&self) -> Result<Vec<Listed>> {
        let sessions: Vec<Described> = self.call(json!({"verb": "list"}))?;
        Ok(sessions
            .into_iter()
            .map(|session| session.view().listed)
            .collect())
    }

    fn capture(&self, panes: &[&Pane], depth: Depth) -> Result<Vec<Option<View>>> {
        let ids: Vec<&str> = panes.iter().map(|pane| pane.id.as_str()).collect();
        let history = if let Depth::Lines(history) = depth {
            history
        } else {
            0
        };
        let sessions: Vec<Option<Described>> =
            self.call(json!({"verb": "capture", "ids": ids, "history": history}))?;
        Ok(sessions
            .into_iter()
            .map(|session| session.map(Described::view))
            .collect())
    }

    /// iTerm2 does not say when a key was last pressed, so there is nothing to learn by asking.
    fn viewers(&self) -> Result<Vec<Viewer>> {
        Ok(Vec::new())
    }

    fn paste(&self, pane: &Pane, text: &str, brackets: Brackets) -> Result<()> {
        let text = text.replace('\n', "\r");
        self.write(
            pane,
            &if brackets == Brackets::Always {
                format!("\x1b[200~{text}\x1b[201~")
            } else {
                text
            },
        )
    }

    fn press(&self, pane: &Pane, keys: &[Key]) -> Result<()> {
        self.write(
            pane,
            &keys.iter().copied().map(bytes_of).collect::<String>(),
        )
    }

    fn open(&self, opening: Opening) -> Result<Pane> {
        let request = match opening.placement {
            Placement::Tab => json!({"verb": "open"}),
            Placement::Split { beside, vertical } => {
                json!({"verb": "split", "id": beside.id, "below": vertical})
            }
        };
        let opened: Option<Described> = self.call(request)?;
        let pane = opened
            .ok_or_else(|| Failure::Failed.because("iTerm2 opened no pane; is it running?"))?
            .view()
            .listed
            .pane;
        // iTerm2 takes no directory. A control character in one would act as a key.
        let directory = opening.directory.to_string_lossy();
        if directory.contains(char::is_control) {
            return Failure::Usage
                .err("iTerm2 cannot open a directory whose name holds a control character");
        }
        self.write(&pane, &format!(" cd {}\r", text::quoted(&directory)))?;
        Ok(pane)
    }

    fn focus(&self, pane: &Pane) -> Result<()> {
        self.act("focus", pane, None)
    }

    fn close(&self, pane: &Pane) -> Result<()> {
        self.act("close", pane, None)
    }
}
