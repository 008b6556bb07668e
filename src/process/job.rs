//! Background jobs. A job is a detached copy of this program that works on after its caller has
//! gone.
//!
//! Each job has a folder, with its input, its output and its result. Its process holds a lock there
//! while it lives, so a job that was killed is seen to be dead, and the next caller starts it
//! afresh.
//!
//! A caller inside an agent client's sandbox does not start the job itself. It leaves a request in the
//! folder, and its keeper, which is outside, serves that.

use super::{
    file::{read_if_there, replace},
    lock::Lock,
    program::command_in,
    shell_run::{Environment, apply},
};
use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use std::{
    ffi::OsString,
    fs::{self, File},
    io,
    os::unix::process::CommandExt,
    path::{Path, PathBuf},
    process::{Command, Stdio},
    time::{Duration, Instant},
};

const REQUEST: &str = "request";
const POLL: Duration = Duration::from_millis(25);

/// Starts a copy of this program in `dir` and does not wait for it. It gets no job folder, so this
/// is for work whose result goes onto the board.
pub fn detach(dir: &Path, args: &[&str]) -> Result<()> {
    let mut command = command_in(dir, std::env::current_exe()?);
    command.args(args).process_group(0);
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    let mut child = command.spawn().context("cannot start the job")?;
    std::thread::spawn(move || child.wait());
    Ok(())
}

/// What [`Job::wait`] found.
pub enum Waited {
    Running,
    Done(Vec<u8>),
    /// The job has ended, but what its result was based on has changed since.
    Outdated,
}

/// Who starts a job's process.
#[derive(Clone, Copy, PartialEq)]
pub enum Starter {
    Caller,
    Keeper,
}

/// The command line of a job.
#[derive(Serialize, Deserialize)]
struct Request {
    args: Vec<OsString>,
    dir: PathBuf,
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

    /// Whether any of the jobs in a folder is at work.
    pub fn any_runs(jobs: &Path) -> Result<bool> {
        for entry in fs::read_dir(jobs).into_iter().flatten() {
            let job = Job::at(entry?.path());
            let _all_jobs = job.lock_all_jobs()?;
            if job.folder.is_dir() && job.is_running()? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Starts the jobs in a folder that wait for a keeper. Their processes get `environment`.
    pub fn serve_all(jobs: &Path, environment: &Environment) -> Result<()> {
        let all = fs::read_dir(jobs).into_iter().flatten().flatten().map(|it| Job::at(it.path()));
        for job in all.filter(Job::is_requested) {
            let _all_jobs = job.lock_all_jobs()?;
            let Some(request) = read_if_there(&job.folder.join(REQUEST))? else { continue };
            fs::remove_file(job.folder.join(REQUEST))?;
            let mut request: Request = serde_json::from_slice(&request)?;
            request.args.insert(0, "--served".into());
            job.spawn(&request, environment)?;
        }
        Ok(())
    }

    /// Whether the job waits for a keeper, is running, or has a result that nobody has collected.
    pub fn exists(&self) -> Result<bool> {
        Ok(self.folder.is_dir()
            && (self.is_requested() || self.is_running()? || self.folder.join("result").exists()))
    }

    /// Has the job started unless it exists, and says whether it did. `launch` gives its arguments and
    /// its standard input.
    pub fn start_once(
        &self,
        starter: Starter,
        launch: impl FnOnce() -> Result<(Vec<OsString>, Vec<u8>)>,
    ) -> Result<bool> {
        let _starting = self.lock_all_jobs()?;
        if self.exists()? {
            return Ok(false);
        }
        let (args, input) = launch()?;
        let request = Request { args, dir: std::env::current_dir()? };
        fs::create_dir_all(&self.folder)?;
        fs::write(self.folder.join("basis"), "")?;
        fs::write(self.folder.join("in"), input)?;
        match starter {
            Starter::Caller => self.spawn(&request, &Environment::new())?,
            Starter::Keeper => replace(&self.folder.join(REQUEST), serde_json::to_vec(&request)?)?,
        }
        Ok(true)
    }

    /// Takes back a request that no keeper has served, and says whether there was one.
    pub fn withdraw(&self) -> Result<bool> {
        if !self.is_requested() {
            return Ok(false);
        }
        let _all_jobs = self.lock_all_jobs()?;
        Ok(self.is_requested().then(|| fs::remove_dir_all(&self.folder)).transpose()?.is_some())
    }

    fn spawn(&self, request: &Request, environment: &Environment) -> Result<()> {
        let file = |name| self.folder.join(name);
        let mut command = Command::new(std::env::current_exe()?);
        apply(environment, &mut command);
        command
            .arg("--job")
            .arg(&self.folder)
            .args(&request.args)
            .current_dir(&request.dir)
            .stdin(File::open(file("in"))?)
            .stdout(File::create(file("out"))?)
            .stderr(File::create(file("err"))?);
        let mut child = command.spawn().context("cannot start the job")?;
        while !self.exists()? && child.try_wait()?.is_none() {
            std::thread::sleep(POLL / 5);
        }
        std::thread::spawn(move || child.wait());
        Ok(())
    }

    /// Waits until `deadline` for the job to end, and then removes its folder. `holds` is given the
    /// basis that the job recorded. Only if it accepts that is the result returned, and the job's
    /// output copied to ours.
    pub fn wait(
        &self,
        deadline: Option<Instant>,
        holds: impl FnOnce(&[u8]) -> Result<bool>,
    ) -> Result<Waited> {
        loop {
            let all_jobs = self.lock_all_jobs()?;
            anyhow::ensure!(self.folder.is_dir(), "another caller has collected the job's result");
            if !self.is_requested() && !self.is_running()? {
                let basis = fs::read(self.folder.join("basis")).unwrap_or_default();
                let result = holds(&basis)?.then(|| self.collect());
                fs::remove_dir_all(&self.folder)?;
                break Ok(result.transpose()?.map_or(Waited::Outdated, Waited::Done));
            }
            drop(all_jobs);
            if deadline.is_some_and(|deadline| Instant::now() >= deadline) {
                break Ok(Waited::Running);
            }
            std::thread::sleep(POLL);
        }
    }

    /// Records the state that the result depends on, for [`wait`](Job::wait) to check. The job's
    /// own process calls it.
    pub fn record_inputs(&self, basis: &[u8]) -> Result<()> {
        Ok(fs::write(self.folder.join("basis"), basis)?)
    }

    /// Detaches from the terminal, does `work` under the job's lock, and stores the result. The
    /// job's own process calls it.
    pub fn work(&self, work: impl FnOnce() -> Result<Vec<u8>>) -> Result<()> {
        rustix::process::setsid()?;
        let _running = Lock::take(&self.folder.join("lock"))?;
        fs::write(self.folder.join("result.new"), work()?)?;
        Ok(fs::rename(self.folder.join("result.new"), self.folder.join("result"))?)
    }

    fn collect(&self) -> Result<Vec<u8>> {
        io::copy(&mut File::open(self.folder.join("out"))?, &mut io::stdout()).ok();
        io::copy(&mut File::open(self.folder.join("err"))?, &mut io::stderr()).ok();
        fs::read(self.folder.join("result")).context("the job died before it finished")
    }

    /// Says how far the job is, for its callers. The job's own process calls it.
    pub fn record_progress(&self, text: &str) {
        replace(&self.folder.join("progress"), text).ok();
    }

    pub fn progress(&self) -> Option<String> {
        fs::read_to_string(self.folder.join("progress")).ok()
    }

    fn is_requested(&self) -> bool {
        self.folder.join(REQUEST).exists()
    }

    fn is_running(&self) -> Result<bool> {
        Ok(Lock::try_take(&self.folder.join("lock"))?.is_none())
    }

    /// Takes the lock that all jobs share, so that callers start, probe and collect them one at a
    /// time.
    fn lock_all_jobs(&self) -> Result<Lock> {
        Lock::take(&self.folder.with_file_name("door"))
    }
}
