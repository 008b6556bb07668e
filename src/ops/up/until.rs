//! Parses `up --until`, which says when the crew stops: at a time of day, or after a duration.

use crate::board::span::Span;
use anyhow::Result;
use jiff::{Timestamp, civil::Time, tz::TimeZone};
use std::str::FromStr;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Until {
    /// The next time that the local clock shows this.
    Clock(Time),
    After(Span),
}

impl FromStr for Until {
    type Err = anyhow::Error;
    fn from_str(text: &str) -> Result<Until> {
        match (Time::strptime("%H:%M", text.trim()), text.parse()) {
            (Ok(time), _) => Ok(Until::Clock(time)),
            (_, Ok(span)) if !text.contains(':') => Ok(Until::After(span)),
            _ => anyhow::bail!("give a time of day such as 07:00, or a duration such as 8h"),
        }
    }
}

impl Until {
    pub(super) fn after(self, now: Timestamp) -> Result<Timestamp> {
        self.in_zone(now, TimeZone::system())
    }

    fn in_zone(self, now: Timestamp, zone: TimeZone) -> Result<Timestamp> {
        let time = match self {
            Until::After(span) => return Ok(now.checked_add(span.0)?),
            Until::Clock(time) => time,
        };
        let today = zone.to_datetime(now).date();
        let at = zone.to_timestamp(today.to_datetime(time))?;
        Ok(if at > now { at } else { zone.to_timestamp(today.tomorrow()?.to_datetime(time))? })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_of_day_is_the_next_such_time_in_the_local_zone() {
        let zone = TimeZone::posix("CET-1CEST,M3.5.0,M10.5.0/3").unwrap();
        let now = "2027-03-27T21:00Z".parse().unwrap();
        for (text, end) in [
            ("23:30", "2027-03-27T22:30:00Z"),
            ("07:00", "2027-03-28T05:00:00Z"),
            ("7:00", "2027-03-28T05:00:00Z"),
            ("8h", "2027-03-28T05:00:00Z"),
        ] {
            let until: Until = text.parse().unwrap();
            assert_eq!(until.in_zone(now, zone.clone()).unwrap().to_string(), end, "{text}");
        }
        for text in ["25:00", "7", "07:00:00", "dawn"] {
            assert!(text.parse::<Until>().is_err(), "{text}");
        }
    }
}
