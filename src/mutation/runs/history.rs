//! Remembers the outcomes on a task's previous commit, and decides which still hold after rework.
//!
//! Any change to code can change any outcome, so then the old catches only say which tests to try
//! first. If only tests have changed, most outcomes hold.

use super::checked::Checked;
use crate::{
    board::{
        evidence::{Outcome, Run, Trial},
        ids::{BreakId, Oid, TaskId, sha256},
    },
    mutation::{
        change::Change,
        edit::Pair,
        findings::{has_cases, only_gains_cases},
        syntax::without_inline_tests,
    },
    process::checksummed,
    worktree::pool::Pool,
};
use serde::{Deserialize, Serialize};
use std::{
    collections::{BTreeMap, HashMap},
    path::PathBuf,
};

/// The cache file of one session and task, in this clone. No other session reads it.
pub(in crate::mutation) struct History<'a> {
    pool: &'a Pool,
    file: PathBuf,
}

/// How many tests of each name passed.
type Passed = BTreeMap<String, u64>;

#[derive(Serialize, Deserialize)]
struct Record {
    commit: Oid,
    passed: Passed,
    trials: Vec<Trial>,
}

/// What carries over from the previous commit to the new one.
#[derive(Default)]
pub(in crate::mutation) struct Carried {
    /// The trials whose outcomes still hold.
    pub trials: Vec<Trial>,
    /// For breaks that must be tried again, the tests that caught them before.
    pub catchers: HashMap<BreakId, Vec<String>>,
    /// The runs of survivors that only `new_tests` can catch.
    pub survivors: HashMap<BreakId, Run>,
    /// The names of the tests that the rework has added.
    pub new_tests: Vec<String>,
}

impl<'a> History<'a> {
    pub fn of(pool: &'a Pool, task: TaskId, check: &str) -> History<'a> {
        let config = &pool.config;
        let settings = (&config.build, &config.setup, &config.copy, &config.check_timeout);
        let key = format!("{:?}", (&pool.session, task, check, settings));
        History { pool, file: pool.state.join("cache/outcomes").join(sha256(key)) }
    }

    /// Saves the trials of `commit`, whose green run is `full`. Errors are ignored, since this is
    /// only a cache.
    pub fn keep(&self, commit: &Oid, full: &Checked, trials: Vec<Trial>) {
        let record = Record { commit: commit.clone(), passed: passed(full), trials };
        serde_json::to_string(&record).map(|json| checksummed::write(&self.file, &json).ok()).ok();
    }

    /// What still holds for `change`, whose green run is `full`. `None` if nothing was saved, or if
    /// no file has changed: whoever verifies the same files again wants a second opinion.
    pub fn carry_to(&self, change: &Change, full: &Checked) -> Option<Carried> {
        let Record { commit, passed: before, trials } =
            serde_json::from_str(&checksummed::read(&self.file)?).ok()?;
        let changed = self.pool.git.changed(&commit, &change.commit).ok()?;
        let (count, now) = (changed.len(), passed(full));
        let pairs = Pair::load(&self.pool.git, changed).ok().filter(|it| !it.is_empty())?;
        let holds_only_tests = |pair: &Pair| {
            let [old, new] = [pair.old_text(), pair.new_text()].map(|it| it.map(|text| &**text));
            match change.paths.tests.covers(&pair.path) {
                true => new.is_some_and(has_cases) && old.is_none_or(has_cases),
                false => old.zip(new).is_some_and(|(old, new)| {
                    without_inline_tests(&pair.path, old) == without_inline_tests(&pair.path, new)
                }),
            }
        };
        let is_same_code = pairs.len() == count && pairs.iter().all(holds_only_tests);
        let has_same_tests =
            is_same_code && gained(&now, &before).is_empty() && pairs.iter().all(only_gains_cases);
        // Whether a test still passes and lies in an unchanged file. That is known only with
        // runners that put the file into the test's name.
        let is_untouched = |name: &String| {
            let file = name.split_once("::").or(name.split_once(" > ")).map(|it| it.0);
            let is_elsewhere = |file: &str| {
                change.paths.tests.covers(file) && pairs.iter().all(|it| !it.path.ends_with(file))
            };
            is_same_code && now.contains_key(name) && file.is_some_and(is_elsewhere)
        };
        let new_tests = gained(&before, &now);
        let mut carried = Carried { new_tests, ..Carried::default() };
        for trial in trials {
            let Some(run) = trial.run.clone() else { continue };
            match trial.outcome {
                Outcome::Survived if has_same_tests && !carried.new_tests.is_empty() => {
                    carried.survivors.insert(trial.id, run);
                }
                Outcome::Survived => {}
                _ if has_same_tests => carried.trials.push(trial),
                Outcome::Caught if run.failing.iter().any(is_untouched) => {
                    carried.trials.push(trial)
                }
                _ => _ = carried.catchers.insert(trial.id, run.failing),
            }
        }
        Some(carried)
    }
}

fn passed(run: &Checked) -> Passed {
    let counts = run.results.tests.iter().map(|(name, counts)| (name.clone(), counts.passed));
    counts.filter(|it| it.1 > 0).collect()
}

/// The names of the tests that pass more often in `to` than in `from`.
fn gained(from: &Passed, to: &Passed) -> Vec<String> {
    to.iter().filter(|(name, count)| from.get(*name) < Some(count)).map(|it| it.0.clone()).collect()
}
