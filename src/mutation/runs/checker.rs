//! Runs a check in one lab (a scratch worktree for tests), inside the sandbox, and parses the
//! result. When the unbroken commit is red, it also finds out whether the sandbox or our hooks are
//! the cause.

use super::{
    blame::{self, Inquiry, Judged, Retried, Runs, Subject},
    checked::{Checked, Completion, Manner},
    green_cache,
    lab_reader::LabReader,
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
    worktree::{
        lab::{Breakage, Lab, Labs},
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
        self.reader.allows_hooks = is_hooked;
        self.reader.lab.hook_up = is_hooked.then_some(runners::hook_up);
    }

    fn is_hooked(&self) -> bool {
        self.reader.allows_hooks
    }

    /// How runs are sandboxed, and whether they load our hooks.
    pub fn run_mode(&self) -> (SandboxMode, bool) {
        (self.way, self.is_hooked())
    }

    /// The files that the last run has changed, or has made and git does not ignore.
    pub fn changed_files(&self) -> Result<Vec<String>> {
        self.reader.lab.tree().unsaved()
    }

    pub(super) fn prepare(&mut self, commit: &Oid) -> Result<()> {
        self.reader.lab.prepare(commit)
    }

    pub(super) fn results_folder(&self) -> PathBuf {
        self.reader.lab.results_folder()
    }

    pub(super) fn is_warm(&self) -> bool {
        self.launch().is_some()
    }

    /// How the lab's warm runner was started, if it has one.
    pub(super) fn launch(&self) -> Option<&Launch> {
        self.reader.lab.launch()
    }

    pub(super) fn end_runner(&mut self) -> Result<()> {
        self.reader.lab.end_runner().map(drop)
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
            self.end_runner()?;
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
        self.run(commit, command, Manner::Strict)
    }

    /// Runs the unbroken `commit` again as in `green`, with the same failures excused.
    pub(super) fn check_like(&mut self, commit: &Oid, green: &Checked) -> Result<Checked> {
        let mut checked = self.run(commit, &green.run.command, green.manner)?;
        checked.excuse(&green.excused);
        Ok(checked)
    }

    fn run(&mut self, commit: &Oid, command: &str, manner: Manner) -> Result<Checked> {
        let way = self.way;
        let mut checked = self.reader.run(command, manner, |lab, it| lab.run(commit, it, way))?;
        checked.run.confinement = Some(way.confinement());
        for key in [self.key(commit, command)?, self.key_in_any_lab(commit, command)?] {
            green_cache::store(&self.reader.labs.pool, &key, &checked);
        }
        Ok(checked)
    }

    /// As [`check`](Checker::check), and after a red run finds out whose fault that is.
    pub fn judge(&mut self, subject: Subject, command: &str) -> Result<Judged> {
        self.clear_leftovers(subject.base, subject.commit)?;
        let first = self.check(subject.commit, command)?;
        self.explain(subject, command, vec![first])
    }

    /// Goes on from `runs`, which were just made on the unbroken commit, to a verdict.
    pub fn explain(
        &mut self,
        subject: Subject,
        command: &str,
        runs: Vec<Checked>,
    ) -> Result<Judged> {
        let pool = &self.reader.labs.pool;
        let on_base = pool.config.check.as_deref().unwrap_or(command);
        let judged = Inquiry { pool, subject, command, on_base, runs }.judge(self)?;
        // The last run may have been the base's, whose build output must not pass for the commit's.
        if matches!(&judged, Judged::Green(green) if green.has_excuses()) {
            self.clear_leftovers(subject.base, subject.commit)?;
        }
        Ok(judged)
    }

    /// A run of `base` with its failures excused, if it has the same named failures twice.
    pub(super) fn known_failures(&mut self, base: &Oid, command: &str) -> Result<Option<Checked>> {
        let first = blame::run_leniently(self, base, command, None)?;
        if first.completion != Completion::Whole {
            return Ok(None);
        }
        let mut again = self.run(base, command, first.manner)?;
        again.excuse(&first.failures());
        Ok(Some(again).filter(|it| it.green && it.has_excuses()))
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

    /// Runs all the tests of `command` on the commit `to`, in a lab that has held `from`.
    pub(super) fn check_without_leftovers(
        &mut self,
        from: &Oid,
        to: &Oid,
        command: &str,
    ) -> Result<Checked> {
        // A red run may come from a stale test that was built from a file which `to` lacks.
        let checked = self.run(to, command, Manner::Lenient(None))?;
        match !checked.green
            && (self.clear_leftovers(from, to)? || checked.completion == Completion::Stopped)
        {
            true => self.run(to, command, checked.manner),
            false => Ok(checked),
        }
    }

    /// Runs `command` in another mode. If it is green there, the usual mode gets one
    /// more run, so that a flake is not taken for the mode's fault.
    fn try_mode(
        &mut self,
        (way, is_hooked): (SandboxMode, bool),
        commit: &Oid,
        command: &str,
    ) -> Result<Retried> {
        let usual = self.run_mode();
        let run = |this: &mut Self, (way, is_hooked)| {
            this.way = way;
            this.set_hooked(is_hooked);
            this.check_afresh(commit, command)
        };
        let other = run(self, (way, is_hooked))?;
        let retried = match other.green {
            false => Retried::StillRed,
            true => match run(self, usual)? {
                again if again.green => Retried::Flaked(again),
                _ => Retried::Mended(other),
            },
        };
        let kept = if matches!(retried, Retried::Mended(_)) { (way, is_hooked) } else { usual };
        self.way = kept.0;
        self.set_hooked(kept.1);
        Ok(retried)
    }

    /// Runs the command of `unbroken` on `commit` with the break applied, within limits derived
    /// from that green run.
    pub(in crate::mutation) fn check_broken(
        &mut self,
        commit: &Oid,
        broken: &Break,
        unbroken: &Checked,
    ) -> Result<Checked> {
        let mut run =
            |command: &str| self.run_broken(commit, command, unbroken.manner, broken, unbroken);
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
                (other.run.command, other.run.exit) = (command.clone(), checked.run.exit);
                (other.is_detour, other.green) = (true, false);
                checked = if other.results.has_runner { other } else { checked };
            }
        }
        if checked.stop.is_none() && checked.was_refused(unbroken) {
            checked.run.summary =
                format!("the sandbox refused it something; {}", checked.run.summary);
        }
        Ok(checked)
    }

    /// Runs the command of `unbroken` once with the break applied, and goes on past failing tests.
    pub(super) fn check_broken_leniently(
        &mut self,
        commit: &Oid,
        broken: &Break,
        unbroken: &Checked,
    ) -> Result<Checked> {
        let manner = unbroken.manner.leniently();
        self.run_broken(commit, &unbroken.run.command, manner, broken, unbroken)
    }

    fn run_broken(
        &mut self,
        commit: &Oid,
        command: &str,
        manner: Manner,
        broken: &Break,
        unbroken: &Checked,
    ) -> Result<Checked> {
        let ((time, usage), way) = (unbroken.allowance(), self.way);
        let paths = broken.paths().map(PathBuf::from).collect();
        let breakage = Breakage { patch: broken.patch(), paths, time, usage };
        let start = |lab: &mut Lab, script: &str| lab.run_broken(commit, script, way, breakage);
        let mut checked = self.reader.run(command, manner, start)?;
        checked.excuse(&unbroken.excused);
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

impl Runs for Checker<'_> {
    fn repeat(&mut self, commit: &Oid, command: &str) -> Result<Checked> {
        self.check_afresh(commit, command)
    }

    fn run_fresh(&mut self, commit: &Oid, command: &str, manner: Manner) -> Result<Checked> {
        self.reader.lab.reset_to_fresh(commit)?;
        self.run(commit, command, manner)
    }

    /// Tries the other sandbox modes, and then leaves out our hooks. Later runs use the mode that
    /// turned the check green. Fails if the sandbox is the cause and no mode works.
    fn retry(&mut self, commit: &Oid, command: &str, red: &Checked) -> Result<Retried> {
        let ((first, is_hooked), sandbox) = (self.run_mode(), &self.reader.labs.sandbox);
        let mut modes = Vec::new();
        // A private home made of symbolic links can fail a test without any denial, so that mode is
        // always suspect.
        if !red.denials.is_empty() || matches!(first, SandboxMode::Links(..)) {
            modes.extend(sandbox.after(first).map(|way| (way, is_hooked)));
        }
        if red.denials.is_empty() && is_hooked && !red.never_began {
            modes.push((first, false));
        }
        for mode in modes.into_iter().filter(|_| red.stop.is_none()) {
            match self.try_mode(mode, commit, command)? {
                Retried::StillRed => {}
                retried => return Ok(retried),
            }
        }
        match red.denials.is_empty() {
            true => Ok(Retried::StillRed),
            false => Err(sandbox.denial_error(&red.denials, &red.tail)),
        }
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
