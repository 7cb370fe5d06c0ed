//! A line for a plain terminal. It is never joined to what someone left half typed.

use std::time::Duration;

use super::{Delivery, Sent, Text};
use crate::control::keyboard::{Keyboard, Look};
use crate::control::prompts::{PROMPT_SIGNS, asks_question, continues_command, has_prompt_sign};
use crate::control::{Control, Right};
use crate::model::{Failure, Key, Result, Session, Time, text};
use crate::state::Lock;
use crate::terminal::{Brackets, Tty};

const TO_REDRAW: Duration = Duration::from_millis(400);
/// The kernel cuts a longer line for a program that has no line editor.
const LONGEST_PLAIN_LINE: usize = if cfg!(target_os = "macos") {
    1023
} else {
    4095
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::control) enum Purpose {
    Input,
    /// Not for a running program that asks for nothing, where the line would wait and run later.
    Command,
    /// Asks about the command that was typed at this time, so nothing may come between the two.
    Status(Time),
}

/// A line that is in the pane, with Enter still to come.
pub(in crate::control) struct Typed {
    pub lock: Lock,
    /// The pane as it was before.
    pub before: Look,
    pub keyboard: Keyboard,
    /// The last line of the prompt, where it is known.
    pub prompt: Option<String>,
    pub sent: Sent,
    pub at: Time,
}

impl Control {
    pub(super) fn send_to_shell(&self, session: &Session, line: &str, text: &Text) -> Result<Sent> {
        let typed = self.type_line(session, line, text, Purpose::Input)?;
        if !text.enter {
            return Ok(Sent {
                outcome: Delivery::Typed,
                ..typed.sent
            });
        }
        self.submit_line(&typed)?;
        Ok(typed.sent)
    }

    pub(in crate::control) fn type_line(
        &self,
        session: &Session,
        line: &str,
        text: &Text,
        purpose: Purpose,
    ) -> Result<Typed> {
        let guard = self.clear(&self.glance(session)?.session, line, text.consent)?;
        let lock = self.lock_pane(session)?;
        let before = self.settled(session)?;
        let (keyboard, last_line, pane) =
            (before.keyboard(), before.screen.last_line(), before.pane());
        let (label, backend) = (session.label(), self.backend(pane));
        if matches!(purpose, Purpose::Status(at) if before.session.sent != Some(at)) {
            return Failure::Refused.err("something else has been typed since");
        }
        let was_asked = before
            .session
            .question
            .as_ref()
            .is_some_and(|question| last_line.ends_with(question));
        let seems_asked =
            asks_question(last_line) && before.session.bare_prompt.as_deref() != Some(last_line);
        let unconfirmed = match &keyboard {
            Keyboard::Password => self
                .may(Right::TypePassword, Some(session))
                .map(|()| None)?,
            Keyboard::Unknown => {
                return Failure::Failed.err(format!("cannot tell what has the keyboard of {label}"));
            }
            Keyboard::Program(name) => Some(format!(
                "{label} is inside {name}, which would take this as keys"
            )),
            Keyboard::Command(name)
                if purpose != Purpose::Input && Tty(&pane.tty).has_reader() == Some(false) =>
            {
                Some(format!("{label} is still running {name}"))
            }
            Keyboard::Prompt { .. } if seems_asked && !was_asked => Some(format!(
                "{label} seems to be asking “{}”, which this would answer",
                text::brief(last_line, 80)
            )),
            Keyboard::Prompt { .. } if before.is_mid_command() => Some(format!(
                "{label} is in the middle of a command, which this would continue"
            )),
            _ => None,
        };
        if let Some(reason) = unconfirmed.filter(|_| !text.consent.program) {
            return Failure::Unconfirmed.err(reason);
        }
        if matches!(keyboard, Keyboard::Prompt { .. } | Keyboard::Tunnel(_))
            && recalls_history(line)
        {
            self.release(
                Some(session),
                line,
                "The shell would fill this in from its history, so it cannot be judged.",
                text.consent,
            )?;
        }
        if continues_command(last_line) || seems_asked {
            self.clear_command_line(&before, line, text.consent)?;
        }
        let has_editor = matches!(
            keyboard,
            Keyboard::Prompt { plain: false, .. } | Keyboard::Tunnel(_)
        );
        if !has_editor
            && !matches!(keyboard, Keyboard::Program(_))
            && line.lines().any(|line| line.len() > LONGEST_PLAIN_LINE)
        {
            return Failure::Refused.err(format!(
                "the terminal would cut a line of over {LONGEST_PLAIN_LINE} bytes for this program"
            ));
        }

        let at_prompt = (has_editor || matches!(keyboard, Keyboard::Prompt { .. }))
            && !(before.is_mid_command() || was_asked || seems_asked);
        let (prompt, reason) = if at_prompt {
            self.bare_prompt(&before, has_editor, purpose)
                .map(|(prompt, note)| (Some(prompt), note))?
        } else {
            (None, None)
        };
        let takes_pastes_in_any_mode = matches!(&keyboard, Keyboard::Prompt { shell, .. } if shell == "zsh" || shell == "fish");
        if at_prompt && has_editor && !takes_pastes_in_any_mode {
            // In vi's command mode the text would be taken for keys. In any other mode these two cancel out.
            backend.press(pane, &[Key::Char('i'), Key::Backspace])?;
        }
        let as_keys = matches!(keyboard, Keyboard::Program(_))
            && before.view.listed.alternate_screen
            && !line.contains('\n');
        backend.paste(
            pane,
            line,
            if as_keys {
                Brackets::Never
            } else {
                Brackets::IfAsked
            },
        )?;
        let at = Time::now();
        self.store.update_session(&session.id, |session| {
            (session.sent, session.question, session.cwd) =
                (Some(at), None, before.session.cwd.clone());
            if !matches!(purpose, Purpose::Status(_)) {
                session.bare_prompt = prompt.clone().or(session.bare_prompt.take());
            }
        })?;
        Ok(Typed {
            lock,
            before,
            keyboard,
            prompt,
            sent: Sent {
                outcome: Delivery::Submitted,
                reason,
                guard: Some(guard),
            },
            at,
        })
    }

    /// Leaves nothing on the command line. Returns the prompt, and a note on what was there.
    fn bare_prompt(
        &self,
        before: &Look,
        has_editor: bool,
        purpose: Purpose,
    ) -> Result<(String, Option<String>)> {
        let (session, pane, old) = (&before.session, before.pane(), before.screen.last_line());
        let is_known = |line: &str| session.bare_prompt.as_deref() == Some(line);
        if is_known(old) {
            return Ok((old.to_owned(), None));
        }
        let backend = self.backend(pane);
        backend.press(
            pane,
            if has_editor {
                &[Key::Ctrl('e'), Key::Ctrl('u')]
            } else {
                &[Key::Ctrl('u')]
            },
        )?;
        // Ctrl-C would replace the status that is being asked for.
        if is_only_prompt(old) || matches!(purpose, Purpose::Status(_)) {
            return Ok((old.to_owned(), None));
        }
        let cut = || {
            Ok(Some(self.glance(session)?.screen.last_line().to_owned())
                .filter(|line| is_known(line) || is_only_prompt(line)))
        };
        let (prompt, way_back) = match self.retry(TO_REDRAW, cut)? {
            Some(prompt) => (
                prompt,
                if has_editor {
                    "; Ctrl-Y brings it back"
                } else {
                    ""
                },
            ),
            // Vi keys, a draft of several lines or an unusual prompt: only a fresh prompt is sure to be bare.
            None => {
                let was_cut = self.glance(session)?.screen.last_line() != old;
                backend.press(pane, &[Key::Ctrl('c')])?;
                std::thread::sleep(TO_REDRAW);
                let fresh = self.settled(session)?.screen.last_line().to_owned();
                // A prompt with a clock in it differs each time, and is no draft.
                if !was_cut && !old.starts_with(&fresh) {
                    return Ok((fresh, None));
                }
                (fresh, "")
            }
        };
        let draft = old.strip_prefix(&prompt).unwrap_or(old).trim();
        let note = (!draft.is_empty()).then(|| {
            format!(
                "“{}” was on the command line and was put aside{way_back}",
                text::clip(draft, 1000)
            )
        });
        Ok((prompt, note))
    }

    /// A shell that has only just started, or finished a command, is a moment away from its prompt.
    fn settled(&self, session: &Session) -> Result<Look> {
        let starting = || {
            Ok(
                match session
                    .pane
                    .as_ref()
                    .map(|pane| (Keyboard::now(session, pane), Tty(&pane.tty).has_reader()))
                {
                    Some((Keyboard::Command(name), Some(false)))
                        if crate::terminal::Program::new([name.as_str()]).is_shell() =>
                    {
                        None
                    }
                    _ => Some(()),
                },
            )
        };
        self.retry(Duration::from_millis(500), starting)?;
        self.glance(session)
    }

    /// Presses Enter, if the same thing still has the keyboard.
    pub(in crate::control) fn submit_line(&self, typed: &Typed) -> Result<()> {
        let (session, pane) = (&typed.before.session, typed.before.pane());
        let now = Keyboard::now(session, pane);
        let was_prompt = matches!(typed.keyboard, Keyboard::Prompt { .. });
        let taken_over = (now == Keyboard::Password && typed.keyboard != now)
            || (was_prompt && matches!(now, Keyboard::Program(_)));
        if taken_over {
            return Failure::Refused.err(
                "another program took the keyboard; the text was typed, and Enter was not pressed",
            );
        }
        self.backend(pane).press(pane, &[Key::Enter])
    }
}

/// It ends in the one prompt sign that it has. What stands far to the right is a second prompt.
fn is_only_prompt(line: &str) -> bool {
    let left = line.split("   ").next().unwrap_or_default();
    let is_fish = left.contains('@') && left.ends_with('>') && !left.ends_with(" >");
    (left.ends_with(PROMPT_SIGNS) || is_fish || left == ">")
        && !has_prompt_sign(left.trim_end_matches(PROMPT_SIGNS))
}

/// `!!`, `!word` or `^old^new`, outside single quotes.
fn recalls_history(line: &str) -> bool {
    let designates = |word: &str| {
        word.strip_prefix('!').is_some_and(|rest| {
            rest.starts_with(|c: char| c.is_alphanumeric() || "-?$*^:".contains(c))
        })
    };
    line.starts_with('^')
        || line
            .split('\'')
            .step_by(2)
            .any(|part| part.contains("!!") || part.split([' ', ';', '"']).any(designates))
}
