//! Lists the repository's worktrees, says what is checked out and uncommitted in one, and moves one
//! to another commit. Each move is recorded in the intent log, and overwrites no uncommitted file.

use super::{
    command::{Git, fields, optional_output},
    refs::branch_ref,
};
use crate::{board::ids::Oid, process::program::Program};
use anyhow::Result;
use std::{path::PathBuf, time::Duration};

/// A hook may install packages.
const HOOK_TIME: Duration = Duration::from_mins(30);

#[derive(Debug, Default)]
pub struct Worktree {
    pub path: PathBuf,
    /// The full name of the branch that is checked out.
    pub branch: Option<String>,
    pub head: Option<Oid>,
}

impl Git {
    pub fn worktrees(&self) -> Result<Vec<Worktree>> {
        let mut trees: Vec<Worktree> = Vec::new();
        for field in fields(&self.run(["worktree", "list", "--porcelain", "-z"]).bytes()?) {
            match (field.split_once(' '), trees.last_mut()) {
                (Some(("worktree", path)), _) => {
                    trees.push(Worktree { path: path.into(), ..Worktree::default() })
                }
                (Some(("branch", branch)), Some(tree)) => tree.branch = Some(branch.into()),
                (Some(("HEAD", head)), Some(tree)) => tree.head = head.parse().ok(),
                _ => {}
            }
        }
        // Where the git directory stands apart, as a submodule's does, git lists that in place of
        // the main checkout.
        if let Some(main) = trees.first_mut().filter(|main| !main.path.join(".git").exists())
            && main.branch.is_some()
            && let Ok(root) = Git::at(&main.path).tree_root()
        {
            main.path = root.dir().into();
        }
        Ok(trees)
    }

    /// The short name of the branch that is checked out here.
    pub fn branch(&self) -> Result<Option<String>> {
        let name = optional_output(self.run(["symbolic-ref", "--quiet", "HEAD"]))?;
        Ok(name.and_then(|name| name.strip_prefix("refs/heads/").map(str::to_owned)))
    }

    /// Changed and untracked paths, whatever the user's config hides. Files that only look changed
    /// are left out; see [`super::untouched`].
    pub fn unsaved(&self) -> Result<Vec<String>> {
        Ok(self.status()?.unsaved)
    }

    /// Whether all in this worktree, ignored files and submodules too, could be restored from the
    /// repository or from a submodule's remote.
    pub fn is_safe_to_delete(&self) -> Result<bool> {
        Ok(self.has_only_committed_files()? && self.has_only_fetched_submodule_commits()?)
    }

    fn has_only_committed_files(&self) -> Result<bool> {
        for entry in fields(&self.run(["ls-files", "-z", "--stage"]).bytes()?) {
            let path = entry.strip_prefix("160000 ").and_then(|rest| rest.split_once('\t'));
            let Some(folder) = path.map(|(_, path)| self.dir().join(path)) else { continue };
            let is_empty = || std::fs::read_dir(&folder).map_or(true, |mut it| it.next().is_none());
            // A `.git` that is a folder belongs to a repository that was made in place.
            let is_safe = match folder.join(".git").is_file() {
                true => Git::at(&folder).has_only_committed_files()?,
                false => is_empty(),
            };
            if !is_safe {
                return Ok(false);
            }
        }
        let status =
            self.run(["status", "--porcelain", "-z", "--ignored", "--untracked-files=normal"]);
        let has_ignored = fields(&status.bytes()?).any(|line| line.starts_with("!! "));
        Ok(!has_ignored && self.unsaved()?.is_empty())
    }

    /// Whether git ignores a file at this path. It ignores none that it tracks, or that lies
    /// beyond a link.
    pub fn ignores(&self, path: &str) -> bool {
        let check = self.run(["check-ignore", "--quiet", "--", &format!("./{path}")]);
        check.env_remove("GIT_LITERAL_PATHSPECS").run().is_ok()
    }

    /// Checks out `branch`. If `is_new`, the branch is created at `commit`, and otherwise it must
    /// be there already.
    pub fn switch(&self, branch: &str, commit: &Oid, is_new: bool) -> Result<()> {
        self.move_files(Some(branch), commit, || {
            let switch = self.without_fsmonitor(["switch", "--quiet", "--no-overwrite-ignore"]);
            match is_new {
                true => switch.args(["--no-track", "--create", branch, commit.as_str()]),
                false => switch.args(["--no-guess", branch]),
            }
        })
    }

    /// Runs the user's `post-checkout` hook, as git does after a checkout. `before` is `None` in a new
    /// worktree. The checkout has happened all the same, so a failure is only a warning.
    ///
    /// Our checkouts run no hooks themselves, since they hold a lock that a daemon would inherit.
    pub fn run_post_checkout(&self, before: Option<&Oid>) -> Result<()> {
        let now = self.commit("HEAD")?;
        let before = before.map_or("0".repeat(now.as_str().len()), Oid::to_string);
        let hook = self.with_hooks().args(["hook", "run", "--ignore-missing", "post-checkout"]);
        let said = match hook.args(["--", &before, now.as_str(), "1"]).output_within(HOOK_TIME)? {
            Some(output) if output.status.success() => return Ok(()),
            Some(output) => String::from_utf8_lossy(&output.stderr).trim().to_owned(),
            None => "it did not end".into(),
        };
        tracing::warn!("the post-checkout hook failed in {}: {said}", self.dir().display());
        Ok(())
    }

    /// Moves this worktree to `commit`, which need not descend from `HEAD`. `branch` is the branch
    /// that is checked out, or `None` for a detached `HEAD`.
    pub fn reset_to(&self, branch: Option<&str>, commit: &Oid) -> Result<()> {
        self.move_files(branch, commit, || {
            let switch = self.without_fsmonitor(["switch", "--quiet", "--no-overwrite-ignore"]);
            match branch {
                Some(branch) => switch.args(["--no-track", "--force-create", branch]),
                None => switch.arg("--detach"),
            }
            .arg(commit.as_str())
        })
    }

    /// Fast-forwards this worktree, and fails if that would touch an uncommitted file. `branch` is
    /// the branch that is checked out, if any. The user's hooks run, the gate among them.
    pub fn advance(&self, branch: Option<&str>, commit: &Oid) -> Result<()> {
        // An fsmonitor daemon would inherit our lock, and maintenance that was killed would leave
        // its own lock file behind for ever.
        self.move_files(branch, commit, || {
            self.with_hooks()
                .args(["-c", "core.fsmonitor=false", "-c", "maintenance.auto=false", "merge"])
                .args(["--quiet", "--ff-only", "--no-overwrite-ignore", "--no-autostash"])
                .arg(commit.as_str())
        })
    }

    /// Runs a command that checks out `commit` and may write `branch`. If files that only look changed
    /// may have stopped it, it runs once more without that obstacle.
    fn move_files(
        &self,
        branch: Option<&str>,
        commit: &Oid,
        command: impl Fn() -> Program,
    ) -> Result<()> {
        let name = branch.map(branch_ref);
        let attempt = || {
            self.with_checkout_intent(name.as_deref().as_slice(), commit, |lock| {
                command().holding(lock)?.run()
            })
        };
        attempt().or_else(|error| match self.settle_untouched() {
            Ok(settled) if !settled.is_empty() => attempt(),
            _ => Err(error),
        })
    }
}
