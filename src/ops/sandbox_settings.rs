//! Decides which values of `artel.sandbox` and `artel.writable` apply to a caller, and builds the
//! sandbox for its breaks (deliberate faults) from them.

pub use super::sandbox_config::SandboxSettings;

use super::{Context, sandbox_config::configured, up::state};
use crate::worktree::sandbox::Sandbox;
use anyhow::Result;

/// The sandbox for this caller's breaks.
pub(super) fn sandbox(cx: &Context) -> Result<Sandbox> {
    let SandboxSettings { sandbox, writable } = sandbox_settings(cx)?;
    Sandbox::new(sandbox.as_deref(), &writable, &cx.store.repo.home(), &cx.me)
}

/// The values that apply to this caller. While `up` runs a crew, sessions get the values that it
/// started with, so that an agent gains nothing by editing git config. It needs no board.
pub fn sandbox_settings(cx: &Context) -> Result<SandboxSettings> {
    match !cx.me.is_owner() && state::is_running(cx)? {
        true => state::recorded_sandbox(cx),
        false => configured(&cx.store.repo),
    }
}
