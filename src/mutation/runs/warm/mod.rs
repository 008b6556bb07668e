//! The warm path: breaks (deliberate faults) are tried in a test runner that stays alive, with only
//! the tests that reach the broken code. This module makes each first try.
//! Anything doubtful is left to the real check; `docs/speed.md` explains the design.
//!
//! Breaks are identified by their index in the plan, and tests by their index in the survey.

mod base;
mod builds;
mod dependents;
mod feedback;
pub(super) mod job;
mod repeats;
mod selection;
mod startup;
mod survey;
mod trials;

pub(super) use repeats::{Distrust, Group, Repeated};
pub(in crate::mutation) use startup::{Candidate, Failure};
pub(in crate::mutation) use trials::WarmTrials;

use super::{checked::Checked, worker::Worker};
use crate::{
    board::evidence::{BreakKind, Outcome, Run},
    mutation::{breaks::Break, languages::Language, switch::Switch},
    process::usage::Usage,
    worktree::warm::Launch,
};
use anyhow::Result;
use job::{Input, JobResult, JobSpec};
use std::{collections::BTreeSet, sync::OnceLock, time::Duration};
use survey::Survey;

/// How often a catch is repeated if its test is said to be flaky, or has passed when it was repeated
/// alone. In the second case, the tests that ran before it run with it.
const REPEATS_AFTER_A_PASS: u32 = 3;

/// A warm runner: how to start it in any lab, and what its tests reach. All labs share it.
pub(in crate::mutation) struct WarmRunner {
    /// The test runner's name, such as `pytest`.
    name: String,
    launch: Launch,
    injection: Injection,
    /// The green run of the survey, which the runs of breaks are compared with.
    green: Checked,
    survey: Survey,
    /// How long the runner took to start.
    pub start: Duration,
    /// A first survey that failed, if a second one passed.
    pub flake: Option<Checked>,
    /// The limits on a break's own build, once such builds are allowed.
    build_bounds: OnceLock<(Duration, Usage)>,
}

/// How breaks get into a warm runner.
#[derive(Clone)]
enum Injection {
    /// Each break is written into the files, and the runner reloads them.
    Edits,
    /// All breaks are compiled into one build, and a variable selects one at run time.
    Switch(Switch),
}

/// The first try of a break, with all that it takes from the results so far.
pub(super) struct FirstTry {
    pub index: usize,
    selections: Vec<Selection>,
}

/// Tests for one run, and the time that they may take.
struct Selection {
    tests: Vec<usize>,
    time: Duration,
}

/// The result of trying one break in the warm runner.
pub(super) enum WarmResult {
    /// The chosen tests pass. Only the real check can say that it survives.
    Passed {
        tests: BTreeSet<usize>,
        /// The last run of those tests, if there were any.
        run: Option<Box<Run>>,
    },
    /// An outcome that needs no confirmation.
    Settled(Outcome, Box<Run>),
    /// A test failed or timed out. That must be repeated before it counts.
    Noticed(Box<Detection>),
    /// The warm runner cannot decide, so the break takes the cold path.
    Unclear,
}

/// A break under which tests failed, or were stopped.
pub(super) struct Detection {
    checked: Checked,
    /// The test that failed or was stopped, if it is known.
    culprit: Option<usize>,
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
            Injection::Switch(switch) if switch.has(index) => Some(Input::Switched(index)),
            Injection::Switch(_) => self.own_build(broken.texts()?),
            Injection::Edits if broken.paths().all(is_loaded) => broken.texts().map(Input::Texts),
            Injection::Edits => None,
        }
    }

    /// Runs the selections until one is not green, and returns the last run with its tests. `None`
    /// if there are none, or the runner did not answer.
    fn first_failure(
        &self,
        worker: &mut Worker,
        what: &str,
        input: &Input,
        selections: Vec<Selection>,
    ) -> Result<Option<(JobResult, Vec<usize>)>> {
        let mut last = None;
        for Selection { tests, time } in selections {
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

    pub(super) fn try_break(
        &self,
        worker: &mut Worker,
        FirstTry { index, selections }: FirstTry,
        broken: &Break,
    ) -> Result<WarmResult> {
        let Some(input) = self.input(index, broken).filter(|_| broken.parses()) else {
            return Ok(WarmResult::Unclear);
        };
        let chosen = selections.iter().flat_map(|it| &it.tests).copied().collect();
        let passed =
            |run: Option<Run>| WarmResult::Passed { tests: chosen, run: run.map(Box::new) };
        if selections.is_empty() {
            return Ok(passed(None));
        }
        let tried = self.first_failure(worker, &broken.label(), &input, selections)?;
        let Some((tried, mut tests)) = tried else { return Ok(WarmResult::Unclear) };
        let (culprit, has_reloaded) = (self.survey.culprit(&tried.events), tried.has_reloaded());
        let checked = tried.checked;
        Ok(match self.outcome_of(&checked, broken) {
            Outcome::Survived if checked.green => passed(Some(checked.run)),
            Outcome::Caught | Outcome::Timeout => {
                let place = tests.iter().position(|&it| Some(it) == culprit);
                tests.truncate(place.map_or(tests.len(), |it| it + 1));
                WarmResult::Noticed(Box::new(Detection {
                    checked,
                    culprit,
                    tests: place.map_or(tests.clone(), |it| vec![tests[it]]),
                    with_earlier: tests,
                    has_reloaded,
                    due: 1,
                }))
            }
            Outcome::Unviable
                if broken.kind == BreakKind::Hunk && checked.is_malformed(&self.green)
                    || self.needs_own_build(index) && checked.did_not_compile() =>
            {
                WarmResult::Settled(Outcome::Unviable, checked.run.into())
            }
            _ => WarmResult::Unclear,
        })
    }

    fn outcome_of(&self, checked: &Checked, broken: &Break) -> Outcome {
        checked.outcome(&self.green, broken.kind, &BTreeSet::new())
    }
}
