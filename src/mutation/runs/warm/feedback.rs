//! Improves the warm runner's test selection with what other runs have shown: those on the task's
//! previous commit, and those of the real check.

use super::{super::history::Carried, WarmResult, WarmTrials, trials::Remainder};
use crate::mutation::breaks::Break;
use std::collections::BTreeSet;

impl WarmTrials {
    /// Loads the catching tests and the survivors of the task's previous commit.
    pub(in crate::mutation::runs) fn learn(&mut self, breaks: &[&Break], carried: &Carried) {
        let new_tests = self.runner.survey.all_named(&carried.new_tests);
        for (index, broken) in breaks.iter().enumerate() {
            if let Some(names) = carried.catchers.get(&broken.id) {
                self.earlier_catchers.insert(index, self.runner.survey.named(names));
            }
            if let Some((run, tests)) = carried.survivors.get(&broken.id).zip(new_tests.as_ref()) {
                self.remainders.insert(index, Remainder { tests: tests.clone(), run: run.clone() });
            }
        }
    }

    /// Records that these tests failed in the full check under all of `group` at once. Breaks that
    /// passed without those tests are queued to be tried with them, which costs less than halving
    /// the group. Returns whether any break of the group was queued.
    pub(in crate::mutation::runs) fn suspect<'a>(
        &mut self,
        names: impl Iterator<Item = &'a String>,
        group: &[usize],
    ) -> bool {
        self.selector.suspects.extend(self.runner.survey.named(names));
        let suspects = &self.selector.suspects - &self.selector.distrusted;
        let is_in_doubt = |index| group.contains(&index) || !self.is_reached(index);
        self.reopen(self.passed_without(&suspects, is_in_doubt));
        self.reopened().any(|it| group.contains(&it))
    }

    /// Records that `test` has caught the break `index`. Other breaks of the same block that passed
    /// without that test are queued to be tried with it.
    pub(super) fn spread_catch(&mut self, test: usize, index: usize) {
        let marker = self.markers[index];
        let is_in_block = |other: usize| marker.is_some() && self.markers[other] == marker;
        let others = self.passed_without(&[test].into(), is_in_block);
        if !others.is_empty() && !self.selector.distrusted.contains(&test) {
            self.selector.suspects.insert(test);
            self.reopen(others);
        }
    }

    /// The breaks that had passed, and are waiting to be tried with more tests.
    pub(in crate::mutation::runs) fn reopened(&self) -> impl Iterator<Item = usize> {
        self.reopened.iter().copied().filter(|&it| self.takes(it))
    }

    /// The breaks that are `among` those in question, and have passed without some of these tests.
    fn passed_without(&self, more: &BTreeSet<usize>, among: impl Fn(usize) -> bool) -> Vec<usize> {
        let lacks_some = |result: &WarmResult| matches!(result, WarmResult::Passed { tests, .. } if !more.is_subset(tests));
        self.results.iter().filter(|it| among(*it.0) && lacks_some(it.1)).map(|it| *it.0).collect()
    }

    pub(super) fn reopen(&mut self, breaks: Vec<usize>) {
        breaks.iter().for_each(|it| _ = self.results.remove(it));
        self.reopened.extend(breaks);
    }

    /// Records that the real check noticed a break which passed here. If the survey saw no test
    /// reach that break, its coverage is incomplete, and all breaks in unreached code move to the
    /// cold path.
    pub(in crate::mutation::runs) fn note_miss(&mut self, index: usize) {
        if self.markers[index].is_none() || self.is_reached(index) || self.misses_reach {
            return;
        }
        self.misses_reach = true;
        let unreached = (0..self.markers.len())
            .filter(|&it| self.markers[it].is_some() && !self.is_reached(it));
        let guesses = Vec::from_iter(unreached.filter(|&it| self.has_only_passed(it)));
        guesses.iter().for_each(|it| _ = self.results.remove(it));
    }

    /// Forgets every result that is not final, so that those breaks are tried again.
    pub(in crate::mutation::runs) fn forget_detections(&mut self) {
        self.take_back_confirmations();
        self.reopened.clear();
        self.selector.distrusted.clear();
        self.results.retain(|_, it| matches!(it, WarmResult::Settled(..)));
    }
}
