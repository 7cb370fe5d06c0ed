//! A line for a plain terminal. It is never joined to what someone left half typed.

use std::time::Duration;

use super::{Delivery, Sent, Text};
use crate::control::keyboard::{Keyboard, Look, PROMPT_SIGNS, continues_command, has_prompt_sign};
use crate::control::{Control, Right};
use crate::model::{Failure, Key, Result, Session, Time, text};
use crate::state::Lock;
use crate::terminal::{Brackets, Tty};

const TO_REDRAW: Duration = Duration::from_millis(400);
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
        if matches!(keyboard, Keyboard::Prompt { .. } | Keyboard::Tunnel(_)) && recalls_history(line) {
            self.release(
                Some(session),
                line,
                "The shell would fill this in from its history, so it cannot be judged.",
                text.consent,
            )?;
        }
        if continues_command(last_line) {
            self.clear_command_line(&before, line, text.consent)?;
        }
        let has_editor = matches!(keyboard, Keyboard::Prompt { plain: false, .. } | Keyboard::Tunnel(_));
        if !has_editor
            && !matches!(keyboard, Keyboard::Program(_))
            && line.lines().any(|line| line.len() > LONGEST_PLAIN_LINE)
        {
            return Failure::Refused
                .err(format!("the terminal would cut a line of over {LONGEST_PLAIN_LINE} bytes for this program"));
        }

        let at_prompt = (has_editor || matches!(keyboard, Keyboard::Prompt { .. })) && !continues_command(last_line);
        let (prompt, reason) = if at_prompt {
            self.bare_prompt(&before, has_editor).map(|(prompt, note)| (Some(prompt), note))?
        } else {
            (None, None)
        };
        let as_keys =
            matches!(keyboard, Keyboard::Program(_)) && before.view.listed.alternate_screen && !line.contains('\n');
        backend.paste(pane, line, if as_keys { Brackets::Never } else { Brackets::IfAsked })?;
        self.store.update_session(&session.id, |session| {
            (session.sent, session.cwd) = (Some(Time::now()), before.session.cwd.clone());
            session.bare_prompt = prompt.clone().or(session.bare_prompt.take());
        })?;
        Ok(Typed {
            lock,
            before,
            keyboard,
            prompt,
            sent: Sent { outcome: Delivery::Submitted, reason, guard: Some(guard) },
        })
    }

    /// Leaves nothing on the command line. Returns the prompt, and a note on what was there.
    fn bare_prompt(&self, before: &Look, has_editor: bool) -> Result<(String, Option<String>)> {
        let (session, pane, old) = (&before.session, before.pane(), before.screen.last_line());
        let is_known = |line: &str| session.bare_prompt.as_deref() == Some(line);
        if is_known(old) {
            return Ok((old.to_owned(), None));
        }
        let backend = self.backend(pane);
        backend.press(pane, if has_editor { &[Key::Ctrl('e'), Key::Ctrl('u')] } else { &[Key::Ctrl('u')] })?;
        if is_only_prompt(old) {
            return Ok((old.to_owned(), None));
        }
        let cut = || {
            Ok(Some(self.glance(session)?.screen.last_line().to_owned())
                .filter(|line| is_known(line) || is_only_prompt(line)))
        };
        let (prompt, way_back) = match self.retry(TO_REDRAW, cut)? {
            Some(prompt) => (prompt, if has_editor { "; Ctrl-Y brings it back" } else { "" }),
            // Vi keys, a draft of several lines or an unusual prompt: only a fresh prompt is sure to be bare.
            None => {
                backend.press(pane, &[Key::Ctrl('c')])?;
                std::thread::sleep(TO_REDRAW);
                (self.settled(session)?.screen.last_line().to_owned(), "")
            }
        };
        let draft = old.strip_prefix(&prompt).unwrap_or(old).trim();
        let note = (!draft.is_empty())
            .then(|| format!("“{}” was on the command line and was put aside{way_back}", text::clip(draft, 1000)));
        Ok((prompt, note))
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

/// It ends in the one prompt sign that it has. What stands far to the right is a second prompt.
fn is_only_prompt(line: &str) -> bool {
    let left = line.split("   ").next().unwrap_or_default();
    let is_fish = left.contains('@') && left.ends_with('>') && !left.ends_with(" >");
    (left.ends_with(PROMPT_SIGNS) || is_fish) && !has_prompt_sign(left.trim_end_matches(PROMPT_SIGNS))
}

/// `!!`, `!word` or `^old^new`, outside single quotes.
fn recalls_history(line: &str) -> bool {
    let designates = |word: &str| {
        word.strip_prefix('!')
            .is_some_and(|rest| rest.starts_with(|c: char| c.is_alphanumeric() || "-?$*^:".contains(c)))
    };
    line.starts_with('^')
        || line.split('\'').step_by(2).any(|part| part.contains("!!") || part.split([' ', ';', '"']).any(designates))
}
