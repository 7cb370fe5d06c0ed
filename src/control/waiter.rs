//! A request belongs to the process that waits for it, which takes the first valid answer.
//!
//! An answer is offered, and acts only once its sender has heard that the waiter is ready and has
//! confirmed it. So one that was reported as failed cannot act later, from a waiter that was
//! suspended.

use std::os::fd::AsFd;
use std::os::unix::net::{UnixListener, UnixStream};
use std::time::Duration;

use nix::poll::{PollFd, PollFlags, poll};
use serde::{Deserialize, Serialize};

use super::local::Local;
use crate::model::{Answer, Context, Failure, Outcome, Request, Result, Route};
use crate::state::socket;
use crate::terminal::Processes;

const TICK_MS: u8 = 200;
const PATIENCE: Duration = Duration::from_secs(3);

#[derive(Serialize, Deserialize)]
struct Offer {
    answer: Answer,
    by: String,
}

#[derive(Serialize, Deserialize)]
struct Ready;

#[derive(Serialize, Deserialize)]
struct Confirmed;

/// What a particular waiter knows about its request.
pub trait Watch {
    /// Why the wait is over, if it is. Asked at every tick, and again just before an answer is taken.
    fn is_over(&mut self) -> Option<Outcome>;

    /// What to call an answer that is about to be taken.
    fn outcome(&self, answer: &Answer) -> Outcome {
        Outcome::Taken(answer.decision())
    }
}

pub enum Waited {
    Answered {
        answer: Answer,
        by: String,
    },
    /// The request is still open, for the waiter to close or hand on.
    Over(Outcome),
    /// Someone else has closed it.
    Closed,
}

pub fn own_route() -> Result<Route> {
    let this = Processes::default()
        .this()
        .ok_or_else(|| Failure::Failed.because("cannot read the process table"))?;
    Ok(Route::Waiter(this.id))
}

/// Records the request and waits on its socket.
pub fn wait_on(
    local: &Local,
    request: Request,
    watch: &mut dyn Watch,
) -> Result<(Request, Waited)> {
    let name = request.id.0.clone();
    let listener = socket::bind(&local.store, &name, |path| UnixListener::bind(path))?;
    let waited = local
        .store
        .open_request(request, join_twin)
        .and_then(|request| {
            let request =
                request.ok_or_else(|| Failure::Failed.because("the request was not recorded"))?;
            let waited = listen(local, &listener, &request, watch);
            Ok((request, waited))
        });
    socket::remove(&local.store, &name);
    waited
}

/// Which of two identical calls a hook stands for cannot be told, so one answer goes to both.
fn join_twin(request: &mut Request, others: &[Request]) -> bool {
    let is_twin = |other: &&Request| {
        let waits = matches!(&other.route, Route::Waiter(process) if !Processes::default().has_ended(process));
        other.session == request.session
            && other.prompt == request.prompt
            && other.cwd == request.cwd
            && other.prompt.call.is_some()
            && waits
    };
    if let Some(twin) = others.iter().find(is_twin) {
        request.group = twin.group.clone();
    }
    true
}

fn listen(
    local: &Local,
    listener: &UnixListener,
    request: &Request,
    watch: &mut dyn Watch,
) -> Waited {
    // What was true before the request was recorded has rung no bell.
    if let Some(outcome) = watch.is_over() {
        return Waited::Over(outcome);
    }
    loop {
        let is_knocking = poll(
            &mut [PollFd::new(listener.as_fd(), PollFlags::POLLIN)],
            TICK_MS,
        ) == Ok(1);
        let caller = is_knocking
            .then(|| listener.accept().ok())
            .flatten()
            .map(|(stream, _)| stream);
        let offer = caller
            .as_ref()
            .and_then(|stream| socket::receive::<Offer>(stream, PATIENCE).ok());
        if !local.store.is_open(&request.id) {
            return Waited::Closed;
        }
        if let Some(outcome) = watch.is_over() {
            return Waited::Over(outcome);
        }
        let (Some(stream), Some(Offer { answer, by })) = (caller, offer) else {
            continue;
        };
        if request.prompt.ask.check(&answer).is_err() || !is_confirmed(&stream) {
            continue;
        }
        let outcome = watch.outcome(&answer);
        if !local
            .store
            .close_request(request, outcome.clone(), Some(&by))
        {
            return Waited::Closed;
        }
        let _ = socket::send(&stream, &outcome, PATIENCE);
        return Waited::Answered { answer, by };
    }
}

fn is_confirmed(stream: &UnixStream) -> bool {
    socket::send(stream, &Ready, PATIENCE).is_ok()
        && socket::receive::<Confirmed>(stream, PATIENCE).is_ok()
}

/// Hands an answer to a request's waiter. An error means that it has not taken it, and never will.
pub fn offer(local: &Local, request: &Request, answer: &Answer) -> Result<Outcome> {
    let offer = Offer {
        answer: answer.clone(),
        by: local.caller.to_string(),
    };
    let hand_over = || {
        let stream = socket::reach(&local.store, &request.id.0, |path| {
            UnixStream::connect(path)
        })?;
        socket::send(&stream, &offer, PATIENCE)?;
        socket::receive::<Ready>(&stream, PATIENCE)?;
        socket::send(&stream, &Confirmed, PATIENCE)?;
        std::io::Result::Ok(stream)
    };
    let stream = hand_over().context("the process that asked did not take the answer")?;
    match socket::receive(&stream, PATIENCE) {
        Ok(outcome) => Ok(outcome),
        Err(_) => match local.store.closing(&request.group) {
            Some(closing) if closing.by != Some(offer.by.into()) => {
                Failure::NotFound.err(format!("too late: {}", closing.outcome))
            }
            _ => Ok(Outcome::Sent(answer.decision())),
        },
    }
}
