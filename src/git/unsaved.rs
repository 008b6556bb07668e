//! A worktree's uncommitted files as a patch, taken without touching the tree or its index.

use super::{Git, command::fields};
use crate::{board::scope::Glob, process::file::tells_of_a_full_disk};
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
        let said = aside(&["add", "--all", "--ignore-errors"]).output()?.stderr;
        let said = String::from_utf8_lossy(&said);
        anyhow::ensure!(!tells_of_a_full_disk(&said), "git add failed: {}", said.trim());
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

    /// Finishes a [`lay_over`](Git::lay_over) that was cut short. Git removes each file and then
    /// writes it anew, so one that is missing or empty is begun again.
    pub fn finish_laying_over(&self, patch: Vec<u8>) -> Result<()> {
        let apply = |options: &[&str]| {
            self.run(["apply", "--whitespace=nowarn"]).args(options).input(&patch[..])
        };
        let listed = apply(&["--numstat", "-z"]).bytes()?;
        let mut done = Ok(());
        for line in fields(&listed) {
            let path = line.splitn(3, '\t').last().unwrap_or_default();
            let (only, file) = (format!("--include={}", Glob::file(path)), self.dir().join(path));
            if apply(&[&only, "--reverse", "--check"]).run().is_ok() {
                continue;
            }
            if file.symlink_metadata().map_or(true, |held| held.is_file() && held.len() == 0) {
                std::fs::remove_file(file).ok();
                // It fails for a file that the patch adds.
                self.run(["checkout-index", "--", path]).run().ok();
            }
            done = done.and(apply(&[&only]).run());
        }
        done
    }
}
