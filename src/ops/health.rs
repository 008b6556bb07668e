//! Puts on the board what a run has shown about the base and its tests, and tells the owner of a red
//! base or an outage. The records are in `board::health`.
//!
//! A run's own result matters more than these records, so a failure to write one is only a warning.

use super::{
    Context,
    failed_check::{LAB_HINT, base_is_red, excerpt},
    ring::alarm::{Alarm, run_alarm},
    target::Target,
};
use crate::{
    board::{
        Board,
        card::Card,
        checks::gate_for,
        evidence::{Breakdown, Run},
        ids::{Oid, TaskId, listed},
        refusal::Kind,
    },
    mutation::runs::{
        checked::Checked,
        gate::{Gate, GateChecker, GateSpec},
    },
    ring::health::{EndOutage, RecordFlakes, RecordKnownFailures, RecordOutage},
};
use anyhow::{Error, Result};
use std::collections::BTreeSet;

#[derive(Clone, Copy)]
pub struct HealthLog<'a> {
    cx: &'a Context,
}

impl Context {
    pub fn health(&self) -> HealthLog<'_> {
        HealthLog { cx: self }
    }
}

impl HealthLog<'_> {
    /// The tests that have flaked before.
    pub fn flaky_tests(self) -> Result<Vec<String>> {
        Ok(self.cx.store.board()?.health()?.flaky.keys().cloned().collect())
    }

    /// Runs the gate's `commands` on `commit`.
    pub fn run_gate(self, commit: &Oid, base: &Oid, commands: &[String]) -> Result<Gate> {
        let (config, flaked_before) = (&*self.cx.store.board()?.config()?, &self.flaky_tests()?);
        let labs = self.cx.worktrees().labs(config, Some(1))?;
        GateChecker::open(&labs, commit)?.judge(GateSpec {
            commit,
            base,
            commands,
            config,
            flaked_before,
        })
    }

    /// Records the run of a task's unbroken commit, which forks from the target at `fork`.
    pub fn after_run(self, card: &Card, fork: &Oid, run: &Run) {
        or_warn(|| {
            let board = self.cx.store.board()?;
            let health = board.health()?;
            if health.outage_of(card).is_some() {
                self.cx.act(EndOutage)?;
            }
            self.record_flakes(std::slice::from_ref(run))?;
            // What fails on an older base may have been mended since. The gate will tell.
            if run.known_failures.is_empty()
                || fork != self.cx.target().status(&board)?.newest_base()?
            {
                return Ok(());
            }
            let earlier = health.red.iter().flat_map(|red| &red.tests);
            self.record_known_failures(earlier.chain(&run.known_failures).cloned().collect())
        })
    }

    /// Records the gate's runs on the commit that is the base from now on.
    pub fn after_gate(self, runs: &[Run]) {
        or_warn(|| {
            if self.cx.store.board()?.health()?.outage.is_some() {
                self.cx.act(EndOutage)?;
            }
            self.record_flakes(runs)?;
            self.record_known_failures(
                runs.iter().flat_map(|run| run.known_failures.clone()).collect(),
            )
        })
    }

    /// Runs the gate on the newest base, and records what it shows. Returns the known failures.
    pub fn check_base(self, waiting: &Card) -> Result<Vec<String>> {
        match self.run_on(self.cx.target().status(&self.cx.store.board()?)?.newest_base()?)? {
            Gate::Green(runs) => {
                self.after_gate(&runs);
                Ok(runs.into_iter().flat_map(|run| run.known_failures).collect())
            }
            Gate::BaseRed(red, cause) => Err(self.outage(&red, cause, &[waiting.id])),
            Gate::Red(red) => Err(Kind::Failed.because(
                format!("the check is red: {}", excerpt(&red)),
                "fix it, commit, and submit again",
            )),
        }
    }

    /// For a task whose run failed on a base that is too red: what its holder must do, if the target has
    /// been mended since the task began. Otherwise this is an outage, and the error says so.
    pub fn blame_base(
        self,
        card: &Card,
        fork: &Oid,
        red: &Checked,
        cause: Breakdown,
    ) -> Result<String> {
        let target = self.cx.target().status(&self.cx.store.board()?)?;
        let newest = target.newest_base()?;
        let is_usable = |base| anyhow::Ok(matches!(self.run_on(base)?, Gate::Green(_)));
        // The old base is run last, or an outage that has just ended would look like its fault.
        if fork == newest || !is_usable(newest)? || is_usable(fork)? {
            return Err(self.outage(red, cause, &[card.id]));
        }
        self.cx.store.pins().add(&self.cx.me, newest, None)?;
        Ok(format!(
            "{} was broken where the task began, and has been mended since; on its branch, run `git rebase {}`, and submit again",
            target.branch,
            newest.short()
        ))
    }

    /// Pauses these tasks, and gives the error for their run.
    pub fn outage(self, red: &Checked, cause: Breakdown, tasks: &[TaskId]) -> Error {
        or_warn(|| {
            let target = self.cx.target().status(&self.cx.store.board()?)?;
            if self.cx.act(RecordOutage { cause, base: target.newest_base()?, tasks })? {
                let text = format!(
                    "no work can be tested, since {} itself is red: {cause}",
                    target.branch
                );
                self.notify("outage", &text)?;
            }
            Ok(())
        });
        let hint = format!(
            "it is paused, and `git artel next` gives it back when another try is due; a task that mends the base goes through meanwhile; {LAB_HINT}"
        );
        Kind::Environment.because(base_is_red(red, cause), hint)
    }

    /// Ends an outage if the base has changed since, because that may have mended it.
    pub fn end_outage_of_old_base(self, board: &Board, target: &Target) -> Result<()> {
        match &board.health()?.outage {
            Some(outage) if target.newest_base().is_ok_and(|base| *base != outage.base) => {
                self.cx.act(EndOutage)
            }
            _ => Ok(()),
        }
    }

    fn run_on(self, base: &Oid) -> Result<Gate> {
        let commands = gate_for(&self.cx.store.board()?, &[])?;
        self.cx.heartbeat().during(|| self.run_gate(base, base, &commands))
    }

    fn record_flakes(self, runs: &[Run]) -> Result<()> {
        let tests = &BTreeSet::from_iter(runs.iter().flat_map(|run| run.flaky.clone()));
        if tests.is_empty() { Ok(()) } else { self.cx.act(RecordFlakes { tests }) }
    }

    fn record_known_failures(self, tests: BTreeSet<String>) -> Result<()> {
        let board = self.cx.store.board()?;
        if tests.is_empty() && board.health()?.red.is_none() {
            return Ok(());
        }
        let Some(mend) = self.cx.act(RecordKnownFailures { tests: &tests })? else { return Ok(()) };
        let (target, id) = (&board.config()?.target, mend.id);
        let text =
            format!("{target} is red; work goes on, and task {id} is to mend: {}", listed(tests));
        self.notify("red", &text)
    }

    fn notify(self, event: &str, text: &str) -> Result<()> {
        let trouble = run_alarm(self.cx, Alarm::Notify, event, &self.cx.me, text)?;
        trouble.iter().for_each(|trouble| tracing::warn!("{trouble}"));
        Ok(())
    }
}

/// Why this run does not pass a task, if it is the mend of the red base and mends nothing. The known
/// failures block no other task.
pub fn mends_nothing(board: &Board, card: &Card, run: &Run) -> Result<Option<String>> {
    let health = board.health()?;
    let red = health.red.as_ref().filter(|red| red.mend == card.id);
    let unmended = red.filter(|red| red.tests.iter().all(|test| run.known_failures.contains(test)));
    Ok(unmended
        .map(|red| format!("the tests that it is to mend still fail: {}", listed(&red.tests))))
}

fn or_warn(record: impl FnOnce() -> Result<()>) {
    record()
        .unwrap_or_else(|error| tracing::warn!("the state of the base is not recorded: {error:#}"));
}
