//! Improves the warm runner's test selection with what other runs have shown: those on the task's
//! previous commit, and those of the real check.

use super::{super::history::Carried, WarmResult, WarmTrials, selection::TestSelector};
use crate::mutation::breaks::Break;
use std::collections::BTreeSet;

impl WarmTrials {
    /// Loads the catching tests and the survivors of the task's previous commit.
    pub(in crate::mutation::runs) fn learn(&mut self, breaks: &[&Break], carried: &Carried) {
        self.earlier.new_tests = self.runner.survey.named(&carried.new_tests);
        let names = BTreeSet::from_iter(
            self.earlier.new_tests.iter().map(|&it| &self.runner.survey.tests[it].name),
        );
        let has_new_tests = names.len() == carried.new_tests.len();
        for (index, broken) in breaks.iter().enumerate() {
            if let Some(names) = carried.catchers.get(&broken.id) {
                self.earlier.catchers.insert(index, self.runner.survey.named(names));
            }
            if let Some(run) = carried.survivors.get(&broken.id).filter(|_| has_new_tests) {
                self.earlier.survivors.insert(index, run.clone());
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
        let TestSelector { suspects, distrusted, .. } = &mut self.selector;
        suspects.extend(&self.runner.survey.named(names) - distrusted);
        let count = suspects.len();
        let is_stale = |&(&index, result): &(&usize, &WarmResult)| {
            matches!(result, WarmResult::Passed { suspects } if *suspects < count)
                && (group.contains(&index) || !self.is_reached(index))
        };
        let stale = Vec::from_iter(self.results.iter().filter(is_stale).map(|it| *it.0));
        stale.iter().for_each(|it| _ = self.results.remove(it));
        group.iter().any(|it| stale.contains(it))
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
        self.selector.distrusted.clear();
        self.results.retain(|_, it| matches!(it, WarmResult::Settled(..)));
    }
}
