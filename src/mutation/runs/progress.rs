//! The progress events that an experiment sends to its caller, and the step counter behind the
//! estimate of the time left.

use std::{
    sync::{
        OnceLock,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

/// No time is estimated until this many steps are done.
const STEPS_FOR_AN_ESTIMATE: usize = 3;

/// An event for a progress display.
#[derive(Clone, Debug)]
pub enum Progress {
    /// Sent before each run. `steps` is `None` until the unbroken tests have passed.
    Run { what: String, steps: Option<Steps> },
    /// A break that no test has noticed so far. The real check may yet catch it.
    Survivor(String),
    /// Why no warm runner can be used, so that each break costs a run of the check.
    Cold(String),
}

/// How far the experiment is. A step is one try of a break, or one confirmation of its outcome.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Steps {
    pub done: usize,
    /// An estimate, which changes as results come in.
    pub total: usize,
    /// `None` until enough steps are done for an estimate.
    pub time_left: Option<Duration>,
}

impl Steps {
    /// For a run that is about to begin, when `done` steps have `taken` this long.
    fn before_a_run(done: usize, foreseen: usize, taken: Duration) -> Steps {
        let total = foreseen.max(done + 1);
        let time_left = || taken.mul_f64((total - done) as f64 / done as f64);
        Steps { done, total, time_left: (done >= STEPS_FOR_AN_ESTIMATE).then(time_left) }
    }
}

/// Counts the steps of all workers, and sends the events.
pub(in crate::mutation) struct Meter<'a> {
    report: &'a (dyn Fn(Progress) + Sync),
    done: AtomicUsize,
    total: AtomicUsize,
    /// When `expect` was first called. Earlier time is left out, since the first build says nothing
    /// about the pace of the steps.
    counting_since: OnceLock<Instant>,
}

impl<'a> Meter<'a> {
    pub fn new(report: &'a (dyn Fn(Progress) + Sync)) -> Meter<'a> {
        Meter { report, done: 0.into(), total: 0.into(), counting_since: OnceLock::new() }
    }

    /// Sets how many steps are now expected to remain.
    pub fn expect(&self, steps: usize) {
        self.counting_since.get_or_init(Instant::now);
        self.total.store(self.done.load(Relaxed) + steps, Relaxed);
    }

    pub fn step(&self) {
        self.done.fetch_add(1, Relaxed);
    }

    /// Reports that a run is about to start.
    pub fn run(&self, what: String) {
        tracing::debug!("run: {what}");
        let (done, total) = (self.done.load(Relaxed), self.total.load(Relaxed));
        let steps = |since: &Instant| Steps::before_a_run(done, total, since.elapsed());
        (self.report)(Progress::Run { what, steps: self.counting_since.get().map(steps) });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_time_left_follows_the_pace_of_the_steps_that_are_done() {
        let steps = |done, foreseen| Steps::before_a_run(done, foreseen, Duration::from_secs(12));
        let left = |seconds| Some(Duration::from_secs(seconds));
        assert_eq!(steps(2, 9), Steps { done: 2, total: 9, time_left: None });
        assert_eq!(steps(3, 9), Steps { done: 3, total: 9, time_left: left(24) });
        assert_eq!(steps(4, 4), Steps { done: 4, total: 5, time_left: left(3) });
    }
}
