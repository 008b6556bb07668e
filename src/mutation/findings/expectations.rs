//! Finds the expectations that a change has altered. Each changed test, as it was before the
//! change, is run against the new code, and a test that then fails becomes a finding that shows the
//! old and the new value.

use super::{
    TestAudit,
    additions::{only_gains_cases, only_gains_inline_cases},
    cases::{case_of, cases},
    finding, revert_identity,
};
use crate::{
    board::{
        evidence::{BreakKind::WeakenedTest, Trial},
        ids::listed,
        pattern::pattern,
    },
    mutation::{
        breaks::Break,
        edit::{Edit, Pair, or_empty},
        plan::with_renames,
        runs::{checked::Checked, warm::WarmRunner, worker::Worker},
        splice::{self, Splice, line_at, spliced},
        syntax::{self, excerpt},
    },
    project::words,
};
use anyhow::Result;
use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
};

impl TestAudit<'_> {
    pub(super) fn changed_expectations(
        &self,
        worker: &mut Worker,
        warm: Option<&WarmRunner>,
    ) -> Result<Vec<Trial>> {
        let keeps_its_cases = |pair: &Pair| pair.old.is_none() || only_gains_cases(pair);
        if self.change.tests.iter().all(keeps_its_cases)
            && self.change.code.iter().all(|code| only_gains_inline_cases(&code.pair))
        {
            return Ok(Vec::new());
        }
        let Some(base_tests) = self.base_tests(&|old, _| with_renames(old, self.renames)) else {
            return Ok(Vec::new());
        };
        let first = warm.map(|warm| warm.run_with(worker, &base_tests)).transpose()?.flatten();
        let first = match first.filter(|it| !it.found_no_tests()) {
            Some(checked) => checked,
            None => worker.try_break(&base_tests, self.full)?,
        };
        // Confirm with a second run, in which the old tests also follow moved files. A failure that
        // does not recur came from a flaky test or from the move.
        let (false, Some(base_tests)) =
            (self.have_passed(&first), self.base_tests(&|old, new| self.following_moves(old, new)))
        else {
            return Ok(Vec::new());
        };
        let mut checked = worker.try_break(&base_tests, self.full)?;
        if self.have_passed(&checked) {
            return Ok(Vec::new());
        }
        // A test that fails on the base too expected nothing that the change could have altered.
        let has_names = !checked.failures().is_empty() && checked.reports_tests();
        let base = has_names.then(|| worker.known_failures(&self.change.base, self.check));
        let base = base.transpose()?.flatten();
        if let Some(base) = &base {
            checked = worker.try_break(&base_tests, base)?;
            if checked.green {
                return Ok(Vec::new());
            }
        }
        let unbroken = base.as_ref().unwrap_or(self.full);

        let restored =
            || self.test_files().filter(|pair| base_tests.paths().any(|path| path == pair.path));
        let old: Vec<_> = restored()
            .flat_map(|pair| cases(or_empty(pair.old_text())).into_iter().map(move |it| (pair, it)))
            .collect();
        let mut findings: Vec<Trial> = Vec::new();
        for name in checked.new_failures(unbroken) {
            let case = case_of(name, &old);
            let named = || restored().find(|pair| name.contains(&pair.path));
            let Some(pair) = case
                .map(|it| it.0)
                .or_else(named)
                .or_else(|| restored().find(|it| it.old.is_some()))
            else {
                continue;
            };
            let stays =
                |name: &str| cases(or_empty(pair.new_text())).iter().any(|it| it.name == name);
            // A test that is gone altogether has a finding of its own.
            if case.is_none_or(|(_, case)| stays(case.name)) {
                findings.push(self.expectation(pair, Some(name), case.map(|it| it.1.body)));
            }
        }
        if checked.new_failures(unbroken).next().is_none()
            && let Some(pair) = restored().find(|it| it.old.is_some())
        {
            let results = &checked.results;
            let what = match (
                checked.stop,
                checked.never_began || results.has_build_error || !results.unloadable.is_empty(),
            ) {
                (Some(_), _) => Some("the base's tests do not finish on the new code"),
                (_, true) => Some("the base's tests do not build or load with the new code"),
                _ => None,
            };
            let removed =
                splice::between(or_empty(pair.old_text()), or_empty(pair.new_text())).into_iter();
            let removed: String = removed.map(|it| &or_empty(pair.old_text())[it.range]).collect();
            findings.push(what.map_or_else(
                || self.expectation(pair, None, None),
                |what| finding(WeakenedTest, pair, what, &removed),
            ));
        }
        let mut seen = BTreeSet::new();
        findings.retain(|it| seen.insert(it.id.clone()));
        findings
            .iter_mut()
            .for_each(|it| it.run = Some(checked.record(unbroken, &BTreeSet::new())));
        Ok(findings)
    }

    /// Whether the base's tests passed in `run`. A red run without a failed test counts, since a
    /// coverage threshold may object to the smaller set of tests.
    fn have_passed(&self, run: &Checked) -> bool {
        let is_whole =
            run.stop.is_none() && run.results.unloadable.is_empty() && !run.results.has_build_error;
        run.green
            || run.found_no_tests()
            || run.reports_tests() && is_whole && run.new_failures(self.full).next().is_none()
    }

    /// Adapts an old test file to the new code: applies the change's renames and moves, and takes
    /// changed imports from the new file.
    fn following_moves(&self, old: &str, new: &str) -> String {
        let old = with_renames(&with_renames(old, self.renames), self.moved_modules);
        let import = pattern!(
            r"^\s*(import|from|use|using|require(_relative|_once)?|#include|source|\.)\s|\brequire\("
        );
        let only_imports = |text: &str| {
            !text.trim().is_empty()
                && text.lines().all(|it| it.trim().is_empty() || import.is_match(it))
        };
        let mut edits = splice::between(&old, new);
        edits.retain(|it| only_imports(&it.text) && only_imports(&old[it.range.clone()]));
        spliced(&old, &edits)
    }

    /// Makes the finding for a test whose old version fails. It shows the edits inside the test's
    /// old `body`, or if there are none, all lines that the file has lost.
    fn expectation(&self, pair: &Pair, test: Option<&str>, body: Option<&str>) -> Trial {
        let (old, new) =
            (with_renames(or_empty(pair.old_text()), self.renames), or_empty(pair.new_text()));
        let body = body.map(|body| with_renames(body, self.renames)).unwrap_or_default();
        let mut undo = splice::between(new, &old);
        undo.retain(|splice| !splice.text.trim().is_empty());
        let is_in_body = |splice: &Splice| {
            splice.text.lines().any(|it| it.trim().len() > 3 && body.contains(it.trim()))
        };
        if undo.iter().any(is_in_body) {
            undo.retain(is_in_body);
        }
        let values: Vec<String> =
            undo.iter().flat_map(|it| values(&it.text, &new[it.range.clone()])).collect();
        let subject = test.map_or("a test".into(), str::to_owned);
        let Some(edit) =
            pair.new_text().and_then(|it| Edit::to(&pair.path, it, &spliced(new, &undo)))
        else {
            let what = format!("the base's version of {subject} fails on the new code");
            return finding(WeakenedTest, pair, &what, &revert_identity(pair));
        };
        let what = format!("changes what {subject} expects: {}", listed(&values));
        let trial = finding(WeakenedTest, pair, &what, &values.join("\n"));
        Trial { line: line_at(new, undo[0].range.start), patch: edit.patch(), ..trial }
    }

    /// The break that puts the base's tests back. `adapt` makes each file from its old and its new
    /// text. `None` if the result is no different from the submitted tests.
    fn base_tests(&self, adapt: &dyn Fn(&str, &str) -> String) -> Option<Break> {
        let (added, changed): (Vec<&Pair>, Vec<&Pair>) =
            self.change.tests.iter().partition(|pair| pair.old.is_none());
        let restore = |pair: &&Pair| match (pair.old_text(), pair.new_text()) {
            (Some(old), Some(new)) => Edit::to(&pair.path, new, &adapt(old, new)),
            // The tests of a deleted file have a finding of their own, unless they have moved.
            (Some(old), None) if !cases(old).is_empty() => None,
            _ => Edit::of(pair.reversed()),
        };
        let mut edits: Vec<Edit> = changed.iter().filter_map(restore).collect();
        let restores_files = !edits.is_empty();
        edits.extend(
            self.change.code.iter().filter_map(|code| base_inline_tests(&code.pair, self.renames)),
        );
        // New test files may need the new version of a shared fixture, so they are removed, unless
        // the check or a `mod` line names them.
        let is_named = |pair: &Pair| {
            let stem = Path::new(&pair.path).file_stem().and_then(|stem| stem.to_str());
            let is_module = pair.path.ends_with(".rs") && !pair.path.starts_with("tests/");
            is_module
                || words(self.check)
                    .any(|word| word == pair.path || word.rsplit('.').next() == stem)
        };
        let unneeded = added.into_iter().filter(|pair| restores_files && !is_named(pair));
        edits.extend(unneeded.map(|pair| Edit::Whole(pair.reversed())));
        Break::new(WeakenedTest, "run the base's tests", edits)
    }
}

/// Describes each place where two texts differ, such as "`5` became `9`".
fn values(old: &str, new: &str) -> Vec<String> {
    fn tokens(text: &str) -> Vec<regex::Match<'_>> {
        pattern!(r#""(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|-?\d[\w.]*|\w+|\S"#)
            .find_iter(text)
            .collect()
    }
    let (was, is) = (tokens(old), tokens(new));
    let [from, to] = [&was, &is].map(|tokens| Vec::from_iter(tokens.iter().map(|it| it.as_str())));
    let part = |text: &str, tokens: &[regex::Match]| {
        Some(excerpt(&text[tokens.first()?.start()..tokens.last()?.end()]))
    };
    let runs = splice::runs(&from, &to).into_iter();
    let changes =
        runs.filter_map(|(gone, come)| match (part(old, &was[gone]), part(new, &is[come])) {
            (Some(old), Some(new)) => Some(format!("`{old}` became `{new}`")),
            (Some(old), None) => Some(format!("`{old}` is gone")),
            (None, new) => Some(format!("`{}` is new", new?)),
        });
    changes.collect()
}

/// The submitted file, with the base's inline tests in place of its own.
fn base_inline_tests(pair: &Pair, renames: &BTreeMap<String, String>) -> Option<Edit> {
    let (old, new) = (pair.old_text()?, pair.new_text()?);
    let (before, after) =
        (syntax::inline_tests(&pair.path, old), syntax::inline_tests(&pair.path, new));
    let mut before = before.into_iter().map(|range| with_renames(&old[range], renames));
    let mut splices: Vec<Splice> = Vec::new();
    match (before.len(), after.len()) {
        (0, _) => return None,
        // With equally many test blocks on each side, replace them pairwise, so that each stays in
        // its module or `impl`.
        (old, new) if old == new => splices
            .extend(after.into_iter().zip(&mut before).map(|(range, text)| Splice { range, text })),
        _ => {
            splices.extend(after.into_iter().map(|range| Splice { range, text: String::new() }));
            splices.push(Splice { range: new.len()..new.len(), text: before.collect() });
        }
    }
    Edit::to(&pair.path, new, &spliced(new, &splices))
}
