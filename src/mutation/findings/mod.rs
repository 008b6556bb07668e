//! Audits the tests of a change against those of its base (the code before the change). It reports
//! tests that no longer run or check less, expectations that were altered, and changes to how the
//! tests are run. Each finding blocks a task as a survivor (an uncaught fault) does.

mod additions;
mod cases;
mod expectations;
mod lost;
mod ownership;
mod runner_files;
mod scripts;
#[cfg(test)]
mod tests;

pub(super) use additions::{changed_cases, only_gains_cases};
pub(super) use cases::has_cases;
pub(super) use ownership::is_changed_test;
pub use runner_files::is_runner_change;
pub use scripts::runs_file;
pub(super) use scripts::script_predicate;

use super::{
    breaks::short_id,
    change::Change,
    edit::{Edit, Pair},
    plan::BreakPlan,
    runners::Results,
    runs::{checked::Checked, jobs::SideJob, warm::WarmRunner, worker::Worker},
    spec::ExperimentSpec,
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
pub(super) struct TestAudit<'a> {
    git: &'a Git,
    change: &'a Change,
    check: &'a str,
    renames: &'a BTreeMap<String, String>,
    /// The new name of each moved file, as imports spell it.
    moved_modules: &'a BTreeMap<String, String>,
    /// The green run of the full check.
    full: &'a Checked,
    /// The changed files that choose the tests, or start them.
    runner_changes: Vec<&'a Pair>,
    /// The findings about altered expectations, once a side job has collected them.
    expectations: OnceLock<Vec<Trial>>,
    /// The test results of the base, once they are known.
    before: OnceLock<Results>,
}

impl<'a> TestAudit<'a> {
    pub fn new(
        git: &'a Git,
        spec: &ExperimentSpec<'a>,
        plan: &'a BreakPlan,
        full: &'a Checked,
    ) -> Result<Self> {
        let ExperimentSpec { change, check, .. } = *spec;
        let is_script = script_predicate(git, &change.commit, check)?;
        let affects_the_runner = |pair: &&Pair| {
            let [old, new] = [pair.old_text(), pair.new_text()].map(|it| it.map(|text| &**text));
            old.is_some() && is_script(&pair.path) && !change.paths.tests.covers(&pair.path)
                || is_runner_change(&pair.path, old, new)
        };
        Ok(TestAudit {
            git,
            change,
            check,
            renames: &plan.renames,
            moved_modules: &plan.moved_modules,
            full,
            runner_changes: change.all_files().filter(affects_the_runner).collect(),
            expectations: OnceLock::new(),
            before: OnceLock::new(),
        })
    }

    /// The runs that the audit still needs, and that can be made beside those of breaks.
    pub fn side_jobs(&self) -> Vec<SideJob<'_>> {
        let mut side_jobs: Vec<SideJob> = Vec::new();
        if self.expectations.get().is_none() {
            side_jobs.push(Box::new(|worker, warm| self.collect_expectations(worker, warm)));
        }
        if self.needs_the_base() && !self.change.deletes_files() {
            side_jobs.push(Box::new(|worker, warm| self.collect_base_results(worker, warm)));
        }
        side_jobs
    }

    fn needs_the_base(&self) -> bool {
        self.before.get().is_none() && self.full.results.names_all()
    }

    fn collect_expectations(&self, worker: &mut Worker, warm: Option<&WarmRunner>) -> Result<()> {
        let found =
            self.changed_expectations(worker, warm.filter(|it| it.can_replace(self.full)))?;
        self.expectations.set(found).ok();
        Ok(())
    }

    fn collect_base_results(&self, worker: &mut Worker, warm: Option<&WarmRunner>) -> Result<()> {
        let list = |worker: &mut Worker| match warm {
            Some(warm) if self.runner_changes.is_empty() && warm.can_replace(self.full) => {
                warm.results_of_base(worker, self.texts_of_base()?, self.full)
            }
            Some(warm) if warm.makes_own_builds() && self.is_in_rust() => {
                worker.list_base(&self.change.base, self.full)
            }
            _ => Ok(None),
        };
        self.before.set(worker.results_of_base(&self.change.base, self.check, list)?).ok();
        Ok(())
    }

    /// Returns the findings. Call it after the side jobs are done and all breaks have been tried.
    /// `trials` are the breaks' results: a catch among them shows that a failing test still turns
    /// the check red.
    pub fn findings(
        &self,
        worker: &mut Worker,
        warm: Option<&WarmRunner>,
        trials: &[Trial],
    ) -> Result<Vec<Trial>> {
        if self.needs_the_base() {
            self.collect_base_results(worker, warm)?;
        }
        let mut findings = self.expectations.get().cloned().unwrap_or_default();
        findings.extend(self.emptied_tests());
        findings.extend(self.new_tests_that_do_not_run());
        let is_first = |it: &Results| {
            it.ran() == 0 && (it.has_found_none() || self.change.brings_first_tests(self.check))
        };
        let before = self.before.get().filter(|it| it.names_all() || is_first(it));
        match before {
            Some(before) => {
                findings.extend(self.tests_that_no_longer_run(before, &self.runner_changes))
            }
            None => findings.extend(self.tests_that_look_removed()),
        }
        // A changed runner is harmless only if the tests' names show what still runs, and a catch
        // shows that a failure still counts. With failures set aside, the exit code shows nothing.
        let has_catch =
            !self.full.has_excuses() && trials.iter().any(|trial| trial.outcome == Outcome::Caught);
        if before.is_none() || !has_catch {
            let what = "changes how the tests are run";
            let runner_changes = self.runner_changes.iter();
            findings.extend(
                runner_changes.map(|it| finding(BreakKind::Runner, it, what, &revert_identity(it))),
            );
        }
        Ok(findings)
    }

    /// The file contents that turn the commit into the base, as far as they are text.
    fn texts_of_base(&self) -> Result<Texts> {
        let git = self.git;
        let pairs = Pair::load(git, git.changed(&self.change.commit, &self.change.base)?)?;
        let edits = pairs.into_iter().filter_map(Edit::of);
        Ok(edits.filter_map(|edit| Some((edit.path().to_owned(), edit.result()?))).collect())
    }

    fn is_in_rust(&self) -> bool {
        self.change.code.iter().any(|code| code.pair.path.ends_with(".rs"))
    }

    /// The changed files that may hold tests.
    fn test_files(&self) -> impl Iterator<Item = &Pair> {
        let code = self.change.code.iter().map(|code| &code.pair);
        self.change.tests.iter().chain(code.filter(|pair| pair.path.ends_with(".rs")))
    }
}

/// Makes a finding about `pair`, with a patch that reverts the file. The id is hashed from
/// `identity`, so that a waiver holds through rework that leaves the finding alone.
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

/// An identity for a finding that is about the whole change to a file.
fn revert_identity(pair: &Pair) -> String {
    Edit::of(pair.reversed()).as_ref().map(Edit::identity).unwrap_or_default()
}
