//! What a job may do in the lab that it has been given. Each run is announced to the caller.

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

/// One lab, for the time of some jobs.
pub(in crate::mutation) struct Worker<'a, 'lab> {
    pub(super) lab: &'a mut Checker<'lab>,
    pub(super) meter: &'a Meter<'a>,
    pub(super) commit: &'a Oid,
}

impl Worker<'_, '_> {
    /// Runs the command of `unbroken` on a break.
    pub fn try_break(&mut self, broken: &Break, unbroken: &Checked) -> Result<Checked> {
        self.meter.run(broken.label());
        self.lab.check_broken(self.commit, broken, unbroken)
    }

    /// Runs the command of `unbroken` again, with no break.
    pub fn run_unbroken(&mut self, unbroken: &Checked) -> Result<Checked> {
        self.meter.run("the check again, unbroken".into());
        self.lab.check_afresh(self.commit, &unbroken.run.command)
    }

    /// Counts a finished step of the experiment.
    pub fn step(&self) {
        self.meter.step();
    }

    /// The results of `command` on the base: as this session has seen them, or as `list` finds them, or
    /// else from a run. That leaves behind what it builds of the files that the change deletes.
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

    pub fn is_warm(&self) -> bool {
        self.lab.is_warm()
    }

    pub fn results_folder(&self) -> PathBuf {
        self.lab.results_folder()
    }

    /// Gives the runner's name, or else the run that ended without one.
    pub fn start_runner(&mut self, launch: &Launch) -> Result<Result<String, Checked>> {
        self.meter.run("starting a warm runner".into());
        self.lab.start_runner(self.commit, launch)
    }

    /// Has the lab's warm runner do a job, and starts one if there is none. `None` if it declines or dies.
    pub fn ask(&mut self, launch: &Launch, what: &str, spec: JobSpec) -> Result<Option<JobResult>> {
        if !self.is_warm() && self.start_runner(launch)?.is_err() {
            return Ok(None);
        }
        self.meter.run(what.into());
        self.lab.ask(&spec)
    }
}
