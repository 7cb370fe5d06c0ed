//! A prompt for an agent. Enter is pressed only when the input box shows the text, and it counts as
//! submitted only when a hook or an emptied box shows that.

use std::time::Duration;

use super::check::Needs;
use super::hold;
use super::keyboard::{Attempt, Keyboard};
use super::scene::Scene;
use crate::agent::Typing;
use crate::model::{
    Ask, Caller, Delivery, Echo, Failure, Host, Input, Key, Miss, Request, Route, Screen, Sent,
    State, Text, Time, Why, text,
};
use crate::terminal::Brackets;

/// For the box to show a paste, or to put a draft aside.
const TO_DRAW: Duration = Duration::from_secs(5);
/// An agent can show a paste in other words, as it does an image's path. A draft that has stayed
/// the same for this long is taken to be whole.
const DRAWN: Duration = Duration::from_millis(500);
/// For the list of completions to follow a slash command.
const TO_COMPLETE: Duration = Duration::from_millis(250);
/// For each Enter to show its effect.
const TO_SUBMIT: Duration = Duration::from_millis(900);
const MOST_ENTERS: usize = 3;

pub fn submit(
    keyboard: &mut Keyboard,
    scene: &Scene,
    typing: &Typing,
    text: &Text,
) -> Attempt<Sent> {
    let judged = Typing::shell_line(&text.text)
        .map(|line| hold::judge(line, &scene.session.cwd, text.consent));
    let guard = keyboard.allowed(judged.transpose())?;
    if guard.is_some() && !typing.runs_pasted_lines {
        return keyboard.refuse(Why::other(
            "this agent would give a pasted `!` line to its model; run it in a shell",
        ));
    }
    refuse_dialog(keyboard, scene)?;
    let is_on_screen = scene.reading().is_some();
    let delivery = if is_on_screen {
        type_in(keyboard, scene, typing, text)?
    } else {
        hand_over(keyboard, scene, text)?
    };
    Ok(Sent {
        guard,
        ..Sent::new(delivery)
    })
}

/// A dialog has the keyboard, or is about to take it.
fn is_asking(scene: &Scene) -> bool {
    let races = |request: &Request| {
        let is_waiter = matches!(request.route, Route::Waiter(_));
        is_waiter && request.prompt.subagent.is_none() && request.prompt.ask != Ask::Reply
    };
    scene.dialog().is_some()
        || scene.status().is_some_and(State::is_dialog)
        || scene.requests().iter().any(races)
}

fn refuse_dialog(keyboard: &Keyboard, scene: &Scene) -> Attempt<()> {
    if is_asking(scene) {
        keyboard.refuse(Why::Dialog(scene.screen.tail(16)))
    } else {
        Ok(())
    }
}

fn hand_over(keyboard: &mut Keyboard, scene: &Scene, text: &Text) -> Attempt<Delivery> {
    let session = &scene.session;
    // Its conversation is on its way to a background job.
    if session.pane.is_some() && session.host != Host::Background {
        return keyboard.refuse(Why::NoInputBox);
    }
    if !text.enter || Typing::is_command(&text.text) {
        let why = "no terminal shows this conversation, so it takes only whole prompts, and no `/` or `!` command";
        return keyboard.refuse(Why::other(why));
    }
    let was_busy = session.turn.is_known_to_work();
    keyboard.tell(&Input::Sending {
        is_automatic: *keyboard.by() == Caller::Automatic,
    })?;
    let delivery = keyboard.hand_over(&text.text)?;
    if delivery != Delivery::Queued || was_busy {
        return Ok(delivery);
    }
    let has_started = |scene: Scene| scene.session.turn.id() != session.turn.id();
    let started = keyboard.until(TO_SUBMIT, |keyboard| {
        Ok(keyboard.look_back().is_ok_and(has_started).then_some(()))
    })?;
    Ok(if started.is_some() {
        Delivery::Submitted
    } else {
        Delivery::Queued
    })
}

fn type_in(
    keyboard: &mut Keyboard,
    scene: &Scene,
    typing: &Typing,
    text: &Text,
) -> Attempt<Delivery> {
    let turn = &scene.session.turn;
    let is_first_box = turn.sent().is_none() && !turn.has_hooks();
    let may_be_replaced = is_first_box && keyboard.now().is_near(turn.since(), typing.start_delay);
    let Some(input) = scene.input().filter(|_| !may_be_replaced) else {
        return keyboard.refuse(Why::NoInputBox);
    };
    if turn.is_at_work() && !typing.takes_text_while_working {
        return keyboard.refuse(Why::Busy);
    }
    if input.shell_mode {
        return keyboard.refuse(Why::ShellMode);
    }
    if text.enter && typing.submit.is_empty() {
        return keyboard.refuse(Why::unbound("submit a prompt"));
    }
    let stashed = stash(keyboard, scene, typing)?;

    keyboard.paste(&Typing::padded(&text.text), Brackets::Always)?;
    let pasted = keyboard.now();
    keyboard.pause(typing.submit_delay);
    let mut filled = await_paste(keyboard, typing, &text.text)?;
    if !text.enter {
        return Ok(Delivery::Typed);
    }
    if filled.input().is_some_and(|input| input.shell_mode)
        && Typing::shell_line(&text.text).is_none()
    {
        return keyboard.refuse(Why::ShellMode);
    }
    if let Some(command) =
        Typing::slash_command(&text.text).filter(|name| text.text.trim().len() == name.len() + 1)
    {
        filled = check_completion(keyboard, typing.listed_as(command), &text.text, pasted)?;
    }
    keyboard.check(&filled, Needs::Detail)?;

    let enter = Enter {
        keys: &typing.submit,
        words: &text.text,
        draft: filled.draft().unwrap_or_default(),
        screen: &filled.screen,
        stashed: stashed.as_deref(),
        shows_draft: typing.shows_draft,
        was_busy: filled.session.turn.is_known_to_work(),
    };
    let now = keyboard.now();
    let sending = Input::Sending {
        is_automatic: *keyboard.by() == Caller::Automatic,
    };
    let echo = Echo::new(typing.prompt_mark, &text.text).below(&scene.screen.text());
    keyboard.record(|session| {
        session.turn.step(&sending, now);
        session.inputs.echo = Some(echo.clone());
    })?;
    enter.press(keyboard, now)?;
    // It has gone in, whether or not that can be recorded.
    let _ = keyboard.tell(&Input::Submitted);
    Ok(if enter.was_busy {
        Delivery::Queued
    } else {
        Delivery::Submitted
    })
}

/// Puts a draft aside, and returns it.
fn stash(keyboard: &mut Keyboard, scene: &Scene, typing: &Typing) -> Attempt<Option<String>> {
    let Some(input) = scene.input().filter(|input| !input.draft.is_empty()) else {
        return Ok(None);
    };
    let in_the_way = Why::Draft(input.draft.clone());
    if typing.stash.is_empty() || !input.can_stash {
        return keyboard.refuse(in_the_way);
    }
    keyboard.press(&typing.stash)?;
    let Some(emptied) = keyboard.await_scene(TO_DRAW, |scene| {
        is_asking(scene) || scene.draft() == Some("")
    })?
    else {
        return keyboard.refuse(in_the_way);
    };
    refuse_dialog(keyboard, &emptied)?;
    Ok(Some(input.draft.clone()))
}

/// The scene once the box holds all of the text, and nothing else.
fn await_paste(keyboard: &mut Keyboard, typing: &Typing, words: &str) -> Attempt<Scene> {
    let wanted = text::squeeze(Typing::shell_line(words).unwrap_or(words));
    let mut last = (String::new(), keyboard.now());
    let filled = keyboard.until(TO_DRAW, |keyboard| {
        let scene = keyboard.look()?;
        refuse_dialog(keyboard, &scene)?;
        let Some(draft) = scene.draft() else {
            return Ok(None);
        };
        let shown = text::squeeze(draft);
        if !typing.shows_draft
            || shown.trim_start_matches('!') == wanted.trim_start_matches('!')
            || Typing::is_paste_label(draft)
        {
            return Ok(Some(scene));
        }
        if is_joined(&shown, &wanted) && !Typing::is_command(words) {
            return keyboard.refuse(Why::Draft(draft.to_owned()));
        }
        // A box that is full has scrolled the start away.
        let shows_end = shown.len() > 200 && wanted.ends_with(&shown);
        if shown != last.0 {
            last = (shown, keyboard.now());
        }
        let is_part = last.0.is_empty() || wanted.starts_with(&last.0);
        let is_drawn = !is_part && !keyboard.now().is_near(last.1, DRAWN);
        Ok((shows_end || is_drawn).then_some(scene))
    })?;
    filled.ok_or_else(|| {
        Miss::Unknown("the input box did not show all of the text, so Enter was not pressed".into())
    })
}

/// Whether someone has typed into the box beside our text.
fn is_joined(shown: &str, wanted: &str) -> bool {
    shown != wanted && shown.contains(wanted)
}

/// Enter runs the highlighted completion, which may be another command.
fn check_completion(
    keyboard: &mut Keyboard,
    command: &str,
    typed: &str,
    pasted: Time,
) -> Attempt<Scene> {
    let names = |row: &String| {
        row.split([' ', '(', ')', ','])
            .any(|name| name.trim_start_matches('/') == command)
    };
    let completion = |scene: &Scene| scene.input().and_then(|input| input.completion.clone());
    let left = TO_COMPLETE.saturating_sub(keyboard.now().since(pasted));
    let scene = match keyboard.await_scene(left, |scene| {
        completion(scene).is_some_and(|row| names(&row))
    })? {
        Some(scene) => scene,
        None => keyboard.look()?,
    };
    refuse_dialog(keyboard, &scene)?;
    let Some(other) = completion(&scene).filter(|row| !names(row)) else {
        return Ok(scene);
    };
    keyboard.press(&vec![Key::Backspace; typed.chars().count().min(200)])?;
    keyboard.note_erased();
    keyboard.await_scene(TO_SUBMIT, |scene| scene.draft() == Some(""))?;
    keyboard.refuse(Why::other(format!(
        "Enter would have run /{other} and not /{command}; nothing was sent"
    )))
}

/// How things stood just before Enter.
struct Enter<'a> {
    keys: &'a [Key],
    words: &'a str,
    draft: &'a str,
    screen: &'a Screen,
    /// The draft that comes back once the prompt has gone.
    stashed: Option<&'a str>,
    shows_draft: bool,
    was_busy: bool,
}

impl Enter<'_> {
    /// `Ok` only with proof that the prompt went in.
    fn press(&self, keyboard: &mut Keyboard, at: Time) -> Attempt<()> {
        keyboard.press(self.keys)?;
        for round in 1..=MOST_ENTERS {
            let mut is_waiting = false;
            let taken = keyboard.until(TO_SUBMIT, |keyboard| match keyboard.look_back() {
                Ok(scene) => {
                    is_waiting = self.is_still_in(&scene)
                        && !is_asking(&scene)
                        && keyboard.check(&scene, Needs::Detail).is_ok();
                    Ok(self.is_taken(&scene, at).then_some(()))
                }
                // `/exit` ends the session, which is as good a proof as any.
                Err(error) if has_left(error.kind) && Typing::is_command(self.words) => {
                    Ok(Some(()))
                }
                Err(error) => Err(Miss::Unknown(error.message)),
            })?;
            if taken.is_some() {
                return Ok(());
            }
            // Behind an Enter that is only slow, another would submit the draft that comes back.
            if is_waiting && round < MOST_ENTERS && self.stashed.is_none() {
                keyboard
                    .press(self.keys)
                    .map_err(|_| Miss::Unknown("Enter could not be pressed again".into()))?;
            }
        }
        Err(Miss::Unknown(
            "Enter was pressed, and nothing showed that the text went in".into(),
        ))
    }

    fn is_still_in(&self, scene: &Scene) -> bool {
        self.shows_draft && scene.draft() == Some(self.draft)
    }

    fn is_taken(&self, scene: &Scene, at: Time) -> bool {
        let turn = &scene.session.turn;
        if turn.prompted_at() >= Some(at) && turn.was_last_prompted_with(self.words) {
            return true;
        }
        if self.is_still_in(scene) {
            return false;
        }
        if !self.shows_draft {
            return scene.screen.text() != self.screen.text();
        }
        if let Some(draft) = scene.draft() {
            return draft.is_empty() || Some(draft) == self.stashed;
        }
        // A dialog in the box's place may have had the Enter, unless only our text could have opened it.
        match scene.reading().filter(|reading| reading.dialog.is_some()) {
            Some(reading) if reading.state == State::Menu => Typing::is_command(self.words),
            // Where a hook would have reported our prompt, a dialog is some other turn's.
            Some(_) => {
                !self.was_busy
                    && !turn.has_follower()
                    && (!turn.has_hooks() || Typing::is_command(self.words))
            }
            None => false,
        }
    }
}

fn has_left(failure: Failure) -> bool {
    matches!(failure, Failure::NotFound | Failure::Refused)
}
