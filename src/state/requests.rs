use std::os::unix::net::UnixStream;

use super::bell::Topic;
use super::socket;
use super::store::Store;
use super::table::Table;
use crate::model::{Closing, Logged, Outcome, Request, RequestId, Result, Route, Time, mask, text};

/// Longer text is kept apart, so that listing requests stays cheap while a huge diff waits.
const INLINE_CHARACTERS: usize = 8000;

impl Store {
    pub(super) fn request_table(&self) -> Table<Request> {
        self.table("requests")
    }

    fn long_texts(&self) -> Table<String> {
        self.table("texts")
    }

    /// By the id that users see.
    pub(super) fn closings(&self) -> Table<Closing> {
        self.table("outcomes")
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

    pub fn request(&self, id: &RequestId) -> Option<Request> {
        self.request_table().get(id)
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
            request.prompt.text = text::clip(&request.prompt.text, INLINE_CHARACTERS);
            request.long = true;
        }
        let lock = self.lock_state()?;
        if !admit(&mut request, &self.requests()) {
            self.long_texts().remove(&request.id);
            return Ok(None);
        }
        self.request_table().put(&request.id, &request)?;
        drop(lock);
        self.nudge_about(&request);
        let asked = Logged::Asked {
            request: request.group.clone(),
            kind: request.prompt.ask.kind().into(),
            summary: text::brief(&mask(&request.prompt.described()), 200),
        };
        self.log_about(&request, asked);
        Ok(Some(request))
    }

    /// Changes a request that is still open.
    pub fn update_request(&self, id: &RequestId, change: impl FnOnce(&mut Request)) -> Result<()> {
        let _lock = self.lock_state()?;
        if let Some(mut request) = self.request_table().read(id)? {
            change(&mut request);
            self.request_table().put(id, &request)?;
            self.nudge_about(&request);
        }
        Ok(())
    }

    /// Says whether this call closed it: of all who try, exactly one does.
    pub fn close_request(&self, request: &Request, outcome: Outcome, by: Option<&str>) -> bool {
        // Whoever finds the request gone takes the lock before looking for its outcome.
        let lock = self.lock_state();
        if !self.request_table().remove(&request.id) {
            return false;
        }
        let closed = self.record_closing(&request.group, outcome, by);
        drop(lock);
        self.log_about(request, closed);
        self.long_texts().remove(&request.id);
        if let Route::Waiter(_) = request.route {
            // A connection wakes the waiter, which then finds its request gone.
            let _ = socket::reach(self, &request.id.0, |path| UnixStream::connect(path));
            socket::remove(self, &request.id.0);
        }
        self.nudge(&[Topic::Requests]);
        true
    }

    /// Records how a request ended, or corrects that. Returns the journal's line for it.
    pub fn record_closing(&self, group: &RequestId, outcome: Outcome, by: Option<&str>) -> Logged {
        // The proof of an answer can come before its sender has recorded it as sent.
        let proof = matches!(outcome, Outcome::Sent(_))
            .then(|| self.closings().get(group))
            .flatten();
        let closing = proof.unwrap_or(Closing {
            at: Time::now(),
            outcome,
            by: by.map(|by| by.to_owned().into()),
        });
        let _ = self.closings().swap(group, &closing);
        Logged::Closed {
            request: group.clone(),
            outcome: closing.outcome,
            by: closing.by.map(String::from),
        }
    }

    pub fn closing(&self, group: &RequestId) -> Option<Closing> {
        self.await_writers();
        self.closings().get(group)
    }

    /// A request with no waiter needs the watcher to find its dialog, or to press its keys.
    fn nudge_about(&self, request: &Request) {
        match request.route {
            Route::Waiter(_) => self.nudge(&[Topic::Requests]),
            Route::Keys(_) if request.preapproved => self.nudge(&[Topic::Requests, Topic::Queues]),
            Route::Expected | Route::Keys(_) => self.nudge(&[Topic::Requests, Topic::Sessions]),
        }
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
