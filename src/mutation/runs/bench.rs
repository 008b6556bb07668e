//! The labs of one experiment, and the sharing of runs among them.

use super::{
    checked::Checked,
    checker::{Checker, Judged},
};
use crate::{
    board::ids::Oid, mutation::breaks::Break, process::threads::each, worktree::lab::Labs,
};
use anyhow::{Context, Result};
use std::{
    path::PathBuf,
    sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed},
};

/// Comes before each run. `total` is an estimate, and changes as results come in.
#[derive(Clone, Debug)]
pub struct Progress {
    pub done: usize,
    pub total: usize,
    pub what: String,
}

pub(in crate::mutation) struct Bench<'a> {
    pub meter: Meter<'a>,
    all: &'a Labs,
    commit: &'a Oid,
    /// The files that breaks will change.
    files: Vec<String>,
    /// Never empty.
    labs: Vec<Checker<'a>>,
    unopened: &'a [PathBuf],
}

/// Counts runs, and tells the caller of each.
pub(in crate::mutation) struct Meter<'a> {
    report: &'a (dyn Fn(Progress) + Sync),
    done: AtomicUsize,
    total: AtomicUsize,
}

impl Meter<'_> {
    /// Says how many more runs are now foreseen.
    pub fn expect(&self, runs: usize) {
        self.total.store(self.done.load(Relaxed) + runs, Relaxed);
    }

    fn start(&self, what: String) {
        let done = self.done.fetch_add(1, Relaxed);
        (self.report)(Progress { done, total: self.total.load(Relaxed).max(done + 1), what });
    }
}

/// One lab, for the time of one job.
pub(in crate::mutation) struct Station<'a, 'lab> {
    lab: &'a mut Checker<'lab>,
    meter: &'a Meter<'a>,
    commit: &'a Oid,
}

impl Station<'_, '_> {
    /// Runs the command of `unbroken` on a break.
    pub fn try_break(&mut self, broken: &Break, unbroken: &Checked) -> Result<Checked> {
        self.meter.start(format!("{}:{} {}", broken.file, broken.line, broken.what));
        self.lab.check_broken(self.commit, broken, unbroken)
    }

    /// Runs the command of `unbroken` again, so that the lab has the unbroken code's builds.
    pub fn run_unbroken(&mut self, unbroken: &Checked) -> Result<()> {
        self.meter.start("the check again, unbroken".into());
        self.lab.check_afresh(self.commit, &unbroken.run.command).map(drop)
    }
}

impl<'a> Bench<'a> {
    pub fn open(
        all: &'a Labs,
        commit: &'a Oid,
        files: Vec<String>,
        report: &'a (dyn Fn(Progress) + Sync),
    ) -> Result<Bench<'a>> {
        let (first, unopened) = all.folders.split_first().context("an experiment needs a lab")?;
        let meter = Meter { report, done: 0.into(), total: 0.into() };
        Ok(Bench {
            meter,
            all,
            commit,
            files,
            labs: vec![Checker::open(all, first, commit, all.sandbox.first()?)?],
            unopened,
        })
    }

    pub fn judge(&mut self, base: &Oid, command: &str) -> Result<Judged> {
        let commit = self.commit;
        self.first_lab("the check")?.judge(commit, base, command)
    }

    pub fn check(&mut self, command: &str, what: &str) -> Result<Checked> {
        let commit = self.commit;
        self.first_lab(what)?.check(commit, command)
    }

    /// Runs `command` on another commit. Nothing else should run after it.
    pub fn check_base(&mut self, base: &Oid, command: &str) -> Result<Checked> {
        self.meter.start("the check, on the base".into());
        self.labs[0].check_without_leftovers(self.commit, base, command)
    }

    /// Really runs `command`, as the first run of an experiment.
    pub fn first_run(&mut self, command: &str) -> Result<Checked> {
        let commit = self.commit;
        self.first_lab("the check")?.first_run(commit, command, Checker::check_afresh)
    }

    /// Counts an unbroken run, and readies the lab for it.
    fn first_lab(&mut self, what: &str) -> Result<&mut Checker<'a>> {
        self.meter.start(what.into());
        self.labs[0].outdate(&self.files)?;
        Ok(&mut self.labs[0])
    }

    /// Opens more labs, as far as `jobs` and `check_slots` give them work. One in which the
    /// unbroken commit is red would catch every break, so it is left out.
    pub fn widen(&mut self, jobs: usize, command: &str) -> Result<()> {
        let slots = match self.all.pool.config.check_slots {
            0 => usize::MAX,
            slots => slots as usize,
        };
        let (more, way) = (jobs.min(slots).saturating_sub(1), self.labs[0].way());
        let is_hooked = self.labs[0].is_hooked();
        let opened = each(std::mem::take(&mut self.unopened).iter().take(more), |path| {
            let mut lab = Checker::open(self.all, path, self.commit, way)?;
            lab.hook_up(is_hooked);
            self.meter.start("the check, in another lab".into());
            let Checked { green, log, .. } = lab.check(self.commit, command)?;
            if !green {
                tracing::warn!(
                    "{} is not used: the check is red there; see {}",
                    path.display(),
                    log.display()
                );
            }
            Ok(green.then_some(lab))
        })?;
        self.labs.extend(opened.into_iter().flatten());
        Ok(())
    }

    /// Really runs `command` on the unbroken commit in every lab.
    pub fn is_still_green(&mut self, command: &str) -> Result<bool> {
        let runs = each(&mut self.labs, |lab| {
            self.meter.start("the check again, unbroken".into());
            lab.check_afresh(self.commit, command)
        })?;
        let red = runs.into_iter().find(|checked| !checked.green);
        Ok(red
            .inspect(|it| tracing::warn!("the red run's output is in {}", it.log.display()))
            .is_none())
    }

    /// Does each job in whichever lab is free. They start, and their results come, in order.
    pub fn share<'j, J: Sync, R: Send>(
        &mut self,
        jobs: &'j [J],
        work: impl Fn(&mut Station, &'j J) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let (next, failed) = (AtomicUsize::new(0), AtomicBool::new(false));
        let done = each(&mut self.labs, |lab| {
            let mut station = Station { lab, meter: &self.meter, commit: self.commit };
            let mut done = Vec::new();
            loop {
                let index = next.fetch_add(1, Relaxed);
                let (Some(job), false) = (jobs.get(index), failed.load(Relaxed)) else {
                    return Ok(done);
                };
                done.push((
                    index,
                    work(&mut station, job).inspect_err(|_| failed.store(true, Relaxed))?,
                ));
            }
        })?;
        let mut done: Vec<(usize, R)> = done.into_iter().flatten().collect();
        done.sort_by_key(|&(index, _)| index);
        Ok(done.into_iter().map(|(_, result)| result).collect())
    }
}
