//! Tries breaks, and gives each outcome the second look that it needs: a survivor of the quick check
//! under the full one, and a catch once more, after controls.

use super::{bench::Bench, checked::Checked, controls};
use crate::{
    board::{
        evidence::{BreakKind, Outcome, Run, Trial},
        ids::listed,
    },
    mutation::{breaks::Break, languages::Language},
};
use anyhow::Result;
use std::collections::{BTreeMap, BTreeSet, HashMap};

/// How often a catch must be seen again, if a test made it that is known to be flaky.
const REPEATS_FOR_A_FLAKY_TEST: u32 = 4;

pub(in crate::mutation) struct Execution<'a> {
    breaks: Vec<&'a Break>,
    /// For each break, the first with the same patch. They share one attempt.
    twins: Vec<usize>,
    attempts: BTreeMap<usize, Attempt>,
    /// What earlier runs on this commit have found.
    recorded: HashMap<usize, &'a Trial>,
    /// The green runs of the commands: the one that breaks are tried with, and the full check.
    usual: Checked,
    full: Option<Checked>,
    text_readers: BTreeSet<String>,
    /// A check that names no test failed under a control, so it cannot judge a program.
    check_reads_text: bool,
    /// The tests that failed under a break once, and not again.
    flaky: BTreeSet<String>,
}

struct Attempt {
    /// `None` if the break does not parse.
    checked: Option<Checked>,
    is_full: bool,
    repeats: u32,
}

impl<'a> Execution<'a> {
    /// `usual` is the green run of the command to try breaks with.
    pub fn new(
        breaks: Vec<&'a Break>,
        recorded: &'a [Trial],
        usual: &Checked,
        is_full: bool,
    ) -> Self {
        let mut firsts = HashMap::new();
        let twins =
            breaks.iter().enumerate().map(|(index, it)| *firsts.entry(it.patch()).or_insert(index));
        let by_id: HashMap<_, _> = recorded.iter().map(|trial| (&trial.id, trial)).collect();
        let known =
            breaks.iter().enumerate().filter_map(|(index, it)| Some((index, *by_id.get(&it.id)?)));
        Execution {
            twins: twins.collect(),
            recorded: known.collect(),
            breaks,
            attempts: BTreeMap::new(),
            usual: usual.clone(),
            full: is_full.then(|| usual.clone()),
            text_readers: BTreeSet::new(),
            check_reads_text: false,
            flaky: BTreeSet::new(),
        }
    }

    pub fn outcomes(&self) -> Vec<Option<Outcome>> {
        (0..self.breaks.len()).map(|index| self.outcome(index)).collect()
    }

    fn outcome(&self, index: usize) -> Option<Outcome> {
        if let Some(trial) = self.recorded.get(&index) {
            return Some(trial.outcome);
        }
        let (attempt, broken) = (self.attempts.get(&self.twins[index])?, self.breaks[index]);
        let Some(checked) = &attempt.checked else { return Some(Outcome::Unviable) };
        let is_program = |path| Language::of(path, "").is_some_and(Language::is_program);
        Some(match checked.outcome(self.unbroken(attempt), broken.kind, &self.text_readers) {
            Outcome::Caught if self.check_reads_text && broken.paths().any(is_program) => {
                Outcome::Unviable
            }
            Outcome::Unviable if !attempt.is_full && checked.found_no_tests() => Outcome::Survived,
            outcome => outcome,
        })
    }

    fn unbroken(&self, attempt: &Attempt) -> &Checked {
        self.full.as_ref().filter(|_| attempt.is_full).unwrap_or(&self.usual)
    }

    pub fn run_of(&self, index: usize) -> Option<Run> {
        if let Some(trial) = self.recorded.get(&index) {
            return trial.run.clone();
        }
        let attempt = self.attempts.get(&self.twins[index])?;
        Some(attempt.checked.as_ref()?.record(self.unbroken(attempt), &self.text_readers))
    }

    pub fn trial(&self, index: usize) -> Option<Trial> {
        let run_by = self.recorded.get(&index).map(|it| it.run_by.clone()).unwrap_or_default();
        Some(Trial { run_by, ..self.breaks[index].trial(self.outcome(index)?, self.run_of(index)) })
    }

    /// Tries each of these breaks alone, if it `may_start` when its turn comes. Says whether any did.
    pub fn try_each(
        &mut self,
        bench: &mut Bench,
        wanted: &[usize],
        may_start: &(dyn Fn(usize) -> bool + Sync),
    ) -> Result<bool> {
        let mut seen = BTreeSet::new();
        let jobs: Vec<usize> =
            wanted.iter().copied().filter(|&it| seen.insert(self.twins[it])).collect();
        let is_full = self.full.as_ref().is_some_and(|it| it.run.command == self.usual.run.command);
        let tried = bench.share(&jobs, |station, &index| {
            if !may_start(index) {
                return Ok(None);
            }
            let broken = Some(self.breaks[index]).filter(|it| it.parses());
            let checked = broken.map(|it| station.try_break(it, &self.usual)).transpose()?;
            Ok(Some((self.twins[index], Attempt { checked, is_full, repeats: 0 })))
        })?;
        let has_started = tried.iter().any(Option::is_some);
        self.attempts.extend(tried.into_iter().flatten());
        Ok(has_started)
    }

    /// Those of these breaks that only the quick check has let pass.
    pub fn unconfirmed_survivors(&self, among: &BTreeSet<usize>) -> Vec<usize> {
        let is_quick = |index: &usize| self.attempts.get(index).is_some_and(|it| !it.is_full);
        let survivors = among.iter().filter(|&&it| self.outcome(it) == Some(Outcome::Survived));
        Vec::from_iter(BTreeSet::from_iter(survivors.map(|&it| self.twins[it]).filter(is_quick)))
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
            bench.meter.expect(groups.len() + 2);
            let runs = bench.share(&groups, |station, group| {
                let breaks: Vec<&Break> = group.iter().map(|&index| self.breaks[index]).collect();
                Break::together(&breaks).map(|all| station.try_break(&all, full)).transpose()
            })?;
            for (group, checked) in std::mem::take(&mut groups).into_iter().zip(runs) {
                let outcome = checked
                    .as_ref()
                    .map(|it| it.outcome(full, BreakKind::Mutant, &self.text_readers));
                if outcome == Some(Outcome::Survived) || group.len() == 1 {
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

    /// Those of these breaks that were noticed, and must be seen so again.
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

    /// Sees the unbroken commit green again, runs the control, and then repeats each catch. The green
    /// run lies between a catch's two red ones, so that one outage cannot explain both. Gives false if
    /// that run is red.
    pub fn confirm_catches(&mut self, bench: &mut Bench, caught: &[usize]) -> Result<bool> {
        let greens: BTreeMap<String, Checked> =
            (caught.iter().map(|it| self.unbroken(&self.attempts[it])))
                .map(|green| (green.run.command.clone(), green.clone()))
                .collect();
        bench.meter.expect(2 * greens.len() + caught.len());
        let firsts = caught.iter().filter(|it| self.attempts[it].repeats == 0);
        let control = Vec::from_iter(controls::harmless(firsts.map(|&index| self.breaks[index])));
        for green in greens.values() {
            if !bench.is_still_green(&green.run.command)? {
                return Ok(false);
            }
            for checked in
                bench.share(&control, |station, control| station.try_break(control, green))?
            {
                self.text_readers.extend(checked.new_failures(green).cloned());
                self.check_reads_text |=
                    !green.reports_tests() && !checked.green && !checked.never_began;
            }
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
        Ok(true)
    }

    /// What a reader of the evidence should know about these runs.
    pub fn caveats(&self) -> Vec<String> {
        let is_bare = !self.usual.reports_tests() && !self.attempts.is_empty();
        let flaky = Vec::from_iter(self.flaky.difference(&self.text_readers));
        let caveats = [
            is_bare.then(|| "the check names no tests, so only its exit code judged the breaks, against controls; it can hand over JUnit XML or TAP in $ARTEL_RESULTS".into()),
            self.check_reads_text.then(|| "the check fails when only a comment is added, so it reads the source's text and catches nothing in it".into()),
            (!self.text_readers.is_empty()).then(|| {
                format!("these fail when only a comment is added, so they read the source's text and catch nothing: {}", listed(&self.text_readers))
            }),
            (!flaky.is_empty()).then(|| {
                format!("these failed under a break and passed when it was repeated, so they are flaky or read the source's text: {}", listed(flaky))
            }),
        ];
        caveats.into_iter().flatten().collect()
    }
}
