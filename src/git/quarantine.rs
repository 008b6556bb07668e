//! Gives access to the objects of a push while the `pre-receive` hook is judging it.
//!
//! Git keeps those objects in a quarantine folder, which it names in the environment. gix ignores
//! that variable and our child processes do not inherit it. So we make a scratch repository that
//! has both the quarantine and the real object store as alternates.

use super::Repo;
use anyhow::Result;
use std::{fs, path::PathBuf};
use tempfile::TempDir;

impl Repo {
    /// Returns a scratch repository with this one's objects and the push's. It has no refs, and no
    /// config but the keys in `settings`. It is usable until the returned folder is dropped.
    pub fn with_quarantine(&self, settings: &[&str]) -> Result<(Repo, TempDir)> {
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
