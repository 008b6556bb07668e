//! The handle through which a job uses the lab (the scratch worktree) that the worker pool has
//! given it. Every run made through it is reported as progress.

use super::{
    checked::Checked,
    checker::Checker,
    progress::Meter,
    warm::job::{JobResult, JobSpec},
};
use crate::{
    board::ids::Oid,
    mutation::{breaks::Break, runners::Results},
    worktree::warm::Launch,
};
use anyhow::Result;
use std::path::PathBuf;

/// One lab of the pool, borrowed for some jobs.
pub(in crate::mutation) struct Worker<'a, 'lab> {
    /// The lab's place in the pool.
    pub(super) number: usize,
    pub(super) lab: &'a mut Checker<'lab>,
    pub(super) meter: &'a Meter<'a>,
    pub(super) commit: &'a Oid,
}

impl Worker<'_, '_> {
    /// Runs the command of `unbroken` with the break applied.
    pub fn try_break(&mut self, broken: &Break, unbroken: &Checked) -> Result<Checked> {
        self.meter.run(broken.label());
        self.lab.check_broken(self.commit, broken, unbroken)
    }

    /// Runs the command of `unbroken` again, with no break.
    pub fn run_unbroken(&mut self, unbroken: &Checked) -> Result<Checked> {
        self.meter.run("the check again, unbroken".into());
        self.lab.check_like(self.commit, unbroken)
    }

    /// Counts a finished step of the experiment.
    pub fn step(&self) {
        self.meter.step();
    }

    /// The test results of `command` on the base, from the cheapest source: this session's cache,
    /// then `list`, then a real run. A real run can leave build output of files that the change
    /// deletes.
    pub fn results_of_base(
        &mut self,
        base: &Oid,
        command: &str,
        list: impl FnOnce(&mut Worker) -> Result<Option<Results>>,
    ) -> Result<Results> {
        if let Some(results) = self.lab.cached_results(base, command)? {
            return Ok(results);
        }
        if let Some(results) = list(self)? {
            return Ok(results);
        }
        self.meter.run("the check, on the base".into());
        Ok(self.lab.check_without_leftovers(self.commit, base, command)?.results)
    }

    /// A run of the base with its failures excused, if some of its tests fail steadily.
    pub fn known_failures(&mut self, base: &Oid, command: &str) -> Result<Option<Checked>> {
        self.meter.run("the check, on the base".into());
        let known = self.lab.known_failures(base, command)?;
        self.lab.clear_leftovers(base, self.commit)?;
        Ok(known)
    }

    pub fn is_warm(&self) -> bool {
        self.lab.is_warm()
    }

    pub fn results_folder(&self) -> PathBuf {
        self.lab.results_folder()
    }

    /// Starts a warm runner and returns its name. If none starts, returns the finished run.
    pub fn start_runner(&mut self, launch: &Launch) -> Result<Result<String, Checked>> {
        self.meter.run("starting a warm runner".into());
        self.lab.start_runner(self.commit, launch)
    }

    /// Sends a job to the lab's warm runner, starting one if needed. `None` if the runner declines
    /// the job or dies.
    pub fn ask(&mut self, launch: &Launch, what: &str, spec: JobSpec) -> Result<Option<JobResult>> {
        if !self.is_warm() && self.start_runner(launch)?.is_err() {
            return Ok(None);
        }
        self.meter.run(what.into());
        self.lab.ask(&spec)
    }
}
