//! Implements `verify --replay`: runs the recorded patches again under the recorded commands,
//! always on the cold path (the whole check each time), so that the caller can compare the
//! outcomes.

use super::{
    baseline::{green_or_report, report_of_upset},
    breaks::Break,
    patch::patched,
    report::{Ending, Report},
    runs::{
        blame::Subject,
        execution::{CheckKind, Execution},
        progress::Progress,
        worker_pool::WorkerPool,
    },
};
use crate::{board::evidence::Trial, worktree::lab::Labs};
use anyhow::{Context, Result};
use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

/// Repeats the `recorded` trials. The report has one trial for each, in the same order. Findings
/// about the tests, and breaks that were recorded without a run, are copied unchanged.
pub fn replay(
    labs: &Labs,
    subject: Subject,
    check: &str,
    recorded: &[Trial],
    progress: &(dyn Fn(Progress) + Sync),
) -> Result<Report> {
    let commit = subject.commit;
    let mut by_command: BTreeMap<&str, Vec<(usize, Break)>> = BTreeMap::new();
    for (index, trial) in recorded.iter().enumerate().filter(|(_, it)| !it.kind.is_about_tests()) {
        let Some(run) = &trial.run else { continue };
        // A break that failed to build was recorded with the `build` command. Replay it with the
        // check, which runs `build` first anyway.
        let command = if Some(&run.command) == labs.pool.config.build.as_ref() {
            check
        } else {
            &run.command
        };
        let edits = patched(&labs.pool.git, commit, trial.patch.as_bytes())?;
        let broken = Break::new(trial.kind, &trial.what, edits)
            .with_context(|| format!("break {} changes nothing", trial.id))?;
        by_command.entry(command).or_default().push((index, broken));
    }
    let files = recorded.iter().map(|trial| trial.file.clone()).collect();
    let mut workers = WorkerPool::open(labs, subject, files, progress)?;
    let mut report = match green_or_report(workers.judge_afresh(check)?) {
        Ok(green) => Report::without_trials(green, Ending::Complete),
        Err(report) => return Ok(*report),
    };
    report.trials = recorded.to_vec();
    let each_takes = Duration::from_millis(report.baseline.run.millis);
    workers.grow(recorded.len(), each_takes, &report.baseline)?;
    for (command, breaks) in by_command {
        let green = match command == check {
            true => report.baseline.clone(),
            false => match green_or_report(workers.judge_afresh(command)?) {
                Ok(green) => green,
                Err(report) => return Ok(*report),
            },
        };
        workers.meter.expect(2 * breaks.len() + 2);
        let mut execution =
            Execution::new(breaks.iter().map(|it| &it.1).collect(), &[], &green, CheckKind::Full);
        let all = BTreeSet::from_iter(0..breaks.len());
        loop {
            if let Some(upset) = workers.upset.take() {
                let ending = Ending::Inconclusive("more tests began to fail on the base".into());
                return Ok(report_of_upset(upset).map_or(Report { ending, ..report }, |it| *it));
            }
            execution.try_the_rest_cold(&mut workers)?;
            match &execution.unconfirmed_catches(&all)[..] {
                [] => break,
                catches => execution.confirm_catches(&mut workers, catches)?,
            }
        }
        for ((index, _), trial) in
            breaks.iter().zip(all.iter().filter_map(|&it| execution.trial(it)))
        {
            (report.trials[*index].outcome, report.trials[*index].run) = (trial.outcome, trial.run);
        }
    }
    workers.flaky.extend(std::mem::take(&mut report.baseline.run.flaky));
    report.baseline.run.flaky = workers.flaky.into_iter().collect();
    Ok(report)
}
