//! Parses the `--since` option of a report, such as `8h`, `22:00` or `2026-03-14`.

use crate::refuse;
use anyhow::Result;
use jiff::{
    Timestamp, ZonedDateTime,
    civil::{DateTime, Time},
};

/// Parses a duration before `now`, a time of day (its latest occurrence), a date, or a timestamp.
pub fn parse(text: &str, now: &ZonedDateTime) -> Result<Timestamp> {
    let Some(since) = moment(text.trim(), now) else {
        refuse!(
            Usage,
            "{text:?} is not a time",
            "write one like 8h, 2d, 22:00, 2026-03-14 or 2026-03-14T22:00"
        );
    };
    if since > now.timestamp() {
        refuse!(Usage, "{text:?} is in the future", "give an earlier time, or leave --since out");
    }
    Ok(since)
}

fn moment(text: &str, now: &ZonedDateTime) -> Option<Timestamp> {
    let local =
        |at: DateTime| Some(at.to_zoned_datetime(now.time_zone().clone()).ok()?.timestamp());
    if let Ok(exact) = text.parse() {
        return Some(exact);
    }
    if let Ok(date) = text.parse() {
        return local(date);
    }
    if let Ok(time) = Time::strptime("%H:%M", text).or_else(|_| Time::strptime("%T", text)) {
        let day = if time <= now.time() { now.date() } else { now.date().yesterday().ok()? };
        return local(day.to_datetime(time));
    }
    let back: jiff::Span = text.to_lowercase().parse().ok()?;
    Some(now.checked_sub(back.abs()).ok()?.timestamp())
}

#[cfg(test)]
mod tests {
    use super::*;
    use jiff::tz::{TimeZone, offset};

    fn read(text: &str) -> Result<String> {
        let now: Timestamp = "2026-03-15T07:30+07:00".parse().unwrap();
        Ok(parse(text, &now.to_zoned_datetime(TimeZone::fixed(offset(7))))?.to_string())
    }

    #[test]
    fn a_start_is_read_in_the_owners_time_zone_and_lies_in_the_past() {
        for (text, utc) in [
            ("8h", "2026-03-14T16:30:00Z"),
            ("8 hours ago", "2026-03-14T16:30:00Z"),
            ("2D", "2026-03-13T00:30:00Z"),
            ("22:00", "2026-03-14T15:00:00Z"),
            ("22:00:30", "2026-03-14T15:00:30Z"),
            ("7:15", "2026-03-15T00:15:00Z"),
            ("7:30", "2026-03-15T00:30:00Z"),
            ("2026-03-14", "2026-03-13T17:00:00Z"),
            ("2026-03-14 22:00", "2026-03-14T15:00:00Z"),
            ("2026-03-14T22:00:00Z", "2026-03-14T22:00:00Z"),
        ] {
            assert_eq!(read(text).unwrap(), utc, "{text}");
        }
        for text in ["8", "", "25:00", "tonight", "2026-03-16"] {
            assert!(read(text).is_err(), "{text}");
        }
    }
}
