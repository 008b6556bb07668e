//! Confirms survivors with the full check. They share its runs, and a shared run that fails is
//! traced to the break (the deliberate fault) that caused it.

use super::{
    checked::Checked,
    execution::{Attempt, CheckKind, Execution},
};
use crate::board::evidence::{BreakKind, Outcome};
use std::collections::BTreeSet;

impl Execution<'_> {
    /// The survivors in `among` that have not yet faced the full check.
    pub fn unconfirmed_survivors(&self, among: &BTreeSet<usize>) -> BTreeSet<usize> {
        let is_unconfirmed = |index: &usize| match self.attempts.get(index) {
            Some(attempt) => attempt.kind == CheckKind::Quick,
            None => self.warm.as_ref().is_some_and(|warm| warm.has_only_passed(*index)),
        };
        let survivors = among.iter().filter(|&&it| self.outcome(it) == Some(Outcome::Survived));
        survivors.map(|&it| self.canonical[it]).filter(is_unconfirmed).collect()
    }

    /// Separates what is left of failed groups, which is not mixed with others, from the remaining
    /// survivors.
    pub(super) fn split_off_halves(
        &self,
        survivors: &BTreeSet<usize>,
    ) -> (Vec<Vec<usize>>, Vec<usize>) {
        let is_waiting = |group: &[usize]| group.iter().all(|it| survivors.contains(it));
        let unexplained = self.retried.iter().filter(|it| is_waiting(it)).flat_map(|it| halve(it));
        let halves = self.halves.iter().filter(|it| is_waiting(it)).cloned();
        let halves = Vec::from_iter(halves.chain(unexplained));
        let others = survivors.iter().filter(|it| halves.iter().all(|half| !half.contains(it)));
        let others = others.copied().collect();
        (halves, others)
    }

    /// Packs survivors into few groups, each for one run. Breaks of the same line could hide each
    /// other, so they never share a group. Earlier breaks get the earlier groups.
    pub(super) fn rounds_of(&self, survivors: impl Iterator<Item = usize>) -> Vec<Vec<usize>> {
        let mut groups: Vec<Vec<usize>> = Vec::new();
        for index in survivors {
            let has_room = |group: &&mut Vec<usize>| {
                group.iter().all(|&it| !self.breaks[it].overlaps(self.breaks[index]))
            };
            match groups.iter_mut().find(has_room) {
                Some(group) => group.push(index),
                None => groups.push(vec![index]),
            }
        }
        groups
    }

    /// Records the full check's run on a group of survivors. If the group did not survive, its
    /// breaks are retried in the warm runner with the tests that failed. If that cannot be done,
    /// or catches none of them, the group is halved.
    pub(super) fn note_shared_run(&mut self, group: &[usize], checked: Option<Checked>) {
        let Some(full) = &self.full else { return };
        let overlaps = |other: &Vec<usize>| other.iter().any(|it| group.contains(it));
        let halved = self.retried.extract_if(.., |it| overlaps(it));
        self.halves.extend(halved.flat_map(|it| halve(&it)));
        self.halves.retain(|half| !overlaps(half));
        let outcome =
            checked.as_ref().map(|it| it.outcome(full, BreakKind::Mutant, &self.text_readers));
        if outcome != Some(Outcome::Survived) {
            let failures = checked.iter().flat_map(|it| it.new_failures(full));
            if self.warm.as_mut().is_some_and(|warm| warm.suspect(failures, group)) {
                return self.retried.extend((group.len() > 1).then(|| group.to_vec()));
            }
            if group.len() > 1 {
                return self.halves.extend(halve(group));
            }
        }
        if let Some(warm) = self.warm.as_mut().filter(|_| outcome != Some(Outcome::Survived)) {
            self.may_trap = false;
            warm.take_back_confirmations();
            if outcome.is_some_and(Outcome::is_noticed) {
                warm.note_miss(group[0]);
            }
        }
        let attempt = || Attempt { checked: checked.clone(), kind: CheckKind::Full, repeats: 0 };
        self.attempts.extend(group.iter().map(|&index| (index, attempt())));
    }
}

fn halve(group: &[usize]) -> Vec<Vec<usize>> {
    group.chunks(group.len().div_ceil(2)).map(Vec::from).collect()
}
