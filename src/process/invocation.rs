//! A recorded command line with its folder and environment. It can be serialised, and run any
//! number of times.

use super::process_tree::ProcessTree;
use anyhow::{Context, Result};
use rustix::process::{Pid, Signal, kill_process};
use serde::{Deserialize, Serialize};
use std::{
    env,
    ffi::{OsStr, OsString},
    fs::File,
    path::PathBuf,
    process::{Command, Stdio},
    sync::mpsc,
    time::Instant,
};

#[derive(Clone, Serialize, Deserialize)]
pub struct Invocation {
    pub program: PathBuf,
    pub args: Vec<String>,
    pub cwd: PathBuf,
    /// The whole environment. Of two values for a name, the later holds.
    env: Vec<(OsString, OsString)>,
}

impl Invocation {
    /// Records a command with this process's folder and environment.
    pub fn here(program: impl Into<PathBuf>, args: Vec<String>) -> Result<Invocation> {
        let (cwd, env) = (env::current_dir()?, env::vars_os().collect());
        Ok(Invocation { program: program.into(), args, cwd, env })
    }

    pub fn var(&self, key: &str) -> Option<&OsStr> {
        self.env.iter().rfind(|(name, _)| name == key).map(|(_, value)| value.as_os_str())
    }

    pub fn set(&mut self, key: &str, value: impl Into<OsString>) {
        self.env.push((key.into(), value.into()));
    }

    /// Runs the program, and returns whether it succeeded. `None` means that the deadline passed,
    /// and it was killed with its descendants. It stays in our process group, so that it ends with
    /// us.
    pub fn run(&self, output: &File, deadline: Instant) -> Result<Option<bool>> {
        let mut command = Command::new(&self.program);
        command.args(&self.args).current_dir(&self.cwd).env_clear().envs(self.env.iter().cloned());
        command.stdin(Stdio::null()).stdout(output.try_clone()?).stderr(output.try_clone()?);
        let mut child =
            command.spawn().with_context(|| format!("cannot start {:?}", self.program))?;
        let (id, (ended, end)) = (Pid::from_child(&child), mpsc::channel());
        std::thread::spawn(move || ended.send(child.wait()));
        if let Ok(status) = end.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
            return Ok(Some(status?.success()));
        }
        // Stop the program first, so that it starts no more children while we look for them.
        kill_process(id, Signal::STOP).ok();
        ProcessTree::of(id).kill_descendants();
        kill_process(id, Signal::KILL).ok();
        end.recv()??;
        Ok(None)
    }
}
