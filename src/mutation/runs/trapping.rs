//! Confirms many survivors of one line with a single run of the real check.
//!
//! Breaks (deliberate faults) of the same line cannot share a run, so each would cost one. What such
//! a run adds to the warm runner's is the tests that depend on the code but were not seen to reach
//! it, as when they read a cache. A trap finds those for all the breaks of a block at once: a test
//! that passes although the block cannot run does not depend on it. Each break then has to pass the
//! rest in the warm runner.
//!
//! A run of the check would also show that a break does not compile. So the traps are strict: a check
//! that could reject a break rejects them too, and then every break gets its own run.

use super::{
    checked::{Checked, Completion},
    execution::Execution,
    jobs::Job,
};
use crate::{board::evidence::BreakKind, mutation::plan::BreakPlan};
use std::{collections::BTreeSet, time::Duration};

impl Execution<'_> {
    /// The jobs that confirm these survivors. Of each line, at least one faces the check itself.
    pub(super) fn confirmations(
        &self,
        plan: &BreakPlan,
        survivors: &BTreeSet<usize>,
    ) -> Vec<Job<'static>> {
        let (halves, others) = self.split_off_halves(survivors);
        let rounds = self.rounds_of(others.iter().copied());
        let with_traps = (rounds.len() > 2).then(|| self.with_traps(plan, &others)).flatten();
        let (traps, rounds) = with_traps.map_or((None, rounds), |(job, rest)| (Some(job), rest));
        traps.into_iter().chain(halves.into_iter().chain(rounds).map(Job::Together)).collect()
    }

    /// The run with traps, and the groups that still need a run each. `None` if that saves no time.
    fn with_traps(
        &self,
        plan: &BreakPlan,
        survivors: &[usize],
    ) -> Option<(Job<'static>, Vec<Vec<usize>>)> {
        let full = self.full.as_ref()?;
        let warm = self.warm.as_ref().filter(|it| self.may_trap && it.runner.runs_all_of(full))?;
        let blocks = plan.blocks_to_trap();
        // A revert may bring back code outside its block, such as an import.
        let is_trappable = |&it: &usize| {
            self.breaks[it].kind == BreakKind::Mutant
                && blocks[it].is_some()
                && warm.can_confirm(it)
        };
        let (trappable, others): (Vec<_>, Vec<_>) =
            survivors.iter().partition(|it| is_trappable(it));
        let mut rounds = self.rounds_of(others.into_iter().chain(trappable));
        let kept = rounds.iter().rposition(|it| !it.iter().all(is_trappable)).unwrap_or(0) + 1;
        let breaks = rounds.split_off(kept).concat();
        let cost = full.time() + warm.time_to_pass(&breaks, &warm.seen_to_matter(&breaks));
        if cost >= self.time_of_rounds(&breaks) {
            return None;
        }
        let traps = plan.trapped(&breaks.iter().filter_map(|&it| blocks[it]).collect())?;
        Some((Job::Trapped(breaks, traps.into()), rounds))
    }

    /// Records the run with traps before these breaks. If it shows nothing, they go on waiting for the
    /// real check.
    pub(super) fn note_trapped_run(&mut self, breaks: &[usize], trapped: &Checked) {
        let otherwise = self.time_of_rounds(breaks);
        if trapped.completion == Completion::Whole
            && let (Some(warm), Some(full)) = (&mut self.warm, &self.full)
            && let Some(dependents) = warm.dependents(full, trapped)
            && warm.time_to_pass(breaks, &dependents) < otherwise
        {
            warm.confirm_with(breaks, &dependents);
        }
    }

    /// How long it would take to run the real check on these breaks.
    fn time_of_rounds(&self, breaks: &[usize]) -> Duration {
        let check = self.full.as_ref().map_or(Duration::ZERO, Checked::time);
        check * self.rounds_of(breaks.iter().copied()).len() as u32
    }
}
