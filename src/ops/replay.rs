//! `verify --replay` runs the breaks (deliberate faults) recorded in a commit's notes again, and
//! reports those with a different outcome. It changes no verdict.

use super::{Context, failed_check::excerpt};
use crate::{
    board::{
        evidence::{Evidence, Outcome, Trial},
        ids::{BreakId, Oid, listed},
        note::{Note, Step},
    },
    mutation::{
        experiment::{self, Ending, Progress},
        runs::blame::Subject,
    },
    refuse,
};
use anyhow::Result;
use serde::Serialize;
use std::collections::HashSet;

#[derive(Serialize)]
pub struct Replayed {
    pub commit: Oid,
    #[serde(flatten)]
    pub evidence: Evidence,
    pub differences: Vec<Difference>,
}

/// A break that did not come out as the note says.
#[derive(Serialize)]
pub struct Difference {
    pub id: BreakId,
    pub file: String,
    pub line: u32,
    pub recorded: Outcome,
    pub now: Outcome,
}

pub fn replay(
    cx: &Context,
    revision: &str,
    jobs: Option<usize>,
    progress: &(dyn Fn(Progress) + Sync),
) -> Result<Replayed> {
    let commit = verified_commit(cx, cx.git().commit(revision)?)?;
    let (at, notes) = (commit.short(), cx.store.notes().on(&commit)?);
    let latest = |step| notes.iter().rfind(|note| note.step == step && !note.checks.is_empty());
    let Some(last) = latest(Step::Verify).or_else(|| latest(Step::Submit)) else {
        refuse!(
            Usage,
            "no note on {at} records an experiment",
            "name a task's own commit, as `git artel show ID` prints it"
        );
    };
    let recorded = recorded_breaks(&notes, last.step);
    let config = cx.store.board()?.config()?;
    let (labs, check) = (cx.worktrees().labs(&config, jobs)?, &last.checks[0].command);
    let base = if cx.store.repo.has(&last.base) { &last.base } else { &commit };
    let subject = Subject { commit: &commit, base, flaked_before: &last.checks[0].flaky };
    let report =
        cx.heartbeat().during(|| experiment::replay(&labs, subject, check, &recorded, progress))?;
    if let Ending::Inconclusive(why) = &report.ending {
        refuse!(Failed, "the replay is inconclusive: {why}", "run the replay again");
    }
    if report.ending != Ending::Complete {
        let output = excerpt(&report.baseline);
        refuse!(
            Failed,
            "the check is red on {at}, before any break:\n{output}",
            "compare it with the note: git log -1 --notes='artel/*' {at}"
        );
    }

    let mut evidence =
        Evidence::new(&cx.me, &report.baseline.run, &report.trials, last.untried.unwrap_or(0));
    evidence.apply(&Vec::from_iter(notes.iter().flat_map(|note| note.waivers.clone())));
    let differs = |(then, now): (Trial, Trial)| {
        let Trial { id, file, line, outcome: recorded, .. } = then;
        (recorded != now.outcome).then_some(Difference {
            id,
            file,
            line,
            recorded,
            now: now.outcome,
        })
    };
    let differences = recorded.into_iter().zip(report.trials).filter_map(differs).collect();
    Ok(Replayed { commit, evidence, differences })
}

/// The commit whose verification stands behind `commit`. That is another one if `commit` was made by
/// a squash or a rebase.
fn verified_commit(cx: &Context, commit: Oid) -> Result<Oid> {
    if cx.store.notes().on(&commit)?.iter().any(|note| note.step == Step::Submit) {
        return Ok(commit);
    }
    let mut cards = cx.tasks().ever_landed(&cx.store.board()?)?;
    cards.retain(|card| card.on_target.contains(&commit));
    let mut own =
        Vec::from_iter(cards.iter().filter_map(|card| Some(card.landings().pop()?.commit)));
    if own.len() > 1 {
        let (at, tasks) = (commit.short(), listed(cards.iter().map(|card| card.id)));
        let own = listed(own.iter().map(Oid::short));
        refuse!(Usage, "{at} holds the tasks {tasks}", "name the commit of one: {own}");
    }
    Ok(own.pop().unwrap_or(commit))
}

/// The latest trial of each break that was not withdrawn. All the notes are read, since a run that
/// adds to a verdict records only its new trials.
fn recorded_breaks(notes: &[Note], step: Step) -> Vec<Trial> {
    let (mut seen, mut breaks) = (HashSet::new(), Vec::new());
    for note in notes.iter().rev().filter(|note| note.step == step) {
        seen.extend(&note.withdrawn);
        breaks.extend(note.breaks.iter().filter(|trial| seen.insert(&trial.id)).cloned());
    }
    breaks
}
