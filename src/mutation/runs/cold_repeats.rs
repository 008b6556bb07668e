//! Confirms the catches that were made on the cold path (the whole check each time). Each is
//! repeated after control runs, which rule out flaky tests, outages, and tests that only read the
//! source's text.

use super::{
    blame,
    checked::Checked,
    controls,
    execution::{Attempt, Execution},
    worker_pool::WorkerPool,
};
use crate::{
    board::evidence::{Outcome, THE_CHECK},
    mutation::breaks::Break,
};
use anyhow::Result;
use std::collections::{BTreeMap, BTreeSet};

/// How often a catch is repeated if only tests that are known to be flaky made it.
const REPEATS_FOR_A_FLAKY_TEST: u32 = 4;

impl Execution<'_> {
    /// The breaks in `among` that a run of the check caught or timed out on, and that still need a
    /// repeat.
    pub fn unconfirmed_catches(&self, among: &BTreeSet<usize>) -> Vec<usize> {
        let is_due = |index: &usize| {
            let Some(attempt @ Attempt { checked: Some(checked), repeats, .. }) =
                self.attempts.get(index)
            else {
                return false;
            };
            let is_doubtful = self.is_doubtful(checked.new_failures(self.unbroken(attempt)));
            *repeats
                < if is_doubtful && checked.stop.is_none() { REPEATS_FOR_A_FLAKY_TEST } else { 1 }
        };
        let noticed = among.iter().filter(|&&it| self.outcome(it).is_some_and(Outcome::is_noticed));
        Vec::from_iter(BTreeSet::from_iter(noticed.map(|&it| self.canonical[it]).filter(is_due)))
    }

    /// Checks that the unbroken code is still green in every lab, and then repeats each catch. The
    /// green run lies between a catch's two red runs, so that one outage cannot explain both.
    /// If the unbroken code is red, nothing is repeated, and `workers.upset` says why.
    pub fn confirm_catches(&mut self, workers: &mut WorkerPool, caught: &[usize]) -> Result<()> {
        let greens: BTreeMap<String, Checked> =
            (caught.iter().map(|it| self.unbroken(&self.attempts[it])))
                .map(|green| (green.run.command.clone(), green.clone()))
                .collect();
        workers.meter.expect(caught.len() + 1);
        let firsts = caught.iter().filter(|it| self.attempts[it].repeats == 0);
        let control = controls::comments_only(firsts.map(|&index| self.breaks[index]));
        let labs_before = workers.count();
        for green in greens.values() {
            self.run_controls(workers, green, control.as_ref())?;
            if workers.upset.is_some() {
                return Ok(());
            }
        }
        if workers.count() < labs_before {
            self.start_over();
            return Ok(());
        }
        self.doubt(&workers.flaky);
        let still_caught: Vec<usize> = self.unconfirmed_catches(&caught.iter().copied().collect());
        let repeats = workers.run_jobs(&still_caught, |worker, index| {
            let attempt = &self.attempts[index];
            if attempt.checked.as_ref().is_some_and(|it| it.is_detour) {
                // A run that bypasses steps of the check may skip the build. Rebuild the unbroken
                // code first, so that it cannot test an earlier break's output.
                worker.run_unbroken(self.unbroken(attempt))?;
            }
            let (broken, unbroken) = (self.breaks[*index], self.unbroken(attempt));
            let with_old_text = controls::with_old_text(broken);
            let again = worker.try_break(&with_old_text, unbroken)?;
            worker.step();
            // A test that has passed now is flaky, unless it follows those comments.
            let Some(trials) = controls::search_trials(broken, &with_old_text) else {
                return Ok((again, Vec::new()));
            };
            let mut readers = passed_again(attempt, unbroken, &again);
            for (variant, must_fail) in trials {
                if !readers.is_empty() {
                    let run = worker.try_break(variant, unbroken)?;
                    let failed = Vec::from_iter(blame::names(&run));
                    readers.retain(|it| failed.contains(it) == must_fail);
                }
            }
            Ok((again, readers))
        })?;
        caught
            .iter()
            .for_each(|it| self.attempts.get_mut(it).into_iter().for_each(|it| it.repeats += 1));
        let known = self.flaky.len();
        for (index, (again, readers)) in still_caught.into_iter().zip(repeats) {
            let attempt = &self.attempts[&index];
            let passed = passed_again(attempt, self.unbroken(attempt), &again);
            self.flaky.extend(passed.into_iter().filter(|it| !readers.contains(it)));
            self.text_readers.extend(readers);
            self.attempts
                .get_mut(&index)
                .into_iter()
                .for_each(|it| it.checked = Some(again.clone()));
        }
        self.explain_flakes(workers, known)?;
        if let Some(warm) = &mut self.warm {
            warm.distrust(self.flaky.iter().chain(&self.text_readers));
        }
        Ok(())
    }

    /// Checks that the unbroken code is still green, and records the tests that fail under `control`.
    /// The control only adds comments, so if it is green, no separate unbroken run is needed.
    fn run_controls(
        &mut self,
        workers: &mut WorkerPool,
        green: &Checked,
        control: Option<&Break>,
    ) -> Result<()> {
        let Some(control) = control else { return workers.is_still_green(green).map(drop) };
        let runs = workers.in_each_lab(|worker| worker.try_break(control, green))?;
        let Some(red) = runs.into_iter().find(|it| !it.green) else { return Ok(()) };
        let labs_before = workers.count();
        if !workers.is_still_green(green)? || workers.count() < labs_before {
            return Ok(());
        }
        let again = workers.worker(0).try_break(control, green)?;
        if again.green {
            return self.note_flake(workers, &red);
        }
        let is_steady = |name: &&String| red.new_failures(green).any(|it| it == *name);
        self.text_readers.extend(again.new_failures(green).filter(is_steady).cloned());
        self.check_reads_text |= !green.reports_tests() && !again.never_began;
        Ok(())
    }
}

/// The tests that failed in `attempt`, and passed when its break was tried `again`.
fn passed_again(attempt: &Attempt, unbroken: &Checked, again: &Checked) -> Vec<String> {
    let first = attempt.checked.iter().flat_map(|it| it.new_failures(unbroken));
    let has_passed = |name: &&String| {
        again.green || again.results.tests.get(*name).is_some_and(|it| it.failed == 0)
    };
    let unnamed = (again.green && !unbroken.reports_tests()).then(|| THE_CHECK.into());
    first.filter(has_passed).cloned().chain(unnamed).collect()
}
