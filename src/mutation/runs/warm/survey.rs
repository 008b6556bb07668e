//! Parses the survey, which is a warm runner's first run of all the tests. It gives the list of
//! tests, their times, and their coverage: which tests reach the marker before each changed block.

use crate::mutation::runners::{
    Status, one_line_name,
    protocol::{Event, Selected},
};
use std::collections::{BTreeSet, HashMap};

#[derive(Default)]
pub(super) struct Survey {
    /// The tests that passed, in the order in which they ran. Other modules identify a test by its
    /// index here.
    pub tests: Vec<Test>,
    pub failed: Vec<Selected>,
    /// The coverage of each marker that was reached.
    pub reach: HashMap<usize, Reach>,
    places: HashMap<Selected, usize>,
}

pub(super) struct Test {
    pub id: Selected,
    /// The name as it is spelled in a run's results.
    pub name: String,
    pub millis: f64,
}

#[derive(Default)]
pub(super) struct Reach {
    pub tests: BTreeSet<usize>,
    /// Whether the marker was reached outside any test, as during an import. Any test may then
    /// depend on that code.
    pub as_code_loads: bool,
}

impl Survey {
    pub fn of(events: &[Event]) -> Survey {
        let mut survey = Survey::default();
        let (mut running, mut reached) = (Vec::new(), Vec::new());
        for event in events {
            match event {
                Event::Began { began, file } => running.push(selected(file, began)),
                Event::Ended { test, file, status, millis } => {
                    let id = selected(file, test);
                    running.retain(|it| *it != id);
                    match status {
                        Status::Passed => survey.add(id, *millis),
                        Status::Failed => survey.failed.push(id),
                        Status::Skipped => {}
                    }
                }
                Event::Reached { reached: marker, by: Some(test), file: Some(file) } => {
                    reached.push((*marker, vec![selected(file, test)]))
                }
                Event::Reached { reached: marker, .. } => reached.push((*marker, running.clone())),
                Event::Unloadable { .. } | Event::Reloaded { .. } => {}
            }
        }
        for (marker, tests) in reached {
            let reach = survey.reach.entry(marker).or_default();
            let known = Vec::from_iter(tests.iter().filter_map(|it| survey.places.get(it)));
            reach.as_code_loads |= known.is_empty();
            reach.tests.extend(known);
        }
        survey
    }

    /// Tests of one name in one file cannot be told apart, and count as one.
    fn add(&mut self, id: Selected, millis: f64) {
        let place = *self.places.entry(id.clone()).or_insert(self.tests.len());
        if place == self.tests.len() {
            let name = one_line_name(id.test.as_deref().unwrap_or_default());
            self.tests.push(Test { id, name, millis: 0.0 });
        }
        self.tests[place].millis += millis;
    }

    /// The surveyed test in which a job failed or was stopped, if there is one.
    pub fn culprit(&self, events: &[Event]) -> Option<usize> {
        let mut running = None;
        for event in events {
            match event {
                Event::Began { began, file } => running = Some(selected(file, began)),
                Event::Ended { test, file, status: Status::Failed, .. } => {
                    if let Some(&place) = self.places.get(&selected(file, test)) {
                        return Some(place);
                    }
                }
                Event::Ended { .. } => running = None,
                _ => {}
            }
        }
        self.places.get(&running?).copied()
    }

    /// The tests that failed, apart from those with these names.
    pub fn failed_besides(&self, known: &[String]) -> Vec<Selected> {
        let name = |id: &Selected| one_line_name(id.test.as_deref().unwrap_or_default());
        self.failed.iter().filter(|id| !known.contains(&name(id))).cloned().collect()
    }

    /// The tests that have these names.
    pub fn named<'a>(&self, names: impl IntoIterator<Item = &'a String>) -> BTreeSet<usize> {
        let names: BTreeSet<&String> = names.into_iter().collect();
        (0..self.tests.len()).filter(|&it| names.contains(&self.tests[it].name)).collect()
    }

    /// The same, or `None` if no test has one of the names.
    pub fn all_named<'a>(
        &self,
        names: impl IntoIterator<Item = &'a String>,
    ) -> Option<BTreeSet<usize>> {
        let names = BTreeSet::from_iter(names);
        let tests = self.named(names.iter().copied());
        let found = BTreeSet::from_iter(tests.iter().map(|&it| &self.tests[it].name));
        (found.len() == names.len()).then_some(tests)
    }

    /// Converts test indices into a job's selection. `None` if the runner cannot select tests, and
    /// always runs them all.
    pub fn selection(&self, tests: &[usize]) -> Option<Vec<Selected>> {
        let ids = tests.iter().map(|&it| self.tests[it].id.clone());
        (!self.tests.is_empty()).then(|| ids.collect())
    }

    pub fn millis(&self, tests: &[usize]) -> f64 {
        tests.iter().map(|&it| self.tests[it].millis).sum()
    }
}

fn selected(file: &str, test: &str) -> Selected {
    Selected { file: file.into(), test: Some(test.into()) }
}
