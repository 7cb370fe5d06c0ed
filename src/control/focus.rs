//! What has a plain terminal's keyboard.

use super::prompts::{asks_for_password, has_prompt_sign, looks_like_prompt};
use crate::model::{Pane, Screen, Session, State};
use crate::terminal::{Modes, Process, Processes, Tty};

const PICKERS: [&str; 5] = ["fzf", "sk", "atuin", "mcfly", "peco"];

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Focus {
    /// A shell at its prompt. A plain one has no line editor.
    Prompt {
        shell: String,
        is_plain: bool,
    },
    /// A command that runs. Not every system can tell whether it is reading a line.
    Command {
        name: String,
        is_reading: Option<bool>,
    },
    Password,
    /// A pager, an editor or a REPL.
    Program(String),
    /// ssh and its like: only the screen tells what is at the other end.
    Tunnel(String),
    Unknown,
}

impl Focus {
    /// From the foreground process and the terminal's modes.
    pub fn of(pane: &Pane, root: &Process, processes: &Processes) -> Self {
        let Some(front) = processes.in_front_of(root) else {
            return Self::Unknown;
        };
        let path = front.tty_within(&pane.tty);
        let tty = Tty(&path);
        let Some(modes) = tty.modes() else {
            return Self::Unknown;
        };
        let program = front.program();
        let name = program.name().to_owned();
        match modes {
            Modes::Password => Self::Password,
            Modes::Lines => match tty.has_reader() {
                Some(true) | None if program.is_plain_shell() => Self::Prompt {
                    shell: name,
                    is_plain: true,
                },
                is_reading => Self::Command { name, is_reading },
            },
            Modes::Keys if program.is_interactive_shell() => Self::Prompt {
                shell: name,
                is_plain: false,
            },
            Modes::Keys if program.is_tunnel() => Self::Tunnel(name),
            Modes::Keys => Self::Program(name),
        }
    }

    /// As it is at this instant.
    pub fn now(session: &Session) -> Self {
        let processes = Processes::default();
        match (&session.pane, processes.find(&session.process)) {
            (Some(pane), Some(root)) => Self::of(pane, &root, &processes),
            _ => Self::Unknown,
        }
    }

    /// The tty's word, corrected by what only the screen or the process table shows.
    pub fn refined(self, session: &Session, screen: &Screen, is_full_screen: bool) -> Self {
        let line = screen.last_line();
        match self {
            Self::Tunnel(_) | Self::Program(_) if asks_for_password(line) && !is_full_screen => {
                Self::Password
            }
            // fish reads a password with its own line editor.
            Self::Prompt { .. } if asks_for_password(line) && !has_prompt_sign(line) => {
                Self::Password
            }
            Self::Tunnel(name) if is_full_screen || !looks_like_prompt(line) => Self::Program(name),
            Self::Command { .. } | Self::Prompt { .. } if line == ":" => {
                Self::Program("a pager".into())
            }
            Self::Prompt { .. } if session.shell.bare_prompt.as_deref() != Some(line) => {
                picker(session).map_or(self, Self::Program)
            }
            other => other,
        }
    }

    pub fn has_editor(&self) -> bool {
        matches!(
            self,
            Self::Prompt {
                is_plain: false,
                ..
            } | Self::Tunnel(_)
        )
    }

    pub fn state(&self) -> State {
        match self {
            Self::Prompt { .. } => State::Prompt,
            Self::Unknown => State::Unknown,
            _ => State::Running,
        }
    }
}

/// A history search runs inside the shell's own process group, so the tty still says "prompt".
fn picker(session: &Session) -> Option<String> {
    let processes = Processes::default();
    let members = processes.group(
        processes
            .in_front_of(&processes.find(&session.process)?)?
            .group,
    );
    members
        .iter()
        .map(|member| member.program().name().to_owned())
        .find(|name| PICKERS.contains(&name.as_str()))
}
