//! Schedules one round of jobs across the worker pool. Workers take jobs from a shared list for a
//! few seconds. The experiment then plans again, since the new outcomes may make other jobs
//! unnecessary.

use super::{worker::Worker, worker_pool::WorkerPool};
use crate::process::threads::locked;
use anyhow::Result;
use std::{
    sync::{
        Mutex,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

/// A round starts no more jobs after this long, or after the time of `JOBS_IN_A_LONG_ROUND` average
/// jobs if that is longer.
const LENGTH: Duration = Duration::from_secs(5);
const JOBS_IN_A_LONG_ROUND: u32 = 8;

/// The sum and the count of the times of one kind of job.
#[derive(Default)]
pub(super) struct Times(Mutex<(Duration, u32)>);

impl Times {
    /// The mean time of a job. Zero if none has finished.
    pub fn mean(&self) -> Duration {
        let (sum, count) = *locked(&self.0);
        sum / count.max(1)
    }
}

pub(super) struct Round<'a> {
    pub times: &'a Times,
    /// How many jobs at the front of the list need a warm runner. The other jobs stop a lab's warm
    /// runner, so a lab that has none takes those first.
    pub warm_jobs: usize,
    /// How long a warm runner takes to start. A further lab starts one only if the warm jobs would
    /// last longer than that.
    pub start: Option<Duration>,
}

impl Round<'_> {
    /// Runs the round, and returns the finished jobs in order, with their results. `work` returns
    /// `None` for a job that may not start. At least one job is done, if any may start.
    pub fn run<'j, J: Sync, R: Send>(
        &self,
        workers: &mut WorkerPool,
        jobs: &'j [J],
        work: impl Fn(&mut Worker, &J) -> Result<Option<R>> + Sync,
    ) -> Result<Vec<(&'j J, R)>> {
        let (is_over, began) = (AtomicBool::new(false), Instant::now());
        let has_runner = AtomicBool::new(workers.has_warm_lab());
        let [warm, cold] = [0..self.warm_jobs, self.warm_jobs..jobs.len()].map(Mutex::new);
        let next_for = |worker: &Worker| loop {
            let left = locked(&warm).len() as u32;
            if is_over.load(Relaxed) || left == 0 {
                return locked(&cold).next().filter(|_| !is_over.load(Relaxed));
            }
            if !worker.is_warm() && has_runner.swap(true, Relaxed) {
                if let Some(nth) = locked(&cold).next() {
                    return Some(nth);
                }
                if Some(began.elapsed().max(self.times.mean() * left)) < self.start {
                    std::thread::sleep(Duration::from_millis(5));
                    continue;
                }
            }
            if let Some(nth) = locked(&warm).next() {
                return Some(nth);
            }
        };
        let done = workers.in_each_lab(|worker| {
            let mut done = Vec::new();
            while let Some(nth) = next_for(worker) {
                let (job, job_began) = (&jobs[nth], Instant::now());
                let result = work(worker, job).inspect_err(|_| is_over.store(true, Relaxed))?;
                let Some(result) = result else { continue };
                done.push((nth, result));
                let mut times = locked(&self.times.0);
                *times = (times.0 + job_began.elapsed(), times.1 + 1);
                let length = LENGTH.max(times.0 / times.1 * JOBS_IN_A_LONG_ROUND);
                // A round with both warm and cold jobs has no time limit. Otherwise the cold jobs
                // would wait for the next round while a lab stood idle.
                let is_mixed = (1..jobs.len()).contains(&self.warm_jobs);
                is_over.fetch_or(began.elapsed() > length && !is_mixed, Relaxed);
            }
            Ok(done)
        })?;
        let mut done = Vec::from_iter(done.into_iter().flatten());
        done.sort_by_key(|it| it.0);
        Ok(done.into_iter().map(|(nth, result)| (&jobs[nth], result)).collect())
    }
}
