//! The result of one finished run of the tests. [`Checked::outcome`] holds the rules that turn a
//! run with a break (a deliberate fault) into caught, survived, timeout or unviable.

use super::secrets::Secrets;
use crate::{
    board::{
        evidence::{BreakKind, Breakdown, Outcome, Run, THE_CHECK},
        span::Span,
    },
    mutation::runners::{self, Results, lenient},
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
    collections::{BTreeMap, BTreeSet},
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

/// With fewer failing tests than this, the environment is not taken to be the cause.
const FEWEST_FOR_A_BREAKDOWN: u64 = 5;

/// How often the tests of each name failed. A test file that did not load counts as a test.
pub(in crate::mutation) type Failures = BTreeMap<String, u64>;

/// How a check is run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(in crate::mutation) enum Manner {
    /// As it is written.
    #[default]
    Strict,
    /// Past failing tests, and past the step with this index. See [`lenient`].
    Lenient(Option<usize>),
}

impl Manner {
    /// The manner that goes on past failing tests, and at least as far as this one.
    pub(super) fn leniently(self) -> Manner {
        if self == Manner::Strict { Manner::Lenient(None) } else { self }
    }
}

/// How far a run with failing tests got.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Completion {
    /// All of the check ran, and only the named tests failed.
    Whole,
    /// The tests of one step failed, and kept the later steps from running.
    Stopped,
    Unknown,
}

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
    /// The command exited 0 and is not known to have run zero tests, or else all its failures are
    /// `excused`.
    pub green: bool,
    pub log: PathBuf,
    /// The last lines of the output, and the first error of a failed build, for a message to the
    /// caller. They never go on the board.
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
    /// How to run the check again, with or without a break, to compare it with this run.
    pub(super) manner: Manner,
    pub(super) completion: Completion,
    /// The failures that count against nobody, here and in the runs that are compared with this one.
    pub(super) excused: Failures,
    /// Whether it comes from the cache, and so may be out of date.
    #[serde(skip)]
    pub(in crate::mutation) is_cached: bool,
}

impl Checked {
    /// Reads the output of a run in the folder `lab`, and keeps it as a log.
    pub(super) fn of(
        ran: Ran,
        manner: Manner,
        lab: &Path,
        pool: &Pool,
        secrets: &Secrets,
    ) -> Result<Checked> {
        let Ran { task, command, ended: Ended { finished, used, stop, denials, .. }, reports } =
            ran;
        let Finished { exit, output, took, .. } = finished;
        let (exit, log) = (exit.filter(|_| stop.is_none()), pool.keep_log(&output)?);
        let tree = lab;
        let (text, lab) = (String::from_utf8_lossy(&output), lab.to_string_lossy());
        // Remove the lab's path, so that a test has the same name in every lab.
        let mask = |name: &str| secrets.mask(&name.replace(&format!("{lab}/"), ""));
        let never_began = task != RunKind::Check;
        let results =
            if never_began { Results::default() } else { runners::read(&text, &reports, &mask) };
        let (exit, completion, manner) = match manner {
            Manner::Lenient(past) if !never_began && stop.is_none() => {
                read_lenient(&command, past, exit, &results, lenient::Notes::of(&reports), tree)
            }
            _ => (exit, Completion::Unknown, manner),
        };
        let passed = exit == Some(0);
        let did_not_build = never_began || !passed && results.has_build_error && results.ran() == 0;
        let shorten = if did_not_build { logs::first_error_and_tail } else { logs::tail };
        let summary = match (stop, task, exit) {
            (Some(Stop::Time), ..) => {
                format!("timed out after {}", Span(Duration::from_secs(took.as_secs().max(1))))
            }
            (Some(Stop::Memory), ..) => format!("stopped at {} MiB of memory", used.memory >> 20),
            (Some(Stop::Writes), ..) => format!("stopped after writing {} MiB", used.written >> 20),
            (Some(Stop::LostSupervisor), ..) => "stopped, since it killed what ran it".into(),
            (None, RunKind::Setup, _) => "setup failed".into(),
            _ if did_not_build => "it did not build".into(),
            _ if let Some(counts) = results.summary() => counts,
            (.., Some(code)) => format!("exit code {code}"),
            (.., None) => "killed by a signal".into(),
        };
        let failing = Vec::from_iter(results.failing().filter(|_| !passed).cloned());
        let millis = took.as_millis().try_into()?;
        let mut checked = Checked {
            green: passed && (!results.has_runner || results.ran() > 0),
            run: Run {
                command,
                exit,
                summary,
                failing: Vec::new(),
                more_failing: 0,
                known_failures: Vec::new(),
                flaky: Vec::new(),
                millis,
                sha256: log.sha256,
                confinement: None,
            },
            log: log.path,
            tail: shorten(&text, &|line| secrets.mask(line)),
            runners_alone: runners::runners_alone(&reports, &lab)
                .filter(|_| passed || completion == Completion::Whole),
            is_detour: false,
            stop,
            results,
            never_began,
            denials,
            used,
            manner: if passed { Manner::Strict } else { manner },
            completion,
            excused: Failures::new(),
            is_cached: false,
        };
        checked.run.set_failing(failing);
        Ok(checked)
    }

    /// What made this run red, as far as it has names.
    pub(in crate::mutation) fn failures(&self) -> Failures {
        let mut failures = Failures::new();
        if !self.green {
            let failed = self.results.tests.iter().filter(|(_, counts)| counts.failed > 0);
            failures.extend(failed.map(|(name, counts)| (name.clone(), counts.failed)));
            for file in &self.results.unloadable {
                *failures.entry(format!("{file}{AS_IT_LOADS}")).or_default() += 1;
            }
        }
        failures
    }

    /// Sets these failures aside. The run is green if it is whole, and has no others.
    pub(super) fn excuse(&mut self, excused: &Failures) {
        if self.green || excused.is_empty() {
            return;
        }
        let mut failures = self.failures();
        failures.retain(|name, count| excused.get(name) < Some(count));
        self.results
            .unloadable
            .retain(|file| failures.contains_key(&format!("{file}{AS_IT_LOADS}")));
        self.green = self.completion == Completion::Whole && failures.is_empty();
        self.run.set_failing(failures.into_keys());
        self.excused = excused.clone();
    }

    /// Whether failures were set aside to make this run green.
    pub(in crate::mutation) fn has_excuses(&self) -> bool {
        !self.excused.is_empty()
    }

    /// Why the failures of this run could not be set aside by name, if it is red.
    pub(super) fn breakdown(&self) -> Option<Breakdown> {
        let (results, failed) = (&self.results, self.failures().len() as u64);
        let has_load_error = results.has_build_error || !results.unloadable.is_empty();
        Some(match () {
            _ if self.green => return None,
            _ if self.never_began || has_load_error && results.ran() == 0 => Breakdown::NoBuild,
            _ if results.has_build_error => Breakdown::NoBuild,
            _ if self.stop.is_some() || failed == 0 => Breakdown::Unnamed,
            _ if is_most(failed, results.total().passed) => Breakdown::MostFail,
            _ if self.manner != Manner::Strict && self.completion != Completion::Whole => {
                Breakdown::CutShort
            }
            _ => return None,
        })
    }

    /// Records the tests that flaked, on this run that passed. If most did, the cause was one that they
    /// share, such as a short outage, and none of them is to be called flaky.
    pub(in crate::mutation) fn set_flaky(&mut self, tests: BTreeSet<String>) {
        let flaked = tests.len() as u64;
        self.run.flaky = match is_most(flaked, self.results.ran().saturating_sub(flaked)) {
            true => vec![THE_CHECK.into()],
            false => tests.into_iter().collect(),
        };
    }

    pub(super) fn time(&self) -> Duration {
        Duration::from_millis(self.run.millis)
    }

    /// The most time, memory and writes that a break may take, if this is the unbroken run.
    pub(super) fn allowance(&self) -> (Duration, Usage) {
        let bytes = |used: u64| used.saturating_mul(ALLOWANCE.into()).saturating_add(BYTES_MARGIN);
        let usage = Usage { memory: bytes(self.used.memory), written: bytes(self.used.written) };
        (Checked::time_allowed(self.time(), Margin::Usual), usage)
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

    /// Whether a compiler gave up before any test ran.
    pub(super) fn did_not_compile(&self) -> bool {
        !self.green && self.stop.is_none() && self.results.has_build_error && !self.reports_tests()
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
        self.results.has_found_none() && self.stop.is_none()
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
        let mut run = self.run.clone();
        run.set_failing(catchers.chain(loads));
        run
    }
}

/// The exit code that a lenient run would have had with nothing excused, how far it got, and the
/// manner that takes the next run at least as far.
fn read_lenient(
    command: &str,
    past: Option<usize>,
    exit: Option<i32>,
    results: &Results,
    notes: lenient::Notes,
    tree: &Path,
) -> (Option<i32>, Completion, Manner) {
    let has_failures = results.failing().next().is_some() || !results.unloadable.is_empty();
    let is_named =
        has_failures && !(results.may_hide_failures || results.is_cut || results.has_build_error);
    let steps = lenient::steps(command);
    let is_the_runner = |nth: usize| {
        !notes.has_excused
            && steps.get(nth).is_some_and(|it| !lenient::may_have_stopped_early(it, tree))
    };
    let (completion, past) = match notes.failed_steps[..] {
        [] if is_named && exit == Some(0) => (Completion::Whole, past),
        [(nth, _)] if is_named && is_the_runner(nth) && past.is_none_or(|it| it == nth) => {
            let is_whole = exit == Some(0) || past.is_none() && nth + 1 == steps.len();
            (if is_whole { Completion::Whole } else { Completion::Stopped }, Some(nth))
        }
        _ => (Completion::Unknown, past),
    };
    let exit = match notes.failed_steps.last() {
        Some(&(_, code)) => Some(code),
        None if exit == Some(0) && (has_failures || notes.has_excused) => Some(1),
        None => exit,
    };
    (exit, completion, Manner::Lenient(past))
}

/// Whether so many tests have failed that the cause is taken to lie outside them.
fn is_most(failed: u64, others: u64) -> bool {
    failed >= FEWEST_FOR_A_BREAKDOWN && failed > others
}
