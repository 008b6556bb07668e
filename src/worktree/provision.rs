//! Provisions a worktree with what git does not give it: the files that the setting `copy` names,
//! and whatever the command `setup` makes. Sessions' trees are provisioned here, and labs (scratch
//! worktrees for tests) share the helpers.

use super::{
    logs,
    pool::{HOOK_DUE_FILE, Pool},
};
use crate::{
    board::{
        ids::{Oid, sha256},
        scope::Matcher,
    },
    git::{Git, git_dirs::GitDirs},
    process::{
        file::{draft_of, remove, replace},
        lock::Lock,
    },
    project::{dependencies::lists_dependencies, words},
    refuse,
};
use anyhow::{Context, Result};
use std::{collections::BTreeSet, fs, path::Path};

/// In a session's git directory: a digest of what the last successful `setup` depended on.
const SETUP_FILE: &str = "artel-setup";

impl Pool {
    /// Brings the files that a session's tree lacks, runs `setup` if it is due, and then the owner's
    /// `post-checkout` hook if the tree is new or has just been switched from the commit `before`.
    pub fn provision(&self, tree: &Git, before: Option<&Oid>) -> Result<()> {
        let (_, lock) = self.lock_tree(tree.dir())?;
        for file in self.files_to_copy()? {
            if tree.dir().join(&file).symlink_metadata().is_err() {
                self.copy_in(&file, tree.dir())?;
            }
        }
        self.copy_hook_files(tree)?;
        let git_dir = GitDirs::at(tree.dir()).context("the tree has no git directory")?.git_dir;
        self.set_up_if_due(tree, &git_dir, &lock)?;
        let is_new = git_dir.join(HOOK_DUE_FILE).exists();
        if self.hooks.may_have_post_checkout && (is_new || before.is_some()) {
            tree.run_post_checkout(before.filter(|_| !is_new))?;
        }
        remove(&git_dir.join(HOOK_DUE_FILE))
    }

    fn set_up_if_due(&self, tree: &Git, git_dir: &Path, lock: &Lock) -> Result<()> {
        let Some(command) = &self.config.setup else { return Ok(()) };
        let (record, digest) = (git_dir.join(SETUP_FILE), self.setup_digest(tree)?);
        if fs::read_to_string(&record).is_ok_and(|done| done == digest) {
            return Ok(());
        }
        replace(&record, "")?;
        let finished = self.run_setup(command, tree, lock)?.finished;
        let log = self.keep_log(&finished.output)?;
        if finished.exit != Some(0) {
            let output = String::from_utf8_lossy(&finished.output);
            let tail = logs::first_error_and_tail(&output, &str::to_owned);
            let (tree, log) = (tree.dir().display(), log.path.display());
            refuse!(
                Environment,
                "setup failed in {tree}:\n{tail}",
                "read {log}, then fix the cause or the command: git artel config setup CMD"
            );
        }
        replace(&record, digest)
    }

    /// The untracked files of the main checkout that `copy` names, or that lie in a folder it names.
    pub(super) fn files_to_copy(&self) -> Result<BTreeSet<String>> {
        let mut files = BTreeSet::new();
        if !self.home.join(".git").exists() {
            return Ok(files);
        }
        for glob in &self.config.copy {
            let matcher = Matcher::new([glob])?;
            // A plain name needs no walk through the whole checkout.
            let is_plain = self.home.join(glob.as_str()).symlink_metadata().is_ok();
            let folder = if is_plain { glob.as_str() } else { glob.fixed_folder() };
            let found = Git::at(&self.home).not_tracked(folder)?.into_iter();
            let is_wanted =
                |file: &String| !file.ends_with('/') && (is_plain || matcher.covers(file));
            files.extend(found.filter(is_wanted));
        }
        Ok(files)
    }

    pub(super) fn copy_in(&self, file: &str, tree: &Path) -> Result<()> {
        let (from, to) = (self.home.join(file), tree.join(file));
        let copy = || {
            let folder = to.parent().unwrap_or(tree);
            fs::create_dir_all(folder)?;
            let draft = draft_of(&to);
            fs::remove_file(&draft).ok();
            match fs::read_link(&from) {
                Ok(target) => std::os::unix::fs::symlink(target, &draft)?,
                Err(_) => _ = fs::copy(&from, &draft)?,
            }
            fs::rename(&draft, &to)
        };
        copy().with_context(|| format!("cannot copy {} to {}", from.display(), to.display()))
    }

    /// A digest of what `setup` depends on: its command, the files that it names, and the lists of
    /// dependencies. They are read from the commit, since `setup` itself may rewrite a lock file.
    pub(super) fn setup_digest(&self, tree: &Git) -> Result<String> {
        let Some(command) = &self.config.setup else { return Ok(sha256("")) };
        let mut inputs = command.clone();
        let named: BTreeSet<&str> = words(command).collect();
        for (path, entry) in tree.files(&tree.commit("HEAD")?, "")? {
            if lists_dependencies(&path) || named.contains(path.as_str()) {
                inputs += &format!("\0{path}\0{}", entry.id);
            }
        }
        Ok(sha256(inputs))
    }
}
