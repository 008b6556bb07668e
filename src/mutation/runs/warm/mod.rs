//! The warm path: breaks (deliberate faults) are tried in a test runner that stays alive, with only
//! the tests that reach the broken code. This module makes each first try and keeps its result.
//! Anything doubtful is left to the real check; `docs/speed.md` explains the design.
//!
//! Breaks are identified by their index in the plan, and tests by their index in the survey.

mod base;
mod feedback;
pub(super) mod job;
mod repeats;
mod selection;
mod startup;
mod survey;

pub(super) use repeats::{Group, Repeated};
pub(in crate::mutation) use startup::{Candidate, Failure};

use super::{
    checked::{Checked, Margin},
    worker::Worker,
};
use crate::{
    board::evidence::{BreakKind, Outcome, Run},
    mutation::{breaks::Break, languages::Language, switch::Switch},
    worktree::warm::Launch,
};
use anyhow::Result;
use job::{Input, JobResult, JobSpec};
use selection::{Place, TestSelector};

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};
use survey::Survey;

/// How often a catch is repeated if its test is said to be flaky, or has passed when it was repeated
/// alone. In the second case, the tests that ran before it run with it.
const REPEATS_AFTER_A_PASS: u32 = 3;

/// A validated warm runner: how to start it in any lab, what its tests reach, and its results so
/// far.
pub(in crate::mutation) struct WarmRunner {
    /// The test runner's name, such as `pytest`.
    name: String,
    launch: Launch,
    injection: Injection,
    /// The green run of the survey, which the runs of breaks are compared with.
    green: Checked,
    survey: Survey,
    selector: TestSelector,
    /// For each break, the coverage marker that a test must reach to execute it.
    markers: Vec<Option<usize>>,
    /// The tests that reach any marker.
    reaching: BTreeSet<usize>,
    /// How long the runner took to start.
    pub start: Duration,
    /// A first survey that failed, if a second one passed.
    pub flake: Option<Checked>,
    /// The tests that are said to be flaky. Their catches are repeated more often.
    pub(super) doubted: BTreeSet<String>,
    /// Whether the real check has noticed a break in code that the survey saw no test reach. The
    /// survey's coverage is then incomplete.
    misses_reach: bool,
    results: BTreeMap<usize, WarmResult>,
    /// The breaks that timed out once, but not when repeated. Their next try gets the usual margin.
    slow: BTreeSet<usize>,
    earlier: EarlierResults,
}

/// How breaks get into a warm runner.
#[derive(Clone)]
enum Injection {
    /// Each break is written into the files, and the runner reloads them.
    Edits,
    /// All breaks are compiled into one build, and a variable selects one at run time.
    Switch(Switch),
}

/// What was found on the task's earlier commit.
#[derive(Default)]
struct EarlierResults {
    /// For a break, the tests that caught it.
    catchers: BTreeMap<usize, BTreeSet<usize>>,
    /// The breaks that survived all tests but `new_tests`, with that run.
    survivors: BTreeMap<usize, Run>,
    new_tests: BTreeSet<usize>,
}

/// The result of trying one break in the warm runner.
pub(super) enum WarmResult {
    /// The chosen tests pass. Only the real check can say that it survives.
    Passed {
        /// How many suspect tests were known at the time. See `TestSelector::suspects`.
        suspects: usize,
    },
    /// An outcome that needs no confirmation.
    Settled(Outcome, Run),
    /// A test failed or timed out. That must be repeated before it counts.
    Noticed(Box<Detection>),
    /// The warm runner cannot decide, so the break takes the cold path.
    Unclear,
}

/// A break under which tests failed, or were stopped.
pub(super) struct Detection {
    checked: Checked,
    /// The tests to repeat it with.
    tests: Vec<usize>,
    /// `tests` and the tests that ran before them. They are used if `tests` alone do not reproduce
    /// the failure.
    with_earlier: Vec<usize>,
    /// Whether the runner reloaded the code instead of patching it. Repeats must do the same.
    has_reloaded: bool,
    /// How many repeats are still needed.
    due: u32,
}

impl WarmRunner {
    /// How breaks are run, in words for the evidence.
    pub fn method(&self) -> String {
        match self.injection {
            Injection::Edits => format!("a warm {}", self.name),
            Injection::Switch(_) => "one build for all breaks, behind a switch".into(),
        }
    }

    /// The break in the form that a job takes. `None` if this runner cannot run it.
    fn input(&self, index: usize, broken: &Break) -> Option<Input> {
        // A program in another language may have to be built first.
        let is_loaded = |path| {
            Language::of(path, "").is_none_or(|it| it.table.marker.is_some() || !it.is_program())
        };
        match &self.injection {
            Injection::Switch(switch) => switch.has(index).then_some(Input::Switched(index)),
            Injection::Edits if broken.paths().all(is_loaded) => broken.texts().map(Input::Texts),
            Injection::Edits => None,
        }
    }

    fn is_reached(&self, index: usize) -> bool {
        self.markers[index].is_some_and(|it| self.survey.reach.contains_key(&it))
    }

    /// Whether the break is still to be tried on the warm path. The try may yet hand it to the cold
    /// path.
    pub(super) fn takes(&self, index: usize) -> bool {
        let is_switched =
            !matches!(&self.injection, Injection::Switch(switch) if !switch.has(index));
        let is_blind =
            self.misses_reach && self.markers[index].is_some() && !self.is_reached(index);
        is_switched && !is_blind && !self.results.contains_key(&index)
    }

    /// The tests to run for a break, split into jobs. With no `index`, the tests for code whose
    /// coverage is unknown.
    fn jobs(&self, index: Option<usize>) -> Vec<Vec<usize>> {
        static NONE: BTreeSet<usize> = BTreeSet::new();
        let marker = index.and_then(|it| self.markers[it]);
        let reach = marker.map(|it| self.survey.reach.get(&it));
        let place = match reach {
            _ if self.survey.tests.is_empty() => {
                return Vec::from_iter((!matches!(reach, Some(None))).then(Vec::new));
            }
            _ if index.is_some_and(|it| self.earlier.survivors.contains_key(&it)) => {
                Place::RunBy(&self.earlier.new_tests)
            }
            Some(None) => Place::RunBy(&NONE),
            Some(Some(reach)) if !reach.as_code_loads => Place::RunBy(&reach.tests),
            _ => Place::Anywhere(&self.reaching),
        };
        let earlier = index.and_then(|it| self.earlier.catchers.get(&it));
        self.selector.jobs(&self.survey, place, marker, earlier.unwrap_or(&NONE))
    }

    /// Runs a break's jobs until one is not green, and returns the last with its tests. `None` if
    /// there are no jobs, or the runner did not answer.
    fn first_failure(
        &self,
        worker: &mut Worker,
        what: &str,
        index: Option<usize>,
        input: &Input,
        margin: Margin,
    ) -> Result<Option<(JobResult, Vec<usize>)>> {
        let mut last = None;
        for tests in self.jobs(index) {
            let expected = match tests.is_empty() {
                true => self.green.run.millis as f64,
                false => self.selector.millis(&self.survey, &tests),
            };
            let expected = Duration::from_secs_f64(expected / 1000.0);
            let time = Checked::time_allowed(expected, margin);
            let Some(tried) = worker.ask(&self.launch, what, self.job_spec(input, &tests, time))?
            else {
                return Ok(None);
            };
            if !last.insert((tried, tests)).0.checked.green {
                break;
            }
        }
        Ok(last)
    }

    fn job_spec<'a>(&self, input: &'a Input, tests: &[usize], time: Duration) -> JobSpec<'a> {
        let usage = Some(self.green.allowance().1);
        JobSpec { usage, ..JobSpec::new(input, self.survey.selection(tests), time) }
    }

    /// Makes the first try of a break. The caller records the result with `note`.
    pub(super) fn try_break(
        &self,
        worker: &mut Worker,
        index: usize,
        broken: &Break,
    ) -> Result<WarmResult> {
        let passed = || match self.earlier.survivors.get(&index) {
            Some(run) => WarmResult::Settled(Outcome::Survived, run.clone()),
            None => WarmResult::Passed { suspects: self.selector.suspects.len() },
        };
        let Some(input) = self.input(index, broken).filter(|_| broken.parses()) else {
            return Ok(WarmResult::Unclear);
        };
        if self.jobs(Some(index)).is_empty() {
            return Ok(passed());
        }
        let margin = if self.slow.contains(&index) { Margin::Usual } else { Margin::Short };
        let tried = self.first_failure(worker, &broken.label(), Some(index), &input, margin)?;
        let Some((tried, mut tests)) = tried else { return Ok(WarmResult::Unclear) };
        let (culprit, has_reloaded) = (self.survey.culprit(&tried.events), tried.has_reloaded());
        let checked = tried.checked;
        Ok(match checked.outcome(&self.green, broken.kind, &BTreeSet::new()) {
            Outcome::Survived if checked.green => passed(),
            Outcome::Caught | Outcome::Timeout => {
                let place = tests.iter().position(|&it| Some(it) == culprit);
                tests.truncate(place.map_or(tests.len(), |it| it + 1));
                let alone = place.map_or(tests.clone(), |it| vec![tests[it]]);
                culprit.iter().for_each(|&it| self.selector.note_catch(it, self.markers[index]));
                let is_doubted = checked.results.failing().any(|it| self.doubted.contains(it));
                let due = if is_doubted { REPEATS_AFTER_A_PASS } else { 1 };
                let detection =
                    Detection { checked, tests: alone, with_earlier: tests, has_reloaded, due };
                WarmResult::Noticed(Box::new(detection))
            }
            Outcome::Unviable
                if broken.kind == BreakKind::Hunk && checked.is_malformed(&self.green) =>
            {
                WarmResult::Settled(Outcome::Unviable, checked.run)
            }
            _ => WarmResult::Unclear,
        })
    }

    pub(super) fn note(&mut self, index: usize, result: WarmResult) {
        self.results.insert(index, result);
    }

    pub(super) fn outcome(&self, index: usize) -> Option<Outcome> {
        match self.results.get(&index)? {
            WarmResult::Passed { .. } => Some(Outcome::Survived),
            WarmResult::Settled(outcome, _) => Some(*outcome),
            WarmResult::Noticed(it) if it.checked.stop.is_some() => Some(Outcome::Timeout),
            WarmResult::Noticed(_) => Some(Outcome::Caught),
            WarmResult::Unclear => None,
        }
    }

    /// Whether the break passed its selected tests, and still has to face the full check.
    pub(super) fn has_only_passed(&self, index: usize) -> bool {
        matches!(self.results.get(&index), Some(WarmResult::Passed { .. }))
    }

    /// The run to record for a break. It names the command that the runner replaces, so that a
    /// replay can run that command.
    pub(super) fn run_of(&self, index: usize) -> Option<Run> {
        let run = match self.results.get(&index)? {
            WarmResult::Settled(_, run) => run.clone(),
            WarmResult::Noticed(it) => it.checked.record(&self.green, &BTreeSet::new()),
            WarmResult::Passed { .. } | WarmResult::Unclear => return None,
        };
        Some(Run { command: self.green.run.command.clone(), ..run })
    }

    /// The names of the tests that were seen to reach a break's code.
    pub fn run_by(&self, index: usize) -> Vec<String> {
        let reach = self.markers[index].and_then(|it| self.survey.reach.get(&it));
        let names = reach.iter().flat_map(|it| &it.tests).map(|&it| &self.survey.tests[it].name);
        // A name that is missing from the masked results contains a secret, and must not be
        // published.
        names.filter(|it| self.green.results.tests.contains_key(*it)).cloned().collect()
    }
}
