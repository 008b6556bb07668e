//! The messages between artel and a warm runner: a test runner that stays alive in a lab (a scratch
//! worktree for tests), and runs tests on request. `docs/architecture.md` says which files carry
//! them.
//!
//! Each is JSON on one line. Paths are relative to the lab.

use super::Status;
use serde::{Deserialize, Serialize};

/// A request to run tests. The result must be that of a fresh run on the files as they now are.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Job {
    /// The files that differ from the commit. Those of the last job have been put back.
    pub changed: Vec<String>,
    /// The tests to run, the likeliest to fail first, or `None` for all. A runner may run more, and
    /// ignores unknown names.
    pub tests: Option<Vec<Selected>>,
    pub mode: Mode,
    /// In a build with all breaks behind a switch, the one to turn on.
    pub switch: Option<usize>,
    /// Forbids the runner to patch code that it has loaded. See [`Event::Reloaded`].
    #[serde(default)]
    pub reload: bool,
    /// The time limit.
    pub millis: u64,
}

/// A test, or a whole file of tests, that a job asks for.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Selected {
    /// What the runner needs to find the test: its file, or its test program.
    pub file: String,
    /// `None` for all that the file has.
    pub test: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    /// Runs each test, and reports the markers that it reaches.
    Survey,
    /// Stops at the first test that fails.
    FirstFailure,
    /// Runs no test, and reports each as passed.
    List,
}

/// What a runner sends when it has started, and after each job.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reply {
    /// The first line, with the runner's name.
    Ready(String),
    Exit(i32),
    TimedOut,
    /// The runner cannot do this job reliably.
    Declined,
}

/// What a runner reports during a job. A test has the name that a run of the check gives it.
#[derive(Debug, Deserialize)]
#[serde(untagged)]
pub enum Event {
    /// A coverage marker was reached, by the test `by` or else by the tests that have begun and not
    /// ended. If there are none, it was reached while code was loading.
    Reached {
        reached: usize,
        by: Option<String>,
        file: Option<String>,
    },
    Began {
        began: String,
        file: String,
    },
    Ended {
        test: String,
        file: String,
        status: Status,
        #[serde(default)]
        millis: f64,
    },
    Unloadable {
        unloadable: String,
    },
    /// The runner has reloaded the code, although it usually patches loaded code. A test may fail
    /// for that reason alone, so its control run must reload too.
    Reloaded {
        reloaded: bool,
    },
}

impl Event {
    pub fn all_in(text: &str) -> Vec<Event> {
        text.lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
    }
}
