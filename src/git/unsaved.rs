//! A worktree's uncommitted files as a patch, taken without touching the tree or its index.

use super::Git;
use anyhow::Result;

impl Git {
    /// Changed and untracked files against `HEAD`; ignored ones are left out. The blobs go to a
    /// scratch store, so that none of this can ever be pushed.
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
        let aside = |args: &[&str]| {
            self.run([])
                .args(args)
                .env("GIT_INDEX_FILE", &index)
                .env("GIT_OBJECT_DIRECTORY", &objects)
        };
        // It fails on a nested repository with no commit, and still adds all the rest.
        aside(&["add", "--all", "--ignore-errors"]).output()?;
        aside(&[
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

    /// Lays such a patch over this tree, as uncommitted files. It applies whole or not at all.
    pub fn lay_over(&self, patch: Vec<u8>) -> Result<()> {
        self.run(["apply", "--whitespace=nowarn"]).input(patch).run()
    }
}
