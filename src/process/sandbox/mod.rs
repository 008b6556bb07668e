//! Runs commands so that they can write only where a [`Policy`] says, and signal only each other.
//!
//! A confined run is a chain of copies of this program, described in [`supervisor`]. The calling
//! process stays outside the sandbox, measures the run, and reads its result from a temporary
//! folder.

pub mod denials;
#[cfg(target_os = "linux")]
mod landlock;
#[cfg(target_os = "linux")]
mod namespaces;
mod policy;
mod seatbelt;
pub mod supervisor;

pub use denials::Denial;
pub use policy::{Mechanism, Policy};

use super::{
    exit::Exit,
    file::{is_disk_full_message, read_if_there},
    lock::Lock,
    process_tree::{self, ProcessTree},
    series::{Ended, RunOptions, Series, Step},
    shell_run::{Finished, apply, warn_of_teardown},
    temp_folder::TempFolder,
    usage::{Meter, Stop, Usage},
};
use anyhow::{Context, Result, anyhow};
use rustix::process::Pid;
use std::{
    env, fs,
    io::{self, Write},
    os::unix::process::CommandExt,
    path::PathBuf,
    process::Stdio,
    time::{Duration, Instant},
};
use supervisor::{Report, Request, RunFiles, Stage};

/// How long past its steps' limits a run may take, for its teardown, before we kill all of it.
const TEARDOWN_ALLOWANCE: Duration = Duration::from_mins(6);

impl Mechanism {
    /// The mechanisms that this operating system may have, the strongest first.
    pub const NATIVE: &[Mechanism] = match cfg!(target_os = "macos") {
        true => &[Mechanism::Seatbelt],
        false => &[Mechanism::Namespaces, Mechanism::Landlock],
    };

    /// Tests whether the mechanism works here, by confining an empty command. Only a trial can
    /// tell, since a container, a security module or an outer sandbox may refuse any one step.
    ///
    /// The inner error says why the mechanism does not work. The outer error is a full disk, or
    /// any I/O error of this process. That is no reason to fall back on a weaker mechanism.
    pub fn self_test(self) -> Result<Result<()>> {
        let step = Step { script: ":".into(), limit: Duration::from_mins(1), teardown: None };
        let series = Series { dir: "/dev".into(), steps: vec![step] };
        let overlaid = vec![env::temp_dir().canonicalize()?];
        let policy = Policy { writable: Vec::new(), overlaid };
        let options = RunOptions {
            environment: Vec::new(),
            locks: [None, None],
            teardown_log: PathBuf::new(),
            bounds: None,
            handle: None,
        };
        match self.run(&policy, &series, options) {
            Err(error) if error.is::<io::Error>() || is_disk_full_message(&error.to_string()) => {
                Err(error.context("cannot test the sandbox"))
            }
            ran => Ok(ran.and_then(|ended| {
                anyhow::ensure!(ended.finished.exit == Some(0), "an empty command failed under it");
                Ok(())
            })),
        }
    }

    /// Runs `series` confined. When this returns, or we are killed, every process of the run ends.
    pub fn run(self, policy: &Policy, series: &Series, options: RunOptions) -> Result<Ended> {
        self.prepare(policy, series, options.bounds)?.run(options)
    }

    fn prepare(self, policy: &Policy, series: &Series, bounds: Option<Usage>) -> Result<Prepared> {
        let folder = TempFolder::new()?;
        let files = RunFiles::in_folder(folder.path());
        let mut policy = policy.clone();
        policy.writable.push(folder.path().into());
        let request = Request {
            mechanism: self,
            policy,
            series: series.clone(),
            most_overlay_bytes: bounds.map(|bounds| bounds.written),
        };
        let json = serde_json::to_vec(&request)?;
        fs::create_dir(&files.temporary)
            .and_then(|()| fs::write(&files.request, json))
            .with_context(|| format!("cannot write in {}", folder.path().display()))?;
        Ok(Prepared { folder, files, request })
    }
}

/// A run whose request has been written to its temporary folder, and that has not started.
struct Prepared {
    folder: TempFolder,
    files: RunFiles,
    request: Request,
}

impl Prepared {
    fn run(self, options: RunOptions) -> Result<Ended> {
        let Prepared { folder, files, request } = self;
        let series = &request.series;
        let hold = |lock: Option<&Lock>| lock.map_or(Ok(Stdio::null()), Lock::share);
        let mut command = Stage::Outer.command(folder.path())?;
        apply(&options.environment, &mut command);
        // This is the folder's path with links unresolved, which is shorter on macOS. Tests put
        // sockets there, and the length of a socket's path is limited.
        command.env("TMPDIR", env::temp_dir().join(folder.path().file_name().unwrap_or_default()));
        command.stdout(hold(options.locks[0])?).stderr(hold(options.locks[1])?);
        let mut meter = Meter::start(&[&series.dir, folder.path()], options.bounds);
        let started = Instant::now();
        let child = command.process_group(0).stdin(Stdio::piped()).spawn();
        let mut child = child.context("cannot start the sandbox")?;
        let (root, mut kill_pipe) = (Pid::from_child(&child), child.stdin.take());
        drop(command);

        let exit = Exit::of(child);
        let longest =
            series.steps.iter().map(|step| step.limit).sum::<Duration>() + TEARDOWN_ALLOWANCE;
        while exit.within(process_tree::SAMPLE_INTERVAL).is_none() {
            if meter.must_end(root, options.handle) {
                kill_pipe.take().map(|mut pipe| pipe.write_all(supervisor::KILL));
            }
            if started.elapsed() > longest {
                ProcessTree::of(root).kill_descendants();
            }
        }

        let Some(report) = read_if_there(&files.report)? else {
            let finished = Finished { took: started.elapsed(), ..Finished::default() };
            let stop = meter.exceeded.or(Some(Stop::LostSupervisor));
            return Ok(Ended { stop, ..Ended::new(series.steps.len() - 1, finished, &meter) });
        };
        let report: Report = serde_json::from_slice(&report)?;
        let (step, mut finished) = report.map_err(|error| anyhow!(error))?;
        finished.output = fs::read(&files.output)?;
        if finished.teardown_failed {
            fs::copy(&files.teardown_log, &options.teardown_log).ok();
            warn_of_teardown(&options.teardown_log);
        }
        let output = String::from_utf8_lossy(&finished.output);
        let denials = denials::find(&output, &series.dir, &request.policy);
        Ok(Ended { denials, ..Ended::new(step, finished, &meter) })
    }
}
