//! Anchors: a tiny request at chosen times, so that usage windows start when the user wants them to.

use std::time::Duration;

use jiff::{ToSpan, ZonedDateTime};
use serde::{Deserialize, Serialize};

use super::local::Local;
use super::views::{Plan, UsageWindow};
use crate::agent::{self, Agent, Ping};
use crate::config::{self, Anchors, Day};
use crate::model::{Error, Failure, News, Notice, Result, Session, Time, text};
use crate::state::{LockName, Slot};
use crate::terminal::child;

const WINDOW: Duration = Duration::from_secs(5 * 3600);
/// A window that closes this soon is waited out, since a ping inside it would open nothing.
const CLOSING: Duration = Duration::from_secs(15 * 60);
const PAST_CLOSE: Duration = Duration::from_secs(30);
/// A slot missed by more than this, as in sleep, is dropped.
const LATE: Duration = Duration::from_secs(5 * 60);

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Anchoring {
    pub window_ends: Option<Time>,
    /// The latest scheduled slot that has been dealt with.
    pub slot: Option<Time>,
}

impl Anchoring {
    pub fn open_until(&self, now: Time) -> Option<Time> {
        self.window_ends
            .filter(|end| *end > now && *end <= now + WINDOW + LATE)
    }

    pub fn plan(&self, now: Time) -> Plan {
        match self.open_until(now - PAST_CLOSE) {
            Some(end) if end <= now + CLOSING => Plan::Wait(end + PAST_CLOSE),
            Some(end) => Plan::Skip(end),
            None => Plan::Ping,
        }
    }

    /// Whether the schedule calls for a ping now. Each slot says yes at most once.
    fn claim(&mut self, anchors: &Anchors, now: &ZonedDateTime) -> bool {
        let instant = Time::from(now.timestamp());
        let Some(slot) = slots(anchors, now)
            .filter(|slot| *slot <= instant)
            .max()
            .filter(|slot| Some(*slot) > self.slot)
        else {
            return false;
        };
        let due = if let Plan::Wait(after_close) = self.plan(slot) {
            after_close
        } else {
            slot
        };
        if instant < due {
            return false;
        }
        self.slot = Some(slot);
        instant <= due + LATE && self.plan(instant) == Plan::Ping
    }
}

/// The scheduled instants from yesterday to a week ahead.
fn slots(anchors: &Anchors, now: &ZonedDateTime) -> impl Iterator<Item = Time> {
    let days = (-1..=7).filter_map(|offset| now.date().checked_add(offset.days()).ok());
    let days = days.filter(|date| anchors.enabled && anchors.days.contains(&Day(date.weekday())));
    let times = days.flat_map(|date| {
        anchors
            .schedule
            .iter()
            .map(move |clock| date.to_datetime(clock.0))
    });
    times
        .filter_map(|time| now.time_zone().to_timestamp(time).ok())
        .map(Time::from)
}

fn pinger(local: &Local) -> Result<(&dyn Agent, Ping)> {
    let found = local
        .agents
        .all()
        .find_map(|agent| Some((agent, agent.ping(&local.config.anchors.model)?)));
    found.ok_or_else(|| Failure::Failed.because("no agent has usage windows"))
}

/// Each account has its own window.
fn anchoring(local: &Local) -> Slot<Anchoring> {
    let home = pinger(local)
        .ok()
        .and_then(|(agent, _)| agent.home(&config::variable));
    local.store.usage_window(&home.unwrap_or_default())
}

/// A window starts with its first message, and later ones do not move it.
pub fn note_usage(
    local: &Local,
    agent: &dyn Agent,
    session: &Session,
    known_end: Option<Time>,
) -> Result<()> {
    let slot: Slot<Anchoring> = local
        .store
        .usage_window(&session.links.home.clone().unwrap_or_default());
    let now = Time::now();
    let known_end = known_end.filter(|end| *end <= now + WINDOW);
    if agent.ping("").is_none() || (known_end.is_none() && slot.get().open_until(now).is_some()) {
        return Ok(());
    }
    slot.update(|anchoring| anchoring.window_ends = known_end.or(Some(now + WINDOW)))
}

pub fn window(local: &Local) -> UsageWindow {
    let now = Time::now();
    let anchoring = anchoring(local).get();
    let next_anchor = slots(&local.config.anchors, &now.local())
        .filter(|slot| *slot > now)
        .min();
    UsageWindow {
        open_until: anchoring.open_until(now),
        next_anchor,
        plan: anchoring.plan(now),
    }
}

/// Pings unless a window is open, waiting first for one that is about to close. Says when the window ends.
pub fn anchor(local: &Local) -> Result<(Plan, Time)> {
    if let Plan::Wait(until) = anchoring(local).get().plan(Time::now()) {
        local
            .deadline(CLOSING * 2)
            .until(|| Ok((Time::now() >= until).then_some(())))?;
        if Time::now() > until + LATE {
            return Failure::TimedOut
                .err("the machine slept through the anchor's time, so it was dropped");
        }
    }
    let _alone = local
        .store
        .lock(LockName::Anchor, Duration::from_secs(150))?;
    match anchoring(local).get().open_until(Time::now()) {
        Some(end) => Ok((Plan::Skip(end), end)),
        None => ping(local)
            .map(|end| (Plan::Ping, end))
            .inspect_err(|error| report_failure(local, error)),
    }
}

/// Whether the schedule calls for a ping, which the caller must then make.
pub fn claim_anchor(local: &Local) -> Result<bool> {
    let anchors = &local.config.anchors;
    let now = Time::now();
    if anchors.schedule.is_empty() {
        return Ok(false);
    }
    let before = anchoring(local).get();
    let mut after = before.clone();
    after.claim(anchors, &now.local());
    if after == before {
        Ok(false)
    } else {
        anchoring(local).update(|anchoring| anchoring.claim(anchors, &now.local()))
    }
}

fn ping(local: &Local) -> Result<Time> {
    let (agent, mut ping) = pinger(local)?;
    ping.command
        .env(agent::INTERNAL, "1")
        .current_dir(local.store.scratch_folder()?);
    for name in agent.markers() {
        ping.command.env_remove(name);
    }
    let output = child::run(
        &mut ping.command,
        ping.input.as_bytes(),
        Duration::from_secs(120),
    )?;
    let (end, failure) = (ping.read)(&output.stdout);
    let end = end.or(output.success.then(|| Time::now() + WINDOW));
    anchoring(local).update(|anchoring| anchoring.window_ends = end.or(anchoring.window_ends))?;
    let said = failure.unwrap_or(output.stderr);
    let end = end.filter(|_| output.success).ok_or_else(|| {
        Failure::Failed.because(format!(
            "{} failed: {}",
            agent.title(),
            text::brief(&said, 300)
        ))
    })?;
    local.log(
        None,
        format!("anchored a usage window, until {}", end.clock()),
    );
    Ok(end)
}

fn report_failure(local: &Local, error: &Error) {
    let text = format!("The anchor opened no usage window: {error}");
    local.store.log_problem(&text);
    local.post(&Notice::new(News::Error(text), Time::now()));
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(clock: &str) -> Time {
        format!("2027-03-10T{clock}:00Z")
            .parse::<jiff::Timestamp>()
            .unwrap()
            .into()
    }

    /// The minutes between two times at which the 07:00 and 12:00 schedule pings.
    fn pings(window_ends: Option<&str>, from: &str, to: &str, days: &[Day]) -> Vec<String> {
        let schedule = ["07:00", "12:00"]
            .map(|clock| clock.to_owned().try_into().unwrap())
            .to_vec();
        let anchors = Anchors {
            schedule,
            days: days.to_vec(),
            ..Anchors::default()
        };
        let mut anchoring = Anchoring {
            window_ends: window_ends.map(at),
            slot: None,
        };
        let minutes = (at(from).0..=at(to).0)
            .step_by(60_000)
            .map(|millis| Time(millis).timestamp().in_tz("UTC").unwrap());
        minutes
            .filter(|now| anchoring.claim(&anchors, now))
            .map(|now| now.strftime("%H:%M").to_string())
            .collect()
    }

    #[test]
    fn the_schedule() {
        assert_eq!(pings(None, "06:00", "13:00", &Day::ALL), ["07:00", "12:00"]);
        assert_eq!(
            pings(Some("12:00"), "11:50", "13:00", &Day::ALL),
            ["12:01"],
            "work at 11:50 in the 07:00 window"
        );
        assert_eq!(
            pings(Some("12:09"), "11:50", "13:00", &Day::ALL),
            ["12:10"],
            "it waits for the close"
        );
        assert!(
            pings(Some("14:00"), "11:50", "16:00", &Day::ALL).is_empty(),
            "a window is open"
        );
        assert!(
            pings(None, "07:20", "11:00", &Day::ALL).is_empty(),
            "missed in sleep"
        );
        assert!(
            pings(None, "06:00", "13:00", &Day::ALL[5..]).is_empty(),
            "a Wednesday"
        );
    }
}
