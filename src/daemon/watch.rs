//! Watches the agents' screens, and reads only those that may have changed.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use super::classifier::Classifier;
use super::jobs::Daemon;
use super::threads::locked;
use crate::agent;
use crate::control::observe::{self, Scene};
use crate::control::{Local, Machine, Topic, secrets};
use crate::model::{Digest, Failure, Input, Result, Route, Session, SessionId, State, Time};
use crate::terminal::{self, Processes, Tty};

const TICK: Duration = Duration::from_millis(250);
/// Events can come by the hundred, so the records are read again at most this often.
const BETWEEN_RELOADS: Duration = Duration::from_millis(15);
const FULL_SURVEY: Duration = Duration::from_secs(15);
/// A state can still change by time alone for this long after an event.
const SETTLING: Duration = Duration::from_secs(7);

#[derive(Default)]
struct Seen {
    read: Time,
    /// Its record has changed since it was read.
    is_stale: bool,
    /// When its turn wants another look.
    deadline: Option<Time>,
    /// A plain terminal's foreground job. An agent that starts there shows as a change.
    foreground: Option<i32>,
    /// The screen less its spinners and timers, and when that last changed.
    progress: Option<(Digest, Time)>,
}

struct Watcher {
    daemon: Arc<Daemon>,
    /// By number.
    sessions: Vec<Session>,
    seen: HashMap<SessionId, Seen>,
    /// The ids in the state directory at the last survey.
    recorded: Vec<SessionId>,
    terminals: Option<SystemTime>,
    next_survey: Instant,
    /// A record has been written since the last tick.
    has_heard: bool,
    /// `sessions` has changed since it was last published.
    is_changed: bool,
    classifier: Classifier,
}

pub fn run(daemon: &Arc<Daemon>) {
    let mut watcher = Watcher {
        daemon: daemon.clone(),
        sessions: Vec::new(),
        seen: HashMap::new(),
        recorded: Vec::new(),
        terminals: None,
        next_survey: Instant::now(),
        has_heard: false,
        is_changed: false,
        classifier: Classifier::default(),
    };
    let mut next_tick = Instant::now();
    let mut rings = 0;
    loop {
        let started = Instant::now();
        let local = daemon.local();
        let is_tick = started >= next_tick;
        if is_tick {
            watcher.tick(&local);
            next_tick = Instant::now() + TICK;
        } else {
            watcher.observe(&local, |_, seen| {
                seen.deadline.is_some_and(|at| at <= Time::now())
            });
        }
        watcher.publish(&local);

        let patience = watcher
            .until_next_deadline()
            .min(next_tick.saturating_duration_since(Instant::now()));
        let heard = local.await_change(&Topic::Sessions, &rings, &patience);
        if std::mem::replace(&mut rings, heard) != heard {
            std::thread::sleep(BETWEEN_RELOADS.saturating_sub(started.elapsed()));
            watcher.reload(&local);
        }
    }
}

/// What the other threads show of a session, or wait for.
fn outline(session: &Session) -> impl PartialEq {
    (
        session.number,
        session.state(),
        session.turn.stall(),
        session.muted,
    )
}

impl Watcher {
    fn tick(&mut self, local: &Local) {
        let has_heard = std::mem::take(&mut self.has_heard);
        let has_moved =
            self.has_terminal_moved() || (has_heard && local.store.session_ids() != self.recorded);
        if has_moved || Instant::now() >= self.next_survey {
            self.survey(local, has_moved);
        }
        let requests = if has_heard {
            local.store.requests()
        } else {
            Vec::new()
        };
        let expected = requests
            .into_iter()
            .filter(|request| request.route == Route::Expected);
        let expected: HashSet<SessionId> = expected.filter_map(|request| request.session).collect();
        self.observe(local, |session, seen| {
            expected.contains(&session.id) || may_have_changed(session, seen)
        });
    }

    fn until_next_deadline(&self) -> Duration {
        let next = self.seen.values().filter_map(|seen| seen.deadline).min();
        next.map_or(Duration::MAX, |at| at.since(Time::now()))
    }

    fn publish(&mut self, local: &Local) {
        if !std::mem::take(&mut self.is_changed) {
            return;
        }
        let before = locked(&local.watch.sessions).replace(self.sessions.clone());
        if before.is_none_or(|before| {
            before
                .iter()
                .map(outline)
                .ne(self.sessions.iter().map(outline))
        }) {
            local.watch.bells.ring(Topic::Overview);
            local.watch.bells.ring(Topic::Queues);
        }
    }

    fn reload(&mut self, local: &Local) {
        self.has_heard = true;
        for session in self
            .sessions
            .iter_mut()
            .filter(|session| session.is_agent())
        {
            let Some(mut current) = local.store.session(&session.id) else {
                continue;
            };
            current.is_out_of_reach = session.is_out_of_reach;
            if current != *session {
                let seen = self.seen.entry(session.id.clone()).or_default();
                seen.is_stale = true;
                seen.deadline = current.turn.next_deadline(Time::now());
                *session = current;
                self.is_changed = true;
            }
        }
    }

    /// Whether a terminal has come or gone, or has another job in front.
    fn has_terminal_moved(&mut self) -> bool {
        let terminals = terminal::terminals_changed();
        let mut has_moved = std::mem::replace(&mut self.terminals, terminals) != terminals;
        let processes = Processes::default();
        for session in &self.sessions {
            let seen = self.seen.entry(session.id.clone()).or_default();
            if has_printed(session, seen) {
                let foreground = processes
                    .find(&session.process)
                    .map(|process| process.foreground);
                has_moved |= std::mem::replace(&mut seen.foreground, foreground) != foreground;
                if !session.is_agent() {
                    seen.read = Time::now();
                }
            }
        }
        has_moved
    }

    fn survey(&mut self, local: &Local, has_moved: bool) {
        self.next_survey = Instant::now()
            + match self.terminals {
                // A job that has just started may be a wrapper that is yet to start its agent.
                _ if has_moved => Duration::from_secs(1),
                // This system does not show when a terminal is opened.
                None => Duration::from_secs(3),
                Some(_) => FULL_SURVEY,
            };
        let pulse = &self.daemon.pulse;
        match local.survey() {
            Ok(survey) => {
                for problem in &survey.problems {
                    pulse.complain(problem);
                }
                pulse.report(|health| {
                    health.terminal_problems =
                        survey.problems.iter().map(ToString::to_string).collect();
                    health.is_terminal_forbidden = survey
                        .problems
                        .iter()
                        .any(|problem| problem.kind == Failure::Forbidden);
                });
                self.sessions = survey.sessions;
            }
            Err(error) => pulse.complain(error),
        }
        self.is_changed = true;
        self.recorded = local.store.session_ids();
        let listed: HashSet<&SessionId> = self.sessions.iter().map(|session| &session.id).collect();
        self.seen.retain(|id, _| listed.contains(id));
        observe::notice_desk_readers(local, &self.sessions);
        secrets::remember(local, &self.sessions);
    }

    fn observe(&mut self, local: &Local, is_due: impl Fn(&Session, &Seen) -> bool) {
        let now = Time::now();
        let mut due = Vec::new();
        for session in self.sessions.iter().filter(|session| session.is_agent()) {
            let seen = self.seen.entry(session.id.clone()).or_default();
            if is_due(session, seen) {
                *seen = Seen {
                    read: now,
                    is_stale: false,
                    deadline: None,
                    ..std::mem::take(seen)
                };
                due.extend(local.store.session(&session.id));
            }
        }
        if due.is_empty() {
            return;
        }
        for mut scene in observe::all(local, due) {
            let seen = self.seen.entry(scene.session.id.clone()).or_default();
            self.daemon.report(track_progress(local, &mut scene, seen));
            if let Some((digest, changed)) = &seen.progress {
                let considered =
                    self.classifier
                        .consider(&self.daemon, local, &scene, digest, *changed);
                self.daemon.report(considered);
            }
            seen.deadline = scene.session.turn.next_deadline(Time::now());
            if let Ok(at) = self
                .sessions
                .binary_search_by_key(&scene.session.number, |known| known.number)
            {
                self.is_changed |= self.sessions[at] != scene.session;
                self.sessions[at] = scene.session;
            }
        }
    }
}

fn has_printed(session: &Session, seen: &Seen) -> bool {
    session
        .pane
        .as_ref()
        .is_some_and(|pane| !Tty(&pane.tty).is_quiet_since(seen.read))
}

fn may_have_changed(session: &Session, seen: &Seen) -> bool {
    let state = session.state();
    let every = if session.turn.last_event().is_within(SETTLING) {
        1
    } else if state.is_busy() || state == State::Unknown || session.pane.is_none() {
        5
    } else {
        600
    };
    seen.is_stale
        || seen.deadline.is_some_and(|at| at <= Time::now())
        || has_printed(session, seen)
        || !seen.read.is_within(Duration::from_secs(every))
}

/// Tells the turn when its screen has stood still for too long, and when it moves again.
fn track_progress(local: &Local, scene: &mut Scene, seen: &mut Seen) -> Result<()> {
    if scene.reading().is_none() {
        return Ok(());
    }
    let digest = agent::substance(&scene.screen);
    let has_moved = seen
        .progress
        .as_ref()
        .is_some_and(|(last, _)| *last != digest);
    if has_moved {
        seen.progress = None;
    }
    let (_, changed) = seen.progress.get_or_insert((digest, Time::now()));
    let still_for = scene.session.since().max(*changed).elapsed();
    let input = match scene.session.state() {
        State::Working if still_for >= local.config.attention.stuck_after.0 => Input::Still,
        State::Stuck if has_moved => Input::Progress,
        _ => return Ok(()),
    };
    scene.session = observe::tell(local, scene, &input)?;
    Ok(())
}
