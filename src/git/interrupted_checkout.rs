//! Detects and undoes a checkout that was interrupted, for the recovery in [`super::intent_log`].
//!
//! The user may have edited the worktree since. So a file is taken for git's own writing only if it
//! is newer than the checkout and holds all, or the beginning, of its version in one of the two
//! commits.

use super::{Git, command::fields, diff::Changed};
use crate::{
    board::ids::Oid,
    process::{file::modified, lock::Lock},
};
use anyhow::Result;
use serde::{Deserialize, Serialize};
use std::{collections::HashSet, fs, path::Path, time::SystemTime};

/// An interrupted write leaves a file whose length is a multiple of this.
const BLOCK: usize = 512;
const PATHS_AT_ONCE: usize = 200;

/// A move of a worktree from one commit to another.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Checkout {
    pub from: Oid,
    pub to: Oid,
}

impl Checkout {
    /// Whether git has written a file or the index since `began`. Call it only while `HEAD` is
    /// still at `from`.
    pub fn has_begun(&self, git: &Git, began: SystemTime) -> Result<bool> {
        let (changed, unlike) = (self.changed(git)?, staged_against(git, &self.to)?);
        // Git removes files before it writes any. The only trace of a removal is the modification
        // time of the nearest folder that still exists.
        let is_removed = |file: &Changed| {
            let path = git.dir().join(&file.path);
            file.old.is_some()
                && modified(&path).is_none()
                && path.ancestors().find_map(modified).is_some_and(|time| time >= began)
        };
        let has_new_index = changed.iter().all(|file| !unlike.contains(&file.path))
            && modified(&git.private_dir()?.join("index")).is_some_and(|time| time >= began);
        Ok(changed
            .iter()
            .any(|file| has_new_index || is_removed(file) || self.wrote(git, file, began)))
    }

    /// Restores from `HEAD` the files that git wrote or removed. A file or an index entry that
    /// holds anything but a version from the two commits is the user's, and stays.
    pub fn undo(&self, git: &Git, began: SystemTime, lock: &Lock) -> Result<()> {
        let staged = &staged_against(git, &self.from)? & &staged_against(git, &self.to)?;
        let mut changed = self.changed(git)?;
        changed.retain(|file| !staged.contains(&file.path));
        for file in changed.iter().filter(|file| self.wrote(git, file, began)) {
            fs::remove_file(git.dir().join(&file.path))?;
            for folder in Path::new(&file.path).ancestors().skip(1) {
                // This removes the folder only if it is empty.
                fs::remove_dir(git.dir().join(folder)).ok();
            }
        }
        let paths: Vec<&String> = changed.iter().map(|file| &file.path).collect();
        for paths in paths.chunks(PATHS_AT_ONCE) {
            git.without_fsmonitor(["reset", "--quiet", "HEAD", "--"])
                .args(paths)
                .holding(lock)?
                .run()?;
            let missing = git.run(["ls-files", "-z", "--deleted", "--"]).args(paths).bytes()?;
            let restore = git.without_fsmonitor(["checkout-index", "--index", "--"]);
            restore.args(fields(&missing)).holding(lock)?.run()?;
        }
        Ok(())
    }

    fn changed(&self, git: &Git) -> Result<Vec<Changed>> {
        let mut changed = git.changed(&self.from, &self.to)?;
        changed.retain(|file| !file.is_submodule());
        Ok(changed)
    }

    /// Whether the file was written since `began`, and holds a version from either commit.
    fn wrote(&self, git: &Git, file: &Changed, began: SystemTime) -> bool {
        modified(&git.dir().join(&file.path)).is_some_and(|time| time >= began)
            && [&self.to, &self.from]
                .iter()
                .any(|it| git.matches_committed_version(it.as_str(), &file.path))
    }
}

impl Git {
    /// Whether the file in this worktree equals its version in `commit`, or is that version cut off
    /// at a block boundary.
    pub(super) fn matches_committed_version(&self, commit: &str, path: &str) -> bool {
        let file = self.dir().join(path);
        let link = fs::read_link(&file).map(|to| to.into_os_string().into_encoded_bytes());
        let Ok(held) = link.or_else(|_| fs::read(&file)) else { return false };
        let version = self.run(["cat-file", "--filters", &format!("{commit}:{path}")]).bytes();
        version.is_ok_and(|whole| {
            whole == held || (held.len() % BLOCK == 0 && whole.starts_with(&held))
        })
    }
}

/// The paths at which the index differs from a commit.
fn staged_against(git: &Git, commit: &Oid) -> Result<HashSet<String>> {
    let diff =
        ["diff-index", "--cached", "--name-only", "-z", "--no-renames", commit.as_str(), "--"];
    Ok(fields(&git.run(diff).bytes()?).collect())
}
