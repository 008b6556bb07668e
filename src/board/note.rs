//! The format of an evidence note: the git note that records what was run on a commit. A note is a
//! stream of YAML documents, one for each step, that a person can read with `git notes show`.

use super::{
    account::Account,
    evidence::{Run, Trial, Waiver},
    ids::{BreakId, Name, Oid, TaskId},
};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[derive(strum::Display, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case", const_into_str)]
pub enum Step {
    Submit,
    Verify,
    Waive,
    Reject,
    Merge,
    Undo,
}

/// One document of a note.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Note {
    pub step: Step,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tasks: Vec<TaskId>,
    /// What came of it, in a line.
    pub result: String,
    pub by: Name,
    pub at: Timestamp,
    pub commit: Oid,
    pub tree: Oid,
    pub base: Oid,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub guards: Option<String>,
    /// The runs on the unbroken commit.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub checks: Vec<Run>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub breaks: Vec<Trial>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub untried: Option<u32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lines: Option<Account>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub caveats: Vec<String>,
    /// Breaks that this observer had supplied, and takes back.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub withdrawn: Vec<BreakId>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub waivers: Vec<Waiver>,
    /// For each task of a merge, the commit at which the target has its change.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub landed_as: BTreeMap<TaskId, Oid>,
}
