//! Settings that are written as text and checked as they are read.

use std::path::PathBuf;
use std::time::Duration;

use jiff::civil::Weekday;
use serde::{Deserialize, Serialize};

use crate::model::Key;

/// Seconds, or text such as `"15m"`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "Written", into = "String")]
pub struct Period(pub Duration);

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected seconds, or text such as \"15m\"")]
enum Written {
    Seconds(u32),
    Text(String),
}

impl Period {
    pub const fn minutes(minutes: u64) -> Self {
        Self(Duration::from_secs(minutes * 60))
    }
}

impl TryFrom<Written> for Period {
    type Error = String;

    fn try_from(written: Written) -> Result<Self, String> {
        match written {
            Written::Seconds(seconds) => Ok(Self(Duration::from_secs(seconds.into()))),
            Written::Text(text) => (text.parse::<jiff::SignedDuration>().ok())
                .and_then(|length| length.try_into().ok().map(Self))
                .ok_or_else(|| {
                    format!("`{text}` is not a length of time; write \"90s\", \"15m\" or \"2h\"")
                }),
        }
    }
}

impl From<Period> for String {
    fn from(period: Period) -> Self {
        format!(
            "{:#}",
            jiff::SignedDuration::try_from(period.0).unwrap_or_default()
        )
    }
}

/// A local time of day: `"07:00"`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Clock(pub jiff::civil::Time);

impl TryFrom<String> for Clock {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let time = jiff::civil::Time::strptime("%H:%M", &text);
        time.map(Self)
            .map_err(|_| format!("`{text}` is not a time of day; write \"07:00\" or \"17:30\""))
    }
}

impl From<Clock> for String {
    fn from(clock: Clock) -> Self {
        clock.0.strftime("%H:%M").to_string()
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Day(pub Weekday);

impl Day {
    pub const ALL: [Self; 7] = {
        use Weekday::{Friday, Monday, Saturday, Sunday, Thursday, Tuesday, Wednesday};
        [
            Self(Monday),
            Self(Tuesday),
            Self(Wednesday),
            Self(Thursday),
            Self(Friday),
            Self(Saturday),
            Self(Sunday),
        ]
    };

    fn name(self) -> String {
        format!("{:?}", self.0).to_lowercase()
    }
}

impl TryFrom<String> for Day {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let named = Self::ALL
            .into_iter()
            .find(|day| text.len() >= 3 && day.name().starts_with(&text.to_lowercase()));
        named.ok_or_else(|| format!("`{text}` is not a day; write \"mon\" to \"sun\""))
    }
}

impl From<Day> for String {
    fn from(day: Day) -> Self {
        day.name()[..3].to_owned()
    }
}

/// Key names: `["y", "enter"]`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "Vec<String>", into = "Vec<String>")]
pub struct Keys(pub Vec<Key>);

impl TryFrom<Vec<String>> for Keys {
    type Error = crate::model::Error;

    fn try_from(names: Vec<String>) -> Result<Self, Self::Error> {
        names
            .iter()
            .map(|name| name.parse())
            .collect::<Result<_, _>>()
            .map(Self)
    }
}

impl From<Keys> for Vec<String> {
    fn from(keys: Keys) -> Self {
        keys.0.iter().map(Key::to_string).collect()
    }
}

/// A path that means the same to every process, wherever it runs.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "PathBuf")]
pub struct Folder(pub PathBuf);

impl TryFrom<PathBuf> for Folder {
    type Error = String;

    fn try_from(path: PathBuf) -> Result<Self, String> {
        if path.is_absolute() || path.starts_with("~") {
            Ok(Self(path))
        } else {
            Err(format!(
                "`{}` is not a full path; start it with / or ~/",
                path.display()
            ))
        }
    }
}
