//! What a warm runner has shown so far about each break (deliberate fault), and which tests to try
//! the next one with. Breaks are identified by their index in the plan, and tests by their index in
//! the survey.

use super::{
    super::checked::{Checked, Margin},
    Detection, FirstTry, REPEATS_AFTER_A_PASS, Selection, WarmResult, WarmRunner,
    selection::{Place, TestSelector},
    survey::Reach,
};
use crate::board::evidence::{Outcome, Run};
use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
    time::Duration,
};

pub(in crate::mutation) struct WarmTrials {
    pub runner: Arc<WarmRunner>,
    pub(super) selector: TestSelector,
    /// For each break, the coverage marker that a test must reach to execute it.
    pub(super) markers: Vec<Option<usize>>,
    /// The tests that reach any marker.
    reaching: BTreeSet<usize>,
    /// The tests that are said to be flaky. Their catches are repeated more often.
    pub(in crate::mutation::runs) doubted: BTreeSet<String>,
    /// Whether the real check has noticed a break in code that the survey saw no test reach. The
    /// survey's coverage is then incomplete.
    pub(super) misses_reach: bool,
    pub(super) results: BTreeMap<usize, WarmResult>,
    /// The breaks that timed out once, but not when repeated. Their next try gets the usual margin.
    pub(super) slow: BTreeSet<usize>,
    /// For a break, the tests that caught it on the task's earlier commit.
    pub(super) earlier_catchers: BTreeMap<usize, BTreeSet<usize>>,
    pub(super) remainders: BTreeMap<usize, Remainder>,
    /// The breaks that need no run of the real check, since their dependents are known.
    pub(super) confirmed: Vec<usize>,
    /// The breaks whose pass has been taken back, until they have a new result.
    pub(super) reopened: BTreeSet<usize>,
}

/// The only tests that can still catch a break.
pub(super) struct Remainder {
    pub tests: BTreeSet<usize>,
    /// The run to record if they pass.
    pub run: Run,
}

impl WarmTrials {
    pub(super) fn new(
        runner: WarmRunner,
        selector: TestSelector,
        markers: Vec<Option<usize>>,
        results: BTreeMap<usize, WarmResult>,
    ) -> WarmTrials {
        WarmTrials {
            reaching: runner.survey.reach.values().flat_map(|it| &it.tests).copied().collect(),
            runner: Arc::new(runner),
            selector,
            markers,
            doubted: BTreeSet::new(),
            misses_reach: false,
            results,
            slow: BTreeSet::new(),
            earlier_catchers: BTreeMap::new(),
            remainders: BTreeMap::new(),
            confirmed: Vec::new(),
            reopened: BTreeSet::new(),
        }
    }

    /// What the survey saw of a break's code, if anything ran it.
    pub(super) fn reach(&self, index: usize) -> Option<&Reach> {
        self.runner.survey.reach.get(&self.markers[index]?)
    }

    pub(super) fn is_reached(&self, index: usize) -> bool {
        self.reach(index).is_some()
    }

    /// Whether the break is still to be tried on the warm path. The try may yet hand it to the cold
    /// path.
    pub(in crate::mutation::runs) fn takes(&self, index: usize) -> bool {
        let can_run = !self.runner.needs_own_build(index) || self.runner.makes_own_builds();
        let is_blind =
            self.misses_reach && self.markers[index].is_some() && !self.is_reached(index);
        can_run && !is_blind && !self.results.contains_key(&index)
    }

    /// The tests to run for a break, in the parts that are run one after another. With no `index`,
    /// the tests for code whose coverage is unknown.
    pub(super) fn selections(&self, index: Option<usize>, margin: Margin) -> Vec<Selection> {
        static NONE: BTreeSet<usize> = BTreeSet::new();
        let WarmRunner { survey, green, .. } = &*self.runner;
        let selection = |tests, millis: f64| {
            let time = Checked::time_allowed(Duration::from_secs_f64(millis / 1000.0), margin);
            Selection { tests, time }
        };
        let marker = index.and_then(|it| self.markers[it]);
        let place = match marker.map(|it| survey.reach.get(&it)) {
            Some(None) if survey.tests.is_empty() => return Vec::new(),
            _ if survey.tests.is_empty() => {
                return vec![selection(Vec::new(), green.run.millis as f64)];
            }
            _ if let Some(remainder) = index.and_then(|it| self.remainders.get(&it)) => {
                Place::RunBy(&remainder.tests)
            }
            Some(None) => Place::RunBy(&NONE),
            Some(Some(reach)) if !reach.as_code_loads => Place::RunBy(&reach.tests),
            _ => Place::Anywhere(&self.reaching),
        };
        let earlier = index.and_then(|it| self.earlier_catchers.get(&it));
        let parts = self.selector.jobs(survey, place, marker, earlier.unwrap_or(&NONE));
        let timed = parts.into_iter().map(|tests| (self.selector.millis(survey, &tests), tests));
        timed.map(|(millis, tests)| selection(tests, millis)).collect()
    }

    pub(in crate::mutation::runs) fn first_try(&self, index: usize) -> FirstTry {
        let margin = if self.slow.contains(&index) { Margin::Usual } else { Margin::Short };
        FirstTry { index, selections: self.selections(Some(index), margin) }
    }

    /// Records the result of a first try.
    pub(in crate::mutation::runs) fn note(&mut self, index: usize, mut result: WarmResult) {
        if let (WarmResult::Passed { .. }, Some(remainder)) = (&result, self.remainders.get(&index))
        {
            result = WarmResult::Settled(Outcome::Survived, remainder.run.clone().into());
        }
        if let WarmResult::Noticed(detection) = &mut result {
            let Detection { checked, culprit, due, .. } = &mut **detection;
            if let Some(test) = *culprit {
                self.selector.note_catch(test, self.markers[index]);
                self.spread_catch(test, index);
            }
            if checked.results.failing().any(|it| self.doubted.contains(it)) {
                *due = REPEATS_AFTER_A_PASS;
            }
        }
        self.reopened.remove(&index);
        self.results.insert(index, result);
    }

    pub(in crate::mutation::runs) fn outcome(&self, index: usize) -> Option<Outcome> {
        match self.results.get(&index)? {
            WarmResult::Passed { .. } => Some(Outcome::Survived),
            WarmResult::Settled(outcome, _) => Some(*outcome),
            WarmResult::Noticed(it) if it.checked.stop.is_some() => Some(Outcome::Timeout),
            WarmResult::Noticed(_) => Some(Outcome::Caught),
            WarmResult::Unclear => None,
        }
    }

    /// Whether the break passed its selected tests, and still has to face the full check.
    pub(in crate::mutation::runs) fn has_only_passed(&self, index: usize) -> bool {
        matches!(self.results.get(&index), Some(WarmResult::Passed { .. }))
    }

    /// The run to record for a break. It names the command that the runner replaces, so that a
    /// replay can run that command.
    pub(in crate::mutation::runs) fn run_of(&self, index: usize) -> Option<Run> {
        let run = match self.results.get(&index)? {
            WarmResult::Settled(_, run) => Run::clone(run),
            WarmResult::Noticed(it) => it.checked.record(&self.runner.green, &BTreeSet::new()),
            WarmResult::Passed { .. } | WarmResult::Unclear => return None,
        };
        Some(Run { command: self.runner.green.run.command.clone(), ..run })
    }

    /// The names of the tests that were seen to reach a break's code.
    pub fn run_by(&self, index: usize) -> Vec<String> {
        let tests = self.reach(index).into_iter().flat_map(|it| &it.tests);
        let names = tests.map(|&it| &self.runner.survey.tests[it].name);
        // A name that is missing from the masked results contains a secret, and must not be
        // published.
        names.filter(|it| self.runner.green.results.tests.contains_key(*it)).cloned().collect()
    }
}
