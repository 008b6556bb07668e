//! Findings about the tests themselves: those that no longer run, and expectations that changed.

mod additions;
mod cases;
mod expectations;
mod lost;
mod runner_files;
mod scripts;
#[cfg(test)]
mod tests;

pub(super) use additions::{changed_cases, only_gains_cases};
pub(super) use cases::has_cases;
pub use runner_files::is_runner_change;
pub(super) use scripts::is_started_by;
pub use scripts::runs_file;

use super::{
    breaks::short_id,
    change::Change,
    edit::{Edit, Pair},
    runners::Results,
    runs::{
        bench::{Bench, Station},
        checked::Checked,
        warm::Warm,
    },
};
use crate::{
    board::{
        evidence::{BreakKind, Outcome, Trial},
        ids::one_line,
    },
    git::Git,
    worktree::warm::Texts,
};
use anyhow::Result;
use std::{collections::BTreeMap, sync::Arc};

/// A change whose breaks have been tried.
pub(super) struct Inquiry<'a> {
    pub change: &'a Change,
    pub check: &'a str,
    pub renames: &'a BTreeMap<String, String>,
    /// The new name of each moved file, as imports spell it.
    pub moved_modules: &'a BTreeMap<String, String>,
    /// The green run of the full check.
    pub full: &'a Checked,
    /// Whether a failing test has been seen to turn the check red.
    pub has_catch: bool,
    /// A warm runner that runs all the tests of the check.
    pub warm: Option<&'a Warm>,
}

impl Inquiry<'_> {
    /// They rank as survivors.
    pub fn findings(&self, git: &Git, bench: &mut Bench) -> Result<Vec<Trial>> {
        let is_script = is_started_by(git, &self.change.commit, self.check)?;
        let steers_the_runner = |pair: &&Pair| {
            let [old, new] = [pair.old_text(), pair.new_text()].map(|it| it.map(|text| &**text));
            old.is_some() && is_script(&pair.path) && !self.change.paths.tests.covers(&pair.path)
                || is_runner_change(&pair.path, old, new)
        };
        let steering: Vec<&Pair> = self.change.all_files().filter(steers_the_runner).collect();
        let mut findings = self.changed_expectations(bench)?;
        findings.extend(self.emptied_tests());
        findings.extend(self.new_tests_that_do_not_run());

        let list = |station: &mut Station| match self.warm.filter(|_| steering.is_empty()) {
            Some(warm) => warm.results_of_base(station, self.texts_of_base(git)?, self.full),
            None => Ok(None),
        };
        let has_names = self.full.results.names_all();
        let before = has_names.then(|| bench.results_of_base(&self.change.base, self.check, list));
        let before = before.transpose()?.filter(Results::names_all);
        match &before {
            Some(before) => findings.extend(self.tests_that_no_longer_run(before, &steering)),
            None => findings.extend(self.tests_that_look_removed()),
        }
        // Names show what still runs, and a catch shows that a failure still counts.
        if before.is_none() || !self.has_catch {
            let what = "changes how the tests are run";
            findings.extend(
                steering.iter().map(|it| finding(BreakKind::Runner, it, what, &undoing(it))),
            );
        }
        Ok(findings)
    }

    /// What turns the text files of the commit into those of the base.
    fn texts_of_base(&self, git: &Git) -> Result<Texts> {
        let pairs = Pair::load(git, git.changed(&self.change.commit, &self.change.base)?)?;
        let edits = pairs.into_iter().filter_map(Edit::of);
        Ok(edits.filter_map(|edit| Some((edit.path().to_owned(), edit.result()?))).collect())
    }

    /// The changed files that may hold tests.
    fn test_files(&self) -> impl Iterator<Item = &Pair> {
        let code = self.change.code.iter().map(|code| &code.pair);
        self.change.tests.iter().chain(code.filter(|pair| pair.path.ends_with(".rs")))
    }
}

fn text(text: Option<&Arc<str>>) -> &str {
    text.map_or("", |text| text)
}

/// Its patch undoes the change to the file, as a break's would. Its id follows `identity`, so that a
/// waiver holds through rework that leaves the finding alone.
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
        run_by: Vec::new(),
        off_task: false,
    }
}

fn undoing(pair: &Pair) -> String {
    Edit::of(pair.reversed()).as_ref().map(Edit::identity).unwrap_or_default()
}
