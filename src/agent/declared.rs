//! A program that the settings declare to be an agent, read by rules that fit most terminal programs.

use std::time::Duration;

use super::contract::Agent;
use super::limit;
use super::menu::{self, Menu, Picking, mentions};
use super::typing::Typing;
use crate::config::DeclaredAgent;
use crate::model::{Choice, Dialog, Host, InputBox, Meaning, Reading, Screen, State};
use crate::terminal::Program;

const YES_OR_NO: [&str; 6] = ["y/n", "yes/no", "(y)es", "[y]es", "[y,n", "y or n"];
const BUSY: [&str; 6] = [
    "to interrupt",
    "esc to cancel",
    "ctrl+c to cancel",
    "to stop",
    "thinking...",
    "thinking…",
];

pub struct Declared {
    name: String,
    settings: DeclaredAgent,
}

impl Declared {
    pub fn new(name: &str, settings: &DeclaredAgent) -> Self {
        Self {
            name: name.to_owned(),
            settings: settings.clone(),
        }
    }

    fn process(&self) -> &str {
        if self.settings.process.is_empty() {
            &self.name
        } else {
            &self.settings.process
        }
    }

    fn declared_choices(&self) -> Vec<Choice> {
        let all = [
            ("Allow", Meaning::Allow, &self.settings.approve),
            (
                "Allow for session",
                Meaning::AllowSession,
                &self.settings.approve_session,
            ),
            ("Deny", Meaning::Deny, &self.settings.deny),
        ];
        let declared = all.into_iter().filter(|(.., keys)| !keys.0.is_empty());
        declared
            .map(|(label, meaning, keys)| Choice::new(label, meaning, &keys.0))
            .collect()
    }
}

impl Agent for Declared {
    fn name(&self) -> &str {
        &self.name
    }

    fn launch(&self) -> &str {
        if self.settings.command.is_empty() {
            self.process()
        } else {
            &self.settings.command
        }
    }

    fn recognise(&self, program: &Program) -> Option<Host> {
        (program.name() == Program::new([self.process()]).name()).then_some(Host::Interactive)
    }

    fn read(&self, screen: &Screen) -> Reading {
        let lines = screen.lines();
        let tail = &lines[lines.len().saturating_sub(20)..];
        let last = screen.last_line().trim();
        let written: Vec<&str> = tail
            .iter()
            .copied()
            .filter(|line| !line.is_empty())
            .collect();
        let recent = menu::flowed(&written[written.len().saturating_sub(2)..]);
        let list = Menu::find(tail, menu::width(&lines).max(80), Picking::Cursor);
        let is_prompt = |line: &&str| line.trim_start().starts_with(['>', '❯', '›', '$']);

        // An answered question has its answer after it.
        if mentions(last, &YES_OR_NO) && last.ends_with([':', '?', ']', ')', '>']) {
            let text = menu::unindented(&tail[tail.len().saturating_sub(12)..]);
            let dialog = Dialog {
                text,
                choices: self.declared_choices(),
                ..Dialog::default()
            };
            return Reading::dialog(State::Permission, "generic.yes-or-no", dialog);
        }
        let after = &tail[list.rows.end..];
        if list.cursor.is_some()
            && list.choices.len() > 1
            && after.len() <= 3
            && !after.iter().any(is_prompt)
        {
            let permits = list
                .choices
                .iter()
                .any(|choice| choice.meaning == Meaning::Allow);
            let mut dialog = list.dialog(tail);
            if permits && !self.settings.approve.0.is_empty() {
                dialog.choices = self.declared_choices();
            }
            return Reading::dialog(
                if permits {
                    State::Permission
                } else {
                    State::Menu
                },
                "generic.menu",
                dialog,
            );
        }
        // Above a prompt, the same words are history.
        let at_prompt = last.ends_with(['>', '❯', '›', '$']);
        let reading = if !at_prompt
            && (mentions(&recent, &BUSY)
                || recent.contains(|c| ('\u{2801}'..='\u{28ff}').contains(&c)))
        {
            Reading::new(State::Working, "generic.spinner")
        } else if limit::is_limit(&recent) {
            Reading::trouble(State::Limited, "generic.limit", &recent)
        } else if at_prompt {
            Reading::new(State::Idle, "generic.prompt")
        } else {
            Reading::new(State::Unknown, "generic.unsure")
        };
        let typed = last
            .strip_prefix(['>', '❯', '›'])
            .filter(|rest| rest.starts_with(' ') && reading.state == State::Unknown);
        reading.with_input(InputBox {
            draft: typed.unwrap_or_default().trim().into(),
            ..InputBox::default()
        })
    }

    fn typing(&self) -> Typing {
        let submit_delay = Duration::from_millis(self.settings.submit_delay_ms.min(10_000));
        let interrupt = self.settings.interrupt.0.clone();
        Typing {
            submit_delay,
            interrupt,
            takes_text_while_working: false,
            shows_draft: false,
            ..Typing::default()
        }
    }
}
