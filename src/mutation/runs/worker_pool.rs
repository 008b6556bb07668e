//! The pool of labs (scratch worktrees for tests) in which one experiment runs its jobs in
//! parallel. The pool starts with one lab and grows when there is enough work. It shrinks back to
//! one if the project's tests turn out to interfere with each other across labs.

use super::{
    blame::{Judged, Subject},
    checked::Checked,
    checker::Checker,
    progress::{Meter, Progress},
    worker::Worker,
};
use crate::{
    board::ids::Oid,
    process::threads::{both, each},
    worktree::lab::Labs,
};
use anyhow::{Context, Result};
use std::{
    collections::BTreeSet,
    path::PathBuf,
    sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed},
    time::{Duration, Instant},
};

/// The open labs of an experiment. Each job gets one of them as a [`Worker`].
pub(in crate::mutation) struct WorkerPool<'a> {
    pub meter: Meter<'a>,
    pub(super) all: &'a Labs,
    pub(super) subject: Subject<'a>,
    commit: &'a Oid,
    /// The files that breaks will change.
    files: Vec<String>,
    /// The open labs. There is always at least one.
    pub(super) labs: Vec<Checker<'a>>,
    /// The folders of the labs that may still be opened, within `check_slots`.
    unopened: &'a [PathBuf],
    /// How long the first run took, including the preparation of its lab. It estimates the cost of
    /// opening another lab.
    first_run: Duration,
    /// Whether tests have failed while another lab was running, and passed alone.
    pub tests_interfere: bool,
    /// The tests that have failed and then passed on the same code.
    pub flaky: BTreeSet<String>,
    /// The new verdict on the unbroken commit, if it is no longer as it was at first.
    pub upset: Option<Judged>,
}

/// How far a pool can still grow.
#[derive(Clone, Copy)]
pub(super) struct Room {
    open: usize,
    unopened: usize,
    /// The time that it takes to open a lab. `None` if the user chose the number of labs.
    cost: Option<Duration>,
}

impl Room {
    /// How many more labs `jobs` jobs that take `each_takes` would keep busy. A lab counts only if
    /// its share of the work outlasts its preparation.
    pub fn worth_opening(self, jobs: usize, each_takes: Duration) -> usize {
        let paid_for =
            |cost| (each_takes.mul_f64(jobs as f64).div_duration_f64(cost) / 2.0) as usize;
        let worthwhile = self.cost.map_or(jobs, paid_for).min(jobs);
        worthwhile.saturating_sub(self.open).min(self.unopened)
    }
}

impl<'a> WorkerPool<'a> {
    pub fn open(
        all: &'a Labs,
        subject: Subject<'a>,
        files: Vec<String>,
        report: &'a (dyn Fn(Progress) + Sync),
    ) -> Result<WorkerPool<'a>> {
        let slots = match all.pool.config.check_slots {
            0 => all.folders.len(),
            slots => all.folders.len().min(slots as usize),
        };
        let (first, unopened) =
            all.folders[..slots].split_first().context("an experiment needs a lab")?;
        let commit = subject.commit;
        Ok(WorkerPool {
            subject,
            meter: Meter::new(report),
            all,
            commit,
            files,
            labs: vec![Checker::open(all, first, commit, all.sandbox.first()?)?],
            unopened,
            first_run: Duration::ZERO,
            tests_interfere: false,
            flaky: BTreeSet::new(),
            upset: None,
        })
    }

    /// How many labs are open.
    pub fn count(&self) -> usize {
        self.labs.len()
    }

    pub fn can_grow(&self) -> bool {
        !self.unopened.is_empty()
    }

    /// Runs `command` on the unbroken commit in the first lab. See [`Checker::judge`].
    pub fn judge(&mut self, command: &str) -> Result<Judged> {
        let (subject, began) = (self.subject, Instant::now());
        let judged = self.first_lab("the check")?.judge(subject, command);
        self.first_run = began.elapsed();
        judged
    }

    /// Like [`judge`](WorkerPool::judge), without consulting the cache.
    pub fn judge_afresh(&mut self, command: &str) -> Result<Judged> {
        let subject = self.subject;
        let lab = self.first_lab("the check")?;
        let first = lab.check_afresh(subject.commit, command)?;
        lab.explain(subject, command, vec![first])
    }

    /// Runs `command` on the unbroken commit, while a second lab does `work`. This also shows whether
    /// the tests can run in parallel.
    ///
    /// If the check is green, the first lab does `then` while it waits for the second. If it is
    /// red, the result of `work` is discarded. Returns the check's run, and not yet a verdict.
    pub fn check_in_parallel<R: Send>(
        &mut self,
        command: &str,
        then: impl FnOnce(&mut Worker, &Checked) -> Result<()>,
        work: impl FnOnce(&mut Worker) -> Result<R> + Send,
    ) -> Result<(Checked, Option<R>)> {
        let base = self.subject.base;
        let (all, commit, began) = (self.all, self.commit, Instant::now());
        let (folder, others) = self.unopened.split_first().context("there is no second lab")?;
        let run_mode = self.first_lab("the check")?.run_mode();
        let (first, meter) = (&mut self.labs[0], &self.meter);
        let (checked, (second, result)) = both(
            || {
                first.clear_leftovers(base, commit)?;
                let checked = first.check_afresh(commit, command)?;
                if checked.green {
                    then(&mut Worker { number: 0, lab: first, meter, commit }, &checked)?;
                    first.release_slot()?;
                }
                Ok(checked)
            },
            || {
                let mut lab = Checker::open(all, folder, commit, run_mode.0)?;
                lab.clear_leftovers(base, commit)?;
                let result = work(&mut Worker { number: 1, lab: &mut lab, meter, commit })?;
                lab.release_slot().map(|()| (lab, result))
            },
        )?;
        self.first_run = began.elapsed();
        if !checked.green {
            return Ok((checked, None));
        }
        self.unopened = others;
        self.labs.push(second);
        Ok((checked, Some(result)))
    }

    /// Runs `command` on the unbroken commit, unless a green run is cached. `what` names the run in
    /// progress messages.
    pub fn check(&mut self, command: &str, what: &str) -> Result<Checked> {
        let commit = self.commit;
        self.first_lab(what)?.check(commit, command)
    }

    /// A worker whose lab has a warm runner, or else the first lab's worker.
    pub fn warm_worker(&mut self) -> Worker<'_, 'a> {
        self.worker(self.labs.iter().position(Checker::is_warm).unwrap_or(0))
    }

    /// Reports that an unbroken run is about to start, and readies the first lab for it.
    fn first_lab(&mut self, what: &str) -> Result<&mut Checker<'a>> {
        self.meter.run(what.into());
        self.labs[0].outdate(&self.files)?;
        Ok(&mut self.labs[0])
    }

    pub(super) fn room(&self) -> Room {
        Room {
            open: self.count(),
            unopened: self.unopened.len(),
            cost: Some(self.first_run).filter(|_| !self.all.is_count_given),
        }
    }

    /// Opens labs until there are `count`, as far as that is allowed. Returns whether any was opened.
    pub(super) fn open_up_to(&mut self, count: usize) -> Result<bool> {
        let more = count.saturating_sub(self.count()).min(self.unopened.len());
        let ((new, others), (way, is_hooked)) =
            (self.unopened.split_at(more), self.labs[0].run_mode());
        if new.is_empty() {
            return Ok(false);
        }
        self.unopened = others;
        let opened = each(new, |folder| {
            let mut lab = Checker::open(self.all, folder, self.commit, way)?;
            lab.set_hooked(is_hooked);
            lab.prepare(self.commit).map(|()| lab)
        })?;
        self.labs.extend(opened);
        Ok(true)
    }

    /// Closes all labs but the first for good.
    pub(super) fn shrink_to_one(&mut self) {
        self.labs.truncate(1);
        self.unopened = &[];
    }

    /// The worker of one lab, for a run while the others are idle.
    pub(super) fn worker(&mut self, nth: usize) -> Worker<'_, 'a> {
        Worker { number: nth, lab: &mut self.labs[nth], meter: &self.meter, commit: self.commit }
    }

    /// Closes the second lab, which has not shown that it can work beside the first. `grow` may
    /// open it again.
    pub fn release_second_lab(&mut self) {
        if self.labs.len() == 2 && self.labs.pop().is_some() {
            self.unopened = &self.all.folders[1..2 + self.unopened.len()];
        }
    }

    /// Does `work` in all labs at once.
    pub fn in_each_lab<R: Send>(
        &mut self,
        work: impl Fn(&mut Worker) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let is_alone = self.count() == 1;
        each(self.labs.iter_mut().enumerate(), |(number, lab)| {
            let result =
                work(&mut Worker { number, lab, meter: &self.meter, commit: self.commit })?;
            if is_alone { Ok(result) } else { lab.release_slot().map(|()| result) }
        })
    }

    /// Runs each job in whichever lab is free. Jobs start in order, and results are returned in
    /// order.
    pub fn run_jobs<'j, J: Sync, R: Send>(
        &mut self,
        jobs: &'j [J],
        work: impl Fn(&mut Worker, &'j J) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let (next, failed) = (AtomicUsize::new(0), AtomicBool::new(false));
        let done = self.in_each_lab(|worker| {
            let mut done = Vec::new();
            loop {
                let index = next.fetch_add(1, Relaxed);
                let (Some(job), false) = (jobs.get(index), failed.load(Relaxed)) else { break };
                done.push((index, work(worker, job).inspect_err(|_| failed.store(true, Relaxed))?));
            }
            Ok(done)
        })?;
        let mut done: Vec<(usize, R)> = done.into_iter().flatten().collect();
        done.sort_by_key(|&(index, _)| index);
        Ok(done.into_iter().map(|(_, result)| result).collect())
    }
}
