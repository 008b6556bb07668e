//! A lab is a worktree that belongs to artel, holds exactly one commit, and runs commands on it.
//!
//! Whatever one run does to the lab, the next finds the commit's files and what `copy` and `setup`
//! gave. This file has the life cycle of a run: prepare the lab, execute, and repair.

pub use super::{
    labs::{Labs, Source},
    prepared_run::Ran,
};

use super::{
    isolation::RunKind,
    lab_dirs::{LabDirs, Layout},
    lab_files::{Keep, LabFiles},
    pool::LAB_FILE,
    prepared_run::PreparedRun,
    reports::{self, HookUp, ReportFolder, Request},
    sandbox::SandboxMode,
    warm_runner::{WarmRunner, read_from_start},
    write_access::{CheckedOutLab, Code},
};
use crate::{
    board::{ids::Oid, limits},
    git::{Git, sandbox_git_dir::SandboxGitDir},
    process::{
        series::{Ended, Series, Step},
        shell_run::{Environment, Variable},
        usage::Usage,
    },
    project::{environment, go},
    refuse,
};
use anyhow::{Context, Result};
use std::{
    env, fs,
    path::{Path, PathBuf},
    time::Duration,
};

/// An open lab. It holds the lab's lock for as long as it lives.
pub struct Lab<'a> {
    pub(super) files: LabFiles<'a>,
    /// If set, it is applied to every later check, to make its test runners write reports.
    pub hook_up: Option<HookUp>,
    /// The commit that the lab is provisioned for, and the run of its `setup` if that failed.
    ready: Option<(Oid, Result<Ready, Ended>)>,
    /// Whether a break has destroyed the lab's build output, so that the next run would take
    /// unusually long.
    is_cold: bool,
    pub(super) runner: Option<WarmRunner>,
}

/// What is known of a provisioned lab, and is the same for all its runs.
struct Ready {
    tracked: Vec<String>,
    environment: Environment,
    sandbox_git_dir: SandboxGitDir,
}

/// A patch to run the tests under, and the most that the run may take.
pub struct Breakage<'a> {
    pub patch: &'a str,
    /// The files that the patch changes.
    pub paths: Vec<PathBuf>,
    pub time: Duration,
    pub usage: Usage,
}

impl Labs {
    /// Makes and provisions the lab in `folder` if there is none, and returns its git directory. It
    /// does not wait for a lab that is in use.
    pub fn ensure(&self, folder: &Path, commit: &Oid) -> Result<PathBuf> {
        if let Some(git_dir) = self.pool.git_dir_of_lab(folder)? {
            return Ok(git_dir);
        }
        let mut lab = self.open(folder, commit)?;
        lab.prepare(commit).map(|()| lab.files.dirs.git_dir.clone())
    }

    /// Waits for the lock of the lab in `folder`. A lab that does not exist yet is created at
    /// `commit`.
    pub fn open(&self, folder: &Path, commit: &Oid) -> Result<Lab<'_>> {
        let layout = match self.sandbox.first() {
            Ok(SandboxMode::Links(..)) => Layout::Nested,
            _ => Layout::Flat,
        };
        let (dirs, lock) = self.pool.open_lab(folder, layout, commit)?;
        self.pool.prune_logs();
        Ok(Lab {
            files: LabFiles::new(self, dirs, lock),
            hook_up: None,
            ready: None,
            is_cold: false,
            runner: None,
        })
    }
}

impl Lab<'_> {
    pub fn tree(&self) -> &Git {
        &self.files.dirs.tree
    }

    /// A word that changes whenever the lab's build output is removed.
    pub fn generation(&self) -> Result<String> {
        Ok(fs::read_to_string(self.files.dirs.git_dir.join(LAB_FILE))?)
    }

    /// Makes the lab hold `commit`, and keeps its build output. A `setup` that fails is no error
    /// here: it may be the commit's fault, so it is returned as the result of each run.
    pub fn prepare(&mut self, commit: &Oid) -> Result<()> {
        self.end_runner()?;
        match &self.ready {
            Some((ready, _)) if ready == commit && !self.files.is_dirty => Ok(()),
            Some((ready, _)) if ready == commit => self.files.reset_files(commit),
            _ => self.make_ready(commit, Keep::Output),
        }
    }

    /// Makes the lab what a fresh clone of `commit` would be after `copy` and `setup`.
    pub fn reset_to_fresh(&mut self, commit: &Oid) -> Result<()> {
        self.end_runner()?;
        self.make_ready(commit, Keep::Dependencies)
    }

    /// Whether runs on other code may have left their output here.
    pub fn has_leftovers(&self) -> bool {
        self.files.has_leftovers
    }

    /// Makes the next run rebuild these files, so that it takes as long as a break's run will.
    pub fn outdate(&mut self, files: &[String]) -> Result<()> {
        self.files.is_dirty = true;
        self.files.resetter().mark_for_rewrite(files.iter().map(PathBuf::from).collect()).map(drop)
    }

    /// Runs `command` on the unbroken `commit`, confined as a break would be.
    pub fn run(&mut self, commit: &Oid, command: &str, mode: SandboxMode) -> Result<Ran> {
        self.run_unbroken(commit, command, mode, |_| Environment::new())
    }

    /// Runs `command` with the user's own rights, and with no cached results.
    pub fn run_unconfined(&mut self, commit: &Oid, command: &str) -> Result<Ran> {
        self.run_unbroken(commit, command, SandboxMode::Off, environment::without_task_caches)
    }

    /// Runs `command` on `commit` with a break in it, takes the break out again, and repairs whatever
    /// it has damaged.
    pub fn run_broken(
        &mut self,
        commit: &Oid,
        command: &str,
        mode: SandboxMode,
        broken: Breakage,
    ) -> Result<Ran> {
        if self.is_cold && self.run(commit, command, mode)?.ended.finished.exit != Some(0) {
            refuse!(
                Environment,
                "a break wrecked its lab, and the unbroken tests are red in the lab that was built in its place",
                "see what they need, such as a service that has stopped: git artel doctor"
            );
        }
        self.prepare(commit)?;
        let folders = self.top_folders()?;
        self.files.is_dirty = true;
        let written = self.files.resetter().write(broken.patch, broken.paths);
        let bounds = Some((broken.time, broken.usage));
        let ran = written.and_then(|()| self.execute(command, mode, bounds, &[]));
        self.repair(commit, &folders)?;
        ran
    }

    /// Ends the runner if there is one, and repairs the lab. Git can work there only after this.
    pub fn end_runner(&mut self) -> Result<Option<Ran>> {
        let Some(WarmRunner { server, prepared, commit, mut output, folders, .. }) =
            self.runner.take()
        else {
            return Ok(None);
        };
        let mut ran = self.finish(&prepared, server.end())?;
        ran.ended.finished.output.extend(read_from_start(&mut output, limits::OUTPUT.bytes)?);
        self.repair(&commit, &folders)?;
        Ok(Some(ran))
    }

    /// The files that may hold secrets: those that `copy` names, and any `.env` file of the lab.
    pub fn private_files(&self) -> Result<Vec<PathBuf>> {
        self.files.private_files()
    }

    /// The folders at the lab's root. If a break removes one, the build output is taken to be lost.
    pub(super) fn top_folders(&self) -> Result<Vec<PathBuf>> {
        let entries = fs::read_dir(self.tree().dir())?.flatten().map(|entry| entry.path());
        Ok(entries.filter(|path| path.is_dir()).collect())
    }

    /// Undoes what breaks have done. `folders` are the top folders that the lab had before.
    fn repair(&mut self, commit: &Oid, folders: &[PathBuf]) -> Result<()> {
        self.prepare(commit)?;
        if !self.files.inventory.is_undamaged() {
            self.make_ready(commit, Keep::Nothing)?;
            self.is_cold = true;
        }
        self.is_cold |= !folders.iter().all(|folder| folder.is_dir());
        Ok(())
    }

    /// The tracked files. The list is empty until the lab is provisioned.
    pub(super) fn tracked(&self) -> &[String] {
        match &self.ready {
            Some((_, Ok(ready))) => &ready.tracked,
            _ => &[],
        }
    }

    fn run_unbroken(
        &mut self,
        commit: &Oid,
        command: &str,
        mode: SandboxMode,
        variables: fn(&[String]) -> Environment,
    ) -> Result<Ran> {
        self.prepare(commit)?;
        let ran = self.execute(command, mode, None, &variables(self.tracked()))?;
        self.files.inventory.accept_changes()?;
        self.is_cold = false;
        Ok(ran)
    }

    fn execute(
        &mut self,
        command: &str,
        mode: SandboxMode,
        bounds: Option<(Duration, Usage)>,
        variables: &[Variable],
    ) -> Result<Ran> {
        let (pool, code) =
            (&self.files.labs.pool, if bounds.is_some() { Code::Broken } else { Code::Unbroken });
        let longest = pool.config.check_timeout.0;
        let limit = bounds.map_or(longest, |(time, _)| time.min(longest));
        let prepared = match self.prepare_run(command, mode, code, limit, variables)? {
            Ok(prepared) => prepared,
            Err(setup) => return Ok(setup),
        };
        self.files.dirs.begin_run(prepared.git_dir())?;
        let ended = prepared.run(pool, &self.files.lock, bounds.map(|(_, usage)| usage), None);
        self.finish(&prepared, ended)
    }

    /// Prepares a run of `command`, or returns the run of the `setup` that failed. `build` goes
    /// before every check, unbroken ones too, so that no check uses the artifacts of a break.
    pub(super) fn prepare_run(
        &mut self,
        command: &str,
        mode: SandboxMode,
        code: Code,
        limit: Duration,
        variables: &[Variable],
    ) -> Result<Result<PreparedRun, Ran>> {
        let (labs, dirs) = (self.files.labs, &self.files.dirs);
        let config = &labs.pool.config;
        let (commit, ready) = self.ready.as_ref().context("the lab holds no commit")?;
        let Ready { tracked, environment, sandbox_git_dir } = match ready {
            Ok(ready) => ready,
            Err(setup) => {
                let command = config.setup.clone().unwrap_or_default();
                let (ended, reports) = (setup.clone(), Vec::new());
                return Ok(Err(Ran { task: RunKind::Setup, command, ended, reports }));
            }
        };
        let report_folder = ReportFolder::open(&dirs.git_dir)?;
        dirs.link_surroundings(match labs.source {
            Source::Settings => &dirs.folder,
            Source::Checkout { .. } => &labs.pool.home,
        })?;
        let access = match mode.mechanism() {
            Some(mechanism) => {
                self.files.detach_hard_links()?;
                Some((
                    mechanism,
                    CheckedOutLab { labs, dirs, commit, tracked, sandbox_git_dir }
                        .write_access(mode, code)?,
                ))
            }
            None => self.files.note_unconfined_run().map(|()| None)?,
        };
        let uncached = go::without_cached_results(tracked, &dirs.git_dir);
        let mut environment = [environment, &uncached[..], variables].concat();
        environment.extend(access.iter().flat_map(|(_, access)| access.environment.clone()));
        environment.push((reports::VARIABLE, Some(report_folder.folder.clone().into())));
        let mut request =
            Request { script: command.into(), environment, folder: &report_folder.folder, tracked };
        self.hook_up.iter().try_for_each(|hook_up| hook_up(&mut request))?;
        let Request { script, environment, .. } = request;

        let longest = config.check_timeout.0;
        let build =
            config.build.clone().map(|script| Step { script, limit: longest, teardown: None });
        let check = Step { script, limit, teardown: config.teardown.clone() };
        let series = Series {
            dir: dirs.tree.dir().into(),
            steps: build.into_iter().chain([check]).collect(),
        };
        (self.files.is_dirty, self.files.has_leftovers) = (true, true);
        Ok(Ok(PreparedRun { command: command.into(), series, environment, access, report_folder }))
    }

    /// Restores the lab's folders after a run, and collects the run's reports.
    fn finish(&mut self, prepared: &PreparedRun, ended: Result<Ended>) -> Result<Ran> {
        if self.files.dirs.restore()? {
            self.files.dirs.empty()?;
        }
        Ok(prepared.ran(ended?, prepared.report_folder.take(self.tree().dir(), self.tracked())))
    }

    fn make_ready(&mut self, commit: &Oid, keep: Keep) -> Result<()> {
        self.ready = None;
        let ready = match self.files.provision(commit, keep)? {
            Some(failed) => Err(failed),
            None => {
                let LabDirs { tree, git_dir, .. } = &self.files.dirs;
                let tracked = tree.tracked()?;
                let mut environment = self.files.labs.pool.environment(tree, &tracked)?;
                environment.push(("GIT_CEILING_DIRECTORIES", ceilings(&self.files.dirs)));
                Ok(Ready { environment, tracked, sandbox_git_dir: tree.sandbox_git_dir(git_dir)? })
            }
        };
        self.ready = Some((commit.clone(), ready));
        Ok(())
    }
}

impl Drop for Lab<'_> {
    fn drop(&mut self) {
        self.end_runner().ok();
    }
}

/// The folders at which a run's own git commands stop looking for a repository: above the tree, should
/// it lose its `.git`, and above the private home.
fn ceilings(dirs: &LabDirs) -> Option<std::ffi::OsString> {
    let inherited = env::var_os("GIT_CEILING_DIRECTORIES");
    let ours = [dirs.tree.dir().parent()?.to_owned(), dirs.git_dir.clone()];
    env::join_paths(ours.into_iter().chain(inherited.iter().flat_map(env::split_paths))).ok()
}
