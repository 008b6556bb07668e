//! Tracks the outcome of every break (deliberate fault) in an experiment, from the results of its
//! jobs. Breaks are identified by their index in the plan. The `confirmation` and `cold_repeats`
//! modules add the methods that confirm outcomes.

use super::{
    checked::Checked,
    choice::Work,
    history::Carried,
    jobs::{Done, Equipment, Job},
    warm::{Distrust, FirstTry, Group, WarmTrials},
    worker_pool::WorkerPool,
};
use crate::{
    board::{
        evidence::{Outcome, Run, THE_CHECK, Trial},
        ids::listed,
    },
    mutation::{breaks::Break, findings::is_changed_test, languages::Language},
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
    admitted: BTreeSet<usize>,
    /// The green run of the command that breaks are tried with: the quick check or the full one.
    pub(super) usual: Checked,
    /// The green run of the full check, once there is one.
    pub full: Option<Checked>,
    /// Groups of survivors still to be run, made by halving a group that failed the full check.
    pub(super) halves: Vec<Vec<usize>>,
    /// Groups that failed the full check, and whose breaks were then tried again one by one.
    pub(super) retried: Vec<Vec<usize>>,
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
        self.warm = Some(warm);
    }

    /// Has the catches of these tests repeated more often.
    pub fn doubt<'n>(&mut self, names: impl IntoIterator<Item = &'n String>) {
        self.doubted.extend(names.into_iter().cloned());
        self.warm.iter_mut().for_each(|warm| warm.doubted.clone_from(&self.doubted));
    }

    /// Whether a catch by these tests may have been chance.
    pub fn is_doubtful<'n>(&self, catchers: impl IntoIterator<Item = &'n String>) -> bool {
        let mut catchers =
            catchers.into_iter().filter(|it| !self.text_readers.contains(*it)).peekable();
        match catchers.peek() {
            Some(_) => catchers.all(|it| self.flaky.contains(it) || self.doubted.contains(it)),
            None => !self.flaky.is_empty() || self.doubted.contains(THE_CHECK),
        }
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
        let warm = self.warm.as_ref()?;
        let unviable =
            |index: usize| (!warm.takes(self.canonical[index])).then_some(Outcome::Unviable);
        Some((0..self.breaks.len()).map(|it| self.outcome(it).or_else(|| unviable(it))).collect())
    }

    /// The `wanted` breaks that take this kind of try, without duplicates and those that are `busy`.
    pub(super) fn to_try(
        &self,
        wanted: &[usize],
        busy: &BTreeSet<usize>,
        work: Work,
    ) -> VecDeque<usize> {
        let mut seen = busy.clone();
        let is_warm = |index| self.warm.as_ref().is_some_and(|warm| warm.takes(index));
        let mut is_due = |index| is_warm(index) == (work == Work::Warm) && seen.insert(index);
        wanted.iter().copied().filter(|&it| is_due(self.canonical[it])).collect()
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

    pub(super) fn first_try(&self, index: usize) -> Option<FirstTry> {
        Some(self.warm.as_ref()?.first_try(index))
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
                self.warm_times.add(took);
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

    /// Takes back what unreliable tests have caught, and finds out why they are so. No job may be
    /// running.
    pub(super) fn act_on(&mut self, workers: &mut WorkerPool, distrust: Distrust) -> Result<()> {
        let (Distrust { text_readers, flaky, flaked_unbroken }, known) =
            (distrust, self.flaky.len());
        self.warm.iter_mut().for_each(|warm| warm.distrust(flaky.iter().chain(&text_readers)));
        self.flaky.extend(flaky);
        self.text_readers.extend(text_readers);
        flaked_unbroken.iter().try_for_each(|red| self.note_flake(workers, red))?;
        self.explain_flakes(workers, known)
    }

    /// How long a break's first try takes, on average.
    pub(super) fn time_of_a_try(&self) -> Duration {
        if self.warm.is_some() { self.warm_times.mean() } else { self.cold_times.mean() }
    }

    /// Opens more labs if the untried breaks make that worthwhile.
    pub fn grow(&self, workers: &mut WorkerPool, untried: usize) -> Result<()> {
        workers.grow(untried, self.time_of_a_try(), &self.usual)
    }

    /// Acts on new flaky tests, if their number has grown past `known`. With several labs open, the
    /// labs may have disturbed each other, so it falls back to one and starts over.
    pub(super) fn explain_flakes(&mut self, workers: &mut WorkerPool, known: usize) -> Result<()> {
        if self.flaky.len() <= known {
            return Ok(());
        }
        let (flaky, was_alone) = (&self.flaky - &self.text_readers, workers.count() == 1);
        if !was_alone {
            workers.test_for_interference(&self.usual)?;
            self.start_over();
        }
        if was_alone || !workers.tests_interfere {
            // A break can make a test of the broken code unsteady, which is no fault of that test.
            let change = workers.change()?;
            workers.flaky.extend(flaky.into_iter().filter(|it| !is_changed_test(&change, it)));
        }
        Ok(())
    }

    /// Acts on a run that was `red` once, though its code behaves as the unbroken code does.
    pub(super) fn note_flake(&mut self, workers: &mut WorkerPool, red: &Checked) -> Result<()> {
        let green = self.full.as_ref().unwrap_or(&self.usual);
        if workers.count() == 1 {
            return workers.note_flake(red, green);
        }
        workers.doubt_labs(red, green)?;
        self.start_over();
        Ok(())
    }

    /// Forgets every catch and time-out, since labs that ran in parallel may have caused each
    /// other's failures.
    pub fn start_over(&mut self) {
        let noticed = |it: &usize| self.outcome(*it).is_some_and(Outcome::is_noticed);
        let noticed = Vec::from_iter(self.attempts.keys().copied().filter(noticed));
        noticed.iter().for_each(|it| _ = self.attempts.remove(it));
        self.warm.iter_mut().for_each(|warm| warm.forget_detections());
        self.flaky.clear();
        self.text_readers.clear();
        self.check_reads_text = false;
    }

    /// What a reader of the evidence should know about these runs, beyond the `listed_flaky` tests.
    pub fn caveats(&self, listed_flaky: &BTreeSet<String>) -> Vec<String> {
        let is_bare = !self.usual.reports_tests() && !self.admitted.is_empty();
        let flaky = &(&self.flaky - &self.text_readers) - listed_flaky;
        let caveats = [
            is_bare.then(|| "the check names no tests, so only its exit code judged the breaks, against controls; it can hand over JUnit XML or TAP in $ARTEL_RESULTS".into()),
            self.check_reads_text.then(|| "the check fails when only a comment is added, so it reads the source's text and catches nothing in it".into()),
            (!self.text_readers.is_empty()).then(|| {
                format!("these pass or fail with the comments in the code, so they read the source's text and catch nothing: {}", listed(&self.text_readers))
            }),
            (!flaky.is_empty()).then(|| {
                format!("these failed under a break and passed when it was repeated, so they cannot be relied on: {}", listed(flaky))
            }),
        ];
        caveats.into_iter().flatten().collect()
    }
}
