//! Says on which branch of this clone a holder works on its task.
//!
//! That is `artel/ID/NAME`, unless another worktree had that branch checked out at a claim, as when the
//! owner reads the work. Git keeps a branch to one worktree, so the holder then goes on with a copy,
//! `artel/ID/NAME+2`, and after that `+3`. The branch with the highest number is the one that counts.

use super::Context;
use crate::{
    board::{
        card::{Card, State},
        ids::{Oid, TaskId},
    },
    git::{Git, refs::branch_ref},
    process::file::{replace, resolve},
    refuse,
};
use anyhow::Result;
use std::{collections::BTreeMap, path::PathBuf};

/// The branches on which one session has worked on one task.
pub(super) struct TaskBranches {
    first: String,
    /// The tip of each that exists, by its number.
    tips: BTreeMap<u32, Oid>,
}

impl Context {
    /// The branches of the task's holder, or else of the last session that saved work on it.
    pub(super) fn task_branches(&self, card: &Card) -> Result<Option<TaskBranches>> {
        let Some(first) = card.branch() else { return Ok(None) };
        let (repo, name) = (&self.store.repo, branch_ref(&first));
        // Listing branches takes a process, which `next` cannot afford for every task.
        let all = match copy_mark(self, card).exists() {
            true => repo.tips(&branch_ref(&format!("artel/{}", card.id)))?,
            false => Vec::from_iter(repo.tip(&name)?.map(|tip| (name, tip))),
        };
        let numbered =
            |(name, tip): (String, Oid)| Some((number(&branch_ref(&first), &name)?, tip));
        Ok(Some(TaskBranches { tips: all.into_iter().filter_map(numbered).collect(), first }))
    }

    /// The tip of the branch on which the task is worked on, if this clone has one.
    pub(super) fn task_tip(&self, card: &Card) -> Result<Option<Oid>> {
        Ok(self.task_branches(card)?.and_then(|branches| branches.tip()))
    }
}

impl TaskBranches {
    /// The branch that counts, whether or not it exists yet.
    pub fn current(&self) -> String {
        self.name(self.highest())
    }

    /// The name for a copy that replaces the current branch once the caller has made it.
    pub fn reserve_copy(&self, cx: &Context, card: &Card) -> Result<String> {
        replace(&copy_mark(cx, card), "")?;
        Ok(self.name(self.highest().saturating_add(1)))
    }

    pub fn existing(&self) -> impl Iterator<Item = String> {
        self.tips.keys().map(|number| self.name(*number))
    }

    pub fn tip(&self) -> Option<Oid> {
        self.tips.values().last().cloned()
    }

    /// If the task has merged, deletes those of the branches that hold only what landed, and that no
    /// worktree uses.
    pub fn delete_if_merged(&self, tree: &Git, card: &Card) -> Result<()> {
        let Some(work) = card.work.as_ref().filter(|_| card.state == State::Merged) else {
            return Ok(());
        };
        for (number, tip) in &self.tips {
            let branch = self.name(*number);
            if tree.contains(&work.commit, tip)? && used_elsewhere(tree, &branch)?.is_none() {
                tree.with_intent(&[&branch_ref(&branch)], || tree.delete_branch(&branch, tip))?;
            }
        }
        Ok(())
    }

    fn highest(&self) -> u32 {
        self.tips.keys().last().map_or(1, |number| *number)
    }

    fn name(&self, number: u32) -> String {
        if number == 1 { self.first.clone() } else { format!("{}+{number}", self.first) }
    }
}

/// Refuses if a branch has the name of a folder that task branches go in. Git cannot have both.
pub(super) fn require_room_for_branches(cx: &Context, task: Option<TaskId>) -> Result<()> {
    for name in ["artel".to_owned()].into_iter().chain(task.map(|id| format!("artel/{id}"))) {
        if cx.store.repo.tip(&branch_ref(&name))?.is_some() {
            let other = name.replace('/', "-") + "-trial";
            refuse!(
                Environment,
                "the branch named {name} keeps git from making the tasks' branches, artel/ID/NAME",
                "the owner renames it: git branch -m {name} {other}"
            );
        }
    }
    Ok(())
}

/// Whether `branch` is the card's branch, or a copy that replaced it.
pub(super) fn is_branch_of(card: &Card, branch: Option<&str>) -> bool {
    card.branch().zip(branch).is_some_and(|(first, branch)| number(&first, branch).is_some())
}

/// A worktree other than `tree` that has `branch` checked out, or is rebasing or bisecting it. Its
/// folder may be gone: git holds the branch for it all the same.
pub(super) fn used_elsewhere(tree: &Git, branch: &str) -> Result<Option<PathBuf>> {
    let own = resolve(tree.dir());
    for other in tree.worktrees()?.into_iter().filter(|other| resolve(&other.path) != own) {
        if other.branch == Some(branch_ref(branch)) || Git::at(&other.path).is_rewriting(branch)? {
            return Ok(Some(other.path));
        }
    }
    Ok(None)
}

/// A file that exists if a branch of the task may have a copy.
fn copy_mark(cx: &Context, card: &Card) -> PathBuf {
    cx.store.local().join("copied-branches").join(card.id.to_string())
}

fn number(first: &str, branch: &str) -> Option<u32> {
    match branch.strip_prefix(first)? {
        "" => Some(1),
        rest => rest.strip_prefix('+')?.parse().ok().filter(|number| *number > 1),
    }
}
