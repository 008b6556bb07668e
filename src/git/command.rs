//! Runs the `git` command in one directory, with settings that make its behaviour predictable.
//!
//! The sibling modules add methods to [`Git`], grouped by topic, and share the helpers here that
//! parse its output.

use crate::{board::ids::Oid, process::program::Program};
use anyhow::Result;
use std::path::{Path, PathBuf};

/// A worktree, or a git directory, to run `git` in.
#[derive(Clone, Debug)]
pub struct Git {
    dir: PathBuf,
}

impl Git {
    pub fn at(dir: impl Into<PathBuf>) -> Git {
        Git { dir: dir.into() }
    }

    pub fn dir(&self) -> &Path {
        &self.dir
    }

    /// A `git` command that runs the user's hooks.
    pub(super) fn with_hooks(&self) -> Program {
        Program::new("git", &self.dir)
            .env("GIT_NO_REPLACE_OBJECTS", "1")
            .env("GIT_OPTIONAL_LOCKS", "0")
            .env("GIT_LITERAL_PATHSPECS", "1")
            .env("GIT_TERMINAL_PROMPT", "0")
            .env("LC_ALL", "C")
            // All refs of a reftable share one lock, for which git waits only 100 ms by itself.
            .args(["-c", "reftable.lockTimeout=3000"])
    }

    /// A `git` command with hooks turned off, for artel's own refs and worktrees.
    pub(super) fn run<const N: usize>(&self, args: [&str; N]) -> Program {
        self.with_hooks().args(["-c", "core.hooksPath=/dev/null"]).args(args)
    }
}

/// Runs a query that exits 1 to say "no" or "not found". Returns its output, or `None` in that
/// case.
pub(super) fn optional_output(query: Program) -> Result<Option<String>> {
    let output = query.output()?;
    match output.status.code() {
        Some(0) => {
            Ok(Some(String::from_utf8_lossy(&output.stdout).trim_end_matches('\n').to_owned()))
        }
        Some(1) => Ok(None),
        _ => anyhow::bail!("git failed: {}", String::from_utf8_lossy(&output.stderr).trim()),
    }
}

/// A line for each id, as `--stdin` takes them.
pub(super) fn id_lines<'a>(prefix: &str, ids: impl IntoIterator<Item = &'a Oid>) -> String {
    ids.into_iter().map(|id| format!("{prefix}{id}\n")).collect()
}

/// Parses output that has one object id on each line.
pub(super) fn oids(lines: &str) -> Result<Vec<Oid>> {
    lines.lines().map(str::parse).collect()
}

/// The fields of `-z` output.
pub(super) fn fields(bytes: &[u8]) -> impl Iterator<Item = String> {
    bytes
        .split(|&byte| byte == 0)
        .filter(|field| !field.is_empty())
        .map(|field| String::from_utf8_lossy(field).into_owned())
}
