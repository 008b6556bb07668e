//! Keeps Go from answering a run out of its cache of test results.
//!
//! Go reuses a test's result even if a program that the test starts has changed, which would hide a
//! break (a deliberate fault). Its build cache is keyed on content, and stays in use.

use super::{caches, has_any};
use crate::process::{file::replace_with_mode, shell_run::Environment};
use std::{ffi::OsString, path::Path};

/// Expires the cached results, and returns the variables for the next run. Call it before each run
/// in the lab with this git directory.
///
/// A check may set `GOFLAGS` or `GOCACHE` for itself, so two measures are taken: the flag
/// `-count=1`, and the expiry date that `go clean -testcache` writes.
pub fn without_cached_results(tracked: &[String], git_dir: &Path) -> Environment {
    if !has_any(tracked, &["go.mod"]) {
        return Environment::new();
    }
    let now = format!("{}\n", jiff::Timestamp::now().as_nanosecond());
    for cache in caches::existing("GOCACHE", git_dir) {
        // A cache that we cannot write to takes no results from our runs either.
        replace_with_mode(&cache.join("testexpire.txt"), &now, 0o644).ok();
    }
    let mut flags = OsString::from("-count=1 ");
    flags.push(caches::go_setting("GOFLAGS").unwrap_or_default());
    vec![("GOFLAGS", Some(flags))]
}
