//! Confines a Linux process with Landlock, by which it gives up the right to write outside some
//! paths. The supervisor's inner stage uses it alone, or on top of namespaces.

use super::policy::SHARED_MEMORY;
use anyhow::{Context, Result};
use landlock::{
    ABI, AccessFs, CompatLevel, Compatible, Ruleset, RulesetAttr, RulesetCreatedAttr, Scope,
    path_beneath_rules,
};
use std::{fs, path::PathBuf};

/// The first version that stops `truncate`, in Linux 6.2. The rights that came later, to call
/// `ioctl` and to connect to a socket, are left alone.
const VERSION: ABI = ABI::V3;

/// The beginnings of the names in `/dev` that ordinary programs write to. No disk is among them.
const DEVICES: &[&str] = &[
    "null", "zero", "full", "random", "urandom", "ptmx", "pts", "dri", "nvidia", "kfd", "kvm",
    "fuse",
];

fn required() -> Ruleset {
    Ruleset::default().set_compatibility(CompatLevel::HardRequirement)
}

pub(super) fn confines_writes() -> bool {
    required().handle_access(AccessFs::from_write(VERSION)).is_ok()
}

/// True from Linux 6.12.
pub(super) fn confines_signals() -> bool {
    required().scope(Scope::Signal).is_ok()
}

/// Confines this thread, and every thread and process that it starts from now on.
pub(super) fn confine(writable: &[PathBuf]) -> Result<()> {
    let writes = AccessFs::from_write(VERSION);
    let is_ordinary = |entry: &fs::DirEntry| {
        let name = entry.file_name();
        name == "tty" || DEVICES.iter().any(|it| name.as_encoded_bytes().starts_with(it.as_bytes()))
    };
    let devices = fs::read_dir("/dev")?.flatten().filter(is_ordinary).map(|entry| entry.path());
    // A browser writes to `/proc` to make its own sandbox. Root is not allowed to, since it could
    // change the kernel's settings there.
    let proc = (!rustix::process::geteuid().is_root()).then(|| "/proc".into());
    required()
        .handle_access(writes)
        .context("this kernel has no Landlock, or one from before Linux 6.2")?
        .set_compatibility(CompatLevel::BestEffort)
        .scope(Scope::Signal)?
        .create()?
        .add_rules(path_beneath_rules(writable, writes))?
        .add_rules(path_beneath_rules([SHARED_MEMORY], writes))?
        .add_rules(path_beneath_rules(
            devices.chain(proc),
            AccessFs::WriteFile | AccessFs::Truncate,
        ))?
        .restrict_self()?;
    Ok(())
}
