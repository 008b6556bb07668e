//! The verifier's entry point. [`run`] plans the breaks (deliberate faults) of a change, runs the
//! check on the unbroken commit, tries the breaks, and confirms their outcomes. `verify`, `submit`
//! and `probe` all call it.

use super::{
    baseline::{self, BaselineRuns},
    breaks,
    findings::{TestAudit, is_changed_test},
    plan::{self, Assessment, BreakPlan, Purpose},
    runs::{
        agenda::Orders,
        blame::Subject,
        checked::{AS_IT_LOADS, Checked},
        dispatch,
        execution::{CheckKind, Execution},
        history::History,
        worker_pool::WorkerPool,
    },
};
pub use super::{
    replay::replay,
    report::{Ending, Report},
    runs::progress::{Progress, Steps},
    spec::{ExperimentSpec, Extent},
};
use crate::{
    board::{
        card::TaskKind,
        evidence::{BreakKind, Breakdown, Outcome, Trial},
    },
    process::threads::locked,
    worktree::lab::Labs,
};
use anyhow::Result;
use std::{
    collections::BTreeSet,
    sync::{
        Mutex,
        atomic::{AtomicU32, Ordering::Relaxed},
    },
    time::Instant,
};

/// For a survivor, the evidence names at most this many of the tests that run its code.
const MOST_TESTS_NAMED: usize = 5;

/// How often an experiment starts, if more tests keep failing on the base while it runs.
const MOST_STARTS: usize = 3;

/// Runs the experiment that `spec` asks for, in as many of `labs` as there is work for. A red or
/// flaky check is not an error: the report's [`Ending`] says so.
pub fn run(
    labs: &Labs,
    spec: ExperimentSpec,
    progress: &(dyn Fn(Progress) + Sync),
) -> Result<Report> {
    let ExperimentSpec { change, check, flaked_before, .. } = &spec;
    let plan = plan::build(&labs.pool.git, change, check, spec.kind, &spec.supplied)?;
    let subject = Subject { commit: &change.commit, base: &change.base, flaked_before };
    let mut workers = WorkerPool::open(labs, subject, baseline::files_under_test(&spec), progress)?;
    let mut starts = 0;
    loop {
        starts += 1;
        let report = attempt(&mut workers, labs, &spec, &plan, progress)?;
        match workers.upset.take().map(baseline::report_of_upset) {
            None => return Ok(report),
            Some(Some(red)) => return Ok(*red),
            Some(None) if starts < MOST_STARTS => {}
            Some(None) => {
                let ending = Ending::BaseRed(Breakdown::CutShort);
                return Ok(Report::without_trials(report.baseline, ending));
            }
        }
    }
}

/// Runs the experiment until it ends, or until `workers.upset` is set, which voids the report.
///
/// The agenda does all the work that labs can do on their own. The main loop does what takes them
/// all at once: it opens more, and repeats the cold path's catches.
fn attempt(
    workers: &mut WorkerPool,
    labs: &Labs,
    spec: &ExperimentSpec,
    plan: &BreakPlan,
    progress: &(dyn Fn(Progress) + Sync),
) -> Result<Report> {
    let ExperimentSpec { change, check, extent, .. } = spec;
    let BaselineRuns { baseline, quick, warm } = match baseline::run(workers, labs, spec, plan)? {
        Ok(runs) => runs,
        Err(report) => return Ok(*report),
    };
    workers.flaky.extend(baseline.run.flaky.iter().cloned());
    let history = spec.task.map(|task| History::of(&labs.pool, task, check));
    let history = history.filter(|_| *extent == Extent::Whole && !spec.is_cold);
    let carried =
        history.as_ref().and_then(|it| it.carry_to(change, &baseline)).unwrap_or_default();
    let breaks = plan.items.iter().map(|item| &item.broken).collect();
    let (known, usual) = (carried.trials.iter().chain(spec.recorded), quick.as_ref());
    let kind = if quick.is_some() { CheckKind::Quick } else { CheckKind::Full };
    let mut execution = Execution::new(breaks, known, usual.unwrap_or(&baseline), kind);
    let mut method = baseline::method(&warm, kind);
    match warm {
        Ok(warm) => execution.use_warm(warm, &carried),
        Err(why) => why.into_iter().map(Progress::Cold).for_each(progress),
    }

    let may_start = limits(spec, plan, labs);
    if *extent != Extent::Control {
        execution.full = Some(baseline.clone());
    }
    let audit =
        spec.compares_tests().then(|| TestAudit::new(&labs.pool.git, spec, plan, &baseline));
    let audit = audit.transpose()?;
    let side_jobs = || audit.iter().flat_map(TestAudit::side_jobs).collect();
    let shown = Mutex::new(BTreeSet::new());
    let review = |assessment: &Assessment| {
        for index in assessment.settled_survivors().filter(|&it| locked(&shown).insert(it)) {
            progress(Progress::Survivor(plan.items[index].broken.label()));
        }
        if *extent == Extent::Whole { assessment.pending().len() } else { spec.supplied.len() }
    };
    let orders = Orders { plan, may_start: &may_start, review: &review };
    execution.doubt(spec.flaked_before);
    loop {
        if workers.upset.is_some() {
            return Ok(Report::without_trials(baseline.clone(), Ending::Complete));
        }
        execution.doubt(&workers.flaky);
        let outcomes = execution.outcomes();
        let assessment = Assessment::of(plan, &outcomes);
        let (labs_before, relied_on) = (workers.count(), assessment.relied_on());
        execution.grow(workers, review(&assessment))?;
        if workers.count() < labs_before || workers.upset.is_some() {
            execution.start_over();
            continue;
        }
        if dispatch::work_through(workers, &mut execution, orders, side_jobs())? {
            continue;
        }
        let survivors = execution.unconfirmed_survivors(&relied_on);
        if !survivors.is_empty() && execution.full.is_none() {
            match baseline::green_or_report(workers.judge(check)?) {
                Ok(green) => execution.full = Some(green),
                Err(report) => return Ok(*report),
            }
            continue;
        }
        let mut catches = execution.unconfirmed_catches(&relied_on);
        // A control break is repeated only if its catch may be a flake, or may be a test that has
        // turned red since the unbroken run was cached.
        catches.retain(|&index| {
            let catchers = execution.run_of(index).map(|run| run.failing).unwrap_or_default();
            let is_stale =
                baseline.is_cached && !catchers.iter().any(|it| is_changed_test(change, it));
            *extent != Extent::Control
                || !catchers.is_empty() && (is_stale || execution.is_doubtful(&catchers))
        });
        if catches.is_empty() {
            let is_sound = workers.flaky.is_empty() && execution.caveats(&workers.flaky).is_empty();
            if let Some(history) = history.filter(|_| is_sound) {
                let trials = relied_on.into_iter().filter_map(|it| execution.trial(it));
                history.keep(&change.commit, &baseline, trials.collect());
            }
            break;
        }
        execution.confirm_catches(workers, &catches)?;
    }

    if workers.tests_interfere {
        method += "; one lab, since tests failed side by side";
    }
    if !carried.trials.is_empty() {
        method += "; outcomes that the rework cannot have changed were kept";
    }
    let method = Some(method).filter(|_| *extent != Extent::Control && !plan.items.is_empty());
    let mut unbroken = baseline.clone();
    if let Some(full) = &execution.full {
        unbroken.run.known_failures.clone_from(&full.run.known_failures);
        workers.flaky.extend(full.run.flaky.iter().cloned());
    }
    unbroken.set_flaky(workers.flaky.clone());
    let mut report = Report { method, ..report(plan, &execution, unbroken) };
    report.caveats.extend(execution.caveats(&workers.flaky));
    match extent {
        Extent::Control => {
            (report.untried, report.lines) = (0, None);
            report.trials.retain(|it| !matches!(it.kind, BreakKind::Hunk | BreakKind::Mutant));
        }
        _ if spec.kind == TaskKind::Docs => {}
        _ if let Some(audit) = &audit => {
            let warm = execution.warm.as_ref().map(|it| &*it.runner);
            let findings = audit.findings(&mut workers.warm_worker(), warm, &report.trials)?;
            report.trials.extend(findings);
        }
        _ => report
            .trials
            .extend(spec.recorded.iter().filter(|it| it.kind.is_about_tests()).cloned()),
    }
    breaks::make_distinct(report.trials.iter_mut().map(|trial| &mut trial.id));
    report.trials.sort_by(|a, b| (a.kind, &a.file, a.line).cmp(&(b.kind, &b.file, b.line)));
    Ok(report)
}

/// Returns a function that says whether a planned break may start now, given the extent, the time
/// budget and `max_breaks`. Each call that admits a mutant counts it against `max_breaks`.
fn limits<'a>(
    spec: &'a ExperimentSpec,
    plan: &'a BreakPlan,
    labs: &'a Labs,
) -> impl Fn(usize) -> bool + Sync + 'a {
    let config = &labs.pool.config;
    let (deadline, started, mutants) =
        (Instant::now() + config.verify_budget.0, AtomicU32::new(0), AtomicU32::new(0));
    move |index| {
        let (item, is_going_on) = (&plan.items[index], !spec.recorded.is_empty());
        match (spec.extent, item.purpose, item.broken.kind) {
            (Extent::Control, _, BreakKind::Revert) => {
                spec.supplied.is_empty() && spec.kind.has_a_control()
            }
            (_, Purpose::Given, _) | (Extent::Whole, Purpose::FollowUp, _) => true,
            (Extent::Whole, _, kind) => {
                // A resumed verification always tries at least one break, however small the budget.
                let has_time =
                    Instant::now() < deadline || is_going_on && started.fetch_add(1, Relaxed) == 0;
                has_time
                    && (kind != BreakKind::Mutant
                        || mutants.fetch_add(1, Relaxed) < config.max_breaks.0)
            }
            _ => false,
        }
    }
}

/// Builds the report from the outcomes, without the findings about the tests.
fn report(plan: &BreakPlan, execution: &Execution, baseline: Checked) -> Report {
    let outcomes = execution.outcomes();
    let assessment = Assessment::of(plan, &outcomes);
    let trial = |index: usize| {
        let mut trial =
            Trial { off_task: !plan.items[index].is_on_task, ..execution.trial(index)? };
        let trap = assessment.trap_around(index).filter(|_| trial.outcome == Outcome::Survived);
        if let Some(trap) = trap {
            let seen = execution.warm.as_ref().map(|warm| warm.run_by(trap));
            let failed = || execution.run_of(trap).map(|run| run.failing);
            let tests = seen.filter(|it| !it.is_empty()).or_else(failed).into_iter().flatten();
            trial.run_by =
                tests.filter(|it| !it.ends_with(AS_IT_LOADS)).take(MOST_TESTS_NAMED).collect();
        }
        Some(trial)
    };
    let catcher = |index: usize| match (
        outcomes[index],
        execution.run_of(index).and_then(|it| it.failing.into_iter().next()),
    ) {
        (Some(Outcome::Timeout), _) => "the tests never end under its break".into(),
        (_, Some(test)) => format!("caught by {test}"),
        (_, None) => "caught by the check's exit code".into(),
    };
    Report {
        trials: assessment.reported().into_iter().filter_map(trial).collect(),
        untried: assessment.pending().len() as u32,
        lines: Some(assessment.account(&catcher)),
        ..Report::without_trials(baseline, Ending::Complete)
    }
}
