//! Gives a tree what git does not: the files in `copy`, and whatever `setup` makes.

use super::{checked::Checked, isolation::Step, syntax::is_lock_file, workshop::Workshop};
use crate::{
    board::{ids::sha256, scope::Matcher},
    git::Git,
    process::{
        file::{draft_of, replace},
        lock::Lock,
    },
    refuse,
};
use anyhow::{Context, Result};
use std::{collections::BTreeSet, fs, path::Path};

/// In a tree's git directory: a digest of what the last successful `setup` depended on.
const SETUP_FILE: &str = "artel-setup";

/// Whether `setup` installs from this file, in projects that keep no lock file too.
fn lists_dependencies(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    is_lock_file(path)
        || (name.starts_with("requirements") && name.ends_with(".txt"))
        || ["package.json", "pyproject.toml"].contains(&name)
}

impl Workshop {
    /// Brings the files in `copy` that a session's tree lacks, and runs `setup` if it is due.
    pub fn furnish(&self, tree: &Git) -> Result<()> {
        let (_, lock) = self.lock_tree(tree.dir())?;
        for file in self.files_to_copy()? {
            if tree.dir().join(&file).symlink_metadata().is_err() {
                self.copy_in(&file, tree.dir())?;
            }
        }
        if let Some(Checked { green: false, log, tail, .. }) =
            self.set_up(tree, &lock, || Ok(()))?
        {
            let (tree, log) = (tree.dir().display(), log.display());
            refuse!(
                Environment,
                "setup failed in {tree}:\n{tail}",
                "read {log}, then fix the cause or the command: git artel config setup CMD"
            );
        }
        Ok(())
    }

    /// The untracked files of the main checkout that `copy` names, or that lie in a folder it names.
    pub(super) fn files_to_copy(&self) -> Result<BTreeSet<String>> {
        let mut files = BTreeSet::new();
        if !self.home.join(".git").exists() {
            return Ok(files);
        }
        for glob in &self.config.copy {
            let matcher = Matcher::new([glob])?;
            // A plain name needs no walk through the whole checkout.
            let is_plain = self.home.join(glob.as_str()).symlink_metadata().is_ok();
            let folder = if is_plain { glob.as_str() } else { glob.fixed_folder() };
            let found = Git::at(&self.home).not_tracked(folder)?.into_iter();
            let is_wanted =
                |file: &String| !file.ends_with('/') && (is_plain || matcher.covers(file));
            files.extend(found.filter(is_wanted));
        }
        Ok(files)
    }

    pub(super) fn copy_in(&self, file: &str, tree: &Path) -> Result<()> {
        let (from, to) = (self.home.join(file), tree.join(file));
        let copy = || {
            let folder = to.parent().unwrap_or(tree);
            fs::create_dir_all(folder)?;
            let draft = draft_of(&to);
            fs::remove_file(&draft).ok();
            match fs::read_link(&from) {
                Ok(target) => std::os::unix::fs::symlink(target, &draft)?,
                Err(_) => _ = fs::copy(&from, &draft)?,
            }
            fs::rename(&draft, &to)
        };
        copy().with_context(|| format!("cannot copy {} to {}", from.display(), to.display()))
    }

    /// Runs `setup` if it is due. It counts as done once it has succeeded and `keep` has run.
    pub(super) fn set_up(
        &self,
        tree: &Git,
        lock: &Lock,
        keep: impl FnOnce() -> Result<()>,
    ) -> Result<Option<Checked>> {
        let Some(command) = &self.config.setup else { return Ok(None) };
        // From the commit, since `setup` itself may rewrite a lock file.
        let mut inputs = command.clone();
        for (path, entry) in tree.files(&tree.commit("HEAD")?, "")? {
            if lists_dependencies(&path) {
                inputs += &format!("\0{path}\0{}", entry.id);
            }
        }
        let (record, digest) = (tree.private_dir()?.join(SETUP_FILE), sha256(inputs));
        if fs::read_to_string(&record).is_ok_and(|done| done == digest) {
            return Ok(None);
        }
        replace(&record, "")?;
        let (site, limit) = (self.site(tree)?, self.config.check_timeout.0);
        let finished = self.run_captured(&site, Step::Preparation, Some(lock), command, limit)?;
        let checked = self.record(command, Step::Preparation, finished)?;
        if checked.green {
            keep()?;
            replace(&record, digest)?;
        }
        Ok(Some(checked))
    }
}
