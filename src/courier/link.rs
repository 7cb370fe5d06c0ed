//! The link to Telegram: getting the token, and long polling.

use std::sync::Arc;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::base::Base;
use super::inbound::Inbound;
use super::ledger::{Ledger, Started};
use super::outbox::Outbox;
use super::scheduler::{Priority, backoff};
use super::{house, overviews, requests};
use crate::chat::{self, COMMANDS, Vault};
use crate::daemon::spawn_loop;
use crate::model::{Fault, Link, News, Time, TokenSource, mask_also};
use crate::telegram::{self, ApiError, Bot, LONG_POLL, Me, Method, Token, Trouble};

const RETRY_TOKEN: Duration = Duration::from_secs(10);
const LONG_SILENCE: Duration = Duration::from_secs(5 * 60);
/// Telegram gives one update at a time to a bot that repeats an offset within half a second.
const BETWEEN_REPEATS: Duration = Duration::from_millis(550);

/// `token` is one that is already in hand.
pub fn start(base: &Arc<Base>, token: Option<(Token, TokenSource)>) {
    let base = base.clone();
    spawn_loop(move || {
        let (bot, me) = connect(&base, token);
        let ledger = Arc::new(Ledger::open(base.files.ledger(bot.id())));
        base.report(ledger.confess(|started| base.announce(confession(started))));
        let outbox = Outbox::new(base, bot, me);
        for work in [requests::keep_cards, overviews::keep, greet] {
            let outbox = outbox.clone();
            spawn_loop(move || work(&outbox));
        }
        let kept = outbox.clone();
        spawn_loop(move || house::keep(&kept));
        poll(&outbox, &ledger);
    });
}

fn poll(outbox: &Arc<Outbox>, ledger: &Arc<Ledger>) {
    let pulse = &outbox.base.pulse;
    let inbound = Inbound::start(outbox, ledger);
    let mut failures = 0;
    let mut conflicts = 0;
    let mut polled_at = Instant::now();
    loop {
        // A short first poll says at once that we are in touch.
        let wait = if failures == 0 && pulse.health().link == Link::Online {
            LONG_POLL
        } else {
            Duration::ZERO
        };
        let offset = ledger.offset(BETWEEN_REPEATS.saturating_sub(polled_at.elapsed()));
        let polled = outbox.bot.updates(offset, wait);
        polled_at = Instant::now();
        let Err(error) = polled.and_then(|updates| {
            inbound
                .take(updates)
                .inspect_err(|error| outbox.base.note_write_problem(&error.message))
                .map_err(|error| ApiError::passing(error.message))
        }) else {
            if std::mem::take(&mut failures) > 1 && pulse.health().fault == Some(Fault::Network) {
                // A call that was begun in the outage may hang until its deadline.
                outbox.bot.reconnect();
            }
            // Two pollers take turns at winning, so only a whole undisturbed poll resets this count.
            if !wait.is_zero() {
                conflicts = 0;
            }
            note_in_touch(outbox);
            continue;
        };
        pulse.complain(&error);
        // One lost poll is routine, and must not release the waits that are held for the phone.
        if failures > 0 || error.kind != Trouble::Passing {
            report_failing(&outbox.base, fault_of(&error), error.to_string());
        }
        if error.kind == Trouble::Rival {
            pulse.report(|health| health.last_conflict = Some(Time::now()));
        }
        let mut pause = backoff(failures);
        if matches!(error.kind, Trouble::Rival | Trouble::Webhook) {
            conflicts += 1;
            pause = backoff(conflicts + 2);
            if conflicts == 2 {
                outbox.base.report(outbox.base.announce(News::Error(format!(
                    "Taps and messages are going astray: {error}."
                ))));
            }
        }
        std::thread::sleep(error.retry_after.unwrap_or(pause));
        failures += 1;
    }
}

fn fault_of(error: &ApiError) -> Fault {
    match error.kind {
        Trouble::Token => Fault::Token,
        Trouble::Webhook => Fault::Webhook,
        Trouble::Rival => Fault::Rival,
        _ => Fault::Network,
    }
}

fn report_failing(base: &Base, fault: Fault, problem: String) {
    base.pulse.report(|health| {
        health.link = Link::Failing(problem);
        health.fault = Some(fault);
    });
}

/// Waits for a token, which a locked keyring may hold back for hours, and for Telegram to accept it.
fn connect(base: &Base, mut in_hand: Option<(Token, TokenSource)>) -> (Bot, Me) {
    let mut failures = 0;
    loop {
        match try_to_connect(base, &mut in_hand) {
            Ok(Some((bot, me))) => {
                base.pulse
                    .report(|health| health.bot = Some(me.username.clone()));
                return (bot, me);
            }
            Ok(None) => {
                if failures == 0 {
                    base.pulse.say("there is no bot token, so it only watches; `ac-poll setup` connects Telegram");
                }
                base.pulse.report(|health| health.link = Link::Local);
            }
            Err((fault, problem)) => {
                base.pulse.complain(&problem);
                report_failing(base, fault, problem);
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

/// `None` if there is no token.
fn try_to_connect(
    base: &Base,
    in_hand: &mut Option<(Token, TokenSource)>,
) -> Result<Option<(Bot, Me)>, (Fault, String)> {
    let settings = base.settings().telegram;
    let has_command = !settings.token_command.is_empty();
    if in_hand.is_none() && (has_command || !settings.allowed_chat_ids.is_empty()) {
        let fault = if has_command {
            Fault::TokenCommand
        } else {
            Fault::Keyring
        };
        *in_hand = base
            .secrets
            .token(&settings)
            .map_err(|error| (fault, format!("cannot get the bot token: {error}")))?;
    }
    let Some((token, source)) = in_hand.clone() else {
        return Ok(None);
    };
    mask_also(token.expose());
    base.pulse
        .report(|health| health.token_source = Some(source));
    let bot = Bot::new(token, &settings).map_err(|error| (Fault::Network, error.message))?;
    let me = bot
        .call(Method::GetMe, json!({}))
        .map_err(|error| (fault_of(&error), error.to_string()))?;
    Ok(Some((bot, me)))
}

fn confession(started: &[&Started]) -> News {
    let quotes: Vec<String> = started
        .iter()
        .map(|started| format!("{}  {}", started.at.clock(), started.quote))
        .collect();
    News::Error(format!(
        "ac-poll stopped while acting on these. They may or may not have been carried out, and will not be repeated. \
         Look before you send them again.\n\n{}",
        quotes.join("\n")
    ))
}

fn note_in_touch(outbox: &Outbox) {
    let base = &outbox.base;
    let before = base.pulse.health();
    let was_online = before.link == Link::Online;
    if was_online
        && before
            .last_good_poll
            .is_some_and(|at| at.is_within(Duration::from_secs(5)))
    {
        return;
    }
    base.pulse.report(|health| {
        health.link = Link::Online;
        health.fault = None;
        health.last_good_poll = Some(Time::now());
    });
    if !was_online {
        base.pulse
            .say(&format!("online as @{}", outbox.me.username));
    }
    let silence = before
        .last_good_poll
        .map(Time::elapsed)
        .filter(|silence| *silence > LONG_SILENCE);
    if let Some(silence) = silence {
        base.chats
            .note_silence(&base.settings().telegram.allowed_chat_ids, silence);
    }
    if !was_online || silence.is_some() {
        outbox.scheduler.reopen();
        base.files.wake_senders();
    }
}

/// Publishes the menu, and offers a passphrase once.
fn greet(outbox: &Outbox) {
    for failures in 0..10 {
        if !publish_menu(&outbox.bot).is_err_and(|error| error.is_passing()) {
            break;
        }
        std::thread::sleep(backoff(failures));
    }
    let settings = outbox.base.settings().telegram;
    let offered = outbox.base.files.passphrase_offered();
    let Some(chat) = settings
        .allowed_chat_ids
        .iter()
        .max()
        .filter(|_| settings.offer_passphrase && !offered.get())
    else {
        return;
    };
    if outbox.base.secrets.passphrase() == Ok(None) && offered.put(&true).is_ok() {
        let post = chat::passphrase_offer();
        let _ = outbox.deliver(outbox.address(*chat, &post), &post, Priority::Status);
    }
}

fn publish_menu(bot: &Bot) -> telegram::Result<Value> {
    let commands = COMMANDS.iter().map(|command| {
        let description = format!("{} {}", command.about, command.usage);
        json!({"command": command.name, "description": description.trim_end()})
    });
    bot.call(
        Method::SetMyCommands,
        json!({"commands": commands.collect::<Vec<_>>()}),
    )
}
