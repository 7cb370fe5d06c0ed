//! Puts a text on a shell's command line, and makes sure that the line is that text.

use std::time::Duration;

use super::keyboard::{Attempt, Keyboard};
use super::read_back;
use super::scene::{CommandLine, Scene};
use crate::control::focus::Focus;
use crate::model::{Key, Miss, Why};
use crate::terminal::Brackets;

/// For a line editor, which may be at the far end of a slow link, to show anything.
const TO_SHOW: Duration = Duration::from_secs(5);
/// Plug-ins take a paste one character at a time.
const FOR_EACH_BYTE: Duration = Duration::from_millis(5);
const MOST_TO_SHOW: Duration = Duration::from_secs(30);
/// A line that has stayed the same for this long is not going to become our text.
const DRAWN: Duration = Duration::from_millis(400);
/// Each quoted line end or tab takes a call of its own.
const MOST_QUOTED: usize = 400;
/// The longest text that is typed key by key, and how many keys go in one call.
const MOST_KEYS: usize = 8000;
const KEYS_AT_ONCE: usize = 60;

fn shell_of(focus: &Focus) -> &str {
    match focus {
        Focus::Prompt { shell, .. } => shell,
        _ => "",
    }
}

/// These take a paste as text, unless their user has turned that off.
fn brackets_pastes(focus: &Focus) -> bool {
    matches!(shell_of(focus), "zsh" | "fish")
}

/// Whether the text can be put there with no line of it entered.
pub fn keeps_line_ends(scene: &Scene, text: &str) -> bool {
    !text.contains('\n')
        || match &scene.focus {
            Focus::Program(_) => scene.is_full_screen,
            focus => quotes_keys(focus, text) || brackets_pastes(focus),
        }
}

pub fn paste(keyboard: &mut Keyboard, scene: &Scene, text: &str) -> Attempt<()> {
    let focus = &scene.focus;
    let is_at_prompt = focus.has_editor() && scene.command_line() == CommandLine::Prompt;
    if is_at_prompt && shell_of(focus) != "fish" {
        leave_vi_commands(keyboard)?;
    }
    if quotes_keys(focus, text) {
        // Bracketed paste can be off, and a quoted line end or tab is text either way.
        for part in text.split_inclusive(['\n', '\t']) {
            let words = part.strip_suffix(['\n', '\t']).unwrap_or(part);
            keyboard.paste(words, Brackets::IfAsked)?;
            let keys: Vec<Key> = part[words.len()..].chars().flat_map(quoted).collect();
            if !keys.is_empty() {
                keyboard.press(&keys)?;
            }
        }
        return Ok(());
    }
    let brackets = match focus {
        Focus::Program(_) if scene.is_full_screen && !text.contains('\n') => Brackets::Never,
        _ if is_at_prompt && brackets_pastes(focus) => Brackets::Always,
        _ => Brackets::IfAsked,
    };
    keyboard.paste(text, brackets)
}

fn quotes_keys(focus: &Focus, text: &str) -> bool {
    matches!(shell_of(focus), "bash" | "zsh") && text.matches(['\n', '\t']).count() < MOST_QUOTED
}

/// A key after Ctrl-V goes into the line as it is, past any plug-in that is bound to it.
fn quoted(c: char) -> Vec<Key> {
    match c {
        '\n' => vec![Key::Ctrl('v'), Key::Ctrl('j')],
        '\t' => vec![Key::Ctrl('v'), Key::Tab],
        c if c.is_ascii_alphanumeric() || !c.is_ascii() => vec![Key::Char(c)],
        c => vec![Key::Ctrl('v'), Key::Char(c)],
    }
}

/// In vi's command mode a text would be taken for keys. In any other mode these two cancel out.
fn leave_vi_commands(keyboard: &mut Keyboard) -> Attempt<()> {
    keyboard.press(&[Key::Char('i'), Key::Backspace])
}

/// `Ok` once the line that was pasted at the prompt of `bare` is seen to be `text`.
pub fn confirm(keyboard: &mut Keyboard, bare: &Scene, text: &str) -> Attempt<()> {
    let Err(other) = await_line(keyboard, bare, text)? else {
        return Ok(());
    };
    let is_unentered =
        !text.contains('\n') || quotes_keys(&bare.focus, text) || shell_of(&bare.focus) == "fish";
    if !is_unentered {
        // Its first lines may be running, with their output on the screen.
        return if read_back::shows_quoted(&other.screen, text) {
            Err(Miss::Unknown(
                "the shell rewrote the text, so Enter was not pressed".into(),
            ))
        } else {
            Ok(())
        };
    }
    let fresh = wipe(keyboard, bare, &other, text)?;
    if matches!(shell_of(&fresh.focus), "zsh" | "bash") && text.len() <= MOST_KEYS {
        spell(keyboard, text)?;
    } else {
        paste(keyboard, &fresh, text)?;
    }
    let Err(other) = await_line(keyboard, &fresh, text)? else {
        return Ok(());
    };
    wipe(keyboard, bare, &other, text)?;
    keyboard.refuse(Why::other(
        "the command line did not show the text as it was sent, so Enter was not pressed",
    ))
}

/// The inner error is the scene that shows something else.
fn await_line(
    keyboard: &mut Keyboard,
    bare: &Scene,
    text: &str,
) -> Attempt<Result<(), Box<Scene>>> {
    let mut last = (bare.clone(), keyboard.now());
    let patience =
        (TO_SHOW + FOR_EACH_BYTE * u32::try_from(text.len()).unwrap_or(u32::MAX)).min(MOST_TO_SHOW);
    let is_shown = keyboard.until(patience, |keyboard| {
        let scene = keyboard.look()?;
        if read_back::shows(&bare.screen, &scene.screen, text) {
            return Ok(Some(true));
        }
        let since = if scene.screen == last.0.screen {
            last.1
        } else {
            keyboard.now()
        };
        let is_drawn = scene.screen != bare.screen && !keyboard.now().is_near(since, DRAWN);
        let is_taken_on_trust = is_drawn
            && read_back::is_taller_than(&scene.screen, text)
            && !read_back::shows_quoted(&scene.screen, text);
        last = (scene, since);
        Ok(is_drawn.then_some(is_taken_on_trust))
    })?;
    match is_shown {
        Some(true) => Ok(Ok(())),
        Some(false) => Ok(Err(Box::new(last.0))),
        // The shell may still be taking the text, so typing it again could double it.
        None => {
            wipe(keyboard, bare, &last.0, text)?;
            Err(Miss::Unknown(
                "the command line did not show the text in time, so Enter was not pressed".into(),
            ))
        }
    }
}

fn wipe(keyboard: &mut Keyboard, bare: &Scene, now: &Scene, text: &str) -> Attempt<Scene> {
    // Ctrl-C is for our text, and not for what someone has started since.
    if now.front != bare.front || !keyboard.focus().has_editor() {
        return Err(Miss::Unknown("another program took the keyboard".into()));
    }
    let fresh = fresh_prompt(keyboard, now)?;
    // A plug-in that is busy with a paste can swallow the key.
    let is_left =
        fresh.screen == now.screen || read_back::may_hold(&bare.screen, &fresh.screen, text);
    if is_left || fresh.command_line() != CommandLine::Prompt {
        return Err(Miss::Unknown(
            "the shell did not come back to its prompt".into(),
        ));
    }
    keyboard.note_erased();
    Ok(fresh)
}

fn spell(keyboard: &mut Keyboard, text: &str) -> Attempt<()> {
    leave_vi_commands(keyboard)?;
    let characters: Vec<char> = text.chars().collect();
    characters.chunks(KEYS_AT_ONCE).try_for_each(|chunk| {
        keyboard.type_keys(&chunk.iter().copied().flat_map(quoted).collect::<Vec<_>>())
    })
}

/// Gives up the line with Ctrl-C.
pub fn fresh_prompt(keyboard: &mut Keyboard, before: &Scene) -> Attempt<Scene> {
    keyboard.press(&[Key::Ctrl('c')])?;
    let is_back = |scene: &Scene| {
        let is_new = scene.screen != before.screen && !scene.screen.last_line().ends_with("^C");
        is_new && scene.command_line() != CommandLine::Busy
    };
    let back = keyboard.await_scene(DRAWN * 2, is_back)?;
    keyboard.next_scene(back.as_ref().unwrap_or(before))
}
