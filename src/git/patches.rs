//! Applies the patch of a break (a deliberate fault) to a worktree, or finds out what it would
//! change in a commit.

use super::{Git, diff::Changed};
use crate::{board::ids::Oid, process::program::Program};
use anyhow::Result;

impl Git {
    /// Applies a patch to the files of this worktree.
    pub fn apply(&self, patch: &str) -> Result<()> {
        self.run(["apply", "--whitespace=nowarn", "--no-ignore-whitespace"]).input(patch).run()
    }

    /// What a patch would change in `commit`, or git's reason why it does not apply. No tree and no
    /// index of the user's is touched.
    pub fn try_patch(
        &self,
        commit: &Oid,
        patch: &[u8],
        options: &[&str],
    ) -> Result<Result<Vec<Changed>, String>> {
        // From a subdirectory, `git apply` would skip the files outside it.
        let git = Git::at(self.private_dir()?);
        let folder = tempfile::tempdir()?;
        let index = folder.path().join("index");
        let indexed =
            |program: Program| program.env("GIT_DIR", git.dir()).env("GIT_INDEX_FILE", &index);
        indexed(git.non_sparse(["read-tree", commit.as_str()])).run()?;
        let apply = git.non_sparse(["apply", "--cached", "--whitespace=nowarn"]).args(options);
        let output = indexed(apply).input(patch).output()?;
        if !output.status.success() {
            return Ok(Err(String::from_utf8_lossy(&output.stderr).trim().to_owned()));
        }
        let tree = indexed(git.non_sparse(["write-tree", "--missing-ok"])).text()?.parse()?;
        Ok(Ok(git.changed(commit, &tree)?))
    }
}
