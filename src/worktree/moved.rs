//! Mends the links between a repository and artel's worktrees, after the project's folder or one above
//! it has been moved.
//!
//! `git worktree repair` is not used. It also points every other recorded worktree at this repository,
//! which in a copy of the folder would take them from the original.

use super::pool::{Pool, SESSION_FILE, linked_dir};
use crate::process::file::replace;
use anyhow::Result;
use std::{
    fs,
    path::{Path, PathBuf},
};

impl Pool {
    /// Connects each session's tree and lab whose link leads nowhere, if it is still where git has
    /// recorded it or has moved along with the project. Returns their paths.
    pub fn reconnect_moved_trees(&self, shared: &Path) -> Result<Vec<PathBuf>> {
        let mut mended = Vec::new();
        for record in fs::read_dir(shared.join("worktrees")).into_iter().flatten() {
            let record = record?.path();
            let Ok(link) = fs::read_to_string(record.join("gitdir")) else { continue };
            let recorded = record.join(link.trim_end_matches('\n')).with_file_name("");
            let is_cut_off = |tree: &PathBuf| {
                linked_dir(tree)
                    .is_some_and(|dir| !dir.exists() && dir.file_name() == record.file_name())
            };
            let found = match recorded.join(".git").exists() {
                _ if !record.join(SESSION_FILE).exists() => None,
                true => Some(recorded).filter(is_cut_off),
                false => self.places_after_a_move(&recorded).find(is_cut_off),
            };
            let Some(tree) = found.map(|tree| tree.canonicalize()).transpose()? else { continue };
            // The tree's own link comes last, since its being dead is how the next try finds it.
            replace(&record.join("gitdir"), format!("{}\n", tree.join(".git").display()))?;
            replace(&tree.join(".git"), format!("gitdir: {}\n", record.display()))?;
            mended.push(tree);
        }
        Ok(mended)
    }

    /// The ends of a tree's old path, below the main checkout and each folder above it.
    fn places_after_a_move(&self, old: &Path) -> impl Iterator<Item = PathBuf> {
        let ends = old.ancestors().skip(1).filter_map(move |above| old.strip_prefix(above).ok());
        ends.flat_map(|end| self.home.ancestors().map(move |folder| folder.join(end)))
    }
}
