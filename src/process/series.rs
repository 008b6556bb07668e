//! Shell commands that run one after another until one fails, such as a build and then the tests.

use super::{
    guarded::{Environment, Finished, Guarded},
    handle::Handle,
    lock::Lock,
    process_tree,
    sandbox::Denial,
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

/// What a series is given by the one who runs it.
pub struct RunOptions<'a> {
    pub environment: Environment,
    /// They stay held until the teardown is over, even if we are killed.
    pub locks: [Option<&'a Lock>; 2],
    pub teardown_log: PathBuf,
    /// The series is killed when it goes past one.
    pub bounds: Option<Usage>,
    /// Its holder may have the series killed.
    pub handle: Option<&'a Handle>,
}

/// The last step that ran, and what the whole series used.
#[derive(Clone)]
pub struct Ended {
    pub step: usize,
    pub finished: Finished,
    pub used: Usage,
    pub stop: Option<Stop>,
    /// Empty unless it ran in a sandbox.
    pub denials: Vec<Denial>,
}

/// What a watcher says of a running step.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Action {
    Continue,
    /// With the grace that a time-out gives.
    Terminate,
    /// At once, since a runaway can take gigabytes during the grace.
    Kill,
}

impl Series {
    /// Runs it with our own rights.
    pub fn run(&self, options: RunOptions) -> Result<Ended> {
        let RunOptions { environment, locks, teardown_log, bounds, handle } = options;
        let mut meter = Meter::start(&[&self.dir], bounds);
        let watch =
            |group| if meter.must_end(group, handle) { Action::Kill } else { Action::Continue };
        let (step, finished) = self.run_watched(&environment, locks, &teardown_log, watch)?;
        Ok(Ended::new(step, finished, &meter))
    }

    /// Gives the last step that ran. `watch` is asked again and again, with the step's process group.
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
            let guarded =
                Guarded { dir: &self.dir, environment: environment.clone(), teardown, locks };
            let finished =
                guarded.watched_every(process_tree::SAMPLE_INTERVAL, script, *limit, |group| {
                    let action = watch(group);
                    if action == Action::Kill {
                        kill_process_group(group, Signal::KILL).ok();
                    }
                    action != Action::Continue
                })?;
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
