//! The handle through which a job uses the lab (the scratch worktree) that the worker pool has
//! given it. Every run made through it is reported as progress.

use super::{
    checked::Checked,
    checker::Checker,
    progress::Meter,
    warm::job::{Input, JobResult, JobSpec},
};
use crate::{
    board::ids::Oid,
    mutation::{
        breaks::Break,
        runners::{Results, lenient},
    },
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

    /// As [`try_break`](Worker::try_break), but goes on past failing tests.
    pub(super) fn try_leniently(&mut self, broken: &Break, unbroken: &Checked) -> Result<Checked> {
        self.meter.run(broken.label());
        self.lab.check_broken_leniently(self.commit, broken, unbroken)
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

    /// The tests of `command` on the base, with Cargo's only listed and assumed to pass. `None` unless
    /// they all pass in `full`, so that none can have been lost.
    pub fn list_base(&mut self, base: &Oid, full: &Checked) -> Result<Option<Results>> {
        self.meter.run("the tests of the base".into());
        let command = lenient::only_listing(&full.run.command);
        let Checked { green, results, .. } =
            self.lab.check_without_leftovers(self.commit, base, &command)?;
        Ok(Some(results).filter(|it| green && it.all_pass_in(&full.results)))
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

    /// Sends a job to the warm runner of `launch`, or to one for the job's own build, and starts that
    /// runner if needed. `None` if the runner declines the job or dies. If the job's own build does not
    /// compile, that is its result.
    pub fn ask(&mut self, launch: &Launch, what: &str, spec: JobSpec) -> Result<Option<JobResult>> {
        let own = if let Input::Built(own) = spec.input { Some(own) } else { None };
        let launch = own.unwrap_or(launch);
        self.meter.run(what.into());
        if self.lab.launch() != Some(launch)
            && let Err(checked) = self.lab.start_runner(self.commit, launch)?
        {
            let is_result = own.is_some() && checked.did_not_compile();
            return Ok(is_result.then(|| JobResult { checked, events: Vec::new() }));
        }
        self.lab.ask(&spec)
    }
}
