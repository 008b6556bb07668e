//! `merge` lands verified tasks. It stacks their commits on the base (where new work starts), and
//! runs the gate (the last test run) on the exact tree that would land. It then records the merge
//! on the board, and only after that moves the target branch.

mod merger;
pub(super) mod stack;

pub use merger::RedGate;

use super::{
    Context,
    target::Target,
    task::{Detail, Task},
};
use crate::{
    board::{
        actor::Power,
        card::{Card, State},
        ids::TaskId,
        order::Registries,
        refusal::{Kind, Refusal},
    },
    git::refs::branch_ref,
    process::lock::Lock,
};
use anyhow::Result;
use merger::Merger;
use serde::Serialize;
use std::path::PathBuf;

#[derive(Debug, Serialize)]
pub struct Merged {
    /// The task whose id was given, if any.
    #[serde(flatten)]
    pub named: Option<Detail>,
    pub merged: Vec<Task>,
    pub rework: Vec<Detail>,
    pub red: Vec<RedGate>,
    /// Merged tasks whose branches have commits that were not verified, and did not land.
    pub moved_on: Vec<TaskId>,
    pub target: Target,
}

/// The lock that is held while a merge runs in this clone. Whatever else moves the target takes it
/// too.
pub(super) fn lock_path(cx: &Context) -> PathBuf {
    cx.store.local().join("locks/merge")
}

/// Lands one task, or with no id all that are verified. With no id and `Registries::Granted`, it
/// lands the caller's own commit to registry files instead.
pub fn merge(cx: &Context, id: Option<TaskId>, registries: Registries) -> Result<Merged> {
    cx.require(Power::Coordinate, "merge")?;
    cx.heartbeat().during(|| {
        let _merging = Lock::take(&lock_path(cx))?;
        let before = cx.target().status(&cx.store.board()?)?;
        let mut merger = Merger::new(cx, registries);
        merger.run(id)?;
        let (mut target, board) = (cx.target().follow()?, cx.store.board()?);
        target.not_pushed = cx.target().push();
        if id.is_none()
            && merger.rework.is_empty()
            && (&target.tip, &target.landed) == (&before.tip, &before.landed)
            && target.blocked_by.is_none()
        {
            // If a verified task cannot land yet, report why.
            let stuck = board.in_state(State::Verified)?.first().and_then(|card| {
                board.order().mergeable(card.id, Registries::NotGranted, &[]).err()
            });
            return Err(match stuck.and_then(|error| error.downcast::<Refusal>().ok()) {
                Some(why) => Kind::Nothing.because(format!("nothing can merge: {why}"), why.hint),
                None => Kind::Nothing.because(
                    "no verified task waits to merge",
                    "see what is under way: git artel status",
                ),
            });
        }
        if let (false, Some(landed), Ok(tree)) =
            (cx.me.is_owner(), &target.landed, cx.worktrees().own())
            && tree.branch()?.is_none()
        {
            // Bring the coordinator's worktree up to date, since it plans from there. If its own
            // edits or commits are in the way, leave it.
            cx.removed().drop_from_tree(&target, &tree, None).ok();
            tree.advance(None, landed).ok();
        }
        let has_moved = |card: &&Card| {
            let tip = card
                .branch()
                .and_then(|branch| cx.store.repo.tip(&branch_ref(&branch)).ok().flatten());
            tip.is_some_and(|tip| card.work.as_ref().is_some_and(|work| work.commit != tip))
        };
        Ok(Merged {
            named: id.map(|id| cx.tasks().detail(&board.card(id)?)).transpose()?,
            merged: merger.merged.iter().map(Task::from).collect(),
            rework: merger
                .rework
                .iter()
                .map(|card| cx.tasks().detail(card))
                .collect::<Result<_>>()?,
            moved_on: merger.merged.iter().filter(has_moved).map(|card| card.id).collect(),
            red: merger.red,
            target,
        })
    })
}
