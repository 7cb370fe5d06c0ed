//! How an agent's input box takes text and keys.

use std::time::Duration;

use super::keymap::Stroke;
use crate::model::{Key, Screen};

#[derive(Debug, Clone)]
pub struct Typing {
    /// The least time between a paste and Enter.
    pub submit_delay: Duration,
    pub submit: Stroke,
    /// The screen settles between its keys.
    pub interrupt: Stroke,
    /// How the line starts that it leaves in the conversation when a turn is interrupted.
    pub interrupt_marks: &'static [&'static str],
    /// Other names of its commands that its list of completions does not show, each with the name there.
    pub aliases: &'static [(&'static str, &'static str)],
    /// Puts a draft aside until the next prompt has been sent.
    pub stash: Stroke,
    /// Empties the box while the agent is at rest.
    pub clear: Stroke,
    /// Each moves it into a mode that approves by itself.
    pub mode: Vec<Key>,
    /// Usual keys of its dialogs, and what the user has bound in their place.
    pub in_dialogs: Vec<(Key, Stroke)>,
    /// What stands before a prompt in the conversation.
    pub prompt_mark: &'static str,
    /// False if a paste could answer a dialog that opens at that moment.
    pub takes_text_while_working: bool,
    /// False if a pasted `!` line goes to its model as prose.
    pub runs_pasted_lines: bool,
    /// False if its screen does not tell what is in its input box.
    pub shows_draft: bool,
    /// How long its first input box must last to be believed, if a dialog can follow it.
    pub start_delay: Duration,
}

impl Default for Typing {
    fn default() -> Self {
        Self {
            submit_delay: Duration::ZERO,
            interrupt: vec![Key::Escape],
            interrupt_marks: &[],
            aliases: &[],
            submit: vec![Key::Enter],
            stash: Vec::new(),
            clear: Vec::new(),
            mode: vec![Key::ShiftTab],
            in_dialogs: Vec::new(),
            prompt_mark: ">",
            takes_text_while_working: true,
            runs_pasted_lines: true,
            shows_draft: true,
            start_delay: Duration::ZERO,
        }
    }
}

impl Typing {
    pub fn interruptions(&self, screen: &Screen) -> usize {
        let is_mark = |line: &&&str| {
            let words = line.trim_start_matches(|c: char| !c.is_alphabetic());
            self.interrupt_marks
                .iter()
                .any(|mark| words.starts_with(mark))
        };
        screen.lines().iter().filter(is_mark).count()
    }

    /// What does the work of a dialog's usual key.
    pub fn in_dialog(&self, usual: Key) -> Stroke {
        let rebound = self.in_dialogs.iter().find(|(key, _)| *key == usual);
        rebound.map_or(vec![usual], |(_, keys)| keys.clone())
    }

    /// The name under which a command is listed.
    pub fn listed_as<'a>(&self, command: &'a str) -> &'a str {
        self.aliases
            .iter()
            .find(|(alias, _)| *alias == command)
            .map_or(command, |(_, name)| name)
    }
}

/// All the agents that we know share this syntax.
impl Typing {
    /// The line that the agent would run in a shell, with no question.
    pub fn shell_line(text: &str) -> Option<&str> {
        text.trim_start().strip_prefix('!')
    }

    /// The name of the agent's own command that the text starts with. A path is none.
    pub fn slash_command(text: &str) -> Option<&str> {
        let name = text.split_whitespace().next()?.strip_prefix('/')?;
        (!name.contains('/')).then_some(name)
    }

    /// Whether the agent acts on it itself, and does not hand it to the model.
    pub fn is_command(text: &str) -> bool {
        Self::shell_line(text).is_some() || Self::slash_command(text).is_some()
    }

    /// A final backslash would turn Enter into a new line, and a final `@name` would make it pick
    /// a file.
    pub fn padded(text: &str) -> String {
        let last_word = text.rsplit(char::is_whitespace).next().unwrap_or_default();
        let is_open = last_word.ends_with('\\') || last_word.starts_with(['@', '$']);
        if is_open {
            format!("{text} ")
        } else {
            text.to_owned()
        }
    }

    /// Whether a draft is the label by which an agent shortens a long paste.
    pub fn is_paste_label(draft: &str) -> bool {
        draft.starts_with("[Pasted") && draft.trim_end().ends_with(']')
    }
}
