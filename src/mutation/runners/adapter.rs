//! The trait that each test runner's adapter implements, and the helpers that the adapters share.

use super::results::Results;
use crate::{
    process::shell_run::Environment,
    worktree::reports::{Report, Request},
};
use anyhow::Result;
use std::{env, ffi::OsString, fs, path::PathBuf};

/// An adapter for a runner, or for a format that several write.
pub(super) trait Runner: Sync {
    /// Arranges for the runner to report, should the check start it. This uses environment
    /// variables, since those pass through `npm test`, make and the like.
    fn hook_up(&self, _hooks: &mut Hooks) -> Result<()> {
        Ok(())
    }

    /// Adds what the runner reported to `results`. It adds nothing if the runner did not run.
    fn read(&self, output: &Output, results: &mut Results);
}

/// A run that is about to start, for adapters to add to.
pub(super) struct Hooks<'a, 'run>(pub &'a mut Request<'run>);

/// All that a run left behind.
pub(super) struct Output<'a> {
    /// Standard output and error, as a terminal shows them.
    pub lines: &'a [&'a str],
    pub reports: &'a [Report],
}

impl Hooks<'_, '_> {
    /// Whether the project tracks a file with one of these endings.
    pub fn has_files(&self, endings: &[&str]) -> bool {
        self.0.tracked.iter().any(|file| endings.iter().any(|ending| file.ends_with(ending)))
    }

    /// Writes hook scripts for a runner to load, and returns their folder. The scripts write their
    /// reports into that folder's parent.
    pub fn write(&self, files: &[(&str, &str)]) -> Result<PathBuf> {
        let folder = self.0.folder.join("hooks");
        fs::create_dir_all(&folder)?;
        files.iter().try_for_each(|(name, text)| fs::write(folder.join(name), text))?;
        Ok(folder)
    }

    pub fn set(&mut self, key: &'static str, value: impl Into<OsString>) {
        self.0.environment.push((key, Some(value.into())));
    }

    /// Puts an item in front of those that a variable would have had.
    pub fn prepend(&mut self, key: &'static str, item: impl Into<OsString>, separator: &str) {
        let mut value = item.into();
        if let Some(rest) = value_of(&self.0.environment, key).filter(|rest| !rest.is_empty()) {
            value.extend([separator.into(), rest]);
        }
        self.set(key, value);
    }
}

fn value_of(environment: &Environment, key: &str) -> Option<OsString> {
    match environment.iter().rfind(|(name, _)| *name == key) {
        Some((_, value)) => value.clone(),
        None => env::var_os(key),
    }
}

/// The number before `word`, as in `3 passed`; 0 when there is none.
pub(super) fn count(line: &str, word: &str) -> u64 {
    let words: Vec<&str> = line.split([' ', ',', ';']).collect();
    words.windows(2).find(|pair| pair[1] == word).map_or(0, |pair| number(pair[0]))
}

/// Parses a count. Text that is not a `u32` gives 0, so that sums of counts cannot overflow.
pub(super) fn number(text: &str) -> u64 {
    text.parse::<u32>().map_or(0, u64::from)
}
