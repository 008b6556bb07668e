//! `merge` lands verified tasks. It stacks their commits on the base (where new work starts), and
//! runs the gate (the last test run) on the exact tree that would land. It then records the merge
//! on the board, and only after that moves the target branch.

pub(super) mod commits;
pub(super) mod merger;
pub(super) mod message;
pub(super) mod stack;

pub use merger::RedGate;

use super::{
    Context,
    discuss::held_tasks::catch_up_verified,
    late_commits::report_if_left_behind,
    setbacks,
    target::Target,
    task::{Detail, Task},
};
use crate::{
    board::{
        actor::Power,
        card::State,
        ids::{Oid, TaskId},
        order::Registries,
        refusal::{Kind, Refusal},
    },
    git::Git,
    process::lock::Lock,
    ring::{action::Action, setbacks::JobKey},
};
use anyhow::Result;
use merger::Merger;
use serde::Serialize;
use std::{collections::BTreeSet, path::PathBuf};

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
    /// The tests that fail on what landed, as they did on the base.
    pub known_failures: BTreeSet<String>,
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
    catch_up_verified(cx, &cx.require(Power::Coordinate, "merge")?)?;
    cx.heartbeat().during(|| {
        let _merging = Lock::take(&lock_path(cx))?;
        let before = cx.target().status(&cx.store.board()?)?;
        let mut merger = Merger::new(cx, registries);
        merger.run(id).inspect_err(|error| record_setback(cx, id, error))?;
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
            if tree.advance(None, landed).is_err() && has_landed_as_copy(cx, &tree, landed) {
                tree.reset_to(None, landed).ok();
            }
        }
        let mut moved_on = Vec::new();
        for card in &merger.merged {
            moved_on.extend(report_if_left_behind(cx, &board, card)?.then_some(card.id));
        }
        Ok(Merged {
            named: id.map(|id| cx.tasks().detail(&board.card(id)?)).transpose()?,
            merged: merger.merged.iter().map(Task::from).collect(),
            rework: merger
                .rework
                .iter()
                .map(|card| cx.tasks().detail(card))
                .collect::<Result<_>>()?,
            moved_on,
            known_failures: merger.known_failures,
            red: merger.red,
            target,
        })
    })
}

/// Whether the commits that a worktree is on have landed by a squash or a rebase.
fn has_landed_as_copy(cx: &Context, tree: &Git, landed: &Oid) -> bool {
    tree.commit("HEAD").and_then(|head| cx.store.repo.is_carried_by(&head, landed)).unwrap_or(false)
}

/// Counts a failed merge against the task that was named, or else against the first in the queue.
fn record_setback(cx: &Context, id: Option<TaskId>, error: &anyhow::Error) {
    let card = cx.store.board().and_then(|board| match id {
        Some(id) => board.card(id).map(Some),
        None => Ok(board.queues().to_merge()?.into_iter().next()),
    });
    // A refusal to merge what is not verified, or is held by a second opinion, is no failure of a job.
    if let Ok(Some(card)) = card
        && card.state == State::Verified
        && card.opinions.is_empty()
    {
        setbacks::record_error(cx, JobKey::of(Action::Merge, Some(&card)), error);
    }
}
