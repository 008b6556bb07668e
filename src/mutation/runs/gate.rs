//! Runs the gate: the last test run that `merge` makes on the exact tree that is about to land.

use super::{checked::Checked, checker::LabReader};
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

    /// Runs each command on `commit`. Gives their runs if all are green, and else the first red one.
    pub fn check(
        &mut self,
        commit: &Oid,
        commands: &[String],
    ) -> Result<Result<Vec<Run>, Checked>> {
        self.0.lab.reset_to_fresh(commit)?;
        let mut runs = Vec::new();
        for command in commands {
            let ran = self.0.lab.run_unconfined(commit, command)?;
            match self.0.read(ran)? {
                checked if checked.green => runs.push(checked.run),
                red => return Ok(Err(red)),
            }
        }
        Ok(Ok(runs))
    }

    /// Runs the gate, and after a red run finds out whose fault that is.
    pub fn judge(&mut self, spec: GateSpec) -> Result<Gate> {
        let GateSpec { commit, base, commands, config, .. } = spec;
        let red = match self.check(commit, commands)? {
            Ok(runs) => return Ok(Gate::Green(runs)),
            Err(red) => red,
        };
        // A task's own check may name tests that the base lacks, so the board's is run in its place.
        let command = &red.run.command;
        let is_own = config.gate.as_ref() != Some(command);
        let on_base = config.check.clone().filter(|_| is_own).unwrap_or(command.clone());
        if self.0.is_commit_at_fault(&red, commit, base, &on_base)? {
            return Ok(Gate::Red(red.into()));
        }
        Ok(match self.check(base, &[on_base])? {
            Err(before) if !before.found_no_tests() => {
                Gate::BaseRed(red.into(), Breakdown::Unnamed)
            }
            _ => Gate::Red(red.into()),
        })
    }
}
