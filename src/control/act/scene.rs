//! One look at a session, and what can be read from it.

use crate::agent::Typing;
use crate::control::focus::Focus;
use crate::control::prompts::{
    asks_question, continues_command, ends_inside_command, has_prompt_sign,
};
use crate::model::{
    Dialog, Digest, Expect, InputBox, ProcessId, Reading, Request, Screen, Session, Sight, State,
    Status, text,
};

/// How many characters at the end of a screen stand for the question there.
const QUESTION: usize = 200;

#[derive(Clone)]
pub struct Scene {
    pub session: Session,
    /// Empty if it has no pane.
    pub screen: Screen,
    pub is_full_screen: bool,
    pub agent: Option<AgentView>,
    /// For a plain terminal: what has its keyboard, and the process that leads that job.
    pub focus: Focus,
    pub front: Option<ProcessId>,
    /// The job relays another terminal, so it stays the same whatever runs there.
    pub is_relayed: bool,
}

#[derive(Clone)]
pub struct AgentView {
    pub typing: Typing,
    /// `None` if no pane shows this conversation.
    pub reading: Option<Reading>,
    pub status: Option<Status>,
    /// Its open requests.
    pub requests: Vec<Request>,
}

/// What a shell's last line is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CommandLine {
    /// A prompt, with or without a draft.
    Prompt,
    /// A question at which a command of ours has stopped.
    Asked,
    /// A question, by its looks alone.
    SeemsAsked,
    /// The shell wants the rest of a command.
    Unfinished,
    /// A command or a program has the keyboard.
    Busy,
}

impl Scene {
    pub fn reading(&self) -> Option<&Reading> {
        self.agent.as_ref()?.reading.as_ref()
    }

    pub fn dialog(&self) -> Option<&Dialog> {
        self.reading()?.dialog.as_ref()
    }

    pub fn input(&self) -> Option<&InputBox> {
        self.reading()?.input.as_ref()
    }

    pub fn draft(&self) -> Option<&str> {
        self.input().map(|input| input.draft.as_str())
    }

    pub fn requests(&self) -> &[Request] {
        self.agent.as_ref().map_or(&[], |agent| &agent.requests)
    }

    pub fn status(&self) -> Option<State> {
        Some(self.agent.as_ref()?.status?.state)
    }

    pub fn command_line(&self) -> CommandLine {
        if !matches!(self.focus, Focus::Prompt { .. } | Focus::Tunnel(_)) {
            return CommandLine::Busy;
        }
        let line = self.screen.last_line();
        let shell = &self.session.shell;
        if shell
            .question
            .as_ref()
            .is_some_and(|question| line.ends_with(question))
        {
            return CommandLine::Asked;
        }
        if asks_question(line) && shell.bare_prompt.as_deref() != Some(line) {
            return CommandLine::SeemsAsked;
        }
        // For some people `>` is the first prompt, and the only one.
        let is_first_prompt = line.split(' ').next() == Some(">")
            && shell
                .bare_prompt
                .as_deref()
                .is_none_or(|known| known == ">")
            && !self.screen.lines().into_iter().any(has_prompt_sign);
        if (continues_command(line) && !is_first_prompt)
            || ends_inside_command(&self.screen.lines(), shell.bare_prompt.as_deref())
        {
            CommandLine::Unfinished
        } else {
            CommandLine::Prompt
        }
    }

    /// Stands for what would read a line in a plain terminal. `None` at a prompt.
    pub fn job(&self) -> Option<Digest> {
        let front = self
            .front
            .as_ref()
            .filter(|_| self.command_line() != CommandLine::Prompt)?;
        Some(Digest::of(&[&front.to_string()]))
    }

    /// What text that is written for this scene expects.
    pub fn aim(&self) -> Expect {
        if self.agent.is_some() {
            return self.session.conversation();
        }
        let Some(Digest(job)) = self.job() else {
            return Expect::Prompt;
        };
        let question = match self.focus {
            Focus::Password => return Expect::Password,
            Focus::Program(_) if self.is_full_screen => String::new(),
            Focus::Command {
                is_reading: Some(false),
                ..
            } => String::new(),
            Focus::Program(_) => text::squeeze(self.screen.last_line()),
            // One command can ask many things, and the same words about each.
            _ => {
                let end: String = text::squeeze(&self.screen.text())
                    .chars()
                    .rev()
                    .take(QUESTION)
                    .collect();
                format!("{:?} {end}", self.session.shell.line)
            }
        };
        Expect::Job(Digest::of(&[&job, &question]))
    }

    /// As `aim`, for a command whose danger depends on where it runs.
    pub fn place(&self) -> Expect {
        match self.aim() {
            Expect::Prompt => Expect::Place(Digest::of(&[&format!(
                "{:?} {:?}",
                self.front, self.session.cwd
            )])),
            aim => aim,
        }
    }

    /// Whether a command in a plain terminal may be waiting for a line.
    pub fn is_reading(&self) -> bool {
        matches!(
            self.focus,
            Focus::Command {
                is_reading: Some(true) | None,
                ..
            }
        ) || self.command_line() == CommandLine::Asked
    }

    /// Whether Escape and Ctrl-C are aimed at a piece of work here, and not at a draft or a choice.
    pub fn is_running(&self) -> bool {
        match &self.agent {
            Some(_) => self.dialog().is_some() || self.session.turn.is_at_work(),
            None => self.job().is_some() && !self.is_relayed,
        }
    }

    pub fn sight(&self) -> Sight {
        let whole_screen = || Digest::of_words(&self.screen.text());
        let turn = &self.session.turn;
        if self.agent.is_none() {
            let holder = format!("{:?} {:?}", self.job(), self.session.shell.line);
            return Sight {
                holder: Digest::of(&[&holder]),
                detail: whole_screen(),
            };
        }
        // A hook or the status can know of a dialog before the screen shows it.
        let is_asking = self.status().is_some_and(State::is_dialog) || !self.requests().is_empty();
        let (shown, detail) = match (self.dialog(), self.draft()) {
            (Some(dialog), _) => (dialog.fingerprint().0, dialog.selection()),
            (None, Some(draft)) => (
                format!("box {is_asking} {}", turn.is_at_work()),
                Digest::of(&[&text::squeeze(draft)]),
            ),
            (None, None) => (format!("unread {is_asking}"), whole_screen()),
        };
        let place = format!(
            "{:?} {} {}",
            turn.conversation(),
            turn.id(),
            turn.dialog_count()
        );
        Sight {
            holder: Digest::of(&[&place, &shown]),
            detail,
        }
    }
}
