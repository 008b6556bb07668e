//! Runs a check in one lab (a scratch worktree for tests), inside the sandbox, and parses the
//! result. When the unbroken commit is red, this module also works out whether the commit, the lab,
//! the sandbox or the environment is at fault.

use super::{
    checked::Checked,
    green_cache,
    secrets::Secrets,
    warm::job::{JobResult, JobSpec},
};
use crate::{
    board::{ids::Oid, pattern::pattern},
    mutation::{
        breaks::Break,
        runners::{
            self, Results,
            protocol::{Event, Reply},
        },
    },
    process::usage::Stop,
    project::words,
    worktree::{
        lab::{Breakage, Lab, Labs, Ran},
        reports::Report,
        sandbox::SandboxMode,
        warm::{Launch, Served},
    },
};
use anyhow::{Context, Result};
use std::{
    path::{Path, PathBuf},
    time::Duration,
};

/// A warm runner is killed if it has not answered this long after a job's time limit. It may have
/// had to restart a process, which the limit does not include.
const GRACE: Duration = Duration::from_secs(15);

/// Makes sandboxed runs in one lab: those of breaks, and the unbroken runs that they are compared
/// with.
pub struct Checker<'a> {
    reader: LabReader<'a>,
    way: SandboxMode,
}

/// A lab, together with the secrets to mask when its output is parsed.
pub(super) struct LabReader<'a> {
    labs: &'a Labs,
    pub(super) lab: Lab<'a>,
    /// Collected at the first run, once the `copy` files are in the lab.
    secrets: Option<Secrets>,
}

/// Whether a commit passes the check, and if not, whose fault that is. Each variant holds the run
/// on the commit, not the one on its base.
#[derive(Debug)]
pub enum Judged {
    Green(Checked),
    Red(Checked),
    /// The base is red too, so the fault may be the environment's.
    BaseRed(Checked),
}

impl<'a> Checker<'a> {
    /// Opens the lab in `folder`, and waits if another process is using it.
    pub fn open(
        labs: &'a Labs,
        folder: &Path,
        commit: &Oid,
        way: SandboxMode,
    ) -> Result<Checker<'a>> {
        let mut checker = Checker { reader: LabReader::open(labs, folder, commit)?, way };
        checker.set_hooked(true);
        Ok(checker)
    }

    /// Sets whether later runs load our reporting hooks into the test runners.
    pub(super) fn set_hooked(&mut self, is_hooked: bool) {
        self.reader.lab.hook_up = is_hooked.then_some(runners::hook_up);
    }

    fn is_hooked(&self) -> bool {
        self.reader.lab.hook_up.is_some()
    }

    /// How runs are sandboxed, and whether they load our hooks.
    pub fn run_mode(&self) -> (SandboxMode, bool) {
        (self.way, self.is_hooked())
    }

    pub(super) fn prepare(&mut self, commit: &Oid) -> Result<()> {
        self.reader.lab.prepare(commit)
    }

    pub(super) fn results_folder(&self) -> PathBuf {
        self.reader.lab.results_folder()
    }

    pub(super) fn is_warm(&self) -> bool {
        self.reader.lab.is_warm()
    }

    /// Starts a warm runner and returns its name. If none starts, returns the finished run.
    pub(super) fn start_runner(
        &mut self,
        commit: &Oid,
        launch: &Launch,
    ) -> Result<Result<String, Checked>> {
        let ran = match self.reader.lab.start_runner(commit, launch, self.way)? {
            Ok(line) if let Ok(Reply::Ready(name)) = serde_json::from_str(&line) => {
                return Ok(Ok(runners::one_line_name(&name)));
            }
            Ok(_) => self.reader.lab.end_runner()?.context("the runner has gone")?,
            Err(ran) => ran,
        };
        self.reader.read(ran).map(Err)
    }

    /// Sends a job to the warm runner. `None` if the runner declines the job or dies.
    pub(super) fn ask(&mut self, spec: &JobSpec) -> Result<Option<JobResult>> {
        let time = spec.time.min(self.reader.labs.pool.config.check_timeout.0);
        let job = serde_json::to_string(&spec.job(time))?;
        let Served { reply, events, mut ran } =
            self.reader.lab.serve(spec.texts(), &job, time + GRACE, spec.usage)?;
        match reply.and_then(|line| serde_json::from_str(&line).ok()) {
            Some(Reply::Exit(code)) => ran.ended.finished.exit = Some(code),
            Some(Reply::TimedOut) => ran.ended.stop = Some(Stop::Time),
            _ if ran.ended.stop.is_some() => {}
            _ => return Ok(None),
        }
        let parsed = Event::all_in(&events);
        ran.reports.push(Report { name: runners::JOB_EVENTS.into(), text: events });
        Ok(Some(JobResult { checked: self.reader.read(ran)?, events: parsed }))
    }

    /// Stops the warm runner if `check_slots` is limited, since the runner holds a slot. If an idle
    /// runner kept its slot while another of our labs waited for one, two experiments could
    /// deadlock.
    pub(super) fn release_slot(&mut self) -> Result<()> {
        if self.reader.labs.pool.config.check_slots > 0 {
            self.reader.lab.end_runner()?;
        }
        Ok(())
    }

    /// The results of a green run that this session has made on the same tree, in any lab.
    pub(super) fn cached_results(&self, commit: &Oid, command: &str) -> Result<Option<Results>> {
        let key = self.key_in_any_lab(commit, command)?;
        Ok(green_cache::load(&self.reader.labs.pool, &key).map(|green| green.results))
    }

    /// Runs `command` on `commit`, unless this session has seen it green here on the same tree.
    pub fn check(&mut self, commit: &Oid, command: &str) -> Result<Checked> {
        self.reader.lab.prepare(commit)?;
        match green_cache::load(&self.reader.labs.pool, &self.key(commit, command)?) {
            Some(green) => Ok(green),
            None => self.check_afresh(commit, command),
        }
    }

    /// Runs `command` on `commit` without consulting the cache, and updates the cache.
    pub fn check_afresh(&mut self, commit: &Oid, command: &str) -> Result<Checked> {
        let ran = self.reader.lab.run(commit, command, self.way)?;
        let mut checked = self.reader.read(ran)?;
        checked.run.confinement = Some(self.way.confinement());
        for key in [self.key(commit, command)?, self.key_in_any_lab(commit, command)?] {
            green_cache::store(&self.reader.labs.pool, &key, &checked);
        }
        Ok(checked)
    }

    /// As [`check`](Checker::check), and after a red run also checks `base`, to learn whose fault it is.
    pub fn judge(&mut self, commit: &Oid, base: &Oid, command: &str) -> Result<Judged> {
        self.clear_leftovers(base, commit)?;
        let checked = self.first_run(commit, command, Checker::check)?;
        if checked.green {
            return Ok(Judged::Green(checked));
        }
        // A task's own check may name a test that the base lacks, and would always be red there.
        let on_base = self.reader.labs.pool.config.check.clone().unwrap_or_else(|| command.into());
        if self.reader.is_commit_at_fault(&checked, commit, base, &on_base)? {
            return Ok(Judged::Red(checked));
        }
        self.reader.lab.reset_to_fresh(base)?;
        Ok(Judged::blamed(checked, &self.check_afresh(base, &on_base)?))
    }

    /// Cleans the lab if `to` lacks a file that `from` has, since builds seldom remove the output
    /// of a deleted file. Returns whether it did.
    pub(super) fn clear_leftovers(&mut self, from: &Oid, to: &Oid) -> Result<bool> {
        let (lab, git) = (&mut self.reader.lab, &self.reader.labs.pool.git);
        let is_due =
            lab.has_leftovers() && git.changed(from, to)?.iter().any(|it| it.new.is_none());
        if is_due {
            lab.reset_to_fresh(to)?;
        }
        Ok(is_due)
    }

    /// Runs `command` on the commit `to`, in a lab that has held `from`.
    pub(super) fn check_without_leftovers(
        &mut self,
        from: &Oid,
        to: &Oid,
        command: &str,
    ) -> Result<Checked> {
        // A red run may come from a stale test that was built from a file which `to` lacks.
        let checked = self.check(to, command)?;
        match !checked.green && self.clear_leftovers(from, to)? {
            true => self.check_afresh(to, command),
            false => Ok(checked),
        }
    }

    /// Makes the first run of an experiment with `check`. A red run is retried in a clean lab,
    /// under other sandbox modes and without our hooks, in case one of those is the cause. Later
    /// runs use the mode that turned it green. Fails if the sandbox is the cause and no mode works.
    pub fn first_run(
        &mut self,
        commit: &Oid,
        command: &str,
        check: fn(&mut Self, &Oid, &str) -> Result<Checked>,
    ) -> Result<Checked> {
        let hooked = self.first_confined_run(commit, command, check)?;
        if hooked.green || hooked.stop.is_some() || hooked.never_began || !self.is_hooked() {
            return Ok(hooked);
        }
        self.set_hooked(false);
        let plain = self.check_afresh(commit, command)?;
        self.set_hooked(!plain.green);
        Ok(if plain.green { plain } else { hooked })
    }

    fn first_confined_run(
        &mut self,
        commit: &Oid,
        command: &str,
        check: fn(&mut Self, &Oid, &str) -> Result<Checked>,
    ) -> Result<Checked> {
        let has_failed = |it: &Checked| it.stop.is_none() && it.run.exit != Some(0);
        self.reader.lab.prepare(commit)?;
        let had_leftovers = self.reader.lab.has_leftovers();
        let mut checked = check(self, commit, command)?;
        if has_failed(&checked) && had_leftovers {
            self.reader.lab.reset_to_fresh(commit)?;
            checked = self.check_afresh(commit, command)?;
        }
        let (first, sandbox) = (self.way, &self.reader.labs.sandbox);
        // A private home made of symbolic links can fail a test without any denial, so that mode is
        // always suspect.
        if !has_failed(&checked)
            || (checked.denials.is_empty() && !matches!(first, SandboxMode::Links(..)))
        {
            return Ok(checked);
        }
        for way in sandbox.after(first) {
            self.way = way;
            let other = self.check_afresh(commit, command)?;
            if other.green {
                return Ok(other);
            }
        }
        self.way = first;
        match checked.denials.is_empty() {
            true => Ok(checked),
            false => Err(sandbox.denial_error(&checked.denials, &checked.tail)),
        }
    }

    /// Runs the command of `unbroken` on `commit` with the break applied, within limits derived
    /// from that green run.
    pub(in crate::mutation) fn check_broken(
        &mut self,
        commit: &Oid,
        broken: &Break,
        unbroken: &Checked,
    ) -> Result<Checked> {
        let mut run = |command: &str| {
            let ((time, usage), paths) =
                (unbroken.allowance(), broken.paths().map(PathBuf::from).collect());
            let breakage = Breakage { patch: broken.patch(), paths, time, usage };
            let ran = self.reader.lab.run_broken(commit, command, self.way, breakage);
            self.reader.read(ran?)
        };
        let command = &unbroken.run.command;
        let mut checked = run(command)?;
        // Run again: a denial that does not recur was caused by a test, not by the break.
        if checked.stop.is_none() && checked.was_refused(unbroken) {
            checked = run(command)?;
        }
        // If an earlier step, such as a linter, kept the tests from running, bypass it. The added
        // `exit 1` keeps such a run from counting as green, so that only the tests' own results
        // decide.
        for detour in every_step(command).iter().chain(&unbroken.runners_alone) {
            if checked.was_kept_from_tests(unbroken) {
                let mut other = run(&format!("{detour}\nexit 1"))?;
                (other.run.command, other.run.exit, other.is_detour) =
                    (command.clone(), checked.run.exit, true);
                checked = if other.results.has_runner { other } else { checked };
            }
        }
        if checked.stop.is_none() && checked.was_refused(unbroken) {
            checked.run.summary =
                format!("the sandbox refused it something; {}", checked.run.summary);
        }
        Ok(checked)
    }

    pub(super) fn outdate(&mut self, files: &[String]) -> Result<()> {
        self.reader.lab.outdate(files)
    }

    /// The cache key: everything that a green run depends on. It includes the lab's generation,
    /// because the first run in a new lab builds from scratch, and the breaks' limits must be
    /// derived from that run.
    fn key(&self, commit: &Oid, command: &str) -> Result<String> {
        Ok(self.key_in_any_lab(commit, command)? + &self.reader.lab.generation()?)
    }

    fn key_in_any_lab(&self, commit: &Oid, command: &str) -> Result<String> {
        let Labs { pool, sandbox, .. } = self.reader.labs;
        let (tree, config) = (pool.git.tree_of(commit)?, &pool.config);
        let settings = (&config.build, &config.setup, self.run_mode(), sandbox.writable());
        Ok(format!("{:?}", (tree, command, &pool.session, settings)))
    }
}

impl<'a> LabReader<'a> {
    pub(super) fn open(labs: &'a Labs, folder: &Path, commit: &Oid) -> Result<LabReader<'a>> {
        Ok(LabReader { labs, lab: labs.open(folder, commit)?, secrets: None })
    }

    pub(super) fn read(&mut self, ran: Ran) -> Result<Checked> {
        let secrets = match &mut self.secrets {
            Some(secrets) => secrets,
            unknown => unknown.insert(Secrets::of(&self.lab.private_files()?)?),
        };
        Checked::of(ran, self.lab.tree().dir(), &self.labs.pool, secrets)
    }

    /// Whether the commit is to blame for `red` without a run on the base: it ran no tests, or it
    /// adds a file that the base's command names.
    pub(super) fn is_commit_at_fault(
        &self,
        red: &Checked,
        commit: &Oid,
        base: &Oid,
        on_base: &str,
    ) -> Result<bool> {
        let changed = self.lab.tree().changed(base, commit)?;
        let is_new =
            |word: &str| changed.iter().any(|file| file.old.is_none() && file.path == word);
        Ok(red.run.exit == Some(0) || words(on_base).any(is_new))
    }
}

/// For a plain chain such as `lint && tests`, the command that goes on after a step has failed.
fn every_step(command: &str) -> Option<String> {
    let has_logic =
        pattern!(r"\|\||\b(if|test -|while|until|exit)\b|\[ |[({`]|set -").is_match(command);
    let steps: Vec<&str> = command.split("&&").collect();
    let is_plain =
        steps.len() > 1 && !has_logic && steps.iter().all(|step| shlex::split(step).is_some());
    is_plain.then(|| steps.join(";"))
}

impl Judged {
    /// Assigns the blame for a `red` commit, given the run on its base.
    pub(super) fn blamed(red: Checked, before: &Checked) -> Judged {
        if before.green || before.found_no_tests() {
            Judged::Red(red)
        } else {
            Judged::BaseRed(red)
        }
    }
}
