//! The objects of a push that `pre-receive` is judging.
//!
//! Git keeps them in quarantine and names that folder in the environment, which gix ignores and our
//! children do not inherit. A scratch repository that borrows both stores shows them to both.

use super::Repo;
use anyhow::Result;
use std::{fs, path::PathBuf};
use tempfile::TempDir;

impl Repo {
    /// A repository with this one's objects and the push's, with no refs, and of the config only
    /// `settings`. It lasts as long as the folder.
    pub fn with_incoming(&self, settings: &[&str]) -> Result<(Repo, TempDir)> {
        let scratch = tempfile::tempdir()?;
        let dir = scratch.path();
        fs::create_dir_all(dir.join("objects/info"))?;
        fs::create_dir(dir.join("refs"))?;
        fs::write(dir.join("HEAD"), "ref: refs/heads/none\n")?;
        let hash = self.setting("extensions.objectFormat").unwrap_or_else(|| "sha1".into());
        let format = "[core]\nbare = true\nrepositoryformatversion = 1\n[extensions]\n";
        fs::write(dir.join("config"), format!("{format}objectformat = {hash}\n"))?;
        let quarantine = std::env::var_os("GIT_QUARANTINE_PATH").map(PathBuf::from);
        let mut stores = Vec::new();
        for store in quarantine.into_iter().chain([self.common_dir().join("objects")]) {
            stores.extend(store.canonicalize()?.as_os_str().as_encoded_bytes());
            stores.push(b'\n');
        }
        fs::write(dir.join("objects/info/alternates"), stores)?;
        if self.is_shallow() {
            fs::copy(self.common_dir().join("shallow"), dir.join("shallow"))?;
        }
        for key in settings {
            if let Some(value) = self.setting(key) {
                let config = self.git().run(["config", "--file"]).arg(dir.join("config"));
                config.args([key, value.as_str()]).run()?;
            }
        }
        Ok((Repo::at(dir)?, scratch))
    }
}
