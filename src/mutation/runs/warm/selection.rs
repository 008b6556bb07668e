//! Selects the tests to try a break (a deliberate fault) with, and orders them so that the
//! likeliest catch comes first. It uses the survey's coverage and timings, and the catches so far.

use super::survey::Survey;
use std::{
    cmp::Reverse,
    collections::{BTreeSet, HashMap},
};

/// A break's first job has tests of one file, for at most this long. Most catches happen there, and
/// so do most endless loops, which then cost only a short time-out.
const FIRST_JOB_MILLIS: f64 = 300.0;
/// If coverage cannot tell which tests matter, this much time of other quick tests is added to the
/// likely ones.
const OTHER_TESTS_MILLIS: f64 = 1000.0;

pub(super) struct TestSelector {
    /// For each test: 0 if the change adds or edits it, 1 if it is in a changed file, or else 2.
    closeness: Vec<u8>,
    /// What a test costs beyond its own time, for loading its file.
    overhead: f64,
    /// Tests that failed in the full check under breaks that had passed their selected tests. Every
    /// later break is tried with them too.
    pub suspects: BTreeSet<usize>,
    /// Flaky tests, and tests that read the source's text. They are never selected.
    pub distrusted: BTreeSet<usize>,
    /// How many breaks each test has caught: in total under the marker `None`, and at each marker.
    catches: HashMap<(usize, Option<usize>), u32>,
}

/// What the survey's coverage says about the code that a break is in.
pub(super) enum Place<'a> {
    /// These tests run it, and no other is known to.
    RunBy(&'a BTreeSet<usize>),
    /// Any test may depend on the code, as when it runs at import. The set holds the tests that
    /// reach any changed code.
    Anywhere(&'a BTreeSet<usize>),
}

impl TestSelector {
    /// `cases` are the names of the test cases that the change adds or edits.
    pub fn new(survey: &Survey, files: &BTreeSet<String>, cases: &[String], overhead: f64) -> Self {
        let closeness = survey.tests.iter().map(|test| match () {
            _ if cases.iter().any(|case| test.name.contains(case)) => 0,
            _ if files.contains(&test.id.file) => 1,
            _ => 2,
        });
        TestSelector {
            closeness: closeness.collect(),
            overhead: overhead / survey.tests.len().max(1) as f64,
            suspects: BTreeSet::new(),
            distrusted: BTreeSet::new(),
            catches: HashMap::new(),
        }
    }

    pub fn note_catch(&mut self, test: usize, marker: Option<usize>) {
        for key in BTreeSet::from([(test, None), (test, marker)]) {
            *self.catches.entry(key).or_default() += 1;
        }
    }

    /// Selects and orders the tests for a break, as at most two jobs: a short first one, and the
    /// rest. No job is empty. `earlier` are the tests that caught this break on the previous
    /// commit.
    pub fn jobs(
        &self,
        survey: &Survey,
        place: Place,
        marker: Option<usize>,
        earlier: &BTreeSet<usize>,
    ) -> Vec<Vec<usize>> {
        let (Place::RunBy(near) | Place::Anywhere(near)) = place;
        let mut tests = &self.suspects | earlier;
        match place {
            Place::RunBy(_) => tests.extend(near),
            Place::Anywhere(_) => {
                tests.extend((0..survey.tests.len()).filter(|&it| self.closeness[it] < 2));
                tests.extend(self.quickest_others(survey, &tests, near));
            }
        }
        let mut tests = Vec::from_iter(&tests - &self.distrusted);
        tests.sort_by_cached_key(|&test| {
            let count = |marker| Reverse(self.catches.get(&(test, marker)).copied());
            let is_slow = survey.tests[test].millis > FIRST_JOB_MILLIS;
            let is_far = !near.contains(&test);
            (
                !earlier.contains(&test),
                is_slow,
                count(marker),
                count(None),
                self.closeness[test],
                is_far,
            )
        });

        let file = |test: usize| &survey.tests[test].id.file;
        let Some(&best) = tests.first() else { return Vec::new() };
        let mut spent = 0.0;
        let (first, mut rest): (Vec<usize>, Vec<usize>) = tests.iter().partition(|&&test| {
            spent += if file(test) == file(best) { survey.tests[test].millis } else { 0.0 };
            test == best || file(test) == file(best) && spent <= FIRST_JOB_MILLIS
        });
        // A file's tests stay together and in their own order, since they may share a set-up.
        let mut ranks = HashMap::new();
        rest.iter().enumerate().for_each(|(nth, &it)| _ = ranks.entry(file(it)).or_insert(nth));
        rest.sort_by_key(|&test| (ranks[file(test)], test));
        [first, rest].into_iter().filter(|job| !job.is_empty()).collect()
    }

    /// The quickest tests outside `chosen` that fit into `OTHER_TESTS_MILLIS`. Those in `near` come
    /// first.
    fn quickest_others(
        &self,
        survey: &Survey,
        chosen: &BTreeSet<usize>,
        near: &BTreeSet<usize>,
    ) -> Vec<usize> {
        let mut others = Vec::from_iter((0..survey.tests.len()).filter(|it| !chosen.contains(it)));
        others.sort_by_key(|it| (!near.contains(it), (survey.tests[*it].millis * 1000.0) as u64));
        let mut left = OTHER_TESTS_MILLIS;
        others.retain(|&test| {
            let cost = survey.tests[test].millis + self.overhead;
            let fits = cost <= left;
            left -= if fits { cost } else { 0.0 };
            fits
        });
        others
    }

    /// How long these tests should take, with the loading of their files.
    pub fn millis(&self, survey: &Survey, tests: &[usize]) -> f64 {
        let files = BTreeSet::from_iter(tests.iter().map(|&it| &survey.tests[it].id.file));
        let loaded = survey.tests.iter().filter(|it| files.contains(&it.id.file)).count();
        survey.millis(tests) + self.overhead * loaded as f64
    }
}
