//! What `publish` reports.

use crate::{board::ids::TaskId, ops::target::Target};
use serde::Serialize;

#[derive(Debug, Serialize)]
pub struct Publication {
    pub remote: String,
    pub requests: Vec<RequestRow>,
    pub heard: Vec<Heard>,
    pub target: Target,
}

#[derive(Debug, Serialize)]
pub struct RequestRow {
    pub branch: String,
    /// This and `url` are `None` if no pull request could be opened.
    pub number: Option<u64>,
    pub url: Option<String>,
    pub tasks: Vec<TaskId>,
    pub outcome: Outcome,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Outcome {
    Opened,
    Updated,
    Unchanged,
    Merged,
    /// Someone has closed it, and it is in the owner's queue.
    Closed,
    /// It had nothing left to merge, so `publish` closed it.
    Withdrawn,
    /// Someone else has pushed to its branch, which is left as it is.
    Diverged,
    /// It is stacked on one that is closed or has diverged.
    Waiting,
}

/// A request for changes that was new.
#[derive(Debug, Serialize)]
pub struct Heard {
    pub number: u64,
    pub by: String,
    /// The tasks that got its comments. There are none if its author has no write access.
    pub tasks: Vec<TaskId>,
}
