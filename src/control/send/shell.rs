//! A line for a plain terminal. It is never joined to what someone left half typed.

use std::time::Duration;

use super::{Delivery, Sent, Text};
use crate::control::keyboard::{Keyboard, Look, continues_command};
use crate::control::{Control, Right};
use crate::model::{Failure, Key, Result, Session, Time, text};
use crate::state::Lock;
use crate::terminal::Tty;

const TO_ECHO: Duration = Duration::from_millis(1500);
/// The kernel cuts a longer line for a program that has no line editor.
const LONGEST_PLAIN_LINE: usize = if cfg!(target_os = "macos") { 1023 } else { 4095 };

/// A line that is in the pane, with Enter still to come.
pub(in crate::control) struct Typed {
    pub lock: Lock,
    /// The pane as it was before.
    pub before: Look,
    pub keyboard: Keyboard,
    /// The last line of the prompt, where it is known.
    pub prompt: Option<String>,
    pub sent: Sent,
}

impl Control {
    pub(super) fn send_to_shell(&self, session: &Session, line: &str, text: &Text) -> Result<Sent> {
        let typed = self.type_line(session, line, text, false)?;
        if !text.enter {
            return Ok(Sent { outcome: Delivery::Typed, ..typed.sent });
        }
        self.submit_line(&typed)?;
        Ok(typed.sent)
    }

    /// `as_command` refuses a running program that is not asking for input, where the line would wait and run later.
    pub(in crate::control) fn type_line(
        &self,
        session: &Session,
        line: &str,
        text: &Text,
        as_command: bool,
    ) -> Result<Typed> {
        let guard = self.clear(&self.glance(session)?.session, line, text.consent)?;
        let lock = self.lock_pane(session)?;
        let before = self.settled(session)?;
        let (keyboard, last_line, pane) = (before.keyboard(), before.screen.last_line(), before.pane());
        let (label, backend) = (session.label(), self.backend(pane));
        let unconfirmed = match &keyboard {
            Keyboard::Password => self.may(Right::TypePassword, Some(session)).map(|()| None)?,
            Keyboard::Unknown => return Failure::Failed.err(format!("cannot tell what has the keyboard of {label}")),
            Keyboard::Program(name) => Some(format!("{label} is inside {name}, which would take this as keys")),
            Keyboard::Command(name) if as_command && Tty(&pane.tty).has_reader() == Some(false) => {
                Some(format!("{label} is still running {name}"))
            }
            Keyboard::Prompt { .. } if continues_command(last_line) => {
                Some(format!("{label} is in the middle of a command, which this would continue"))
            }
            _ => None,
        };
        if let Some(reason) = unconfirmed.filter(|_| !text.consent.program) {
            return Failure::Unconfirmed.err(reason);
        }
        let has_editor = matches!(keyboard, Keyboard::Prompt { plain: false, .. } | Keyboard::Tunnel(_));
        if !has_editor
            && !matches!(keyboard, Keyboard::Program(_))
            && line.lines().any(|line| line.len() > LONGEST_PLAIN_LINE)
        {
            return Failure::Refused
                .err(format!("the terminal would cut a line of over {LONGEST_PLAIN_LINE} bytes for this program"));
        }

        let at_prompt = has_editor || matches!(keyboard, Keyboard::Prompt { .. });
        let is_bare = before.session.bare_prompt.as_deref() == Some(last_line);
        // An empty line is a bare Enter, which would run what is there.
        if at_prompt && !is_bare {
            backend.press(pane, if has_editor { &[Key::Ctrl('e'), Key::Ctrl('u')] } else { &[Key::Ctrl('u')] })?;
        }
        backend.paste(pane, line, false)?;
        let mut sent = Sent { guard: Some(guard), ..Sent::new(Delivery::Submitted) };
        let prompt = if is_bare {
            Some(last_line.to_owned())
        } else if at_prompt {
            self.prompt_before(session, line, last_line)?
        } else {
            None
        };
        if let Some(prompt) = prompt.as_ref().filter(|_| !is_bare) {
            let draft = last_line.strip_prefix(prompt.as_str()).map(str::trim).unwrap_or_default();
            // What is far to the right is a second prompt.
            let draft = last_line
                .get(prompt.len()..)
                .filter(|rest| !rest.starts_with("   "))
                .map_or("", |_| draft.split("   ").next().unwrap_or_default());
            let way_back = if has_editor { "; Ctrl-Y brings it back" } else { "" };
            sent.reason =
                (!draft.is_empty()).then(|| format!("“{draft}” was half typed there and was put aside{way_back}"));
            if prompt.is_empty() && !draft.is_empty() {
                return Failure::Refused
                    .err(format!("{label} holds a half-typed command of several lines; Enter was not pressed"));
            }
        }
        // With no prompt to go by, the next line is cleared for again.
        let bare = if sent.reason.is_none() { Some(last_line.to_owned()) } else { prompt.clone() }
            .filter(|_| prompt.is_some());
        self.store
            .update_session(&session.id, |session| (session.sent, session.bare_prompt) = (Some(Time::now()), bare))?;
        Ok(Typed { lock, before, keyboard, prompt, sent })
    }

    /// A shell that has only just started, or finished a command, is a moment away from its prompt.
    fn settled(&self, session: &Session) -> Result<Look> {
        let starting = || {
            Ok(match session.pane.as_ref().map(|pane| (Keyboard::now(session, pane), Tty(&pane.tty).has_reader())) {
                Some((Keyboard::Command(name), Some(false)))
                    if crate::terminal::Program::new([name.as_str()]).is_shell() =>
                {
                    None
                }
                _ => Some(()),
            })
        };
        self.retry(Duration::from_millis(500), starting)?;
        self.glance(session)
    }

    /// What stands before `line` once the shell has echoed it. Nothing can be learnt from a line that is not shown whole.
    fn prompt_before(&self, session: &Session, line: &str, old: &str) -> Result<Option<String>> {
        let line = line.trim();
        if line.is_empty() || line.contains(['\n', '\t']) || line.len() > 300 {
            return Ok(None);
        }
        let echoed = || {
            let text = self.glance(session)?.screen.text();
            // Some shells wrap a long line themselves, so it is sought without white space.
            let tail: Vec<&str> = text::last_lines(&text, line.len() / 20 + 2).lines().collect();
            let wanted = text::squeeze(line);
            let start = |row: usize| {
                let rest = text::squeeze(&tail[row + 1..].concat());
                let cuts = tail[row]
                    .char_indices()
                    .map(|(at, _)| at)
                    .take_while(|at| old.starts_with(tail[row][..*at].trim_end()));
                cuts.filter(|at| (text::squeeze(&tail[row][*at..]) + &rest).starts_with(&wanted))
                    .last()
                    .map(|at| tail[row][..at].trim_end().to_owned())
            };
            let is_new = tail.last().is_some_and(|last| *last != old);
            Ok((0..tail.len()).rev().find_map(start).filter(|_| is_new))
        };
        self.retry(if old.ends_with(line) { TO_ECHO / 10 } else { TO_ECHO }, echoed)
    }

    /// Presses Enter, if the same thing still has the keyboard.
    pub(in crate::control) fn submit_line(&self, typed: &Typed) -> Result<()> {
        let (session, pane) = (&typed.before.session, typed.before.pane());
        let now = Keyboard::now(session, pane);
        let was_prompt = matches!(typed.keyboard, Keyboard::Prompt { .. });
        let taken_over =
            (now == Keyboard::Password && typed.keyboard != now) || (was_prompt && matches!(now, Keyboard::Program(_)));
        if taken_over {
            return Failure::Refused
                .err("another program took the keyboard; the text was typed, and Enter was not pressed");
        }
        self.backend(pane).press(pane, &[Key::Enter])
    }
}
