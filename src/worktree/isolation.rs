//! Keeps concurrent runs in one clone apart. Each run gets its own range of ports and its own
//! names, and a check also waits for one of a limited number of slots.

use super::pool::Pool;
use crate::{
    git::Git,
    process::{
        lock::Lock,
        series::{Ended, RunOptions, Series, Step},
        shell_run::{Environment, ShellRun},
    },
    project::environment,
};
use anyhow::Result;
use std::{env, fs, path::Path, time::Duration};

/// The ranges lie below the ports that systems hand out to outgoing connections.
const FIRST_PORT: u32 = 20_000;
const PORTS_PER_RUN: u32 = 50;
const PORT_RANGES: u32 = 240;

/// This variable names the clone in which an ancestor process holds a slot. A run inside a run
/// shares that slot.
const SLOT_VARIABLE: &str = "ARTEL_SLOT";

/// Which of the configured commands a run executes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RunKind {
    Setup,
    Build,
    /// The check takes a slot, and is followed by the teardown.
    Check,
}

impl Pool {
    /// Runs a command as a check is run, but unconfined, with our standard streams and no time limit.
    pub fn run_attached(&self, dir: &Path, argv: &[String]) -> Result<i32> {
        let tree = Git::at(dir).tree_root()?;
        let environment = self.environment(&tree, &tree.tracked()?)?;
        self.isolated(RunKind::Check, environment, None, |options| {
            let RunOptions { environment, locks, teardown_log, .. } = options;
            let teardown = self.config.teardown.as_deref().map(|command| (command, teardown_log));
            ShellRun { dir, environment, teardown, locks }.attached(argv)
        })
    }

    /// Runs `setup` in a tree that `lock` holds. It installs things, so it is not confined.
    pub(super) fn run_setup(&self, command: &str, tree: &Git, lock: &Lock) -> Result<Ended> {
        let step =
            Step { script: command.into(), limit: self.config.check_timeout.0, teardown: None };
        let series = Series { dir: tree.dir().into(), steps: vec![step] };
        let environment = self.environment(tree, &tree.tracked()?)?;
        self.isolated(RunKind::Setup, environment, Some(lock), |options| series.run(options))
    }

    pub(super) fn environment(&self, tree: &Git, tracked: &[String]) -> Result<Environment> {
        Ok(environment::of_tree(tree.dir(), &tree.private_dir()?, &self.home, tracked))
    }

    /// Waits for a range of ports, and for a slot if this is a check. Then calls `run` with those
    /// locks, the lock `tree` and the run's variables. It sets no bounds.
    pub(super) fn isolated<T>(
        &self,
        task: RunKind,
        mut environment: Environment,
        tree: Option<&Lock>,
        run: impl FnOnce(RunOptions) -> Result<T>,
    ) -> Result<T> {
        let is_nested = env::var_os(SLOT_VARIABLE).is_some_and(|held| held == self.state);
        let slot = match task == RunKind::Check && !is_nested && self.config.check_slots > 0 {
            true => Some(self.take_one("slot", self.config.check_slots)?.1),
            false => None,
        };
        let (range, ports) = self.take_one("ports", PORT_RANGES)?;
        let id = format!("{:012x}", fastrand::u64(..1 << 48));
        let names = [
            ("ARTEL_SESSION", self.session.to_string()),
            ("ARTEL_PORT", (FIRST_PORT + range * PORTS_PER_RUN).to_string()),
            ("COMPOSE_PROJECT_NAME", format!("artel-{id}")),
            ("ARTEL_RUN_ID", id),
        ];
        environment.extend(names.map(|(key, value)| (key, Some(value.into()))));
        if slot.is_some() {
            environment.push((SLOT_VARIABLE, Some(self.state.clone().into())));
        }
        fs::create_dir_all(self.logs())?;
        let (locks, teardown_log) =
            ([slot.as_ref().or(Some(&ports)), tree], self.logs().join("teardown.log"));
        run(RunOptions { environment, locks, teardown_log, bounds: None, handle: None })
    }

    /// Waits for one of `count` numbered locks. The search starts anywhere, so that other clones on
    /// this machine, which have locks of their own, seldom pick the same ports.
    fn take_one(&self, kind: &str, count: u32) -> Result<(u32, Lock)> {
        let start = fastrand::u32(..count);
        loop {
            for number in (start..count).chain(0..start) {
                if let Some(lock) = Lock::try_take(&self.lock_path(&format!("{kind}-{number}")))? {
                    return Ok((number, lock));
                }
            }
            std::thread::sleep(Duration::from_millis(fastrand::u64(10..50)));
        }
    }
}
