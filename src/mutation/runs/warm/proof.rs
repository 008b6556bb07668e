//! Starts a warm runner, and has it prove itself: a green run, and a break that must fail.

use super::{
    super::{
        checked::{Checked, Margin},
        station::Station,
    },
    Earlier, Finding, Means, Warm,
    choice::Chooser,
    job::{Input, Order, Tried},
    survey::Survey,
};
use crate::{
    board::{
        config::Config,
        evidence::{Outcome, Run},
        ids::listed,
    },
    mutation::{
        breaks::Break,
        change::Change,
        findings::changed_cases,
        languages::Language,
        plan::Agenda,
        runners::protocol::{Mode, Selected},
        switch::Switch,
    },
    worktree::warm::{Launch, Texts},
};
use anyhow::Result;
use std::{
    collections::{BTreeMap, BTreeSet},
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    time::{Duration, Instant},
};

/// A trap's error may be swallowed by the code around it, so several are tried.
const MOST_TRAPS: usize = 3;

/// A warm runner that may serve this change.
pub(in crate::mutation) struct Candidate<'a> {
    agenda: &'a Agenda,
    change: &'a Change,
    command: String,
    means: Means,
    longest: Duration,
    has_started: AtomicBool,
}

/// Why no warm runner serves.
pub(in crate::mutation) struct Failure {
    /// `None` if the check has no runner that could.
    pub why: Option<String>,
    /// Whether the unbroken tests passed in the attempt.
    pub was_green: bool,
}

impl<'a> Candidate<'a> {
    /// `quick` is the quick check, if there is one. The error says why none may, if that is worth saying.
    pub fn of(
        agenda: &'a Agenda,
        change: &'a Change,
        config: &Config,
        check: &str,
        quick: Option<&str>,
    ) -> Result<Candidate<'a>, Option<String>> {
        let breaks = Vec::from_iter(agenda.items.iter().map(|it| &it.broken).enumerate());
        let has_markers = |path| Language::of(path, "").is_some_and(|it| it.table.marker.is_some());
        let markers = agenda.markers();
        let is_loaded = |(index, broken): &&(usize, &'a Break)| {
            markers[*index].is_some() || broken.paths().any(has_markers)
        };
        let loaded = breaks.iter().filter(is_loaded).count();
        let switch = Switch::of(&breaks).filter(|switch| {
            breaks.iter().filter(|it| switch.has(it.0)).count() > loaded
                && switch.script(quick.unwrap_or(check)).is_some()
        });
        let (means, command) = match switch {
            Some(switch) => (Means::Switch(switch), quick.unwrap_or(check)),
            None if loaded == 0 => return Err(None),
            None if config.build.is_some() => {
                return Err(Some("the setting `build` has to pass on each".into()));
            }
            None => (Means::Edits, check),
        };
        let (command, longest) = (command.into(), config.check_timeout.0);
        Ok(Candidate { agenda, change, command, means, longest, has_started: false.into() })
    }

    pub fn compiles(&self) -> bool {
        matches!(self.means, Means::Switch(_))
    }

    /// Starts the runner in another lab, if the one that is being proved has turned out to be there.
    pub fn start_another(&self, station: &mut Station) -> Result<()> {
        match self.launch(&self.means).filter(|_| self.has_started.load(Relaxed)) {
            Some(launch) => station.start_runner(&launch).map(drop),
            None => Ok(()),
        }
    }

    pub fn prove(&self, station: &mut Station) -> Result<Result<Warm, Failure>> {
        let (mut means, mut unbuilt) = (self.means.clone(), BTreeMap::new());
        let (launch, name, start) = loop {
            let (Some(launch), began) = (self.launch(&means), Instant::now()) else {
                let why = Some("no break built behind a switch".into());
                return Ok(Err(Failure { why, was_green: false }));
            };
            let ended = match station.start_runner(&launch)? {
                Ok(name) => break (launch, name, began.elapsed()),
                Err(ended) => ended,
            };
            let Means::Switch(switch) = &mut means else {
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
                unbuilt.insert(index, Finding::Settled(Outcome::Unviable, run.clone()));
            }
        };
        self.has_started.store(true, Relaxed);
        let (green, survey, is_shaky) = match self.survey(station, &launch, &means)? {
            Ok(surveyed) => surveyed,
            Err(failure) => return Ok(Err(failure)),
        };
        let all = Vec::from_iter(0..survey.tests.len());
        let overhead = (green.run.millis as f64 - survey.millis(&all)).max(0.0);
        let cases = changed_cases(self.change);
        let chooser = Chooser::new(&survey, &launch.changeable, &cases, overhead);
        let markers = match &means {
            Means::Edits => self.agenda.markers(),
            Means::Switch(it) => {
                (0..self.agenda.items.len()).map(|nth| it.marker_of(nth)).collect()
            }
        };
        let warm = Warm {
            reaching: survey.reach.values().flat_map(|it| &it.tests).copied().collect(),
            name,
            launch,
            means,
            green,
            survey,
            chooser,
            markers,
            start,
            is_shaky,
            misses_reach: false,
            findings: unbuilt,
            slow: BTreeSet::new(),
            earlier: Earlier::default(),
        };
        if self.notices_a_trap(station, &warm)? {
            return Ok(Ok(warm));
        }
        let why = format!("{} missed a break that must fail", warm.method());
        Ok(Err(Failure { why: Some(why), was_green: true }))
    }

    fn launch(&self, means: &Means) -> Option<Launch> {
        let broken = self.agenda.items.iter().flat_map(|it| it.broken.paths());
        let mut changeable = BTreeSet::from_iter(broken.map(str::to_owned));
        changeable.extend(self.change.all_files().map(|pair| pair.path.clone()));
        Some(match means {
            Means::Edits => {
                Launch { script: self.command.clone(), texts: Texts::new(), changeable }
            }
            Means::Switch(switch) => Launch {
                script: switch.script(&self.command)?,
                texts: switch.files().into_iter().map(|(path, text)| (path, Some(text))).collect(),
                changeable,
            },
        })
    }

    /// Runs all the tests, with markers. One that fails only under those reads the source's text,
    /// and is left to the real check. The flag says that one failed for no lasting reason.
    fn survey(
        &self,
        station: &mut Station,
        launch: &Launch,
        means: &Means,
    ) -> Result<Result<(Checked, Survey, bool), Failure>> {
        let marked = match means {
            Means::Edits => Input::Texts(self.agenda.marked(&station.results_folder())),
            Means::Switch(_) => Input::Unbroken,
        };
        let mut run = |input: &Input, tests: Option<Vec<Selected>>| {
            let order = Order { mode: Mode::Survey, ..Order::new(input, tests, self.longest) };
            station.ask(launch, "the tests, in a warm runner", order)
        };
        let Some(Tried { mut checked, events }) = run(&marked, None)? else {
            let why = Some("the warm runner could not run the unbroken tests".into());
            return Ok(Err(Failure { why, was_green: false }));
        };
        let (survey, mut is_shaky) = (Survey::of(&events), false);
        if !checked.green {
            let is_partly_green = checked.stop.is_none()
                && checked.results.unloadable.is_empty()
                && !survey.tests.is_empty()
                && !survey.failed.is_empty();
            let mut pass = |input| -> Result<bool> {
                Ok(run(input, Some(survey.failed.clone()))?.is_some_and(|it| it.checked.green))
            };
            if !is_partly_green || !pass(&Input::Unbroken)? {
                return Ok(Err(red("the unbroken tests are red in a warm runner", &checked)));
            }
            is_shaky = pass(&marked)?;
            checked.green = true;
        }
        checked.run.command.clone_from(&self.command);
        Ok(Ok((checked, survey, is_shaky)))
    }

    fn notices_a_trap(&self, station: &mut Station, warm: &Warm) -> Result<bool> {
        let broken = |index: usize| &self.agenda.items[index].broken;
        let reached = self.agenda.traps().filter(|&it| warm.is_reached(it));
        let mut inputs: Vec<(Option<usize>, Input)> =
            reached.filter_map(|it| Some((Some(it), warm.input(it, broken(it))?))).collect();
        inputs.truncate(MOST_TRAPS);
        match &warm.means {
            // No test enters the switched code, so the runner has nothing to judge.
            Means::Switch(_) if warm.survey.reach.is_empty() => return Ok(true),
            Means::Switch(_) => {}
            Means::Edits => inputs.push((None, Input::Texts(self.files_that_fail_as_they_load()))),
        }
        for (index, input) in inputs {
            let first = warm.first_failure(
                station,
                "a break that must fail",
                index,
                &input,
                Margin::Short,
            )?;
            if first.is_some_and(|(tried, _)| !tried.checked.green) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn files_that_fail_as_they_load(&self) -> Texts {
        let paths = self.agenda.items.iter().flat_map(|it| Break::paths(&it.broken));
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
        false => format!("{what} ({})", listed(&run.run.failing)),
    };
    Failure { why: Some(why), was_green: false }
}
