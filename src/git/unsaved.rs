//! Saves a worktree's uncommitted files as a patch, and applies such a patch to another worktree.
//! This is how a task's snapshot passes from one holder to the next.

use super::{Git, command::fields};
use crate::process::file::is_disk_full_message;
use anyhow::{Context, Result};
use std::collections::HashSet;

/// A path, and its part of a patch.
type Change = (String, Vec<u8>);

impl Git {
    /// A patch of the changed and untracked files against `HEAD`, without ignored ones. The blobs
    /// go to a scratch object store, so that none of them can ever be pushed. The worktree and its
    /// index are not touched.
    pub fn unsaved_patch(&self) -> Result<Vec<u8>> {
        let scratch = tempfile::tempdir()?;
        let (index, objects) = (scratch.path().join("index"), scratch.path().join("objects"));
        std::fs::create_dir_all(objects.join("info"))?;
        std::fs::write(
            objects.join("info/alternates"),
            self.shared_dir()?.join("objects").as_os_str().as_encoded_bytes(),
        )?;
        // A copy of the index knows which files a sparse checkout leaves out, and which were added by force.
        std::fs::copy(self.private_dir()?.join("index"), &index)?;
        let with_scratch_index = |args: &[&str]| {
            self.run([])
                .args(args)
                .env("GIT_INDEX_FILE", &index)
                .env("GIT_OBJECT_DIRECTORY", &objects)
        };
        // The exit status is ignored: `git add` fails on a nested repository with no commit, but
        // still adds all the rest.
        let said = with_scratch_index(&["add", "--all", "--ignore-errors"]).output()?.stderr;
        let said = String::from_utf8_lossy(&said);
        anyhow::ensure!(!is_disk_full_message(&said), "git add failed: {}", said.trim());
        let untouched = self.status()?.untouched;
        if !untouched.is_empty() {
            let unstage = ["reset", "--quiet", "--pathspec-from-file=-", "--pathspec-file-nul"];
            with_scratch_index(&unstage).input(untouched.join("\0")).run()?;
        }
        with_scratch_index(&[
            "diff-index",
            "--cached",
            "--patch",
            "--binary",
            "--no-renames",
            "--ignore-submodules",
            "HEAD",
        ])
        .bytes()
    }

    /// Applies a patch of uncommitted files to this worktree: all of it, or `only` those paths. A
    /// file with uncommitted content is never overwritten, and a change that is already there
    /// counts as applied. Returns the paths whose changes could not be applied.
    pub fn apply_unsaved_patch(
        &self,
        patch: &[u8],
        only: Option<&[String]>,
    ) -> Result<Vec<String>> {
        let mut changes = self.changes(patch)?;
        changes.retain(|(path, _)| only.is_none_or(|only| only.contains(path)));
        // `git apply` itself refuses to create a file that exists, so only edits need this check.
        let edited: HashSet<String> = self.unsaved()?.into_iter().collect();
        let try_apply = |changes: &[Change]| {
            let patch = Vec::from_iter(changes.iter().flat_map(|(_, part)| part.iter().copied()));
            let apply = |options: &[&str]| {
                let apply = self.run(["apply", "--whitespace=nowarn"]).args(options);
                match apply.input(&patch[..]).run() {
                    Err(error) if is_disk_full_message(&format!("{error:#}")) => Err(error),
                    applied => Ok(applied.is_ok()),
                }
            };
            let would_overwrite = changes.iter().any(|(path, _)| edited.contains(path));
            let is_applied_now = !would_overwrite && apply(&[])?;
            // A patch that could be undone is already in the files.
            let was_applied_before = || apply(&["--reverse", "--check"]);
            anyhow::Ok(is_applied_now || was_applied_before()?)
        };
        let mut rejected = Vec::new();
        if !changes.is_empty() && !try_apply(&changes)? {
            for change in changes {
                if !try_apply(std::slice::from_ref(&change))? {
                    rejected.push(change.0);
                }
            }
        }
        Ok(rejected)
    }

    /// Takes out of the files and the index what [`unsaved_patch`](Git::unsaved_patch) has just
    /// returned. It changes no file unless the whole patch can be undone.
    pub fn undo_unsaved_patch(&self, patch: &[u8]) -> Result<()> {
        self.run(["apply", "--whitespace=nowarn", "--reverse"]).input(patch).run()?;
        self.with_intent(&[], || self.without_fsmonitor(["reset", "--quiet"]).run())
    }

    /// The paths that [`apply_unsaved_patch`](Git::apply_unsaved_patch) may write, since they hold nothing uncommitted.
    pub fn paths_without_edits(&self, patch: &[u8]) -> Result<Vec<String>> {
        let edited: HashSet<String> = self.unsaved()?.into_iter().collect();
        let paths = self.changes(patch)?.into_iter().map(|(path, _)| path);
        Ok(paths.filter(|path| !edited.contains(path)).collect())
    }

    /// Repairs an interrupted [`apply_unsaved_patch`](Git::apply_unsaved_patch). `git apply` removes each file and then
    /// writes it anew, so this restores from the index those of `paths` that are missing or empty.
    pub fn restore_missing_or_empty(&self, paths: &[String]) {
        for path in paths {
            let file = self.dir().join(path);
            if file.symlink_metadata().map_or(true, |held| held.is_file() && held.len() == 0) {
                std::fs::remove_file(file).ok();
                // This fails, harmlessly, for a file that the patch adds.
                self.run(["checkout-index", "--", path]).run().ok();
            }
        }
    }

    /// Splits a patch into one part for each path.
    fn changes(&self, patch: &[u8]) -> Result<Vec<Change>> {
        let listed = self.run(["apply", "--whitespace=nowarn", "--numstat", "-z"]).input(patch);
        let listed = listed.bytes()?;
        let mut paths = fields(&listed);
        let mut changes: Vec<Change> = Vec::new();
        for line in patch.split_inclusive(|&byte| byte == b'\n') {
            if line.starts_with(b"diff --git ") {
                let record = paths.next().context("unexpected output from git apply")?;
                let path = record.splitn(3, '\t').last().unwrap_or_default();
                // A file that became a link has two parts.
                if changes.last().is_none_or(|(last, _)| last != path) {
                    changes.push((path.into(), Vec::new()));
                }
            }
            changes.last_mut().into_iter().for_each(|(_, part)| part.extend(line));
        }
        Ok(changes)
    }
}
