//! The round that confirms outcomes after the first tries. It repeats the warm runner's catches,
//! runs the full check on survivors, and does any side jobs that need a lab (a scratch worktree for
//! tests). These share one round, so that no lab stands idle while another waits for a time-out.

use super::{
    checked::Checked,
    execution::{Attempt, CheckKind, Execution},
    round::{Round, Times},
    warm::{Group, Repeated, WarmRunner},
    worker::Worker,
    worker_pool::WorkerPool,
};
use crate::{
    board::evidence::{BreakKind, Outcome},
    mutation::breaks::Break,
};
use anyhow::Result;
use std::collections::BTreeSet;

/// Work that needs a lab but is not about a break, such as running the base's tests. It stores its
/// own result.
pub(in crate::mutation) type SideJob<'a> =
    Box<dyn Fn(&mut Worker, Option<&WarmRunner>) -> Result<()> + Sync + 'a>;

enum Job<'a> {
    Repeat(Group),
    SideJob(SideJob<'a>),
    /// Survivors that share a run of the full check.
    Together(Vec<usize>),
}

enum Done {
    Repeat(Repeated),
    SideJob,
    /// `None` if the breaks cancel out.
    Together(Option<Box<Checked>>),
}

impl Execution<'_> {
    /// How many of these breaks have an outcome that still needs confirming.
    pub fn count_unconfirmed(&self, among: &BTreeSet<usize>) -> usize {
        let repeats: usize = self.warm_groups(among).iter().map(|it| it.breaks.len()).sum();
        repeats + self.unconfirmed_catches(among).len() + self.unconfirmed_survivors(among).len()
    }

    fn warm_groups(&self, among: &BTreeSet<usize>) -> Vec<Group> {
        let canonical = among.iter().map(|&it| self.canonical[it]);
        let canonical = canonical.filter(|it| !self.attempts.contains_key(it)).collect();
        self.warm.as_ref().map(|warm| warm.groups_to_repeat(&canonical)).unwrap_or_default()
    }

    /// The survivors in `among` that have not yet faced the full check.
    pub fn unconfirmed_survivors(&self, among: &BTreeSet<usize>) -> BTreeSet<usize> {
        let is_unconfirmed = |index: &usize| match self.attempts.get(index) {
            Some(attempt) => attempt.kind == CheckKind::Quick,
            None => self.warm.as_ref().is_some_and(|warm| warm.has_only_passed(*index)),
        };
        let survivors = among.iter().filter(|&&it| self.outcome(it) == Some(Outcome::Survived));
        survivors.map(|&it| self.canonical[it]).filter(is_unconfirmed).collect()
    }

    /// Packs survivors into few groups, each for one run. The halves of failed groups stay as they
    /// are. Breaks of the same line could hide each other, so they never share a group.
    fn groups_of(&self, survivors: &BTreeSet<usize>) -> Vec<Vec<usize>> {
        let is_waiting = |half: &&Vec<usize>| half.iter().all(|it| survivors.contains(it));
        let mut halves = Vec::from_iter(self.halves.iter().filter(is_waiting).cloned());
        let mut groups: Vec<Vec<usize>> = Vec::new();
        for &index in survivors.iter().filter(|it| halves.iter().all(|half| !half.contains(it))) {
            let has_room = |group: &&mut Vec<usize>| {
                group.iter().all(|&it| !self.breaks[it].overlaps(self.breaks[index]))
            };
            match groups.iter_mut().find(has_room) {
                Some(group) => group.push(index),
                None => groups.push(vec![index]),
            }
        }
        halves.append(&mut groups);
        halves
    }

    /// Runs one round of the warm repeats of `caught`, the side jobs, and the full check on
    /// `survivors`. The last needs `self.full` to be set. Returns whether any job ran.
    pub fn run_confirmations(
        &mut self,
        workers: &mut WorkerPool,
        caught: &BTreeSet<usize>,
        side_jobs: Vec<SideJob>,
        survivors: &BTreeSet<usize>,
    ) -> Result<bool> {
        let mut jobs = Vec::from_iter(self.warm_groups(caught).into_iter().map(Job::Repeat));
        let (warm, repeats) = (self.warm.as_ref(), jobs.len());
        jobs.extend(side_jobs.into_iter().map(Job::SideJob));
        let warm_jobs =
            if warm.is_some_and(WarmRunner::edits_files) { jobs.len() } else { repeats };
        jobs.extend(self.groups_of(survivors).into_iter().map(Job::Together));
        let round = Round { times: &Times::default(), warm_jobs, start: warm.map(|it| it.start) };
        let done = round.run(workers, &jobs, |worker, job| {
            Ok(Some(match (job, warm, &self.full) {
                (Job::Repeat(group), Some(warm), _) => {
                    Done::Repeat(warm.repeat(worker, group, &self.breaks)?)
                }
                (Job::SideJob(side_job), ..) => side_job(worker, warm).map(|()| Done::SideJob)?,
                (Job::Together(group), _, Some(full)) => {
                    let breaks = Vec::from_iter(group.iter().map(|&index| self.breaks[index]));
                    let run = Break::together(&breaks).map(|all| worker.try_break(&all, full));
                    group.iter().for_each(|_| worker.step());
                    Done::Together(run.transpose()?.map(Box::new))
                }
                _ => return Ok(None),
            }))
        })?;
        let (has_worked, known) = (!done.is_empty(), self.flaky.len());
        let mut flakes = Vec::new();
        for (job, done) in done {
            match (job, done, &mut self.warm) {
                (Job::Repeat(group), Done::Repeat(repeated), Some(warm)) => {
                    let distrust = warm.note_repeats(group, repeated, &self.breaks);
                    if let Some(red) = distrust.flaked_unbroken {
                        flakes.push(red);
                    }
                    self.flaky.extend(distrust.flaky);
                    self.text_readers.extend(distrust.text_readers);
                }
                (Job::Together(group), Done::Together(run), _) => {
                    self.note_shared_run(group, run.map(|it| *it))
                }
                _ => {}
            }
        }
        for red in flakes {
            self.note_flake(workers, &red)?;
        }
        self.explain_flakes(workers, known)?;
        Ok(has_worked)
    }

    /// Records the full check's run on a group of survivors. If the group did not survive, its
    /// breaks are retried in the warm runner with the tests that failed, or else the group is
    /// halved.
    fn note_shared_run(&mut self, group: &[usize], checked: Option<Checked>) {
        let Some(full) = &self.full else { return };
        self.halves.retain(|half| half.iter().all(|it| !group.contains(it)));
        let outcome =
            checked.as_ref().map(|it| it.outcome(full, BreakKind::Mutant, &self.text_readers));
        if outcome != Some(Outcome::Survived) {
            let failures = checked.iter().flat_map(|it| it.new_failures(full));
            if self.warm.as_mut().is_some_and(|warm| warm.suspect(failures, group)) {
                return;
            }
            if group.len() > 1 {
                return self.halves.extend(group.chunks(group.len().div_ceil(2)).map(Vec::from));
            }
        }
        if let Some(warm) = self.warm.as_mut().filter(|_| outcome.is_some_and(Outcome::is_noticed))
        {
            warm.note_miss(group[0]);
        }
        let attempt = || Attempt { checked: checked.clone(), kind: CheckKind::Full, repeats: 0 };
        self.attempts.extend(group.iter().map(|&index| (index, attempt())));
    }
}
