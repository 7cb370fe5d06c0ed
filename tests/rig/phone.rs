//! The owner's side of a strict Bot API on loopback.

mod client;
mod network;
mod server;

use std::collections::{HashMap, VecDeque};
use std::net::TcpListener;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant, UNIX_EPOCH};

pub use network::Network;
use serde_json::{Value, json};

pub const TOKEN: &str = "7000001:fake-token-fake-token-fake-token-00";
pub const OWNER: i64 = 42;
pub const GROUP: i64 = -1001;

#[derive(Debug, Clone, Copy)]
pub enum Fault {
    Hang(Duration),
    /// It is answered, late.
    Slow(Duration),
    Reset,
    Garbage,
    TooMany(u64),
    Conflict,
    /// With this description.
    Refuse(&'static str),
    Blocked,
    /// The next poll ignores its offset.
    Redeliver,
}

#[derive(Debug, Clone)]
pub struct Sent {
    pub id: i64,
    pub at: Instant,
    pub text: String,
    /// As sent, with later edits.
    pub fields: Value,
}

impl Sent {
    fn buttons(&self) -> Vec<&Value> {
        self.fields["reply_markup"]["inline_keyboard"]
            .as_array()
            .into_iter()
            .flatten()
            .flat_map(|row| row.as_array().unwrap())
            .collect()
    }

    pub fn labels(&self) -> Vec<&str> {
        self.buttons()
            .iter()
            .map(|button| button["text"].as_str().unwrap())
            .collect()
    }

    pub fn is_loud(&self) -> bool {
        self.fields["disable_notification"] != true
    }
}

#[derive(Default)]
pub struct World {
    queue: VecDeque<Value>,
    pub updates: Vec<Value>,
    pub calls: Vec<(String, Value)>,
    messages: Vec<Sent>,
    violations: Vec<String>,
    pub faults: VecDeque<(&'static str, Fault)>,
    pub files: HashMap<String, Vec<u8>>,
    pub topics: Vec<i64>,
    pub closed_topics: Vec<i64>,
    /// The group has become this supergroup.
    pub moved_to: Option<i64>,
    pub has_webhook: bool,
    pub network: Network,
    /// For another program's bot: any method succeeds, at any rate.
    pub is_lax: bool,
    serial: i64,
    /// How many polls have been made.
    pub pollers: u64,
}

impl World {
    /// For a chat that has a history: its ids go on from `serial`, and it has these topics.
    pub fn resume_from(&mut self, serial: i64, topics: &[i64]) {
        self.serial = serial;
        self.topics.extend(topics);
    }
}

#[derive(Clone)]
pub struct Phone {
    pub url: String,
    world: Arc<(Mutex<World>, Condvar)>,
}

fn chat(id: i64) -> Value {
    if id < 0 {
        json!({"id": id, "type": "supergroup", "is_forum": true})
    } else {
        json!({"id": id, "type": "private"})
    }
}

fn user(id: i64) -> Value {
    json!({"id": id, "is_bot": false, "first_name": "Owner"})
}

fn now() -> u64 {
    UNIX_EPOCH.elapsed().unwrap().as_secs()
}

impl Phone {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let phone = Self {
            url: format!("http://{}", listener.local_addr().unwrap()),
            world: Arc::default(),
        };
        let server = phone.clone();
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let server = server.clone();
                std::thread::spawn(move || while server.exchange(&stream).is_some() {});
            }
        });
        phone
    }

    pub fn world(&self) -> MutexGuard<'_, World> {
        self.world.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn messages(&self) -> Vec<Sent> {
        self.world().messages.clone()
    }

    pub fn set_outage(&self, is_down: bool) {
        let mut world = self.world();
        world.network.is_down = is_down;
        world.network.back_at = None;
        self.world.1.notify_all();
    }

    pub fn violations(&self) -> Vec<String> {
        self.world().violations.clone()
    }

    pub fn calls(&self, method: &str) -> Vec<Value> {
        self.world()
            .calls
            .iter()
            .filter(|(name, _)| name == method)
            .map(|(_, fields)| fields.clone())
            .collect()
    }

    /// The messages with this text, other than the board.
    pub fn with(&self, text: &str) -> Vec<Sent> {
        self.world()
            .messages
            .iter()
            .filter(|sent| sent.text.contains(text) && !sent.text.contains("last contact"))
            .cloned()
            .collect()
    }

    /// The first message after the one with that id, other than the board, `ac-ask`'s notes and the offer of a passphrase.
    #[track_caller]
    pub fn after(&self, id: i64) -> Sent {
        let is_reply = |sent: &&Sent| {
            sent.id > id
                && !sent.text.contains("last contact")
                && !sent.text.contains('📣')
                && !sent.text.contains("unlocked phone")
        };
        super::until("a reply", || {
            self.world().messages.iter().find(is_reply).cloned()
        })
    }

    #[track_caller]
    pub fn sees(&self, text: &str) -> Sent {
        super::until(text, || self.with(text).pop())
    }

    /// The newest message with this text and a button with that label.
    #[track_caller]
    pub fn card(&self, text: &str, label: &str) -> Sent {
        super::until(&format!("{text} [{label}]"), || {
            self.with(text)
                .into_iter()
                .rfind(|sent| sent.labels().iter().any(|own| own.contains(label)))
        })
    }

    #[track_caller]
    pub fn becomes(&self, card: &Sent, text: &str) -> Sent {
        super::until(text, || {
            self.with(text).into_iter().find(|sent| sent.id == card.id)
        })
    }

    fn push(&self, kind: &str, mut body: Value) -> i64 {
        let mut world = self.world();
        world.serial += 1;
        let id = world.serial;
        if kind == "callback_query" {
            body["id"] = id.to_string().into()
        } else {
            body["message_id"] = id.into()
        }
        world.updates.push(json!({"update_id": id, kind: body}));
        world.queue.push_back(json!({"update_id": id, kind: body}));
        self.world.1.notify_all();
        id
    }

    /// A message from the owner's private chat, with any field replaced. Returns its id.
    pub fn send(&self, kind: &str, fields: Value) -> i64 {
        let mut message = json!({"date": now(), "chat": chat(OWNER), "from": user(OWNER)});
        message
            .as_object_mut()
            .unwrap()
            .extend(fields.as_object().unwrap().clone());
        if let (Some(typed), None) = (fields["text"].as_str(), fields.get("entities")) {
            let (text, entities) = client::with_entities(typed);
            message["text"] = text.into();
            if !entities.is_empty() {
                message["entities"] = entities.into();
            }
        }
        self.push(kind, message)
    }

    pub fn say(&self, text: &str) -> i64 {
        self.send("message", json!({"text": text}))
    }

    pub fn say_on_ios(&self, text: &str) -> i64 {
        self.say(&client::with_smart_punctuation(text))
    }

    pub fn say_in(&self, chat_id: i64, from: i64, topic: Option<&Value>, text: &str) -> i64 {
        self.send("message", json!({"text": text, "chat": chat(chat_id), "from": user(from), "message_thread_id": topic, "is_topic_message": topic.is_some()}))
    }

    pub fn reply(&self, to: &Sent, text: &str) -> i64 {
        let place = chat(to.fields["chat_id"].as_i64().unwrap());
        self.send("message", json!({"text": text, "chat": place, "reply_to_message": {"message_id": to.id, "date": now(), "chat": place}}))
    }

    #[track_caller]
    pub fn tap_as(&self, from: i64, card: &Sent, label: &str) -> i64 {
        let labels = card.labels();
        let at = labels
            .iter()
            .position(|own| *own == label)
            .or_else(|| labels.iter().position(|own| own.contains(label)));
        let data = &card.buttons()[at.unwrap_or_else(|| panic!("no {label} in {labels:?}"))]["callback_data"];
        let message = json!({"message_id": card.id, "date": now(), "chat": chat(card.fields["chat_id"].as_i64().unwrap())});
        self.push(
            "callback_query",
            json!({"from": user(from), "chat_instance": "1", "message": message, "data": data}),
        )
    }

    /// Taps, and returns what the bot says to that.
    #[track_caller]
    pub fn tap(&self, card: &Sent, label: &str) -> String {
        let id = self.tap_as(OWNER, card, label).to_string();
        let answer = super::until("the tap's answer", || {
            self.calls("answerCallbackQuery")
                .into_iter()
                .find(|call| call["callback_query_id"] == *id)
        });
        answer["text"].as_str().unwrap_or_default().to_owned()
    }
}
