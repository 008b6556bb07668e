//! The clock that stamps every commit and heartbeat. Tests can move it with the variable
//! `ARTEL_CLOCK`.

use jiff::{SignedDuration, Timestamp};
use std::{path::PathBuf, time::Duration};

#[derive(Clone, Debug)]
pub struct Clock {
    /// A file that holds a number of seconds to add to the time. It is read on every call, so a
    /// test can make a running process skip through a night.
    offset_file: Option<PathBuf>,
}

impl Clock {
    pub fn from_env() -> Clock {
        Clock::offset_by(std::env::var_os("ARTEL_CLOCK").map(PathBuf::from))
    }

    pub fn offset_by(offset_file: Option<PathBuf>) -> Clock {
        Clock { offset_file }
    }

    pub fn now(&self) -> Timestamp {
        let offset = self
            .offset_file
            .as_ref()
            .and_then(|file| std::fs::read_to_string(file).ok()?.trim().parse().ok());
        let now = Timestamp::now();
        let now = Timestamp::from_millisecond(now.as_millisecond()).unwrap_or(now);
        now.checked_add(SignedDuration::from_secs(offset.unwrap_or(0))).unwrap_or(now)
    }

    /// How far `then` lies from now, on either side, since a clock may be set back.
    pub fn distance_to(&self, then: Timestamp) -> Duration {
        self.now().duration_since(then).unsigned_abs()
    }
}
