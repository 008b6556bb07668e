//! Recognises, by name, the files that list a project's dependencies and the folders that they are
//! installed in.

use super::file_name;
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

/// Whether a package manager writes this file.
pub fn is_lock_file(path: &str) -> bool {
    let name = file_name(path);
    let endings = [".lock", ".lockb", ".lockfile", "-lock.json", "-lock.yaml", ".lock.json"];
    endings.iter().any(|ending| name.ends_with(ending))
        || ["go.sum", "go.work.sum", "npm-shrinkwrap.json", "Package.resolved"].contains(&name)
}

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
