//! `uninstall` removes artel's hooks, config, labs (scratch worktrees for tests) and worktrees from
//! a clone. It deletes nothing that exists only in this clone, except the board if that is asked
//! for.

use super::{Context, gate::hooks, identity::session_of_tree, setup, up::state::is_running};
use crate::{
    git::{Git, hooks::Hook, worktree::Worktree},
    harness::Client,
    refuse,
    store::{NOTES_GLOB, VERDICTS_GLOB},
};
use anyhow::Result;
use serde::Serialize;
use std::path::PathBuf;
use strum::VariantArray;

#[derive(Debug, Default, Serialize)]
pub struct Uninstalled {
    /// The git config that was removed, as `key=value`, so that it can be set again.
    pub settings: Vec<String>,
    pub removed: Vec<PathBuf>,
    /// What was left in place because it holds the only copy of files or commits: worktrees, and
    /// the folder of saved patches.
    pub kept: Vec<PathBuf>,
    /// Each deleted ref, with the commit that it named. Empty while the board is kept.
    pub deleted: Vec<(String, String)>,
    pub board_kept: bool,
}

/// What `uninstall` does with this clone's board, notes and logs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BoardData {
    Keep,
    Delete,
}

/// Reads no board, so it also works on one that is damaged or too new.
pub fn uninstall(cx: &Context, board: BoardData) -> Result<Uninstalled> {
    cx.require_owner("uninstall")?;
    if is_running(cx)? {
        refuse!(Refused, "the crew is at work", "first stop it: git artel down");
    }
    let mut done = Uninstalled { board_kept: board == BoardData::Keep, ..Uninstalled::default() };
    cx.worktrees().reconnect()?;
    Client::VARIANTS.iter().try_for_each(|client| setup::remove(cx, *client).map(drop))?;
    hooks::uninstall(cx, Hook::InClone)?;
    let git = Git::at(cx.store.repo.common_dir());
    done.settings = git.remove_settings(r"^artel\.", |_| true)?;
    done.settings.extend(
        git.remove_settings(r"^notes\.displayref$", |it| {
            [VERDICTS_GLOB, NOTES_GLOB].contains(&it)
        })?,
    );
    done.removed = cx.worktrees().pool(&cx.me, &Default::default()).remove_labs(None)?;
    for tree in git.worktrees()?.into_iter().filter(|tree| tree.path.join(".git").is_file()) {
        let Some(session) = session_of_tree(&Git::at(&tree.path).private_dir()?)? else { continue };
        let pool = cx.worktrees().pool(&session, &Default::default());
        let is_gone =
            has_no_commit_of_its_own(&tree)? && pool.remove_tree(&tree.path).unwrap_or(false);
        if is_gone { &mut done.removed } else { &mut done.kept }.push(tree.path);
    }
    if board == BoardData::Delete {
        done.deleted =
            cx.store.erase()?.into_iter().map(|(name, tip)| (name, tip.to_string())).collect();
        done.kept.extend(Some(cx.store.snapshots()).filter(|folder| folder.exists()));
    }
    Ok(done)
}

fn has_no_commit_of_its_own(tree: &Worktree) -> Result<bool> {
    let git = Git::at(&tree.path);
    Ok(tree.branch.is_some()
        || git.unreachable_from([&git.commit("HEAD")?], "refs/heads/*")?.is_empty())
}
