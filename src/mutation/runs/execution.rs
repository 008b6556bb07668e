//! Tries breaks, in a warm runner or with a run of the check, and knows the outcome of each.

use super::{
    bench::{Bench, Station},
    checked::Checked,
    history::Carried,
    round::{self, Queue, Times},
    warm::Warm,
};
use crate::{
    board::{
        evidence::{Outcome, Run, Trial},
        ids::listed,
    },
    mutation::{breaks::Break, languages::Language},
};
use anyhow::Result;
use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    time::Duration,
};

pub(in crate::mutation) struct Execution<'a> {
    pub(super) breaks: Vec<&'a Break>,
    /// For each break, the first with the same patch. They share one attempt.
    pub(super) twins: Vec<usize>,
    /// The breaks that a command has been run on. That outranks what a warm runner found.
    pub(super) attempts: BTreeMap<usize, Attempt>,
    pub warm: Option<Warm>,
    /// What earlier runs have found.
    recorded: HashMap<usize, &'a Trial>,
    /// The breaks that the limits have let start. They may be tried again.
    admitted: BTreeSet<usize>,
    /// The green runs of the commands: the one that breaks are tried with, and the full check.
    usual: Checked,
    pub(super) full: Option<Checked>,
    pub(super) text_readers: BTreeSet<String>,
    /// A check that names no test failed under a control, so it cannot judge a program.
    pub(super) check_reads_text: bool,
    /// The tests that failed under a break once, and not again.
    pub(super) flaky: BTreeSet<String>,
    pub(super) warm_times: Times,
    pub(super) cold_times: Times,
}

pub(super) struct Attempt {
    /// `None` if the break does not parse.
    pub checked: Option<Checked>,
    pub is_full: bool,
    pub repeats: u32,
}

/// Which of the wanted breaks a round tries.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::mutation) enum Path {
    /// Those that the warm runner takes. Labs that have no runner try others meanwhile.
    Warm,
    Cold,
}

impl<'a> Execution<'a> {
    /// `usual` is the green run of the command to try breaks with.
    pub fn new(
        breaks: Vec<&'a Break>,
        recorded: impl IntoIterator<Item = &'a Trial>,
        usual: &Checked,
        is_full: bool,
    ) -> Self {
        let mut firsts = HashMap::new();
        let twins =
            breaks.iter().enumerate().map(|(index, it)| *firsts.entry(it.patch()).or_insert(index));
        let by_id: HashMap<_, _> = recorded.into_iter().map(|trial| (&trial.id, trial)).collect();
        let known =
            breaks.iter().enumerate().filter_map(|(index, it)| Some((index, *by_id.get(&it.id)?)));
        Execution {
            twins: twins.collect(),
            recorded: known.collect(),
            breaks,
            attempts: BTreeMap::new(),
            warm: None,
            admitted: BTreeSet::new(),
            usual: usual.clone(),
            full: is_full.then(|| usual.clone()),
            text_readers: BTreeSet::new(),
            check_reads_text: false,
            flaky: BTreeSet::new(),
            warm_times: Times::default(),
            cold_times: Times::default(),
        }
    }

    pub fn use_warm(&mut self, mut warm: Warm, carried: &Carried) {
        warm.learn(&self.breaks, carried);
        self.warm = Some(warm);
    }

    pub fn outcomes(&self) -> Vec<Option<Outcome>> {
        (0..self.breaks.len()).map(|index| self.outcome(index)).collect()
    }

    pub(super) fn outcome(&self, index: usize) -> Option<Outcome> {
        if let Some(trial) = self.recorded.get(&index) {
            return Some(trial.outcome);
        }
        let (twin, broken) = (self.twins[index], self.breaks[index]);
        let Some(attempt) = self.attempts.get(&twin) else {
            return self.warm.as_ref()?.outcome(twin);
        };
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

    pub(super) fn unbroken(&self, attempt: &Attempt) -> &Checked {
        self.full.as_ref().filter(|_| attempt.is_full).unwrap_or(&self.usual)
    }

    pub fn run_of(&self, index: usize) -> Option<Run> {
        if let Some(trial) = self.recorded.get(&index) {
            return trial.run.clone();
        }
        match self.attempts.get(&self.twins[index]) {
            Some(it) => Some(it.checked.as_ref()?.record(self.unbroken(it), &self.text_readers)),
            None => self.warm.as_ref()?.run_of(self.twins[index]),
        }
    }

    pub fn trial(&self, index: usize) -> Option<Trial> {
        let run_by = self.recorded.get(&index).map(|it| it.run_by.clone()).unwrap_or_default();
        Some(Trial { run_by, ..self.breaks[index].trial(self.outcome(index)?, self.run_of(index)) })
    }

    /// Tries some of these breaks, each alone, if it `may_start` when its turn comes. Says whether any did.
    pub fn try_some(
        &mut self,
        bench: &mut Bench,
        path: Path,
        wanted: &[usize],
        may_start: &(dyn Fn(usize) -> bool + Sync),
    ) -> Result<bool> {
        let mut seen = BTreeSet::new();
        let jobs = wanted.iter().copied().filter(|&it| seen.insert(self.twins[it]));
        let (warm_jobs, cold_jobs): (Vec<usize>, Vec<usize>) =
            jobs.partition(|&it| self.warm.as_ref().is_some_and(|warm| warm.takes(self.twins[it])));
        let warm_jobs = match path {
            Path::Warm if warm_jobs.is_empty() => return Ok(false),
            Path::Warm => warm_jobs,
            Path::Cold => Vec::new(),
        };
        let admits = |index: usize| self.admitted.contains(&index) || may_start(index);
        let try_warm = |station: &mut Station, &index: &usize| {
            let Some(warm) = self.warm.as_ref().filter(|_| admits(index)) else { return Ok(None) };
            let finding = warm.try_break(station, self.twins[index], self.breaks[index])?;
            station.step();
            Ok(Some(finding))
        };
        let is_full = self.full.as_ref().is_some_and(|it| it.run.command == self.usual.run.command);
        let try_cold = |station: &mut Station, &index: &usize| {
            if !admits(index) {
                return Ok(None);
            }
            let broken = Some(self.breaks[index]).filter(|it| it.parses());
            let checked = broken.map(|it| station.try_break(it, &self.usual)).transpose()?;
            station.step();
            Ok(Some(Attempt { checked, is_full, repeats: 0 }))
        };
        let warm = Queue::new(&warm_jobs, &self.warm_times, &try_warm);
        let cold = Queue::new(&cold_jobs, &self.cold_times, &try_cold);
        round::play(bench, &warm, &cold, self.warm.as_ref().map_or(Duration::ZERO, |it| it.start))?;
        let (findings, attempts) = (warm.results(), cold.results());
        let has_started = !findings.is_empty() || !attempts.is_empty();
        for (nth, finding) in findings {
            self.admitted.insert(warm_jobs[nth]);
            if let Some(warm) = &mut self.warm {
                warm.note(self.twins[warm_jobs[nth]], finding);
            }
        }
        for (nth, attempt) in attempts {
            self.admitted.insert(cold_jobs[nth]);
            self.attempts.insert(self.twins[cold_jobs[nth]], attempt);
        }
        Ok(has_started)
    }

    /// Opens more labs if the untried breaks make that worthwhile.
    pub fn widen(&self, bench: &mut Bench, untried: usize) -> Result<()> {
        let times = if self.warm.is_some() { &self.warm_times } else { &self.cold_times };
        bench.widen(untried, times.mean(), &self.usual.run.command)
    }

    /// What a reader of the evidence should know about these runs.
    pub fn caveats(&self) -> Vec<String> {
        let is_bare = !self.usual.reports_tests() && !self.admitted.is_empty();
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
