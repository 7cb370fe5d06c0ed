//! The wording of usage limits, and the instant at which one resets.

use std::sync::LazyLock;
use std::time::Duration;

use jiff::civil::{self, Date};
use jiff::tz::{Offset, TimeZone};
use jiff::{ToSpan, ZonedDateTime};
use regex_lite::{Captures, Regex};

use super::menu::mentions;
use crate::config::Day;
use crate::model::{Time, text};

const MONTHS: [&str; 12] = [
    "jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec",
];
const HOUR: Duration = Duration::from_secs(3600);

/// Abbreviations that agents print, with their offsets in minutes.
#[rustfmt::skip]
const ABBREVIATIONS: [(&str, i32); 24] = [
    ("EST", -300), ("EDT", -240), ("CST", -360), ("CDT", -300), ("MST", -420), ("MDT", -360),
    ("PST", -480), ("PDT", -420), ("AKST", -540), ("AKDT", -480), ("HST", -600), ("AST", -240),
    ("ADT", -180), ("BST", 60), ("CET", 60), ("CEST", 120), ("EET", 120), ("EEST", 180),
    ("IST", 330), ("JST", 540), ("KST", 540), ("AEST", 600), ("AEDT", 660), ("NZDT", 780),
];

fn pattern(source: &str) -> Regex {
    crate::model::text::pattern(&format!("(?i){source}"))
}

static EPOCH: LazyLock<Regex> = LazyLock::new(|| pattern(r#"(?:\||"resets_at": ?)(\d{10})\b"#));
static DELAY: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"\b(?:in|after) (?:about |~)?((?:\d+(?:\.\d+)? ?[dhmsw][a-z]*,? ?(?:and )?)+)")
});
static DELAY_PART: LazyLock<Regex> = LazyLock::new(|| pattern(r"(\d+(?:\.\d+)?) ?(ms|[dhmsw])"));
static CLOCK: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?:resets?|again|until|automatically)(?: at| on| after)? ",
        r"(?:(?<weekday>mon|tue|wed|thu|fri|sat|sun|tomorrow|today)[a-z]*,? )?",
        r"(?:(?<month>[a-z]{3})[a-z]*\.? (?<day>\d{1,2})(?:st|nd|rd|th)?,? (?:(?<year>\d{4}),? )?)?",
        r"(?:at )?(?<hour>\d{1,2})(?::(?<minute>\d\d))?(?::\d\d)? ?(?<half>[ap]\.?m\b)?",
        r" ?(?:\((?<named>[\w/+: -]+)\)|(?<short>(?-i:[A-Z]{3,4})(?:[+-]\d{1,2}(?::\d\d)?)?))?",
    ))
});

/// Whether an agent's own error says that an allowance is used up. A warning that it is near does not.
pub fn is_limit(message: &str) -> bool {
    let message = text::flow(message).replace('’', "'");
    let reached = [
        "limit reached",
        "limit has been reached",
        "exhausted your",
        "out of extra usage",
        "quota will reset",
    ];
    let hit = mentions(&message, &["you've hit your", "you've reached your"])
        && mentions(&message, &["limit", "cap"]);
    let passing = mentions(&message, &["context limit", "rate limit reached"])
        || mentions(&message, &["% of your"]);
    let long_wait = delay(&message).is_some_and(|wait| wait >= Duration::from_secs(60));
    ((hit || mentions(&message, &reached)) && !passing)
        || (long_wait && mentions(&message, &["rate limit", "quota"]))
}

/// `None` if the message names no time. The answer can lie in the past.
pub fn reset_time(message: &str, now: &ZonedDateTime) -> Option<Time> {
    let message = text::flow(message);
    if let Some(found) = EPOCH.captures(&message) {
        return found[1].parse().ok().map(Time::from_seconds);
    }
    let mut clocks = CLOCK.captures_iter(&message);
    // A five-hour window cannot end more than five hours ahead, so such a time has passed.
    let past = if mentions(&message, &["5-hour", "session limit"]) {
        HOUR * 18
    } else {
        HOUR
    };
    clocks
        .find_map(|found| on_clock(&found, now, past))
        .or_else(|| Some(Time::from(now.timestamp()) + delay(&message)?))
}

pub fn delay(message: &str) -> Option<Duration> {
    let words = DELAY.captures(message)?;
    let seconds = DELAY_PART.captures_iter(&words[1]).map(|part| {
        let unit = match part[2].to_lowercase().as_str() {
            "w" => 604_800.0,
            "d" => 86_400.0,
            "h" => 3600.0,
            "m" => 60.0,
            "s" => 1.0,
            _ => 0.001,
        };
        part[1].parse().unwrap_or(0.0) * unit
    });
    Duration::try_from_secs_f64(seconds.sum()).ok()
}

/// The first instant that fits the words and is no more than `past` ago.
fn on_clock(found: &Captures, now: &ZonedDateTime, past: Duration) -> Option<Time> {
    let part = |name: &str| found.name(name).map(|part| part.as_str().to_lowercase());
    let number = |name: &str| part(name).and_then(|digits| digits.parse::<i8>().ok());
    let hour = match (number("hour")?, part("half")) {
        (hour, Some(half)) => hour % 12 + if half.starts_with('p') { 12 } else { 0 },
        (hour, None) => number("minute").and(Some(hour))?,
    };
    let time = civil::Time::new(hour, number("minute").unwrap_or(0), 0, 0).ok()?;
    let name = found
        .name("named")
        .or(found.name("short"))
        .map(|name| name.as_str().replace(' ', ""));
    let zone = name
        .and_then(|name| zone(&name, now))
        .unwrap_or_else(|| now.time_zone().clone());
    let today = now.with_time_zone(zone.clone()).date();

    let around = |days: std::ops::RangeInclusive<i64>| {
        days.filter_map(|offset| today.checked_add(offset.days()).ok())
    };
    let (dates, past): (Vec<Date>, Duration) = match (part("month"), part("weekday").as_deref()) {
        (Some(month), _) => {
            let month = MONTHS.iter().position(|name| *name == month)? as i8 + 1;
            let stated = part("year").and_then(|year| year.parse::<i16>().ok());
            let years = stated.map_or(today.year() - 1..=today.year() + 1, |year| year..=year);
            let past = if stated.is_some() {
                Duration::MAX
            } else {
                HOUR * 24 * 180
            };
            (
                years
                    .filter_map(|year| Date::new(year, month, number("day")?).ok())
                    .collect(),
                past,
            )
        }
        (None, Some("today")) => (vec![today], Duration::MAX),
        (None, Some("tomorrow")) => (around(1..=1).collect(), Duration::MAX),
        (None, Some(name)) => {
            let Day(weekday) = Day::try_from(name.to_owned()).ok()?;
            (
                around(-1..=7)
                    .filter(|date| date.weekday() == weekday)
                    .collect(),
                HOUR,
            )
        }
        (None, None) => (around(-1..=1).collect(), past),
    };
    let mut instants = dates
        .into_iter()
        .filter_map(|date| zone.to_timestamp(date.to_datetime(time)).ok())
        .map(Time::from);
    instants.find(|instant| *instant >= Time::from(now.timestamp()) - past)
}

fn zone(name: &str, now: &ZonedDateTime) -> Option<TimeZone> {
    let fixed = |minutes: i32| Offset::from_seconds(minutes * 60).ok().map(TimeZone::fixed);
    if let Some(offset) = name
        .strip_prefix("GMT")
        .or(name.strip_prefix("UTC"))
        .filter(|rest| rest.starts_with(['+', '-']))
    {
        let (hours, minutes) = offset[1..].split_once(':').unwrap_or((&offset[1..], "0"));
        let minutes =
            i32::from(hours.parse::<u8>().ok()?) * 60 + i32::from(minutes.parse::<u8>().ok()?);
        return fixed(if offset.starts_with('-') {
            -minutes
        } else {
            minutes
        });
    }
    // Abbreviations are shared between zones, so the local one has the first claim.
    if now.strftime("%Z").to_string() == name {
        return Some(TimeZone::fixed(now.offset()));
    }
    match ABBREVIATIONS.iter().find(|(short, _)| *short == name) {
        Some((_, minutes)) => fixed(*minutes),
        None => TimeZone::get(name).ok(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(message: &str, now: &str, zone: &str) -> String {
        let now = now.parse::<jiff::Timestamp>().unwrap().in_tz(zone).unwrap();
        if is_limit(message) {
            reset_time(message, &now).map_or("unknown".into(), Time::rfc3339)
        } else {
            "none".into()
        }
    }

    #[test]
    fn recorded_messages() {
        for line in include_str!("../../fixtures/limits.tsv")
            .lines()
            .filter(|line| !line.starts_with('#'))
        {
            let [_, zone, message, expected] = line.split('\t').collect::<Vec<_>>()[..] else {
                panic!("{line}")
            };
            assert_eq!(
                read(message, "2027-03-10T12:00:00Z", zone),
                expected,
                "{message}"
            );
        }
    }

    #[test]
    fn edges_of_days_years_and_daylight_saving() {
        for (now, words, expected) in [
            (
                "2027-12-30T12:00:00Z",
                "resets Jan 2 at 9am (UTC)",
                "2028-01-02T09:00:00Z",
            ),
            (
                "2028-01-01T00:02:00Z",
                "resets Dec 31, 11:58pm (UTC)",
                "2027-12-31T23:58:00Z",
            ),
            (
                "2027-03-11T00:02:00Z",
                "resets 11:58pm (UTC)",
                "2027-03-10T23:58:00Z",
            ),
            (
                "2027-03-10T23:00:00Z",
                "resets 2am (UTC)",
                "2027-03-11T02:00:00Z",
            ),
            ("2027-03-14T05:00:00Z", "resets 4am", "2027-03-14T08:00:00Z"),
            (
                "2027-03-10T12:00:00Z",
                "resets Wed 3am",
                "2027-03-17T07:00:00Z",
            ),
            (
                "2027-03-10T12:00:00Z",
                "try again at 6:06\nPM.",
                "2027-03-10T23:06:00Z",
            ),
            (
                "2027-03-10T12:00:00Z",
                "resets 3pm (America/\n  Los_Angeles)",
                "2027-03-10T23:00:00Z",
            ),
            (
                "2027-03-10T12:00:00Z",
                "resets at 7:00 PM GMT+5:30.",
                "2027-03-10T13:30:00Z",
            ),
            (
                "2027-03-10T12:00:00Z",
                "resets in 45 minutes",
                "2027-03-10T12:45:00Z",
            ),
        ] {
            assert_eq!(
                read(
                    &format!("You've hit your limit · {words}"),
                    now,
                    "America/New_York"
                ),
                expected,
                "{words}"
            );
        }
    }
}
