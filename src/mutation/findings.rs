//! Findings about the tests themselves: removed, switched off, weakened, or run differently.

use super::{
    breaks::{Break, short_id},
    cases::{Case, cases, skip_mark},
    change::Change,
    checked::Checked,
    edit::{Edit, Pair},
    runner,
    splice::{self, Splice, line_at, spliced},
    syntax,
};
use crate::{
    board::{
        evidence::{BreakKind, Outcome, Trial},
        ids::{listed, one_line},
    },
    project::words,
};
use std::{collections::HashSet, path::Path};

fn text(text: Option<&std::sync::Arc<str>>) -> &str {
    text.map_or("", |text| text)
}

impl Change {
    /// The findings that need no run. They rank as survivors.
    pub(super) fn findings(&self, check: &str) -> Vec<Trial> {
        let code = || self.code.iter().map(|code| &code.pair);
        let holders = || self.tests.iter().chain(code().filter(|pair| pair.path.ends_with(".rs")));
        let old_names: HashSet<&str> =
            holders().flat_map(|pair| cases(text(pair.old_text()))).map(|case| case.name).collect();
        let mut findings = Vec::new();
        // A case that came to another file, or under a new name, may be one that moved there.
        let mut arrivals: Vec<Case> = Vec::new();
        let mut departures: Vec<(&Pair, Vec<Case>)> = Vec::new();
        for pair in holders() {
            let mut gone = cases(text(pair.old_text()));
            for case in cases(text(pair.new_text())) {
                match gone.iter().position(|old| old.name == case.name) {
                    Some(index) => drop(gone.remove(index)),
                    None => arrivals.push(case),
                }
            }
            departures.push((pair, gone));
        }
        for (pair, mut gone) in departures {
            let had_cases = !gone.is_empty();
            gone.retain(|old| {
                !arrivals.iter().any(|new| new.name == old.name || new.body == old.body)
            });
            if !gone.is_empty() {
                let names: Vec<&str> = gone.iter().map(|case| case.name).collect();
                let what = format!("removes the tests: {}", listed(&names));
                findings.push(finding(BreakKind::WeakenedTest, pair, &what, &names.join("\n")));
            } else if !had_cases && self.deletes_test_file(pair) {
                findings.push(finding(BreakKind::WeakenedTest, pair, "deletes a test file", ""));
            }
            if let Some(line) = switched_off(pair, &old_names) {
                let what = format!("switches tests off: {line}");
                findings.push(finding(BreakKind::WeakenedTest, pair, &what, &undoing(pair)));
            }
        }
        for pair in self.tests.iter().chain(code()) {
            let (old, new) =
                (pair.old_text().map(|text| &**text), pair.new_text().map(|text| &**text));
            let is_script =
                old.is_some() && runner::runs_file(check, &pair.path) && !self.is_test(pair);
            if is_script || runner::is_runner_change(&pair.path, old, new) {
                findings.push(finding(
                    BreakKind::Runner,
                    pair,
                    "changes how the tests are run",
                    &undoing(pair),
                ));
            }
        }
        findings
    }

    /// The base's tests, on the submitted code. `None` if no test that the base has was changed.
    pub(super) fn base_tests(&self, command: &str) -> Option<Break> {
        let (added, changed): (Vec<&Pair>, Vec<&Pair>) =
            self.tests.iter().partition(|pair| pair.old.is_none());
        let mut edits: Vec<Edit> =
            changed.iter().filter_map(|pair| Edit::of(pair.reversed())).collect();
        let restores_files = !edits.is_empty();
        edits.extend(self.code.iter().filter_map(|code| base_inline_tests(&code.pair)));
        let restored = Break::new(BreakKind::WeakenedTest, "", edits.clone())?;
        // New tests may need the new version of a shared fixture, so they go, unless they are asked for.
        let is_named = |pair: &Pair| {
            let stem = Path::new(&pair.path).file_stem().and_then(|stem| stem.to_str());
            words(command).any(|word| word == pair.path || word.rsplit('.').next() == stem)
        };
        let unneeded = added.into_iter().filter(|pair| restores_files && !is_named(pair));
        edits.extend(unneeded.map(|pair| Edit::Whole(pair.reversed())));
        let mut all = Break::new(BreakKind::WeakenedTest, "run the base's tests", edits)?;
        (all.id, all.file, all.line) = (restored.id, restored.file, restored.line);
        Some(all)
    }

    fn is_test(&self, pair: &Pair) -> bool {
        self.tests.iter().any(|test| test.path == pair.path)
    }

    fn deletes_test_file(&self, pair: &Pair) -> bool {
        let (Some(old), None) = (&pair.old, &pair.new) else { return false };
        let is_moved =
            self.tests.iter().flat_map(|test| &test.new).any(|new| new.entry.id == old.entry.id);
        self.is_test(pair) && !is_moved
    }
}

/// The finding, if any, in a run of [`Change::base_tests`].
pub(super) fn weakened(base_tests: &Break, checked: Checked) -> Option<Trial> {
    if checked.green || checked.found_no_tests() {
        return None;
    }
    let is_stopped = checked.stop.is_some();
    let outcome = if is_stopped { Outcome::Timeout } else { Outcome::Survived };
    let failing = &checked.run.failing;
    let what = match (is_stopped, checked.build_failed, failing.is_empty()) {
        (true, ..) => "the base's tests do not finish on the new code".into(),
        (_, true, _) => "the base's tests do not build with the new code".into(),
        (.., true) => "the base's tests fail on the new code".into(),
        _ => format!("the base's tests fail on the new code: {}", one_line(&listed(failing))),
    };
    let holds_failure = |edit: &&Edit| {
        let Edit::Lines { path, source, splices } = edit else { return false };
        let text = spliced(source, splices);
        let cases = cases(&text);
        failing
            .iter()
            .any(|test| test.contains(path) || cases.iter().any(|case| test.ends_with(case.name)))
    };
    let culprit = base_tests.edits.iter().find(holds_failure);
    let (file, line) = culprit.map_or((base_tests.file.clone(), base_tests.line), |edit| {
        (edit.path().into(), edit.line())
    });
    Some(Trial { what, file, line, ..base_tests.trial(outcome, Some(checked.run)) })
}

/// Its patch undoes the change to the file, as a break's would.
fn finding(kind: BreakKind, pair: &Pair, what: &str, identity: &str) -> Trial {
    let edit = Edit::of(pair.reversed());
    Trial {
        id: short_id(&format!("{kind}\0{}\0{identity}", pair.path)),
        kind,
        file: pair.path.clone(),
        line: edit.as_ref().map_or(1, Edit::line),
        outcome: Outcome::Survived,
        what: one_line(what),
        patch: edit.as_ref().map(Edit::patch).unwrap_or_default(),
        run: None,
    }
}

fn undoing(pair: &Pair) -> String {
    Edit::of(pair.reversed()).as_ref().map(Edit::identity).unwrap_or_default()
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

/// The submitted file, with the base's inline tests in place of its own.
fn base_inline_tests(pair: &Pair) -> Option<Edit> {
    let (old, new) = (pair.old_text()?, pair.new_text()?);
    let (before, after) =
        (syntax::inline_tests(&pair.path, old), syntax::inline_tests(&pair.path, new));
    let mut before = before.into_iter().map(|range| old[range].to_owned());
    let mut splices: Vec<Splice> = Vec::new();
    match (before.len(), after.len()) {
        (0, _) => return None,
        // With as many on each side they pair up, and each stays in its module or `impl`.
        (old, new) if old == new => splices
            .extend(after.into_iter().zip(&mut before).map(|(range, text)| Splice { range, text })),
        _ => {
            splices.extend(after.into_iter().map(|range| Splice { range, text: String::new() }));
            splices.push(Splice { range: new.len()..new.len(), text: before.collect() });
        }
    }
    Edit::to(&pair.path, new, &spliced(new, &splices))
}
