//! Gives each outcome the second look that it needs: a survivor of some tests under the full check, and
//! a catch once more, after controls.

use super::{
    bench::Bench,
    checked::Checked,
    controls,
    execution::{Attempt, Execution},
    round::{Round, Times},
    warm::Group,
};
use crate::{
    board::evidence::{BreakKind, Outcome},
    mutation::breaks::Break,
};
use anyhow::Result;
use std::collections::{BTreeMap, BTreeSet};

/// How often a catch must be seen again, if a test made it that is known to be flaky.
const REPEATS_FOR_A_FLAKY_TEST: u32 = 4;

impl Execution<'_> {
    /// How many of these breaks need a second look.
    pub fn count_unconfirmed(&self, among: &BTreeSet<usize>) -> usize {
        let repeats: usize = self.warm_groups(among).iter().map(|it| it.breaks.len()).sum();
        repeats + self.unconfirmed_catches(among).len() + self.unconfirmed_survivors(among).len()
    }

    fn warm_groups(&self, among: &BTreeSet<usize>) -> Vec<Group> {
        let twins = among.iter().map(|&it| self.twins[it]);
        let twins = twins.filter(|it| !self.attempts.contains_key(it)).collect();
        self.warm.as_ref().map(|warm| warm.groups_to_repeat(&twins)).unwrap_or_default()
    }

    /// Repeats some of the warm runner's catches among these breaks. Says whether there were any.
    pub fn confirm_warm_catches(
        &mut self,
        bench: &mut Bench,
        among: &BTreeSet<usize>,
    ) -> Result<bool> {
        let groups = self.warm_groups(among);
        let Some(warm) = self.warm.as_mut().filter(|_| !groups.is_empty()) else {
            return Ok(false);
        };
        let round = Round { times: &Times::default(), start: Some(warm.start) };
        let repeats = round.play(bench, &groups, |station, group| {
            let repeated = warm.repeat(station, group, &self.breaks)?;
            group.breaks.iter().for_each(|_| station.step());
            Ok(Some(repeated))
        })?;
        let known = self.flaky.len();
        for (group, repeated) in repeats {
            let distrust = warm.note_repeats(group, repeated, &self.breaks);
            self.flaky.extend(distrust.flaky);
            self.text_readers.extend(distrust.text_readers);
        }
        if self.flaky.len() > known && bench.width() > 1 {
            bench.narrow();
            self.start_over();
        }
        Ok(true)
    }

    /// Forgets each failure that was seen while labs worked side by side, since they may have been
    /// in each other's way.
    pub fn start_over(&mut self) {
        let noticed = |it: &usize| self.outcome(*it).is_some_and(Outcome::is_noticed);
        let noticed = Vec::from_iter(self.attempts.keys().copied().filter(noticed));
        noticed.iter().for_each(|it| _ = self.attempts.remove(it));
        self.warm.iter_mut().for_each(|warm| warm.forget_sightings());
        self.flaky.clear();
        self.text_readers.clear();
        self.check_reads_text = false;
    }

    /// Those of these breaks that only some of the tests have let pass.
    pub fn unconfirmed_survivors(&self, among: &BTreeSet<usize>) -> Vec<usize> {
        let is_unconfirmed = |index: &usize| match self.attempts.get(index) {
            Some(attempt) => !attempt.is_full,
            None => self.warm.as_ref().is_some_and(|warm| warm.has_only_passed(*index)),
        };
        let survivors = among.iter().filter(|&&it| self.outcome(it) == Some(Outcome::Survived));
        let twins = survivors.map(|&it| self.twins[it]).filter(is_unconfirmed);
        Vec::from_iter(BTreeSet::from_iter(twins))
    }

    /// Puts them to the full check: all in one run, which is split only if they do not survive it.
    /// Breaks of one line could hide each other, so they never share a run.
    pub fn confirm_survivors(
        &mut self,
        bench: &mut Bench,
        waiting: Vec<usize>,
        full: &Checked,
    ) -> Result<()> {
        self.full = Some(full.clone());
        let mut groups: Vec<Vec<usize>> = Vec::new();
        for index in waiting {
            let has_room = |group: &&mut Vec<usize>| {
                group.iter().all(|&it| !self.breaks[it].overlaps(self.breaks[index]))
            };
            match groups.iter_mut().find(has_room) {
                Some(group) => group.push(index),
                None => groups.push(vec![index]),
            }
        }
        while !groups.is_empty() {
            bench.meter.expect(groups.len() + 1);
            let runs = bench.share(&groups, |station, group| {
                let breaks: Vec<&Break> = group.iter().map(|&index| self.breaks[index]).collect();
                Break::together(&breaks).map(|all| station.try_break(&all, full)).transpose()
            })?;
            for (group, checked) in std::mem::take(&mut groups).into_iter().zip(runs) {
                let outcome = checked
                    .as_ref()
                    .map(|it| it.outcome(full, BreakKind::Mutant, &self.text_readers));
                let failures = checked.iter().flat_map(|it| it.new_failures(full));
                let has_survived = outcome == Some(Outcome::Survived);
                if !has_survived
                    && self.warm.as_mut().is_some_and(|it| it.suspect(failures, &group))
                {
                    continue;
                }
                if has_survived || group.len() == 1 {
                    let is_noticed = outcome.is_some_and(Outcome::is_noticed);
                    self.warm
                        .iter_mut()
                        .filter(|_| is_noticed)
                        .for_each(|it| it.note_miss(group[0]));
                    let attempt = |index| {
                        (index, Attempt { checked: checked.clone(), is_full: true, repeats: 0 })
                    };
                    self.attempts.extend(group.into_iter().map(attempt));
                } else {
                    groups.extend(group.chunks(group.len().div_ceil(2)).map(<[usize]>::to_vec));
                }
            }
        }
        Ok(())
    }

    /// Those of these breaks that a run of the check has noticed, and that must be seen so again.
    pub fn unconfirmed_catches(&self, among: &BTreeSet<usize>) -> Vec<usize> {
        let is_due = |index: &usize| {
            let Some(attempt @ Attempt { checked: Some(checked), repeats, .. }) =
                self.attempts.get(index)
            else {
                return false;
            };
            let mut catchers = checked.new_failures(self.unbroken(attempt));
            let is_steady = self.flaky.is_empty()
                || catchers
                    .any(|name| !self.flaky.contains(name) && !self.text_readers.contains(name));
            *repeats
                < if is_steady || checked.stop.is_some() { 1 } else { REPEATS_FOR_A_FLAKY_TEST }
        };
        let noticed = among.iter().filter(|&&it| self.outcome(it).is_some_and(Outcome::is_noticed));
        Vec::from_iter(BTreeSet::from_iter(noticed.map(|&it| self.twins[it]).filter(is_due)))
    }

    /// Sees the unbroken code green again in every lab, and then repeats each catch. The green run lies
    /// between a catch's two red ones, so that one outage cannot explain both. Gives false if it is red.
    pub fn confirm_catches(&mut self, bench: &mut Bench, caught: &[usize]) -> Result<bool> {
        let greens: BTreeMap<String, Checked> =
            (caught.iter().map(|it| self.unbroken(&self.attempts[it])))
                .map(|green| (green.run.command.clone(), green.clone()))
                .collect();
        bench.meter.expect(caught.len() + 1);
        let firsts = caught.iter().filter(|it| self.attempts[it].repeats == 0);
        let control = controls::harmless(firsts.map(|&index| self.breaks[index]));
        let width = bench.width();
        for green in greens.values() {
            if !self.run_controls(bench, green, control.as_ref())? {
                return Ok(false);
            }
        }
        if bench.width() < width {
            self.start_over();
            return Ok(true);
        }
        let still_caught: Vec<usize> = self.unconfirmed_catches(&caught.iter().copied().collect());
        let repeats = bench.share(&still_caught, |station, index| {
            let attempt = &self.attempts[index];
            if attempt.checked.as_ref().is_some_and(|it| it.is_detour) {
                // The detour may skip a build, and must not meet what an earlier break built.
                station.run_unbroken(self.unbroken(attempt))?;
            }
            station.try_break(&controls::with_old_text(self.breaks[*index]), self.unbroken(attempt))
        })?;
        caught
            .iter()
            .for_each(|it| self.attempts.get_mut(it).into_iter().for_each(|it| it.repeats += 1));
        let known = self.flaky.len();
        for (index, again) in still_caught.into_iter().zip(repeats) {
            let attempt = &self.attempts[&index];
            let unbroken = self.unbroken(attempt);
            let first = attempt.checked.iter().flat_map(|it| it.new_failures(unbroken));
            let has_passed = |name: &&String| {
                again.green || again.results.tests.get(*name).is_some_and(|it| it.failed == 0)
            };
            let mut flaky: Vec<String> = first.filter(has_passed).cloned().collect();
            flaky.extend((again.green && !unbroken.reports_tests()).then(|| "the check".into()));
            self.flaky.extend(flaky);
            self.attempts
                .get_mut(&index)
                .into_iter()
                .for_each(|it| it.checked = Some(again.clone()));
        }
        if self.flaky.len() > known && bench.width() > 1 {
            bench.narrow();
            self.start_over();
        }
        if let Some(warm) = &mut self.warm {
            warm.distrust(self.flaky.iter().chain(&self.text_readers));
        }
        Ok(true)
    }

    /// Says whether the unbroken code is still green. The `control` only adds comments, so where it
    /// is green, no other run is needed.
    fn run_controls(
        &mut self,
        bench: &mut Bench,
        green: &Checked,
        control: Option<&Break>,
    ) -> Result<bool> {
        if let Some(control) = control {
            let mut runs = bench.in_each_lab(|station| station.try_break(control, green))?;
            if runs.iter().all(|it| it.green) {
                return Ok(true);
            }
            let checked = runs.swap_remove(0);
            self.text_readers.extend(checked.new_failures(green).cloned());
            self.check_reads_text |=
                !green.reports_tests() && !checked.green && !checked.never_began;
        }
        let again = bench.keep_green_labs(|station| station.run_unbroken(green))?;
        if !again.green {
            tracing::warn!("the red run's output is in {}", again.log.display());
        }
        Ok(again.green)
    }
}
