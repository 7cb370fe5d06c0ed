//! Slash commands. One entry gives a command its behaviour, its help and its line in the menu.

use super::{Action, Button, Chat, Input, Post, cards, lists};
use crate::config;
use crate::model::{Ask, Failure, Key, Result, Rich, Session};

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
        |chat, _| chat.say(lists::sessions(chat.control, true)?),
    ),
    look("tabs", "", "List every terminal", |chat, _| {
        chat.say(lists::sessions(chat.control, false)?)
    }),
    look(
        "next",
        "",
        "Bring the request that has waited longest",
        next,
    ),
    look(
        "screen",
        "N",
        "Show a screen, with a key pad",
        |chat, input| {
            chat.on(input, |session, _| {
                Ok(Action::Screen {
                    session: session.id,
                    picture: false,
                    in_place: false,
                })
            })
        },
    ),
    act(
        "run",
        "N text",
        "Run a command, or give an agent a prompt",
        |chat, input| {
            chat.on(input, |session, input| {
                match input.text.is_empty() && input.files.is_empty() {
                    true => Failure::Usage.err("Say what to send: /run N text"),
                    false => Ok(Action::Send {
                        session: session.id,
                        input: Box::new(input),
                    }),
                }
            })
        },
    ),
    act(
        "keys",
        "N keys",
        "Press keys: down enter, ctrl-c, y",
        |chat, input| {
            chat.on(input, |session, input| {
                Ok(Action::Keys {
                    session: session.id,
                    keys: Key::list(&input.as_typed)?,
                    picture: false,
                    in_place: false,
                })
            })
        },
    ),
    act("stop", "N", "Interrupt what it is doing", |chat, input| {
        chat.apply(input, "Interrupted.", |session| {
            chat.control.interrupt(session).map(drop)
        })
    }),
    act("new", "[dir] [template]", "Open a tab", new),
    act("close", "N", "Close a tab", |chat, input| {
        let (session, _) = chat.target(input)?;
        chat.say(
            Post::from(&session, "")
                .line("Close it, and end whatever runs in it?")
                .confirm("Close", Action::Close(session.id)),
        )
    }),
    act(
        "focus",
        "N",
        "Bring it to the front at the desk",
        |chat, input| {
            chat.apply(input, "It is in front.", |session| {
                chat.control.focus(session)
            })
        },
    ),
    act("get", "N path", "Fetch a file", |chat, input| {
        chat.on(input, |session, input| {
            Ok(Action::Get {
                session: session.id,
                path: unquoted(&input.as_typed).into(),
            })
        })
    }),
    look(
        "diff",
        "N",
        "Show the working tree's changes",
        |chat, input| chat.show_diff(&chat.target(input)?.0),
    ),
    act(
        "mute",
        "N",
        "Silence a session, or give its sound back",
        |chat, input| {
            let (session, _) = chat.target(input)?;
            chat.control.set_muted(&session, !session.muted)?;
            chat.say(Post::from(&session, "").line(if session.muted {
                "It makes a sound again."
            } else {
                "Muted. /mute it again to undo that."
            }))
        },
    ),
    act(
        "disconnect",
        "N",
        "Shut clients out of a session, or let them back",
        |chat, input| {
            let (session, _) = chat.target(input)?;
            chat.control
                .release_session(&session, session.disconnected)?;
            chat.say(Post::from(&session, "").line(if session.disconnected {
                "Clients may use it again."
            } else {
                "Clients are shut out. /disconnect it again to undo that."
            }))
        },
    ),
    act("away", "[on|off]", "Say that you are away, or back", away),
    look(
        "status",
        "",
        "Show the mode, the link and the usage window",
        |chat, _| chat.say(Post::new(lists::status(chat.control))),
    ),
    look("settings", "", "Change settings with buttons", |chat, _| {
        chat.show_settings(false)
    }),
    act(
        "passphrase",
        "",
        "Set the passphrase for held commands",
        |chat, input| {
            if !input.text.is_empty() {
                chat.surface.erase_input();
            }
            chat.begin_passphrase()
        },
    ),
    look("help", "", "List the commands", help),
];

/// The command that a message starts with, and the rest of the message.
pub fn parse(input: &Input) -> Option<(&'static Command, Input)> {
    let (word, rest) = split(input);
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

/// The first word, and the input without it.
fn split(input: &Input) -> (&str, Input) {
    let rest = |text: &str| {
        text.trim_start()
            .split_once(char::is_whitespace)
            .map_or("", |(_, rest)| rest.trim_start())
            .to_owned()
    };
    let word = input.text.split_whitespace().next().unwrap_or_default();
    (
        word,
        Input {
            text: rest(&input.text),
            as_typed: rest(&input.as_typed),
            ..input.clone()
        },
    )
}

fn unquoted(text: &str) -> &str {
    ['"', '\'']
        .iter()
        .find_map(|quote| text.strip_prefix(*quote)?.strip_suffix(*quote))
        .unwrap_or(text)
}

impl Chat<'_> {
    fn say(&self, post: Post) -> Result<()> {
        self.surface.post(post);
        Ok(())
    }

    /// The session that the first word names. With no word, the one that the message replies to.
    fn target(&self, input: Input) -> Result<(Session, Input)> {
        match (split(&input), &input.about.session) {
            (("", rest), Some(session)) => Ok((self.session(session)?, rest)),
            (("", _), None) => Failure::Usage.err("Say which session, by its number in /tabs."),
            ((target, rest), _) => Ok((self.control.find(target)?, rest)),
        }
    }

    fn on(
        &self,
        input: Input,
        action: impl FnOnce(Session, Input) -> Result<Action>,
    ) -> Result<()> {
        let (session, rest) = self.target(input)?;
        self.tap(action(session, rest)?);
        Ok(())
    }

    fn apply(
        &self,
        input: Input,
        done: &str,
        verb: impl FnOnce(&Session) -> Result<()>,
    ) -> Result<()> {
        let (session, _) = self.target(input)?;
        verb(&session)?;
        self.say(Post::from(&session, "").line(done))
    }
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
    let oldest = chat
        .control
        .waiting()
        .into_iter()
        .find(|request| request.prompt.ask != Ask::Reply);
    chat.say(oldest.map_or_else(
        || Post::new("Nothing is waiting for you."),
        |request| cards::open(chat.control, &request, true),
    ))
}

fn away(chat: &Chat, input: Input) -> Result<()> {
    let away = match input.text.trim().to_lowercase().as_str() {
        "" => !chat.control.store.is_away(),
        "on" => true,
        "off" => false,
        _ => return Failure::Usage.err("Say /away on or /away off."),
    };
    chat.control.set_away(away)?;
    chat.say(Post::new(if away {
        "Away is on: agents wait for your phone, and finished turns make a sound."
    } else {
        "Away is off: prompts show at the desk, and come here too."
    }))
}

fn new(chat: &Chat, input: Input) -> Result<()> {
    let (control, words) = (chat.control, input.as_typed.trim());
    let (place, last) = words.rsplit_once(' ').unwrap_or(("", words));
    let names_template = control.templates().contains_key(last);
    let (place, template) = if names_template {
        (unquoted(place.trim()), Some(last.to_owned()))
    } else {
        (unquoted(words), None)
    };
    let open = |place: String, template| Action::Open {
        place,
        template,
        prompt: None,
    };
    let workspaces = control.workspaces();
    let place = match (place, &input.project) {
        ("", Some(project)) => project.clone(),
        ("", None) if template.is_none() && !workspaces.is_empty() => {
            let buttons = workspaces.iter().take(30).map(|known| {
                Button::new(&known.name, open(known.path.to_string_lossy().into(), None))
            });
            return chat.say(Post::new("Open a tab where? Or say /new DIR.").rows(buttons, 2));
        }
        (name, _) if control.config.projects.contains_key(name) => {
            let template = template.or_else(|| control.config.projects[name].template.clone());
            chat.tap(open(name.into(), template.or(Some("shell".into()))));
            return Ok(());
        }
        (name, _) => {
            let known = workspaces
                .into_iter()
                .find(|known| known.name == name)
                .map(|known| known.path);
            known.unwrap_or_else(|| config::home().join(config::expand_home(name.as_ref())))
        }
    };
    chat.tap(open(
        place.to_string_lossy().into(),
        template.or(Some("shell".into())),
    ));
    Ok(())
}
