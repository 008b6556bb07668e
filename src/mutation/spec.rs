//! What a caller asks of an experiment: the change, the check, and how much of the verification to
//! do.

use super::{breaks::Break, change::Change};
use crate::board::{card::TaskKind, evidence::Trial, ids::TaskId};

/// The input of [`run`](super::experiment::run).
pub struct ExperimentSpec<'a> {
    pub change: &'a Change,
    /// The shell command that runs the tests.
    pub check: &'a str,
    pub kind: TaskKind,
    pub extent: Extent,
    /// Breaks that a person or an agent wrote.
    pub supplied: Vec<Break>,
    /// Whether `quick_check` may be used.
    pub quick: bool,
    /// The trials of an earlier run on this commit. Their breaks are not tried again.
    pub recorded: &'a [Trial],
    /// Set it to let the experiment reuse what this session found on the task's earlier commits.
    pub task: Option<TaskId>,
    /// Forbids warm runners, as `--cold` does.
    pub is_cold: bool,
    /// The tests that have flaked before. A failure of one is repeated more often before it counts,
    /// and is never excused for being listed here.
    pub flaked_before: &'a [String],
}

/// How much of a verification to do.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Extent {
    /// Only the control break of `submit`: the supplied breaks, or else the whole revert, each run
    /// once. If there is a quick check, it also replaces the run on the unbroken commit.
    Control,
    /// Tries only the supplied breaks. The rest of the account comes from the recorded trials.
    Supplied,
    /// Tries every planned break, and compares the tests with the base's.
    Whole,
}

impl<'a> ExperimentSpec<'a> {
    /// A whole verification, with nothing supplied or recorded.
    pub fn whole(change: &'a Change, check: &'a str, kind: TaskKind) -> ExperimentSpec<'a> {
        let (extent, supplied) = (Extent::Whole, Vec::new());
        ExperimentSpec {
            change,
            check,
            kind,
            extent,
            supplied,
            quick: true,
            recorded: &[],
            task: None,
            is_cold: false,
            flaked_before: &[],
        }
    }

    /// Whether the tests are compared with the base's. A resumed verification has those findings
    /// among its recorded trials already.
    pub(super) fn compares_tests(&self) -> bool {
        self.extent == Extent::Whole && self.recorded.is_empty() && self.kind != TaskKind::Docs
    }
}
