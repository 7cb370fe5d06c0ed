//! All that a front end can ask of a machine.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::views::{
    Account, Attachment, Due, EventKey, Extent, Inspection, NewTab, NewsEvent, Opened, Plan,
    Preference, Query, ReceiptEvent, Run, Sending, Source, Standing, Survey, Until, UsageWindow,
    View, Waited, Waiting, Workspace,
};
use crate::clock::Cancel;
use crate::config::Config;
use crate::model::{
    Aim, Answer, Caller, Closing, Consent, Entry, Masking, Notice, Outcome, Ran, Request,
    RequestId, Result, Right, Sent, Session, SessionId, Stopped, Text, Ticket, Time,
};
use crate::state::Topic;

/// Declares the trait, and has the compiler check that every argument and result can cross a link.
macro_rules! verbs {
    ($($(#[$doc:meta])* fn $verb:ident(&self $(, $argument:ident: &$kind:ty)*) -> $result:ty;)*) => {
        /// It acts for one caller, who is never an argument.
        pub trait Machine: Send + Sync {
            $($(#[$doc])* fn $verb(&self $(, $argument: &$kind)*) -> $result;)*
        }

        const _: fn() = || {
            fn crosses<T: Serialize + DeserializeOwned>() {}
            $($(crosses::<<$kind as ToOwned>::Owned>();)* crosses::<$result>();)*
        };
    };
}

verbs! {
    fn settings(&self) -> Config;
    fn standing(&self) -> Standing;
    fn journal(&self, count: &usize) -> Vec<Entry>;
    /// For work that a front end does itself, such as installing hooks.
    fn may(&self, right: &Right) -> Result<()>;
    fn set_away(&self, away: &bool) -> Result<()>;
    /// `value` is TOML. Returns the settings that result, which the next connection has.
    fn set_setting(&self, key: &str, value: &str) -> Result<Config>;

    /// Every session in its present state, those that need a person first.
    fn list(&self) -> Result<Survey>;
    /// As `list`, by number, and with no screen read.
    fn survey(&self) -> Result<Survey>;
    /// As `ac-poll` last saw them, once it has.
    fn watched(&self) -> Option<Vec<Session>>;
    fn find(&self, target: &str) -> Result<Session>;
    /// As it was last recorded, even if it has ended lately.
    fn session(&self, id: &SessionId) -> Option<Session>;
    /// The nearest listed agent among a process and its ancestors.
    fn enclosing_agent(&self, pid: &i32) -> Option<SessionId>;
    fn inspect(&self, id: &SessionId) -> Result<Inspection>;
    /// Whether nothing will happen in the session until it is given something.
    fn awaits_input(&self, session: &Session) -> bool;
    fn screen(&self, id: &SessionId, extent: &Extent) -> Result<View>;
    fn wait(&self, id: &SessionId, until: &Until, patience: &Duration) -> Result<Waited>;

    /// An error means that nothing was sent.
    fn send(&self, aim: &Aim, sending: &Sending) -> Result<Sent>;
    fn run(&self, aim: &Aim, run: &Run) -> Result<Ran>;
    /// Puts text in the session's queue, unless it is refused at once. Receipts tell the rest. A
    /// shell's line that is entered is run, and its output returned.
    fn enqueue(&self, aim: &Aim, text: &Text, ticket: &Ticket) -> Result<Option<Sent>>;
    fn stop(&self, aim: &Aim) -> Result<Stopped>;

    /// Oldest first, and identical requests once. One whose route is `Expected` cannot be answered yet.
    fn waiting(&self) -> Vec<Waiting>;
    /// By its id, or the start of it.
    fn request(&self, id: &str) -> Result<Waiting>;
    fn whole_text(&self, request: &Request) -> Option<String>;
    fn card_due(&self, request: &Request) -> Due;
    fn answer(&self, id: &RequestId, answer: &Answer, consent: &Consent) -> Result<Outcome>;
    fn closing(&self, id: &RequestId) -> Option<Closing>;
    fn ask(&self, query: &Query) -> Result<Answer>;
    /// Returns once `ac-poll` has the message.
    fn notify(&self, text: &str, file: &Option<PathBuf>) -> Result<()>;

    /// Each name with its command line, which is empty for a plain shell.
    fn templates(&self) -> BTreeMap<String, String>;
    fn agent_names(&self) -> Vec<String>;
    fn workspaces(&self) -> Vec<Workspace>;
    /// A project from the settings, or else the session's repository, or else its directory.
    fn project_root(&self, session: &Session) -> PathBuf;
    fn open(&self, tab: &NewTab) -> Result<Opened>;
    fn focus(&self, id: &SessionId) -> Result<()>;
    fn close(&self, aim: &Aim) -> Result<()>;
    fn prefer(&self, id: &SessionId, preference: &Preference) -> Result<()>;

    fn fetch(&self, id: &SessionId, path: &Path, consent: &Consent) -> Result<Attachment>;
    fn diff(&self, id: &SessionId) -> Result<String>;
    /// The images that a finished turn made, or the file that came with a script's message.
    fn enclosures(&self, notice: &Notice) -> Vec<PathBuf>;
    fn enclosure(&self, notice: &Notice, path: &Path) -> Result<Attachment>;

    /// With secrets hidden, character for character. Give it whole text, before any is cut or wrapped.
    fn mask(&self, source: &Source, text: &str, masking: &Masking) -> String;

    fn accounts(&self) -> Vec<Account>;
    fn usage_window(&self) -> UsageWindow;
    /// Opens a usage window unless one is open. Says what it did, and when the window ends.
    fn anchor(&self) -> Result<(Plan, Time)>;

    /// The news or the receipts that have not been acknowledged, oldest first.
    fn events(&self, topic: &Topic) -> Vec<EventKey>;
    fn news(&self, key: &EventKey) -> Option<NewsEvent>;
    fn receipt(&self, key: &EventKey) -> Option<ReceiptEvent>;
    /// Says whether the event is gone for good.
    fn acknowledge(&self, key: &EventKey) -> bool;
    /// News from the front end itself, which is then as hard to lose as any.
    fn announce(&self, notice: &Notice) -> Result<()>;
    /// Returns a count of changes, as soon as that is not `seen`.
    fn await_change(&self, topic: &Topic, seen: &u64, patience: &Duration) -> u64;
}

/// For a front end that serves several callers, or runs for long.
pub trait Connect: Send + Sync {
    /// With the settings as they are now.
    fn connect(&self, caller: Caller, cancel: &Cancel) -> Box<dyn Machine>;
}
