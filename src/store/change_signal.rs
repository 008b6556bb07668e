//! Wakes commands that wait for work. A small file (`bell`) gets new random content with every
//! write that could give a session work, so each poll costs only one small read. The signal is only
//! a hint, and a waiting command also reads the board now and then.

use super::Store;
use serde::{Deserialize, Serialize};
use std::{
    fs,
    io::Write,
    path::Path,
    time::{Duration, Instant},
};

const POLL: Duration = Duration::from_millis(50);

/// The content of the signal file at one moment. Two marks differ if a write came between them.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct ChangeMark(Option<Vec<u8>>);

impl ChangeMark {
    /// Reads the present mark without opening the repository. `local` is [`Store::local`].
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
        // Overwrite in place: truncating the file would make the file system flush it to disk.
        let file = fs::File::options()
            .create(true)
            .truncate(false)
            .write(true)
            .open(self.store.local().join("bell"));
        file.and_then(|mut file| file.write_all(&fastrand::u64(..).to_le_bytes())).ok();
    }

    /// Returns once the mark differs from `since`, or `timeout` has passed. On a shared board it
    /// may return sooner, after polling the remote.
    pub fn wait(self, since: &ChangeMark, timeout: Duration) {
        let interval = self.store.remote().poll_interval().filter(|interval| *interval < timeout);
        self.poll_file(since, interval.unwrap_or(timeout));
        if let Some(interval) = interval.filter(|_| self.mark() == *since) {
            self.store.remote().poll(interval);
        }
    }

    fn poll_file(self, since: &ChangeMark, timeout: Duration) {
        let (began, began_by_clock) = (Instant::now(), self.store.clock.now());
        // Use both clocks: wall time goes on while the machine sleeps, and monotonic time never
        // jumps back.
        let passed = || began.elapsed().max(self.store.clock.distance_to(began_by_clock));
        while self.mark() == *since && passed() < timeout {
            std::thread::sleep(POLL.min(timeout));
        }
    }
}
