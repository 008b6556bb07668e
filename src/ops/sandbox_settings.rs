//! The owner's two settings that loosen the sandbox, and which values of them count for a caller.

pub use super::sandbox_config::SandboxSettings;

use super::{Context, sandbox_config::configured, up::state};
use crate::worktree::sandbox::Sandbox;
use anyhow::Result;

/// The sandbox for this caller's breaks.
pub(super) fn sandbox(cx: &Context) -> Result<Sandbox> {
    let SandboxSettings { sandbox, writable } = sandbox_settings(cx)?;
    Sandbox::new(sandbox.as_deref(), &writable, &cx.store.repo.home(), &cx.me)
}

/// While a crew is up, sessions keep the values that it started with, so that an agent gains
/// nothing by changing the file. It needs no board.
pub fn sandbox_settings(cx: &Context) -> Result<SandboxSettings> {
    match !cx.me.is_owner() && state::is_running(cx)? {
        true => state::recorded_sandbox(cx),
        false => configured(&cx.store.repo),
    }
}
