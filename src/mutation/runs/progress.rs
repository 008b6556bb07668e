//! What an experiment tells its caller while it runs.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

#[derive(Clone, Debug)]
pub enum Progress {
    /// Comes before each run. A step is the try of a break, or a second look at one. `total` is an
    /// estimate, and changes as results come in.
    Run { done: usize, total: usize, what: String },
    /// A break that no test has noticed so far. The real check may yet catch it.
    Survivor(String),
}

pub(in crate::mutation) struct Meter<'a> {
    report: &'a (dyn Fn(Progress) + Sync),
    done: AtomicUsize,
    total: AtomicUsize,
}

impl<'a> Meter<'a> {
    pub fn new(report: &'a (dyn Fn(Progress) + Sync)) -> Meter<'a> {
        Meter { report, done: 0.into(), total: 0.into() }
    }

    /// Says how many more steps are now foreseen.
    pub fn expect(&self, steps: usize) {
        self.total.store(self.done.load(Relaxed) + steps, Relaxed);
    }

    pub fn step(&self) {
        self.done.fetch_add(1, Relaxed);
    }

    pub fn run(&self, what: String) {
        tracing::debug!("run: {what}");
        let done = self.done.load(Relaxed);
        (self.report)(Progress::Run { done, total: self.total.load(Relaxed).max(done + 1), what });
    }

    pub fn survivor(&self, label: String) {
        (self.report)(Progress::Survivor(label));
    }
}
