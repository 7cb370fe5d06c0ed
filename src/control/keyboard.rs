//! Looks at a pane: whether the same process is there, and what would get a key.

use std::time::Duration;

use super::prompts::{asks_for_password, continues_command, has_prompt_sign, looks_like_prompt};
use super::{Control, Right, survey};
use crate::agent::Agent;
use crate::model::{Failure, Pane, Reading, Result, Screen, Session, State, text};
use crate::state::Lock;
use crate::terminal::{Depth, Modes, Process, Processes, Tty, View};

/// A keystroke this recent means that someone is at the pane.
pub const DESK_INPUT: Duration = Duration::from_secs(30);
const PICKERS: [&str; 5] = ["fzf", "sk", "atuin", "mcfly", "peco"];

/// What has a plain terminal's keyboard, from its foreground process and its modes.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Keyboard {
    /// A shell at its prompt. A plain one has no line editor.
    Prompt {
        shell: String,
        plain: bool,
    },
    /// A command that runs, and may be reading a line.
    Command(String),
    Password,
    /// A pager, an editor or a REPL.
    Program(String),
    /// ssh and its like: only the screen tells what is at the other end.
    Tunnel(String),
    Unknown,
}

impl Keyboard {
    pub fn of(pane: &Pane, root: &Process, processes: &Processes) -> Self {
        let tty = Tty(&pane.tty);
        let (Some(front), Some(modes)) = (processes.in_front_of(root), tty.modes()) else {
            return Self::Unknown;
        };
        let program = front.program();
        let name = program.name().to_owned();
        match modes {
            Modes::Password => Self::Password,
            Modes::Lines if program.is_plain_shell() && tty.has_reader() != Some(false) => {
                Self::Prompt {
                    shell: name,
                    plain: true,
                }
            }
            Modes::Lines => Self::Command(name),
            Modes::Keys if program.is_interactive_shell() => Self::Prompt {
                shell: name,
                plain: false,
            },
            Modes::Keys if program.is_tunnel() => Self::Tunnel(name),
            Modes::Keys => Self::Program(name),
        }
    }

    /// As it is at this instant.
    pub fn now(session: &Session, pane: &Pane) -> Self {
        let processes = Processes::default();
        processes
            .find(&session.process)
            .map_or(Self::Unknown, |root| Self::of(pane, &root, &processes))
    }

    pub fn state(&self) -> State {
        match self {
            Self::Prompt { .. } => State::Prompt,
            Self::Unknown => State::Unknown,
            _ => State::Running,
        }
    }
}

pub(super) struct Look {
    pub session: Session,
    pub view: View,
    pub screen: Screen,
}

impl Look {
    pub fn pane(&self) -> &Pane {
        &self.view.listed.pane
    }

    pub fn read(&self, agent: &dyn Agent) -> Reading {
        agent.read(&self.screen)
    }

    /// The tty's word, corrected by what only the screen or the process table shows.
    pub fn keyboard(&self) -> Keyboard {
        let (line, full_screen) = (self.screen.last_line(), self.view.listed.alternate_screen);
        match Keyboard::now(&self.session, self.pane()) {
            Keyboard::Tunnel(_) | Keyboard::Program(_)
                if asks_for_password(line) && !full_screen =>
            {
                Keyboard::Password
            }
            Keyboard::Tunnel(name) if full_screen || !looks_like_prompt(line) => {
                Keyboard::Program(name)
            }
            Keyboard::Command(_) | Keyboard::Prompt { .. } if line == ":" => {
                Keyboard::Program("a pager".into())
            }
            prompt @ Keyboard::Prompt { .. } => self.picker().map_or(prompt, Keyboard::Program),
            other => other,
        }
    }

    /// Whether the shell wants the rest of a command. For some people `>` is the first prompt, and the only one.
    pub fn is_mid_command(&self) -> bool {
        let (line, known) = (self.screen.last_line(), self.session.bare_prompt.as_deref());
        let is_first_prompt = line.split(' ').next() == Some(">")
            && known.is_none_or(|known| known == ">")
            && !self.screen.lines().into_iter().any(has_prompt_sign);
        continues_command(line) && !is_first_prompt
    }

    /// A history search runs inside the shell's own process group, so the tty still says "prompt".
    fn picker(&self) -> Option<String> {
        if self.session.bare_prompt.as_deref() == Some(self.screen.last_line()) {
            return None;
        }
        let processes = Processes::default();
        let members = processes.group(processes.find(&self.session.process)?.foreground);
        members
            .iter()
            .map(|member| member.program().name().to_owned())
            .find(|name| PICKERS.contains(&name.as_str()))
    }
}

impl Control {
    pub fn wants_password(&self, session: &Session) -> bool {
        self.glance(session)
            .is_ok_and(|look| look.keyboard() == Keyboard::Password)
    }

    /// Whoever holds it is the only one of us typing into the session.
    pub(super) fn lock_pane(&self, session: &Session) -> Result<Lock> {
        self.lock_pane_within(session, Duration::from_secs(45))
    }

    pub(super) fn lock_pane_within(&self, session: &Session, patience: Duration) -> Result<Lock> {
        // Numbers are reused, so these files do not pile up as ids would.
        self.store
            .lock_named(&format!("pane-{}", session.number), patience)
    }

    /// Fails unless the session's own process is what the pane stands for at this moment.
    pub(super) fn look(&self, session: &Session, depth: Depth) -> Result<Look> {
        let label = session.label();
        let gone = || Failure::NotFound.because(format!("{label} has ended"));
        let session = self.store.session(&session.id).ok_or_else(gone)?;
        self.may(Right::Read, Some(&session))?;
        let pane = session
            .pane
            .as_ref()
            .ok_or_else(|| Failure::Refused.because(format!("{label} has no terminal")))?;
        let view = self
            .backend(pane)
            .capture(&[pane], depth)?
            .pop()
            .flatten()
            .ok_or_else(gone)?;
        let processes = Processes::default();
        let occupant = self.occupant(&view.listed, &processes).ok_or_else(gone)?;
        if occupant.id != session.id {
            let other = occupant.agent.map_or("the shell", Agent::title);
            let why = if processes.has_ended(&session.process) {
                "has exited"
            } else {
                "is not in front"
            };
            return Failure::Refused.err(format!("{label} {why}, and {other} has its pane"));
        }
        let mut session = session;
        survey::place(&mut session, &view.listed, &occupant, &processes);
        Ok(Look {
            screen: view.screen(),
            session,
            view,
        })
    }

    /// An agent's screen as drawn; a plain terminal's with wrapped lines joined.
    pub(super) fn glance(&self, session: &Session) -> Result<Look> {
        self.look(
            session,
            if session.agent.is_some() {
                Depth::Screen
            } else {
                Depth::Lines(0)
            },
        )
    }

    /// The screen with its styles, or the last `lines` lines with history. Reading an answer makes it seen.
    pub fn screen(&self, session: &Session, lines: Option<usize>) -> Result<Screen> {
        let mut screen = self.peek(session, lines)?;
        if let Some(count) = lines {
            screen.rows.drain(..screen.rows.len().saturating_sub(count));
        }
        self.mark_seen(session);
        Ok(screen)
    }

    /// As `screen`, for a view that shows it whether or not anyone is looking.
    pub fn peek(&self, session: &Session, history: Option<usize>) -> Result<Screen> {
        Ok(self
            .look(session, history.map_or(Depth::Screen, Depth::Lines))?
            .screen)
    }

    pub(super) fn mark_seen(&self, session: &Session) {
        self.revise(session.clone(), |session| {
            if session.unseen.take().is_some() && session.state == State::Done {
                session.state = State::Idle;
            }
        });
    }

    /// When a person last pressed a key in that very pane.
    pub fn typed_at(&self, session: &Session) -> Option<crate::model::Time> {
        let pane = session.pane.as_ref()?;
        let viewers = self.backend(pane).viewers().ok()?;
        viewers
            .into_iter()
            .filter(|viewer| viewer.pane == pane.id)
            .filter_map(|viewer| viewer.typed)
            .max()
    }

    /// An answer has been seen once someone has pressed a key in its pane.
    pub fn notice_desk_readers(&self, sessions: &[Session]) {
        let unseen = || {
            sessions
                .iter()
                .filter_map(|session| Some((session, session.pane.as_ref()?, session.unseen?)))
        };
        let servers: std::collections::BTreeMap<_, _> =
            unseen().map(|(_, pane, _)| (&pane.server, pane)).collect();
        for (server, any) in servers {
            for viewer in self.backend(any).viewers().unwrap_or_default() {
                let read = unseen().filter(|(_, pane, at)| {
                    pane.server == *server && pane.id == viewer.pane && viewer.typed > Some(*at)
                });
                read.for_each(|(session, ..)| self.mark_seen(session));
            }
        }
    }

    pub fn has_desk_input(&self, session: &Session) -> bool {
        self.typed_at(session)
            .is_some_and(|at| at.is_within(DESK_INPUT))
    }
}

/// The end of a screen, to show with a refusal or a notice.
pub(super) fn tail(screen: &Screen, lines: usize) -> String {
    text::last_lines(&screen.masked().text(), lines)
        .trim_matches('\n')
        .to_owned()
}
