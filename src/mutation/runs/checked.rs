//! One finished run: what it showed, and its log.

use super::secrets::Secrets;
use crate::{
    board::{
        evidence::{BreakKind, Outcome, Run},
        span::Span,
    },
    mutation::runners::{self, Results},
    process::{
        guarded::Finished,
        sandbox::Denial,
        series::Ended,
        usage::{Stop, Usage},
    },
    worktree::{isolation::Task, lab::Ran, logs, pool::Pool},
};
use anyhow::Result;
use serde::{Deserialize, Serialize};
use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
    time::Duration,
};

/// A break's run may take this many times what the unbroken run took, of each thing, and a margin.
const ALLOWANCE: u32 = 3;
const BYTES_MARGIN: u64 = 256 << 20;

/// How a shell ends when its last command dies of SIGILL, SIGTRAP, SIGABRT, SIGBUS, SIGFPE or SIGSEGV.
const CRASHES: [i32; 6] = [132, 133, 134, 135, 136, 139];

/// Follows the name of a test file that failed before any of its tests began.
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

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Checked {
    /// All that may leave this clone.
    pub run: Run,
    /// It exited 0, and is not known to have run no tests.
    pub green: bool,
    pub log: PathBuf,
    /// The last lines of the output, for a message to the caller. They never go on the board.
    pub tail: String,
    pub stop: Option<Stop>,
    pub results: Results,
    /// `setup` or `build` failed, so the check never began.
    pub never_began: bool,
    /// The command that starts this run's test runners with nothing around them.
    pub(super) runners_alone: Option<String>,
    /// A linter kept the check from its tests, and this run went round it.
    pub(super) is_detour: bool,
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
        // A test has the same name in every lab.
        let mask = |name: &str| secrets.mask(&name.replace(&format!("{lab}/"), ""));
        let never_began = task != Task::Check;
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
            (None, Task::Setup, _) => "setup failed".into(),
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

    /// The same for tests that take this long unbroken, with the usual margin or another.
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

    /// An interpreter finds only as it runs what a compiler would have found before.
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

    /// What this run says of a break, given a green run of the same command without it. The
    /// failures of `text_readers` say nothing.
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
            // A mutant is well-formed, so what a test file throws as it loads comes from running it.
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

    /// Whether something that is no test ended the check before its tests had their say. A build that
    /// fails leaves old output behind, so only runners that compile for themselves can go round one.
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

    /// Whether the sandbox may be what turned it red. Without the sandbox, the tests might have
    /// let the break pass.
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
