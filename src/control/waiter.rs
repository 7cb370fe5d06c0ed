//! A request belongs to the process that waits for it, which takes the first valid answer.

use std::os::fd::AsFd;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::Path;
use std::time::Duration;

use nix::poll::{PollFd, PollFlags, poll};
use serde::{Deserialize, Serialize};

use super::Control;
use crate::guard::{self, Grade, Place};
use crate::model::{
    Answer, Context, Danger, Failure, Outcome, Prompt, Request, RequestId, Result, Route, Session,
    Time,
};
use crate::state::socket;
use crate::terminal::Processes;

const TICK_MS: u8 = 200;
const PATIENCE: Duration = Duration::from_secs(3);

#[derive(Serialize, Deserialize)]
struct Offer {
    answer: Answer,
    by: String,
}

/// What a particular waiter knows about its request.
pub(super) trait Watch {
    /// Why the wait is over, if it is. Asked at every tick, and again just before an answer is taken.
    fn is_over(&mut self) -> Option<Outcome>;

    /// What to call an answer that is about to be taken.
    fn outcome(&mut self, answer: &Answer) -> Outcome {
        Outcome::Taken(answer.decision())
    }
}

pub(super) enum Waited {
    Answered {
        answer: Answer,
        outcome: Outcome,
        by: String,
    },
    /// The request is still open, for the waiter to close or hand on.
    Over(Outcome),
    /// Someone else has closed it.
    Closed,
}

pub(super) fn danger(command: &str, cwd: &Path) -> Option<Danger> {
    let verdict = guard::judge(command, &Place::at(cwd));
    (verdict.grade >= Grade::Dangerous).then_some(Danger {
        held: verdict.grade == Grade::Catastrophic,
        reason: verdict.reason,
    })
}

impl Control {
    /// A request that is yet to be recorded, with the guard's word on its command.
    pub(super) fn draft(
        &self,
        session: Option<&Session>,
        prompt: Prompt,
        route: Route,
    ) -> Result<Request> {
        let id = RequestId::random()?;
        let cwd = session.map_or_else(
            || std::env::current_dir().unwrap_or_default(),
            |session| session.cwd.clone(),
        );
        let (danger, session) = (
            prompt.command().and_then(|command| danger(command, &cwd)),
            session.map(|s| s.id.clone()),
        );
        Ok(Request {
            group: id.clone(),
            id,
            session,
            cwd,
            created: Time::now(),
            route,
            prompt,
            long: false,
            danger,
            preapproved: false,
        })
    }

    pub(super) fn own_route(&self) -> Result<Route> {
        let this = Processes::default()
            .this()
            .ok_or_else(|| Failure::Failed.because("cannot read the process table"))?;
        Ok(Route::Waiter(this.id))
    }

    /// Records the request and waits on its socket.
    pub(super) fn wait_on(
        &self,
        request: Request,
        watch: &mut dyn Watch,
    ) -> Result<(Request, Waited)> {
        let name = request.id.0.clone();
        let listener = socket::bind(&self.store, &name, |path| UnixListener::bind(path))?;
        let opened = self.store.open_request(request, |request, others| {
            let is_twin = |other: &&Request| {
                let waits = matches!(&other.route, Route::Waiter(process) if !Processes::default().has_ended(process));
                (&other.session, &other.prompt) == (&request.session, &request.prompt)
                    && other.prompt.call.is_some()
                    && waits
            };
            // Which of two identical calls a hook stands for cannot be told, so one answer goes to both.
            request.group = others.iter().find(is_twin).map_or(&request.id, |twin| &twin.group).clone();
            true
        });
        let waited = opened.and_then(|request| {
            let request =
                request.ok_or_else(|| Failure::Failed.because("the request was not recorded"))?;
            let waited = self.listen(&listener, &request, watch);
            Ok((request, waited))
        });
        socket::remove(&self.store, &name);
        waited
    }

    fn listen(&self, listener: &UnixListener, request: &Request, watch: &mut dyn Watch) -> Waited {
        loop {
            let knocked = poll(
                &mut [PollFd::new(listener.as_fd(), PollFlags::POLLIN)],
                TICK_MS,
            ) == Ok(1);
            let caller = knocked
                .then(|| listener.accept().ok())
                .flatten()
                .map(|(stream, _)| stream);
            let offer = caller
                .as_ref()
                .and_then(|stream| socket::receive::<Offer>(stream, PATIENCE).ok());
            if !self.store.is_open(&request.id) {
                return Waited::Closed;
            }
            if let Some(outcome) = watch.is_over() {
                return Waited::Over(outcome);
            }
            let (Some(stream), Some(Offer { answer, by })) = (caller, offer) else {
                continue;
            };
            if request.prompt.ask.check(&answer).is_ok() {
                let outcome = watch.outcome(&answer);
                if !self
                    .store
                    .close_request(request, outcome.clone(), Some(&by))
                {
                    return Waited::Closed;
                }
                let _ = socket::send(&stream, &outcome, PATIENCE);
                return Waited::Answered {
                    answer,
                    outcome,
                    by,
                };
            }
        }
    }

    /// Hands an answer to a request's waiter. An error means that it did not take it.
    pub(super) fn offer(&self, request: &Request, answer: &Answer) -> Result<Outcome> {
        let offer = Offer {
            answer: answer.clone(),
            by: self.caller.to_string(),
        };
        let exchange = || {
            let stream =
                socket::reach(&self.store, &request.id.0, |path| UnixStream::connect(path))?;
            socket::send(&stream, &offer, PATIENCE)?;
            socket::receive(&stream, PATIENCE * 3)
        };
        exchange().context("the process that asked did not take the answer")
    }
}
