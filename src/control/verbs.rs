//! `Machine`, for this machine.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::PoisonError;
use std::time::Duration;

use super::local::Local;
use super::machine::Machine;
use super::views::{
    Account, Attachment, Due, Event, EventKey, Extent, Inspection, NewTab, NewsEvent, Opened, Plan,
    Preference, Query, ReceiptEvent, Run, Sending, Source, Standing, Survey, Until, UsageWindow,
    View, Waited, Waiting, Workspace,
};
use super::{
    anchor, answer, ask, callers, files, limits, look, observe, queue, requests, secrets, send,
    survey, tab, target, wait,
};
use crate::config::{self, Config};
use crate::model::{
    Aim, Answer, Closing, Consent, Entry, Expect, Failure, Masking, Notice, Outcome, Ran, Request,
    RequestId, Result, Right, Sent, Session, SessionId, Stopped, Text, Ticket, Time,
};
use crate::state::{LockName, Table, Topic};
use crate::terminal::Depth;

impl Machine for Local {
    fn settings(&self) -> Config {
        Config::clone(&self.config)
    }

    fn standing(&self) -> Standing {
        Standing {
            away: self.store.is_away(),
            poller: self.store.poller(),
            is_in_touch: self.store.is_in_touch(),
            disk_problem: self.store.disk_problem(),
        }
    }

    fn journal(&self, count: &usize) -> Vec<Entry> {
        self.store.journal(*count)
    }

    fn may(&self, right: &Right) -> Result<()> {
        self.require(*right, None)
    }

    fn set_away(&self, away: &bool) -> Result<()> {
        self.require(Right::Configure, None)?;
        self.store.set_away(*away)?;
        self.log(
            None,
            if *away {
                "turned away on"
            } else {
                "turned away off"
            },
        );
        Ok(())
    }

    fn set_setting(&self, key: &str, value: &str) -> Result<Config> {
        self.require(Right::Configure, None)?;
        let value = value
            .parse()
            .map_err(|_| Failure::Usage.because(format!("the value for `{key}` is not TOML")))?;
        let _lock = self
            .store
            .lock(LockName::Settings, Duration::from_secs(5))?;
        config::set(&self.paths.config, key, value)?;
        self.log(None, format!("set {key}"));
        self.store.nudge(&[Topic::Overview, Topic::Requests]);
        Config::load(&self.paths.config)
    }

    fn list(&self) -> Result<Survey> {
        observe::list(self)
    }

    fn survey(&self) -> Result<Survey> {
        survey::survey(self)
    }

    fn watched(&self) -> Option<Vec<Session>> {
        self.watch
            .sessions
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .clone()
    }

    fn find(&self, target: &str) -> Result<Session> {
        target::find(self, target)
    }

    fn session(&self, id: &SessionId) -> Option<Session> {
        self.store.session_or_ended(id)
    }

    fn enclosing_agent(&self, pid: &i32) -> Option<SessionId> {
        callers::enclosing_agent(self, *pid).map(|(id, _)| id)
    }

    fn inspect(&self, id: &SessionId) -> Result<Inspection> {
        let scene = observe::one(self, id)?;
        let input = scene.input().cloned().unwrap_or_default();
        let options = scene
            .dialog()
            .iter()
            .flat_map(|dialog| &dialog.choices)
            .map(|choice| choice.label.clone())
            .collect();
        let screen = scene.session.pane.is_some().then_some(scene.screen);
        Ok(Inspection {
            session: scene.session,
            screen,
            draft: input.draft,
            suggestion: input.suggestion,
            options,
        })
    }

    fn awaits_input(&self, session: &Session) -> bool {
        wait::awaits_input(session)
    }

    fn screen(&self, id: &SessionId, extent: &Extent) -> Result<View> {
        let depth = if let Extent::Lines(count) = extent {
            Depth::Lines(*count)
        } else {
            Depth::Screen
        };
        let capture = look::capture(self, id, depth)?;
        let view = match extent {
            Extent::Lines(count) => {
                let mut screen = capture.screen;
                screen
                    .rows
                    .drain(..screen.rows.len().saturating_sub(*count));
                View {
                    reply: capture.session.conversation(),
                    keys: Expect::Unseen,
                    session: capture.session,
                    screen,
                }
            }
            Extent::Peek | Extent::Screen => {
                let scene = look::scene_of(self, capture);
                View {
                    reply: scene.aim(),
                    keys: Expect::Sight(scene.sight()),
                    session: scene.session,
                    screen: scene.screen,
                }
            }
        };
        if !matches!(extent, Extent::Peek) {
            observe::mark_seen(self, view.session.clone());
        }
        Ok(view)
    }

    fn wait(&self, id: &SessionId, until: &Until, patience: &Duration) -> Result<Waited> {
        wait::wait(self, id, until, *patience)
    }

    fn send(&self, aim: &Aim, sending: &Sending) -> Result<Sent> {
        send::send(self, aim, sending)
    }

    fn run(&self, aim: &Aim, run: &Run) -> Result<Ran> {
        send::run_command(self, aim, run)
    }

    fn enqueue(&self, aim: &Aim, text: &Text, ticket: &Ticket) -> Result<Option<Sent>> {
        queue::enqueue(self, aim, text, ticket)
    }

    fn stop(&self, aim: &Aim) -> Result<Stopped> {
        send::stop(self, aim)
    }

    fn waiting(&self) -> Vec<Waiting> {
        requests::waiting(self)
            .into_iter()
            .map(|request| self.with_session(request))
            .collect()
    }

    fn request(&self, id: &str) -> Result<Waiting> {
        requests::find(self, id).map(|request| self.with_session(request))
    }

    fn whole_text(&self, request: &Request) -> Option<String> {
        self.store.whole_text(request)
    }

    fn card_due(&self, request: &Request) -> Due {
        requests::card_due(self, request)
    }

    fn answer(&self, id: &RequestId, answer: &Answer, consent: &Consent) -> Result<Outcome> {
        answer::answer(self, &requests::find(self, &id.0)?, answer, *consent)
    }

    fn closing(&self, id: &RequestId) -> Option<Closing> {
        self.store.closing(id)
    }

    fn ask(&self, query: &Query) -> Result<Answer> {
        ask::ask(self, query)
    }

    fn notify(&self, text: &str, file: &Option<PathBuf>) -> Result<()> {
        files::notify(self, text, file.as_deref())
    }

    fn templates(&self) -> BTreeMap<String, String> {
        tab::templates(self)
    }

    fn agent_names(&self) -> Vec<String> {
        self.agents
            .all()
            .map(|agent| agent.name().to_owned())
            .collect()
    }

    fn workspaces(&self) -> Vec<Workspace> {
        tab::workspaces(self)
    }

    fn project_root(&self, session: &Session) -> PathBuf {
        self.config.project_root(&session.cwd)
    }

    fn open(&self, tab: &NewTab) -> Result<Opened> {
        tab::open(self, tab)
    }

    fn focus(&self, id: &SessionId) -> Result<()> {
        tab::focus(self, id)
    }

    fn close(&self, aim: &Aim) -> Result<()> {
        tab::close(self, aim)
    }

    fn prefer(&self, id: &SessionId, preference: &Preference) -> Result<()> {
        tab::prefer(self, id, preference)
    }

    fn fetch(&self, id: &SessionId, path: &Path, consent: &Consent) -> Result<Attachment> {
        files::fetch(self, id, path, *consent)
    }

    fn diff(&self, id: &SessionId) -> Result<String> {
        files::diff(self, id)
    }

    fn enclosures(&self, notice: &Notice) -> Vec<PathBuf> {
        files::enclosures(self, notice)
    }

    fn enclosure(&self, notice: &Notice, path: &Path) -> Result<Attachment> {
        files::enclosure(self, notice, path)
    }

    fn mask(&self, source: &Source, text: &str, masking: &Masking) -> String {
        secrets::mask(self, source, text, *masking)
    }

    fn accounts(&self) -> Vec<Account> {
        let watched = self
            .watch
            .sessions
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        let stalled = watched
            .iter()
            .flatten()
            .filter(|session| session.turn.stall().is_some());
        limits::accounts(
            self,
            stalled.filter_map(|session| self.store.session(&session.id)),
        )
    }

    fn usage_window(&self) -> UsageWindow {
        anchor::window(self)
    }

    fn anchor(&self) -> Result<(Plan, Time)> {
        anchor::anchor(self)
    }

    fn events(&self, topic: &Topic) -> Vec<EventKey> {
        match topic {
            Topic::News => self
                .store
                .notices()
                .keys()
                .into_iter()
                .map(EventKey::News)
                .collect(),
            Topic::Receipts => self
                .store
                .receipts()
                .keys()
                .into_iter()
                .map(EventKey::Receipt)
                .collect(),
            _ => Vec::new(),
        }
    }

    fn news(&self, key: &EventKey) -> Option<NewsEvent> {
        let EventKey::News(name) = key else {
            return None;
        };
        let notice = event(&self.store.notices(), name)?;
        self.store.await_writers();
        let session = notice
            .session
            .as_ref()
            .and_then(|id| self.store.session_or_ended(id));
        Some(Event {
            key: key.clone(),
            session,
            what: notice,
        })
    }

    fn receipt(&self, key: &EventKey) -> Option<ReceiptEvent> {
        let EventKey::Receipt(name) = key else {
            return None;
        };
        let receipt = event(&self.store.receipts(), name)?;
        Some(Event {
            key: key.clone(),
            session: self.store.session_or_ended(&receipt.session),
            what: receipt,
        })
    }

    fn acknowledge(&self, key: &EventKey) -> bool {
        match key {
            EventKey::News(key) => self.store.remove_notice(key),
            EventKey::Receipt(key) => {
                self.store.receipts().remove(key) || !self.store.receipts().has(key)
            }
        }
    }

    fn announce(&self, notice: &Notice) -> Result<()> {
        self.store.notify(notice)
    }

    fn await_change(&self, topic: &Topic, seen: &u64, patience: &Duration) -> u64 {
        self.watch.bells.wait(*topic, *seen, *patience)
    }
}

impl Local {
    fn with_session(&self, request: Request) -> Waiting {
        Waiting {
            session: request
                .session
                .as_ref()
                .and_then(|id| self.store.session_or_ended(id)),
            request,
        }
    }
}

/// One that is damaged has been kept and logged, and makes way.
fn event<T: serde::Serialize + serde::de::DeserializeOwned>(
    table: &Table<T>,
    name: &str,
) -> Option<T> {
    let event = table.read(name).ok()?;
    if event.is_none() {
        table.remove(name);
    }
    event
}
