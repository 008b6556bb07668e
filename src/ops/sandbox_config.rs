//! Reads `artel.sandbox` and `artel.writable`, the two keys of git config by which the owner loosens
//! the sandbox. `sandbox_settings` decides whether these values apply to a caller.

use crate::{
    git::Repo,
    harness::git_config::{SANDBOX, WRITABLE},
};
use anyhow::Result;
use serde::{Deserialize, Serialize};

/// The values as git config has them. The default leaves the sandbox at its strictest.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SandboxSettings {
    /// The last value of `artel.sandbox`.
    pub sandbox: Option<String>,
    /// Each value of `artel.writable`.
    pub writable: Vec<String>,
}

/// What the repository's own config file says now. It needs no board.
pub fn configured(repo: &Repo) -> Result<SandboxSettings> {
    Ok(SandboxSettings {
        sandbox: repo.own_settings(SANDBOX)?.pop(),
        writable: repo.own_settings(WRITABLE)?,
    })
}
