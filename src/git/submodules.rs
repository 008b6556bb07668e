//! Finds commits that exist only in a worktree's own copy of a submodule. Each worktree clones its
//! submodules for itself, so such a commit is lost with the tree, and nobody else can check it out.

use super::{
    command::{Git, fields, optional_output},
    network::{Failure, Remote},
};
use crate::board::ids::Oid;
use anyhow::Result;
use std::{path::Path, time::Duration};
use walkdir::WalkDir;

const FETCH_TIME: Duration = Duration::from_mins(5);
/// Where a submodule's clone keeps what its remote was last seen to have.
const SEEN: &str = "refs/artel-upstream";

/// Why others could not check out a submodule's commit.
pub enum Unfetchable {
    /// `.gitmodules` does not say where it comes from.
    Unlisted,
    NotCheckedOut,
    NotPushed,
    Unreachable(Failure),
}

impl Git {
    /// Looks whether the remote of the submodule at `path` has the commit `id`, which `commit` records.
    pub fn try_submodule(&self, commit: &Oid, path: &str, id: &Oid) -> Result<Option<Unfetchable>> {
        let listed = self.run(["config", "-z", "--blob", &format!("{commit}:.gitmodules")]);
        let listed = listed.args(["--get-regexp", r"^submodule\..*\.path$"]).output()?.stdout;
        if !fields(&listed).any(|it| it.split_once('\n').is_some_and(|(_, it)| it == path)) {
            return Ok(Some(Unfetchable::Unlisted));
        }
        let git = Git::at(self.dir().join(path));
        if !git.dir().join(".git").exists() || git.find_commit(id.as_str())?.is_none() {
            return Ok(Some(Unfetchable::NotCheckedOut));
        }
        let remote = Remote { git: git.clone(), name: "origin".into(), patience: FETCH_TIME };
        let patterns =
            ["heads", "tags"].map(|it| (format!("refs/{it}/*"), format!("{SEEN}/{it}/*")));
        let has_it = |glob: &str| anyhow::Ok(git.unreachable_from([id], glob)?.is_empty());
        Ok(match remote.mirror(&patterns)? {
            Ok(()) => (!has_it(&format!("{SEEN}/*"))?).then_some(Unfetchable::NotPushed),
            Err(_) if has_it("refs/remotes/origin/*")? => None,
            Err(failure) => Some(Unfetchable::Unreachable(failure)),
        })
    }

    /// Whether the clones of this worktree's submodules, nested and removed ones too, hold only
    /// commits that their remotes have.
    pub(super) fn has_only_fetched_submodule_commits(&self) -> Result<bool> {
        let folders = WalkDir::new(self.private_dir()?.join("modules")).into_iter();
        let folders =
            folders.filter_entry(|it| it.file_type().is_dir() && it.file_name() != "objects");
        let is_clone = |dir: &Path| dir.join("HEAD").is_file() && dir.join("objects").is_dir();
        for clone in folders.flatten().filter(|it| is_clone(it.path())) {
            let own = Git::at(clone.path())
                .run(["--git-dir=.", "--work-tree=.", "rev-list", "-1", "--exclude=refs/tags/*"])
                .args(["--all", "--not", "--remotes", &format!("--glob={SEEN}/*")]);
            if optional_output(own)?.is_none_or(|commit| !commit.is_empty()) {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
