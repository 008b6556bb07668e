//! Runs the gate: the last test run that `merge` makes on the exact tree that is about to land.

use super::{
    blame::{Inquiry, Judged, Runs, Subject},
    checked::{Checked, Manner},
    lab_reader::LabReader,
};
use crate::{
    board::{
        config::Config,
        evidence::{Breakdown, Run},
        ids::Oid,
    },
    worktree::lab::Labs,
};
use anyhow::Result;

/// What a gate run is about.
#[derive(Clone, Copy)]
pub struct GateSpec<'a> {
    /// What would land. It may be the base itself.
    pub commit: &'a Oid,
    pub base: &'a Oid,
    pub commands: &'a [String],
    pub config: &'a Config,
    /// As in `ExperimentSpec`.
    pub flaked_before: &'a [String],
}

/// Whether a commit may land.
pub enum Gate {
    /// It may. Each command's run names its known failures and flaky tests.
    Green(Vec<Run>),
    Red(Box<Checked>),
    /// The base is too red for anything to be said about the commit.
    BaseRed(Box<Checked>, Breakdown),
}

/// Runs the gate: with no break and no sandbox, in a lab that is as a fresh clone would be.
pub struct GateChecker<'a>(LabReader<'a>);

impl<'a> GateChecker<'a> {
    /// Opens the first of `labs`, and waits if another process is using it.
    pub fn open(labs: &'a Labs, commit: &Oid) -> Result<GateChecker<'a>> {
        LabReader::open(labs, &labs.folders[0], commit).map(GateChecker)
    }

    /// Runs the gate, and after a red run finds out whose fault that is.
    pub fn judge(&mut self, spec: GateSpec) -> Result<Gate> {
        let GateSpec { commit, base, commands, config, flaked_before } = spec;
        let (pool, subject) = (&self.0.labs.pool, Subject { commit, base, flaked_before });
        let (mut passed, mut is_stale) = (Vec::new(), true);
        for command in commands {
            if is_stale {
                self.0.lab.reset_to_fresh(commit)?;
            }
            let first = self.run(commit, command, Manner::Strict)?;
            let is_own = config.gate.as_ref() != Some(command);
            let on_base = config.check.as_ref().filter(|_| is_own).unwrap_or(command);
            is_stale = !first.green;
            match (Inquiry { pool, subject, command, on_base, runs: vec![first] }).judge(self)? {
                Judged::Green(green) => passed.push(green.run),
                Judged::Red(red) => return Ok(Gate::Red(red.into())),
                Judged::BaseRed(red, why) => return Ok(Gate::BaseRed(red.into(), why)),
            }
        }
        Ok(Gate::Green(passed))
    }

    fn run(&mut self, commit: &Oid, command: &str, manner: Manner) -> Result<Checked> {
        self.0.run(command, manner, |lab, script| lab.run_unconfined(commit, script))
    }
}

impl Runs for GateChecker<'_> {
    fn repeat(&mut self, commit: &Oid, command: &str) -> Result<Checked> {
        self.run_fresh(commit, command, Manner::Strict)
    }

    fn run_fresh(&mut self, commit: &Oid, command: &str, manner: Manner) -> Result<Checked> {
        self.0.lab.reset_to_fresh(commit)?;
        let run = self.run(commit, command, manner)?;
        if manner == Manner::Strict
            || run.stop.is_some()
            || run.never_began
            || run.breakdown().is_none()
        {
            return Ok(run);
        }
        // Only the gate's lenient runs load our hooks, and those may be what broke this one.
        let plain = self.repeat(commit, command)?;
        Ok(if plain.green { plain } else { run })
    }
}
