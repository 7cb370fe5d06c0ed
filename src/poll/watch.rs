//! Watches the agents' screens, and reads only those that may have changed.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use super::classifier::Classifier;
use super::{Shared, locked};
use crate::control::{Control, Observed};
use crate::model::{Digest, News, Route, Screen, Session, SessionId, State, Time, text};
use crate::terminal::{self, Processes, Tty};

const TICK: Duration = Duration::from_millis(250);
const FULL_SURVEY: Duration = Duration::from_secs(15);
/// A state can still change by time alone for this long after an event.
const SETTLING: Duration = Duration::from_secs(7);

#[derive(Default)]
struct Seen {
    read: Time,
    /// A plain terminal's foreground job. An agent that starts there shows as a change.
    foreground: Option<i32>,
    /// The screen less its spinners and timers, and when that last changed.
    progress: Option<(Digest, Time)>,
}

#[derive(Default)]
struct Watcher {
    sessions: Vec<Session>,
    seen: HashMap<SessionId, Seen>,
    /// The ids in the state directory at the last survey.
    recorded: Vec<SessionId>,
    terminals: Option<SystemTime>,
    next_survey: Option<Instant>,
    classifier: Classifier,
}

pub fn run(shared: &Arc<Shared>) {
    let (mut watcher, mut rings) = (Watcher::default(), 0);
    loop {
        let control = shared.control();
        let rung = shared.bell.wait(&mut rings, Duration::ZERO);
        let before: Vec<_> = watcher.sessions.iter().map(outline).collect();
        let surveyed = watcher.survey(shared, &control, rung);
        let observed = watcher.observe(shared, &control, rung);
        if surveyed || observed {
            locked(&shared.sessions).replace(watcher.sessions.clone());
        }
        if watcher.sessions.iter().map(outline).ne(before) {
            shared.bell.ring();
        }
        std::thread::sleep(TICK);
    }
}

/// What the other threads show of a session.
fn outline(session: &Session) -> impl PartialEq + use<> {
    (
        session.number,
        session.state,
        session.stall.clone(),
        session.muted,
    )
}

impl Watcher {
    /// Whether it did.
    fn survey(&mut self, shared: &Shared, control: &Control, rung: bool) -> bool {
        let terminals = terminal::terminals_changed();
        let (processes, mut moved) = (
            Processes::default(),
            terminals != self.terminals || (rung && control.store.session_ids() != self.recorded),
        );
        for session in &self.sessions {
            let seen = self.seen.entry(session.id.clone()).or_default();
            if session
                .pane
                .as_ref()
                .is_some_and(|pane| !Tty(&pane.tty).is_quiet_since(seen.read))
            {
                let foreground = processes
                    .find(&session.process)
                    .map(|process| process.foreground);
                moved |= std::mem::replace(&mut seen.foreground, foreground) != foreground;
                if session.agent.is_none() {
                    seen.read = Time::now();
                }
            }
        }
        if !moved && self.next_survey.is_some_and(|at| Instant::now() < at) {
            return false;
        }

        // A job that has just started may be a wrapper that is yet to start its agent.
        let soon = moved || terminals.is_none();
        self.next_survey = Some(
            Instant::now()
                + if soon {
                    Duration::from_secs(if moved { 1 } else { 3 })
                } else {
                    FULL_SURVEY
                },
        );
        self.terminals = terminals;
        match control.survey() {
            Ok(survey) => {
                survey
                    .problems
                    .iter()
                    .for_each(|problem| shared.complain(problem));
                shared.report(|health| health.terminal_problems = survey.problems);
                self.sessions = survey.sessions;
            }
            Err(error) => shared.complain(error),
        }
        self.recorded = control.store.session_ids();
        let listed: std::collections::HashSet<&SessionId> =
            self.sessions.iter().map(|session| &session.id).collect();
        self.seen.retain(|id, _| listed.contains(id));
        control.notice_desk_readers(&self.sessions);
        true
    }

    /// Whether any session was looked at.
    fn observe(&mut self, shared: &Arc<Shared>, control: &Control, rung: bool) -> bool {
        let requests = if rung {
            control.store.requests()
        } else {
            Vec::new()
        };
        let mut due = Vec::new();
        for session in self
            .sessions
            .iter_mut()
            .filter(|session| session.agent.is_some())
        {
            let read = self.seen.entry(session.id.clone()).or_default().read;
            let before = session.clone();
            if rung && let Some(current) = control.store.session(&session.id) {
                *session = current;
            }
            let printed = session
                .pane
                .as_ref()
                .is_some_and(|pane| !Tty(&pane.tty).is_quiet_since(read));
            let event = session
                .heard
                .map_or(session.since, |heard| heard.at.max(session.since));
            let every = if event.is_within(SETTLING) {
                1
            } else if session.state.is_busy()
                || session.pane.is_none()
                || session.state == State::Unknown
            {
                5
            } else {
                600
            };
            let is_expected = requests.iter().any(|request| {
                request.route == Route::Expected && request.session.as_ref() == Some(&session.id)
            });
            if printed
                || is_expected
                || *session != before
                || !read.is_within(Duration::from_secs(every))
            {
                due.extend(control.store.session(&session.id));
            }
        }
        if due.is_empty() {
            return rung;
        }

        let read = Time::now();
        for observed in control.observe(due) {
            let seen = self.seen.entry(observed.session.id.clone()).or_default();
            seen.read = read;
            let session = track_progress(control, &observed, seen)
                .unwrap_or_else(|| observed.session.clone());
            if let Some((_, changed)) = &seen.progress {
                self.classifier
                    .consider(shared, control, &observed, *changed);
            }
            if let Ok(at) = self
                .sessions
                .binary_search_by_key(&session.number, |known| known.number)
            {
                self.sessions[at] = session;
            }
        }
        true
    }
}

/// Moves a session into and out of `stuck`, and returns it if it did.
fn track_progress(control: &Control, observed: &Observed, seen: &mut Seen) -> Option<Session> {
    let (session, screen) = (&observed.session, observed.screen.as_ref()?);
    let digest = substance(screen);
    let moved = seen
        .progress
        .as_ref()
        .is_some_and(|(last, _)| *last != digest);
    if moved || seen.progress.is_none() {
        seen.progress = Some((digest, Time::now()));
    }
    let quiet = seen.progress.as_ref()?.1.max(session.since).elapsed();
    let state = match session.state {
        State::Working if quiet >= control.config.attention.stuck_after.0 => State::Stuck,
        State::Stuck if moved => State::Working,
        _ => return None,
    };
    let (session, ()) = control
        .store
        .update_session(&session.id, |session| session.enter(state, Time::now()))
        .ok()?;
    if state == State::Stuck {
        control.announce(
            &session,
            News::Stuck(text::last_lines(&screen.masked().text(), 20).into()),
        );
    }
    Some(session)
}

/// The words on screen, leaving out lines that tick, spin or rotate while nothing happens.
pub fn substance(screen: &Screen) -> Digest {
    let has_timer = |line: &str| {
        let mut words = line.split(|c: char| !c.is_alphanumeric());
        words.any(|word| {
            word.strip_suffix(['s', 'm'])
                .is_some_and(|count| count.parse::<u32>().is_ok())
        })
    };
    let lines = screen.lines().into_iter().filter(|line| {
        !(line.contains('…')
            || line.contains("Tip:")
            || (line.contains(['(', '[', '·']) && has_timer(line)))
    });
    Digest::of(&[&lines
        .flat_map(str::chars)
        .filter(|c| c.is_alphanumeric())
        .collect::<String>()])
}
