//! `probe`: a verification's breaks on any commits, with no board and no trace in the repository.

use super::Context;
use crate::{
    board::{
        config::Config,
        evidence::{BreakKind, Evidence, Outcome, Trial},
        ids::Oid,
    },
    git::Git,
    mutation::{
        breaks::{Break, Supplied},
        change::Change,
        experiment::{self, Ending, Plan, Progress, Report},
    },
    refuse,
    worktree::scratch::Scratch,
};
use anyhow::Result;
use serde::Serialize;

pub struct Request<'a> {
    /// `A..B`, or one commit.
    pub range: &'a str,
    pub check: &'a str,
    pub config: Config,
    pub breaks: Vec<Supplied>,
    /// The change keeps behaviour, so undoing it is no break.
    pub is_refactor: bool,
    /// How many labs work at once.
    pub jobs: usize,
}

#[derive(Serialize)]
pub struct Probed {
    pub base: Oid,
    pub commit: Oid,
    #[serde(flatten)]
    pub evidence: Evidence,
    /// With their patches.
    pub survivors: Vec<Trial>,
    /// How the check showed itself flaky, if it did.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub inconclusive: Option<String>,
}

pub fn probe(
    cx: &Context,
    request: Request,
    progress: &(dyn Fn(Progress) + Sync),
) -> Result<Probed> {
    let Request { range, check, config, breaks, is_refactor, jobs } = request;
    let git = &cx.git();
    let (base, commit) = ends(git, range)?;
    let change = Change::between(git, &base, &commit, &config)?;
    let supply = |given| Break::supplied(git, &commit, &config, BreakKind::Observer, given);
    let plan = Plan {
        change: &change,
        check,
        supplied: breaks.iter().map(supply).collect::<Result<_>>()?,
        revert: !is_refactor,
        hunks: !is_refactor,
        mutants: true,
        findings: true,
        quick: true,
        confirm: true,
    };
    let scratch = Scratch::new(git, &commit, config, cx.sandbox()?, jobs)?;
    let report = experiment::run(&scratch.labs, plan, progress)?;
    let (command, tail, at) = (&report.baseline.run.command, &report.baseline.tail, commit.short());
    let inconclusive = match report.ending {
        Ending::Complete => None,
        Ending::Inconclusive(why) => Some(why),
        Ending::Red if report.baseline.found_no_tests() => refuse!(
            Failed,
            "`{command}` ran no tests on {at}:\n{tail}",
            "give a command that runs them: --check CMD"
        ),
        Ending::Red => refuse!(
            Failed,
            "`{command}` is red on {at}, before any break:\n{tail}",
            "commit a fix; uncommitted changes are not probed"
        ),
        Ending::BaseRed => refuse!(
            Environment,
            "`{command}` is red on {at} and on its base:\n{tail}",
            "it runs at the root of a fresh checkout; prepare that with --setup CMD or --build CMD"
        ),
    };
    let Report { baseline, mut trials, untried, .. } = report;
    let evidence = Evidence::new(&scratch.labs.pool.session, &baseline.run, &trials, untried);
    trials.retain(|trial| trial.outcome == Outcome::Survived);
    Ok(Probed { base, commit, evidence, survivors: trials, inconclusive })
}

/// The base and the tip of a range. As for a task, the base is where the two sides forked.
fn ends(git: &Git, range: &str) -> Result<(Oid, Oid)> {
    let Some((from, to)) = range.split_once("...").or_else(|| range.split_once("..")) else {
        let commit = git.commit(range.strip_suffix("^!").unwrap_or(range))?;
        let Some(parent) = git.find_commit(&format!("{commit}^"))? else {
            refuse!(
                Usage,
                "{range} has no parent to compare it with",
                "name a later commit, or in a shallow clone run: git fetch --deepen=1"
            );
        };
        return Ok((parent, commit));
    };
    let side = |name: &str| git.commit(if name.is_empty() { "HEAD" } else { name });
    let commit = side(to)?;
    match git.merge_base(&side(from)?, &commit)? {
        Some(base) if base == commit => refuse!(
            Nothing,
            "{range} holds no commits",
            "put the older end first, as in main..HEAD"
        ),
        Some(base) => Ok((base, commit)),
        None => refuse!(
            Usage,
            "the ends of {range} share no history",
            "name a range such as main..HEAD; in a shallow clone run: git fetch --unshallow"
        ),
    }
}
