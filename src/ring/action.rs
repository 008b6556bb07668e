//! The words with which `next` names a job. Scripted agents branch on them.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[derive(strum::Display, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case", const_into_str)]
pub enum Action {
    Read,
    Vote,
    Rework,
    Work,
    Claim,
    Verify,
    Judge,
    Merge,
    Plan,
    /// There is nothing to do for now.
    Idle,
    /// The goal is met, and there is nothing left to wait for.
    Done,
}

impl Action {
    /// Whether there is something to do.
    pub fn is_job(self) -> bool {
        !matches!(self, Action::Idle | Action::Done)
    }
}
