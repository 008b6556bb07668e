//! `undo` reverts a task that has landed. The revert passes the gate and needs no verification. As in
//! a merge, the board records it first, and the target follows.

use super::{
    Context, claim,
    failed_check::excerpt,
    merge::{self, commits::Joined, stack::Stack},
    target::Target,
    task::Task,
};
use crate::{
    board::{
        Board,
        card::Card,
        checks::gate_for,
        ids::{Oid, TaskId, listed},
        note::Step,
        reopening::{Undo, coming_after, undoable},
    },
    git::history::Merge,
    mutation::runs::gate::Gate,
    process::lock::Lock,
    refuse,
};
use anyhow::Result;
use serde::Serialize;
use std::collections::HashSet;

#[derive(Debug, Serialize)]
pub struct Undone {
    #[serde(flatten)]
    pub task: Task,
    pub revert: Option<Oid>,
    /// The tasks that come after it. Those that have landed stay, and the others wait for it again.
    pub dependents: Vec<Task>,
    pub target: Target,
}

pub fn undo(cx: &Context, id: TaskId, reason: &str) -> Result<Undone> {
    cx.require_owner("undo a task")?;
    let _merging = Lock::take(&merge::lock_path(cx))?;
    // A run that was killed after the board had recorded it has only the target left to move.
    while !cx.store.board()?.card(id)?.undone {
        try_to_undo(cx, id, reason)?;
    }
    let (mut target, board) = (cx.target().follow()?, cx.store.board()?);
    target.not_pushed = cx.target().push();
    let card = board.card(id)?;
    Ok(Undone {
        task: Task::from(&card),
        revert: card.on_target.last().cloned(),
        dependents: coming_after(&board, id)?.iter().map(Task::from).collect(),
        target,
    })
}

/// Changes nothing if the board or the target moves while the gate runs.
fn try_to_undo(cx: &Context, id: TaskId, reason: &str) -> Result<()> {
    let card = cx.inspect(|board, actor| undoable(board, actor, id, reason))?;
    let mut stack = Stack::start(cx)?;
    let revert = revert(cx, &stack, &card, reason)?;
    stack.push(id, Joined { tip: revert.clone(), commits: vec![revert] });
    let checks =
        match cx.health().run_gate(&stack.tip, &stack.base, &gate_for(&stack.board, &[])?)? {
            Gate::Green(checks) => checks,
            Gate::Red(red) | Gate::BaseRed(red, _) => {
                let (output, step) = (excerpt(&red), next_step(cx, &stack.board, &card, &[])?);
                refuse!(
                    Failed,
                    "the gate is red without task {id}, so nothing was changed: {output}",
                    "{step}"
                )
            }
        };
    if !stack.target_only_grew(cx)? {
        return Ok(());
    }
    // `Undo` takes these from their holders, and cannot save what they have not submitted.
    for later in coming_after(&cx.store.board()?, id)?.iter().filter(|it| it.state.is_in_hand()) {
        claim::release(cx, Some(later.id))?;
    }
    let landing = &stack.prepare(cx, Step::Undo, &checks, "")?;
    if cx.act(Undo { id, reason, landing })?.is_some() {
        cx.health().after_gate(&checks);
    }
    Ok(())
}

/// A commit on the stack's base that takes the task's change out.
fn revert(cx: &Context, stack: &Stack, card: &Card, reason: &str) -> Result<Oid> {
    let (id, base, branch) = (card.id, &stack.base, &stack.target.branch);
    let in_effect = card.landings().into_iter().filter(|landing| !landing.reverted);
    let changes = Vec::from_iter(in_effect.map(|landing| (landing.base, landing.commit)));
    let tree = match cx.store.repo.revert_changes(&changes, base)? {
        Merge::Tree(tree) => tree,
        Merge::Conflict(files) => {
            let (step, files) = (next_step(cx, &stack.board, card, &files)?, listed(&files));
            refuse!(
                Failed,
                "the revert of task {id} conflicts in {files}, so nothing was changed",
                "{step}"
            )
        }
    };
    if tree == cx.store.repo.commit(base)?.tree {
        refuse!(
            Nothing,
            "{branch} no longer has the change of task {id}",
            "to have it done again: git artel add TITLE --again"
        );
    }
    let message = cx.committer().convention(base)?.revert(card, reason);
    cx.committer().commit(tree, vec![base.clone()], message, None)
}

/// What to do when later work stands in the way. It names the landed tasks that come after `card`, or
/// that have changed one of `files` since.
fn next_step(cx: &Context, board: &Board, card: &Card, files: &[String]) -> Result<String> {
    let since = cx.tasks().commits_on_target(card)?;
    let since = cx
        .git()
        .commits_since(&board.ledger()?.landed, since.iter().filter(|it| cx.store.repo.has(it)))?;
    let since = HashSet::<Oid>::from_iter(since);
    let mut later = Vec::new();
    for other in cx.tasks().ever_landed(board)?.iter().filter(|other| other.has_landed()) {
        let shares_a_file = other.submitted()?.files.iter().any(|file| files.contains(file));
        let is_later = || {
            let commits = cx.tasks().commits_on_target(other)?;
            anyhow::Ok(commits.iter().any(|commit| since.contains(commit)))
        };
        if other.after.contains(&card.id) || (shares_a_file && is_later()?) {
            later.push(other.id);
        }
    }
    let by_task = format!("have the crew do it: git artel add 'Take out task {}'", card.id);
    Ok(match listed(later).as_str() {
        "" => by_task,
        later => format!("task {later} builds on it: undo that first, or {by_task}"),
    })
}
