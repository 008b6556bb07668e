//! The supervisor is a chain of copies of this program that stands between artel and a sandboxed
//! command. Each copy plays one [`Stage`], and starts the next.
//!
//! All stages share one standard input, a pipe from artel that closes when artel dies. Their
//! standard output and error are artel's lock files, so they print nothing, and report through
//! [`RunFiles`].

#[cfg(target_os = "linux")]
use super::{landlock, namespaces};
use super::{
    policy::{Mechanism, Policy},
    seatbelt,
};
use crate::process::{
    file::remove,
    process_tree::ProcessTree,
    program::command_in,
    series::{Action, Series},
    shell_run::Finished,
};
use anyhow::{Context, Result};
use rustix::process::{Pid, WaitOptions, getpid, wait};
use serde::{Deserialize, Serialize};
use std::{
    env, fs,
    io::Read,
    path::{Path, PathBuf},
    process::{Command, ExitCode},
    sync::{Arc, OnceLock},
    time::{Duration, Instant},
};

const FLAG: &str = "--sandbox-stage";
/// Artel writes this to the stages' standard input to have the command killed at once.
pub(super) const KILL: &[u8] = b"k";
/// How long the outer stage goes on killing what a run has left behind.
const KILL_FOR: Duration = Duration::from_secs(2);

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    strum::Display,
    strum::EnumString,
    strum::IntoStaticStr,
)]
#[strum(serialize_all = "kebab-case", const_into_str)]
pub enum Stage {
    /// Makes the namespaces. The command cannot signal it, and it inherits the command's
    /// orphans, so it can end them all.
    Outer,
    /// Only where Landlock cannot confine signals: the first process of a PID namespace.
    Init,
    /// Confines itself, and then runs the commands and their teardown.
    Inner,
}

/// What the stages are to run, and how it is confined.
#[derive(Serialize, Deserialize)]
pub(super) struct Request {
    pub mechanism: Mechanism,
    pub policy: Policy,
    pub series: Series,
    /// The most that may be written to overlays, which are kept in memory.
    pub most_overlay_bytes: Option<u64>,
}

/// The last step that ran and how it went, or why the sandbox could not be made.
pub(super) type Report = Result<(usize, Finished), String>;

/// The files in a run's temporary folder, through which artel and the stages communicate.
pub(super) struct RunFiles {
    pub request: PathBuf,
    pub report: PathBuf,
    pub output: PathBuf,
    pub teardown_log: PathBuf,
    /// The command's `TMPDIR`.
    pub temporary: PathBuf,
}

const TEMPORARY: &str = "tmp";

impl RunFiles {
    pub fn in_folder(folder: &Path) -> RunFiles {
        RunFiles {
            request: folder.join("request"),
            report: folder.join("report"),
            output: folder.join("output"),
            teardown_log: folder.join("teardown.log"),
            temporary: folder.join(TEMPORARY),
        }
    }
}

/// If this process was started as a supervisor stage, runs that stage and returns its exit code.
/// Call it before parsing the command line.
pub fn intercept() -> Option<ExitCode> {
    let mut args = env::args_os().skip(1);
    args.next().filter(|first| first == FLAG)?;
    let stage: Stage = args.next()?.to_str()?.parse().ok()?;
    let folder = PathBuf::from(args.next()?);
    Some(match stage.run_stage(&folder) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            report(&RunFiles::in_folder(&folder), Err(format!("{error:#}"))).ok();
            ExitCode::FAILURE
        }
    })
}

impl Stage {
    pub(super) fn command(self, folder: &Path) -> Result<Command> {
        // On Linux this name still finds the program after an upgrade has replaced its file.
        let program = match cfg!(target_os = "linux") {
            true => "/proc/self/exe".into(),
            false => env::current_exe()?,
        };
        let mut command = command_in(Path::new("/"), program);
        command.args([FLAG, self.into_str()]).arg(folder);
        Ok(command)
    }

    fn run_stage(self, folder: &Path) -> Result<()> {
        let files = RunFiles::in_folder(folder);
        let request: Request = serde_json::from_slice(&fs::read(&files.request)?)?;
        let inner = Stage::Inner.command(folder)?;
        match (self, request.mechanism) {
            (Stage::Outer, Mechanism::Seatbelt) => reap(seatbelt::wrap(&request.policy, &inner)),
            (Stage::Inner, Mechanism::Seatbelt) => run(&request.series, &files),
            #[cfg(target_os = "linux")]
            (Stage::Outer, mechanism) => {
                rustix::process::set_child_subreaper(Some(getpid()))?;
                // Should memory run out all the same, the kernel kills this run before anything else.
                fs::write("/proc/self/oom_score_adj", "1000").ok();
                if mechanism == Mechanism::Landlock {
                    return reap(inner);
                }
                namespaces::enter(&request.policy, folder, request.most_overlay_bytes)?;
                if landlock::confines_signals() {
                    return reap(inner);
                }
                namespaces::hide_other_processes()?;
                reap(Stage::Init.command(folder)?)
            }
            #[cfg(target_os = "linux")]
            (Stage::Init, _) => namespaces::mount_own_proc().and_then(|()| reap(inner)),
            #[cfg(target_os = "linux")]
            (Stage::Inner, mechanism) => {
                let Policy { writable, overlaid } = &request.policy;
                namespaces::drop_system_capabilities();
                if mechanism == Mechanism::Landlock {
                    landlock::confine(writable)?;
                } else if landlock::confines_writes() {
                    landlock::confine(&[&writable[..], overlaid].concat())?;
                }
                run(&request.series, &files)
            }
            #[cfg(not(target_os = "linux"))]
            (_, mechanism) => anyhow::bail!("{mechanism:?} needs Linux"),
        }
    }
}

/// Runs the next stage to its end, collecting orphans as they die, and then kills those that live.
fn reap(mut next: Command) -> Result<()> {
    let next = Pid::from_child(&next.spawn().context("cannot start the sandbox's next stage")?);
    while wait(WaitOptions::empty())?.is_none_or(|(ended, _)| ended != next) {}
    let (began, mut tree) = (Instant::now(), ProcessTree::of(getpid()));
    while let (Ok(ended), true) = (wait(WaitOptions::NOHANG), began.elapsed() < KILL_FOR) {
        if ended.is_none() {
            tree.kill_descendants();
            std::thread::sleep(Duration::from_millis(2));
        }
    }
    Ok(())
}

/// The work of the inner stage. It kills the command if artel writes to the pipe, and terminates it
/// if the pipe closes.
fn run(series: &Series, files: &RunFiles) -> Result<()> {
    let action = Arc::new(OnceLock::new());
    let (received, watcher) = (Arc::clone(&action), std::thread::current());
    std::thread::spawn(move || {
        let is_kill = std::io::stdin().read_exact(&mut [0]).is_ok();
        received.set(if is_kill { Action::Kill } else { Action::Terminate }).ok();
        watcher.unpark();
    });
    let environment = vec![("TMPDIR", Some(env::temp_dir().join(TEMPORARY).into()))];
    let watch = |_| action.get().copied().unwrap_or(Action::Continue);
    let (step, finished) =
        series.run_watched(&environment, [None, None], &files.teardown_log, watch)?;
    remove(&files.output)?;
    fs::write(&files.output, &finished.output)?;
    report(files, Ok((step, finished)))
}

fn report(files: &RunFiles, report: Report) -> Result<()> {
    remove(&files.report)?;
    Ok(fs::write(&files.report, serde_json::to_vec(&report)?)?)
}
