//! The first run: the token, pairing, hooks and a test card.

use std::io::{BufRead, IsTerminal, Write};
use std::time::{Duration, Instant};

use nix::sys::termios::{LocalFlags, SetArg, tcgetattr, tcsetattr};
use qrcode::render::unicode::Dense1x2;
use serde_json::{Value, json};

use super::outbox::Offer;
use super::secrets::Secrets;
use crate::chat::{Action, Hash, Vault};
use crate::config::{self, Config, tilde};
use crate::control::Machine;
use crate::install::{Installer, hooks};
use crate::model::{Context, Failure, Result, TokenSource, mask_also, random_hex, text};
use crate::state::ChatFiles;
use crate::telegram::{Bot, LONG_POLL, Me, Message, Method, Token, Trouble};

const TO_PAIR: Duration = Duration::from_secs(600);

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

pub fn set_passphrase(secrets: &Secrets) -> Result<()> {
    let hash = Hash::new(&read_secret("New passphrase: ")?)?;
    if std::io::stdin().is_terminal() && !hash.matches(&read_secret("Once more: ")?) {
        return Failure::Failed.err("the two did not match; nothing has changed");
    }
    secrets.set_passphrase(&hash)
}

/// Returns the token, and where it is kept.
pub fn run(
    installer: &Installer,
    from_environment: Option<(Token, TokenSource)>,
) -> Result<Option<(Token, TokenSource)>> {
    let paths = installer.paths;
    let settings = installer.machine.settings();
    let secrets = Secrets::new(paths)?;
    say!(
        "Setting up ac-tools. Settings go in {}.\n",
        tilde(&paths.config)
    );
    let known = match from_environment.or_else(|| secrets.token(&settings.telegram).ok().flatten())
    {
        Some((_, TokenSource::Keyring))
            if !agrees("Keep the bot token that is in the keyring?", true)? =>
        {
            None
        }
        known => known,
    };
    let Some((token, bot, me)) =
        checked_token(&settings, known.as_ref().map(|(token, _)| token.clone()))?
    else {
        if !paths.config.exists() {
            config::replace_file(
                &paths.config,
                "# Settings of ac-tools. `ac-ctl config` lists them all.\n",
            )?;
        }
        install_hooks(installer);
        return Ok(None);
    };
    say!("The token works: this is @{}.", me.username);
    let source = known.map_or_else(|| keep(&secrets, &settings, &token), |(_, source)| source);
    let message = pair(&bot, &me)?;
    remember_owner(installer.machine, &message)?;
    for right in missing_rights(&bot, &me, &message) {
        say!("Note: {right}");
    }
    install_hooks(installer);
    send_test_card(&ChatFiles::open(&paths.state)?, &bot, &message)?;
    say!("\nA test card is on its way to your phone.");
    if secrets.passphrase() == Ok(None)
        && agrees(
            "Set a passphrase for commands that could wipe this machine?",
            false,
        )?
        && let Err(error) = set_passphrase(&secrets)
    {
        say!("{error}. Later, run `ac-poll passphrase set`.");
    }
    Ok(Some((token, source)))
}

fn install_hooks(installer: &Installer) {
    say!();
    let agents = hooks::present(installer);
    if agents.is_empty() {
        say!("No coding agent was found. After installing one, run `ac-ctl hooks install`.");
    }
    for agent in agents {
        match hooks::install(installer, agent) {
            Ok(report) => say!("{report}"),
            Err(error) => say!("{}: {error}", agent.title()),
        }
    }
}

/// `None` if the user does without Telegram.
fn checked_token(settings: &Config, known: Option<Token>) -> Result<Option<(Token, Bot, Me)>> {
    let check = |token: Token| {
        let bot = Bot::new(token.clone(), &settings.telegram)?;
        let me = bot.call(Method::GetMe, json!({})).map_err(|error| {
            Failure::Failed.because(if error.kind == Trouble::Token {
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
fn keep(secrets: &Secrets, settings: &Config, token: &Token) -> TokenSource {
    let Err(why) = secrets.store_token(token) else {
        say!("It is stored in the keyring.");
        return TokenSource::Keyring;
    };
    say!(
        "\nThe token cannot be stored, because {why}.\n\
         This run keeps it in memory. For later runs, do one of these:\n\n  \
         Name a command that prints it:\n    ac-ctl config set telegram.token_command 'pass show ac-tools/bot-token'\n\n  \
         Or put it in the environment, without it reaching your shell's history:\n    read -rs {0} && export {0}\n",
        settings.telegram.token_env
    );
    TokenSource::Memory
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
                if error.kind == Trouble::Webhook
                    && agrees(
                        "The bot has a webhook, which blocks polling. Delete it?",
                        false,
                    )? =>
            {
                bot.call::<Value>(Method::DeleteWebhook, json!({}))
                    .context("cannot delete the webhook")?;
                continue;
            }
            Err(error) if error.kind == Trouble::Passing => {
                say!("{error}. Trying again.");
                std::thread::sleep(error.retry_after.unwrap_or(Duration::from_secs(2)));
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

fn remember_owner(machine: &dyn Machine, message: &Message) -> Result<()> {
    let settings = machine.settings().telegram;
    let add = |key: &str, known: Vec<i64>, new: i64| {
        let ids: toml_edit::Value = known
            .into_iter()
            .filter(|id| *id != new)
            .chain([new])
            .collect();
        machine.set_setting(key, &ids.to_string()).map(drop)
    };
    if let Some(user) = message.sender().filter(|_| message.chat.id.0 < 0) {
        add(
            "telegram.allowed_user_ids",
            settings.allowed_user_ids.iter().map(|id| id.0).collect(),
            user.0,
        )?;
    }
    add(
        "telegram.allowed_chat_ids",
        settings.allowed_chat_ids.iter().map(|id| id.0).collect(),
        message.chat.id.0,
    )
}

fn missing_rights(bot: &Bot, me: &Me, message: &Message) -> Vec<&'static str> {
    if message.chat.id.0 > 0 {
        return Vec::new();
    }
    let member: Value = bot
        .call(
            Method::GetChatMember,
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

fn send_test_card(files: &ChatFiles, bot: &Bot, paired: &Message) -> Result<()> {
    let key = random_hex(8)?;
    files.offers().put(
        &key,
        &Offer {
            used_by: None,
            actions: vec![Action::Say(
                "It works. Requests will arrive like that. See /help.".into(),
            )],
        },
    )?;
    let keyboard =
        json!({"inline_keyboard": [[{"text": "Test", "callback_data": format!("{key}:0")}]]});
    let card = json!({"chat_id": paired.chat.id, "text": "ac-tools is paired. This is a test card: once ac-poll is running, tap the button.", "reply_markup": keyboard});
    bot.call::<Value>(Method::SendMessage, card)
        .map(drop)
        .context("cannot send the test card")
}
