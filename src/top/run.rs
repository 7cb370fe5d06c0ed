use std::mem::ManuallyDrop;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

use ratatui::crossterm::event::{self, DisableBracketedPaste, EnableBracketedPaste};
use ratatui::crossterm::execute;

use super::app::{App, Desk, Mode, Snapshot, Update};
use super::view;
use crate::chat::cards;
use crate::control::{Extent, Survey};
use crate::model::{Context, Result, SessionId};
use crate::terminal::Processes;

const REFRESH: Duration = Duration::from_millis(400);

pub fn run(desk: &Desk, colored: bool) -> Result<()> {
    let ((updates, updated), (wanted, wishes)) = (mpsc::channel(), mpsc::channel());
    let (watcher, snapshots) = (desk.clone(), updates.clone());
    std::thread::spawn(move || watch(&watcher, &wishes, &snapshots));
    let (snapshot, card_since, mode) = (Snapshot::default(), Instant::now(), Mode::Browse);
    let (line, posts, toast) = Default::default();
    let mut app = App {
        desk: desk.clone(),
        colored,
        snapshot,
        selected: None,
        card_since,
        mode,
        line,
        posts,
        toast,
        scroll: 0,
        updates,
        wanted,
        quit: false,
    };

    // This also restores the terminal on a panic. Dropping it would panic if the terminal has gone.
    let mut terminal = ManuallyDrop::new(ratatui::try_init().context("cannot use the terminal")?);
    let inputs = app.updates.clone();
    // A read never returns once the terminal has gone, so it must not be what the exit waits for.
    std::thread::spawn(move || {
        while event::read().is_ok_and(|event| inputs.send(Update::Input(event)).is_ok()) {}
    });
    let mut show = || -> std::io::Result<()> {
        execute!(std::io::stdout(), EnableBracketedPaste)?;
        while !app.quit && !desk.cancel.is_set() {
            if let Ok(update) = updated.recv_timeout(Duration::from_millis(100)) {
                app.take(update);
                terminal.draw(|frame| view::draw(frame, &app))?;
            }
        }
        Ok(())
    };
    let shown = show();
    let _ = execute!(std::io::stdout(), DisableBracketedPaste);
    let _ = (terminal.show_cursor(), ratatui::try_restore());
    shown.context("cannot use the terminal")
}

/// On its own thread, so that a terminal server that hangs does not freeze the keys.
fn watch(desk: &Desk, wishes: &Receiver<Option<SessionId>>, updates: &Sender<Update>) {
    let mut wanted = None;
    while updates
        .send(Update::Snapshot(Box::new(snapshot(desk, wanted.as_ref()))))
        .is_ok()
    {
        wanted = wishes
            .recv_timeout(REFRESH)
            .into_iter()
            .chain(wishes.try_iter())
            .last()
            .unwrap_or(wanted);
    }
}

fn snapshot(desk: &Desk, wanted: Option<&SessionId>) -> Snapshot {
    let machine = desk.machine();
    let Survey {
        mut sessions,
        mut problems,
        ..
    } = machine.list().unwrap_or_else(|error| Survey {
        problems: vec![error],
        ..Survey::default()
    });
    if let Some(own) = Processes::default().this() {
        sessions.retain(|session| {
            !session
                .pane
                .as_ref()
                .is_some_and(|pane| own.is_on(&pane.tty))
        });
    }
    let selected = sessions
        .iter()
        .find(|session| Some(&session.id) == wanted)
        .or(sessions.first());
    let of = selected.map(|session| session.id.clone());
    let view = of
        .as_ref()
        .and_then(|id| machine.screen(id, &Extent::Peek).ok());
    let mut waiting = cards::answerable(&*machine).into_iter();
    let card =
        waiting.find(|waiting| waiting.request.session.is_none() || waiting.request.session == of);
    Snapshot {
        screen: view.map(|view| view.screen).unwrap_or_default(),
        card: card
            .map(|waiting| cards::open(&*machine, &desk.files, &waiting, &cards::Whole::Enclosed)),
        of,
        away: machine.standing().away,
        problem: problems.pop().map(|problem| problem.message),
        sessions,
    }
}
