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
    plan::Agenda,
    request::Plan,
    runners::Results,
    runs::{checked::Checked, second_look::Errand, station::Station, warm::Warm},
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
use std::{collections::BTreeMap, sync::OnceLock};

/// The comparison of a change's tests with the base's.
pub(super) struct Inquiry<'a> {
    git: &'a Git,
    change: &'a Change,
    check: &'a str,
    renames: &'a BTreeMap<String, String>,
    /// The new name of each moved file, as imports spell it.
    moved_modules: &'a BTreeMap<String, String>,
    /// The green run of the full check.
    full: &'a Checked,
    /// The changed files that choose the tests, or start them.
    steering: Vec<&'a Pair>,
    /// What the errands have found: the changed expectations, and the base's results.
    expectations: OnceLock<Vec<Trial>>,
    before: OnceLock<Results>,
}

impl<'a> Inquiry<'a> {
    pub fn new(
        git: &'a Git,
        plan: &Plan<'a>,
        agenda: &'a Agenda,
        full: &'a Checked,
    ) -> Result<Self> {
        let Plan { change, check, .. } = *plan;
        let is_script = is_started_by(git, &change.commit, check)?;
        let steers_the_runner = |pair: &&Pair| {
            let [old, new] = [pair.old_text(), pair.new_text()].map(|it| it.map(|text| &**text));
            old.is_some() && is_script(&pair.path) && !change.paths.tests.covers(&pair.path)
                || is_runner_change(&pair.path, old, new)
        };
        Ok(Inquiry {
            git,
            change,
            check,
            renames: &agenda.renames,
            moved_modules: &agenda.moved_modules,
            full,
            steering: change.all_files().filter(steers_the_runner).collect(),
            expectations: OnceLock::new(),
            before: OnceLock::new(),
        })
    }

    /// The runs that it still needs, and that can be made while breaks are being tried.
    pub fn errands(&self) -> Vec<Errand<'_>> {
        let mut errands: Vec<Errand> = Vec::new();
        if self.expectations.get().is_none() {
            errands.push(Box::new(|station, warm| self.ask_for_expectations(station, warm)));
        }
        if self.needs_the_base() && !self.change.deletes_files() {
            errands.push(Box::new(|station, warm| self.ask_for_the_base(station, warm)));
        }
        errands
    }

    fn needs_the_base(&self) -> bool {
        self.before.get().is_none() && self.full.results.names_all()
    }

    fn ask_for_expectations(&self, station: &mut Station, warm: Option<&Warm>) -> Result<()> {
        let found =
            self.changed_expectations(station, warm.filter(|it| it.stands_for(self.full)))?;
        self.expectations.set(found).ok();
        Ok(())
    }

    fn ask_for_the_base(&self, station: &mut Station, warm: Option<&Warm>) -> Result<()> {
        let warm = warm.filter(|it| self.steering.is_empty() && it.stands_for(self.full));
        let list = |station: &mut Station| match warm {
            Some(warm) => warm.results_of_base(station, self.texts_of_base()?, self.full),
            None => Ok(None),
        };
        self.before.set(station.results_of_base(&self.change.base, self.check, list)?).ok();
        Ok(())
    }

    /// Call it once the errands are done, and all breaks tried. The findings rank as survivors. `has_catch`
    /// says whether a failing test has been seen to turn the check red.
    pub fn findings(
        &self,
        station: &mut Station,
        warm: Option<&Warm>,
        trials: &[Trial],
    ) -> Result<Vec<Trial>> {
        if self.needs_the_base() {
            self.ask_for_the_base(station, warm)?;
        }
        let mut findings = self.expectations.get().cloned().unwrap_or_default();
        findings.extend(self.emptied_tests());
        findings.extend(self.new_tests_that_do_not_run());
        let before = self.before.get().filter(|it| it.names_all());
        match before {
            Some(before) => findings.extend(self.tests_that_no_longer_run(before, &self.steering)),
            None => findings.extend(self.tests_that_look_removed()),
        }
        // Names show what still runs, and a catch shows that a failure still counts.
        let has_catch = trials.iter().any(|trial| trial.outcome == Outcome::Caught);
        if before.is_none() || !has_catch {
            let what = "changes how the tests are run";
            let steering = self.steering.iter();
            findings.extend(steering.map(|it| finding(BreakKind::Runner, it, what, &undoing(it))));
        }
        Ok(findings)
    }

    /// What turns the text files of the commit into those of the base.
    fn texts_of_base(&self) -> Result<Texts> {
        let git = self.git;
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
