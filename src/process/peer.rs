//! Starts a shell command with which we exchange lines. It stays in our process group, so that whatever
//! ends us ends it too.

use super::program::command_in;
use anyhow::{Context, Result};
use std::{
    path::Path,
    process::{Child, ChildStdin, ChildStdout, ExitStatus, Stdio},
    time::{Duration, Instant},
};

const POLL: Duration = Duration::from_millis(20);

pub struct Peer(Child);

impl Peer {
    /// Its standard error is ours.
    pub fn start(script: &str, dir: &Path) -> Result<(Peer, ChildStdin, ChildStdout)> {
        let mut command = command_in(dir, "sh");
        command.args(["-c", script]).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = command.spawn().context("cannot start sh")?;
        let (input, output) = child.stdin.take().zip(child.stdout.take()).context("no pipes")?;
        Ok((Peer(child), input, output))
    }

    /// How it has ended, if it does so within `patience`.
    pub fn ending_within(&mut self, patience: Duration) -> Option<ExitStatus> {
        let began = Instant::now();
        loop {
            match self.0.try_wait() {
                Ok(None) if began.elapsed() < patience => std::thread::sleep(POLL),
                status => return status.ok().flatten(),
            }
        }
    }
}
