//! The warm path: breaks are tried in a test runner that stays alive, with only the tests that can
//! matter. It settles what is clear, and leaves any doubt to runs of the real check.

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

pub(in crate::mutation) struct WarmRunner {
    /// The runner's.
    name: String,
    launch: Launch,
    injection: Injection,
    /// The survey's run, with which the runs of breaks are compared.
    green: Checked,
    survey: Survey,
    selector: TestSelector,
    /// For each break, the marker before its code.
    markers: Vec<Option<usize>>,
    /// The tests that reach any marker.
    reaching: BTreeSet<usize>,
    /// How long the runner took to start.
    pub start: Duration,
    /// Whether a test failed in the survey, and passed when it was run again.
    pub has_flaky_test: bool,
    /// Whether the real check has run code that no test was seen to reach.
    misses_reach: bool,
    results: BTreeMap<usize, WarmResult>,
    /// The breaks that were stopped once, and not again. Their next try has the usual margin.
    slow: BTreeSet<usize>,
    earlier: EarlierResults,
}

/// How breaks get into a warm runner.
#[derive(Clone)]
enum Injection {
    /// They are written into the files, and the runner loads those again.
    Edits,
    /// One build holds them all.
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

/// What the warm runner made of a break.
pub(super) enum WarmResult {
    /// The chosen tests pass. Only the real check can say that it survives.
    Passed {
        /// How many suspects were among them.
        suspects: usize,
    },
    /// An outcome that needs no second look.
    Settled(Outcome, Run),
    Noticed(Box<Detection>),
    /// It is left to the real check.
    Unclear,
}

/// A break under which tests failed, or were stopped.
pub(super) struct Detection {
    checked: Checked,
    /// The tests to repeat it with.
    tests: Vec<usize>,
    /// The same, with those that ran before them. It is used if they cannot do it alone.
    with_earlier: Vec<usize>,
    has_reloaded: bool,
    /// How often it must yet be seen again.
    due: u32,
}

impl WarmRunner {
    /// For the evidence.
    pub fn method(&self) -> String {
        match self.injection {
            Injection::Edits => format!("a warm {}", self.name),
            Injection::Switch(_) => "one build for all breaks, behind a switch".into(),
        }
    }

    /// `None` if this runner cannot take the break.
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

    /// Whether the break is the warm path's to try. It may yet turn out not to be.
    pub(super) fn takes(&self, index: usize) -> bool {
        let is_switched =
            !matches!(&self.injection, Injection::Switch(switch) if !switch.has(index));
        let is_blind =
            self.misses_reach && self.markers[index].is_some() && !self.is_reached(index);
        is_switched && !is_blind && !self.results.contains_key(&index)
    }

    /// The tests of each job for a break, or for code in no known place.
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

    /// Runs the jobs until one is not green, and gives the last with its tests. `None` if there is
    /// none, or the runner gave no answer.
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
                let detection =
                    Detection { checked, tests: alone, with_earlier: tests, has_reloaded, due: 1 };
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

    pub(super) fn has_only_passed(&self, index: usize) -> bool {
        matches!(self.results.get(&index), Some(WarmResult::Passed { .. }))
    }

    /// It has the command that the runner stands in for, so that a replay can run that.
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
        // One that the results lack has a secret in it.
        names.filter(|it| self.green.results.tests.contains_key(*it)).cloned().collect()
    }
}
