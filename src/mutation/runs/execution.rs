//! Tracks the outcome of every break (deliberate fault) in an experiment, from the results of its
//! jobs. Breaks are identified by their index in the plan. The modules `confirmation`,
//! `trapping`, `cold_repeats` and `unreliable` add the methods that confirm outcomes, or take them
//! back.

use super::{
    checked::Checked,
    choice::Work,
    history::Carried,
    jobs::{Done, Equipment, Job},
    warm::{Distrust, Group, WarmTrials},
    worker_pool::WorkerPool,
};
use crate::{
    board::evidence::{Outcome, Run, Trial},
    mutation::{breaks::Break, languages::Language},
};
use anyhow::Result;
use std::{
    collections::{BTreeMap, BTreeSet, HashMap, VecDeque},
    time::Duration,
};

/// The breaks of one experiment, and all that its runs have shown about them.
pub(in crate::mutation) struct Execution<'a> {
    pub(super) breaks: Vec<&'a Break>,
    /// For each break, the index of the first break with the same patch. Only that one is run.
    pub(super) canonical: Vec<usize>,
    /// The breaks that were tried on the cold path. These results override the warm runner's.
    pub(super) attempts: BTreeMap<usize, Attempt>,
    pub warm: Option<WarmTrials>,
    /// Trials from earlier verifications, whose breaks are not run again.
    recorded: HashMap<usize, &'a Trial>,
    /// The breaks that have started within the budget. They may be retried after it runs out.
    pub(super) admitted: BTreeSet<usize>,
    /// The green run of the command that breaks are tried with: the quick check or the full one.
    pub(super) usual: Checked,
    /// The green run of the full check, once there is one.
    pub full: Option<Checked>,
    /// Groups of survivors still to be run, made by halving a group that failed the full check.
    pub(super) halves: Vec<Vec<usize>>,
    /// Groups that failed the full check, and whose breaks were then tried again one by one.
    pub(super) retried: Vec<Vec<usize>>,
    /// Whether a run with traps may still confirm survivors. An experiment gets one.
    pub(super) may_trap: bool,
    /// The tests that fail when only comments are added. Their failures are not catches.
    pub(super) text_readers: BTreeSet<String>,
    /// The check reports no tests and failed when only comments were added. Its failures under
    /// breaks of program files are therefore not catches.
    pub(super) check_reads_text: bool,
    /// The tests that failed under a break once, and not again.
    pub(super) flaky: BTreeSet<String>,
    /// The tests that are said to be flaky from elsewhere. Their catches are repeated more often.
    pub(super) doubted: BTreeSet<String>,
    pub(super) warm_times: Times,
    cold_times: Times,
}

/// The sum and the count of the times of one kind of try.
#[derive(Default)]
pub(super) struct Times(Duration, u32);

impl Times {
    fn add(&mut self, time: Duration) {
        *self = Times(self.0 + time, self.1 + 1);
    }

    /// Zero if no try has finished.
    pub fn mean(&self) -> Duration {
        self.0 / self.1.max(1)
    }
}

/// Which command a break is tried with.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::mutation) enum CheckKind {
    /// The real check.
    Full,
    /// The setting `quick_check`, which runs only some tests and so cannot prove a survivor.
    Quick,
}

/// The latest run of a break on the cold path.
pub(super) struct Attempt {
    /// `None` if the break does not parse.
    pub checked: Option<Checked>,
    pub kind: CheckKind,
    /// How often the catch has been repeated.
    pub repeats: u32,
}

impl<'a> Execution<'a> {
    /// `usual` is the green run of the command to try breaks with, and `kind` says which command
    /// that is.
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
            retried: Vec::new(),
            may_trap: true,
            text_readers: BTreeSet::new(),
            check_reads_text: false,
            flaky: BTreeSet::new(),
            doubted: BTreeSet::new(),
            warm_times: Times::default(),
            cold_times: Times::default(),
        }
    }

    /// Tries breaks in `warm` from now on, with the hints from the task's previous commit.
    pub fn use_warm(&mut self, mut warm: WarmTrials, carried: &Carried) {
        warm.learn(&self.breaks, carried);
        warm.runner.allow_own_builds(&self.usual);
        self.warm = Some(warm);
    }

    /// The outcome of each break so far. `None` for one that is untried.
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

    /// The green run that `attempt` is compared with.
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

    /// The outcomes, with each untried break that the warm runner cannot take counted as unviable.
    /// Planning from these lets the runner try every fallback that may be needed now, so it need
    /// not be restarted after cold runs.
    pub(super) fn outcomes_for_the_warm_runner(&self) -> Option<Vec<Option<Outcome>>> {
        self.warm.as_ref()?;
        let unviable = |index: usize| {
            (self.work_for(self.canonical[index]) == Work::Cold).then_some(Outcome::Unviable)
        };
        Some((0..self.breaks.len()).map(|it| self.outcome(it).or_else(|| unviable(it))).collect())
    }

    /// The kind of work that the next try of a break is.
    fn work_for(&self, index: usize) -> Work {
        match &self.warm {
            Some(warm) if warm.takes(index) && !warm.runner.needs_own_build(index) => Work::Warm,
            _ => Work::Cold,
        }
    }

    /// The `wanted` and the reopened breaks that take this kind of try, without duplicates and those
    /// that are `busy`.
    pub(super) fn to_try(
        &self,
        wanted: &[usize],
        busy: &BTreeSet<usize>,
        work: Work,
    ) -> VecDeque<usize> {
        let mut seen = busy.clone();
        let mut is_due = |index| self.work_for(index) == work && seen.insert(index);
        let reopened = self.warm.iter().flat_map(WarmTrials::reopened);
        let reopened = reopened.filter(|it| !self.attempts.contains_key(it));
        wanted.iter().copied().chain(reopened).filter(|&it| is_due(self.canonical[it])).collect()
    }

    /// The break to run for this one, if it has been tried before or `may_start` allows it.
    pub(super) fn admit(
        &mut self,
        index: usize,
        may_start: impl Fn(usize) -> bool,
    ) -> Option<usize> {
        (self.admitted.contains(&index) || may_start(index)).then(|| {
            self.admitted.insert(index);
            self.canonical[index]
        })
    }

    /// The job that tries a break.
    pub(super) fn first_try(&self, index: usize) -> Job<'static> {
        match &self.warm {
            Some(warm) if warm.takes(index) => Job::Warm(warm.first_try(index)),
            _ => Job::Cold(index),
        }
    }

    /// The warm runner's catches in `among` that are due for a repeat, and are not `busy`.
    pub(super) fn warm_groups(
        &self,
        among: &BTreeSet<usize>,
        busy: &BTreeSet<usize>,
    ) -> Vec<Group> {
        let canonical = among.iter().map(|&it| self.canonical[it]);
        let due = canonical.filter(|it| !self.attempts.contains_key(it) && !busy.contains(it));
        self.warm.as_ref().map(|warm| warm.groups_to_repeat(&due.collect())).unwrap_or_default()
    }

    /// How many of these breaks have an outcome that still needs confirming.
    pub(super) fn count_unconfirmed(&self, among: &BTreeSet<usize>) -> usize {
        let groups = self.warm_groups(among, &BTreeSet::new());
        let repeats: usize = groups.iter().map(|it| it.breaks.len()).sum();
        repeats + self.unconfirmed_catches(among).len() + self.unconfirmed_survivors(among).len()
    }

    /// Which command the cold path tries breaks with.
    pub(super) fn kind(&self) -> CheckKind {
        let is_full = self.full.as_ref().is_some_and(|it| it.run.command == self.usual.run.command);
        if is_full { CheckKind::Full } else { CheckKind::Quick }
    }

    pub(super) fn equipment(&self) -> Equipment<'a> {
        Equipment {
            breaks: self.breaks.clone(),
            runner: self.warm.as_ref().map(|it| it.runner.clone()),
            usual: self.usual.clone(),
            full: self.full.clone(),
        }
    }

    /// Records a job's result, and adds to `distrust` the tests that it shows to be unreliable.
    pub(super) fn note(&mut self, done: Done, took: Duration, distrust: &mut Distrust) {
        match (done, &mut self.warm) {
            (Done::Warm(index, result), Some(warm)) => {
                match warm.runner.needs_own_build(index) {
                    true => self.cold_times.add(took),
                    false => self.warm_times.add(took),
                }
                warm.note(index, result);
            }
            (Done::Repeat(group, repeated), Some(warm)) => {
                warm.note_repeats(&group, repeated, &self.breaks, distrust)
            }
            (Done::Cold(index, run), _) => {
                self.cold_times.add(took);
                let attempt = Attempt { checked: run.map(|it| *it), kind: self.kind(), repeats: 0 };
                self.attempts.insert(index, attempt);
            }
            (Done::Together(group, run), _) => self.note_shared_run(&group, run.map(|it| *it)),
            (Done::Trapped(group, run), _) => self.note_trapped_run(&group, &run),
            _ => {}
        }
    }

    /// Runs the check on every break that has no outcome yet.
    pub fn try_the_rest_cold(&mut self, workers: &mut WorkerPool) -> Result<()> {
        let untried = (0..self.breaks.len()).filter(|&it| self.outcome(it).is_none());
        let untried = Vec::from_iter(BTreeSet::from_iter(untried.map(|it| self.canonical[it])));
        let with = self.equipment();
        for done in workers.run_jobs(&untried, |worker, &it| Job::Cold(it).run(worker, &with))? {
            self.note(done, Duration::ZERO, &mut Distrust::default());
        }
        Ok(())
    }

    /// How long a break's first try takes, on average.
    pub(super) fn time_of_a_try(&self) -> Duration {
        if self.warm.is_some() { self.warm_times.mean() } else { self.cold_times.mean() }
    }

    /// Opens more labs if the untried breaks make that worthwhile.
    pub fn grow(&self, workers: &mut WorkerPool, untried: usize) -> Result<()> {
        workers.grow(untried, self.time_of_a_try(), &self.usual)
    }
}
