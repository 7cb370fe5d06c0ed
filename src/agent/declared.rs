//! A program that the settings declare to be an agent, and that the generic rules read.

use std::time::Duration;

use super::contract::Agent;
use super::generic;
use super::typing::Typing;
use crate::config::DeclaredAgent;
use crate::model::{Choice, Host, Meaning, Reading, Screen, State};
use crate::terminal::Program;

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
        let mut reading = generic::read(screen);
        let Some(dialog) = reading
            .dialog
            .as_mut()
            .filter(|_| reading.state == State::Permission)
        else {
            return reading;
        };
        if dialog.choices.is_empty() || !self.settings.approve.0.is_empty() {
            dialog.choices = self.declared_choices();
        } else {
            // Only the settings say what approves. Until they do, each label is offered as it is.
            for choice in &mut dialog.choices {
                choice.meaning = Meaning::Other;
            }
        }
        reading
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
