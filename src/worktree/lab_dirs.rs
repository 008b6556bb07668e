//! Finds, creates, restores and removes the folders of a lab (a scratch worktree for tests), and
//! the `.git` file that ties it to the repository.
//!
//! A run can destroy any of these. If git were then started in the lab, it would find whatever
//! repository encloses it. So they are restored after every run, before git is started there.

use super::{
    links::{Entry, ensure_folder, mirror},
    pool::{self, LAB_FILE, Pool, Purpose, SESSION_FILE},
};
use crate::{
    board::ids::{Name, Oid},
    git::Git,
    process::{
        file::{remove, replace, resolve},
        lock::Lock,
    },
};
use anyhow::{Context, Result};
use std::{
    ffi::OsString,
    fs,
    path::{Path, PathBuf},
};

/// The reason for `git worktree lock` that a lab has during a run. The lock keeps git from pruning
/// the lab's record. After a kill it also proves that the folder is ours, whatever the run did to
/// it.
const RUNNING: &str = "git-artel runs a check in this lab";
/// In a nested lab, the name of the folder that holds the tree.
const PARENT: &str = "artel-parent";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Layout {
    /// The lab's folder is the tree.
    Flat,
    /// The tree lies two levels below the lab's folder, and the two folders above it mirror a real
    /// parent and grandparent with links. Tests can then write to `..` without overlays.
    Nested,
}

pub(super) struct LabDirs {
    /// The lab's outermost folder. Everything in it belongs to the lab.
    pub folder: PathBuf,
    pub tree: Git,
    /// The tree's own git directory. A run cannot write to it, but for a few folders inside.
    pub git_dir: PathBuf,
}

pub(super) fn nested_tree(folder: &Path) -> PathBuf {
    folder.join(PARENT).join(folder.file_name().unwrap_or_default())
}

impl Pool {
    /// Waits for the lab in `folder`, and makes it if there is none. One that exists keeps its layout.
    pub(super) fn open_lab(
        &self,
        folder: &Path,
        layout: Layout,
        commit: &Oid,
    ) -> Result<(LabDirs, Lock)> {
        let (folder, lock) = self.lock_tree(folder)?;
        let tree = match self.recover(&folder)? {
            Some(tree) => tree,
            None if layout == Layout::Flat => folder.clone(),
            None if names(&folder).all(|name| name == PARENT) => nested_tree(&folder),
            None => return pool::in_the_way(&folder),
        };
        let git_dir = self.ensure_tree(&tree, commit, Purpose::Lab, &lock)?;
        Ok((LabDirs { folder, tree: Git::at(tree), git_dir }, lock))
    }

    /// Removes the lab in `folder` with its caches. Any other folder is left alone.
    pub fn remove_lab(&self, folder: &Path) -> Result<bool> {
        let (folder, _lock) = self.lock_tree(folder)?;
        let shared = self.git.shared_dir()?.canonicalize()?;
        let git_dir = self.recover(&folder)?.and_then(|tree| pool::private_dir(&tree, &shared));
        let git_dir = git_dir.filter(|dir| dir.join(LAB_FILE).exists());
        git_dir.map_or(Ok(false), |dir| pool::remove(&folder, &dir).map(|()| true))
    }

    /// Removes the labs of one session, or of all, and gives their folders.
    pub fn remove_labs(&self, of: Option<&Name>) -> Result<Vec<PathBuf>> {
        let mut removed = Vec::new();
        for LabDirs { folder, git_dir, .. } in self.recorded_labs()? {
            let session = fs::read_to_string(git_dir.join(SESSION_FILE)).unwrap_or_default();
            let is_wanted = of.is_none_or(|name| session.trim() == name.as_str());
            if is_wanted && folder.exists() && self.remove_lab(&folder)? {
                removed.push(folder);
            }
        }
        Ok(removed)
    }

    /// The git directory of the lab in `folder`, if there is one.
    pub(super) fn git_dir_of_lab(&self, folder: &Path) -> Result<Option<PathBuf>> {
        let is_it = |lab: &LabDirs| lab.folder == resolve(folder) && lab.tree.dir().exists();
        Ok(self.recorded_labs()?.into_iter().find(is_it).map(|lab| lab.git_dir))
    }

    /// Restores the lab in `folder` if a kill interrupted its run. Returns the path of its tree, if
    /// it seems to have one.
    fn recover(&self, folder: &Path) -> Result<Option<PathBuf>> {
        let was_running =
            |lab: &LabDirs| lab.folder == folder && pool::is_locked(&lab.git_dir, RUNNING);
        self.recorded_labs()?
            .iter()
            .filter(|lab| was_running(lab))
            .try_for_each(|lab| lab.restore().map(drop))?;
        Ok([folder.into(), nested_tree(folder)].into_iter().find(|tree| tree.join(".git").exists()))
    }

    /// The labs that git has a record of. Nothing in their folders is read.
    fn recorded_labs(&self) -> Result<Vec<LabDirs>> {
        let records = self.git.shared_dir()?.canonicalize()?.join("worktrees");
        let read = |git_dir: PathBuf| {
            let link = fs::read_to_string(git_dir.join("gitdir")).ok()?;
            let tree = git_dir.join(link.trim_end_matches('\n')).parent()?.to_owned();
            let is_nested = tree.parent()?.ends_with(PARENT);
            let folder = tree.ancestors().nth(if is_nested { 2 } else { 0 })?;
            let folder = resolve(folder.parent()?).join(folder.file_name()?);
            let tree = Git::at(if is_nested { nested_tree(&folder) } else { folder.clone() });
            Some(LabDirs { folder, tree, git_dir })
        };
        let records = names(&records).map(|name| records.join(name));
        Ok(records.filter(|dir| dir.join(LAB_FILE).exists()).filter_map(read).collect())
    }
}

impl LabDirs {
    /// Marks the lab as running. Call [`restore`](LabDirs::restore) after the run. Until then the
    /// tree's `.git` file points at `sandbox_git_dir`, if that is given.
    pub fn begin_run(&self, sandbox_git_dir: Option<&Path>) -> Result<()> {
        replace(&self.git_dir.join("locked"), RUNNING)?;
        sandbox_git_dir.map_or(Ok(()), |dir| self.write_git_file(dir))
    }

    /// Restores the folders and the `.git` file, and clears the mark of a run. Returns whether a
    /// folder had been removed or made inaccessible.
    pub fn restore(&self) -> Result<bool> {
        let folders = self.tree.dir().ancestors().take_while(|it| it.starts_with(&self.folder));
        let mut was_damaged = false;
        for folder in Vec::from_iter(folders).into_iter().rev() {
            was_damaged |= ensure_folder(folder)?;
        }
        self.write_git_file(&self.git_dir)?;
        remove(&self.git_dir.join("locked"))?;
        Ok(was_damaged)
    }

    /// In a nested lab, makes `../x` and `../../x` mean what they mean at `place`.
    pub fn link_surroundings(&self, place: &Path) -> Result<()> {
        let inner = self.tree.dir().ancestors().take_while(|it| *it != self.folder);
        for (own, real) in inner.zip(place.ancestors().skip(1)) {
            mirror(real, own.parent().unwrap_or(own), |name| match name {
                _ if Some(name) == own.file_name() => Entry::Own,
                // Git would take the folder for a repository, and Cargo would read its config twice.
                _ if name == ".git" || name == ".cargo" => Entry::Absent,
                _ => Entry::Linked,
            })?;
        }
        Ok(())
    }

    /// Removes all the tree's files but `.git`.
    pub fn empty(&self) -> Result<()> {
        let tree = self.tree.dir();
        names(tree).filter(|name| name != ".git").try_for_each(|name| remove(&tree.join(name)))
    }

    fn write_git_file(&self, git_dir: &Path) -> Result<()> {
        let file = self.tree.dir().join(".git");
        let text = [b"gitdir: ", git_dir.as_os_str().as_encoded_bytes(), b"\n"].concat();
        remove(&file)?;
        fs::write(&file, text).with_context(|| format!("cannot write {}", file.display()))
    }
}

fn names(folder: &Path) -> impl Iterator<Item = OsString> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.file_name())
}
