//! The Bot API's side: real long polling, the service's limits and errors, and faults on demand.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::{Fault, GROUP, Phone, Sent, TOKEN, World, chat, now};

type Answer = Result<Value, (u16, &'static str)>;

impl Phone {
    pub(super) fn exchange(&self, mut stream: &TcpStream) -> Option<()> {
        let mut reader = BufReader::new(stream);
        let head: Vec<String> = reader
            .by_ref()
            .lines()
            .map_while(Result::ok)
            .take_while(|line| !line.is_empty())
            .collect();
        let header = |name: &str| {
            head.iter().find_map(|line| {
                line.to_lowercase()
                    .starts_with(name)
                    .then(|| line[name.len()..].trim())
            })
        };
        let mut body =
            vec![0; header("content-length:").map_or(0, |length| length.parse().unwrap())];
        for piece in body.chunks_mut(8 << 10) {
            reader.read_exact(piece).ok()?;
            let carried = self.world().network.carry(piece.len());
            std::thread::sleep(carried);
        }
        let one_way = self.world().network.round_trip / 2;
        std::thread::sleep(one_way);
        if self.world().network.is_down {
            return None;
        }
        let path = head.first()?.split(' ').nth(1)?;
        let method = path.rsplit('/').next()?;
        let fields = match header("content-type:").and_then(|kind| kind.split_once("boundary=")) {
            Some((_, boundary)) => form(&String::from_utf8_lossy(&body), boundary),
            None => serde_json::from_slice(&body)
                .unwrap_or_else(|_| query(&String::from_utf8_lossy(&body))),
        };

        let fault = {
            let mut world = self.world();
            let at = world
                .faults
                .iter()
                .position(|(name, _)| method.starts_with(name));
            at.and_then(|at| world.faults.remove(at))
                .map(|(_, fault)| fault)
        };
        let flooded = || {
            self.world()
                .network
                .flood_wait(method, fields["chat_id"].as_i64()?)
                .map(Fault::TooMany)
        };
        let fault = fault.or_else(flooded);
        let refusal = |code: u16, why: &str, parameters: Value| {
            (
                code,
                json!({"ok": false, "error_code": code, "description": why, "parameters": parameters})
                    .to_string()
                    .into_bytes(),
            )
        };
        if let Some(Fault::Slow(length)) = fault {
            std::thread::sleep(length);
        }
        let moved_to = self.world().moved_to.filter(|_| fields["chat_id"] == GROUP);
        let (status, body) = match fault {
            _ if !path.contains(&format!("/bot{TOKEN}/")) => refusal(401, "Unauthorized", json!({})),
            _ if path.starts_with("/file/") => (200, self.world().files[method].clone()),
            _ if moved_to.is_some() => refusal(
                400,
                "Bad Request: group chat was upgraded to a supergroup chat",
                json!({"migrate_to_chat_id": moved_to}),
            ),
            Some(Fault::Hang(length)) => {
                std::thread::sleep(length);
                return None;
            }
            Some(Fault::Reset) => return None,
            Some(Fault::Garbage) => (502, b"<html>".to_vec()),
            Some(Fault::TooMany(seconds)) => {
                refusal(429, "Too Many Requests: retry after", json!({"retry_after": seconds}))
            }
            Some(Fault::Blocked) => refusal(403, "Forbidden: bot was blocked by the user", json!({})),
            Some(Fault::Refuse(why)) => refusal(400, why, json!({})),
                Some(Fault::Conflict) => refusal(409, CONFLICT, json!({})),
            Some(Fault::Redeliver) if method == "getUpdates" => (
                200,
                json!({"ok": true, "result": self.world().updates.iter().rev().take(20).rev().collect::<Vec<_>>()})
                    .to_string()
                    .into_bytes(),
            ),
            _ => match if method == "getUpdates" { self.long_poll(&fields) } else { self.world().call(method, fields) }
            {
                Ok(result) => (200, json!({"ok": true, "result": result}).to_string().into_bytes()),
                Err((code, why)) => refusal(code, why, json!({})),
            },
        };
        if method == "getUpdates" {
            let network = &mut self.world().network;
            if network.is_down {
                return None;
            }
            network.back_at.get_or_insert_with(Instant::now);
        }
        std::thread::sleep(one_way);
        stream
            .write_all(
                &[
                    format!(
                        "HTTP/1.1 {status} X\r\nContent-Length: {}\r\n\r\n",
                        body.len()
                    )
                    .as_bytes(),
                    &body,
                ]
                .concat(),
            )
            .ok()
    }

    fn long_poll(&self, fields: &Value) -> Answer {
        let mut world = self.world();
        if world.has_webhook {
            return Err((
                409,
                "Conflict: can't use getUpdates method while webhook is active",
            ));
        }
        world
            .queue
            .retain(|update| update["update_id"].as_i64() >= fields["offset"].as_i64());
        world.pollers += 1;
        self.world.1.notify_all();
        let (turn, wait) = (
            world.pollers,
            Duration::from_secs(fields["timeout"].as_u64().unwrap_or(0).min(50)),
        );
        let world = self
            .world
            .1
            .wait_timeout_while(world, wait, |world| {
                world.queue.is_empty() && world.pollers == turn && !world.network.is_down
            })
            .unwrap()
            .0;
        if world.pollers == turn {
            Ok(world.queue.iter().take(100).cloned().collect())
        } else {
            Err((409, CONFLICT))
        }
    }
}

const CONFLICT: &str = "Conflict: terminated by other getUpdates request; make sure that only one bot instance is running";

fn query(body: &str) -> Value {
    let field = |pair: &str| {
        let (name, value) = pair.split_once('=')?;
        let value = percent_encoding::percent_decode_str(&value.replace('+', " "))
            .decode_utf8_lossy()
            .into_owned();
        Some((
            name.to_owned(),
            serde_json::from_str(&value).unwrap_or_else(|_| value.into()),
        ))
    };
    Value::Object(body.split('&').filter_map(field).collect())
}

fn form(body: &str, boundary: &str) -> Value {
    let field = |part: &str| {
        let (head, value) = part.split_once("\r\n\r\n")?;
        let (name, value) = (head.split('"').nth(1)?, value.strip_suffix("\r\n")?);
        let is_text = head.contains("filename") || name == "caption";
        Some((
            name.to_owned(),
            serde_json::from_str(value)
                .ok()
                .filter(|_| !is_text)
                .unwrap_or_else(|| value.into()),
        ))
    };
    Value::Object(
        body.split(&format!("--{boundary}"))
            .filter_map(field)
            .collect(),
    )
}

/// What the real service would refuse, or silently mangle.
fn check(fields: &Value, text: &str, is_caption: bool) -> Result<(), &'static str> {
    let units = text.encode_utf16().count() as u64;
    let entities: Vec<&Value> = ["entities", "caption_entities"]
        .iter()
        .filter_map(|name| fields[name].as_array())
        .flatten()
        .collect();
    let rows: Vec<&Vec<Value>> = fields["reply_markup"]["inline_keyboard"]
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(Value::as_array)
        .collect();
    let buttons = || rows.iter().copied().flatten();
    let overruns = |entity: &&Value| {
        entity["offset"].as_u64().unwrap() + entity["length"].as_u64().unwrap() > units
    };
    match () {
        () if !is_caption && text.trim().is_empty() => Err("Bad Request: message text is empty"),
        () if units > if is_caption { 1024 } else { 4096 } => {
            Err("Bad Request: message is too long")
        }
        () if entities.len() > 100 || entities.iter().any(overruns) => {
            Err("Bad Request: can't parse entities")
        }
        () if entities
            .iter()
            .any(|entity| is_malformed(entity, &entities, text)) =>
        {
            Err("Bad Request: can't parse entities")
        }
        () if text.len() > 32_768 => Err("Bad Request: text is too long"),
        () if buttons().any(|button| {
            button["text"]
                .as_str()
                .is_none_or(|label| label.trim().is_empty())
        }) =>
        {
            Err("Bad Request: can't parse inline keyboard button")
        }
        () if fields["document"]
            .as_str()
            .is_some_and(|file| file.is_empty() || file.len() > 50 << 20) =>
        {
            Err("Bad Request: file is too big or empty")
        }
        () if buttons().count() > 100 || rows.iter().any(|row| row.len() > 8) => {
            Err("Bad Request: reply markup is too long")
        }
        () if buttons()
            .any(|button| !(1..=64).contains(&button["callback_data"].as_str().unwrap().len())) =>
        {
            Err("BUTTON_DATA_INVALID")
        }
        () if fields.to_string().contains(TOKEN) => Err("the token is in a message"),
        () => Ok(()),
    }
}

/// It splits a character, overlaps another without nesting, lies in code, or links to a bare host.
fn is_malformed(entity: &Value, all: &[&Value], text: &str) -> bool {
    let span = |entity: &Value| {
        let start = entity["offset"].as_u64().unwrap() as usize;
        start..start + entity["length"].as_u64().unwrap() as usize
    };
    let (own, units) = (span(entity), text.encode_utf16().collect::<Vec<_>>());
    let splits = |at: usize| {
        units
            .get(at)
            .is_some_and(|unit| (0xDC00..0xE000).contains(unit))
    };
    let clashes = |other: &&Value| {
        let theirs = span(other);
        let starts_inside = theirs.start < own.start && own.start < theirs.end;
        starts_inside && (theirs.end < own.end || other["type"] == "code" || other["type"] == "pre")
    };
    let host = entity["url"]
        .as_str()
        .map(|url| url.split('/').nth(2).unwrap_or_default());
    splits(own.start)
        || splits(own.end)
        || all.iter().any(clashes)
        || host.is_some_and(|host| !host.contains('.'))
}

impl World {
    fn call(&mut self, method: &str, fields: Value) -> Answer {
        self.calls.push((method.into(), fields.clone()));
        self.serial += 1;
        let text = fields["text"]
            .as_str()
            .or(fields["caption"].as_str())
            .or(fields["media"]["caption"].as_str())
            .unwrap_or_default()
            .to_owned();
        if let (true, Err(why)) = (
            method.starts_with("send") || method == "editMessageText",
            check(&fields, &text, !method.contains("Message")),
        ) {
            self.violations.push(format!("{method}: {why}"));
            return Err((400, why));
        }
        let chat_id = fields["chat_id"].as_i64().unwrap_or_default();
        Ok(match method {
            "getMe" => {
                json!({"id": 7_000_001, "is_bot": true, "first_name": "Bot", "username": "fake_bot"})
            }
            "getChat" => chat(chat_id),
            "getChatMember" => json!({"status": "administrator", "can_pin_messages": true}),
            "getFile" => {
                json!({"file_id": fields["file_id"], "file_path": format!("files/{}", fields["file_id"].as_str().unwrap())})
            }
            "createForumTopic"
                if !(1..=128).contains(&fields["name"].as_str().unwrap().chars().count()) =>
            {
                return Err((400, "Bad Request: TOPIC_TITLE_EMPTY"));
            }
            "createForumTopic" => {
                self.topics.push(self.serial);
                json!({"message_thread_id": self.serial, "name": fields["name"]})
            }
            "sendMessage" | "sendDocument" | "sendPhoto" => {
                let recent = self.messages.iter().filter(|sent| {
                    sent.fields["chat_id"] == chat_id && sent.at.elapsed().as_secs() < 60
                });
                if chat_id < 0 && !self.is_lax && recent.count() >= 20 {
                    self.violations
                        .push("over 20 messages a minute in a group".into());
                    return Err((429, "Too Many Requests"));
                }
                if fields["message_thread_id"]
                    .as_i64()
                    .is_some_and(|topic| !self.topics.contains(&topic))
                {
                    return Err((400, "Bad Request: message thread not found"));
                }
                if fields["message_thread_id"]
                    .as_i64()
                    .is_some_and(|topic| self.closed_topics.contains(&topic))
                {
                    return Err((400, "Bad Request: TOPIC_CLOSED"));
                }
                self.messages.push(Sent {
                    id: self.serial,
                    at: Instant::now(),
                    text,
                    fields,
                });
                json!({"message_id": self.serial, "date": now(), "chat": chat(chat_id)})
            }
            "editMessageText" | "editMessageReplyMarkup" | "editMessageMedia" => {
                let sent = self
                    .messages
                    .iter_mut()
                    .find(|sent| fields["message_id"] == sent.id)
                    .ok_or((400, "Bad Request: message to edit not found"))?;
                let text = if text.is_empty() {
                    sent.text.clone()
                } else {
                    text
                };
                if (&sent.text, &sent.fields["reply_markup"]) == (&text, &fields["reply_markup"]) {
                    return Err((400, "Bad Request: message is not modified"));
                }
                (sent.text, sent.fields["reply_markup"]) = (text, fields["reply_markup"].clone());
                true.into()
            }
            "answerCallbackQuery" if text.chars().count() > 200 => {
                return Err((400, "MESSAGE_TOO_LONG"));
            }
            "deleteWebhook" => {
                self.has_webhook = false;
                true.into()
            }
            "answerCallbackQuery" | "setMyCommands" | "pinChatMessage" | "deleteMessage" => {
                true.into()
            }
            _ if self.is_lax => true.into(),
            _ => return Err((404, "Not Found")),
        })
    }
}
