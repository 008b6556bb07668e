//! Confirms survivors in the warm runner, with the *dependents* of their code: the tests that do not
//! pass in the real check when that code is trapped. `runs::trapping` explains why that suffices.

use super::{super::checked::Checked, Injection, WarmResult, WarmTrials, trials::Remainder};
use crate::board::evidence::{Outcome, Run};
use std::{collections::BTreeSet, time::Duration};

impl WarmTrials {
    /// Whether a break has passed some tests here, and is known to build.
    pub(in crate::mutation::runs) fn can_confirm(&self, index: usize) -> bool {
        let may_not_build =
            matches!(&self.runner.injection, Injection::Switch(it) if it.has_in_part(index));
        !may_not_build && self.passed(index).is_some_and(|(tests, _)| !tests.is_empty())
    }

    /// The tests that are already known to reach the code of any of these breaks.
    pub(in crate::mutation::runs) fn seen_to_matter(&self, breaks: &[usize]) -> BTreeSet<usize> {
        breaks.iter().filter_map(|&it| self.reach(it)).flat_map(|it| &it.tests).copied().collect()
    }

    /// The tests that pass in `full` and not in `trapped`. `None` if one of them cannot be relied on
    /// here.
    pub(in crate::mutation::runs) fn dependents(
        &self,
        full: &Checked,
        trapped: &Checked,
    ) -> Option<BTreeSet<usize>> {
        let tests =
            self.runner.survey.all_named(full.results.passing_more_than_in(&trapped.results));
        tests.filter(|it| it.is_disjoint(&self.selector.distrusted))
    }

    /// How long these breaks would take to pass those of `tests` that they have not passed yet, in a
    /// runner that has to start first.
    pub(in crate::mutation::runs) fn time_to_pass(
        &self,
        breaks: &[usize],
        tests: &BTreeSet<usize>,
    ) -> Duration {
        let millis = |(passed, _): (&BTreeSet<usize>, _)| {
            self.selector.millis(&self.runner.survey, &Vec::from_iter(tests - passed))
        };
        let millis: f64 = breaks.iter().filter_map(|&it| self.passed(it)).map(millis).sum();
        Duration::from_secs_f64(millis / 1000.0) + self.runner.start * u32::from(millis > 0.0)
    }

    /// Lets each break count as a survivor once it has passed the `dependents`. A break is left out if
    /// none of its own tests is among them, since something has then swallowed the trap's error.
    pub(in crate::mutation::runs) fn confirm_with(
        &mut self,
        breaks: &[usize],
        dependents: &BTreeSet<usize>,
    ) {
        for &index in breaks {
            let Some((passed, run)) = self.passed(index).filter(|it| !it.0.is_disjoint(dependents))
            else {
                continue;
            };
            let tests = &(dependents | &self.seen_to_matter(&[index])) - passed;
            let count = passed.len() + tests.len();
            let summary = format!("{count} passed, and no other test depends on this code");
            let run = Run { summary, ..run.clone() };
            if tests.is_empty() {
                self.results.insert(index, WarmResult::Settled(Outcome::Survived, run.into()));
            } else {
                self.remainders.insert(index, Remainder { tests, run });
                self.reopen(vec![index]);
            }
            self.confirmed.push(index);
        }
    }

    /// Has the survivors that were confirmed in this way tried anew, since the warm runner or its tests
    /// have proved unreliable.
    pub(in crate::mutation::runs) fn take_back_confirmations(&mut self) {
        for index in std::mem::take(&mut self.confirmed) {
            self.remainders.remove(&index);
            if self.outcome(index) == Some(Outcome::Survived) {
                self.results.remove(&index);
            }
        }
    }

    fn passed(&self, index: usize) -> Option<(&BTreeSet<usize>, &Run)> {
        match self.results.get(&index)? {
            WarmResult::Passed { tests, run } => Some((tests, run.as_ref()?)),
            _ => None,
        }
    }
}
