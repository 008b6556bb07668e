//! x

use super::runs::checked::Checked;
use crate::board::{
    account::Account,
    evidence::{Evidence, Trial},
    ids::Name,
};

#[derive(Debug)]
pub struct Report {
    /// The first run, on the unbroken commit.
    pub baseline: Checked,
    pub ending: Ending,
    pub trials: Vec<Trial>,
    pub untried: u32,
    /// `None` unless the whole change was looked at.
    pub lines: Option<Account>,
    pub caveats: Vec<String>,
    pub method: Option<String>,
}

impl Report {
    pub(super) fn without_trials(baseline: Checked, ending: Ending) -> Report {
        Report {
            baseline,
            ending,
            trials: Vec::new(),
            untried: 0,
            lines: None,
            caveats: Vec::new(),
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

#[derive(Clone, Debug, PartialEq)]
pub enum Ending {
    Complete,
    /// The unbroken commit is red.
    Red,
    /// So is its base.
    BaseRed,
    /// The check is flaky; this says how it showed.
    Inconclusive(String),
}

impl Ending {
    pub(super) fn red_later() -> Ending {
        Ending::Inconclusive("the unbroken commit was green at first and red later".into())
    }
}
