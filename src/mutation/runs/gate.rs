//! Runs the gate: the last test run that `merge` makes on the exact tree that is about to land.

use super::{
    checked::Checked,
    checker::{Judged, LabReader},
};
use crate::{
    board::{evidence::Run, ids::Oid},
    worktree::lab::Labs,
};
use anyhow::Result;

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

    /// Tells whose fault a red run on `commit` is, by running `on_base` on `base`.
    pub fn blame(
        &mut self,
        red: Checked,
        commit: &Oid,
        base: &Oid,
        on_base: &str,
    ) -> Result<Judged> {
        if self.0.is_commit_at_fault(&red, commit, base, on_base)? {
            return Ok(Judged::Red(red));
        }
        Ok(match self.check(base, &[on_base.into()])? {
            Ok(_) => Judged::Red(red),
            Err(before) => Judged::blamed(red, &before),
        })
    }
}
