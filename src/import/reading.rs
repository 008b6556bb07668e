//! The result of reading a file for import, and the helpers by which every format reports a bad or
//! skipped record.

use crate::board::{
    importing::{Entry, Skipped},
    refusal::Kind,
};
use anyhow::Error;

/// The tasks that a file holds, and the records that were skipped.
#[derive(Debug, Default)]
pub struct Reading {
    /// The format's name for messages, such as "a Beads export".
    pub format: &'static str,
    pub entries: Vec<Entry>,
    pub skipped: Vec<Skipped>,
}

/// The error for a mistake at `place` in the file.
pub(super) fn invalid(place: &str, what: impl std::fmt::Display) -> Error {
    Kind::Usage
        .because(format!("{place}: {what}"), "mend that and import again; nothing was imported")
}

pub(super) fn skip(place: String, reason: &str) -> Skipped {
    Skipped { place, reason: reason.into(), task: None }
}
