//! Stops what a session is doing, and says that it stopped only if that was seen.

use std::time::Duration;

use super::check::Needs;
use super::keyboard::{Act, Attempt, Keyboard};
use super::keys::press;
use super::scene::{CommandLine, Scene};
use crate::agent::Typing;
use crate::control::focus::Focus;
use crate::model::{Consent, Key, Miss, Resume, Right, State, Stopped, Why};

/// A prompt that has only just gone in is a moment away from showing as work.
const TO_START: Duration = Duration::from_secs(3);
/// For each round of keys. With vim keys, the first Escape only leaves insert mode.
const TO_STOP: Duration = Duration::from_millis(900);
/// For a shell to start the command that it has just been given.
const TO_FORK: Duration = Duration::from_millis(150);
const MOST_ROUNDS: usize = 3;

pub struct Stop;

impl Act for Stop {
    type Done = Stopped;

    fn needs(&self, scene: &Scene) -> Needs {
        if scene.is_running() {
            Needs::Holder
        } else {
            Needs::Detail
        }
    }

    fn perform(&self, keyboard: &mut Keyboard, scene: Scene) -> Attempt<Stopped> {
        match scene.agent.as_ref().map(|agent| agent.typing.clone()) {
            Some(typing) => stop_agent(keyboard, scene, &typing),
            None => stop_command(keyboard, scene),
        }
    }
}

fn stop_command(keyboard: &mut Keyboard, mut scene: Scene) -> Attempt<Stopped> {
    let is_at_prompt = |scene: &Scene| scene.command_line() == CommandLine::Prompt;
    if is_at_prompt(&scene) {
        // Ctrl-C here would only throw away what someone is typing.
        let since_sent = scene
            .session
            .shell
            .sent
            .map_or(Duration::MAX, |sent| keyboard.now().since(sent));
        if since_sent >= TO_FORK {
            return Ok(Stopped::NothingRan);
        }
        let Some(running) =
            keyboard.await_scene(TO_FORK - since_sent, |scene| !is_at_prompt(scene))?
        else {
            return Ok(Stopped::NothingRan);
        };
        scene = running;
        keyboard.check(&scene, Needs::Holder)?;
    }
    press(keyboard, &scene, &[Key::Ctrl('c')], Consent::default())?;
    // A REPL takes keys again once its own command has stopped.
    let is_program = |scene: &Scene| matches!(scene.focus, Focus::Program(_));
    let is_back =
        |after: Scene| is_at_prompt(&after) || (is_program(&after) && !is_program(&scene));
    let back = keyboard.until(TO_STOP * 2, |keyboard| {
        Ok(is_back(look_back(keyboard)?).then_some(()))
    })?;
    Ok(match (back, scene.focus) {
        (Some(()), _) => Stopped::Interrupted {
            draft: None,
            had_follower: false,
        },
        (None, Focus::Program(name)) => Stopped::StillOpen(name),
        (None, _) => Stopped::StillWorking,
    })
}

fn look_back(keyboard: &mut Keyboard) -> Attempt<Scene> {
    keyboard
        .look_back()
        .map_err(|error| Miss::Unknown(error.message))
}

fn stop_agent(keyboard: &mut Keyboard, mut before: Scene, typing: &Typing) -> Attempt<Stopped> {
    if before.reading().is_none() {
        return keyboard.refuse(Why::other(
            "no terminal shows this conversation, so it cannot be stopped from here",
        ));
    }
    if typing.interrupt.is_empty() {
        return keyboard.refuse(Why::unbound("interrupt"));
    }
    let id = before.session.turn.id();
    keyboard.record(|session| session.inputs.stopped = Some(id))?;
    let now = keyboard.now();
    let is_starting = |scene: &Scene| {
        let turn = &scene.session.turn;
        let is_new = turn.sent().is_some_and(|sent| now.is_near(sent, TO_START))
            && !turn.was_announced(turn.id());
        (turn.is_at_work() || turn.is_pausing() || is_new) && !shows_work(scene)
    };
    if is_starting(&before) {
        before = match keyboard.await_scene(TO_START, |scene| !is_starting(scene))? {
            Some(scene) => scene,
            None => keyboard.look()?,
        };
        keyboard.check(&before, Needs::Holder)?;
    }
    // At rest the same keys open menus, and in some menus they confirm.
    let state = before.session.state();
    if matches!(
        state,
        State::Idle | State::Done | State::Error | State::Menu
    ) {
        let label = before.session.label();
        return keyboard.refuse(Why::other(format!(
            "{label} is not working ({state}), so there is nothing to stop"
        )));
    }
    // A queued prompt starts as soon as the turn before it has stopped, and is not ours to stop.
    let marks = typing.interruptions(&before.screen);
    let is_marked = |scene: &Scene| typing.interruptions(&scene.screen) > marks;
    let mut scene = before.clone();
    for round in 0..MOST_ROUNDS {
        if round == 0 || shows_work(&scene) {
            interrupt(keyboard, &scene, typing)?;
        }
        let stopped = keyboard.until(TO_STOP, |keyboard| {
            scene = look_back(keyboard)?;
            Ok((is_marked(&scene) || has_stopped(&scene, state)).then_some(()))
        })?;
        if stopped.is_none() {
            continue;
        }
        // One frame can look idle in the middle of a turn.
        scene = keyboard
            .settle(&scene.screen)
            .map_err(|error| Miss::Unknown(error.message))?;
        if is_marked(&scene) || has_stopped(&scene, state) {
            return Ok(conclude(keyboard, &before, &scene, typing));
        }
    }
    Ok(Stopped::StillWorking)
}

fn interrupt(keyboard: &mut Keyboard, scene: &Scene, typing: &Typing) -> Attempt<()> {
    let mut scene = scene.clone();
    for (index, key) in typing.interrupt.iter().enumerate() {
        if index > 0 {
            scene = keyboard.next_scene(&scene)?;
        }
        press(keyboard, &scene, &[*key], Consent::default())?;
    }
    Ok(())
}

/// By what the agent shows at this instant, and not by what is remembered of it.
fn shows_work(scene: &Scene) -> bool {
    let states = [scene.reading().map(|reading| reading.state), scene.status()];
    let is_work =
        |state: &State| matches!(state, State::Working | State::Permission | State::Question);
    !states.contains(&Some(State::Menu)) && states.iter().flatten().any(is_work)
}

fn has_stopped(scene: &Scene, was: State) -> bool {
    match scene.session.state() {
        State::Idle | State::Done | State::Error => true,
        State::Limited if was == State::Limited => scene
            .reading()
            .is_some_and(|reading| reading.resume == Resume::Cancelled),
        _ => false,
    }
}

fn conclude(keyboard: &mut Keyboard, before: &Scene, after: &Scene, typing: &Typing) -> Stopped {
    let was_cut_short = after.reading().is_some_and(|reading| reading.was_cut_short)
        || typing.interruptions(&after.screen) > typing.interruptions(&before.screen);
    let id = before.session.turn.id();
    if after.session.turn.was_announced(id)
        && !before.session.turn.was_announced(id)
        && !was_cut_short
    {
        return Stopped::HadFinished;
    }
    // Stopped before any output, an agent puts the prompt back in its box.
    let returned = after
        .draft()
        .filter(|draft| !draft.is_empty() && Some(*draft) != before.draft());
    let left = returned
        .filter(|draft| !is_ours(after, draft) || clear(keyboard, typing).ok() != Some(true));
    Stopped::Interrupted {
        draft: left.map(str::to_owned),
        had_follower: before.session.turn.has_follower(),
    }
}

/// No hook reports a `!` command, so that is known by its echo.
fn is_ours(scene: &Scene, draft: &str) -> bool {
    let is_shell_line = scene.input().is_some_and(|input| input.shell_mode);
    scene.session.turn.was_last_prompted_with(draft)
        || (is_shell_line
            && scene
                .session
                .inputs
                .echo
                .as_ref()
                .is_some_and(|echo| echo.is_of(&format!("!{draft}"))))
}

/// Empties the box, and leaves shell mode. Says whether that was seen to work.
fn clear(keyboard: &mut Keyboard, typing: &Typing) -> Attempt<bool> {
    if typing.clear.is_empty() {
        return Ok(false);
    }
    keyboard.press(&typing.clear)?;
    let Some(emptied) = keyboard.await_scene(TO_STOP, |scene| scene.draft() == Some(""))? else {
        return Ok(false);
    };
    let is_shell_mode = |scene: &Scene| scene.input().is_some_and(|input| input.shell_mode);
    if is_shell_mode(&emptied) {
        keyboard.press(&[Key::Backspace])?;
        keyboard.await_scene(TO_STOP, |scene| !is_shell_mode(scene))?;
    }
    Ok(true)
}

/// Closes the pane, and ends what runs in it.
pub struct Close;

impl Act for Close {
    type Done = ();

    fn right(&self) -> Right {
        Right::Close
    }

    fn perform(&self, keyboard: &mut Keyboard, _: Scene) -> Attempt<()> {
        keyboard.close()
    }
}
