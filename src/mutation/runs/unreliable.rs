//! Deals with tests whose failures under a break (a deliberate fault) prove nothing: flaky ones,
//! those that read the source's text, and those that another lab has disturbed.

use super::{checked::Checked, execution::Execution, warm::Distrust, worker_pool::WorkerPool};
use crate::{
    board::{
        evidence::{Outcome, THE_CHECK},
        ids::listed,
    },
    mutation::findings::is_changed_test,
};
use anyhow::Result;
use std::collections::BTreeSet;

impl Execution<'_> {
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
