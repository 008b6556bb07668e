//! Tests of the verifier against real git and sh, in scratch repositories. This file has their
//! shared helpers.

mod account;
mod blame;
mod breaks;
mod experiments;
mod findings;
mod mutants;
mod plans;
mod runs;

use super::{
    breaks::{Break, Supplied},
    change::Change,
    experiment::{self, ExperimentSpec, Extent, Report},
    hunks,
    plan::{self, Assessment, BreakPlan},
    runs::{blame::Subject, checker::Checker},
};
use crate::{
    board::{
        account::{Line, Status},
        card::TaskKind,
        evidence::{BreakKind, Outcome},
        ids::Oid,
    },
    git::Git,
    worktree::{
        pool::Pool,
        sandbox::SandboxMode,
        tests::{Scene, labs_of, pool_in},
    },
};
use anyhow::Result;
use std::{
    fs,
    path::PathBuf,
    time::{Duration, Instant},
};

impl Scene {
    fn change(&self, before: &[(&str, &str)], after: &[(&str, &str)]) -> Change {
        let base = self.commit(before);
        self.change_since(&base, after)
    }

    fn change_since(&self, base: &Oid, files: &[(&str, &str)]) -> Change {
        let commit = self.commit(files);
        Change::between(&self.pool.git, base, &commit, &self.pool.config).unwrap()
    }

    fn lab(&self, commit: &Oid) -> Checker<'static> {
        checker(&self.pool, "lab", commit)
    }

    fn supply(&self, commit: &Oid, supplied: Supplied) -> Result<Break> {
        let Pool { git, config, .. } = &self.pool;
        Break::supplied(git, commit, config, BreakKind::Executor, &supplied)
    }

    fn replace(&self, commit: &Oid, file: &str, old: &str, new: &str) -> Result<Break> {
        self.supply(
            commit,
            Supplied::Replace { file: file.into(), old: old.into(), new: new.into() },
        )
    }

    fn plan(&self, change: &Change, kind: TaskKind) -> BreakPlan {
        plan::build(&self.pool.git, change, "true", kind, &[]).unwrap()
    }

    fn run(&self, spec: ExperimentSpec) -> Report {
        experiment::run(labs_of(&self.pool, &["lab"]), spec, &|_| ()).unwrap()
    }
}

fn checker(pool: &Pool, name: &str, commit: &Oid) -> Checker<'static> {
    let labs = labs_of(pool, &[name]);
    Checker::open(labs, &labs.folders[0], commit, SandboxMode::Off).unwrap()
}

/// Whether `command` is green with a break in the lab. It need not be green without.
fn is_green_with(lab: &mut Checker, commit: &Oid, broken: &Break, command: &str) -> bool {
    let mut unbroken = lab.check(commit, "true").unwrap();
    (unbroken.run.command, unbroken.run.millis) = (command.into(), 20_000);
    lab.check_broken(commit, broken, &unbroken).unwrap().green
}

fn subject(change: &Change) -> Subject<'_> {
    Subject { commit: &change.commit, base: &change.base, flaked_before: &[] }
}

fn spec<'a>(change: &'a Change, check: &'a str) -> ExperimentSpec<'a> {
    ExperimentSpec::whole(change, check, TaskKind::Feature)
}

/// Each line's number and status.
fn statuses(report: &Report) -> Vec<(u32, Status)> {
    let lines = report.lines.as_ref().unwrap().line_by_line().0;
    lines.iter().map(|line| (line.line, line.status)).collect()
}

fn rows(report: &Report) -> Vec<(BreakKind, u32, Outcome)> {
    report.trials.iter().map(|trial| (trial.kind, trial.line, trial.outcome)).collect()
}

fn wait_until(what: &str, condition: impl Fn() -> bool) {
    let started = Instant::now();
    while !condition() {
        assert!(started.elapsed() < Duration::from_secs(60), "waited in vain until {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}
