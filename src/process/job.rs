//! A copy of this program that works on, in a session of its own, after its caller has gone.
//!
//! A job is a folder. Its process holds a lock there while it lives, so a job that was killed is
//! seen to be dead, and the next caller starts it afresh.

use super::{lock::Lock, program::command_in};
use anyhow::{Context, Result};
use std::{
    ffi::OsString,
    fs::{self, File},
    io,
    os::unix::process::CommandExt,
    path::{Path, PathBuf},
    process::{Command, Stdio},
    time::{Duration, Instant},
};

const POLL: Duration = Duration::from_millis(25);

/// Leaves a copy of this program at work in `dir`, for a job whose result goes onto the board.
pub fn detach(dir: &Path, args: &[&str]) -> Result<()> {
    let mut command = command_in(dir, std::env::current_exe()?);
    command.args(args).process_group(0);
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    let mut child = command.spawn().context("cannot start the job")?;
    std::thread::spawn(move || child.wait());
    Ok(())
}

pub struct Job {
    folder: PathBuf,
}

impl Job {
    pub fn at(folder: PathBuf) -> Job {
        Job { folder }
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Whether it runs, or has a result that nobody has collected.
    pub fn exists(&self) -> Result<bool> {
        Ok(self.folder.is_dir() && (self.is_running()? || self.folder.join("result").exists()))
    }

    /// Starts the job unless it exists. `launch` gives its arguments and its standard input.
    pub fn start_once(
        &self,
        launch: impl FnOnce() -> Result<(Vec<OsString>, Vec<u8>)>,
    ) -> Result<()> {
        let _starting = self.door()?;
        if self.exists()? {
            return Ok(());
        }
        let (args, input) = launch()?;
        let file = |name| self.folder.join(name);
        fs::create_dir_all(&self.folder)?;
        fs::write(file("in"), input)?;
        let mut command = Command::new(std::env::current_exe()?);
        command
            .args(args)
            .stdin(File::open(file("in"))?)
            .stdout(File::create(file("out"))?)
            .stderr(File::create(file("err"))?);
        let mut child = command.spawn().context("cannot start the job")?;
        while !self.exists()? && child.try_wait()?.is_none() {
            std::thread::sleep(POLL / 5);
        }
        Ok(())
    }

    /// Waits for the result, relays what the job printed, and forgets it. `None` if it still runs.
    pub fn wait(&self, patience: Option<Duration>) -> Result<Option<Vec<u8>>> {
        let began = Instant::now();
        loop {
            let door = self.door()?;
            anyhow::ensure!(self.folder.is_dir(), "another caller has collected the job's result");
            if !self.is_running()? {
                break self.collect().map(Some);
            }
            drop(door);
            if patience.is_some_and(|patience| began.elapsed() >= patience) {
                break Ok(None);
            }
            std::thread::sleep(POLL);
        }
    }

    /// Called by the job's own process.
    pub fn work(&self, work: impl FnOnce() -> Result<Vec<u8>>) -> Result<()> {
        rustix::process::setsid()?;
        let _running = Lock::take(&self.folder.join("lock"))?;
        fs::write(self.folder.join("result.new"), work()?)?;
        Ok(fs::rename(self.folder.join("result.new"), self.folder.join("result"))?)
    }

    fn collect(&self) -> Result<Vec<u8>> {
        io::copy(&mut File::open(self.folder.join("out"))?, &mut io::stdout()).ok();
        io::copy(&mut File::open(self.folder.join("err"))?, &mut io::stderr()).ok();
        let result =
            fs::read(self.folder.join("result")).context("the job died before it finished");
        fs::remove_dir_all(&self.folder)?;
        result
    }

    fn is_running(&self) -> Result<bool> {
        Ok(Lock::try_take(&self.folder.join("lock"))?.is_none())
    }

    /// Callers start, probe and collect jobs one at a time.
    fn door(&self) -> Result<Lock> {
        Lock::take(&self.folder.with_file_name("door"))
    }
}
