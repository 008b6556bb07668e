//! Knows how a user's project is built and tested: its commands, its dependencies, and the caches
//! and variables of its tools. `init` proposes settings from this, and labs (scratch worktrees for
//! tests) use it to set up their runs.

pub mod caches;
pub mod cargo;
pub mod dependencies;
pub mod environment;
pub mod go;
pub mod lock_files;
pub mod manifests;

/// The words of a shell command that could be paths.
pub fn words(command: &str) -> impl Iterator<Item = &str> {
    let parts = command.split(|c: char| c.is_whitespace() || "'\";&|()<>=:".contains(c));
    parts.filter(|word| !word.is_empty()).map(|word| word.trim_start_matches("./"))
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// Whether any of a project's `files` has one of these names.
fn has_any(files: &[String], names: &[&str]) -> bool {
    files.iter().any(|file| names.contains(&file_name(file)))
}
