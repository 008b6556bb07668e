//! What `up` leaves in the clone: the night's orders, and a lock and a log for each keeper.

use crate::{
    board::{ids::Name, span::Span},
    harness::launch::Agent,
    ops::Context,
    process::{file::replace, lock::Lock},
};
use anyhow::{Context as _, Result};
use jiff::{Timestamp, civil::Time, tz::TimeZone};
use serde::{Deserialize, Serialize};
use std::{
    fs::{self, File},
    io::ErrorKind,
    os::unix::fs::OpenOptionsExt,
    path::PathBuf,
    str::FromStr,
};

/// When a night ends.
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

#[derive(Debug, Serialize, Deserialize)]
pub struct Orders {
    pub agent: Agent,
    pub executors: u8,
    pub until: Option<Timestamp>,
    pub is_headless: bool,
    pub is_unchecked: bool,
}

pub fn folder(cx: &Context) -> PathBuf {
    cx.store.local().join("up")
}

fn file(cx: &Context) -> PathBuf {
    folder(cx).join("orders.json")
}

impl Orders {
    pub fn read(cx: &Context) -> Result<Option<Orders>> {
        match fs::read(file(cx)) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            bytes => Ok(serde_json::from_slice(&bytes?).ok()),
        }
    }

    pub fn write(&self, cx: &Context) -> Result<()> {
        replace(&file(cx), serde_json::to_vec(self)?)
    }

    /// The bell wakes the keepers that wait for work.
    pub fn withdraw(cx: &Context) -> Result<()> {
        if file(cx).exists() {
            fs::remove_file(file(cx))?;
        }
        cx.store.ring_bell();
        Ok(())
    }

    pub fn are_over(&self, cx: &Context) -> bool {
        !file(cx).exists() || self.until.is_some_and(|until| cx.store.clock.now() >= until)
    }
}

/// One keeper's files.
pub struct Post {
    pub lock: PathBuf,
    /// Written once the keeper has the lock and its orders.
    pub started: PathBuf,
    pub prompt: PathBuf,
    pub log: PathBuf,
}

impl Post {
    pub fn of(cx: &Context, name: &Name) -> Post {
        let own = folder(cx).join("keepers").join(name.as_str());
        Post {
            lock: own.join("lock"),
            started: own.join("started"),
            prompt: own.join("prompt"),
            log: folder(cx).join(format!("{name}.log")),
        }
    }

    /// The sessions whose keeper, or its agent, still lives.
    pub fn manned(cx: &Context) -> Result<Vec<Name>> {
        let mut names = Vec::new();
        for entry in fs::read_dir(folder(cx).join("keepers")).into_iter().flatten() {
            if let Ok(name) = entry?.file_name().to_string_lossy().parse()
                && Lock::try_take(&Post::of(cx, &name).lock)?.is_none()
            {
                names.push(name);
            }
        }
        names.sort();
        Ok(names)
    }

    /// A log can hold secrets, so only its owner may read it.
    pub fn open_log(&self) -> Result<File> {
        let log = File::options().create(true).append(true).mode(0o600).open(&self.log);
        log.with_context(|| format!("cannot write {}", self.log.display()))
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
