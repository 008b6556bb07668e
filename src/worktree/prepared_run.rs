//! A run in a lab (a scratch worktree for tests) that is ready to start, and its result. A prepared
//! run owns all that it needs, so a warm runner can execute it on another thread.

use super::{
    isolation::RunKind,
    pool::Pool,
    reports::{Report, ReportFolder},
    write_access::WriteAccess,
};
use crate::process::{
    handle::Handle,
    lock::Lock,
    sandbox::{Mechanism, Policy},
    series::{Ended, RunOptions, Series},
    shell_run::Environment,
    usage::Usage,
};
use anyhow::Result;
use std::path::Path;

/// The last command that ran: the check, or else the `setup` or `build` that failed before it.
pub struct Ran {
    pub task: RunKind,
    pub command: String,
    pub ended: Ended,
    pub reports: Vec<Report>,
}

pub(super) struct PreparedRun {
    /// The check as it was given, before any hook changed it.
    pub command: String,
    pub series: Series,
    pub environment: Environment,
    /// The sandbox and what it allows, or `None` for an unconfined run.
    pub access: Option<(Mechanism, WriteAccess)>,
    pub report_folder: ReportFolder,
}

impl PreparedRun {
    /// Waits for a slot, and executes the run. `lock` is the lab's lock.
    pub fn run(
        &self,
        pool: &Pool,
        lock: &Lock,
        bounds: Option<Usage>,
        handle: Option<&Handle>,
    ) -> Result<Ended> {
        pool.isolated(RunKind::Check, self.environment.clone(), Some(lock), |options| {
            let options = RunOptions { bounds, handle, ..options };
            match &self.access {
                Some((mechanism, access)) => mechanism.run(&access.policy, &self.series, options),
                None => self.series.run(options),
            }
        })
    }

    /// Says which command a run ended in, the build or the check.
    pub fn ran(&self, ended: Ended, reports: Vec<Report>) -> Ran {
        match &self.series.steps[ended.step..] {
            [build, _] => {
                Ran { task: RunKind::Build, command: build.script.clone(), ended, reports }
            }
            _ => Ran { task: RunKind::Check, command: self.command.clone(), ended, reports },
        }
    }

    pub fn last_step(&self) -> usize {
        self.series.steps.len() - 1
    }

    /// The git directory that a confined run sees.
    pub fn git_dir(&self) -> Option<&Path> {
        self.access.as_ref().map(|(_, access)| access.git_dir.as_path())
    }

    pub fn policy(&self) -> Option<&Policy> {
        self.access.as_ref().map(|(_, access)| &access.policy)
    }
}
