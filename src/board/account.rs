//! The account of a change: the status of each line of code that the change adds, changes or
//! deletes. A verdict carries one, and an unguarded or unexamined line in it blocks the task.

use super::ids::BreakId;
use serde::{Deserialize, Serialize};
use std::{collections::BTreeMap, ops::Not};
use strum::VariantArray;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[derive(strum::Display, strum::VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum Status {
    /// A break of it was caught, and none survived.
    Guarded,
    /// A break of it survived, or no test runs it.
    Unguarded,
    /// No break of it came to a result.
    Unexamined,
    /// A rule says why it needs no break.
    Exempt,
}

/// One line, or a run of neighbouring lines with the same result.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Line {
    pub file: String,
    pub line: u32,
    /// The last of several lines.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub through: Option<u32>,
    /// The line is gone, and its number is the one that it had in the base.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub deleted: bool,
    pub status: Status,
    /// For an exempt line, the name of the rule.
    pub why: String,
    /// What must be waived for an unguarded or unexamined line to pass.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub findings: Vec<BreakId>,
    #[serde(default, skip_serializing_if = "Not::not")]
    pub waived: bool,
}

impl Line {
    pub fn last(&self) -> u32 {
        self.through.unwrap_or(self.line).max(self.line)
    }

    pub fn count(&self) -> usize {
        (self.last() - self.line) as usize + 1
    }

    pub fn blocks(&self) -> bool {
        matches!(self.status, Status::Unguarded | Status::Unexamined) && !self.waived
    }

    /// Such as `src/a.rs:3-5`.
    pub fn place(&self) -> String {
        let through = self.through.map(|last| format!("-{last}")).unwrap_or_default();
        let side = if self.deleted { " (deleted)" } else { "" };
        format!("{}:{}{through}{side}", self.file, self.line)
    }
}

/// All the lines of a change. Neighbouring lines share a row, since a lock file alone can change
/// thousands.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Account(pub Vec<Line>);

impl Account {
    /// Appends one line, and joins it to the last row if it continues that row.
    pub fn push(&mut self, line: Line) {
        let goes_on = |run: &&mut Line| {
            run.last() + 1 == line.line
                && **run == Line { line: run.line, through: run.through, ..line.clone() }
        };
        match self.0.last_mut().filter(goes_on) {
            Some(run) => run.through = Some(line.line),
            None => self.0.push(line),
        }
    }

    /// The same account with one row for each line, as JSON output shows it.
    pub fn line_by_line(&self) -> Account {
        let singles = self.0.iter().flat_map(|run| {
            (run.line..=run.last()).map(|line| Line { line, through: None, ..run.clone() })
        });
        Account(singles.collect())
    }

    pub fn with(&self, status: Status) -> impl Iterator<Item = &Line> {
        self.0.iter().filter(move |line| line.status == status)
    }

    pub fn count(&self, status: Status) -> usize {
        self.with(status).map(Line::count).sum()
    }

    /// Such as `12 guarded, 2 unguarded (1 waived), 4 exempt (3 import, 1 types)`.
    pub fn tally(&self) -> String {
        let part = |&status: &Status| {
            let mut details: BTreeMap<&str, usize> = BTreeMap::new();
            for line in self.with(status).filter(|line| line.waived || status == Status::Exempt) {
                *details.entry(if line.waived { "waived" } else { &line.why }).or_default() +=
                    line.count();
            }
            let details =
                Vec::from_iter(details.iter().map(|(why, count)| format!("{count} {why}")));
            match (self.count(status), details.join(", ")) {
                (0, _) => None,
                (count, details) if details.is_empty() => Some(format!("{count} {status}")),
                (count, details) => Some(format!("{count} {status} ({details})")),
            }
        };
        match Vec::from_iter(Status::VARIANTS.iter().filter_map(part)).join(", ") {
            none if none.is_empty() => "no line of code changed".into(),
            parts => parts,
        }
    }
}
