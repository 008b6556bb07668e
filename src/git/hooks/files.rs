//! The two git hooks that can hold the gate, and helpers that recognise hook files on disk. Both
//! ways of installing the gate, directly and through the relay, use them.

use std::{
    fs,
    path::{Path, PathBuf},
};

/// Which git hook holds the gate: `reference-transaction` in a clone, or `pre-receive` on a server.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Hook {
    InClone,
    OnServer,
}

impl Hook {
    pub const ALL: [Hook; 2] = [Hook::InClone, Hook::OnServer];

    pub(super) fn name(self) -> &'static str {
        match self {
            Hook::InClone => "reference-transaction",
            Hook::OnServer => "pre-receive",
        }
    }

    pub(super) fn script(self) -> &'static str {
        match self {
            Hook::InClone => include_str!("reference-transaction.sh"),
            Hook::OnServer => include_str!("pre-receive.sh"),
        }
    }
}

/// How both gate scripts begin.
const GATE_HEADER: &str = "#!/bin/sh\n# The gate of git-artel.";
pub(super) const HOOKS_PATH_KEY: &str = "core.hooksPath";

/// An unused name beside a hook, under which git does not run it.
pub(super) fn backup_name(hook: &Path) -> PathBuf {
    let mut backups = (1..).map(|nth| hook.with_added_extension(format!("older-{nth}")));
    backups.find(|backup| !exists(backup)).unwrap_or_default()
}

pub(super) fn is_gate(hook: &Path) -> bool {
    starts_with(hook, GATE_HEADER)
}

pub(super) fn starts_with(file: &Path, text: &str) -> bool {
    fs::read(file).is_ok_and(|bytes| bytes.starts_with(text.as_bytes()))
}

/// Unlike `Path::exists`, this is true of a dangling link too.
pub(super) fn exists(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}
