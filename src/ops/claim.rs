//! `claim` takes a task, and `release` gives it back. The change is committed to the board first,
//! and the worktree is switched afterwards, so a claim that was interrupted can be run again.

use super::{
    Context,
    handover::{awaits_restart, require_clean},
    task::{Detail, Task},
    task_branches::{is_branch_of, require_room_for_branches},
};
use crate::{
    board::{
        Board,
        card::{Card, State, task_of_branch},
        claiming::{Claim, Release},
        ids::{TaskId, listed},
        lock_files::is_lock_file,
        operation::Operation,
        scope::{Glob, Matcher},
    },
    git::{Git, LocalChanges},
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
    let wanted = cx.store.remote().retry_after_fetch(|| cx.preview(Claim { id }))?;
    require_room_for_branches(cx, Some(wanted.id))?;
    let tree = cx.worktrees().own()?;
    tree.wait_and_recover();
    let (current, mut unsaved) = (tree.branch()?, tree.unsaved()?);
    let is_here = |card: &Card| is_branch_of(card, current.as_deref());
    if !unsaved.is_empty()
        && !is_here(&cx.preview(Claim { id })?)
        && cx.saved_files().clear_if_allowed(&tree)?
    {
        unsaved = tree.unsaved()?;
    }
    let card = cx.act_with(|board| {
        let card = cx.inspect_board(board, |board, actor| Claim { id }.apply(board, actor))?;
        if !is_here(&card) {
            require_committed(cx, board, current.as_deref(), &unsaved)?;
            require_clean(&tree, &unsaved)?;
        }
        Ok(Claim { id: Some(card.id) })
    })?;
    // Read after the claim, so that the landed tip includes every task that this one waited for.
    let board = cx.store.board()?;
    let switches = !is_here(&card) || awaits_restart(cx, &card);
    let ready = || {
        let pool = cx.worktrees().pool(&cx.me, &*board.config()?);
        let runs_hook = switches && pool.hooks.may_have_post_checkout;
        let before = runs_hook.then(|| tree.commit("HEAD")).transpose()?;
        cx.handover().check_out(&board, &tree, &card)?;
        if switches {
            // A switch leaves submodules where they were, and the tree would look changed.
            pool.update_submodules(&tree, LocalChanges::Keep)?;
        }
        pool.provision(&tree, before.as_ref())?;
        settle_untouched(&tree)
    };
    ready().with_context(|| {
        format!(
            "task {0} is yours, but the tree is not ready (`git artel claim {0}` resumes)",
            card.id
        )
    })?;
    if let Some(left) = current.as_deref().filter(|_| !is_here(&card)) {
        forget_if_merged(cx, &board, &tree, left).ok();
    }
    if card.work.is_some() || card.reason.is_some() || !card.wants.is_empty() {
        warn_if_behind(cx, &card, &[&card.scope[..], &card.wants].concat());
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

/// Refuses to set a task aside while its worktree, which is on `branch`, has uncommitted files.
fn require_committed(
    cx: &Context,
    board: &Board,
    branch: Option<&str>,
    unsaved: &[String],
) -> Result<()> {
    if !unsaved.is_empty()
        && let Some(card) = board.queues().claimed_by(&cx.me)?
        && !card.wants.is_empty()
        && is_branch_of(&card, branch)
    {
        let (id, unsaved) = (card.id, listed(unsaved));
        refuse!(
            Refused,
            "task {id} has uncommitted files: {unsaved}",
            "commit them on its branch, where they wait for you: `git add -A && git commit -m WIP`; then claim again"
        );
    }
    Ok(())
}

/// Keeps files that only look changed out of the session's commits, and names the lasting cure.
fn settle_untouched(tree: &Git) -> Result<()> {
    let files = listed(tree.settle_untouched()?);
    if !files.is_empty() {
        tracing::warn!(
            "git showed {files} as changed though untouched, since the attributes now ask for other line endings or filters than were committed; if `git status` or `git rebase` trips on that, claim the task again. The lasting cure is a commit of `git add --renormalize .` on the target"
        );
    }
    Ok(())
}

/// Tells the holder to rebase, if the base has changed any of these files since the task's branch left
/// it. That is so after the task has waited for them.
pub(super) fn warn_if_behind(cx: &Context, card: &Card, globs: &[Glob]) {
    let check = || {
        let Some(tip) = cx.task_tip(card)?.filter(|_| !globs.is_empty()) else { return Ok(()) };
        let (git, target) = (cx.git(), cx.target().status(&cx.store.board()?)?);
        let (base, wanted) = (target.base()?, Matcher::new(globs)?);
        let Some(fork) = git.merge_base(&tip, base)? else { return Ok(()) };
        let changed = git.changed(&fork, base)?.into_iter().map(|file| file.path);
        let files = listed(changed.filter(|path| wanted.covers(path) && !is_lock_file(path)));
        if !files.is_empty() {
            tracing::warn!(
                "{} has changed {files} since task {} began; before you go on, commit what you have and run `git rebase {}`",
                target.branch,
                card.id,
                base.short()
            );
        }
        anyhow::Ok(())
    };
    if let Err(error) = check() {
        tracing::warn!("cannot tell whether task {} needs a rebase: {error:#}", card.id);
    }
}

/// Deletes the branches of the task to which `branch` belongs, if it has merged.
fn forget_if_merged(cx: &Context, board: &Board, tree: &Git, branch: &str) -> Result<()> {
    let card = task_of_branch(branch).map(|id| board.card(id)).transpose()?;
    let Some(mut card) = card.filter(|card| card.state == State::Merged) else { return Ok(()) };
    // The branches to delete are this session's, whoever finished the task.
    card.holder = Some(cx.me.clone());
    cx.task_branches(&card)?.map_or(Ok(()), |branches| branches.delete_if_merged(tree, &card))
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
