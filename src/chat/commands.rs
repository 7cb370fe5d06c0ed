//! Slash commands. One entry gives a command its behaviour, its help and its line in the menu.

use std::path::Path;

use super::action::Action;
use super::cards::Whole;
use super::input::Input;
use super::lane::Lane;
use super::post::{Button, Post};
use super::surface::Chat;
use super::{cards, lists};
use crate::config;
use crate::control::Preference;
use crate::guard;
use crate::model::{Consent, Expect, Failure, Key, Result, Rich, Session};

const SAY_WHICH: &str = "Say which session, by its number in /tabs.";

pub struct Command {
    pub name: &'static str,
    pub usage: &'static str,
    pub about: &'static str,
    /// It changes nothing, so it needs no confirmation when it arrives late.
    looks: bool,
    /// The input's text is what follows the command's name.
    pub(super) run: fn(&Chat, Input) -> Result<()>,
}

const fn look(
    name: &'static str,
    usage: &'static str,
    about: &'static str,
    run: fn(&Chat, Input) -> Result<()>,
) -> Command {
    Command {
        name,
        usage,
        about,
        looks: true,
        run,
    }
}

const fn act(
    name: &'static str,
    usage: &'static str,
    about: &'static str,
    run: fn(&Chat, Input) -> Result<()>,
) -> Command {
    Command {
        looks: false,
        ..look(name, usage, about, run)
    }
}

pub static COMMANDS: [Command; 19] = [
    look(
        "agents",
        "",
        "List the agents, those that need you first",
        agents,
    ),
    look("tabs", "", "List every terminal", tabs),
    look(
        "next",
        "",
        "Bring the request that has waited longest",
        next,
    ),
    look("screen", "N", "Show a screen, with a key pad", screen),
    act(
        "run",
        "N text",
        "Run a command, or give an agent a prompt",
        run,
    ),
    act("keys", "N keys", "Press keys: down enter, ctrl-c, y", keys),
    act("stop", "N", "Interrupt what it is doing", stop),
    act("new", "[dir] [template]", "Open a tab", new),
    act("close", "N", "Close a tab", close),
    act("focus", "N", "Bring it to the front at the desk", focus),
    act("get", "N path", "Fetch a file", get),
    look("diff", "N", "Show the working tree's changes", diff),
    act(
        "mute",
        "N",
        "Silence a session, or give its sound back",
        mute,
    ),
    act(
        "disconnect",
        "N",
        "Shut clients out of a session, or let them back",
        disconnect,
    ),
    act("away", "[on|off]", "Say that you are away, or back", away),
    look(
        "status",
        "",
        "Show the mode, the link and the usage window",
        status,
    ),
    look("settings", "", "Change settings with buttons", settings),
    act(
        "passphrase",
        "",
        "Set the passphrase for held commands",
        passphrase,
    ),
    look("help", "", "List the commands", help),
];

/// The command that a message starts with, and the rest of the message.
pub fn parse(input: &Input) -> Option<(&'static Command, Input)> {
    let (word, rest) = input.split();
    let name = word
        .strip_prefix('/')
        .filter(|_| !input.is_content)?
        .to_lowercase();
    let name = if name == "start" { "help" } else { &name };
    COMMANDS
        .iter()
        .find(|command| command.name == name)
        .map(|command| (command, rest))
}

pub fn is_command(text: &str) -> bool {
    parse(&Input::new(text)).is_some()
}

pub fn only_looks(input: &Input) -> bool {
    parse(input).is_some_and(|(command, _)| command.looks)
}

/// A path can be in quotes, or have its spaces bare.
fn unquoted(text: &str) -> String {
    match &guard::words(text)[..] {
        [only] if text.starts_with(['"', '\'']) => only.clone(),
        _ => text.to_owned(),
    }
}

struct Target {
    session: Session,
    /// What follows the session's name.
    rest: Input,
    text: Expect,
    keys: Expect,
}

/// The session that the first word names. In a reply or a topic only a number does: any other
/// word is the start of the text, for the session that is spoken to.
fn target(chat: &Chat, input: Input) -> Result<Target> {
    let (word, rest) = input.split();
    let about = &input.about;
    let is_number = word.trim_start_matches('#').parse::<u32>().is_ok();
    let spoken_to = match (&about.session, &input.project) {
        _ if is_number => None,
        (Some(id), _) => Some(chat.session(id)?),
        (None, Some(project)) => match &chat.agents_in(project)?[..] {
            [only] => Some(only.clone()),
            _ => return Failure::Usage.err(SAY_WHICH),
        },
        (None, None) if word.is_empty() => return Failure::Usage.err(SAY_WHICH),
        (None, None) => None,
    };
    let Some(session) = spoken_to else {
        return Ok(Target {
            session: chat.machine.find(word)?,
            rest,
            text: Expect::Anything,
            keys: Expect::Anything,
        });
    };
    let keys = about.keys.clone().unwrap_or(about.reply.clone());
    Ok(Target {
        session,
        text: about.reply.clone(),
        keys,
        rest: input,
    })
}

/// For a command that takes nothing but a session, so that a name is never passed over in silence.
fn sole_target(chat: &Chat, input: Input) -> Result<Target> {
    let word = input.split().0.to_owned();
    let is_whole = |target: &Target| target.rest.text.trim() == input.text.trim();
    let target = target(chat, input.clone())?;
    if !word.is_empty()
        && is_whole(&target)
        && !chat
            .machine
            .find(&word)
            .is_ok_and(|named| named.id == target.session.id)
    {
        return Failure::Usage
            .err("In a reply or a topic, name another session by its number in /tabs.");
    }
    Ok(target)
}

fn agents(chat: &Chat, _: Input) -> Result<()> {
    chat.surface.take_turn(Lane::Free);
    chat.say(lists::sessions(chat.machine, true)?)
}

fn tabs(chat: &Chat, _: Input) -> Result<()> {
    chat.surface.take_turn(Lane::Free);
    chat.say(lists::sessions(chat.machine, false)?)
}

fn status(chat: &Chat, _: Input) -> Result<()> {
    chat.surface.take_turn(Lane::Free);
    chat.say(Post::new(lists::status(chat.machine)))
}

fn settings(chat: &Chat, _: Input) -> Result<()> {
    chat.show_settings(&chat.machine.settings(), false)
}

fn screen(chat: &Chat, input: Input) -> Result<()> {
    chat.tap(Action::screen(&sole_target(chat, input)?.session.id));
    Ok(())
}

fn run(chat: &Chat, input: Input) -> Result<()> {
    let Target {
        session,
        rest,
        text,
        ..
    } = target(chat, input)?;
    if rest.text.is_empty() && rest.files.is_empty() {
        return Failure::Usage.err("Say what to send: /run N text");
    }
    chat.tap(Action::send(&session.id, text, rest));
    Ok(())
}

fn keys(chat: &Chat, input: Input) -> Result<()> {
    let Target {
        session,
        rest,
        keys,
        ..
    } = target(chat, input)?;
    chat.tap(Action::keys(&session.id, keys, Key::list(&rest.as_typed)?));
    Ok(())
}

fn stop(chat: &Chat, input: Input) -> Result<()> {
    let target = sole_target(chat, input)?;
    // An agent's turn outlasts the dialogs and screens that it has shown.
    chat.stop(
        &target.session,
        if target.session.is_agent() {
            target.text
        } else {
            target.keys
        },
    )
}

fn close(chat: &Chat, input: Input) -> Result<()> {
    let session = sole_target(chat, input)?.session;
    let close = Action::Close(session.id.clone()).confirmed(Consent::default());
    chat.say(
        Post::from(&session, "")
            .line("Close it, and end whatever runs in it?")
            .confirm("Close", close),
    )
}

fn focus(chat: &Chat, input: Input) -> Result<()> {
    let session = sole_target(chat, input)?.session;
    chat.machine.focus(&session.id)?;
    chat.say(Post::from(&session, "").line("It is in front."))
}

fn get(chat: &Chat, input: Input) -> Result<()> {
    let Target { session, rest, .. } = target(chat, input)?;
    chat.tap(Action::Get {
        session: session.id,
        path: unquoted(&rest.as_typed).into(),
    });
    Ok(())
}

fn diff(chat: &Chat, input: Input) -> Result<()> {
    chat.surface.take_turn(Lane::Free);
    chat.show_diff(&sole_target(chat, input)?.session)
}

fn mute(chat: &Chat, input: Input) -> Result<()> {
    let session = sole_target(chat, input)?.session;
    chat.surface.commit(&format!("/mute {}", session.label()))?;
    chat.machine
        .prefer(&session.id, &Preference::Muted(!session.muted))?;
    let said = if session.muted {
        "It makes a sound again."
    } else {
        "Muted. /mute it again to undo that."
    };
    chat.say(Post::from(&session, "").line(said))
}

fn disconnect(chat: &Chat, input: Input) -> Result<()> {
    let session = sole_target(chat, input)?.session;
    chat.surface
        .commit(&format!("/disconnect {}", session.label()))?;
    let (preference, said) = if session.disconnected {
        (Preference::AllowClients, "Clients may use it again.")
    } else {
        (
            Preference::Release,
            "Clients are shut out. /disconnect it again to undo that.",
        )
    };
    chat.machine.prefer(&session.id, &preference)?;
    chat.say(Post::from(&session, "").line(said))
}

fn passphrase(chat: &Chat, input: Input) -> Result<()> {
    if !input.text.is_empty() {
        chat.surface.erase_input();
    }
    chat.begin_passphrase()
}

fn help(chat: &Chat, _: Input) -> Result<()> {
    let lines = COMMANDS.iter().map(|command| {
        format!(
            "{} – {}",
            format!("/{} {}", command.name, command.usage).trim_end(),
            command.about
        )
    });
    let heading = Rich::from(
        "Reply to any message of a session to type into it. N is its number or its name.\n",
    );
    chat.say(Post::new(lines.fold(heading, Rich::line)))
}

fn next(chat: &Chat, _: Input) -> Result<()> {
    match cards::answerable(chat.machine).first() {
        Some(oldest) => {
            let whole = if chat.surface.keeps_cards() {
                Whole::OnItsWay
            } else {
                Whole::Enclosed
            };
            chat.say(cards::open(chat.machine, chat.files, oldest, &whole))
        }
        None => chat.say(Post::new("Nothing is waiting for you.")),
    }
}

fn away(chat: &Chat, input: Input) -> Result<()> {
    let away = match input.text.trim().to_lowercase().as_str() {
        "" => !chat.machine.standing().away,
        "on" => true,
        "off" => false,
        _ => return Failure::Usage.err("Say /away on or /away off."),
    };
    chat.surface
        .commit(if away { "/away on" } else { "/away off" })?;
    chat.machine.set_away(&away)?;
    chat.say(Post::new(if away {
        "Away is on: agents wait for your phone, and finished turns make a sound."
    } else {
        "Away is off: prompts show at the desk, and come here too."
    }))
}

fn new(chat: &Chat, input: Input) -> Result<()> {
    let words = input.as_typed.trim();
    let (start, last) = words.rsplit_once(' ').unwrap_or(("", words));
    let (name, mut template) = if chat.machine.templates().contains_key(last) {
        (unquoted(start.trim()), Some(last.to_owned()))
    } else {
        (unquoted(words), None)
    };
    let open = |place: &Path, template| Action::Open {
        place: place.to_string_lossy().into(),
        template,
        prompt: None,
    };
    let workspaces = chat.machine.workspaces();
    let place = match (
        name.as_str(),
        &input.project,
        chat.machine.settings().projects.get(&name),
    ) {
        ("", Some(project), _) => project.clone(),
        ("", None, _) if template.is_none() && !workspaces.is_empty() => {
            let buttons = workspaces
                .iter()
                .take(30)
                .map(|known| Button::new(&known.name, open(&known.path, None)));
            return chat.say(Post::new("Open a tab where? Or say /new DIR.").rows(buttons, 2));
        }
        (name, _, Some(project)) => {
            template = template.or(project.template.clone());
            name.into()
        }
        (name, ..) => {
            let known = workspaces
                .into_iter()
                .find(|known| known.name == name)
                .map(|known| known.path);
            known.unwrap_or_else(|| config::home().join(config::expand_home(name.as_ref())))
        }
    };
    chat.tap(open(&place, template.or(Some("shell".into()))));
    Ok(())
}
