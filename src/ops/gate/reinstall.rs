//! Repairs the gate's hooks in a clone where they have gone stale. Commands call this before
//! they do their own work.

use super::{hooks, server};
use crate::{git::hooks::Hook, ops::Context};

/// Installs the gate again in a clone that was moved or copied, or that version 0.1 set up, and
/// returns whether it did. The user asked for another command, so a failure is only logged.
pub fn reinstall_if_stale(cx: &Context) -> bool {
    let stale = Hook::ALL.into_iter().filter(|hook| cx.store.repo.has_stale_relay(*hook));
    let reinstall = |hook| {
        let gate = if hook == Hook::InClone { hooks::install(cx) } else { server::install(cx) };
        gate.inspect_err(|error| tracing::debug!("the gate is not renewed: {error:#}")).is_ok()
    };
    Vec::from_iter(stale)
        .into_iter()
        .map(reinstall)
        .filter(|is_reinstalled| *is_reinstalled)
        .count()
        > 0
}
