//! A line for a plain terminal. It is never joined to what someone left half typed.

use std::time::Duration;

use super::check::Needs;
use super::keyboard::{Attempt, Keyboard};
use super::scene::{CommandLine, Scene};
use super::{fill, hold};
use crate::control::focus::Focus;
use crate::control::prompts::{continues_command, has_prompt_sign, is_only_prompt};
use crate::model::{Consent, Delivery, Echo, Failure, Key, Right, Sent, Text, Why, text};
use crate::terminal::Program;

const TO_REDRAW: Duration = Duration::from_millis(400);
/// A shell that has only just started, or finished a command, is this far from its prompt.
const TO_PROMPT: Duration = Duration::from_millis(500);
/// A command that follows our last one gives it this long to end.
const QUICK_COMMAND: Duration = Duration::from_millis(1500);
/// The kernel cuts a longer line for a program that has no line editor.
const LONGEST_PLAIN_LINE: usize = if cfg!(target_os = "macos") {
    1023
} else {
    4095
};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Input,
    /// Not for a running program that asks for nothing, where the line would wait and run later.
    Command,
    /// Asks about the last command, so it must disturb nothing.
    Status,
    /// An empty line, to see what the shell prints by itself. It must disturb nothing either.
    Preamble,
}

impl Purpose {
    fn is_query(self) -> bool {
        matches!(self, Self::Status | Self::Preamble)
    }
}

/// With the last line of the prompt, where that is known.
pub fn submit(
    keyboard: &mut Keyboard,
    scene: Scene,
    text: &Text,
    purpose: Purpose,
) -> Attempt<(Sent, Option<String>)> {
    let guard = keyboard.allowed(hold::judge(&text.text, &scene.session.cwd, text.consent))?;
    let scene = await_prompt(keyboard, scene, purpose)?;
    admit(keyboard, &scene, text, purpose)?;
    let cleared = match scene.command_line() {
        CommandLine::Prompt => Some(clear_line(keyboard, &scene, purpose)?),
        _ => None,
    };
    let prompt = cleared.as_ref().map(|cleared| cleared.prompt.clone());

    let now = keyboard.now();
    let echoed = if scene.focus == Focus::Password {
        ""
    } else {
        &text.text
    };
    let is_ahead = matches!(
        scene.focus,
        Focus::Command {
            is_reading: Some(false),
            ..
        }
    );
    let known = if is_ahead {
        &scene.session.shell.bare_prompt
    } else {
        &prompt
    };
    let mut echo = Echo::new(known.as_deref().unwrap_or(scene.screen.last_line()), echoed);
    echo.is_ahead = is_ahead;
    keyboard.record(|session| {
        session.cwd.clone_from(&scene.session.cwd);
        session.shell.sent = Some(now);
        session.shell.question = None;
        session.shell.next_line();
        if !purpose.is_query() {
            session.inputs.echo = Some(echo.clone());
            session.shell.bare_prompt = prompt.clone().or(session.shell.bare_prompt.take());
        }
    })?;
    fill::paste(keyboard, &scene, &text.text)?;
    if text.enter {
        match &cleared {
            Some(cleared) if scene.focus.has_editor() && !purpose.is_query() => {
                fill::confirm(
                    keyboard,
                    cleared.scene.as_ref().unwrap_or(&scene),
                    &text.text,
                )?;
            }
            // Whoever waits for the output next must find this echo, and not an earlier one like it.
            Some(_) if purpose == Purpose::Input => await_echo(keyboard, &scene, &text.text)?,
            _ => {}
        }
        enter(keyboard, &scene)?;
    }
    let delivery = if text.enter {
        Delivery::Submitted
    } else {
        Delivery::Typed
    };
    Ok((
        Sent {
            delivery,
            note: cleared.and_then(|cleared| cleared.note),
            guard: Some(guard),
        },
        prompt,
    ))
}

fn await_prompt(keyboard: &mut Keyboard, scene: Scene, purpose: Purpose) -> Attempt<Scene> {
    let Focus::Command {
        name,
        is_reading: Some(false),
    } = &scene.focus
    else {
        return Ok(scene);
    };
    let since_ours = scene
        .session
        .shell
        .sent
        .map_or(Duration::MAX, |sent| keyboard.now().since(sent));
    let for_ours = if purpose == Purpose::Input {
        Duration::ZERO
    } else {
        QUICK_COMMAND.saturating_sub(since_ours)
    };
    let for_shell = if Program::new([name.as_str()]).is_shell() {
        TO_PROMPT
    } else {
        Duration::ZERO
    };
    let limit = for_ours.max(for_shell);
    if limit.is_zero() {
        return Ok(scene);
    }
    let is_running = |focus: Focus| {
        matches!(
            focus,
            Focus::Command {
                is_reading: Some(false),
                ..
            }
        )
    };
    keyboard.until(limit, |keyboard| {
        Ok((!is_running(keyboard.focus())).then_some(()))
    })?;
    let scene = keyboard.look()?;
    keyboard.check(&scene, Needs::Detail)?;
    Ok(scene)
}

/// Every reason not to type this here.
fn admit(keyboard: &Keyboard, scene: &Scene, text: &Text, purpose: Purpose) -> Attempt<()> {
    let label = scene.session.label();
    let line = scene.command_line();
    let doubt = match (&scene.focus, line) {
        (Focus::Password, _) => keyboard.may(Right::TypePassword, scene).map(|()| None)?,
        (Focus::Unknown, _) => {
            let unknown =
                Failure::Failed.because(format!("cannot tell what has the keyboard of {label}"));
            return keyboard.refuse(Why::Error(unknown));
        }
        (Focus::Program(_), _) | (_, CommandLine::SeemsAsked) if keyboard.is_reply_to_job() => None,
        (Focus::Program(name), _) => Some(format!(
            "{label} is inside {name}, which would take this as keys"
        )),
        (
            Focus::Command {
                name,
                is_reading: Some(false),
            },
            _,
        ) if purpose != Purpose::Input => Some(format!("{label} is still running {name}")),
        (Focus::Prompt { .. }, CommandLine::SeemsAsked) => {
            let question = text::brief(scene.screen.last_line(), 80);
            Some(format!(
                "{label} seems to be asking “{question}”, which this would answer"
            ))
        }
        (Focus::Prompt { .. }, CommandLine::Unfinished) => Some(format!(
            "{label} is in the middle of a command, which this would continue"
        )),
        _ => None,
    };
    if let Some(doubt) = doubt.filter(|_| !text.consent.program) {
        return keyboard.refuse(Why::Program(doubt));
    }
    if line != CommandLine::Busy {
        keyboard.allowed(hold::judge_history(&text.text, text.consent))?;
    }
    if matches!(line, CommandLine::Unfinished | CommandLine::SeemsAsked) {
        keyboard.allowed(judge_command_line(scene, &text.text, text.consent))?;
    }
    let takes_keys = scene.focus.has_editor() || matches!(scene.focus, Focus::Program(_));
    if !takes_keys
        && text
            .text
            .lines()
            .any(|line| line.len() > LONGEST_PLAIN_LINE)
    {
        let why = format!(
            "the terminal would cut a line of over {LONGEST_PLAIN_LINE} bytes for this program"
        );
        return keyboard.refuse(Why::other(why));
    }
    if !text.enter && !fill::keeps_line_ends(scene, &text.text) {
        return keyboard.refuse(Why::other(
            "here each line end would act as Enter, which was not asked for",
        ));
    }
    Ok(())
}

/// Judges what stands at a shell's prompt, with `more` typed after it. Where the prompt ends is not
/// known, so each word is tried as the start.
pub fn judge_command_line(scene: &Scene, more: &str, consent: Consent) -> Result<(), Why> {
    let lines = scene.screen.lines();
    let known = scene
        .session
        .shell
        .bare_prompt
        .as_deref()
        .filter(|prompt| !prompt.is_empty());
    let has_prompt = |line: &&str| {
        known.is_some_and(|prompt| line.starts_with(prompt))
            || (!continues_command(line) && has_prompt_sign(&format!("{line} ")))
    };
    let start = lines
        .iter()
        .rposition(has_prompt)
        .unwrap_or(lines.len().saturating_sub(1));
    let Some((first, rest)) = lines[start..].split_first() else {
        return Ok(());
    };
    let typed = |line: &&str| match line.split_once('>') {
        Some((_, typed)) if continues_command(line) => typed.trim_start().to_owned(),
        _ => (*line).to_owned(),
    };
    let rest: Vec<String> = rest.iter().map(typed).collect();
    let starts = first
        .match_indices([' ', '$', '#', '>', '%'])
        .map(|(at, _)| at + 1)
        .take(24)
        .chain([0]);
    for at in starts {
        for joint in ["\n", ""] {
            let reading = rest
                .iter()
                .fold(first[at..].to_owned(), |line, row| line + joint + row)
                + more;
            hold::judge_shown(&reading, &scene.session.cwd, consent)?;
        }
    }
    if scene.command_line() == CommandLine::Prompt && rest.is_empty() {
        // A prompt can hold a `!` of its own, as one that shows the state of a repository does.
        let after_sign = first
            .split_once(['$', '#', '%', '❯'])
            .map(|(_, typed)| typed);
        let typed = known
            .and_then(|prompt| first.strip_prefix(prompt))
            .or(after_sign);
        hold::judge_history(typed.unwrap_or_default().trim_start(), consent)?;
    }
    Ok(())
}

struct Cleared {
    prompt: String,
    /// About what was on the command line.
    note: Option<String>,
    /// With the bare prompt, if that took more than a look.
    scene: Option<Scene>,
}

/// Leaves nothing on the command line.
fn clear_line(keyboard: &mut Keyboard, scene: &Scene, purpose: Purpose) -> Attempt<Cleared> {
    let (old, rows) = (scene.screen.last_line(), scene.screen.rows.len());
    let bare = |prompt: &str| Cleared {
        prompt: prompt.to_owned(),
        note: None,
        scene: None,
    };
    let is_known = |line: &str| scene.session.shell.bare_prompt.as_deref() == Some(line);
    if is_known(old) {
        return Ok(bare(old));
    }
    let has_editor = scene.focus.has_editor();
    keyboard.press(if has_editor {
        &[Key::Ctrl('e'), Key::Ctrl('u')]
    } else {
        &[Key::Ctrl('u')]
    })?;
    // Ctrl-C would replace the status that is being asked for.
    if is_only_prompt(old) || purpose.is_query() {
        return Ok(bare(old));
    }
    let is_bare = |scene: &Scene| {
        is_known(scene.screen.last_line()) || is_only_prompt(scene.screen.last_line())
    };
    let cut = keyboard.await_scene(TO_REDRAW, is_bare)?;
    let way_back = if cut.is_some() && has_editor {
        "; Ctrl-Y brings it back"
    } else {
        ""
    };
    let (fresh, had_draft) = match cut {
        // What still stands there was the last line of a greeting, printed before the first prompt.
        Some(scene) => {
            let had_draft = !scene.screen.lines().contains(&old) || scene.screen.rows.len() <= rows;
            (scene, had_draft)
        }
        // Vi keys, a draft of several lines or an unusual prompt: only a fresh prompt is sure to be bare.
        None => {
            let left = keyboard.look()?;
            let fresh = fill::fresh_prompt(keyboard, &left)?;
            // A prompt with a clock in it differs each time, and is no draft.
            let had_draft =
                left.screen.last_line() != old || old.starts_with(fresh.screen.last_line());
            (fresh, had_draft)
        }
    };
    let prompt = fresh.screen.last_line().to_owned();
    let draft = old.strip_prefix(&prompt).unwrap_or(old).trim();
    let note = (had_draft && !draft.is_empty()).then(|| {
        format!(
            "“{}” was on the command line and was put aside{way_back}",
            text::clip(draft, 1000)
        )
    });
    Ok(Cleared {
        prompt,
        note,
        scene: Some(fresh),
    })
}

fn await_echo(keyboard: &mut Keyboard, before: &Scene, line: &str) -> Attempt<()> {
    let Some(last) = line.trim_end().chars().last() else {
        return Ok(());
    };
    let has_echo =
        |scene: &Scene| scene.screen != before.screen && scene.screen.last_line().contains(last);
    keyboard.await_scene(TO_REDRAW, has_echo).map(drop)
}

/// Presses Enter, if the same thing still has the keyboard.
fn enter(keyboard: &mut Keyboard, scene: &Scene) -> Attempt<()> {
    let before = &scene.focus;
    let is_taken_over = match keyboard.focus() {
        Focus::Password => *before != Focus::Password,
        Focus::Program(_) => matches!(before, Focus::Prompt { .. }),
        _ => false,
    };
    // A question of the shell's can take one key as its whole answer, and go on.
    if is_taken_over
        && matches!(
            scene.command_line(),
            CommandLine::Asked | CommandLine::SeemsAsked
        )
    {
        return Ok(());
    }
    if is_taken_over {
        return keyboard.refuse(Why::other("another program took the keyboard"));
    }
    keyboard.enter_line()
}
