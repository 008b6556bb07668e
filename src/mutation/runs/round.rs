//! Shares two kinds of jobs among the labs: those for a warm runner, and runs of the check. A lab can
//! do only one kind at a time, and going from one to the other costs the start of a runner.

use super::bench::{Bench, Station};
use anyhow::Result;
use std::{
    sync::{
        Mutex, MutexGuard, PoisonError,
        atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

/// After this long, or a few jobs' time if that is more, a round takes no more jobs. Its caller can
/// then report survivors, and plan anew.
const LENGTH: Duration = Duration::from_secs(3);
const JOBS_IN_A_LONG_ROUND: u32 = 4;

/// The times of one kind of job.
#[derive(Default)]
pub(super) struct Times(Mutex<(Duration, u32)>);

impl Times {
    fn sum_and_count(&self) -> MutexGuard<'_, (Duration, u32)> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Zero before the first.
    pub fn mean(&self) -> Duration {
        let (sum, count) = *self.sum_and_count();
        sum / count.max(1)
    }
}

/// Jobs of one kind. `work` gives `None` for one that may not start.
pub(super) struct Queue<'a, J, R> {
    jobs: &'a [J],
    times: &'a Times,
    work: &'a (dyn Fn(&mut Station, &J) -> Result<Option<R>> + Sync),
    next: AtomicUsize,
    results: Mutex<Vec<(usize, R)>>,
}

impl<'a, J: Sync, R: Send> Queue<'a, J, R> {
    pub fn new(
        jobs: &'a [J],
        times: &'a Times,
        work: &'a (dyn Fn(&mut Station, &J) -> Result<Option<R>> + Sync),
    ) -> Self {
        Queue { jobs, times, work, next: 0.into(), results: Mutex::default() }
    }

    fn left(&self) -> u32 {
        self.jobs.len().saturating_sub(self.next.load(Relaxed)) as u32
    }

    /// Does the next job that may start. Says whether there was one.
    fn work_in(&self, station: &mut Station) -> Result<bool> {
        loop {
            let (nth, began) = (self.next.fetch_add(1, Relaxed), Instant::now());
            let Some(job) = self.jobs.get(nth) else { return Ok(false) };
            if let Some(result) = (self.work)(station, job)? {
                self.results.lock().unwrap_or_else(PoisonError::into_inner).push((nth, result));
                let mut times = self.times.sum_and_count();
                *times = (times.0 + began.elapsed(), times.1 + 1);
                return Ok(true);
            }
        }
    }

    /// The results of the jobs that were done, each with its job's index, in order.
    pub fn results(self) -> Vec<(usize, R)> {
        let mut results = self.results.into_inner().unwrap_or_else(PoisonError::into_inner);
        results.sort_by_key(|it| it.0);
        results
    }
}

/// Labs with a runner take `warm` jobs. Others take `cold` ones, and then start a runner if the
/// warm jobs outlast its `start`. With no warm jobs, all labs take cold ones.
pub(super) fn play<W: Sync, X: Send, C: Sync, Y: Send>(
    bench: &mut Bench,
    warm: &Queue<W, X>,
    cold: &Queue<C, Y>,
    start: Duration,
) -> Result<()> {
    let (has_runner, failed) = (AtomicBool::new(bench.has_warm_lab()), AtomicBool::new(false));
    let (began, is_cold) = (Instant::now(), warm.jobs.is_empty());
    let usual = if is_cold { cold.times } else { warm.times };
    let work = |station: &mut Station| -> Result<()> {
        let mut is_warm = !is_cold && (station.is_warm() || !has_runner.swap(true, Relaxed));
        loop {
            let has_worked = if is_warm { warm.work_in(station)? } else { cold.work_in(station)? };
            if has_worked {
                let length = LENGTH.max(usual.mean() * JOBS_IN_A_LONG_ROUND);
                let is_holding_up = !is_warm && !is_cold && warm.left() == 0;
                if began.elapsed() > length || is_holding_up || failed.load(Relaxed) {
                    return Ok(());
                }
            } else if is_warm || warm.left() == 0 || failed.load(Relaxed) {
                return Ok(());
            } else if began.elapsed().max(warm.times.mean() * warm.left()) >= start {
                is_warm = true;
            } else {
                std::thread::sleep(Duration::from_millis(5));
            }
        }
    };
    bench.in_each_lab(|it| work(it).inspect_err(|_| failed.store(true, Relaxed))).map(drop)
}
