//! Linked worktrees: making and removing them, and what is checked out and unsaved in each.

use super::command::{Git, answer, fields};
use crate::board::ids::Oid;
use anyhow::Result;
use std::path::{Path, PathBuf};

#[derive(Debug, Default)]
pub struct Worktree {
    pub path: PathBuf,
    /// The full name of the branch that is checked out.
    pub branch: Option<String>,
}

impl Git {
    pub fn worktrees(&self) -> Result<Vec<Worktree>> {
        let mut trees: Vec<Worktree> = Vec::new();
        for field in fields(&self.run(["worktree", "list", "--porcelain", "-z"]).bytes()?) {
            match (field.split_once(' '), trees.last_mut()) {
                (Some(("worktree", path)), _) => {
                    trees.push(Worktree { path: path.into(), branch: None })
                }
                (Some(("branch", branch)), Some(tree)) => tree.branch = Some(branch.into()),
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

    /// Refused by git if the tree holds unsaved or untracked files.
    pub fn remove_worktree(&self, path: &Path) -> Result<()> {
        self.run(["worktree", "remove"]).arg(path).run()
    }

    /// The short name of the branch that is checked out here.
    pub fn branch(&self) -> Result<Option<String>> {
        let name = answer(self.run(["symbolic-ref", "--quiet", "HEAD"]))?;
        Ok(name.and_then(|name| name.strip_prefix("refs/heads/").map(str::to_owned)))
    }

    /// Changed and untracked paths, whatever the user's config hides.
    pub fn unsaved(&self) -> Result<Vec<String>> {
        let status = self.run([
            "status",
            "--porcelain",
            "-z",
            "--no-renames",
            "--untracked-files=normal",
            "--ignore-submodules=none",
        ]);
        Ok(fields(&status.bytes()?).map(|line| line[3..].to_owned()).collect())
    }

    /// Whether every file here, ignored ones too, could be had again from a commit.
    pub fn holds_only_commits(&self) -> Result<bool> {
        Ok(self
            .run(["status", "--porcelain", "--ignored", "--untracked-files=normal"])
            .bytes()?
            .is_empty())
    }

    /// Whether git ignores a file at this path. It ignores none that it tracks, or that lies
    /// beyond a link.
    pub fn ignores(&self, path: &str) -> bool {
        let check = self.run(["check-ignore", "--quiet", "--", &format!("./{path}")]);
        check.env_remove("GIT_LITERAL_PATHSPECS").run().is_ok()
    }

    /// Checks out `branch`, first creating it at `start` if given. Overwrites nothing unsaved.
    pub fn switch(&self, branch: &str, start: Option<&Oid>) -> Result<()> {
        let switch = self.run(["switch", "--quiet", "--no-overwrite-ignore"]);
        match start {
            Some(start) => switch.args(["--no-track", "--create", branch, start.as_str()]).run(),
            None => switch.args(["--no-guess", branch]).run(),
        }
    }
}
