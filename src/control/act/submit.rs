//! Text for a session: a prompt for an agent, or a line for a plain terminal.

use super::keyboard::{Act, Attempt, Keyboard};
use super::line::{self, Purpose};
use super::prompt;
use super::scene::Scene;
use crate::model::{Sent, Text};

pub struct Submit<'a> {
    pub text: &'a Text,
    pub purpose: Purpose,
}

pub struct Submitted {
    pub sent: Sent,
    /// The last line of a shell's prompt, where that is known.
    pub prompt: Option<String>,
    /// The screen as it was found.
    pub before: String,
}

impl Act for Submit<'_> {
    type Done = Submitted;

    fn perform(&self, keyboard: &mut Keyboard, scene: Scene) -> Attempt<Submitted> {
        let before = scene.screen.text();
        let (sent, prompt) = match &scene.agent {
            Some(agent) => (
                prompt::submit(keyboard, &scene, &agent.typing, self.text)?,
                None,
            ),
            None => line::submit(keyboard, scene, self.text, self.purpose)?,
        };
        Ok(Submitted {
            sent,
            prompt,
            before,
        })
    }
}
