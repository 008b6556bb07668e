//! Builds the environment variables that make a project's tools use the code of one worktree, and
//! really run its tests instead of a cache or a daemon.

use super::{
    caches::{self, GRADLE},
    cargo, has_any,
};
use crate::process::shell_run::Environment;
use std::{
    env,
    ffi::OsString,
    path::{Path, PathBuf},
};

/// The variables for any command in `tree`, which has these `tracked` files. `home` is the main
/// checkout.
pub fn of_tree(tree: &Path, git_dir: &Path, home: &Path, tracked: &[String]) -> Environment {
    let mut environment = cargo::own_directories(tree, git_dir);
    environment.extend(caches::in_place_of_read_only(tracked, git_dir));
    environment.push(("UV_PROJECT_ENVIRONMENT", None));
    // On `npm install`, husky would reset `core.hooksPath` for all worktrees, and end the gate.
    environment.push(("HUSKY", Some("0".into())));
    let search = python_path(tree, home, tracked);
    if let (false, Ok(joined)) = (search.is_empty(), env::join_paths(&search)) {
        environment.push(("PYTHONPATH", Some(joined)));
    }
    environment
}

/// Turns off the caches of task runners, for the gate's run. They replay a green result when the
/// inputs that a project has declared are the same, whatever else has changed.
pub fn without_task_caches(tracked: &[String]) -> Environment {
    let mut environment =
        vec![("TURBO_FORCE", Some("true".into())), ("NX_SKIP_NX_CACHE", Some("true".into()))];
    environment.extend(gradle_option(tracked, "-Dorg.gradle.caching=false"));
    environment
}

/// Turns off tools' daemons, for a confined run. A daemon may live outside the sandbox, and would
/// do the work there.
pub fn without_daemons(tracked: &[String]) -> Environment {
    let mut environment =
        vec![("NX_DAEMON", Some("false".into())), ("DISABLE_SPRING", Some("1".into()))];
    environment.extend(gradle_option(tracked, "-Dorg.gradle.daemon=false"));
    environment
}

/// Points Java at `folder`, for a run that cannot write to `/tmp`. Java ignores `TMPDIR`.
pub fn java_temporary_folder(tracked: &[String], folder: &Path) -> Environment {
    let option = format!("\"-Djava.io.tmpdir={}\"", folder.display());
    let is_java = has_any(tracked, GRADLE) || has_any(tracked, &["pom.xml"]);
    Vec::from_iter(is_java.then(|| extended("JAVA_TOOL_OPTIONS", " ", &option)))
}

fn gradle_option(tracked: &[String], option: &str) -> Option<(&'static str, Option<OsString>)> {
    has_any(tracked, GRADLE).then(|| extended("GRADLE_OPTS", " ", option))
}

/// A variable with one more item after those that it has.
fn extended(key: &'static str, separator: &str, item: &str) -> (&'static str, Option<OsString>) {
    let mut value = env::var_os(key).unwrap_or_default();
    value.push(if value.is_empty() { "" } else { separator });
    value.push(item);
    (key, Some(value))
}

/// The `PYTHONPATH` for a tree: its own source folders, and then the inherited entries, with those
/// inside the main checkout redirected to the tree. Python searches these before an editable
/// install, which may point at another tree.
fn python_path(tree: &Path, home: &Path, tracked: &[String]) -> Vec<PathBuf> {
    let is_manifest = |file: &&Path| {
        ["pyproject.toml", "setup.py", "setup.cfg"].iter().any(|name| file.ends_with(name))
    };
    let is_sample = |file: &&Path| {
        let samples = ["test", "tests", "testdata", "fixtures", "examples", "docs"];
        file.iter().any(|part| samples.iter().any(|name| part == *name))
    };
    let mut search = Vec::new();
    for manifest in tracked.iter().map(Path::new).filter(is_manifest).filter(|f| !is_sample(f)) {
        let project = tree.join(manifest).with_file_name("");
        let folders = ["src", "lib", "python"].map(|name| project.join(name)).into_iter();
        let is_root = |folder: &PathBuf| folder.is_dir() && !folder.join("__init__.py").exists();
        search.extend(folders.chain([project]).filter(is_root));
    }
    for entry in env::var_os("PYTHONPATH").iter().flat_map(env::split_paths) {
        let moved = entry.strip_prefix(home).ok().map(|inside| tree.join(inside));
        search.push(moved.filter(|folder| folder.exists()).unwrap_or(entry));
    }
    search.dedup();
    search
}
