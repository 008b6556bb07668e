//! Creates worktrees, lists their files, and forces a lab (a scratch worktree for tests) to a
//! commit. `crate::worktree` builds sessions' trees and labs from these commands.

use super::command::{Git, fields};
use crate::{
    board::ids::Oid,
    process::{lock::Lock, program::Program},
};
use anyhow::Result;
use std::{
    ffi::OsString,
    os::unix::ffi::OsStringExt,
    path::{Path, PathBuf},
};

/// What an update does with files that were changed or added in a submodule.
#[derive(Clone, Copy)]
pub enum LocalChanges {
    Keep,
    Discard,
}

impl Git {
    /// The git directory of this worktree alone.
    pub fn private_dir(&self) -> Result<PathBuf> {
        Ok(self.run(["rev-parse", "--absolute-git-dir"]).text()?.into())
    }

    /// The git directory that all worktrees share.
    pub fn shared_dir(&self) -> Result<PathBuf> {
        Ok(self.run(["rev-parse", "--path-format=absolute", "--git-common-dir"]).text()?.into())
    }

    /// The root of this worktree.
    pub fn tree_root(&self) -> Result<Git> {
        Ok(Git::at(self.run(["rev-parse", "--show-toplevel"]).text()?))
    }

    /// Registers a detached worktree with no files yet, locked with `reason`. It replaces the
    /// record of a deleted tree at that path, and no other.
    pub fn register_tree(
        &self,
        path: &Path,
        commit: &Oid,
        reason: &str,
        lock: &Lock,
    ) -> Result<()> {
        self.run(["worktree", "add", "--quiet", "--force", "--force", "--detach", "--no-checkout"])
            .args(["--lock", "--reason", reason])
            .arg(path)
            .arg(commit.as_str())
            .holding(lock)?
            .run()
    }

    /// Finishes a newly registered worktree: checks out the files of `HEAD` that are missing or
    /// half written, and overwrites no other.
    pub fn fill_tree(&self, lock: &Lock) -> Result<()> {
        if std::fs::read_dir(self.dir())?.count() == 1 {
            let reset = ["reset", "--quiet", "--hard", "--no-recurse-submodules"];
            return self.with_intent(&[], || self.without_fsmonitor(reset).holding(lock)?.run());
        }
        self.with_intent(&[], || {
            self.without_fsmonitor(["reset", "--quiet"]).holding(lock)?.run()
        })?;
        let changed = self.run(["ls-files", "-z", "--modified"]).bytes()?;
        for partial in fields(&changed).filter(|path| self.matches_committed_version("HEAD", path))
        {
            std::fs::remove_file(self.dir().join(partial))?;
        }
        let missing = self.run(["ls-files", "-z", "--deleted"]).bytes()?;
        self.run(["checkout-index", "--index", "-z", "--stdin"]).input(missing).run()
    }

    pub fn detach_head(&self, commit: &Oid) -> Result<()> {
        self.run(["update-ref", "--no-deref", "HEAD", commit.as_str()]).run()
    }

    /// Checks out, in every submodule, the commit that this tree records for it.
    pub fn update_submodules(&self, changes: LocalChanges) -> Result<()> {
        let update = self.run(["submodule", "--quiet", "update", "--init", "--recursive"]);
        let update = update.arg("--checkout");
        match changes {
            LocalChanges::Keep => update.run(),
            LocalChanges::Discard => {
                update.arg("--force").run()?;
                self.run(["submodule", "--quiet", "foreach", "--recursive", "git clean -ffdq"])
                    .run()
            }
        }
    }

    /// Removes the ignored files of every submodule. Only for a lab.
    pub fn clean_submodules(&self) -> Result<()> {
        self.run(["submodule", "--quiet", "foreach", "--recursive", "git clean -ffdxq"]).run()
    }

    /// The tracked paths at which this worktree's files differ from `commit`.
    pub fn differing(&self, commit: &Oid) -> Result<Vec<PathBuf>> {
        let diff = ["diff", "--name-only", "-z", "--no-renames", "--ignore-submodules=none"];
        paths(self.non_sparse(diff).args([commit.as_str(), "--"]))
    }

    /// Discards every change to tracked files. Only for a lab.
    pub fn force_checkout(&self, commit: &Oid, lock: &Lock) -> Result<()> {
        let checkout = self.non_sparse([
            "checkout",
            "--quiet",
            "--force",
            "--detach",
            "--no-recurse-submodules",
        ]);
        self.with_intent(&[], || checkout.arg(commit.as_str()).holding(lock)?.run())
    }

    /// Paths that are neither tracked nor ignored. A folder that holds only such paths is listed in
    /// place of its files.
    pub fn untracked(&self) -> Result<Vec<PathBuf>> {
        paths(self.run(["ls-files", "-z", "--others", "--exclude-standard", "--directory"]))
    }

    /// Paths that git does not track, ignored or not. A folder that holds only such paths is listed
    /// in place of its files.
    pub fn untracked_or_ignored(&self) -> Result<Vec<PathBuf>> {
        let listed = paths(self.run(["ls-files", "-z", "--others", "--directory"]))?;
        Ok(listed.iter().map(|path| path.components().collect()).collect())
    }

    /// Ignored paths. A folder that is itself ignored is listed in place of its files.
    pub fn ignored(&self) -> Result<Vec<String>> {
        let status = ["status", "--porcelain", "-z", "--no-renames", "--ignored=matching"];
        let lines = self.run(status).arg("--untracked-files=normal").bytes()?;
        Ok(fields(&lines).filter_map(|line| Some(line.strip_prefix("!! ")?.to_owned())).collect())
    }

    /// Each ignored file at or below these paths.
    pub fn ignored_files_in(&self, paths: &[String]) -> Result<Vec<String>> {
        let list =
            self.run(["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--"]);
        Ok(fields(&list.args(paths).bytes()?).filter(|path| !path.ends_with('/')).collect())
    }

    pub fn tracked(&self) -> Result<Vec<String>> {
        Ok(fields(&self.run(["ls-files", "-z"]).bytes()?).collect())
    }

    /// Every file below `folder` that git does not track, ignored or not; `""` is the root.
    pub fn not_tracked(&self, folder: &str) -> Result<Vec<String>> {
        let list = self.run(["ls-files", "-z", "--others"]);
        let list = list.arg("--").args((!folder.is_empty()).then_some(folder));
        Ok(fields(&list.bytes()?).collect())
    }

    /// A `git` command that starts no fsmonitor daemon, which would inherit our lock and keep it.
    pub(super) fn without_fsmonitor<const N: usize>(&self, args: [&str; N]) -> Program {
        self.run(["-c", "core.fsmonitor=false"]).args(args)
    }

    /// A `git` command that sees every file of a commit, however sparse the user's checkout is.
    pub(super) fn non_sparse<const N: usize>(&self, args: [&str; N]) -> Program {
        self.without_fsmonitor(["-c", "core.sparseCheckout=false", "-c", "core.splitIndex=false"])
            .args(args)
    }
}

fn paths(list: Program) -> Result<Vec<PathBuf>> {
    let bytes = list.bytes()?;
    let names = bytes.split(|&byte| byte == 0).filter(|name| !name.is_empty());
    Ok(names.map(|name| OsString::from_vec(name.to_vec()).into()).collect())
}
