//! Runs or lists the tests of the base (the code before the change) in a warm runner. The test
//! audit uses this to avoid whole runs of the check.

use super::{
    super::{checked::Checked, worker::Worker},
    Injection, WarmRunner,
    job::{Input, JobSpec},
    survey::Survey,
};
use crate::{
    mutation::{
        breaks::Break,
        runners::{
            Results,
            protocol::{Mode, Selected},
        },
    },
    worktree::warm::Texts,
};
use anyhow::Result;
use std::collections::BTreeSet;

impl WarmRunner {
    /// Whether breaks reach this runner as edited files, and not through a switch.
    pub fn edits_files(&self) -> bool {
        matches!(self.injection, Injection::Edits)
    }

    /// Whether this runner can replace the `full` check for runs of the base's tests: it can load
    /// other test files, and it runs every test that the check runs.
    pub fn can_replace(&self, full: &Checked) -> bool {
        self.edits_files() && self.runs_all_of(full)
    }

    /// Whether this runner passes every test that passes in `full`, and as often.
    pub fn runs_all_of(&self, full: &Checked) -> bool {
        full.results.names_all() && full.results.all_pass_in(&self.green.results)
    }

    /// Runs the test files that `restored` changes. If it changes anything else, such as a fixture, it
    /// runs all the tests.
    pub fn run_with(&self, worker: &mut Worker, restored: &Break) -> Result<Option<Checked>> {
        let Some(texts) = restored.texts() else { return Ok(None) };
        let whole = |file: &String| {
            let has_tests = self.survey.tests.iter().any(|it| it.id.file == *file);
            has_tests.then(|| Selected { file: file.clone(), test: None })
        };
        let files = texts.iter().filter(|it| it.1.is_some()).map(|it| whole(it.0)).collect();
        let input = Input::Texts(texts.clone());
        let spec = JobSpec {
            tests: files,
            mode: Mode::Survey,
            ..self.job_spec(&input, &[], self.green.allowance().0)
        };
        Ok(worker.ask(&self.launch, &restored.what, spec)?.map(|it| it.checked))
    }

    /// The test results of the base, whose files are `texts`, in enough detail to find lost tests.
    /// The tests are only listed, and assumed to pass. Those that do not pass in `full` are then
    /// really run, since they may skip themselves on the base as well.
    pub fn results_of_base(
        &self,
        worker: &mut Worker,
        texts: Texts,
        full: &Checked,
    ) -> Result<Option<Results>> {
        let input = Input::Texts(texts);
        let mut run = |mode, tests| -> Result<_> {
            let spec =
                JobSpec { mode, tests, ..self.job_spec(&input, &[], self.green.allowance().0) };
            let tried = worker.ask(&self.launch, "the tests of the base", spec)?;
            Ok(tried.filter(|it| it.checked.stop.is_none() && it.checked.run.exit == Some(0)))
        };
        let Some(listed) = run(Mode::List, None)? else { return Ok(None) };
        let mut results = listed.checked.results;
        let lost = BTreeSet::from_iter(results.passing_more_than_in(&full.results));
        let tests = Survey::of(&listed.events).tests;
        let gone = Vec::from_iter(tests.iter().filter(|test| {
            // A name that is missing from the masked results contains a secret and cannot be
            // compared, so run that test too.
            !results.tests.contains_key(&test.name) || lost.contains(&test.name)
        }));
        if !gone.is_empty() {
            let ids = gone.iter().map(|test| test.id.clone()).collect();
            let Some(real) = run(Mode::Survey, Some(ids))? else { return Ok(None) };
            results.tests.extend(real.checked.results.tests);
        }
        Ok(Some(results))
    }
}
