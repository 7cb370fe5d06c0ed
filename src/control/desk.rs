//! Whether someone is at a pane.

use std::time::Duration;

use super::local::Local;
use crate::model::{Session, Time};

/// A keystroke this recent means that someone is at the pane.
pub const DESK_INPUT: Duration = Duration::from_secs(30);

/// When a person last pressed a key in that very pane.
pub fn typed_at(local: &Local, session: &Session) -> Option<Time> {
    let pane = session.pane.as_ref()?;
    let viewers = local.backend(pane).viewers().ok()?;
    viewers
        .into_iter()
        .filter(|viewer| viewer.pane == pane.id)
        .filter_map(|viewer| viewer.typed)
        .max()
}

pub fn has_input(local: &Local, session: &Session) -> bool {
    typed_at(local, session).is_some_and(|at| at.is_within(DESK_INPUT))
}

pub fn is_unattended(local: &Local, session: &Session) -> bool {
    local.store.is_away() && !has_input(local, session)
}

/// Whether a turn may be continued with nobody asking. "Keep going" needs no `/away`.
pub fn may_go_on(local: &Local, session: &Session) -> bool {
    (session.turn.has_grant() || local.store.is_away()) && !has_input(local, session)
}
