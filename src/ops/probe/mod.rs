//! `probe` tries the breaks that `verify` would on any range of commits. It needs no board, and
//! records nothing.

mod subject;

use super::{
    Context,
    failed_check::cause,
    sandbox_settings::sandbox,
    verify::{deduplicate, earlier_breaks},
};
use crate::{
    board::{
        card::TaskKind,
        evidence::{BreakKind, Evidence, Trial},
        ids::{Oid, TaskId},
    },
    mutation::{
        breaks::{Break, Supplied},
        change::Change,
        experiment::{self, Ending, ExperimentSpec, Progress, Report},
        region::Region,
    },
    refuse,
    worktree::scratch::Scratch,
};
use anyhow::Result;
use serde::Serialize;
use subject::Subject;

pub struct Request<'a> {
    /// `A..B`, or one commit.
    pub range: Option<&'a str>,
    pub check: Option<&'a str>,
    /// Keys of settings, each with the words that override it.
    pub settings: Vec<(&'a str, &'a [String])>,
    pub breaks: Vec<Supplied>,
    /// The change keeps behaviour, so undoing it is no break.
    pub is_refactor: bool,
    /// How many labs work at once, if the user has said.
    pub jobs: Option<usize>,
    /// Whether to take the cold path, and run the whole check for each break.
    pub is_cold: bool,
}

#[derive(Serialize)]
pub struct Probed {
    pub base: Oid,
    pub commit: Oid,
    pub check: String,
    /// The task whose settings and waivers were used.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub task: Option<TaskId>,
    #[serde(flatten)]
    pub evidence: Evidence,
    /// The survivors that are not waived, with their patches.
    pub survivors: Vec<Trial>,
    /// The tests that were set aside, since they fail on the base too.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub known_failures: Vec<String>,
    /// The tests that failed, and then passed on the same code.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub flaky: Vec<String>,
    /// How the check proved flaky, if it did.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub inconclusive: Option<String>,
    /// One for each of the evidence's rows.
    #[serde(skip)]
    pub trials: Vec<Trial>,
    #[serde(skip)]
    pub kind: TaskKind,
    /// Whether the check came from the board or a manifest, rather than from `--check`.
    #[serde(skip)]
    pub is_check_found: bool,
}

pub fn probe(
    cx: &Context,
    request: Request,
    progress: &(dyn Fn(Progress) + Sync),
) -> Result<Probed> {
    let Subject { base, commit, check, mut config, task } =
        Subject::find(cx, request.range, request.check)?;
    request.settings.iter().try_for_each(|(key, words)| config.set(key, words))?;
    let git = &cx.git();
    let change = Change::between(git, &base, &commit, &config)?;
    let supply = |given| Break::supplied(git, &commit, &config, BreakKind::Observer, given);
    let mut supplied: Vec<Break> = request.breaks.iter().map(supply).collect::<Result<_>>()?;
    if let Some(card) = &task {
        supplied = deduplicate([supplied, earlier_breaks(cx, &config, card, &commit)?].concat());
    }
    let kind = match &task {
        _ if request.is_refactor => TaskKind::Refactor,
        Some(card) => card.kind,
        None => TaskKind::Feature,
    };
    let (id, is_cold) = (task.as_ref().map(|card| card.id), request.is_cold);
    let spec = ExperimentSpec {
        supplied,
        task: id,
        is_cold,
        ..ExperimentSpec::whole(&change, &check, kind)
    };
    // A session on a task uses its own labs, whose builds are warm, and beats meanwhile.
    let (mut report, by) = if task.is_some() && !cx.me.is_owner() {
        let labs = cx.worktrees().labs(&config, request.jobs)?;
        (cx.heartbeat().during(|| experiment::run(&labs, spec, progress))?, labs.pool.session)
    } else {
        let scratch = Scratch::new(git, &commit, config, sandbox(cx)?, request.jobs)?;
        (experiment::run(&scratch.labs, spec, progress)?, scratch.labs.pool.session.clone())
    };
    let inconclusive = flakiness(&report, &commit)?;
    if task.is_none() {
        // Without a task, a supplied break counts even if it lies outside the change.
        report.trials.iter_mut().for_each(|trial| trial.off_task = false);
    }
    let (mut evidence, trials) = (report.evidence(&by).line_by_line(), report.trials);
    task.iter().for_each(|card| card.apply_waivers(&mut evidence));
    let blocking =
        trials.iter().zip(&evidence.breaks).filter(|(_, row)| row.survived() && !row.waived);
    Ok(Probed {
        survivors: blocking.map(|(trial, _)| trial.clone()).collect(),
        task: task.map(|card| card.id),
        known_failures: report.baseline.run.known_failures,
        flaky: report.baseline.run.flaky,
        is_check_found: request.check.is_none(),
        base,
        commit,
        check,
        evidence,
        inconclusive,
        trials,
        kind,
    })
}

impl Probed {
    /// Where each of the trials lies in its file.
    pub fn regions(&self, cx: &Context) -> Result<Vec<Region>> {
        self.trials.iter().map(|trial| Region::of(&cx.git(), &self.commit, trial)).collect()
    }
}

/// How the check proved flaky, if it did. It is an error if the check is red before any break.
fn flakiness(report: &Report, commit: &Oid) -> Result<Option<String>> {
    let (command, tail, at) = (&report.baseline.run.command, &report.baseline.tail, commit.short());
    let cause = cause(&report.baseline.run);
    match &report.ending {
        Ending::Complete => Ok(None),
        Ending::Inconclusive(why) => Ok(Some(why.clone())),
        Ending::Red if report.baseline.found_no_tests() => refuse!(
            Failed,
            "`{command}` ran no tests on {at}:\n{tail}",
            "give a command that runs them: --check CMD"
        ),
        Ending::Red => refuse!(
            Failed,
            "`{command}` is red on {at}, before any break: {cause}\n{tail}",
            "commit a fix; uncommitted changes are not probed"
        ),
        Ending::BaseRed(why) => refuse!(
            Environment,
            "`{command}` is red on {at} and on its base, where {why}:\n{tail}",
            "if your tests run with another command, give it as --check CMD; it runs at the root of a fresh checkout, which --setup CMD or --build CMD can prepare"
        ),
    }
}
