//! Whether what an action expects is still so.

use super::scene::Scene;
use crate::control::focus::Focus;
use crate::model::{Change, Expect, Resume, Sight};

/// How much of the screen that it was made for an action depends on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Needs {
    /// The same dialog, turn or job: it only moves about in that, or stops it.
    Holder,
    /// Also the same cursor, draft or line: it could pick or submit something.
    Detail,
}

/// What has changed, if anything. `is_unattended` is asked only when it matters.
pub fn change(
    expects: &Expect,
    scene: &Scene,
    needs: Needs,
    is_unattended: impl FnOnce() -> bool,
) -> Option<Change> {
    let turn = &scene.session.turn;
    let (holds, change) = match expects {
        Expect::Anything => return None,
        Expect::Unseen => (false, Change::Screen),
        Expect::Conversation(conversation) => (turn.is_in(conversation), Change::Conversation),
        Expect::Sight(seen) => (shows(seen, scene, needs), Change::Screen),
        Expect::Request(id) => (
            scene.requests().iter().any(|request| request.group == *id),
            Change::Dialog,
        ),
        Expect::Dialog(fingerprint) => (
            scene
                .dialog()
                .is_some_and(|dialog| dialog.fingerprint() == *fingerprint),
            Change::Dialog,
        ),
        Expect::Prompt => (scene.job().is_none(), Change::Prompt),
        Expect::Place(_) => (scene.place() == *expects, Change::Place),
        Expect::NoQuestion => (!scene.is_reading(), Change::Question),
        Expect::Password => (scene.focus == Focus::Password, Change::Job),
        Expect::Job(_) => (scene.aim() == *expects, Change::Job),
        Expect::Line(line) => (scene.session.shell.line == *line, Change::Job),
        Expect::TurnEnded(id) => (turn.id() == *id && !turn.is_at_work(), Change::Turn),
        Expect::Unattended(id) => (
            turn.id() == *id
                && turn.is_at_rest()
                && scene.session.inputs.stopped != Some(*id)
                && is_unattended(),
            Change::Turn,
        ),
        Expect::Stalled => (
            turn.stall()
                .is_some_and(|stall| stall.resume == Resume::Tried),
            Change::Turn,
        ),
    };
    (!holds).then_some(change)
}

fn shows(seen: &Sight, scene: &Scene, needs: Needs) -> bool {
    let now = scene.sight();
    // Enter can follow an arrow before the pad has been redrawn. The owner knows where that went.
    let was_steered = scene.session.inputs.steered.as_ref() == Some(&now);
    now.holder == seen.holder
        && (needs == Needs::Holder || now.detail == seen.detail || was_steered)
}
