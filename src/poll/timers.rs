//! What happens by the clock. Anything slow becomes a job of its own.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::awake::Awake;
use super::outbox::{offers, routes};
use super::{Shared, locked};
use crate::chat::cards;
use crate::control::Control;
use crate::install;
use crate::model::{Route, Time};

const DAY: Duration = Duration::from_secs(24 * 3600);
const BETWEEN_RESUMES: Duration = Duration::from_secs(3);

/// True at first, and then once in each period.
struct Every(Duration, Option<Instant>);

impl Every {
    fn is_due(&mut self) -> bool {
        let due = self.1.is_none_or(|last| last.elapsed() >= self.0);
        self.1 = if due { Some(Instant::now()) } else { self.1 };
        due
    }
}

pub fn run(shared: &Arc<Shared>) {
    let (mut rings, mut awake, mut settings) = (0, Awake::default(), None);
    let [mut repair, mut anchor, mut sweep] =
        [5, 5, 60].map(|seconds| Every(Duration::from_secs(seconds), None));
    loop {
        reload(shared, &mut settings);
        let control = shared.control();
        let sessions = locked(&shared.sessions)
            .iter()
            .flatten()
            .filter(|session| session.agent.is_some())
            .map(|session| (session.id.clone(), control.resumes_at(session)))
            .collect::<Vec<_>>();

        for id in control.queued_sessions() {
            shared.job(format!("queue {id}"), move |control| {
                control.send_queued(&id);
                Ok(())
            });
        }
        for request in control
            .store
            .requests()
            .into_iter()
            .filter(|request| request.preapproved && matches!(request.route, Route::Keys(_)))
        {
            shared.job(format!("approve {}", request.id), move |control| {
                control.press_approval(&request)
            });
        }
        let due: Vec<_> = sessions
            .iter()
            .filter(|(_, at)| at.is_some_and(|at| at <= Time::now()))
            .map(|(id, _)| id.clone())
            .collect();
        if !due.is_empty() {
            let reporter = shared.clone();
            shared.job("resume".into(), move |control| {
                for session in due.iter().filter_map(|id| control.store.session(id)) {
                    control
                        .resume(&session)
                        .unwrap_or_else(|error| reporter.complain(error));
                    std::thread::sleep(BETWEEN_RESUMES);
                }
                Ok(())
            });
        }
        if anchor.is_due()
            && control
                .claim_anchor()
                .inspect_err(|error| shared.complain(error))
                == Ok(true)
        {
            shared.job("anchor".into(), |control| control.anchor().map(drop));
        }
        awake
            .set(
                control.config.answers.stay_awake
                    && !sessions.is_empty()
                    && control.store.is_away(),
            )
            .unwrap_or_else(|error| shared.complain(error));
        if repair.is_due() {
            install::hooks::repair(&control).unwrap_or_else(|error| shared.complain(error));
        }
        if sweep.is_due() {
            tidy(&control);
        }
        // Events can come by the hundred, and none of this is that urgent.
        std::thread::sleep(Duration::from_millis(50));
        shared.bell.wait(&mut rings, Duration::from_secs(1));
    }
}

/// Settings that do not parse leave the last good ones in force.
fn reload(shared: &Shared, last: &mut Option<Vec<u8>>) {
    let control = shared.control();
    let text = std::fs::read(&control.paths.config).ok();
    if std::mem::replace(last, text) != *last {
        match control.reloaded() {
            Ok(reloaded) => *locked(&shared.control) = reloaded,
            Err(error) => shared.complain(format_args!(
                "{error}; the last good settings stay in force"
            )),
        }
    }
}

fn tidy(control: &Control) {
    let store = &control.store;
    offers(store).sweep(DAY * 7, 3000);
    routes(store).sweep(DAY * 30, 5000);
    cards::progress(store).sweep(DAY * 2, 500);
    store.table::<()>("inbox").sweep(
        DAY * control.config.telegram.inbox_keep_days.max(1),
        usize::MAX,
    );
    store.sweep_leftovers();
}
