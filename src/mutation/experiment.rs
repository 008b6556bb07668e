//! The experiment behind a verdict: run the check, break the change, and see which tests notice.

use super::{
    breaks::{self, Break},
    change::Change,
    findings::Inquiry,
    opening::{self, Opening},
    plan::{self, Agenda, Purpose, Standing},
    runs::{
        bench::Bench,
        checked::{AS_IT_LOADS, Checked},
        execution::{CheckKind, Execution},
        history::History,
    },
};
pub use super::{
    replay::replay,
    report::{Ending, Report},
    request::{Extent, Plan},
    runs::progress::{Progress, Steps},
};
use crate::{
    board::{
        card::TaskKind,
        evidence::{BreakKind, Outcome, Trial},
    },
    worktree::lab::Labs,
};
use anyhow::Result;
use std::{
    collections::BTreeSet,
    sync::atomic::{AtomicU32, Ordering::Relaxed},
    time::Instant,
};

/// How many of the tests that run a survivor's block are named.
const MOST_TESTS_NAMED: usize = 5;

/// Runs in as many of `labs` at once as there is work for.
pub fn run(labs: &Labs, plan: Plan, progress: &(dyn Fn(Progress) + Sync)) -> Result<Report> {
    let Plan { change, check, extent, .. } = &plan;
    let agenda = plan::agenda(&labs.pool.git, change, check, plan.kind, &plan.supplied)?;
    let mut bench = Bench::open(labs, &change.commit, opening::files_under_test(&plan), progress)?;
    let Opening { baseline, quick, warm } = match opening::open(&mut bench, labs, &plan, &agenda)? {
        Ok(opening) => opening,
        Err(report) => return Ok(*report),
    };
    let history = plan.task.map(|task| History::of(&labs.pool, task, check));
    let history = history.filter(|_| *extent == Extent::Whole && !plan.is_cold);
    let carried =
        history.as_ref().and_then(|it| it.carry_to(change, &baseline)).unwrap_or_default();
    let breaks = agenda.items.iter().map(|item| &item.broken).collect();
    let (known, usual) = (carried.trials.iter().chain(plan.recorded), quick.as_ref());
    let kind = if quick.is_some() { CheckKind::Quick } else { CheckKind::Full };
    let mut execution = Execution::new(breaks, known, usual.unwrap_or(&baseline), kind);
    let mut method = opening::method(&warm, kind);
    match warm {
        Ok(warm) => execution.use_warm(warm, &carried),
        Err(why) => why.into_iter().map(Progress::Cold).for_each(progress),
    }

    let may_start = limits(&plan, &agenda, labs);
    if *extent != Extent::Control {
        execution.full = Some(baseline.clone());
    }
    let inquiry =
        plan.compares_tests().then(|| Inquiry::new(&labs.pool.git, &plan, &agenda, &baseline));
    let inquiry = inquiry.transpose()?;
    let errands = || inquiry.iter().flat_map(Inquiry::errands).collect();
    let mut shown = BTreeSet::new();
    let ending = loop {
        let outcomes = execution.outcomes();
        let standing = Standing::of(&agenda, &outcomes);
        let (wanted, relied_on) = (standing.wanted(), standing.relied_on());
        let untried =
            if *extent == Extent::Whole { standing.pending().len() } else { plan.supplied.len() };
        bench.meter.expect(2 * untried + execution.count_unconfirmed(&relied_on) + 1);
        for index in standing.settled_survivors().filter(|&it| shown.insert(it)) {
            progress(Progress::Survivor(agenda.items[index].broken.label()));
        }
        let width = bench.width();
        execution.widen(&mut bench, untried)?;
        if bench.width() < width {
            execution.start_over();
            continue;
        }
        // A run of the check ends a warm runner, so those come last.
        let mut to_repeat = relied_on.clone();
        if let Some(outcomes) = execution.outcomes_for_the_warm_runner() {
            let standing = Standing::of(&agenda, &outcomes);
            if execution.try_warm(&mut bench, &standing.wanted(), &may_start)? {
                continue;
            }
            to_repeat.extend(standing.relied_on());
        }
        if !wanted.is_empty()
            && (execution.look_again(&mut bench, &to_repeat, Vec::new(), &BTreeSet::new())?
                || execution.try_cold(&mut bench, &wanted, &may_start)?)
        {
            continue;
        }
        let survivors = execution.unconfirmed_survivors(&relied_on);
        if !survivors.is_empty() && execution.full.is_none() {
            match opening::green_or_report(bench.judge(&change.base, check)?) {
                Ok(green) => execution.full = Some(green),
                Err(report) => return Ok(*report),
            }
        }
        if execution.look_again(&mut bench, &relied_on, errands(), &survivors)? {
            continue;
        }
        let catches = execution.unconfirmed_catches(&relied_on);
        if *extent == Extent::Control || catches.is_empty() {
            if let Some(history) = history.filter(|_| execution.caveats().is_empty()) {
                let trials = relied_on.into_iter().filter_map(|it| execution.trial(it));
                history.keep(&change.commit, &baseline, trials.collect());
            }
            break Ending::Complete;
        }
        if !execution.confirm_catches(&mut bench, &catches)? {
            break Ending::red_later();
        }
    };

    if bench.has_clashed {
        method += "; one lab, since tests failed side by side";
    }
    if !carried.trials.is_empty() {
        method += "; outcomes that the rework cannot have changed were kept";
    }
    let method = Some(method).filter(|_| *extent != Extent::Control && !agenda.items.is_empty());
    let mut report = Report { ending, method, ..report(&agenda, &execution, baseline.clone()) };
    match extent {
        Extent::Control => {
            (report.untried, report.lines) = (0, None);
            report.trials.retain(|it| !matches!(it.kind, BreakKind::Hunk | BreakKind::Mutant));
        }
        _ if report.ending != Ending::Complete || plan.kind == TaskKind::Docs => {}
        _ if let Some(inquiry) = &inquiry => {
            let warm = execution.warm.as_ref();
            let findings = inquiry.findings(&mut bench.warmest(), warm, &report.trials)?;
            report.trials.extend(findings);
        }
        _ => report
            .trials
            .extend(plan.recorded.iter().filter(|it| it.kind.is_about_tests()).cloned()),
    }
    breaks::make_distinct(report.trials.iter_mut().map(|trial| &mut trial.id));
    report.trials.sort_by(|a, b| (a.kind, &a.file, a.line).cmp(&(b.kind, &b.file, b.line)));
    Ok(report)
}

/// Says whether an item may be tried now, within the extent, the budget and `max_breaks`.
fn limits<'a>(
    plan: &'a Plan,
    agenda: &'a Agenda,
    labs: &'a Labs,
) -> impl Fn(usize) -> bool + Sync + 'a {
    let config = &labs.pool.config;
    let (deadline, started, mutants) =
        (Instant::now() + config.verify_budget.0, AtomicU32::new(0), AtomicU32::new(0));
    move |index| {
        let (item, is_going_on) = (&agenda.items[index], !plan.recorded.is_empty());
        match (plan.extent, item.purpose, item.broken.kind) {
            (Extent::Control, _, BreakKind::Revert) => {
                plan.supplied.is_empty() && plan.kind.has_a_control()
            }
            (_, Purpose::Given, _) | (Extent::Whole, Purpose::FollowUp, _) => true,
            (Extent::Whole, _, kind) => {
                // A run that goes on from another gets somewhere, however small the budget.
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

fn report(agenda: &Agenda, execution: &Execution, baseline: Checked) -> Report {
    let outcomes = execution.outcomes();
    let standing = Standing::of(agenda, &outcomes);
    let trial = |index: usize| {
        let mut trial =
            Trial { off_task: !agenda.items[index].is_on_task, ..execution.trial(index)? };
        let trap = standing.trap_around(index).filter(|_| trial.outcome == Outcome::Survived);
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
        trials: standing.reported().into_iter().filter_map(trial).collect(),
        untried: standing.pending().len() as u32,
        lines: Some(standing.account(&catcher)),
        caveats: execution.caveats(),
        ..Report::without_trials(baseline, Ending::Complete)
    }
}
