//! One folder of a project, as the readers of manifests see it, and the commands that they find there.

use regex::Regex;

/// What the manifests suggest. `None` is left for the owner to set.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Proposal {
    pub check: Option<String>,
    /// Runs only the tests related to `{files}`, the changed files.
    pub quick_check: Option<String>,
    pub build: Option<String>,
    /// Prepares a new worktree, and changes no tracked file.
    pub setup: Option<String>,
    pub has_containers: bool,
}

impl Proposal {
    pub(super) fn of(check: impl Into<String>) -> Proposal {
        Proposal { check: Some(check.into()), ..Proposal::default() }
    }

    pub(super) fn with_build(self, build: impl Into<String>) -> Proposal {
        Proposal { build: Some(build.into()), ..self }
    }

    pub(super) fn with_setup(self, setup: impl Into<String>) -> Proposal {
        Proposal { setup: Some(setup.into()), ..self }
    }
}

/// Which of two ways to propose, where a manifest leaves a choice that only a run can settle.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Attempt {
    First,
    /// Python gets an environment of its own, JavaScript is built before its tests, and Ruby and PHP
    /// use the machine's packages.
    Second,
}

/// All paths count from the folder.
pub(super) struct Folder<'a> {
    pub read: &'a dyn Fn(&str) -> Option<String>,
    /// Its own path from the root: empty, or ending in `/`.
    pub prefix: &'a str,
    pub files: Vec<&'a str>,
    pub attempt: Attempt,
}

impl Folder<'_> {
    pub fn has(&self, path: &str) -> bool {
        self.files.contains(&path)
    }

    pub fn text(&self, path: &str) -> String {
        let text = (self.read)(&format!("{}{path}", self.prefix)).unwrap_or_default();
        text.trim_start_matches('\u{feff}').to_owned()
    }

    pub fn matching(&self, pattern: &Regex) -> impl Iterator<Item = &str> {
        self.files.iter().copied().filter(|file| pattern.is_match(file))
    }

    pub fn has_any(&self, pattern: &Regex) -> bool {
        self.matching(pattern).next().is_some()
    }
}

/// A path or a name from the repository, as one word of a shell command.
pub(super) fn quoted(word: &str) -> String {
    shlex::try_quote(word).unwrap_or_default().into()
}
