//! Carrying a task's work from one session to the next: its commits, and its uncommitted files.

use super::Context;
use crate::{
    board::{
        Board,
        card::{Card, Work},
        crew::Actor,
        ids::{TaskId, sha256},
    },
    git::{Git, refs::branch_ref},
    process::file::{replace, tells_of_a_full_disk},
};
use anyhow::{Context as _, Error, Result};
use std::{
    fs,
    path::{Path, PathBuf},
};

impl Context {
    /// Applies a rule that takes a task from its holder, after saving what the holder has.
    pub fn act_keeping_work<T>(
        &self,
        id: TaskId,
        mut rule: impl FnMut(&mut Board, Actor, Option<Work>) -> Result<T>,
    ) -> Result<T> {
        self.preview(|board, actor| rule(board, actor, None))?;
        let seen = self.store.board()?.card(id)?;
        let work = self.save_work(&seen)?;
        self.act(|board, actor| {
            let is_same_holder = board.card(id)?.holder == seen.holder;
            rule(board, actor, work.clone().filter(|_| is_same_holder))
        })
    }

    /// Pins the holder's commits, and keeps its uncommitted files in this clone. Its tree is not touched.
    fn save_work(&self, card: &Card) -> Result<Option<Work>> {
        let (Some(by), Some(branch)) = (card.holder.clone(), card.branch()) else {
            return Ok(None);
        };
        let Some(commit) = self.store.repo.tip(&branch_ref(&branch))? else { return Ok(None) };
        if self.awaits_adoption(card).is_some()
            || self.store.is_elsewhere(&self.store.board()?, &by)?
        {
            return Ok(None);
        }
        let snapshot = self.snapshot(&branch).or_else(|error| {
            let error = unless_full(error)?;
            tracing::warn!("the uncommitted files of {by} stay in its tree alone: {error:#}");
            anyhow::Ok(None)
        })?;
        if snapshot.is_none()
            && self.git().contains(self.target(&self.store.board()?)?.base()?, &commit)?
        {
            return Ok(None);
        }
        if let Err(error) = self.store.require_publishable(&commit) {
            tracing::warn!("the work of {by} stays on {branch} in this clone alone: {error:#}");
            return Ok(None);
        }
        self.store.pin(&self.me, &commit, Some(card.id))?;
        Ok(Some(Work { commit, by, snapshot }))
    }

    fn snapshot(&self, branch: &str) -> Result<Option<String>> {
        let tree = self
            .git()
            .worktrees()?
            .into_iter()
            .find(|tree| tree.branch == Some(branch_ref(branch)) && tree.path.is_dir());
        let Some(patch) = tree
            .map(|tree| Git::at(tree.path).unsaved_patch())
            .transpose()?
            .filter(|patch| !patch.is_empty())
        else {
            return Ok(None);
        };
        let name = sha256(&patch);
        replace(&self.snapshot_file(&name), patch)?;
        Ok(Some(name))
    }

    fn snapshot_file(&self, name: &str) -> PathBuf {
        self.store.local().join("snapshots").join(format!("{name}.patch"))
    }

    /// Checks out a claimed task's branch, with whatever an earlier holder left.
    pub(super) fn check_out(&self, board: &Board, tree: &Git, card: &Card) -> Result<()> {
        let branch = card.branch().context("a claimed task has a branch")?;
        let handed_over = self.awaits_adoption(card);
        let mut tip = self.store.repo.tip(&branch_ref(&branch))?;
        if let (Some(earlier), Some((work, _))) = (&tip, &handed_over)
            && !tree.contains(earlier, &work.commit)?
        {
            // The branch is from an earlier turn at the task, and someone else has worked on it since.
            let aside = format!("{branch}-before-{}", earlier.short());
            tree.step(&[&branch_ref(&branch), &branch_ref(&aside)], || {
                tree.rename_branch(&branch, &aside)
            })?;
            tip = None;
        }
        if tip.is_none() || tree.branch()?.as_ref() != Some(&branch) {
            let commit = match (&tip, &card.work) {
                (Some(tip), _) => tip.clone(),
                (None, Some(work)) => work.commit.clone(),
                (None, None) => self.target(board)?.base()?.clone(),
            };
            super::setup::unequip(self, tree, Some(&commit))?;
            let switched = tree.switch(&branch, &commit, tip.is_none());
            super::setup::equip(self, tree.dir());
            switched?;
        }
        let Some((work, mark)) = handed_over else { return Ok(()) };
        // In another clone there is no such file, and only the commits arrive.
        if let Some(name) = &work.snapshot
            && let file = self.snapshot_file(name)
            && file.exists()
            && let Err(error) = lay_over(tree, fs::read(&file)?, name, &mark)
        {
            let error = unless_full(error)?;
            tracing::warn!(
                "the uncommitted files of {} are in {}, and do not apply here: {error:#}",
                work.by,
                file.display()
            );
        }
        replace(&mark, "")
    }

    /// Another session's work that the holder's branch has yet to take up, and the file that will
    /// say that it has. From then on the holder is free to rewrite it.
    fn awaits_adoption<'a>(&self, card: &'a Card) -> Option<(&'a Work, PathBuf)> {
        let (work, holder) = (card.work.as_ref()?, card.holder.as_ref()?);
        let mark = self
            .store
            .local()
            .join("adopted")
            .join(sha256(format!("{} {holder} {work:?}", card.id)));
        (work.by != *holder && !mark.exists()).then_some((work, mark))
    }
}

/// A file beside `mark` says that an earlier claim has begun to do this.
fn lay_over(tree: &Git, patch: Vec<u8>, digest: &str, mark: &Path) -> Result<()> {
    // A patch that has lost its end would still apply, and bring only some of the files.
    anyhow::ensure!(sha256(&patch) == digest, "it is damaged; they are still in their old tree");
    let begun = mark.with_extension("begun");
    if begun.exists() {
        return tree.finish_laying_over(patch);
    }
    replace(&begun, "")?;
    tree.lay_over(patch)
}

/// A full disk is no reason to go on without someone's files: the command can be run again.
fn unless_full(error: Error) -> Result<Error> {
    if tells_of_a_full_disk(&format!("{error:#}")) { Err(error) } else { Ok(error) }
}
