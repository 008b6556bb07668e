//! Turns this clone's hooks back on in a shell that has turned them off, as Gemini CLI's does with an
//! empty `core.hooksPath` in `GIT_CONFIG_COUNT`.
//!
//! Git reads `GIT_CONFIG_PARAMETERS`, the variable behind `git -c`, after that one, so it wins. Our
//! value includes a file only for this clone, and the shell's setting stands for every other.

use super::relay::{hooks_path_config, include_keys};
use crate::{git::Repo, process::file::replace_with_mode};
use anyhow::Result;
use std::{env, fs, path::PathBuf};

pub const PARAMETERS: &str = "GIT_CONFIG_PARAMETERS";

impl Repo {
    /// The value for [`PARAMETERS`], with what that holds already.
    pub fn parameters_with_hooks(&self) -> Result<String> {
        let folder = self.hooks_paths()?.pop().unwrap_or(self.common_dir().join("hooks"));
        let (file, config) = (self.reinstating_file(), hooks_path_config(&folder));
        if fs::read(&file).ok().as_ref() != Some(&config) {
            replace_with_mode(&file, config, 0o644)?;
        }
        let earlier = env::var(PARAMETERS).ok().filter(|earlier| !earlier.is_empty());
        Ok(Vec::from_iter(earlier.into_iter().chain([self.our_parameters()])).join(" "))
    }

    /// Whether this process has the value of [`parameters_with_hooks`](Repo::parameters_with_hooks).
    pub(super) fn has_reinstated_hooks(&self) -> bool {
        env::var(PARAMETERS).is_ok_and(|value| value.contains(&self.our_parameters()))
    }

    fn our_parameters(&self) -> String {
        let quoted = |text: &str| format!("'{}'", text.replace('\'', r"'\''"));
        let file = quoted(&self.reinstating_file().to_string_lossy());
        include_keys(self.common_dir()).map(|key| format!("{}={file}", quoted(&key))).join(" ")
    }

    fn reinstating_file(&self) -> PathBuf {
        self.common_dir().join("artel/hooks-path.config")
    }
}
