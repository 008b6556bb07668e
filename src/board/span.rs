//! Parses and prints durations as people write them, such as `90s`, `20m` or `1h30m`.

use crate::refuse;
use anyhow::{Error, Result};
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use std::{fmt, str::FromStr, time::Duration};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Span(pub Duration);

impl Span {
    const LONGEST: Duration = Duration::from_hours(24 * 366);

    pub const fn minutes(minutes: u64) -> Span {
        Span(Duration::from_mins(minutes))
    }

    /// Whole seconds from `earlier` to `later`; zero if the clock went back.
    pub fn between(earlier: Timestamp, later: Timestamp) -> Span {
        Span(Duration::from_secs(later.duration_since(earlier).as_secs().try_into().unwrap_or(0)))
    }
}

impl FromStr for Span {
    type Err = Error;
    fn from_str(text: &str) -> Result<Self> {
        let parsed = text.trim().to_lowercase().parse::<SignedDuration>().ok();
        match parsed.and_then(|signed| Duration::try_from(signed).ok()) {
            Some(duration) if duration <= Self::LONGEST => Ok(Span(duration)),
            _ => refuse!(
                Usage,
                "{text:?} is not a duration of up to a year",
                "write a number and a unit, such as 90s, 20m or 1h30m"
            ),
        }
    }
}

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let signed = SignedDuration::try_from(self.0).unwrap_or(SignedDuration::MAX);
        f.pad(&format!("{signed:#}").replace(' ', ""))
    }
}

impl TryFrom<String> for Span {
    type Error = Error;
    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

impl From<Span> for String {
    fn from(span: Span) -> String {
        span.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_read_and_print_as_people_write_them() {
        for (text, millis, printed) in [
            ("90s", 90_000, "1m30s"),
            ("20M", 1_200_000, "20m"),
            ("1h30m", 5_400_000, "1h30m"),
            ("250ms", 250, "250ms"),
        ] {
            let span: Span = text.parse().unwrap();
            assert_eq!((span.0.as_millis(), span.to_string().as_str()), (millis, printed));
        }
    }

    #[test]
    fn a_bare_negative_or_endless_duration_is_refused() {
        for text in ["20", "-5m", "soon", "", "99999999h"] {
            assert!(text.parse::<Span>().is_err(), "{text}");
        }
    }
}
