//! Text for a session, and telling the owner what became of it.

use std::sync::mpsc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::action::Action;
use super::input::Input;
use super::post::{Button, Post};
use super::surface::Chat;
use crate::agent::Typing;
use crate::control::{Extent, Machine, Preference, Run, Sending};
use crate::model::{
    Aim, Consent, Context, Delivery, Ending, Expect, Key, Masking, Output, Progress, Ran, Refusal,
    Result, Sent, Text, Ticket, Why, text,
};

const LONGEST_WAIT: Duration = Duration::from_secs(24 * 3600);
/// After this long the console says that a command is running.
const MOMENT: Duration = Duration::from_secs(2);
const ROOM: usize = 10_800;

/// All that is needed to speak of a text later, in another run of `ac-poll` too.
#[derive(Serialize, Deserialize)]
pub struct Errand {
    /// The surface's own record of where the owner spoke.
    pub origin: serde_json::Value,
    aim: Aim,
    input: Input,
    consent: Consent,
    is_for_agent: bool,
}

impl Errand {
    fn is_prose(&self) -> bool {
        self.is_for_agent
            && (self.input.is_content || Typing::shell_line(&self.input.text).is_none())
    }

    fn text(&self) -> Text {
        let Self { input, consent, .. } = self;
        if self.is_prose() {
            return Text {
                text: input.prose(),
                enter: true,
                consent: *consent,
            };
        }
        // At a shell's prompt, Enter would run a bare path or someone else's words.
        let is_bare_path = input.text.is_empty() && !input.files.is_empty();
        Text {
            text: input.line(),
            enter: !input.is_content && !is_bare_path,
            consent: *consent,
        }
    }
}

impl Chat<'_> {
    pub(super) fn send(&self, aim: &Aim, input: &Input, consent: Consent) -> Result<()> {
        // Even if the prompt has timed out since, the reply to it is a password.
        if self.vault.is_some() && aim.expects == Expect::Password {
            self.explain(
                Action::send(&aim.session, Expect::Password, Input::default()),
                consent,
                Refusal::new(Why::Password),
            );
            return Ok(());
        }
        let session = self.session(&aim.session)?;
        if !input.files.is_empty() {
            self.machine
                .prefer(&session.id, &Preference::Handed(input.files.clone()))?;
        }
        let mut errand = Errand {
            origin: serde_json::Value::Null,
            aim: Aim::new(&session.id, aim.expects.clone()),
            input: input.clone(),
            consent,
            is_for_agent: session.is_agent(),
        };
        if let Some(other) = input.other_reading().filter(|_| !errand.is_prose()) {
            return self.say(self.ask_which_line(&errand, other));
        }
        let Some(sender) = self.surface.sender() else {
            return self.send_and_wait(&errand);
        };
        errand.origin = sender.origin;
        let ticket = Ticket {
            key: sender.key,
            context: serde_json::to_value(&errand).context("cannot queue that")?,
        };
        if let Some(refused) = self.machine.enqueue(&errand.aim, &errand.text(), &ticket)? {
            self.report(&errand, Progress::Sent(refused));
        }
        Ok(())
    }

    fn ask_which_line(&self, Errand { aim, input, .. }: &Errand, with_backticks: &str) -> Post {
        let button = |label: &str, line: &str| {
            let input = Input {
                as_typed: line.to_owned(),
                with_backticks: None,
                ..input.clone()
            };
            Button::new(
                label,
                Action::send(&aim.session, aim.expects.clone(), input)
                    .confirmed(Consent::default()),
            )
        };
        let mut post = self.headed(Some(&aim.session), "⚠️");
        post.masking = Masking::Approval;
        post.line("Not sent: a part of this is formatted as code. Did you type backticks?")
            .block(&text::clip(with_backticks, 1500), "sh")
            .line("Or is that only its look?")
            .block(&text::clip(&input.as_typed, 1500), "sh")
            .row([
                button("With backticks", with_backticks),
                button("Without", &input.as_typed),
            ])
            .row([Button::new("Cancel", Action::Cancel)])
    }

    fn send_and_wait(&self, errand: &Errand) -> Result<()> {
        let (machine, aim) = (self.machine, &errand.aim);
        let text = errand.text();
        if errand.is_for_agent || !text.enter {
            let sent = machine.send(
                aim,
                &Sending {
                    text: Some(text),
                    keys: None,
                    patience: LONGEST_WAIT,
                },
            )?;
            self.report(errand, Progress::Sent(sent));
            return Ok(());
        }
        std::thread::scope(|scope| {
            let (done, result) = mpsc::channel();
            scope.spawn(move || {
                done.send(machine.run(
                    aim,
                    &Run {
                        text,
                        patience: LONGEST_WAIT,
                        wants_status: false,
                    },
                ))
                .ok()
            });
            let ran = result.recv_timeout(MOMENT).or_else(|_| {
                let keys = machine
                    .screen(&aim.session, &Extent::Peek)
                    .map_or(Expect::Unseen, |view| view.keys);
                self.report(errand, Progress::Running(keys));
                result.recv()
            });
            self.report(
                errand,
                Progress::Ran(ran.context("the command was not followed")??),
            );
            Ok(())
        })
    }

    pub fn report(&self, errand: &Errand, progress: Progress) {
        let id = &errand.aim.session;
        let look = || Button::new("Screen", Action::screen(id));
        let heading = |id| {
            self.headed(Some(id), "")
                .block(&format!("$ {}", text::clip(&errand.text().text, 500)), "sh")
        };
        let post = match progress {
            Progress::Sent(sent) | Progress::Ran(Ran { sent, output: None }) => {
                return self.report_delivery(errand, sent);
            }
            Progress::Ran(Ran {
                sent,
                output: Some(output),
            }) => with_output(
                self.machine,
                noted(heading(output.agent.as_ref().unwrap_or(id)), &sent),
                output,
            ),
            Progress::Running(expects) => {
                let stop = Button::new(
                    "Ctrl-C",
                    Action::keys(id, expects.clone(), vec![Key::Ctrl('c')]),
                );
                let mut post = heading(id)
                    .line("Running. The result will follow.")
                    .row([look(), stop]);
                post.about.reply = expects;
                post
            }
            Progress::Unfollowed => heading(id)
                .line("ac-poll was restarted while this ran, so its result will not come.")
                .row([look()]),
        };
        self.surface.post(post);
    }

    fn report_delivery(&self, errand: &Errand, sent: Sent) {
        let Errand {
            aim,
            input,
            consent,
            ..
        } = errand;
        let said = match &sent.delivery {
            Delivery::Refused(refusal) => {
                return self.explain(
                    Action::send(&aim.session, aim.expects.clone(), input.clone()),
                    *consent,
                    refusal.clone(),
                );
            }
            Delivery::Submitted => "Submitted.",
            Delivery::Queued => "Queued.",
            Delivery::Typed => "Typed, without Enter.",
            Delivery::Unknown(_) => {
                "Unknown whether this arrived, and it will not be repeated. Look at the screen before you send it again."
            }
        };
        let words = errand.text().text;
        let is_in_doubt = matches!(sent.delivery, Delivery::Unknown(_));
        // What an agent's own command prints ends no turn, so it is only on the screen.
        let is_command = Typing::is_command(&words);
        let mut post = self.headed(Some(&aim.session), "").line(said);
        if is_command && errand.is_for_agent {
            post.about.reply = Expect::Anything;
        }
        if is_in_doubt || !errand.is_prose() {
            post = post.block(
                &text::clip(&words, 500),
                if errand.is_prose() { "" } else { "sh" },
            );
        }
        let look = (is_command || is_in_doubt)
            .then(|| Button::new("Screen", Action::screen(&aim.session)));
        self.surface.post(noted(post.row(look), &sent));
    }
}

fn noted(post: Post, sent: &Sent) -> Post {
    sent.notes().into_iter().fold(post, |post, note| {
        post.line(format!("⚠️ {}", text::visible(note)))
    })
}

fn with_output(machine: &dyn Machine, mut post: Post, output: Output) -> Post {
    post.about.reply = output.reply;
    post = match output.ending {
        Ending::Finished => post,
        Ending::AwaitingInput if output.wants_password => {
            post.line("It is asking for a password. Type that at the desk.")
        }
        Ending::AwaitingInput => post.line("It is waiting for input. Reply to this message."),
        Ending::Running => post.line("It is still running."),
    };
    if output.omitted > 0 {
        post = post.line(format!("{} earlier lines are left out.", output.omitted));
    }
    if output.text.trim().is_empty() {
        return post.line("(no output)");
    }
    let text = post.mask(machine, &output.text);
    post.long_block(text, "", ROOM, "output.txt")
}
