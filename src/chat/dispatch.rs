//! Finds out what a message is, and where it is to go.

use std::path::Path;

use super::action::Action;
use super::input::Input;
use super::post::Post;
use super::surface::Chat;
use super::{commands, lists};
use crate::model::{Expect, Failure, Result, Rich, Session, text};

impl Chat<'_> {
    /// With a `doubt`, such as its age, the message is shown back and acts only after a tap.
    pub fn receive(&self, input: Input, doubt: Option<&str>) {
        // A password is never shown back. It is refused and deleted.
        let is_password =
            input.about.reply == Expect::Password && !commands::is_command(&input.text);
        let handled = match (self.take_passphrase(&input), doubt) {
            (Ok(false), Some(doubt)) if !is_password && !commands::only_looks(&input) => {
                let post = Post::new(
                    Rich::from(doubt).block(text::visible(&text::clip(&input.text, 3000)), ""),
                );
                self.say(post.confirm("Send it", Action::Input(Box::new(input))))
            }
            (Ok(false), _) => self.dispatch(input),
            (taken, _) => taken.map(drop),
        };
        self.complain(handled);
    }

    /// From a chat in which the owner may give a passphrase and nothing else.
    pub fn receive_passphrase(&self, input: &Input) {
        self.complain(match self.take_passphrase(input) {
            Ok(false) => Failure::Refused.err(
                "This chat is only for the passphrase, so that went nowhere. Write in the group.",
            ),
            taken => taken.map(drop),
        });
    }

    pub fn complain(&self, result: Result<()>) {
        if let Err(error) = result {
            self.surface.post(Post::problem(&error));
        }
    }

    pub(super) fn say(&self, post: Post) -> Result<()> {
        self.surface.post(post);
        Ok(())
    }

    /// In a reply or a topic, a slash command that is not ours is the agent's own.
    pub(super) fn dispatch(&self, input: Input) -> Result<()> {
        match commands::parse(&input) {
            Some((command, arguments)) => (command.run)(self, arguments),
            None => self.pass_on(input),
        }
    }

    /// Gives words to the request, session or project that they are about.
    pub fn pass_on(&self, input: Input) -> Result<()> {
        if let Some(request) = input.about.request.clone() {
            return self.reply_to_card(request, input);
        }
        if let Some(session) = input.about.session.clone() {
            self.tap(Action::send(&session, input.about.reply.clone(), input));
            return Ok(());
        }
        if let Some(project) = &input.project {
            match &self.agents_in(project)?[..] {
                [only] => self.tap(Action::send(&only.id, only.conversation(), input)),
                agents => {
                    self.surface
                        .post(lists::pick(agents, &input, &self.machine.agent_names()))
                }
            }
            return Ok(());
        }
        if input.files.is_empty() && input.text.starts_with('/') && !input.is_content {
            return Failure::Usage.err("No such command; see /help. To give an agent one of its own, reply to its message.");
        }
        let mut post = lists::pick(&self.machine.survey()?.sessions, &input, &[]);
        if !input.files.is_empty() {
            post.body = input.files.iter().fold(Rich::from("Saved:"), |body, path| {
                body.plain("\n").code(path.to_string_lossy())
            });
        }
        self.say(post)
    }

    pub(super) fn agents_in(&self, project: &Path) -> Result<Vec<Session>> {
        let mut sessions = self.machine.survey()?.sessions;
        sessions
            .retain(|session| session.is_agent() && self.machine.project_root(session) == project);
        Ok(sessions)
    }
}
