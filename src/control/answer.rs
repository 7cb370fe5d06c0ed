//! Answers a request, through its waiter or by keys.

use std::time::Duration;

use super::{Consent, Control, Right, Text};
use crate::model::{
    Answer, Ask, Choice, Dialog, Digest, Error, Failure, Key, Meaning, Outcome, Request, RequestId, Result, Route,
    Session, State, Time, text,
};

/// A key that arrives as a dialog appears is ignored.
const TO_LISTEN: Duration = Duration::from_millis(300);
const TO_REACT: Duration = Duration::from_secs(2);

impl Control {
    /// The requests that a person can answer now, oldest first, identical ones once.
    pub fn waiting(&self) -> Vec<Request> {
        let mut seen = std::collections::HashSet::new();
        let mut requests = self.open_requests();
        requests.retain(|request| request.route != Route::Expected && seen.insert(request.group.clone()));
        requests
    }

    /// By its id, or a prefix of it.
    pub fn request(&self, id: &str) -> Result<Request> {
        let mut requests = self.open_requests();
        requests.retain(|request| !id.is_empty() && request.group.0.starts_with(id));
        match &requests[..] {
            [] => Err(self.too_late(&RequestId(id.into()))),
            [first, others @ ..] if others.iter().all(|other| other.group == first.group) => Ok(first.clone()),
            _ => Failure::NotFound.err(format!("`{id}` matches several requests; give more of the id")),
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
        let session = request.session.as_ref().and_then(|id| self.store.session(id));
        let ask = &request.prompt.ask;
        self.may(
            if ask.state() == State::Question { Right::AnswerQuestion } else { Right::Approve },
            session.as_ref(),
        )?;
        ask.check(answer)?;
        if let Some(danger) = request.danger.as_ref().filter(|danger| danger.held && !refuses(ask, answer)) {
            self.release(session.as_ref(), &request.prompt.text, &danger.reason, consent)?;
        }
        match (&request.route, session) {
            (Route::Waiter(_), _) => self.answer_waiters(request, answer),
            (Route::Keys(fingerprint), Some(session)) => self.answer_by_keys(&session, request, fingerprint, answer),
            (Route::Expected, Some(_)) => {
                Failure::Refused.err("its dialog is not on screen yet; try again in a moment")
            }
            (_, None) => Err(self.too_late(&request.group)),
        }
    }

    fn answer_waiters(&self, request: &Request, answer: &Answer) -> Result<Outcome> {
        let twins: Vec<Request> =
            self.store.requests().into_iter().filter(|twin| twin.group == request.group).collect();
        // The oldest decides between rival answers, so that twins never get different ones.
        let Some((first, others)) = twins.split_first() else { return Err(self.too_late(&request.group)) };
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
        let hands = Hands { control: self, session, fingerprint };
        if !self.store.is_open(&request.id) || hands.dialog()?.is_none() {
            self.store.close_request(request, Outcome::AtDesk, None);
            return Err(self.too_late(&request.group));
        }
        let (last, feedback) = hands.give(&request.prompt.ask, answer)?;
        let (decision, by) = (answer.decision(), self.caller.to_string());
        // A ticked box or an opened field leaves the dialog waiting.
        let stays = matches!(request.prompt.ask, Ask::Dialog { .. })
            && last.is_some_and(|choice| {
                choice.ticked.is_some() || choice.meaning == Meaning::Expand || choice.label == "Next"
            });
        let gone = || Ok(hands.dialog().map_or(true, |dialog| dialog.is_none()).then_some(()));
        let outcome = if !stays && self.retry(TO_REACT, gone)?.is_some() {
            Outcome::Taken(decision)
        } else {
            Outcome::Sent(decision)
        };
        if !stays {
            self.store.close_request(request, outcome.clone(), Some(&by));
        }
        drop(lock);
        let _ = self.observe_one(session);
        // Refusing by keys ends the turn, so what to do instead is the next prompt.
        if let Some(words) = feedback {
            self.send(session, &Text::prose(&words))
                .map_err(|error| error.kind.because(format!("denied, but your words were not sent: {error}")))?;
        }
        Ok(outcome)
    }
}

fn refuses(ask: &Ask, answer: &Answer) -> bool {
    match (ask, answer) {
        (_, Answer::Deny(_)) => true,
        (Ask::Dialog { choices, .. }, Answer::Picks(picks)) => {
            let denies =
                |label: &String| choices.iter().any(|choice| choice.label == *label && choice.meaning == Meaning::Deny);
            picks.iter().flat_map(|pick| &pick.labels).all(denies)
        }
        _ => false,
    }
}

/// Presses keys in one dialog, and looks again before each that could pick something.
pub(super) struct Hands<'a> {
    pub control: &'a Control,
    pub session: &'a Session,
    pub fingerprint: &'a Digest,
}

impl Hands<'_> {
    fn dialog(&self) -> Result<Option<Dialog>> {
        let look = self.control.glance(self.session)?;
        let dialog = self.control.agents.of(self.session).and_then(|agent| look.read(agent).dialog);
        Ok(dialog.filter(|dialog| dialog.fingerprint() == *self.fingerprint))
    }

    fn open_dialog(&self) -> Result<Dialog> {
        match self.dialog()? {
            None => Failure::Refused.err("the dialog has changed; nothing more was pressed"),
            Some(dialog) if dialog.behind_draft => {
                Failure::Refused.err("a draft in the input box would get the keys; send or clear it first")
            }
            Some(dialog) => Ok(dialog),
        }
    }

    fn press(&self, keys: &[Key]) -> Result<()> {
        let pane = self.session.pane.as_ref().ok_or_else(|| Failure::Refused.because("the session has no terminal"))?;
        for (index, key) in keys.iter().enumerate() {
            // Some agents read keys that arrive together as pasted text.
            std::thread::sleep(Duration::from_millis(if index == 0 { 0 } else { 60 }));
            self.control.backend(pane).press(pane, &[*key])?;
        }
        Ok(())
    }

    /// Moves to the choice one step at a time, and picks it only once the screen shows that it is there.
    pub fn pick(&self, wanted: &str, is_wanted: impl Fn(&Choice) -> bool, toggle: bool) -> Result<Choice> {
        for _ in 0..100 {
            let dialog = self.open_dialog()?;
            let found: Vec<&Choice> = dialog.choices.iter().filter(|choice| is_wanted(choice)).collect();
            let (keys, done) = match (&found[..], dialog.meaning(Meaning::Expand)) {
                ([choice], _) if choice.ticked == Some(true) && !toggle => return Ok((*choice).clone()),
                ([choice], _) if choice.keys.len() > 1 && choice.keys[0].is_arrow() => (&choice.keys[..1], None),
                ([choice], _) => (&choice.keys[..], (toggle || choice.ticked.is_none()).then_some(*choice)),
                ([], Some(expand)) => (&expand.keys[..], None),
                ([], None) => return Failure::Refused.err(format!("the dialog does not offer {wanted}")),
                _ => return Failure::Refused.err(format!("the dialog offers {wanted} more than once; use the keys")),
            };
            self.press(keys)?;
            let changed = || Ok((self.dialog()?.as_ref() != Some(&dialog)).then_some(()));
            let reacted = done.is_some_and(|choice| choice.meaning == Meaning::FreeText)
                || self.control.retry(TO_REACT, changed)?.is_some();
            match done {
                Some(choice) => return Ok(choice.clone()),
                None if !reacted => break,
                None => {}
            }
        }
        Failure::Failed.err("the dialog did not react to the keys")
    }

    fn pick_meaning(&self, wanted: &str, meaning: Meaning) -> Result<Choice> {
        self.pick(wanted, |choice| choice.meaning == meaning, false)
    }

    fn write(&self, words: &str) -> Result<()> {
        self.pick_meaning("an answer in words", Meaning::FreeText)?;
        std::thread::sleep(Duration::from_millis(150));
        self.open_dialog()?;
        if let Some(pane) = &self.session.pane {
            self.control.backend(pane).paste(pane, &text::flow(&text::typable(words)), true)?;
        }
        std::thread::sleep(Duration::from_millis(200));
        self.open_dialog()?;
        self.press(&[Key::Enter])
    }

    /// Returns the last choice picked, and any words that are still to be said.
    fn give(&self, ask: &Ask, answer: &Answer) -> Result<(Option<Choice>, Option<String>)> {
        let dialog = self.open_dialog()?;
        let (takes_words, on_screen) = (dialog.meaning(Meaning::FreeText).is_some(), matches!(ask, Ask::Dialog { .. }));
        let mut last = None;
        match answer {
            Answer::Allow if *ask == Ask::Confirm => _ = self.pick_meaning("yes", Meaning::Submit)?,
            Answer::Allow => _ = self.pick_meaning("allowing it once", Meaning::Allow)?,
            Answer::AllowSession => _ = self.pick_meaning("allowing it for the session", Meaning::AllowSession)?,
            Answer::Deny(Some(words)) if takes_words && ask.state() == State::Permission => self.write(words)?,
            // Escape confirms in some menus, so there it is never pressed for a "no".
            Answer::Deny(words) if dialog.meaning(Meaning::Deny).is_none() && ask.state() != State::Menu => {
                return self.press(&[Key::Escape]).map(|()| (None, words.clone()));
            }
            Answer::Deny(words) => {
                return self.pick_meaning("a plain no", Meaning::Deny).map(|_| (None, words.clone()));
            }
            Answer::Picks(picks) => {
                for pick in picks {
                    for label in &pick.labels {
                        last = Some(self.pick(&format!("“{label}”"), |choice| choice.label == *label, on_screen)?);
                    }
                    pick.words.as_deref().map(|words| self.write(words)).transpose()?;
                    if !on_screen {
                        self.pick_meaning("a next field", Meaning::Submit)?;
                    }
                }
                if !on_screen {
                    self.pick_meaning("sending the form", Meaning::Submit)?;
                }
            }
        }
        let _ = self.control.store.update_session(&self.session.id, |session| session.answered = Some(Time::now()));
        Ok((last, None))
    }
}
