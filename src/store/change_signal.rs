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

    /// Returns when the bell has rung since it was `heard`, or when `patience` has passed. On a
    /// shared board it may return sooner, after asking the remote for news.
    pub fn wait(self, heard: &ChangeMark, patience: Duration) {
        let gap = self.store.remote().poll_gap().filter(|gap| *gap < patience);
        self.listen(heard, gap.unwrap_or(patience));
        if let Some(gap) = gap.filter(|_| self.mark() == *heard) {
            self.store.remote().poll(gap);
        }
    }

    fn listen(self, heard: &ChangeMark, patience: Duration) {
        let (began, began_by_clock) = (Instant::now(), self.store.clock.now());
        // The tool's clock also runs while the machine sleeps, and the monotonic one never jumps.
        let passed = || began.elapsed().max(self.store.clock.distance_to(began_by_clock));
        while self.mark() == *heard && passed() < patience {
            std::thread::sleep(POLL.min(patience));
        }
    }
}
