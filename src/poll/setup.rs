//! The first run: the token, pairing, hooks and a test card.

use std::io::{BufRead, IsTerminal, Write};
use std::time::{Duration, Instant};

use nix::sys::termios::{LocalFlags, SetArg, tcgetattr, tcsetattr};
use qrcode::render::unicode::Dense1x2;
use serde_json::{Value, json};

use super::outbox::{Offer, offers};
use super::secrets::Secrets;
use crate::chat::{Action, Hash, Vault};
use crate::config;
use crate::control::Control;
use crate::install;
use crate::model::{Context, Failure, Result, mask_also, random_hex, text};
use crate::telegram::{Bot, LONG_POLL, Me, Message, Token};

const TO_PAIR: Duration = Duration::from_secs(600);

pub struct Finished {
    pub token: Option<(Token, &'static str)>,
    /// The token is kept nowhere, so it lasts only as long as this process.
    pub only_in_memory: bool,
}

macro_rules! say {
    ($($words:tt)*) => { _ = writeln!(std::io::stderr(), $($words)*) };
}

/// `None` if the input has ended.
fn read_line(prompt: &str) -> Result<Option<String>> {
    let _ = write!(std::io::stderr(), "{prompt}");
    let mut line = String::new();
    let count = std::io::stdin()
        .lock()
        .read_line(&mut line)
        .context("cannot read the answer")?;
    Ok((count > 0).then(|| line.trim().to_owned()))
}

/// Without echo. A shell restores the terminal itself if we are interrupted.
fn read_secret(prompt: &str) -> Result<String> {
    let read = || read_line(prompt).map(Option::unwrap_or_default);
    let Ok(before) = tcgetattr(std::io::stdin()) else {
        return read();
    };
    let mut silent = before.clone();
    silent.local_flags.remove(LocalFlags::ECHO);
    tcsetattr(std::io::stdin(), SetArg::TCSANOW, &silent).context("cannot turn echo off")?;
    let secret = read();
    let _ = tcsetattr(std::io::stdin(), SetArg::TCSANOW, &before);
    say!();
    secret
}

pub fn agrees(question: &str, by_default: bool) -> Result<bool> {
    let answer = read_line(&format!(
        "{question} [{}] ",
        if by_default { "Y/n" } else { "y/N" }
    ))?;
    Ok(answer.is_some_and(|answer| {
        if answer.is_empty() {
            by_default
        } else {
            answer.starts_with(['y', 'Y'])
        }
    }))
}

pub fn set_passphrase(control: &Control) -> Result<()> {
    let hash = Hash::new(&read_secret("New passphrase: ")?)?;
    if std::io::stdin().is_terminal() && !hash.matches(&read_secret("Once more: ")?) {
        return Failure::Failed.err("the two did not match; nothing has changed");
    }
    Secrets(control).set_passphrase(&hash)
}

pub fn run(control: &Control, from_environment: Option<(Token, &'static str)>) -> Result<Finished> {
    say!(
        "Setting up ac-tools. Settings go in {}.\n",
        text::tilde(&control.paths.config)
    );
    let known = from_environment.or_else(|| Secrets(control).token().ok().flatten());
    let known = match known {
        Some((_, source))
            if source == "the keyring"
                && !agrees("Keep the bot token that is in the keyring?", true)? =>
        {
            None
        }
        known => known,
    };
    let mut finished = Finished {
        token: None,
        only_in_memory: false,
    };
    let mut paired = None;
    if let Some((token, bot, me)) =
        checked_token(control, known.as_ref().map(|(token, _)| token.clone()))?
    {
        say!("The token works: this is @{}.", me.username);
        let source = known.map_or_else(|| keep(control, &token), |(_, source)| source);
        finished = Finished {
            token: Some((token, source)),
            only_in_memory: source == "memory",
        };
        let message = pair(&bot, &me)?;
        remember_owner(control, &message)?;
        missing_rights(&bot, &me, &message)
            .into_iter()
            .for_each(|right| say!("Note: {right}"));
        paired = Some((bot, message));
    } else if !control.paths.config.exists() {
        config::replace_file(
            &control.paths.config,
            "# Settings of ac-tools. `ac-ctl config` lists them all.\n",
        )?;
    }

    say!();
    let agents = install::hooks::present(control);
    if agents.is_empty() {
        say!("No coding agent was found. After installing one, run `ac-ctl hooks install`.");
    }
    for agent in agents {
        install::hooks::install(control, agent).map_or_else(
            |error| say!("{}: {error}", agent.title()),
            |report| say!("{report}"),
        );
    }
    if let Some((bot, message)) = paired {
        send_test_card(control, &bot, &message)?;
        say!("\nA test card is on its way to your phone.");
        if Secrets(control).passphrase() == Ok(None)
            && agrees(
                "Set a passphrase for commands that could wipe this machine?",
                false,
            )?
        {
            set_passphrase(control)
                .unwrap_or_else(|error| say!("{error}. Later, run `ac-poll passphrase set`."));
        }
    }
    Ok(finished)
}

/// `None` if the user does without Telegram.
fn checked_token(control: &Control, known: Option<Token>) -> Result<Option<(Token, Bot, Me)>> {
    let check = |token: Token| {
        let bot = Bot::new(token.clone(), &control.config.telegram)?;
        let me = bot.call("getMe", json!({})).map_err(|error| {
            Failure::Failed.because(if matches!(error.code, Some(401 | 404)) {
                "Telegram does not accept that token".into()
            } else {
                error.to_string()
            })
        })?;
        mask_also(token.expose());
        Ok(Some((token, bot, me)))
    };
    if let Some(token) = known {
        return check(token);
    }
    say!("In Telegram, send /newbot to @BotFather. It gives you a token.");
    loop {
        let typed = read_secret("Bot token (not shown; leave it empty to do without Telegram): ")?;
        if typed.is_empty() {
            return Ok(None);
        }
        match Token::new(&typed).and_then(check) {
            Err(error) => say!("{error}. Try again."),
            checked => return checked,
        }
    }
}

/// Says where the token now is.
fn keep(control: &Control, token: &Token) -> &'static str {
    let Err(why) = Secrets(control).store_token(token) else {
        say!("It is stored in the keyring.");
        return "the keyring";
    };
    say!(
        "\nThe token cannot be stored, because {why}.\n\
         This run keeps it in memory. For later runs, do one of these:\n\n  \
         Name a command that prints it:\n    ac-ctl config set telegram.token_command 'pass show ac-tools/bot-token'\n\n  \
         Or put it in the environment, without it reaching your shell's history:\n    read -rs {0} && export {0}\n",
        control.config.telegram.token_env
    );
    "memory"
}

/// Whoever presents the one-time code is the owner; the first to write is not.
fn pair(bot: &Bot, me: &Me) -> Result<Message> {
    let code = random_hex(12)?;
    let link = format!("https://t.me/{}?start={code}", me.username);
    if let Ok(qr) = qrcode::QrCode::with_error_correction_level(&link, qrcode::EcLevel::L) {
        say!(
            "\n{}",
            qr.render::<Dense1x2>()
                .dark_color(Dense1x2::Light)
                .light_color(Dense1x2::Dark)
                .build()
        );
    }
    say!("Scan the code or open the link, and press Start:\n  {link}");
    say!(
        "To use a group instead:\n  https://t.me/{}?startgroup={code}",
        me.username
    );

    let (started, mut offset) = (Instant::now(), None);
    while started.elapsed() < TO_PAIR {
        let updates = match bot.updates(offset, LONG_POLL) {
            Err(error)
                if error.says("webhook")
                    && agrees(
                        "The bot has a webhook, which blocks polling. Delete it?",
                        false,
                    )? =>
            {
                bot.call::<Value>("deleteWebhook", json!({}))
                    .context("cannot delete the webhook")?;
                continue;
            }
            updates => updates.context("cannot pair")?,
        };
        offset = updates
            .last()
            .map(|update| update.update_id.saturating_add(1))
            .or(offset);
        let presents = |message: &Message| {
            message.text.starts_with("/start")
                && message.text.split_whitespace().nth(1) == Some(&code)
        };
        let mut messages = updates.into_iter().filter_map(|update| update.message);
        if let Some(message) = messages.find(|message| {
            presents(message) && message.sender().is_some() && !message.is_relayed()
        }) {
            let _ = bot.updates(offset, Duration::ZERO);
            say!(
                "Paired with {}.",
                text::brief(
                    message.from.as_ref().map_or("", |user| &user.first_name),
                    60
                )
            );
            return Ok(message);
        }
    }
    Failure::TimedOut.err("nobody opened the link within ten minutes; run `ac-poll setup` again")
}

fn remember_owner(control: &Control, message: &Message) -> Result<()> {
    let settings = &control.config.telegram;
    let with = |known: Vec<i64>, new: i64| {
        known
            .into_iter()
            .filter(|id| *id != new)
            .chain([new])
            .collect()
    };
    if let Some(user) = message.sender().filter(|_| message.chat.id.0 < 0) {
        control.set_setting(
            "telegram.allowed_user_ids",
            with(
                settings.allowed_user_ids.iter().map(|id| id.0).collect(),
                user.0,
            ),
        )?;
    }
    control.set_setting(
        "telegram.allowed_chat_ids",
        with(
            settings.allowed_chat_ids.iter().map(|id| id.0).collect(),
            message.chat.id.0,
        ),
    )
}

fn missing_rights(bot: &Bot, me: &Me, message: &Message) -> Vec<&'static str> {
    if message.chat.id.0 > 0 {
        return Vec::new();
    }
    let member: Value = bot
        .call(
            "getChatMember",
            json!({"chat_id": message.chat.id, "user_id": me.id}),
        )
        .unwrap_or_default();
    let needs = [
        (
            message.chat.is_forum,
            "turn Topics on in the group's settings, and each project gets its own.",
        ),
        (
            member["status"] == "administrator",
            "make the bot an admin, or it sees only commands and replies.",
        ),
        (
            member["can_manage_topics"] == true,
            "the bot lacks the right “Manage Topics” (can_manage_topics).",
        ),
        (
            member["can_pin_messages"] == true,
            "the bot lacks the right “Pin Messages” (can_pin_messages), for the board.",
        ),
    ];
    needs
        .into_iter()
        .filter(|(has, _)| !has)
        .map(|(_, note)| note)
        .collect()
}

fn send_test_card(control: &Control, bot: &Bot, paired: &Message) -> Result<()> {
    let key = random_hex(8)?;
    offers(&control.store).put(
        &key,
        &Offer {
            actions: vec![Action::Say(
                "It works. Requests will arrive like that. See /help.".into(),
            )],
        },
    )?;
    let keyboard =
        json!({"inline_keyboard": [[{"text": "Test", "callback_data": format!("{key}:0")}]]});
    let card = json!({"chat_id": paired.chat.id, "text": "ac-tools is paired. This is a test card: once ac-poll is running, tap the button.", "reply_markup": keyboard});
    bot.call::<Value>("sendMessage", card)
        .map(drop)
        .context("cannot send the test card")
}
