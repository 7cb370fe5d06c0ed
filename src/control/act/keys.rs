//! Single keys. They can approve a dialog or run a line, so they pass the same checks as answers and
//! text.

use super::check::Needs;
use super::hold;
use super::keyboard::{Act, Attempt, Keyboard};
use super::line::judge_command_line;
use super::scene::{AgentView, Scene};
use crate::agent::Typing;
use crate::control::focus::Focus;
use crate::model::{Change, Consent, Echo, Input, Key, Keys, Meaning, Right, State, Why, text};

impl Act for Keys {
    type Done = ();

    fn needs(&self, scene: &Scene) -> Needs {
        let only_moves_or_stops =
            |key: &Key| key.is_arrow() || (is_stop(*key) && scene.is_running());
        if self.keys.iter().all(only_moves_or_stops) {
            Needs::Holder
        } else {
            Needs::Detail
        }
    }

    fn perform(&self, keyboard: &mut Keyboard, mut scene: Scene) -> Attempt<()> {
        let had_dialog = asking(&scene).is_some();
        // Any key can answer an agent's dialog; in a shell, only some run the line.
        let is_shell = scene.agent.is_none();
        let steps = self
            .keys
            .chunk_by(|before, key| is_shell && !key.submits() && !before.submits());
        for (index, step) in steps.enumerate() {
            if index > 0 {
                scene = keyboard.next_scene(&scene)?;
                keyboard.may(Right::Type, &scene)?;
                if !had_dialog && asking(&scene) == Some(State::Permission) {
                    return keyboard.refuse(Why::Changed(Change::Screen));
                }
            }
            press(keyboard, &scene, step, self.consent)?;
        }
        let steers = scene.dialog().is_some() && self.keys.iter().all(|key| only_steers(*key));
        if (steers || self.settles)
            && let Ok(after) = keyboard.settle(&scene.screen)
            && steers
        {
            let sight = after.sight();
            // Failing to record it only makes the next tap stricter.
            let _ = keyboard.record(|session| session.inputs.steered = Some(sight.clone()));
        }
        Ok(())
    }
}

fn is_stop(key: Key) -> bool {
    matches!(key, Key::Escape | Key::Ctrl('c'))
}

/// It moves or ticks within a dialog, which stays the same dialog.
fn only_steers(key: Key) -> bool {
    key.is_arrow() || matches!(key, Key::Tab | Key::Char(' '))
}

/// Checks keys that go together against the scene, and presses them.
pub fn press(
    keyboard: &mut Keyboard,
    scene: &Scene,
    keys: &[Key],
    consent: Consent,
) -> Attempt<()> {
    for key in keys {
        match &scene.agent {
            Some(agent) => check_for_agent(keyboard, scene, agent, *key, consent)?,
            None => check_for_shell(keyboard, scene, *key, consent)?,
        }
    }
    let now = keyboard.now();
    let by = keyboard.by().to_string();
    let submits = keys.iter().any(|key| key.submits());
    let steers = keys.iter().all(|key| only_steers(*key));
    keyboard.record(|session| {
        session.inputs.keyed = Some((now, by.clone()));
        if !session.is_agent() {
            session.shell.sent = Some(now);
            if submits {
                session.inputs.echo = Some(Echo::new(scene.screen.last_line(), ""));
            }
        } else if !steers {
            session.turn.step(&Input::Keyed, now);
        }
    })?;
    keyboard.press_counted(keys)
}

fn check_for_shell(keyboard: &Keyboard, scene: &Scene, key: Key, consent: Consent) -> Attempt<()> {
    if scene.focus == Focus::Password && !key.is_arrow() && !is_stop(key) {
        keyboard.may(Right::TypePassword, scene)?;
    }
    if key.submits() {
        keyboard.allowed(judge_command_line(scene, "", consent))
    } else {
        Ok(())
    }
}

/// The most guarded kind of dialog that is open. A hook or the status can know of one that the
/// screen does not show.
fn asking(scene: &Scene) -> Option<State> {
    let on_screen = scene
        .reading()
        .filter(|reading| reading.dialog.is_some())
        .map(|reading| reading.state);
    let announced = scene
        .requests()
        .iter()
        .map(|request| request.prompt.ask.state())
        .chain(scene.status());
    let all: Vec<State> = on_screen
        .into_iter()
        .chain(announced.filter(|state| state.is_dialog()))
        .collect();
    all.iter()
        .copied()
        .find(|state| *state == State::Permission)
        .or(all.first().copied())
}

fn check_for_agent(
    keyboard: &Keyboard,
    scene: &Scene,
    agent: &AgentView,
    key: Key,
    consent: Consent,
) -> Attempt<()> {
    match asking(scene) {
        Some(State::Question) => keyboard.may(Right::AnswerQuestion, scene)?,
        Some(_) => keyboard.may(Right::Approve, scene)?,
        None if agent.typing.mode.contains(&key) => keyboard.may(Right::Approve, scene)?,
        None => {}
    }
    let cwd = &scene.session.cwd;
    let mut choices = scene
        .dialog()
        .into_iter()
        .flat_map(|dialog| &dialog.choices);
    let denies = choices.any(|choice| choice.meaning == Meaning::Deny && choice.keys == [key]);
    if !denies && !key.is_arrow() && !is_stop(key) {
        // A hook knows the whole of a command that the screen may cut.
        let known = agent
            .requests
            .iter()
            .filter_map(|request| Some((request.prompt.text.clone(), request.danger.clone()?)));
        let placed = agent
            .requests
            .iter()
            .find(|request| request.prompt.command().is_some() && !request.is_cwd_unknown);
        let judged = |dialog| {
            hold::dialog_danger(
                dialog,
                placed.map_or(cwd, |request| &request.cwd),
                placed.is_none(),
            )
        };
        let shown = scene
            .dialog()
            .and_then(|dialog| Some((dialog.command.clone()?, judged(dialog)?)));
        if let Some((command, danger)) = known.chain(shown).find(|(_, danger)| danger.held) {
            return keyboard.allowed(hold::release_shown(&command, &danger.reason, consent));
        }
    }
    let Some(input) = scene
        .input()
        .filter(|_| key.submits() || agent.typing.submit.last() == Some(&key))
    else {
        return Ok(());
    };
    let line = if input.shell_mode {
        Some(input.draft.as_str())
    } else {
        Typing::shell_line(&input.draft)
    };
    for reading in line
        .into_iter()
        .flat_map(|line| [line.to_owned(), text::flow(line)])
    {
        keyboard.allowed(hold::judge_shown(&reading, cwd, consent))?;
    }
    Ok(())
}
