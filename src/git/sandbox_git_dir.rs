//! A throw-away git directory that replaces that of a lab (a scratch worktree for tests) while a
//! sandboxed command runs.
//!
//! It reads the repository's objects and config, and has copies of its refs. Tests can therefore
//! use git as they like, and cannot change the real repository.

use super::Git;
use crate::{board::ids::Oid, process::file::remove};
use anyhow::{Context, Result};
use std::{
    fs,
    path::{Path, PathBuf},
};

const SHA1_DIGITS: usize = 40;

/// What is needed to write the directory afresh before each run.
pub struct SandboxGitDir {
    shared_dir: PathBuf,
    git_dir: PathBuf,
    /// The repository's refs, in the format of `packed-refs`.
    refs: Vec<u8>,
}

impl Git {
    /// Takes a copy of the refs as they are now. `git_dir` is this worktree's own.
    pub fn sandbox_git_dir(&self, git_dir: &Path) -> Result<SandboxGitDir> {
        let refs = self.run(["for-each-ref", "--format=%(objectname) %(refname)"]).bytes()?;
        Ok(SandboxGitDir { shared_dir: self.shared_dir()?, git_dir: git_dir.into(), refs })
    }
}

impl SandboxGitDir {
    /// Writes the directory afresh at `dir`, as gitrepository-layout(5) describes, with `head`
    /// checked out.
    pub fn write(&self, dir: &Path, head: &Oid) -> Result<()> {
        remove(dir)?;
        let write = || {
            for folder in ["objects/info", "refs/heads", "refs/tags", "info"] {
                fs::create_dir_all(dir.join(folder))?;
            }
            let objects = self.shared_dir.join("objects");
            fs::write(dir.join("objects/info/alternates"), objects.as_os_str().as_encoded_bytes())?;
            fs::write(dir.join("HEAD"), format!("{head}\n"))?;
            fs::write(dir.join("packed-refs"), &self.refs)?;
            fs::write(dir.join("config"), self.config(dir, head))?;
            for optional in ["shallow", "info/exclude", "info/attributes"] {
                fs::copy(self.shared_dir.join(optional), dir.join(optional)).ok();
            }
            if self.shared_dir.join("git-crypt").is_dir() {
                std::os::unix::fs::symlink(
                    self.shared_dir.join("git-crypt"),
                    dir.join("git-crypt"),
                )?;
            }
            fs::copy(self.git_dir.join("index"), dir.join("index"))
        };
        write().map(drop).with_context(|| format!("cannot write {}", dir.display()))
    }

    /// The text of the directory's config. It includes the real one, but states the repository's
    /// format itself, because git reads the format and the work tree from no included file.
    fn config(&self, dir: &Path, head: &Oid) -> String {
        let quoted = |path: PathBuf| {
            path.to_string_lossy().replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n")
        };
        let (included, hooks) = (quoted(self.shared_dir.join("config")), quoted(dir.join("hooks")));
        let (version, extensions) = match head.as_str().len() {
            SHA1_DIGITS => (0, ""),
            _ => (1, "[extensions]\nobjectFormat = sha256\n"),
        };
        format!(
            "[include]\npath = \"{included}\"\n\
             [core]\nrepositoryFormatVersion = {version}\nbare = false\nhooksPath = \"{hooks}\"\n\
             sparseCheckout = false\nfsmonitor = false\n\
             [gc]\nauto = 0\n[maintenance]\nauto = false\n{extensions}"
        )
    }
}
