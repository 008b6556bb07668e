//! Confirms the catches that were made on the cold path (the whole check each time). Each is
//! repeated after control runs, which rule out flaky tests, outages, and tests that only read the
//! source's text.

use super::{
    checked::Checked,
    controls,
    execution::{Attempt, Execution},
    worker_pool::WorkerPool,
};
use crate::{board::evidence::Outcome, mutation::breaks::Break};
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
            let mut catchers = checked.new_failures(self.unbroken(attempt));
            let is_steady = self.flaky.is_empty()
                || catchers
                    .any(|name| !self.flaky.contains(name) && !self.text_readers.contains(name));
            *repeats
                < if is_steady || checked.stop.is_some() { 1 } else { REPEATS_FOR_A_FLAKY_TEST }
        };
        let noticed = among.iter().filter(|&&it| self.outcome(it).is_some_and(Outcome::is_noticed));
        Vec::from_iter(BTreeSet::from_iter(noticed.map(|&it| self.canonical[it]).filter(is_due)))
    }

    /// Checks that the unbroken code is still green in every lab, and then repeats each catch. The
    /// green run lies between a catch's two red runs, so that one outage cannot explain both.
    /// Returns false if the unbroken code is red.
    pub fn confirm_catches(&mut self, workers: &mut WorkerPool, caught: &[usize]) -> Result<bool> {
        let greens: BTreeMap<String, Checked> =
            (caught.iter().map(|it| self.unbroken(&self.attempts[it])))
                .map(|green| (green.run.command.clone(), green.clone()))
                .collect();
        workers.meter.expect(caught.len() + 1);
        let firsts = caught.iter().filter(|it| self.attempts[it].repeats == 0);
        let control = controls::comments_only(firsts.map(|&index| self.breaks[index]));
        let labs_before = workers.count();
        for green in greens.values() {
            if !self.run_controls(workers, green, control.as_ref())? {
                return Ok(false);
            }
        }
        if workers.count() < labs_before {
            self.start_over();
            return Ok(true);
        }
        let still_caught: Vec<usize> = self.unconfirmed_catches(&caught.iter().copied().collect());
        let repeats = workers.run_jobs(&still_caught, |worker, index| {
            let attempt = &self.attempts[index];
            if attempt.checked.as_ref().is_some_and(|it| it.is_detour) {
                // A run that bypasses steps of the check may skip the build. Rebuild the unbroken
                // code first, so that it cannot test an earlier break's output.
                worker.run_unbroken(self.unbroken(attempt))?;
            }
            worker.try_break(&controls::with_old_text(self.breaks[*index]), self.unbroken(attempt))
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
        self.restart_if_tests_interfere(workers, known);
        if let Some(warm) = &mut self.warm {
            warm.distrust(self.flaky.iter().chain(&self.text_readers));
        }
        Ok(true)
    }

    /// Returns whether the unbroken code is still green, and records the tests that fail under
    /// `control`. The control only adds comments, so if it is green, no separate unbroken run is
    /// needed.
    fn run_controls(
        &mut self,
        workers: &mut WorkerPool,
        green: &Checked,
        control: Option<&Break>,
    ) -> Result<bool> {
        if let Some(control) = control {
            let mut runs = workers.in_each_lab(|worker| worker.try_break(control, green))?;
            if runs.iter().all(|it| it.green) {
                return Ok(true);
            }
            let checked = runs.swap_remove(0);
            self.text_readers.extend(checked.new_failures(green).cloned());
            self.check_reads_text |=
                !green.reports_tests() && !checked.green && !checked.never_began;
        }
        let again = workers.keep_green_labs(|worker| worker.run_unbroken(green))?;
        if !again.green {
            tracing::warn!("the red run's output is in {}", again.log.display());
        }
        Ok(again.green)
    }
}
