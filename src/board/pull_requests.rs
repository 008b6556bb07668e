//! The board's record of the pull requests that `publish` has opened, and that are not settled.
//!
//! An operation's `recognise` lets the receiver of a commit replay it; see `board::operation`.

use super::{
    Board,
    actor::{Actor, Power},
    difference::Difference,
    ids::{Oid, TaskId},
    journal::Verb,
    operation::{ANY_WORDS, Operation, Replay},
};
use anyhow::Result;
use serde::{Deserialize, Serialize};
use std::{
    collections::{BTreeMap, BTreeSet},
    rc::Rc,
};

const FILE: &str = "pull-requests.yaml";

/// What one pull request holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[derive(strum::Display, strum::EnumString, strum::VariantArray, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
pub enum Grouping {
    /// All the landed work that the host lacks.
    #[default]
    Night,
    Task,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct PullRequests {
    pub per: Grouping,
    /// By the name of the branch on the remote.
    pub branches: BTreeMap<String, Published>,
}

/// A branch that `publish` has pushed, or was about to push.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Published {
    /// The number of its pull request, once that is open.
    pub number: Option<u64>,
    /// The commits at which `publish` may have left the branch. Any other is someone else's work.
    pub tips: Vec<Oid>,
    pub tasks: Vec<TaskId>,
    /// The landed commits whose changes it holds.
    pub commits: Vec<Oid>,
    /// A digest of the title and text that `publish` last gave it.
    pub text: String,
    /// The ids of the requests for changes that are on the board already.
    pub heard: BTreeSet<String>,
    /// The item in the owner's queue, if it was closed without a merge.
    pub closed: Option<u32>,
}

pub fn of(board: &Board) -> Result<Rc<PullRequests>> {
    board.get_or_default(FILE)
}

/// Replaces the record. Only the owner writes it, and from one clone.
#[derive(Clone)]
pub struct RecordPullRequests<'a> {
    pub record: &'a PullRequests,
    /// What has changed, for the journal.
    pub what: &'a str,
}

impl Operation for RecordPullRequests<'_> {
    type Output = ();

    fn apply(self, board: &mut Board, actor: Actor) -> Result<()> {
        let RecordPullRequests { record, what } = self;
        actor.require(board, Power::Own, "publish")?;
        if *of(board)? != *record {
            board.records_mut().put(FILE, record.clone());
            board.log(Verb::Request, None, what);
        }
        Ok(())
    }

    fn recognise(diff: &Difference, replay: &mut Replay) -> Result<()> {
        let record = &*of(diff.new)?;
        if *of(diff.old)? != *record {
            replay.attempt("publish", RecordPullRequests { record, what: ANY_WORDS });
        }
        Ok(())
    }
}
