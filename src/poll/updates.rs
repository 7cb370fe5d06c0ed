//! The link to Telegram: getting the token, long polling, and making sure that no update acts twice.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::gate::backoff;
use super::inbound::Inbound;
use super::outbox::Outbox;
use super::secrets::Secrets;
use super::{Shared, locked, notices, say, standing};
use crate::chat::{self, COMMANDS, Vault};
use crate::model::{Ask, News, Result, Time, mask_also, span};
use crate::state::{Link, Slot};
use crate::telegram::{ApiError, Bot, LONG_POLL, Me, Token, Update};

const RETRY_TOKEN: Duration = Duration::from_secs(10);
const LONG_SILENCE: Duration = Duration::from_secs(5 * 60);
const REMEMBERED: usize = 300;

#[derive(Default, Serialize, Deserialize)]
pub struct Ledger {
    offset: Option<i64>,
    /// Ids can start again from a lower number, so those seen are remembered and not compared.
    seen: VecDeque<i64>,
    /// Taken, and not yet known to have been carried out.
    pub unfinished: BTreeMap<i64, Time>,
}

pub fn ledger(outbox: &Outbox) -> Slot<Ledger> {
    outbox
        .shared
        .control()
        .store
        .slot(&format!("updates-{}", outbox.bot.id()))
}

pub fn run(shared: &Arc<Shared>, token: Option<(Token, &'static str)>) {
    let (bot, me) = connect(shared, token);
    let (gate, topics, raised) = Default::default();
    let outbox = Arc::new(Outbox {
        shared: shared.clone(),
        bot,
        me,
        gate,
        topics,
        raised,
    });
    for work in [
        standing::keep_cards,
        standing::keep_overviews,
        notices::deliver,
        greet,
        watch_for_sleep,
    ] {
        let outbox = outbox.clone();
        shared.spawn(move |_| work(&outbox));
    }
    confess(&outbox).unwrap_or_else(|error| shared.complain(error));
    let inbound = Inbound::start(&outbox);

    let (mut failures, mut conflicts) = (0, 0);
    loop {
        // A short first poll says at once that we are in touch.
        let wait = if locked(&shared.health).link == Link::Online {
            LONG_POLL
        } else {
            Duration::ZERO
        };
        let polled = outbox.bot.updates(ledger(&outbox).get().offset, wait);
        let unrecorded = |error: crate::model::Error| ApiError {
            description: error.message,
            ..ApiError::default()
        };
        match polled.and_then(|updates| admit(&outbox, updates, &inbound).map_err(unrecorded)) {
            Ok(()) => {
                failures = 0;
                conflicts = if wait.is_zero() { conflicts } else { 0 };
                in_touch(&outbox);
            }
            Err(error) => {
                shared.complain(&error);
                // One lost poll is routine, and must not release the waits that are held for the phone.
                if failures > 0 || error.code.is_some_and(|code| code < 429) {
                    shared.report(|health| health.link = Link::Failing(error.to_string()));
                }
                // Two pollers take turns at winning, so only a whole undisturbed poll resets this count.
                if error.code == Some(409) && !error.says("webhook") {
                    shared.report(|health| health.last_conflict = Some(Time::now()));
                }
                conflicts += u32::from(error.code == Some(409));
                if conflicts == 2 && error.code == Some(409) {
                    tell(
                        shared,
                        News::Error(format!("Taps and messages are going astray: {error}.")),
                    );
                }
                let pause = if error.code == Some(409) {
                    backoff(conflicts + 2)
                } else {
                    backoff(failures)
                };
                std::thread::sleep(error.retry_after.unwrap_or(pause));
                failures += 1;
            }
        }
    }
}

/// Waits for a token, which a locked keyring may hold back for hours, and for Telegram to accept it.
fn connect(shared: &Shared, mut in_hand: Option<(Token, &'static str)>) -> (Bot, Me) {
    let mut failures = 0;
    loop {
        let control = shared.control();
        let settings = &control.config.telegram;
        let is_wanted = !settings.allowed_chat_ids.is_empty() || !settings.token_command.is_empty();
        let found = if in_hand.is_some() || !is_wanted {
            Ok(in_hand.clone())
        } else {
            Secrets(&control).token()
        };
        let attempt = found
            .map_err(|error| format!("cannot get the bot token: {error}"))
            .and_then(|found| {
                let Some((token, source)) = found else {
                    return Ok(None);
                };
                mask_also(token.expose());
                in_hand = Some((token.clone(), source));
                shared.report(|health| health.token_source = Some(source.into()));
                let bot = Bot::new(token, settings).map_err(|error| error.message)?;
                let me: Me = bot
                    .call("getMe", json!({}))
                    .map_err(|error| error.to_string())?;
                Ok(Some((bot, me)))
            });
        match attempt {
            Ok(Some((bot, me))) => {
                shared.report(|health| health.bot = Some(me.username.clone()));
                return (bot, me);
            }
            Ok(None) => {
                if failures == 0 {
                    say(
                        "there is no bot token, so it only watches; `ac-poll setup` connects Telegram",
                    );
                }
                shared.report(|health| health.link = Link::Local);
            }
            Err(problem) => {
                shared.complain(&problem);
                shared.report(|health| health.link = Link::Failing(problem));
            }
        }
        std::thread::sleep(if in_hand.is_some() {
            backoff(failures)
        } else {
            RETRY_TOKEN
        });
        failures += 1;
    }
}

/// Records updates as taken, and only then lets them act.
fn admit(outbox: &Outbox, updates: Vec<Update>, inbound: &Inbound) -> Result<()> {
    let Some(last) = updates.last().map(|update| update.update_id) else {
        return Ok(());
    };
    let fresh = ledger(outbox).update(|ledger| {
        ledger.offset = Some(last.saturating_add(1));
        let mut fresh = Vec::new();
        for update in updates {
            if !ledger.seen.contains(&update.update_id) && inbound.wants(&update) {
                ledger.seen.push_back(update.update_id);
                ledger.unfinished.insert(update.update_id, Time::now());
                fresh.push(update);
            }
        }
        ledger
            .seen
            .drain(..ledger.seen.len().saturating_sub(REMEMBERED));
        fresh
    })?;
    fresh.into_iter().for_each(|update| inbound.take(update));
    Ok(())
}

fn tell(shared: &Shared, news: News) {
    shared
        .control()
        .store
        .notify(None, news)
        .map(drop)
        .unwrap_or_else(|error| shared.complain(error));
}

/// What the last run took and did not finish is never tried again, so the owner has to know.
fn confess(outbox: &Outbox) -> Result<()> {
    let unfinished = ledger(outbox).update(|ledger| std::mem::take(&mut ledger.unfinished))?;
    if let Some(first) = unfinished.values().min() {
        let what = format!(
            "ac-poll stopped while acting on {} of your messages or taps, from {}.",
            unfinished.len(),
            first.clock()
        );
        tell(
            &outbox.shared,
            News::Error(format!(
                "{what} They may or may not have been carried out, and will not be repeated. Look before you send them again."
            )),
        );
    }
    Ok(())
}

fn in_touch(outbox: &Outbox) {
    let shared = &outbox.shared;
    let before = locked(&shared.health).clone();
    if before.link == Link::Online
        && before
            .last_good_poll
            .is_some_and(|at| at.is_within(Duration::from_secs(5)))
    {
        return;
    }
    shared
        .report(|health| (health.link, health.last_good_poll) = (Link::Online, Some(Time::now())));
    if before.link != Link::Online {
        say(&format!("online as @{}", outbox.me.username));
    }
    let Some(silence) = before
        .last_good_poll
        .map(Time::elapsed)
        .filter(|silence| *silence > LONG_SILENCE)
    else {
        return;
    };
    let waiting = shared
        .control()
        .waiting()
        .iter()
        .filter(|request| request.prompt.ask != Ask::Reply)
        .count();
    if waiting > 0 {
        let text = format!(
            "Back in touch after {}. Taps made meanwhile were lost. Requests still waiting: {waiting}. /next",
            span(silence)
        );
        tell(shared, News::Message { text, file: None });
    }
}

/// Publishes the menu, and offers a passphrase once.
fn greet(outbox: &Outbox) {
    let commands: Vec<Value> = COMMANDS.iter().map(|command| json!({"command": command.name, "description": format!("{} {}", command.about, command.usage).trim_end()})).collect();
    let publish = || {
        outbox
            .bot
            .call::<Value>("setMyCommands", json!({"commands": commands}))
    };
    (0..10)
        .take_while(|_| publish().is_err_and(|error| error.is_passing()))
        .for_each(|failures| std::thread::sleep(backoff(failures)));

    let control = outbox.shared.control();
    let (settings, offered) = (
        &control.config.telegram,
        control.store.slot::<bool>("passphrase-offered"),
    );
    let Some(chat) = settings
        .allowed_chat_ids
        .iter()
        .max()
        .filter(|_| settings.offer_passphrase && !offered.get())
    else {
        return;
    };
    if Secrets(&control).passphrase() == Ok(None) && offered.put(&true).is_ok() {
        let post = chat::passphrase_offer();
        let _ = outbox.deliver(
            outbox.address(*chat, &post),
            &post,
            super::gate::Priority::News,
            LONG_SILENCE,
        );
    }
}

/// A connection does not survive sleep, and the deadline on it does not run meanwhile.
fn watch_for_sleep(outbox: &Outbox) {
    loop {
        let before = Time::now();
        std::thread::sleep(Duration::from_secs(2));
        if !before.is_within(Duration::from_secs(10)) {
            outbox.bot.reconnect();
        }
    }
}
