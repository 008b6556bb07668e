//! Resets the files of a lab (a scratch worktree for tests) to a commit, and sets the time of every
//! file that it writes so that build caches notice the change.
//!
//! Cargo and make rebuild what is newer than their output, and Python trusts a `.pyc` while the
//! source's size and whole second match. So each write gets a modification time in a future second
//! that this lab has never used.

use super::inventory::Inventory;
use crate::{
    board::ids::Oid,
    git::Git,
    process::{
        file::{remove, replace},
        lock::Lock,
    },
};
use anyhow::{Context, Result};
use std::{
    collections::BTreeSet,
    ffi::OsStr,
    fs::{self, File},
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

/// This file holds the last second that was used as a modification time.
const CLOCK_FILE: &str = "artel-clock";
/// This file lists the paths that are about to be written, or hold a break. The next reset writes
/// them again, even after a kill.
const TOUCHED_FILE: &str = "artel-touched";

pub(super) struct Resetter {
    pub tree: Git,
    /// The tree's own git directory, which holds the files above.
    pub git_dir: PathBuf,
}

impl Resetter {
    /// Makes the tracked files those of `commit`, and removes untracked ones that are neither
    /// ignored, in the inventory nor a cache. Returns whether a submodule needs updating.
    pub fn reset(&self, commit: &Oid, inventory: &Inventory, lock: &Lock) -> Result<bool> {
        // We hold the lab, so no git that could own these is alive.
        for stale in ["index.lock", "HEAD.lock"] {
            let _ = fs::remove_file(self.git_dir.join(stale));
        }
        let touched = self.mark_for_rewrite(self.tree.differing(commit)?)?;
        for path in touched.iter().filter_map(|path| self.inside(path)) {
            let _ = fs::remove_file(path);
        }
        self.tree.force_checkout(commit, lock)?;
        for path in self.tree.untracked()? {
            let full: PathBuf = self.tree.dir().join(&path).components().collect();
            if !inventory.has_any_of(&path) && !full.join("CACHEDIR.TAG").exists() {
                remove(&full)?;
            }
        }
        self.bump_mtimes(&touched)?;
        self.save_marked(&BTreeSet::new())?;
        Ok(touched.iter().any(|path| self.tree.dir().join(path).is_dir()))
    }

    /// Applies a patch that changes `paths`. The next reset undoes it.
    pub fn write(&self, patch: &str, paths: Vec<PathBuf>) -> Result<()> {
        let touched = self.mark_for_rewrite(paths)?;
        self.tree.apply(patch)?;
        self.bump_mtimes(&touched)
    }

    /// Has the next reset write these paths afresh. Returns all such paths.
    pub fn mark_for_rewrite(&self, paths: Vec<PathBuf>) -> Result<BTreeSet<PathBuf>> {
        let bytes = fs::read(self.git_dir.join(TOUCHED_FILE)).unwrap_or_default();
        let names = bytes.split(|&byte| byte == 0).filter(|name| !name.is_empty());
        let mut touched: BTreeSet<PathBuf> =
            names.map(|name| OsStr::from_bytes(name).into()).collect();
        let before = touched.len();
        touched.extend(paths);
        if touched.len() > before {
            self.save_marked(&touched)?;
        }
        Ok(touched)
    }

    /// Gives these files a modification time that is later than any before it in this lab.
    pub fn bump_mtimes(&self, paths: &BTreeSet<PathBuf>) -> Result<()> {
        if paths.is_empty() {
            return Ok(());
        }
        let clock = self.git_dir.join(CLOCK_FILE);
        let last = fs::read_to_string(&clock).ok().and_then(|text| text.parse().ok()).unwrap_or(0);
        let second = SystemTime::UNIX_EPOCH.elapsed()?.as_secs().max(last) + 1;
        replace(&clock, second.to_string())?;
        for path in paths.iter().filter_map(|path| self.inside(path)) {
            if path.symlink_metadata().is_ok_and(|metadata| metadata.is_file()) {
                let time = SystemTime::UNIX_EPOCH + Duration::from_secs(second);
                File::open(&path)
                    .and_then(|file| file.set_modified(time))
                    .with_context(|| format!("cannot set the time of {}", path.display()))?;
            }
        }
        Ok(())
    }

    /// The full path, unless a link on the way could lead out of the lab.
    fn inside(&self, path: &Path) -> Option<PathBuf> {
        let root = self.tree.dir();
        let is_direct = !path.ancestors().skip(1).any(|folder| root.join(folder).is_symlink());
        is_direct.then(|| root.join(path))
    }

    fn save_marked(&self, paths: &BTreeSet<PathBuf>) -> Result<()> {
        let names: Vec<&[u8]> = paths.iter().map(|path| path.as_os_str().as_bytes()).collect();
        replace(&self.git_dir.join(TOUCHED_FILE), names.join(&0))
    }
}
