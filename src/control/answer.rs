//! Answers a request, through its waiter or by keys.

use std::time::Duration;

use super::hands::{Hands, TO_REACT};
use super::{Consent, Control, Right, Text};
use crate::model::{
    Answer, Ask, Digest, Error, Failure, Meaning, Outcome, Request, RequestId, Result, Route,
    Session, State, text,
};

/// A key that arrives as a dialog appears is ignored.
const TO_LISTEN: Duration = Duration::from_millis(300);

impl Control {
    /// The requests that a person can answer now, oldest first, identical ones once.
    pub fn waiting(&self) -> Vec<Request> {
        let mut seen = std::collections::HashSet::new();
        let mut requests = self.open_requests();
        requests.retain(|request| {
            request.route != Route::Expected && seen.insert(request.group.clone())
        });
        requests
    }

    /// By its id, or a prefix of it.
    pub fn request(&self, id: &str) -> Result<Request> {
        let mut requests = self.open_requests();
        requests.retain(|request| !id.is_empty() && request.group.0.starts_with(id));
        match &requests[..] {
            [] => Err(self.too_late(&RequestId(id.into()))),
            [first, others @ ..] if others.iter().all(|other| other.group == first.group) => {
                Ok(first.clone())
            }
            _ => Failure::NotFound.err(format!(
                "`{id}` matches several requests; give more of the id"
            )),
        }
    }

    fn too_late(&self, id: &RequestId) -> Error {
        Failure::NotFound.because(match self.store.settled_outcome(id) {
            Some((outcome, Some(by))) => format!("too late: {outcome} ({by})"),
            Some((outcome, None)) => format!("too late: {outcome}"),
            None => format!("no request `{}` is waiting", text::brief(&id.0, 40)),
        })
    }

    pub fn answer(&self, request: &Request, answer: &Answer, consent: Consent) -> Result<Outcome> {
        let session = request
            .session
            .as_ref()
            .and_then(|id| self.store.session(id));
        let ask = &request.prompt.ask;
        self.may(
            if ask.state() == State::Question {
                Right::AnswerQuestion
            } else {
                Right::Approve
            },
            session.as_ref(),
        )?;
        ask.check(answer)?;
        if let Some(danger) = request
            .danger
            .as_ref()
            .filter(|danger| danger.held && !refuses(ask, answer))
        {
            self.release(
                session.as_ref(),
                &request.prompt.text,
                &danger.reason,
                consent,
            )?;
        }
        match (&request.route, session) {
            (Route::Waiter(_), _) => self.answer_waiters(request, answer),
            (Route::Keys(fingerprint), Some(session)) => {
                self.answer_by_keys(&session, request, fingerprint, answer)
            }
            (Route::Expected, Some(_)) => {
                Failure::Refused.err("its dialog is not on screen yet; try again in a moment")
            }
            (_, None) => Err(self.too_late(&request.group)),
        }
    }

    fn answer_waiters(&self, request: &Request, answer: &Answer) -> Result<Outcome> {
        let twins: Vec<Request> = self
            .store
            .requests()
            .into_iter()
            .filter(|twin| twin.group == request.group)
            .collect();
        // The oldest decides between rival answers, so that twins never get different ones.
        let Some((first, others)) = twins.split_first() else {
            return Err(self.too_late(&request.group));
        };
        let outcome = self.offer(first, answer).map_err(|error| {
            let closed = || Ok((!self.store.is_open(&first.id)).then_some(()));
            if self.retry(Duration::from_millis(200), closed) == Ok(None) {
                error
            } else {
                self.too_late(&request.group)
            }
        })?;
        others.iter().for_each(|twin| _ = self.offer(twin, answer));
        Ok(outcome)
    }

    fn answer_by_keys(
        &self,
        session: &Session,
        request: &Request,
        fingerprint: &Digest,
        answer: &Answer,
    ) -> Result<Outcome> {
        std::thread::sleep(TO_LISTEN.saturating_sub(request.created.elapsed()));
        let lock = self.lock_pane(session)?;
        let hands = Hands {
            control: self,
            session,
            fingerprint,
        };
        if !self.store.is_open(&request.id) || hands.dialog()?.is_none() {
            self.store.close_request(request, Outcome::AtDesk, None);
            return Err(self.too_late(&request.group));
        }
        let (last, feedback) = hands.give(&request.prompt.ask, answer)?;
        let (decision, by) = (answer.decision(), self.caller.to_string());
        // A ticked box or an opened field leaves the dialog waiting.
        let stays = matches!(request.prompt.ask, Ask::Dialog { .. })
            && last.is_some_and(|choice| {
                choice.ticked.is_some()
                    || choice.meaning == Meaning::Expand
                    || choice.label == "Next"
            });
        let gone = || {
            Ok(hands
                .dialog()
                .map_or(true, |dialog| dialog.is_none())
                .then_some(()))
        };
        let outcome = if !stays && self.retry(TO_REACT, gone)?.is_some() {
            Outcome::Taken(decision)
        } else {
            Outcome::Sent(decision)
        };
        if !stays {
            self.store
                .close_request(request, outcome.clone(), Some(&by));
        }
        drop(lock);
        let _ = self.observe_one(session);
        // Refusing by keys ends the turn, so what to do instead is the next prompt.
        if let Some(words) = feedback {
            self.send(session, &Text::prose(&words)).map_err(|error| {
                error
                    .kind
                    .because(format!("denied, but your words were not sent: {error}"))
            })?;
        }
        Ok(outcome)
    }
}

fn refuses(ask: &Ask, answer: &Answer) -> bool {
    match (ask, answer) {
        (_, Answer::Deny(_)) => true,
        (Ask::Dialog { choices, .. }, Answer::Picks(picks)) => {
            let denies = |label: &String| {
                choices
                    .iter()
                    .any(|choice| choice.label == *label && choice.meaning == Meaning::Deny)
            };
            picks.iter().flat_map(|pick| &pick.labels).all(denies)
        }
        _ => false,
    }
}
