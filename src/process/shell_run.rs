//! Runs a user's shell command in a process group of its own, which never outlives the run.
//!
//! A small shell script, the reaper in `reaper.sh`, ends the group, runs the teardown and removes
//! the run's temporary folder. It acts when a pipe from us closes, so a normal exit, a time-out and
//! our own death are all cleaned up in the same way.

use super::{capture::Capture, exit::Exit, lock::Lock, program::command_in};
use anyhow::{Context, Result};
use rustix::process::Pid;
use serde::{Deserialize, Serialize};
use std::{
    ffi::OsString,
    fs, io,
    os::unix::process::{CommandExt, ExitStatusExt},
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    time::{Duration, Instant},
};

/// A shell prelude that records the process group's id for the reaper, and then starts the command
/// unless the reaper has already declared the run over.
const RECORD_GROUP: &str = r#"echo $$ >"$1/pid" && [ ! -e "$1/over" ] && shift && exec "$@""#;

const POLL: Duration = Duration::from_millis(100);

/// A variable to set, or with `None` to remove.
pub type Variable = (&'static str, Option<OsString>);
pub type Environment = Vec<Variable>;

/// Where and how a shell command is to run.
pub struct ShellRun<'a> {
    pub dir: &'a Path,
    pub environment: Environment,
    /// A shell command to run afterwards, and the file for its output.
    pub teardown: Option<(&'a str, PathBuf)>,
    /// These locks stay held until the teardown is over, even if we are killed.
    pub locks: [Option<&'a Lock>; 2],
}

/// How a command ended.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Finished {
    /// `None` if it timed out or died of a signal.
    pub exit: Option<i32>,
    pub timed_out: bool,
    /// Standard output and error, interleaved. The middle of a very long one is left out.
    #[serde(skip)]
    pub output: Vec<u8>,
    pub took: Duration,
    pub teardown_failed: bool,
}

impl ShellRun<'_> {
    /// Runs `script` and collects its output. It is ended at `limit`, or as soon as `must_stop`
    /// returns true.
    pub fn watched(
        &self,
        script: &str,
        limit: Duration,
        must_stop: impl Fn() -> bool,
    ) -> Result<Finished> {
        self.watched_every(POLL, script, limit, |_| must_stop())
    }

    /// As [`watched`](ShellRun::watched). `must_stop` is asked after each `pause`, with the group's id.
    pub(super) fn watched_every(
        &self,
        pause: Duration,
        script: &str,
        limit: Duration,
        mut must_stop: impl FnMut(Pid) -> bool,
    ) -> Result<Finished> {
        tracing::debug!("in {}: {script}", self.dir.display());
        let mut reaper = self.start_reaper()?;
        let (reader, writer) = io::pipe()?;
        let started = Instant::now();
        let child = self
            .shell(&reaper.scratch)
            .args(["-c", RECORD_GROUP, "sh"])
            .arg(&reaper.scratch)
            .args(["sh", "-c", script])
            .process_group(0)
            .stdin(Stdio::null())
            .stdout(writer.try_clone()?)
            .stderr(writer)
            .spawn()
            .context("cannot start sh")?;
        let (capture, group) = (Capture::start(reader), Pid::from_child(&child));
        let exit = Exit::of(child);
        let status = loop {
            match exit.within(limit.saturating_sub(started.elapsed()).min(pause)) {
                Some(status) => break Some(status?),
                None if started.elapsed() >= limit || must_stop(group) => break None,
                None => {}
            }
        };
        let took = started.elapsed();
        let teardown_failed = self.run_reaper(&mut reaper)?;
        Ok(Finished {
            exit: status.and_then(|status| status.code()),
            timed_out: status.is_none(),
            output: capture.finish(),
            took,
            teardown_failed,
        })
    }

    /// Runs with our own standard streams. The exit code is the one that a shell would report.
    pub fn attached(&self, argv: &[String]) -> Result<i32> {
        let mut reaper = self.start_reaper()?;
        let mut command = self.shell(&reaper.scratch);
        if rustix::termios::tcgetpgrp(io::stdin()).is_ok_and(|it| it == rustix::process::getpgrp())
        {
            // We have the terminal. The shell's job control makes the process group, lends it the
            // terminal, and takes that back afterwards.
            command.args(["-m", "-c", r#"sh "$@"; exit $?"#, "sh"]);
        } else {
            command.process_group(0);
        }
        command.args(["-c", RECORD_GROUP, "sh"]).arg(&reaper.scratch).args(argv);
        let status = command.status().context("cannot start sh")?;
        self.run_reaper(&mut reaper)?;
        Ok(status.code().unwrap_or_else(|| 128 + status.signal().unwrap_or(0)))
    }

    fn shell(&self, scratch: &Path) -> Command {
        let mut command = command_in(self.dir, "sh");
        command.env("TMPDIR", scratch.join("tmp"));
        apply(&self.environment, &mut command);
        command
    }

    fn start_reaper(&self) -> Result<Reaper> {
        let scratch = temporary_folder()?;
        fs::create_dir(scratch.path().join("tmp"))?;
        let hold = |lock: Option<&Lock>| lock.map_or(Ok(Stdio::null()), Lock::share);
        let mut command = self.shell(scratch.path());
        command.args(["-c", include_str!("reaper.sh"), "artel-guardian"]).arg(scratch.path());
        if let Some((teardown, log)) = &self.teardown {
            command.arg(teardown).arg(log);
        }
        command.stdout(hold(self.locks[0])?).stderr(hold(self.locks[1])?);
        let child = command
            .process_group(0)
            .stdin(Stdio::piped())
            .spawn()
            .with_context(|| format!("cannot start sh in {}", self.dir.display()))?;
        Ok(Reaper { child, scratch: scratch.keep() })
    }

    /// Has the reaper clean up now, and waits for it. Returns whether the teardown failed.
    fn run_reaper(&self, reaper: &mut Reaper) -> Result<bool> {
        // `wait` closes the reaper's standard input, which is its cue to act.
        let has_failed = !reaper.child.wait()?.success();
        let teardown = self.teardown.as_ref().filter(|_| has_failed);
        Ok(teardown.inspect(|(_, log)| warn_of_teardown(log)).is_some())
    }
}

pub(super) fn warn_of_teardown(log: &Path) {
    tracing::warn!("teardown failed; its output is in {}", log.display());
}

pub(super) fn apply(environment: &Environment, command: &mut Command) {
    for (key, value) in environment {
        match value {
            Some(value) => command.env(key, value),
            None => command.env_remove(key),
        };
    }
}

struct Reaper {
    child: Child,
    scratch: PathBuf,
}

impl Drop for Reaper {
    fn drop(&mut self) {
        let _ = self.child.wait();
    }
}

/// Makes a temporary folder with a short name, since tests put sockets in it, and the length of a
/// socket's path is limited.
pub(super) fn temporary_folder() -> Result<tempfile::TempDir> {
    tempfile::Builder::new().prefix("artel-").tempdir().context("cannot make a temporary folder")
}
