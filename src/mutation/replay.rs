//! Repeats a recorded experiment: the same patches under the same commands.

use super::{
    bench::Bench,
    breaks::Break,
    experiment::{Ending, Progress, Report},
    findings,
    patch::patched,
};
use crate::{
    board::{
        evidence::{BreakKind, Outcome, Trial},
        ids::Oid,
    },
    worktree::lab::Labs,
};
use anyhow::{Context, Result};
use std::collections::BTreeMap;

/// The report has a trial for each recorded one, in order. Those that took no run stay as they are.
pub fn replay<'a>(
    labs: &Labs,
    commit: &Oid,
    check: &'a str,
    recorded: &'a [Trial],
    progress: &(dyn Fn(Progress) + Sync),
) -> Result<Report> {
    let files = recorded.iter().map(|trial| trial.file.clone()).collect();
    let mut bench = Bench::open(labs, commit, files, progress)?;
    // A break that failed to build is recorded with `build`, which goes before the check anyway.
    let command_of = |trial: &'a Trial| match &trial.run.as_ref()?.command {
        build if Some(build) == labs.pool.config.build.as_ref() => Some(check),
        command => Some(command.as_str()),
    };
    let commands = || recorded.iter().filter_map(command_of);
    bench.meter.expect(commands().count() + 1);
    let mut unbroken = BTreeMap::new();
    for command in [check].into_iter().chain(commands()) {
        if !unbroken.contains_key(command) {
            let baseline = bench.first_run(command)?;
            if !baseline.green {
                return Ok(Report::without_trials(baseline, Ending::Red));
            }
            unbroken.insert(command, baseline);
        }
    }
    bench.widen(commands().count(), check)?;
    let trials = bench.share(recorded, |station, trial| {
        let Some(command) = command_of(trial) else { return Ok(trial.clone()) };
        let edits = patched(&labs.pool.git, commit, trial.patch.as_bytes())?;
        let broken = Break::new(trial.kind, &trial.what, edits)
            .with_context(|| format!("break {} changes nothing", trial.id))?;
        let unbroken = &unbroken[command];
        let checked = station.try_break(&broken, unbroken)?;
        let run = Some(checked.run.clone());
        let outcome = match trial.kind {
            // The base's tests pass this time, so there is nothing to report against the change.
            BreakKind::WeakenedTest => findings::weakened(&broken, checked)
                .map_or(Outcome::Unviable, |found| found.outcome),
            _ => checked.outcome(unbroken),
        };
        Ok(Trial { outcome, run, ..trial.clone() })
    })?;
    Ok(Report { baseline: unbroken[check].clone(), ending: Ending::Complete, trials, untried: 0 })
}
