//! Finds a worktree's git directories by reading two small files, for a caller that runs too often
//! to open the repository.

use std::{
    fs,
    path::{Path, PathBuf},
};

#[derive(Debug)]
pub struct Place {
    pub git_dir: PathBuf,
    pub common_dir: PathBuf,
}

impl Place {
    /// The worktree whose root is `root`.
    pub fn at(root: &Path) -> Option<Place> {
        let dot_git = root.join(".git");
        let git_dir = match dot_git.is_dir() {
            true => dot_git,
            false => root.join(line(&dot_git)?.strip_prefix("gitdir: ")?),
        };
        let common = line(&git_dir.join("commondir"));
        let common_dir = common.map_or_else(|| git_dir.clone(), |common| git_dir.join(common));
        Some(Place { git_dir, common_dir })
    }
}

fn line(file: &Path) -> Option<String> {
    Some(fs::read_to_string(file).ok()?.trim_end_matches(['\r', '\n']).into())
}
