//! `claim` and `release`. The board commit comes first; the branch and the worktree follow it.

use super::{
    Context,
    task::{Detail, Task},
};
use crate::{
    board::{
        Board,
        card::{Card, State, Work, task_of_branch},
        crew::Actor,
        ids::{TaskId, listed},
    },
    git::{Git, refs::branch_ref},
    process::file::replace,
    refuse,
};
use anyhow::{Context as _, Result};
use serde::Serialize;
use std::{fs, path::PathBuf};

#[derive(Debug, Serialize)]
pub struct Claimed {
    #[serde(flatten)]
    pub detail: Detail,
    pub worktree: PathBuf,
}

pub fn claim(cx: &Context, id: Option<TaskId>) -> Result<Claimed> {
    cx.preview(|board, actor| board.claim(actor, id))?;
    let tree = cx.own_tree()?;
    let (current, unsaved) = (tree.branch()?, tree.unsaved()?);
    let card = cx.act(|board, actor| {
        let card = board.claim(actor, id)?;
        if card.branch() != current && !unsaved.is_empty() {
            let (tree, unsaved) = (tree.dir().display(), listed(&unsaved));
            refuse!(
                Refused,
                "{tree} has uncommitted files: {unsaved}",
                "commit them, or run `git stash -u`; then claim again"
            );
        }
        Ok(card)
    })?;
    // Read after the claim, so that it holds every dependency that made the task ready.
    let board = cx.store.board()?;
    let ready = || {
        check_out(cx, &board, &tree, &card)?;
        cx.workshop(&cx.me, &*board.config()?).furnish(&tree)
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
    Ok(Claimed { detail: cx.detail(&card)?, worktree: tree.dir().into() })
}

fn check_out(cx: &Context, board: &Board, tree: &Git, card: &Card) -> Result<()> {
    let branch = card.branch().context("a claimed task has a branch")?;
    // Once the branch has taken up another session's commits, its holder is free to rewrite them.
    let adopted = cx.store.local().join("adopted").join(cx.me.as_str());
    let mark = |work: &Work| format!("{} {}\n", card.id, work.commit);
    let handed_over = card
        .work
        .as_ref()
        .filter(|work| work.by != cx.me && fs::read_to_string(&adopted).ok() != Some(mark(work)));
    let mut tip = cx.store.repo.tip(&branch_ref(&branch))?;
    if let (Some(earlier), Some(work)) = (&tip, handed_over)
        && !tree.contains(earlier, &work.commit)?
    {
        // The branch is from an earlier turn at the task, and someone else has worked on it since.
        tree.rename_branch(&branch, &format!("{branch}-before-{}", earlier.short()))?;
        tip = None;
    }
    match (tip, &card.work) {
        (Some(_), _) if tree.branch()?.as_ref() == Some(&branch) => {}
        (Some(_), _) => tree.switch(&branch, None)?,
        (None, Some(work)) => tree.switch(&branch, Some(&work.commit))?,
        (None, None) => tree.switch(&branch, Some(cx.target(board)?.base()?))?,
    }
    handed_over.map_or(Ok(()), |work| replace(&adopted, mark(work)))
}

/// Deletes the branch of a merged task, unless it has moved on from the commit that landed.
fn forget_if_merged(board: &Board, tree: &Git, branch: &str) {
    let card = task_of_branch(branch).and_then(|id| board.card(id).ok());
    if let Some(work) = card.filter(|card| card.state == State::Merged).and_then(|card| card.work) {
        tree.delete_branch(branch, &work.commit).ok();
    }
}

/// With no id, the task that the session works on, or else its rework.
pub fn release(cx: &Context, id: Option<TaskId>) -> Result<Task> {
    let me = &cx.me;
    let Some(id) = id.or(cx.store.board()?.own_work(me)?.map(|card| card.id)) else {
        refuse!(
            Nothing,
            "{me} is not working on a task",
            "to release another, name it: git artel release ID"
        );
    };
    Ok((&cx.act_keeping_work(id, |board, actor, work| board.release(actor, id, work))?).into())
}

impl Context {
    /// Applies a rule that takes a task from its holder, after pinning the holder's commits.
    pub fn act_keeping_work(
        &self,
        id: TaskId,
        mut rule: impl FnMut(&mut Board, Actor, Option<Work>) -> Result<Card>,
    ) -> Result<Card> {
        self.preview(|board, actor| rule(board, actor, None))?;
        let seen = self.store.board()?.card(id)?;
        let work = self.pin_work(&seen)?;
        self.act(|board, actor| {
            let is_same_holder = board.card(id)?.holder == seen.holder;
            rule(board, actor, work.clone().filter(|_| is_same_holder))
        })
    }

    /// Pins the tip of the holder's branch, if it has commits that the base lacks.
    pub fn pin_work(&self, card: &Card) -> Result<Option<Work>> {
        let (Some(by), Some(branch)) = (card.holder.clone(), card.branch()) else {
            return Ok(None);
        };
        let Some(commit) = self.store.repo.tip(&branch_ref(&branch))? else { return Ok(None) };
        if self.git().contains(self.target(&self.store.board()?)?.base()?, &commit)? {
            return Ok(None);
        }
        self.store.pin(&self.me, &commit, Some(card.id))?;
        Ok(Some(Work { commit, by }))
    }
}
