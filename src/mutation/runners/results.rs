//! The results of the tests in one run, in the same form for every test runner. The adapters fill
//! it in.

use super::sites::Sites;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

const NAME_CHARS: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Passed,
    Failed,
    Skipped,
}

/// How often the tests of one name came out in each way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Counts {
    pub passed: u64,
    pub failed: u64,
    pub skipped: u64,
}

/// What all the test runners of one run reported.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Results {
    /// Whether any runner that we know reported, even if only that it found no tests.
    pub has_runner: bool,
    pub tests: BTreeMap<String, Counts>,
    /// Where tests failed, for the runners whose names do not say.
    pub sites: Sites,
    /// The tests that a runner only counted, as `cargo test -q` does with those that pass.
    pub unnamed: Counts,
    /// The test files that failed before any test of theirs began.
    pub unloadable: Vec<String>,
    /// Whether a runner compiles the code itself, so that it never tests an old build.
    pub compiles: bool,
    /// Whether the middle of the output was too long to keep.
    pub is_cut: bool,
    /// Whether more may be wrong than the failed tests say: a runner crashed or gave up early, or it
    /// objects to something else too, such as coverage.
    pub may_hide_failures: bool,
    /// Whether a compiler or a loader gave up.
    pub has_build_error: bool,
    /// How often the output says that code names something which does not exist, or is malformed.
    pub missing_names: usize,
}

impl Results {
    pub(super) fn add(&mut self, name: &str, status: Status) {
        self.has_runner = true;
        let counts = self.tests.entry(name.into()).or_default();
        match status {
            Status::Passed => counts.passed += 1,
            Status::Failed => counts.failed += 1,
            Status::Skipped => counts.skipped += 1,
        }
    }

    pub(super) fn add_unnamed(&mut self, passed: u64, skipped: u64) {
        self.has_runner = true;
        self.unnamed.passed += passed;
        self.unnamed.skipped += skipped;
    }

    /// Adds a failure that ended its runner, so that later tests never ran.
    pub(super) fn add_crash(&mut self, name: &str) {
        self.add(name, Status::Failed);
        self.may_hide_failures = true;
    }

    pub(super) fn add_unloadable(&mut self, file: &str) {
        self.has_runner = true;
        // These stand for all the tests of a runner, or for a file whose name is not known.
        self.may_hide_failures |= file == "a test file" || file.contains("conftest.py");
        self.unloadable.push(file.into());
    }

    /// Masks and shortens each name. Masking comes first, or shortening could leave half of a
    /// secret.
    pub(super) fn finish(&mut self, mask: &dyn Fn(&str) -> String) {
        for (name, more) in std::mem::take(&mut self.tests) {
            let counts = self.tests.entry(one_line_name(&mask(&name))).or_default();
            *counts = counts.plus(more);
        }
        for (name, sites) in std::mem::take(&mut self.sites) {
            let masked = sites.iter().map(|site| mask(site));
            self.sites.entry(one_line_name(&mask(&name))).or_default().extend(masked);
        }
        self.unloadable.iter_mut().for_each(|file| *file = one_line_name(&mask(file)));
    }

    pub fn total(&self) -> Counts {
        self.tests.values().fold(self.unnamed, |sum, counts| sum.plus(*counts))
    }

    /// How many tests passed or failed.
    pub fn ran(&self) -> u64 {
        let total = self.total();
        total.passed + total.failed
    }

    pub fn failing(&self) -> impl Iterator<Item = &String> {
        self.tests.iter().filter(|(_, counts)| counts.failed > 0).map(|(name, _)| name)
    }

    /// The names of the tests that pass here more often than in `other`.
    pub fn passing_more_than_in<'a>(&'a self, other: &Results) -> impl Iterator<Item = &'a String> {
        let passed = |name: &String| other.tests.get(name).map_or(0, |it| it.passed);
        self.tests.iter().filter(move |(name, it)| it.passed > passed(name)).map(|(name, _)| name)
    }

    /// Whether each test that passes here passes at least as often in `other`.
    pub fn all_pass_in(&self, other: &Results) -> bool {
        self.passing_more_than_in(other).next().is_none()
    }

    /// Whether a runner started, and found nothing to run.
    pub fn has_found_none(&self) -> bool {
        let has_trouble = self.has_build_error || self.may_hide_failures;
        self.has_runner && self.ran() == 0 && self.unloadable.is_empty() && !has_trouble
    }

    /// Whether tests ran, and each is known by its name.
    pub fn names_all(&self) -> bool {
        self.ran() > 0 && self.unnamed.passed == 0 && !self.is_cut
    }

    /// Such as `3 passed, 1 failed`. `None` if no runner reported.
    pub fn summary(&self) -> Option<String> {
        let Counts { passed, failed, skipped } = self.total();
        let unloadable = self.unloadable.len() as u64;
        let counts = [
            (passed, "passed"),
            (failed, "failed"),
            (skipped, "skipped"),
            (unloadable, "did not load"),
        ];
        let parts = counts.iter().filter(|(count, _)| *count > 0);
        let parts: Vec<String> = parts.map(|(count, word)| format!("{count} {word}")).collect();
        self.has_runner
            .then(|| if parts.is_empty() { "no tests ran".into() } else { parts.join(", ") })
    }
}

impl Counts {
    fn plus(self, more: Counts) -> Counts {
        Counts {
            passed: self.passed + more.passed,
            failed: self.failed + more.failed,
            skipped: self.skipped + more.skipped,
        }
    }
}

/// One line of bounded length, with no control characters.
pub fn one_line_name(name: &str) -> String {
    let words = name.split(|c: char| c.is_whitespace() || c.is_control());
    let line = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ");
    if line.chars().count() <= NAME_CHARS {
        return line;
    }
    line.chars().take(NAME_CHARS - 1).chain(['…']).collect()
}
