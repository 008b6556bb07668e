//! Which tests to try a break with, and in which order.

use super::survey::Survey;
use crate::process::threads::locked;
use std::{
    cmp::Reverse,
    collections::{BTreeSet, HashMap},
    sync::Mutex,
};

/// The first job of a break has tests of one file, for at most this long. Most catches come there,
/// and most endless loops, which then cost a short time-out.
const FIRST_JOB_MILLIS: f64 = 300.0;
/// Where reach cannot tell which tests matter, quick ones are added to the likely, for this long.
const OTHER_TESTS_MILLIS: f64 = 1000.0;

pub(super) struct TestSelector {
    /// For each test: 0 if the change adds or edits it, 1 if it is in a changed file, or else 2.
    closeness: Vec<u8>,
    /// What a test costs beyond its own time, for loading its file.
    overhead: f64,
    /// The tests that have failed under a survivor of the others. Every later break meets them.
    pub suspects: BTreeSet<usize>,
    /// The tests whose failures prove nothing.
    pub distrusted: BTreeSet<usize>,
    /// How often each test has caught a break: in all, and at one marker.
    catches: Mutex<HashMap<(usize, Option<usize>), u32>>,
}

/// What is known of the code that a break is in.
pub(super) enum Place<'a> {
    /// These tests run it, and no other is known to.
    RunBy(&'a BTreeSet<usize>),
    /// Any test may depend on it. These run other changed code.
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
            catches: Mutex::default(),
        }
    }

    pub fn note_catch(&self, test: usize, marker: Option<usize>) {
        for key in BTreeSet::from([(test, None), (test, marker)]) {
            *locked(&self.catches).entry(key).or_default() += 1;
        }
    }

    /// The tests of each job, none of them empty. `earlier` caught this break on an earlier commit.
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
        let catches = locked(&self.catches);
        tests.sort_by_cached_key(|&test| {
            let count = |marker| Reverse(catches.get(&(test, marker)).copied());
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
        drop(catches);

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

    /// As many as fit in the time for them, and those that are `near` before any other.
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
