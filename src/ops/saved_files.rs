//! Saves a holder's uncommitted files as a patch when it loses a task, and applies that patch in
//! the next holder's worktree.
//!
//! Patches are never deleted, and a task's card names only the newest, so the clone keeps a mark
//! for each patch of a task that still matters. Each worktree also keeps a receipt, in its own git
//! directory, of how much of a patch it has applied. Receipts go by worktree and not by session,
//! since a session's worktree can be lost and made again.

use super::{Context, identity::session_of_tree, task_branches::is_branch_of};
use crate::{
    board::{
        card::Card,
        ids::{TaskId, listed, sha256},
    },
    git::{Git, git_dirs::GitDirs, worktree::Worktree},
    process::file::{is_disk_full_message, remove, replace},
};
use anyhow::{Error, Result};
use serde::{Deserialize, Serialize};
use std::{fs, path::PathBuf};

/// The mark of a patch that no worktree has applied in full.
const PENDING: &str = "owed";

/// How much of a patch one worktree has applied.
#[derive(Default, Serialize, Deserialize)]
struct Receipt {
    /// The paths that remain to be applied; `None` for all of them.
    left: Option<Vec<String>>,
    /// The paths that a claim had begun to write, which must be repaired if it was interrupted.
    writing: Vec<String>,
}

/// What a holder's tree had when its task was taken from it.
#[derive(Default)]
pub(super) struct Saved {
    /// The name of the patch, if there were uncommitted files.
    pub snapshot: Option<String>,
    tree: Option<Git>,
}

/// Uncommitted files that were saved when a task left its holder.
#[derive(Clone, Copy)]
pub struct SavedFiles<'a> {
    cx: &'a Context,
}

impl Context {
    pub fn saved_files(&self) -> SavedFiles<'_> {
        SavedFiles { cx: self }
    }
}

impl SavedFiles<'_> {
    /// Saves the uncommitted files of the holder's worktree, if that is on the task's branch, and
    /// leaves them in place. The owner's files are no part of the task, whatever branch they are on.
    pub(super) fn save(self, card: &Card) -> Result<Saved> {
        let is_holders = |tree: &Worktree| {
            let branch = tree.branch.as_ref().and_then(|name| name.strip_prefix("refs/heads/"));
            is_branch_of(card, branch)
                && GitDirs::at(&tree.path).is_some_and(|dirs| {
                    session_of_tree(&dirs.git_dir).is_ok_and(|name| name == card.holder)
                })
        };
        let tree = self.cx.git().worktrees()?.into_iter().find(is_holders);
        let Some(tree) = tree.map(|tree| Git::at(tree.path)) else { return Ok(Saved::default()) };
        let patch = tree.unsaved_patch()?;
        let snapshot = (!patch.is_empty()).then(|| sha256(&patch));
        snapshot.iter().try_for_each(|name| replace(&self.patch_file(name), &patch))?;
        Ok(Saved { snapshot, tree: Some(tree) })
    }

    /// Marks the patches that the next holder must get. Call it after the task has left its holder,
    /// with the card as it was before.
    pub(super) fn mark_pending(self, card: &Card, saved: &Saved) -> Result<()> {
        let receipts = saved.tree.as_ref().map(|tree| receipts(tree, card.id)).transpose()?;
        // The new patch replaces an older one only if it was taken from a tree that had those files.
        for name in self.patches_to_restore(card) {
            if !receipts.iter().any(|folder| folder.join(&name).exists()) {
                self.mark(card.id, &name, PENDING)?;
            }
        }
        for (name, _) in self.marks(card.id).iter().filter(|(_, mark)| mark != PENDING) {
            remove(&self.marks_folder(card.id).join(name))?;
        }
        saved.snapshot.iter().try_for_each(|name| self.mark(card.id, name, PENDING))?;
        receipts.map_or(Ok(()), |folder| remove(&folder))
    }

    /// Lets the next claim take the files of the card's patch out of the worktree that they came
    /// from. This is for a task that gave way, whose holder is sent on to other work.
    pub(super) fn allow_clearing(self, card: &Card) -> Result<()> {
        snapshot_name(card).map_or(Ok(()), |name| replace(&self.clearing_mark(name), ""))
    }

    /// Takes the uncommitted files out of `tree`, if they are exactly those of a saved patch for which
    /// that is allowed. Says whether it did.
    pub(super) fn clear_if_allowed(self, tree: &Git) -> Result<bool> {
        if !self.clearing_mark("").exists() {
            return Ok(false);
        }
        let patch = tree.unsaved_patch()?;
        let name = sha256(&patch);
        let (mark, file) = (self.clearing_mark(&name), self.patch_file(&name));
        if !mark.exists() || !fs::read(&file).is_ok_and(|saved| saved == patch) {
            return Ok(false);
        }
        tree.undo_unsaved_patch(&patch)?;
        tracing::warn!(
            "the uncommitted files of the task that gave way have left this tree; they are in {}, and come back when it is claimed",
            file.display()
        );
        remove(&mark).map(|()| true)
    }

    /// Applies the task's saved patches to `tree`, as far as it has not applied them before.
    pub(super) fn restore(self, tree: &Git, card: &Card) -> Result<()> {
        for name in self.patches_to_restore(card) {
            let (id, file) = (card.id, self.patch_file(&name));
            let place = file.display();
            if !file.exists() {
                tracing::warn!(
                    "task {id} had uncommitted files that this clone lacks; they stay in the clone where it was released"
                );
                continue;
            }
            let left = self.apply_patch(tree, id, &name);
            let is_applied = left.as_ref().is_ok_and(Vec::is_empty);
            self.mark(id, &name, &if is_applied { applied_mark(card) } else { PENDING.into() })?;
            match left {
                Ok(left) if left.is_empty() => {}
                Ok(left) => tracing::warn!(
                    "the saved changes to {} were not applied, since those files are different here; take what you need from {place}",
                    listed(left)
                ),
                Err(error) => {
                    let error = fail_if_disk_full(error)?;
                    tracing::warn!("the saved files in {place} were not applied: {error:#}")
                }
            }
        }
        Ok(())
    }

    /// The files of the task's patches that no worktree has applied in full.
    pub(super) fn pending_patches(self, id: TaskId) -> Vec<PathBuf> {
        let pending = self.marks(id).into_iter().filter(|(_, mark)| mark == PENDING);
        pending.map(|(name, _)| self.patch_file(&name)).collect()
    }

    /// Applies one patch, and returns the paths that could not be applied. A path that was applied
    /// once is never written again.
    fn apply_patch(self, tree: &Git, id: TaskId, name: &str) -> Result<Vec<String>> {
        let file = receipts(tree, id)?.join(name);
        let earlier = fs::read(&file).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
        let Receipt { left, writing } = earlier.unwrap_or_default();
        if left.as_ref().is_some_and(Vec::is_empty) {
            return Ok(Vec::new());
        }
        let patch = fs::read(self.patch_file(name))?;
        // A truncated patch would still apply, but restore only some of the files.
        anyhow::ensure!(sha256(&patch) == name, "it is damaged; look for them in their old tree");
        tree.restore_missing_or_empty(&writing);
        let mut writing = tree.paths_without_edits(&patch)?;
        writing.retain(|path| left.as_ref().is_none_or(|left| left.contains(path)));
        let begun = Receipt { left, writing };
        replace(&file, serde_json::to_vec(&begun)?)?;
        let left = tree.apply_unsaved_patch(&patch, begun.left.as_deref())?;
        let done = Receipt { left: Some(left.clone()), writing: Vec::new() };
        replace(&file, serde_json::to_vec(&done)?)?;
        Ok(left)
    }

    /// The patches that the task's worktree should have, newest first, so that the newest version
    /// of a file wins.
    fn patches_to_restore(self, card: &Card) -> Vec<String> {
        let marks = self.marks(card.id).into_iter();
        let due = marks.filter(|(_, mark)| mark == PENDING || *mark == applied_mark(card));
        let mut names = Vec::from_iter(due.map(|(name, _)| name));
        if let Some(name) = snapshot_name(card).filter(|name| !names.contains(name)) {
            names.insert(0, name.clone());
        }
        names
    }

    fn mark(self, id: TaskId, name: &str, mark: &str) -> Result<()> {
        replace(&self.marks_folder(id).join(name), mark)
    }

    /// Each patch of the task that this clone has, with its mark, newest first.
    fn marks(self, id: TaskId) -> Vec<(String, String)> {
        let read = |file: fs::DirEntry| {
            let name = file.file_name().into_string().ok()?;
            let saved_at = fs::metadata(self.patch_file(&name)).ok()?.modified().ok()?;
            Some((saved_at, name, fs::read_to_string(file.path()).ok()?))
        };
        let files = fs::read_dir(self.marks_folder(id)).into_iter().flatten().flatten();
        let mut marks = Vec::from_iter(files.filter_map(read));
        marks.sort();
        marks.into_iter().rev().map(|(_, name, mark)| (name, mark)).collect()
    }

    fn clearing_mark(self, name: &str) -> PathBuf {
        self.cx.store.local().join("saved/gave-way").join(name)
    }

    fn marks_folder(self, id: TaskId) -> PathBuf {
        self.cx.store.local().join("saved").join(id.to_string())
    }

    fn patch_file(self, name: &str) -> PathBuf {
        self.cx.store.snapshots().join(format!("{name}.patch"))
    }
}

/// The mark of a patch that a worktree has applied in full. It is a digest of the card's work, so
/// until the card names newer work, a replacement worktree gets the patch too.
fn applied_mark(card: &Card) -> String {
    let work = card.work.as_ref().map(|it| (it.commit.as_str(), it.by.as_str(), &it.snapshot));
    sha256(format!("{work:?}"))
}

/// The name of the patch that the card records. It comes from the board and becomes part of a path,
/// so anything but hex digits is ignored.
fn snapshot_name(card: &Card) -> Option<&String> {
    let name = card.work.as_ref()?.snapshot.as_ref();
    name.filter(|name| !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_hexdigit()))
}

fn receipts(tree: &Git, id: TaskId) -> Result<PathBuf> {
    Ok(tree.private_dir()?.join("artel-restored").join(id.to_string()))
}

/// Fails with `error` if it is about a full disk, and otherwise returns it for the caller to warn
/// about. With a full disk it is better to run the command again than to go on without the files.
pub(super) fn fail_if_disk_full(error: Error) -> Result<Error> {
    if is_disk_full_message(&format!("{error:#}")) { Err(error) } else { Ok(error) }
}
