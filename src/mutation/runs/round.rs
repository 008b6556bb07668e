//! A round: the labs take jobs from one list for a while, and then the experiment plans anew.

use super::bench::{Bench, Station};
use anyhow::Result;
use std::{
    sync::{
        Mutex, MutexGuard, PoisonError,
        atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

/// After this long, or some jobs' time if that is more, a round starts no more jobs.
const LENGTH: Duration = Duration::from_secs(5);
const JOBS_IN_A_LONG_ROUND: u32 = 8;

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

pub(super) struct Round<'a> {
    pub times: &'a Times,
    /// For a warm runner's jobs, how long one takes to start. A lab that has none starts one only if
    /// the jobs outlast that.
    pub start: Option<Duration>,
}

impl Round<'_> {
    /// Gives the jobs that were done, in order, with their results. `work` gives `None` for a job that
    /// may not start. At least one is done, if any may start.
    pub fn play<'j, J: Sync, R: Send>(
        &self,
        bench: &mut Bench,
        jobs: &'j [J],
        work: impl Fn(&mut Station, &J) -> Result<Option<R>> + Sync,
    ) -> Result<Vec<(&'j J, R)>> {
        let (next, is_over, began) = (AtomicUsize::new(0), AtomicBool::new(false), Instant::now());
        let has_runner = AtomicBool::new(bench.has_warm_lab());
        let left = || match is_over.load(Relaxed) {
            true => 0,
            false => jobs.len().saturating_sub(next.load(Relaxed)) as u32,
        };
        let done = bench.in_each_lab(|station| {
            if let Some(start) = self.start
                && !station.is_warm()
                && has_runner.swap(true, Relaxed)
            {
                while left() > 0 && began.elapsed().max(self.times.mean() * left()) < start {
                    std::thread::sleep(Duration::from_millis(5));
                }
            }
            let mut done = Vec::new();
            while left() > 0 {
                let (nth, job_began) = (next.fetch_add(1, Relaxed), Instant::now());
                let Some(job) = jobs.get(nth) else { break };
                let result = work(station, job).inspect_err(|_| is_over.store(true, Relaxed))?;
                let Some(result) = result else { continue };
                done.push((nth, result));
                let mut times = self.times.sum_and_count();
                *times = (times.0 + job_began.elapsed(), times.1 + 1);
                let length = LENGTH.max(times.0 / times.1 * JOBS_IN_A_LONG_ROUND);
                is_over.fetch_or(began.elapsed() > length, Relaxed);
            }
            Ok(done)
        })?;
        let mut done = Vec::from_iter(done.into_iter().flatten());
        done.sort_by_key(|it| it.0);
        Ok(done.into_iter().map(|(nth, result)| (&jobs[nth], result)).collect())
    }
}
