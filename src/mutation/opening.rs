//! The runs that open an experiment: the check on the unbroken commit, the quick check, and the proof
//! of a warm runner.

use super::{
    plan::Agenda,
    report::{Ending, Report},
    request::{Extent, Plan},
    runs::{
        bench::Bench,
        checked::Checked,
        checker::Judged,
        execution::CheckKind,
        quick,
        station::Station,
        warm::{Candidate, Failure, Warm},
    },
};
use crate::{project::cargo, worktree::lab::Labs};
use anyhow::Result;

/// With more, the first lab starts a warm runner of its own while the second proves one.
const BREAKS_FOR_TWO_RUNNERS: usize = 12;

pub(super) struct Opening {
    /// The green run of the check. For a submission's control, the quick check may stand in.
    pub baseline: Checked,
    /// The green run of the quick check, if breaks are to be tried with that.
    pub quick: Option<Checked>,
    /// Or why there is none, if that is worth saying.
    pub warm: Result<Warm, Option<String>>,
}

/// Gives the report instead if the unbroken commit is red.
pub(super) fn open(
    bench: &mut Bench,
    labs: &Labs,
    plan: &Plan,
    agenda: &Agenda,
) -> Result<Result<Opening, Box<Report>>> {
    let (Plan { change, check, .. }, config) = (plan, &labs.pool.config);
    let template = config.quick_check.as_ref().filter(|_| plan.quick);
    let command = template.and_then(|template| quick::command(template, &files_under_test(plan)));
    // A quick check that is red, or finds no tests, on the unbroken commit can tell nothing.
    let try_quick = |bench: &mut Bench| -> Result<Option<Checked>> {
        let run = command.as_ref().map(|command| bench.check(command, "the quick check"));
        Ok(run.transpose()?.filter(|checked| checked.green))
    };
    if plan.extent == Extent::Control {
        let quick = try_quick(bench)?;
        let baseline = match &quick {
            Some(green) => Ok(green.clone()),
            None => green_or_report(bench.judge(&change.base, check)?),
        };
        return Ok(baseline.map(|baseline| Opening { baseline, quick, warm: Err(None) }));
    }

    let is_few = plan.extent == Extent::Supplied && plan.supplied.len() < 2;
    let candidate = match plan.is_cold || is_few {
        true => Err(None),
        false => Candidate::of(agenda, change, config, check, command.as_deref()),
    };
    // A second lab would build all dependencies again, which can take longer than all the breaks.
    let can_work_beside = |candidate: &&Candidate| {
        bench.can_widen()
            && (labs.is_count_given
                || !candidate.compiles()
                || !cargo::has_many_dependencies(&labs.pool.home))
    };
    let (judged, proof) = match candidate.as_ref().ok().filter(can_work_beside) {
        Some(candidate) => {
            let then = |station: &mut Station, green: &Checked| match candidate.compiles() {
                true if plan.compares_tests()
                    && green.results.names_all()
                    && !change.deletes_files() =>
                {
                    station.results_of_base(&change.base, check, |_| Ok(None)).map(drop)
                }
                false if agenda.items.len() > BREAKS_FOR_TWO_RUNNERS && green.reports_tests() => {
                    candidate.start_another(station)
                }
                _ => Ok(()),
            };
            bench.judge_beside(&change.base, check, then, |station| candidate.prove(station))?
        }
        None => (bench.judge(&change.base, check)?, None),
    };
    let baseline = match green_or_report(judged) {
        Ok(green) => green,
        Err(report) => return Ok(Err(report)),
    };
    let warm = match (candidate, proof) {
        (Err(why), _) => Err(why),
        (_, Some(proof @ (Ok(_) | Err(Failure { was_green: true, .. })))) => {
            proof.map_err(|it| it.why)
        }
        // With no names, a catch could not be told from a linter's complaint.
        (Ok(_), _) if !baseline.reports_tests() => {
            bench.reopen_later();
            Err(None)
        }
        (Ok(candidate), beside) => {
            bench.reopen_later();
            let proof = candidate.prove(&mut bench.warmest())?;
            if beside.is_some() && proof.is_ok() {
                bench.narrow();
            }
            proof.map_err(|it| it.why)
        }
    };
    let warm = warm.and_then(|warm| if baseline.reports_tests() { Ok(warm) } else { Err(None) });
    if warm.as_ref().is_ok_and(|it| it.is_shaky) && bench.width() > 1 {
        bench.narrow();
    }
    let needs_quick = !agenda.items.is_empty() && !warm.as_ref().is_ok_and(Warm::edits_files);
    let quick = if needs_quick { try_quick(bench)? } else { None };
    Ok(Ok(Opening { baseline, quick, warm }))
}

/// How the breaks are run, for the evidence.
pub(super) fn method(warm: &Result<Warm, Option<String>>, kind: CheckKind) -> String {
    let cold = match kind {
        CheckKind::Full => "a run of the check for each break",
        CheckKind::Quick => "a run of the quick check for each break",
    };
    match warm {
        Ok(warm) => warm.method(),
        Err(Some(why)) => format!("cold: {cold}, since {why}"),
        Err(None) => format!("cold: {cold}"),
    }
}

pub(super) fn green_or_report(judged: Judged) -> Result<Checked, Box<Report>> {
    let (baseline, ending) = match judged {
        Judged::Green(green) => return Ok(green),
        Judged::Red(red) => (red, Ending::Red),
        Judged::BaseRed(red) => (red, Ending::BaseRed),
    };
    Err(Box::new(Report::without_trials(baseline, ending)))
}

/// The changed files, and those whose lines a supplied break changes.
pub(super) fn files_under_test(plan: &Plan) -> Vec<String> {
    let mut files = plan.change.files();
    let edits = plan.supplied.iter().flat_map(|broken| &broken.edits);
    files.extend(edits.filter(|edit| !edit.creates()).map(|edit| edit.path().to_owned()));
    files.sort();
    files.dedup();
    files
}
