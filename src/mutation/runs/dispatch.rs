//! Keeps all labs (scratch worktrees for tests) at work on an [`Agenda`]. A lab takes its next job
//! as soon as it has handed in the last, so a slow job holds up only the work that depends on it.

use super::{
    agenda::{Agenda, Next, Orders},
    execution::Execution,
    jobs::{Equipment, SideJob},
    worker::Worker,
    worker_pool::WorkerPool,
};
use crate::process::threads::locked;
use anyhow::Result;
use std::{
    sync::{
        Condvar, Mutex, PoisonError,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

/// How often an idle lab asks again, since the answer depends on the time.
const ASKING_INTERVAL: Duration = Duration::from_millis(20);
/// A lab that has been idle this long gives up its slot, which a busy lab may be waiting for.
const LONGEST_IDLE_SLOT: Duration = Duration::from_secs(1);

struct Desk<'d, 'e, 'a> {
    agenda: Mutex<&'d mut Agenda<'e, 'a>>,
    news: Condvar,
    /// Set as soon as one lab stops, be it for lack of work, an error or a panic.
    is_closed: AtomicBool,
}

struct SetOnDrop<'a>(&'a AtomicBool, &'a Condvar);

impl Drop for SetOnDrop<'_> {
    fn drop(&mut self) {
        self.0.store(true, Relaxed);
        self.1.notify_all();
    }
}

/// Tries breaks, repeats the warm runner's catches, runs the full check on survivors, and does the
/// side jobs. Returns whether any job ran. If so, call it again: it also returns to have more labs
/// opened, or after it has found a test to be unreliable.
pub(in crate::mutation) fn work_through<'e>(
    workers: &mut WorkerPool,
    execution: &'e mut Execution,
    orders: Orders<'e>,
    side_jobs: Vec<SideJob<'e>>,
) -> Result<bool> {
    let mut agenda = Agenda::new(workers, execution, orders, side_jobs);
    let equipment = agenda.equipment();
    let desk =
        Desk { agenda: Mutex::new(&mut agenda), news: Condvar::new(), is_closed: false.into() };
    workers.in_each_lab(|worker| desk.serve(worker, &equipment))?;
    agenda.close(workers)
}

impl Desk<'_, '_, '_> {
    fn serve(&self, worker: &mut Worker, equipment: &Equipment) -> Result<()> {
        let _close = SetOnDrop(&self.is_closed, &self.news);
        let mut idle_since = Instant::now();
        let mut agenda = locked(&self.agenda);
        while !self.is_closed.load(Relaxed) {
            match agenda.next(worker) {
                Next::Stop => break,
                Next::Run(job) => {
                    drop(agenda);
                    let done = job.run(worker, equipment)?;
                    idle_since = Instant::now();
                    agenda = locked(&self.agenda);
                    agenda.note(worker, done);
                    self.news.notify_all();
                }
                Next::Wait => {
                    let waited = self.news.wait_timeout(agenda, ASKING_INTERVAL);
                    drop(waited.unwrap_or_else(PoisonError::into_inner));
                    if idle_since.elapsed() > LONGEST_IDLE_SLOT {
                        worker.lab.release_slot()?;
                    }
                    agenda = locked(&self.agenda);
                }
            }
        }
        Ok(())
    }
}
