//! The files that belong to a front end. None of these reaches a session or a request.

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::bell::Topic;
use super::files::{self, Lock};
use super::format;
use super::store::Store;
use super::table::{Slot, Table};
use crate::model::{Caller, ChatId, Logged, Result};

const DAY: Duration = Duration::from_secs(24 * 3600);

/// What the chat remembers. The records' types are its own.
#[derive(Clone)]
pub struct ChatFiles(Store);

impl ChatFiles {
    pub fn open(root: &Path) -> Result<Self> {
        format::open(root).map(Self)
    }

    /// What the buttons of each message do.
    pub fn offers<T>(&self) -> Table<T> {
        self.0.table("offers")
    }

    /// What each message is about, by chat and message.
    pub fn routes<T>(&self) -> Table<T> {
        self.0.table("routes")
    }

    /// How far the owner has got through each request's questions.
    pub fn progress<T>(&self) -> Table<T> {
        self.0.table("progress")
    }

    /// Has every loop that waits for a turn look again.
    pub fn wake_senders(&self) {
        self.0
            .nudge(&[Topic::Requests, Topic::News, Topic::Overview]);
    }

    pub fn note_progress(&self) {
        self.0.nudge(&[Topic::Requests]);
    }

    pub fn shared_page<T>(&self) -> Slot<T> {
        self.0.slot("shared-page")
    }

    pub fn cards<T>(&self, bot: &str) -> Table<T> {
        self.0.table(&format!("cards-{bot}"))
    }

    pub fn overviews<T>(&self, bot: &str) -> Table<T> {
        self.0.table(&format!("overviews-{bot}"))
    }

    pub fn ledger<T>(&self, bot: &str) -> Slot<T> {
        self.0.slot(&format!("updates-{bot}"))
    }

    pub fn topics<T>(&self, chat: ChatId) -> Slot<T> {
        self.0.slot(&format!("topics{chat}"))
    }

    pub fn passphrase<T>(&self) -> Slot<T> {
        self.0.slot("passphrase")
    }

    pub fn passphrase_offered(&self) -> Slot<bool> {
        self.0.slot("passphrase-offered")
    }

    /// What this caller's next passphrase is for.
    pub fn challenge<T>(&self, caller: &Caller) -> Slot<T> {
        self.0
            .slot(&format!("challenge-{caller}").replace(' ', "-"))
    }

    pub fn misses<T>(&self) -> Slot<T> {
        self.0.slot("misses")
    }

    pub fn lock_passphrase(&self) -> Result<Lock> {
        files::lock(self.0.root(), "passphrase", Duration::from_secs(30))
    }

    pub fn lock_progress(&self) -> Result<Lock> {
        files::lock(self.0.root(), "progress", Duration::from_secs(2))
    }

    pub fn inbox(&self) -> Result<PathBuf> {
        self.0.folder("inbox")
    }

    pub fn log_problem(&self, message: &str) {
        self.0.log_problem(message);
    }

    /// The buttons and the routes that are still `needed` stay, however old.
    pub fn sweep<O, R>(
        &self,
        inbox_days: u32,
        is_offer_needed: impl Fn(&O) -> bool,
        is_route_needed: impl Fn(&R) -> bool,
    ) where
        O: Serialize + DeserializeOwned,
        R: Serialize + DeserializeOwned,
    {
        let (offers, routes) = (self.offers(), self.routes());
        offers.sweep_unless(DAY * 7, 3000, |key| {
            offers.get(key).is_some_and(|offer| is_offer_needed(&offer))
        });
        routes.sweep_unless(DAY * 30, 5000, |key| {
            routes.get(key).is_some_and(|route| is_route_needed(&route))
        });
        self.progress::<()>().sweep(DAY * 2, 500);
        self.0
            .table::<()>("inbox")
            .sweep(DAY * inbox_days.max(1), usize::MAX);
    }
}

#[derive(Clone)]
pub struct ApiFiles(Store);

impl ApiFiles {
    pub fn open(root: &Path) -> Result<Self> {
        format::open(root).map(Self)
    }

    pub fn token(&self) -> Slot<String> {
        self.0.slot("api-token")
    }

    /// `api.json`, which scripts read.
    pub fn address(&self) -> Slot<serde_json::Value> {
        self.0.slot("api")
    }

    pub fn address_path(&self) -> PathBuf {
        self.0.root().join("api.json")
    }

    pub fn lock_server(&self) -> Result<Lock> {
        files::lock(self.0.root(), "http", Duration::from_millis(300))
    }
}

#[derive(Clone)]
pub struct InstallFiles(Store);

impl InstallFiles {
    pub fn open(root: &Path) -> Result<Self> {
        format::open(root).map(Self)
    }

    /// Agents' settings as they were before us.
    pub fn receipts<T>(&self) -> Table<T> {
        self.0.table("receipts")
    }

    pub fn lock(&self) -> Result<Lock> {
        files::lock(self.0.root(), "hooks", Duration::from_secs(5))
    }

    pub fn log_repair(&self, action: String) {
        self.0.log(
            None,
            Logged::Acted {
                action,
                by: Caller::Automatic.to_string(),
            },
        );
    }
}
