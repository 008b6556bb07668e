//! Runs shell commands one after another until one fails, such as a build and then the tests.
//!
//! The run is measured, and killed if it passes its bounds. The sandbox runs the same [`Series`] in
//! confinement.

use super::{
    handle::Handle,
    lock::Lock,
    process_tree,
    sandbox::Denial,
    shell_run::{Environment, Finished, ShellRun},
    usage::{Meter, Stop, Usage},
};
use anyhow::{Context, Result};
use rustix::process::{Pid, Signal, kill_process_group};
use serde::{Deserialize, Serialize};
use std::{
    path::{Path, PathBuf},
    time::Duration,
};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Series {
    pub dir: PathBuf,
    pub steps: Vec<Step>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Step {
    pub script: String,
    pub limit: Duration,
    /// A shell command that runs after it, however it ends.
    pub teardown: Option<String>,
}

/// What the caller provides for one run of a series.
pub struct RunOptions<'a> {
    pub environment: Environment,
    /// These locks stay held until the teardown is over, even if we are killed.
    pub locks: [Option<&'a Lock>; 2],
    pub teardown_log: PathBuf,
    /// The series is killed if it uses more than this.
    pub bounds: Option<Usage>,
    /// Lets another thread have the series killed.
    pub handle: Option<&'a Handle>,
}

/// The result of a series: the index and result of the last step that ran, and what the whole
/// series used.
#[derive(Clone)]
pub struct Ended {
    pub step: usize,
    pub finished: Finished,
    pub used: Usage,
    pub stop: Option<Stop>,
    /// Empty unless it ran in a sandbox.
    pub denials: Vec<Denial>,
}

/// What to do with a running step.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Action {
    Continue,
    /// Send `TERM` and allow a grace period, as on a time-out.
    Terminate,
    /// Send `KILL` at once, since a runaway process can take gigabytes during a grace period.
    Kill,
}

impl Series {
    /// Runs the series without a sandbox.
    pub fn run(&self, options: RunOptions) -> Result<Ended> {
        let RunOptions { environment, locks, teardown_log, bounds, handle } = options;
        let mut meter = Meter::start(&[&self.dir], bounds);
        let watch =
            |group| if meter.must_end(group, handle) { Action::Kill } else { Action::Continue };
        let (step, finished) = self.run_watched(&environment, locks, &teardown_log, watch)?;
        Ok(Ended::new(step, finished, &meter))
    }

    /// Returns the index and result of the last step that ran. `watch` is polled with the process
    /// group of the running step.
    pub(super) fn run_watched(
        &self,
        environment: &Environment,
        locks: [Option<&Lock>; 2],
        teardown_log: &Path,
        mut watch: impl FnMut(Pid) -> Action,
    ) -> Result<(usize, Finished)> {
        let mut last = None;
        for (index, Step { script, limit, teardown }) in self.steps.iter().enumerate() {
            let teardown = teardown.as_deref().map(|command| (command, teardown_log.into()));
            let shell_run =
                ShellRun { dir: &self.dir, environment: environment.clone(), teardown, locks };
            let finished = shell_run.watched_every(
                process_tree::SAMPLE_INTERVAL,
                script,
                *limit,
                |group| {
                    let action = watch(group);
                    if action == Action::Kill {
                        kill_process_group(group, Signal::KILL).ok();
                    }
                    action != Action::Continue
                },
            )?;
            if last.insert((index, finished)).1.exit != Some(0) {
                break;
            }
        }
        last.context("a series has at least one step")
    }
}

impl Ended {
    pub(super) fn new(step: usize, finished: Finished, meter: &Meter) -> Ended {
        let stop = meter.exceeded.or(finished.timed_out.then_some(Stop::Time));
        Ended { step, finished, used: meter.used, stop, denials: Vec::new() }
    }
}
