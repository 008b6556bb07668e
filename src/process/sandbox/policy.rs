//! Says what a sandboxed run may write to, and names the mechanisms that can enforce that. Both
//! artel and the supervisor stages that it starts use these types.

use serde::{Deserialize, Serialize};
use std::path::PathBuf;

/// Process pools keep their semaphores here, so every run must be able to write to it.
#[cfg(target_os = "linux")]
pub(super) const SHARED_MEMORY: &str = "/dev/shm";

/// A feature of the operating system that can confine a run.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Mechanism {
    /// Linux: a mount namespace in which all is read-only or an overlay, with Landlock on top.
    Namespaces,
    /// Linux: Landlock alone.
    Landlock,
    /// macOS: `sandbox-exec`.
    Seatbelt,
}

/// Where a run may write, besides its own temporary folder. All paths exist, and hold no links.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Policy {
    pub writable: Vec<PathBuf>,
    /// Folders in which a write succeeds, is seen by this run alone, and vanishes with it. Only
    /// [`Mechanism::Namespaces`] can have any.
    pub overlaid: Vec<PathBuf>,
}
