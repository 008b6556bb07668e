//! A lab's files: wiping them back to a commit, and dating every write so that caches notice it.
//!
//! Cargo and make rebuild what is newer than their output, and Python trusts a `.pyc` while size
//! and whole second match. So each write gets a second that lies ahead and was never used here.

use crate::{
    board::ids::Oid,
    git::Git,
    process::{file::replace, lock::Lock},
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

/// The last second that was given out.
const CLOCK_FILE: &str = "artel-clock";
/// Paths that are about to be written, or hold a break. After a kill, they are written again.
const TOUCHED_FILE: &str = "artel-touched";
/// Untracked paths that belong to the lab's furniture.
const KEPT_FILE: &str = "artel-kept";

pub(super) struct Slate {
    pub tree: Git,
    /// The tree's own git directory, which holds the files above.
    pub private: PathBuf,
}

impl Slate {
    /// Makes the tracked files those of `commit`, and removes untracked ones that are neither
    /// ignored, kept nor a cache. Returns whether a submodule needs updating.
    pub fn wipe(&self, commit: &Oid, lock: &Lock) -> Result<bool> {
        // We hold the lab, so no git that could own these is alive.
        for stale in ["index.lock", "HEAD.lock"] {
            let _ = fs::remove_file(self.private.join(stale));
        }
        let touched = self.touch(self.tree.differing(commit)?)?;
        for path in touched.iter().filter_map(|path| self.inside(path)) {
            let _ = fs::remove_file(path);
        }
        self.tree.force_checkout(commit, lock)?;
        let kept = self.list(KEPT_FILE);
        for path in self.tree.untracked()? {
            let full: PathBuf = self.tree.dir().join(&path).components().collect();
            let is_kept = kept.iter().any(|kept| kept.starts_with(&path) || path.starts_with(kept));
            if !is_kept && !full.join("CACHEDIR.TAG").exists() {
                match fs::remove_file(&full).or_else(|_| fs::remove_dir_all(&full)) {
                    // Codex's sandbox mounts empty folders, such as `.agents`, in each tree.
                    Err(error) if error.kind() == std::io::ErrorKind::ResourceBusy => {}
                    gone => gone.with_context(|| format!("cannot remove {}", full.display()))?,
                }
            }
        }
        self.date(&touched)?;
        self.write_list(TOUCHED_FILE, &BTreeSet::new())?;
        Ok(touched.iter().any(|path| self.tree.dir().join(path).is_dir()))
    }

    /// Applies a patch that changes `paths`. The next wipe undoes it.
    pub fn write(&self, patch: &str, paths: Vec<PathBuf>) -> Result<()> {
        let touched = self.touch(paths)?;
        self.tree.apply(patch)?;
        self.date(&touched)
    }

    /// Has the next wipe write these paths afresh. Returns all such paths.
    pub fn touch(&self, paths: Vec<PathBuf>) -> Result<BTreeSet<PathBuf>> {
        self.extend_list(TOUCHED_FILE, paths)
    }

    /// Spares these untracked paths in every wipe.
    pub fn keep(&self, paths: Vec<PathBuf>) -> Result<()> {
        self.extend_list(KEPT_FILE, paths).map(drop)
    }

    pub fn date(&self, paths: &BTreeSet<PathBuf>) -> Result<()> {
        if paths.is_empty() {
            return Ok(());
        }
        let clock = self.private.join(CLOCK_FILE);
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

    fn list(&self, file: &str) -> BTreeSet<PathBuf> {
        let bytes = fs::read(self.private.join(file)).unwrap_or_default();
        let names = bytes.split(|&byte| byte == 0).filter(|name| !name.is_empty());
        names.map(|name| OsStr::from_bytes(name).into()).collect()
    }

    fn extend_list(&self, file: &str, paths: Vec<PathBuf>) -> Result<BTreeSet<PathBuf>> {
        let mut list = self.list(file);
        let before = list.len();
        list.extend(paths);
        if list.len() > before {
            self.write_list(file, &list)?;
        }
        Ok(list)
    }

    fn write_list(&self, file: &str, paths: &BTreeSet<PathBuf>) -> Result<()> {
        let names: Vec<&[u8]> = paths.iter().map(|path| path.as_os_str().as_bytes()).collect();
        replace(&self.private.join(file), names.join(&0))
    }
}
