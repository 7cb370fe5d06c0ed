//! What an agent's screen says.

use serde::{Deserialize, Serialize};

use super::ids::Digest;
use super::key::Key;
use super::state::{Resume, State};
use super::text;

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Reading {
    pub state: State,
    /// The rule that decided, so that a misread can be traced.
    pub rule: &'static str,
    pub dialog: Option<Dialog>,
    pub input: Option<InputBox>,
    /// The words of an error or a usage limit.
    pub trouble: Option<String>,
    /// At a limit: who the screen says will carry on.
    pub resume: Resume,
    /// The last thing in the conversation is that the turn was interrupted or refused.
    pub was_cut_short: bool,
}

impl Reading {
    pub fn new(state: State, rule: &'static str) -> Self {
        Self {
            state,
            rule,
            dialog: None,
            input: None,
            trouble: None,
            resume: Resume::Ours,
            was_cut_short: false,
        }
    }

    pub fn dialog(state: State, rule: &'static str, dialog: Dialog) -> Self {
        Self {
            dialog: Some(dialog),
            ..Self::new(state, rule)
        }
    }

    pub fn trouble(state: State, rule: &'static str, words: &str) -> Self {
        Self {
            trouble: Some(text::flow(words)),
            ..Self::new(state, rule)
        }
    }

    pub fn with_input(self, input: InputBox) -> Self {
        Self {
            input: Some(input),
            ..self
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct InputBox {
    pub draft: String,
    /// A placeholder or a suggested prompt: shown in the box, but not typed.
    pub suggestion: Option<String>,
    /// The slash command that Enter would run, from a list of completions.
    pub completion: Option<String>,
    /// What is submitted would run as a shell command.
    pub shell_mode: bool,
    /// The draft can be put aside, and no earlier one would be lost by it.
    pub can_stash: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct Dialog {
    /// All that stands above the choices.
    pub text: String,
    /// The shell command that it asks about.
    pub command: Option<String>,
    /// The file that it asks about, as it names it.
    pub file: Option<String>,
    /// Its text includes the change to that file.
    pub shows_change: bool,
    pub choices: Vec<Choice>,
    /// The choice that Enter would pick, where the keys of the choices do not tell.
    pub cursor: Option<usize>,
    /// Keys would go into a draft instead of answering.
    pub behind_draft: bool,
}

impl Dialog {
    /// Survives a resize, a moved cursor and a ticked box.
    pub fn fingerprint(&self) -> Digest {
        Digest::of(&[&text::squeeze(&self.text).replace(['│', '╌'], "")])
    }

    /// Changes with the cursor and the ticks.
    pub fn selection(&self) -> Digest {
        Digest::of(&[&format!(
            "{:?} {:?} {}",
            self.cursor, self.choices, self.behind_draft
        )])
    }

    pub fn meaning(&self, meaning: Meaning) -> Option<&Choice> {
        self.choices.iter().find(|choice| choice.meaning == meaning)
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Choice {
    pub label: String,
    pub detail: String,
    pub meaning: Meaning,
    /// Set for a check box or a radio button.
    pub ticked: Option<bool>,
    /// What picks it from where the cursor is now. Never stored: a tap reads the screen again.
    #[serde(skip)]
    pub keys: Vec<Key>,
}

impl Choice {
    pub fn new(label: &str, meaning: Meaning, keys: &[Key]) -> Self {
        Self {
            label: label.to_owned(),
            meaning,
            keys: keys.to_vec(),
            ..Self::default()
        }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Meaning {
    Allow,
    AllowSession,
    Deny,
    /// Takes words after it is picked.
    FreeText,
    /// Shows a field's values.
    Expand,
    /// Ends a form or a list of check boxes.
    Submit,
    /// Leaves a limit menu without spending money or changing the model.
    Wait,
    #[default]
    Other,
}
