//! The owner's two settings that loosen the sandbox, and which values of them count for a caller.

use super::{Context, up};
use crate::{
    git::Repo,
    harness::git_config::{SANDBOX, WRITABLE},
    worktree::sandbox::Sandbox,
};
use anyhow::Result;
use serde::{Deserialize, Serialize};

/// The values as they were written. The default loosens nothing.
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

/// The sandbox for this caller's breaks.
pub(super) fn sandbox(cx: &Context) -> Result<Sandbox> {
    let SandboxSettings { sandbox, writable } = sandbox_settings(cx)?;
    Sandbox::new(sandbox.as_deref(), &writable, &cx.store.repo.home(), &cx.me)
}

/// While a crew is up, sessions keep the values that it started with, so that an agent gains
/// nothing by changing the file. It needs no board.
pub fn sandbox_settings(cx: &Context) -> Result<SandboxSettings> {
    match !cx.me.is_owner() && up::is_running(cx)? {
        true => up::recorded_sandbox(cx),
        false => configured(&cx.store.repo),
    }
}
