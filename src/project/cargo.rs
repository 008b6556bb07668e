//! Handles Cargo's build directories. It keeps each worktree's apart from the others', and can
//! empty one of the project's own output while keeping the builds of its dependencies.

use super::file_name;
use crate::process::{file::remove, shell_run::Environment};
use anyhow::Result;
use serde_json::Value;
use std::{
    collections::BTreeSet,
    env, fs,
    path::{Path, PathBuf},
};

/// Each setting that names a build directory, with the variables that override it.
const SETTINGS: [(&str, &[&str]); 2] = [
    ("target-dir", &["CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR"]),
    ("build-dir", &["CARGO_BUILD_BUILD_DIR"]),
];

/// If the user's environment or Cargo's config would share a build directory between trees, returns
/// variables that move it into this tree's git directory. In a shared one, Cargo would take another
/// tree's artifacts for up to date.
pub(super) fn own_directories(tree: &Path, git_dir: &Path) -> Environment {
    let cargo_home = env::var_os("CARGO_HOME")
        .map(PathBuf::from)
        .or_else(|| Some(env::home_dir()?.join(".cargo")));
    let folders = tree.ancestors().map(|folder| folder.join(".cargo")).chain(cargo_home);
    let configs: Vec<(bool, String)> = folders
        .flat_map(|folder| [folder.join("config.toml"), folder.join("config")])
        .filter_map(|file| Some((file.starts_with(tree), fs::read_to_string(file).ok()?)))
        .collect();
    let is_configured = |key: &str| {
        configs.iter().any(|(is_inside, text)| {
            let settings = text.lines().filter_map(|line| line.split_once('='));
            settings.filter(|(name, _)| name.trim().trim_start_matches("build.") == key).any(
                |(_, value)| {
                    !is_inside || value.contains("..") || value.trim().get(1..2) == Some("/")
                },
            )
        })
    };
    let mut environment = Environment::new();
    for ((key, variables), own) in SETTINGS.into_iter().zip(directories_in(git_dir)) {
        if is_configured(key) || variables.iter().any(|name| env::var_os(name).is_some()) {
            environment.extend(variables.iter().map(|&name| (name, Some(own.clone().into()))));
        }
    }
    environment
}

/// The build directories that a tree may have in its git directory.
pub fn directories_in(git_dir: &Path) -> [PathBuf; 2] {
    SETTINGS.map(|(key, _)| git_dir.join(format!("artel-{key}")))
}

pub fn is_build_directory(folder: &Path) -> bool {
    let is_tagged =
        || fs::read_to_string(folder.join("CACHEDIR.TAG")).is_ok_and(|it| it.contains("cargo"));
    !folder.is_symlink() && (folder.join(".rustc_info.json").exists() || is_tagged())
}

/// Whether a first build in this checkout would be spent mostly on other people's packages.
pub fn has_many_dependencies(checkout: &Path) -> bool {
    const MANY: usize = 10;
    let locked = fs::read_to_string(checkout.join("Cargo.lock")).unwrap_or_default();
    locked.lines().filter(|line| line.starts_with("source = ")).count() >= MANY
}

/// The names of the packages whose manifests are among a tree's `files`.
pub fn packages(tree: &Path, files: &[String]) -> BTreeSet<String> {
    let name = |file: &String| {
        let manifest: Value = toml::from_str(&fs::read_to_string(tree.join(file)).ok()?).ok()?;
        Some(manifest["package"]["name"].as_str()?.to_owned())
    };
    files.iter().filter(|file| file_name(file) == "Cargo.toml").filter_map(name).collect()
}

/// Leaves in a build directory only the builds of dependencies, and the compiler's incremental
/// cache, which is keyed on content. Cargo builds the project's `own` packages again, and runs their
/// build scripts in empty folders.
pub fn keep_only_dependencies(folder: &Path, own: &BTreeSet<String>) -> Result<()> {
    // A profile's folder, such as `debug`, may lie in one for its target triple.
    let is_profile =
        |folder: &Path| [".cargo-lock", ".fingerprint"].iter().any(|it| folder.join(it).exists());
    let holds_profile =
        |folder: &Path| is_profile(folder) || entries(folder).any(|(_, it)| is_profile(&it));
    let is_own = |unit: &str| {
        own.contains(unit) || unit.rsplit_once('-').is_some_and(|(name, _hash)| own.contains(name))
    };
    let is_in_profile = is_profile(folder);
    for (name, path) in entries(folder) {
        match name.as_str() {
            _ if path.is_symlink() => remove(&path)?,
            "CACHEDIR.TAG" | ".rustc_info.json" | ".cargo-lock" => {}
            "deps" | "incremental" if is_in_profile => {}
            "build" | ".fingerprint" if is_in_profile => entries(&path)
                .filter(|(unit, _)| is_own(unit))
                .try_for_each(|(_, it)| remove(&it))?,
            _ if !is_in_profile && holds_profile(&path) => keep_only_dependencies(&path, own)?,
            _ => remove(&path)?,
        }
    }
    Ok(())
}

fn entries(folder: &Path) -> impl Iterator<Item = (String, PathBuf)> + use<> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.map(|entry| (entry.file_name().to_string_lossy().into(), entry.path()))
}
