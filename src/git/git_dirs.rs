//! Finds a worktree's git directories by reading two small files. It serves callers that run too
//! often to open the repository, such as an agent's hooks.

use std::{
    fs,
    path::{Path, PathBuf},
};

/// A worktree's own git directory, and the one that all worktrees share.
#[derive(Debug)]
pub struct GitDirs {
    pub git_dir: PathBuf,
    pub common_dir: PathBuf,
}

impl GitDirs {
    /// Reads them for the worktree whose root is `root`. Returns `None` if it has no `.git`.
    pub fn at(root: &Path) -> Option<GitDirs> {
        let dot_git = root.join(".git");
        let git_dir = match dot_git.is_dir() {
            true => dot_git,
            false => root.join(line(&dot_git)?.strip_prefix("gitdir: ")?),
        };
        let common = line(&git_dir.join("commondir"));
        let common_dir = common.map_or_else(|| git_dir.clone(), |common| git_dir.join(common));
        Some(GitDirs { git_dir, common_dir })
    }
}

fn line(file: &Path) -> Option<String> {
    Some(fs::read_to_string(file).ok()?.trim_end_matches(['\r', '\n']).into())
}
