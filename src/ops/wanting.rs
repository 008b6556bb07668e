//! What follows when a task is refused files that another holds: the request goes on its card, and the
//! caller is told what to do meanwhile. The rule is in `board::wanting`.

use super::Context;
use crate::board::{
    card::{Card, State},
    ids::{TaskId, listed},
    operation::Operation,
    refusal::{Kind, Refusal},
    scope::Glob,
    wanting::{WantFiles, Wanted},
};
use anyhow::{Error, Result};

/// Takes any error of an attempt to give task `id` these files, and returns the error to fail with. If
/// they were refused because other tasks hold them, it first records that the task wants them.
pub(super) fn want_if_held(cx: &Context, id: TaskId, globs: &[Glob], error: Error) -> Error {
    let refusal = Refusal::of(&error);
    if refusal.kind != Kind::Held {
        return error;
    }
    match want(cx, id, globs) {
        Ok(Some((outcome, hint))) => {
            Kind::Held.because(format!("{}; {outcome}", refusal.message), hint)
        }
        Ok(None) => error,
        Err(cause) => {
            tracing::warn!("it is not recorded that task {id} waits for files: {cause:#}");
            error
        }
    }
}

/// Applies the rule, and returns what came of it and the next step. `None` if the task does not wait.
fn want(cx: &Context, id: TaskId, globs: &[Glob]) -> Result<Option<(String, String)>> {
    let request = |work| WantFiles { id, globs, work };
    // Work is saved only for a task that is about to give way, since a pin is never taken back.
    let wanted = match cx.preview(request(None)) {
        Ok(Wanted::Waits(holders)) if holders.is_empty() => return Ok(None),
        Err(error) if error.is::<Refusal>() => return Ok(None),
        Err(error) => return Err(error),
        Ok(Wanted::GaveWay(_)) => cx.handover().act_keeping_work(id, |work| Ok(request(work)))?,
        Ok(_) => cx.act_with(|board| {
            let now = cx.inspect_board(board, |board, actor| request(None).apply(board, actor))?;
            anyhow::ensure!(!matches!(now, Wanted::GaveWay(_)), "the board has just changed");
            Ok(request(None))
        })?,
    };
    let board = cx.store.board()?;
    let card = board.card(id)?;
    Ok(Some(match wanted {
        Wanted::Waits(holders) if holders.is_empty() => return Ok(None),
        Wanted::Waits(holders) => {
            let holders: Vec<Card> =
                holders.iter().map(|id| board.card(*id)).collect::<Result<_>>()?;
            waits(cx, &card, &holders)
        }
        Wanted::GaveWay(others) => {
            cx.saved_files().allow_clearing(&card)?;
            let others = listed(others);
            (
                format!("it is in a circle of waits with task {others}, so task {id} has given way: it is open again, with these files in its scope"),
                "its commits and uncommitted files are saved for whoever claims it once the files are free; take other work: git artel claim".into(),
            )
        }
        Wanted::Stuck(circle) => {
            let circle = listed(circle);
            let outcome = format!(
                "task {circle} cannot land before task {id} does, so they would wait for each other for ever"
            );
            let hint = match board.crew()?.may_coordinate(&cx.me) {
                true => "see how to end that: git artel next".into(),
                false => format!("the coordinator is given that to settle; {MEANWHILE}"),
            };
            (outcome, hint)
        }
    }))
}

const MEANWHILE: &str = "meanwhile commit what you have, and take other work: git artel claim";

/// The state of each task that `card` waits for, and what the caller can do until then.
fn waits(cx: &Context, card: &Card, holders: &[Card]) -> (String, String) {
    let id = card.id;
    let state = |other: &Card| {
        let state = if other.state == State::Rework { "in rework" } else { other.state.into_str() };
        let whose = if other.is_held_by(&cx.me) { "your own " } else { "" };
        format!("{whose}task {} ({state})", other.id)
    };
    let outcome = format!("task {id} now waits for {}", listed(holders.iter().map(state)));
    let then = format!("`git artel next` gives task {id} back once the files are free");
    let own = holders.iter().find(|other| other.is_held_by(&cx.me) && other.state.is_in_hand());
    let hint = match own {
        _ if !card.is_held_by(&cx.me) => {
            format!("{then}; its holder may take other work meanwhile")
        }
        Some(own) => format!(
            "{then}; commit what you have, and finish the other first: git artel claim {}",
            own.id
        ),
        None => format!("{then}; {MEANWHILE}"),
    };
    (outcome, hint)
}
