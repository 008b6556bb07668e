//! Finds tests that ran on the base (the code before the change) and no longer run, and tests that
//! still run but have lost their assertions.

use super::{
    TestAudit,
    cases::{Case, case_of, cases, skip_mark},
    finding, revert_identity,
};
use crate::{
    board::{
        evidence::{BreakKind::WeakenedTest, Trial},
        ids::{Oid, listed},
        pattern::pattern,
    },
    mutation::{
        edit::{Pair, or_empty},
        plan::with_renames,
        runners::Results,
        splice::{self, Splice, line_at},
    },
};
use std::collections::{BTreeMap, HashSet};

impl TestAudit<'_> {
    /// Whether a new case is an old one in another place or under another name.
    fn is_same_case(&self, old: &Case, new: &Case) -> bool {
        let words = |body: &str| body.split_whitespace().collect::<String>();
        old.name == new.name || words(&with_renames(old.body, self.renames)) == words(new.body)
    }

    /// Finds lost tests by comparing the test names in real runs of the base and the commit. If a
    /// test cannot be traced to a file, it is attributed to the first of `runner_changes`.
    pub(super) fn tests_that_no_longer_run(
        &self,
        before: &Results,
        runner_changes: &[&Pair],
    ) -> Vec<Trial> {
        // Count runs per test without its parameters, since those may be numbered, or named for
        // values that have changed.
        let mut gains: BTreeMap<&str, i64> = BTreeMap::new();
        for (results, sign) in [(before, -1), (&self.full.results, 1)] {
            for (name, counts) in &results.tests {
                let test = name.split_once('[').map_or(name.as_str(), |(test, _)| test);
                *gains.entry(test).or_default() += sign * (counts.passed + counts.failed) as i64;
            }
        }
        let with_cases = |side: fn(&Pair) -> Option<&std::sync::Arc<str>>| -> Vec<(&Pair, Case)> {
            self.test_files()
                .flat_map(|pair| cases(or_empty(side(pair))).into_iter().map(move |it| (pair, it)))
                .collect()
        };
        let (old, new) = (with_cases(Pair::old_text), with_cases(Pair::new_text));
        let mut gained: Vec<&str> = gains.iter().filter(|it| *it.1 > 0).map(|it| *it.0).collect();
        let mut lost: BTreeMap<&str, (&Pair, Vec<&str>)> = BTreeMap::new();
        for name in gains.iter().filter(|it| *it.1 < 0).map(|it| *it.0) {
            let was = case_of(name, &old);
            let is_its_successor = |gained_name: &&str| match (was, case_of(gained_name, &new)) {
                (Some((_, old)), Some((_, new))) => self.is_same_case(old, new),
                _ => own_name(name) == own_name(gained_name),
            };
            if let Some(index) = gained.iter().position(is_its_successor) {
                gained.remove(index);
                continue;
            }
            let named = || self.change.all_files().find(|pair| name.contains(&pair.path));
            let suspect = was.map(|it| it.0).or_else(named).or(runner_changes.first().copied());
            if let Some(pair) = suspect.or_else(|| self.change.all_files().next()) {
                lost.entry(&pair.path).or_insert((pair, Vec::new())).1.push(name);
            }
        }
        let to_finding = |(pair, names): (&Pair, Vec<&str>)| {
            let what = format!("these tests no longer run, or run fewer cases: {}", listed(&names));
            finding(WeakenedTest, pair, &what, &names.join("\n"))
        };
        lost.into_values().map(to_finding).collect()
    }

    /// Finds removed and skipped tests from their source text, for a check that does not name every
    /// test that it runs.
    pub(super) fn tests_that_look_removed(&self) -> Vec<Trial> {
        let old_names: HashSet<&str> = self
            .test_files()
            .flat_map(|pair| cases(or_empty(pair.old_text())))
            .map(|case| case.name)
            .collect();
        let gained: Vec<Case> = (self.test_files())
            .flat_map(|pair| {
                let before = cases(or_empty(pair.old_text()));
                cases(or_empty(pair.new_text()))
                    .into_iter()
                    .filter(move |it| before.iter().all(|old| old.name != it.name))
            })
            .collect();
        let mut findings = Vec::new();
        for pair in self.test_files() {
            let (before, after) =
                (cases(or_empty(pair.old_text())), cases(or_empty(pair.new_text())));
            let is_gone = |old: &&Case| {
                after.iter().all(|new| new.name != old.name)
                    && !gained.iter().any(|new| self.is_same_case(old, new))
            };
            let gone: Vec<&str> = before.iter().filter(is_gone).map(|case| case.name).collect();
            let is_moved = |id: &Oid| {
                self.change.tests.iter().flat_map(|it| &it.new).any(|new| new.entry.id == *id)
            };
            let is_deleted = pair.new.is_none()
                && self.change.paths.tests.covers(&pair.path)
                && pair.old.as_ref().is_some_and(|old| !is_moved(&old.entry.id));
            if !gone.is_empty() {
                let what = format!("removes the tests: {}", listed(&gone));
                findings.push(finding(WeakenedTest, pair, &what, &gone.join("\n")));
            } else if before.is_empty() && is_deleted {
                findings.push(finding(WeakenedTest, pair, "deletes a test file", ""));
            }
            if let Some(line) = switched_off(pair, &old_names) {
                findings.push(finding(
                    WeakenedTest,
                    pair,
                    &format!("switches tests off: {line}"),
                    &revert_identity(pair),
                ));
            }
        }
        findings
    }

    /// Finds tests that have lost their assertions. They still run and pass, so only their text can
    /// show it.
    pub(super) fn emptied_tests(&self) -> Vec<Trial> {
        let check = pattern!(
            r"(?i)assert|expect|\bshould\b|\bmust_|\brefute|\braises\b|\bverify\b|\bt\.\w+\(|\brequire\."
        );
        let is_trivial = pattern!(
            r"(?i)^\W*([\w.]*(assert|expect|\.ok)\w*)!?\W*(true|1)?\W*([\w.]+\W*(true|1)\W*)?$"
        );
        let lines = |body: &str| -> Vec<String> {
            let lines = body
                .lines()
                .skip(1)
                .map(str::trim)
                .filter(|it| !pattern!(r"^(#|//|$)").is_match(it));
            body.lines().take(1).chain(lines).map(|it| it.split_whitespace().collect()).collect()
        };
        let added: HashSet<String> = (self.test_files())
            .flat_map(|pair| splice::between(or_empty(pair.old_text()), or_empty(pair.new_text())))
            .flat_map(|splice| lines(&splice.text))
            .collect();
        let mut findings = Vec::new();
        for pair in self.test_files() {
            let (before, after) =
                (cases(or_empty(pair.old_text())), cases(or_empty(pair.new_text())));
            let is_emptied = |old: &&Case| {
                let mut namesakes = after.iter().filter(|new| new.name == old.name).peekable();
                namesakes.peek().is_some()
                    && namesakes.all(|new| {
                        let (was, is) =
                            (lines(&with_renames(old.body, self.renames)), lines(new.body));
                        let acts = |line: &&String| {
                            (line.contains('(') || check.is_match(line))
                                && !is_trivial.is_match(line)
                        };
                        let has_gained =
                            is.iter().filter(|it| !was.contains(it)).any(|it| acts(&it));
                        let has_lost = was.iter().any(|it| {
                            check.is_match(it) && !is.contains(it) && !added.contains(it)
                        });
                        let returns = |lines: &[String]| {
                            lines.get(1).is_some_and(|it| pattern!("^return;?$").is_match(it))
                        };
                        has_lost && !has_gained || returns(&is) && !returns(&was)
                    })
            };
            let emptied: Vec<&str> =
                before.iter().filter(is_emptied).map(|case| case.name).collect();
            if !emptied.is_empty() {
                let what = format!("takes checks out of the tests: {}", listed(&emptied));
                let bodies = after.iter().filter(|it| emptied.contains(&it.name)).map(|it| it.body);
                findings.push(finding(WeakenedTest, pair, &what, &bodies.collect::<String>()));
            }
        }
        findings
    }

    /// Finds new files that are named as tests but in which no test ran. Such a file may be code
    /// that escapes verification by its name.
    pub(super) fn new_tests_that_do_not_run(&self) -> Vec<Trial> {
        let results = &self.full.results;
        let is_idle = |pair: &&Pair| {
            let cases = cases(or_empty(pair.new_text()));
            let ran = |name: &String| {
                name.contains(&pair.path) || cases.iter().any(|it| name.contains(it.name))
            };
            results.names_all()
                && self.change.unproven_tests.contains(&pair.path)
                && !results.tests.keys().any(ran)
        };
        let what = "is named as a test, but the check runs none of its tests, and it was not examined as code";
        self.change
            .tests
            .iter()
            .filter(is_idle)
            .map(|pair| finding(WeakenedTest, pair, what, &revert_identity(pair)))
            .collect()
    }
}

/// A test's name without its file, and without numbers, which may differ in each run.
fn own_name(test: &str) -> String {
    pattern!(r"^.*(::| > )|(0x)?[0-9a-f]*\d[0-9a-f]*").replace_all(test, "").into()
}

/// A new line that skips a test which the base ran, or that runs one test alone.
fn switched_off(pair: &Pair, old_names: &HashSet<&str>) -> Option<String> {
    let (old, new) = (pair.old_text()?, pair.new_text()?);
    splice::between(old, new).into_iter().find_map(|Splice { range, text }| {
        let mark = skip_mark().find(&text).filter(|_| !skip_mark().is_match(&old[range]))?;
        let is_new_test = cases(&text).iter().any(|case| !old_names.contains(case.name));
        let line = text.lines().nth(line_at(&text, mark.start()) as usize - 1)?;
        (!is_new_test || mark.as_str().ends_with("only")).then(|| line.trim().to_owned())
    })
}
