//! The second step for a held command: a tap or, if one is set, the passphrase.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::action::Action;
use super::commands;
use super::input::{About, Input};
use super::post::{Button, Post, Tone};
use super::surface::Chat;
use super::vault::{Hash, Vault};
use crate::model::{Consent, Failure, Result, Time, span};
use crate::state::Slot;

const ANSWER_WITHIN: Duration = Duration::from_secs(5 * 60);
const REPEAT_WITHIN: Duration = Duration::from_secs(60);
/// For this long a stray message may still be the passphrase, and is erased.
const ERASE_WITHIN: Duration = Duration::from_secs(30 * 60);

#[derive(Serialize, Deserialize)]
enum Step {
    Release(Action),
    Old,
    New,
    Again(Hash),
    /// It has been given. On a slow link the owner may send it once more.
    Taken,
}

#[derive(Default, Serialize, Deserialize)]
struct Misses {
    count: u32,
    last: Time,
}

pub fn offer() -> Post {
    with_offer(Post::new(
        "A command that could wipe this machine is held until you tap again. With a passphrase, that takes the passphrase instead of a tap. It is no lock: someone with your unlocked phone could still run any other command.",
    ))
}

fn with_offer(post: Post) -> Post {
    post.row([
        Button::new("Set a passphrase", Action::SetPassphrase),
        Button::new("Don't ask again", Action::DeclinePassphrase),
    ])
}

impl Chat<'_> {
    fn challenge(&self) -> Slot<Option<(Step, Time)>> {
        self.files.challenge(&self.caller)
    }

    pub(super) fn drop_challenge(&self) {
        self.challenge().clear();
    }

    fn stored(&self) -> Result<Option<Hash>> {
        self.vault.map_or(Ok(None), Vault::passphrase)
    }

    pub(super) fn has_passphrase(&self) -> Result<bool> {
        Ok(self.stored()?.is_some())
    }

    fn request(&self, post: Post, words: &str, step: Step) -> Result<()> {
        let asked = Time::now();
        self.challenge().put(&Some((step, asked)))?;
        let post = post
            .line(format!("{words} Your message will be deleted."))
            .row([Button::new("Cancel", Action::Cancel)]);
        self.surface.post_privately(Post {
            about: About {
                secret: Some(asked),
                ..About::default()
            },
            ..post
        });
        Ok(())
    }

    /// Shows what is held, and asks for what releases it.
    pub(super) fn hold(&self, post: Post, release: Action) {
        let asked = self.has_passphrase().and_then(|is_set| {
            if is_set {
                return self.request(
                    post,
                    "Send the passphrase to go ahead.",
                    Step::Release(release),
                );
            }
            let post = post.row([
                Button::new("Go ahead", release).toned(Tone::Stop),
                Button::new("Cancel", Action::Cancel),
            ]);
            self.surface.post(
                if self.vault.is_some() && self.machine.settings().telegram.offer_passphrase {
                    with_offer(post)
                } else {
                    post
                },
            );
            Ok(())
        });
        asked.unwrap_or_else(|error| {
            self.surface
                .post(Post::new("⛔ Held, and refused:").failing(&error))
        });
    }

    pub(super) fn begin_passphrase(&self) -> Result<()> {
        if self.vault.is_none() {
            return Failure::Usage.err("At the desk, run `ac-poll passphrase set`.");
        }
        let (words, step) = if self.has_passphrase()? {
            ("Send the current passphrase.", Step::Old)
        } else {
            ("Send the new passphrase.", Step::New)
        };
        self.request(Post::new("🔑"), words, step)
    }

    /// Whether the message was taken as a passphrase, in which case it is gone, right or wrong.
    pub(super) fn take_passphrase(&self, input: &Input) -> Result<bool> {
        if self.vault.is_none() {
            return Ok(false);
        }
        let pending = self
            .challenge()
            .get()
            .filter(|(_, at)| at.is_within(ERASE_WITHIN));
        let meant_otherwise = input.about.session.is_some()
            || input.text.is_empty()
            || commands::parse(input).is_some();
        let is_passphrase = match pending {
            _ if input.about.secret.is_some() => true,
            Some(_) if meant_otherwise => false,
            Some((Step::Taken, at)) => {
                at.is_within(REPEAT_WITHIN)
                    && self
                        .stored()?
                        .is_some_and(|hash| hash.matches(&input.as_typed))
            }
            // In a topic, it is a prompt for the agent there.
            Some(_) => self.surface.is_private() || input.project.is_none(),
            None => false,
        };
        if !is_passphrase {
            return Ok(false);
        }
        // Taken again after a crash, it would no longer be known for a passphrase.
        self.surface.commit("(a passphrase)")?;
        if !self.surface.erase_input() {
            self.surface.post(Post::new(
                "⚠️ That message could not be deleted. Delete it yourself.",
            ));
        }
        if !self.surface.is_private() {
            return Failure::Refused.err("A passphrase is only taken in your private chat with the bot. Your message went nowhere.");
        }
        // One at a time, so that guesses cannot run side by side.
        let alone = self.files.lock_passphrase()?;
        let Some((step, asked)) = self.challenge().get().filter(|(step, at)| {
            at.is_within(ANSWER_WITHIN) && !input.is_content && !matches!(step, Step::Taken)
        }) else {
            self.challenge().put(&Some((Step::Taken, Time::now())))?;
            return Failure::TimedOut
                .err("Nothing is waiting for a passphrase any more. Your message was deleted and went nowhere.");
        };
        if input
            .about
            .secret
            .is_some_and(|replied_to| replied_to != asked)
        {
            return Failure::Refused.err(
                "A newer request for the passphrase has replaced that one. Your message was deleted and went nowhere.",
            );
        }
        if matches!(step, Step::Release(_) | Step::Old) {
            self.verify(&input.as_typed)?;
        }
        self.challenge().put(&Some((Step::Taken, Time::now())))?;
        drop(alone);
        match step {
            Step::Release(Action::Confirmed {
                action, consent, ..
            }) => self.attempt(
                *action,
                Consent {
                    held: true,
                    ..consent
                },
            ),
            Step::Release(_) | Step::Taken => {}
            Step::Old => self.request(Post::new("🔑"), "Send the new passphrase.", Step::New)?,
            Step::New => self.request(
                Post::new("🔑"),
                "Send it once more.",
                Step::Again(Hash::new(&input.as_typed)?),
            )?,
            Step::Again(hash) if hash.matches(&input.as_typed) => {
                self.vault
                    .map(|vault| vault.set_passphrase(&hash))
                    .transpose()?;
                self.surface.post(Post::new("🔑 The passphrase is set."));
            }
            Step::Again(_) => {
                return Failure::Usage.err(
                    "The two did not match, so nothing has changed. Start again with /passphrase.",
                );
            }
        }
        Ok(true)
    }

    /// Each miss doubles the wait before the next try counts, up to about an hour.
    fn verify(&self, attempt: &str) -> Result<()> {
        let slot: Slot<Misses> = self.files.misses();
        let misses = slot.get();
        let wait = |count: u32| Duration::from_secs((1 << count.min(12)) - 1);
        if misses.last.is_within(wait(misses.count)) {
            let left =
                wait(misses.count).saturating_sub(misses.last.elapsed()) + Duration::from_secs(1);
            return Failure::Refused.err(format!(
                "Too many wrong tries. Wait {}, then send it again.",
                span(left)
            ));
        }
        // Counted first, so that a crash or a full disk cannot give a free guess.
        slot.put(&Misses {
            count: misses.count.saturating_add(1),
            last: Time::now(),
        })?;
        if !self.stored()?.is_some_and(|hash| hash.matches(attempt)) {
            self.files.log_problem("a wrong passphrase was sent");
            return Failure::Refused.err(format!(
                "Wrong passphrase. You can try again in {}.",
                span(wait(misses.count + 1))
            ));
        }
        slot.clear();
        Ok(())
    }
}
