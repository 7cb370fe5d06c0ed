//! Messages and taps: only the owner's, in order, and none waiting long for a slow one before it.

use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::Duration;

use serde_json::{Value, json};

use super::gate::Priority;
use super::outbox::{Address, Failed, Outbox, offers, parts, routes};
use super::secrets::Secrets;
use super::{files, locked, updates};
use crate::chat::{self, About, Chat, Input, Post, Surface};
use crate::control::Caller;
use crate::model::{ChatId, MessageId, Time, UserId, mask, span, text};
use crate::state::Store;
use crate::telegram::{Message, Tap, Update};

/// An instruction older than this is confirmed first.
const FRESH: Duration = Duration::from_secs(120);
/// A client cuts a long text into pieces of at least this many characters, and marks no end.
const PIECE: usize = 2000;
const NEXT_PIECE: Duration = Duration::from_millis(2000);
const HEAD_START: Duration = Duration::from_millis(400);
const REPLY_WITHIN: Duration = Duration::from_secs(3600);

pub struct Inbound {
    outbox: Arc<Outbox>,
    messages: Sender<(i64, Message)>,
    taps: Sender<(i64, Tap)>,
}

impl Inbound {
    pub fn start(outbox: &Arc<Outbox>) -> Self {
        let ((messages, said), (taps, tapped)) = (mpsc::channel(), mpsc::channel::<(i64, Tap)>());
        let (for_messages, for_taps) = (outbox.clone(), outbox.clone());
        outbox.shared.spawn(move |_| gather(&for_messages, &said));
        outbox.shared.spawn(move |_| {
            tapped.iter().for_each(|(id, tap)| {
                handle(&for_taps, vec![id], move |outbox| tapped_on(outbox, &tap))
            })
        });
        Self {
            outbox: outbox.clone(),
            messages,
            taps,
        }
    }

    /// Both the chat and the sender are checked. Anyone else gets no sign that there is a bot here.
    pub fn wants(&self, update: &Update) -> bool {
        let config = self.outbox.shared.control().config;
        let (chats, users) = (
            &config.telegram.allowed_chat_ids,
            &config.telegram.allowed_user_ids,
        );
        let is_owner =
            |user: UserId| users.contains(&user) || (user.0 > 0 && chats.contains(&ChatId(user.0)));
        // The private chat of someone who may speak in a group is where their passphrase is asked for.
        let allowed = |chat: ChatId, user: UserId| {
            !chats.is_empty()
                && is_owner(user)
                && (chat.0 == user.0 || (chat.0 < 0 && chats.contains(&chat)))
        };
        match (&update.message, &update.callback_query) {
            (Some(message), _) if message.migrate_to_chat_id.is_some() => {
                chats.contains(&message.chat.id)
            }
            (Some(message), _) => {
                message
                    .sender()
                    .is_some_and(|user| allowed(message.chat.id, user))
                    && (!message.text.is_empty() || message.file().is_some())
            }
            (_, Some(tap)) => tap
                .message
                .as_ref()
                .is_some_and(|message| allowed(message.chat.id, tap.from.id)),
            _ => false,
        }
    }

    pub fn take(&self, update: Update) {
        update
            .message
            .into_iter()
            .for_each(|message| _ = self.messages.send((update.update_id, message)));
        update
            .callback_query
            .into_iter()
            .for_each(|tap| _ = self.taps.send((update.update_id, tap)));
    }
}

/// Gives the work a head start on whatever comes next, and then lets it go on beside it.
fn handle(outbox: &Arc<Outbox>, ids: Vec<i64>, work: impl FnOnce(&Outbox) + Send + 'static) {
    let (outbox, (done, finished)) = (outbox.clone(), mpsc::channel::<()>());
    outbox.shared.busy.fetch_add(1, Ordering::Relaxed);
    std::thread::spawn(move || {
        work(&outbox);
        drop(done);
        let _ = updates::ledger(&outbox)
            .update(|ledger| ledger.unfinished.retain(|id, _| !ids.contains(id)));
        outbox.shared.busy.fetch_sub(1, Ordering::Relaxed);
    });
    let _ = finished.recv_timeout(HEAD_START);
}

/// Joins the pieces of a long paste or an album.
fn gather(outbox: &Arc<Outbox>, said: &Receiver<(i64, Message)>) {
    let mut next = None;
    while let Some((id, first)) = next.take().or_else(|| said.recv().ok()) {
        let (mut ids, mut pieces) = (vec![id], vec![first]);
        while let Some(last) = pieces
            .last()
            .filter(|last| last.media_group_id.is_some() || last.text.chars().count() >= PIECE)
        {
            let Ok((id, piece)) = said.recv_timeout(NEXT_PIECE) else {
                break;
            };
            let from = |message: &Message| {
                (
                    message.chat.id,
                    message.sender(),
                    message.topic(),
                    message.media_group_id.clone(),
                    message.is_relayed(),
                )
            };
            let is_aimed_elsewhere = piece
                .replies_to()
                .is_some_and(|target| Some(target) != pieces[0].replies_to());
            let is_command = piece.media_group_id.is_none()
                && addressed(piece.text.clone(), &outbox.me.username)
                    .is_some_and(|text| chat::is_command(&text));
            if from(&piece) != from(last)
                || is_aimed_elsewhere
                || is_command
                || piece.date.abs_diff(last.date) > 5
            {
                next = Some((id, piece));
                break;
            }
            ids.push(id);
            pieces.push(piece);
        }
        handle(outbox, ids, move |outbox| spoke(outbox, &pieces));
    }
}

fn joined(pieces: &[Message], text: impl Fn(&Message) -> String) -> String {
    // A piece of full length was cut in mid-word; a shorter one at a line's end, which Telegram then trimmed.
    let with_end = |piece: &Message| {
        text(piece)
            + if piece.text.encode_utf16().count() >= 4096 {
                ""
            } else {
                "\n"
            }
    };
    pieces
        .iter()
        .filter(|piece| !piece.text.is_empty())
        .map(with_end)
        .collect::<String>()
        .trim_end_matches('\n')
        .to_owned()
}

/// `/run@bot 3` is `/run 3` if the bot is this one, and not for us if it is another.
fn addressed(text: String, bot: &str) -> Option<String> {
    let word = text
        .split_whitespace()
        .next()
        .filter(|word| word.starts_with('/'))
        .unwrap_or_default();
    match word
        .split_once('@')
        .filter(|(command, _)| !command[1..].contains('/'))
    {
        Some((command, name)) => name
            .eq_ignore_ascii_case(bot)
            .then(|| text.replacen(word, command, 1)),
        None => Some(text),
    }
}

/// On a slow link a reply can come before Telegram has told us the id of the message that it answers.
fn route(store: &Store, chat: ChatId, target: MessageId) -> Option<About> {
    (0..20).find_map(|tries| {
        std::thread::sleep(Duration::from_millis(5) * tries);
        routes(store).get(format!("{chat}_{target}"))
    })
}

fn spoke(outbox: &Outbox, pieces: &[Message]) {
    let (first, control) = (&pieces[0], outbox.shared.control());
    if let Some(moved) = first.migrate_to_chat_id {
        return outbox.follow_move(first.chat.id, moved);
    }
    let ours = |text: fn(&Message) -> String| addressed(joined(pieces, text), &outbox.me.username);
    let (Some(user), Some(text), Some(as_typed)) = (
        first.sender(),
        ours(Message::with_links),
        ours(Message::as_typed),
    ) else {
        return;
    };
    let about = first
        .replies_to()
        .and_then(|target| route(&control.store, first.chat.id, target));
    // A reply to a message that leads nowhere must not fall through to the topic's agent.
    let project = first
        .topic()
        .filter(|_| first.replies_to().is_none() || about.is_some())
        .and_then(|topic| outbox.project_of(first.chat.id, topic));
    let mut input = Input {
        text,
        as_typed,
        about: about.unwrap_or_default(),
        project,
        files: Vec::new(),
        is_content: first.is_relayed(),
    };

    let control = control.acting_as(Caller::Chat(user));
    let surface = Phone {
        outbox,
        user,
        message: first,
        tap: Cell::new(None),
    };
    let chat = Chat {
        control: &control,
        surface: &surface,
        vault: Some(&Secrets(&control)),
    };
    if !control
        .config
        .telegram
        .allowed_chat_ids
        .contains(&first.chat.id)
    {
        return chat.receive_passphrase(&input);
    }
    let age = Time::from_seconds(first.date).elapsed();
    let mut doubt = match () {
        () if first.is_relayed() => {
            Some("This was forwarded, so it is sent on only if you say so.".to_owned())
        }
        () if age > FRESH => Some(format!(
            "You sent this {} ago, while ac-poll was out of touch. Do you still want it?",
            span(age)
        )),
        () => None,
    };
    match files::receive(outbox, &control, pieces) {
        Ok(files::Received::Files(paths)) => input.files = paths,
        Ok(files::Received::Speech(words)) => {
            let spoken = |caption: &str| format!("{caption} {words}").trim_start().to_owned();
            (input.text, input.as_typed) = (spoken(&input.text), spoken(&input.as_typed));
            doubt = Some("This is what was heard:".into());
        }
        Err(error) => return surface.post(Post::problem(&error)),
    }
    chat.receive(input, doubt.as_deref());
}

fn tapped_on(outbox: &Outbox, tap: &Tap) {
    let Some(message) = &tap.message else { return };
    let control = outbox.shared.control().acting_as(Caller::Chat(tap.from.id));
    let surface = Phone {
        outbox,
        user: tap.from.id,
        message,
        tap: Cell::new(Some(&tap.id)),
    };
    let (table, (key, index)) = (
        offers(&control.store),
        tap.data.split_once(':').unwrap_or_default(),
    );
    let action = table
        .get(key)
        .zip(index.parse::<usize>().ok())
        .and_then(|(offer, index)| offer.actions.into_iter().nth(index));
    let Some(action) = action.filter(|action| !action.is_single_use() || table.remove(key)) else {
        return surface.toast("That button has been used, or is too old.");
    };
    std::thread::scope(|scope| {
        if action.is_single_use() {
            scope.spawn(|| outbox.remove_buttons(message.chat.id, message.message_id));
        }
        Chat {
            control: &control,
            surface: &surface,
            vault: Some(&Secrets(&control)),
        }
        .tap(action);
        surface.acknowledge("");
    });
}

/// The chat in which a message or a tap arrived.
struct Phone<'a> {
    outbox: &'a Outbox,
    user: UserId,
    message: &'a Message,
    /// A tap that has not been answered yet, for which the phone shows a spinner.
    tap: Cell<Option<&'a str>>,
}

impl Phone<'_> {
    fn acknowledge(&self, remark: &str) -> bool {
        let remark = (!remark.is_empty()).then(|| text::clip(&mask(remark), 95));
        let answer = |id| {
            _ = self.outbox.bot.call::<Value>(
                "answerCallbackQuery",
                json!({"callback_query_id": id, "text": remark}),
            )
        };
        self.tap.take().map(answer).is_some()
    }

    fn deliver(&self, address: Address, post: &Post) -> bool {
        self.acknowledge("");
        let delivered = self
            .outbox
            .deliver(address, post, Priority::Reply, REPLY_WITHIN);
        if let Err(Failed::Refused(error)) = &delivered {
            self.outbox.shared.complain(format_args!(
                "chat {} refused a reply: {error}",
                address.chat
            ));
        }
        if let (Ok(Some(card)), Some(request)) = (&delivered, &post.about.request) {
            locked(&self.outbox.raised).push((request.clone(), address.chat, *card));
            self.outbox.shared.bell.ring();
        }
        delivered.is_ok()
    }

    fn here(&self) -> (ChatId, MessageId) {
        (self.message.chat.id, self.message.message_id)
    }
}

impl Surface for Phone<'_> {
    fn post(&self, post: Post) {
        self.deliver(
            Address {
                chat: self.here().0,
                topic: self.message.topic(),
                redirected: false,
            },
            &post,
        );
    }

    fn replace(&self, post: Post) {
        self.acknowledge("");
        let (chat, message) = self.here();
        let edit = |part: &Post| {
            self.outbox.persist(REPLY_WITHIN, || {
                self.outbox.edit(chat, message, part, Priority::Reply)
            })
        };
        if !matches!(&parts(&post)[..], [part] if edit(part).is_ok()) {
            self.post(post);
        }
    }

    fn toast(&self, remark: &str) {
        if !self.acknowledge(remark) {
            self.post(Post::new(remark));
        }
    }

    fn post_privately(&self, post: Post) {
        if self.is_private() {
            return self.post(post);
        }
        let reached = self.deliver(
            Address {
                chat: ChatId(self.user.0),
                topic: None,
                redirected: false,
            },
            &post,
        );
        self.post(Post::new(if reached {
            "🔑 Go on in your private chat with the bot."
        } else {
            "🔑 A passphrase is only taken in private. Open a chat with the bot, press Start, and try again."
        }));
    }

    fn is_private(&self) -> bool {
        self.here().0.0 == self.user.0
    }

    fn erase_input(&self) -> bool {
        let (chat, message) = self.here();
        self.outbox.delete(chat, message)
    }
}
