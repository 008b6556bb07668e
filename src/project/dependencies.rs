//! Recognises, by name, the files that list a project's dependencies and the folders that they are
//! installed in.

use super::file_name;
use crate::board::lock_files::is_lock_file;
use std::path::Path;

const FOLDERS: &[&str] =
    &["node_modules", ".venv", "venv", "vendor", "third_party", ".bundle", ".yarn"];
const MANIFESTS: &[&str] = &[
    "package.json",
    "pyproject.toml",
    "setup.py",
    "setup.cfg",
    "Pipfile",
    "Gemfile",
    "composer.json",
];

/// Whether `setup` may install from this file. Manifests count too, since some projects keep no
/// lock file.
pub fn lists_dependencies(path: &str) -> bool {
    let name = file_name(path);
    is_lock_file(path)
        || (name.starts_with("requirements") && name.ends_with(".txt"))
        || MANIFESTS.contains(&name)
}

/// Whether an untracked path is, or lies in, a folder of installed dependencies. Any other is taken
/// for build output.
pub fn is_installed(path: &Path) -> bool {
    path.iter().any(|part| FOLDERS.iter().any(|name| part == *name))
}
