//! Anchors: a tiny request at chosen times, so that usage windows start when the user wants them to.

use std::time::Duration;

use jiff::{ToSpan, ZonedDateTime};
use serde::{Deserialize, Serialize};

use super::Control;
use crate::agent::{self, Agent, Ping};
use crate::config::{self, Anchors, Day};
use crate::model::{Failure, News, Result, Session, Time, text};
use crate::state::Slot;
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

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Plan {
    Ping,
    /// Until just after the open window closes.
    Wait(Time),
    /// A window is open until then.
    Skip(Time),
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

impl Control {
    fn pinger(&self) -> Result<(&dyn Agent, Ping)> {
        let found = self
            .agents
            .all()
            .find_map(|agent| Some((agent, agent.ping(&self.config.anchors.model)?)));
        found.ok_or_else(|| Failure::Failed.because("no agent has usage windows"))
    }

    /// Each account has its own window.
    fn anchoring_of(&self, home: Option<&std::path::Path>) -> Slot<Anchoring> {
        self.store.slot(&format!(
            "window-{}",
            crate::model::Digest::of(&[&home.unwrap_or("".as_ref()).to_string_lossy()])
        ))
    }

    pub fn anchoring(&self) -> Slot<Anchoring> {
        self.anchoring_of(
            self.pinger()
                .ok()
                .and_then(|(agent, _)| agent.home(&config::variable))
                .as_deref(),
        )
    }

    /// A window starts with its first message, and later ones do not move it.
    pub(super) fn note_usage(
        &self,
        agent: &dyn Agent,
        session: &Session,
        known_end: Option<Time>,
    ) -> Result<()> {
        let (slot, now) = (
            self.anchoring_of(session.links.home.as_deref()),
            Time::now(),
        );
        let known_end = known_end.filter(|end| *end <= now + WINDOW);
        if agent.ping("").is_none() || (known_end.is_none() && slot.get().open_until(now).is_some())
        {
            return Ok(());
        }
        slot.update(|anchoring| anchoring.window_ends = known_end.or(Some(now + WINDOW)))
    }

    pub fn next_anchor(&self) -> Option<Time> {
        slots(&self.config.anchors, &Time::now().local())
            .filter(|slot| *slot > Time::now())
            .min()
    }

    /// Pings unless a window is open, waiting first for one that is about to close. Says when the window ends.
    pub fn anchor(&self) -> Result<(Plan, Time)> {
        if let Plan::Wait(until) = self.anchoring().get().plan(Time::now()) {
            self.retry(CLOSING * 2, || Ok((Time::now() >= until).then_some(())))?;
            if Time::now() > until + LATE {
                return Failure::TimedOut
                    .err("the machine slept through the anchor's time, so it was dropped");
            }
        }
        let _alone = self.store.lock_named("anchor", Duration::from_secs(150))?;
        match self.anchoring().get().open_until(Time::now()) {
            Some(end) => Ok((Plan::Skip(end), end)),
            None => self
                .ping()
                .map(|end| (Plan::Ping, end))
                .inspect_err(|error| self.report_failed_anchor(error)),
        }
    }

    /// Whether the schedule calls for a ping, which the caller must then make.
    pub fn claim_anchor(&self) -> Result<bool> {
        let (anchors, now) = (&self.config.anchors, Time::now());
        if anchors.schedule.is_empty() {
            return Ok(false);
        }
        let before = self.anchoring().get();
        let mut after = before.clone();
        after.claim(anchors, &now.local());
        if after == before {
            Ok(false)
        } else {
            self.anchoring()
                .update(|anchoring| anchoring.claim(anchors, &now.local()))
        }
    }

    fn ping(&self) -> Result<Time> {
        let (agent, mut ping) = self.pinger()?;
        ping.command
            .env(agent::INTERNAL, "1")
            .current_dir(self.store.folder("anchor")?);
        agent
            .markers()
            .iter()
            .for_each(|name| _ = ping.command.env_remove(name));
        let output = child::run(
            &mut ping.command,
            ping.input.as_bytes(),
            Duration::from_secs(120),
        )?;
        let (end, failure) = (ping.read)(&output.stdout);
        let end = end.or(output.success.then(|| Time::now() + WINDOW));
        self.anchoring()
            .update(|anchoring| anchoring.window_ends = end.or(anchoring.window_ends))?;
        let said = failure.unwrap_or(output.stderr);
        let end = end.filter(|_| output.success).ok_or_else(|| {
            Failure::Failed.because(format!(
                "{} failed: {}",
                agent.title(),
                text::brief(&said, 300)
            ))
        })?;
        self.log(
            None,
            format!("anchored a usage window, until {}", end.clock()),
        );
        Ok(end)
    }

    fn report_failed_anchor(&self, error: &crate::model::Error) {
        let text = format!("The anchor opened no usage window: {error}");
        self.store.log_problem(&text);
        if self.has_chat() {
            let _ = self.store.notify(None, News::Error(text));
        }
    }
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
