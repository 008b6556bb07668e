//! The ledger: the board's running totals, and the commit that the target branch should be at.

use super::{
    card::State,
    ids::{Name, Oid, TaskId},
};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// What the board has issued and landed so far.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Ledger {
    /// The id of the newest task.
    pub last_id: u32,
    /// How many tasks are in each state.
    pub counts: BTreeMap<State, u32>,
    /// The commit that the target is to be at; `None` until the first merge.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub landed: Option<Oid>,
    /// How much of the landed history had been pushed: the newest commit of it that was on the
    /// remote's target at the last merge. If the remote's target later lacks this commit, it was
    /// rewound. Even a new clone can tell that, since the record is on the board.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pushed: Option<Oid>,
    /// The tips that a `retarget`, a squash or a rebase has replaced, oldest first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub superseded: Vec<Oid>,
    /// The last few tasks that merged, oldest first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub recent: Vec<TaskId>,
    /// The sequences from which `git artel number` issues numbers, by name.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub counters: BTreeMap<Name, Counter>,
}

/// A source of numbers for files that must land in order, such as migrations.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Counter {
    /// The highest number issued.
    pub last: u64,
    /// The unfinished tasks that have a number, by number.
    pub waiting: BTreeMap<u64, TaskId>,
}
