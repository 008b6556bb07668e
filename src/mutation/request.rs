//! x

use super::{breaks::Break, change::Change};
use crate::board::{card::TaskKind, evidence::Trial, ids::TaskId};

pub struct Request<'a> {
    pub change: &'a Change,
    pub check: &'a str,
    pub kind: TaskKind,
    pub extent: Extent,
    pub supplied: Vec<Break>,
    /// Whether `quick_check` may be used.
    pub quick: bool,
    /// What an earlier run on this commit found. It is not tried again.
    pub recorded: &'a [Trial],
    /// The task, if what this session found on its earlier commits may be used.
    pub task: Option<TaskId>,
    /// Whether each break must have a run of the check, where a warm runner could serve.
    pub is_cold: bool,
}

/// How much of a verification to do.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Extent {
    /// A submission's control: the supplied breaks, or else the whole revert, each run once. The quick
    /// check stands in for the first run too.
    Control,
    /// Only the supplied breaks are new. The rest of the account comes from what is recorded.
    Supplied,
    Whole,
}

impl<'a> Request<'a> {
    pub fn whole(change: &'a Change, check: &'a str, kind: TaskKind) -> Request<'a> {
        let (extent, supplied) = (Extent::Whole, Vec::new());
        Request {
            change,
            check,
            kind,
            extent,
            supplied,
            quick: true,
            recorded: &[],
            task: None,
            is_cold: false,
        }
    }

    /// Whether the tests are compared with the base's. A run that goes on from another has that done.
    pub(super) fn compares_tests(&self) -> bool {
        self.extent == Extent::Whole && self.recorded.is_empty() && self.kind != TaskKind::Docs
    }
}
