//! Recognises the lock files of package managers, by name and in any folder. A tool writes them, so
//! they are generated again after a conflict, and no task holds them.

use super::format::Format;

const ENDINGS: &[&str] = &[".lock", ".lockb", ".lockfile", ".lock.json", ".lock.hcl"];
const NAMES: &[&str] = &[
    "package-lock.json",
    "npm-shrinkwrap.json",
    "pnpm-lock.yaml",
    "devcontainer-lock.json",
    "conda-lock.yml",
    "pylock.toml",
    "go.sum",
    "go.work.sum",
    "Package.resolved",
];

/// Whether a package manager writes this file.
pub fn is_lock_file(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    NAMES.contains(&name) || ENDINGS.iter().any(|ending| name.ends_with(ending))
}

/// Whether every task may change this file, whatever its scope. In format 1 there was no such file.
pub(super) fn is_free_for_all(path: &str, format: Format) -> bool {
    format > Format::FIRST && is_lock_file(path)
}
