use std::os::unix::net::UnixStream;
use std::time::Duration;

use super::{Store, Table, socket};
use crate::model::{Logged, Outcome, Request, RequestId, Result, Route, mask, text};

/// Longer text is kept apart, so that listing requests stays cheap while a huge diff waits.
const INLINE_CHARACTERS: usize = 8000;
const KEYS_ACT_WITHIN: Duration = Duration::from_secs(3);

impl Store {
    fn request_table(&self) -> Table<Request> {
        self.table("requests")
    }

    fn long_texts(&self) -> Table<String> {
        self.table("texts")
    }

    /// Oldest first.
    pub fn requests(&self) -> Vec<Request> {
        let mut requests = self.request_table().all();
        requests.sort_by_key(|request| request.created);
        requests
    }

    pub fn is_open(&self, id: &RequestId) -> bool {
        self.request_table().has(id)
    }

    pub fn whole_text(&self, request: &Request) -> Option<String> {
        if request.long {
            self.long_texts().get(&request.id)
        } else {
            Some(request.prompt.text.clone())
        }
    }

    /// Records a request, unless `admit`, which sees the others under the lock, says no.
    pub fn open_request(
        &self,
        mut request: Request,
        admit: impl FnOnce(&mut Request, &[Request]) -> bool,
    ) -> Result<Option<Request>> {
        if request.prompt.text.chars().nth(INLINE_CHARACTERS).is_some() {
            self.long_texts().put(&request.id, &request.prompt.text)?;
            (request.prompt.text, request.long) =
                (text::clip(&request.prompt.text, INLINE_CHARACTERS), true);
        }
        let lock = self.lock()?;
        if !admit(&mut request, &self.requests()) {
            self.long_texts().remove(&request.id);
            return Ok(None);
        }
        self.request_table().put(&request.id, &request)?;
        drop(lock);
        self.nudge();
        let summary = text::brief(&mask(&request.prompt.described()), 200);
        let asked = Logged::Asked {
            request: request.group.clone(),
            kind: request.prompt.ask.kind().into(),
            summary,
        };
        self.log_about(&request, asked);
        Ok(Some(request))
    }

    /// Changes a request that is still open.
    pub fn update_request(&self, id: &RequestId, change: impl FnOnce(&mut Request)) -> Result<()> {
        let _lock = self.lock()?;
        if let Some(mut request) = self.request_table().get(id) {
            change(&mut request);
            self.request_table().put(id, &request)?;
            self.nudge();
        }
        Ok(())
    }

    /// Whether this call closed it: of all who try, exactly one does.
    pub fn close_request(&self, request: &Request, outcome: Outcome, by: Option<&str>) -> bool {
        // Whoever finds the request gone takes the lock before looking for its outcome.
        let lock = self.lock();
        if !self.request_table().remove(&request.id) {
            return false;
        }
        // To the agent, keys that we pressed just now are like any at the desk.
        let keyed = request
            .session
            .as_ref()
            .filter(|_| outcome == Outcome::AtDesk)
            .and_then(|id| self.session(id)?.keyed);
        let (outcome, by) =
            match keyed.filter(|(at, _)| *at >= request.created && at.is_within(KEYS_ACT_WITHIN)) {
                Some((_, by)) => (Outcome::ByKeys, Some(by)),
                None => (outcome, by.map(str::to_owned)),
            };
        self.log_about(
            request,
            Logged::Closed {
                request: request.group.clone(),
                outcome,
                by,
            },
        );
        drop(lock);
        self.long_texts().remove(&request.id);
        if let Route::Waiter(_) = request.route {
            // A connection wakes the waiter, which then finds its request gone.
            let _ = socket::reach(self, &request.id.0, |path| UnixStream::connect(path));
            socket::remove(self, &request.id.0);
        }
        self.nudge();
        true
    }

    /// The outcome of a request that has just been found closed.
    pub fn settled_outcome(&self, group: &RequestId) -> Option<(Outcome, Option<String>)> {
        drop(self.lock());
        self.outcome(group)
    }

    fn log_about(&self, request: &Request, what: Logged) {
        self.log(
            request
                .session
                .as_ref()
                .and_then(|id| self.session(id))
                .as_ref(),
            what,
        );
    }
}
