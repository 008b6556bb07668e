//! Reads and edits the clone's own git config file. Only the owner's commands change it.

use super::{
    Repo,
    command::{Git, fields, optional_output},
};
use anyhow::Result;

impl Repo {
    /// The config file that all worktrees share.
    pub fn config_file(&self) -> std::path::PathBuf {
        self.common_dir().join("config")
    }

    /// A key's values in [`config_file`](Repo::config_file) alone. Includes, other config files,
    /// `-c` and the environment add nothing to them.
    pub fn own_settings(&self, key: &str) -> Result<Vec<String>> {
        let query = self.git().run(["config", "-z", "--no-includes", "--file"]);
        let found = optional_output(query.arg(self.config_file()).args(["--get-all", key]))?;
        Ok(found.iter().flat_map(|values| values.split_terminator('\0')).map(Into::into).collect())
    }
}

impl Git {
    /// Adds a value to a multi-valued key, unless it is there.
    pub fn add_setting(&self, key: &str, value: &str) -> Result<()> {
        let add = ["config", "--local", "--replace-all", "--fixed-value", key, value, value];
        self.with_intent(&[], || self.run(add).run())
    }

    /// For the keys that match the regular expression `keys`, removes each value that `picks`
    /// accepts. Returns what it removed, as `key=value`.
    pub fn remove_settings(&self, keys: &str, picks: impl Fn(&str) -> bool) -> Result<Vec<String>> {
        let found = optional_output(self.run(["config", "--local", "-z", "--get-regexp", keys]))?
            .unwrap_or_default();
        let mut removed = Vec::new();
        for setting in fields(found.as_bytes()) {
            let (key, value) = setting.split_once('\n').unwrap_or((&setting, ""));
            if picks(value) {
                // Exit code 5 means that there was nothing to unset. That happens to the second
                // copy of a duplicated value, and is no failure.
                let unset =
                    self.run(["config", "--local", "--unset-all", "--fixed-value", key, value]);
                let output = self.with_intent(&[], || unset.output())?;
                anyhow::ensure!(
                    matches!(output.status.code(), Some(0 | 5)),
                    "cannot remove {key} from git's config: {}",
                    String::from_utf8_lossy(&output.stderr).trim()
                );
                removed.push(format!("{key}={value}"));
            }
        }
        Ok(removed)
    }
}
