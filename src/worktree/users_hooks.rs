//! Gives a session's tree what the owner's git hooks need. Husky keeps a part of its hooks in ignored
//! files of the main checkout, and lefthook may have its settings there. Without them, git would skip
//! the hooks in silence.

use super::pool::Pool;
use crate::{board::pattern::pattern, git::Git};
use anyhow::Result;
use std::fs;

impl Pool {
    /// Copies those of the files that the tree lacks.
    pub(super) fn copy_hook_files(&self, tree: &Git) -> Result<()> {
        let missing = |file: &&String| tree.dir().join(file).symlink_metadata().is_err();
        self.hook_files()?.iter().filter(missing).try_for_each(|it| self.copy_in(it, tree.dir()))
    }

    /// Runs `look` on the tree without the copies that are unchanged, and then puts them back.
    pub(super) fn without_hook_files<T>(&self, tree: &Git, look: impl FnOnce() -> T) -> Result<T> {
        let mut files = self.hook_files()?;
        files.retain(|file| {
            let [ours, theirs] = [tree.dir(), &self.home].map(|dir| fs::read(dir.join(file)).ok());
            ours.is_some() && ours == theirs && tree.ignores(file)
        });
        files.iter().try_for_each(|file| fs::remove_file(tree.dir().join(file)))?;
        let seen = look();
        files.iter().try_for_each(|file| self.copy_in(file, tree.dir())).map(|()| seen)
    }

    /// The ignored files of the main checkout that belong to the hooks.
    fn hook_files(&self) -> Result<Vec<String>> {
        if !self.home.join(".git").exists() {
            return Ok(Vec::new());
        }
        let home = Git::at(&self.home);
        let names =
            fs::read_dir(&self.home)?.flatten().filter_map(|it| it.file_name().into_string().ok());
        let mut places =
            Vec::from_iter(names.filter(|name| pattern!(r"^\.?lefthook").is_match(name)));
        places.extend(self.hooks.folders_in_tree.iter().cloned());
        if places.is_empty() { Ok(places) } else { home.ignored_files_in(&places) }
    }
}
