//! The pool of labs (scratch worktrees for tests) in which one experiment runs its jobs in
//! parallel. The pool starts with one lab and grows when there is enough work. It shrinks back to
//! one if the project's tests turn out to interfere with each other across labs.

use super::{
    checked::Checked,
    checker::{Checker, Judged},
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
    path::PathBuf,
    sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed},
    time::{Duration, Instant},
};

/// The open labs of an experiment. Each job gets one of them as a [`Worker`].
pub(in crate::mutation) struct WorkerPool<'a> {
    pub meter: Meter<'a>,
    all: &'a Labs,
    commit: &'a Oid,
    /// The files that breaks will change.
    files: Vec<String>,
    /// The open labs. There is always at least one.
    labs: Vec<Checker<'a>>,
    /// The folders of the labs that may still be opened, within `check_slots`.
    unopened: &'a [PathBuf],
    /// How long the first run took, including the preparation of its lab. It estimates the cost of
    /// opening another lab.
    first_run: Duration,
    /// Whether tests have failed while another lab was running, and passed alone.
    pub tests_interfere: bool,
}

impl<'a> WorkerPool<'a> {
    pub fn open(
        all: &'a Labs,
        commit: &'a Oid,
        files: Vec<String>,
        report: &'a (dyn Fn(Progress) + Sync),
    ) -> Result<WorkerPool<'a>> {
        let slots = match all.pool.config.check_slots {
            0 => all.folders.len(),
            slots => all.folders.len().min(slots as usize),
        };
        let (first, unopened) =
            all.folders[..slots].split_first().context("an experiment needs a lab")?;
        Ok(WorkerPool {
            meter: Meter::new(report),
            all,
            commit,
            files,
            labs: vec![Checker::open(all, first, commit, all.sandbox.first()?)?],
            unopened,
            first_run: Duration::ZERO,
            tests_interfere: false,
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
    pub fn judge(&mut self, base: &Oid, command: &str) -> Result<Judged> {
        let (commit, began) = (self.commit, Instant::now());
        let judged = self.first_lab("the check")?.judge(commit, base, command);
        self.first_run = began.elapsed();
        judged
    }

    /// Like [`judge`](WorkerPool::judge), while a second lab does `work`. This also shows whether
    /// the tests can run in parallel.
    ///
    /// If the check is green, the first lab does `then` while it waits for the second. If it is
    /// red, the result of `work` is discarded and the check is judged again alone.
    pub fn judge_in_parallel<R: Send>(
        &mut self,
        base: &Oid,
        command: &str,
        then: impl FnOnce(&mut Worker, &Checked) -> Result<()>,
        work: impl FnOnce(&mut Worker) -> Result<R> + Send,
    ) -> Result<(Judged, Option<R>)> {
        let (all, commit, began) = (self.all, self.commit, Instant::now());
        let (folder, others) = self.unopened.split_first().context("there is no second lab")?;
        let run_mode = self.first_lab("the check")?.run_mode();
        let (first, meter) = (&mut self.labs[0], &self.meter);
        let (checked, (second, result)) = both(
            || {
                first.clear_leftovers(base, commit)?;
                let checked = first.check_afresh(commit, command)?;
                if checked.green {
                    then(&mut Worker { lab: first, meter, commit }, &checked)?;
                    first.release_slot()?;
                }
                Ok(checked)
            },
            || {
                let mut lab = Checker::open(all, folder, commit, run_mode.0)?;
                lab.clear_leftovers(base, commit)?;
                let result = work(&mut Worker { lab: &mut lab, meter, commit })?;
                lab.release_slot().map(|()| (lab, result))
            },
        )?;
        if checked.green {
            (self.unopened, self.first_run) = (others, began.elapsed());
            self.labs.push(second);
            return Ok((Judged::Green(checked), Some(result)));
        }
        drop(second);
        let judged = self.judge(base, command)?;
        if self.labs[0].run_mode() == run_mode {
            self.shrink_to_one();
        }
        Ok((judged, None))
    }

    /// Runs `command` on the unbroken commit, unless a green run is cached. `what` names the run in
    /// progress messages.
    pub fn check(&mut self, command: &str, what: &str) -> Result<Checked> {
        let commit = self.commit;
        self.first_lab(what)?.check(commit, command)
    }

    /// A worker whose lab has a warm runner, or else the first lab's worker.
    pub fn warm_worker(&mut self) -> Worker<'_, 'a> {
        let nth = self.labs.iter().position(Checker::is_warm).unwrap_or(0);
        Worker { lab: &mut self.labs[nth], meter: &self.meter, commit: self.commit }
    }

    /// Makes the first run of an experiment, without consulting the cache.
    pub fn first_run(&mut self, command: &str) -> Result<Checked> {
        let commit = self.commit;
        self.first_lab("the check")?.first_run(commit, command, Checker::check_afresh)
    }

    /// Reports that an unbroken run is about to start, and readies the first lab for it.
    fn first_lab(&mut self, what: &str) -> Result<&mut Checker<'a>> {
        self.meter.run(what.into());
        self.labs[0].outdate(&self.files)?;
        Ok(&mut self.labs[0])
    }

    /// Opens more labs if `jobs` jobs that take `each_takes` would keep them busy. Unless the user
    /// chose the number of labs, a lab is opened only if its share of the work outlasts its
    /// preparation. All labs then run `command` at once, to show that they can work in parallel.
    pub fn grow(&mut self, jobs: usize, each_takes: Duration, command: &str) -> Result<()> {
        let worthwhile = match self.all.is_count_given {
            true => jobs,
            false => {
                let work = each_takes.mul_f64(jobs as f64);
                jobs.min((work.div_duration_f64(self.first_run) / 2.0) as usize)
            }
        };
        let more = worthwhile.saturating_sub(self.count()).min(self.unopened.len());
        let ((new, others), (way, is_hooked)) =
            (self.unopened.split_at(more), self.labs[0].run_mode());
        if new.is_empty() {
            return Ok(());
        }
        self.unopened = others;
        let opened = each(new, |folder| {
            let mut lab = Checker::open(self.all, folder, self.commit, way)?;
            lab.set_hooked(is_hooked);
            lab.prepare(self.commit).map(|()| lab)
        })?;
        self.labs.extend(opened);
        self.keep_green_labs(|worker| {
            worker.meter.run("the check, in all labs at once".into());
            worker.lab.check_afresh(worker.commit, command)
        })?;
        Ok(())
    }

    /// Makes an unbroken run in every lab at once, and returns the first lab's last run.
    ///
    /// A red run is repeated alone. If it is green then, the tests share some resource, and only
    /// the first lab is kept. If it is still red, that lab would catch every break, so it is
    /// dropped unless it is the first.
    pub fn keep_green_labs(
        &mut self,
        run: impl Fn(&mut Worker) -> Result<Checked> + Sync,
    ) -> Result<Checked> {
        let mut runs = self.in_each_lab(&run)?;
        for nth in (0..runs.len()).rev() {
            if runs[nth].green || runs.len() == 1 || nth >= self.count() {
                continue;
            }
            let lab = &mut self.labs[nth];
            runs[nth] = run(&mut Worker { lab, meter: &self.meter, commit: self.commit })?;
            if runs[nth].green {
                self.shrink_to_one();
            } else if nth > 0 {
                let log = runs[nth].log.display();
                tracing::warn!("a lab is not used, since the check is red there; see {log}");
                self.labs.remove(nth);
            }
        }
        Ok(runs.swap_remove(0))
    }

    /// Closes all labs but the first for good, because tests interfere across labs.
    pub fn shrink_to_one(&mut self) {
        self.labs.truncate(1);
        (self.unopened, self.tests_interfere) = (&[], true);
    }

    /// Closes the second lab, which has not shown that it can work beside the first. `grow` may
    /// open it again.
    pub fn release_second_lab(&mut self) {
        if self.labs.len() == 2 && self.labs.pop().is_some() {
            self.unopened = &self.all.folders[1..2 + self.unopened.len()];
        }
    }

    pub fn has_warm_lab(&self) -> bool {
        self.labs.iter().any(Checker::is_warm)
    }

    /// Does `work` in all labs at once.
    pub fn in_each_lab<R: Send>(
        &mut self,
        work: impl Fn(&mut Worker) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let is_alone = self.count() == 1;
        each(&mut self.labs, |lab| {
            let result = work(&mut Worker { lab, meter: &self.meter, commit: self.commit })?;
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
                worker.step();
            }
            Ok(done)
        })?;
        let mut done: Vec<(usize, R)> = done.into_iter().flatten().collect();
        done.sort_by_key(|&(index, _)| index);
        Ok(done.into_iter().map(|(_, result)| result).collect())
    }
}
