//! The experiment behind a verdict: run the check, break the change, and see which tests notice.

use super::{
    breaks::{self, Break},
    change::Change,
    findings,
    plan::{self, Agenda, Purpose, Standing},
    runs::{
        bench::Bench,
        checked::{AS_IT_LOADS, Checked},
        checker::Judged,
        execution::Execution,
        quick,
    },
};
pub use super::{replay::replay, runs::bench::Progress};
use crate::{
    board::{
        account::Account,
        card::TaskKind,
        evidence::{BreakKind, Evidence, Outcome, Trial},
        ids::Name,
    },
    worktree::lab::Labs,
};
use anyhow::Result;
use std::{
    sync::atomic::{AtomicU32, Ordering::Relaxed},
    time::Instant,
};

/// How many of the tests that run a survivor's block are named.
const MOST_TESTS_NAMED: usize = 5;

pub struct Plan<'a> {
    pub change: &'a Change,
    pub check: &'a str,
    pub kind: TaskKind,
    pub extent: Extent,
    pub supplied: Vec<Break>,
    /// Whether `quick_check` may be used.
    pub quick: bool,
    /// What an earlier run on this commit found. It is not tried again.
    pub recorded: &'a [Trial],
}

/// How much of a verification to do.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Extent {
    /// A submission's control: the supplied breaks, or else the whole revert, each run once. The quick
    /// check stands in for the first run too.
    Control,
    /// Only the supplied breaks are new. The rest of the account comes from what is recorded.
    Supplied,
    Whole,
}

impl<'a> Plan<'a> {
    pub fn whole(change: &'a Change, check: &'a str, kind: TaskKind) -> Plan<'a> {
        let (extent, supplied) = (Extent::Whole, Vec::new());
        Plan { change, check, kind, extent, supplied, quick: true, recorded: &[] }
    }
}

#[derive(Debug)]
pub struct Report {
    /// The first run, on the unbroken commit.
    pub baseline: Checked,
    pub ending: Ending,
    pub trials: Vec<Trial>,
    pub untried: u32,
    /// `None` unless the whole change was looked at.
    pub lines: Option<Account>,
    pub caveats: Vec<String>,
}

impl Report {
    pub(super) fn without_trials(baseline: Checked, ending: Ending) -> Report {
        Report {
            baseline,
            ending,
            trials: Vec::new(),
            untried: 0,
            lines: None,
            caveats: Vec::new(),
        }
    }

    pub fn evidence(&self, by: &Name) -> Evidence {
        let (lines, caveats) = (self.lines.clone(), self.caveats.clone());
        Evidence {
            lines,
            caveats,
            ..Evidence::new(by, &self.baseline.run, &self.trials, self.untried)
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Ending {
    Complete,
    /// The unbroken commit is red.
    Red,
    /// So is its base.
    BaseRed,
    /// The check is flaky; this says how it showed.
    Inconclusive(String),
}

impl Ending {
    pub(super) fn red_later() -> Ending {
        Ending::Inconclusive("the unbroken commit was green at first and red later".into())
    }
}

/// Runs in as many of `labs` at once as there is work for.
pub fn run(labs: &Labs, plan: Plan, progress: &(dyn Fn(Progress) + Sync)) -> Result<Report> {
    let (Plan { change, check, extent, .. }, config) = (&plan, &labs.pool.config);
    let agenda = plan::agenda(&labs.pool.git, change, check, plan.kind, &plan.supplied)?;
    let files = files_under_test(&plan);
    let template = config.quick_check.as_ref().filter(|_| plan.quick);
    let quick_command = template.and_then(|template| quick::command(template, &files));
    let mut bench = Bench::open(labs, &change.commit, files, progress)?;

    // The full check comes first where it is due anyway, since it settles how runs are confined.
    let mut full = None;
    let mut full_run = |bench: &mut Bench| -> Result<Result<Checked, Box<Report>>> {
        let judged = match full.take() {
            Some(green) => Judged::Green(green),
            None => bench.judge(&change.base, check)?,
        };
        Ok(green_or_report(judged).inspect(|green| full = Some(green.clone())))
    };
    if *extent != Extent::Control
        && let Err(report) = full_run(&mut bench)?
    {
        return Ok(*report);
    }
    // A quick check that is red, or finds no tests, on the unbroken commit can tell nothing.
    let quick_command =
        quick_command.filter(|_| *extent == Extent::Control || !agenda.items.is_empty());
    let quick = quick_command.map(|command| bench.check(&command, "the quick check"));
    let quick = quick.transpose()?.filter(|checked| checked.green);
    let baseline = match quick.clone().filter(|_| *extent == Extent::Control) {
        Some(green) => green,
        None => match full_run(&mut bench)? {
            Ok(green) => green,
            Err(report) => return Ok(*report),
        },
    };
    let usual = quick.as_ref().unwrap_or(&baseline);

    let breaks = agenda.items.iter().map(|item| &item.broken).collect();
    let mut execution = Execution::new(breaks, plan.recorded, usual, quick.is_none());
    let jobs = if *extent == Extent::Whole { agenda.items.len() } else { plan.supplied.len() };
    bench.widen(jobs, &usual.run.command)?;
    let may_start = limits(&plan, &agenda, labs);
    let ending = loop {
        let outcomes = execution.outcomes();
        let standing = Standing::of(&agenda, &outcomes);
        if *extent == Extent::Whole {
            bench.meter.expect(2 * standing.pending().len() + 3);
        }
        if execution.try_each(&mut bench, &standing.wanted(), &may_start)? {
            continue;
        }
        let relied_on = standing.relied_on();
        let survivors = execution.unconfirmed_survivors(&relied_on);
        if !survivors.is_empty() {
            match full_run(&mut bench)? {
                Ok(full) => execution.confirm_survivors(&mut bench, survivors, &full)?,
                Err(report) => return Ok(*report),
            }
            continue;
        }
        let catches = execution.unconfirmed_catches(&relied_on);
        if *extent == Extent::Control || catches.is_empty() {
            break Ending::Complete;
        }
        if !execution.confirm_catches(&mut bench, &catches)? {
            break Ending::red_later();
        }
    };

    let mut report = Report { ending, ..report(&agenda, &execution, baseline.clone()) };
    match extent {
        Extent::Control => {
            (report.untried, report.lines) = (0, None);
            report.trials.retain(|it| !matches!(it.kind, BreakKind::Hunk | BreakKind::Mutant));
        }
        _ if report.ending != Ending::Complete || plan.kind == TaskKind::Docs => {}
        _ if plan.recorded.is_empty() && *extent == Extent::Whole => {
            let has_catch = report.trials.iter().any(|trial| trial.outcome == Outcome::Caught);
            let inquiry = findings::Inquiry {
                change,
                check,
                renames: &agenda.renames,
                moved_modules: &agenda.moved_modules,
                full: &baseline,
                has_catch,
            };
            report.trials.extend(inquiry.findings(&labs.pool.git, &mut bench)?);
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
        if let Some(run) = trap.and_then(|trap| execution.run_of(trap)) {
            trial.run_by = run
                .failing
                .into_iter()
                .filter(|it| !it.ends_with(AS_IT_LOADS))
                .take(MOST_TESTS_NAMED)
                .collect();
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

fn green_or_report(judged: Judged) -> Result<Checked, Box<Report>> {
    let (baseline, ending) = match judged {
        Judged::Green(green) => return Ok(green),
        Judged::Red(red) => (red, Ending::Red),
        Judged::BaseRed(red) => (red, Ending::BaseRed),
    };
    Err(Box::new(Report::without_trials(baseline, ending)))
}

/// The changed files, and those whose lines a supplied break changes.
fn files_under_test(plan: &Plan) -> Vec<String> {
    let mut files = plan.change.files();
    let edits = plan.supplied.iter().flat_map(|broken| &broken.edits);
    files.extend(edits.filter(|edit| !edit.creates()).map(|edit| edit.path().to_owned()));
    files.sort();
    files.dedup();
    files
}
