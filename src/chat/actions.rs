//! What buttons do. Commands and replies end up here too, so each confirmation is written once.

use std::time::Duration;

use super::action::Action;
use super::post::{Button, Post};
use super::shared_card::Turned;
use super::surface::Chat;
use super::{lists, settings};
use crate::config::tilde;
use crate::control::{NewTab, Preference};
use crate::model::Time;
use crate::model::{
    Aim, Consent, Delivery, Error, Expect, Failure, Key, Left, Masking, Outcome, Refusal, Result,
    Session, SessionId, Why, text,
};

/// A pane may hold something else by the time an old confirmation is tapped.
const CONFIRM_WITHIN: Duration = Duration::from_secs(10 * 60);

impl Chat<'_> {
    pub fn tap(&self, action: Action) {
        self.attempt(action, Consent::default());
    }

    /// Does it, or says why not and offers the way on.
    pub(super) fn attempt(&self, action: Action, consent: Consent) {
        self.surface.take_turn(action.lane());
        if let Err(refusal) = self.perform(&action, consent) {
            self.explain(action, consent, refusal);
        }
    }

    pub(super) fn session(&self, id: &SessionId) -> Result<Session> {
        self.machine.find(&id.0)
    }

    /// Headed by the session, even if that has ended.
    pub(super) fn headed(&self, id: Option<&SessionId>, icon: &str) -> Post {
        let session = id.and_then(|id| self.machine.session(id));
        session.map_or_else(|| Post::new(icon), |session| Post::from(&session, icon))
    }

    fn perform(&self, action: &Action, consent: Consent) -> std::result::Result<(), Refusal> {
        if let Some(quote) = self.quote(action) {
            self.surface.commit(&quote)?;
        }
        match action {
            Action::Answer { request, answer } => self.answer(request, answer, consent)?,
            Action::Choose {
                request,
                step,
                label,
            } => self.choose(request, *step, label.as_deref())?,
            Action::Page(request) => {
                self.files.shared_page().swap(&Some(Turned {
                    to: request.clone(),
                    at: Time::now(),
                }))?;
                self.files.note_progress();
            }
            Action::Reveal(request) => self.reveal(request, consent)?,
            Action::Continue {
                session,
                turn,
                keeps_going,
            } => self.go_on(session, *turn, *keeps_going)?,
            Action::Input(input) => self.dispatch((**input).clone())?,
            Action::Send {
                session,
                expects,
                input,
            } => self.send(&Aim::new(session, expects.clone()), input, consent)?,
            Action::Keys {
                session,
                expects,
                keys,
                picture,
                in_place,
            } => {
                self.press(&Aim::new(session, expects.clone()), keys, consent)?;
                self.show_screen(session, *picture, *in_place && !consent.held)?;
            }
            Action::Screen {
                session,
                picture,
                in_place,
            } => self.show_screen(session, *picture, *in_place)?,
            Action::Open {
                place,
                template: None,
                prompt,
            } => {
                self.surface
                    .post(lists::templates(self.machine, place, prompt.as_deref()));
            }
            Action::Open {
                place,
                template,
                prompt,
            } => {
                self.open(&NewTab {
                    place: Some(place.clone()),
                    template: template.clone(),
                    prompt: prompt.clone(),
                    ..NewTab::default()
                })?;
            }
            Action::Close(session) => {
                let post = self.headed(Some(session), "");
                self.machine.close(&Aim::at(session))?;
                self.surface.post(post.line("Closed."));
            }
            Action::Get { session, path } => self.fetch(session, path, consent)?,
            Action::Resume { sessions, wanted } => {
                for session in sessions {
                    match self.machine.prefer(session, &Preference::Resume(*wanted)) {
                        Err(error) if error.kind == Failure::NotFound => {}
                        set => set?,
                    }
                }
            }
            Action::Away(away) => {
                self.machine.set_away(away)?;
                self.show_settings(&self.machine.settings(), true)?;
            }
            Action::Set { key, value } => self.change_setting(key, value, consent)?,
            Action::SetPassphrase => self.begin_passphrase()?,
            Action::DeclinePassphrase => {
                self.machine.set_setting(settings::OFFER, "false")?;
                self.surface
                    .toast("It will not be offered again. /passphrase sets one.");
            }
            Action::Confirmed { at, .. } if !at.is_within(CONFIRM_WITHIN) => {
                return Err(Failure::TimedOut
                    .because("That was over ten minutes ago. Send it again.")
                    .into());
            }
            Action::Confirmed { release: true, .. } if self.has_passphrase()? => {
                self.hold(Post::new("⛔ Held."), action.clone())
            }
            Action::Confirmed {
                action,
                consent,
                release,
                ..
            } => {
                self.attempt(
                    (**action).clone(),
                    Consent {
                        held: consent.held || *release,
                        ..*consent
                    },
                );
            }
            Action::Cancel => {
                self.drop_challenge();
                self.surface.toast("Cancelled.");
            }
            Action::Say(words) => self.surface.post(Post::new(words)),
        }
        Ok(())
    }

    /// How the owner is reminded of an action that a crash has left in doubt. `None` if it can
    /// safely be done again, as text can, which is queued once.
    fn quote(&self, action: &Action) -> Option<String> {
        let label = |id: &SessionId| {
            self.machine
                .session(id)
                .map_or(id.to_string(), |session| session.label())
        };
        Some(match action {
            Action::Answer { request, answer } => format!(
                "your answer to {request}: {}",
                Outcome::Sent(answer.shown_by(crate::model::mask).decision())
            ),
            Action::Choose { request, label, .. } => format!(
                "your answer to {request}: {}",
                label.as_deref().unwrap_or("Done")
            ),
            // Single characters can spell a password.
            Action::Keys { session, keys, .. } => {
                let named = |key: &Key| match key {
                    Key::Char(_) => "•".to_owned(),
                    key => key.to_string(),
                };
                format!(
                    "keys for {}: {}",
                    label(session),
                    keys.iter().map(named).collect::<Vec<_>>().join(" ")
                )
            }
            Action::Open {
                place,
                template: Some(template),
                prompt,
            } => {
                format!(
                    "start {template} in {place} {}",
                    prompt.as_deref().unwrap_or_default()
                )
            }
            Action::Close(session) => format!("close {}", label(session)),
            _ => return None,
        })
    }

    fn open(&self, tab: &NewTab) -> Result<()> {
        let opened = self.machine.open(tab)?;
        let post = Post::from(&opened.session, "🆕").line(format!(
            "Opened in {}. Reply to type into it.",
            tilde(&opened.session.cwd)
        ));
        self.say(match opened.prompted.map(|sent| sent.delivery) {
            Some(Delivery::Refused(refusal)) => post.failing(&refusal.into()),
            Some(delivery) => post.line(format!("Your prompt: {}.", delivery.name())),
            None => post,
        })
    }

    pub(super) fn explain(&self, action: Action, consent: Consent, mut refusal: Refusal) {
        // Whatever else stopped it, text that met a password prompt is neither quoted nor kept.
        if self.vault.is_some()
            && matches!(action, Action::Send { .. })
            && refusal.now == Some(Expect::Password)
        {
            refusal.why = Why::Password;
        }
        let action = action.remainder(&refusal);
        let error = Error::from(refusal.clone());
        let post = |icon: &str| {
            let mut post = self.headed(action.session(), icon).failing(&error);
            post.about.reply = match (&refusal.why, &refusal.now) {
                (Why::Password, _) => Expect::Password,
                (_, now) => now.clone().unwrap_or(post.about.reply),
            };
            post
        };
        // Text that is still in the box must not be typed again.
        let may_repeat = refusal.left != Left::InTheBox;
        let post = match (&action, &refusal.why, error.kind) {
            (_, why, Failure::Held) if may_repeat => {
                // What keys would run or approve is on screen, and can change before the confirmation.
                let subject = match (&action, why) {
                    (Action::Keys { .. }, Why::Held { command, .. }) => Some(*command),
                    _ => None,
                };
                let post = self.show_text(post("⛔ Held."), &action);
                return self.hold(
                    post,
                    action.released(Consent {
                        held: false,
                        subject,
                        ..consent
                    }),
                );
            }
            (_, _, Failure::Unconfirmed) if may_repeat => {
                self.show_text(post("⚠️"), &action).confirm(
                    "Send anyway",
                    action.confirmed(Consent {
                        program: true,
                        ..consent
                    }),
                )
            }
            (
                Action::Answer { .. } | Action::Choose { .. },
                _,
                Failure::NotFound | Failure::Usage,
            ) => {
                return self.surface.toast(&error.message);
            }
            (
                Action::Keys {
                    session,
                    picture,
                    in_place,
                    ..
                },
                Why::Changed(_),
                _,
            ) => {
                self.surface.toast(&match refusal.left {
                    Left::Nothing => "Nothing was pressed: the screen has changed.".to_owned(),
                    _ => error.message.clone(),
                });
                return self.complain(self.show_screen(session, *picture, *in_place));
            }
            (Action::Send { .. }, Why::Password, _) => {
                let is_deleted = self.vault.is_some() && self.surface.erase_input();
                post(if is_deleted {
                    "⚠️ Your message was deleted."
                } else {
                    "⚠️"
                })
            }
            (Action::Send { session, .. }, why, Failure::Refused) => {
                let (label, post) = match why {
                    Why::Changed(_) => {
                        ("Send anyway", self.show_text(post("⚠️ Not sent."), &action))
                    }
                    Why::Stale => ("Send it now", self.show_text(post("⚠️ Not sent."), &action)),
                    _ => ("Try again", post("⚠️ Not sent.")),
                };
                let again = may_repeat
                    .then(|| Button::new(label, action.clone().confirmed(Consent::default())));
                post.row(
                    again
                        .into_iter()
                        .chain([Button::new("Screen", Action::screen(session))]),
                )
            }
            // The owner may have sent several, and must know which one went nowhere.
            (Action::Send { .. }, Why::Error(_), _) => self.show_text(post("⚠️"), &action),
            _ => post("⚠️"),
        };
        self.surface.post(post);
    }

    /// What is being confirmed, as it will be typed.
    fn show_text(&self, mut post: Post, action: &Action) -> Post {
        let shown = match action {
            Action::Send { input, .. } => {
                post.masking = Masking::Approval;
                input.as_typed.clone()
            }
            Action::Keys { keys, .. } => keys.iter().map(|key| format!("{key} ")).collect(),
            Action::Answer { request, .. } => {
                post.masking = Masking::Approval;
                let waiting = self.machine.request(&request.0);
                waiting
                    .map(|waiting| post.mask(self.machine, &waiting.request.prompt.text))
                    .unwrap_or_default()
            }
            _ => String::new(),
        };
        if shown.is_empty() {
            post
        } else {
            post.block(&text::clip(&shown, 3000), "sh")
        }
    }
}
