//! `verify`: takes the lease, breaks the submitted commit in the lab, and records what came of it.

use super::{
    Context,
    judge::Judged,
    red::{base_is_red, excerpt},
};
use crate::{
    board::{
        card::Card,
        config::Config,
        evidence::{BreakKind, Evidence},
        ids::{Oid, TaskId},
        note::{Note, Step},
        refusal::{Kind, Refusal},
        verdict::Finding,
    },
    mutation::{
        breaks::{Break, Supplied},
        change::Change,
        experiment::{self, Ending, Plan, Progress},
    },
};
use anyhow::Result;
use std::collections::HashSet;

#[derive(Debug, Default)]
pub struct Request {
    pub id: Option<TaskId>,
    pub breaks: Vec<Supplied>,
    /// How many labs work at once.
    pub jobs: usize,
}

pub fn verify(
    cx: &Context,
    request: &Request,
    progress: &(dyn Fn(Progress) + Sync),
) -> Result<Judged> {
    let config = cx.store.board()?.config()?;
    let mut id = request.id;
    if !request.breaks.is_empty() {
        // A break that does not apply is refused before the board changes.
        let card = cx.preview(|board, actor| board.lease(actor, id))?;
        given_breaks(cx, &config, &card, request)?;
        id = Some(card.id);
    }
    let card = cx.act(|board, actor| board.lease(actor, id))?;
    examine(cx, &config, &card, request, progress).inspect_err(|error| {
        // The error itself may quote a check's output, which stays off the board.
        let why = match Refusal::of(error).kind {
            Kind::Environment => "the environment failed",
            _ => "the run was refused",
        };
        cx.act(|board, actor| board.end_lease(actor, card.id, why)).ok();
    })
}

fn examine(
    cx: &Context,
    config: &Config,
    card: &Card,
    request: &Request,
    progress: &(dyn Fn(Progress) + Sync),
) -> Result<Judged> {
    let submission = card.submitted()?;
    let (commit, base) = (&submission.commit, &submission.base);
    let is_whole = card.verdict.is_none() || request.breaks.is_empty();
    let mut supplied = given_breaks(cx, config, card, request)?;
    if is_whole {
        supplied.extend(earlier_breaks(cx, config, card, commit)?);
    }
    let supplied = each_once(supplied);
    let (change, check) =
        (Change::between(&cx.git(), base, commit, config)?, cx.store.board()?.check_for(card)?);
    let plan = match is_whole {
        true => Plan::whole(&change, &check, card.kind),
        false => Plan::only_supplied(&change, &check),
    };
    let plan = Plan { supplied, quick: card.check.is_none(), ..plan };
    let report = cx.busy(|| experiment::run(&cx.labs(config, request.jobs)?, plan, progress))?;

    let evidence = Evidence::new(&cx.me, &report.baseline.run, &report.trials, report.untried);
    let output = matches!(report.ending, Ending::Red).then(|| excerpt(&report.baseline));
    let finding = match report.ending {
        Ending::BaseRed => return Err(base_is_red(&report.baseline)),
        Ending::Red => Finding::Red(format!("the check is red: {}", report.baseline.run.brief())),
        Ending::Inconclusive(why) => Finding::Inconclusive(why),
        Ending::Complete if is_whole => Finding::Evidence(evidence),
        Ending::Complete => Finding::MoreBreaks(evidence),
    };
    let note = Note {
        checks: vec![report.baseline.run],
        breaks: report.trials,
        untried: Some(report.untried),
        ..cx.note(Step::Verify, vec![card.id], commit, base)?
    };
    let (card, result) =
        cx.act_noted(note, |board, actor, blob| board.conclude(actor, card, &finding, blob))?;
    Ok(Judged { output, ..Judged::new(cx, Step::Verify, &card, result)? })
}

fn given_breaks(
    cx: &Context,
    config: &Config,
    card: &Card,
    request: &Request,
) -> Result<Vec<Break>> {
    let commit = &card.submitted()?.commit;
    request
        .breaks
        .iter()
        .map(|given| Break::supplied(&cx.git(), commit, config, BreakKind::Observer, given))
        .collect()
}

pub(super) fn each_once(mut breaks: Vec<Break>) -> Vec<Break> {
    let mut seen = HashSet::new();
    breaks.retain(|given| seen.insert(given.id.clone()));
    breaks
}

/// The executor's breaks if it has submitted `commit`, and every break that an observer ever tried on
/// the task: a rerun or rework must not shake one off. Those that no longer apply are left out.
pub(super) fn earlier_breaks(
    cx: &Context,
    config: &Config,
    card: &Card,
    commit: &Oid,
) -> Result<Vec<Break>> {
    let notes = cx.notes_of(card)?;
    let executors = notes
        .iter()
        .find(|note| note.step == Step::Submit)
        .filter(|note| note.commit == *commit)
        .into_iter()
        .flat_map(|note| &note.breaks);
    let executors = executors.filter(|trial| trial.kind == BreakKind::Executor);
    let observers = notes
        .iter()
        .flat_map(|note| &note.breaks)
        .filter(|trial| trial.kind == BreakKind::Observer);
    let again = executors.chain(observers).map(|trial| {
        Break::supplied(
            &cx.git(),
            commit,
            config,
            trial.kind,
            &Supplied::Patch(trial.patch.clone().into()),
        )
    });
    Ok(again.flatten().collect())
}
