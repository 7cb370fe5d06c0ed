//! What each Claude Code process says of itself in `sessions/PID.json`. That covers what fires no
//! hook, such as Esc, and which process has which conversation.
//!
//! Pressing ← moves a conversation to a background job, and leaves the pane's process a viewer of
//! any job. So is `claude attach`.

use std::fs;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::screen;
use crate::agent::contract::Viewer;
use crate::model::{Screen, State, Status, Time};
use crate::terminal::{Process, Processes};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Record {
    pid: i32,
    name: Option<String>,
    status: Option<String>,
    waiting_for: Option<String>,
    status_updated_at: Option<i64>,
    pub messaging_socket_path: Option<PathBuf>,
    /// Set for a background job.
    job_id: Option<String>,
    /// No viewer shows this job.
    unwatched: Option<bool>,
    /// The job to which this process has handed its conversation.
    parked_job_id: Option<String>,
}

impl Record {
    pub fn of(pid: i32, home: &Path) -> Option<Self> {
        Self::read(&home.join(format!("sessions/{pid}.json")))
    }

    fn read(path: &Path) -> Option<Self> {
        serde_json::from_slice(&fs::read(path).ok()?).ok()
    }

    /// A process that was killed leaves its file behind.
    fn of_living(home: &Path) -> Vec<Self> {
        let processes = Processes::default();
        let paths = fs::read_dir(home.join("sessions"))
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path());
        let records = paths
            .filter(|path| path.extension().is_some_and(|ending| ending == "json"))
            .filter_map(|path| Self::read(&path));
        records
            .filter(|record| processes.get(record.pid).is_some())
            .collect()
    }

    pub fn status(&self) -> Option<Status> {
        let state = match (self.status.as_deref()?, self.waiting_for.as_deref()) {
            // `shell` is at rest, with a command running in the background.
            ("idle" | "shell", _) => State::Idle,
            ("busy", _) => State::Working,
            ("waiting", Some("input needed")) => State::Question,
            ("waiting", Some("dialog open")) => State::Menu,
            ("waiting", _) => State::Permission,
            _ => return None,
        };
        Some(Status {
            state,
            since: Time(self.status_updated_at?),
        })
    }
}

/// The process that handed its conversation to the job that runs as `pid`.
pub fn parked_by(pid: i32, home: &Path) -> Option<i32> {
    let job = Record::of(pid, home)?.job_id?;
    let records = Record::of_living(home);
    records
        .iter()
        .find(|record| record.parked_job_id.as_ref() == Some(&job))
        .map(|record| record.pid)
}

pub struct JobViewer {
    jobs: Vec<Record>,
    /// The id of the job that it was opened for, or the start of it.
    opened_for: Option<String>,
}

impl JobViewer {
    pub fn of(process: &Process, home: &Path) -> Option<Self> {
        let opened_for = match Record::of(process.id.pid, home).and_then(|own| own.parked_job_id) {
            Some(parked) => Some(parked),
            None => match process.program().arguments() {
                [verb, job, ..] if verb == "attach" => Some(job.clone()),
                [verb, ..] if verb == "agents" => None,
                _ => return None,
            },
        };
        let mut jobs = Record::of_living(home);
        jobs.retain(|record| record.job_id.is_some());
        Some(Self { jobs, opened_for })
    }
}

impl Viewer for JobViewer {
    fn shows(&self, screen: &Screen) -> Option<i32> {
        if screen::is_job_list(screen) {
            return None;
        }
        let shown = screen::conversation_name(screen);
        let has_name = |job: &&Record| match (&shown, &job.name) {
            (Some(shown), Some(name)) => name.starts_with(shown.trim_end_matches('…').trim_end()),
            _ => true,
        };
        let watched = self.jobs.iter().filter(|job| job.unwatched != Some(true));
        match watched.filter(has_name).collect::<Vec<_>>()[..] {
            [only] => Some(only.pid),
            _ => None,
        }
    }

    fn opened_for(&self) -> Option<i32> {
        let wanted = self.opened_for.as_ref()?;
        let is_wanted = |id: &String| id.starts_with(wanted) || wanted.starts_with(id);
        self.jobs
            .iter()
            .find(|job| job.job_id.as_ref().is_some_and(is_wanted))
            .map(|job| job.pid)
    }
}
