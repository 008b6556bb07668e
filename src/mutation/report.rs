//! The result of an experiment, and its conversion into the evidence that is recorded for a task.

use super::runs::checked::Checked;
use crate::board::{
    account::Account,
    evidence::{Breakdown, Evidence, Trial},
    ids::Name,
};

/// What an experiment found.
#[derive(Debug)]
pub struct Report {
    /// The first run, on the unbroken commit.
    pub baseline: Checked,
    pub ending: Ending,
    /// The reported breaks with their outcomes, and the findings about the tests.
    pub trials: Vec<Trial>,
    /// How many breaks were left untried, as when the budget ran out.
    pub untried: u32,
    /// The status of each changed line. `None` after a control break alone, a replay or a red first
    /// run.
    pub lines: Option<Account>,
    /// Remarks that weaken the evidence, such as the names of flaky tests.
    pub caveats: Vec<String>,
    /// How the breaks were run, in words for the user.
    pub method: Option<String>,
}

impl Report {
    pub(super) fn without_trials(baseline: Checked, ending: Ending) -> Report {
        Report {
            caveats: baseline.run.caveats(),
            baseline,
            ending,
            trials: Vec::new(),
            untried: 0,
            lines: None,
            method: None,
        }
    }

    pub fn evidence(&self, by: &Name) -> Evidence {
        let (lines, caveats) = (self.lines.clone(), self.caveats.clone());
        Evidence {
            lines,
            caveats,
            method: self.method.clone(),
            ..Evidence::new(by, &self.baseline.run, &self.trials, self.untried)
        }
    }
}

/// How an experiment ended.
#[derive(Clone, Debug, PartialEq)]
pub enum Ending {
    Complete,
    /// The unbroken commit is red through its own fault. The baseline's failing tests are the cause.
    Red,
    /// The base is too red for anything to be said about the commit.
    BaseRed(Breakdown),
    /// The check turned red for good, on this commit alone and without naming a test. The text says
    /// what was seen.
    Inconclusive(String),
}
