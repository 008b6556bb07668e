//! The experiment behind a verdict: run the check, break the change, and see what goes red.

pub use super::replay::replay;
use super::{
    bench::Bench,
    breaks::Break,
    change::Change,
    checked::Checked,
    checker::Judged,
    confirm::{self, Attempt},
    findings, quick,
    selection::{self, Reserve, Selection},
};
use crate::{
    board::{
        card::TaskKind,
        evidence::{BreakKind, Outcome, Trial},
    },
    worktree::lab::Labs,
};
use anyhow::Result;
use std::{collections::HashMap, sync::Mutex, time::Instant};

pub struct Plan<'a> {
    pub change: &'a Change,
    pub check: &'a str,
    pub supplied: Vec<Break>,
    /// Whether to revert the whole change.
    pub revert: bool,
    pub hunks: bool,
    pub mutants: bool,
    /// Whether to look for removed and weakened tests.
    pub findings: bool,
    /// Whether `quick_check` may be used. Without `confirm`, it then stands in for the first run too.
    pub quick: bool,
    /// Whether to see the unbroken commit green again, and catches red again.
    pub confirm: bool,
}

impl<'a> Plan<'a> {
    /// All the breaks by which a change of this kind is judged.
    pub fn whole(change: &'a Change, check: &'a str, kind: TaskKind) -> Plan<'a> {
        let (generates, reverts) = (kind != TaskKind::Docs, kind.reverts_are_breaks());
        Plan {
            revert: reverts,
            hunks: reverts,
            mutants: generates,
            findings: generates,
            ..Plan::only_supplied(change, check)
        }
    }

    pub fn only_supplied(change: &'a Change, check: &'a str) -> Plan<'a> {
        Plan {
            change,
            check,
            supplied: Vec::new(),
            revert: false,
            hunks: false,
            mutants: false,
            findings: false,
            quick: true,
            confirm: true,
        }
    }
}

/// Comes before each run. `total` is an estimate, and changes as results come in.
#[derive(Clone, Debug)]
pub struct Progress {
    pub done: usize,
    pub total: usize,
    pub what: String,
}

#[derive(Debug)]
pub struct Report {
    /// The first run, on the unbroken commit.
    pub baseline: Checked,
    pub ending: Ending,
    pub trials: Vec<Trial>,
    pub untried: u32,
}

impl Report {
    pub(super) fn without_trials(baseline: Checked, ending: Ending) -> Report {
        Report { baseline, ending, trials: Vec::new(), untried: 0 }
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

/// Runs in as many of `labs` at once as there is work for.
pub fn run(labs: &Labs, plan: Plan, progress: &(dyn Fn(Progress) + Sync)) -> Result<Report> {
    let (Plan { change, check, .. }, config) = (&plan, &labs.pool.config);
    let Selection { breaks, reserves, left_out } = selection::select(&plan, config.max_breaks);
    let files = files_under_test(&plan);
    let template = config.quick_check.as_ref().filter(|_| plan.quick);
    let quick_command = template.and_then(|template| quick::command(template, &files));
    let mut bench = Bench::open(labs, &change.commit, files, progress)?;
    bench.meter.expect(breaks.len() + if plan.confirm { 3 } else { 1 });

    // The full check comes first where it is due anyway, since it settles how runs are confined.
    let judged = plan.confirm.then(|| bench.judge(&change.base, check)).transpose()?;
    let first_green = match judged.map(green_or_report).transpose() {
        Ok(green) => green,
        Err(report) => return Ok(*report),
    };
    // A quick check that is red, or finds no tests, on the unbroken commit can tell nothing.
    let has_work = !plan.confirm || plan.findings || !breaks.is_empty() || !reserves.is_empty();
    let quick =
        quick_command.filter(|_| has_work).map(|command| bench.check(&command, "the quick check"));
    let quick = quick.transpose()?.filter(|checked| checked.green);
    let baseline = match first_green.or_else(|| quick.clone()) {
        Some(green) => green,
        None => match green_or_report(bench.judge(&change.base, check)?) {
            Ok(green) => green,
            Err(report) => return Ok(*report),
        },
    };
    let usual = quick.as_ref().unwrap_or(&baseline);

    let (mut roster, is_full) = (Roster::default(), quick.is_none());
    let first = roster.enter(&breaks);
    bench.widen(first.len(), &usual.run.command)?;
    let deadline = Instant::now() + config.verify_budget.0;
    try_each(&mut bench, first, usual, is_full, deadline)?;
    // If the tests cannot tell the old code from the new, it is no news that a part of it passes too.
    let whole = breaks.iter().find(|broken| broken.kind == BreakKind::Revert);
    if !(is_full && whole.and_then(|it| roster.outcome(it.patch())) == Some(Outcome::Survived)) {
        let is_unviable = |patch: &String| roster.outcome(patch) == Some(Outcome::Unviable);
        let is_needed = |reserve: &&Reserve| reserve.stand_ins.iter().all(is_unviable);
        let needed: Vec<_> = reserves.iter().filter(is_needed).map(|it| &it.revert).collect();
        try_each(&mut bench, roster.enter(needed), usual, is_full, deadline)?;
    }
    let Roster { mut attempts, rows, .. } = roster;
    let mut findings =
        if plan.findings { look_at_tests(&mut bench, &plan, usual)? } else { Vec::new() };

    let full;
    if quick.is_some() && attempts.iter().any(Attempt::went_unnoticed) {
        full = match plan.confirm {
            true => baseline.clone(),
            false => match green_or_report(bench.judge(&change.base, check)?) {
                Ok(green) => green,
                Err(report) => return Ok(*report),
            },
        };
        confirm::survivors(&mut bench, &mut attempts, &full)?;
    }
    let doubt = match plan.confirm && attempts.iter().any(|attempt| attempt.runs.is_some()) {
        true => confirm::catches(&mut bench, &mut attempts, usual)?,
        false => None,
    };

    let trial = |&(broken, row): &(&Break, usize)| {
        let Attempt { broken: tried, outcome, runs } = &attempts[row];
        let broken = if broken.opposite.is_some() { tried } else { broken };
        Some(broken.trial((*outcome)?, runs.as_ref().map(|(checked, _)| checked.run.clone())))
    };
    let mut trials: Vec<Trial> = rows.iter().filter_map(trial).collect();
    let untried = left_out + (rows.len() - trials.len()) as u32;
    trials.append(&mut findings);
    selection::make_distinct(trials.iter_mut().map(|trial| &mut trial.id));
    trials.sort_by(|a, b| (a.kind, &a.file, a.line).cmp(&(b.kind, &b.file, b.line)));
    let ending = doubt.map_or(Ending::Complete, Ending::Inconclusive);
    Ok(Report { baseline: baseline.clone(), ending, trials, untried })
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

/// The breaks that are to be tried. Those with the same patch share one attempt.
#[derive(Default)]
struct Roster<'a> {
    attempts: Vec<Attempt<'a>>,
    /// Each break, with the index of its attempt.
    rows: Vec<(&'a Break, usize)>,
    by_patch: HashMap<&'a str, usize>,
}

impl<'a> Roster<'a> {
    /// Gives the attempts that are new.
    fn enter(&mut self, breaks: impl IntoIterator<Item = &'a Break>) -> &mut [Attempt<'a>] {
        let known = self.attempts.len();
        for broken in breaks {
            let index = *self.by_patch.entry(broken.patch()).or_insert_with(|| {
                self.attempts.push(Attempt::untried(broken));
                self.attempts.len() - 1
            });
            self.rows.push((broken, index));
        }
        &mut self.attempts[known..]
    }

    fn outcome(&self, patch: &str) -> Option<Outcome> {
        self.attempts[*self.by_patch.get(patch)?].outcome
    }
}

/// A line with this many surviving mutants is plainly unguarded.
const ENOUGH_SURVIVORS: usize = 2;

/// Tries each break alone. Past the deadline, hunks and mutants stay untried; so do further
/// mutants of a line with enough survivors, if the check `is_full`.
fn try_each<'a>(
    bench: &mut Bench,
    attempts: &mut [Attempt<'a>],
    unbroken: &'a Checked,
    is_full: bool,
    deadline: Instant,
) -> Result<()> {
    let survivors = Mutex::new(Vec::new());
    let survivors = || survivors.lock().expect("no lab panics");
    let tried = bench.share(attempts, |station, &Attempt { broken, .. }| {
        let is_optional = matches!(broken.kind, BreakKind::Hunk | BreakKind::Mutant);
        let mut attempt = Attempt::untried(broken);
        let line = (broken.kind == BreakKind::Mutant).then_some((&broken.file, broken.line));
        let is_settled =
            survivors().iter().filter(|it| Some(**it) == line).count() >= ENOUGH_SURVIVORS;
        if is_settled || is_optional && Instant::now() > deadline {
            return Ok(attempt);
        }
        match broken.parses() {
            true => attempt.decide(station.try_break(broken, unbroken)?, unbroken),
            false => attempt.outcome = Some(Outcome::Unviable),
        }
        if let Some(mut opposite) = attempt.opposite() {
            opposite.decide(station.try_break(opposite.broken, unbroken)?, unbroken);
            if opposite.outcome == Some(Outcome::Caught) {
                return Ok(opposite);
            }
        }
        survivors().extend(line.filter(|_| is_full && attempt.outcome == Some(Outcome::Survived)));
        Ok(attempt)
    })?;
    attempts.iter_mut().zip(tried).for_each(|(attempt, tried)| *attempt = tried);
    Ok(())
}

fn look_at_tests(bench: &mut Bench, plan: &Plan, unbroken: &Checked) -> Result<Vec<Trial>> {
    let mut found = plan.change.findings(plan.check);
    let base_tests = Vec::from_iter(plan.change.base_tests(&unbroken.run.command));
    let weakened = bench.share(&base_tests, |station, base_tests| {
        Ok(findings::weakened(base_tests, station.try_break(base_tests, unbroken)?))
    })?;
    found.extend(weakened.into_iter().flatten());
    Ok(found)
}
