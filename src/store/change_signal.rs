//! The bell: a file that changes with every write that could give a session work, so that waiting
//! costs one small read per poll. It is only a hint, and a waiter also looks by itself now and then.

use super::Store;
use serde::{Deserialize, Serialize};
use std::{
    fs,
    io::Write,
    path::Path,
    time::{Duration, Instant},
};

const POLL: Duration = Duration::from_millis(50);

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct ChangeMark(Option<Vec<u8>>);

impl ChangeMark {
    /// `local` is the clone's own folder.
    pub fn of(local: &Path) -> ChangeMark {
        ChangeMark(fs::read(local.join("bell")).ok())
    }
}

/// Tells those who wait that the board has changed.
#[derive(Clone, Copy)]
pub struct ChangeSignal<'a> {
    store: &'a Store,
}

impl Store {
    pub fn changes(&self) -> ChangeSignal<'_> {
        ChangeSignal { store: self }
    }
}

impl ChangeSignal<'_> {
    pub fn mark(self) -> ChangeMark {
        ChangeMark::of(&self.store.local())
    }

    pub fn announce(self) {
        // Truncating it would make the file system write it out.
        let file = fs::File::options()
            .create(true)
            .truncate(false)
            .write(true)
            .open(self.store.local().join("bell"));
        file.and_then(|mut file| file.write_all(&fastrand::u64(..).to_le_bytes())).ok();
    }

    /// Returns when the bell has rung since it was `since`, or when `timeout` has passed. On a
    /// shared board it may return sooner, after asking the remote for news.
    pub fn wait(self, since: &ChangeMark, timeout: Duration) {
        let interval = self.store.remote().poll_interval().filter(|interval| *interval < timeout);
        self.poll_file(since, interval.unwrap_or(timeout));
        if let Some(interval) = interval.filter(|_| self.mark() == *since) {
            self.store.remote().poll(interval);
        }
    }

    fn poll_file(self, since: &ChangeMark, timeout: Duration) {
        let (began, began_by_clock) = (Instant::now(), self.store.clock.now());
        // The tool's clock also runs while the machine sleeps, and the monotonic one never jumps.
        let passed = || began.elapsed().max(self.store.clock.distance_to(began_by_clock));
        while self.mark() == *since && passed() < timeout {
            std::thread::sleep(POLL.min(timeout));
        }
    }
}
