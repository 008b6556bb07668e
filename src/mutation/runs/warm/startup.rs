//! Starts a warm runner and validates it before any result is trusted. The runner must pass the
//! unbroken tests, and must fail under a trap, which is a deliberate fault that throws as soon as
//! it is reached. This rejects a runner that tests a stale build or an installed copy.

use super::{
    super::{
        checked::{Checked, Margin},
        worker::Worker,
    },
    Injection, WarmResult, WarmRunner, WarmTrials,
    job::{Input, JobResult, JobSpec},
    selection::TestSelector,
    survey::Survey,
};
use crate::{
    board::{
        config::Config,
        evidence::{Outcome, Run},
    },
    mutation::{
        breaks::Break,
        change::Change,
        findings::changed_cases,
        languages::Language,
        plan::BreakPlan,
        runners::protocol::{Mode, Selected},
        switch::Switch,
    },
    worktree::warm::{Launch, Texts},
};
use anyhow::Result;
use std::{
    collections::{BTreeMap, BTreeSet},
    sync::{
        OnceLock,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

/// A trap's error may be swallowed by the code around it, so several are tried.
const MOST_TRAPS: usize = 3;

/// A way to run this change's tests warm, which has not been validated yet.
pub(in crate::mutation) struct Candidate<'a> {
    plan: &'a BreakPlan,
    change: &'a Change,
    command: String,
    injection: Injection,
    longest: Duration,
    has_started: AtomicBool,
}

/// Why a candidate cannot be used.
pub(in crate::mutation) struct Failure {
    /// The reason to show the user. `None` if the check has no test runner that could stay warm.
    pub why: Option<String>,
    /// Whether the unbroken tests passed in the attempt.
    pub was_green: bool,
}

/// The survey's green run, what it showed, and an earlier run that failed by chance.
type Surveyed = (Checked, Survey, Option<Checked>);

impl<'a> Candidate<'a> {
    /// Chooses between editing files and one switched build, by which can run more of the breaks.
    /// `quick` is the quick check, if there is one. If neither way applies, the error has the
    /// reason to show the user, if any.
    pub fn of(
        plan: &'a BreakPlan,
        change: &'a Change,
        config: &Config,
        check: &str,
        quick: Option<&str>,
    ) -> Result<Candidate<'a>, Option<String>> {
        let breaks = Vec::from_iter(plan.items.iter().map(|it| &it.broken).enumerate());
        let has_markers = |path| Language::of(path, "").is_some_and(|it| it.table.marker.is_some());
        let markers = plan.markers();
        let is_loaded = |(index, broken): &&(usize, &'a Break)| {
            markers[*index].is_some() || broken.paths().any(has_markers)
        };
        let loaded = breaks.iter().filter(is_loaded).count();
        let switch = Switch::of(&breaks).filter(|switch| {
            breaks.iter().filter(|it| switch.has(it.0)).count() > loaded
                && switch.script(quick.unwrap_or(check)).is_some()
        });
        let (injection, command) = match switch {
            Some(switch) => (Injection::Switch(switch), quick.unwrap_or(check)),
            None if loaded == 0 => return Err(None),
            None if config.build.is_some() => {
                return Err(Some("the setting `build` has to pass on each".into()));
            }
            None => (Injection::Edits, check),
        };
        let (command, longest) = (command.into(), config.check_timeout.0);
        Ok(Candidate { plan, change, command, injection, longest, has_started: false.into() })
    }

    pub fn compiles(&self) -> bool {
        matches!(self.injection, Injection::Switch(_))
    }

    /// Whether `prove` has got as far as a runner that is ready.
    pub fn has_started(&self) -> bool {
        self.has_started.load(Relaxed)
    }

    /// Starts the runner in a further lab, but only if `prove` has already started one
    /// successfully.
    pub fn start_another(&self, worker: &mut Worker) -> Result<()> {
        match self.launch(&self.injection).filter(|_| self.has_started()) {
            Some(launch) => worker.start_runner(&launch).map(drop),
            None => Ok(()),
        }
    }

    /// Starts the runner, surveys its tests, and checks that it notices a trap. A switched build
    /// that fails is repeated without the breaks that caused its errors. The tests that are `known`
    /// to fail are left out.
    pub fn prove(
        &self,
        worker: &mut Worker,
        known: &[String],
    ) -> Result<Result<WarmTrials, Failure>> {
        let (mut injection, mut unbuilt) = (self.injection.clone(), BTreeMap::new());
        let (launch, name, start) = loop {
            let (Some(launch), began) = (self.launch(&injection), Instant::now()) else {
                let why = Some("no break built behind a switch".into());
                return Ok(Err(Failure { why, was_green: false }));
            };
            let ended = match worker.start_runner(&launch)? {
                Ok(name) => break (launch, name, began.elapsed()),
                Err(ended) => ended,
            };
            let Injection::Switch(switch) = &mut injection else {
                return Ok(Err(match ended.green {
                    true => Failure { why: None, was_green: true },
                    false => red("the test runner could not be kept warm", &ended),
                }));
            };
            let blamed = switch.leave_out_failures(&ended.output()?);
            if blamed.is_empty() {
                return Ok(Err(red("the build with all breaks behind a switch failed", &ended)));
            }
            let run = Run { summary: "it did not build".into(), ..ended.run };
            for (index, _) in blamed.into_iter().filter(|&(_, is_certain)| is_certain) {
                unbuilt.insert(index, WarmResult::Settled(Outcome::Unviable, run.clone().into()));
            }
        };
        self.has_started.store(true, Relaxed);
        let (green, survey, flake) = match self.survey(worker, &launch, &injection, known)? {
            Ok(surveyed) => surveyed,
            Err(failure) => return Ok(Err(failure)),
        };
        let all = Vec::from_iter(0..survey.tests.len());
        let overhead = (green.run.millis as f64 - survey.millis(&all)).max(0.0);
        let cases = changed_cases(self.change);
        let mut selector = TestSelector::new(&survey, &launch.changeable, &cases, overhead);
        selector.distrusted = survey.named(known);
        let markers = match &injection {
            Injection::Edits => self.plan.markers(),
            Injection::Switch(it) => {
                (0..self.plan.items.len()).map(|nth| it.marker_of(nth)).collect()
            }
        };
        let build_bounds = OnceLock::new();
        let runner =
            WarmRunner { name, launch, injection, green, survey, start, flake, build_bounds };
        let warm = WarmTrials::new(runner, selector, markers, unbuilt);
        if self.notices_a_trap(worker, &warm)? {
            return Ok(Ok(warm));
        }
        let why = format!("{} missed a break that must fail", warm.runner.method());
        Ok(Err(Failure { why: Some(why), was_green: true }))
    }

    fn launch(&self, injection: &Injection) -> Option<Launch> {
        let broken = self.plan.items.iter().flat_map(|it| it.broken.paths());
        let mut changeable = BTreeSet::from_iter(broken.map(str::to_owned));
        changeable.extend(self.change.all_files().map(|pair| pair.path.clone()));
        let (script, files) = match injection {
            Injection::Edits => (self.command.clone(), Vec::new()),
            Injection::Switch(switch) => (switch.script(&self.command)?, switch.files()),
        };
        let texts = files.into_iter().map(|(path, text)| (path, Some(text))).collect();
        Some(Launch { script, texts, changeable, bounds: None })
    }

    /// Runs all the tests with coverage markers. A test that fails only with the markers reads the
    /// source's text, and is left to the real check.
    fn survey(
        &self,
        worker: &mut Worker,
        launch: &Launch,
        injection: &Injection,
        known: &[String],
    ) -> Result<Result<Surveyed, Failure>> {
        let marked = match injection {
            Injection::Edits => Input::Texts(self.plan.marked(&worker.results_folder())),
            Injection::Switch(_) => Input::Unbroken,
        };
        let mut run = |input: &Input, tests: Option<Vec<Selected>>| {
            let spec = JobSpec { mode: Mode::Survey, ..JobSpec::new(input, tests, self.longest) };
            worker.ask(launch, "the tests, in a warm runner", spec)
        };
        let Some(JobResult { mut checked, events }) = run(&marked, None)? else {
            let why = Some("the warm runner could not run the unbroken tests".into());
            return Ok(Err(Failure { why, was_green: false }));
        };
        let (mut survey, mut flake) = (Survey::of(&events), None);
        if !checked.green {
            let is_partly_green = checked.stop.is_none()
                && checked.results.unloadable.is_empty()
                && !survey.tests.is_empty()
                && !survey.failed.is_empty();
            let failed = survey.failed_besides(known);
            let mut pass = |input| -> Result<bool> {
                Ok(run(input, Some(failed.clone()))?.is_some_and(|it| it.checked.green))
            };
            if !is_partly_green || !failed.is_empty() && !pass(&Input::Unbroken)? {
                return Ok(Err(red("the unbroken tests are red in a warm runner", &checked)));
            }
            // They may need the other tests to fail, so only a second survey can show a flake.
            if !failed.is_empty()
                && pass(&marked)?
                && let Some(second) = run(&marked, None)?.filter(|it| it.checked.stop.is_none())
                && Survey::of(&second.events).failed_besides(known).is_empty()
            {
                survey = Survey::of(&second.events);
                flake = Some(std::mem::replace(&mut checked, second.checked));
            }
            checked.green = true;
        }
        checked.run.command.clone_from(&self.command);
        Ok(Ok((checked, survey, flake)))
    }

    fn notices_a_trap(&self, worker: &mut Worker, warm: &WarmTrials) -> Result<bool> {
        let broken = |index: usize| &self.plan.items[index].broken;
        let reached = self.plan.traps().filter(|&it| warm.is_reached(it));
        let mut inputs: Vec<(Option<usize>, Input)> =
            reached.filter_map(|it| Some((Some(it), warm.runner.input(it, broken(it))?))).collect();
        inputs.truncate(MOST_TRAPS);
        match &warm.runner.injection {
            // No test enters the switched code, so the runner has nothing to judge.
            Injection::Switch(_) if warm.runner.survey.reach.is_empty() => return Ok(true),
            Injection::Switch(_) => {}
            Injection::Edits => {
                inputs.push((None, Input::Texts(self.files_that_fail_as_they_load())))
            }
        }
        for (index, input) in inputs {
            let tests = warm.selections(index, Margin::Short);
            let first =
                warm.runner.first_failure(worker, "a break that must fail", &input, tests)?;
            if first.is_some_and(|(tried, _)| !tried.checked.green) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn files_that_fail_as_they_load(&self) -> Texts {
        let paths = self.plan.items.iter().flat_map(|it| Break::paths(&it.broken));
        let trap = |path: &str| {
            let table = &Language::of(path, "").filter(|it| it.table.marker.is_some())?.table;
            Some((path.to_owned(), Some(table.trap.clone()?)))
        };
        BTreeSet::from_iter(paths).into_iter().filter_map(trap).collect()
    }
}

fn red(what: &str, run: &Checked) -> Failure {
    tracing::debug!("{what}; see {}", run.log.display());
    let why = match run.run.failing.is_empty() {
        true => what.into(),
        false => format!("{what} ({})", run.run.failing_in_words()),
    };
    Failure { why: Some(why), was_green: false }
}
