//! Creates, recognises and removes the worktrees that artel owns, both sessions' trees and labs
//! (scratch worktrees for tests).
//!
//! Each operation can be killed at any point and then repeated. A folder that artel did not make is
//! never touched. Sibling modules add further methods to [`Pool`].

use crate::{
    board::{
        config::Config,
        ids::{Name, Oid, sha256},
    },
    git::{Git, LocalChanges, hooks::UsersHooks},
    process::{
        file::{self, replace},
        lock::Lock,
    },
    refuse,
};
use anyhow::{Context, Result};
use std::{
    fs,
    path::{Path, PathBuf},
};

/// The file, in a tree's own git directory, that names its session.
pub const SESSION_FILE: &str = "artel-session";
/// The file, in a tree's own git directory, that marks it as a lab. It holds a random word that
/// changes whenever the lab's build output is removed.
pub const LAB_FILE: &str = "artel-lab";

/// The file, in a new tree's own git directory, that says that `post-checkout` has yet to run there.
pub(super) const HOOK_DUE_FILE: &str = "artel-post-checkout";

/// The worktrees of one clone, as one session uses them.
#[derive(Clone, Debug)]
pub struct Pool {
    /// Any directory of the repository.
    pub git: Git,
    /// The main checkout, the source of `copy`.
    pub home: PathBuf,
    /// The clone's folder for `logs`, `locks` and `cache`.
    pub state: PathBuf,
    pub session: Name,
    pub config: Config,
    pub hooks: UsersHooks,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    Session,
    Lab,
}

impl Purpose {
    /// The reason for `git worktree lock` that a tree has until it is complete. A half-made tree is
    /// recognised as ours by it.
    fn reason(self) -> &'static str {
        match self {
            Purpose::Session => "git-artel is making this tree",
            Purpose::Lab => "git-artel is making this lab",
        }
    }
}

impl Pool {
    /// Makes the session's tree, detached at `commit`, or finishes or finds the one that is there.
    pub fn make_tree(&self, path: &Path, commit: &Oid) -> Result<Git> {
        let (path, lock) = self.lock_tree(path)?;
        self.ensure_tree(&path, commit, Purpose::Session, &lock)?;
        Ok(Git::at(path))
    }

    /// Removes a session's tree, unless it has a file that no commit has, a commit that only its
    /// clone of a submodule has, or the user's `git worktree lock`. Says whether it did.
    pub fn remove_tree(&self, path: &Path) -> Result<bool> {
        let (path, _lock) = self.lock_tree(path)?;
        let git_dir = private_dir(&path, &self.git.shared_dir()?.canonicalize()?);
        let tree = Git::at(&path);
        match git_dir.filter(|dir| !dir.join("locked").exists()) {
            Some(git_dir) if self.without_hook_files(&tree, || tree.is_safe_to_delete())?? => {
                remove(&path, &git_dir).map(|()| true)
            }
            _ => Ok(false),
        }
    }

    /// Waits for the sole right to make or reset a tree, and gives its path without links.
    pub(super) fn lock_tree(&self, path: &Path) -> Result<(PathBuf, Lock)> {
        let resolve = || {
            let (Some(parent), Some(name), false) =
                (path.parent(), path.file_name(), path.exists())
            else {
                return path.canonicalize();
            };
            fs::create_dir_all(parent)?;
            Ok(parent.canonicalize()?.join(name))
        };
        let path = resolve().with_context(|| format!("cannot make {}", path.display()))?;
        let name = format!("tree-{}", &sha256(path.as_os_str().as_encoded_bytes())[..16]);
        let lock = Lock::take(&self.lock_path(&name))?;
        file::remove(&trash_path(&path)).ok();
        Ok((path, lock))
    }

    pub(crate) fn lock_path(&self, name: &str) -> PathBuf {
        self.state.join("locks").join(name)
    }

    /// Creates the tree, finishes a half-made one, or accepts the one that is there. Returns its
    /// own git directory.
    pub(super) fn ensure_tree(
        &self,
        path: &Path,
        commit: &Oid,
        purpose: Purpose,
        lock: &Lock,
    ) -> Result<PathBuf> {
        let shared = self.git.shared_dir()?.canonicalize()?;
        let git_dir = match private_dir(path, &shared) {
            Some(git_dir) => git_dir,
            None => self.register(path, commit, purpose, &shared)?,
        };
        link_git_crypt(&shared, &git_dir)?;
        if is_being_made(&git_dir, purpose) {
            let _ = fs::remove_file(git_dir.join("index.lock"));
            let tree = Git::at(path);
            match purpose {
                Purpose::Lab => mark_lab(&git_dir)?,
                Purpose::Session => {
                    tree.fill_tree(lock)?;
                    self.update_submodules(&tree, LocalChanges::Keep)?;
                    replace(&git_dir.join(HOOK_DUE_FILE), "")?;
                }
            }
            replace(&git_dir.join(SESSION_FILE), format!("{}\n", self.session))?;
            fs::remove_file(git_dir.join("locked"))?;
        }
        let is_lab = git_dir.join(LAB_FILE).exists();
        match fs::read_to_string(git_dir.join(SESSION_FILE)) {
            Ok(name) if is_lab == (purpose == Purpose::Lab) => {
                if name.trim() != self.session.as_str() {
                    replace(&git_dir.join(SESSION_FILE), format!("{}\n", self.session))?;
                }
                Ok(git_dir)
            }
            _ => in_the_way(path),
        }
    }

    /// Adds the worktree to git's records, after clearing what a killed attempt has left. Returns
    /// its own git directory.
    fn register(
        &self,
        path: &Path,
        commit: &Oid,
        purpose: Purpose,
        shared: &Path,
    ) -> Result<PathBuf> {
        // `git worktree add` reads the records of the other trees, and dies on a half-written one.
        let lock = Lock::take(&self.lock_path("worktrees"))?;
        let records = shared.join("worktrees");
        for record in fs::read_dir(&records).into_iter().flatten() {
            let record = record?.path();
            let ours = [Purpose::Session, Purpose::Lab].map(|made| is_being_made(&record, made));
            if ours.contains(&true) && !is_whole(&record) {
                fs::remove_dir_all(record)?;
            }
        }
        if path.exists() {
            let is_dead = linked_dir(path)
                .is_some_and(|dir| dir.starts_with(&records) && !dir.exists())
                || fs::read(path.join(".git")).is_ok_and(|link| link.is_empty());
            let only_link = is_dead && fs::read_dir(path).is_ok_and(|entries| entries.count() == 1);
            if only_link {
                fs::remove_file(path.join(".git"))?;
            }
            if !fs::read_dir(path).is_ok_and(|mut entries| entries.next().is_none()) {
                return in_the_way(path);
            }
            // Git replaces the record of a tree only if its folder is gone.
            fs::remove_dir(path)?;
        }
        Git::at(shared).register_tree(path, commit, purpose.reason(), &lock)?;
        Git::at(path).private_dir()
    }

    /// Updates a tree's submodules, if it has any. A submodule that cannot be fetched gives only a
    /// warning, since a check that needs it will say so.
    pub fn update_submodules(&self, tree: &Git, changes: LocalChanges) -> Result<()> {
        if tree.dir().join(".gitmodules").exists() {
            // Initialising writes the config file, which all trees share.
            let _lock = Lock::take(&self.lock_path("submodules"))?;
            if let Err(error) = tree.update_submodules(changes) {
                tracing::warn!("{error:#}");
            }
        }
        Ok(())
    }
}

/// Git-crypt looks for its keys in a worktree's own git directory, and `git-crypt unlock` has put them
/// in the shared one. A link leaves no second copy for `git-crypt lock` to miss.
fn link_git_crypt(shared: &Path, git_dir: &Path) -> Result<()> {
    let link = git_dir.join("git-crypt");
    if shared.join("git-crypt").is_dir() && link.symlink_metadata().is_err() {
        // A relative link still holds after the project has moved.
        let up = if git_dir.starts_with(shared) { Path::new("../..") } else { shared };
        std::os::unix::fs::symlink(up.join("git-crypt"), link)?;
    }
    Ok(())
}

/// Removes a tree and its git directory. The tree is first renamed, so that a kill never leaves
/// half of it in the way. Likewise `gitdir` goes first, because git ignores a worktree's record
/// without that file.
pub(super) fn remove(path: &Path, git_dir: &Path) -> Result<()> {
    fs::rename(path, trash_path(path))?;
    fs::remove_file(git_dir.join("gitdir"))?;
    file::remove(git_dir)?;
    file::remove(&trash_path(path))
}

/// The path to which a tree is renamed while it is being removed.
fn trash_path(path: &Path) -> PathBuf {
    path.with_added_extension("artel-removed")
}

/// Marks a tree as a lab, and gives it a new generation.
pub(super) fn mark_lab(git_dir: &Path) -> Result<()> {
    replace(&git_dir.join(LAB_FILE), format!("{:016x}\n", fastrand::u64(..)))
}

/// Where the `.git` file of a linked worktree points.
pub(super) fn linked_dir(path: &Path) -> Option<PathBuf> {
    let link = fs::read_to_string(path.join(".git")).ok()?;
    Some(path.join(link.strip_prefix("gitdir: ")?.trim_end_matches('\n')))
}

/// The tree's own git directory, if `path` is a linked worktree of this repository and no copy of one.
pub(super) fn private_dir(path: &Path, shared: &Path) -> Option<PathBuf> {
    let git_dir = linked_dir(path)?.canonicalize().ok()?;
    let target = |file: &str| {
        let text = fs::read_to_string(git_dir.join(file)).ok()?;
        git_dir.join(text.trim_end_matches('\n')).canonicalize().ok()
    };
    let is_ours = target("commondir")? == shared && target("gitdir")? == path.join(".git");
    (is_ours && is_whole(&git_dir)).then_some(git_dir)
}

/// Whether git has finished writing its record of a worktree.
fn is_whole(git_dir: &Path) -> bool {
    let is_written = |file| {
        fs::read_to_string(git_dir.join(file))
            .is_ok_and(|text| !text.trim().trim_matches('0').is_empty())
    };
    ["gitdir", "commondir", "HEAD"].into_iter().all(is_written)
}

fn is_being_made(git_dir: &Path, purpose: Purpose) -> bool {
    is_locked(git_dir, purpose.reason())
}

pub(super) fn is_locked(git_dir: &Path, reason: &str) -> bool {
    fs::read_to_string(git_dir.join("locked")).is_ok_and(|text| text.trim() == reason)
}

/// The error for a path that holds something which artel did not make.
pub(super) fn in_the_way<T>(path: &Path) -> Result<T> {
    let path = path.display();
    refuse!(
        Environment,
        "{path} is in the way: git-artel did not make it for this purpose",
        "leave it to the owner, who moves it or puts the crew's trees elsewhere: git artel config worktrees FOLDER"
    )
}
