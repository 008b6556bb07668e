//! Tries breaks, in a warm runner or with a run of the check, and knows the outcome of each.

use super::{
    checked::Checked,
    history::Carried,
    round::{Round, Times},
    warm::WarmRunner,
    worker_pool::WorkerPool,
};
use crate::{
    board::{
        evidence::{Outcome, Run, Trial},
        ids::listed,
    },
    mutation::{breaks::Break, languages::Language},
};
use anyhow::Result;
use std::collections::{BTreeMap, BTreeSet, HashMap};

pub(in crate::mutation) struct Execution<'a> {
    pub(super) breaks: Vec<&'a Break>,
    /// For each break, the first with the same patch. They share one attempt.
    pub(super) canonical: Vec<usize>,
    /// The breaks that a command has been run on. That outranks what a warm runner found.
    pub(super) attempts: BTreeMap<usize, Attempt>,
    pub warm: Option<WarmRunner>,
    /// What earlier runs have found.
    recorded: HashMap<usize, &'a Trial>,
    /// The breaks that the limits have let start. They may be tried again.
    admitted: BTreeSet<usize>,
    /// The green runs of the commands: the one that breaks are tried with, and the full check.
    usual: Checked,
    pub full: Option<Checked>,
    /// The parts of groups of survivors that failed the full check together.
    pub(super) halves: Vec<Vec<usize>>,
    pub(super) text_readers: BTreeSet<String>,
    /// A check that names no test failed under a control, so it cannot judge a program.
    pub(super) check_reads_text: bool,
    /// The tests that failed under a break once, and not again.
    pub(super) flaky: BTreeSet<String>,
    warm_times: Times,
    cold_times: Times,
}

/// Says whether the limits let a break be tried.
type MayStart<'a> = &'a (dyn Fn(usize) -> bool + Sync);

/// Which command a break is tried with.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::mutation) enum CheckKind {
    /// The real check.
    Full,
    /// The setting `quick_check`, which runs only some tests and so cannot prove a survivor.
    Quick,
}

pub(super) struct Attempt {
    /// `None` if the break does not parse.
    pub checked: Option<Checked>,
    pub kind: CheckKind,
    pub repeats: u32,
}

impl<'a> Execution<'a> {
    /// `usual` is the green run of the command to try breaks with.
    pub fn new(
        breaks: Vec<&'a Break>,
        recorded: impl IntoIterator<Item = &'a Trial>,
        usual: &Checked,
        kind: CheckKind,
    ) -> Self {
        let mut firsts = HashMap::new();
        let canonical =
            breaks.iter().enumerate().map(|(index, it)| *firsts.entry(it.patch()).or_insert(index));
        let by_id: HashMap<_, _> = recorded.into_iter().map(|trial| (&trial.id, trial)).collect();
        let known =
            breaks.iter().enumerate().filter_map(|(index, it)| Some((index, *by_id.get(&it.id)?)));
        Execution {
            canonical: canonical.collect(),
            recorded: known.collect(),
            breaks,
            attempts: BTreeMap::new(),
            warm: None,
            admitted: BTreeSet::new(),
            usual: usual.clone(),
            full: (kind == CheckKind::Full).then(|| usual.clone()),
            halves: Vec::new(),
            text_readers: BTreeSet::new(),
            check_reads_text: false,
            flaky: BTreeSet::new(),
            warm_times: Times::default(),
            cold_times: Times::default(),
        }
    }

    pub fn use_warm(&mut self, mut warm: WarmRunner, carried: &Carried) {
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
        let (canonical, broken) = (self.canonical[index], self.breaks[index]);
        let Some(attempt) = self.attempts.get(&canonical) else {
            return self.warm.as_ref()?.outcome(canonical);
        };
        let Some(checked) = &attempt.checked else { return Some(Outcome::Unviable) };
        let is_program = |path| Language::of(path, "").is_some_and(Language::is_program);
        Some(match checked.outcome(self.unbroken(attempt), broken.kind, &self.text_readers) {
            Outcome::Caught if self.check_reads_text && broken.paths().any(is_program) => {
                Outcome::Unviable
            }
            Outcome::Unviable if attempt.kind == CheckKind::Quick && checked.found_no_tests() => {
                Outcome::Survived
            }
            outcome => outcome,
        })
    }

    pub(super) fn unbroken(&self, attempt: &Attempt) -> &Checked {
        self.full.as_ref().filter(|_| attempt.kind == CheckKind::Full).unwrap_or(&self.usual)
    }

    pub fn run_of(&self, index: usize) -> Option<Run> {
        if let Some(trial) = self.recorded.get(&index) {
            return trial.run.clone();
        }
        match self.attempts.get(&self.canonical[index]) {
            Some(it) => Some(it.checked.as_ref()?.record(self.unbroken(it), &self.text_readers)),
            None => self.warm.as_ref()?.run_of(self.canonical[index]),
        }
    }

    pub fn trial(&self, index: usize) -> Option<Trial> {
        let run_by = self.recorded.get(&index).map(|it| it.run_by.clone()).unwrap_or_default();
        Some(Trial { run_by, ..self.breaks[index].trial(self.outcome(index)?, self.run_of(index)) })
    }

    /// The outcomes, as if each break that the warm runner cannot take had proved nothing. It can then
    /// try all that may be wanted of it, and need not be started again after runs of the check.
    pub fn outcomes_for_the_warm_runner(&self) -> Option<Vec<Option<Outcome>>> {
        let warm = self.warm.as_ref()?;
        let void = |index: usize| (!warm.takes(self.canonical[index])).then_some(Outcome::Unviable);
        Some((0..self.breaks.len()).map(|it| self.outcome(it).or_else(|| void(it))).collect())
    }

    /// Tries some of these breaks in the warm runner, each if it `may_start` when its turn comes. Says
    /// whether any did.
    pub fn try_warm(
        &mut self,
        workers: &mut WorkerPool,
        wanted: &[usize],
        may_start: MayStart,
    ) -> Result<bool> {
        let jobs = self.without_duplicates(wanted);
        let Some(warm) = &mut self.warm else { return Ok(false) };
        let round =
            Round { times: &self.warm_times, warm_jobs: jobs.len(), start: Some(warm.start) };
        let results = round.run(workers, &jobs, |worker, &index| {
            if !self.admitted.contains(&index) && !may_start(index) {
                return Ok(None);
            }
            let result = warm.try_break(worker, self.canonical[index], self.breaks[index])?;
            worker.step();
            Ok(Some(result))
        })?;
        let has_started = !results.is_empty();
        for (&index, result) in results {
            self.admitted.insert(index);
            warm.note(self.canonical[index], result);
        }
        Ok(has_started)
    }

    /// The same, with a run of the check for each.
    pub fn try_cold(
        &mut self,
        workers: &mut WorkerPool,
        wanted: &[usize],
        may_start: MayStart,
    ) -> Result<bool> {
        let is_full = self.full.as_ref().is_some_and(|it| it.run.command == self.usual.run.command);
        let kind = if is_full { CheckKind::Full } else { CheckKind::Quick };
        let (jobs, round) = (
            self.without_duplicates(wanted),
            Round { times: &self.cold_times, warm_jobs: 0, start: None },
        );
        let attempts = round.run(workers, &jobs, |worker, &index| {
            if !self.admitted.contains(&index) && !may_start(index) {
                return Ok(None);
            }
            let broken = Some(self.breaks[index]).filter(|it| it.parses());
            let checked = broken.map(|it| worker.try_break(it, &self.usual)).transpose()?;
            worker.step();
            Ok(Some(Attempt { checked, kind, repeats: 0 }))
        })?;
        let has_started = !attempts.is_empty();
        for (&index, attempt) in attempts {
            self.admitted.insert(index);
            self.attempts.insert(self.canonical[index], attempt);
        }
        Ok(has_started)
    }

    fn without_duplicates(&self, breaks: &[usize]) -> Vec<usize> {
        let mut seen = BTreeSet::new();
        breaks.iter().copied().filter(|&it| seen.insert(self.canonical[it])).collect()
    }

    /// Opens more labs if the untried breaks make that worthwhile.
    pub fn grow(&self, workers: &mut WorkerPool, untried: usize) -> Result<()> {
        let times = if self.warm.is_some() { &self.warm_times } else { &self.cold_times };
        workers.grow(untried, times.mean(), &self.usual.run.command)
    }

    /// Goes on in one lab, if more than the `known` number of tests have turned out flaky in several.
    pub(super) fn restart_if_tests_interfere(&mut self, workers: &mut WorkerPool, known: usize) {
        if self.flaky.len() > known && workers.count() > 1 {
            workers.shrink_to_one();
            self.start_over();
        }
    }

    /// Forgets each failure that was seen while labs worked side by side, since they may have been
    /// in each other's way.
    pub fn start_over(&mut self) {
        let noticed = |it: &usize| self.outcome(*it).is_some_and(Outcome::is_noticed);
        let noticed = Vec::from_iter(self.attempts.keys().copied().filter(noticed));
        noticed.iter().for_each(|it| _ = self.attempts.remove(it));
        self.warm.iter_mut().for_each(|warm| warm.forget_detections());
        self.flaky.clear();
        self.text_readers.clear();
        self.check_reads_text = false;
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
