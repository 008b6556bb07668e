//! `claim` takes a task, and `release` gives it back. The change is committed to the board first,
//! and the worktree is switched afterwards, so a claim that was interrupted can be run again.

use super::{
    Context,
    handover::require_clean,
    task::{Detail, Task},
};
use crate::{
    board::{
        Board,
        card::{State, task_of_branch},
        claiming::{Claim, Release},
        ids::TaskId,
        operation::Operation,
    },
    git::{Git, LocalChanges, refs::branch_ref},
    refuse,
};
use anyhow::{Context as _, Result};
use serde::Serialize;
use std::path::PathBuf;

#[derive(Debug, Serialize)]
pub struct Claimed {
    #[serde(flatten)]
    pub detail: Detail,
    pub worktree: PathBuf,
}

/// Claims the task, or with no id the next one for this session, and checks out its branch.
pub fn claim(cx: &Context, id: Option<TaskId>) -> Result<Claimed> {
    if cx.store.remote().link()?.is_some() && needs_more_than_the_board(cx)? {
        cx.store.remote().refresh()?;
    }
    cx.store.remote().retry_after_fetch(|| cx.preview(Claim { id }))?;
    let tree = cx.worktrees().own()?;
    tree.wait_and_recover();
    let (current, unsaved) = (tree.branch()?, tree.unsaved()?);
    let card = cx.act_with(|board| {
        let card = cx.inspect_board(board, |board, actor| Claim { id }.apply(board, actor))?;
        if card.branch() != current {
            require_clean(&tree, &unsaved)?;
        }
        Ok(Claim { id: Some(card.id) })
    })?;
    // Read after the claim, so that the landed tip includes every task that this one waited for.
    let board = cx.store.board()?;
    let ready = || {
        cx.handover().check_out(&board, &tree, &card)?;
        let pool = cx.worktrees().pool(&cx.me, &*board.config()?);
        if card.branch() != current {
            // A switch leaves submodules where they were, and the tree would look changed.
            pool.update_submodules(&tree, LocalChanges::Keep)?;
        }
        pool.provision(&tree)
    };
    ready().with_context(|| {
        format!(
            "task {0} is yours, but the tree is not ready (`git artel claim {0}` resumes)",
            card.id
        )
    })?;
    if let Some(finished) = current.filter(|current| Some(current) != card.branch().as_ref()) {
        forget_if_merged(&board, &tree, &finished);
    }
    Ok(Claimed { detail: cx.tasks().detail(&card)?, worktree: tree.dir().into() })
}

/// Whether to fetch before claiming on a shared board. A successful push proves only that our board
/// was the newest. A coordinator's claim also depends on the executors' beats, and commits that
/// look unpushed may have been pushed since the last fetch.
fn needs_more_than_the_board(cx: &Context) -> Result<bool> {
    let board = cx.store.board()?;
    Ok(board.crew()?.coordinates(&cx.me) || cx.target().status(&board)?.unpushed)
}

/// Deletes the branch of a merged task, unless it has moved on from the commit that landed.
fn forget_if_merged(board: &Board, tree: &Git, branch: &str) {
    let card = task_of_branch(branch).and_then(|id| board.card(id).ok());
    if let Some(work) = card.filter(|card| card.state == State::Merged).and_then(|card| card.work) {
        tree.with_intent(&[&branch_ref(branch)], || tree.delete_branch(branch, &work.commit)).ok();
    }
}

/// Gives a task back, and saves its work for the next holder. With no id, it releases the task that
/// the session works on, or else the one that it has to rework.
pub fn release(cx: &Context, id: Option<TaskId>) -> Result<Task> {
    let me = &cx.me;
    let Some(id) = id.or(cx.store.board()?.queues().own_work(me)?.map(|card| card.id)) else {
        refuse!(
            Nothing,
            "{me} is not working on a task",
            "to release another, name it: git artel release ID"
        );
    };
    Ok((&cx.handover().act_keeping_work(id, |work| Ok(Release { id, work }))?).into())
}
