//! What buttons do. Commands and replies end up here too, so each confirmation is written once.

use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::cards::{self, Progress};
use super::{Button, Chat, Input, Post, lists};
use crate::control::{Consent, NewTab};
use crate::model::{
    Answer, Ask, Error, Failure, Key, Outcome, Pick, Request, RequestId, Result, Session,
    SessionId, Time, text,
};

/// A pane may hold something else by the time an old confirmation is tapped.
const CONFIRM_WITHIN: Duration = Duration::from_secs(10 * 60);

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Answer {
        request: RequestId,
        answer: Answer,
    },
    /// One option of the question at `step`; with no label, "Done".
    Choose {
        request: RequestId,
        step: usize,
        label: Option<String>,
    },
    Input(Box<Input>),
    Send {
        session: SessionId,
        input: Box<Input>,
    },
    Keys {
        session: SessionId,
        keys: Vec<Key>,
        picture: bool,
        in_place: bool,
    },
    Screen {
        session: SessionId,
        picture: bool,
        in_place: bool,
    },
    Open {
        place: String,
        template: Option<String>,
        prompt: Option<String>,
    },
    Close(SessionId),
    Get {
        session: SessionId,
        path: PathBuf,
    },
    Resume {
        sessions: Vec<SessionId>,
        wanted: bool,
    },
    Away(bool),
    /// A key of `config.toml`, and its value as TOML.
    Set {
        key: String,
        value: String,
    },
    SetPassphrase,
    DeclinePassphrase,
    /// Asked for again, with what has been confirmed so far. `release` confirms the guard's hold now.
    Confirmed {
        action: Box<Action>,
        consent: Consent,
        release: bool,
        at: Time,
    },
    Cancel,
    Say(String),
}

impl Action {
    /// Whether a tap uses up the buttons of its message. An answer counts once by its request's own doing.
    pub fn is_single_use(&self) -> bool {
        match self {
            Self::Input(_)
            | Self::Send { .. }
            | Self::Open { .. }
            | Self::Close(_)
            | Self::Confirmed { .. } => true,
            Self::Get { .. } | Self::Cancel | Self::Say(_) => true,
            Self::Answer { .. } | Self::Choose { .. } | Self::Keys { .. } | Self::Screen { .. } => {
                false
            }
            Self::Resume { .. } | Self::Away(_) | Self::Set { .. } => false,
            Self::SetPassphrase | Self::DeclinePassphrase => false,
        }
    }

    fn session(&self) -> Option<&SessionId> {
        match self {
            Self::Send { session, .. }
            | Self::Keys { session, .. }
            | Self::Screen { session, .. } => Some(session),
            Self::Close(session) | Self::Get { session, .. } => Some(session),
            _ => None,
        }
    }
}

impl Chat<'_> {
    pub fn tap(&self, action: Action) {
        self.attempt(action, Consent::default());
    }

    /// Does it, or says why not and offers the way on.
    pub(super) fn attempt(&self, action: Action, consent: Consent) {
        let Err(error) = self.perform(&action, consent) else {
            return;
        };
        let session = action
            .session()
            .and_then(|id| self.control.store.session_or_ended(id));
        let post = |icon: &str| {
            session
                .as_ref()
                .map_or_else(|| Post::new(icon), |session| Post::from(session, icon))
                .failing(&error)
        };
        let action = remainder(action, &error);
        let confirmed = |consent, release| Action::Confirmed {
            action: Box::new(action.clone()),
            consent,
            release,
            at: Time::now(),
        };
        match (error.kind, &action) {
            (Failure::Held, _) => {
                // What keys would run or approve is on screen, and can change before the confirmation comes.
                let subject = error
                    .subject
                    .filter(|_| matches!(action, Action::Keys { .. }));
                self.hold(
                    self.show_text(post("⛔ Held."), &action),
                    confirmed(
                        Consent {
                            held: false,
                            subject,
                            ..consent
                        },
                        true,
                    ),
                );
            }
            (Failure::Unconfirmed, _) => {
                let post = self.show_text(post("⚠️"), &action);
                self.surface.post(post.confirm(
                    "Send anyway",
                    confirmed(
                        Consent {
                            program: true,
                            ..consent
                        },
                        false,
                    ),
                ));
            }
            (Failure::NotFound | Failure::Usage, Action::Answer { .. } | Action::Choose { .. }) => {
                self.surface.toast(&error.message)
            }
            // All that the chat may not type is a password.
            (Failure::Forbidden, Action::Send { .. }) => {
                let deleted = self.vault.is_some() && self.surface.erase_input();
                self.surface.post(post(if deleted {
                    "⚠️ Your message was deleted."
                } else {
                    "⚠️"
                }));
            }
            // Text that is still in the box must not be typed again.
            (Failure::Refused, Action::Send { session, .. })
                if !error.message.contains("not submitted") =>
            {
                let look = super::terminal::screen_button(session);
                self.surface.post(post("⚠️ Not sent.").row([
                    Button::new("Try again", confirmed(Consent::default(), false)),
                    look,
                ]));
            }
            _ => self.surface.post(post("⚠️")),
        }
    }

    /// What is being confirmed, as it will be typed.
    fn show_text(&self, post: Post, action: &Action) -> Post {
        let shown = match action {
            Action::Send { input, .. } => input.as_typed.clone(),
            Action::Keys { keys, .. } => keys.iter().map(|key| format!("{key} ")).collect(),
            Action::Answer { request, .. } => self
                .control
                .request(&request.0)
                .map(|request| request.prompt.text)
                .unwrap_or_default(),
            _ => String::new(),
        };
        if shown.is_empty() {
            post
        } else {
            post.block(&text::clip(&shown, 3000), "sh")
        }
    }

    pub(super) fn session(&self, id: &SessionId) -> Result<Session> {
        self.control.find(&id.0)
    }

    fn perform(&self, action: &Action, consent: Consent) -> Result<()> {
        let control = self.control;
        match action {
            Action::Answer { request, answer } => {
                self.answer(&control.request(&request.0)?, answer, consent)?
            }
            Action::Choose {
                request,
                step,
                label,
            } => self.advance(
                &control.request(&request.0)?,
                Some(*step),
                label.as_deref(),
                None,
            )?,
            Action::Input(input) => self.dispatch((**input).clone())?,
            Action::Send { session, input } => {
                self.send(&self.session(session)?, input, consent)?
            }
            Action::Keys {
                session,
                keys,
                picture,
                in_place,
            } => {
                let session = self.session(session)?;
                control.press_and_settle(&session, keys, consent)?;
                self.show_screen(&session, *picture, *in_place && !consent.held)?;
            }
            Action::Screen {
                session,
                picture,
                in_place,
            } => self.show_screen(&self.session(session)?, *picture, *in_place)?,
            Action::Open {
                place,
                template: None,
                prompt,
            } => self
                .surface
                .post(lists::templates(control, place, prompt.as_deref())),
            Action::Open {
                place,
                template,
                prompt,
            } => {
                let tab = NewTab {
                    place: Some(place),
                    template: template.as_deref(),
                    prompt: prompt.as_deref(),
                    ..NewTab::default()
                };
                let opened = control.open(&tab)?;
                let post = Post::from(&opened.session, "🆕").line(format!(
                    "Opened in {}. Reply to type into it.",
                    text::tilde(&opened.session.cwd)
                ));
                self.surface.post(match opened.prompted {
                    Some(Err(error)) => post.failing(&error),
                    Some(Ok(sent)) => post.line(format!("Your prompt: {}.", sent.outcome)),
                    None => post,
                });
            }
            Action::Close(session) => {
                let session = self.session(session)?;
                control.close(&session)?;
                self.surface.post(Post::from(&session, "").line("Closed."));
            }
            Action::Get { session, path } => self.fetch(&self.session(session)?, path, consent)?,
            Action::Resume { sessions, wanted } => {
                sessions
                    .iter()
                    .filter_map(|id| control.store.session(id))
                    .try_for_each(|session| control.set_resume(&session, *wanted))?;
            }
            Action::Away(away) => control
                .set_away(*away)
                .and_then(|()| self.show_settings(true))?,
            Action::Set { key, value } => self.change_setting(key, value, consent)?,
            Action::SetPassphrase => self.begin_passphrase()?,
            Action::DeclinePassphrase => {
                control.set_setting(super::settings::OFFER, false.into())?;
                self.surface
                    .toast("It will not be offered again. /passphrase sets one.");
            }
            Action::Confirmed { at, .. } if !at.is_within(CONFIRM_WITHIN) => {
                return Failure::TimedOut.err("That was over ten minutes ago. Send it again.");
            }
            Action::Confirmed { release: true, .. } if self.has_passphrase()? => {
                self.hold(Post::new("⛔ Held."), action.clone())
            }
            Action::Confirmed {
                action,
                consent,
                release,
                ..
            } => self.attempt(
                (**action).clone(),
                Consent {
                    held: consent.held || *release,
                    ..*consent
                },
            ),
            Action::Cancel => {
                self.drop_challenge();
                self.surface.toast("Cancelled.");
            }
            Action::Say(words) => self.surface.post(Post::new(words)),
        }
        Ok(())
    }

    fn answer(&self, request: &Request, answer: &Answer, consent: Consent) -> Result<()> {
        let outcome: Outcome = self.control.answer(request, answer, consent)?;
        self.surface.toast(&outcome.to_string());
        Ok(())
    }

    /// Words for a card that is over are not passed on unasked: they were meant for that request.
    pub(super) fn reply_to_card(&self, id: RequestId, input: Input) -> Result<()> {
        let words = super::terminal::with_files(&input.text, &input.files);
        match (self.control.request(&id.0), input.about.session.clone()) {
            (Ok(request), session) => {
                session
                    .and_then(|id| self.control.store.session(&id))
                    .map(|session| self.control.hand(&session, &input.files))
                    .transpose()?;
                match &request.prompt.ask {
                    Ask::Questions(_) => return self.advance(&request, None, None, Some(&words)),
                    ask => self.tap(Action::Answer {
                        request: id,
                        answer: ask.in_words(&words),
                    }),
                }
            }
            (Err(_), Some(session))
                if self
                    .control
                    .store
                    .outcome_age(&id)
                    .is_none_or(|age| age > Duration::from_secs(60)) =>
            {
                self.tap(Action::Send {
                    session,
                    input: Box::new(input),
                });
            }
            (Err(error), Some(session)) => {
                self.surface.post(Post::problem(&error).confirm(
                    "Send it as a prompt",
                    Action::Send {
                        session,
                        input: Box::new(input),
                    },
                ));
            }
            (Err(error), None) => return Err(error),
        }
        Ok(())
    }

    /// Takes one tap or reply towards a request's questions, and answers it after the last.
    fn advance(
        &self,
        request: &Request,
        step: Option<usize>,
        label: Option<&str>,
        words: Option<&str>,
    ) -> Result<()> {
        let Ask::Questions(questions) = &request.prompt.ask else {
            return Ok(());
        };
        let (store, table) = (&self.control.store, cards::progress(&self.control.store));
        let lock = store.lock()?;
        let Progress {
            mut answered,
            mut ticked,
        } = table.get(&request.group).unwrap_or_default();
        let current = questions
            .get(answered.len())
            .filter(|_| step.is_none_or(|step| step == answered.len()));
        let question =
            current.ok_or_else(|| Failure::NotFound.because("That question has been answered."))?;
        let names = |label: &&str| {
            !question.takes_words && words.is_some_and(|words| words.eq_ignore_ascii_case(label))
        };
        let named = question
            .options
            .iter()
            .map(|option| option.label.as_str())
            .find(names);
        let (label, words) = (label.or(named), words.filter(|_| named.is_none()));
        match label.map(str::to_owned) {
            Some(label) if question.several && ticked.contains(&label) => {
                ticked.retain(|other| *other != label)
            }
            label => ticked.extend(label),
        }
        if !question.several || label.is_none() {
            let in_order = question
                .options
                .iter()
                .map(|option| option.label.clone())
                .filter(|label| ticked.contains(label));
            let pick = Pick {
                labels: in_order.collect(),
                words: words.map(str::to_owned),
            };
            question.check(&pick)?;
            answered.push(pick);
            ticked.clear();
        }
        if answered.len() < questions.len() {
            table.put(&request.group, &Progress { answered, ticked })?;
            store.nudge();
            return Ok(());
        }
        drop(lock);
        self.answer(request, &Answer::Picks(answered), Consent::default())
    }
}

/// Without the keys that were pressed before the error.
fn remainder(mut action: Action, error: &Error) -> Action {
    if let Action::Keys { keys, .. } = &mut action {
        keys.drain(..error.pressed.min(keys.len()));
    }
    action
}
