//! The runs that come before any break (deliberate fault) is tried: the check on the unbroken
//! commit, the quick check, and the start of a warm runner (one kept alive between runs). Later
//! runs are compared with these.

use super::{
    plan::BreakPlan,
    report::{Ending, Report},
    runs::{
        blame::Judged,
        checked::Checked,
        execution::CheckKind,
        quick,
        warm::{Candidate, Failure, WarmTrials},
        worker::Worker,
        worker_pool::WorkerPool,
    },
    spec::{ExperimentSpec, Extent},
};
use crate::{project::cargo, worktree::lab::Labs};
use anyhow::Result;

/// With more breaks than this, the first lab starts its own warm runner while the second lab is
/// still validating one.
const BREAKS_FOR_TWO_RUNNERS: usize = 12;

pub(super) struct BaselineRuns {
    /// The green run of the check. For a control break, it may be a run of the quick check.
    pub baseline: Checked,
    /// The green run of the quick check, if breaks are to be tried with that.
    pub quick: Option<Checked>,
    /// The warm runner, or the reason to show the user why there is none. `Err(None)` if there is
    /// nothing worth saying.
    pub warm: Result<WarmTrials, Option<String>>,
}

/// Makes the baseline runs. If the unbroken commit is red, returns the experiment's final report
/// instead.
pub(super) fn run(
    workers: &mut WorkerPool,
    labs: &Labs,
    spec: &ExperimentSpec,
    plan: &BreakPlan,
) -> Result<Result<BaselineRuns, Box<Report>>> {
    let (ExperimentSpec { change, check, .. }, config) = (spec, &labs.pool.config);
    let template = config.quick_check.as_ref().filter(|_| spec.quick);
    let command = template.and_then(|template| quick::command(template, &files_under_test(spec)));
    // A quick check that is red, or finds no tests, on the unbroken commit can tell nothing.
    let try_quick = |workers: &mut WorkerPool| -> Result<Option<Checked>> {
        let Some(command) = &command else { return Ok(None) };
        let first = workers.check(command, "the quick check")?;
        if first.green || first.failures().is_empty() {
            return Ok(Some(first).filter(|it| it.green));
        }
        let again = Some(workers.check(command, "the quick check")?).filter(|it| it.green);
        again.iter().try_for_each(|green| workers.note_flake(&first, green))?;
        Ok(again)
    };
    if spec.extent == Extent::Control {
        let quick = try_quick(workers)?;
        let baseline = match &quick {
            Some(green) => Ok(green.clone()),
            None => green_or_report(workers.judge(check)?),
        };
        return Ok(baseline.map(|baseline| BaselineRuns { baseline, quick, warm: Err(None) }));
    }

    let is_few = spec.extent == Extent::Supplied && spec.supplied.len() < 2;
    let candidate = match spec.is_cold || is_few {
        true => Err(None),
        false => Candidate::of(plan, change, config, check, command.as_deref()),
    };
    // A second lab would build all dependencies again, which can take longer than all the breaks.
    let can_work_beside = |candidate: &&Candidate| {
        workers.can_grow()
            && (labs.is_count_given
                || !candidate.compiles()
                || !cargo::has_many_dependencies(&labs.pool.home))
    };
    let (judged, proof) = match candidate.as_ref().ok().filter(can_work_beside) {
        Some(candidate) => {
            let then = |worker: &mut Worker, green: &Checked| match candidate.compiles() {
                // The second lab is still building, so this one has time to spare.
                true if !candidate.has_started()
                    && spec.compares_tests()
                    && green.results.names_all()
                    && !change.deletes_files() =>
                {
                    worker.results_of_base(&change.base, check, |_| Ok(None)).map(drop)
                }
                false if plan.items.len() > BREAKS_FOR_TWO_RUNNERS && green.reports_tests() => {
                    candidate.start_another(worker)
                }
                _ => Ok(()),
            };
            match workers.check_in_parallel(check, then, |worker| candidate.prove(worker, &[]))? {
                (green, Some(proof)) => (Judged::Green(green), Some(proof)),
                (red, None) => (workers.judge_alone(check, red)?, None),
            }
        }
        None => (workers.judge(check)?, None),
    };
    let baseline = match green_or_report(judged) {
        Ok(green) => green,
        Err(report) => return Ok(Err(report)),
    };
    let mut was_beside = proof.is_some();
    let warm = match (candidate, proof) {
        (Err(why), _) => Err(why),
        (_, Some(proof @ (Ok(_) | Err(Failure { was_green: true, .. })))) => {
            proof.map_err(|it| it.why)
        }
        // If the check reports no tests, a catch could not be told from a linter's complaint.
        (Ok(_), _) if !baseline.reports_tests() => {
            workers.release_second_lab();
            Err(None)
        }
        (Ok(candidate), beside) => {
            workers.release_second_lab();
            was_beside = false;
            let known = &baseline.run.known_failures;
            let proof = candidate.prove(&mut workers.warm_worker(), known)?;
            if beside.is_some() && proof.is_ok() {
                workers.test_for_interference(&baseline)?;
            }
            proof.map_err(|it| it.why)
        }
    };
    let warm = warm.and_then(|warm| if baseline.reports_tests() { Ok(warm) } else { Err(None) });
    match warm.as_ref().ok().and_then(|it| it.runner.flake.as_ref()) {
        Some(red) if was_beside => workers.doubt_labs(red, &baseline)?,
        Some(red) => workers.note_flake(red, &baseline)?,
        None => {}
    }
    let needs_quick =
        !plan.items.is_empty() && !warm.as_ref().is_ok_and(|it| it.runner.edits_files());
    let quick = if needs_quick { try_quick(workers)? } else { None };
    Ok(Ok(BaselineRuns { baseline, quick, warm }))
}

/// How the breaks are run, for the evidence.
pub(super) fn method(warm: &Result<WarmTrials, Option<String>>, kind: CheckKind) -> String {
    let cold = match kind {
        CheckKind::Full => "a run of the check for each break",
        CheckKind::Quick => "a run of the quick check for each break",
    };
    match warm {
        Ok(warm) => warm.runner.method(),
        Err(Some(why)) => format!("cold: {cold}, since {why}"),
        Err(None) => format!("cold: {cold}"),
    }
}

/// The green run, or the report that ends the experiment because the commit is red.
pub(super) fn green_or_report(judged: Judged) -> Result<Checked, Box<Report>> {
    let (baseline, ending) = match judged {
        Judged::Green(green) => return Ok(green),
        Judged::Red(red) => (red, Ending::Red),
        Judged::BaseRed(red, why) => (red, Ending::BaseRed(why)),
    };
    Err(Box::new(Report::without_trials(baseline, ending)))
}

/// The changed files, and those whose lines a supplied break changes.
pub(super) fn files_under_test(spec: &ExperimentSpec) -> Vec<String> {
    let mut files = spec.change.files();
    let edits = spec.supplied.iter().flat_map(|broken| &broken.edits);
    files.extend(edits.filter(|edit| !edit.creates()).map(|edit| edit.path().to_owned()));
    files.sort();
    files.dedup();
    files
}

/// The report for an experiment whose unbroken commit was green at first, and is now judged `red`.
/// `None` if it only has more known failures, so that the experiment can start again.
pub(super) fn report_of_upset(red: Judged) -> Option<Box<Report>> {
    let mut report = green_or_report(red).err()?;
    if report.ending == Ending::Red && report.baseline.run.failing.is_empty() {
        let why =
            "the unbroken commit was green at first and red later, while its base stayed green";
        report.ending = Ending::Inconclusive(why.into());
    }
    Some(report)
}
