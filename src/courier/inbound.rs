//! Messages and taps: only the owner's, each on a thread of its own, and in order.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::mpsc::{self, Sender};
use std::time::Duration;

use super::files::{self, Received};
use super::ledger::Ledger;
use super::outbox::{Offer, Outbox};
use super::phone::{Origin, Phone, Taken};
use super::pieces::{self, addressed, joined};
use crate::chat::{self, Action, Chat, Input, Lane, Post};
use crate::config;
use crate::daemon::spawn_loop;
use crate::model::{ChatId, Result, Time, UserId, span};
use crate::telegram::{Message, Reader, Tap, Update};

/// An instruction older than this is confirmed first.
const FRESH: Duration = Duration::from_secs(120);
const EDITED: &str = "An edit changes nothing. Send it as a new message.";

pub struct Inbound {
    intake: Intake,
    messages: Sender<(i64, Message)>,
}

#[derive(Clone)]
struct Intake {
    outbox: Arc<Outbox>,
    ledger: Arc<Ledger>,
}

impl Inbound {
    pub fn start(outbox: &Arc<Outbox>, ledger: &Arc<Ledger>) -> Self {
        let (messages, said) = mpsc::channel();
        let intake = Intake {
            outbox: outbox.clone(),
            ledger: ledger.clone(),
        };
        let gatherer = intake.clone();
        spawn_loop(move || {
            pieces::gather(&said, &gatherer.outbox.me.username, |ids, pieces| {
                gatherer.handle(ids, Lane::Undecided, move |outbox, taken| {
                    spoke(outbox, taken, &pieces)
                });
            });
        });
        Self { intake, messages }
    }

    pub fn take(&self, updates: Vec<Update>) -> Result<()> {
        let settings = self.intake.outbox.base.settings().telegram;
        for update in self
            .intake
            .ledger
            .admit(updates, |update| is_owners(&settings, update))?
        {
            let id = update.update_id;
            if let Some(message) = update.message {
                let _ = self.messages.send((id, message));
            } else if let Some(edited) = update.edited_message {
                self.intake
                    .handle(vec![id], Lane::Free, move |outbox, taken| {
                        decline(outbox, taken, &edited, EDITED)
                    });
            } else if let Some(tap) = update.callback_query {
                let action = claim(&self.intake.outbox, id, &tap);
                let lane = action.as_ref().map_or(Lane::Free, Action::lane);
                self.intake.handle(vec![id], lane, move |outbox, taken| {
                    tapped(outbox, taken, &tap, action)
                });
            }
        }
        Ok(())
    }
}

impl Intake {
    fn handle(
        &self,
        ids: Vec<i64>,
        lane: Lane,
        work: impl FnOnce(&Outbox, &Taken) + Send + 'static,
    ) {
        let Self { outbox, ledger } = self.clone();
        let place = outbox.base.order.join(lane.clone());
        std::thread::spawn(move || {
            let base = &outbox.base;
            base.order.take_turn(place, &lane);
            let taken = Taken {
                ledger: &ledger,
                ids: &ids,
                place,
            };
            if catch_unwind(AssertUnwindSafe(|| work(&outbox, &taken))).is_err() {
                base.pulse
                    .complain("a message or a tap could not be dealt with");
            }
            base.report(ledger.finish(&ids));
            base.order.leave(place);
        });
    }
}

/// Both the chat and the sender are checked. Anyone else gets no sign that there is a bot here.
fn is_owners(settings: &config::Telegram, update: &Update) -> bool {
    let chats = &settings.allowed_chat_ids;
    let is_owner = |user: UserId| {
        settings.allowed_user_ids.contains(&user) || (user.0 > 0 && chats.contains(&ChatId(user.0)))
    };
    // The private chat of someone who may speak in a group is where their passphrase is asked for.
    let is_allowed = |chat: ChatId, user: UserId| {
        !chats.is_empty()
            && is_owner(user)
            && (chat.0 == user.0 || (chat.0 < 0 && chats.contains(&chat)))
    };
    // Telegram also reports an edit when only a preview or a reaction has changed.
    let is_edit = |message: &&Message| {
        !message.text.is_empty()
            && message
                .edit_date
                .is_some_and(|at| Time::from_seconds(at).elapsed() < FRESH)
    };
    let message = update
        .message
        .as_ref()
        .or(update.edited_message.as_ref().filter(is_edit));
    match (message, &update.callback_query) {
        (Some(message), _) if message.migrate_to_chat_id.is_some() => {
            chats.contains(&message.chat.id)
        }
        (Some(message), _) => {
            message
                .sender()
                .is_some_and(|user| is_allowed(message.chat.id, user))
                && !message.is_service()
        }
        (_, Some(tap)) => tap
            .message
            .as_ref()
            .is_some_and(|message| is_allowed(message.chat.id, tap.from.id)),
        _ => false,
    }
}

fn decline(outbox: &Outbox, taken: &Taken, message: &Message, why: &str) {
    if let Some(user) = message.sender() {
        Phone::new(outbox, Origin::of(message, user), taken, None)
            .converse(|chat| chat.surface.post(Post::new(why)));
    }
}

fn spoke(outbox: &Outbox, taken: &Taken, pieces: &[Message]) {
    let Some(first) = pieces.first() else { return };
    if let Some(moved) = first.migrate_to_chat_id {
        return outbox.follow_move(first.chat.id, moved);
    }
    if first.text.is_empty() && first.file().is_none() {
        let why = format!(
            "A {} cannot be passed on, so it went nowhere. Send words or a file.",
            first.kind()
        );
        return decline(outbox, taken, first, &why);
    }
    let (Some(user), Some(input)) = (first.sender(), read(outbox, first, pieces)) else {
        return;
    };
    Phone::new(outbox, Origin::of(first, user), taken, None).converse(|chat| {
        if chat
            .machine
            .settings()
            .telegram
            .allowed_chat_ids
            .contains(&first.chat.id)
        {
            receive(outbox, chat, input, pieces);
        } else {
            chat.receive_passphrase(&input);
        }
    });
}

/// `None` if it is for another bot.
fn read(outbox: &Outbox, first: &Message, pieces: &[Message]) -> Option<Input> {
    let ours = |reader: Reader| {
        addressed(
            joined(pieces, |piece| piece.typed(reader)),
            &outbox.me.username,
        )
    };
    let as_typed = ours(Reader::Shell)?;
    let about = first
        .replies_to()
        .and_then(|target| outbox.route(first.chat.id, target));
    // A reply to a message that leads nowhere must not fall through to the topic's agent.
    let topic = first
        .topic()
        .filter(|_| first.replies_to().is_none() || about.is_some());
    Some(Input {
        text: ours(Reader::Agent)?,
        with_backticks: ours(Reader::ShellWithBackticks).filter(|line| *line != as_typed),
        as_typed,
        quote: first.quote().map(str::to_owned),
        about: about.unwrap_or_default(),
        project: topic.and_then(|topic| outbox.project_of(first.chat.id, topic)),
        files: Vec::new(),
        is_content: first.is_relayed(),
    })
}

fn receive(outbox: &Outbox, chat: &Chat, mut input: Input, pieces: &[Message]) {
    let age = pieces.first().map_or(Duration::ZERO, |first| {
        Time::from_seconds(first.date).elapsed()
    });
    let mut doubt = if input.is_content {
        Some("This was forwarded, so it is sent on only if you say so.".to_owned())
    } else {
        (age > FRESH).then(|| {
            format!(
                "You sent this {} ago, while ac-poll was out of touch. Do you still want it?",
                span(age)
            )
        })
    };
    if pieces.iter().any(|piece| piece.has_inline_media) {
        doubt = Some(
            "The pictures or files inside this message cannot be passed on. Send its words alone?"
                .into(),
        );
    }
    if pieces.iter().any(|piece| piece.file().is_some()) {
        let session = input
            .about
            .session
            .clone()
            .filter(|_| !chat::is_command(&input.text));
        chat.surface.take_turn(Lane::Text(session));
        match files::receive(outbox, pieces) {
            Ok(Received::Files(paths)) => {
                input.files = paths;
                if pieces.iter().any(|piece| piece.voice.is_some()) {
                    doubt = Some("A voice note becomes words only with telegram.transcribe_command, which is not set. Send the sound file's path instead?".into());
                }
            }
            Ok(Received::Speech(words)) => {
                for caption in [&mut input.text, &mut input.as_typed] {
                    *caption = format!("{caption} {words}").trim_start().to_owned();
                }
                doubt = Some("This is what was heard:".into());
            }
            Err(error) => return chat.surface.post(Post::problem(&error)),
        }
    }
    chat.receive(input, doubt.as_deref());
}

/// The tapped button's action. One that can be used once goes to the first update that asks, and
/// to that one again after a crash.
fn claim(outbox: &Outbox, update: i64, tap: &Tap) -> Option<Action> {
    let (key, index) = tap.data.split_once(':')?;
    let offers = outbox.base.files.offers::<Offer>();
    let offer = offers
        .get(key)
        .filter(|offer| offer.used_by.is_none_or(|user| user == update))?;
    let action = offer.actions.get(index.parse::<usize>().ok()?)?.clone();
    if action.is_single_use() {
        offers
            .put(
                key,
                &Offer {
                    used_by: Some(update),
                    ..offer
                },
            )
            .ok()?;
    }
    Some(action)
}

fn tapped(outbox: &Outbox, taken: &Taken, tap: &Tap, action: Option<Action>) {
    let Some(message) = &tap.message else { return };
    let phone = Phone::new(
        outbox,
        Origin::of(message, tap.from.id),
        taken,
        Some(&tap.id),
    );
    let Some(action) = action else {
        return phone.converse(|chat| {
            chat.surface
                .toast("That button has been used, or is too old.")
        });
    };
    if !action.is_single_use() {
        return phone.converse(|chat| chat.tap(action));
    }
    std::thread::scope(|scope| {
        scope.spawn(|| outbox.remove_buttons(message.chat.id, message.message_id));
        phone.converse(|chat| chat.tap(action));
        outbox.base.report(taken.ledger.finish(taken.ids));
        // It can hold the owner's words.
        outbox
            .base
            .files
            .offers::<Offer>()
            .remove(tap.data.split(':').next().unwrap_or_default());
    });
}
