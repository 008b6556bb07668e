//! What a verification saw: the runs, the breaks and their outcomes.

use super::ids::BreakId;
use crate::word_enum;
use serde::{Deserialize, Serialize};

word_enum! {
    /// Where a break came from. The last two are findings about the tests themselves.
    BreakKind {
        Executor = "executor",
        Observer = "observer",
        Revert = "revert",
        Hunk = "hunk",
        Mutant = "mutant",
        WeakenedTest = "weakened-test",
        Runner = "runner",
    }
}

word_enum! {
    Outcome {
        /// It built, tests ran, and the check went red.
        Caught = "caught",
        /// The check stayed green. A finding about the tests has this rank too.
        Survived = "survived",
        /// It did not parse or build, which proves nothing.
        Unviable = "unviable",
        /// It proves nothing and blocks nothing.
        Timeout = "timeout",
    }
}

/// One run of a command. Its full log stays in the clone, since it can hold secrets.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Run {
    pub command: String,
    /// `None` if it timed out or died of a signal.
    pub exit: Option<i32>,
    /// The test runner's own closing line.
    pub summary: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub failing: Vec<String>,
    pub millis: u64,
    /// Of the output; it also names the log file.
    pub sha256: String,
}

/// One break, and what the check made of it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Trial {
    pub id: BreakId,
    pub kind: BreakKind,
    pub file: String,
    /// The first line that the break changes in the submitted file.
    pub line: u32,
    pub outcome: Outcome,
    /// What the break does, in a few words.
    pub what: String,
    /// A unified diff against the submitted commit.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub patch: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub run: Option<Run>,
}
