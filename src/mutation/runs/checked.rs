//! The result of one finished run of the tests. [`Checked::outcome`] holds the rules that turn a
//! run with a break (a deliberate fault) into caught, survived, timeout or unviable.

use super::secrets::Secrets;
use crate::{
    board::{
        evidence::{BreakKind, Outcome, Run},
        span::Span,
    },
    mutation::runners::{self, Results},
    process::{
        sandbox::Denial,
        series::Ended,
        shell_run::Finished,
        usage::{Stop, Usage},
    },
    worktree::{isolation::RunKind, lab::Ran, logs, pool::Pool},
};
use anyhow::Result;
use serde::{Deserialize, Serialize};
use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
    time::Duration,
};

/// A break's run may use this many times the unbroken run's time, memory and writes, plus a margin.
const ALLOWANCE: u32 = 3;
const BYTES_MARGIN: u64 = 256 << 20;

/// A shell's exit codes when its last command dies of SIGILL, SIGTRAP, SIGABRT, SIGBUS, SIGFPE or
/// SIGSEGV.
const CRASHES: [i32; 6] = [132, 133, 134, 135, 136, 139];

/// Appended to the name of a test file that failed before any of its tests began.
pub(in crate::mutation) const AS_IT_LOADS: &str = " (as it loads)";

/// The most failing tests that a run's record names.
const MOST_NAMES: usize = 20;

/// The time that a break's run gets on top of [`ALLOWANCE`] times the unbroken run's.
#[derive(Clone, Copy)]
pub(super) enum Margin {
    /// For the first try in a warm runner. Exceeding it decides nothing: the break counts as a
    /// time-out only if its repeat exceeds the usual margin too.
    Short,
    Usual,
}

/// One finished run of a check, or one job of a warm runner.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Checked {
    /// The summary for the evidence. It is the only part that may leave this clone, since output
    /// can hold secrets.
    pub run: Run,
    /// The command exited 0, and is not known to have run zero tests.
    pub green: bool,
    pub log: PathBuf,
    /// The last lines of the output, for a message to the caller. They never go on the board.
    pub tail: String,
    /// Why artel stopped the run, if it did.
    pub stop: Option<Stop>,
    pub results: Results,
    /// `setup` or `build` failed, so the check never began.
    pub never_began: bool,
    /// A command that starts this run's test runners directly, without the check's other steps.
    pub(super) runners_alone: Option<String>,
    /// Another step of the check, such as a linter, failed before the tests, so this run bypassed
    /// that step.
    pub(super) is_detour: bool,
    /// What the sandbox refused during the run.
    pub(super) denials: Vec<Denial>,
    used: Usage,
}

impl Checked {
    /// Reads the output of a run in the folder `lab`, and keeps it as a log.
    pub(super) fn of(ran: Ran, lab: &Path, pool: &Pool, secrets: &Secrets) -> Result<Checked> {
        let Ran { task, command, ended: Ended { finished, used, stop, denials, .. }, reports } =
            ran;
        let Finished { exit, output, took, .. } = finished;
        let (exit, log) = (exit.filter(|_| stop.is_none()), pool.keep_log(&output)?);
        let (text, lab) = (String::from_utf8_lossy(&output), lab.to_string_lossy());
        // Remove the lab's path, so that a test has the same name in every lab.
        let mask = |name: &str| secrets.mask(&name.replace(&format!("{lab}/"), ""));
        let never_began = task != RunKind::Check;
        let results =
            if never_began { Results::default() } else { runners::read(&text, &reports, &mask) };
        let passed = exit == Some(0);
        let summary = match (stop, task, exit) {
            (Some(Stop::Time), ..) => {
                format!("timed out after {}", Span(Duration::from_secs(took.as_secs().max(1))))
            }
            (Some(Stop::Memory), ..) => format!("stopped at {} MiB of memory", used.memory >> 20),
            (Some(Stop::Writes), ..) => format!("stopped after writing {} MiB", used.written >> 20),
            (Some(Stop::LostSupervisor), ..) => "stopped, since it killed what ran it".into(),
            (None, RunKind::Setup, _) => "setup failed".into(),
            _ if never_began || !passed && results.has_build_error && results.ran() == 0 => {
                "it did not build".into()
            }
            _ if let Some(counts) = results.summary() => counts,
            (.., Some(code)) => format!("exit code {code}"),
            (.., None) => "killed by a signal".into(),
        };
        let failing = results.failing().filter(|_| !passed).take(MOST_NAMES).cloned().collect();
        let millis = took.as_millis().try_into()?;
        Ok(Checked {
            green: passed && (!results.has_runner || results.ran() > 0),
            run: Run {
                command,
                exit,
                summary,
                failing,
                known_failures: Vec::new(),
                flaky: Vec::new(),
                millis,
                sha256: log.sha256,
                confinement: None,
            },
            log: log.path,
            tail: logs::tail(&text, &|line| secrets.mask(line)),
            runners_alone: runners::runners_alone(&reports, &lab).filter(|_| passed),
            is_detour: false,
            stop,
            results,
            never_began,
            denials,
            used,
        })
    }

    /// The most time, memory and writes that a break may take, if this is the unbroken run.
    pub(super) fn allowance(&self) -> (Duration, Usage) {
        let bytes = |used: u64| used.saturating_mul(ALLOWANCE.into()).saturating_add(BYTES_MARGIN);
        let usage = Usage { memory: bytes(self.used.memory), written: bytes(self.used.written) };
        (Checked::time_allowed(Duration::from_millis(self.run.millis), Margin::Usual), usage)
    }

    /// The time limit for tests that take `unbroken` without a break.
    pub(super) fn time_allowed(unbroken: Duration, margin: Margin) -> Duration {
        let margin = match margin {
            Margin::Short => Duration::from_millis(400),
            Margin::Usual => Duration::from_secs(5),
        };
        unbroken * ALLOWANCE + margin
    }

    pub(super) fn output(&self) -> Result<String> {
        Ok(String::from_utf8_lossy(&std::fs::read(&self.log)?).into())
    }

    /// Whether this run has more errors about undefined names or bad syntax than `unbroken`. In an
    /// interpreted language, that is the equivalent of a failed build.
    pub(super) fn is_malformed(&self, unbroken: &Checked) -> bool {
        self.results.missing_names > unbroken.results.missing_names
    }

    /// Whether this green run reported its tests. If not, only the exit code can judge a break.
    pub fn reports_tests(&self) -> bool {
        self.results.ran() > 0
    }

    /// The tests that failed, and that did not fail in the green run.
    pub fn new_failures<'a>(&'a self, unbroken: &'a Checked) -> impl Iterator<Item = &'a String> {
        let failed_before =
            |name: &String| unbroken.results.tests.get(name).is_some_and(|it| it.failed > 0);
        self.results.failing().filter(move |name| !self.green && !failed_before(name))
    }

    /// The outcome of the break that this run tried. `unbroken` is a green run of the same command
    /// without the break. Failures of `text_readers`, the tests that read the source as text, do
    /// not count as catches.
    pub(in crate::mutation) fn outcome(
        &self,
        unbroken: &Checked,
        kind: BreakKind,
        text_readers: &BTreeSet<String>,
    ) -> Outcome {
        let results = &self.results;
        let is_malformed = self.is_malformed(unbroken);
        let has_catch = self.new_failures(unbroken).any(|name| !text_readers.contains(name));
        let ran_all = results.unloadable.is_empty() && results.ran() >= unbroken.results.ran();
        match () {
            _ if self.never_began => Outcome::Unviable,
            _ if self.stop.is_some() => Outcome::Timeout,
            _ if self.green => Outcome::Survived,
            _ if self.was_refused(unbroken) || is_malformed && kind == BreakKind::Hunk => {
                Outcome::Unviable
            }
            _ if has_catch => Outcome::Caught,
            _ if results.has_build_error || self.run.exit == Some(0) => Outcome::Unviable,
            _ if !unbroken.reports_tests() && is_malformed => Outcome::Unviable,
            _ if !unbroken.reports_tests() => Outcome::Caught,
            // A mutant is well-formed, so an error while a test file loads comes from executing the
            // mutant.
            _ if !results.unloadable.is_empty() && kind == BreakKind::Mutant && !is_malformed => {
                Outcome::Caught
            }
            // The test program was killed by a signal before it could report.
            _ if !ran_all && self.run.exit.is_some_and(|code| CRASHES.contains(&code)) => {
                Outcome::Caught
            }
            // The tests passed, and something else objects, such as a linter or a limit on coverage.
            _ if ran_all => Outcome::Survived,
            _ => Outcome::Unviable,
        }
    }

    /// Whether a step other than the tests, such as a linter, ended the check before all tests ran.
    /// A failed build counts only if the test runner compiles the code itself. Any other runner
    /// would test stale build output if the build were bypassed.
    pub(super) fn was_kept_from_tests(&self, unbroken: &Checked) -> bool {
        let results = &self.results;
        !self.green
            && !self.never_began
            && self.stop.is_none()
            && self.new_failures(unbroken).next().is_none()
            && results.unloadable.is_empty()
            && results.ran() < unbroken.results.ran()
            && (!results.has_build_error || unbroken.results.compiles)
    }

    /// Whether the sandbox may have turned this run red, by refusing more than in `unbroken`.
    /// Outside the sandbox the break might have survived.
    pub(super) fn was_refused(&self, unbroken: &Checked) -> bool {
        !self.green && self.denials.len() > unbroken.denials.len()
    }

    /// The runner started, and found nothing to run.
    pub fn found_no_tests(&self) -> bool {
        let Results { has_runner, unloadable, has_build_error, .. } = &self.results;
        *has_runner
            && !self.reports_tests()
            && unloadable.is_empty()
            && !has_build_error
            && self.stop.is_none()
    }

    /// The record of a break's run, which names only the tests that caught it.
    pub(in crate::mutation) fn record(
        &self,
        unbroken: &Checked,
        text_readers: &BTreeSet<String>,
    ) -> Run {
        let catchers =
            self.new_failures(unbroken).filter(|name| !text_readers.contains(*name)).cloned();
        let loads = self.results.unloadable.iter().map(|file| format!("{file}{AS_IT_LOADS}"));
        Run { failing: catchers.chain(loads).take(MOST_NAMES).collect(), ..self.run.clone() }
    }
}
