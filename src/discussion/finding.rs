//! A finding: what one audit says about one option. `audit` reads findings from the file that an
//! auditor hands in, and the discussion stores them.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    pub candidates: Vec<usize>,
    pub score: u8,
    /// The ids of the forbidding lines that the option violates. If there is any, the option is
    /// hard-blocked.
    pub blocked_by: Vec<String>,
    pub reasons: Vec<String>,
    pub fixes: Vec<String>,
    pub missing_facts: Vec<String>,
}

impl Finding {
    /// The score and any hard block, as one cell of a table.
    pub fn cell(&self) -> String {
        match self.blocked_by.is_empty() {
            true => self.score.to_string(),
            false => format!("{} BLOCKED ({})", self.score, self.blocked_by.join(", ")),
        }
    }
}
