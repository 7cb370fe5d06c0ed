//! Puts a script's or a client's question to the owner.

use std::fs;
use std::path::Path;
use std::time::Duration;

use super::Control;
use super::waiter::{Waited, Watch};
use crate::model::{
    Answer, Ask, Context, Danger, Failure, News, Offered, Outcome, Prompt, Question, Result, Time,
    random_hex,
};
use crate::state::Link;

/// From when, and for how long.
struct Deadline<'a>(&'a Control, Time, Duration);

impl Watch for Deadline<'_> {
    fn is_over(&mut self) -> Option<Outcome> {
        if self.0.is_cancelled() {
            Some(Outcome::Withdrawn)
        } else {
            (!self.1.is_within(self.2)).then_some(Outcome::TimedOut)
        }
    }
}

impl Control {
    /// Yes or no, unless there are options or words are wanted.
    pub fn ask(
        &self,
        question: &str,
        options: &[String],
        takes_words: bool,
        patience: Option<Duration>,
    ) -> Result<Answer> {
        if question.trim().is_empty()
            || options.len() > 90
            || options.iter().any(|option| option.trim().is_empty())
        {
            return Failure::Usage
                .err("give a question, and at most 90 options, none of them empty");
        }
        let prompt = if options.is_empty() && !takes_words {
            Prompt::new(Ask::Confirm, question)
        } else {
            let options = options.iter().map(Offered::new).collect();
            Prompt::new(
                Ask::Questions(vec![Question {
                    text: String::new(),
                    options,
                    several: false,
                    takes_words,
                }]),
                question,
            )
        };
        self.put_to_owner(prompt, None, patience)
    }

    pub(super) fn owner_agrees(&self, prompt: Prompt, danger: Danger) -> Result<bool> {
        match self.put_to_owner(prompt, Some(danger), None) {
            Err(error) if error.kind == Failure::TimedOut => Ok(false),
            answer => Ok(answer? == Answer::Allow),
        }
    }

    fn put_to_owner(
        &self,
        prompt: Prompt,
        danger: Option<Danger>,
        patience: Option<Duration>,
    ) -> Result<Answer> {
        self.store.poller().ok_or_else(no_poller)?;
        let request = crate::model::Request {
            danger,
            ..self.draft(None, prompt, self.own_route()?)?
        };
        let mut deadline = Deadline(
            self,
            Time::now(),
            patience.unwrap_or(self.config.answers.reply_timeout.0),
        );
        let (request, waited) = self.wait_on(request, &mut deadline)?;
        match waited {
            Waited::Answered { answer, .. } => Ok(answer),
            Waited::Over(outcome) => {
                self.store.close_request(&request, outcome.clone(), None);
                if outcome == Outcome::TimedOut {
                    Failure::TimedOut.err("no answer came in time")
                } else {
                    Failure::Failed.err("interrupted")
                }
            }
            Waited::Closed => Failure::Failed.err("the request was withdrawn"),
        }
    }

    /// Returns once `ac-poll` has the message. A file is copied, since a script may delete it straight away.
    pub fn notify_owner(&self, text: &str, file: Option<&Path>) -> Result<()> {
        if self.store.poller().ok_or_else(no_poller)?.link == Link::Local {
            return Failure::NoPoller
                .err("ac-poll is running with no Telegram bot; run `ac-poll setup`");
        }
        if text.trim().is_empty() && file.is_none() {
            return Failure::Usage.err("there is nothing to send");
        }
        let copy = |path: &Path| {
            let attachment = self.attachment(None, path, super::Consent::default())?;
            let copy = self
                .store
                .folder(&format!("outbox/{}", random_hex(6)?))?
                .join(attachment.name);
            crate::state::write_private(&copy, &attachment.bytes)?;
            fs::canonicalize(copy).context("cannot keep the file")
        };
        self.store
            .notify(
                None,
                News::Message {
                    text: text.to_owned(),
                    file: file.map(copy).transpose()?,
                },
            )
            .map(drop)
    }
}

fn no_poller() -> crate::model::Error {
    Failure::NoPoller.because("ac-poll is not running; start it, or run `ac-ctl service install`")
}
