//! Watches that the unbroken commit stays green during an experiment. When a run of it is red, this
//! module tells apart labs that disturb each other, a flaky test, and a change in the environment.

use super::{
    blame::{self, Judged},
    checked::Checked,
    worker_pool::WorkerPool,
};
use crate::mutation::change::Change;
use anyhow::Result;
use std::{collections::BTreeSet, time::Duration};

/// How many runs in all labs, and then alone, it takes to say whether tests interfere.
const TRIES: usize = 2;

impl WorkerPool<'_> {
    /// Opens more labs if the work is worth it. All labs then run the check of `green` at once, to
    /// show that they can work in parallel.
    pub fn grow(&mut self, jobs: usize, each_takes: Duration, green: &Checked) -> Result<()> {
        if self.open_up_to(self.count() + self.room().worth_opening(jobs, each_takes))? {
            self.is_still_green(green)?;
        }
        Ok(())
    }

    /// Runs the unbroken commit in every lab at once, and explains any red run. A lab that is red
    /// when the first is not would catch every break, and is dropped. If this returns false, `upset`
    /// has the new verdict.
    pub fn is_still_green(&mut self, green: &Checked) -> Result<bool> {
        let mut runs = self.in_each_lab(|worker| worker.run_unbroken(green))?;
        let is_alone = runs.len() == 1;
        while let Some(red) = runs.pop() {
            let nth = runs.len();
            if red.green || nth >= self.count() {
                continue;
            }
            let again = self.worker(nth).run_unbroken(green)?;
            if again.green && is_alone {
                self.note_flake(&red, green)?;
            } else if again.green {
                self.doubt_labs(&red, green)?;
            } else if nth > 0 {
                let log = again.log.display();
                tracing::warn!("a lab is not used, since the check is red there; see {log}");
                self.labs.remove(nth);
            } else {
                self.judge_again(green, vec![red, again])?;
            }
        }
        Ok(self.upset.is_none())
    }

    /// Gives the verdict on a check that was `red` while another lab was at work.
    pub fn judge_alone(&mut self, command: &str, red: Checked) -> Result<Judged> {
        let subject = self.subject;
        let alone = self.labs[0].check_afresh(subject.commit, command)?;
        if alone.green {
            self.doubt_labs(&red, &alone)?;
            return Ok(self.upset.take().unwrap_or(Judged::Green(alone)));
        }
        // A test that failed only beside the other lab says nothing about the commit.
        let is_same = red.failures() == alone.failures();
        let runs = if is_same { vec![red, alone] } else { vec![alone] };
        self.labs[0].explain(subject, command, runs)
    }

    /// Goes on in one lab, since tests were `red` beside another lab and then `green` alone. They are
    /// flaky, unless they can be shown to interfere.
    pub fn doubt_labs(&mut self, red: &Checked, green: &Checked) -> Result<()> {
        self.test_for_interference(green)?;
        if self.tests_interfere { Ok(()) } else { self.note_flake(red, green) }
    }

    /// Finds out whether the check is red side by side and green alone, and keeps only one lab.
    pub fn test_for_interference(&mut self, green: &Checked) -> Result<()> {
        self.open_up_to(2)?;
        for _ in 0..if self.count() > 1 { TRIES } else { 0 } {
            if self.in_each_lab(|worker| worker.run_unbroken(green))?.iter().any(|it| !it.green) {
                self.tests_interfere = true;
                break;
            }
        }
        self.shrink_to_one();
        for _ in 0..TRIES {
            self.tests_interfere =
                self.tests_interfere && self.worker(0).run_unbroken(green)?.green;
        }
        Ok(())
    }

    /// Records the tests that were `red` on code that behaves as in `green`. If they are the change's
    /// own, that upsets the experiment.
    pub fn note_flake(&mut self, red: &Checked, green: &Checked) -> Result<()> {
        let flaky =
            BTreeSet::from_iter(blame::names(red).filter(|it| !green.excused.contains_key(it)));
        if let Some(red) = blame::own_flake(&self.change()?, red, &flaky) {
            self.upset = Some(Judged::Red(red));
        }
        self.flaky.extend(flaky);
        Ok(())
    }

    pub(super) fn change(&self) -> Result<Change> {
        let (pool, subject) = (&self.all.pool, self.subject);
        Change::between(&pool.git, subject.base, subject.commit, &pool.config)
    }

    /// Judges the commit anew after two red `runs`. The experiment can go on if no more tests fail
    /// than in `green`.
    fn judge_again(&mut self, green: &Checked, runs: Vec<Checked>) -> Result<()> {
        let subject = self.subject;
        match self.labs[0].explain(subject, &green.run.command, runs)? {
            Judged::Green(now)
                if now.run.known_failures.iter().all(|it| green.excused.contains_key(it)) =>
            {
                self.flaky.extend(now.run.flaky)
            }
            judged => self.upset = Some(judged),
        }
        Ok(())
    }
}
